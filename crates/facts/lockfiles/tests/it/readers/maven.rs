use bumpgate_core::MemoryFiles;
use bumpgate_lockfiles::merge_maven_tree;

use super::{listing, moves, problem, read, update};

pub(super) const PARENT: &str = r#"<?xml version="1.0"?>
<project xmlns="urn:pom">
  <groupId>shop</groupId><artifactId>parent</artifactId><version>${revision}</version>
  <name>Bj&oslash;rn &amp; co</name>
  <modules><module>app</module><module>lib</module><module>bom</module></modules>
  <properties><revision>1.0</revision><log.version>2.1</log.version></properties>
  <dependencyManagement><dependencies>
    <dependency><groupId>org</groupId><artifactId>log</artifactId><version>${log.version}</version></dependency>
  </dependencies></dependencyManagement>
  <build><plugins>
    <plugin><artifactId>maven-jar-plugin</artifactId><version>3.4</version></plugin>
    <plugin><artifactId>maven-clean-plugin</artifactId></plugin>
  </plugins></build>
</project>
"#;

/// `group:artifact[:version[:scope]]`
fn dependencies(coordinates: &[&str]) -> String {
    let element = |text: &&str| {
        let parts = ["groupId", "artifactId", "version", "scope"]
            .into_iter()
            .zip(text.split(':'));
        let parts: Vec<_> = parts
            .filter(|it| !it.1.is_empty())
            .map(|(tag, value)| format!("<{tag}>{value}</{tag}>"))
            .collect();
        format!("<dependency>{}</dependency>\n", parts.concat())
    };
    format!(
        "<dependencies>\n{}</dependencies>",
        coordinates.iter().map(element).collect::<String>()
    )
}

fn managed(coordinates: &[&str]) -> String {
    format!(
        "<dependencyManagement>{}</dependencyManagement>",
        dependencies(coordinates)
    )
}

fn module(name: &str, body: &str) -> String {
    let parent = "<parent><groupId>shop</groupId><artifactId>parent</artifactId><version>${revision}</version></parent>";
    format!(
        "<project>{}<artifactId>{name}</artifactId>{body}</project>",
        parent.replace("${revision}", "1.0")
    )
}

fn app(body: &str) -> Vec<String> {
    listing(&read(&[
        ("app/pom.xml", &module("app", body)),
        ("pom.xml", PARENT),
    ]))
}

#[test]
fn managed_versions_and_plugins_are_listed_where_they_are_written() {
    assert_eq!(
        listing(&read(&[("pom.xml", PARENT)])),
        [
            "org:log 2.1",
            "org.apache.maven.plugins:maven-jar-plugin 3.4 direct dev"
        ]
    );
}

#[test]
fn a_version_inherited_from_a_parent_outside_the_repository_stays_unknown() {
    let pom = module(
        "app",
        &dependencies(&["org:log", "org:json:${json.version}"]),
    );
    assert_eq!(
        listing(&read(&[("pom.xml", &pom)])),
        [
            "shop:parent 1.0 direct",
            "org:log ? direct",
            "org:json ? direct"
        ]
    );
}

#[test]
fn a_parent_at_another_version_is_not_the_one_in_the_repository() {
    let pom = module("app", &dependencies(&["org:log"]));
    let parent = PARENT.replace("${revision}", "2.0");
    assert_eq!(
        listing(&read(&[("app/pom.xml", &pom), ("pom.xml", &parent)]))[1],
        "org:log ? direct"
    );
}

#[test]
fn parents_boms_and_modules_in_the_repository_are_followed() {
    let body = managed(&["shop:bom:${project.version}:import"])
        + &dependencies(&[
            "org:log",
            "org:unit",
            "shop:lib:${revision}",
            "shop:lib:0.9",
            "shop:fixture:1.0",
        ]);
    let lockfile = read(&[
        ("app/pom.xml", &module("app", &body)),
        ("pom.xml", PARENT),
        ("lib/pom.xml", &module("lib", "")),
        ("lib/src/test/pom.xml", &module("fixture", "")),
        (
            "bom/pom.xml",
            &module("bom", &managed(&["org:unit:5.0:test", "org:log:1.0"])),
        ),
    ]);
    let expected = [
        "org:log 2.1 direct",
        "org:unit 5.0 direct dev",
        "shop:lib 1.0 path direct",
        "shop:lib 0.9 direct",
        "shop:fixture 1.0 direct",
        "shop:bom 1.0 path direct",
    ];
    assert_eq!(listing(&lockfile), expected);
    assert_eq!(
        lockfile
            .manifests
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>(),
        ["bom/pom.xml", "pom.xml"]
    );
}

