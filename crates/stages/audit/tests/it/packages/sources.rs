use bumpgate_core::Effect::{Block, Review};
use bumpgate_core::{Rule, Verdict};
use bumpgate_fakes::forge::Forge;
use bumpgate_fakes::registry::Registry;
use serde_json::json;

use super::world::{World, YEAR, cargo_lock, edited, requirements, side};

#[test]
fn an_address_off_the_registry_is_blocked_and_never_contacted() {
    let (world, stranger) = (World::new(), Registry::start());
    let (base, head) = world.widget();
    for address in [stranger.url("/npm/"), world.registry.url("/npm/tenant/")] {
        let head = edited(head.clone(), &world.registry.url("/npm/"), &address);
        world
            .audit(&base, &head)
            .finds(Block, Rule::ForeignUrl, &address);
    }
    assert_eq!(stranger.take_requests().len(), 0);
}

#[test]
fn the_update_cannot_configure_its_own_registry() {
    let (mut world, stranger) = (World::new(), Registry::start());
    world.environment = world.environment.without("NPM_");
    world.write_home(
        ".npmrc",
        &format!("registry={}", world.registry.url("/npm/")),
    );
    let (base, head) = world.widget();
    let mut head = edited(head, &world.registry.url(""), &stranger.url(""));
    head.extend(side(&[(
        ".npmrc",
        &format!("registry={}", stranger.url("/npm/")),
    )]));
    world
        .audit(&base, &head)
        .finds(Block, Rule::ForeignUrl, "not a configured registry");
    assert_eq!(stranger.take_requests().len(), 0);
}

#[test]
fn a_registry_that_the_base_names_is_trusted_and_a_mirror_stands_in_for_it() {
    let (world, alias) = (World::new(), Registry::start());
    let (base, head) = world.widget();
    let moved = |side| edited(side, &world.registry.url(""), &alias.url(""));
    world
        .audit(&moved(base.clone()), &moved(head.clone()))
        .is_clean();
    world.audit(&moved(base), &head).is_clean();
    assert_eq!(alias.take_requests().len(), 0);
}

#[test]
fn an_address_may_not_name_another_release() {
    let world = World::new();
    let (base, head) = world.widget();
    for other in [
        "other/-/other-1.0.1",
        "widget/-/widget-1.0.0",
        "@other/widget/-/widget-1.0.1",
        "widget/-/../../other/-/widget-1.0.1",
    ] {
        let head = edited(head.clone(), "widget/-/widget-1.0.1", other);
        world
            .audit(&base, &head)
            .finds(Block, Rule::WrongPackage, "another release's archive");
    }
}

#[test]
fn an_unusual_address_passes_when_the_registry_lists_it() {
    let world = World::new();
    let (base, _) = world.widget();
    world.registry.serve(
        "/download/7f3a",
        world.registry.served("/npm/widget/-/widget-1.0.1.tgz"),
    );
    world.amend("widget", |it| {
        it["versions"]["1.0.1"]["dist"]["tarball"] = world.registry.url("/download/7f3a").into();
    });
    let head = world.npm_lock(&["widget@1.0.1"]);
    world.audit(&base, &head).is_clean();
    world
        .audit(&base, &edited(head, "7f3a", "0000"))
        .is(Verdict::Block);
}

#[test]
fn an_entry_needs_a_parent_that_really_asks_for_it() {
    let world = World::new();
    let (base, _) = world.widget();
    world.npm("stowaway@1.0.0", 2 * YEAR, json!({}), &[]);
    let head = world.npm_lock(&["widget@1.0.1", "+stowaway@1.0.0"]);
    world
        .audit(&base, &head)
        .finds(Block, Rule::Unneeded, "stowaway 1.0.0");

    world.amend("widget", |it| {
        it["versions"]["1.0.1"]["dependencies"] = json!({ "stowaway": "*" });
    });
    let head = world.npm_lock(&["widget@1.0.1", "+stowaway@1.0.0"]);
    world.audit(&base, &head).finds(
        Review,
        Rule::Unneeded,
        "widget, which is not shown to ask for it",
    );
}

