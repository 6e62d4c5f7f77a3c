//! A release that its publisher has taken back.

use bumpgate_core::{Effect, Rule};

use super::{Candidate, Signals};

pub(super) fn check(candidate: &Candidate<'_>, signals: &mut Signals) {
    let release = candidate.release();
    let because = |reason: &str| {
        if reason.is_empty() {
            String::new()
        } else {
            format!(": \"{reason:.160}\"")
        }
    };
    if let Some(reason) = &release.withdrawn {
        let message = format!("has been withdrawn by its publisher{}", because(reason));
        signals.find(
            Rule::Withdrawn,
            Effect::Review,
            message,
            "move to a release that has not been",
        );
    } else if let Some(reason) = &release.deprecated
        && candidate
            .predecessor()
            .is_some_and(|it| it.deprecated.is_none())
    {
        // npm has no yank, and a bad release is deprecated until it can be removed.
        signals.hint(
            Rule::Withdrawn,
            format!(
                "is deprecated, and the release before it is not{}",
                because(reason)
            ),
        );
    }
}
