//! Checks the signatures and provenance that a registry serves with a release.
//!
//! Both bind the hash that the registry lists, which a download is verified against.

mod crypto;
mod provenance;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use ring::signature::{ECDSA_P256_SHA256_ASN1, UnparsedPublicKey};
use serde::Deserialize;

use crate::error::found;
use crate::{Error, Listing, Registries};

/// The length of an uncompressed P-256 point, with which its DER encoding ends.
const POINT_BYTES: usize = 65;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Proof<T = ()> {
    /// The registry has none, or a mirror leaves it out.
    NotServed,
    Verified(T),
    Invalid(String),
    /// It rests on a format or an authority that this build does not know.
    Unverifiable(String),
}

/// npm's signatures over `name@version:integrity`.
#[derive(Clone, Debug)]
pub(crate) struct Signatures {
    message: String,
    list: Vec<Signature>,
}

#[derive(Clone, Debug, Deserialize)]
struct Signature {
    keyid: String,
    sig: String,
}

#[derive(Deserialize)]
struct Keys {
    keys: Vec<Key>,
}

#[derive(Deserialize)]
struct Key {
    keyid: String,
    #[serde(rename = "key")]
    der: String,
    expires: Option<Timestamp>,
}

impl Signatures {
    pub(crate) fn new(message: String, list: &serde_json::Value) -> Option<Self> {
        let list = Vec::deserialize(list).ok().filter(|it| !it.is_empty())?;
        Some(Self { message, list })
    }

    fn verify(&self, keys: &[Key], published: Option<Timestamp>) -> Proof {
        let mut proof = Proof::Invalid("none of the registry's keys made it".into());
        for signature in &self.list {
            for key in keys.iter().filter(|it| it.keyid == signature.keyid) {
                if key.made(&self.message, &signature.sig).is_none() {
                    return Proof::Invalid("it is not a signature of this release".into());
                }
                if key
                    .expires
                    .zip(published)
                    .is_none_or(|(expires, published)| published < expires)
                {
                    proof = Proof::Verified(());
                } else if proof != Proof::Verified(()) {
                    proof =
                        Proof::Invalid("its key had expired when the release was published".into());
                }
            }
        }
        proof
    }
}

impl Key {
    fn made(&self, message: &str, signature: &str) -> Option<()> {
        let der = BASE64_STANDARD.decode(&self.der).ok()?;
        let key = UnparsedPublicKey::new(&ECDSA_P256_SHA256_ASN1, der.last_chunk::<POINT_BYTES>()?);
        key.verify(message.as_bytes(), &BASE64_STANDARD.decode(signature).ok()?)
            .ok()
    }
}

impl Registries<'_> {
    pub fn signature(&self, listing: &Listing) -> Result<Proof, Error> {
        let release = &listing.release;
        let Some(signatures) = release
            .artifacts
            .iter()
            .find_map(|it| it.signatures.as_ref())
        else {
            return Ok(Proof::NotServed);
        };
        let keys = match found(self.index(&listing.index).shared("-/npm/v1/keys")) {
            // Mirrors answer a path that they do not have in many ways.
            Ok(None) | Err(Error::Denied(_)) => None,
            Ok(Some(document)) => document
                .json::<Keys>()
                .ok()
                .filter(|it| !it.keys.is_empty()),
            Err(error) => return Err(error),
        };
        Ok(keys.map_or(Proof::NotServed, |it| {
            signatures.verify(&it.keys, release.published)
        }))
    }
}
