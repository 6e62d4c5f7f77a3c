use crate::impact;

const OLD: &str = "
inputs:
  token: {}
  cache: { default: 'false' }
  depth: { default: '1' }
  path: {}
outputs:
  version: {}
runs: { using: composite }
";
const NEW: &str = "
inputs:
  Cache: { default: 'true' }
  depth: { default: '0' }
  path: { deprecationMessage: Use `folder`. }
runs: { using: composite }
";

#[test]
fn a_step_is_held_against_the_inputs_and_outputs() {
    let workflow = "\
jobs:
  build:
    steps:
      - uses: Acme/tools/setup@v2
        id: setup
        with:
          token: x
          depth: 3
          path: y
      - run: echo ${{ steps.setup.outputs.version }}
  other:
    steps:
      - run: echo ${{ steps.setup.outputs.version }}
";
    let found = impact(
        "github:acme/tools/setup",
        &[("setup/action.yml", OLD)],
        &[("setup/action.yml", NEW)],
        &[("ci.yml", workflow)],
    );
    assert_eq!(
        found.to_string(),
        "\
doubtful ci.yml:4: `acme/tools/setup` changed the default of `cache` from `false` to `true`
doubtful ci.yml:7: `acme/tools/setup` no longer takes `token`
broken ci.yml:10: `acme/tools/setup outputs.version` was removed
deprecated ci.yml:9: `acme/tools/setup` deprecates `path`: Use `folder`
"
    );
}

#[test]
fn a_reusable_workflow_refuses_to_start_on_a_wrong_input() {
    let file = ".github/workflows/ship.yml";
    let found = impact(
        "github:acme/ci/.github/workflows/ship.yml",
        &[(file, "on: { workflow_call: { inputs: { a: {} } } }")],
        &[(
            file,
            "on: { workflow_call: { secrets: { key: { required: true } } } }",
        )],
        &[(
            "ci.yml",
            "jobs:\n  ship:\n    uses: acme/ci/.github/workflows/ship.yml@v2\n    with:\n      a: 1\n",
        )],
    );
    let lines: Vec<_> = found
        .to_string()
        .lines()
        .map(|it| it.replace("`acme/ci/.github/workflows/ship.yml` ", ""))
        .collect();
    assert_eq!(
        lines,
        [
            "broken ci.yml:3: now requires `secrets.key`",
            "broken ci.yml:5: no longer takes `a`"
        ]
    );
}
