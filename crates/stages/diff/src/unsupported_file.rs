use bumpgate_core::{Effect, Finding, Location, Rule};

use crate::Update;

pub(crate) fn check(update: &Update) -> Vec<Finding> {
    let findings = update.diff.unsupported.iter().map(|path| {
        let message = format!("{path} changed, and bumpgate cannot read the dependencies in it");
        let next_step = "review that file's changes yourself";
        Finding::new(Rule::UnsupportedFile, Effect::Review, message, next_step)
            .at(Location::new(path.clone(), None))
    });
    findings.collect()
}
