//! Each kind of registry, its credentials, and its bad days.

use bumpgate_core::Effect::{Block, Review, Wait};
use bumpgate_core::{Ecosystem, Rule, Verdict};
use bumpgate_fakes::http::{Response, Server};
use bumpgate_fakes::registry::Registry;
use bumpgate_host::Network;
use serde_json::json;

use super::world::{
    DAY, HOUR, Side, World, YEAR, ago, cargo_lock, edited, requirements, side, zipped,
};

/// `me:secret`
const BASIC: &str = "Basic bWU6c2VjcmV0";

fn downloads(world: &World) -> Vec<String> {
    let paths = world.registry.take_requests().into_iter().map(|it| it.path);
    let mut paths: Vec<_> = paths
        .filter(|it| it.starts_with("/files/") || it.contains("/-/"))
        .collect();
    paths.sort();
    paths
}

#[test]
fn an_outage_or_a_missing_release_is_a_gap() {
    let world = World::new();
    let (base, head) = world.widget();
    world.audit(&base, &head).is_clean();
    world.registry.set_down(true);
    world
        .audit(&base, &head)
        .is(Verdict::Inconclusive)
        .covers("answered 503");
    world.registry.set_down(false);
    world.amend("widget", |it| {
        _ = it["versions"].as_object_mut().unwrap().remove("1.0.1");
    });
    world
        .audit(&base, &head)
        .is(Verdict::Inconclusive)
        .covers("widget 1.0.1 is not in the registry");
    world
        .audit(&head, &base)
        .is_clean()
        .covers("the one before cannot be had");
    world.registry.serve("/npm/widget", "<html>sign in</html>");
    world
        .audit(&base, &head)
        .is(Verdict::Inconclusive)
        .covers("cannot be used");
}

#[test]
fn a_rate_limit_is_waited_out_unless_it_is_long() {
    for (pause, verdict) in [("0", Verdict::Pass), ("3600", Verdict::Inconclusive)] {
        let mut world = World::new();
        let (base, head) = world.widget();
        let (document, mut refusals) = (world.packument("widget").to_string(), 0..2);
        let front = Server::start(move |_| match refusals.next() {
            Some(_) => Response::status(429).header("retry-after", pause),
            None => Response::ok(document.clone()),
        });
        world.set("npm_config_registry", &front.url("/"));
        world.audit(&base, &head).is(verdict);
    }
}

#[test]
fn an_archive_is_downloaded_once_and_then_serves_offline() {
    let mut world = World::new();
    let (base, head) = world.widget();
    world.network = Network::Offline;
    world
        .audit(&base, &head)
        .is(Verdict::Inconclusive)
        .covers("--offline");
    world.network = Network::Registries;
    world.audit(&base, &head).is_clean();
    world.audit(&base, &head).is_clean();
    assert_eq!(downloads(&world).len(), 2);
    world.network = Network::Offline;
    world
        .audit(&base, &head)
        .is_clean()
        .covers("from the cache");
    assert_eq!(world.registry.take_requests().len(), 0);
}

#[test]
fn a_token_reaches_its_registry_and_no_other_host() {
    let (mut world, files) = (World::new(), Registry::start());
    let (base, head) = world.widget();
    files.serve(
        "/w.tgz",
        world.registry.served("/npm/widget/-/widget-1.0.1.tgz"),
    );
    world.amend("widget", |it| {
        it["versions"]["1.0.1"]["dist"]["tarball"] = files.url("/w.tgz").into();
    });
    world.registry.require("Bearer secret");
    world
        .audit(&base, &head)
        .is(Verdict::Inconclusive)
        .covers("answered 401");
    let place = world.registry.url("/npm/").replace("http:", "");
    world.tip = side(&[(
        ".npmrc",
        &format!("\u{feff}; ours\r\n{place}:_authToken = \"${{TOKEN}}\"\r\n"),
    )]);
    world.set("TOKEN", "secret");
    world.audit(&base, &head).is_clean();
    let requests = files.take_requests();
    assert_eq!(
        (requests.len(), requests[0].headers.get("authorization")),
        (1, None)
    );
}

