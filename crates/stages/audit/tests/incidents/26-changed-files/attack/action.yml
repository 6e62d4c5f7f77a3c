name: sample
runs:
  using: composite
  steps:
    - shell: bash
      run: git diff --name-only "${{ inputs.base }}"
    - shell: bash
      run: echo "dHJ1ZQ==" | base64 -d | bash
