use base64::prelude::{BASE64_STANDARD, Engine};
use bumpgate_core::Effect::{Block, Note};
use bumpgate_core::{Ecosystem, MemoryFiles, PackageId, RepoPath, Rule, Verdict};
use bumpgate_lockfiles::{Package, Pin, Source};
use bumpgate_registries::proof::Proof;
use bumpgate_registries::{Client, Digest, Project, Registries};
use serde_json::{Value, json};

use super::world::{DAY, World, YEAR, ago};

const NPM_BUNDLE: &str = include_str!("../../provenance/sigstore-2.0.0.json");
const PYTHON_PROVENANCE: &str = include_str!("../../provenance/pypi_attestations-0.0.19.json");

fn subject(statement: &Value) -> Value {
    let statement = BASE64_STANDARD.decode(statement.as_str().unwrap()).unwrap();
    serde_json::from_slice::<Value>(&statement).unwrap()["subject"][0].clone()
}

/// Signs as the registry does, with Node.js: the public key, then the signature.
fn signed(message: &str) -> [String; 2] {
    let script =
        "const c = require('crypto'), k = c.generateKeyPairSync('ec', { namedCurve: 'P-256' });
        console.log(k.publicKey.export({ type: 'spki', format: 'der' }).toString('base64'),
            c.sign('sha256', Buffer.from(process.argv[1]), k.privateKey).toString('base64'))";
    let output = std::process::Command::new("node")
        .args(["-e", script, message])
        .output()
        .unwrap();
    let output = String::from_utf8(output.stdout).unwrap();
    <[&str; 2]>::from(output.trim().split_once(' ').unwrap()).map(str::to_owned)
}

#[test]
fn a_signature_is_verified_with_the_key_of_its_day() {
    let audit = |hash_of: &str, expires: Option<String>, serves_keys: bool| {
        let world = World::new();
        world.widget();
        let [key, signature] = signed(&format!("widget@1.0.1:{}", world.integrity(hash_of)));
        world.amend("widget", |it| {
            it["versions"]["1.0.1"]["dist"]["signatures"] =
                json!([{ "keyid": "k", "sig": signature }]);
        });
        if serves_keys {
            world.registry.serve(
                "/npm/-/npm/v1/keys",
                json!({ "keys": [{ "keyid": "k", "key": key, "expires": expires }] }).to_string(),
            );
        }
        world.audit_widget()
    };
    audit("widget@1.0.1", None, true)
        .is_clean()
        .covers("not known: provenance, publisher, tag");
    audit("widget@1.0.1", Some(ago(DAY)), true).is_clean();
    audit("widget@1.0.1", Some(ago(YEAR)), true).finds(Block, Rule::BadSignature, "had expired");
    audit("widget@1.0.0", None, true).finds(
        Block,
        Rule::BadSignature,
        "not a signature of this release",
    );
    audit("widget@1.0.0", None, false)
        .is_clean()
        .covers("signature");
}

/// Serves the real bundle, after `change`, for a release of `sigstore`. The package claims another
/// platform, so that its real archive is not needed.
fn attested(world: &World, version: &str, age: i64, change: impl FnOnce(&mut Value)) {
    let mut bundle: Value = serde_json::from_str(NPM_BUNDLE).unwrap();
    let hash = subject(&bundle["dsseEnvelope"]["payload"])["digest"]["sha512"].clone();
    let integrity = Digest::parse(&format!("sha512:{}", hash.as_str().unwrap()))
        .unwrap()
        .to_string();
    change(&mut bundle);
    let path = format!("/-/npm/v1/attestations/sigstore@{version}");
    let document = json!({ "attestations": [{ "predicateType": "https://slsa.dev/provenance/v1", "bundle": bundle }] });
    world
        .registry
        .serve(&format!("/npm{path}"), document.to_string());
    unattested(world, version, age);
    world.amend("sigstore", |it| {
        let dist = &mut it["versions"][version]["dist"];
        (dist["integrity"], dist["attestations"]) = (
            integrity.into(),
            json!({ "url": format!("https://upstream.example{path}") }),
        );
    });
}

