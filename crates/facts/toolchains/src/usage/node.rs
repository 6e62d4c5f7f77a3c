//! A package is used when a file of its code is read. Resolving it reads only `package.json`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use regex::regex;

use super::{Watched, Witnesses, files_below, name_of, read_text};
use crate::{Site, node};

pub(super) fn witnesses(site: &Site, watched: &Watched) -> Option<Witnesses> {
    let copies = copies(site, watched);
    if copies.is_empty() {
        // Plug'n'Play reads one archive, whether it resolves a package or loads it.
        let map = read_text(
            site,
            &site.path(&watched.project.directory.child(".pnp.cjs")),
        );
        let is_mapped = map.contains(&format!("[\"{}\", [", watched.name()));
        return is_mapped.then(Witnesses::default);
    }
    let files: Vec<_> = copies
        .iter()
        .flat_map(|it| files_below(it, &["node_modules"]))
        .collect();
    let named = |wanted: &regex::Regex| -> Vec<_> {
        let is_wanted =
            |it: &&PathBuf| wanted.is_match(name_of(it)) && name_of(it) != "package.json";
        files.iter().filter(is_wanted).cloned().collect()
    };
    let mut code = named(regex!(r"\.([cm]?jsx?|node|wasm)$"));
    if code.is_empty() {
        // Declarations, settings or styles are then all that there is to use.
        code = named(regex!(r"\.([cm]?ts|json|s?css)$"));
    }
    // Before every script, Yarn looks at the first bytes of each program.
    if watched.project.lockfile.format.name != "yarn-berry" {
        let is_program = |it: &&PathBuf| {
            it.extension().is_none() && it.parent().is_some_and(|it| it.ends_with("bin"))
        };
        code.extend(files.iter().filter(is_program).cloned());
    }
    let bystanders = named(regex!(r"(?i)^readme"));
    Some(Witnesses { code, bystanders })
}

/// The directories of the new version that the project's own code gets, under any name.
fn copies(site: &Site, watched: &Watched) -> BTreeSet<PathBuf> {
    let lockfile = &watched.project.lockfile;
    let aliases = lockfile.declared.iter().filter(|it| {
        let package = it.resolution.package();
        package.is_some_and(|index| lockfile.packages[index].id == watched.change.package)
    });
    let mut names: BTreeSet<_> = aliases.map(|it| it.id.name.as_str()).collect();
    names.insert(watched.name());
    let is_new = |copy: &PathBuf| {
        let manifest = read_text(site, &copy.join("package.json"));
        let manifest =
            serde_json::from_str::<serde_json::Value>(manifest.trim_start_matches('\u{feff}'));
        manifest.is_ok_and(|it| watched.is_at(it["version"].as_str().unwrap_or_default()))
    };
    let directories = node::package_directories(watched.project);
    let stores = directories.map(|it| site.path(&it).join("node_modules"));
    let places = stores.flat_map(|store| names.iter().map(move |name| store.join(name)));
    places
        .filter_map(|it| it.canonicalize().ok())
        .filter(is_new)
        .collect()
}
