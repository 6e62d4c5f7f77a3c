use bumpgate_core::{Assessment, Files, MemoryFiles, RepoPath, Rule};
use bumpgate_diff::{Update, assess};
use bumpgate_lockfiles::Diff;

/// An update, built file by file.
#[derive(Default)]
pub(crate) struct Case {
    pub(crate) base: Vec<(String, Vec<u8>)>,
    pub(crate) head: Vec<(String, Vec<u8>)>,
    messages: Vec<String>,
    commands: Vec<(RepoPath, String)>,
}

impl Case {
    pub(crate) fn keep(self, path: &str, text: &str) -> Self {
        self.edit(path, text, text)
    }

    pub(crate) fn edit(self, path: &str, before: &str, after: &str) -> Self {
        self.delete(path, before).add(path, after)
    }

    pub(crate) fn add(mut self, path: &str, text: &str) -> Self {
        self.head.push((path.into(), text.into()));
        self
    }

    pub(crate) fn delete(mut self, path: &str, text: &str) -> Self {
        self.base.push((path.into(), text.into()));
        self
    }

    /// Older than those before it.
    pub(crate) fn message(mut self, text: &str) -> Self {
        self.messages.push(text.into());
        self
    }

    pub(crate) fn check(mut self, directory: &str, command: &str) -> Self {
        self.commands.push((
            RepoPath::new(directory).expect("a relative path"),
            command.into(),
        ));
        self
    }

    pub(crate) fn assess(&self) -> (Diff, Assessment) {
        let files =
            |side: &[(String, Vec<u8>)]| MemoryFiles::new(side.iter().map(|it| (&*it.0, &*it.1)));
        let (base, head) = (&files(&self.base), &files(&self.head));
        let mut changed: Vec<_> = base.paths().iter().chain(head.paths()).cloned().collect();
        changed.sort();
        changed.dedup();
        changed.retain(|path| base.read(path) != head.read(path));
        let diff = Diff::between(base, head, &changed);
        let assessment = assess(&Update {
            diff: &diff,
            base,
            head,
            changed: &changed,
            messages: &self.messages,
            check_commands: &self.commands,
        });
        (diff, assessment)
    }

    /// `effect: message` for each finding of one rule.
    pub(crate) fn found(&self, rule: Rule) -> Vec<String> {
        let findings = self
            .assess()
            .1
            .findings
            .into_iter()
            .filter(|it| it.rule == rule);
        findings
            .map(|it| format!("{}: {}", it.effect.as_str(), it.message))
            .collect()
    }
}

pub(crate) const NONE: [&str; 0] = [];

/// An npm lockfile of `path version [dependency]` entries.
pub(crate) fn lock(entries: &[&str]) -> String {
    let entries = entries.iter().map(|entry| {
        let words: Vec<_> = entry.split(' ').collect();
        let needs = words
            .get(2)
            .map(|it| format!(r#""{it}": "*""#))
            .unwrap_or_default();
        let path = words[0].replace('>', "/node_modules/");
        format!(
            r#""node_modules/{path}": {{"version": "{}", "dependencies": {{{needs}}}}}"#,
            words[1]
        )
    });
    format!(
        r#"{{"lockfileVersion": 3, "packages": {{{}}}}}"#,
        entries.collect::<Vec<_>>().join(",")
    )
}

pub(crate) fn relock(before: &[&str], after: &[&str]) -> Case {
    Case::default().edit("package-lock.json", &lock(before), &lock(after))
}
