//! The renames that a release's own documents tell of.

use bumpgate_core::RepoPath;

use super::Release;
use super::wording::{self, Pointer, Succession};

/// How the names of such documents begin. A wheel's `METADATA` holds its README.
const DOCUMENTS: [&str; 9] = [
    "breaking", "change", "history", "metadata", "migrat", "news", "readme", "release", "upgrad",
];
const MAX_DOCUMENT_BYTES: usize = 2 << 20;
/// A name is seldom renamed more often than this.
const MAX_LINKS: usize = 4;
/// Each is looked up and compared with the others.
const MAX_SUCCESSORS: usize = 64;

/// Each with the file, line and release that tell of it.
#[derive(Clone)]
pub(crate) struct Changelog(Vec<(Succession, String)>);

impl Changelog {
    pub(crate) fn read(release: Release<'_>) -> Self {
        let mut all = Vec::new();
        for file in release.files.paths().iter().filter(|it| is_document(it)) {
            let bytes = release.files.read(file).ok().flatten().unwrap_or_default();
            let text = String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_DOCUMENT_BYTES)]);
            for (line, entry) in entries(&text) {
                let found = wording::successions(&entry).into_iter();
                all.extend(found.map(|it| (it, format!("{file}:{line} of {}", release.version))));
            }
        }
        Self(all)
    }

    pub(crate) fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    /// What `name` is said to have become, through every later rename too.
    ///
    /// An entry that qualifies the name counts only if `is_owner` accepts the qualifier. An entry
    /// that renames a name which `is_real` denies is taken for a pattern: `Foo` to `ToFoo`.
    pub(crate) fn successors(
        &self,
        name: &str,
        is_owner: &dyn Fn(&str) -> bool,
        is_real: &dyn Fn(&str) -> bool,
    ) -> Vec<(Pointer, &String)> {
        let mut told = self.direct(name, is_owner);
        if told.is_empty() {
            let patterns = self.0.iter().filter(|(it, _)| it.new.is_rename);
            told.extend(patterns.filter_map(|(it, at)| Some((by_pattern(it, name, is_real)?, at))));
        }
        let mut found = Vec::<(Pointer, _)>::new();
        for _ in 0..=MAX_LINKS {
            let mut later = Vec::new();
            for (pointer, at) in told {
                if found.len() < MAX_SUCCESSORS && found.iter().all(|it| it.0 != pointer) {
                    for (mut next, at) in self.direct(pointer.name(), is_owner) {
                        next.is_rename &= pointer.is_rename;
                        later.push((next, at));
                    }
                    found.push((pointer, at));
                }
            }
            told = later;
        }
        found
    }

    fn direct(&self, name: &str, is_owner: &dyn Fn(&str) -> bool) -> Vec<(Pointer, &String)> {
        let is_about = |it: &Succession| match &it.old[..] {
            [only] => only == name,
            [.., owner, last] => last == name && is_owner(owner),
            [] => false,
        };
        let about = self.0.iter().filter(|(it, _)| is_about(it));
        about.map(|(it, at)| (it.new.clone(), at)).collect()
    }
}

/// `name` with the prefix or suffix that an example gains, if it shares a word with the example.
fn by_pattern(example: &Succession, name: &str, is_real: &dyn Fn(&str) -> bool) -> Option<Pointer> {
    let ([old], [new]) = (&example.old[..], &example.new.route[..]) else {
        return None;
    };
    let (prefix, suffix) = new.split_once(old.as_str())?;
    let own = super::likeness::name_words(name);
    let is_akin = super::likeness::name_words(old)
        .iter()
        .any(|it| own.contains(it));
    (is_akin && !is_real(old)).then(|| Pointer {
        route: vec![[prefix, name, suffix].concat()],
        is_rename: true,
    })
}

fn is_document(file: &RepoPath) -> bool {
    let name = file.file_name().to_lowercase();
    matches!(
        file.extension(),
        None | Some("md" | "rst" | "txt" | "markdown")
    ) && file.as_str().matches('/').count() <= 2
        && DOCUMENTS.iter().any(|it| name.starts_with(it))
}

/// Each item of a list and each paragraph, as one line, with the line where it begins.
fn entries(text: &str) -> Vec<(u32, String)> {
    let (mut entries, mut is_open) = (Vec::<(u32, String)>::new(), false);
    for (line, number) in text.lines().map(str::trim).zip(1..) {
        let continues = is_open && !line.starts_with(['-', '*', '+', '#', '|']);
        match entries.last_mut() {
            _ if line.is_empty() => {}
            Some((_, entry)) if continues => entry.extend([" ", line]),
            _ => entries.push((number, line.to_owned())),
        }
        is_open = !line.is_empty() && !line.starts_with('#');
    }
    entries
}
