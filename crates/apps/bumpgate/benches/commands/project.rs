//! An npm project with a registry, a forge, a tracker, advisories and feeds, all on loopback.
//!
//! Its check only loads one package, so that bumpgate's share shows.

use std::fs;

use bumpgate_fakes::atlassian::{Atlassian, EMAIL, TOKEN};
use bumpgate_fakes::chat::rss;
use bumpgate_fakes::hosting::{Fake, Hosting};
use bumpgate_fakes::http::{Response, Server};
use bumpgate_fakes::osv::{Advisory, write_export};
use serde_json::json;

use crate::world::World;

// At scale 1.
const PACKAGES: usize = 100;
const MOVED_PACKAGES: usize = 5;
const AFFECTED_PACKAGES: usize = 2;
const ADVISORIES: usize = 1000;
const SOURCE_FILES: usize = 100;
const FILES_OF_THE_LARGE_PACKAGE: usize = 20;
const BROKEN_FILES: usize = 3;
const COMMITS: usize = 100;
const SPECS: usize = 10;
const FEEDS: usize = 10;

const INSTALL: &str = "npm install --package-lock-only --ignore-scripts --save-exact";

pub(crate) struct Project {
    pub(crate) world: World,
    pub(crate) forge: Fake,
    feeds: Server,
    jira: Atlassian,
}

fn joined(items: impl Iterator<Item = String>) -> String {
    items.collect()
}

/// A hundred lines.
fn functions(salt: usize) -> String {
    joined((0..20).map(|it| {
        format!(
            "exports.f{it} = function (list, limit) {{\n  const kept = list.filter((x) => x > {salt});\n  \
             if (kept.length > limit) return kept.slice(0, limit);\n  return kept.map(String);\n}};\n"
        )
    }))
}

impl Project {
    /// On `main`. The branch `update` is harmless and is pull request 1, and `major` needs a repair.
    pub(crate) fn new(scale: usize) -> Self {
        let feeds = Server::start(|request| {
            let story = |it| format!("<title>Story {it} of {}</title>", request.path);
            Response::ok(rss("News", (0..20).map(story)))
        });
        let project = Self {
            world: World::new(),
            forge: Fake::github(),
            feeds,
            jira: Atlassian::start(),
        };
        project.publish(scale);
        project.write_sources(scale);
        project.write_policy(scale);
        project.make_history(scale);
        project.host()
    }

    fn publish(&self, scale: usize) {
        let release = |name: &str, version: &str, files: &[(&str, &str)]| {
            let manifest = json!({"name": name, "version": version, "license": "MIT"});
            self.world.registry.npm(&manifest, files);
        };
        for (salt, version) in ["1.0.0", "1.1.0"].into_iter().enumerate() {
            let code = functions(salt);
            for index in 0..PACKAGES * scale {
                release(&format!("p{index}"), version, &[("index.js", &code)]);
            }
            let names = (0..FILES_OF_THE_LARGE_PACKAGE * scale).map(|it| format!("m{it}.js"));
            let names: Vec<_> = names.chain(["index.js".to_owned()]).collect();
            let files: Vec<_> = names.iter().map(|it| (&**it, &*code)).collect();
            release("large", version, &files);
        }
        let notes = ("CHANGELOG.md", "## 2.0.0\n\n- Renamed `shout` to `yell`\n");
        for (version, name) in [("1.0.0", "shout"), ("2.0.0", "yell")] {
            let code = format!("exports.{name} = (text) => text.toUpperCase();");
            release("greeter", version, &[("index.js", &code), notes]);
        }
        let advisories = (0..ADVISORIES * scale).map(|it| {
            let is_used = it < AFFECTED_PACKAGES * scale;
            let package = format!("npm:{}{it}", if is_used { "p" } else { "other" });
            Advisory::new(&format!("TEST-{it}"), &package, ">=0 <1.1.0")
        });
        let advisories: Vec<_> = advisories.collect();
        self.world.advise(&advisories);
        write_export(&self.world.path("advisories"), &advisories);
    }

