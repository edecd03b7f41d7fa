name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  packages:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: debian:12
      options: --privileged --init # scripts/check-packages creates mount and user namespaces.
    env:
      LANG: C.UTF-8
    steps:
      - name: Install git, so that the checkout is a repository
        run: |
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends git ca-certificates
          git config --system --add safe.directory '*'
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # scripts/check-packages clones the repository.
      - name: Require that the tag matches the version in pyproject.toml
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" pyproject.toml
      - uses: ./.github/actions/toolchain
        with:
          tools: gcc cmake python
      - run: scripts/package
      - run: scripts/check-packages
      - run: mv dist/pure/*.whl dist/
      - uses: actions/upload-artifact@v7
        with:
          name: packages
          path: |
            dist/*.whl
            dist/*.deb
          if-no-files-found: error

  images:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    defaults:
      run:
        shell: bash # Enables pipefail.
    steps:
      - uses: actions/checkout@v7
      - name: Build both images and test them with the demos
        run: scripts/compose-demos
      - name: Save the images
        run: |
          mkdir dist
          for image in hannan hannan-python; do
            docker tag "$image" "$image:${GITHUB_REF_NAME#v}"
            docker save "$image" | gzip >"dist/$image-image-${GITHUB_REF_NAME#v}.tar.gz"
          done
      - uses: actions/upload-artifact@v7
        with:
          name: images
          path: dist/*.tar.gz
          if-no-files-found: error

  publish:
    needs: [ci, packages, images]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
