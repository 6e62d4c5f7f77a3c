//! An update that moves only an action.

use bumpgate_fakes::forge::Forge;
use bumpgate_fakes::osv::{Advisory, HIGH, write_export};

use crate::world::{Outcome, World};

const WORKFLOW: &str = ".github/workflows/ci.yml";

fn check(forge: &Forge, from: &str, to: &str) -> Outcome {
    let mut world = World::new();
    world.set("GITHUB_SERVER_URL", forge.path().to_str().unwrap());
    let flaw = Advisory::new("FLAW", "GitHub Actions:acme/tool", ">=1.1.0 <1.2.0");
    let workflow = format!("jobs:\n  test:\n    steps:\n      - uses: acme/tool@{from}\n");
    write_export(&world.path("export"), &[flaw.scored(HIGH)]);
    assert_eq!(world.run("db import ../export").code, 0);
    world.write(&[(WORKFLOW, &workflow)]);
    let edit = format!("sed 's/{from}/{to}/' {WORKFLOW} > edited && mv edited {WORKFLOW}");
    world.branch(&edit).check()
}

#[test]
fn advisories_are_matched_to_the_release_that_a_commit_really_is() {
    let forge = Forge::start();
    let repo = forge.create("acme/tool");
    let action = [("action.yml", "runs:\n  using: composite\n  steps: []\n")];
    let [old, flawed, fixed] = ["v1.0.0", "v1.1.0", "v1.2.0"].map(|it| repo.release(it, &action));

    check(&forge, &old, &fixed).is("pass");
    let outcome = check(&forge, &old, &format!("{flawed} # v1.2.0"));
    outcome
        .is("block")
        .finds("lock/wrong-comment", "is v1.1.0")
        .finds("advisory/vulnerable", "acme/tool v1.1.0 has FLAW");
}
