//! The registries and logins of npm, pnpm, Yarn and bun, all in the keys of `.npmrc`.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use bumpgate_host::http::Credential;
use bumpgate_host::program;
use bumpgate_lockfiles::syntax::{Node, toml, yaml};
use url::Url;

use crate::settings::{SettingsFile, address};
use crate::{Client, Environment, Error, Project};

pub(super) struct Npmrc {
    values: BTreeMap<String, String>,
}

impl Npmrc {
    /// From the strongest source to the weakest: variables, the project, the user, the machine.
    pub(super) fn read(environment: &Environment, project: &Project<'_>) -> Result<Self, Error> {
        let mut npmrc = Self {
            values: BTreeMap::new(),
        };
        for (name, value) in environment.starting_with("NPM_CONFIG_") {
            let key = if name.starts_with("//") {
                name.to_owned()
            } else {
                name.to_lowercase()
            };
            npmrc.set(&key, value);
        }
        let in_project =
            |name| SettingsFile::in_tree(project.tip, &project.lockfile.parent().child(name));
        let in_both = |name| {
            Ok::<_, Error>(
                [
                    in_project(name)?,
                    SettingsFile::on_disk(environment.in_home(name))?,
                ]
                .into_iter()
                .flatten(),
            )
        };
        match project.lockfile.file_name() {
            "yarn.lock" => {
                for variable in ["YARN_NPM_REGISTRY_SERVER", "YARN_REGISTRY"] {
                    npmrc.set("registry", environment.get(variable).unwrap_or_default());
                }
                for file in in_both(".yarnrc.yml")? {
                    npmrc.add_berry(environment, &file.parse(yaml::parse)?);
                }
                for file in in_both(".yarnrc")? {
                    npmrc.add_lines(environment, &file.text, ' ');
                }
            }
            "bun.lock" => {
                if let Some(file) = in_project("bunfig.toml")? {
                    npmrc.add_bun(environment, &file.parse(toml::parse)?["install"]);
                }
            }
            _ => {}
        }
        let named = |key| npmrc.values.get(key).map(std::path::PathBuf::from);
        let user = named("userconfig").or_else(|| environment.in_home(".npmrc"));
        let beside_node = || {
            Some(
                program::find("node")?
                    .canonicalize()
                    .ok()?
                    .ancestors()
                    .nth(2)?
                    .to_owned(),
            )
        };
        let global = named("globalconfig")
            .or_else(|| Some(named("prefix").or_else(beside_node)?.join("etc/npmrc")));
        for file in [
            in_project(".npmrc")?,
            SettingsFile::on_disk(user)?,
            SettingsFile::on_disk(global)?,
        ]
        .iter()
        .flatten()
        {
            npmrc.add_lines(environment, &file.text, '=');
        }
        Ok(npmrc)
    }

    /// As the settings write it, which may be with a login.
    pub(super) fn registry(&self, name: &str) -> Result<Option<Url>, Error> {
        let scope = name.split_once('/').map(|it| format!("{}:registry", it.0));
        let text = scope
            .and_then(|it| self.values.get(&it))
            .or(self.values.get("registry"));
        text.map(|it| address("npm's settings", it)).transpose()
    }

    /// The login whose key is the longest start of this address.
    pub(super) fn credential(&self, url: &Url) -> Option<Credential> {
        let place = format!(
            "//{}/",
            url[url::Position::BeforeHost..url::Position::AfterPath].trim_end_matches('/')
        );
        let ends = place
            .rmatch_indices('/')
            .map(|it| it.0)
            .filter(|&end| end > 1);
        let login = |prefix: &str| {
            let value = |key| self.values.get(&format!("{prefix}:{key}"));
            let password =
                || String::from_utf8(BASE64_STANDARD.decode(value("_password")?).ok()?).ok();
            let token = value("_authToken").cloned().map(Credential::Bearer);
            token
                .or_else(|| Some(Credential::Verbatim(format!("Basic {}", value("_auth")?))))
                .or_else(|| {
                    Some(Credential::Basic {
                        user: value("username")?.clone(),
                        password: password()?,
                    })
                })
        };
        let registries = self.values.iter().filter(|it| it.0.ends_with("registry"));
        let mut registries = registries
            .filter_map(|it| Url::parse(it.1).ok())
            .filter(|it| it.origin() == url.origin());
        let keyed = ends
            .flat_map(|end| [&place[..=end], &place[..end]])
            .find_map(login);
        keyed.or_else(|| registries.find_map(|it| Credential::in_url(&it)))
    }

