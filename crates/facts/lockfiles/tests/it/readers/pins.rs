//! Charts, Nix inputs and toolchains.

use super::{listing, mismatches, moves, problem, read, update};

const CHART: &str = "apiVersion: v2
name: shop
dependencies:
  - {name: db, version: 8.4.*, repository: 'https://helm.registry.example/'}
  - {name: base, version: 0.1.0, repository: 'file://../base'}
";

pub(super) const CHART_LOCK: &str = "dependencies:
- {name: db, version: 8.4.0, repository: 'https://helm.registry.example'}
- {name: base, version: 0.1.0, repository: 'file://../base'}
digest: sha256:00ff
";

#[test]
fn a_chart_is_read_from_its_lock_where_it_has_one() {
    assert_eq!(
        listing(&read(&[("Chart.yaml", CHART)])),
        ["db in 8.4.* direct", "base 0.1.0 path direct"]
    );
    let tree = [("Chart.lock", CHART_LOCK), ("Chart.yaml", CHART)];
    assert_eq!(
        listing(&read(&tree)),
        ["db 8.4.0 direct", "base 0.1.0 path direct"]
    );
    assert_eq!(mismatches(&tree), [""; 0]);
    assert_eq!(
        moves(&update(&tree, "8.4.", "8.5.")),
        ["helm:db upgraded 8.4.0 8.5.0"]
    );
}

#[test]
fn a_stale_or_cut_chart_lock() {
    let chart = CHART.replace("8.4.*", "9.x");
    assert_eq!(
        mismatches(&[("Chart.lock", CHART_LOCK), ("Chart.yaml", &chart)]),
        ["Chart.yaml asks for db 9.x, but Chart.lock locks 8.4.0"]
    );
    assert_eq!(
        problem(&[("Chart.lock", &CHART_LOCK.replace("digest: sha256:00ff", ""))]),
        "Chart.lock:1: the file has no `digest`"
    );
}

pub(super) const FLAKE: &str = r#"{"nodes": {
"pkgs": {"locked": {"type": "tarball", "url": "https://files.example/p.tar", "narHash": "sha256-cA=="}},
"pkgs_2": {"locked": {"type": "github", "owner": "o", "repo": "pkgs", "rev": "aaa", "narHash": "sha256-cQ=="}},
"root": {"inputs": {"pkgs": "pkgs_2", "tool": "tool"}},
"tool": {"inputs": {"own": "pkgs", "shared": ["pkgs"], "self": []},
  "locked": {"type": "git", "url": "https://git.example/t", "rev": "bbb"}}
}, "root": "root", "version": 7}"#;

#[test]
fn flake_inputs_follow_each_other() {
    assert_eq!(
        listing(&read(&[("flake.lock", FLAKE)])),
        [
            "pkgs at sha256-cA== url",
            "pkgs at aaa git direct",
            "tool at bbb git direct >pkgs >pkgs"
        ]
    );
    assert_eq!(
        moves(&update(&[("flake.lock", FLAKE)], "aaa", "ccc")),
        ["nix:pkgs replaced aaa ccc"]
    );
}

#[test]
fn a_damaged_flake_lock() {
    let edited = |old, new| problem(&[("flake.lock", &FLAKE.replace(old, new))]);
    assert_eq!(
        edited(": 7", ": 8"),
        "flake.lock:7: unknown format version 8; bumpgate reads 5 to 7"
    );
    assert!(
        edited(r#"["pkgs"]"#, r#"["tool", "shared"]"#)
            .starts_with("flake.lock:5: the file has no entry for `shared`")
    );
}

#[test]
fn devbox_packages_and_their_manifest() {
    let lock = r#"{"lockfile_version": "1", "packages": {"go@latest": {"version": "1.25.5",
"resolved": "github:o/pkgs/aaa#go", "systems": {"x": {"store_path": "/nix/store/h4sh-go"}}}}}"#;
    let tree = [
        ("devbox.lock", lock),
        (
            "devbox.json",
            "{\"packages\": [\"go@latest\", \"fd@10\",], // tools\n}",
        ),
    ];
    assert_eq!(listing(&read(&tree)), ["go 1.25.5 git direct"]);
    assert_eq!(
        mismatches(&tree),
        ["devbox.json asks for fd 10, but devbox.lock does not lock it"]
    );
    assert_eq!(
        moves(&update(&tree, "h4sh", "0ther")),
        ["nix:go replaced 1.25.5 1.25.5"]
    );
    assert!(
        problem(&[("devbox.lock", &lock.replace("\"1\"", "\"2\""))])
            .contains("unknown format version 2")
    );
}

#[test]
fn toolchain_files() {
    for (name, text, expected) in [
        (".nvmrc", "# ours\nv22.1.0\n", &["node 22.1.0 direct"][..]),
        (".nvmrc", "lts/*", &["node at lts/* direct"]),
        (
            ".python-version",
            "3.13\n3.12.1\n",
            &["python 3.13 direct", "python 3.12.1 direct"],
        ),
        (
            ".tool-versions",
            "nodejs 22.1.0 system # why\n\nruby 3.4.1\n",
            &[
                "node 22.1.0 direct",
                "node at system direct",
                "ruby 3.4.1 direct",
            ],
        ),
        ("rust-toolchain", "stable\n", &["rust at stable direct"]),
        (
            "rust-toolchain",
            "[toolchain]\nchannel = \"1.90\"\n",
            &["rust 1.90 direct"],
        ),
    ] {
        assert_eq!(listing(&read(&[(name, text)])), expected);
    }
    assert_eq!(
        problem(&[(".nvmrc", "\n")]),
        ".nvmrc:1: the file names no version"
    );
    assert_eq!(
        problem(&[(".tool-versions", "a 1\nb\n")]),
        ".tool-versions:2: `b` has no version"
    );
}

#[test]
fn a_package_manager_pin_is_a_change_of_its_own() {
    let tree = [(
        "package.json",
        r#"{"packageManager": "pnpm@9.1.0+sha512.00ff"}"#,
    )];
    let diff = update(&tree, "9.1.0", "10.0.0");
    assert_eq!(moves(&diff), ["toolchain:pnpm upgraded 9.1.0 10.0.0"]);
    assert_eq!(diff.other_files, []);
    assert_eq!(
        moves(&update(&tree, "00ff", "11ee")),
        ["toolchain:pnpm replaced 9.1.0 9.1.0"]
    );
}
