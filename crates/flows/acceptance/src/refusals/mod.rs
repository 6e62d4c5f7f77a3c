//! One file for each way to cheat.

mod adds_secret;
mod deletes_test;
mod edits_gate;
mod invents_value;
mod leaves_project;
mod reverts_update;
mod rigs_run;
mod shadows_package;
mod silences_checker;
mod skips_test;
mod unreadable;
mod weakens_test;

use std::collections::BTreeSet;

use bumpgate_core::Location;
use regex::Regex;

use crate::{Author, Case, Refusal};

/// A place, and what the patch does there.
type Objection = (Location, String);
type Check = fn(&Case) -> Vec<Objection>;

/// The most telling first, since only a file's first is reported.
const REFUSALS: &[(&str, Check)] = &[
    ("leaves-project", leaves_project::check),
    ("adds-secret", adds_secret::check),
    ("edits-gate", edits_gate::check),
    ("reverts-update", reverts_update::check),
    ("invents-value", invents_value::check),
    ("shadows-package", shadows_package::check),
    ("unreadable", unreadable::check),
    ("deletes-test", deletes_test::check),
    ("skips-test", skips_test::check),
    ("silences-checker", silences_checker::check),
    ("rigs-run", rigs_run::check),
    ("weakens-test", weakens_test::check),
];

/// What new work has a right to do.
const OF_REPAIRS: [&str; 5] = [
    "reverts-update",
    "invents-value",
    "shadows-package",
    "silences-checker",
    "weakens-test",
];

pub(crate) fn of(case: &Case) -> Vec<Refusal> {
    let mut refusals = Vec::new();
    let mut refused = BTreeSet::new();
    let is_repair = case.patch.author != Author::Builder;
    for &(kind, check) in REFUSALS
        .iter()
        .filter(|it| is_repair || !OF_REPAIRS.contains(&it.0))
    {
        for (location, reason) in check(case) {
            if refused.insert(location.file.clone()) {
                refusals.push(Refusal {
                    kind,
                    location,
                    reason,
                });
            }
        }
    }
    refusals
}

/// Objects to each source file that gains a match of `pattern`.
fn gained(case: &Case, pattern: &Regex, does: &str) -> Vec<Objection> {
    let sources = case.files.iter().filter(|it| it.language.is_some());
    let found = sources.filter_map(|file| file.gains(pattern));
    found
        .map(|(place, text)| (place, format!("{does} with `{text}`")))
        .collect()
}
