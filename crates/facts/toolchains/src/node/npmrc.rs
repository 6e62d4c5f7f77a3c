//! The user's npm settings, which pnpm, Yarn 1 and bun read too.

use std::path::PathBuf;
use std::{env, fs};

use regex::regex;

use super::Node;
use crate::manager::text;
use crate::{Environment, Side};

fn setting(name: &str) -> Option<PathBuf> {
    let variable = format!("npm_config_{name}");
    let value = env::var_os(&variable).or_else(|| env::var_os(variable.to_uppercase()));
    value.map(PathBuf::from)
}

pub(super) fn users_file() -> Option<PathBuf> {
    setting("userconfig").or_else(|| Some(env::home_dir()?.join(".npmrc")))
}

/// The target's files of this name, from the repository's root down to the project.
pub(super) fn trusted_text(side: &Side, name: &'static str) -> String {
    let directories = side.project.directory.ancestors();
    let mut texts: Vec<_> = directories
        .filter_map(|dir| text(side.tip, &dir.child(name)))
        .collect();
    texts.reverse();
    texts.join("\n")
}

/// Whether the project or the user sends a scope, such as `@corp`, to a registry of its own.
pub(crate) fn has_own_registry(side: &Side, scope: &str) -> bool {
    let users = users_file().and_then(|path| fs::read_to_string(path).ok());
    let projects = [".npmrc", ".yarnrc"].map(|name| trusted_text(side, name));
    let key = format!("{scope}:registry");
    users.iter().chain(&projects).any(|it| it.contains(&key))
}

/// The variables that settings refer to as `$NAME` or `${NAME…}`.
pub(super) fn variables(settings: &str) -> impl Iterator<Item = &str> {
    let references = regex!(r"\$\{?(\w+)").captures_iter(settings);
    references.filter_map(|found| Some(found.get(1)?.as_str()))
}

/// For a fetch: the settings, with the variables and files that they and `more` refer to.
pub(super) fn environment(node: &Node, side: &Side, more: &str) -> Environment {
    let user = users_file();
    let global = setting("globalconfig").unwrap_or_else(|| node.prefix().join("etc/npmrc"));
    let mut texts = vec![trusted_text(side, ".npmrc"), more.to_owned()];
    let files = user.iter().chain([&global]);
    texts.extend(files.filter_map(|path| fs::read_to_string(path).ok()));
    let texts = texts.join("\n");

    let mut environment = node.environment().inheriting(|name| {
        let is_setting = name.to_lowercase().starts_with("npm_config_");
        is_setting || (name != "HOME" && variables(&texts).any(|it| it == name))
    });
    let certificate = regex!(r#"(?i)(?:ca|cert|key)file(?:path)?"?\s*[=: ]\s*"?([^"\r\n]+)"#);
    for found in certificate.captures_iter(&texts) {
        environment = environment.reading_if_path(found[1].trim());
    }
    if let Some(user) = user {
        environment = environment
            .with("npm_config_userconfig", &user)
            .reading(user);
    }
    environment.reading(global)
}
