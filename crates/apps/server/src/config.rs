//! The operator's settings. Unlike a policy, no repository can edit them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bumpgate_forge::Kind;
use bumpgate_host::grants::{Grants, Reference};
use croner::Cron;
use globset::{Glob, GlobMatcher};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::run::{Chore, Task};
use crate::{Error, RepositoryName};

/// With one of these, a repository could act as bumpgate on every other.
const NEVER_GRANTED: [&str; 3] = [
    "BUMPGATE_DATABASE_URL",
    crate::web::TOKEN_VARIABLE,
    crate::web::WEBHOOK_VARIABLE,
];

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    pub(crate) url: Option<Address>,
    pub(crate) reconcile_every: Period,
    pub(crate) dead_after: Period,
    pub(crate) drain: Period,
    pub(crate) keep_days: Days,
    pub(crate) db_update: Times,
    pub(crate) model: Option<Model>,
    repository: Vec<Entry>,
    pub(crate) schedule: Vec<Schedule>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            url: None,
            reconcile_every: Period(Duration::from_mins(10)),
            dead_after: Period(Duration::from_mins(1)),
            drain: Period(Duration::from_mins(1)),
            keep_days: Days(90),
            db_update: Times("17 * * * *".parse().ok()),
            model: None,
            repository: Vec::new(),
            schedule: Vec::new(),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    name: Pattern,
    #[serde(default)]
    repair: bool,
    #[serde(default)]
    variables: Vec<Grantable>,
    #[serde(default)]
    paths: Vec<PathBuf>,
    #[serde(default)]
    network: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Schedule {
    pub(crate) run: Chore,
    pub(crate) repositories: Pattern,
    pub(crate) cron: Times,
    #[serde(default)]
    pub(crate) time_zone: Zone,
}

/// `Key` is a reference here, and the key itself on its way to a job.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Model<Key = Reference> {
    pub(crate) agent: Option<String>,
    pub(crate) endpoint: Option<String>,
    pub(crate) protocol: Option<String>,
    pub(crate) name: Option<String>,
    pub(crate) key: Option<Key>,
    pub(crate) max_tokens: Option<u64>,
}

impl Config {
    pub(crate) fn read(file: &Path) -> Result<Self, Error> {
        let text = fs_err::read_to_string(file)?;
        toml::from_str(&text).map_err(|error| {
            let before = &text[..error.span().map_or(0, |it| it.start)];
            Error::Config {
                place: format!("{}:{}", file.display(), before.matches('\n').count() + 1),
                reason: error.message().to_owned(),
            }
        })
    }

    fn entries<'a>(&'a self, name: &'a RepositoryName) -> impl Iterator<Item = &'a Entry> {
        self.repository.iter().filter(|it| it.name.matches(name))
    }

    /// With no entry, any repository is guarded whose webhook has the secret.
    pub(crate) fn guards(&self, name: &RepositoryName) -> bool {
        self.repository.is_empty() || self.entries(name).next().is_some()
    }

    /// Those that are guarded before any webhook has come.
    pub(crate) fn named(&self) -> impl Iterator<Item = RepositoryName> {
        let scheduled = self.schedule.iter().map(|it| &it.repositories);
        let patterns = self.repository.iter().map(|it| &it.name).chain(scheduled);
        let names = patterns.filter_map(|it| it.text().parse().ok());
        names.filter(|it| self.guards(it))
    }

    pub(crate) fn repairs(&self, name: &RepositoryName) -> bool {
        self.entries(name).any(|it| it.repair)
    }

    /// All that the matching entries give.
    pub(crate) fn grants(&self, name: &RepositoryName) -> Grants {
        let mut grants = Grants::default();
        for entry in self.entries(name) {
            (grants.variables).extend(entry.variables.iter().map(|it| it.0.clone()));
            grants.paths.extend_from_slice(&entry.paths);
            grants.network |= entry.network;
        }
        grants
    }

    pub(crate) fn time_zone(&self, name: &RepositoryName, task: &Task) -> Option<String> {
        let mut own = self
            .schedule
            .iter()
            .filter(|it| Task::Chore(it.run) == *task);
        let zone = &own.find(|it| it.repositories.matches(name))?.time_zone;
        zone.0.iana_name().map(str::to_owned)
    }

    pub(crate) fn link(&self, run: i64) -> Option<String> {
        self.url.as_ref().map(|it| format!("{}/runs/{run}", it.0))
    }
}

impl Schedule {
    /// As the records and the metrics name it.
    pub(crate) fn duty(&self) -> String {
        let times = self.cron.0.as_ref().map_or("never", Cron::as_str);
        let (chore, zone) = (
            self.run.as_str(),
            self.time_zone.0.iana_name().unwrap_or_default(),
        );
        format!("{chore} on {} at {times} {zone}", self.repositories.text())
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Grantable(String);

impl TryFrom<String> for Grantable {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let mut own = bumpgate_forge::VARIABLES.iter().chain(&NEVER_GRANTED);
        if own.any(|it| *it == name) {
            return Err(format!(
                "{name} is the server's own, and no repository may have it"
            ));
        }
        Ok(Self(name))
    }
}

/// A repository's name, in which `*` stands for any text.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Pattern(GlobMatcher);

impl Pattern {
    pub(crate) fn matches(&self, name: &RepositoryName) -> bool {
        self.0.is_match(name.to_string())
    }

