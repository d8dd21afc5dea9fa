# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
name: softhca
description: Run commands in a throw-away guest that has RDMA devices. The job must run on Debian 12.

inputs:
  run:
    description: The commands, for bash. They run as root, in the workspace.
    required: true
  up:
    description: The set-up, which is device, pair or subnet
    default: pair
  ports:
    description: The ports of a subnet
  kernel:
    description: The guest's kernel
  timeout:
    description: Seconds that the commands may take

# Inputs reach the shell in its environment, so they stay text.
runs:
  using: composite
  steps:
    - shell: sh
      run: |
        "$GITHUB_ACTION_PATH/tools/install-packages" make
        make -C "$GITHUB_ACTION_PATH" vm-packages
    - shell: sh
      env:
        INPUT_RUN: ${{ inputs.run }}
        INPUT_UP: ${{ inputs.up }}
        INPUT_PORTS: ${{ inputs.ports }}
        INPUT_KERNEL: ${{ inputs.kernel }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
      run: |
        "$GITHUB_ACTION_PATH/tools/softhca" vm "--up=$INPUT_UP" \
          ${INPUT_PORTS:+"--ports=$INPUT_PORTS"} \
          ${INPUT_KERNEL:+"--kernel=$INPUT_KERNEL"} \
          ${INPUT_TIMEOUT:+"--timeout=$INPUT_TIMEOUT"} \
          -- bash -e -o pipefail -c "${INPUT_RUN:?the input named run is required}"
