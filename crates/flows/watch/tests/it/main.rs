//! Collections and digests against loopback feeds, sinks and models.

#![expect(
    clippy::unwrap_used,
    reason = "a fixture that fails should fail its test"
)]

mod advisories;
mod alerts;
mod collect;
mod digest;
mod git_ref;
mod models;
mod team;
