//! One reader for each format. Each is listed in [`crate::FORMATS`].

mod npm_source;
pub(crate) mod pnpm;
pub(crate) mod yarn;
