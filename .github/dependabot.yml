version: 2
updates:
  - package-ecosystem: cargo
    directory: /
    schedule:
      interval: weekly
    cooldown:
      default-days: 7
    # The crates of each of these parsers must move together.
    groups:
      oxc:
        patterns: ["oxc_*"]
      ruff:
        patterns: ["ruff_*"]
  - package-ecosystem: github-actions
    directories: [/, /.github/actions/bumpgate]
    schedule:
      interval: weekly
    cooldown:
      default-days: 7
  - package-ecosystem: docker
    directory: /deploy
    schedule:
      interval: weekly
    cooldown:
      default-days: 7
