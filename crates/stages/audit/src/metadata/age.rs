//! Most bad releases are withdrawn within days, so a release waits.

use bumpgate_core::{Effect, Finding, Rule};
use bumpgate_registries::{Artifact, Fetched};

use super::{Candidate, Signals, spoken};

pub(super) fn check(candidate: &Candidate<'_>, signals: &mut Signals) {
    let Candidate {
        job,
        listing,
        new,
        old,
        ..
    } = candidate;
    if job.wait.length.is_zero() {
        return;
    }
    let had = |file: &&Artifact| {
        old.iter()
            .flat_map(|it| files(it))
            .any(|it| it.url == file.url)
    };
    let fresh: Vec<_> = files(new).filter(|it| !had(it)).collect();
    if fresh.is_empty()
        && candidate
            .predecessor()
            .is_some_and(|it| it.version == listing.release.version)
    {
        return;
    }
    let published = fresh
        .iter()
        .filter_map(|it| it.published)
        .max()
        .or(listing.release.published);
    let clears = published.and_then(|it| Some((it, it.checked_add(job.wait.length).ok()?)));
    // A commit's date can show that a release is young, and never that it is old.
    let Some((published, clears)) =
        clears.filter(|it| job.now < it.1 || !listing.history.dates_are_claims)
    else {
        signals.unserved.insert("age");
        return;
    };
    if job.now >= clears {
        return;
    }
    let message = format!(
        "was published {} ago",
        spoken(job.now.duration_since(published))
    );
    if job.urgent {
        signals.find(
            Rule::TooYoung,
            Effect::Note,
            message,
            "nothing to do: the fix of a high advisory does not wait",
        );
    } else {
        let next_step = format!(
            "check again after {}, when the wait of {} {} ends",
            clears.strftime("%Y-%m-%d %H:%M UTC"),
            spoken(job.wait.length),
            job.wait.origin
        );
        signals.findings.push(Finding {
            until: clears.try_into().ok(),
            ..Finding::new(Rule::TooYoung, Effect::Wait, message, next_step)
        });
    }
}

fn files(release: &Fetched) -> impl Iterator<Item = &Artifact> {
    release
        .downloads
        .iter()
        .filter_map(|it| it.artifact.as_ref())
}
