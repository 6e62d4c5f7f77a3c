//! Each test is one target. A parser that is private has its target in its own crate's tests.

#![expect(
    clippy::unwrap_used,
    reason = "a fixture that fails should fail its test"
)]

mod code;
mod dependencies;
mod deployments;
mod records;
mod registries;
mod services;
mod tree;
