//! A full disk and a flood of output. `benchmarks/faults.py` tries every command under each fault.

use crate::world::{Outcome, World};

const BUMPGATE: &str = env!("CARGO_BIN_EXE_bumpgate");

fn checked_by(command: &str) -> World {
    let world = World::new();
    let policy = format!("checks.test = '{command}'");
    world.write(&[("bumpgate.toml", &policy), ("file", "old\n")]);
    world.branch("seq 9999 > file; seq 9999 > added");
    world
}

impl World {
    /// With a temporary directory of this size.
    fn gate_in(&self, size: &str) -> Outcome {
        let script = format!(
            "mkdir -p ../small; export TMPDIR=$PWD/../small
             mount -t tmpfs -o size={size} none $TMPDIR && exec $0 gate --format json"
        );
        let mut command = self.command("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", &script, BUMPGATE]);
        command.output().unwrap().into()
    }
}

#[test]
fn a_full_disk_is_named_and_is_neither_blamed_on_the_change_nor_remembered() {
    let world = checked_by("head -c 2000000 /dev/zero > large");
    for (size, who) in [("48k", "git"), ("1m", "a command")] {
        let cause = format!("{who} found no space left");
        let outcome = world.gate_in(size);
        outcome.is("inconclusive").covers("unavailable", &cause);
    }
    world.gate_in("4m").is("pass");
}

#[test]
fn a_write_that_fails_leaves_what_was_there() {
    let world = World::new();
    let (hook, settings) = (".git/hooks/pre-push", ".claude/settings.json");
    world.write(&[(hook, "#!/bin/true\n"), (settings, r#"{"mine": 1}"#)]);
    world.sh(&format!("chmod +x {hook}; chmod 600 {settings}"));
    world.commit("Start");
    for command in ["init", "init --agent-hook", "init --hook", "spec new a"] {
        let before = world.sh("git status --porcelain --untracked-files");
        let script = format!("trap '' XFSZ; ulimit -f 0; ! {BUMPGATE} {command} 2>&1");
        assert!(world.sh(&script).contains("File too large"), "{command}");
        assert_eq!(world.sh("git status --porcelain --untracked-files"), before);
        assert_eq!(world.run(command).code, 0, "{command}");
    }
    world.sh(&format!(
        "test -s bumpgate.toml; test -s specs/a.md; grep -q before-bumpgate {hook}; test -x {hook}
         grep -q mine {settings}; find {settings} -perm 600 | grep -q ."
    ));
}

#[test]
fn files_that_a_landing_left_half_written_are_taken_back_and_edits_are_not() {
    let world = checked_by("true");
    let after = |damage: &str| {
        world.sh(&format!(
            "git switch -q main; {damage}
             printf 'main %s %s' $(git rev-parse main bump) > .git/bumpgate-advance"
        ));
        world.run("land bump");
        world.sh("git status --porcelain")
    };
    assert_eq!(after("seq 99 > file; : > added"), "");
    assert_eq!(after("rm file"), "");
    assert_eq!(after("echo mine > file; seq 9 > added"), " M file\n");
}

#[test]
fn only_the_end_of_a_flood_of_output_is_kept() {
    let world = checked_by("yes");
    let outcome = world.run("gate --format json");
    assert_ne!(outcome.code, 0);
    assert!(outcome.stdout.contains("256 MiB"), "{}", outcome.stdout);
    assert_eq!(world.sh("find ~ -name '*.log' -size +1000k"), "");
}
