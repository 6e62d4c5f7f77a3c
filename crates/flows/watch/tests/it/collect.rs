use std::io::Write;

use bumpgate_fakes::chat::rss;
use bumpgate_fakes::http::Response;
use bumpgate_host::grants::{Grants, Reach};
use bumpgate_watch::{FeedState, Outcome};
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::team::{Team, dated, item, story};

fn gzip(bytes: &[u8]) -> Response {
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(bytes).unwrap();
    Response::ok(packer.finish().unwrap()).header("content-encoding", "gzip")
}

#[test]
fn a_bad_feed_is_reported_and_stops_nothing_until_all_are_bad() {
    let team = Team::new(&["/good", "/gone", "/endless", "/bomb", "/page"], "");
    let huge = vec![b' '; 11 << 20];
    team.serve("/good", gzip(rss("Good", [story(0)]).as_bytes()));
    team.serve("/bomb", gzip(&huge));
    team.serve("/endless", Response::ok(huge).without_length());
    team.serve("/page", Response::ok("<html><p>We have moved</p></html>"));
    let collected = team.collect();
    let errors = collected
        .feeds
        .iter()
        .map(|it| it.error.as_deref().unwrap_or("none"));
    for (error, expected) in errors.zip(["none", "404", "10 MiB", "10 MiB", "not a feed"]) {
        assert!(error.contains(expected), "{error}");
    }
    assert!(!collected.is_failure() && collected.categories[0].added == 1);

    for path in ["/good", "/bomb", "/endless"] {
        team.serve(path, Response::status(403));
    }
    let collected = team.collect();
    let good = &collected.feeds[0];
    assert_eq!(
        (good.state, good.last_success),
        (FeedState::Failing, Some(team.now))
    );
    assert!(collected.is_failure() && collected.categories[0].queued == 1);
}

#[test]
fn a_validator_is_kept_only_with_the_items_it_came_with() {
    let team = Team::new(&["/a"], "");
    let tagged = |body: &str| Response::ok(body).header("etag", "unchanged");
    team.serve("/a", tagged("<rss version='2.0'><channel><item>"));
    assert!(team.collect().is_failure());
    team.serve("/a", tagged(&rss("A", [story(0)])));
    assert_eq!(team.added(), 1);
    team.publish("/a", [story(1)]);
    let collected = team.collect();
    assert_eq!(
        (collected.feeds[0].state, collected.categories[0].added),
        (FeedState::Ok, 0)
    );
}

#[test]
fn duplicates_go_by_id_and_by_where_a_link_leads() {
    let team = Team::new(&["/a", "/b"], "");
    let linked = |id: &str, path: &str| {
        format!(
            "<guid>{id}</guid><title>{id}</title><link>{}</link>",
            team.web.url(path)
        )
    };
    team.serve(
        "/track",
        Response::status(302).header("location", "/one?utm_medium=rss"),
    );
    team.publish(
        "/a",
        [
            linked("1", "/one"),
            linked("tag:x,2026:2", "/two"),
            linked("3", "/three"),
        ],
    );
    let others = [
        linked("redirected", "/track"),
        linked("tag:x,2026:2", "/two-mirrored"),
        linked("tracked", "/three/?utm_source=b"),
        linked("1", "/only-its-number-is-the-same"),
    ];
    team.publish("/b", others);
    let intake = &team.collect().categories[0];
    assert_eq!((intake.added, intake.duplicates), (4, 3));

    team.publish(
        "/a",
        [
            linked("1", "/one-moved"),
            linked("3", "/three").replace("<guid>3", "<guid>renumbered"),
        ],
    );
    team.web.take_requests();
    assert_eq!(team.added(), 0);
    assert_eq!(
        team.web.take_requests().len(),
        2,
        "no known link is followed"
    );
}

