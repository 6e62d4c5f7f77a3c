//! `init` proposes what the project's CI runs.

use serde_json::json;

use crate::projects::node_tests;
use crate::world::World;

/// The policy without its comments, and the whole of it.
fn proposed(world: &World) -> (String, String) {
    assert_eq!(world.commit("Start").run("init").code, 0);
    let policy = world.sh("cat bumpgate.toml");
    let lines = policy
        .lines()
        .filter(|it| !it.starts_with('#') && !it.is_empty());
    (lines.collect::<Vec<_>>().join("\n"), policy)
}

#[test]
fn github_steps_are_proposed_no_stricter_and_no_looser() {
    let workflow = r"
name: CI
on: [push, pull_request]
env: { TZ: UTC }
jobs:
  unit:
    strategy:
      matrix:
        os: [ubuntu-latest, windows-latest]
        part: [api, web]
        node: [20, 22]
        include: [{ os: ubuntu-latest, part: next, experimental: true }]
    runs-on: ${{ matrix.os }}
    continue-on-error: ${{ matrix.experimental == true }}
    defaults: { run: { working-directory: '${{ matrix.part }}' } }
    steps:
      - uses: actions/checkout@v5
      - run: npm ci && npm test
      - { run: npm run lint, continue-on-error: true }
      - { run: npm run odd, if: runner.os == 'Windows' }
      - { run: npm run e2e, env: { KEY: '${{ secrets.KEY }}' } }
  stored:
    runs-on: ubuntu-latest
    services: { db: { image: postgres } }
    steps: [{ run: npm run test:db }]
  release:
    runs-on: ubuntu-latest
    steps: [{ run: npm run bundle }, { run: npm publish }]
";
    let nightly = "on: { schedule: [] }\njobs: { a: { steps: [{ run: make slow }] } }";
    let world = World::new();
    world.write(&[
        (".github/workflows/ci.yml", workflow),
        (".github/workflows/slow.yml", nightly),
    ]);
    let (checks, policy) = proposed(&world);
    assert_eq!(
        checks,
        r#"[checks]
test = { run = "npm test", dir = "api", env = { TZ = "UTC" } }
test-2 = { run = "npm test", dir = "web", env = { TZ = "UTC" } }
stored = { forge_check = "CI / stored" }"#
    );
    assert!(
        policy.contains("npm run e2e: it needs `secrets.KEY`"),
        "{policy}"
    );
}

#[test]
fn a_test_is_not_taken_for_a_version_query_or_an_install() {
    let steps = "node -v\npytest -v\nenv TZ=UTC npm test\ncorepack enable\ncorepack pnpm test";
    let steps: Vec<_> = steps.lines().map(|it| json!({ "run": it })).collect();
    let workflow = json!({ "on": "push", "jobs": { "unit": { "steps": steps } } });
    let world = World::new();
    world.write(&[(".github/workflows/ci.yml", &workflow.to_string())]);
    let checks = proposed(&world).0;
    let commands: Vec<_> = checks.split('"').skip(1).step_by(2).collect();
    assert_eq!(commands, ["pytest -v", "env TZ=UTC npm test", "pnpm test"]);
}

#[test]
fn no_check_depends_on_what_only_ci_installs() {
    let workflow = r"
on: pull_request
env: { RUSTC_WRAPPER: sccache, SCCACHE_GHA_ENABLED: 'true', TZ: UTC }
jobs:
  unit:
    steps:
      - { uses: acme/install-action@v2, with: { tool: 'racer-x@0.9,cargo-prober' } }
      - run: cargo test
      - run: cargo racer-x test
      - run: cargo +beta prober check
      - name: Coverage
        run: |
          go install code.example/tools/merger/v2@v2.1.0
          go test -coverprofile a.out ./... && merger a.out
      - { name: Report, run: 'make test RUN=${{ github.run_id }}' }
";
    let world = World::new();
    world.write(&[(".github/workflows/ci.yml", workflow)]);
    let (checks, policy) = proposed(&world);
    assert_eq!(
        checks,
        "[checks]\ncargo-test = { run = \"cargo test\", env = { TZ = \"UTC\" } }"
    );
    for comment in [
        "- cargo racer-x test: it needs racer-x, which CI installs and this machine lacks",
        "- cargo +beta prober check: it needs cargo-prober,",
        "- Coverage: it needs merger,",
        "- Report: it needs `github.run_id`",
    ] {
        assert!(policy.contains(comment), "{policy}");
    }
}

#[test]
fn gitlab_jobs_are_proposed_with_what_they_inherit() {
    let pipeline = r"
include: [{ local: /ci/base.yml }]
unit:
  extends: .python
  script: [!reference [.python, prepare], poetry run pytest -q]
style: { script: [ruff check], allow_failure: true }
tagged: { script: [make dist], rules: [{ if: $CI_COMMIT_TAG }] }
stored: { services: [postgres], script: [pytest db] }
";
    let base = ".python:\n  variables: { MODE: ci }\n  before_script: [poetry install]\n  prepare: [make protos]";
    let world = World::new();
    world.write(&[(".gitlab-ci.yml", pipeline), ("ci/base.yml", base)]);
    assert_eq!(
        proposed(&world).0,
        r#"[checks]
build-unit = { run = "make protos", env = { MODE = "ci" } }
unit = { run = "pytest -q", env = { MODE = "ci" } }
stored = { forge_check = "stored" }"#
    );
}

#[test]
fn a_proposed_regenerate_and_diff_check_catches_stale_output() {
    let workflow = r#"
on: pull_request
jobs:
  generated:
    steps:
      - run: npm ci
      - run: node -p "require('greeter').word" > word.txt
      - name: Compare
        run: |
          if [ "$(git diff word.txt | wc -l)" -gt 0 ]; then
            echo 'word.txt is stale'
            exit 1
          fi
"#;
    let world = World::new();
    world.publish_npm(&json!({}), &[]);
    world.start_npm(
        &json!({ "test": "node --test" }),
        &[
            (".github/workflows/ci.yml", workflow),
            (".gitignore", "node_modules\n"),
            ("word.txt", "hello\n"),
            ("app.test.js", &node_tests(&[("loads", "word")])),
        ],
    );
    proposed(&world);
    let outcome = world.bump_npm().check();
    outcome
        .is("block")
        .finds("verify/regression", "word.txt is stale")
        .covers("ran", "1 test passed");
}
