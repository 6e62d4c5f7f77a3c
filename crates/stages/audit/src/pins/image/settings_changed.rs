//! `release/image-settings`: an image runs as another user, starts otherwise or has other volumes.

use bumpgate_core::{Effect, Finding, Rule};
use bumpgate_registries::Error;
use bumpgate_registries::oci::Settings;

use super::{Pair, Side};

/// One finding for each difference, however many platforms have it.
pub(super) fn check(
    old: &Side<'_>,
    new: &Side<'_>,
    pairs: &[Pair<'_>],
) -> Result<Vec<Finding>, Error> {
    let mut findings = Vec::new();
    for pair in pairs.iter().filter(|it| it.old.digest != it.new.digest) {
        let before = old.repository.settings(pair.old)?;
        for finding in differences(&before, &new.repository.settings(pair.new)?) {
            if !findings.contains(&finding) {
                findings.push(finding);
            }
        }
    }
    Ok(findings)
}

fn differences(old: &Settings, new: &Settings) -> impl Iterator<Item = Finding> {
    type Describe = fn(&Settings) -> String;
    let aspects: [(_, Describe, _); 3] = [
        (
            "user",
            user,
            "check the owners of your files, and the ports that it binds",
        ),
        (
            "entrypoint",
            |it| list(&it.entrypoint),
            "check the commands and arguments that you give it",
        ),
        (
            "volumes",
            |it| list(&it.volumes),
            "check that your data is mounted where it now belongs",
        ),
    ];
    aspects
        .into_iter()
        .filter_map(|(aspect, describe, next_step)| {
            let (before, after) = (describe(old), describe(new));
            let message = format!("changes its {aspect} from {before} to {after}");
            (before != after)
                .then(|| Finding::new(Rule::ImageSettings, Effect::Review, message, next_step))
        })
}

fn user(settings: &Settings) -> String {
    match settings.user.as_str() {
        "" | "0" | "0:0" | "root" | "root:root" => "root".to_owned(),
        user => format!("`{user}`"),
    }
}

fn list<'a>(items: impl IntoIterator<Item = &'a String>) -> String {
    match Vec::from_iter(items) {
        items if items.is_empty() => "none".to_owned(),
        items => format!("`{items:?}`"),
    }
}
