//! Paths into the project's own modules and crates, in a `use` or anywhere else outside a macro.

use bumpgate_core::RepoPath;
use bumpgate_lockfiles::manifests::CargoToml;
use bumpgate_lockfiles::syntax::toml;
use bumpgate_source::syntax::parse_rust;
use syn::Ident;
use syn::visit::{self, Visit};

use super::{layout, syntax};
use crate::{OwnImport, OwnImports};

pub(crate) fn read(
    project: &OwnImports,
    file: &RepoPath,
    text: &str,
) -> Result<Vec<OwnImport>, String> {
    let mut walk = Walk {
        project,
        root: layout::root_folder(project.files, file),
        module: layout::own_folder(file),
        found: Vec::new(),
    };
    let parsed = parse_rust(text.as_bytes(), |tree| walk.visit_file(tree));
    parsed.map_err(|error| error.to_string())?;
    walk.found.retain(|it| it.target != *file);
    Ok(walk.found)
}

struct Walk<'a> {
    project: &'a OwnImports<'a>,
    root: RepoPath,
    /// The folder of the module that is being read, which may be an inline one.
    module: RepoPath,
    found: Vec<OwnImport>,
}

impl Walk<'_> {
    fn follow(&mut self, path: &[&Ident]) -> Option<()> {
        let (first, rest) = path.split_first()?;
        let name = syntax::name(first);
        let mut folder = match &*name {
            "crate" => self.root.clone(),
            "self" => self.module.clone(),
            "super" => self.module.parent(),
            _ => {
                let child = self.module.join(&name);
                let child = child.filter(|it| self.file_of(it).is_some());
                child.or_else(|| self.library(&name))?
            }
        };
        let mut target = self.file_of(&folder);
        for name in rest.iter().map(|it| syntax::name(it)) {
            folder = folder.join(if name == "super" { ".." } else { &name })?;
            target = self.file_of(&folder).or(target);
        }
        self.found.push(OwnImport {
            target: target?,
            line: syntax::line(first.span()),
        });
        Some(())
    }

    fn file_of(&self, module: &RepoPath) -> Option<RepoPath> {
        layout::files_of(module).find(|it| self.project.files.contains(it))
    }

    fn library(&self, name: &str) -> Option<RepoPath> {
        let crates = self.project.crates.get_or_init(|| {
            self.project.packages(CargoToml::NAME, |path, text| {
                let manifest = toml::parse(path, text).ok()?;
                let mut names = ["lib", "package"].into_iter();
                let name = names.find_map(|it| manifest[it]["name"].as_str())?;
                Some(name.replace('-', "_"))
            })
        });
        Some(crates.get(name)?.child("src"))
    }
}

impl<'ast> Visit<'ast> for Walk<'_> {
    fn visit_item_use(&mut self, item: &'ast syn::ItemUse) {
        for import in syntax::imports(&item.tree) {
            self.follow(&import.path);
        }
    }

    fn visit_item_extern_crate(&mut self, item: &'ast syn::ItemExternCrate) {
        self.follow(&[&item.ident]);
    }

    fn visit_item_mod(&mut self, item: &'ast syn::ItemMod) {
        if let Some(inner) = self.module.join(&syntax::name(&item.ident)) {
            let outer = std::mem::replace(&mut self.module, inner);
            visit::visit_item_mod(self, item);
            self.module = outer;
        }
    }

    /// `pub(in crate::a)` imports nothing.
    fn visit_visibility(&mut self, _: &'ast syn::Visibility) {}

    fn visit_path(&mut self, path: &'ast syn::Path) {
        if path.segments.len() > 1 {
            let names: Vec<_> = path.segments.iter().map(|it| &it.ident).collect();
            self.follow(&names);
        }
        visit::visit_path(self, path);
    }
}
