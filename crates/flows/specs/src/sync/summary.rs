use std::fmt;

use bumpgate_core::counted;
use bumpgate_report::printable;
use serde::{Deserialize, Serialize};

/// What one pass did. It displays as plain lines.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    /// The policy names one.
    pub has_tracker: bool,
    /// Another pass is writing, or may have been cut off in a write, so this one stopped.
    pub is_busy: bool,
    pub written: Vec<Written>,
    /// How many items were already as they should be.
    pub unchanged: usize,
    /// Each malformed spec, and each item that the tracker refused. The others were mirrored.
    pub problems: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Written {
    pub action: Action,
    /// `spec/NAME` or `update/NUMBER`.
    pub subject: String,
    /// The tracker's name for its issue, ticket or page.
    pub id: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Created,
    Updated,
    Drafted,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.has_tracker {
            return writeln!(f, "the policy of the default branch has no [tracker]");
        }
        for Written {
            action,
            subject,
            id,
        } in &self.written
        {
            let action = match action {
                Action::Created => "created",
                Action::Updated => "updated",
                Action::Drafted => "drafted",
            };
            writeln!(f, "{action}  {}", printable(&format!("{subject}  {id}")))?;
        }
        for problem in &self.problems {
            writeln!(f, "problem  {}", printable(problem))?;
        }
        if self.is_busy {
            return writeln!(
                f,
                "another sync has the turn to write: run again in a few minutes"
            );
        }
        let written = counted(self.written.len(), "item");
        writeln!(f, "{written} written, {} up to date", self.unchanged)
    }
}
