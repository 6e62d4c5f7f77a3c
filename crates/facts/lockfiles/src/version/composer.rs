//! The order of Composer's normalised versions. A branch, such as `dev-main`, has none.

use super::{Run, padded, runs, split_numbers, without_build};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Composer {
    release: [u64; 4],
    stability: Stability,
    numbers: Vec<Run>,
    /// False for `1.0-beta2-dev`, which precedes `1.0-beta2`.
    finished: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stability {
    Dev,
    Alpha,
    Beta,
    Candidate,
    Stable,
    Patch,
}

impl Composer {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let text = without_build(text).to_ascii_lowercase();
        let (release, suffix) = split_numbers(text.strip_prefix('v').unwrap_or(&text));
        if !(suffix.bytes()).all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte)) {
            return None;
        }
        let unfinished = suffix.strip_suffix("dev");
        let mut runs = runs(unfinished.unwrap_or(suffix))?.into_iter();
        let stability = match runs.next() {
            None if unfinished.is_some() => Stability::Dev,
            None => Stability::Stable,
            Some(Run::Word(word)) => match &*word {
                "alpha" | "a" => Stability::Alpha,
                "beta" | "b" => Stability::Beta,
                "rc" => Stability::Candidate,
                "stable" => Stability::Stable,
                "patch" | "pl" | "p" => Stability::Patch,
                _ => return None,
            },
            Some(Run::Number(_)) => return None,
        };
        let numbers = runs.map(|run| matches!(run, Run::Number(_)).then_some(run));
        Some(Self {
            release: padded(release)?,
            stability,
            numbers: numbers.collect::<Option<_>>()?,
            finished: unfinished.is_none(),
        })
    }
}
