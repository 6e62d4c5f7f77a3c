//! Composer repositories. Their metadata is read, and their archives are not.

use bumpgate_host::http::Credential;
use bumpgate_lockfiles::Package;
use bumpgate_lockfiles::syntax::json;
use serde_json::{Map, Value};
use url::Url;

use crate::protocol::{Index, Named, Protocol};
use crate::settings::SettingsFile;
use crate::{Artifact, Client, Digest, Error, History, Project, Release, Role};

struct Composer {
    repositories: Vec<Url>,
    /// The contents of `COMPOSER_AUTH` and of the user's `auth.json`.
    logins: Vec<Value>,
}

pub(crate) fn configure(
    client: &Client,
    project: &Project<'_>,
) -> Result<Box<dyn Protocol>, Error> {
    let in_project =
        |name| SettingsFile::in_tree(project.tip, &project.lockfile.parent().child(name));
    let mut repositories: Vec<Url> = Vec::new();
    if let Some(file) = in_project("composer.json")? {
        let list = &file.parse(json::parse)?["repositories"];
        let all = list.items().iter().chain(list.entries().map(|it| it.1));
        let served = all.filter(|it| it["type"].as_str() == Some("composer"));
        repositories.extend(served.filter_map(|it| it["url"].as_str()?.parse().ok()));
    }
    // Each locked package says which repository wants to hear of its installation.
    if let Some(file) = in_project("composer.lock")? {
        let root = file.parse(json::parse)?;
        let packages = root["packages"]
            .items()
            .iter()
            .chain(root["packages-dev"].items());
        for url in packages.filter_map(|it| {
            Url::parse(it["notification-url"].as_str()?)
                .ok()?
                .join("/")
                .ok()
        }) {
            if repositories.iter().all(|it| it.origin() != url.origin()) {
                repositories.push(url);
            }
        }
    }
    let environment = &client.environment;
    let home = environment
        .path("COMPOSER_HOME")
        .map(|it| it.join("auth.json"));
    let mut texts: Vec<_> = environment
        .get("COMPOSER_AUTH")
        .map(str::to_owned)
        .into_iter()
        .collect();
    for path in [
        home,
        environment.in_user_config("composer/auth.json"),
        environment.in_home(".composer/auth.json"),
    ] {
        texts.extend(SettingsFile::on_disk(path)?.map(|it| it.text));
    }
    let logins = texts
        .iter()
        .filter_map(|it| serde_json::from_str(it).ok())
        .collect();
    Ok(Box::new(Composer {
        repositories,
        logins,
    }))
}

impl Protocol for Composer {
    fn indexes(&self, _client: &Client, _name: &str) -> Result<Vec<Url>, Error> {
        if self.repositories.is_empty() {
            return Err(Error::settings(
                "composer",
                "neither composer.json nor composer.lock names a repository",
            ));
        }
        Ok(self.repositories.clone())
    }

    fn named_by(&self, _client: &Client, _package: &Package, _address: Url) -> Named {
        Named::Archive
    }

    fn credential(&self, url: &Url) -> Option<Credential> {
        let host = &url[url::Position::BeforeHost..url::Position::AfterPort];
        self.logins.iter().find_map(|file| {
            let text = |value: &Value| value.as_str().map(str::to_owned);
            let basic = &file["http-basic"][host];
            let basic = text(&basic["username"]).zip(text(&basic["password"]));
            basic
                .map(|(user, password)| Credential::Basic { user, password })
                .or(text(&file["bearer"][host]).map(Credential::Bearer))
        })
    }

    fn history(&self, index: &Index<'_>, name: &str, _wanted: &[&str]) -> Result<History, Error> {
        let root = index.shared("packages.json")?;
        let template = root.json::<Value>()?["metadata-url"]
            .as_str()
            .map(|it| it.replace("%package%", name));
        let url = template.and_then(|it| root.url.join(&it).ok());
        let url = url.ok_or_else(|| Error::malformed(&root.url, "it has no `metadata-url`"))?;
        let document: Value = index.at(&url, "application/json")?.json()?;
        let mut releases = Vec::new();
        let mut fields = Map::new();
        for entry in document["packages"][name]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_object)
        {
            // In the minified form, an entry holds only what differs from the one before.
            if document["minified"].is_null() {
                fields.clear();
            }
            fields.extend(entry.clone());
            releases.extend(release(&Value::Object(fields.clone())));
        }
        Ok(History {
            dates_are_claims: true,
            ..History::of(releases)
        })
    }
}

fn release(entry: &Value) -> Option<Release> {
    let url = entry["dist"]["url"]
        .as_str()
        .or(entry["source"]["url"].as_str())?;
    let licences = entry["license"].as_array().map(|it| {
        it.iter()
            .filter_map(Value::as_str)
            .collect::<Vec<_>>()
            .join(" OR ")
    });
    Some(Release {
        published: entry["time"].as_str().and_then(|it| it.parse().ok()),
        licence: licences.filter(|it| !it.is_empty()),
        repository: entry["source"]["url"].as_str().map(str::to_owned),
        artifacts: vec![Artifact {
            digests: entry["dist"]["shasum"]
                .as_str()
                .and_then(Digest::parse)
                .into_iter()
                .collect(),
            ..Artifact::new(url.parse().ok()?, Role::Portable, None)
        }],
        ..Release::new(entry["version"].as_str()?.trim_start_matches('v'))
    })
}
