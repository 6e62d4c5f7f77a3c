//! Manifests and indexes, in OCI's format or Docker's, which differ only in their media types.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;

pub(super) const ACCEPTED: &str = "application/vnd.oci.image.index.v1+json, \
    application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, \
    application/vnd.docker.distribution.manifest.v2+json";

#[derive(Debug, Deserialize)]
pub(super) struct Manifest {
    /// Only an index has these.
    pub(super) manifests: Option<Vec<Descriptor>>,
    pub(super) config: Option<Descriptor>,
    pub(super) layers: Option<Vec<Descriptor>>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Descriptor {
    #[serde(default)]
    pub(super) media_type: String,
    pub(super) digest: String,
    pub(super) artifact_type: Option<String>,
    pub(super) platform: Option<Platform>,
    annotations: Option<BTreeMap<String, String>>,
}

impl Descriptor {
    pub(super) fn annotation(&self, name: &str) -> Option<&str> {
        Some(self.annotations.as_ref()?.get(name)?)
    }

    pub(super) fn is_index(&self) -> bool {
        self.media_type.contains(".image.index.") || self.media_type.contains(".manifest.list.")
    }

    /// Judged as a runtime does, by the platform: an annotation cannot hide an image.
    pub(super) fn is_image(&self) -> bool {
        match &self.platform {
            Some(platform) => platform.os != "unknown",
            None => self.artifact_type.is_none(),
        }
    }
}

#[derive(Debug, Deserialize)]
pub(super) struct Platform {
    os: String,
    architecture: String,
    variant: Option<String>,
}

/// Without a variant that is its architecture's default, which builders write or omit at will.
impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.os, self.architecture)?;
        match (self.architecture.as_str(), self.variant.as_deref()) {
            ("arm", None | Some("")) => f.write_str("/v7"),
            (_, None | Some("")) | ("arm64", Some("v8")) | ("amd64", Some("v1")) => Ok(()),
            (_, Some(variant)) => write!(f, "/{variant}"),
        }
    }
}
