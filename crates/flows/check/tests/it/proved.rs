//! Which checks may move a branch, and which may run an update's code.

use bumpgate_check::{Options, Stage, Unproved, VerifyOptions};
use bumpgate_core::{Silent, Verdict};
use bumpgate_host::git::GitError;

use crate::{PINS, Project};

#[test]
fn only_a_whole_sandboxed_check_of_the_merged_tree_proves_it() {
    let project = Project::new("");
    project.commit("notes", "");
    let plain = Options::default();
    let flaw = |options| project.check(options).prove(|_| true).err();
    assert_eq!(flaw(plain), None);

    let unaccepted = project.check(plain).prove(|_| false).err();
    assert_eq!(unaccepted, Some(Unproved::Held(Verdict::Review)));
    let only = &[Stage::Verify];
    assert_eq!(flaw(Options { only, ..plain }), Some(Unproved::Partial));
    let verify = VerifyOptions {
        no_sandbox: true,
        ..plain.verify
    };
    assert_eq!(
        flaw(Options { verify, ..plain }),
        Some(Unproved::Unsandboxed)
    );

    project.repo.git(&["switch", "--quiet", "main"]);
    project.commit("theirs", "");
    project.repo.git(&["switch", "--quiet", "work"]);
    assert_eq!(flaw(plain), Some(Unproved::Behind));
}

#[test]
fn a_head_with_another_tree_is_merged_and_never_fast_forwarded_to() {
    let project = Project::new("");
    let checked = project.commit("notes", "");
    let proved = project.check(Options::default()).prove(|_| true).unwrap();
    assert_eq!(*proved.commit(&[&checked], "Land").unwrap().id(), checked);

    let later = project.commit("unchecked", "");
    proved
        .commit(&[&later], "Land")
        .unwrap()
        .advance("main")
        .unwrap();
    let landed = project.repo.git(&["rev-parse", "main^{tree}"]);
    assert_eq!(landed, proved.tree().to_string());
}

#[test]
fn a_target_that_has_moved_since_the_proof_stays_where_it_is() {
    for checked_out in ["main", "work"] {
        let project = Project::new("");
        let head = project.commit("notes", "");
        let proved = project.check(Options::default()).prove(|_| true).unwrap();
        project.repo.git(&["switch", "--quiet", "main"]);
        let theirs = project.commit("theirs", "");
        project.repo.git(&["switch", "--quiet", checked_out]);

        let advanced = proved.commit(&[&head], "Land").unwrap().advance("main");
        assert!(matches!(advanced, Err(GitError::Moved(_))), "{advanced:?}");
        assert_eq!(project.repo.git(&["rev-parse", "main"]), theirs.as_str());
    }
}

#[test]
fn no_workshop_opens_on_dependencies_that_were_not_audited() {
    let project = Project::new("");
    project.commit("notes", "");
    let checked = project.check(Options::default());
    let update = project.commit(PINS, "spam==2.0\n");
    let opened = checked.workshop(Some(&update), &project.home, &Silent, |_| ());
    assert!(opened.unwrap_err().to_string().contains("not audited"));
}

#[test]
fn no_workshop_opens_after_a_security_block() {
    let project = Project::new("[[effect]]\npackage = 'pypi:spam'\neffect = 'block'");
    project.commit(PINS, "spam==2.0\n");
    let checked = project.check(Options {
        only: &[Stage::Verify],
        ..Options::default()
    });
    let opened = checked.workshop(None, &project.home, &Silent, |_| ());
    assert!(opened.unwrap_err().to_string().contains("none of its code"));
}
