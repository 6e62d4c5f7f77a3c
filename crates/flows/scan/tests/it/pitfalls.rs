//! Mistakes in order and matching that other scanners have made. Each test of a false hit also
//! shows the true hit beside it.

use bumpgate_fakes::osv::Advisory;

use crate::{Outcome, PINS, Project};

fn scan(id: &str, package: &str, events: &str, file: &str, text: &str) -> Outcome {
    Project::new(&[Advisory::new(id, package, events)], &[(file, text)]).scan(".")
}

fn cargo_lock(name: &str, version: &str, source: &str) -> String {
    format!("version = 4\n[[package]]\nname = \"{name}\"\nversion = \"{version}\"\n{source}")
}

const PUBLISHED: &str = "source = \"sparse+https://crates.registry.example/\"";

fn pom(parent: &str, version: &str) -> String {
    format!(
        "<project>{parent}<groupId>x</groupId><artifactId>app</artifactId><version>1</version>
        <dependencies><dependency><groupId>g</groupId><artifactId>a</artifactId>{version}</dependency>
        </dependencies></project>"
    )
}

#[test]
fn a_workspace_link_is_not_the_malware_that_squats_its_name() {
    let scan = |entry: &str| {
        let text = format!(
            r#"{{"lockfileVersion": 3, "packages": {{"": {{}}, "node_modules/@shop/cart": {entry},
            "libs/cart": {{"name": "@shop/cart", "version": "1.0.0"}}}}}}"#
        );
        scan("MAL-1", "npm:@shop/cart", ">=0", "package-lock.json", &text)
    };
    scan(r#"{"resolved": "libs/cart", "link": true}"#).is(0, &[]);
    scan(r#"{"version": "1.0.0"}"#).is(1, &["MAL-1 package-lock.json:1"]);
}

#[test]
fn a_git_dependency_is_not_its_namesake_in_the_registry() {
    let text = "# yarn lockfile v1\n\n\"widget@git+https://git.example/team/widget.git#abc1234\":
  version \"0.0.0\"\n  resolved \"git+https://git.example/team/widget.git#abc1234\"\n
widget@^0.1.0:\n  version \"0.1.0\"
  resolved \"https://npm.registry.example/widget/-/widget-0.1.0.tgz\"\n";
    scan("A", "npm:widget", ">=0 <1.0.0", "yarn.lock", text)
        .is(1, &["A yarn.lock:7"])
        .says("no advisory can be matched to widget");
}

#[test]
fn a_release_comes_after_its_candidates() {
    let scan = |text| scan("A", "PyPI:spam", ">=0 <3.0.0rc2", PINS, text);
    scan("spam==3.0.0").is(0, &[]);
    scan("spam==3.0.0rc1").is(1, &["A requirements.txt:1"]);
}

#[test]
fn a_local_crate_is_not_its_published_namesake() {
    let scan = |source| {
        scan(
            "A",
            "crates.io:metrics",
            ">=0",
            "Cargo.lock",
            &cargo_lock("metrics", "0.1.0", source),
        )
    };
    scan("").is(0, &[]);
    scan(PUBLISHED).is(1, &["A Cargo.lock:3"]);
}

#[test]
fn a_pre_release_is_compared_by_order_and_not_as_a_requirement() {
    let scan = |version| {
        scan(
            "A",
            "crates.io:c",
            ">=0.0.0-0 <1.2.0",
            "Cargo.lock",
            &cargo_lock("c", version, PUBLISHED),
        )
    };
    scan("5.0.0-beta.2").is(0, &[]);
    scan("1.2.0-beta.2").is(1, &["A Cargo.lock:3"]);
}

#[test]
fn a_replaced_module_is_matched_as_its_replacement() {
    let scan = |package, replacement| {
        let text = format!(
            "module x\ngo 1.22\nrequire mod.example/lib v0.0.0\nreplace mod.example/lib => {replacement}\n"
        );
        scan("A", package, ">=0 <1.1.0", "go.mod", &text)
    };
    scan("Go:mod.example/lib", "./lib").is(0, &[]);
    scan("Go:mod.example/lib", "mod.example/fork v1.0.0").is(0, &[]);
    scan("Go:mod.example/fork", "mod.example/fork v1.0.0").is(1, &["A go.mod:4"]);
}

#[test]
fn the_toolchain_line_is_gos_version_and_the_go_line_only_a_minimum() {
    let scan = |rest| {
        scan(
            "A",
            "Go:stdlib",
            ">=1.22.0-0 <1.22.5",
            "go.mod",
            &format!("module x\ngo 1.22.0\n{rest}"),
        )
    };
    scan("toolchain go1.22.9").is(0, &[]);
    scan("toolchain go1.22.4").is(1, &["A go.mod:3"]);
    scan("").is(0, &["A go.mod:2"]).says("only a minimum");
}

#[test]
fn a_pseudo_version_below_a_tagged_fix_is_an_uncertain_match() {
    let text = "module x\ngo 1.22\nrequire mod.example/tool v0.0.0-20250301120000-0123456789ab\n";
    scan("A", "Go:mod.example/tool", ">=0 <4.1.0", "go.mod", text)
        .is(1, &["A go.mod:3"])
        .says("uncertain, since a pseudo-version");
}

#[test]
fn a_version_from_an_absent_parent_is_unknown_and_not_zero() {
    let parent =
        "<parent><groupId>far</groupId><artifactId>away</artifactId><version>1</version></parent>";
    scan("A", "Maven:g:a", ">=0 <3.2.1", "pom.xml", &pom(parent, ""))
        .is(4, &[])
        .says("g:a has no known version");
}

#[test]
fn mavens_unknown_qualifier_comes_after_the_release() {
    let scan = |version| {
        scan(
            "A",
            "Maven:g:a",
            ">=0 <3.2.1",
            "pom.xml",
            &pom("", &format!("<version>{version}</version>")),
        )
    };
    scan("3.2.1-acme-4")
        .is(0, &[])
        .says("only the declared dependencies were read");
    scan("3.2.1-rc4").is(1, &["A pom.xml:2"]);
}

#[test]
fn a_gems_platform_is_no_part_of_its_version() {
    let scan = |version| {
        let text = format!(
            "GEM\n  remote: https://gems.registry.example/\n  specs:
    fastxml ({version}-aarch64-linux-musl)\n    fastxml ({version}-java)\n
PLATFORMS\n  java\n\nDEPENDENCIES\n  fastxml\n"
        );
        scan("A", "RubyGems:fastxml", ">=0 <2.5.0", "Gemfile.lock", &text)
    };
    scan("2.5.0").is(0, &[]);
    scan("2.4.9").is(1, &["A Gemfile.lock:4"]);
}

#[test]
fn an_actions_commit_has_no_order_and_its_comment_is_only_a_claim() {
    let scan = |comment| {
        let commit = "0123456789012345678901234567890123456789";
        let text = format!("jobs:\n  a:\n    steps:\n      - uses: acme/lint@{commit}{comment}\n");
        scan(
            "A",
            "GitHub Actions:acme/lint",
            ">=0 <17",
            ".github/workflows/ci.yml",
            &text,
        )
    };
    scan("").is(4, &[]).says("could not be matched");
    scan(" # v17.0.1")
        .is(0, &[])
        .says("could not be matched (A); its comment says v17.0.1")
        .says("only a comment says that the commit of acme/lint is an unaffected release");
    scan(" # v16.2.0")
        .is(1, &["A .github/workflows/ci.yml:4"])
        .says("only a comment says");
}
