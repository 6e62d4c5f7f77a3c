use super::{COMMIT, listing, moves, problem, read, update};

const PATH: &str = ".github/workflows/ci.yml";

pub(super) const WORKFLOW: &str = "on: push
jobs:
  shared:
    uses: acme/flows/.github/workflows/build.yml@main
  test:
    container: {image: 'node:22.1'}
    services:
      db:
        image: ${{ matrix.db }}
    steps:
      - uses: 'acme/lint@v3' # keep on 3
      - uses: ./tools/local
      - uses: docker://alpine:3.20
      - run: |
          uses: not/this@v1
        with: {uses: nor/this@v1}
";

fn pinned() -> String {
    format!("jobs:\n  a:\n    steps:\n      - uses: acme/lint/go@{COMMIT} # v1.2.3\n")
}

#[test]
fn quotes_and_comments_on_a_uses_line() {
    let lockfile = read(&[(PATH, WORKFLOW)]);
    assert_eq!(
        listing(&lockfile),
        [
            "acme/flows/.github/workflows/build.yml at main direct",
            "acme/lint v3 direct",
            "alpine 3.20 direct",
            "node 22.1 direct"
        ]
    );
    assert_eq!(
        (
            lockfile.packages[1].line,
            &lockfile.packages[1].claimed_version
        ),
        (11, &None)
    );
}

#[test]
fn an_action_pinned_by_commit_has_no_version_but_a_claim() {
    let lockfile = read(&[(PATH, &pinned())]);
    assert_eq!(
        listing(&lockfile),
        [format!("acme/lint/go at {COMMIT} direct")]
    );
    let diff = update(&[(PATH, &pinned())], "67 # v1.2.3", "ff # tag=v1.3.0");
    assert_eq!(
        moves(&diff),
        [format!(
            "github:acme/lint/go replaced {COMMIT} {}ff",
            &COMMIT[..38]
        )]
    );
    assert_eq!(
        diff.changes()[0].claimed_versions,
        Some(("v1.2.3".into(), "v1.3.0".into()))
    );
    assert_eq!(
        moves(&update(&[(PATH, &pinned())], "v1.2.3", "v9")),
        [""; 0]
    );
}

#[test]
fn actions_use_other_actions_and_images() {
    let composite = "runs:\n  using: composite\n  steps:\n    - uses: acme/setup@v1.0.0\n";
    assert_eq!(
        listing(&read(&[("tools/action.yml", composite)])),
        ["acme/setup v1.0.0 direct"]
    );
    assert_eq!(
        listing(&read(&[(
            "action.yaml",
            "runs: {image: 'docker://tool:2'}"
        )])),
        ["tool 2 direct"]
    );
}

#[test]
fn a_damaged_workflow_is_named_with_its_line() {
    assert_eq!(
        problem(&[(PATH, &WORKFLOW.replace("@v3", ""))]),
        format!("{PATH}:11: `uses: acme/lint` is not OWNER/REPOSITORY@REF")
    );
    assert_eq!(
        problem(&[(PATH, "on: push\n")]),
        format!("{PATH}:1: the workflow has no `jobs`")
    );
    assert!(read(&[(PATH, "# on: push\n")]).packages.is_empty());
}

#[test]
fn pre_commit_hooks_and_what_they_add() {
    let config = format!(
        "repos:
  - repo: https://github.com/Acme/hooks.git
    rev: 1.10
    hooks:
      - id: types
        additional_dependencies: ['stubs[all]==2.0', '@org/fmt@3.1.0', loose>=1]
  - repo: git@git.example:team/lint
    rev: {COMMIT}  # frozen: v2.0
  - repo: local
"
    );
    let lockfile = read(&[(".pre-commit-config.yaml", &config)]);
    let frozen = format!("git.example:team/lint at {COMMIT} git direct dev");
    assert_eq!(
        listing(&lockfile),
        [
            "acme/hooks 1.10 git direct dev",
            "stubs 2.0 direct dev",
            "@org/fmt 3.1.0 direct dev",
            &frozen
        ]
    );
    assert_eq!(
        lockfile.packages[3].claimed_version.as_deref(),
        Some("v2.0")
    );
    assert_eq!(
        problem(&[(".pre-commit-config.yaml", &config.replace("rev: 1.10", ""))]),
        ".pre-commit-config.yaml:2: the entry has no `repo` or no `rev`"
    );
}
