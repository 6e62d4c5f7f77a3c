//! `lock/owner-changed`: a pin keeps its name and now comes from someone else.

use bumpgate_core::{Ecosystem, Effect, Finding, Location, PackageRef, Rule};
use bumpgate_host::git::CommitId;
use bumpgate_lockfiles::{LockfileDiff, Package, Source};
use bumpgate_registries::oci;

use super::arrival::{only_in, packages, repository};

pub(super) fn check(file: &LockfileDiff) -> Vec<Finding> {
    let (base, head) = (file.base.as_ref(), file.head.as_ref());
    let findings = only_in(head, base).filter_map(|new| {
        let place_now = place(new)?;
        // That some input's own input came from there does not make it the project's choice.
        let peers = packages(base).iter().filter(|old| is_namesake(old, new));
        let mut peers = peers.filter(|old| old.direct || !new.direct);
        if peers.any(|old| place(old).as_ref() == Some(&place_now)) {
            return None;
        }
        let old = only_in(base, head).find(|old| is_namesake(old, new))?;
        let message = format!(
            "{} now comes from {place_now}, not {}",
            last_part(new),
            place(old)?
        );
        let next_step = "check that the project moved there, and that this is no look-alike";
        let finding = Finding::new(Rule::OwnerChanged, Effect::Review, message, next_step);
        Some(
            finding
                .at(Location::new(file.path.clone(), new.line))
                .about(PackageRef {
                    id: new.id.clone(),
                    version: Some(new.pin.as_str().to_owned()),
                    via: Vec::new(),
                }),
        )
    });
    findings.collect()
}

pub(super) fn is_namesake(old: &Package, new: &Package) -> bool {
    old.id.ecosystem == new.id.ecosystem && last_part(old).eq_ignore_ascii_case(last_part(new))
}

fn last_part(package: &Package) -> &str {
    match package.id.ecosystem {
        Ecosystem::Nix => package.id.name.as_str(),
        _ => repository(package).rsplit('/').next().unwrap_or_default(),
    }
}

/// Who serves it, without the version, and spelt one way.
fn place(package: &Package) -> Option<String> {
    let name = repository(package);
    let place = match (package.id.ecosystem, &package.source) {
        (Ecosystem::Oci, _) => oci::full_name(name).unwrap_or_else(|| name.to_owned()),
        (Ecosystem::Github, _) => name.to_owned(),
        (_, Source::Git { url, .. }) => url.trim_end_matches(".git").to_owned(),
        (_, Source::Url(url)) => without_version(url),
        (_, Source::Path(_)) => "a local path".to_owned(),
        (_, Source::Registry { .. }) => return None,
    };
    Some(place.to_lowercase())
}

/// An archive's directory, up to the first part that holds a version or a commit. The part after
/// the host always stays, since it names the owner on a forge.
fn without_version(url: &str) -> String {
    let url = url.split(['?', '#']).next().unwrap_or_default();
    let place = url.split_once("://").map_or(url, |it| it.1);
    let directory = place.rsplit_once('/').map_or(place, |it| it.0);
    let is_version = |part: &str| {
        let is_dotted = |it: &[u8]| matches!(it, [b'0'..=b'9', b'.', b'0'..=b'9']);
        part.as_bytes().windows(3).any(is_dotted) || CommitId::parse(part).is_some()
    };
    let parts = directory.split('/').enumerate();
    let parts = parts.take_while(|&(index, part)| index < 2 || !is_version(part));
    parts.map(|it| it.1).collect::<Vec<_>>().join("/")
}

#[cfg(test)]
mod tests {
    use super::without_version;

    #[test]
    fn an_archives_address_keeps_its_owner_and_loses_its_version() {
        for (url, place) in [
            (
                "https://a.example/pkgs/pkgs-25.11pre8.ab/all.tar.xz",
                "a.example/pkgs",
            ),
            (
                "https://a.example/f/pinned/user42/pkgs/0.1.2/id/source.tar.gz",
                "a.example/f/pinned/user42/pkgs",
            ),
            (
                "https://a.example/user1.0/tool/archive/v2.tar.gz?x=/1",
                "a.example/user1.0/tool/archive",
            ),
        ] {
            assert_eq!(without_version(url), place);
        }
    }
}
