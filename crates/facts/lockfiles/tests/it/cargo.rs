use crate::tree::{mismatches, packages, problem, read};

pub(crate) const LOCK: &str = r#"version = 4

[[package]]
name = "app"
version = "0.1.0"
dependencies = ["core 0.2.0 (git+https://git.example/r.git?tag=v2)", "metrics", "probe", "wire"]

[[package]]
name = "core"
version = "0.2.0"
source = "git+https://git.example/r.git?tag=v2#abc1234"

[[package]]
name = "core"
version = "0.2.0"
source = "sparse+https://cargo.registry.example/"
checksum = "00ff"

[[package]]
name = "metrics"
version = "0.1.0"

[[package]]
name = "probe"
version = "1.0.0"
source = "sparse+https://cargo.registry.example/"
dependencies = ["core 0.2.0 (sparse+https://cargo.registry.example/)"]

[[package]]
name = "wire"
version = "1.4.0"
source = "sparse+https://cargo.registry.example/"
"#;
pub(crate) const ROOT: &str = r#"[package]
name = "app"
version = "0.1.0"

[workspace.dependencies]
net = { package = "wire", version = "1.2" }

[dependencies]
core = { git = "https://git.example/r.git", tag = "v2" }
metrics = { path = "metrics" }

[target.'cfg(unix)'.dependencies]
net.workspace = true

[dev-dependencies]
probe = "1"
"#;

fn workspace(root: &str) -> [(&str, &str); 3] {
    let member = "[package]\nname = 'metrics'\nversion = '0.1.0'\n";
    [
        ("Cargo.lock", LOCK),
        ("Cargo.toml", root),
        ("metrics/Cargo.toml", member),
    ]
}

#[test]
fn format_4_joins_an_edge_to_its_git_source() {
    let expected = [
        "core abc1234 git direct",
        "core 0.2.0 dev via probe",
        "probe 1.0.0 direct dev",
        "wire 1.4.0 direct",
    ];
    assert_eq!(packages(&workspace(ROOT)), expected);
    assert_eq!(mismatches(&workspace(ROOT)), [""; 0]);
}

#[test]
fn a_local_crate_with_a_published_name_is_a_path() {
    assert!(packages(&[("Cargo.lock", LOCK)]).contains(&"metrics 0.1.0 path direct".to_owned()));
}

#[test]
fn an_inherited_range_is_checked_where_it_is_written() {
    let root = ROOT.replace("1.2", "2");
    let found = read(&workspace(&root)).out_of_step();
    assert_eq!(
        found[0].reason,
        "Cargo.toml asks for wire 2, but Cargo.lock locks 1.4.0"
    );
    assert_eq!((found.len(), found[0].location.line), (1, Some(6)));
}

#[test]
fn what_cargo_would_relock_is_out_of_step() {
    let root = ROOT.replace("0.1.0", "0.2.0").replace("probe =", "other =");
    let expected = [
        "Cargo.toml asks for other 1, but Cargo.lock does not lock it",
        "Cargo.toml is at version 0.2.0, but Cargo.lock locks 0.1.0",
        "Cargo.lock locks probe for Cargo.toml, which does not ask for it",
    ];
    assert_eq!(mismatches(&workspace(&root)), expected);
}

#[test]
fn format_1_keeps_its_checksums_at_the_end() {
    let lock = "[[package]]\nname = 'a'\nversion = '1.0.0'\nsource = 'registry+https://r.example'\n\
        [metadata]\n'checksum a 1.0.0 (registry+https://r.example)' = '00ff'\n";
    assert_eq!(read(&[("Cargo.lock", lock)]).packages[0].hashes, ["00ff"]);
}

#[test]
fn a_file_cut_short_or_from_the_future_is_not_read_whole() {
    let cut = &LOCK[..LOCK.rfind("[[package]]").unwrap()];
    assert!(
        problem(&[("Cargo.lock", cut)])
            .starts_with("Cargo.lock:6: the file has no entry for `wire`")
    );
    assert_eq!(
        problem(&[("Cargo.lock", "version = 5")]),
        "Cargo.lock:1: unknown format version 5; bumpgate reads 1 to 4"
    );
    assert_eq!(
        problem(&[("Cargo.lock", "")]),
        "Cargo.lock:1: the file lists no package"
    );
    assert!(
        problem(&[("Cargo.lock", "version = 4\nversion = 4")])
            .starts_with("Cargo.lock:2: invalid TOML")
    );
}
