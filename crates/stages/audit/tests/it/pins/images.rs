use base64::prelude::{BASE64_STANDARD, Engine};
use bumpgate_core::Assessment;
use bumpgate_fakes::http::Response;
use bumpgate_fakes::oci::Registry;
use bumpgate_fakes::osv::{Advisory, HIGH, MEDIUM};
use serde_json::{Value, json};

use super::{Machine, PASS, outline, said};

const AMD: &str = "linux/amd64";
const ARM: &str = "linux/arm64";

fn digest(descriptor: &Value) -> &str {
    descriptor["digest"].as_str().unwrap()
}

/// Pushes `app:tag`, and gives the digest of its index.
fn push(registry: &Registry, tag: &str, platforms: &[(&str, Value)]) -> String {
    let images: Vec<_> = platforms
        .iter()
        .map(|it| registry.image("app", it.0, &it.1))
        .collect();
    digest(&registry.index("app", tag, &images)).to_owned()
}

fn plain(version: &str) -> Value {
    json!({ "Env": [format!("VERSION={version}")], "Entrypoint": null })
}

fn bump(machine: &Machine, host: &str, from: &str, to: &str) -> Assessment {
    let host = host.trim_start_matches("http://");
    let [base, head] = [from, to].map(|it| format!("FROM {host}/app{it}\n"));
    machine.edit("Dockerfile", &base, &head)
}

#[test]
fn a_digest_must_exist_and_belong_to_its_tag() {
    let (machine, registry) = (Machine::new(), Registry::start());
    let [old, new] = ["1.0", "1.1"].map(|tag| push(&registry, tag, &[(AMD, plain(tag))]));
    let to = |pin: &str| bump(&machine, &registry.host, &format!(":1.0@{old}"), pin);

    let audited = to(&format!(":1.1@{new}"));
    assert_eq!(outline(&audited), PASS);
    assert!(said(&audited).contains("not scanned: the new image has no SBOM"));
    let one_platform = registry.image("app", AMD, &plain("1.1"));
    assert_eq!(
        outline(&to(&format!(":1.1@{}", digest(&one_platform)))),
        PASS
    );
    assert_eq!(outline(&to(&format!("@{new}"))), PASS);
    assert_eq!(
        outline(&to(&format!(":1.1@{old}"))),
        ["review lock/wrong-digest"]
    );
    assert_eq!(
        outline(&to(&format!(":latest@{new}"))),
        ["review lock/wrong-digest"]
    );
    assert_eq!(
        outline(&to(&format!(":1.1@sha256:{}", "0".repeat(64)))),
        ["block lock/missing-pin"]
    );
    assert_eq!(outline(&to(":1.1")), ["review lock/hash-removed"]);
    assert_eq!(outline(&to(":1.9")), ["block lock/missing-pin"]);

    push(&registry, "1.1", &[(AMD, plain("rebuilt"))]);
    assert_eq!(
        outline(&to(&format!(":1.1@{new}"))),
        ["note lock/wrong-digest"]
    );
    let audited = bump(&machine, &registry.host, ":0.9", ":1.1");
    assert_eq!(outline(&audited), PASS);
    assert!(said(&audited).contains("no longer has it"));
}

