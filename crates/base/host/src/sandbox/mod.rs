//! Runs a command with only the files, variables and network that it is granted.
//!
//! Paths are the same inside and outside. Every command runs under a supervisor, a second copy
//! of this program, which ends the whole process tree when the command or bumpgate ends.

#[cfg(target_os = "linux")]
mod bubblewrap;
#[cfg(target_os = "linux")]
mod landlock;
mod run;
#[cfg(target_os = "linux")]
mod seccomp;
mod service;
mod supervisor;
mod system;

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;
use std::time::Duration;

pub use run::{Exit, MAX_OUTPUT_BYTES};
use serde::{Deserialize, Serialize};
pub use service::Service;
pub use supervisor::serve_if_asked;
pub use system::is_system_path;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sandbox {
    /// Namespaces, through the `bwrap` program at this path.
    Bubblewrap(PathBuf),
    /// Landlock and seccomp: no namespaces, so no loopback, and file metadata is not protected.
    Landlock,
    /// The user asked for none. The environment is still emptied.
    Unconfined,
}

/// A command and everything that it may use.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Invocation {
    /// The program and its arguments. A bare name is looked up in the `PATH` of `env`.
    pub words: Vec<String>,
    pub directory: PathBuf,
    pub env: BTreeMap<String, String>,
    pub access: Access,
    pub timeout: Duration,
}

/// What a command may reach besides the system's programs and libraries.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Access {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    /// Kept out of sight where it lies inside a readable directory.
    pub hide: Vec<PathBuf>,
    pub network: bool,
    /// Without the network, it shares this loopback of a [`Service`] and has none of its own.
    pub loopback: Option<u32>,
}

impl Sandbox {
    /// The next step where there is none, or only the weaker one.
    pub const REMEDY: &str = if cfg!(target_os = "linux") {
        "install bubblewrap 0.8 or newer (`apt install bubblewrap`), and allow user namespaces"
    } else {
        "run it on Linux"
    };

    /// The strongest sandbox that works here, unless `BUMPGATE_SANDBOX` names one.
    /// The error says why each candidate does not.
    pub fn detect() -> Result<Self, String> {
        match env::var("BUMPGATE_SANDBOX").unwrap_or_default().as_str() {
            "" => Self::bubblewrap().or_else(|first| {
                Self::landlock().map_err(|second| format!("{first}, and {second}"))
            }),
            "bubblewrap" => Self::bubblewrap(),
            "landlock" => Self::landlock(),
            other => Err(format!(
                "BUMPGATE_SANDBOX is `{other}`, expected `bubblewrap` or `landlock`"
            )),
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Bubblewrap(_) => "bubblewrap",
            Self::Landlock => "Landlock and seccomp",
            Self::Unconfined => "no sandbox",
        }
    }

    pub fn bubblewrap() -> Result<Self, String> {
        #[cfg(target_os = "linux")]
        return bubblewrap::probe().map(Self::Bubblewrap);
        #[cfg(not(target_os = "linux"))]
        Err("bubblewrap needs Linux".to_owned())
    }

    pub fn landlock() -> Result<Self, String> {
        #[cfg(target_os = "linux")]
        return landlock::probe().map(|()| Self::Landlock);
        #[cfg(not(target_os = "linux"))]
        Err("Landlock needs Linux".to_owned())
    }
}

/// On Linux, a name that still leads to this program after an upgrade has replaced its file.
pub fn this_program() -> std::io::Result<PathBuf> {
    if cfg!(target_os = "linux") {
        Ok("/proc/self/exe".into())
    } else {
        env::current_exe()
    }
}
