use bumpgate_core::Files;
use bumpgate_source::Language::Rust;
use toml::{Table, Value};

use super::{Hook, Manifest, file_hook};

pub(super) fn hooks(files: &dyn Files) -> Vec<Hook> {
    let Some(manifest) = Manifest::read(files, "Cargo.toml") else {
        return Vec::new();
    };
    let table: Table = match manifest.content().parse() {
        Ok(table) => table,
        Err(error) => return manifest.unreadable(&error),
    };
    let setting = |section: &str, key: &str| table.get(section)?.get(key);
    let build = match setting("package", "build").or_else(|| setting("project", "build")) {
        Some(Value::Boolean(false)) => None,
        Some(Value::String(path)) => Some(path.as_str()),
        _ => Some("build.rs"),
    };
    let is_macro = ["proc-macro", "proc_macro"]
        .iter()
        .any(|key| setting("lib", key) == Some(&Value::Boolean(true)))
        || (setting("lib", "crate-type").and_then(Value::as_array))
            .is_some_and(|types| types.contains(&"proc-macro".into()));
    let library = setting("lib", "path").and_then(Value::as_str);
    let library = is_macro.then(|| library.unwrap_or("src/lib.rs"));
    let named = [("build script", build), ("procedural macro", library)].into_iter();
    named
        .filter_map(|(name, path)| file_hook(files, name, Rust, path?))
        .collect()
}
