use std::path::{Path, PathBuf};

use regex::regex;

/// One installed version of a runtime.
#[derive(Clone, Debug)]
pub(crate) struct Release {
    pub(crate) numbers: Vec<u64>,
    /// A nightly, a beta or a release candidate, which no plain number names.
    pub(super) is_preview: bool,
    /// The program itself, and never a version manager's shim.
    pub(crate) program: PathBuf,
    /// It is what the user gets by typing its name.
    pub(crate) is_default: bool,
}

impl Release {
    pub(super) fn new(version: &str, program: impl Into<PathBuf>) -> Option<Self> {
        let numbers = numbers(version);
        (!numbers.is_empty()).then(|| Self {
            numbers,
            is_preview: regex!(r"\d-?(nightly|beta|rc|ea|a\d|b\d)").is_match(version),
            program: program.into(),
            is_default: false,
        })
    }

    pub(crate) fn version(&self) -> String {
        dotted(&self.numbers)
    }

    /// The directory that holds its `bin`.
    pub(crate) fn prefix(&self) -> &Path {
        self.program.ancestors().nth(2).unwrap_or(&self.program)
    }

    /// rustup names a toolchain's directory for its channel and its platform.
    pub(super) fn is_channel(&self, channel: &str) -> bool {
        let name = self.prefix().file_name().unwrap_or_default();
        let rest = name.to_str().and_then(|name| name.strip_prefix(channel));
        rest.is_some_and(|platform| regex!(r"\A-[a-z]").is_match(platform))
    }
}

/// The first dotted numbers in a text.
pub(super) fn numbers(text: &str) -> Vec<u64> {
    let found = regex!(r"\d+(\.\d+){0,2}").find(text);
    let parts = found.into_iter().flat_map(|it| it.as_str().split('.'));
    parts.map_while(|part| part.parse().ok()).collect()
}

pub(super) fn dotted(numbers: &[u64]) -> String {
    let parts: Vec<_> = numbers.iter().map(u64::to_string).collect();
    parts.join(".")
}
