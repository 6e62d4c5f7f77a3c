//! The `[checks]` and `[sandbox]` sections of the policy.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fmt};

use bumpgate_core::{PackageId, RepoPath};
use bumpgate_host::clock::TomlDate;
use bumpgate_host::grants::Reach;
use bumpgate_toolchains::Check;
use jiff::SignedDuration;
use jiff::civil::Date;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

/// In the order of the file, which is the order that they run in.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(from = "BTreeMap<Spanned<String>, Declared>")]
#[schemars(with = "BTreeMap<String, Declared>")]
pub struct Checks(pub(crate) Vec<(String, Declared)>);

/// The key of the command that runs before the checks, and is not one.
pub(crate) const SETUP: &str = "setup";

const NOT_BLANK: &str = r"\S";

#[derive(Debug)]
pub(crate) enum Declared {
    Run(Check),
    /// The result of the team's own CI job of this name.
    Forge(String),
    NotApplicable(String),
    Waived {
        until: Date,
        reason: String,
    },
}

impl Checks {
    /// Those of the checks, and of `setup`.
    pub fn commands(&self) -> impl Iterator<Item = &Check> {
        self.0.iter().filter_map(|(_, declared)| match declared {
            Declared::Run(check) => Some(check),
            _ => None,
        })
    }

    pub(crate) fn runs(&self) -> impl Iterator<Item = &Check> {
        self.commands().filter(|check| check.name != SETUP)
    }

    pub(crate) fn setup(&self) -> Option<&Check> {
        self.commands().find(|check| check.name == SETUP)
    }

    /// Each `forge_check`, with the name of its job. Their results are not this stage's to find.
    pub fn of_ci(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().filter_map(|(name, declared)| match declared {
            Declared::Forge(job) => Some((name.as_str(), job.as_str())),
            _ => None,
        })
    }

    pub(crate) fn leave_tests_to_ci(&self) -> bool {
        let mut names = self.of_ci().map(|it| it.0);
        names.any(|name| Check::new(name, "", &RepoPath::root()).may_run_tests())
    }

    /// `setup` alone leaves the checks to detection.
    pub fn replace_detection(&self) -> bool {
        !matches!(self.0.as_slice(), [(name, _)] if name == SETUP)
    }
}

impl From<BTreeMap<Spanned<String>, Declared>> for Checks {
    fn from(table: BTreeMap<Spanned<String>, Declared>) -> Self {
        let mut entries: Vec<_> = table.into_iter().collect();
        entries.sort_by_key(|(name, _)| name.span().start);
        let named = |(name, mut declared): (Spanned<String>, Declared)| {
            if let Declared::Run(check) = &mut declared {
                check.name.clone_from(name.get_ref());
            }
            (name.into_inner(), declared)
        };
        Self(entries.into_iter().map(named).collect())
    }
}

/// A check has exactly one of `run`, `forge_check`, `not_applicable` and `waived_until`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend(
    "oneOf" = [
        { "required": ["run"] }, { "required": ["forge_check"] },
        { "required": ["not_applicable"] }, { "required": ["waived_until"] },
    ],
    "dependencies" = {
        "dir": ["run"], "env": ["run"], "timeout": ["run"], "network": ["run"],
        "waived_until": ["reason"], "reason": ["waived_until"],
    },
))]
struct Table {
    /// A command for `sh -c`. A bare string in place of the table is the same.
    #[schemars(pattern(NOT_BLANK))]
    run: Option<String>,
    /// The command's directory in the repository.
    #[schemars(extend("default" = "."))]
    dir: Option<RepoPath>,
    /// Its variables. It inherits none.
    env: Option<BTreeMap<String, String>>,
    /// How long it may take, such as `"90s"` or `"1h"`.
    #[schemars(pattern("[0-9]"), extend("default" = format!("{}m", Check::DEFAULT_TIMEOUT.as_secs() / 60)))]
    timeout: Option<String>,
    /// Gives it the host's network.
    #[schemars(extend("default" = false))]
    network: Option<bool>,
    /// The name of a job of your own CI, whose result stands for this check and is reported as such.
    #[schemars(pattern(NOT_BLANK))]
    forge_check: Option<String>,
    /// Why the project has no such check.
    #[schemars(pattern(NOT_BLANK))]
    not_applicable: Option<String>,
    /// The check is not run until this day ends, in UTC. Afterwards the verdict is `inconclusive`.
    waived_until: Option<TomlDate>,
    /// Why it is waived.
    #[schemars(pattern(NOT_BLANK))]
    reason: Option<String>,
}