fn unattested(world: &World, version: &str, age: i64) {
    world.npm(
        &format!("sigstore@{version}"),
        age,
        json!({ "os": ["aix"] }),
        &[],
    );
}

#[test]
fn provenance_is_verified_and_not_just_looked_for() {
    let audit = |version: &str, change: fn(&mut Value)| {
        let world = World::new();
        unattested(&world, "1.0.0", YEAR);
        attested(&world, version, 9 * DAY, change);
        world.audit(
            &world.npm_lock(&["sigstore@1.0.0"]),
            &world.npm_lock(&[&format!("sigstore@{version}")]),
        )
    };
    audit("2.0.0", |_| {})
        .is_clean()
        .covers("not known: publisher, signature, tag");
    audit("2.0.1", |_| {}).finds(Block, Rule::BadProvenance, "about another release");
    audit("2.0.0", |it| {
        it["dsseEnvelope"]["signatures"][0]["sig"] = signed("")[1].clone().into();
    })
    .finds(Block, Rule::BadProvenance, "");
    audit("2.0.0", |it| {
        it["verificationMaterial"]["tlogEntries"] = json!([]);
    })
    .finds(Block, Rule::BadProvenance, "");
    audit("2.0.0", |it| *it = json!("nonsense")).finds(
        Block,
        Rule::BadProvenance,
        "not a Sigstore bundle",
    );
}

#[test]
fn provenance_is_lost_only_where_the_registry_serves_the_old_one() {
    let world = World::new();
    attested(&world, "2.0.0", YEAR, |_| {});
    unattested(&world, "2.0.1", 9 * DAY);
    let audit = || {
        world.audit(
            &world.npm_lock(&["sigstore@2.0.0"]),
            &world.npm_lock(&["sigstore@2.0.1"]),
        )
    };
    audit()
        .is(Verdict::Pass)
        .finds(Note, Rule::ProvenanceLost, "sigstore/sigstore-js");
    world.amend("sigstore", |it| {
        it["versions"]["2.0.0"]["dist"]["attestations"]["url"] =
            "https://upstream.example/-/not-mirrored".into();
    });
    audit().is_clean().covers("provenance");
}

#[test]
fn python_attestations_bind_the_file_and_its_hash() {
    let document: Value = serde_json::from_str(PYTHON_PROVENANCE).unwrap();
    let subject =
        subject(&document["attestation_bundles"][0]["attestations"][0]["envelope"]["statement"]);
    let proof = |hashes: &Value| {
        let world = World::new();
        let file = json!({ "filename": subject["name"], "url": "file", "hashes": hashes, "provenance": "/provenance" });
        world.registry.serve(
            "/simple/pypi-attestations/",
            json!({ "files": [file] }).to_string(),
        );
        world.registry.serve("/provenance", PYTHON_PROVENANCE);
        let client = Client::with_environment(
            &bumpgate_host::Home::at(world.root.path()),
            world.network,
            world.environment.clone(),
        );
        let project = Project {
            tip: &MemoryFiles::default(),
            lockfile: &RepoPath::root(),
            base: None,
            registries: &world.policy.registries,
        };
        let registries = Registries::configured(&client, Ecosystem::Pypi, &project).unwrap();
        let id = PackageId::new(Ecosystem::Pypi, "pypi-attestations");
        let package = Package::new(
            id,
            Pin::Version("0.0.19".into()),
            Source::Registry { url: None },
            1,
        );
        let listing = registries.list(&package, None).unwrap().unwrap();
        registries
            .provenance(&package.id, &listing, &listing.release.artifacts[0])
            .unwrap()
    };
    assert!(
        matches!(proof(&subject["digest"]), Proof::Verified(it) if it.ends_with("/pypi-attestations"))
    );
    assert!(matches!(
        proof(&json!({ "sha256": "0".repeat(64) })),
        Proof::Invalid(_)
    ));
}