#[test]
fn a_child_or_a_profile_can_override_a_property() {
    let property = "<properties><log.version>2.2</log.version></properties>";
    assert_eq!(app(property), ["org:log 2.2"]);
    let profile = format!(
        "<profiles><profile>{property}</profile></profiles>{}",
        dependencies(&["org:log"])
    );
    assert_eq!(app(&profile), ["org:log 2.1 direct", "org:log 2.2 direct"]);
}

#[test]
fn a_range_is_not_a_version() {
    assert_eq!(
        app(&dependencies(&["a:a:[1.0,2.0)", "b:b:[1.5]", "c:c:LATEST"])),
        [
            "a:a in [1.0,2.0) direct",
            "b:b 1.5 direct",
            "c:c in LATEST direct"
        ]
    );
}

#[test]
fn a_change_in_a_parent_reaches_its_modules() {
    let pom = module("app", &dependencies(&["org:json:${json.version}"]));
    let parent = PARENT.replace(
        "<properties>",
        "<properties><json.version>7.1</json.version>",
    );
    let diff = update(&[("pom.xml", &parent), ("app/pom.xml", &pom)], "7.1", "7.2");
    assert_eq!(moves(&diff), ["maven:org:json upgraded 7.1 7.2"]);
    assert_eq!(diff.changes()[0].file.as_str(), "app/pom.xml");
}

#[test]
fn a_property_for_an_outside_parent_shows_when_it_changes() {
    let pom = module(
        "app",
        "<properties><log.version>2.1</log.version></properties>",
    );
    assert_eq!(
        moves(&update(&[("pom.xml", &pom)], "2.1", "2.2")),
        ["maven:${log.version} constraint 2.1 2.2"]
    );
}

#[test]
fn cycles_end() {
    let doubling =
        "<properties><a>${a}${a}</a></properties>".to_owned() + &dependencies(&["a:a:${a}"]);
    assert_eq!(app(&doubling), ["a:a ? direct"]);
    assert!(
        problem(&[(
            "pom.xml",
            &module("parent", "").replace("</parent>", "<relativePath>.</relativePath></parent>")
        )])
        .contains("cycle")
    );
}

#[test]
fn damage_is_named_with_its_line() {
    let cut = &PARENT[..PARENT.find("  <build>").unwrap()];
    assert_eq!(
        problem(&[("pom.xml", cut)]),
        "pom.xml:10: invalid XML: the file ends inside <project>"
    );
    assert!(
        problem(&[("app/pom.xml", &module("app", "")), ("pom.xml", cut)])
            .starts_with("pom.xml:10: ")
    );
    assert_eq!(
        problem(&[("pom.xml", "<html/>")]),
        "pom.xml:1: the file is not one <project> element"
    );
    assert!(
        problem(&[(
            "pom.xml",
            &module("a", "<modelVersion>5.0.0</modelVersion>")
        )])
        .contains("unknown format version 5.0.0")
    );
}

#[test]
fn mavens_own_tree_adds_transitives_and_settles_versions() {
    let pom = module("app", &dependencies(&["org:web", "org:unit:5.0:test"]));
    let tree = [("pom.xml", pom.as_str())];
    let log = "[INFO] --- dependency:3.7.0:tree (default-cli) @ lib ---
[INFO] shop:lib:jar:1.0
[INFO] \\- org:other:jar:9:compile
[INFO] shop:app:jar:1.0
[INFO] +- org:web:jar:6.1:compile
[INFO] |  +- shop:lib:jar:1.0:compile
[INFO] |  \\- org:native:jar:linux-x86_64:4.1:runtime (optional)
[INFO] \\- org:unit:jar:5.0:test
[INFO]    +- (org:web:jar:6.0:test - omitted for conflict with 6.1)
[INFO]    \\- org:match:jar:1.3:test
[INFO] BUILD SUCCESS";
    let (files, mut lockfile) = (MemoryFiles::new(tree), read(&tree));
    assert!(merge_maven_tree(&files, &mut lockfile, "[ERROR] BUILD FAILURE").is_err());
    assert!(merge_maven_tree(&files, &mut lockfile, &log.replace(":1.3:test", "")).is_err());
    merge_maven_tree(&files, &mut lockfile, log).unwrap();
    let expected = [
        "shop:parent 1.0 direct",
        "org:web 6.1 direct >shop:lib >org:native",
        "org:unit 5.0 direct dev >org:match",
        "shop:lib 1.0 path",
        "org:native 4.1",
        "org:match 1.3 dev",
    ];
    assert_eq!(listing(&lockfile), expected);
    assert_eq!(lockfile.chain(4)[0].as_str(), "org:web");
}