#[test]
fn a_redirect_counts_even_where_its_end_cannot_be_reached() {
    let team = Team::new(&["/a", "/b"], "");
    team.serve(
        "/track",
        Response::status(301).header("location", "https://news.example/story/0"),
    );
    team.publish(
        "/a",
        ["<title>Tracked</title><link>/track</link>".to_owned()],
    );
    team.publish("/b", [story(0)]);
    assert_eq!(team.added(), 1);
    assert!(
        team.preview()
            .contains("Tracked <https://news.example/story/0>")
    );
}

#[test]
fn a_link_or_an_id_that_many_items_share_drops_none() {
    let team = Team::new(&["/status", "/ids", "/walled", "/bare"], "");
    let titles = || ["Red", "Green", "Blue"].into_iter();
    team.publish("/status", titles().map(|it| item(it, "/status")));
    team.publish(
        "/ids",
        titles().map(|it| item(it, &format!("/{it}")) + "<guid>0</guid>"),
    );
    let walled = |title| {
        team.serve(
            &format!("/{title}"),
            Response::status(302).header("location", "/members"),
        );
        format!("<title>{title}</title><link>/{title}</link>")
    };
    team.publish("/walled", titles().map(walled));
    team.publish(
        "/bare",
        titles().map(|it| format!("<description>{it}</description>")),
    );
    assert_eq!(
        (team.added(), team.added(), team.digest().stories),
        (12, 0, 12)
    );
}

#[test]
fn a_page_that_a_feed_gives_to_one_item_after_another_drops_none() {
    let team = Team::new(&["/walled", "/latest"], "");
    for title in ["Red", "Green", "Blue"] {
        let wall = Response::status(302).header("location", "/cookies-required");
        team.serve(&format!("/{title}"), wall);
        team.publish(
            "/walled",
            [format!("<title>{title}</title><link>/{title}</link>")],
        );
        team.publish(
            "/latest",
            [format!("{}<guid>{title}</guid>", item(title, "/bulletins"))],
        );
        assert_eq!(
            (team.added(), team.added(), team.digest().stories),
            (2, 0, 2),
            "{title}"
        );
    }
}

#[test]
fn with_no_id_a_second_title_is_an_edit_and_a_third_is_news() {
    let team = Team::new(&["/a"], "");
    let added = ["Red", "Green", "Blue", "Black"].map(|title| {
        team.publish("/a", [item(title, "/bulletins")]);
        team.added()
    });
    assert_eq!(added, [1, 0, 1, 1]);
}

#[test]
fn a_token_in_a_feeds_address_is_neither_shown_nor_stored() {
    let mut team = Team::new(
        &["/x?token=SECRET1", "/x?token=SECRET2", "/a?token=SECRET3"],
        "",
    );
    let feed = Response::ok(rss(
        "A",
        ["<title>Here</title><link>#here</link>".to_owned()],
    ));
    for path in ["/a", "/a?token=SECRET3"] {
        team.serve(path, feed.clone());
    }
    assert_eq!(team.added(), 1);
    team.pass(3);
    let mut all = team.collect().to_string();
    all += &String::from_utf8_lossy(&std::fs::read(team.path("state/watch.sqlite")).unwrap());
    all += &team.preview();
    assert!(all.contains("/x?… (2) has failed") && all.contains("/a#here"));
    assert!(!all.contains("SECRET"));
}

#[test]
fn a_new_feed_starts_with_its_last_two_weeks_and_then_misses_nothing() {
    let team = Team::new(&["/a"], "");
    let dates = [
        "2025-03-20",
        "2025-03-10",
        "2025-01-01",
        "2999-01-01",
        "soon",
    ];
    team.publish(
        "/a",
        (0..)
            .zip(dates)
            .map(|(number, date)| dated(story(number), date)),
    );
    let intake = &team.collect().categories[0];
    assert_eq!((intake.added, intake.backlog), (4, 1));
    team.publish(
        "/a",
        [dated(story(9), "2020-01-01"), dated(story(0), "2025-03-20")],
    );
    assert_eq!(team.added(), 1);
}

