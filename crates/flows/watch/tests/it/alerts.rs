use bumpgate_fakes::http::Response;
use bumpgate_watch::FeedState;

use crate::team::{Team, story};

/// The days on which a daily run warns with these words.
fn warned(team: &mut Team, days: usize, words: &str) -> Vec<usize> {
    let mut is_warned = |_: &usize| {
        let before = team.heard("/").matches(words).count();
        team.collect();
        team.digest();
        team.digest();
        team.pass(1);
        let warnings = team.heard("/").matches(words).count() - before;
        assert!(warnings <= 1);
        warnings == 1
    };
    (0..days).filter(&mut is_warned).collect()
}

#[test]
fn silence_is_warned_of_once_a_window_even_if_nothing_was_ever_delivered() {
    let mut team = Team::new(&["/a"], "silence_days = 3");
    team.publish("/a", []);
    assert_eq!(warned(&mut team, 8, "Nothing has been delivered"), [3, 6]);
    team.publish("/a", [story(0)]);
    assert_eq!(warned(&mut team, 5, "Nothing has been delivered"), [3]);
}

#[test]
fn a_dead_or_frozen_feed_is_warned_of_once_a_window() {
    let mut team = Team::new(&["/a"], "dead_days = 2\nfrozen_days = 4\nsilence_days = 0");
    assert_eq!(warned(&mut team, 6, "has failed since"), [2, 4]);
    assert_eq!(team.collect().feeds[0].state, FeedState::Dead);
    team.publish("/a", [story(0)]);
    assert_eq!(warned(&mut team, 9, "has had nothing new"), [4, 8]);
    assert_eq!(team.collect().feeds[0].state, FeedState::Frozen);
}

#[test]
fn a_warning_that_did_not_arrive_is_sent_again() {
    let mut team = Team::new(&["/a"], "");
    team.collect();
    team.pass(7);
    team.chat
        .fail(|count| (count == 0).then(|| Response::status(503)));
    assert_eq!(warned(&mut team, 2, "Nothing has been delivered"), [0]);
}

#[test]
fn news_that_expires_is_announced() {
    let mut team = Team::new(&["/a"], "");
    team.publish("/a", (0..2).map(story));
    team.collect();
    team.pass(91);
    assert_eq!(warned(&mut team, 2, "2 items waited 90 days"), [0]);
}

#[test]
fn only_what_has_long_left_its_feed_is_forgotten() {
    let mut team = Team::new(&["/moving", "/dead"], "");
    team.publish("/moving", [story(0), story(1)]);
    team.publish("/dead", [story(2)]);
    team.collect();
    team.publish("/moving", [story(0)]);
    team.serve("/dead", Response::status(404));
    for _ in 0..5 {
        team.pass(40);
        assert_eq!(team.added(), 0);
    }
    team.publish("/dead", [story(2)]);
    assert_eq!(team.added(), 0);
    team.publish("/moving", [story(0), story(1)]);
    assert_eq!(team.added(), 1);
}
