//! A dependency that a release gains. In several attacks the release's own code was clean.

use std::collections::BTreeSet;

use bumpgate_core::{Ecosystem, Effect, Finding, Rule};
use bumpgate_registries::{Dependency, git};

use super::look_alike::namespace;
use super::{Standing, spoken};
use crate::content;
use crate::packages::{Examined, Job, Reading};

type Outcome<'a> = (&'a Job<'a>, &'a Examined);

pub(crate) fn gained(reading: &Reading) -> impl Iterator<Item = &Dependency> {
    let before = reading.old.iter().flat_map(|it| &it.dependencies);
    let before: BTreeSet<_> = before.map(|it| (&it.id, it.outside_registry)).collect();
    let mut seen = BTreeSet::new();
    let after = reading.new.iter().flat_map(|it| &it.dependencies);
    after.filter(move |it| !before.contains(&(&it.id, it.outside_registry)) && seen.insert(&it.id))
}

pub(super) fn outside_registry(reading: &Reading) -> impl Iterator<Item = Finding> {
    // Only npm and Python install such a dependency of a published package.
    let is_installed = |it: &&Dependency| {
        it.outside_registry && !it.on_request && it.id.ecosystem != Ecosystem::Cargo
    };
    gained(reading).filter(is_installed).map(|dependency| {
        let message = format!(
            "gains `{}` from outside the registry: {:.120}",
            dependency.imported_as, dependency.wanted
        );
        Finding::new(
            Rule::NewDependency,
            Effect::Review,
            message,
            "read that code: no registry has seen it",
        )
    })
}

/// Adds its findings to the packages that are new to the lockfile.
pub(crate) fn assess(jobs: &[Job<'_>], examined: &mut [Examined]) {
    let outcomes: Vec<Outcome> = jobs.iter().zip(&*examined).collect();
    let judge = |&child: &Outcome| {
        let job = child.0;
        let parents = outcomes
            .iter()
            .filter(|_| job.update.old.is_none() && !job.update.new.direct);
        let parents = parents.filter_map(|&parent| {
            Some((
                parent,
                gained(&parent.1.reading).find(|it| it.id == job.package.id)?,
            ))
        });
        let parents: Vec<_> = parents.collect();
        young(child, &parents)
            .into_iter()
            .chain(unused_hook(child, &parents))
            .collect::<Vec<_>>()
    };
    let findings: Vec<_> = outcomes.iter().map(judge).collect();
    for (examined, findings) in examined.iter_mut().zip(findings) {
        examined.findings.extend(findings);
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kinship {
    Stranger,
    /// Both name one repository, which a stranger can do too.
    Claimed,
    Proven,
}

fn young(child: Outcome<'_>, parents: &[(Outcome<'_>, &Dependency)]) -> Option<Finding> {
    let (job, examined) = child;
    let history = &examined.listing()?.history;
    if Standing::of(history, job.now) != Standing::Young {
        return None;
    }
    let (kinship, parent) = parents
        .iter()
        .map(|it| (kinship(it.0, child), &it.0.0.package.id.name))
        .max()?;
    let age = spoken(job.now.duration_since(history.first_published()?));
    let message = format!("is a new dependency of {parent} and was first published {age} ago");
    match kinship {
        Kinship::Proven => None,
        Kinship::Claimed => Some(Finding::new(
            Rule::NewDependency,
            Effect::Note,
            message,
            "nothing to do: both name the same repository",
        )),
        Kinship::Stranger => Some(Finding::new(
            Rule::NewDependency,
            Effect::Review,
            message + ", and nothing shows that they share an owner",
            format!("find out why {parent} needs it, and read it"),
        )),
    }
}

fn kinship(parent: Outcome<'_>, child: Outcome<'_>) -> Kinship {
    let both = [parent, child];
    let spaces = both.map(|(job, _)| {
        namespace(job.package.id.ecosystem, job.package.id.name.as_str()).map(|it| it.0)
    });
    if let [Some(parent), Some(child)] = spaces
        && (parent == child
            || (parent.contains('.')
                && child.starts_with(&format!("{parent}."))
                && both[0].0.package.id.ecosystem == Ecosystem::Maven))
    {
        return Kinship::Proven;
    }
    if let [Some(parent), Some(child)] =
        both.map(|(job, it)| job.registries.owners(job.update.new, it.listing()?))
    {
        return if parent.is_disjoint(&child) {
            Kinship::Stranger
        } else {
            Kinship::Proven
        };
    }
    let owner = |(_, examined): Outcome<'_>| {
        let address = git::repository(examined.reading.new.as_ref()?.repository.as_ref()?)?;
        Some(address.to_string().rsplit_once('/')?.0.to_lowercase())
    };
    match both.map(owner) {
        [Some(parent), Some(child)] if parent == child => Kinship::Claimed,
        _ => Kinship::Stranger,
    }
}

/// A dependency that is there only to be installed.
fn unused_hook(child: Outcome<'_>, parents: &[(Outcome<'_>, &Dependency)]) -> Option<Finding> {
    let (job, examined) = child;
    let is_established =
        Standing::of(&examined.listing()?.history, job.now) == Standing::Established;
    // Where the parent is new as well, there is no telling since when it has had this dependency.
    let is_news =
        |it: &&(Outcome<'_>, &Dependency)| it.0.1.reading.old.is_some() || !is_established;
    let parent = &parents.iter().find(is_news)?.0.0.package.id.name;
    let imports = |((_, parent), dependency): &(Outcome<'_>, &Dependency)| {
        let archive = parent
            .fetched
            .downloads
            .first()
            .and_then(|it| it.unpack().ok());
        archive.is_some_and(|it| {
            !content::imported(job.package.id.ecosystem, &it, &[&dependency.imported_as]).is_empty()
        })
    };
    (examined.reading.has_hook && !parents.iter().any(imports)).then(|| {
        let message = format!(
            "is a new dependency that runs code when installed, and {parent} never imports it"
        );
        Finding::new(
            Rule::NewDependency,
            Effect::Review,
            message,
            "read its hook: running that is all it is there for",
        )
    })
}
