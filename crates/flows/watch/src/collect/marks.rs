//! Whether news names a package or a flaw of the watched repositories.

use std::sync::LazyLock;

use bumpgate_core::{Component, Ecosystem, Finding, Origin};
use foldhash::{HashMap, HashSet};

const MAX_MARKS: usize = 5;
/// Beside one of these, a word is the name of a package.
const CUES: [&str; 11] = [
    "vulnerability",
    "package",
    "library",
    "crate",
    "module",
    "gem",
    "npm",
    "pypi",
    "framework",
    "plugin",
    "js",
];

static EVERYDAY: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("everyday.txt").split_whitespace().collect());

#[derive(Default)]
pub(super) struct Marks {
    /// By lower-case name, whether some repository asks for it itself.
    packages: HashMap<String, bool>,
    flaws: HashSet<String>,
}

impl Marks {
    pub(super) fn add(&mut self, inventory: &[Component], findings: &[Finding]) {
        for component in inventory.iter().filter(|it| it.origin != Origin::Elsewhere) {
            let name = component.id.name.as_str();
            // News names an artifact without its group.
            let name = match name.split_once(':') {
                Some((_, artifact)) if component.id.ecosystem == Ecosystem::Maven => artifact,
                _ => name,
            };
            *self.packages.entry(name.to_lowercase()).or_default() |= component.direct;
        }
        let advisories = findings.iter().flat_map(|it| &it.advisory);
        let ids = advisories.flat_map(bumpgate_core::AdvisorySummary::ids);
        self.flaws.extend(ids.map(str::to_ascii_uppercase));
    }

    pub(super) fn in_news(&self, title: &str, summary: &str, flaws: &[String]) -> Vec<String> {
        let own_flaws = flaws.iter().filter(|it| self.flaws.contains(*it));
        let mut marks: Vec<_> = own_flaws.cloned().collect();
        if !self.packages.is_empty() {
            self.find_packages(title, true, &mut marks);
            self.find_packages(summary, false, &mut marks);
        }
        marks.truncate(MAX_MARKS);
        marks
    }

    /// Many packages are named by an ordinary word, and a lockfile holds hundreds. The commoner the
    /// word and the remoter the package, the more the text must show that it means the package.
    fn find_packages(&self, text: &str, is_title: bool, marks: &mut Vec<String>) {
        let text = text.to_lowercase();
        let is_inner = |it: char| it.is_alphanumeric() || "-_./@`".contains(it);
        let words: Vec<_> = (text
            .split(|it| !is_inner(it))
            .map(|it| it.trim_end_matches('.')))
        .filter(|it| !it.is_empty())
        .collect();
        for (index, word) in words.iter().enumerate() {
            let Some((name, is_direct, is_dressed)) = self.package_in(word) else {
                continue;
            };
            let (before, after) = (words[..index].last(), words.get(index + 1));
            let has_cue = is_dressed
                || before.into_iter().chain(after).any(|it| CUES.contains(it))
                || after
                    .is_some_and(|it| is_version(it) && (is_title || it.matches('.').count() > 1));
            let is_coined = name.contains(|it: char| !it.is_alphabetic());
            let is_plain = name.len() < 4 || is_everyday(name);
            let is_meant = has_cue || !is_plain && (is_coined || is_direct || is_title);
            if is_meant && !marks.iter().any(|it| it == name) {
                marks.push(name.to_owned());
            }
        }
    }

    /// With whether it is direct, and whether it is written as code, with a version or with `.js`.
    fn package_in(&self, word: &str) -> Option<(&str, bool, bool)> {
        let bare = word.trim_matches('`');
        let versioned = bare.rsplit_once('@').filter(|it| is_version(it.1));
        let mut spellings = [
            Some(bare),
            versioned.map(|it| it.0),
            bare.strip_suffix(".js"),
        ]
        .into_iter()
        .flatten();
        let (name, is_direct) = spellings.find_map(|it| self.packages.get_key_value(it))?;
        Some((name, *is_direct, name != word))
    }
}

fn is_everyday(word: &str) -> bool {
    EVERYDAY.contains(word)
        || word
            .strip_suffix('s')
            .is_some_and(|it| EVERYDAY.contains(it))
}

fn is_version(word: &str) -> bool {
    let word = word.trim_start_matches('v');
    word.contains('.') && word.starts_with(|it: char| it.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_counts_where_it_means_the_package() {
        let direct = ["next", "quillon", "@acme/ui"].map(|it| (it.to_owned(), true));
        let remote = ["debug", "ms", "tarnish", "left-shift"].map(|it| (it.to_owned(), false));
        let marks = Marks {
            packages: direct.into_iter().chain(remote).collect(),
            flaws: HashSet::default(),
        };
        for (title, summary, expected) in [
            ("Next steps to debug it in 5 ms", "Pay next $5.99", ""),
            ("Next.js and the debug package", "", "next debug"),
            (
                "News",
                "`ms` and debug@4.4.2, then Next 15.1.2",
                "ms debug next",
            ),
            (
                "A flaw in Tarnish.",
                "(@acme/ui), left-shift",
                "tarnish @acme/ui left-shift",
            ),
            ("News", "it may tarnish Quillon's name", "quillon"),
            ("quillon-extras, @other/ui and left-shifted", "", ""),
        ] {
            assert_eq!(marks.in_news(title, summary, &[]).join(" "), expected);
        }
    }
}
