//! Packages from registries on loopback, audited as `check` audits them.

mod hashes;
mod incidents;
mod metadata;
mod proofs;
mod protocols;
mod real;
mod sources;
mod vendor;
mod waiting;
mod world;
