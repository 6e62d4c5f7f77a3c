# Posts the status `bumpgate` and the comment, pushes repairs and fixes, and merges what the policy
# allows. These jobs can write, so never add a step that installs or builds a pull request.
#
# Optional secrets:
#   BUMPGATE_TOKEN       pushes made with the built-in token start none of your other workflows
#   BUMPGATE_PROVER_KEY  a private SSH key among the policy's provers, to sign and share proofs
name: bumpgate publish

# This file is always the default branch's, and takes nothing from the event but a commit's id.
on: # zizmor: ignore[dangerous-triggers]
  workflow_run:
    workflows: [bumpgate, CI]
    types: [completed]
  schedule:
    # Rechecks what is waiting.
    - cron: "11 */3 * * *"
    # Renews the index.
    - cron: "26 4 * * *"
  workflow_dispatch:

permissions: {}

jobs:
  publish:
    if: github.event.schedule != '26 4 * * *'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    concurrency:
      group: bumpgate-publish-${{ github.event.workflow_run.head_sha || 'all' }}
    permissions:
      actions: read # to identify the run, and take its results
      checks: read # the other checks
      contents: write # to push and merge; `read` will do for the status and the comment
      pull-requests: write # the comment
      statuses: write # the status
    env:
      COMMIT: ${{ github.event.workflow_run.head_sha }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/bumpgate # zizmor: ignore[self-repository]
      - name: Publish
        env:
          GITHUB_TOKEN: ${{ secrets.BUMPGATE_TOKEN || github.token }}
          KEY: ${{ secrets.BUMPGATE_PROVER_KEY }}
          BUMPGATE_REPAIR: ${{ vars.BUMPGATE_REPAIR == 'true' }}
          BUMPGATE_FIX: ${{ vars.BUMPGATE_FIX == 'true' }}
        run: |
          if [ -n "$KEY" ]; then
            export BUMPGATE_PROVER_KEY="$RUNNER_TEMP/prover"
            (umask 077 && printenv KEY > "$BUMPGATE_PROVER_KEY")
          fi
          env -u KEY bumpgate publish ${COMMIT:+--commit "$COMMIT"}
      - name: Leave a red status, not a missing one
        if: (failure() || cancelled()) && env.COMMIT != ''
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          count='[.statuses[] | select(.context == "bumpgate" and .state != "pending")] | length'
          if [ "$(gh api "repos/$GITHUB_REPOSITORY/commits/$COMMIT/status?per_page=100" --jq "$count")" = 0 ]; then
            gh api --silent "repos/$GITHUB_REPOSITORY/statuses/$COMMIT" -f context=bumpgate -f state=error \
              -f description="no verdict: the job that publishes it died" \
              -f target_url="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
          fi

  index:
    if: github.event.schedule == '26 4 * * *'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/bumpgate # zizmor: ignore[self-repository]
      - run: bumpgate db update
      - uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ~/.cache/bumpgate/advisories
          key: bumpgate-index-${{ github.run_id }}
