//! The audit stage: what a new release does that the old one did not.

pub mod content;
