use bumpgate_fakes::forge::Repo;
use bumpgate_lockfiles::Pin;

use super::{Machine, PASS, WORKFLOW, diff, outline, said, workflow};

/// `acme/tool`, with the commits of v1.0.0 and v1.1.0.
fn tool() -> (Machine, Repo, String, String) {
    let machine = Machine::new();
    let repo = machine.forge.create("acme/tool");
    let old = repo.release("v1.0.0", &[("README.md", "One")]);
    let new = repo.release("v1.1.0", &[("README.md", "Two")]);
    repo.tag("v1", &new);
    (machine, repo, old, new)
}

#[test]
fn an_ordinary_update_passes_and_asks_once_however_often_it_is_used() {
    let (machine, _, old, new) = tool();
    let side = |commit: &str, tag: &str| {
        let [first, second] =
            ["init", "finish"].map(|it| format!("acme/tool/{it}@{commit} # {tag}"));
        workflow(&[&first, &second, "acme/untouched@v1"])
    };
    let audited = machine.edit(WORKFLOW, &side(&old, "v1.0.0"), &side(&new, "v1.1.0"));
    assert_eq!(outline(&audited), PASS);
    assert!(said(&audited).contains("is the repository's v1.1.0; compared 1 changed file"));
    let requests = machine.forge.server.take_requests();
    assert_eq!(
        requests
            .iter()
            .filter(|it| it.body.contains("command=fetch"))
            .count(),
        1
    );
    assert_eq!(requests.iter().filter(|it| it.method == "GET").count(), 2);

    assert_eq!(outline(&machine.bump("v1.0.0", "v1.1.0")), PASS);
    assert_eq!(outline(&machine.bump("v1", &format!("{new} # v1"))), PASS);
    assert_eq!(
        outline(&machine.bump("v1.0.0", &format!("{new} # 1.1.0"))),
        PASS
    );
}

#[test]
fn a_forks_commit_blocks_and_an_untagged_one_of_its_own_does_not() {
    let (machine, repo, old, _) = tool();
    let stray = repo.stray(&[("README.md", "Three")]);
    let own = repo.commit("Work", &[]);
    repo.commit("More work", &[]);
    let from = format!("{old} # v1.0.0");
    assert_eq!(
        outline(&machine.bump(&from, &format!("{stray} # v1.1.0"))),
        ["block lock/foreign-commit"]
    );
    assert_eq!(outline(&machine.bump(&from, &own)), PASS);
    assert_eq!(
        outline(&machine.bump(&from, "v9.0.0")),
        ["block lock/missing-pin"]
    );
}

#[test]
fn a_comment_must_be_true() {
    let (machine, repo, old, new) = tool();
    let newest = repo.release("v2.0.0", &[]);
    let bump = |from: (&str, &str), to: (&str, &str)| {
        outline(&machine.bump(
            &format!("{} # {}", from.0, from.1),
            &format!("{} # {}", to.0, to.1),
        ))
    };
    let wrong = "review lock/wrong-comment";
    assert_eq!(bump((&old, "v1.0.0"), (&newest, "v1.1.0")), [wrong]);
    assert_eq!(bump((&old, "v1.0.0"), (&newest, "v1")), [wrong]);
    assert_eq!(bump((&old, "v1.0.0"), (&old, "v1.1.0")), [wrong]);
    assert_eq!(
        bump((&new, "v1.1.0"), (&old, "v1.2.0")),
        [wrong, "review lock/downgrade"]
    );
    // The base's comment was stale already.
    assert_eq!(
        bump((&new, "v1.0.0"), (&newest, "v1.0.0")),
        ["note lock/wrong-comment"]
    );
    // The floating tag has moved on since the bot wrote this.
    repo.tag("v1", &newest);
    assert_eq!(bump((&old, "v1.0.0"), (&new, "v1")), PASS);
}

#[test]
fn a_floating_tag_may_move_and_an_exact_one_may_not() {
    let (machine, repo, old, new) = tool();
    assert_eq!(
        outline(&machine.bump(&format!("{old} # v1"), &format!("{new} # v1"))),
        ["note lock/moved-tag"]
    );

    let rewritten = repo.release("v1.1.0", &[("README.md", "Three")]);
    for _ in 0..2 {
        assert_eq!(
            outline(&machine.bump("v1.0.0", "v1.1.0")),
            ["block lock/moved-tag"]
        );
    }
    repo.release("v1.2.0", &[]);
    assert_eq!(
        outline(&machine.bump("v1.1.0", "v1.2.0")),
        ["review lock/moved-tag"]
    );

    machine.forget();
    let refreshed = machine.bump(&format!("{new} # v1.1.0"), &format!("{rewritten} # v1.1.0"));
    assert_eq!(outline(&refreshed), ["block lock/moved-tag"]);
}

