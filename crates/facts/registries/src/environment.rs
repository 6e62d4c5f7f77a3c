use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use bumpgate_host::program;
use regex::{Captures, regex};

/// The variables that package managers take their settings from. It holds secrets.
#[derive(Clone, Default)]
pub struct Environment(BTreeMap<String, String>);

impl Environment {
    pub fn current() -> Self {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        Self(std::env::vars_os().filter_map(text).collect())
    }

    pub fn with(mut self, name: &str, value: impl Into<String>) -> Self {
        self.0.insert(name.to_owned(), value.into());
        self
    }

    /// Without the variables whose names start with `prefix`, in either case.
    pub fn without(&self, prefix: &str) -> Self {
        let mut rest = self.clone();
        rest.0
            .retain(|name, _| !name.to_ascii_uppercase().starts_with(prefix));
        rest
    }

    /// An empty variable counts as unset.
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0
            .get(name)
            .map(String::as_str)
            .filter(|it| !it.is_empty())
    }

    /// The rest of each name that starts with `prefix`, in either case, and its value.
    pub(crate) fn starting_with<'a>(
        &'a self,
        prefix: &'a str,
    ) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.iter().filter_map(move |(name, value)| {
            let (start, rest) = name.split_at_checked(prefix.len())?;
            start
                .eq_ignore_ascii_case(prefix)
                .then_some((rest, value.as_str()))
        })
    }

    pub(crate) fn path(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(PathBuf::from)
    }

    pub(crate) fn in_home(&self, relative: &str) -> Option<PathBuf> {
        Some(self.path("HOME")?.join(relative))
    }

    pub(crate) fn in_user_config(&self, relative: &str) -> Option<PathBuf> {
        let directory = self.path("XDG_CONFIG_HOME");
        Some(
            directory
                .or_else(|| self.in_home(".config"))?
                .join(relative),
        )
    }

    /// Fills in `${NAME}`, npm's `${NAME?}`, Yarn's `${NAME:-FALLBACK}` and Maven's `${env.NAME}`.
    pub(crate) fn expand(&self, text: &str) -> String {
        let variable = regex!(r"\$\{(?:env\.)?(\w+)(?:(\?|:?-)([^}]*))?\}");
        let fill = |found: &Captures| match self.0.get(&found[1]) {
            Some(value) => value.clone(),
            None if found.get(2).is_some() => found[3].to_owned(),
            None => found[0].to_owned(),
        };
        variable.replace_all(text, fill).into_owned()
    }

    /// One of the user's programs, away from every project's settings.
    pub(crate) fn command(&self, name: &str, arguments: &[&str]) -> Option<Command> {
        let mut command = program::command(program::find(name)?);
        command.args(arguments).env_clear().envs(&self.0);
        Some(command)
    }
}

/// `my-index` as it is spelled inside a variable's name.
pub(crate) fn variable_part(name: &str) -> String {
    let name = name.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    name.to_ascii_uppercase()
}
