//! `scan` and `db` through the binary.

use std::fs;
use std::path::Path;
use std::process::Command;

use bumpgate_fakes::osv::{Advisory, CRITICAL, Fault, MEDIUM, write_export};
use serde_json::{Value, json};

use crate::world::World;

fn advisories() -> [Advisory; 4] {
    let title = "Runs [a link](https://bad.example) \u{1b}[2J";
    [
        Advisory::new("TEST-1", "npm:@shop/left", ">=0 <1.2.0")
            .scored(CRITICAL)
            .with("aliases", ["CVE-1"])
            .with("summary", title),
        Advisory::new("TEST-2", "npm:tool", ">=0").scored(MEDIUM),
        Advisory::new("TEST-3", "PyPI:spam", ">=0 <2"),
        Advisory::new("MAL-1", "PyPI:evil", ">=0"),
    ]
}

fn project() -> World {
    let world = World::with_public_registries();
    let lock = json!({ "lockfileVersion": 3, "packages": {
        "": { "dependencies": { "app": "1" }, "devDependencies": { "tool": "1" } },
        "node_modules/app": { "version": "1.0.0", "dependencies": { "@shop/left": "1" } },
        "node_modules/@shop/left": { "version": "1.1.0+build" },
        "node_modules/tool": { "version": "1.0.0", "dev": true },
    }});
    world.write(&[("web app/package-lock.json", &format!("{lock:#}"))]);
    world
}

fn imported() -> World {
    let world = project();
    write_export(&world.path("export"), &advisories());
    assert_eq!(world.run("db import ../export").code, 0);
    world
}

#[test]
fn a_scan_shows_severity_chain_and_fix_and_keeps_outside_text_as_text() {
    let outcome = imported().run("scan --offline");
    assert_eq!(outcome.code, 1);
    for text in [
        "2 advisories affect 2 packages in this directory",
        "@shop/left 1.1.0+build  web app/package-lock.json:",
        "  via app\n",
        r"critical  TEST-1  fixed in 1.2.0  Runs [a link](https://bad.example) \u{1b}[2J",
        "medium    TEST-2  no known fix",
    ] {
        assert!(
            outcome.stdout.contains(text),
            "no `{text}` in {}",
            outcome.stdout
        );
    }
}

#[test]
fn the_floor_and_the_production_switch_each_leave_something_out() {
    let world = imported();
    for option in ["--production", "--min-severity high"] {
        let outcome = world.run(&format!("scan --format json {option}"));
        outcome.is("block").finds("advisory/vulnerable", "TEST-1");
        assert_eq!(outcome.findings("advisory/vulnerable").len(), 1);
    }
}

#[test]
fn a_first_scan_asks_the_api_unless_it_is_offline() {
    let world = project();
    world.advise(&advisories());
    world
        .run("scan --format json")
        .is("block")
        .covers("ran", "OSV's API");
    world.run("scan --format json --offline").is("inconclusive");
}

#[test]
fn update_fetches_once_then_only_changes_and_reports_a_failure() {
    let mut world = project();
    world.set("BUMPGATE_OSV_EXPORT", &world.osv.server.url("/export"));
    world.advise(&advisories());
    assert_eq!(world.run("db status").code, 4);
    for expected in ["downloaded whole", "0 changes"] {
        let outcome = world.run("db update --only npm");
        assert!(
            outcome.code == 0 && outcome.stdout.contains(expected),
            "{}",
            outcome.stdout
        );
    }
    world.osv.fail("modified_id.csv", Fault::Status(403));
    let outcome = world.run("db update --only npm");
    assert!(
        outcome.code == 4 && outcome.stdout.contains("answered 403"),
        "{}",
        outcome.stdout
    );
    world.run("scan --format json --offline").is("block");
}

#[test]
fn status_shows_the_newest_record_and_a_stale_or_damaged_index() {
    let mut world = imported();
    let npm = |world: &World| {
        let outcome = world.run("db status --format json");
        (outcome.code, outcome.json["datasets"][0]["status"].clone())
    };
    assert_eq!(npm(&world), (0, json!("ready")));
    assert!(
        world
            .run("db status")
            .stdout
            .contains("2 records, newest of 2024-05-01")
    );
    world.set("BUMPGATE_INDEX_MAX_DAYS", "0");
    assert_eq!(npm(&world), (4, json!("stale")));
    world.sh("truncate --size=-1 ../home/.cache/bumpgate/advisories/npm.index");
    assert_eq!(npm(&world), (4, json!("failed")));
    let outcome = world.run("scan --format json");
    outcome.is("inconclusive").covers("unavailable", "damaged");
}

#[test]
fn mistakes_on_the_command_line_are_explained() {
    let world = imported();
    world.run("scan nowhere").refuses(&["cannot scan nowhere"]);
    world
        .run("scan --min-severity dire")
        .refuses(&["low, medium"]);
    world
        .run("db import .")
        .refuses(&["holds no advisories", "npm/all.zip"]);
    world.run("db update --only cobol").refuses(&["npm, pypi"]);
}

