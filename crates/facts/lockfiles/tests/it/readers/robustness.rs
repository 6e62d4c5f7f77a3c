use bumpgate_core::RepoPath;
use bumpgate_lockfiles::{FORMATS, Format};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use super::{bundler, ci, gradle, images, maven, pins, pnpm, problem, sbom, try_read, yarn};

const SAMPLES: &[(&str, &str)] = &[
    ("pnpm-lock.yaml", pnpm::V9),
    ("yarn.lock", yarn::CLASSIC),
    ("yarn.lock", yarn::BERRY),
    ("pom.xml", maven::PARENT),
    ("gradle.lockfile", gradle::LOCK),
    ("libs.versions.toml", gradle::CATALOG),
    ("Gemfile.lock", bundler::LOCK),
    (".github/workflows/ci.yml", ci::WORKFLOW),
    ("Dockerfile", images::DOCKERFILE),
    ("compose.yaml", images::COMPOSE),
    ("Chart.lock", pins::CHART_LOCK),
    ("flake.lock", pins::FLAKE),
    ("bom.json", sbom::CYCLONEDX),
    ("a.spdx", sbom::SPDX_TAGS),
];

proptest! {
    #![proptest_config(Config { cases: 4000, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_edit_makes_a_reader_panic(
        (name, text) in select(SAMPLES),
        edits in prop::collection::vec((any::<Index>(), 0..12_usize, "[-@:/#$(){}<>&*\"'\\\\ \n\ré0a]{0,3}"), 1..4),
    ) {
        let mut text: Vec<char> = text.chars().collect();
        for (at, length, insertion) in edits {
            let at = at.index(text.len());
            text.splice(at..text.len().min(at + length), insertion.chars());
        }
        if let Ok(lockfile) = try_read(&[(name, &String::from_iter(text))]) {
            let mut edges = lockfile.packages.iter().flat_map(|it| &it.dependencies);
            prop_assert!(edges.all(|&child| child < lockfile.packages.len()));
        }
    }
}

#[test]
fn yaml_aliases_do_not_blow_up() {
    let levels: Vec<_> = (1..30)
        .map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)))
        .collect();
    let text = format!("a0: &a0 x\n{}", levels.concat());
    assert!(
        problem(&[("compose.yml", &text)])
            .ends_with("YAML aliases expand past the limit of 32 MiB")
    );
    assert_eq!(
        problem(&[("compose.yml", "a: &a [*a]")]),
        "compose.yml:1: an alias refers to the value that holds it"
    );
}

#[test]
fn nesting_is_limited() {
    let nested = |inner: &str| format!("{}{inner}{}", "[".repeat(100), "]".repeat(100));
    let through_alias = format!("a: &a {}\nb: {}", nested("x"), nested("*a"));
    for (name, text) in [
        ("compose.yml", "- ".repeat(200)),
        ("compose.yml", through_alias),
        ("pom.xml", "<a>".repeat(100_000)),
    ] {
        assert!(
            problem(&[(name, &text)])
                .ends_with("the file nests deeper than the limit of 128 levels")
        );
    }
    assert!(problem(&[("compose.yml", &"[".repeat(100_000))]).starts_with("compose.yml:1: "));
}

#[test]
fn look_alike_names_are_not_claimed() {
    for name in [
        "Dockerfile.md",
        "Dockerfile.dockerignore",
        "dockerfile.rs",
        "composer.yml",
        "docs/workflows/a.yml",
        "shop-bom.xml",
        "spdx.json",
        "target/META-INF/maven/g/a/pom.xml",
    ] {
        assert!(
            Format::of(&RepoPath::new(name).unwrap()).is_none(),
            "{name}"
        );
    }
}

#[test]
fn every_format_is_documented() {
    let page = include_str!("../../../../../../docs/formats.md");
    for format in FORMATS {
        assert!(
            page.contains(&format!("| `{}` |", format.name)),
            "{}",
            format.name
        );
    }
}
