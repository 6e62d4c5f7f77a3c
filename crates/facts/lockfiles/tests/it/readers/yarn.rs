use bumpgate_lockfiles::Source;

use super::{COMMIT, listing, mismatches, problem, read, try_read};

const LOCK: &str = "yarn.lock";

pub(super) const CLASSIC: &str = r#"# yarn lockfile v1

left@^1.0.0, left@^1.2.0:
  version "1.2.3"
  resolved "https://npm.registry.example/left/-/left-1.2.3.tgz#00ff"
  integrity sha512-bGVmdA==
  dependencies:
    zed "~3"

"short@npm:@org/long@^2.0.0":
  version "2.1.0"
  resolved "https://npm.registry.example/@org/long/-/long-2.1.0.tgz"

zed@~3:
  version "3.0.1"
  resolved "https://npm.registry.example/zed/-/zed-3.0.1.tgz"
"#;

pub(super) const BERRY: &str = r#"__metadata:
  version: 8
  cacheKey: 10c0

"app@workspace:.":
  version: 0.0.0-use.local
  resolution: "app@workspace:."
  dependencies:
    left: "npm:^1.2.0"
    short: "npm:@org/long@^2.0.0"
  linkType: soft

"left@npm:^1.2.0":
  version: 1.2.3
  resolution: "left@npm:1.2.3"
  dependencies:
    zed: "npm:~3"
  checksum: 10c0/00ff
  linkType: hard

"left@patch:left@npm%3A^1.2.0#optional!builtin<compat/left>":
  version: 1.2.3
  resolution: "left@patch:left@npm%3A1.2.3#optional!builtin<compat/left>::version=1.2.3&hash=abc"
  linkType: hard

"short@npm:@org/long@^2.0.0":
  version: 2.1.0
  resolution: "@org/long@npm:2.1.0"
  linkType: hard

"zed@npm:~3":
  version: 3.0.1
  resolution: "zed@npm:3.0.1"
  linkType: hard
"#;

const MANIFEST: &str = r#"{"name": "app", "dependencies": {"left": "^1.2.0"},
"devDependencies": {"short": "npm:@org/long@^2.0.0"}}"#;

const GRAPH: [&str; 3] = [
    "left 1.2.3 direct >zed",
    "@org/long 2.1.0 direct dev",
    "zed 3.0.1",
];

#[test]
fn an_alias_is_the_package_that_it_stands_for() {
    for (text, format) in [(CLASSIC, "yarn-classic"), (BERRY, "yarn-berry")] {
        let lockfile = read(&[(LOCK, text), ("package.json", MANIFEST)]);
        assert_eq!(lockfile.format.name, format);
        assert_eq!(listing(&lockfile), GRAPH);
        assert_eq!(lockfile.out_of_step(), []);
    }
}

#[test]
fn addresses_hashes_and_lines_are_kept() {
    let left = &read(&[(LOCK, CLASSIC)]).packages[0];
    let url = Some("https://npm.registry.example/left/-/left-1.2.3.tgz".into());
    assert_eq!((&left.source, left.line), (&Source::Registry { url }, 3));
    assert_eq!(left.hashes, ["sha512-bGVmdA==", "sha1:00ff"]);
    for text in [BERRY.to_owned(), BERRY.replace("10c0/", "")] {
        assert_eq!(read(&[(LOCK, &text)]).packages[0].hashes, ["10c0/00ff"]);
    }
}

#[test]
fn a_git_dependency_is_not_its_registry_namesake() {
    let classic = format!(
        "\"widget@git+https://git.example/team/widget.git#{COMMIT}\":\n  version \"0.0.0\"\n\n{CLASSIC}"
    );
    let berry = format!(
        "{BERRY}\n\"widget@team/widget\":\n  version: 0.0.0
  resolution: \"widget@https://git.example/team/widget.git#commit={COMMIT}\"\n  linkType: hard\n"
    );
    for text in [classic, berry] {
        let listed = listing(&read(&[(LOCK, &text)]));
        assert!(
            listed.contains(&format!("widget at {COMMIT} git")) && listed.len() == 4,
            "{listed:?}"
        );
    }
}

