//! Has a coding agent or a bare model propose edits. It judges none of them.
//!
//! `command` runs an agent in a workshop, where it reaches only the proxy that holds the key,
//! through the `bridge`. `toolless` asks a model for replacements and makes them itself.
//! `review` runs an agent that sees only a brief, and can only object.

mod bridge;
mod command;
mod presets;
mod program;
mod review;
mod settings;
mod toolless;

use std::io;
use std::time::{Duration, SystemTime};

use bumpgate_check::Checked;
use bumpgate_core::{Edit, Location, Progress};
use bumpgate_host::Home;
use bumpgate_llm::Proxy;
pub use bumpgate_llm::{Protocol, fenced};

pub use crate::bridge::serve_if_asked;
use crate::command::Command;
pub use crate::review::Opinion;
pub use crate::settings::{KEY_VARIABLE, Settings, SettingsError};

pub struct Agent {
    name: String,
    mode: Mode,
    timeout: Duration,
}

enum Mode {
    Command(Command),
    Toolless(Proxy),
}

#[derive(Clone, Copy)]
pub struct Assignment<'a> {
    /// The commit to work on. Its check is the leave to run its code.
    pub checked: &'a Checked,
    /// With all outside text [`fenced`].
    pub brief: &'a str,
    /// Where the work is. A model with no tools sees only the code around these.
    pub places: &'a [Location],
}

#[derive(Debug)]
pub struct Proposal {
    /// Against the assignment's commit. Never empty.
    pub edits: Result<Vec<Edit>, Setback>,
    /// A choice that it leaves to a person. It is outside text.
    pub question: Option<String>,
}

#[derive(Debug)]
pub struct Setback {
    pub reason: String,
    /// Another attempt would end the same way, or cost as much time again.
    pub is_final: bool,
    /// The agent failed before it edited a file, as it does when its service is down.
    pub is_outage: bool,
}

impl Setback {
    fn passing(reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into().chars().take(MAX_REASON_CHARS).collect(),
            is_final: false,
            is_outage: false,
        }
    }

    fn lasting(reason: impl Into<String>) -> Self {
        Self {
            is_final: true,
            ..Self::passing(reason)
        }
    }
}

const MAX_REASON_CHARS: usize = 600;

impl From<Setback> for Proposal {
    fn from(setback: Setback) -> Self {
        Self {
            edits: Err(setback),
            question: None,
        }
    }
}

impl Agent {
    /// The model or the agent's program, and nothing else of its command, which may hold a secret.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// `None` for an agent with no endpoint.
    pub fn tokens_spent(&self) -> Option<u64> {
        self.proxy().map(Proxy::tokens_spent)
    }

    /// When to try again, if the model's quota is used up.
    pub fn quota_returns(&self) -> Option<SystemTime> {
        self.proxy()?.quota_returns()
    }

    fn proxy(&self) -> Option<&Proxy> {
        match &self.mode {
            Mode::Command(command) => command.proxy.as_ref(),
            Mode::Toolless(proxy) => Some(proxy),
        }
    }

    /// The error is bumpgate's own trouble with the machine, or Ctrl-C.
    pub fn attempt(
        &self,
        assignment: Assignment,
        home: &Home,
        progress: &dyn Progress,
    ) -> io::Result<Proposal> {
        match &self.mode {
            Mode::Command(command) => command.attempt(assignment, self.timeout, home, progress),
            Mode::Toolless(proxy) => toolless::attempt(proxy, &self.name, assignment, self.timeout),
        }
    }
}