    fn set(&mut self, key: &str, value: &str) {
        if !value.is_empty() {
            self.values
                .entry(key.to_owned())
                .or_insert_with(|| value.to_owned());
        }
    }

    /// In one file, the last line for a key wins.
    fn add_lines(&mut self, environment: &Environment, text: &str, separator: char) {
        let bare = |text: &str| environment.expand(text.trim().trim_matches(['"', '\'']));
        for line in text
            .rsplit(['\r', '\n'])
            .map(str::trim)
            .filter(|it| !it.starts_with(['#', ';']))
        {
            if let Some((key, value)) = line.split_once(separator) {
                let uncommented = value
                    .split(" #")
                    .next()
                    .and_then(|it| it.split(" ;").next());
                self.set(&bare(key), &bare(uncommented.unwrap_or(value)));
            }
        }
    }

    fn add_registry(
        &mut self,
        environment: &Environment,
        key: &str,
        server: Option<&str>,
        token: Option<&str>,
    ) {
        self.set(key, &environment.expand(server.unwrap_or_default()));
        // A token belongs to the server beside it, even where another setting outranks that server.
        let in_use = || {
            self.values
                .get(key)
                .or(self.values.get("registry"))
                .cloned()
        };
        let server = server.map(|it| environment.expand(it)).or_else(in_use);
        if let Some((server, token)) = server.zip(token) {
            self.add_token(environment, &server, token);
        }
    }

    fn add_token(&mut self, environment: &Environment, server: &str, token: &str) {
        let place = server
            .split_once("//")
            .map_or(server, |it| it.1)
            .trim_end_matches('/');
        self.set(
            &format!("//{place}/:_authToken"),
            &environment.expand(token),
        );
    }

    fn add_berry(&mut self, environment: &Environment, root: &Node) {
        for (server, node) in root["npmRegistries"].entries() {
            self.add_token(
                environment,
                server,
                node["npmAuthToken"].as_str().unwrap_or_default(),
            );
        }
        let scopes = root["npmScopes"]
            .entries()
            .map(|(scope, node)| (format!("@{scope}:registry"), node));
        for (key, node) in std::iter::once(("registry".to_owned(), root)).chain(scopes) {
            self.add_registry(
                environment,
                &key,
                node["npmRegistryServer"].as_str(),
                node["npmAuthToken"].as_str(),
            );
        }
    }

    fn add_bun(&mut self, environment: &Environment, install: &Node) {
        let scopes = install["scopes"]
            .entries()
            .map(|(scope, node)| (format!("@{}:registry", scope.trim_start_matches('@')), node));
        for (key, node) in
            std::iter::once(("registry".to_owned(), &install["registry"])).chain(scopes)
        {
            let token = node["token"].as_str().map(|it| {
                it.strip_prefix('$')
                    .and_then(|name| environment.get(name))
                    .unwrap_or(it)
            });
            self.add_registry(
                environment,
                &key,
                node.as_str().or(node["url"].as_str()),
                token,
            );
        }
    }
}

/// The registry that npm uses when nothing is configured. Lockfiles name it to mean "the default".
pub(super) fn built_in(client: &Client) -> Option<Url> {
    let arguments = [
        "config",
        "get",
        "registry",
        "--userconfig=/dev/null",
        "--globalconfig=/nonexistent",
        "--update-notifier=false",
    ];
    client.built_in("npm", || {
        client.ask_unconfigured("npm", &arguments, "NPM_CONFIG_")
    })
}
