#![expect(
    clippy::unwrap_used,
    reason = "a fixture that fails should fail its test"
)]

mod beneath;
mod http;
mod remote;
