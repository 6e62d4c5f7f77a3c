use bumpgate_core::{Effect, Finding, Rule};

use crate::{Update, abridged};

pub(crate) fn check(update: &Update) -> Vec<Finding> {
    if update.changed.is_empty() || update.diff.touches_dependencies() {
        return Vec::new();
    }
    let message = format!("no dependency changed, only {}", abridged(update.changed));
    let next_step = "review it as an ordinary change: bumpgate judges dependency updates";
    vec![Finding::new(
        Rule::NoDependencyChange,
        Effect::Review,
        message,
        next_step,
    )]
}
