//! What every forge must do alike.

use bumpgate_fakes::hosting::{Fake, Gitea, Hosting, Outcome, Person};
use bumpgate_forge::{Draft, Error, Merged, Pull, PullState, Route, State, Status};
use bumpgate_host::http::Credential;

use crate::scene::{OWN, Scene, connect, on_each, status};

/// A few items make several pages, as on the test's Gitea.
fn short_pages(fake: Fake) -> Fake {
    fake.set_longest_page(5);
    fake
}

on_each!([github: short_pages(Fake::github()), gitlab: short_pages(Fake::gitlab()), gitea: Gitea::start()] [
    a_pull_request_is_read_and_follows_its_branch,
    an_odd_branch_name_is_only_a_name,
    a_closed_pull_request_is_found_after_its_branch_is_deleted,
    a_fork_is_not_taken_for_a_branch_here,
    only_its_own_comments_are_listed_on_every_page,
    the_latest_status_of_each_name_stands,
    any_description_can_be_written,
    only_another_writers_approval_of_the_head_counts,
    a_green_pull_request_is_merged,
    nothing_merges_where_the_base_is_not_pinned,
    nothing_merges_past_a_required_check,
    a_push_to_the_branch_stops_the_merge,
    a_push_to_the_base_stops_the_merge,
    an_expired_token_is_named_and_not_shown,
    a_public_repository_is_read_without_a_token,
]);

fn draft(title: &str) -> Draft {
    Draft {
        title: title.to_owned(),
        body: format!("About {title}"),
    }
}

fn a_pull_request_is_read_and_follows_its_branch(scene: &Scene<impl Hosting>) {
    let (forge, pull) = (&scene.forge, scene.propose("bump"));
    assert_eq!(forge.default_branch().unwrap(), "main");
    let words = [
        &pull.title,
        &pull.body,
        &pull.author,
        &pull.base,
        &pull.branch,
    ];
    assert_eq!(words, ["Bump", "Why", "author", "main", "bump"]);
    assert_eq!(
        (pull.state, pull.is_draft, pull.is_from_fork),
        (PullState::Open, false, false)
    );
    assert_eq!(forge.open_pulls().unwrap(), std::slice::from_ref(&pull));

    let pushed = scene.push("bump");
    assert_eq!(forge.pull(pull.number).unwrap().head, pushed);
    assert!(matches!(forge.pull(99), Err(Error::NotFound { .. })));
    assert_eq!(forge.queue("main").unwrap(), []);
    assert_eq!(forge.run(99).unwrap(), None);
    assert_eq!(forge.run_for(&pushed, pull.number).unwrap(), None);
    assert_eq!(forge.scheduled_run().unwrap(), None);
}

fn an_odd_branch_name_is_only_a_name(scene: &Scene<impl Hosting>) {
    scene.host.protect(&[OWN], true);
    for branch in ["renovate/npm-(non-major)", "x;id;#", "a&state=open+%41"] {
        let head = scene.push(branch);
        let opened = scene
            .forge
            .open_pull(branch, "main", &draft("one"))
            .unwrap();
        assert_eq!((&*opened.branch, &opened.head), (branch, &head));
        assert!(matches!(
            scene.forge.route(branch, OWN),
            Ok(Route::Unpinned { .. } | Route::UpToDate { .. })
        ));

        scene.forge.edit_pull(opened.number, &draft("two")).unwrap();
        let found = scene.forge.pulls_from(branch).unwrap();
        let found: Vec<_> = found
            .iter()
            .map(|it| (it.number, &*it.title, &*it.body))
            .collect();
        assert_eq!(found, [(opened.number, "two", "About two")]);

        scene.write(&opened, State::Success);
        assert_eq!(scene.merge(&opened), Merged::As(scene.tip()));
    }
}

fn a_closed_pull_request_is_found_after_its_branch_is_deleted(scene: &Scene<impl Hosting>) {
    let first = scene.green("fix/a");
    scene.host.close(first.number);
    assert_eq!(scene.refusal(&first), "it is closed");

    let second = scene
        .forge
        .open_pull("fix/a", "main", &draft("again"))
        .unwrap();
    let twice = scene.forge.open_pull("fix/a", "main", &draft("again"));
    assert!(matches!(twice, Err(Error::Rejected { .. })), "{twice:?}");
    scene.host.close(second.number);
    scene.git.delete("fix/a");
    let found = scene.forge.pulls_from("fix/a").unwrap();
    let found: Vec<_> = found.iter().map(|it| (it.number, it.state)).collect();
    assert_eq!(
        found,
        [second.number, first.number].map(|it| (it, PullState::Closed))
    );
    assert_eq!(scene.forge.open_pulls().unwrap(), []);
}

