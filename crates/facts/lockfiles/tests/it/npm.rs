use bumpgate_lockfiles::{Source, npm};

use crate::tree::{files, mismatches, packages, path, problem, read};

pub(crate) const LOCK: &str = r#"{
  "lockfileVersion": 3,
  "packages": {
    "": {"workspaces": ["libs/*"], "dependencies": {"web": "^1.0.0"}, "devDependencies": {"probe": "^2.0.0"}},
    "libs/cart": {"name": "@shop/cart", "version": "1.0.0", "dependencies": {"tiny": "^2.0.0"}},
    "libs/cart/node_modules/tiny": {"version": "2.0.0"},
    "node_modules/@shop/cart": {"resolved": "libs/cart", "link": true},
    "node_modules/probe": {"version": "2.1.0", "dev": true, "dependencies": {"@x/spy": "1", "tiny": "1"}},
    "node_modules/probe/node_modules/@x/spy": {"version": "1.0.0", "dev": true, "optional": true},
    "node_modules/tiny": {"version": "1.5.0", "dev": true},
    "node_modules/web": {"version": "1.2.0", "integrity": "sha512-AA==", "dependencies": {"tiny": "1"}}
  }
}"#;
pub(crate) const ROOT: &str = r#"{"workspaces": ["libs/*"], "dependencies": {"web": "^1.0.0"}, "devDependencies": {"probe": "^2.0.0"}}"#;
const CART: &str = r#"{"name": "@shop/cart", "dependencies": {"tiny": "^2.0.0"}}"#;

fn workspace(root: &str) -> [(&str, &str); 3] {
    [
        ("package-lock.json", LOCK),
        ("package.json", root),
        ("libs/cart/package.json", CART),
    ]
}

