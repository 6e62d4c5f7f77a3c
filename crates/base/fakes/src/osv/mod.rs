//! Invented advisories, as an export on disk or behind OSV's API.

mod service;

use std::io::{Cursor, Write};
use std::path::Path;

use serde_json::{Value, json};
pub use service::{Fault, Osv};

/// CVSS 3.1 vectors that score 3.7, 5.3, 7.5 and 9.8.
pub const LOW: &str = "CVSS:3.1/AV:N/AC:H/PR:N/UI:N/S:U/C:L/I:N/A:N";
pub const MEDIUM: &str = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:L/I:N/A:N";
pub const HIGH: &str = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:N/A:N";
pub const CRITICAL: &str = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H";

#[derive(Clone, Debug)]
pub struct Advisory(pub Value);

impl Advisory {
    /// `package` is like `npm:tar`, with OSV's name for the ecosystem. `events` is one range:
    /// `>=1.0` introduces, `<2.0` fixes, `<=2.0` is the last affected and `|3.0` a limit.
    pub fn new(id: &str, package: &str, events: &str) -> Self {
        let record = json!({
            "id": id,
            "modified": "2024-05-01T10:00:00.123456Z",
            "summary": "An invented flaw",
            "affected": [],
        });
        Self(record).and(package, events)
    }

    /// Adds another entry to `affected`.
    pub fn and(mut self, package: &str, events: &str) -> Self {
        let (ecosystem, name) = package.split_once(':').unwrap();
        let kinds = [
            (">=", "introduced"),
            ("<=", "last_affected"),
            ("<", "fixed"),
            ("|", "limit"),
        ];
        let event = |text: &str| {
            let mut kinds = kinds.iter();
            kinds.find_map(|&(sign, kind)| Some(json!({ kind: text.strip_prefix(sign)? })))
        };
        let events: Vec<_> = (events.split_whitespace().map(event).map(Option::unwrap)).collect();
        let mut entry = json!({ "package": { "ecosystem": ecosystem, "name": name } });
        if !events.is_empty() {
            entry["ranges"] = json!([{ "type": "ECOSYSTEM", "events": events }]);
        }
        self.0["affected"].as_array_mut().unwrap().push(entry);
        self
    }

    pub fn scored(self, vector: &str) -> Self {
        self.with("severity", json!([{ "type": "CVSS_V3", "score": vector }]))
    }

    pub fn with(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.0[field] = value.into();
        self
    }

    /// Sets a field of the first entry of `affected`.
    pub fn with_entry(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.0["affected"][0][field] = value.into();
        self
    }

    pub fn id(&self) -> &str {
        self.0["id"].as_str().unwrap()
    }

    /// The ecosystem and name of each entry.
    fn packages(&self) -> impl Iterator<Item = (&str, &str)> {
        let entries = self.0["affected"].as_array().into_iter().flatten();
        entries.filter_map(|entry| {
            let package = &entry["package"];
            Some((package["ecosystem"].as_str()?, package["name"].as_str()?))
        })
    }
}

/// An `all.zip`.
pub fn archive<'a>(advisories: impl IntoIterator<Item = &'a Advisory>) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for advisory in advisories {
        let options = zip::write::SimpleFileOptions::default();
        (zip.start_file(format!("{}.json", advisory.id()), options)).unwrap();
        zip.write_all(advisory.0.to_string().as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Writes `<Ecosystem>/<ID>.json` for each ecosystem of each advisory.
pub fn write_export(directory: &Path, advisories: &[Advisory]) {
    for advisory in advisories {
        for (ecosystem, _) in advisory.packages() {
            let path = directory.join(format!("{ecosystem}/{}.json", advisory.id()));
            std::fs::create_dir_all(directory.join(ecosystem)).unwrap();
            std::fs::write(path, format!("{:#}\n", advisory.0)).unwrap();
        }
    }
}
