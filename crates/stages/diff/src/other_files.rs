use bumpgate_core::{Effect, Finding, Rule};

use crate::{Update, abridged};

pub(crate) fn check(update: &Update) -> Vec<Finding> {
    let others = &update.diff.other_files;
    if others.is_empty() || !update.diff.touches_dependencies() {
        return Vec::new();
    }
    let message = format!("the update also changes {}", abridged(others));
    let next_step = "read those changes: only the project's checks have judged them";
    vec![Finding::new(
        Rule::OtherFiles,
        Effect::Note,
        message,
        next_step,
    )]
}
