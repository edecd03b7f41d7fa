name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: debian:12
      # The tests create user and network namespaces, and need orphaned processes to be reaped.
      options: --privileged --init
    env:
      LANG: C.UTF-8
    steps:
      - name: Install git, so that the checkout is a repository
        run: |
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends git ca-certificates
          git config --system --add safe.directory '*'
      - uses: actions/checkout@v7
      - uses: ./.github/actions/toolchain
        with:
          tools: gcc cmake python go node java
      - run: .ci/run
