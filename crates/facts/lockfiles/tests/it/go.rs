use crate::tree::{mismatches, packages, problem, read};

pub(crate) const MOD: &str = r#"module app.example/shop

go 1.22.0

require (
	mod.example/lib v0.0.0
	"mod.example/old" v1.0.0 // keep
	mod.example/deep v1.1.0 // indirect; for lib
)

replace mod.example/lib => ./lib
replace (
	mod.example/old v1.0.0 => mod.example/fork v1.0.1
	mod.example/old => ../never
	mod.example/deep v0.9.0 => ../never
)
"#;
pub(crate) const SUM: &str = "mod.example/deep v1.1.0 h1:AA=
mod.example/deep v1.1.0/go.mod h1:BB=
mod.example/fork v1.0.1 h1:CC=
mod.example/graphonly v1.0.0/go.mod h1:DD=
mod.example/testonly v1.0.0 h1:EE=
mod.example/testonly v1.10.0 h1:FF=
";
pub(crate) const WORK: &str =
    "go 1.22\nuse (\n\t.\n\t./gone\n)\nreplace mod.example/a => mod.example/b v1.0.0\n";

#[test]
fn replace_is_honoured() {
    let tree = [("go.mod", MOD), ("go.sum", SUM)];
    let expected = [
        "mod.example/lib unknown path direct",
        "mod.example/fork v1.0.1 direct",
        "mod.example/deep v1.1.0",
    ];
    assert_eq!(packages(&tree)[..3], expected);
    assert_eq!(read(&tree).packages[2].hashes, ["h1:AA=", "go.mod h1:BB="]);
    assert_eq!(mismatches(&tree), [""; 0]);
}

#[test]
fn the_go_line_is_a_minimum_and_toolchain_is_a_version() {
    assert_eq!(
        packages(&[("go.mod", "module m\ngo 1.22.0")]),
        ["stdlib >=1.22.0 direct"]
    );
    assert_eq!(
        packages(&[("go.mod", "module m\ngo 1.22.0\ntoolchain go1.22.9")]),
        ["stdlib 1.22.9 direct"]
    );
}

#[test]
fn go_sum_is_part_of_the_build_list_only_before_go_1_17() {
    let extra = |text: &str| {
        let mut all = packages(&[("go.mod", text), ("go.sum", SUM)]);
        all.retain(|it| it.contains("only"));
        all
    };
    assert_eq!(extra("module m\ngo 1.22"), [""; 0]);
    assert_eq!(extra("module m\ngo 1.16"), ["mod.example/testonly v1.10.0"]);
}

#[test]
fn a_version_with_no_hash_is_out_of_step() {
    let moved = MOD.replace("v1.1.0", "v1.2.0");
    let expected = ["go.mod requires mod.example/deep v1.2.0, but go.sum has no hash for it"];
    assert_eq!(mismatches(&[("go.mod", &moved), ("go.sum", SUM)]), expected);
}

#[test]
fn a_damaged_file_is_named_with_its_line() {
    assert_eq!(
        problem(&[("go.mod", "module m\nrequire a")]),
        "go.mod:2: cannot read this `require` line"
    );
    assert_eq!(
        problem(&[("go.mod", "module m\nrequire (\na v1")]),
        "go.mod:2: the `require` block is never closed"
    );
    assert_eq!(
        problem(&[("go.mod", MOD), ("go.sum", "a v1")]),
        "go.sum:1: expected a module, a version and a hash"
    );
}

#[test]
fn a_workspace_has_its_own_replacements() {
    let tree = [("go.work", WORK), ("go.mod", MOD)];
    assert_eq!(
        packages(&tree),
        ["mod.example/b v1.0.0 direct", "stdlib >=1.22 direct"]
    );
    assert_eq!(
        mismatches(&tree),
        ["go.work uses ./gone, which has no go.mod"]
    );
}
