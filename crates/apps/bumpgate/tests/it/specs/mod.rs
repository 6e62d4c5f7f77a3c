//! Specs: how the gate judges them, and how agents build them.

mod building;
mod judging;

use crate::world::{Outcome, World};

const POLICY: &str =
    "[checks]\ntest = 'grep -q good state'\nload = { not_applicable = 'no rig' }\n";

/// A ready spec with one criterion, `it`. `shown_by` is the rest of that criterion.
fn spec(more: &str, shown_by: &str) -> String {
    format!(
        "---\ntitle: Mend it\nstatus: ready\n{more}\ncriteria:\n- {{id: it, text: It works, {shown_by}}}\n---\n"
    )
}

fn project(policy: &str, files: &[(&str, &str)]) -> World {
    let world = World::new();
    let policy = format!("{POLICY}{policy}");
    world.write(&[
        ("bumpgate.toml", &policy),
        ("state", "good"),
        ("app", "broken\n"),
    ]);
    world.write(files).commit("Start");
    world
}

impl World {
    /// Commits what `script` does to a fresh branch `work`, and gates it.
    fn gate_for(&self, name: &str, script: &str) -> Outcome {
        self.sh(&format!("git switch -qC work main\n{script}"));
        self.commit(&format!("Work\n\nSpec: {name}"))
            .run("gate --format json")
    }

    fn spec_states(&self) -> Vec<String> {
        let listed = self.run("spec list --format json").json;
        let specs = listed["specs"].as_array().unwrap().iter();
        specs
            .map(|it| format!("{} {}", it["name"], it["state"]).replace('"', ""))
            .collect()
    }
}