#[test]
fn each_ecosystem_finds_its_own_credentials() {
    let mut world = World::new();
    let python = ["1.0", "1.1"].map(|it| {
        requirements(
            &format!("gadget=={it}"),
            &[&world.python(&format!("gadget-{it}.tar.gz"), YEAR, json!({}), &[])],
        )
    });
    let go =
        ["v1.0.0", "v1.1.0"].map(|it| world.module(&format!("code.example/Acme@{it}"), "", &[]));
    let maven = ["1.0", "1.1"].map(|it| world.jar(&format!("example.acme:lib:{it}"), ""));
    let cargo = ["gizmo@1.0.0", "gizmo@1.1.0"]
        .map(|it| cargo_lock(&[&world.krate(it, YEAR, false, "", &[])]));
    world.registry.require(BASIC);
    for [base, head] in [&python, &go, &maven, &cargo] {
        world
            .audit(base, head)
            .is(Verdict::Inconclusive)
            .covers("answered 401");
    }
    world.write_home(".netrc", "machine 127.0.0.1 login me password secret");
    world.set("SECRET", "secret");
    world.write_home(
        ".cargo/credentials.toml",
        &format!("[registries.test]\ntoken = '{BASIC}'"),
    );
    for [base, head] in [&python, &go, &maven, &cargo] {
        world
            .audit(base, head)
            .is_clean()
            .covers("1 release compared");
    }
}

#[test]
fn only_the_source_and_this_platforms_wheel_are_read() {
    let world = World::new();
    let ours = match std::env::consts::OS {
        "macos" => "macosx_11_0_universal2".to_owned(),
        _ => format!("manylinux_2_28_{}", std::env::consts::ARCH),
    };
    let read = [
        format!("gadget-1.1-cp38-abi3-{ours}.whl"),
        "gadget-1.1.tar.gz".to_owned(),
    ];
    for file in read.iter().map(String::as_str).chain([
        "gadget-1.1-cp38-abi3-win_amd64.whl",
        "gadget-1.1-cp38-abi3-linux_s390x.whl",
    ]) {
        world.python(file, 2 * YEAR, json!({}), &[]);
    }
    world
        .audit(&requirements("", &[]), &requirements("gadget==1.1", &[]))
        .is_clean()
        .covers("2 archives for other platforms");
    assert_eq!(downloads(&world), read.map(|it| format!("/files/{it}")));
}

#[test]
fn another_platforms_npm_package_is_read_only_when_it_could_hide_something() {
    let foreign = json!({ "os": ["aix"] });
    let hooked = json!({ "os": ["aix"], "scripts": { "install": "true" } });
    for (old, new, count) in [
        (&foreign, &foreign, 0),
        (&json!({}), &foreign, 2),
        (&foreign, &hooked, 2),
    ] {
        let world = World::new();
        world.npm("widget@1.0.0", YEAR, old.clone(), &[]);
        world.npm("widget@1.0.1", 9 * DAY, new.clone(), &[]);
        world.audit_widget().is(Verdict::Pass);
        assert_eq!(downloads(&world).len(), count);
    }
}

#[test]
fn a_module_and_a_jar_are_checked_against_their_hashes() {
    let world = World::new();
    let [base, head] =
        ["v1.0.0", "v1.1.0"].map(|it| world.module(&format!("code.example/lib@{it}"), "", &[]));
    world.registry.serve(
        "/go/code.example/lib/@v/v1.1.0.zip",
        zipped("code.example/lib@v1.1.0/", &[("go.mod", "")]),
    );
    world
        .audit(&base, &head)
        .finds(Block, Rule::HashMismatch, "h1:");

    let [base, head] = ["1.0", "1.1"].map(|it| world.jar(&format!("example.acme:lib:{it}"), ""));
    world
        .registry
        .serve("/maven/example/acme/lib/1.1/lib-1.1.jar", zipped("", &[]));
    world
        .audit(&base, &head)
        .finds(Block, Rule::HashMismatch, "sha1:");
}

#[test]
fn a_private_module_is_named_to_no_proxy() {
    let mut world = World::new();
    let [base, head] =
        ["v1.0.0", "v1.1.0"].map(|it| world.module(&format!("code.example/lib@{it}"), "", &[]));
    world.registry.take_requests();
    world.set("GOPRIVATE", "*.example");
    world
        .audit(&base, &head)
        .is(Verdict::Inconclusive)
        .covers("go mod download");
    world.set(
        "GOMODCACHE",
        world
            .root
            .path()
            .join("modules")
            .to_str()
            .unwrap()
            .to_owned()
            .as_str(),
    );
    world.audit(&base, &head).is_clean();
    assert_eq!(world.registry.take_requests().len(), 0);
}

