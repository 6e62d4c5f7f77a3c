//! Which test a line belongs to, and where imported names are used, told by layout alone.
//!
//! A line that is not plainly inside one test counts as shared by all, which errs towards holding.

use std::ops::RangeInclusive;

use bumpgate_core::RepoPath;
use bumpgate_lockfiles::syntax::Lines;
use regex::regex;

const KEYWORDS: [&str; 9] = [
    "as", "await", "const", "from", "import", "let", "require", "use", "var",
];

/// Lines are counted from 1.
pub(super) struct TestFile<'a> {
    lines: Vec<&'a str>,
    imports: Vec<(RangeInclusive<u32>, &'a str)>,
    /// One statement imports many packages, so its words say nothing of any.
    is_go: bool,
}

impl<'a> TestFile<'a> {
    pub(super) fn new(path: &RepoPath, text: &'a str) -> Self {
        let statement =
            regex!(r"(?m)^(?:import|from|use|const|let|var) (?:[^\n{(]|\{[^}]*\}|\([^)]*\))*");
        let lines = Lines::new(text);
        let imports = statement
            .find_iter(text)
            .filter(|it| regex!(r"\b(import|require)\b|\Ause ").is_match(it.as_str()))
            .map(|it| (lines.at(it.start())..=lines.at(it.end()), it.as_str()));
        Self {
            lines: text.lines().collect(),
            imports: imports.collect(),
            is_go: path.extension() == Some("go"),
        }
    }

    /// These uses of a package, with each import replaced by the lines that use what it binds.
    pub(super) fn with_mentions(&self, uses: impl Iterator<Item = u32>) -> Vec<u32> {
        let (imports, mut lines): (Vec<_>, Vec<_>) =
            uses.partition(|it| self.import_at(*it).is_some());
        let statements = imports.iter().filter_map(|it| self.import_at(*it));
        lines.extend(self.mentions(statements.filter(|_| !self.is_go).flat_map(words)));
        // An import that nothing uses is there for its effect.
        if lines.is_empty() { imports } else { lines }
    }

    /// The lines that use something of another file of the project.
    pub(super) fn mentions_of_module(&self, module: &RepoPath) -> Vec<u32> {
        let folder = module.parent();
        let stem = match module.file_name().split('.').next().unwrap_or_default() {
            _ if self.is_go => return self.mentions([folder.file_name()].into_iter()),
            "index" | "__init__" | "mod" | "lib" if !folder.is_root() => folder.file_name(),
            stem => stem,
        };
        let is_of_it = |import: &&str| words(stem).all(|part| words(import).any(|it| it == part));
        let imports = self.imports.iter().map(|it| it.1).filter(is_of_it);
        self.mentions(imports.flat_map(words).chain([stem]))
    }

    /// Whether `line` may run as part of the test that failed at `failed`.
    pub(super) fn can_run_with(&self, line: u32, failed: Option<u32>) -> bool {
        let tests = self
            .test_around(line)
            .zip(failed.and_then(|it| self.test_around(it)));
        tests.is_none_or(|(one, other)| one == other)
    }

    fn import_at(&self, line: u32) -> Option<&'a str> {
        let mut imports = self.imports.iter();
        imports.find(|it| it.0.contains(&line)).map(|it| it.1)
    }

    fn mentions<'n>(&self, names: impl Iterator<Item = &'n str>) -> Vec<u32> {
        let names: Vec<_> = names.filter(|it| !KEYWORDS.contains(it)).collect();
        let mentions = |line: &str| {
            // Titles and comments use nothing.
            let prose = regex!(
                r#"\A\s*(//|#|/?\*|(describe|context|suite)\b).*|\A\s*(test|it)\(\s*('[^']*'|"[^"]*")"#
            );
            words(&prose.replace(line, "")).any(|word| names.contains(&word))
        };
        let numbered = (1..).zip(&self.lines);
        let found =
            numbered.filter(|(number, line)| self.import_at(*number).is_none() && mentions(line));
        found.map(|it| it.0).collect()
    }

    /// The index of the first line of the outermost test around a line.
    fn test_around(&self, line: u32) -> Option<usize> {
        let starts =
            regex!(r"\A\s*((test|it)(\.(only|serial|concurrent))?\(|(async )?def test|func Test)");
        let is_marked = |index: usize| {
            let above = index.checked_sub(1).map_or("", |it| self.lines[it]);
            regex!(r"\A\s*(#\[(\w+::)?test\b|@Test\s*\z)").is_match(above)
        };
        let (mut depth, mut test) = (usize::MAX, None);
        for (index, text) in self.lines.get(..line as usize)?.iter().enumerate().rev() {
            let code = text.trim_start();
            if !code.is_empty() && !code.starts_with(')') && text.len() - code.len() < depth {
                depth = text.len() - code.len();
                test = (starts.is_match(text) || is_marked(index))
                    .then_some(index)
                    .or(test);
            }
        }
        test
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split(|it: char| !it.is_alphanumeric() && it != '_');
    parts.filter(|it| !it.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_use_reaches_its_own_test_and_a_fixtures_reaches_all() {
        let text = "from app.config import (\n    load,\n)\n\
                    def test_loads():\n    assert 1\n    load()\n\
                    def test_other(\n    tmp_path,\n):\n    assert 0\n";
        let module = RepoPath::new("app/config.py").unwrap();
        let reaches = |text: &str, failed| {
            let file = TestFile::new(&RepoPath::new("test_app.py").unwrap(), text);
            let lines = file.mentions_of_module(&module);
            lines.iter().any(|it| file.can_run_with(*it, Some(failed)))
        };
        assert!(reaches(text, 5));
        assert!(!reaches(text, 10));
        assert!(reaches(
            &format!("{text}def fixture():\n    return load()\n"),
            10
        ));
    }
}