#[test]
fn each_category_has_its_own_queue_and_may_take_a_folder_of_opml() {
    let team = Team::new(&[], "");
    let (a, b) = (team.web.url("/a"), team.web.url("/b"));
    let outlines =
        format!("<outline text='Sec'><outline xmlUrl='{a}'/></outline><outline xmlUrl='{b}'/>");
    team.write(
        "shop/feeds.opml",
        &format!("<opml><body>{outlines}</body></opml>"),
    );
    team.policy(&format!(
        "[watch.categories]\nall.feeds = [{{ opml = 'feeds.opml' }}, '{a}']\n\
         some.feeds = [{{ opml = 'feeds.opml', folder = 'Sec' }}, {{ opml = 'absent.opml' }}]"
    ));
    team.publish("/a", [story(0)]);
    team.publish("/b", [story(1)]);
    let collected = team.collect();
    assert_eq!(
        collected
            .categories
            .iter()
            .map(|it| it.queued)
            .collect::<Vec<_>>(),
        [2, 1]
    );
    let failing = collected.feeds.iter().map(|it| it.error.is_some());
    assert_eq!(failing.collect::<Vec<_>>(), [false, false, false, true]);
}

#[test]
fn a_private_feed_needs_the_operators_leave() {
    let team = Team::new(&["/a"], "");
    let collected = team.try_collect(false).unwrap();
    assert!(collected.is_failure() && collected.to_string().contains("--allow-private-feeds"));
    assert!(team.web.take_requests().is_empty());
}

#[test]
fn on_a_shared_server_a_policy_reaches_only_what_was_granted() {
    let mut team = Team::new(&[], "");
    let (feed, model) = (team.web.url("/a"), team.web.url("/v1"));
    team.policy(&format!(
        "[watch]\nrepositories = ['../other']\nmodels = [{{ name = 'm', endpoint = '{model}' }}]\n\
         [watch.categories.news]\nfeeds = ['{feed}', {{ opml = '../other/feeds.opml' }}]\n\
         sinks = [{{ kind = 'webhook', url = 'file:../webhook' }}, {{ kind = 'html', path = '../out/a.html' }},\n\
         {{ kind = 'html', path = '../other/a.html' }}, {{ kind = 'html', path = '../out/link' }}]"
    ));
    team.write("other/feeds.opml", "<opml/>");
    team.sh("mkdir out && ln -s ../other/feeds.opml out/link");
    team.reach = Reach::Only(Grants {
        paths: vec![team.path("webhook"), team.path("out")],
        ..Grants::default()
    });
    team.publish("/a", [story(0)]);
    assert_eq!(
        team.collect()
            .to_string()
            .matches("has not granted")
            .count(),
        2
    );
    team.web.take_requests();
    let issue = team.digest();
    let text = issue.to_string();
    assert_eq!(
        (issue.outcome, text.matches("has not granted").count()),
        (Outcome::Undelivered, 2)
    );
    assert_eq!(text.matches("its address is private").count(), 2, "{text}");
    assert!(team.web.take_requests().is_empty() && team.chat.server.take_requests().is_empty());
    assert_eq!(
        team.sh("ls other out"),
        "other:\nfeeds.opml\n\nout:\na.html\nlink\n"
    );
}

#[test]
fn a_state_that_is_damaged_or_newer_is_left_alone() {
    let team = Team::new(&["/a"], "");
    team.collect();
    let file = team.path("state/watch.sqlite");
    let database = rusqlite::Connection::open(&file).unwrap();
    database.pragma_update(None, "user_version", 99).unwrap();
    assert!(team.try_collect(true).unwrap_err().contains("format 99"));
    team.write("state/watch.sqlite", &"not a database ".repeat(99));
    assert!(
        team.try_collect(true)
            .unwrap_err()
            .contains("state cannot be used")
    );
    assert!(
        std::fs::read_to_string(file)
            .unwrap()
            .starts_with("not a database")
    );
}