impl Table {
    fn validate(self) -> Result<Declared, String> {
        let filled = |text: String, what: &str| match text.trim() {
            "" => Err(format!("{what} is blank")),
            _ => Ok(text),
        };
        let tunes_a_command = self.dir.is_some()
            || self.env.is_some()
            || self.timeout.is_some()
            || self.network.is_some();
        match (
            self.run,
            self.forge_check,
            self.not_applicable,
            self.waived_until,
            self.reason,
        ) {
            (Some(command), None, None, None, None) => {
                let mut check = Check::new(
                    "",
                    filled(command, "the command")?,
                    &self.dir.unwrap_or_default(),
                );
                check.env = self.env.unwrap_or_default();
                check.network = self.network.unwrap_or_default();
                if check.network {
                    admit_network()?;
                }
                if let Some(text) = self.timeout {
                    check.timeout = timeout(&text)?;
                }
                Ok(Declared::Run(check))
            }
            (None, ..) if tunes_a_command => {
                Err("`dir`, `env`, `timeout` and `network` need `run`".to_owned())
            }
            (None, Some(name), None, None, None) => filled(name, "the name").map(Declared::Forge),
            (None, None, Some(reason), None, None) => {
                filled(reason, "the reason").map(Declared::NotApplicable)
            }
            (None, None, None, Some(TomlDate(until)), Some(reason)) => Ok(Declared::Waived {
                until,
                reason: filled(reason, "the reason")?,
            }),
            _ => Err(
                "a check needs exactly one of `run`, `forge_check`, `not_applicable`, \
                      or `waived_until` with a `reason`"
                    .to_owned(),
            ),
        }
    }
}

fn timeout(text: &str) -> Result<Duration, String> {
    let duration = text
        .parse::<SignedDuration>()
        .ok()
        .filter(SignedDuration::is_positive);
    let duration = duration.map(SignedDuration::unsigned_abs);
    duration.ok_or_else(|| format!("`{text}` is not a timeout, such as \"90s\" or \"20m\""))
}

impl JsonSchema for Declared {
    fn schema_name() -> Cow<'static, str> {
        "Check".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let command = json_schema!({ "title": "command", "type": "string", "pattern": NOT_BLANK });
        json_schema!({ "anyOf": [command, generator.subschema_for::<Table>()] })
    }
}

/// By hand, because an untagged enum would hide which key is mistyped.
impl<'de> Deserialize<'de> for Declared {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct CommandOrTable;

        impl<'de> Visitor<'de> for CommandOrTable {
            type Value = Declared;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a command, or a table such as { run = \"make test\" }")
            }

            fn visit_str<E: de::Error>(self, command: &str) -> Result<Declared, E> {
                let table = Table {
                    run: Some(command.to_owned()),
                    ..Table::default()
                };
                table.validate().map_err(E::custom)
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Declared, A::Error> {
                let table = Table::deserialize(MapAccessDeserializer::new(map))?;
                table.validate().map_err(de::Error::custom)
            }
        }

        deserializer.deserialize_any(CommandOrTable)
    }
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SandboxPolicy {
    /// The packages whose install scripts may use the network. Naming any crate gives it to the
    /// whole of `cargo test --no-run`, since build scripts cannot be run one by one.
    #[serde(deserialize_with = "downloads")]
    pub(crate) downloads: Vec<PackageId>,
    /// More paths that checks may read, each from `/` or `~/`. One that ends in `bin` joins `PATH`.
    read: Vec<ReadablePath>,
}

impl SandboxPolicy {
    pub(crate) fn readable(&self) -> Vec<PathBuf> {
        self.read.iter().map(|path| path.0.clone()).collect()
    }
}

fn admit_network() -> Result<(), String> {
    (Reach::from_env().admit_network()).map_err(|it| it.to_string())
}

fn downloads<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<PackageId>, D::Error> {
    let packages = Vec::deserialize(deserializer)?;
    if !packages.is_empty() {
        admit_network().map_err(serde::de::Error::custom)?;
    }
    Ok(packages)
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", extend("pattern" = "^~?/"))]
struct ReadablePath(PathBuf);

impl TryFrom<String> for ReadablePath {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let path = match (text.strip_prefix("~/"), env::home_dir()) {
            (Some(rest), Some(home)) => home.join(rest),
            _ if text.starts_with('/') => text.into(),
            _ => return Err(format!("`{text}` must start with `/` or `~/`")),
        };
        (Reach::from_env().admit_path(&path)).map_err(|it| it.to_string())?;
        Ok(Self(path))
    }
}