#[test]
fn a_memory_in_another_format_is_named_and_left_alone() {
    let (machine, ..) = tool();
    machine.bump("v1.0.0", "v1.1.0");
    let files = machine.home().path().join("state/tags").read_dir().unwrap();
    let path = files
        .map(|it| it.unwrap().path())
        .find(|it| it.extension().unwrap() == "json")
        .unwrap();
    std::fs::write(&path, r#"{"format":2}"#).unwrap();
    assert!(
        said(&machine.bump("v1.0.0", "v1.1.0")).contains("another version of bumpgate wrote it")
    );
    assert_eq!(std::fs::read_to_string(path).unwrap(), r#"{"format":2}"#);
}

#[test]
fn a_forge_that_cannot_be_asked_is_a_gap() {
    let (machine, ..) = tool();
    for (status, words) in [(429, "limiting requests"), (503, "is failing")] {
        machine.forge.fail(3, status);
        let audited = machine.bump("v1.0.0", "v1.1.0");
        assert_eq!(outline(&audited), ["gap"]);
        assert!(said(&audited).contains(words), "{audited:?}");
    }
    let [base, head] = [["acme/tool@v1"], ["acrne/tool@v1"]].map(|it| workflow(&it));
    assert_eq!(
        outline(&machine.edit(WORKFLOW, &base, &head)),
        ["review lock/owner-changed", "gap"]
    );
}

#[test]
fn what_a_composite_action_uses_is_audited_too() {
    let (machine, repo, old, _) = tool();
    let stray = repo.stray(&[]);
    let outer = machine.forge.create("acme/outer");
    for (tag, commit) in [("v1.0.0", old), ("v1.0.1", stray)] {
        let action =
            format!("runs:\n  using: composite\n  steps:\n    - uses: acme/tool@{commit}\n");
        outer.release(tag, &[("action.yml", &action)]);
    }
    let [base, head] = [["acme/outer@v1.0.0"], ["acme/outer@v1.0.1"]].map(|it| workflow(&it));
    let audited = machine.edit(WORKFLOW, &base, &head);
    let expected = ["note release/hook", "block lock/foreign-commit"];
    assert_eq!(outline(&audited), expected);
    let finding = &audited.findings[1];
    assert_eq!(finding.locations[0].to_string(), format!("{WORKFLOW}:4"));
    assert_eq!(
        finding.package.as_ref().unwrap().via[0].as_str(),
        "acme/outer"
    );
}

#[test]
fn a_hook_is_audited_like_an_action() {
    let (machine, repo, _, new) = tool();
    let stray = repo.stray(&[]);
    let config = |url: &str, rev: &str| format!("repos:\n  - repo: {url}\n    rev: {rev}\n");
    let bump = |url: &str, rev: &str| {
        outline(&machine.edit(
            ".pre-commit-config.yaml",
            &config(url, "v1.0.0"),
            &config(url, rev),
        ))
    };
    let url = machine.forge.server.url("/acme/tool.git");
    assert_eq!(bump(&url, "v1.1.0"), PASS);
    assert_eq!(bump(&url, &new[..10]), PASS);
    assert_eq!(
        bump(&url, &format!("{stray} # frozen: v1.1.0")),
        ["block lock/foreign-commit"]
    );
    // An update does not get to name a directory of this machine.
    let on_disk = format!("file://{}/acme/tool", machine.forge.path().display());
    assert_eq!(bump(&on_disk, "v1.1.0"), ["gap"]);
}

#[test]
fn a_commit_is_resolved_by_its_tags_and_not_by_its_comment() {
    let (machine, repo, old, new) = tool();
    let untagged = repo.commit("Work", &[]);
    let base = workflow(&[&format!("acme/tool@{old}")]);
    let head = workflow(&[
        &format!("acme/tool@{new} # v7.0.0"),
        &format!("acme/tool@{untagged}"),
    ]);
    let resolved = machine
        .pins()
        .with_releases(&diff(&[(WORKFLOW, &base)], &[(WORKFLOW, &head)]));
    let file = &resolved.unwrap().lockfiles[0];
    let packages = file
        .base
        .iter()
        .chain(&file.head)
        .flat_map(|it| &it.packages);
    let pins: Vec<_> = packages.map(|it| it.pin.clone()).collect();
    assert_eq!(
        pins,
        [
            Pin::Version("v1.0.0".into()),
            Pin::Version("v1.1.0".into()),
            Pin::Revision(untagged)
        ]
    );
}
