//! Go's module proxy protocol.

use std::cmp::Ordering;
use std::path::Path;

use bumpgate_core::Ecosystem;
use bumpgate_host::http::Credential;
use bumpgate_lockfiles::Package;
use bumpgate_lockfiles::version::compare;
use globset::GlobBuilder;
use serde::Deserialize;
use url::Url;

use crate::netrc::Netrc;
use crate::protocol::{Index, Named, Protocol};
use crate::settings::{address, below};
use crate::{Artifact, Client, Error, Format, History, Project, Release, Role};

struct Go {
    proxies: Vec<Url>,
    /// Patterns of the modules that no proxy may hear of.
    private: String,
    /// The module cache is laid out as a proxy is, and has what `go` fetched directly.
    module_cache: Option<Url>,
    logins: Netrc,
}

pub(crate) fn configure(
    client: &Client,
    _project: &Project<'_>,
) -> Result<Box<dyn Protocol>, Error> {
    let environment = &client.environment;
    let answer = client.once("go", || {
        client.ask(
            "go",
            &["env", "-json", "GOPROXY", "GONOPROXY", "GOMODCACHE"],
        )
    });
    let settings: serde_json::Value = answer
        .and_then(|it| serde_json::from_str(&it).ok())
        .unwrap_or_default();
    let setting = |name| settings[name].as_str().or(environment.get(name));
    let mut logins = Netrc::default();
    let entries = setting("GOPROXY")
        .unwrap_or_default()
        .split([',', '|'])
        .map(str::trim);
    let mut proxies = Vec::new();
    for entry in entries
        .filter(|it| !it.is_empty())
        .take_while(|it| !matches!(*it, "direct" | "off"))
    {
        let scheme = if entry.contains("://") {
            ""
        } else {
            "https://"
        };
        proxies.push(logins.take_from(address("GOPROXY", &format!("{scheme}{entry}"))?));
    }
    logins.add_users_file(environment)?;
    Ok(Box::new(Go {
        proxies,
        private: setting("GONOPROXY")
            .or(setting("GOPRIVATE"))
            .unwrap_or_default()
            .to_owned(),
        module_cache: setting("GOMODCACHE")
            .and_then(|it| Url::from_directory_path(Path::new(it).join("cache/download")).ok()),
        logins,
    }))
}

#[derive(Deserialize)]
struct Info {
    /// Where the proxy fetched it, which older entries lack.
    #[serde(rename = "Origin", default)]
    origin: serde_json::Value,
    #[serde(rename = "Time")]
    time: Option<String>,
}

impl Go {
    fn is_private(&self, module: &str) -> bool {
        self.private
            .split(',')
            .filter(|it| !it.is_empty())
            .any(|pattern| {
                let pattern = pattern.trim_end_matches('/');
                let start: Vec<_> = module.split('/').take(pattern.split('/').count()).collect();
                let glob = GlobBuilder::new(pattern).literal_separator(true).build();
                glob.is_ok_and(|it| it.compile_matcher().is_match(start.join("/")))
            })
    }
}

impl Protocol for Go {
    fn indexes(&self, _client: &Client, name: &str) -> Result<Vec<Url>, Error> {
        let proxies = self.proxies.iter().filter(|_| !self.is_private(name));
        let indexes: Vec<_> = proxies.chain(&self.module_cache).cloned().collect();
        if indexes.is_empty() {
            return Err(Error::settings(
                "GOPROXY",
                "no proxy serves this module, and go is not installed",
            ));
        }
        Ok(indexes)
    }

    fn named_by(&self, _client: &Client, _package: &Package, address: Url) -> Named {
        Named::Unconfigured(address)
    }

    fn credential(&self, url: &Url) -> Option<Credential> {
        self.logins.credential(url)
    }

    fn history(&self, index: &Index<'_>, name: &str, wanted: &[&str]) -> Result<History, Error> {
        let path = |file: &str| escaped(&format!("{name}/@v/{file}"));
        let list = index.get_if_present(&path("list"))?;
        let list = list.as_ref().map(|it| it.text()).unwrap_or_default();
        let listed = list.lines().filter_map(|it| it.split_whitespace().next());
        let mut releases: Vec<_> = listed
            .filter(|it| !wanted.contains(it))
            .map(Release::new)
            .collect();
        for version in wanted {
            let Some(info) = index.get_if_present(&path(&format!("{version}.info")))? else {
                if self.is_private(name) && *version == wanted[0] {
                    let reason = format!(
                        "{name} {version} is private, so `go mod download` must fetch it first"
                    );
                    return Err(Error::settings("GOPRIVATE", reason));
                }
                continue;
            };
            let url = below(index.url, &path(&format!("{version}.zip")));
            let info: Info = info.json()?;
            releases.push(Release {
                repository: info.origin["URL"].as_str().map(str::to_owned),
                revision: info.origin["Hash"].as_str().map(str::to_owned),
                published: info.time.and_then(|it| it.parse().ok()),
                artifacts: vec![Artifact::new(url, Role::Source, Format::GoModule)],
                ..Release::new(*version)
            });
        }
        let latest = releases.iter().max_by(|a, b| {
            b.is_prerelease()
                .cmp(&a.is_prerelease())
                .then(order(&a.version, &b.version))
        });
        if let Some(latest) = latest
            && let Some(go_mod) = index.get_if_present(&path(&format!("{}.mod", latest.version)))?
        {
            retract(&go_mod.text(), &mut releases);
        }
        Ok(History {
            dates_are_claims: true,
            ..History::of(releases)
        })
    }
}

fn order(left: &str, right: &str) -> Ordering {
    compare(Ecosystem::Golang, left, right).unwrap_or(Ordering::Less)
}

/// A capital becomes `!` and its lower case, for file systems that cannot tell the two apart.
fn escaped(path: &str) -> String {
    let letters = path.chars().flat_map(|it| {
        it.is_ascii_uppercase()
            .then_some('!')
            .into_iter()
            .chain([it.to_ascii_lowercase()])
    });
    letters.collect()
}

/// Applies the `retract` lines of a module's latest `go.mod`.
fn retract(go_mod: &str, releases: &mut [Release]) {
    let mut in_block = false;
    for line in go_mod.lines() {
        let (code, reason) = line.split_once("//").unwrap_or((line, ""));
        let code = code.trim();
        let Some(entry) = code
            .strip_prefix("retract")
            .map(str::trim)
            .or(in_block.then_some(code))
        else {
            continue;
        };
        in_block = entry == "(" || (in_block && entry != ")");
        let bounds = entry.trim_matches(['[', ']']);
        let (low, high) = bounds.split_once(',').unwrap_or((bounds, bounds));
        let [low, high] = [low, high].map(|it| it.trim().trim_matches('"'));
        for release in releases.iter_mut() {
            if order(&release.version, low).is_ge() && order(high, &release.version).is_ge() {
                release.withdrawn = Some(reason.trim().to_owned());
            }
        }
    }
}
