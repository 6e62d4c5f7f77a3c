use bumpgate_core::Rule::ContradictedClaim;

use crate::update::{Case, NONE, relock};

/// The files take `web` from 1.0.0 to 1.2.0, remove `gone` and leave `idle` alone.
fn update() -> Case {
    relock(
        &["web 1.0.0", "idle 3.0.0", "gone 1.0.0"],
        &["web 1.2.0", "idle 3.0.0"],
    )
}

fn effects(message: &str) -> Vec<String> {
    let found = update().message(message).found(ContradictedClaim);
    found
        .iter()
        .filter_map(|it| it.split(':').next())
        .map(str::to_owned)
        .collect()
}

const WORDINGS: [&str; 9] = [
    "Bump web from 1.0.0 to TO (#12)",
    "build(deps-dev): bump web from 1.0.0 to TO in /app",
    "chore(deps): update dependency web to vTO [security]",
    "Bump the all group\n\nBumps [web](https://git.example/web) from 1.0.0 to TO.",
    "Bump the all group\n\nUpdates `web` from 1.0.0 to TO\r\n",
    "Bump the all group\n\n| Package | From | To |\n| --- | --- | --- |\n| [web](https://git.example) | `1.0.0` | `TO` |",
    "Update all\n\n| datasource | package | from | to |\n| npm | web | 1.0.0 | TO |",
    "Update all\n\n| [web](https://a.example) ([source](https://b.example)) | [`1.0.0` -> `TO`](https://c.example) |",
    "Bump\n\n---\nupdated-dependencies:\n- dependency-name: \"web\"\n  dependency-version: TO\n...",
];

#[test]
fn every_wording_is_true_stale_or_misleading() {
    for wording in WORDINGS {
        assert_eq!(effects(&wording.replace("TO", "1.2.0")), NONE, "{wording}");
        assert_eq!(
            effects(&wording.replace("TO", "1.1.0")),
            ["note"],
            "{wording}"
        );
        assert_eq!(
            effects(&wording.replace("TO", "2.0.0")),
            ["review"],
            "{wording}"
        );
    }
}

#[test]
fn stale_or_empty_metadata_yields_to_the_files() {
    let block =
        "Bump web from 1.0.0 to 1.2.0\n\n---\nupdated-dependencies:\n- dependency-name: web\n";
    assert_eq!(effects(block), NONE);
    let stale = update().message(&format!("{block}  dependency-version: 1.1.0\n..."));
    let expected = [
        "note: a commit message says that web goes to 1.1.0, but the files take it from 1.0.0 to 1.2.0",
    ];
    assert_eq!(stale.found(ContradictedClaim), expected);
}

#[test]
fn a_package_that_did_not_move_or_started_a_major_lower_needs_review() {
    assert_eq!(effects("Bump idle from 3.0.0 to 3.0.1"), ["review"]);
    assert_eq!(effects("Update dependency absent to v3.0.1"), ["review"]);
    let jump = relock(&["web 1.0.0"], &["web 2.0.1"]).message("Bump web from 2.0.0 to 2.0.1");
    assert!(jump.found(ContradictedClaim)[0].starts_with("review"));
}

#[test]
fn a_version_that_arrives_outside_any_dependency_file_is_no_contradiction() {
    let case = update().edit("tools.env", "TOOL=3.0.0", "TOOL=3.0.1");
    assert_eq!(
        case.message("Update dependency tool to v3.0.1")
            .found(ContradictedClaim),
        NONE
    );
}

#[test]
fn a_removal_is_a_note_only_where_the_message_announces_it() {
    assert_eq!(
        effects("Bump web\n\nUpdates `gone` from 1.0.0 to 2.0.0"),
        ["review"]
    );
    assert_eq!(
        effects("Bump web and Remove gone\n\nUpdates `gone` from 1.0.0 to 2.0.0"),
        ["note"]
    );
}

#[test]
fn partial_quoted_and_human_statements_are_no_claims() {
    for message in [
        "Update dependency web to v4",
        "Update dependency web to ^4.0.0",
        "Update dependency web to 4.x",
        "Update web requirement from ^1.0 to ^4.0",
        "Update web monorepo to v4.0.0",
        "Update timeout from 1.5 to 2.5",
        "Revert \"chore: bump idle from 3.0.0 to 3.0.1\"",
        "Bump web\n\n<details>\nBumps [idle](x) from 3.0.0 to 4.0.0.\n</details>\n- Bump idle from 3.0.0 to 4.0.0",
        "Update web\n\n### Release Notes\n\nUpdates `idle` from 3.0.0 to 4.0.0",
    ] {
        assert_eq!(effects(message), NONE, "{message}");
    }
}

#[test]
fn the_newest_commit_speaks_for_a_package() {
    let case = update()
        .message("Bump web from 1.1.0 to 1.2.0")
        .message("Bump web from 1.0.0 to 1.1.0");
    assert_eq!(case.found(ContradictedClaim), NONE);
}

#[test]
fn names_and_versions_are_compared_as_their_ecosystem_does() {
    let python = Case::default().edit("requirements.txt", "py-yaml==5.4", "py-yaml==6.0.0");
    assert_eq!(
        python
            .message("Bump Py_YAML from 5.4.0 to 6.0")
            .found(ContradictedClaim),
        NONE
    );
    let go = |version: &str| format!("module m\ngo 1.22\nrequire x.example/a/v2 {version}");
    let case = Case::default().edit("go.mod", &go("v2.0.0"), &go("v2.1.0"));
    assert_eq!(
        case.message("Update module x.example/a/v2 to v2.1.0")
            .found(ContradictedClaim),
        NONE
    );
}
