//! Edits the files that people write, changing nothing but what was asked for.

mod overrides;
mod pom;
mod style;

use std::collections::{BTreeMap, BTreeSet};

use bumpgate_core::{Ecosystem, Edit, Files, RepoPath};
use bumpgate_lockfiles::range::{admits, npm_alias};
use bumpgate_lockfiles::{Declared, Lockfile, Problem, read_text};
use regex::Regex;

pub(super) use self::overrides::pnpm_overrides;
pub use self::overrides::{add_override, has_overrides};
use self::style::restyle;
use super::Move;

/// Changes each range that rules out a move's version to one in the same style that admits it.
/// In a POM it sets the version itself. Empty when nothing stands in the way.
pub fn admit(files: &dyn Files, lockfile: &Lockfile, moves: &[Move]) -> Result<Vec<Edit>, Problem> {
    let mut splices = Splices::new(files);
    for step in moves {
        let ecosystem = step.package.ecosystem;
        if ecosystem == Ecosystem::Maven {
            pom::set_version(&mut splices, lockfile, step)?;
        }
        for declared in declarations(lockfile, step) {
            if admits(ecosystem, &declared.range, &step.to) == Some(false) {
                let range = restyle(ecosystem, &declared.range, &step.to);
                splices.set_range(&lockfile.manifests, declared, &range)?;
            }
        }
    }
    Ok(splices.edits())
}

/// The manifests with exactly a move's version wherever they admit it.
pub(super) fn pin(
    files: &dyn Files,
    lockfile: &Lockfile,
    moves: &[Move],
) -> Result<Vec<Edit>, Problem> {
    let mut splices = Splices::new(files);
    for step in moves {
        for declared in declarations(lockfile, step) {
            let range = &declared.range;
            if !range.is_empty() && admits(step.package.ecosystem, range, &step.to) == Some(true) {
                splices.set_range(&lockfile.manifests, declared, &exact(step, range))?;
            }
        }
    }
    Ok(splices.edits())
}

/// The range that admits only the move's version, under the same alias as `range`.
pub(super) fn exact(step: &Move, range: &str) -> String {
    match (step.package.ecosystem, npm_alias(range)) {
        (Ecosystem::Cargo, _) => format!("={}", step.to),
        (_, Some((name, _))) => format!("npm:{name}@{}", step.to),
        _ => step.to.clone(),
    }
}

/// Where the project itself asks for what is to move.
pub fn declarations<'l>(lockfile: &'l Lockfile, step: &Move) -> Vec<&'l Declared> {
    let is_it = |declared: &&Declared| {
        let Declared { id, range, .. } = declared;
        let locked = declared
            .resolution
            .package()
            .map(|it| &lockfile.packages[it]);
        // One that is out of step has no version yet.
        let locked =
            locked.filter(|it| admits(id.ecosystem, range, it.pin.as_str()) != Some(false));
        let name = npm_alias(range).map_or(id.name.as_str(), |it| it.0);
        let is_awaited = || admits(id.ecosystem, range, &step.to) == Some(true);
        name == step.name() && locked.map_or_else(is_awaited, |it| step.takes(it))
    };
    lockfile.declared.iter().filter(is_it).collect()
}

/// Replacements in files, each placed in the text as it was. The same one twice counts once.
struct Splices<'a> {
    files: &'a dyn Files,
    pending: BTreeMap<RepoPath, BTreeSet<(usize, usize, String)>>,
}

impl<'a> Splices<'a> {
    fn new(files: &'a dyn Files) -> Self {
        let pending = BTreeMap::new();
        Self { files, pending }
    }

    fn text(&self, path: &RepoPath) -> Result<String, Problem> {
        Ok(read_text(self.files, path)?.unwrap_or_default())
    }

    fn replace(&mut self, path: &RepoPath, place: std::ops::Range<usize>, new: &str) {
        let splice = (place.start, place.end, new.to_owned());
        self.pending.entry(path.clone()).or_default().insert(splice);
    }

    fn set_range(
        &mut self,
        manifests: &[RepoPath],
        declared: &Declared,
        range: &str,
    ) -> Result<(), Problem> {
        let place = &declared.location;
        let written = written(declared);
        let catalogs = manifests
            .iter()
            .filter(|it| matches!(it.extension(), Some("yaml" | "yml")));
        let places =
            std::iter::once((&place.file, place.line)).chain(catalogs.map(|it| (it, None)));
        for (path, line) in places {
            let text = self.text(path)?;
            let earlier = text
                .split_inclusive('\n')
                .take(line.unwrap_or(1) as usize - 1);
            let start = earlier.map(str::len).sum();
            if let Some(old) = written
                .captures_at(&text, start)
                .and_then(|it| it.name("range"))
            {
                // The reader drops a Python specifier's spaces, and a project's style has them.
                let is_spaced = old.as_str().contains(' ') && !declared.range.contains(' ');
                let range = if is_spaced {
                    style::spaced_like(old.as_str(), range)
                } else {
                    range.to_owned()
                };
                self.replace(path, old.range(), &range);
                return Ok(());
            }
        }
        let reason = format!(
            "the range of {} is not written where it is declared",
            declared.id.name
        );
        Err(Problem::new(
            &place.file,
            place.line,
            reason,
            "change it by hand",
        ))
    }

    fn edits(self) -> Vec<Edit> {
        let edit = |(path, splices): (&RepoPath, &BTreeSet<(usize, usize, String)>)| {
            let mut text = self.text(path).unwrap_or_default();
            let mut limit = text.len();
            for (start, end, new) in splices.iter().rev() {
                if *end <= limit {
                    text.replace_range(start..end, new);
                    limit = *start;
                }
            }
            saved(self.files, path, &text)
        };
        self.pending.iter().map(edit).collect()
    }
}

/// Reading drops a byte-order mark, and saving puts it back.
fn saved(files: &dyn Files, path: &RepoPath, text: &str) -> Edit {
    const MARK: &str = "\u{feff}";
    let before = files.read(path).ok().flatten().unwrap_or_default();
    let mark = if before.starts_with(MARK.as_bytes()) {
        MARK
    } else {
        ""
    };
    Edit::write(path.clone(), [mark, text].concat())
}

/// Finds a declaration's range in its file, as the group `range`.
fn written(declared: &Declared) -> Regex {
    let (name, range) = (declared.id.name.as_str(), regex::escape(&declared.range));
    let pattern = match declared.id.ecosystem {
        Ecosystem::Npm => {
            let name = regex::escape(name);
            format!(r#"(?:\A|["'\s]){name}["']?\s*:\s*["']?(?<range>{range})(?:["'\s]|\z)"#)
        }
        Ecosystem::Pypi => {
            let name = name
                .split('-')
                .map(regex::escape)
                .collect::<Vec<_>>()
                .join("[-_.]+");
            let letters = declared
                .range
                .chars()
                .map(|it| regex::escape(&it.to_string()));
            let range = letters.collect::<Vec<_>>().join("[ \t]*");
            // After the name, as PEP 508 has it, or in a string of its own, as Poetry has.
            format!(
                r#"(?:(?i:\b{name})\s*(?:\[[^\]]*\])?[\s(]*|(?:(?i:\b{name})["']?|\bversion)\s*=\s*["'])(?<range>{range})(?:[^\w.*]|\z)"#
            )
        }
        _ => format!(r#"["'](?<range>{range})["']"#),
    };
    Regex::new(&pattern).expect("every part is escaped")
}
