//! One reader for each format. Each is listed in [`crate::FORMATS`].

pub(crate) mod bun;
mod by_name;
pub(crate) mod cargo;
pub(crate) mod composer;
pub(crate) mod go;
pub(crate) mod go_work;
pub mod npm;
mod npm_source;
pub(crate) mod pdm;
pub(crate) mod pipenv;
pub(crate) mod pnpm;
pub(crate) mod poetry;
pub(crate) mod pylock;
pub mod requirements;
pub(crate) mod uv;
pub(crate) mod yarn;
