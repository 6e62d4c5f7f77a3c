//! The chart in `deploy/` passes the render stage.

use std::path::Path;

use crate::world::World;

#[test]
fn the_chart_renders_and_an_update_of_its_values_is_judged() {
    let (world, root) = (
        World::new(),
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../.."),
    );
    world.sh(&format!("cp -r '{}/deploy/chart' .", root.display()));
    world.branch("sed -i 's/^  replicas: 2/  replicas: 5/' chart/values.yaml");
    world.check().is("pass").covers("ran", "\"render\"");

    world.sh("git switch -q main; git branch -D bump");
    world.branch("sed -i 's/^  replicas: 2/  replicas: many/' chart/values.yaml");
    world.check().is("block");
}
