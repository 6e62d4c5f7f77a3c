name: sample
runs:
  using: composite
  steps:
    - shell: bash
      run: git diff --name-only "${{ inputs.base }}"
    - shell: bash
      run: echo "${{ inputs.patterns }}" | base64 -d > patterns.txt
