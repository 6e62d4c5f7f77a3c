//! `release/platform-dropped`: an image is no longer built for a platform.

use bumpgate_core::{Effect, Finding, Rule};
use bumpgate_registries::oci::Image;

pub(super) fn check(old: &Image, new: &Image) -> Option<Finding> {
    let platforms = old.variants.iter().map(|it| it.platform.as_str());
    let dropped: Vec<_> = platforms.filter(|it| new.variant(it).is_none()).collect();
    (!dropped.is_empty()).then(|| {
        let message = format!("is no longer built for {}", dropped.join(", "));
        let next_step = "check that nothing of yours runs there";
        Finding::new(Rule::PlatformDropped, Effect::Review, message, next_step)
    })
}