    fn write_sources(&self, scale: usize) {
        let world = &self.world;
        for index in 0..SOURCE_FILES * scale {
            let mut text = format!("const used = require('p{index}');\nused.f1([], 1);\n");
            if index < BROKEN_FILES * scale {
                text += "const greeter = require('greeter');\ngreeter.shout('a');\n";
            }
            world.write(&[(&format!("src/s{index}.js"), &(text + &functions(index)))]);
        }
        for index in 0..SPECS * scale {
            let spec = "---\ntitle: It\nstatus: ready\ncriteria:\n- {id: it, text: Works, check: test}\n---\n";
            world.write(&[(&format!("specs/s{index}.md"), spec)]);
        }
        let manifest = json!({"name": "app", "scripts": {"test": "node src/s0.js"}});
        world.write(&[("package.json", &format!("{manifest:#}\n"))]);
        let packages = joined((0..PACKAGES * scale).map(|it| format!(" p{it}@1.0.0")));
        world.sh(&format!("{INSTALL} large@1.0.0 greeter@1.0.0{packages}"));
        world.commit("Start").sh("git clone -q . ../bare");
    }

    fn write_policy(&self, scale: usize) {
        let world = &self.world;
        let key = |name: &str| {
            world.sh(&format!("ssh-keygen -q -t ed25519 -N '' -f ~/{name}"));
            fs::read_to_string(world.path(&format!("home/{name}.pub"))).unwrap()
        };
        world.sh("mkdir ~/.ssh");
        let feeds = (0..FEEDS * scale).map(|it| self.feeds.url(&format!("/{it}")));
        let outlines = joined(feeds.clone().map(|it| format!("<outline xmlUrl='{it}'/>")));
        let opml = format!("<opml version='2.0'><body>{outlines}</body></opml>");
        world.write_home(&[("feeds.opml", &opml)]);
        let policy = format!(
            "[checks]\ntest = 'node src/s0.js'\n[[land]]\nup_to = 'minor'\nunexercised = true\n\
             [proof.provers]\nci = '{}'\n[proof.approvers]\n'reader@mail.example' = '{}'\n\
             [tracker.jira]\nurl = '{}'\nemail = '{EMAIL}'\ntoken = 'env:JIRA'\nproject = 'OPS'\nlabel = 'app'\n\
             [watch.categories.news]\nfeeds = {:?}\nsinks = [{{ kind = 'markdown', path = '{}' }}]\n",
            key("prover").trim(),
            key(".ssh/id_ed25519").trim(),
            self.jira.server.url(""),
            feeds.collect::<Vec<_>>(),
            world.path("digest.md").display(),
        );
        world.write(&[("bumpgate.toml", &policy)]).commit("Policy");
    }

    fn make_history(&self, scale: usize) {
        let (world, last) = (&self.world, PACKAGES * scale - 1);
        for index in [last, last - 1] {
            world.sh(&format!(
                "{INSTALL} p{index}@1.1.0; git commit -qam Update --author 'renovate[bot] <bot@mail.example>'"
            ));
        }
        world.sh(&format!(
            "for n in $(seq {}); do echo $n > notes; git add notes; git commit -qm Note; done",
            COMMITS * scale
        ));
        let moved = joined((0..MOVED_PACKAGES * scale).map(|it| format!(" p{it}@1.1.0")));
        for (branch, packages) in [("update", &*moved), ("major", " greeter@2.0.0")] {
            world.sh(&format!(
                "git switch -qc {branch} main; {INSTALL}{packages}; git commit -qam Update; git switch -q main"
            ));
        }
    }

    fn host(mut self) -> Self {
        let (world, forge) = (&mut self.world, &self.forge);
        for (name, value) in forge.variables() {
            world.set(name, &value);
        }
        for (key, value) in forge.git_config() {
            world.sh(&format!("git config --global '{key}' '{value}'"));
        }
        world.sh(&format!(
            "git remote add origin '{}'; git push -q '{}' main update",
            forge.remote(),
            forge.pusher().url()
        ));
        forge.protect(&["bumpgate"], true);
        forge.open("update", "Update", "");
        let settings = "db_update = 'never'\n[[repository]]\nname = 'github:acme/app'\n";
        world.write_home(&[("server.toml", settings)]);
        world.set("JIRA", TOKEN);
        world.set("BUMPGATE_OSV_EXPORT", &world.osv.server.url("/export"));
        for (name, file) in [
            ("BUMPGATE_SERVER_CONFIG", "home/server.toml"),
            ("BUMPGATE_PROVER_KEY", "home/prover"),
        ] {
            world.set(name, world.path(file).to_str().unwrap());
        }
        self
    }
}
