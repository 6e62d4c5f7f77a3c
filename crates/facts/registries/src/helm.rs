//! Helm charts, from a repository's `index.yaml` or from an OCI registry.

use std::path::PathBuf;
use std::sync::Arc;

use bumpgate_core::{Ecosystem, RepoPath};
use bumpgate_host::http::{Credential, Request};
use bumpgate_lockfiles::range::admits;
use bumpgate_lockfiles::syntax::yaml;
use bumpgate_lockfiles::version::{Version, compare};
use url::Url;

use crate::client::{Document, printable};
use crate::settings::{SettingsFile, address, below, same_place};
use crate::{Archive, Client, Digest, Error, Format, oci};

const CHART_LAYER: &str = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";

/// The files of the newest release that `version` admits. It may also be an OCI digest.
///
/// `repository` is an address, or `@name` for one that the user has added to Helm. The error is
/// [`Error::NotFound`] only where the repository answered and lacks that release.
pub fn chart(
    client: &Client,
    repository: &str,
    name: &str,
    version: &str,
) -> Result<Archive, Error> {
    let path = match repository.strip_prefix("oci://") {
        Some(place) => from_registry(client, place.trim_end_matches('/'), name, version),
        None => Server::find(client, repository)?.chart(name, version),
    };
    let path = path.map_err(|error| match error {
        Error::NotFound(_) => Error::NotFound(format!("{name} {version}")),
        other => other,
    })?;
    Ok(Archive::unpack(&path, Format::Tarball)?)
}

/// A file that a kustomization names by its address.
pub fn manifest(client: &Client, text: &str) -> Result<Vec<u8>, Error> {
    let url = address("a remote resource", text)?;
    let request = Request::service(client.network, url.clone());
    Ok(client.document_by(&url, request)?.body)
}

/// Whether Helm would take `version` for what a chart or an application asks for.
pub fn satisfies(version: &str, wanted: &str) -> bool {
    let range = match wanted.trim() {
        "" | "*" => ">=0.0.0".to_owned(),
        range => range.replace(',', " "),
    };
    // Helm's ranges are npm's, with commas.
    version == wanted || admits(Ecosystem::Npm, &range, version) == Some(true)
}

fn newest<'a>(versions: impl Iterator<Item = &'a str>, wanted: &str) -> Result<&'a str, Error> {
    // Trouble with a range must not read as a release that is missing.
    let is_understood = admits(Ecosystem::Npm, &wanted.replace(',', " "), "1.0.0").is_some();
    if !is_understood || wanted.contains(['!', '$']) {
        let reason = format!("`{wanted}` is not a version or a range that bumpgate reads");
        return Err(Error::Unfetchable(reason));
    }
    let admitted = versions.filter(|it| satisfies(it, wanted));
    let newest = admitted.max_by(|left, right| {
        let order = compare(Ecosystem::Helm, left, right).unwrap_or(std::cmp::Ordering::Equal);
        (*left == wanted).cmp(&(*right == wanted)).then(order)
    });
    newest.ok_or_else(|| Error::NotFound(wanted.to_owned()))
}

fn from_registry(client: &Client, place: &str, name: &str, wanted: &str) -> Result<PathBuf, Error> {
    let repository = oci::Repository::new(client, &format!("{place}/{name}"))?;
    let is_exact = Version::parse(Ecosystem::Helm, wanted).is_some()
        && wanted.matches('.').count() >= 2
        || wanted.starts_with("sha256:")
        || wanted == "latest";
    let reference = if is_exact {
        wanted.to_owned()
    } else {
        let tags = repository.tags()?;
        let versions: Vec<_> = tags.iter().map(|it| it.replace('_', "+")).collect();
        newest(versions.iter().map(String::as_str), wanted)?.to_owned()
    };
    repository.layer(&reference.replace('+', "_"), CHART_LAYER)
}

struct Server<'a> {
    client: &'a Client,
    url: Url,
    credential: Option<Credential>,
    /// The user added it to Helm, and an update did not merely name it.
    is_configured: bool,
}