fn a_fork_is_not_taken_for_a_branch_here(scene: &Scene<impl Hosting>) {
    let pull = scene.propose_from_fork("fix/a");
    assert_eq!(
        (pull.is_from_fork, &*pull.branch, &*pull.author),
        (true, "fix/a", "outsider")
    );
    assert_eq!(scene.forge.pulls_from("fix/a").unwrap(), []);
    scene.write(&pull, State::Failure);
    assert!(
        scene
            .checks(&pull)
            .contains(&"bumpgate: Failure".to_owned())
    );
}

fn only_its_own_comments_are_listed_on_every_page(scene: &Scene<impl Hosting>) {
    let (forge, number) = (&scene.forge, scene.propose("bump").number);
    let own = || {
        forge
            .own_comments(number)
            .unwrap()
            .into_iter()
            .map(|it| it.body)
            .collect::<Vec<_>>()
    };
    forge.add_comment(number, "first").unwrap();
    for _ in 0..6 {
        scene.host.comment(number, Person::Writer, "first");
    }
    scene.host.approve(number, Person::Bumpgate);
    forge.add_comment(number, "second 🎉").unwrap();
    assert_eq!(own(), ["first", "second 🎉"]);

    let comments = forge.own_comments(number).unwrap();
    forge
        .edit_comment(number, comments[1].id, "edited")
        .unwrap();
    forge.remove_comment(number, comments[0].id).unwrap();
    assert_eq!(own(), ["edited"]);
    assert_eq!(scene.host.comments(number).len(), 7);
}

fn the_latest_status_of_each_name_stands(scene: &Scene<impl Hosting>) {
    let pull = scene.propose("bump");
    for name in ["a", "b", "c", "d", "e", "z"] {
        scene
            .host
            .set_check(pull.head.as_str(), name, Outcome::Success);
    }
    scene
        .host
        .set_check(pull.head.as_str(), "z", Outcome::Failure);
    for state in [
        State::Pending,
        State::Pending,
        State::Success,
        State::Failure,
        State::Pending,
    ] {
        scene.write(&pull, state);
        let checks = scene.forge.checks(&pull.head, Some(pull.number)).unwrap();
        let own: Vec<_> = checks.iter().filter(|it| it.name == OWN).collect();
        assert!(
            matches!(own[..], [it] if status(state).is_shown_by(it, scene.forge.kind())),
            "{own:?}"
        );
    }
    let mut checks = scene.checks(&pull);
    checks.retain(|it| !it.starts_with(OWN));
    assert_eq!(
        checks,
        [
            "a: Success",
            "b: Success",
            "c: Success",
            "d: Success",
            "e: Success",
            "z: Failure"
        ]
    );
    assert_eq!(
        scene
            .host
            .statuses(pull.head.as_str())
            .pop()
            .unwrap()
            .outcome,
        Outcome::Pending
    );
}

fn any_description_can_be_written(scene: &Scene<impl Hosting>) {
    let pull = scene.propose("bump");
    let long_url = format!("https://ci.example/{}", "x".repeat(300));
    for (description, url) in [
        ("é🎉\n".repeat(200), Some(&*long_url)),
        (String::new(), None),
    ] {
        scene.write(&pull, State::Pending);
        let status = Status::new(OWN, State::Skipped, &description, url);
        scene
            .forge
            .set_status(&pull.head, Some(pull.number), &status)
            .unwrap();
        let checks = scene.forge.checks(&pull.head, Some(pull.number)).unwrap();
        let shown = checks
            .iter()
            .find(|it| status.is_shown_by(it, scene.forge.kind()));
        assert_eq!(shown.map(|it| it.state), Some(State::Failure), "{checks:?}");
    }
}

