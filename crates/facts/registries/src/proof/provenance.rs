//! Sigstore bundles, as npm and Python indexes serve them.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use bumpgate_core::{Ecosystem, PackageId};
use serde_json::{Value, json};
use sigstore_verify::trust_root::{SIGSTORE_PRODUCTION_TRUSTED_ROOT, TrustedRoot};
use sigstore_verify::types::{ArtifactDigest, Bundle, DigestBytes, HashAlgorithm};
use sigstore_verify::{
    CertificateError, Error as Refusal, TransparencyLogError, VerificationPolicy, Verifier,
};

use super::{Proof, crypto};
use crate::error::found;
use crate::{Algorithm, Artifact, Error, Listing, Registries};

/// Trusts Sigstore's public instance, as of the library's release.
static VERIFIER: LazyLock<Verifier> = LazyLock::new(|| {
    crypto::install();
    let root = TrustedRoot::from_json(SIGSTORE_PRODUCTION_TRUSTED_ROOT)
        .expect("the built-in root is valid");
    Verifier::new(&root).expect("the built-in root is valid")
});

impl Registries<'_> {
    /// When verified, the repository that the file was built from.
    pub fn provenance(
        &self,
        package: &PackageId,
        listing: &Listing,
        artifact: &Artifact,
    ) -> Result<Proof<String>, Error> {
        let Some(url) = &artifact.provenance else {
            return Ok(Proof::NotServed);
        };
        let accept = "application/vnd.pypi.integrity.v1+json, application/json";
        let document = match found(self.index(&listing.index).at(url, accept)) {
            Ok(None) | Err(Error::Denied(_)) => return Ok(Proof::NotServed),
            Ok(Some(document)) => document.json::<Value>()?,
            Err(error) => return Err(error),
        };
        let (bundles, subject) = if package.ecosystem == Ecosystem::Npm {
            (
                npm_bundles(&document),
                format!("pkg:npm/{}@{}", package.name, listing.release.version),
            )
        } else {
            (python_bundles(&document), artifact.file_name.clone())
        };
        let mut proof = Proof::NotServed;
        for bundle in &bundles {
            match verify(bundle, &subject, artifact) {
                invalid @ Proof::Invalid(_) => return Ok(invalid),
                _ if matches!(proof, Proof::Verified(_)) => {}
                other => proof = other,
            }
        }
        Ok(proof)
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The registry's own attestation of publishing is left out: it says no more than its signature.
fn npm_bundles(document: &Value) -> Vec<Value> {
    let is_provenance = |it: &&Value| {
        it["predicateType"]
            .as_str()
            .is_some_and(|it| it.contains("/provenance/"))
    };
    items(&document["attestations"])
        .filter(is_provenance)
        .map(|it| it["bundle"].clone())
        .collect()
}

/// An attestation of PEP 740 is a bundle with its fields renamed.
fn python_bundles(document: &Value) -> Vec<Value> {
    let attestations =
        items(&document["attestation_bundles"]).flat_map(|it| items(&it["attestations"]));
    let bundle = |attestation: &Value| {
        let (material, envelope) = (
            &attestation["verification_material"],
            &attestation["envelope"],
        );
        json!({
            "mediaType": "application/vnd.dev.sigstore.bundle.v0.3+json",
            "verificationMaterial": {
                "certificate": { "rawBytes": material["certificate"] },
                "tlogEntries": material["transparency_entries"],
            },
            "dsseEnvelope": {
                "payload": envelope["statement"],
                "payloadType": "application/vnd.in-toto+json",
                "signatures": [{ "sig": envelope["signature"] }],
            },
        })
    };
    attestations.map(bundle).collect()
}

fn verify(bundle: &Value, subject: &str, artifact: &Artifact) -> Proof<String> {
    let verifier = &*VERIFIER;
    let digest = artifact.digests.iter().find_map(|digest| {
        let algorithm = match digest.algorithm {
            Algorithm::Sha256 => HashAlgorithm::Sha2256,
            Algorithm::Sha512 => HashAlgorithm::Sha2512,
            _ => return None,
        };
        ArtifactDigest::new(algorithm, DigestBytes::new(digest.bytes().to_vec())).ok()
    });
    let Some(digest) = digest else {
        return Proof::NotServed;
    };
    let result = match Bundle::from_json(&bundle.to_string()) {
        Ok(parsed) => verifier.verify(digest, &parsed, &VerificationPolicy::any_identity()),
        Err(error) => return Proof::Invalid(format!("it is not a Sigstore bundle: {error}")),
    };
    match result {
        Ok(_) if !names(bundle, subject) => Proof::Invalid("it is about another release".into()),
        Ok(result) => {
            let repository = result
                .certificate()
                .and_then(|it| it.ci_claims.source_repository_uri.clone());
            Proof::Verified(
                repository
                    .or(result.identity().map(ToString::to_string))
                    .unwrap_or_default(),
            )
        }
        Err(
            refusal @ (Refusal::UnsupportedBundle(_)
            | Refusal::Certificate(CertificateError::NoValidAuthority { .. })
            | Refusal::TransparencyLog(TransparencyLogError::UnknownLog { .. })),
        ) => Proof::Unverifiable(refusal.to_string()),
        Err(refusal) => Proof::Invalid(refusal.to_string()),
    }
}

/// Python's file names are equal whatever their case and separators.
fn names(bundle: &Value, subject: &str) -> bool {
    let plain = |name: &str| {
        name.replace("%40", "@")
            .replace(['_', '.'], "-")
            .to_lowercase()
    };
    let payload = bundle["dsseEnvelope"]["payload"]
        .as_str()
        .and_then(|it| BASE64_STANDARD.decode(it).ok());
    let statement: Value = payload
        .and_then(|it| serde_json::from_slice(&it).ok())
        .unwrap_or_default();
    statement["subject"][0]["name"].as_str().map(plain) == Some(plain(subject))
}
