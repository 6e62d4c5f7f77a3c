//! Chores on a schedule.

use bumpgate_fakes::hosting::{Fake, Gitea, Hosting};
use bumpgate_fakes::http::{self, Response};
use bumpgate_fakes::osv::{Advisory, HIGH};

use super::project::{Organisation, module};
use super::{Server, runs, until};

#[test]
fn a_schedule_opens_a_fix_which_is_then_judged() {
    let forge = Fake::github();
    let schedule = "[[schedule]]\nrun = 'fix'\nrepositories = 'github:acme/*'\n\
                    cron = '*/10 * * * * *'\ntime_zone = 'Asia/Tokyo'\n";
    let organisation = Organisation::on(1, &forge, schedule);
    let (world, project) = (&organisation.world, organisation.project(&forge, ""));
    let flawed = Advisory::new("GO-1", &format!("Go:{}", module(0)), ">=0 <1.1.0");
    world.advise(&[flawed.scored(HIGH)]);

    let server = Server::start(world, "");
    let run = server.finds(1, "waiting", "merge it");
    assert_eq!(
        (&run["verdict"], &run["section"]),
        (&"pass".into(), &"person".into())
    );
    project.says(1, "GO-1");
    assert_eq!(forge.pulls().len(), 1);
    assert!(
        runs(world)
            .iter()
            .any(|it| it["title"] == "fix" && it["state"] == "done")
    );
}

#[test]
fn a_digest_goes_only_to_a_granted_sink_and_each_feeds_health_is_shown() {
    let feed = "<rss version='2.0'><channel><title>News</title><item><title>A story</title>\
                <link>https://news.example/story</link></item></channel></rss>";
    let outside = http::Server::start(move |request| match &*request.path {
        "/gone" => Response::status(404),
        _ => Response::ok(feed),
    });
    let schedule =
        |run| format!("[[schedule]]\nrun = '{run}'\nrepositories = '*'\ncron = '*/4 * * * * *'\n");
    let (collect, digest) = (schedule("watch collect"), schedule("watch digest"));
    let forge = Fake::github();
    let mut organisation = Organisation::on(
        1,
        &forge,
        &format!("network = true\nvariables = ['OURS']\n{collect}{digest}"),
    );
    organisation.world.set("OURS", &outside.url("/ours"));
    organisation.world.set("THEIRS", &outside.url("/theirs"));
    let policy = format!(
        "[watch.categories.security]\nfeeds = ['{}', '{}']\nfollow_links = false\n\
         sinks = [{{ kind = 'slack', url = 'env:OURS' }}, {{ kind = 'slack', url = 'env:THEIRS' }}]\n",
        outside.url("/feed"),
        outside.url("/gone"),
    );
    organisation.project(&forge, &policy);

    let (world, mut posted) = (&organisation.world, Vec::new());
    let server = Server::start(world, "--jobs 0");
    until(world, "a digest", || {
        posted.extend(
            outside
                .take_requests()
                .into_iter()
                .filter(|it| it.method == "POST"),
        );
        posted
            .iter()
            .any(|it| it.body.contains("A story"))
            .then_some(())
    });
    until(world, "told of the sink that was not granted", || {
        let held = runs(world)
            .into_iter()
            .find(|it| it["title"] == "watch digest" && it["section"] == "person")?;
        let shown = world.run(&format!("runs show {}", held["id"])).stdout;
        shown
            .contains("has not granted the variable THEIRS")
            .then_some(())
    });
    posted.extend(
        outside
            .take_requests()
            .into_iter()
            .filter(|it| it.method == "POST"),
    );
    assert_eq!(
        posted.iter().map(|it| &*it.path).collect::<Vec<_>>(),
        ["/ours"]
    );
    let page = server.get("/feeds").body;
    assert!(
        page.contains("badge failing") && page.contains("404") && page.contains("badge ok"),
        "{page}"
    );
}

#[test]
fn a_spec_is_mirrored_to_the_forges_issues() {
    let forge = Gitea::start();
    let schedule = "[[schedule]]\nrun = 'spec sync'\nrepositories = '*'\ncron = '*/3 * * * * *'\n";
    let organisation = Organisation::on(1, &forge, schedule);
    organisation.project(&forge, "[tracker]\nforge_issues = true\n");
    let spec = "---\ntitle: Drop the old client\nstatus: draft\n---\n";
    forge
        .pusher()
        .commit("main", "Draft", &[("specs/client.md", spec)]);
    let world = &organisation.world;
    let _server = Server::start(world, "");
    let replayed = |it: &serde_json::Value| it["summary"] == "0 items written, 1 up to date";
    until(world, "synced twice", || {
        runs(world).iter().any(replayed).then_some(())
    });
    let issues = forge.api("GET", "/issues", &serde_json::Value::Null);
    assert!(
        issues[0]["title"]
            .to_string()
            .contains("Drop the old client")
            && issues[1].is_null()
    );
}
