use bumpgate_fakes::http::Response;
use bumpgate_watch::Outcome;

use crate::advisories::{advisories, index, lock};
use crate::team::{Team, dated, item, story};

const TWO_SINKS: &str = "sinks = [{ kind = 'webhook', url = 'file:../webhook', max_bytes = 1000 },
    { kind = 'mattermost', url = 'file:../mattermost', max_bytes = 1000 }]";

#[test]
fn one_story_from_several_sources_is_told_once() {
    let team = Team::new(&["/a", "/b"], "title = 'Security'\nfrozen_days = 0");
    let on = |day: u8, title, path| dated(item(title, path), format!("2026-03-0{day}"));
    let round_up = "Patches for CVE-2026-1001, CVE-2026-1002, CVE-2026-1003 and CVE-2026-1004";
    let summary = "<description>Known as cve-2026-1001.</description>";
    team.publish(
        "/a",
        [
            on(1, "Acme fixes CVE-2026-1001", "/1"),
            on(2, "Zenith buys Nadir Systems", "/2"),
        ],
    );
    let others = [
        on(3, "A hole in routers", "/3") + summary,
        on(4, "Zenith buys Nadir Systems for cash", "/4"),
        on(5, round_up, "/5"),
    ];
    team.publish("/b", others);
    team.collect();
    let expected = format!(
        "Security

3 stories from 2026-03-01 to 2026-03-05 (UTC)

News
Zenith buys Nadir Systems <https://news.example/2> (a)
Also in b <https://news.example/4>

Acme fixes CVE-2026-1001 <https://news.example/1> (a)
Also in b <https://news.example/3>

{round_up} <https://news.example/5> (b)
"
    );
    assert_eq!(team.preview(), expected);
}

#[test]
fn what_a_recent_digest_covered_is_left_out_for_two_weeks() {
    let mut team = Team::new(&["/a"], "silence_days = 0");
    let mut tell = |days, path: &str, more: Option<String>| {
        team.pass(days);
        team.publish(
            "/a",
            more.into_iter().chain([item("On CVE-2026-1001", path)]),
        );
        team.collect();
        let issue = team.digest();
        (issue.stories, issue.repeats, issue.queued)
    };
    assert_eq!(tell(0, "/1", None), (1, 0, 0));
    assert_eq!(tell(1, "/2", None), (0, 1, 0));
    assert_eq!(tell(1, "/3", Some(story(0))), (1, 1, 0));
    assert_eq!(tell(14, "/4", None), (1, 0, 0));
    assert!(
        team.heard("/")
            .contains("Left out: 1 item that recent digests covered.")
    );
}

#[test]
fn a_backlog_larger_than_a_digest_is_counted_and_sent_later() {
    let team = Team::new(&["/a"], "max_stories = 10");
    team.publish("/a", (0..25).map(story));
    team.collect();
    let left = [(); 4]
        .map(|()| team.digest())
        .map(|it| (it.stories, it.queued));
    assert_eq!(left, [(10, 15), (10, 5), (5, 0), (0, 0)]);
    assert_eq!(team.counts("/", 25), [1; 25]);
    assert!(team.heard("/").contains("Still queued: 15 more stories."));
}

#[test]
fn a_dry_run_changes_nothing() {
    let team = Team::new(&["/a"], "");
    assert_eq!(
        (team.preview(), team.path("state").exists()),
        (String::new(), false)
    );
    team.publish("/a", [story(0)]);
    team.collect();
    let before = team.sh("cksum state/*");
    assert!(team.preview().contains("Story 0"));
    assert_eq!(
        (team.sh("cksum state/*"), team.heard("/")),
        (before, String::new())
    );
}

#[test]
fn a_sink_that_fails_at_any_part_gets_only_what_it_lacks() {
    for failing in 0.. {
        let team = Team::new(&["/a"], TWO_SINKS);
        team.publish("/a", (0..10).map(story));
        team.collect();
        team.chat
            .fail(move |count| (count == failing).then(|| Response::status(500)));
        let first = team.digest();
        if first.outcome == Outcome::Delivered {
            assert!(failing >= 5, "each sink takes several parts");
            break;
        }
        assert_eq!((first.outcome, first.queued), (Outcome::Undelivered, 10));
        team.publish("/a", [story(10)]);
        team.collect();
        let retry = team.digest();
        assert_eq!(
            (retry.outcome, retry.stories, retry.queued),
            (Outcome::Delivered, 0, 1)
        );
        team.digest();
        for sink in ["/webhook", "/mattermost"] {
            assert_eq!(team.counts(sink, 11), [1; 11], "{sink}, at {failing}");
        }
    }
}

