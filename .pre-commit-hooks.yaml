- id: bumpgate-scan
  name: bumpgate scan
  description: Stops a commit to a dependency file while a dependency has a known advisory.
  entry: bumpgate scan
  # pre-commit can build only a crate at a repository's root, so the program must be on PATH.
  language: system
  pass_filenames: false
  files: |
    (?x)(^|/)(
      [^/]*\.lock(file)? | package(-lock)?\.json | npm-shrinkwrap\.json | pnpm-lock\.yaml | gems\.locked
      | pyproject\.toml | pylock(\.[^/]+)?\.toml | [^/]*(requirements|constraints)[^/]*\.txt | requirements/[^/]+\.txt
      | Cargo\.toml | go\.(mod|work) | pom\.xml | [^/]+\.versions\.toml
      | \.(github|gitea|forgejo)/workflows/[^/]+\.ya?ml | action\.ya?ml
    )$
