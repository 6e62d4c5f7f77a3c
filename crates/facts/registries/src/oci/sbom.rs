//! Finds the bill of materials that an image's publisher attached to it.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::manifest::Descriptor;
use super::{Image, Repository, Variant};
use crate::Error;

/// Where Docker's builder, in-toto and Sigstore say what an attestation is about.
const PREDICATE_TYPES: [&str; 3] = [
    "in-toto.io/predicate-type",
    "dev.sigstore.bundle.predicateType",
    "predicateType",
];
/// Anyone who can push may attach any number.
const MAX_CANDIDATES: usize = 8;

impl Repository<'_> {
    /// The SPDX or CycloneDX document of one platform, as JSON. No signature on it is checked.
    pub fn sbom(&self, image: &Image, variant: &Variant) -> Result<Option<String>, Error> {
        let attests = |entry: &&Descriptor| {
            entry.annotation("vnd.docker.reference.type") == Some("attestation-manifest")
                && entry.annotation("vnd.docker.reference.digest") == Some(&variant.digest)
        };
        if let Some(sbom) = self.first_sbom(image.listed.iter().filter(attests))? {
            return Ok(Some(sbom));
        }
        let mut subjects = vec![&variant.digest, &image.digest];
        subjects.dedup();
        for subject in subjects {
            let referrers = self.session.referrers(subject)?;
            if let Some(sbom) = self.first_sbom(referrers.iter().filter(|it| may_be_sbom(it)))? {
                return Ok(Some(sbom));
            }
        }
        Ok(None)
    }

    fn first_sbom<'d>(
        &self,
        artifacts: impl Iterator<Item = &'d Descriptor>,
    ) -> Result<Option<String>, Error> {
        for artifact in artifacts.take(MAX_CANDIDATES) {
            let layers = self.session.manifest(&artifact.digest)?.1.layers;
            let layers = layers.iter().flatten().filter(|it| may_be_sbom(it));
            for layer in layers.take(MAX_CANDIDATES) {
                if let Some(sbom) = unwrapped(self.session.blob(&layer.digest)?) {
                    return Ok(Some(sbom.to_string()));
                }
            }
        }
        Ok(None)
    }
}

fn may_be_sbom(descriptor: &Descriptor) -> bool {
    let has_any = |text: &str, words: &[&str]| words.iter().any(|word| text.contains(word));
    let kind = descriptor.artifact_type.as_ref();
    let kind = kind.unwrap_or(&descriptor.media_type);
    let kinds = ["spdx", "cyclonedx", "in-toto", "dsse", "sigstore.bundle"];
    match PREDICATE_TYPES
        .iter()
        .find_map(|it| descriptor.annotation(it))
    {
        Some(predicate) => has_any(predicate, &["spdx", "cyclonedx"]),
        None => kind.ends_with("json") && has_any(kind, &kinds),
    }
}

/// A document may be inside a statement, inside an envelope, inside a Sigstore bundle.
fn unwrapped(mut value: Value) -> Option<Value> {
    if let Some(envelope) = value.get_mut("dsseEnvelope") {
        value = envelope.take();
    }
    if let Some(payload) = value["payload"].as_str() {
        value = serde_json::from_slice(&BASE64_STANDARD.decode(payload).ok()?).ok()?;
    }
    if let Some(predicate) = value.get_mut("predicate") {
        value = predicate.take();
    }
    (value.get("spdxVersion").is_some() || value["bomFormat"] == "CycloneDX").then_some(value)
}
