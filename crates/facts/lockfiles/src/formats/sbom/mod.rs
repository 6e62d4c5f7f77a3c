//! Software bills of materials. A component is known by its package URL.

mod cyclonedx;
mod purl;
mod spdx;

use std::collections::BTreeSet;

use bumpgate_core::{Files, RepoPath, counted};
use foldhash::{HashMap, HashSet};

use crate::syntax::{json, xml};
use crate::{Format, Lockfile, Package, Problem};

/// Only the content tells the two standards apart, so either's reader gives whichever it finds.
pub(crate) static CYCLONEDX: Format = named("cyclonedx");
pub(crate) static SPDX: Format = named("spdx");

const fn named(name: &'static str) -> Format {
    Format {
        name,
        claims,
        may_own: |_, _| false,
        read,
    }
}

fn claims(path: &RepoPath) -> bool {
    let name = path.file_name();
    let Some(stem) = name.strip_suffix(".json").or(name.strip_suffix(".xml")) else {
        return path.extension() == Some("spdx");
    };
    match stem.rsplit(['.', '-', '_']).next() {
        Some("cdx" | "cyclonedx" | "sbom") => true,
        // Maven projects call a POM of managed versions `…-bom.xml`, and licence lists `spdx.json`.
        Some("bom") => stem == "bom",
        Some("spdx") => stem != "spdx" && path.extension() == Some("json"),
        _ => false,
    }
}

fn read(_: &dyn Files, path: &RepoPath, text: &str) -> Result<Lockfile, Problem> {
    read_sbom(path, text)
}

/// Reads a CycloneDX or SPDX document, whatever its file is called.
pub fn read_sbom(path: &RepoPath, text: &str) -> Result<Lockfile, Problem> {
    match text.trim_start().chars().next() {
        Some('<') => cyclonedx::read(path, &xml::parse_with_attributes(path, text, "bom")?),
        Some('{') => match json::parse(path, text)? {
            root if root.get("spdxVersion").is_some() => spdx::read_json(path, &root),
            root if root["bomFormat"].as_str() == Some("CycloneDX") => cyclonedx::read(path, &root),
            _ => Err(Problem::new(
                path,
                1,
                "the file is neither CycloneDX nor SPDX 2",
                "export the SBOM in one of those formats",
            )),
        },
        _ => spdx::read_tags(path, text),
    }
}

/// What both standards come down to.
#[derive(Default)]
struct Bill<'a> {
    components: Vec<Component<'a>>,
    /// The components that the bill is about. They are the project, not its dependencies.
    subjects: HashSet<&'a str>,
    edges: Vec<Edge<'a>>,
}

#[derive(Default)]
struct Component<'a> {
    reference: Option<&'a str>,
    purl: Option<&'a str>,
    version: Option<&'a str>,
    hashes: Vec<String>,
    line: u32,
    dev: bool,
    /// A library, as opposed to a file or a service. Without a package URL it is a gap.
    is_package: bool,
}

struct Edge<'a> {
    from: &'a str,
    to: &'a str,
    dev: bool,
}

impl Bill<'_> {
    fn into_lockfile(self, format: &'static Format, path: &RepoPath) -> Lockfile {
        let mut lockfile = Lockfile::new(format, path);
        if self.components.is_empty() {
            let remedy = "make the SBOM again, with the project's dependencies installed or locked";
            let problem = Problem::new(path, 1, "the SBOM lists no component", remedy);
            lockfile.problems.push(problem);
        }
        let mut indices = HashMap::default();
        let mut unchecked = Vec::new();
        for component in self.components {
            let is_subject = component
                .reference
                .is_some_and(|it| self.subjects.contains(it));
            match component
                .purl
                .map(|it| purl::package(it, component.version, component.line))
            {
                Some(Ok(package)) => {
                    indices.extend(component.reference.map(|it| (it, lockfile.packages.len())));
                    lockfile.packages.push(Package {
                        hashes: component.hashes,
                        dev: component.dev,
                        ..package
                    });
                }
                Some(Err(kind)) if !is_subject => unchecked.push((component.line, kind)),
                None if component.is_package && !is_subject => {
                    unchecked.push((component.line, "no package URL".into()));
                }
                _ => {}
            }
        }
        let mut roots = Vec::new();
        for edge in self.edges {
            match (indices.get(edge.from), indices.get(edge.to)) {
                (_, Some(&to)) if self.subjects.contains(edge.from) => {
                    roots.push((to, edge.dev || lockfile.packages[to].dev));
                }
                (Some(&from), Some(&to)) => lockfile.packages[from].dependencies.push(to),
                _ => {}
            }
        }
        lockfile.mark_from_roots(&roots);
        if let Some(&(line, _)) = unchecked.first() {
            let kinds: BTreeSet<_> = unchecked.iter().map(|it| it.1.as_str()).collect();
            let reason = format!(
                "{} cannot be checked ({})",
                counted(unchecked.len(), "component"),
                Vec::from_iter(kinds).join(", ")
            );
            let remedy = "check them with a scanner for their kind, or leave them out of this SBOM";
            lockfile
                .problems
                .push(Problem::new(path, line, reason, remedy));
        }
        lockfile
    }
}

/// `SHA-256` and its digits, as `sha256:…`.
fn hash(algorithm: &str, digits: &str) -> String {
    format!(
        "{}:{}",
        algorithm.trim().replace("SHA-", "SHA").to_lowercase(),
        digits.trim()
    )
}
