//! One reader for each format. Each is listed in [`crate::FORMATS`].

pub(crate) mod cargo;
pub(crate) mod go;
pub mod npm;
mod npm_source;
pub(crate) mod pnpm;
pub mod requirements;
pub(crate) mod uv;
pub(crate) mod yarn;
