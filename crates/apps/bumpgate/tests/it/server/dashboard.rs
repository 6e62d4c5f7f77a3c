//! The dashboard in a real browser, used by the keyboard alone.

use bumpgate_fakes::hosting::{Fake, Hosting};
use jiff::Timestamp;
use serde_json::json;

use super::browser::{Browser, ENTER};
use super::project::{BROKEN, ENDLESS, GOOD, LANDS, Organisation, module};
use super::{Server, TOKEN, until};

const HOSTILE: &str =
    "<img src=x onerror=document.title=1>\"'</a><script>document.title=1</script>\u{202e}";

#[test]
fn it_shows_what_needs_a_person_first_and_outside_text_as_text() {
    let forge = Fake::github();
    let organisation = Organisation::on(4, &forge, "");
    let policy = format!("{LANDS}[audit]\nwait_days = 3\n");
    let (world, project) = (&organisation.world, organisation.project(&forge, &policy));
    forge.protect(&["bumpgate"], true);
    let info = json!({ "Version": GOOD, "Time": Timestamp::now() }).to_string();
    world
        .registry
        .serve(&format!("/go/{}/@v/{GOOD}.info", module(2)), info);
    let offers =
        [(0, GOOD), (1, BROKEN), (2, GOOD), (3, ENDLESS)].map(|it| project.offer(it.0, it.1).0);
    let server = Server::start(world, "--jobs 2");
    let states = ["done", "waiting", "parked", "running"];
    let [merged, _, _, endless] =
        std::array::from_fn(|it| server.reaches(offers[it], states[it])["id"].clone());

    let browser = Browser::start(world);
    let shows = |selector: &str, text: &str| browser.shows(world, selector, text);
    browser.open(&format!("{}/repositories", server.url));
    browser.photograph("login");
    until(world, "in the field", || {
        (browser.evaluate("document.activeElement.id") == "token").then_some(())
    });
    browser.press(&format!("{TOKEN}{ENTER}"));
    shows("h1", "Repositories");
    browser.photograph("repositories");
    browser.choose("github:acme/app");
    shows(".charts", "1 merged update");
    assert_eq!(
        browser.evaluate("document.querySelectorAll('svg rect').length"),
        2
    );
    browser.photograph("repository");

    browser.choose("bumpgate");
    shows("h1", "Runs");
    let order = browser.evaluate("[...document.querySelectorAll('h2')].map(it => it.innerText)");
    assert_eq!(
        order,
        json!(["Needs a person", "Running", "Parked", "Done"])
    );
    for (section, index) in [
        ("#person", 1),
        ("#running", 3),
        ("#parked", 2),
        ("#done", 0),
    ] {
        shows(section, &module(index));
    }
    assert!(!browser.text("#done").contains(&module(1)));
    shows("#parked", "resumes in 2 days");
    browser.photograph("overview");
    let background = || browser.evaluate("getComputedStyle(document.body).backgroundColor");
    assert_eq!(background(), "rgb(246, 247, 249)");
    browser.choose("Theme");
    shows("header", "Theme: dark");
    assert_eq!(background(), "rgb(16, 19, 23)");
    browser.photograph("overview-dark");

    browser.choose(&module(1));
    shows("#report", "verify/");
    shows("#timeline", "started on");
    shows("#proof", "unsigned");
    browser.photograph("run-dark");
    assert!(
        server
            .get(&format!("/runs/{merged}/proof.json"))
            .body
            .contains("in-toto")
    );

    browser.open(&format!("{}/runs/{endless}", server.url));
    let log = || {
        browser
            .evaluate("document.querySelector('iframe').contentDocument.body?.innerText")
            .to_string()
    };
    assert!(log().contains("fetching pull request"), "{}", log());
    world.run(&format!("runs cancel {endless}"));
    until(world, "the end of the live log", || {
        log().contains("cancelled").then_some(())
    });
    browser.open(&format!("{}/runs/{endless}", server.url));
    browser.choose("Retry");
    shows("#timeline", &format!("a retry of run {endless}"));
    browser.choose("Cancel");
    shows("#verdict", "cancelled by an operator");

    shows_hostile_text_as_text(&forge, &server, &browser);
    browser.choose("Log out");
    shows("label", "Token");
}

fn shows_hostile_text_as_text(forge: &Fake, server: &Server, browser: &Browser) {
    let packages =
        json!({"": {}, format!("node_modules/{}", HOSTILE.replace('/', "")): {"version": HOSTILE}});
    let lockfile = json!({"lockfileVersion": 3, "packages": packages}).to_string();
    forge
        .pusher()
        .commit("hostile", "Add", &[("package-lock.json", &lockfile)]);
    let hostile = server.reaches(forge.open("hostile", HOSTILE, ""), "waiting")["id"].clone();
    browser.resize(420, 900);
    for (page, part) in [
        (String::new(), "#person"),
        (format!("runs/{hostile}"), "#report table"),
    ] {
        browser.open(&format!("{}/{page}", server.url));
        browser.shows(
            server.world,
            part,
            "<img src=x onerror=document.title=1>\"'</a><script>document.title=1</script>\\u{202e}",
        );
        assert_eq!(
            browser.evaluate("document.querySelectorAll('img, script').length"),
            0
        );
        assert_eq!(
            browser.evaluate("document.documentElement.scrollWidth <= innerWidth"),
            true
        );
    }
    browser.photograph("hostile-narrow");
}
