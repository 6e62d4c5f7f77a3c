#![expect(clippy::unwrap_used, reason = "a step that fails should fail its test")]

mod connect;
mod contract;
mod fakes;
mod gitea;
mod github;
mod gitlab;
mod issues;
mod scene;
mod transport;
