//! Archives and settings. Whole registries are tested through the audit stage.

#![expect(
    clippy::unwrap_used,
    reason = "a fixture that fails should fail its test"
)]

mod archives;
mod python;
