//! Which file each specifier of a package loads, as Node and TypeScript resolve it.

use bumpgate_core::{Files, RepoPath};
use serde_json::Value;

use super::super::syntax::{SCRIPTS, TYPED, has_extension};
use super::super::{Face, Loader, manifest};

const CODE_ENDINGS: [&str; 8] = ["", ".js", ".json", ".node", ".cjs", ".mjs", ".jsx", ".ts"];
const TYPE_ENDINGS: [&str; 5] = [".d.ts", ".d.cts", ".d.mts", ".ts", ".tsx"];

pub(super) struct Entry {
    pub face: Face,
    pub specifier: String,
    pub file: RepoPath,
    /// The manifest names it. Any other file is only reachable.
    pub advertised: bool,
    /// `exports` has nothing for `require`, and `file` is what `import` gets.
    pub import_only: bool,
}

pub(super) struct Package<'a> {
    files: &'a dyn Files,
    root: RepoPath,
    manifest: Value,
}

impl<'a> Package<'a> {
    pub(super) fn at(files: &'a dyn Files, root: &RepoPath) -> Option<Self> {
        Some(Self {
            files,
            root: root.clone(),
            manifest: manifest(files, root)?,
        })
    }

    pub(super) fn code(&self, name: &str) -> Vec<Entry> {
        let entries = |face| match &self.manifest["exports"] {
            Value::Null => self.by_path(name, face),
            _ => self.exported(name, face),
        };
        Face::ALL
            .into_iter()
            .filter(|it| !it.types)
            .flat_map(entries)
            .collect()
    }

    /// Older settings of TypeScript ignore `exports`, so declarations are also found by path.
    pub(super) fn types(&self, name: &str) -> Vec<Entry> {
        let entries = |face| [self.exported(name, face), self.by_path(name, face)];
        Face::ALL
            .into_iter()
            .filter(|it| it.types)
            .flat_map(entries)
            .flatten()
            .collect()
    }

    fn by_path(&self, name: &str, face: Face) -> Vec<Entry> {
        let mut subpaths = vec![""];
        for file in self.files.paths() {
            let Some(path) = file.below(&self.root) else {
                continue;
            };
            if face.types && !has_extension(file, &TYPED) && file.file_name() != "package.json" {
                continue;
            }
            let stem = stem(path);
            let folder = stem
                .strip_suffix("/index")
                .or(path.strip_suffix("/package.json"));
            subpaths.extend([path, stem].into_iter().chain(folder));
        }
        subpaths.sort_unstable();
        subpaths.dedup();
        let entries = subpaths.into_iter().filter_map(|subpath| {
            Some(Entry {
                face,
                file: resolve(self.files, &self.root.join(subpath)?, face.types)?,
                specifier: format!("{name}/{subpath}").trim_end_matches('/').to_owned(),
                advertised: subpath.is_empty(),
                import_only: false,
            })
        });
        entries.collect()
    }

    fn exported(&self, name: &str, face: Face) -> Vec<Entry> {
        let exports = &self.manifest["exports"];
        let subpaths: Vec<_> = match exports.as_object() {
            Some(map) if map.keys().any(|it| it.starts_with('.')) => map
                .iter()
                .map(|(subpath, it)| (subpath.as_str(), it))
                .collect(),
            _ => vec![(".", exports)],
        };
        let mut entries = Vec::new();
        for (subpath, conditions) in subpaths {
            let own = target(conditions, &|condition| matches(face, condition));
            let imported = || {
                target(conditions, &|it| {
                    matches(
                        Face {
                            loader: Loader::Import,
                            ..face
                        },
                        it,
                    )
                })
            };
            let import_only = own.is_none() && imported().is_some();
            // A bundler brings conditions of its own.
            let any = || target(conditions, &|it| face.types || it != "types");
            let Some(target) = own.or_else(imported).or_else(any) else {
                continue;
            };
            for (subpath, file) in self.expand(subpath, target, face) {
                entries.push(Entry {
                    face,
                    specifier: format!("{name}{}", subpath.trim_start_matches('.')),
                    file,
                    advertised: !target.contains('*'),
                    import_only,
                });
            }
        }
        // An exact subpath wins over a pattern.
        entries.sort_by_key(|it| !it.advertised);
        entries
    }

