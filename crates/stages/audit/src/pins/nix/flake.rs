//! A flake input's lock, against its `original`, `flake.nix` and the tag that they name.

use bumpgate_core::{Effect, Files, RepoPath, Status};
use bumpgate_host::git::CommitId;
use bumpgate_host::git::remote::Address;
use bumpgate_lockfiles::{Package, read_text};
use serde_json::Value;

use super::Disagreement;
use crate::pins::tags::numbers;
use crate::pins::{Forge, short};

pub(super) struct Flake {
    lock: Value,
    /// The text of `flake.nix`.
    source: String,
}

impl Flake {
    pub(super) fn read(files: &dyn Files, path: &RepoPath) -> Result<Self, Status> {
        let gap = |reason: String| Status::gap(reason, "make the lock again with `nix flake lock`");
        let text = |path: &RepoPath| {
            read_text(files, path)
                .map(Option::unwrap_or_default)
                .map_err(|it| gap(it.to_string()))
        };
        Ok(Self {
            lock: serde_json::from_str(&text(path)?).map_err(|it| gap(it.to_string()))?,
            source: text(&path.parent().child("flake.nix"))?,
        })
    }

    pub(super) fn check(
        &self,
        package: &Package,
        forge: &Forge,
    ) -> Result<Option<Disagreement>, Status> {
        let pin = package.pin.as_str();
        let nodes = self.lock["nodes"].as_object().into_iter().flatten();
        let is_it = |(key, node): &(&String, &Value)| {
            key.starts_with(package.id.name.as_str())
                && (node["locked"]["rev"] == pin || node["locked"]["narHash"] == pin)
        };
        for (_, node) in nodes.filter(is_it) {
            let (locked, original) = (&node["locked"], &node["original"]);
            let local = against_original(locked, original)
                .or_else(|| self.against_source(original).filter(|_| package.direct));
            if let Some(found) =
                local.map_or_else(|| against_tag(locked, original, forge), |it| Ok(Some(it)))?
            {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Nix is not evaluated: only an address that is written out whole is compared.
    fn against_source(&self, original: &Value) -> Option<Disagreement> {
        let part = |key: &str| original[key].as_str();
        let address =
            format!("\"{}:{}/{}", part("type")?, part("owner")?, part("repo")?).to_lowercase();
        let code = self
            .source
            .lines()
            .filter(|it| !it.trim_start().starts_with('#'));
        let code = code.collect::<String>().to_lowercase();
        let literals = code
            .match_indices(&address)
            .filter_map(|it| code[it.0 + address.len()..].split('"').next());
        let stated: Vec<_> = literals
            .filter(|it| it.is_empty() || it.starts_with(['/', '?']))
            .collect();
        let locked = part("ref")
            .or(part("rev"))
            .unwrap_or_default()
            .to_lowercase();
        // A query, an interpolation or a separate `ref` attribute may say it another way.
        let differs = |it: &&str| {
            it.strip_prefix('/')
                .is_some_and(|it| it != locked && !it.contains(['?', '$']))
        };
        let first = stated.first().filter(|_| stated.iter().all(differs))?;
        let locked = if locked.is_empty() {
            "the default branch"
        } else {
            &locked
        };
        Some((
            Effect::Review,
            format!(
                "is locked from {locked}, but flake.nix asks for {}",
                &first[1..]
            ),
        ))
    }
}

/// Nix finds an input in its store or a cache by `narHash` alone, whatever the commit.
pub(super) fn against_base(new: &Package, base: &[Package]) -> Option<Disagreement> {
    let is_same_commit = |old: &&Package| old.id == new.id && old.pin == new.pin;
    let mut same = base.iter().filter(is_same_commit).peekable();
    (same.peek().is_some() && same.all(|old| !old.hashes.is_empty() && old.hashes != new.hashes))
        .then(|| {
            (
                Effect::Block,
                "keeps its commit and gets another `narHash`".to_owned(),
            )
        })
}

fn against_original(locked: &Value, original: &Value) -> Option<Disagreement> {
    // An indirect input is looked up in a registry, and an archive's address may redirect.
    let keys: &[&str] = match original["type"].as_str()? {
        "indirect" => &["rev"],
        "tarball" | "file" | "path" => &["type"],
        _ => &["type", "host", "owner", "repo", "url", "rev"],
    };
    keys.iter().find_map(|&key| {
        let (asked, held) = (original[key].as_str(), locked[key].as_str());
        if asked.is_none() && key != "host" {
            return None;
        }
        let [asked, held] = [asked, held].map(|it| it.unwrap_or("none"));
        let how = format!(
            "is locked to the {key} {}, but asks for {}",
            short(held),
            short(asked)
        );
        (!asked.eq_ignore_ascii_case(held)).then_some((Effect::Block, how))
    })
}

/// Only a ref that looks like a release is worth a connection: a branch moves all the time.
fn against_tag(
    locked: &Value,
    original: &Value,
    forge: &Forge,
) -> Result<Option<Disagreement>, Status> {
    let part = |key: &str| locked[key].as_str().unwrap_or_default();
    let stated = original["ref"].as_str().unwrap_or_default();
    let tag = stated.trim_start_matches("refs/tags/");
    let is_release = numbers(tag).len() > 2 || tag != stated;
    let Some(commit) = CommitId::parse(part("rev")).filter(|_| is_release) else {
        return Ok(None);
    };
    let name = format!("{}/{}", part("owner"), part("repo")).replace("%2F", "/");
    let published =
        |url: &str| Address::published(url).map_err(|it| Status::gap(it.to_string(), it.remedy()));
    let address = match (part("type"), part("host")) {
        ("git", _) => published(part("url"))?,
        ("github", "") => forge.hosted(&name)?,
        ("gitlab", "") => published(&format!("https://gitlab.com/{name}"))?,
        ("sourcehut", "") => published(&format!("https://git.sr.ht/{name}"))?,
        ("github" | "gitlab" | "sourcehut", host) => published(&format!("https://{host}/{name}"))?,
        _ => return Ok(None),
    };
    let upstream = forge.upstream(address)?;
    let refs = &upstream.tags.refs;
    let commit = refs.peel(&commit);
    Ok(match refs.tag(tag) {
        Some(tagged) if tagged == commit => None,
        Some(tagged) => Some((
            Effect::Block,
            format!(
                "is locked to {}, but {tag} is {}",
                short(commit.as_str()),
                short(tagged.as_str())
            ),
        )),
        None if refs.branch(tag).is_some() => None,
        None => Some((
            Effect::Review,
            format!("asks for {tag}, which its repository does not have"),
        )),
    })
}
