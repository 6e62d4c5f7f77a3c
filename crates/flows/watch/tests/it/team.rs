//! A team with a policy, some feeds and a chat, and a clock that a test moves.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};

use bumpgate_core::Silent;
use bumpgate_fakes::chat::{Chat, rss};
use bumpgate_fakes::http::{Response, Server};
use bumpgate_host::grants::Reach;
use bumpgate_host::{Home, Network, clock};
use bumpgate_watch::{
    CollectOptions, Collected, DigestOptions, Issue, Setting, StateLocation, collect, digest,
};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

pub(crate) const SINK: &str =
    "sinks = [{ kind = 'webhook', url = 'file:../webhook', max_bytes = 1000 }]";

static UTC: TimeZone = TimeZone::UTC;

pub(crate) struct Team {
    root: tempfile::TempDir,
    pages: Arc<Mutex<BTreeMap<String, Response>>>,
    pub(crate) web: Server,
    pub(crate) chat: Chat,
    pub(crate) home: Home,
    pub(crate) state: StateLocation,
    pub(crate) reach: Reach,
    pub(crate) now: Timestamp,
}

impl Team {
    /// Its category `news` has the feeds at these paths, [`SINK`], and the lines of `more`.
    pub(crate) fn new(feeds: &[&str], more: &str) -> Self {
        let (root, pages) = (
            tempfile::tempdir().unwrap(),
            Arc::<Mutex<BTreeMap<_, _>>>::default(),
        );
        let served = pages.clone();
        let web = Server::start(move |request| match request.headers.get("if-none-match") {
            Some(tag) if tag == "unchanged" => Response::status(304),
            _ => (served.lock().unwrap().get(&request.path).cloned())
                .unwrap_or(Response::status(404)),
        });
        let team = Self {
            home: Home::at(root.path().join("home")),
            state: StateLocation::Directory(root.path().join("state")),
            reach: Reach::Everything,
            now: clock::now(),
            chat: Chat::start(),
            root,
            pages,
            web,
        };
        for service in ["webhook", "mattermost"] {
            team.write(service, &team.chat.server.url(&format!("/{service}")));
        }
        let feeds: Vec<_> = feeds.iter().map(|it| team.web.url(it)).collect();
        let sink = if more.contains("sinks") { "" } else { SINK };
        team.policy(&format!(
            "[watch.categories.news]\nfeeds = {feeds:?}\n{sink}\n{more}"
        ));
        team
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub(crate) fn policy(&self, text: &str) {
        self.write("shop/bumpgate.toml", text);
    }

    pub(crate) fn sh(&self, script: &str) -> String {
        let mut shell = Command::new("sh");
        let output = shell
            .args(["-ec", script])
            .current_dir(self.path(""))
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    pub(crate) fn serve(&self, path: &str, response: Response) {
        self.pages.lock().unwrap().insert(path.to_owned(), response);
    }

    pub(crate) fn publish(&self, path: &str, items: impl IntoIterator<Item = String>) {
        self.serve(path, Response::ok(rss(path.trim_matches('/'), items)));
    }

    pub(crate) fn pass(&mut self, days: i64) {
        self.now += SignedDuration::from_hours(24 * days);
    }

    pub(crate) fn setting<T>(&self, work: impl FnOnce(Setting) -> T) -> T {
        work(Setting {
            directory: &self.path("shop"),
            state: &self.state,
            network: Network::Registries,
            reach: &self.reach,
            now: self.now,
            progress: &Silent,
        })
    }

    pub(crate) fn try_collect(&self, allow_private_feeds: bool) -> Result<Collected, String> {
        let collected = self.setting(|setting| {
            collect(CollectOptions {
                setting,
                home: &self.home,
                allow_private_feeds,
            })
        });
        collected.map_err(|it| it.to_string())
    }

    pub(crate) fn collect(&self) -> Collected {
        self.try_collect(true).unwrap()
    }

    pub(crate) fn added(&self) -> usize {
        self.collect().categories[0].added
    }

    pub(crate) fn run_digest(&self, dry_run: bool) -> Issue {
        let digested = self.setting(|setting| {
            digest(DigestOptions {
                setting,
                categories: &[],
                time_zone: &UTC,
                dry_run,
                no_model: false,
            })
        });
        digested.unwrap().categories.remove(0)
    }

    pub(crate) fn digest(&self) -> Issue {
        self.run_digest(false)
    }

    pub(crate) fn preview(&self) -> String {
        self.run_digest(true).text.unwrap_or_default()
    }

    /// All that has arrived at a sink.
    pub(crate) fn heard(&self, path: &str) -> String {
        let posts = self.chat.posts(path);
        let texts: Vec<_> = posts
            .iter()
            .map(|it| it["text"].as_str().unwrap())
            .collect();
        texts.join("\n")
    }

    /// How often each of the first so many [`story`]s has arrived there.
    pub(crate) fn counts(&self, path: &str, stories: usize) -> Vec<usize> {
        let heard = self.heard(path);
        (0..stories)
            .map(|it| heard.matches(&format!("/story/{it})")).count())
            .collect()
    }
}

/// The network setting keeps a link to this host from being followed.
pub(crate) fn item(title: &str, path: &str) -> String {
    format!("<title>{title}</title><link>https://news.example{path}</link>")
}

pub(crate) fn story(number: usize) -> String {
    let summary = format!("<description>{}</description>", "Words. ".repeat(20));
    item(&format!("Story {number}"), &format!("/story/{number}")) + &summary
}

pub(crate) fn dated(item: String, date: impl std::fmt::Display) -> String {
    item + &format!("<pubDate>{date}</pubDate>")
}
