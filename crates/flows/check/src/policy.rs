//! `bumpgate.toml`. Each stage defines its own section; this is the whole.

use bumpgate_audit::AuditPolicy;
use bumpgate_core::{Files, PathPattern, RepoPath};
use bumpgate_ledger::{Risk, Trust};
use bumpgate_lockfiles::read_text;
use bumpgate_verify::{Checks, SandboxPolicy};
use serde::Deserialize;

use crate::effects::Adjustment;
use crate::waiver::Waiver;
use crate::{Automatic, Error};

pub(crate) const POLICY_FILE: &str = "bumpgate.toml";

pub(crate) fn path() -> RepoPath {
    RepoPath::root().child(POLICY_FILE)
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Policy {
    pub(crate) report_only: bool,
    pub(crate) checks: Option<Checks>,
    pub(crate) sandbox: SandboxPolicy,
    pub(crate) audit: AuditPolicy,
    pub(crate) render: bumpgate_render::Settings,
    pub(crate) effect: Vec<Adjustment>,
    pub(crate) waive: Vec<Waiver>,
    protected: Vec<Protected>,
    pub(crate) proof: Trust,
    pub(crate) land: Automatic,
    /// Read only so that a mistake in it is found here too.
    #[serde(rename = "watch")]
    _watch: bumpgate_watchlist::Watchlist,
    pub(crate) specs: crate::specs::Settings,
    pub(crate) areas: bumpgate_shape::Areas,
    pub(crate) budget: bumpgate_shape::Budget,
    pub(crate) new_dependencies: bumpgate_shape::NewDependencies,
    pub(crate) tracker: bumpgate_tracker::Settings,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Protected {
    paths: Vec<PathPattern>,
    risk: Risk,
}

impl Policy {
    /// `target` names the branch that `files` are the tip of.
    pub(crate) fn read(files: &dyn Files, target: &str) -> Result<Self, Error> {
        let error = |line: Option<(usize, &str)>, reason: &str| Error::Policy {
            place: line.map_or(POLICY_FILE.to_owned(), |(number, _)| {
                format!("{POLICY_FILE}:{number}")
            }),
            target: target.to_owned(),
            reason: reason.trim().to_owned(),
            source_line: line.map(|(_, text)| text.to_owned()),
        };
        let text = read_text(files, &path()).map_err(|problem| error(None, &problem.reason))?;
        let text = text.unwrap_or_default();
        toml::from_str(&text).map_err(|invalid| {
            let index = invalid
                .span()
                .map(|span| text[..span.start].matches('\n').count());
            let line = index.map(|index| (index + 1, text.lines().nth(index).unwrap_or_default()));
            error(line, invalid.message())
        })
    }

    /// Each declared command, after its directory.
    pub(crate) fn check_commands(&self) -> Vec<(RepoPath, String)> {
        let checks = self.checks.iter().flat_map(Checks::commands);
        checks
            .map(|check| (check.directory.clone(), check.command.clone()))
            .collect()
    }

    /// The highest that `[[protected]]` gives it. A pattern that names a directory protects what
    /// is in it.
    pub(crate) fn risk_of(&self, path: &RepoPath) -> Option<Risk> {
        let entries = self.protected.iter();
        let covering = entries.filter(|entry| entry.paths.iter().any(|it| it.covers(path)));
        covering.map(|entry| entry.risk).max()
    }
}