impl<'a> Server<'a> {
    fn find(client: &'a Client, repository: &str) -> Result<Self, Error> {
        let environment = &client.environment;
        let path = environment.path("HELM_REPOSITORY_CONFIG");
        let path = path.or_else(|| environment.in_user_config("helm/repositories.yaml"));
        let file = SettingsFile::on_disk(path)?;
        let settings = file.as_ref().map(|it| it.parse(yaml::parse)).transpose()?;
        let settings = settings.unwrap_or_default();
        let alias = repository
            .strip_prefix('@')
            .or(repository.strip_prefix("alias:"));
        let named = Url::parse(repository).ok();
        let named = named.filter(|it| matches!(it.scheme(), "http" | "https"));
        for entry in settings["repositories"].items() {
            let text = |key| entry[key].as_str().unwrap_or_default().to_owned();
            let Ok(url) = Url::parse(&text("url")) else {
                continue;
            };
            if alias == Some(&text("name")) || named.as_ref().is_some_and(|it| same_place(it, &url))
            {
                let (user, password) = (text("username"), text("password"));
                return Ok(Self {
                    client,
                    url,
                    credential: (!user.is_empty()).then_some(Credential::Basic { user, password }),
                    is_configured: true,
                });
            }
        }
        let unknown = || {
            Error::Unfetchable(match alias {
                Some(alias) => format!("Helm has no repository named `{alias}`"),
                None => "its repository is neither an HTTP nor an OCI one".to_owned(),
            })
        };
        Ok(Self {
            client,
            url: named.ok_or_else(unknown)?,
            credential: None,
            is_configured: false,
        })
    }

    fn request(&self, url: &Url) -> Request {
        let network = self.client.network;
        let request = if self.is_configured {
            Request::registry(network, url.clone())
        } else {
            Request::service(network, url.clone())
        };
        let is_own = url.origin() == self.url.origin();
        request.credential(self.credential.clone().filter(|_| is_own))
    }

    fn index(&self) -> Result<Arc<Document>, Error> {
        let url = below(&self.url, "index.yaml");
        let fetch = || self.client.document_by(&url, self.request(&url));
        let index = self
            .client
            .shared
            .get(url.to_string(), || fetch().map(Arc::new));
        index.map_err(|error| match error {
            Error::NotFound(_) => Error::Outage(format!("{} does not exist", printable(&url))),
            other => other,
        })
    }

    fn chart(&self, name: &str, wanted: &str) -> Result<PathBuf, Error> {
        let index = self.index()?;
        let malformed = |reason: &str| Error::malformed(&index.url, reason);
        let text = index.text();
        let root = yaml::parse(&RepoPath::root(), &text).map_err(|it| malformed(&it.reason))?;
        if !root["entries"].is_table() {
            return Err(malformed("it is not an index of charts"));
        }
        let releases = root["entries"][name].items();
        let versions = releases.iter().filter_map(|it| it["version"].as_str());
        let version = Some(newest(versions, wanted)?);
        let release = releases.iter().find(|it| it["version"].as_str() == version);
        let release = release.expect("the version is one of theirs");
        let link = release["urls"].strings().next();
        let url = link.and_then(|it| below(&self.url, "").join(it).ok());
        let url = url.ok_or_else(|| malformed("a release has no address"))?;
        match url.scheme() {
            "http" | "https" => {
                let digest = Vec::from_iter(release["digest"].as_str().and_then(Digest::parse));
                self.client
                    .archive(&url, &self.request(&url), [&digest, &[]])
            }
            "oci" => {
                let reference = url.as_str().trim_start_matches("oci://");
                let (name, tag) = reference.rsplit_once(':').unwrap_or((reference, ""));
                oci::Repository::new(self.client, name)?.layer(tag, CHART_LAYER)
            }
            _ => Err(malformed("a release's address is not HTTP or OCI")),
        }
    }
}