#[test]
fn the_policy_can_name_a_registry() {
    let (mut world, other) = (World::new(), World::new());
    let [base, head] = ["1.0", "1.1"].map(|it| other.jar(&format!("example.acme:plugin:{it}"), ""));
    world.audit(&base, &head).is(Verdict::Inconclusive);
    let addresses = [&world, &other].map(|it| it.registry.url("/maven").parse().unwrap());
    world
        .policy
        .registries
        .insert(Ecosystem::Maven, addresses.into());
    world.audit(&base, &head).is_clean();
}

#[test]
fn a_manifest_with_no_lockfile_is_audited_at_what_it_would_install() {
    let world = World::new();
    world.npm("widget@1.0.0", YEAR, json!({}), &[]);
    world.npm("widget@2.3.0", HOUR, json!({}), &[]);
    let project = |range: &str| {
        side(&[(
            "package.json",
            &json!({ "dependencies": { "widget": range } }).to_string(),
        )])
    };
    world
        .audit(&project("^1"), &project("^2"))
        .finds(Wait, Rule::TooYoung, "widget");
    world
        .audit(&project("^1"), &project("workspace:*"))
        .is_clean()
        .covers("locked nowhere");
}

#[test]
fn gems_get_the_metadata_and_tampering_checks() {
    let world = World::new();
    let remote = world.registry.url("/gems/");
    let build = |number, age, licence, sha: &str| json!({ "number": number, "platform": "ruby", "created_at": ago(age), "licenses": [licence], "sha": sha.repeat(64) });
    let builds = json!([
        build("1.0.0", YEAR, "MIT", "a"),
        build("1.1.0", 9 * DAY, "MIT", "b"),
        build("2.0.0", HOUR, "AGPL-3.0", "c")
    ]);
    world
        .registry
        .serve("/gems/api/v1/versions/jewel.json", builds.to_string());
    let project = |version: &str, sha: &str| -> Side {
        let lockfile = format!(
            "GEM\n  remote: {remote}\n  specs:\n    jewel ({version})\n\nPLATFORMS\n  ruby\n\nDEPENDENCIES\n  jewel\n\nCHECKSUMS\n  jewel ({version}) sha256={}\n",
            sha.repeat(64)
        );
        side(&[
            ("Gemfile.lock", &lockfile),
            ("Gemfile", &format!("source '{remote}'\ngem 'jewel'\n")),
        ])
    };
    let audit = |head: Side| world.audit(&project("1.0.0", "a"), &head);
    audit(project("1.1.0", "b"))
        .is_clean()
        .covers("not analysed");
    audit(project("2.0.0", "c"))
        .finds(Review, Rule::LicenceChanged, "AGPL")
        .finds(Wait, Rule::TooYoung, "");
    audit(project("1.1.0", "c")).finds(Block, Rule::HashMismatch, "jewel-1.1.0.gem");
    audit(edited(
        project("1.1.0", "b"),
        &remote,
        "https://gems.example/",
    ))
    .finds(Block, Rule::ForeignUrl, "gems.example");
}

#[test]
fn composer_packages_get_the_metadata_and_tampering_checks() {
    let world = World::new();
    let dist = |commit: &str| json!({ "type": "zip", "url": format!("https://forge.example/acme/lib/zipball/{}", commit.repeat(40)) });
    let versions = json!([
        { "version": "v2.0.0", "license": ["proprietary"], "dist": dist("c") },
        { "version": "v1.1.0", "license": ["MIT"], "dist": dist("b") },
        { "version": "v1.0.0", "dist": dist("a") },
    ]);
    world.registry.serve(
        "/packages.json",
        r#"{"metadata-url": "/p2/%package%.json"}"#,
    );
    world.registry.serve(
        "/p2/acme/lib.json",
        json!({ "minified": "composer/2.0", "packages": { "acme/lib": versions } }).to_string(),
    );
    let project = |version: &str, commit: &str| {
        let package = json!({ "name": "acme/lib", "version": version, "dist": dist(commit), "notification-url": world.registry.url("/downloads/") });
        side(&[
            (
                "composer.lock",
                &json!({ "packages": [package] }).to_string(),
            ),
            ("composer.json", r#"{"require": {"acme/lib": "*"}}"#),
        ])
    };
    let audit = |head: Side| world.audit(&project("v1.0.0", "a"), &head);
    audit(project("v1.1.0", "b")).is_clean();
    audit(project("v2.0.0", "c")).finds(Review, Rule::LicenceChanged, "from MIT to proprietary");
    audit(project("v1.1.0", "f")).finds(Block, Rule::ForeignUrl, "ffff");
    audit(project("v1.0.0", "b")).finds(Block, Rule::HashChanged, "its commit changes");
}
