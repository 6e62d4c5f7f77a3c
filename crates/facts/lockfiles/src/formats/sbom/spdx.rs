//! SPDX 2, as JSON or as tags and values.

use bumpgate_core::RepoPath;

use super::{Bill, Component, Edge, SPDX, hash};
use crate::syntax::{Lines, Node};
use crate::{Lockfile, Problem};

pub(super) fn read_json(path: &RepoPath, root: &Node) -> Result<Lockfile, Problem> {
    check_version(path, root["spdxVersion"].line, root["spdxVersion"].as_str())?;
    let mut bill = Bill::default();
    bill.subjects.extend(root["documentDescribes"].strings());
    for node in root["packages"].items() {
        let mut references = node["externalRefs"].items().iter();
        let purl = references.find(|it| it["referenceType"].as_str() == Some("purl"));
        let checksum = |it: &Node| {
            Some(hash(
                it["algorithm"].as_str()?,
                it["checksumValue"].as_str()?,
            ))
        };
        bill.components.push(Component {
            reference: node["SPDXID"].as_str(),
            purl: purl.and_then(|it| it["referenceLocator"].as_str()),
            version: node["versionInfo"].as_str(),
            hashes: node["checksums"]
                .items()
                .iter()
                .filter_map(checksum)
                .collect(),
            line: node.line,
            dev: false,
            is_package: is_library(node["primaryPackagePurpose"].as_str()),
        });
    }
    for node in root["relationships"].items() {
        let parts = ["spdxElementId", "relationshipType", "relatedSpdxElement"];
        relate(
            parts.map(|part| node[part].as_str().unwrap_or_default()),
            &mut bill,
        );
    }
    Ok(bill.into_lockfile(&SPDX, path))
}

pub(super) fn read_tags(path: &RepoPath, text: &str) -> Result<Lockfile, Problem> {
    let mut bill = Bill::default();
    let mut version = (1, None);
    let mut is_in_package = false;
    let mut lines = Lines::numbered(text);
    while let Some((number, line)) = lines.next() {
        if line.trim().is_empty() || line.trim_start().starts_with('#') {
            continue;
        }
        let damaged = |reason| Problem::damaged(path, number, reason);
        let (tag, value) = line
            .split_once(':')
            .ok_or_else(|| damaged("the line is not `Tag: value`"))?;
        if value.contains("<text>") && !value.contains("</text>") {
            lines
                .find(|it| it.1.contains("</text>"))
                .ok_or_else(|| damaged("the file ends inside <text>"))?;
        }
        let words: Vec<_> = value.split_whitespace().collect();
        let package = bill.components.last_mut().filter(|_| is_in_package);
        match (tag.trim(), &words[..], package) {
            ("SPDXVersion", &[found], _) => version = (number, Some(found)),
            ("PackageName", ..) => {
                is_in_package = true;
                bill.components.push(Component {
                    line: number,
                    is_package: true,
                    ..Component::default()
                });
            }
            ("FileName" | "SnippetSPDXID", ..) => is_in_package = false,
            ("Relationship", &[left, kind, right], _) => relate([left, kind, right], &mut bill),
            ("SPDXID", &[reference], Some(package)) => package.reference = Some(reference),
            ("PackageVersion", _, Some(package)) => package.version = Some(value.trim()),
            ("ExternalRef", &[_, "purl", purl], Some(package)) => package.purl = Some(purl),
            ("PrimaryPackagePurpose", &[purpose], Some(package)) => {
                package.is_package = is_library(Some(purpose));
            }
            ("PackageChecksum", _, Some(package)) => package
                .hashes
                .extend(value.split_once(':').map(|it| hash(it.0, it.1))),
            _ => {}
        }
    }
    check_version(path, version.0, version.1)?;
    Ok(bill.into_lockfile(&SPDX, path))
}

fn check_version(path: &RepoPath, line: u32, version: Option<&str>) -> Result<(), Problem> {
    match version {
        Some(version) if version.starts_with("SPDX-2.") => Ok(()),
        _ => Err(Problem::unknown_version(path, line, version, "SPDX-2.x")),
    }
}

fn is_library(purpose: Option<&str>) -> bool {
    matches!(purpose, None | Some("LIBRARY" | "FRAMEWORK"))
}

fn relate<'a>([left, kind, right]: [&'a str; 3], bill: &mut Bill<'a>) {
    let (from, to, dev) = match kind {
        "DESCRIBES" => return bill.subjects.extend([right]),
        "DESCRIBED_BY" => return bill.subjects.extend([left]),
        "DEPENDS_ON" => (left, right, false),
        "DEV_DEPENDENCY_OF" | "TEST_DEPENDENCY_OF" | "BUILD_DEPENDENCY_OF" => (right, left, true),
        _ if kind.ends_with("DEPENDENCY_OF") => (right, left, false),
        _ => return,
    };
    bill.edges.push(Edge { from, to, dev });
}