#[test]
fn a_sink_that_stays_down_silences_no_other_and_catches_up_in_order() {
    let mut team = Team::new(&["/a"], TWO_SINKS);
    team.write("mattermost", &team.chat.server.url("/revoked"));
    for day in 0..3 {
        team.publish("/a", [story(day)]);
        team.collect();
        assert_eq!(team.digest().queued, day + 1);
        team.pass(1);
    }
    assert!(
        team.heard("/webhook")
            .contains("Another sink of this digest has been failing")
    );
    team.write("mattermost", &team.chat.server.url("/mattermost"));
    assert_eq!(team.digest().queued, 0);
    assert_eq!(team.counts("/webhook", 3), [1; 3]);
    assert_eq!(team.heard("/mattermost"), team.heard("/webhook"));
}

#[test]
fn with_no_sink_that_works_the_queue_stays() {
    for sinks in [
        "sinks = []",
        "sinks = [{ kind = 'slack', url = 'env:NO_SUCH_WEBHOOK' }]",
    ] {
        let team = Team::new(&["/a"], sinks);
        team.publish("/a", [story(0)]);
        team.collect();
        let issue = team.digest();
        assert_eq!((issue.outcome, issue.queued), (Outcome::Undelivered, 1));
    }
}

#[test]
fn overlapping_runs_send_each_story_once() {
    let team = Team::new(&["/a"], "max_stories = 10");
    team.publish("/a", (0..25).map(story));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (team.collect(), team.digest()));
        }
    });
    assert_eq!(team.counts("/", 25), [1; 25]);
}

#[test]
fn different_news_is_no_repeat_of_an_earlier_digest() {
    let mention = "<description>It recalls CVE-2026-1001.</description>";
    let (flaw, plugin) = (
        "Acme fixes CVE-2026-1001",
        "SQL injection vulnerability in WordPress plugin Forminator",
    );
    let other_plugin = plugin.replace("Forminator", "Elementor");
    let reworded = "WordPress plugin Forminator has critical SQL injection";
    for (earlier, later, repeats) in [
        (
            item(flaw, "/1"),
            item("CVE-2026-1001 and CVE-2026-1002 exploited", "/2"),
            0,
        ),
        (
            item(flaw, "/1"),
            item("New RCE in Tomcat", "/2") + mention,
            0,
        ),
        (
            item("New RCE in Tomcat", "/1") + mention,
            item(flaw, "/2"),
            0,
        ),
        (item(plugin, "/1"), item(&other_plugin, "/2"), 0),
        (
            item(plugin, "/1") + mention,
            item(reworded, "/2") + mention,
            1,
        ),
    ] {
        let team = Team::new(&["/a", "/b"], "");
        team.publish("/a", [earlier]);
        team.collect();
        team.digest();
        team.publish("/b", [later.clone()]);
        team.collect();
        let issue = team.digest();
        assert_eq!(
            (issue.stories, issue.repeats),
            (1 - repeats, repeats),
            "{later}"
        );
    }
}

#[test]
fn rewordings_are_still_one_story_within_a_digest() {
    let team = Team::new(&["/a", "/b"], "");
    team.publish("/a", [item("Zenith buys Nadir Systems cloud unit", "/1")]);
    team.publish(
        "/b",
        [item("Zenith acquires Nadir Systems cloud unit", "/2")],
    );
    assert_eq!((team.added(), team.digest().stories), (2, 1));
}

#[test]
fn content_that_is_refused_for_a_day_is_skipped_and_announced() {
    for status in [400, 413, 422] {
        let mut team = Team::new(&["/a"], "");
        team.publish("/a", [story(0)]);
        team.collect();
        (team.chat).fail(move |count| (count < 3).then(|| Response::status(status)));
        assert_eq!(
            [(); 2].map(|()| team.digest().outcome),
            [Outcome::Undelivered; 2]
        );
        team.pass(1);
        team.publish("/a", [story(1)]);
        team.collect();
        assert_eq!([(); 2].map(|()| team.digest().queued), [0; 2]);
        assert_eq!(team.counts("/", 2), [0, 1]);
        assert_eq!(
            team.heard("/").matches("kept refusing part 1 of 1").count(),
            1
        );
    }
}

#[test]
fn a_digest_that_reaches_no_sink_in_90_days_is_given_up_but_for_its_advisories() {
    let mut team = Team::new(&["/a"], "");
    lock(&team, "shop", &["quillon"]);
    index(&team, &advisories(), "CVE-2020-0001");
    team.publish("/a", [story(0)]);
    team.collect();
    (team.chat).fail(|count| (count < 3).then(|| Response::status(404)));
    for (days, queued) in [(0, 2), (90, 2), (1, 1), (0, 0)] {
        team.pass(days);
        assert_eq!(team.digest().queued, queued);
    }
    let heard = team.heard("/");
    assert!(heard.contains("was given up") && heard.contains("has quillon"));
    assert_eq!(team.counts("/", 1), [0]);
}
