//! Which files and imports of a project concern the module.

use std::collections::BTreeMap;

use bumpgate_core::RepoPath;
use bumpgate_lockfiles::{go, read_text};
use bumpgate_source::syntax::parse_go;

use super::constraint::{IGNORE, required_tags};
use super::package::PACKAGE;
use super::{MANIFEST, is_source, walk};
use crate::trail::TypeNames;
use crate::{FileUses, Path, Reader, Relays, Update};

pub(super) struct Project<'a> {
    pub update: Update<'a>,
    pub types: TypeNames<'a>,
    /// The other modules of the build whose paths start with this one's, such as its `/v2`.
    nested: Vec<String>,
    /// `replace` puts a folder or another module in its place, so the release is not what is built.
    is_replaced: bool,
}

fn is_within(import: &str, module: &str) -> bool {
    let rest = import.strip_prefix(module);
    rest.is_some_and(|it| it.is_empty() || it.starts_with('/'))
}

impl<'a> Project<'a> {
    pub(super) fn new(update: &Update<'a>) -> Self {
        // The diff stage has already reported a `go.mod` that cannot be read.
        let manifest = update.root.child(MANIFEST);
        let text = read_text(update.project, &manifest)
            .ok()
            .flatten()
            .unwrap_or_default();
        let directives = go::directives(&manifest, &text).unwrap_or_default();
        let modules = directives
            .iter()
            .filter(|it| matches!(it.verb, "module" | "require"));
        let below = modules
            .map(|it| it.words[0])
            .filter(|it| is_within(it, update.package));
        let replaces = |it: &go::Directive<'_>| matches!(it.words[..], [module, "=>", other, ..] if module == update.package && other != module);
        Self {
            update: *update,
            types: TypeNames::new(update),
            nested: below
                .filter(|it| *it != update.package)
                .map(str::to_owned)
                .collect(),
            is_replaced: directives.iter().any(replaces),
        }
    }

    /// An import belongs to the module with the longest path that holds it.
    pub(super) fn owns(&self, import: &str) -> bool {
        let is_elsewhere = self.nested.iter().any(|it| is_within(import, it));
        is_within(import, self.update.package)
            && (!is_elsewhere || self.update.new.modules.contains_key(import))
    }
}

impl Reader for Project<'_> {
    fn reads(&self, file: &RepoPath) -> bool {
        let Update { project, root, .. } = self.update;
        let mut folders = file.parent().ancestors().take_while(|it| it != root);
        !self.is_replaced
            && file.below(root).is_some_and(is_source)
            && !folders.any(|it| project.contains(&it.child(MANIFEST)))
    }

    fn words(&self) -> Vec<String> {
        let module = self.update.package;
        ['"', '`'].map(|quote| format!("{quote}{module}")).into()
    }

    /// Only the files of the same package see what a file declares.
    fn relay_words(&self, _file: &RepoPath, exports: &BTreeMap<String, Path>) -> Vec<String> {
        let clauses = exports.keys().filter(|it| it.starts_with(PACKAGE));
        clauses.cloned().collect()
    }

    fn uses(&self, file: &RepoPath, bytes: &[u8], relays: &Relays) -> Result<FileUses, String> {
        let text = String::from_utf8_lossy(bytes);
        let folder = file.parent();
        let below = relays.range(folder.clone()..);
        let below = below.take_while(|(it, _)| it.as_str().starts_with(folder.as_str()));
        let siblings = below.filter(|(it, _)| it.parent() == folder && *it != file);
        let siblings: Vec<_> = siblings.map(|(_, exports)| exports).collect();
        let is_unrelated = siblings.is_empty() && !text.contains(self.update.package);
        if is_unrelated || required_tags(&text).iter().any(|it| it == IGNORE) {
            return Ok(FileUses::default());
        }
        let uses = parse_go(bytes, |root, source| {
            walk::uses(self, file, root, source, &siblings)
        });
        uses.map_err(|it| it.to_string())
    }

    /// Tags are given on the command line, so none is known to be set.
    fn enables(&self, _tag: &str) -> bool {
        false
    }
}