fn only_another_writers_approval_of_the_head_counts(scene: &Scene<impl Hosting>) {
    let first = scene.propose("bump");
    let (host, number) = (&scene.host, first.number);
    for who in [Person::Author, Person::Reader, Person::Outsider] {
        host.approve(number, who);
    }
    assert_eq!(scene.approvers(number), [""; 0]);
    host.approve(number, Person::Writer);
    assert_eq!(scene.approvers(number), ["writer"]);
    // A forge may refuse an author's approval itself, and nothing relies on that.
    let own = Pull {
        author: "writer".to_owned(),
        ..first.clone()
    };
    assert!(!scene.forge.approvers(&own).unwrap().contains(&own.author));

    scene.push("bump");
    assert_eq!(scene.approvers(number), [""; 0]);
    host.approve(number, Person::Writer);
    assert_eq!(scene.approvers(number), ["writer"]);
    assert_eq!(scene.forge.approvers(&first).unwrap(), [""; 0]);

    host.request_changes(number, Person::Writer);
    assert_eq!(scene.approvers(number), [""; 0]);
}

fn a_green_pull_request_is_merged(scene: &Scene<impl Hosting>) {
    let pull = scene.green("bump");
    assert_eq!(scene.merge(&pull), Merged::As(scene.tip()));
    let tree = |commit| {
        scene
            .git
            .repo()
            .git(&["rev-parse", &format!("{commit}^{{tree}}")])
    };
    assert_eq!(tree(scene.tip()), tree(pull.head.clone()));
    assert_eq!(
        scene.forge.pull(pull.number).unwrap().state,
        PullState::Merged
    );
    assert_eq!(scene.refusal(&pull), "it is already merged");
}

fn nothing_merges_where_the_base_is_not_pinned(scene: &Scene<impl Hosting>) {
    let pull = scene.green("bump");
    scene.host.protect(&[OWN], false);
    assert!(scene.setting().contains("Settings > "));
    assert!(matches!(
        scene.forge.merge(&pull, &scene.route()),
        Err(Error::Unpinned)
    ));
    assert_eq!(
        scene.forge.pull(pull.number).unwrap().state,
        PullState::Open
    );
}

fn nothing_merges_past_a_required_check(scene: &Scene<impl Hosting>) {
    let pull = scene.green("bump");
    scene.host.protect(&[OWN, "ci"], true);
    scene
        .host
        .set_check(pull.head.as_str(), "ci", Outcome::Failure);
    scene.refusal(&pull);
    scene
        .host
        .set_check(pull.head.as_str(), "ci", Outcome::Success);
    assert_eq!(scene.merge(&pull), Merged::As(scene.tip()));
}

fn a_push_to_the_branch_stops_the_merge(scene: &Scene<impl Hosting>) {
    let (pull, before) = (scene.green("bump"), scene.tip());
    scene.push("bump");
    scene.write(&scene.forge.pull(pull.number).unwrap(), State::Success);
    assert_eq!(
        (scene.merge(&pull), scene.tip()),
        (Merged::HeadMoved, before)
    );
}

fn a_push_to_the_base_stops_the_merge(scene: &Scene<impl Hosting>) {
    let pull = scene.green("bump");
    scene.push("main");
    assert!(scene.refusal(&pull).contains("behind its base"));
}

fn an_expired_token_is_named_and_not_shown(scene: &Scene<impl Hosting>) {
    let (pull, token) = (scene.propose("bump"), scene.host.token());
    let login = scene.forge.git_login().unwrap().unwrap();
    assert!(scene.host.remote().starts_with(login.0.as_str()));
    assert!(matches!(&login.1, Credential::Basic { password, .. } if *password == token));

    scene.host.expire_token();
    let read = scene.forge.pull(pull.number).unwrap_err();
    for error in [
        read,
        scene.forge.add_comment(pull.number, "hello").unwrap_err(),
    ] {
        let shown = format!("{error} {error:?} {} {login:?}", error.remedy());
        assert!(
            shown.contains("_TOKEN, which has expired") && !shown.contains(&token),
            "{shown}"
        );
    }
}

fn a_public_repository_is_read_without_a_token(scene: &Scene<impl Hosting>) {
    let pull = scene.propose("bump");
    scene.host.approve(pull.number, Person::Writer);
    let forge = connect(&scene.host.remote(), &scene.host.variables()[..1]).unwrap();
    assert_eq!(forge.pull(pull.number).unwrap(), pull);
    assert_eq!(forge.git_login().unwrap(), None);
    assert_eq!(forge.approvers(&pull).unwrap(), [""; 0]);
    assert_eq!(forge.own_comments(pull.number).unwrap(), []);
    let error = forge.add_comment(pull.number, "hello").unwrap_err();
    assert!(
        matches!(error, Error::NoToken { .. }) && error.remedy().contains("_TOKEN"),
        "{error}"
    );
}
