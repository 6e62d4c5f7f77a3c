//! `bumpgate.toml`. Each stage defines its own section; this is the whole.

mod schema;
#[cfg(test)]
mod tests;

use bumpgate_audit::AuditPolicy;
use bumpgate_core::{Files, PathPattern, RepoPath};
use bumpgate_ledger::{Risk, Trust};
use bumpgate_lockfiles::read_text;
use bumpgate_verify::{Checks, SandboxPolicy};
use schemars::JsonSchema;
use serde::Deserialize;

pub use self::schema::policy_schema;
use crate::effects::Adjustment;
use crate::waiver::Waiver;
use crate::{Automatic, Error};

pub(crate) const POLICY_FILE: &str = "bumpgate.toml";

pub(crate) fn path() -> RepoPath {
    RepoPath::root().child(POLICY_FILE)
}

/// bumpgate's policy, which is read from the tip of the branch that an update targets.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "bumpgate.toml")]
pub(crate) struct Policy {
    /// Makes `check` exit with 0 whatever its verdict. Nothing else takes that for a pass.
    pub(crate) report_only: bool,
    /// The commands that show that the project works, in the order that they run. They replace
    /// detection. The one named `setup` is no check, and runs before the others.
    pub(crate) checks: Option<Checks>,
    /// What dependency code may reach besides its own copy of the project.
    pub(crate) sandbox: SandboxPolicy,
    /// The waiting period, and where releases come from.
    pub(crate) audit: AuditPolicy,
    /// What only the Kubernetes clusters know, for rendering charts and manifests.
    pub(crate) render: bumpgate_render::Settings,
    /// Gives a rule another effect, or holds every change of a package. The last entry that
    /// matches a finding decides.
    pub(crate) effect: Vec<Adjustment>,
    /// Findings that are accepted until a date. Only this lifts a block.
    pub(crate) waive: Vec<Waiver>,
    /// Paths whose change always needs approval.
    protected: Vec<Protected>,
    /// Whose proofs and approvals count.
    pub(crate) proof: Trust,
    /// The pull requests that are merged with no person. Each change needs an entry that admits it.
    pub(crate) land: Automatic,
    // Read here too, so that `check` finds a mistake in it.
    /// The feeds that `watch` reads, and where their digests go.
    #[serde(rename = "watch")]
    _watch: bumpgate_watchlist::Watchlist,
    /// Whether changes need a spec.
    pub(crate) specs: crate::specs::Settings,
    /// The parts of the source, and which may import which.
    pub(crate) areas: bumpgate_shape::Areas,
    /// How large a change may be before it needs review.
    pub(crate) budget: bumpgate_shape::Budget,
    /// Whether a new package needs a written reason.
    pub(crate) new_dependencies: bumpgate_shape::NewDependencies,
    /// Where `spec sync` mirrors specs and held updates.
    pub(crate) tracker: bumpgate_tracker::Settings,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Protected {
    /// `*` stays within a directory and `**` crosses them. A pattern that matches a directory
    /// covers what is in it.
    paths: Vec<PathPattern>,
    /// A change of high risk needs one approval, and a critical one two.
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
        // TOML keeps a CR inside a command of several lines, where `sh` takes it for text.
        let text = text.unwrap_or_default().replace("\r\n", "\n");
        // A pattern that has lost a letter would protect nothing.
        let mut lines = (1..).zip(text.lines());
        if let Some(line) = lines.find(|it| it.1.contains(char::REPLACEMENT_CHARACTER)) {
            return Err(error(Some(line), "the file is not UTF-8: save it as that"));
        }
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
