name: Install the toolchain
description: Runs scripts/toolchain in a Debian 12 container, and puts the tools on PATH.
inputs:
  tools:
    description: The TOOL arguments of scripts/toolchain, separated by spaces.
    required: true
runs:
  using: composite
  steps:
    - uses: mamba-org/setup-micromamba@v3
      with:
        init-shell: none
    - shell: bash
      env:
        TOOLS: ${{ inputs.tools }}
      run: |
        scripts/toolchain /opt/toolchain $TOOLS
        echo /opt/toolchain/bin >>"$GITHUB_PATH"
