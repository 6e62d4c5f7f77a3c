use bumpgate_core::RepoPath;
use bumpgate_lockfiles::{FORMATS, Format};

use super::problem;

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
