//! `lock/wrong-digest`: an image's digest is not its tag's. A runtime ignores the tag.

use bumpgate_core::{Effect, Finding, Rule};
use bumpgate_host::Home;
use bumpgate_lockfiles::Package;
use bumpgate_registries::{Algorithm, Digest, Error, oci};

use super::{Side, short};
use crate::pins::memory::{self, Sighting};

pub(super) fn check(
    package: &Package,
    tag: &str,
    pinned: &Side<'_>,
    home: &Home,
) -> Result<Option<Finding>, Error> {
    let digest = &pinned.image.digest;
    let tagged = match pinned.repository.image(tag) {
        Err(Error::NotFound(_)) => None,
        other => Some(other?),
    };
    let is_tagged = tagged.as_ref().is_some_and(|it| it.has(digest));

    // Images are rebuilt under the same tag, often while an update waits.
    let name = oci::full_name(package.id.name.as_str()).unwrap_or_default();
    let key = Digest::of(Algorithm::Sha256, &mut name.as_bytes())?.hex();
    let entry = format!("{tag}@{digest}");
    let earlier = memory::recall(home, &key, |known| {
        if is_tagged {
            known
                .entry(entry.clone())
                .or_insert(Sighting::today(digest));
        }
    });
    if is_tagged {
        return Ok(None);
    }
    let now = match &tagged {
        Some(image) => format!("the tag is {} now", short(&image.digest)),
        None => "the registry has no such tag".to_owned(),
    };
    let (effect, message) = match earlier.ok().and_then(|mut it| it.remove(&entry)) {
        Some(seen) => (
            Effect::Note,
            format!("was {} on {}, but {now}", short(digest), seen.date),
        ),
        None => (
            Effect::Review,
            format!("is pinned to {}, but {now}", short(digest)),
        ),
    };
    let next_step =
        "pin the tag's present digest; if the image was rebuilt, a rebase by the bot does so";
    Ok(Some(Finding::new(
        Rule::WrongDigest,
        effect,
        message,
        next_step,
    )))
}
