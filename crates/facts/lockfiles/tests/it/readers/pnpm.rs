use super::{COMMIT, listing, mismatches, moves, problem, read, try_read, update};

const LOCK: &str = "pnpm-lock.yaml";

pub(super) const V9: &str = "\
lockfileVersion: '9.0'
catalogs:
  default:
    left: {specifier: ^1.2.0, version: 1.2.3}
importers:
  .:
    dependencies:
      '@shop/cart': {specifier: 'workspace:*', version: 'link:libs/cart'}
      left:
        specifier: 'catalog:'
        version: 1.2.3(@org/peer@2.0.0)
    devDependencies:
      short: {specifier: 'npm:@org/long@^2', version: '@org/long@2.1.0'}
packages:
  '@org/long@2.1.0':
    resolution: {integrity: sha512-bG9uZw==}
  '@org/peer@2.0.0':
    resolution: {integrity: sha512-cGVlcg==}
  left@1.2.3:
    resolution: {integrity: sha512-bGVmdA==}
snapshots:
  '@org/long@2.1.0': {}
  '@org/peer@2.0.0': {}
  left@1.2.3(@org/peer@2.0.0):
    dependencies:
      '@org/peer': 2.0.0
";

const MANIFEST: &str = r#"{"dependencies": {"@shop/cart": "workspace:*", "left": "catalog:"},
"devDependencies": {"short": "npm:@org/long@^2"}}"#;

fn project<'a>(manifest: &'a str, workspace: &'a str) -> [(&'a str, &'a str); 3] {
    [
        (LOCK, V9),
        ("package.json", manifest),
        ("pnpm-workspace.yaml", workspace),
    ]
}

#[test]
fn the_graph_hashes_and_lines_are_kept() {
    let lockfile = read(&[(LOCK, V9)]);
    assert_eq!(
        listing(&lockfile),
        [
            "@org/long 2.1.0 direct dev",
            "@org/peer 2.0.0",
            "left 1.2.3 direct >@org/peer"
        ]
    );
    assert_eq!(lockfile.packages[2].hashes, ["sha512-bGVmdA=="]);
    assert_eq!(lockfile.packages[2].line, 19);
}

#[test]
fn two_yaml_documents() {
    let tools = "---\nlockfileVersion: '9.0'\nimporters:\n  .:\n    packageManagerDependencies:
      pnpm: {specifier: 11.0.0, version: 11.0.0}\npackages:\n  pnpm@11.0.0:
    resolution: {integrity: sha512-cG5wbQ==}\nsnapshots:\n  pnpm@11.0.0: {}\n---\n";
    let listed = listing(&read(&[(LOCK, &format!("{tools}{V9}"))]));
    assert_eq!(listed[0], "pnpm 11.0.0 direct dev");
    assert_eq!(listed[1..], listing(&read(&[(LOCK, V9)])));
}

#[test]
fn keys_differ_by_format_version() {
    for (version, keys, reference) in [
        (
            "5.4",
            ["/@org/left/1.2.3_a@1.0.0", "/@org/left/1.2.3_b@1.0.0"],
            "1.2.3_b@1.0.0",
        ),
        (
            "'6.0'",
            ["/@org/left@1.2.3(@x/a@1.0.0)", "/@org/left@1.2.3(b@1.0.0)"],
            "1.2.3(b@1.0.0)",
        ),
    ] {
        let entries = keys
            .map(|key| format!("  {key}:\n    resolution: {{integrity: sha512-bGVmdA==}}\n"))
            .concat();
        let text = format!(
            "lockfileVersion: {version}\ndependencies:\n  '@org/left': {reference}\npackages:\n{entries}"
        );
        assert_eq!(listing(&read(&[(LOCK, &text)])), ["@org/left 1.2.3 direct"]);
    }
}

#[test]
fn a_key_that_fits_no_form() {
    for (version, key) in [("5.4", "left"), ("'6.0'", "/left/1.2.3"), ("'9.0'", "'@'")] {
        let text = format!(
            "lockfileVersion: {version}\npackages:\n  {key}:\n    resolution: {{integrity: x}}\n"
        );
        let problem = problem(&[(LOCK, &text)]);
        assert!(
            problem.starts_with("pnpm-lock.yaml:3: ") && problem.contains("not the key"),
            "{problem}"
        );
    }
}

