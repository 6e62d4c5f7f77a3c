//! Reads the settings of uv, pip, Poetry, PDM and Pipenv.

use std::path::PathBuf;

use bumpgate_core::{Files, RepoPath};
use bumpgate_host::http::Credential;
use serde::Deserialize;
use url::Url;

use super::Indexes;
use crate::environment::variable_part;
use crate::settings::{SettingsFile, address};
use crate::{Environment, Error};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Default,
    Extra,
    Explicit,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct UvSettings {
    index: Vec<Source>,
    index_url: Option<String>,
    extra_index_url: Vec<String>,
    find_links: Vec<String>,
    no_index: bool,
    #[serde(alias = "trusted-host")]
    allow_insecure_host: Vec<String>,
    pip: Option<Box<Self>>,
}

/// A named index, with the fields of every tool that has them.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Source {
    name: String,
    url: Option<String>,
    default: bool,
    explicit: bool,
    format: Option<String>,
    priority: Option<String>,
    verify_ssl: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sources {
    source: Vec<Source>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Pyproject {
    tool: Tools,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tools {
    uv: Option<UvSettings>,
    poetry: Sources,
    pdm: Sources,
}

/// Takes settings from the strongest source to the weakest.
pub(super) struct Gatherer<'a> {
    pub(super) environment: &'a Environment,
    pub(super) indexes: Indexes,
}

impl Gatherer<'_> {
    fn index(&mut self, origin: &str, role: Role, name: &str, text: &str) -> Result<Url, Error> {
        let Self {
            environment,
            indexes,
        } = self;
        let url = address(origin, &environment.expand(text))?;
        for tool in ["UV_INDEX", "POETRY_HTTP_BASIC"] {
            let variable =
                |part| environment.get(&format!("{tool}_{}_{part}", variable_part(name)));
            let [user, password] = ["USERNAME", "PASSWORD"].map(variable);
            let login = user.or(password).map(|_| Credential::Basic {
                user: user.unwrap_or_default().to_owned(),
                password: password.unwrap_or_default().to_owned(),
            });
            indexes.logins.add(&url, login);
        }
        let url = indexes.logins.take_from(url);
        match role {
            Role::Default => _ = indexes.default.get_or_insert_with(|| url.clone()),
            Role::Extra if indexes.extra.contains(&url) => {}
            Role::Extra => indexes.extra.push(url.clone()),
            Role::Explicit => indexes.explicit.push(url.clone()),
        }
        Ok(url)
    }

    fn find_links(&mut self, place: &str) {
        let url = Url::parse(place).map(|url| self.indexes.logins.take_from(url));
        let place = url.map_or_else(|_| place.to_owned(), String::from);
        self.indexes.find_links.push(place);
    }

    /// One of pip's long options, without its dashes.
    pub(super) fn option(&mut self, origin: &str, option: &str, values: &str) -> Result<(), Error> {
        for value in values.split_whitespace() {
            match option {
                "index-url" => _ = self.index(origin, Role::Default, "", value)?,
                "extra-index-url" => _ = self.index(origin, Role::Extra, "", value)?,
                "find-links" => self.find_links(value),
                "trusted-host" => self.indexes.insecure_hosts.push(value.to_owned()),
                "no-index" => {
                    self.indexes.no_index |=
                        ["1", "true", "yes", "on"].contains(&&*value.to_lowercase());
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn uv_variables(&mut self) -> Result<(), Error> {
        let environment = self.environment;
        let value = |variable| environment.get(variable).unwrap_or_default();
        for (variable, role) in [
            ("UV_DEFAULT_INDEX", Role::Default),
            ("UV_INDEX_URL", Role::Default),
            ("UV_INDEX", Role::Extra),
            ("UV_EXTRA_INDEX_URL", Role::Extra),
        ] {
            for entry in value(variable).split_whitespace() {
                let named = entry.split_once('=').filter(|it| !it.0.contains(':'));
                let (name, url) = named.unwrap_or(("", entry));
                self.index(variable, role, name, url)?;
            }
        }
        self.option(
            "UV_FIND_LINKS",
            "find-links",
            &value("UV_FIND_LINKS").replace(',', " "),
        )?;
        self.option(
            "UV_INSECURE_HOST",
            "trusted-host",
            value("UV_INSECURE_HOST"),
        )
    }

    /// uv takes the nearest directory that has its settings. The other tools look only in their own.
    pub(super) fn project(&mut self, tip: &dyn Files, project: &RepoPath) -> Result<(), Error> {
        for directory in project.ancestors() {
            let read = |name| SettingsFile::in_tree(tip, &directory.child(name));
            let pyproject = read("pyproject.toml")?;
            let tools = pyproject.as_ref().map(SettingsFile::toml::<Pyproject>);
            let tools = tools.transpose()?.unwrap_or_default().tool;
            let origin = directory.child("pyproject.toml").to_string();
            if directory == *project {
                self.sources(&origin, &tools.poetry.source, |_, source| {
                    match source.priority.as_deref() {
                        Some("explicit") => Role::Explicit,
                        Some("supplemental" | "secondary") => Role::Extra,
                        _ if tools.poetry.source.iter().any(|it| it.url.is_none()) => Role::Extra,
                        _ => Role::Default,
                    }
                })?;
                self.sources(&origin, &tools.pdm.source, |_, source| {
                    if source.name == "pypi" {
                        Role::Default
                    } else {
                        Role::Extra
                    }
                })?;
                if let Some(file) = read("Pipfile")? {
                    self.sources(
                        &file.origin,
                        &file.toml::<Sources>()?.source,
                        |position, _| {
                            if position == 0 {
                                Role::Default
                            } else {
                                Role::Explicit
                            }
                        },
                    )?;
                }
            }
            if let Some(file) = read("uv.toml")? {
                self.uv(&file.origin, &file.toml()?)?;
                // Indexes that `tool.uv.sources` names are read from the project in any case.
                let named = tools.uv.unwrap_or_default().index;
                return self.sources(&origin, &named, |_, _| Role::Explicit);
            }
            if let Some(settings) = tools.uv {
                return self.uv(&origin, &settings);
            }
        }
        Ok(())
    }

    fn sources(
        &mut self,
        origin: &str,
        sources: &[Source],
        role: impl Fn(usize, &Source) -> Role,
    ) -> Result<(), Error> {
        let mut has_default = false;
        for (position, source) in sources.iter().enumerate() {
            let Some(text) = &source.url else { continue };
            // A flat index, or one inside the repository, has no simple API to ask.
            if source.format.as_deref() == Some("flat") || !text.contains([':', '$']) {
                self.find_links(text);
                continue;
            }
            let role = match role(position, source) {
                Role::Default if std::mem::replace(&mut has_default, true) => Role::Extra,
                role => role,
            };
            let url = self.index(origin, role, &source.name, text)?;
            if source.verify_ssl == Some(false) {
                self.indexes
                    .insecure_hosts
                    .extend(url.host_str().map(str::to_owned));
            }
        }
        Ok(())
    }

    fn uv(&mut self, origin: &str, settings: &UvSettings) -> Result<(), Error> {
        self.sources(origin, &settings.index, |_, source| {
            match (source.default, source.explicit) {
                (true, _) => Role::Default,
                (_, true) => Role::Explicit,
                _ => Role::Extra,
            }
        })?;
        self.option(
            origin,
            "index-url",
            settings.index_url.as_deref().unwrap_or_default(),
        )?;
        self.option(
            origin,
            "extra-index-url",
            &settings.extra_index_url.join(" "),
        )?;
        for place in &settings.find_links {
            self.find_links(place);
        }
        self.indexes.no_index |= settings.no_index;
        self.indexes
            .insecure_hosts
            .extend_from_slice(&settings.allow_insecure_host);
        settings
            .pip
            .as_ref()
            .map_or(Ok(()), |pip| self.uv(origin, pip))
    }

    fn system_files(&self, relative: &str) -> Vec<Option<PathBuf>> {
        let directories = self
            .environment
            .get("XDG_CONFIG_DIRS")
            .unwrap_or("/etc/xdg");
        let path = |directory| Some(PathBuf::from(directory).join(relative));
        directories.split(':').map(path).collect()
    }

    pub(super) fn uv_files(&mut self) -> Result<(), Error> {
        let paths = match self.environment.path("UV_CONFIG_FILE") {
            Some(path) => vec![Some(path)],
            None if matches!(self.environment.get("UV_NO_CONFIG"), Some("1" | "true")) => {
                Vec::new()
            }
            None => [
                vec![self.environment.in_user_config("uv/uv.toml")],
                self.system_files("uv/uv.toml"),
                vec![Some("/etc/uv/uv.toml".into())],
            ]
            .concat(),
        };
        for path in paths {
            if let Some(file) = SettingsFile::on_disk(path)? {
                self.uv(&file.origin, &file.toml()?)?;
            }
        }
        Ok(())
    }

    /// pip takes each option whole from the strongest place that sets it.
    pub(super) fn pip(&mut self) -> Result<(), Error> {
        let environment = self.environment;
        let named = environment.path("PIP_CONFIG_FILE");
        let mut paths = vec![named.clone()];
        if named.as_ref().is_none_or(|it| !it.exists()) {
            paths.extend([
                environment.in_user_config("pip/pip.conf"),
                environment.in_home(".pip/pip.conf"),
            ]);
        }
        if named != Some("/dev/null".into()) {
            paths.push(Some("/etc/pip.conf".into()));
            paths.extend(self.system_files("pip/pip.conf"));
        }
        let files = paths
            .into_iter()
            .filter_map(|it| SettingsFile::on_disk(it).transpose());
        let files = files.collect::<Result<Vec<_>, _>>()?;
        for option in [
            "index-url",
            "extra-index-url",
            "find-links",
            "no-index",
            "trusted-host",
        ] {
            let variable = format!("PIP_{}", variable_part(option));
            let in_section = |wanted| {
                files.iter().find_map(|file| {
                    let mut entries = file.ini().into_iter();
                    let entry = entries.rfind(|(section, key, _)| {
                        *section == wanted && key.replace('_', "-") == option
                    });
                    Some((file.origin.clone(), entry?.2))
                })
            };
            let set = environment
                .get(&variable)
                .map(|it| (variable.clone(), it.to_owned()));
            if let Some((origin, value)) = set
                .or_else(|| in_section("install"))
                .or_else(|| in_section("global"))
            {
                self.option(&origin, option, &value)?;
            }
        }
        Ok(())
    }
}
