# Runs your checks on an update. Dependency code runs here, so these jobs get no secret and no
# token that can write. They decide nothing: bumpgate-publish.yml posts the verdict, and finds
# their results by this file's path, so keep its name.
#
# Repository variables:
#   BUMPGATE_REPAIR  `true` to have repairs pushed to the updates that break
#   BUMPGATE_FIX     `true` to have a pull request opened for each advisory
name: bumpgate

on:
  pull_request:
    types: [opened, synchronize, reopened, edited]
  # No job runs for a review, but the end of its run has the verdict published again.
  pull_request_review:
  merge_group:
  schedule:
    - cron: "41 4 * * *"
  workflow_dispatch:

permissions: {}

jobs:
  check:
    if: >-
      github.event_name == 'merge_group' ||
      github.event_name == 'pull_request' && (github.event.action != 'edited' || github.event.changes.base)
    runs-on: ubuntu-latest
    timeout-minutes: 120
    concurrency:
      group: bumpgate-${{ github.ref }}
      cancel-in-progress: true
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/bumpgate # zizmor: ignore[self-repository]
      - name: Check
        env:
          COMMAND: ${{ vars.BUMPGATE_REPAIR == 'true' && github.event_name == 'pull_request' && 'repair' || 'check' }}
          BASE: ${{ github.event.merge_group.base_sha || format('refs/remotes/origin/{0}', github.base_ref) }}
          HEAD: ${{ github.event.merge_group.head_sha || github.event.pull_request.head.sha }}
        run: bumpgate "$COMMAND" --base "$BASE" --head "$HEAD" --handover "$RUNNER_TEMP/bumpgate-handover.json"
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: bumpgate
          path: ${{ runner.temp }}/bumpgate-handover.json
          if-no-files-found: error
          overwrite: true

  fix:
    if: vars.BUMPGATE_FIX == 'true' && (github.event_name == 'schedule' || github.event_name == 'workflow_dispatch')
    runs-on: ubuntu-latest
    timeout-minutes: 240
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/bumpgate # zizmor: ignore[self-repository]
      - name: Fix
        run: bumpgate fix --base "$GITHUB_SHA" --handover "$RUNNER_TEMP/bumpgate-handover.json"
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: bumpgate
          path: ${{ runner.temp }}/bumpgate-handover.json
          if-no-files-found: error
          overwrite: true