#[test]
fn another_user_entrypoint_or_volume_or_a_dropped_platform_needs_review() {
    let (machine, registry) = (Machine::new(), Registry::start());
    push(
        &registry,
        "1.0",
        &[(AMD, plain("1.0")), (ARM, plain("1.0"))],
    );
    let other = json!({ "User": "app", "Entrypoint": ["/init"], "Volumes": { "/data": {} } });
    push(
        &registry,
        "1.1",
        &[(AMD, json!({ "User": "0" })), (ARM, other)],
    );
    let messages = |to| {
        let findings = bump(&machine, &registry.host, ":1.0", to)
            .findings
            .into_iter();
        findings
            .map(|it| it.message.splitn(3, ' ').last().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        messages(":1.1"),
        [
            "changes its user from root to `app`",
            r#"changes its entrypoint from none to `["/init"]`"#,
            r#"changes its volumes from none to `["/data"]`"#,
        ]
    );
    let inner = registry.index("app", "inner", &[registry.image("app", AMD, &plain("1.2"))]);
    registry.index("app", "1.2", &[inner]);
    assert_eq!(messages(":1.2"), ["is no longer built for linux/arm64"]);
}

#[test]
fn advisories_come_from_the_sboms_however_they_are_attached() {
    let (machine, registry) = (Machine::new(), Registry::start());
    machine.know(&[
        Advisory::new("CLEARED", "npm:left", ">=0 <2.0.0").scored(MEDIUM),
        Advisory::new("GAINED", "npm:left", ">=2.0.0").scored(HIGH),
        Advisory::new("KEPT", "npm:left", ">=0").scored(HIGH),
    ]);
    let sbom = |version: &str| {
        let purls = [
            format!("pkg:npm/left@{version}"),
            "pkg:deb/debian/libc6@2.36".into(),
        ];
        let components = purls.map(|purl| json!({ "type": "library", "purl": purl }));
        json!({ "bomFormat": "CycloneDX", "specVersion": "1.5", "components": components })
    };
    // As BuildKit does it.
    let image = registry.image("app", AMD, &plain("1.0"));
    let statement = json!({ "predicate": sbom("1.0.0") });
    let mut attestation = registry.artifact("app", "application/vnd.in-toto+json", &statement);
    attestation["platform"] = json!({ "os": "unknown", "architecture": "unknown" });
    attestation["annotations"] = json!({
        "vnd.docker.reference.type": "attestation-manifest",
        "vnd.docker.reference.digest": digest(&image),
    });
    registry.index("app", "1.0", &[image, attestation]);

    // As a referrer, which this registry can only list under the fallback tag.
    let index = push(&registry, "1.1", &[(AMD, plain("1.1"))]);
    let payload = BASE64_STANDARD.encode(json!({ "predicate": sbom("2.0.0") }).to_string());
    let bundle = json!({ "dsseEnvelope": { "payload": payload } });
    let bundle = registry.artifact(
        "app",
        "application/vnd.dev.sigstore.bundle.v0.3+json",
        &bundle,
    );
    registry.index("app", &index.replace(':', "-"), &[bundle]);
    let expected = ["block advisory/vulnerable", "note advisory/cleared"];
    let audited = bump(&machine, &registry.host, ":1.0", ":1.1");
    assert_eq!(outline(&audited), expected);
    assert!(
        said(&audited).contains("cannot be checked (type deb)"),
        "{audited:?}"
    );

    // From the referrers API, on its second page.
    push(&registry, "1.2", &[(AMD, plain("1.2"))]);
    let referrer = registry.artifact("app", "application/vnd.cyclonedx+json", &sbom("2.0.0"));
    let modern = registry.behind(move |request| {
        request
            .path
            .contains("/referrers/")
            .then(|| match request.path.split_once('?') {
                Some(_) => Response::ok(json!({ "manifests": [referrer] }).to_string()),
                None => {
                    Response::ok(r#"{"manifests":[]}"#).header("link", r#"<?page=2>; rel="next""#)
                }
            })
    });
    assert_eq!(
        outline(&bump(&machine, &modern.url(""), ":1.0", ":1.2")),
        expected
    );
}

#[test]
fn a_short_name_goes_to_the_users_mirror_with_a_token_for_their_login() {
    let (machine, registry) = (Machine::new(), Registry::start());
    for tag in ["1.0", "1.1"] {
        registry.index(
            "library/app",
            tag,
            &[registry.image("library/app", AMD, &plain(tag))],
        );
    }
    let login = BASE64_STANDARD.encode("me:secret");
    let expected = format!("Basic {login}");
    let mirror = registry.behind(move |request| {
        let given = request.headers.get("authorization").map(String::as_str);
        if request.path == "/token?service=images&scope=repository:library/app:pull" {
            let granted =
                (given == Some(&expected)).then(|| Response::ok(r#"{"access_token":"T"}"#));
            return granted.or(Some(Response::status(401)));
        }
        let challenge = format!(
            r#"Bearer realm="http://{}/token",service="images""#,
            request.headers["host"]
        );
        (given != Some("Bearer T"))
            .then(|| Response::status(401).header("www-authenticate", challenge))
    });
    let write =
        |name: &str, text: String| std::fs::write(machine.folder.path().join(name), text).unwrap();
    write(
        "daemon.json",
        json!({ "registry-mirrors": [mirror.url("")] }).to_string(),
    );
    let audit = || machine.edit("Dockerfile", "FROM app:1.0\n", "FROM app:1.1\n");
    assert_eq!(outline(&audit()), ["gap"]);

    write(
        "config.json",
        format!(
            "\u{feff}{}\r\n",
            json!({ "auths": { mirror.url("/v1/"): { "auth": login } } })
        ),
    );
    assert_eq!(outline(&audit()), PASS);
    write("config.json", "{\n\"auths\": \"secret\"}".into());
    let reason = said(&audit());
    assert!(
        reason.contains("config.json: line 2") && !reason.contains("secret"),
        "{reason}"
    );
}

#[test]
fn an_outage_a_limit_or_swapped_content_is_never_a_pass() {
    let (machine, registry) = (Machine::new(), Registry::start());
    let [_, new] = ["1.0", "1.1"].map(|tag| push(&registry, tag, &[(AMD, plain(tag))]));
    let through = |mut replies: Vec<Response>| {
        let server = registry.behind(move |_| replies.pop());
        outline(&bump(
            &machine,
            &server.url(""),
            ":1.0",
            &format!(":1.1@{new}"),
        ))
    };
    let busy = |status| Response::status(status).header("retry-after", "0");
    assert_eq!(through(vec![busy(429)]), PASS);
    assert_eq!(through(vec![busy(429); 3]), ["gap"]);
    assert_eq!(through(vec![busy(503); 3]), ["gap"]);
    assert_eq!(through(vec![Response::ok(r#"{"manifests":[]}"#)]), ["gap"]);
}
