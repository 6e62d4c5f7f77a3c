//! The oldest Python that a release or a project supports.

use bumpgate_core::{Files, RepoPath};

use crate::{Floor, Place};

/// Each file that may say it, and how its line begins.
const DECLARATIONS: [(&str, &str); 5] = [
    ("METADATA", "Requires-Python:"),
    ("PKG-INFO", "Requires-Python:"),
    ("pyproject.toml", "requires-python="),
    ("pyproject.toml", "python="),
    ("setup.cfg", "python_requires="),
];

pub(super) fn read(files: &dyn Files, directory: &RepoPath) -> Option<Floor> {
    let metadata = files.paths().iter().find(|file| {
        let folder = file.below(directory).and_then(|it| it.split_once('/'));
        folder.is_some_and(|(folder, name)| folder.ends_with(".dist-info") && name == "METADATA")
    });
    DECLARATIONS.into_iter().find_map(|(name, key)| {
        let file = match name {
            "METADATA" => metadata?.clone(),
            _ => directory.child(name),
        };
        let bytes = files.read(&file).ok()??;
        let text = String::from_utf8_lossy(&bytes);
        (1..).zip(text.lines()).find_map(|(line, text)| {
            let text = text.split('#').next()?.replace([' ', '"', '\''], "");
            let range = text.strip_prefix(key)?;
            Some(Floor {
                runtime: "python",
                version: lowest(range)?,
                text: range.to_owned(),
                place: Place {
                    file: file.clone(),
                    line: Some(line),
                },
            })
        })
    })
}

/// Projects choose their Pythons by minor version, so `>=3.9.2` counts as 3.9.
fn lowest(range: &str) -> Option<[u64; 3]> {
    let bounds = range
        .split(',')
        .filter(|it| it.starts_with(['>', '~', '=', '^']));
    let [major, minor, _] = bounds.filter_map(Floor::first_version).max()?;
    Some([major, minor, 0])
}