fn v3(entries: &str) -> String {
    format!(r#"{{"lockfileVersion": 3, "packages": {{{entries}}}}}"#)
}

fn v1(entries: &str) -> String {
    format!(r#"{{"lockfileVersion": 1, "dependencies": {{{entries}}}}}"#)
}

fn alone(text: &str) -> Vec<String> {
    packages(&[("package-lock.json", text)])
}

#[test]
fn the_graph_decides_what_is_dev_whatever_the_flags_say() {
    let expected = [
        "tiny 2.0.0 direct",
        "probe 2.1.0 direct dev",
        "@x/spy 1.0.0 dev via probe",
        "tiny 1.5.0 via web",
        "web 1.2.0 direct",
    ];
    assert_eq!(packages(&workspace(ROOT)), expected);
    assert_eq!(mismatches(&workspace(ROOT)), [""; 0]);
    let web = &read(&workspace(ROOT)).packages[4];
    assert_eq!(
        (web.line, &web.hashes[..]),
        (11, &["sha512-AA==".to_owned()][..])
    );
}

#[test]
fn an_alias_is_its_real_package() {
    assert_eq!(
        alone(&v3(
            r#""node_modules/pad-old": {"name": "padder", "version": "1.0.0"}"#
        )),
        ["padder 1.0.0"]
    );
    assert_eq!(
        alone(&v1(r#""pad-old": {"version": "npm:padder@1.0.0"}"#)),
        ["padder 1.0.0"]
    );
}

#[test]
fn a_declared_alias_is_not_tampering_and_an_undeclared_one_is_out_of_step() {
    let lock = v3(
        r#""node_modules/pad-old": {"name": "padder", "version": "1.0.0",
        "resolved": "https://npm.registry.example/padder/-/padder-1.0.0.tgz"}"#,
    );
    let with = |range: &str| {
        let manifest = format!(r#"{{"dependencies": {{"pad-old": "{range}"}}}}"#);
        mismatches(&[("package-lock.json", &lock), ("package.json", &manifest)])
    };
    assert_eq!(with("npm:padder@^1"), [""; 0]);
    assert_eq!(
        with("^1"),
        ["package.json asks for pad-old ^1, but package-lock.json locks padder 1.0.0 in its place"]
    );
}

#[test]
fn a_workspace_link_with_a_squatted_name_is_local_code() {
    let link = r#""node_modules/@shop/cart": {"resolved": "libs/cart", "link": true}"#;
    assert_eq!(alone(&v3(link)), ["@shop/cart unknown path"]);
}

#[test]
fn a_license_that_is_not_a_string_hides_nothing() {
    let entries = r#""node_modules/a": {"version": "0.1.0", "license": ["ISC", "MIT"]},
        "node_modules/b": {"version": "0.2.0", "license": {"type": "MIT"}}"#;
    assert_eq!(alone(&v3(entries)), ["a 0.1.0", "b 0.2.0"]);
}

#[test]
fn resolved_may_be_a_boolean() {
    let entries = r#""outer": {"version": "1.0.0", "dependencies": {"inner": {"version": "2.0.0", "resolved": false}}}"#;
    let lockfile = read(&[("npm-shrinkwrap.json", &v1(entries))]);
    assert_eq!(lockfile.packages[1].pin.as_str(), "2.0.0");
    assert_eq!(lockfile.packages[1].source, Source::Registry { url: None });
}

#[test]
fn workspaces_may_be_an_object() {
    assert_eq!(
        alone(&v3(
            r#""node_modules/a": {"version": "1.0.0", "workspaces": {"packages": ["demo"]}}"#
        )),
        ["a 1.0.0"]
    );
    let root = ROOT.replace(r#"["libs/*"]"#, r#"{"packages": ["libs/*"]}"#);
    assert_eq!(read(&workspace(&root)).manifests.len(), 2);
}

#[test]
fn format_3_has_no_dependencies_tree_and_keeps_a_plain_http_address() {
    let url = "http://npm.registry.example/a/-/a-1.0.0.tgz";
    let lock = v3(&format!(
        r#""node_modules/a": {{"version": "1.0.0", "resolved": "{url}"}}"#
    ));
    let lockfile = read(&[("package-lock.json", &lock)]);
    assert_eq!(
        lockfile.packages[0].source,
        Source::Registry {
            url: Some(url.into())
        }
    );
}

#[test]
fn git_and_url_packages_are_not_their_registry_namesakes() {
    let entries = r#""": {"dependencies": {"b": "https://files.example/b.tgz"}},
        "node_modules/a": {"version": "1.0.0", "resolved": "git+ssh://git@git.example/t/a.git#abc1234"},
        "node_modules/b": {"version": "1.0.0", "resolved": "https://files.example/b.tgz"},
        "node_modules/c": {"version": "1.0.0", "resolved": "https://mirror.example/download/c/1.0.0/f00"}"#;
    assert_eq!(
        alone(&v3(entries)),
        ["a abc1234 git", "b 1.0.0 url direct", "c 1.0.0"]
    );
    assert_eq!(
        alone(&v1(r#""a": {"version": "github:t/a#abc1234"}"#)),
        ["a abc1234 git"]
    );
}

#[test]
fn a_manifest_that_moved_alone_is_out_of_step() {
    let root = r#"{"workspaces": ["libs/*"], "dependencies": {"web": "^2.0.0", "new": "1"}}"#;
    let expected = [
        "package.json asks for web ^2.0.0, but package-lock.json locks 1.2.0",
        "package.json asks for new 1, but package-lock.json does not lock it",
        "package-lock.json locks probe for package.json, which does not ask for it",
    ];
    assert_eq!(mismatches(&workspace(root)), expected);
}

#[test]
fn an_override_may_leave_a_range_unmet() {
    let root = ROOT.replace(
        r#""^1.0.0"}"#,
        r#""^2.0.0"}, "overrides": {"web@2": "1.2.0"}"#,
    );
    assert_eq!(mismatches(&workspace(&root)), [""; 0]);
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let saved = format!("\u{feff}{}", LOCK.replace('\n', "\r\n"));
    let (clean, saved) = (
        read(&[("package-lock.json", LOCK)]),
        read(&[("package-lock.json", &saved)]),
    );
    assert_eq!(clean.packages, saved.packages);
}

#[test]
fn a_damaged_file_is_named_with_its_line() {
    let of = |text: &str| problem(&[("package-lock.json", text)]);
    assert_eq!(
        of("{\n\"lockfileVersion\": 9}"),
        "package-lock.json:2: unknown format version 9; bumpgate reads 1 to 3"
    );
    assert_eq!(
        of("{\n<<<<<<< HEAD\n}"),
        "package-lock.json:2: the file holds a merge conflict marker"
    );
    assert_eq!(
        of(&LOCK[..200]),
        "package-lock.json:5: invalid JSON: the file ends too early"
    );
    assert_eq!(
        of(r#"{"lockfileVersion": 3}"#),
        "package-lock.json:1: the file has no `packages`"
    );
    assert_eq!(
        of("{}"),
        "package-lock.json:1: the file does not give its format version"
    );
    let deep = "[".repeat(200);
    let nested = problem(&[("package-lock.json", LOCK), ("package.json", &deep)]);
    assert_eq!(
        nested,
        "package.json:1: the file nests deeper than the limit of 128 levels"
    );
}

#[test]
fn the_layout_lists_what_an_install_must_hold() {
    let layout =
        npm::installed_layout(&files(&workspace(ROOT)), &path("package-lock.json")).unwrap();
    let layout: Vec<_> = layout
        .iter()
        .map(|it| (&*it.path, it.name.as_str(), it.optional))
        .collect();
    assert_eq!(layout.len(), 5);
    assert_eq!(layout[0], ("libs/cart/node_modules/tiny", "tiny", false));
    assert_eq!(
        layout[2],
        ("node_modules/probe/node_modules/@x/spy", "@x/spy", true)
    );
}
