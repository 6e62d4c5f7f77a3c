//! Which indexes a Python project's installer would use.

use bumpgate_core::{Files, RepoPath};
use url::Url;

use super::gatherer::Gatherer;
use crate::netrc::Netrc;
use crate::{Client, Environment, Error};

/// No address here holds a credential.
#[derive(Clone, Debug, Default)]
pub struct Indexes {
    /// `None` leaves the choice to the package manager.
    pub default: Option<Url>,
    /// Asked before the default, in this order.
    pub extra: Vec<Url>,
    /// Asked only for the packages that are pinned to them.
    pub explicit: Vec<Url>,
    pub find_links: Vec<String>,
    pub no_index: bool,
    pub insecure_hosts: Vec<String>,
    pub(super) logins: Netrc,
}

impl Indexes {
    /// The requirements file's options and uv's settings, or pip's where uv has none.
    pub fn configured(
        tip: &dyn Files,
        project_directory: &RepoPath,
        requirement_options: &[(String, Option<String>)],
    ) -> Result<Self, Error> {
        Self::configured_in(
            &Environment::current(),
            tip,
            project_directory,
            requirement_options,
        )
    }

    pub fn configured_in(
        environment: &Environment,
        tip: &dyn Files,
        project_directory: &RepoPath,
        requirement_options: &[(String, Option<String>)],
    ) -> Result<Self, Error> {
        let indexes = Self::default();
        let mut gathered = Gatherer {
            environment,
            indexes,
        };
        // The last `--index-url` of a file wins, and here the first one does.
        let (defaults, others): (Vec<_>, _) = requirement_options
            .iter()
            .partition(|it| it.0 == "--index-url");
        for (flag, value) in defaults.into_iter().rev().chain(others) {
            let value = environment.expand(value.as_deref().unwrap_or("true"));
            gathered.option(
                "the requirements file",
                flag.trim_start_matches('-'),
                &value,
            )?;
        }
        let before = gathered.indexes.size();
        gathered.uv_variables()?;
        gathered.project(tip, project_directory)?;
        gathered.uv_files()?;
        if gathered.indexes.size() == before {
            gathered.pip()?;
        }
        gathered.indexes.logins.add_users_file(environment)?;
        Ok(gathered.indexes)
    }

    /// Every credential, each bound to its own host.
    pub fn netrc(&self) -> String {
        self.logins.text()
    }

    /// The configured default, else the one that is built into uv or pip.
    pub fn default_index(&self, client: &Client) -> Result<Url, Error> {
        match &self.default {
            Some(url) => Ok(url.clone()),
            None => built_in(client).ok_or_else(|| {
                Error::settings(
                    "pypi",
                    "no index is configured, and neither uv nor pip is installed",
                )
            }),
        }
    }

    fn size(&self) -> usize {
        let switches = usize::from(self.default.is_some()) + usize::from(self.no_index);
        switches + self.extra.len() + self.find_links.len()
    }
}

pub(super) fn built_in(client: &Client) -> Option<Url> {
    client.built_in("pypi", || {
        let uv = [
            "pip",
            "compile",
            "--no-config",
            "--emit-index-url",
            "--offline",
            "--quiet",
            "--no-header",
            "-",
        ];
        let pip = [
            "-I",
            "-c",
            "from pip._internal.models.index import PyPI; print(PyPI.simple_url)",
        ];
        let from_uv = client.ask_unconfigured("uv", &uv, "UV_");
        let from_uv = from_uv.and_then(|it| Some(it.strip_prefix("--index-url ")?.to_owned()));
        from_uv.or_else(|| client.ask("python3", &pip))
    })
}
