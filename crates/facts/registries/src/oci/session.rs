//! Requests about one repository: the token challenge, and content checked against its digest.

use std::sync::{Mutex, PoisonError};

use bumpgate_host::http::{Credential, Failure, Reply, Request};
use bumpgate_host::{is_loopback, write_whole};
use oci_spec::distribution::Reference;
use regex::regex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::Url;

use super::docker_config::{self, Login};
use super::manifest::{ACCEPTED, Descriptor, Manifest};
use crate::error::found;
use crate::{Algorithm, Client, Digest, Error};

/// What the distribution specification asks every registry to accept.
const MAX_MANIFEST_BYTES: u64 = 4 << 20;
const MAX_BLOB_BYTES: u64 = 64 << 20;
const MAX_PAGES: usize = 10;
const MAX_TAG_PAGES: usize = 100;

pub(super) struct Session<'a> {
    client: &'a Client,
    repository: String,
    /// Ends in `/v2/{repository}/`.
    base: Url,
    login: Login,
    /// The user chose this registry, and an update did not merely name it.
    is_configured: bool,
    authorisation: Mutex<Option<Credential>>,
}

impl<'a> Session<'a> {
    pub(super) fn new(client: &'a Client, name: &Reference) -> Result<Self, Error> {
        let short_name: Reference = "image".parse().expect("a valid name");
        let mirror = if name.registry() == short_name.registry() {
            docker_config::mirror(&client.environment)?
        } else {
            None
        };
        let (mut base, login) = if let Some(mirror) = &mirror {
            let host = &mirror[url::Position::BeforeHost..url::Position::AfterPort];
            (mirror.clone(), Login::find(&client.environment, &[host])?)
        } else {
            let hosts = [name.resolve_registry(), name.registry()];
            (origin(hosts[0])?, Login::find(&client.environment, &hosts)?)
        };
        let prefix = base.path().trim_end_matches('/');
        base.set_path(&format!("{prefix}/v2/{}/", name.repository()));
        Ok(Self {
            client,
            repository: name.repository().to_owned(),
            base,
            is_configured: mirror.is_some() || login.is_configured,
            login,
            authorisation: Mutex::default(),
        })
    }

    /// The manifest or index of a tag or a digest, with its digest.
    pub(super) fn manifest(&self, reference: &str) -> Result<(String, Manifest), Error> {
        if reference.contains(':') {
            let body = self.content("manifests", reference, MAX_MANIFEST_BYTES)?;
            return Ok((reference.to_owned(), self.parse(&body)?));
        }
        let url = self.url("manifests", reference)?;
        let body = self.get(&url, MAX_MANIFEST_BYTES)?.body;
        let manifest = self.parse(&body)?;
        // The `Docker-Content-Digest` header is only a claim.
        let digest = Digest::of(Algorithm::Sha256, &mut body.as_slice())?.to_string();
        write_whole(&self.cached("manifests", &digest)?, &[&body])?;
        Ok((digest, manifest))
    }

    pub(super) fn blob<T: DeserializeOwned>(&self, digest: &str) -> Result<T, Error> {
        self.parse(&self.content("blobs", digest, MAX_BLOB_BYTES)?)
    }

    /// The file in the cache that holds a blob.
    pub(super) fn blob_file(&self, digest: &str) -> Result<std::path::PathBuf, Error> {
        self.content("blobs", digest, MAX_BLOB_BYTES)?;
        self.cached("blobs", digest)
    }

    pub(super) fn tags(&self) -> Result<Vec<String>, Error> {
        #[derive(Deserialize)]
        struct Page {
            tags: Option<Vec<String>>,
        }
        let (mut tags, mut url) = (Vec::new(), self.url("tags", "list")?);
        for _ in 0..MAX_TAG_PAGES {
            let page = self.get(&url, MAX_MANIFEST_BYTES)?;
            tags.extend(self.parse::<Page>(&page.body)?.tags.unwrap_or_default());
            match self.page_after(&page) {
                Some(next) => url = next,
                None => return Ok(tags),
            }
        }
        Err(self.malformed(format!("its tags fill more than {MAX_TAG_PAGES} pages")))
    }