#[test]
fn a_name_that_another_index_now_answers_for_needs_review() {
    let (mut world, private) = (World::new(), World::new());
    private.python("gadget-1.0-py3-none-any.whl", YEAR, json!({}), &[]);
    private.python("gadget-1.1-py3-none-any.whl", YEAR / 2, json!({}), &[]);
    world.python("gadget-9.0-py3-none-any.whl", YEAR / 2, json!({}), &[]);
    world.set("UV_INDEX", &private.registry.url("/simple/"));
    let audit = |pin| world.audit(&requirements("gadget==1.0", &[]), &requirements(pin, &[]));
    audit("gadget==1.1").is_clean();
    audit("gadget==9.0").finds(
        Review,
        Rule::SourceChanged,
        &private.registry.url("/simple/"),
    );
}

#[test]
fn a_git_dependency_is_read_at_its_commit() {
    let (world, forge) = (World::new(), Forge::start());
    let repository = forge.create("acme/tools");
    let entry = |licence: &str| {
        let manifest =
            format!("[package]\nname = \"gizmo\"\nversion = \"1.0.0\"\nlicense = \"{licence}\"\n");
        let commit = repository.commit(
            "Work",
            &[
                ("crates/gizmo/Cargo.toml", &manifest),
                ("notes", &repository.git(&["count-objects"])),
            ],
        );
        let source = format!("git+{}#{commit}", forge.server.url("/acme/tools"));
        cargo_lock(&[&format!(
            "[[package]]\nname = \"gizmo\"\nversion = \"1.0.0\"\nsource = \"{source}\"\n"
        )])
    };
    let (first, second, relicensed) = (entry("MIT"), entry("MIT"), entry("BUSL-1.1"));
    world
        .audit(&first, &second)
        .is_clean()
        .covers("1 release compared");
    world
        .audit(&first, &relicensed)
        .finds(Review, Rule::LicenceChanged, "BUSL-1.1");

    let published = cargo_lock(&[&world.krate("gizmo@0.9.0", YEAR, false, "", &[])]);
    world
        .audit(&published, &first)
        .finds(Review, Rule::SourceChanged, "/acme/tools");
    let unreachable = edited(entry("MIT"), &forge.server.url(""), "https://forge.example");
    world
        .audit(&first, &unreachable)
        .is(Verdict::Inconclusive)
        .covers("does not allow this connection");
}

#[test]
fn each_wheel_of_a_uv_lockfile_has_an_address_to_check() {
    let world = World::new();
    let project = |version: &str| {
        let wheel = |tag| {
            let file = format!("gadget-{version}-py3-none-{tag}.whl");
            let hash = world.python(&file, YEAR, json!({}), &[]);
            format!(
                "{{ url = '{}', hash = 'sha256:{hash}' }}",
                world.registry.url(&format!("/files/{file}"))
            )
        };
        let package = format!(
            "name = 'gadget'\nversion = '{version}'\nsource = {{ registry = '{}' }}",
            world.registry.url("/simple")
        );
        let [any, windows] = ["any", "win32"].map(wheel);
        (
            side(&[(
                "uv.lock",
                &format!("version = 1\n[[package]]\n{package}\nwheels = [{any}, {windows}]\n"),
            )]),
            any,
        )
    };
    let ((base, wheel), (head, _)) = (project("1.0"), project("1.1"));
    world.audit(&base, &head).is_clean();
    world.audit(&Vec::new(), &head).is_clean();
    let moved = edited(
        base.clone(),
        &world.registry.url("/files/"),
        "https://files.example/",
    );
    world
        .audit(&base, &moved)
        .finds(Block, Rule::ForeignUrl, "files.example");
    let unhashed = format!(
        "{{ url = '{}' }}",
        world
            .registry
            .url("/files/other/gadget-1.0-py3-none-any.whl")
    );
    world
        .audit(&base, &edited(base.clone(), &wheel, &unhashed))
        .finds(Block, Rule::ForeignUrl, "/files/other/");
}

#[test]
fn a_remote_registry_may_not_name_a_file_of_this_machine() {
    let world = World::new();
    let (base, head) = world.widget();
    let file = world.root.path().join("widget-1.0.1.tgz");
    std::fs::write(
        &file,
        world.registry.served("/npm/widget/-/widget-1.0.1.tgz"),
    )
    .unwrap();
    world.amend("widget", |it| {
        it["versions"]["1.0.1"]["dist"]["tarball"] = format!("file://{}", file.display()).into();
    });
    world
        .audit(&base, &head)
        .is(Verdict::Inconclusive)
        .covers("not HTTP");
}
