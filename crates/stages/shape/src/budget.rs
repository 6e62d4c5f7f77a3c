//! `[budget]`: how large a change may be, and how long it may make a file.

use std::collections::HashMap;

use bumpgate_core::{
    Assessment, Effect, Files, Finding, Location, PathPattern, ReadError, RepoPath, Rule, Status,
    counted,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Source;

const CHECK: &str = "budget";

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// How many lines one change may add.
    lines: Option<usize>,
    /// How many files it may add or edit.
    files: Option<usize>,
    /// The number of lines to which it may grow a file.
    file_lines: Option<usize>,
    /// Files that do not count.
    exclude: Vec<PathPattern>,
}

impl Budget {
    pub fn assess(&self, source: Source) -> Assessment {
        let mut assessment = Assessment::default();
        if self.lines.or(self.files).or(self.file_lines).is_some()
            && let Err(error) = self.measure(source, &mut assessment)
        {
            let gap = Status::gap(error.reason, "add it to `budget.exclude`");
            assessment.cover(CHECK, error.path, gap);
        }
        assessment
    }

    fn measure(&self, source: Source, assessment: &mut Assessment) -> Result<(), ReadError> {
        let mut paths: Vec<_> = source.changed.iter().collect();
        paths.retain(|path| !self.exclude.iter().any(|it| it.covers(path)));
        // By text, so that a line which only moves adds nothing.
        let mut gained = HashMap::<String, isize>::new();
        for &path in &paths {
            let (before, after) = (lines(source.base, path)?, lines(source.head, path)?);
            if let Some(limit) = self.file_lines
                && after.len() > limit.max(before.len())
            {
                let message = format!(
                    "{path} grows to {} lines, past the budget of {limit}",
                    after.len()
                );
                assessment
                    .find(over(message, "split the file").at(Location::new(path.clone(), None)));
            }
            for (side, step) in [(before, -1), (after, 1)] {
                for line in side {
                    *gained.entry(line).or_default() += step;
                }
            }
        }
        let added = gained.values().map(|it| it.max(&0).unsigned_abs()).sum();
        let files = paths.iter().filter(|it| source.head.contains(it)).count();
        let sizes = [(added, self.lines, "line"), (files, self.files, "file")];
        for (size, limit, noun) in sizes {
            if let Some(limit) = limit.filter(|it| size > *it) {
                let size = counted(size, noun);
                let message = format!("the change writes {size}, past the budget of {limit}");
                assessment.find(over(message, "split the change"));
            }
        }
        if files > 0 {
            let detail = format!("{} added", counted(added, "line"));
            assessment.cover(CHECK, counted(files, "file"), Status::ran(detail));
        }
        Ok(())
    }
}

/// Without their indentation, and without the blank ones. A binary file has none.
fn lines(files: &dyn Files, path: &RepoPath) -> Result<Vec<String>, ReadError> {
    let bytes = files
        .read(path)?
        .filter(|it| !it.contains(&0))
        .unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let lines = text.lines().map(str::trim).filter(|it| !it.is_empty());
    Ok(lines.map(str::to_owned).collect())
}

fn over(message: String, remedy: &str) -> Finding {
    let next_step = format!("{remedy}, or have it approved");
    Finding::new(Rule::OverBudget, Effect::Review, message, next_step)
}

#[cfg(test)]
mod tests {
    use bumpgate_core::MemoryFiles;

    use super::*;

    fn findings(head: &[(&str, &str)]) -> Vec<String> {
        let policy = "lines = 2\nfiles = 2\nfile_lines = 3\nexclude = ['docs']";
        let head = MemoryFiles::new(head.iter().copied());
        let assessment = toml::from_str::<Budget>(policy).unwrap().assess(Source {
            base: &MemoryFiles::new([("long", "1\n2\n3\n4\n5")]),
            head: &head,
            changed: head.paths(),
        });
        assessment
            .findings
            .into_iter()
            .map(|it| it.message)
            .collect()
    }

    #[test]
    fn only_growth_counts() {
        let moved = [("long", "1\n2\n\n3\nnew"), ("part", "  4\r\n5\nnew")];
        assert!(findings(&[moved[0], moved[1], ("docs/a", "a\nb\nc\nd")]).is_empty());
        assert_eq!(
            findings(&[("long", "1\n2\n3\n4\n5\n6"), ("a", "a"), ("b", "b")]),
            [
                "long grows to 6 lines, past the budget of 3",
                "the change writes 3 lines, past the budget of 2",
                "the change writes 3 files, past the budget of 2"
            ]
        );
    }
}
