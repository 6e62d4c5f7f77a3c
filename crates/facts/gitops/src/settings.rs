use bumpgate_core::{Files, RepoPath};
use bumpgate_kube::apis::Release;
use bumpgate_kube::{Document, Json};
use bumpgate_lockfiles::Problem;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

/// `[render]` in the policy: what only the clusters know.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The clusters' version, such as `"1.31"`, for charts and for removed APIs. Without it charts
    /// see Helm's own, and a newly used removed API needs review in place of a block.
    kubernetes: Option<Version>,
    /// What charts find in `.Capabilities.APIVersions` besides the built-in APIs, such as
    /// `monitoring.example/v1`.
    pub(crate) api_versions: Vec<String>,
    /// The inventory of clusters, in YAML. Without it a `clusters` generator cannot be expanded.
    clusters: Option<RepoPath>,
    /// The addresses by which applications name this repository. Without them, any address counts
    /// whose application follows a branch and names a path that is here.
    pub(crate) repositories: Vec<String>,
    /// Files or directories with custom resource definitions, or with the output of
    /// `kubectl get --raw /openapi/v2`.
    pub schemas: Vec<RepoPath>,
    /// Hosts that only the clusters can reach, or `"*"`. Their images are listed as not looked up.
    pub unchecked_registries: Vec<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", extend("pattern" = "^v?1[.][0-9]+"))]
struct Version(Release);

impl TryFrom<String> for Version {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse().map(Self)
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Cluster {
    pub(crate) name: String,
    pub(crate) server: String,
    #[serde(default)]
    pub(crate) labels: Value,
    #[serde(default)]
    pub(crate) annotations: Value,
    kubernetes: Option<Version>,
}

impl Cluster {
    pub(crate) fn kubernetes(&self) -> Option<Release> {
        self.kubernetes.map(|it| it.0)
    }
}

impl Settings {
    pub(crate) fn kubernetes(&self) -> Option<Release> {
        self.kubernetes.map(|it| it.0)
    }

    /// `None` when the policy names no inventory.
    pub(crate) fn clusters(&self, tip: &dyn Files) -> Result<Option<Vec<Cluster>>, Problem> {
        let Some(path) = &self.clusters else {
            return Ok(None);
        };
        let remedy = "correct the inventory on the target branch";
        let problem = |reason: String| Problem::new(path, None, reason, remedy);
        let listed = Document::merged(&Document::read(tip, path)?);
        if listed.is_blank() {
            return Err(problem("the inventory is missing or empty".to_owned()));
        }
        serde_json::from_value(listed).map_err(|error| problem(error.to_string()))
    }
}
