//! A real PostgreSQL on loopback, which can be killed and started again.

use std::process::Command;

use super::{Running, free_address};
use crate::world::World;

pub(super) struct Postgres {
    port: String,
}

impl Postgres {
    pub(super) fn create(world: &mut World) -> Self {
        let made = contained(world, "initdb")
            .args(["-U", "bumpgate", "-A", "trust", "--no-sync"])
            .output();
        assert!(made.as_ref().unwrap().status.success(), "{made:?}");
        let address = free_address();
        world.set(
            "BUMPGATE_DATABASE_URL",
            &format!("postgres://bumpgate@{address}/postgres"),
        );
        let port = address.rsplit(':').next().unwrap().to_owned();
        Self { port }
    }

    pub(super) fn start(&self, world: &World) -> Running {
        let mut server = contained(world, "postgres");
        server.args(["-h", "127.0.0.1", "-p", &self.port, "-k", ""]);
        // A killed process loses nothing that it has written, with or without a sync.
        server.args([
            "-c",
            "fsync=off",
            "-c",
            "dynamic_shared_memory_type=mmap",
            "-c",
            "log_min_messages=fatal",
        ]);
        Running::start(world, &mut server)
    }
}

/// It refuses to run as root, and in a namespace one kill takes all its processes.
fn contained(world: &World, program: &str) -> Command {
    let mut command = world.command("bwrap");
    command.args([
        "--dev-bind",
        "/",
        "/",
        "--unshare-user",
        "--uid",
        "65534",
        "--unshare-pid",
        "--unshare-ipc",
    ]);
    command
        .args(["--die-with-parent", "--as-pid-1", program, "-D"])
        .arg(world.path("postgres"));
    command
}
