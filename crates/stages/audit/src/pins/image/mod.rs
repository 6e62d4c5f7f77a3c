//! A container image: whether it is what its tag says, and what changed in how it runs.

mod advisories;
mod digest_removed;
mod platform_dropped;
mod settings_changed;
mod wrong_digest;

use bumpgate_core::{Assessment, Effect, Finding, Rule, Status};
use bumpgate_lockfiles::{Package, Pin};
use bumpgate_registries::Error;
use bumpgate_registries::oci::{Image, Repository, Variant};

use super::{Arrival, Sources, short};
use crate::CHECK;

/// Registries count each platform's manifest as a pull, and ration pulls.
const COMPARED: [&str; 2] = ["linux/amd64", "linux/arm64"];

/// An image, and where to ask more about it.
struct Side<'a> {
    repository: Repository<'a>,
    image: Image,
}

impl<'a> Side<'a> {
    fn fetch(package: &Package, sources: Sources<'a>) -> Result<Self, Error> {
        let repository = Repository::new(sources.registries, package.id.name.as_str())?;
        let image = repository.image(digest(package).unwrap_or(package.pin.as_str()))?;
        Ok(Self { repository, image })
    }
}

fn digest(package: &Package) -> Option<&str> {
    package.hashes.first().map(String::as_str)
}

fn tag(package: &Package) -> Option<&str> {
    let pin = Some(package.pin.as_str()).filter(|it| Some(*it) != digest(package));
    pin.or(package.claimed_version.as_deref())
}

fn is_variable(package: &Package) -> bool {
    package.pin == Pin::Unknown || package.id.name.as_str().contains(['$', '{'])
}

pub(super) fn audit(
    arrival: &Arrival,
    sources: Sources<'_>,
    assessment: &mut Assessment,
) -> Status {
    if is_variable(&arrival.new) {
        let reason = "a variable with no default decides which image it is";
        return Status::gap(
            reason,
            "give the variable a default, or look at the image and approve it",
        );
    }
    compare(arrival, sources, assessment).unwrap_or_else(|error| {
        let next_step = match error {
            Error::Denied(_) => "check the image's name; for a private one, run `docker login`",
            Error::Offline(_) => "run again where the image's registry may be reached",
            Error::Settings { .. } => "correct Docker's settings",
            _ => error.next_step(),
        };
        Status::gap(error.to_string(), next_step)
    })
}

fn compare(
    arrival: &Arrival,
    sources: Sources<'_>,
    assessment: &mut Assessment,
) -> Result<Status, Error> {
    let new = match Side::fetch(&arrival.new, sources) {
        Err(Error::NotFound(_)) => {
            let what = digest(&arrival.new)
                .map_or("no such tag".to_owned(), |it| format!("no {}", short(it)));
            let message = format!("does not exist: its registry has {what}");
            let next_step = "find out why it was removed, and pin an image that exists";
            assessment.find(Finding::new(
                Rule::MissingPin,
                Effect::Block,
                message,
                next_step,
            ));
            return Ok(Status::ran("there was nothing to compare"));
        }
        other => other?,
    };
    assessment.findings.extend(digest_removed::check(arrival));
    let found = short(&new.image.digest);
    let identity = match (tag(&arrival.new), digest(&arrival.new)) {
        (Some(tag), Some(_)) => {
            let wrong = wrong_digest::check(&arrival.new, tag, &new, &sources.forge.home)?;
            assessment.findings.extend(wrong);
            format!("{found} exists, and was compared with its tag")
        }
        (Some(_), None) => format!("the tag can move, and is {found} now"),
        (None, _) => format!("{found} exists"),
    };

    let old = arrival.old.as_ref().filter(|it| !is_variable(it));
    let old = match old.map(|it| Side::fetch(it, sources)) {
        Some(Err(Error::NotFound(_))) => {
            let reason = "the registry no longer has it, so the two were not compared";
            assessment.cover(
                CHECK,
                format!("the image before {arrival}"),
                Status::unavailable(reason),
            );
            None
        }
        other => other.transpose()?,
    };
    let mut said = vec![identity];
    let pairs = old
        .as_ref()
        .map(|old| pairs(&old.image, &new.image))
        .unwrap_or_default();
    if let Some(old) = &old {
        assessment
            .findings
            .extend(platform_dropped::check(&old.image, &new.image));
        assessment
            .findings
            .extend(settings_changed::check(old, &new, &pairs)?);
        said.push(compared(&pairs, &new.image));
    }
    let scanned = match old.as_ref().zip(pairs.first()) {
        Some((old, pair)) => advisories::check(old, &new, pair, sources.advisories, assessment),
        None => Status::unavailable("not scanned: there is no earlier image to compare it with"),
    };
    assessment.cover(CHECK, format!("packages in {arrival}"), scanned);
    Ok(Status::ran(said.join("; ")))
}

/// One platform's image, before and after.
struct Pair<'a> {
    old: &'a Variant,
    new: &'a Variant,
}

/// The usual platforms that both images have, or else the first that they share.
fn pairs<'a>(old: &'a Image, new: &'a Image) -> Vec<Pair<'a>> {
    let pair = |platform: &str| {
        Some(Pair {
            old: old.variant(platform)?,
            new: new.variant(platform)?,
        })
    };
    let mut pairs: Vec<_> = COMPARED.into_iter().filter_map(pair).collect();
    if pairs.is_empty() {
        pairs.extend(new.variants.iter().find_map(|it| pair(&it.platform)));
    }
    pairs
}

fn compared(pairs: &[Pair<'_>], new: &Image) -> String {
    let platforms = new.variants.iter().map(|it| it.platform.as_str());
    let (read, unread): (Vec<_>, Vec<_>) =
        platforms.partition(|it| pairs.iter().any(|pair| pair.new.platform == *it));
    match (read.join(", "), unread.join(", ")) {
        (read, _) if read.is_empty() => "the two images share no platform".to_owned(),
        (read, unread) if unread.is_empty() => format!("compared the settings of {read}"),
        (read, unread) => format!("compared the settings of {read}, and not of {unread}"),
    }
}
