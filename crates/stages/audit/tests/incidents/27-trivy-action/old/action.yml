name: sample
runs:
  using: composite
  steps:
    - shell: bash
      run: ${{ github.action_path }}/entrypoint.sh