    fn text(&self) -> &str {
        self.0.glob().glob()
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let text = text.to_ascii_lowercase();
        let names_a_forge = text
            .split_once(':')
            .is_some_and(|it| Kind::named(it.0).is_some());
        if !(text == "*" || (names_a_forge && text.contains('*'))) {
            text.parse::<RepositoryName>()?;
        }
        let glob = Glob::new(&text).map_err(|it| it.to_string())?;
        Ok(Self(glob.compile_matcher()))
    }
}

/// With no slash at its end.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Address(pub(crate) String);

impl TryFrom<String> for Address {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let url = Url::parse(&text).ok();
        let url = url.filter(|it| matches!(it.scheme(), "http" | "https") && it.path() == "/");
        let url =
            url.ok_or("expected an address with no path, such as https://bumpgate.example")?;
        Ok(Self(url.origin().ascii_serialization()))
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Period(pub(crate) Duration);

impl TryFrom<String> for Period {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let allowed = SignedDuration::from_secs(1)..=SignedDuration::from_hours(24 * 30);
        let length = text.parse().ok().filter(|it| allowed.contains(it));
        let length = length.ok_or("expected a time from \"1s\" to \"720h\", such as \"10m\"")?;
        Ok(Self(length.unsigned_abs()))
    }
}

#[derive(Deserialize)]
#[serde(try_from = "i64")]
pub(crate) struct Days(pub(crate) u32);

impl TryFrom<i64> for Days {
    type Error = &'static str;

    fn try_from(count: i64) -> Result<Self, Self::Error> {
        let days = count.try_into().ok().filter(|it| (1..=36_500).contains(it));
        days.map(Self)
            .ok_or("expected a number of days, from 1 to 36500")
    }
}

/// A cron expression, or `never`.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Times(Option<Cron>);

impl Times {
    pub(crate) fn after(&self, moment: Timestamp, zone: &Zone) -> Option<Timestamp> {
        let moment = moment.to_zoned_datetime(zone.0.clone());
        let next = self.0.as_ref()?.find_next_occurrence(&moment, false);
        next.ok().map(|it| it.timestamp())
    }
}

impl TryFrom<String> for Times {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let cron = (text != "never").then(|| text.parse()).transpose();
        cron.map(Self).map_err(|error| {
            format!("expected a cron expression such as \"0 6 * * mon\", or \"never\": {error}")
        })
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Zone(TimeZone);

impl Default for Zone {
    fn default() -> Self {
        Self(TimeZone::UTC)
    }
}

impl TryFrom<String> for Zone {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let zone = TimeZone::get(&name).map(Self);
        zone.map_err(|_| format!("this machine knows no time zone `{name}`; one is Europe/Berlin"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Config, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs_err::write(&file, text).unwrap();
        Config::read(file.path()).map_err(|it| it.to_string())
    }

    #[test]
    fn a_repository_gets_what_its_entries_grant_and_no_more() {
        let config = read(
            "\u{feff}[[repository]]\r\nname = 'gitea:Acme/*'\r\nvariables = ['MIRROR']\r\n\
             [[repository]]\r\nname = 'gitea:acme/web'\r\nvariables = ['HOOK']\r\nnetwork = true\r\n",
        );
        let config = config.unwrap();
        let [web, api, other] = ["gitea:acme/web", "gitea:acme/api", "github:acme/web"]
            .map(|it| it.parse::<RepositoryName>().unwrap());
        assert_eq!(config.grants(&web).variables, ["MIRROR", "HOOK"]);
        assert_eq!(config.grants(&api).variables, ["MIRROR"]);
        assert!(config.grants(&web).network && !config.grants(&api).network);
        assert!(config.guards(&api) && !config.guards(&other));
        assert_eq!(config.named().collect::<Vec<_>>(), [web]);
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for (text, expected) in [
            ("\ndead_after = '0s'", ":2: expected a time"),
            (
                "[[repository]]\nname = 'acme/*'",
                ":2: `acme/*` is not a repository",
            ),
            (
                "[[repository]]\nname = '*'\nvariables = ['GITEA_TOKEN']",
                ":3: GITEA_TOKEN is the",
            ),
            (
                "[model]\nkey = 'hunter2'",
                ":2: a secret is written as a reference",
            ),
            ("db_update = 'hourly'", ":1: expected a cron"),
            ("urll = 1", ":1: unknown field `urll`"),
        ] {
            let error = read(text).err().unwrap();
            assert!(
                error.contains(expected) && !error.contains("hunter2"),
                "{error}"
            );
        }
    }

    #[test]
    fn a_schedule_keeps_its_local_hour_when_the_clocks_change() {
        let times = Times::try_from("0 9 * * *".to_owned()).unwrap();
        let zone = Zone::try_from("Europe/Berlin".to_owned()).unwrap();
        let first = times
            .after("2027-03-27T00:00Z".parse().unwrap(), &zone)
            .unwrap();
        let both = [first, times.after(first, &zone).unwrap()].map(|it| it.to_string());
        assert_eq!(both, ["2027-03-27T08:00:00Z", "2027-03-28T07:00:00Z"]);
    }
}
