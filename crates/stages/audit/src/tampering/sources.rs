//! An entry that would be fetched from somewhere new.

use bumpgate_core::{Effect, Finding, Rule};
use bumpgate_lockfiles::{Package, Source};
use bumpgate_registries::{Error, Fetched, Stray, Update};
use url::Url;

use super::REGENERATE;
use crate::packages::Job;

const CONFIRM: &str = "check that the project means to trust that source";

pub(crate) fn stray(job: &Job<'_>) -> Result<Option<Finding>, Error> {
    let is_new_file = job.lockfiles.is_some_and(|it| it.base.is_none());
    Ok(job
        .registries
        .stray(job.update.new)?
        .map(|stray| match stray {
            Stray::OtherRelease(address) => Finding::new(
                Rule::WrongPackage,
                Effect::Block,
                format!("would be installed from another release's archive, {address}"),
                REGENERATE,
            ),
            // A project's first lockfile has nothing to be compared with, and names its registry for the first time.
            Stray::OffRegistry(address) => Finding::new(
                Rule::ForeignUrl,
                if is_new_file {
                    Effect::Review
                } else {
                    Effect::Block
                },
                format!("would be installed from {address}, which is not a configured registry"),
                format!("{REGENERATE}, or configure that registry there"),
            ),
        }))
}

/// A move between the registry, a repository, an address and a path.
pub(crate) fn in_entry(job: &Job<'_>) -> Option<Finding> {
    let Update { old, new } = job.update;
    let is_registry = |package: &Package| matches!(package.source, Source::Registry { .. });
    let finding =
        |effect, message| Some(Finding::new(Rule::SourceChanged, effect, message, CONFIRM));
    let Some(old) = old else {
        let lockfiles = job.lockfiles?;
        let mut known = lockfiles.base.iter().flat_map(|it| &it.packages).chain(
            lockfiles
                .head
                .iter()
                .flat_map(|it| &it.packages)
                .filter(|it| it.direct),
        );
        let is_remote = matches!(new.source, Source::Git { .. } | Source::Url(_));
        if is_remote && !known.any(|it| job.registries.same_source(it, new)) {
            return finding(
                Effect::Review,
                format!(
                    "comes from {}, which the project does not ask for",
                    place(new)
                ),
            );
        }
        return None;
    };
    if (is_registry(old) && is_registry(new)) || job.registries.same_source(old, new) {
        return None;
    }
    let leaves_fork = is_registry(new) && !matches!(old.source, Source::Path(_));
    finding(
        if leaves_fork {
            Effect::Note
        } else {
            Effect::Review
        },
        moved(&place(old), &place(new)),
    )
}

/// A private name that a public registry has begun to answer for looks like this.
pub(crate) fn registry_changed(
    job: &Job<'_>,
    old: Option<&Fetched>,
    new: &Fetched,
) -> Option<Finding> {
    let (before, after) = (job.update.old?, &new.listing.as_ref()?.index);
    let from = match old {
        Some(old) => {
            let index = &old.listing.as_ref()?.index;
            // Go's module cache is a copy of whatever served it.
            (index != after && index.scheme() != "file").then(|| shown(index.as_str()))?
        }
        None => (matches!(before.source, Source::Registry { .. })
            && !job.registries.same_source(before, job.update.new))
        .then(|| place(before))?,
    };
    Some(Finding::new(
        Rule::SourceChanged,
        Effect::Review,
        moved(&from, &shown(after.as_str())),
        CONFIRM,
    ))
}

fn moved(from: &str, to: &str) -> String {
    format!("used to come from {from}, and now comes from {to}")
}

fn place(package: &Package) -> String {
    match &package.source {
        Source::Registry { url: None } => "the registry".to_owned(),
        Source::Registry { url: Some(url) } | Source::Git { url, .. } | Source::Url(url) => {
            shown(url)
        }
        Source::Path(path) if path.is_empty() => "the project itself".to_owned(),
        Source::Path(path) => format!("the path `{path}`"),
    }
}

/// Without a login or a query.
pub(super) fn shown(address: &str) -> String {
    Url::parse(address).map_or_else(
        |_| address.to_owned(),
        |url| {
            format!(
                "{}://{}",
                url.scheme(),
                &url[url::Position::BeforeHost..url::Position::AfterPath]
            )
        },
    )
}