/// A scan with every kind of finding, package and coverage.
fn varied(format: &str) -> (World, Value) {
    let world = imported();
    world.write(&[
        (
            "requirements.txt",
            "spam>=1\nevil\nfork @ git+https://git.example/fork.git@0123abc",
        ),
        ("Dockerfile", "FROM base:2.1"),
        ("setup.py", ""),
        ("Cargo.lock", "version = 99"),
    ]);
    let outcome = world.run(&format!("scan --format {format}"));
    assert_eq!(outcome.code, 1);
    (world, outcome.json)
}

/// Validates with a schema in a published npm package, which may refer to those beside it.
fn validate(world: &World, package: &str, schema: &str, document: &Value) {
    let script = r#"tar -xzf "$(npm pack --silent --ignore-scripts "$0")""#;
    let mut fetch = Command::new("sh");
    fetch
        .args(["-ec", script, package])
        .current_dir(world.path(""));
    assert!(fetch.status().unwrap().success());
    assert_fits(&world.path("package").join(schema), document, "version");
}

/// The document is valid, and no longer so once `constant` has another value.
pub(crate) fn assert_fits(path: &Path, document: &Value, constant: &str) {
    let mut compiler = boon::Compiler::new();
    compiler.enable_format_assertions();
    let mut id = String::new();
    for entry in fs::read_dir(path.parent().unwrap()).unwrap().flatten() {
        let schema = serde_json::from_slice::<Value>(&fs::read(entry.path()).unwrap_or_default());
        let address = format!(
            "http://cyclonedx.org/schema/{}",
            entry.file_name().display()
        );
        if entry.path() == path {
            id.clone_from(&address);
        }
        if let Ok(schema) = schema {
            compiler.add_resource(&address, schema).unwrap();
        }
    }
    let mut schemas = boon::Schemas::new();
    let schema = compiler.compile(&id, &mut schemas).unwrap();
    if let Err(error) = schemas.validate(document, schema) {
        panic!("{error:#}");
    }
    let mut spoiled = document.clone();
    spoiled[constant] = "none".into();
    assert!(schemas.validate(&spoiled, schema).is_err());
}

#[test]
fn each_commands_json_fits_the_documented_schema() {
    let schema = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../docs/report.schema.json");
    let world = World::npm_tested(&[("greets", "word === 'hello'")]);
    world.advise(&[Advisory::new("TEST-1", "npm:greeter", ">=2.0.0").scored(MEDIUM)]);
    let run = |command| world.run(&format!("{command} --format json")).json;
    for (report, filled) in [
        (run("check"), "findings"),
        (run("diff"), "changes"),
        (run("audit npm:greeter 1.0.0 2.0.0"), "coverage"),
        (varied("json").1, "findings"),
    ] {
        assert!(report[filled][0].is_object(), "no {filled} in {report:#}");
        assert_fits(&schema, &report, "schema");
    }
}

#[test]
fn sarif_is_valid_and_tells_of_gaps() {
    let (world, log) = varied("sarif");
    validate(
        &world,
        "@microsoft/jest-sarif@1.0.0-beta.0",
        "lib/schemas/sarif-2.1.0-rtm.5.json",
        &log,
    );
    let run = &log["runs"][0];
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
    let result = &run["results"][1];
    assert_eq!(
        (&result["ruleId"], &result["level"]),
        (&json!("TEST-1"), &json!("error"))
    );
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(
        place["artifactLocation"]["uri"],
        "web%20app/package-lock.json"
    );
    assert!(
        result["message"]["text"]
            .as_str()
            .unwrap()
            .contains(r"\[a link\]")
    );
    assert_eq!(
        run["tool"]["driver"]["rules"][1]["properties"]["security-severity"],
        "9.8"
    );
}

#[test]
fn cyclonedx_is_valid_and_refers_only_to_its_own_components() {
    let (world, bill) = varied("cyclonedx");
    validate(
        &world,
        "@cyclonedx/cyclonedx-library@10.5.1",
        "res/schema/bom-1.6.SNAPSHOT.schema.json",
        &bill,
    );
    let components = bill["components"].as_array().unwrap();
    let affected = bill["vulnerabilities"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| {
            let mut components = components.iter();
            &components
                .find(|component| component["bom-ref"] == it["affects"][0]["ref"])
                .unwrap()["purl"]
        });
    let expected = [
        "pkg:pypi/evil",
        "pkg:npm/%40shop/left@1.1.0%2Bbuild",
        "pkg:npm/tool@1.0.0",
    ];
    assert_eq!(affected.collect::<Vec<_>>(), expected);
    assert!(
        components
            .iter()
            .any(|it| it["name"] == "fork" && it["purl"].is_null())
    );
    assert_eq!(bill["compositions"][0]["aggregate"], "incomplete");
}

#[test]
fn a_scan_of_its_own_bill_finds_the_same() {
    let world = imported();
    let bill = world.run("scan --format cyclonedx").stdout;
    world.write_home(&[("out.json", &bill)]);
    let found = |arguments| {
        let outcome = world.run(arguments);
        let findings = outcome
            .is("block")
            .findings("advisory/vulnerable")
            .into_iter();
        findings
            .map(|it| [&it["package"], &it["message"]].map(Value::clone))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        found("scan --format json ../home/out.json"),
        found("scan --format json")
    );
}
