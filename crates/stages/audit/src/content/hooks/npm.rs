use bumpgate_core::{Files, RepoPath};
use bumpgate_source::Language;
use serde_json::Value;

use super::{Code, Hook, Manifest};

/// What a package from a registry runs. `prepare` runs only in a checkout.
const LIFECYCLE: [&str; 3] = ["preinstall", "install", "postinstall"];
const MAX_SCRIPTS: usize = 64;

pub(super) fn hooks(files: &dyn Files) -> Vec<Hook> {
    let mut hooks = Vec::new();
    // Bundled dependencies run their scripts too.
    let is_installed = |path: &&RepoPath| {
        let folder = path.parent();
        let mut above = folder.as_str().rsplit('/').skip(1);
        path.file_name() == "package.json"
            && (folder.is_root() || above.find(|it| !it.starts_with('@')) == Some("node_modules"))
    };
    for path in files.paths().iter().filter(is_installed) {
        hooks.extend(
            Manifest::read(files, path.as_str())
                .iter()
                .flat_map(scripts),
        );
    }
    hooks.extend(Manifest::read(files, "binding.gyp").iter().flat_map(gyp));
    hooks
}

fn scripts(manifest: &Manifest) -> Vec<Hook> {
    let package: Value = match serde_json::from_str(manifest.content()) {
        Ok(package) => package,
        Err(error) => return manifest.unreadable(&error),
    };
    let mut names: Vec<String> = LIFECYCLE.map(str::to_owned).into();
    let (mut hooks, mut next) = (Vec::new(), 0);
    while let Some(name) = names.get(next).cloned() {
        next += 1;
        let Some(script) = package["scripts"][&name].as_str() else {
            continue;
        };
        // `npm run setup` makes that script a hook too, with those before and after it.
        let words: Vec<_> = script
            .split([' ', ';', '&', '|', '"', '\'', '(', ')'])
            .collect();
        if words
            .iter()
            .any(|it| ["npm", "yarn", "pnpm", "bun", "run-s", "run-p", "--run"].contains(it))
        {
            let called = words
                .iter()
                .flat_map(|it| ["", "pre", "post"].map(|when| format!("{when}{it}")));
            for other in called.filter(|it| package["scripts"][it].is_string()) {
                if !names.contains(&other) && names.len() < MAX_SCRIPTS {
                    names.push(other);
                }
            }
        }
        let code = Code::Script(Language::Shell, script.to_owned());
        hooks.push(manifest.hook(format!("`{name}` script"), &format!("\"{name}\""), code));
    }
    hooks
}

/// npm builds any package that has a `binding.gyp`, and gyp runs each `<!(command)` and action.
fn gyp(manifest: &Manifest) -> Vec<Hook> {
    let build = Code::Elsewhere("node-gyp".into());
    let mut hooks = vec![manifest.hook("`binding.gyp` build", "", build)];
    let text = manifest.content();
    let mut add = |near: &str, command: String| {
        let code = Code::Script(Language::Shell, command);
        hooks.push(manifest.hook("`binding.gyp` command", near, code));
    };
    for (at, _) in text.match_indices("<!").take(MAX_SCRIPTS) {
        if let Some(command) = enclosed(text[at + 2..].trim_start_matches('@'), '(', ')') {
            add(command, command.replace("\\\"", "\"").replace("\\'", "'"));
        }
    }
    let keys = text
        .match_indices("action")
        .map(|(at, key)| &text[at + key.len()..]);
    let lists = keys.filter_map(|it| it.strip_prefix(['"', '\''])?.trim_start().strip_prefix(':'));
    for list in lists
        .take(MAX_SCRIPTS)
        .filter_map(|it| enclosed(it.trim_start(), '[', ']'))
    {
        // The items are quoted as the shell quotes.
        let words: Vec<_> = list.split(',').map(str::trim).collect();
        add(
            list,
            words.join(" ").replace("<(", "$(").replace("<@(", "$("),
        );
    }
    hooks
}

/// What lies inside the bracket that `text` starts with.
fn enclosed(text: &str, open: char, close: char) -> Option<&str> {
    let inside = text.strip_prefix(open)?;
    let mut depth = 1;
    let end = inside.find(|c| {
        depth += i32::from(c == open) - i32::from(c == close);
        depth == 0
    })?;
    Some(&inside[..end])
}

/// The files that importing the package loads first.
pub(in crate::content) fn entry_points(files: &dyn Files) -> Vec<(RepoPath, Language)> {
    let manifest = Manifest::read(files, "package.json");
    let package = manifest.and_then(|it| serde_json::from_str(it.content()).ok());
    let package: Value = package.unwrap_or_default();
    let index = Value::from("index");
    let fields = ["main", "module", "browser", "exports", "unpkg"].map(|field| &package[field]);
    let mut values: Vec<_> = fields.into_iter().chain([&index]).collect();
    let mut entries = Vec::new();
    while let Some(value) = values.pop() {
        match value {
            Value::Object(conditions) => values.extend(conditions.values()),
            Value::Array(fallbacks) => values.extend(fallbacks),
            Value::String(path) => {
                let from = RepoPath::root().child("package.json");
                let file = Language::JavaScript.resolve(files, &from, &format!("./{path}"));
                let language = file
                    .as_ref()
                    .and_then(|it| crate::content::reach::language(it, &[]));
                entries.extend(file.zip(language));
            }
            _ => {}
        }
    }
    entries
}