#[test]
fn resolutions_and_catalogs_redirect_a_request() {
    let text = BERRY
        .replace("\"zed@npm:~3\":", "\"zed@npm:3.0.1\":")
        .replace("left: \"npm:^1.2.0\"", "left: \"catalog:\"");
    let manifest = MANIFEST.replace(
        "\"^1.2.0\"}",
        r#""catalog:"}, "resolutions": {"left/zed": "3.0.1"}"#,
    );
    let lockfile = read(&[
        (LOCK, &text),
        ("package.json", &manifest),
        (".yarnrc.yml", "catalog:\n  left: ^1.2.0\n"),
    ]);
    assert_eq!(listing(&lockfile), GRAPH);
    assert!(
        problem(&[(LOCK, &text), ("package.json", MANIFEST)]).contains("no entry for `zed npm:~3`")
    );
}

#[test]
fn berry_fetches_its_resolution_whatever_the_version_field_says() {
    let text = BERRY.replace(
        "zed@npm:3.0.1",
        "zed@npm:0.0.1::__archiveUrl=https%3A%2F%2Ffiles.example%2Fz.tgz",
    );
    let zed = &read(&[(LOCK, &text)]).packages[2];
    let url = Some("https://files.example/z.tgz".into());
    assert_eq!(
        (zed.pin.as_str(), &zed.source),
        ("0.0.1", &Source::Registry { url })
    );
}

#[test]
fn a_key_too_long_for_plain_yaml() {
    let text = BERRY.replace(
        "\"zed@npm:~3\":\n  version",
        "? \"zed@npm:^3, zed@npm:~3\"\n: version",
    );
    assert_eq!(
        listing(&read(&[(LOCK, &text), ("package.json", MANIFEST)])),
        GRAPH
    );
}

#[test]
fn classic_workspace_members_are_not_in_the_file() {
    let root = r#"{"workspaces": ["libs/*"], "dependencies": {"cart": "^1", "gone": "^1"}}"#;
    let cart = r#"{"name": "cart", "dependencies": {"left": "^1.0.0"}}"#;
    let tree = [
        (LOCK, CLASSIC),
        ("package.json", root),
        ("libs/cart/package.json", cart),
    ];
    assert_eq!(listing(&read(&tree))[0], GRAPH[0]);
    assert_eq!(
        mismatches(&tree),
        ["package.json asks for gone ^1, but yarn.lock does not lock it"]
    );
}

#[test]
fn a_file_cut_at_any_byte_is_never_a_shorter_clean_one() {
    for text in [CLASSIC, BERRY] {
        for kept in 0..text.len() {
            if let Ok(lockfile) = try_read(&[(LOCK, &text[..kept]), ("package.json", MANIFEST)]) {
                let is_clean = lockfile.problems.is_empty() && lockfile.out_of_step().is_empty();
                assert!(
                    !is_clean || lockfile.packages.len() == 3,
                    "{}",
                    &text[..kept]
                );
            }
        }
    }
}

#[test]
fn damage_is_named_with_its_line() {
    let edited = |text: &str, old, new| problem(&[(LOCK, &text.replace(old, new))]);
    assert_eq!(
        edited(CLASSIC, "v1", "v2"),
        "yarn.lock:1: unknown format version 2; bumpgate reads 1"
    );
    assert_eq!(
        edited(BERRY, "version: 8", "version: 99"),
        "yarn.lock:1: unknown format version 99; bumpgate reads 4 to 10"
    );
    assert_eq!(
        edited(CLASSIC, "  version \"2.1.0\"\n", ""),
        "yarn.lock:10: `short@npm:@org/long@^2.0.0` has no version"
    );
    assert_eq!(
        edited(BERRY, "\"zed@npm:3.0.1\"", "*other"),
        "yarn.lock:33: Yarn writes no such line"
    );
    assert!(
        edited(BERRY, "zed@npm:3.0.1", r"z\u0065d@npm:3.0.1")
            .starts_with("yarn.lock:33: the line has an escape")
    );
    assert_eq!(problem(&[(LOCK, "")]), "yarn.lock:1: the file is empty");
}
