use bumpgate_fakes::http::{Response, Server};
use bumpgate_watch::{Outcome, STATE_REF, StateLocation};

use crate::advisories::{advisories, index, lock};
use crate::team::{Team, dated, story};

fn in_ci(feeds: &[&str]) -> Team {
    let mut team = Team::new(feeds, "max_stories = 6");
    team.sh("git init -q --bare shop.git && git init -q shop && git -C shop remote add origin ../shop.git");
    team.state = StateLocation::Ref(STATE_REF.to_owned());
    team
}

#[test]
fn missing_state_is_announced_and_the_backlog_is_not_posted() {
    let mut team = in_ci(&["/a", "/down"]);
    lock(&team, "shop", &["quillon"]);
    index(&team, &advisories(), "CVE-2026-1001");
    team.publish("/a", [story(0)]);
    team.preview();
    assert_eq!(team.sh("git -C shop.git for-each-ref"), "");
    let collected = team.collect();
    assert!(collected.state_was_missing && collected.categories[0].queued == 0);
    team.digest();

    team.pass(1);
    team.publish("/a", [story(0), story(1)]);
    team.publish("/down", [story(2), dated(story(3), team.now)]);
    assert!(!team.collect().state_was_missing);
    team.digest();
    assert_eq!(team.counts("/", 4), [0, 1, 0, 1]);
    assert_eq!(team.heard("/").matches("No state was found").count(), 1);
    assert_eq!(team.sh("git -C shop.git rev-list --all --count"), "1\n");
}

#[test]
fn overlapping_runs_lose_nothing() {
    let team = in_ci(&["/a"]);
    team.publish("/a", []);
    team.collect();
    team.publish("/a", (0..12).map(story));
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| (team.collect(), team.digest()));
        }
    });
    // One part is repeated if a slow machine made the second run take over.
    team.digest();
    let posts = team.chat.posts("/");
    assert!(posts.windows(2).filter(|it| it[0] == it[1]).count() <= 1);
    assert!(team.counts("/", 12).iter().all(|it| matches!(it, 1 | 2)));
    assert_eq!(team.collect().categories[0].queued, 0);
}

#[test]
fn a_digest_that_stalls_is_taken_over_and_repeats_one_part() {
    let team = std::sync::Arc::new(in_ci(&["/a"]));
    team.publish("/a", []);
    team.collect();
    team.publish("/a", (0..6).map(story));
    team.collect();
    let (other, relay) = (team.clone(), team.chat.server.url("/webhook"));
    let stalling = Server::start(move |_| {
        other.write("webhook", &relay);
        assert_eq!(other.digest().outcome, Outcome::Delivered);
        Response::status(204)
    });
    team.write("webhook", &stalling.url("/"));
    assert_eq!(team.digest().outcome, Outcome::HandedOver);
    assert_eq!(stalling.take_requests().len(), 1);
    assert_eq!(team.counts("/", 6), [1; 6]);
}

#[test]
fn a_collection_during_a_digest_survives_it() {
    let team = std::sync::Arc::new(in_ci(&["/a"]));
    team.publish("/a", []);
    team.collect();
    team.publish("/a", [story(0)]);
    team.collect();
    team.publish("/a", [story(1)]);
    let other = std::sync::Arc::downgrade(&team);
    team.chat.fail(move |_| {
        other.upgrade().unwrap().collect();
        None::<Response>
    });
    assert_eq!((team.digest().queued, team.digest().queued), (1, 0));
    assert_eq!(team.counts("/", 2), [1, 1]);
}

#[test]
fn a_branch_is_never_overwritten_and_a_lost_remote_is_not_missing_state() {
    let mut team = in_ci(&["/a"]);
    team.sh(
        "cd shop && git add . && git -c user.name=A -c user.email=a@mail.example commit -qm Start
        git push -q origin HEAD:refs/heads/main",
    );
    team.state = StateLocation::Ref("refs/heads/main".to_owned());
    assert!(
        team.try_collect(true)
            .unwrap_err()
            .contains("holds only the state")
    );
    team.sh("mv shop.git gone.git");
    assert!(
        team.try_collect(true)
            .unwrap_err()
            .contains("cannot reach `origin`")
    );
}