#[test]
fn packages_from_outside_the_registry_keep_their_source() {
    let text = format!(
        "lockfileVersion: '9.0'
packages:
  local@file:libs/a(b):
    resolution: {{directory: libs/a(b), type: directory}}
  node@runtime:22.1.0:
    resolution: {{type: variations, variants: [{{resolution: {{integrity: sha256-bm9kZQ==}}}}]}}
  remote@https://files.example/r.tgz:
    resolution: {{tarball: https://files.example/r.tgz}}
    version: 1.1.0
  widget@git+https://git.example/w.git#{COMMIT}:
    resolution: {{commit: {COMMIT}, repo: https://git.example/w.git, type: git}}
    version: 0.3.0
snapshots:
  local@file:libs/a(b): {{}}
  node@runtime:22.1.0: {{}}
  remote@https://files.example/r.tgz: {{}}
  widget@git+https://git.example/w.git#{COMMIT}: {{}}
"
    )
    .replace("a(b)", "(a)/b");
    let widget = format!("widget at {COMMIT} git");
    assert_eq!(
        listing(&read(&[(LOCK, &text)])),
        ["local ? path", "node 22.1.0", "remote 1.1.0 url", &widget]
    );
}

#[test]
fn a_file_cut_at_any_line_is_never_a_shorter_clean_one() {
    let lines: Vec<_> = V9.split_inclusive('\n').collect();
    let first_edge = lines
        .iter()
        .position(|it| it.contains("version: 1.2.3("))
        .unwrap();
    for kept in first_edge + 1..lines.len() {
        if let Ok(lockfile) = try_read(&[(LOCK, &lines[..kept].concat())]) {
            assert!(
                !lockfile.problems.is_empty() || lockfile.packages.len() == 3,
                "{kept} lines"
            );
        }
    }
}

#[test]
fn damage_is_named_with_its_line() {
    let edited = |old, new| problem(&[(LOCK, &V9.replace(old, new))]);
    assert_eq!(
        edited("'9.0'", "'10.0'"),
        "pnpm-lock.yaml:1: unknown format version 10.0; bumpgate reads 5 to 9"
    );
    assert_eq!(
        edited("'@org/peer@2.0.0':\n", "'@org/long@2.1.0':\n"),
        "pnpm-lock.yaml:17: the key `@org/long@2.1.0` appears twice"
    );
    assert!(
        edited("peer': 2.0.0", "peer': 2.0.1")
            .starts_with("pnpm-lock.yaml:26: the file has no entry for `@org/peer 2.0.1`")
    );
    assert!(
        edited("2.1.0': {}", "2.1.0': {resolution: {tarball: x}}")
            .starts_with("pnpm-lock.yaml:22: ")
    );
    assert_eq!(
        problem(&[(LOCK, "")]),
        "pnpm-lock.yaml:1: the file is empty"
    );
}

#[test]
fn manifests_and_catalogs_must_be_in_step() {
    let catalog = "catalog:\n  left: ^1.2.0\n";
    assert_eq!(mismatches(&project(MANIFEST, catalog)), [""; 0]);
    assert_eq!(
        mismatches(&project(MANIFEST, "catalog:\n  left: ^1.0.0\n")),
        ["package.json asks for left ^1.0.0, but pnpm-lock.yaml was locked for ^1.2.0"]
    );
    assert_eq!(
        mismatches(&project(&MANIFEST.replace("short", "other"), catalog)),
        [
            "package.json asks for other npm:@org/long@^2, but pnpm-lock.yaml does not lock it",
            "pnpm-lock.yaml locks short for package.json, which does not ask for it"
        ]
    );
}

#[test]
fn a_catalog_range_that_moves_alone_is_a_change() {
    let diff = update(
        &project(MANIFEST, "catalog:\n  left: ^1.2.0\n"),
        "^1.2.0",
        "^1.2.3",
    );
    assert_eq!(moves(&diff), ["npm:left constraint ^1.2.0 ^1.2.3"]);
}

#[test]
fn a_large_file_reads_like_a_small_one() {
    let padding = format!("# {}\n", "x".repeat(100_000));
    let crossing = V9
        .replace("importers:", "none: &none {}\nimporters:")
        .replace("2.1.0': {}", "2.1.0': *none");
    let repeated = V9.replace("packages:", "snapshots: {}\npackages:");
    for text in [
        V9,
        &V9.replace("peer': 2.0.0", "peer': 2.0.1"),
        &crossing,
        &repeated,
    ] {
        let outcome = |text: &str| try_read(&[(LOCK, text)]).map(|it| (it.packages, it.problems));
        assert_eq!(outcome(&format!("{text}{padding}")), outcome(text));
    }
}
