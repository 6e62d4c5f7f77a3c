//! Python projects, installed with uv, or with pip where uv is missing.
//!
//! A fetch installs wheels, which runs no code. Whatever must be built, the project itself
//! included, is built afterwards without the network, from requirements fetched beforehand.

mod build;
mod interpreter;
mod layout;
mod locked;
mod parts;
pub(crate) mod ranges;
mod requirements;
mod resolver;
mod uv_lock;
mod venv;
mod wheels;

use interpreter::Interpreter;
pub(crate) use locked::Locked;
pub(crate) use requirements::Requirements;
pub(crate) use resolver::Python;
pub(crate) use uv_lock::Uv;

use crate::{Tool, pins};

pub(crate) const TOOL: Tool = Tool {
    name: "Python",
    formats: &["uv", "requirements", "poetry", "pipenv", "pdm", "pylock"],
    programs: &["python", "python3", "pytest", "pip"],
    runtime: &pins::PYTHON,
    locate: || {
        let python = Interpreter::locate(&interpreter::Request::default())?;
        Ok((format!("python {}", python.version), python.environment()))
    },
};
