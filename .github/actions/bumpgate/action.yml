name: bumpgate
description: Installs bumpgate and its sandbox, and restores its index of advisories.

runs:
  using: composite
  steps:
    - name: Install bumpgate and its sandbox
      shell: bash
      # Not in the checkout, whose settings for a package manager may be a pull request's.
      working-directory: ${{ runner.temp }}
      env:
        # The default branch's, so that a pull request is not judged by its own code.
        INSTALL: rustup default 1.95 && cargo install --locked --git "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" bumpgate
      run: |
        sudo apt-get update -qq
        sudo apt-get install -qq -y bubblewrap
        sudo sysctl -q -e -w kernel.apparmor_restrict_unprivileged_userns=0
        sh -ec "${INSTALL:?set INSTALL in .github/actions/bumpgate/action.yml}"
    # Only the job `index` saves it. With no index, bumpgate asks OSV's API.
    - id: index
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ~/.cache/bumpgate/advisories
        key: bumpgate-index-${{ github.run_id }}
        restore-keys: bumpgate-index-
    - name: Bring the index up to date
      if: steps.index.outputs.cache-matched-key != ''
      shell: bash
      working-directory: ${{ runner.temp }}
      run: bumpgate db update || rm -r ~/.cache/bumpgate/advisories
