use bumpgate_core::Effect::Block;
use bumpgate_core::Rule;

use super::world::{Side, World, YEAR, cargo_lock, edited, side};

#[test]
fn a_vendored_module_must_be_the_published_one() {
    let world = World::new();
    let project = |version: &str| -> Side {
        let source = format!("package lib // {version}\n");
        let mut project = world.module(
            &format!("code.example/lib@{version}"),
            "",
            &[("lib.go", &source)],
        );
        project.extend(side(&[
            (
                "vendor/modules.txt",
                &format!("# code.example/lib {version}\n## explicit; go 1.21\ncode.example/lib\n"),
            ),
            (
                "vendor/code.example/lib/lib.go",
                &source.replace('\n', "\r\n"),
            ),
        ]));
        project
    };
    let (base, head) = (project("v1.0.0"), project("v1.1.0"));
    world
        .audit(&base, &head)
        .is_clean()
        .covers("1 copy compared");

    let stale = edited(head.clone(), "lib // v1.1.0", "lib // v1.0.0");
    world.audit(&base, &stale).finds(
        Block,
        Rule::VendorDiffers,
        "vendor/code.example/lib differs",
    );
    // No lockfile changes here.
    let extended = [
        head.clone(),
        side(&[("vendor/code.example/lib/more.go", "package lib\n")]),
    ]
    .concat();
    let outcome = world.audit(&head, &extended);
    outcome.finds(Block, Rule::VendorDiffers, "in 1 file");
    assert_eq!(
        outcome.0.findings[0].locations[0].file.file_name(),
        "more.go"
    );
}

#[test]
fn a_vendored_crate_must_be_the_published_one() {
    let world = World::new();
    let project = |version: &str| -> Side {
        let mut project = cargo_lock(&[&world.krate(
            &format!("gizmo@{version}"),
            YEAR,
            false,
            "",
            &[("src/lib.rs", "// real")],
        )]);
        project.extend(side(&[
            ("vendor/gizmo/.cargo-checksum.json", version),
            (
                "vendor/gizmo/Cargo.toml",
                &format!("[package]\nname = \"gizmo\"\nversion = \"{version}\"\n"),
            ),
            ("vendor/gizmo/src/lib.rs", "// real"),
        ]));
        project
    };
    let (base, head) = (project("1.0.0"), project("1.1.0"));
    world
        .audit(&base, &head)
        .is_clean()
        .covers("1 copy compared");
    world
        .audit(&base, &edited(head, "// real", "// other"))
        .finds(Block, Rule::VendorDiffers, "gizmo 1.1.0");
}
