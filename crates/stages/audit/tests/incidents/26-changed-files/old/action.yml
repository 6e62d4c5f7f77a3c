name: sample
runs:
  using: composite
  steps:
    - shell: bash
      run: git diff --name-only "${{ inputs.base }}"
