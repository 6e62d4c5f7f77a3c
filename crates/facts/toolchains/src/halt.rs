use std::io;

use bumpgate_core::PackageId;
use bumpgate_lockfiles::Problem;
use regex::regex;

use crate::Output;

/// Why a project did not get as far as its checks.
#[derive(Debug)]
pub enum Halt {
    /// A step failed in a way that the tree can be blamed for.
    Failed(Output),
    Obstacle(Obstacle),
    /// bumpgate's own trouble, or Ctrl-C.
    Io(io::Error),
}

/// Something about the machine, the sandbox or a registry. It says nothing of the update.
#[derive(Clone, Debug)]
pub struct Obstacle {
    pub reason: String,
    pub next_step: String,
    /// What the step that met it printed.
    pub output: Option<String>,
}

impl Obstacle {
    pub fn new(reason: impl Into<String>, next_step: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            next_step: next_step.into(),
            output: None,
        }
    }

    pub fn showing(mut self, output: &Output) -> Self {
        self.output = Some(output.text.clone());
        self
    }

    pub fn missing_tool(tool: &str, remedy: &str) -> Self {
        Self::new(
            format!("the toolchain is missing: {tool} is not installed"),
            remedy,
        )
    }

    /// Checks would prove nothing about the version that the update names.
    pub fn not_as_locked(package: &str, locked: &str, installed: Option<&str>) -> Self {
        let installed = installed.unwrap_or("no version");
        Self::new(
            format!("{package} is locked at {locked}, but {installed} of it was installed"),
            "find the override, workspace or script that replaces it, or regenerate the lockfile",
        )
    }

    /// The weaker sandbox refuses sockets with an error that nothing else commonly gives.
    pub fn wanted_loopback(output: &Output) -> Option<Self> {
        let refused = regex!("(?i)EAFNOSUPPORT|address family not supported");
        refused.is_match(&output.text).then(|| {
            let reason = "it opens a socket, and the weaker sandbox has no loopback";
            let next_step = "install bubblewrap, whose sandbox has a private loopback";
            Self::new(reason, next_step).showing(output)
        })
    }

    /// For an install script that failed with `output`, if it failed for want of the network.
    pub fn wanted_download(package: &PackageId, output: &Output) -> Option<Self> {
        let no_network = regex!(
            "(?i)ENOTFOUND|EAI_AGAIN|ENETUNREACH|ECONNREFUSED|EAFNOSUPPORT|getaddrinfo\
             |fetch failed|could(n't| not) (resolve|connect)|name resolution|connection ?refused\
             |network is unreachable|name or service not known|failed to lookup address\
             |address family not supported|dns error|dial tcp"
        );
        no_network.is_match(&output.text).then(|| {
            let reason = format!(
                "the install script of {} needs a download, and the sandbox has no network",
                package.name
            );
            let next_step = format!(
                "to allow it, add `downloads = [\"{package}\"]` under [sandbox] in the target \
                 branch's bumpgate.toml"
            );
            Self::new(reason, next_step).showing(output)
        })
    }
}

impl From<Obstacle> for Halt {
    fn from(obstacle: Obstacle) -> Self {
        Self::Obstacle(obstacle)
    }
}

impl From<io::Error> for Halt {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<Problem> for Halt {
    fn from(problem: Problem) -> Self {
        Obstacle::new(problem.to_string(), problem.remedy).into()
    }
}

impl From<bumpgate_core::ReadError> for Halt {
    fn from(error: bumpgate_core::ReadError) -> Self {
        Problem::from(error).into()
    }
}

impl From<bumpgate_registries::Error> for Halt {
    fn from(error: bumpgate_registries::Error) -> Self {
        let reason = format!("the packages could not be fetched: {error}");
        Obstacle::new(reason, error.next_step()).into()
    }
}