    /// Each subpath that a pattern such as `./lib/*` matches, with its file.
    fn expand(&self, subpath: &str, target: &str, face: Face) -> Vec<(String, RepoPath)> {
        let file = |target: &str| resolve(self.files, &self.root.join(target)?, face.types);
        let folder = if subpath.ends_with('/') { "*" } else { "" };
        let (subpath, target) = (format!("{subpath}{folder}"), format!("{target}{folder}"));
        let Some((before, after)) = target.trim_start_matches("./").split_once('*') else {
            return file(&target).map(|it| (subpath, it)).into_iter().collect();
        };
        let paths = self
            .files
            .paths()
            .iter()
            .filter_map(|it| it.below(&self.root));
        let rests = paths.filter_map(|path| path.strip_prefix(before));
        let stars = rests.flat_map(|rest| {
            if after.contains('*') {
                return [rest.split(['/', '.']).next(), None, None];
            }
            let bare = after.is_empty().then(|| stem(rest));
            [
                rest.strip_suffix(after),
                bare,
                bare.and_then(|it| it.strip_suffix("/index")),
            ]
        });
        let entry = |star| {
            Some((
                subpath.replace('*', star),
                file(&target.replace('*', star))?,
            ))
        };
        stars.flatten().filter_map(entry).collect()
    }
}

fn matches(face: Face, condition: &str) -> bool {
    match condition {
        "node" | "default" => true,
        "types" => face.types,
        "require" => face.loader == Loader::Require,
        "import" => face.loader == Loader::Import,
        _ => false,
    }
}

/// The first target whose conditions all hold. `serde_json` bounds the depth.
fn target<'v>(conditions: &'v Value, holds: &dyn Fn(&str) -> bool) -> Option<&'v str> {
    match conditions {
        Value::String(path) => Some(path),
        Value::Array(choices) => choices.iter().find_map(|it| target(it, holds)),
        Value::Object(map) => {
            let mut held = map.iter().filter(|(condition, _)| holds(condition));
            held.find_map(|(_, it)| target(it, holds))
        }
        _ => None,
    }
}

/// A path without the ending that an import may leave out.
fn stem(path: &str) -> &str {
    let mut endings = TYPE_ENDINGS.iter().chain(&CODE_ENDINGS[1..]);
    endings.find_map(|it| path.strip_suffix(it)).unwrap_or(path)
}

/// The code, or the declarations, that importing `path` finds.
pub(super) fn resolve(files: &dyn Files, path: &RepoPath, types: bool) -> Option<RepoPath> {
    let file = |path: &RepoPath| {
        let (stem, endings): (_, &[&str]) = match path.extension() {
            _ if !types => (path.as_str(), &CODE_ENDINGS),
            _ if has_extension(path, &TYPED) && files.contains(path) => (path.as_str(), &[""]),
            Some("mjs") => (stem(path.as_str()), &[".d.mts", ".mts", ".d.ts"]),
            Some("cjs") => (stem(path.as_str()), &[".d.cts", ".cts", ".d.ts"]),
            _ if has_extension(path, &SCRIPTS) => (stem(path.as_str()), &TYPE_ENDINGS),
            _ => (path.as_str(), &TYPE_ENDINGS),
        };
        let mut candidates = endings
            .iter()
            .filter_map(|it| RepoPath::new(&format!("{stem}{it}")));
        candidates.find(|it| files.contains(it))
    };
    let index = |folder: &RepoPath| file(&folder.child("index"));
    let named = || {
        let manifest = manifest(files, path)?;
        let fields: &[&str] = if types {
            &["types", "typings", "main"]
        } else {
            &["main", "module"]
        };
        let mut targets = fields
            .iter()
            .filter_map(|it| path.join(manifest[it].as_str()?));
        targets.find_map(|it| file(&it).or_else(|| index(&it)))
    };
    file(path).or_else(named).or_else(|| index(path))
}
