use super::{listing, problem, read, try_read};

const GRAPH: [&str; 2] = ["@org/web 1.0.0+a direct >org:log", "org:log 2.1"];

pub(super) const CYCLONEDX: &str = r#"{"bomFormat": "CycloneDX", "specVersion": "1.6",
"metadata": {"component": {"bom-ref": "app"}},
"components": [
  {"bom-ref": "web", "type": "library", "purl": "pkg:npm/%40org/web@1.0.0%2Ba",
   "hashes": [{"alg": "SHA-256", "content": "00ff"}],
   "components": [{"bom-ref": "log", "purl": "pkg:maven/org/log@2.1?type=jar"}]},
  {"type": "file", "name": "notes.txt"}],
"dependencies": [{"ref": "app", "dependsOn": ["web"]}, {"ref": "web", "dependsOn": ["log"]}]}"#;

const CYCLONEDX_XML: &str = r#"<bom xmlns="http://cyclonedx.org/schema/bom/1.5">
<metadata><component bom-ref="app"/></metadata>
<components>
  <component bom-ref="web" type="library"><purl>pkg:npm/@org/web@1.0.0+a</purl>
    <hashes><hash alg="SHA-256">00ff</hash></hashes></component>
  <component bom-ref="log"><version>2.1</version><purl>pkg:maven/org/log</purl></component>
</components>
<dependencies>
  <dependency ref="app"><dependency ref="web"/></dependency>
  <dependency ref="web"><dependency ref="log"/></dependency>
</dependencies></bom>"#;

const SPDX: &str = r#"{"spdxVersion": "SPDX-2.3", "documentDescribes": ["app"], "packages": [
  {"SPDXID": "app"},
  {"SPDXID": "web", "checksums": [{"algorithm": "SHA256", "checksumValue": "00ff"}],
   "externalRefs": [{"referenceType": "purl", "referenceLocator": "pkg:npm/%40org/web@1.0.0%2Ba"}]},
  {"SPDXID": "log", "externalRefs": [{"referenceType": "purl", "referenceLocator": "pkg:maven/org/log@2.1"}]}],
"relationships": [
  {"spdxElementId": "app", "relationshipType": "DEPENDS_ON", "relatedSpdxElement": "web"},
  {"spdxElementId": "log", "relationshipType": "DEPENDENCY_OF", "relatedSpdxElement": "web"}]}"#;

pub(super) const SPDX_TAGS: &str = "SPDXVersion: SPDX-2.3
DocumentComment: <text>not a package:
PackageName: decoy</text>
PackageName: app
SPDXID: app
PackageName: web
SPDXID: web
PackageChecksum: SHA256: 00ff
ExternalRef: PACKAGE-MANAGER purl pkg:npm/%40org/web@1.0.0%2Ba
PackageName: log
SPDXID: log
ExternalRef: PACKAGE-MANAGER purl pkg:maven/org/log@2.1
FileName: notes.txt
SPDXID: notes
Relationship: SPDXRef-DOCUMENT DESCRIBES app
Relationship: app DEPENDS_ON web
Relationship: web DEPENDS_ON log
";

#[test]
fn all_four_spellings_give_one_graph() {
    for (name, text, format) in [
        ("bom.json", CYCLONEDX, "cyclonedx"),
        ("app.cdx.xml", CYCLONEDX_XML, "cyclonedx"),
        ("sbom.json", SPDX, "spdx"),
        ("app.spdx", SPDX_TAGS, "spdx"),
    ] {
        let lockfile = read(&[(name, text)]);
        assert_eq!(
            (lockfile.format.name, listing(&lockfile)),
            (format, GRAPH.map(String::from).to_vec())
        );
        assert_eq!(lockfile.packages[0].hashes, ["sha256:00ff"]);
    }
}

#[test]
fn a_component_that_cannot_be_checked_is_a_gap_and_hides_no_other() {
    let text = CYCLONEDX
        .replace("pkg:maven", "pkg:deb")
        .replace("\"file\"", "\"library\"");
    assert_eq!(
        problem(&[("bom.json", &text)]),
        "bom.json:6: 2 components cannot be checked (no package URL, type deb)"
    );
    assert_eq!(try_read(&[("bom.json", &text)]).unwrap().packages.len(), 1);
}

#[test]
fn a_range_in_a_package_url_is_not_a_version() {
    assert_eq!(
        listing(&read(&[(
            "bom.json",
            &CYCLONEDX.replace("1.0.0%2Ba", "%5E1.0.0")
        )]))[0],
        "@org/web in ^1.0.0 direct >org:log"
    );
}

#[test]
fn other_documents_and_versions_are_refused() {
    assert_eq!(
        problem(&[("bom.json", "{}")]),
        "bom.json:1: the file is neither CycloneDX nor SPDX 2"
    );
    assert!(
        problem(&[("bom.json", &CYCLONEDX.replace("1.6", "2.0"))])
            .contains("unknown format version 2.0")
    );
    assert!(
        problem(&[("a.spdx", &SPDX_TAGS.replace("2.3", "3.0"))])
            .contains("unknown format version SPDX-3.0")
    );
}
