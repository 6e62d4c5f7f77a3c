//! The ignores of an `osv-scanner.toml`, which apply to the dependency files beside it.

use bumpgate_advisories::Covered;
use bumpgate_core::{AdvisorySummary, Files, PackageName, RepoPath};
use bumpgate_host::clock;
use bumpgate_lockfiles::syntax::Lines;
use bumpgate_lockfiles::{Package, Problem, read_text};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use regex::Regex;
use serde::Deserialize;
use serde::de::IgnoredAny;

pub(crate) const FILE: &str = "osv-scanner.toml";

/// An unknown key is refused, as osv-scanner refuses it: a mistyped `name` would ignore everything.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Ignores {
    #[serde(rename = "IgnoredVulns", alias = "ignoredVulns")]
    advisories: Vec<IgnoredAdvisory>,
    #[serde(rename = "PackageOverrides", alias = "packageOverrides")]
    packages: Vec<Override>,
    #[serde(rename = "GoVersionOverride")]
    _go_version: IgnoredAny,
    #[serde(rename = "ScanGoModVersion")]
    _scan_go_version: IgnoredAny,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct IgnoredAdvisory {
    #[serde(alias = "ID", alias = "Id")]
    id: String,
    #[serde(rename = "ignoreUntil", alias = "IgnoreUntil")]
    until: Option<Deadline>,
    #[serde(default, rename = "reason", alias = "Reason")]
    _reason: IgnoredAny,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "WrittenOverride")]
struct Override {
    written: WrittenOverride,
    pattern: Option<Regex>,
}

/// A field that is left empty matches every package.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct WrittenOverride {
    name: String,
    name_is_regex: bool,
    version: String,
    ecosystem: String,
    group: String,
    ignore: bool,
    vulnerability: Switch,
    effective_until: Option<Deadline>,
    #[serde(rename = "license")]
    _license: IgnoredAny,
    #[serde(rename = "reason")]
    _reason: IgnoredAny,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Switch {
    ignore: bool,
}

/// A date or time without an offset is in UTC, so that it passes at once on every machine.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
struct Deadline(Timestamp);

impl TryFrom<toml::Value> for Deadline {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let text = value.as_str().map_or_else(
            || value.as_datetime().map(ToString::to_string),
            |it| Some(it.to_owned()),
        );
        let text = text.unwrap_or_default();
        let in_utc = |_| TimeZone::UTC.to_timestamp(text.parse::<DateTime>()?);
        (text.parse().or_else(in_utc).map(Self)).map_err(|_| "expected a date, such as 2027-03-01")
    }
}

impl TryFrom<WrittenOverride> for Override {
    type Error = String;

    fn try_from(written: WrittenOverride) -> Result<Self, String> {
        let is_pattern = written.name_is_regex && !written.name.is_empty();
        let pattern = is_pattern.then(|| Regex::new(&format!("^(?:{})$", written.name)));
        match pattern.transpose() {
            Ok(pattern) => Ok(Self { written, pattern }),
            Err(_) => Err(format!("`{}` is not a regular expression", written.name)),
        }
    }
}

fn is_in_force(until: Option<Deadline>) -> bool {
    until.is_none_or(|until| clock::now() < until.0)
}

impl Ignores {
    pub(crate) fn beside(files: &dyn Files, lockfile: &RepoPath) -> Result<Self, Problem> {
        let path = lockfile.parent().child(FILE);
        let Some(text) = read_text(files, &path)? else {
            return Ok(Self::default());
        };
        toml::from_str(&text).map_err(|error| {
            let line = error.span().map(|span| Lines::new(&text).at(span.start));
            let remedy = "correct it; until then nothing in it is ignored";
            Problem::new(&path, line, error.message(), remedy)
        })
    }

    pub(crate) fn cover_package(&self, package: &Package) -> bool {
        self.packages.iter().any(|it| it.covers(package))
    }

    /// Ignoring an id ignores its aliases.
    pub(crate) fn cover_advisory(&self, advisory: &AdvisorySummary) -> bool {
        self.naming(advisory).any(|it| is_in_force(it.until))
    }

    /// The remark for an advisory that is reported again because its ignore ran out.
    pub(crate) fn lapse(&self, advisory: &AdvisorySummary) -> Option<String> {
        let until = self.naming(advisory).find_map(|it| it.until)?;
        let date = TimeZone::UTC.to_datetime(until.0).date();
        Some(format!("; {FILE} ignored it until {date}"))
    }

    fn naming(&self, advisory: &AdvisorySummary) -> impl Iterator<Item = &IgnoredAdvisory> {
        (self.advisories.iter()).filter(|it| advisory.ids().any(|id| id == it.id))
    }
}

impl Override {
    fn covers(&self, package: &Package) -> bool {
        let (rule, id) = (&self.written, &package.id);
        let is_named = match &self.pattern {
            Some(pattern) => pattern.is_match(id.name.as_str()),
            None => rule.name.is_empty() || PackageName::new(id.ecosystem, &rule.name) == id.name,
        };
        let ecosystem = Covered::from_osv_name(&rule.ecosystem).map(Covered::ecosystem);
        // osv-scanner writes a Go module's version without its `v`.
        let version = package.pin.as_str().trim_start_matches('v');
        is_named
            && (rule.ignore || rule.vulnerability.ignore)
            && (rule.ecosystem.is_empty() || ecosystem == Some(id.ecosystem))
            && (rule.version.is_empty() || rule.version.trim_start_matches('v') == version)
            && (rule.group.is_empty() || matches!(&*rule.group, "dev" | "test") && package.dev)
            && is_in_force(rule.effective_until)
    }
}