    fn page_after(&self, page: &Reply<Vec<u8>>) -> Option<Url> {
        let link = page.link.as_deref().filter(|it| it.contains("next"))?;
        let next = page.url.join(link.split(['<', '>']).nth(1)?).ok();
        next.filter(|it| it.origin() == self.base.origin())
    }

    /// The artifacts that are attached to a manifest.
    pub(super) fn referrers(&self, digest: &str) -> Result<Vec<Descriptor>, Error> {
        let mut referrers = Vec::new();
        let mut url = self.url("referrers", digest)?;
        for _ in 0..MAX_PAGES {
            // A registry without this API has them in an index under a tag.
            let Some(page) = found(self.get(&url, MAX_MANIFEST_BYTES))? else {
                let index = found(self.manifest(&digest.replace(':', "-")))?;
                return Ok(index.and_then(|it| it.1.manifests).unwrap_or_default());
            };
            referrers.extend(
                self.parse::<Manifest>(&page.body)?
                    .manifests
                    .unwrap_or_default(),
            );
            match self.page_after(&page) {
                Some(next) => url = next,
                None => break,
            }
        }
        Ok(referrers)
    }

    pub(super) fn malformed(&self, reason: impl std::fmt::Display) -> Error {
        Error::malformed(&self.base, reason)
    }

    fn parse<T: DeserializeOwned>(&self, body: &[u8]) -> Result<T, Error> {
        serde_json::from_slice(body).map_err(|error| self.malformed(error))
    }

    /// What has this digest. It cannot change, so it is fetched once.
    fn content(&self, kind: &str, digest: &str, limit: u64) -> Result<Vec<u8>, Error> {
        let url = self.url(kind, digest)?;
        let unknown = || self.malformed(format!("`{digest}` is not a digest"));
        let expected = Digest::parse(digest).ok_or_else(unknown)?;
        let verified = |body: Vec<u8>| match Digest::of(expected.algorithm, &mut body.as_slice())? {
            actual if actual == expected => Ok(body),
            actual => Err(Error::hash_differs(
                format!("one of the image's {kind}"),
                &expected,
                &actual,
            )),
        };
        let path = self.cached(kind, digest)?;
        if let Ok(Ok(body)) = fs_err::read(&path).map(verified) {
            return Ok(body);
        }
        let body = verified(self.get(&url, limit)?.body)?;
        write_whole(&path, &[&body])?;
        Ok(body)
    }

    /// By repository, so that what one holds never seems to exist in another.
    fn cached(&self, kind: &str, digest: &str) -> Result<std::path::PathBuf, Error> {
        let key = crate::digest::key(self.url(kind, digest)?.as_str());
        Ok(self.client.home.directory("registries/images")?.join(key))
    }

