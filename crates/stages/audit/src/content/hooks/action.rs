//! All that an action does, it does by itself, beside the workflow's secrets.

use bumpgate_core::Files;
use bumpgate_source::Language;
use serde_json::Value;

use super::{Code, Hook, Manifest, file_hook};

pub(super) fn hooks(files: &dyn Files) -> Vec<Hook> {
    let names = ["action.yml", "action.yaml"];
    let Some(manifest) = names.iter().find_map(|name| Manifest::read(files, name)) else {
        return Vec::new();
    };
    let action: Value = match serde_saphyr::from_str(manifest.content()) {
        Ok(action) => action,
        Err(error) => return manifest.unreadable(&error),
    };
    let runs = &action["runs"];
    let mut hooks = Vec::new();
    for key in ["pre", "main", "post"] {
        let name = format!("`{key}` entry point");
        hooks.extend(
            runs[key]
                .as_str()
                .and_then(|it| file_hook(files, &name, Language::JavaScript, it)),
        );
    }
    for key in ["pre-entrypoint", "entrypoint", "post-entrypoint"] {
        let script = |path: &str| Code::Script(Language::Shell, in_checkout(path));
        hooks.extend(
            runs[key]
                .as_str()
                .map(|it| manifest.hook(format!("`{key}`"), it, script(it))),
        );
    }
    if let Some(image) = runs["image"].as_str() {
        hooks.extend(match Manifest::read(files, image) {
            Some(dockerfile) => container(&dockerfile),
            None => vec![manifest.hook("image", image, Code::Elsewhere(image.to_owned()))],
        });
    }
    hooks.extend(
        runs["steps"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|it| step(&manifest, it)),
    );
    hooks
}

fn step(manifest: &Manifest, step: &Value) -> Option<Hook> {
    let (script, language) = match (step["run"].as_str(), step["with"]["script"].as_str()) {
        (Some(script), _) => (script, step["shell"].as_str().unwrap_or("bash")),
        (None, Some(script)) => (script, "node"),
        (None, None) => {
            let action = step["uses"].as_str()?;
            return Some(manifest.hook("step", action, Code::Elsewhere(action.to_owned())));
        }
    };
    let code = match language.split(' ').next().unwrap_or_default() {
        "python" => Code::Script(Language::Python, expand(script, |_| "None".into())),
        "node" => Code::Script(Language::JavaScript, expand(script, |_| "null".into())),
        "pwsh" | "powershell" | "cmd" => {
            Code::Unreadable(format!("it is written for {language}: {script}"))
        }
        _ => {
            let variables = step["env"].as_object().into_iter().flatten();
            let set = |(name, value): (&String, &Value)| {
                let value = value.as_str().filter(|it| !it.contains(['"', '\n', '`']))?;
                let is_name = name
                    .bytes()
                    .all(|it| it.is_ascii_alphanumeric() || it == b'_');
                is_name.then(|| format!("{name}=\"{value}\"\n"))
            };
            let script = variables.filter_map(set).collect::<String>() + script;
            Code::Script(Language::Shell, expand(&script, shell_value))
        }
    };
    let longest = script.lines().map(str::trim).max_by_key(|line| line.len());
    Some(manifest.hook("step", longest.unwrap_or_default(), code))
}

/// Replaces each `${{ expression }}`.
fn expand(script: &str, value: fn(&str) -> String) -> String {
    let mut parts = script.split("${{");
    let mut expanded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (expression, rest) = part.split_once("}}").unwrap_or(("", part));
        expanded += &value(&expression.trim().to_ascii_uppercase());
        expanded += rest;
    }
    expanded
}

fn shell_value(expression: &str) -> String {
    let name = expression.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    match name.strip_prefix("SECRETS_") {
        Some(secret) => format!("${{{secret}_SECRET}}"),
        None if name.starts_with("TOJSON_SECRETS") => "$(env)".into(),
        None if name == "GITHUB_TOKEN" => "${GITHUB_TOKEN}".into(),
        None => format!("${{INPUT_{name}}}"),
    }
}

/// A script in an image is taken to be the file of that name in the repository.
fn in_checkout(command: &str) -> String {
    let words = command
        .split(['[', ']', '"', ',', ' '])
        .filter(|it| !it.is_empty());
    let local = |word: &str| match word.rsplit_once('/') {
        Some((_, name)) if name.contains('.') || name == "entrypoint" => format!("./{name}"),
        _ => word.to_owned(),
    };
    words.map(local).collect::<Vec<_>>().join(" ")
}

fn container(dockerfile: &Manifest) -> Vec<Hook> {
    let text = dockerfile
        .content()
        .replace("\\\r\n", " ")
        .replace("\\\n", " ");
    let hook = |line: &str| {
        let (instruction, rest) = line.trim().split_once(' ')?;
        let script = match instruction.to_ascii_uppercase().as_str() {
            "RUN" if !rest.starts_with('[') => rest.to_owned(),
            "RUN" | "ENTRYPOINT" | "CMD" => in_checkout(rest),
            _ => return None,
        };
        let code = Code::Script(Language::Shell, script);
        Some(dockerfile.hook(
            format!("`{instruction}` instruction"),
            rest.split("  ").next()?,
            code,
        ))
    };
    text.lines().filter_map(hook).collect()
}
