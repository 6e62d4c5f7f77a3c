//! Tests through the binary, with real git and real package managers.

#![expect(
    clippy::unwrap_used,
    reason = "a fixture that fails should fail its test"
)]

mod addresses;
mod adoption;
mod audit;
mod bad_input;
mod blame;
mod breaks;
mod build_output;
mod bumped_tools;
mod command_line;
mod drills;
mod exercise;
mod faults;
mod fix;
mod gate;
mod groups;
mod guard;
mod impact;
mod init;
mod installs;
mod land;
mod land_managers;
mod layers;
mod managers;
mod manual;
mod mcp;
mod pins;
mod projects;
mod proofs;
mod pulls;
mod release;
mod relock;
mod remedies;
mod render;
mod repair;
mod reports;
mod sandbox;
mod scan;
mod server;
mod services;
mod shelf;
mod specs;
mod team;
mod testimony;
mod toolchains;
mod unlocked;
mod verdaccio;
mod watch;
mod world;