    fn url(&self, kind: &str, reference: &str) -> Result<Url, Error> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-:".contains(&byte);
        let url = self.base.join(&format!("{kind}/{reference}")).ok();
        url.filter(|_| reference.bytes().all(is_plain) && !reference.starts_with('.'))
            .ok_or_else(|| Error::Unfetchable(format!("`{reference}` is no tag or digest")))
    }

    fn request(&self, url: Url) -> Request {
        if self.is_configured {
            Request::registry(self.client.network, url)
        } else {
            Request::service(self.client.network, url)
        }
    }

    /// Answers one challenge, which also renews a token that has expired.
    fn get(&self, url: &Url, limit: u64) -> Result<Reply<Vec<u8>>, Error> {
        let held = || {
            self.authorisation
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        let request = self.request(url.clone()).accept(ACCEPTED);
        let earlier = held().clone();
        let error = match request.clone().credential(earlier).bytes(limit) {
            Ok(reply) => return Ok(reply),
            Err(error) => error,
        };
        // After a redirect, the challenge is another server's.
        let is_own = Url::parse(&error.address).is_ok_and(|it| it.origin() == url.origin());
        let credential = match &error.failure {
            Failure::Status {
                code: 401,
                challenge: Some(challenge),
                ..
            } if is_own => self.answer(challenge)?,
            _ => return Err(error.into()),
        };
        held().clone_from(&credential);
        Ok(request.credential(credential).bytes(limit)?)
    }

    fn answer(&self, challenge: &str) -> Result<Option<Credential>, Error> {
        #[derive(Deserialize)]
        struct Grant {
            token: Option<String>,
            access_token: Option<String>,
        }
        let login = self.login.credential(&self.client.environment);
        if !challenge.to_ascii_lowercase().starts_with("bearer") {
            return Ok(login);
        }
        let realm = parameter(challenge, "realm").and_then(|it| Url::parse(it).ok());
        let is_safe = |it: &Url| {
            it.scheme() == "https" || it.host() == self.base.host() && self.base.scheme() == "http"
        };
        let mut realm = (realm.filter(is_safe))
            .ok_or_else(|| self.malformed("its token service has no HTTPS address"))?;
        let service = parameter(challenge, "service").map(|it| ("service", it));
        // Whatever scope the server suggests, this is all that we need.
        let scope = format!("repository:{}:pull", self.repository);
        realm
            .query_pairs_mut()
            .extend_pairs(service)
            .append_pair("scope", &scope);
        let login = login.filter(|_| is_same_site(&self.base, &realm));
        let reply = self
            .request(realm)
            .credential(login)
            .bytes(MAX_MANIFEST_BYTES);
        let reply = reply.map_err(|error| match Error::from(error) {
            // It must not read as an image that is missing.
            Error::NotFound(_) => self.malformed("its token service does not exist"),
            other => other,
        })?;
        let grant = serde_json::from_slice::<Grant>(&reply.body).ok();
        let token = grant.and_then(|it| it.token.or(it.access_token));
        let token = token.ok_or_else(|| self.malformed("its token service gave no token"))?;
        Ok(Some(Credential::Bearer(token)))
    }
}

/// Plain HTTP is for loopback alone.
fn origin(host: &str) -> Result<Url, Error> {
    let parse = |scheme| Url::parse(&format!("{scheme}://{host}/"));
    let url = parse("http")
        .ok()
        .filter(is_loopback)
        .map_or_else(|| parse("https"), Ok);
    url.map_err(|_| Error::Unfetchable(format!("`{host}` is not the address of a registry")))
}

fn parameter<'c>(challenge: &'c str, name: &str) -> Option<&'c str> {
    let parameter = regex!(r#"(\w+)\s*=\s*(?:"([^"]*)"|([^\s,]+))"#);
    let mut all = parameter.captures_iter(challenge);
    let found = all.find(|it| it[1].eq_ignore_ascii_case(name))?;
    Some(found.get(2).or(found.get(3))?.as_str())
}

/// The server chooses the realm, so a password goes only to the registry's host, or its domain.
fn is_same_site(registry: &Url, realm: &Url) -> bool {
    let parent = registry.domain().and_then(|it| it.split_once('.'));
    let parent = parent.map(|it| it.1).filter(|it| it.contains('.'));
    let is_within =
        |(host, parent): (&str, &str)| format!(".{host}").ends_with(&format!(".{parent}"));
    registry.host() == realm.host() || realm.domain().zip(parent).is_some_and(is_within)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_scope_may_hold_commas_and_other_names() {
        let challenge = r#"Bearer scope="repository:a:pull,realm=x",Realm="https://auth.example/t", service=hub"#;
        assert_eq!(
            parameter(challenge, "realm"),
            Some("https://auth.example/t")
        );
        assert_eq!(parameter(challenge, "service"), Some("hub"));
    }

    #[test]
    fn a_password_stays_within_the_domain_of_its_registry() {
        let goes =
            |registry, realm| is_same_site(&origin(registry).unwrap(), &origin(realm).unwrap());
        assert!(goes("images.corp.example", "auth.corp.example"));
        assert!(goes("images.corp.example", "corp.example"));
        assert!(!goes("images.corp.example", "othercorp.example"));
        assert!(!goes("corp.example", "other.example"));
    }
}
