//! File access in the weaker sandbox, which needs no namespaces and no other program.

use std::io;

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};
use rustix::thread::{CapabilitySet, CapabilitySets};

use super::supervisor::Order;

/// Before this version, any file that the user owns could be truncated.
const REQUIRED: ABI = ABI::V3;
const WANTED: ABI = ABI::V6;

const DEVICES: &[&str] = &[
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
];
/// The rest of `/proc` shows other processes.
const MACHINE_FACTS: &[&str] = &[
    "/proc/cpuinfo",
    "/proc/loadavg",
    "/proc/meminfo",
    "/proc/stat",
    "/proc/uptime",
];

pub(super) fn probe() -> Result<(), String> {
    let unsupported = |_| "the kernel lacks Landlock 3 (Linux 6.2 or newer)".to_owned();
    ruleset().map(drop).map_err(unsupported)
}

fn ruleset() -> Result<RulesetCreated, RulesetError> {
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(REQUIRED))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::from_all(WANTED))?
        .scope(Scope::from_all(WANTED))?
        .create()
}

/// Restricts this process and everything that it starts, for good.
pub(super) fn restrict(order: &Order) -> io::Result<()> {
    let (read, write) = (AccessFs::from_read(WANTED), AccessFs::from_all(WANTED));
    let restrict = || {
        ruleset()?
            .add_rules(path_beneath_rules(&order.readable, read))?
            .add_rules(path_beneath_rules(MACHINE_FACTS, read))?
            .add_rules(path_beneath_rules(DEVICES, write))?
            .add_rules(path_beneath_rules(&order.invocation.access.write, write))?
            .restrict_self()
    };
    restrict().map_err(io::Error::other)?;
    // Restricting also set `no_new_privs`, so root does not get these back from `exec`.
    let none = CapabilitySets {
        effective: CapabilitySet::empty(),
        permitted: CapabilitySet::empty(),
        inheritable: CapabilitySet::empty(),
    };
    Ok(rustix::thread::set_capabilities(None, none)?)
}
