use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bumpgate_core::Memo;
use bumpgate_host::grants::Reach;
use bumpgate_host::http::{Credential, Request, Validator};
use bumpgate_host::{Home, Network, program, write_whole};
use flate2::read::GzDecoder;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::digest::key;
use crate::settings::without_credential;
use crate::{Digest, Environment, Error};

const MAX_DOCUMENT_BYTES: u64 = 256 << 20;
const MAX_ARCHIVE_BYTES: u64 = 4 << 30;
pub(crate) const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// Reaches registries within the network setting, and keeps what they sent in the home.
pub struct Client {
    pub(crate) home: Home,
    pub(crate) network: Network,
    pub(crate) environment: Environment,
    pub(crate) shared: Memo<String, Result<Arc<Document>, Error>>,
    defaults: Memo<String, Option<String>>,
    pub(crate) tags: Memo<String, Option<Arc<[String]>>>,
}

pub(crate) struct Document {
    /// Where the redirects ended.
    pub(crate) url: Url,
    pub(crate) validator: Validator,
    pub(crate) body: Vec<u8>,
}

impl Document {
    pub(crate) fn json<T: DeserializeOwned>(&self) -> Result<T, Error> {
        serde_json::from_slice(&self.body).map_err(|error| Error::malformed(&self.url, error))
    }

    pub(crate) fn text(&self) -> std::borrow::Cow<'_, str> {
        encoding_rs::UTF_8.decode(&self.body).0
    }
}

/// The first line of a cached document. The body follows as it was sent.
#[derive(Serialize, Deserialize)]
enum Stored {
    Found { url: String, validator: Validator },
    Absent,
}

impl Stored {
    fn read(path: &Path) -> Option<(Self, Vec<u8>)> {
        let mut head = fs_err::read(path).ok()?;
        let body = head.split_off(head.iter().position(|&it| it == b'\n')? + 1);
        Some((serde_json::from_slice(&head).ok()?, body))
    }

    fn write(self, path: &Path, body: Vec<u8>) -> io::Result<(Self, Vec<u8>)> {
        write_whole(path, &[&serde_json::to_vec(&self)?, b"\n", &body])?;
        Ok((self, body))
    }
}

impl Client {
    pub fn new(home: &Home, network: Network) -> Self {
        Self::with_environment(home, network, Environment::current())
    }

    pub fn with_environment(home: &Home, network: Network, environment: Environment) -> Self {
        Self {
            home: home.clone(),
            network,
            environment,
            shared: Memo::default(),
            defaults: Memo::default(),
            tags: Memo::default(),
        }
    }

    pub fn is_offline(&self) -> bool {
        self.network == Network::Offline
    }

    /// Metadata changes, so the cached copy serves only when the registry confirms it, or offline.
    pub(crate) fn document(
        &self,
        url: &Url,
        credential: Option<Credential>,
        accept: &str,
    ) -> Result<Document, Error> {
        if url.scheme() == "file" {
            let body = fs_err::read(local_file(url)?)?;
            return Ok(Document {
                url: url.clone(),
                validator: Validator::default(),
                body,
            });
        }
        let request = Request::registry(self.network, url.clone());
        self.document_by(url, request.credential(credential).accept(accept))
    }

    /// The same through `request`, which is for `url`.
    pub(crate) fn document_by(&self, url: &Url, request: Request) -> Result<Document, Error> {
        let path = self
            .home
            .directory("registries/metadata")?
            .join(key(url.as_str()));
        let cached = Stored::read(&path);
        let mut request = request.accept_gzip();
        if let Some((Stored::Found { validator, .. }, _)) = &cached {
            request = request.unless_unchanged(validator);
        }
        let stored = match (request.bytes(MAX_DOCUMENT_BYTES), cached) {
            (Ok(reply), _) => {
                let (url, validator) = (printable(&reply.url), reply.validator);
                Stored::Found { url, validator }.write(&path, reply.body)?
            }
            (Err(error), Some(cached)) if error.is_unchanged() || self.is_offline() => cached,
            (Err(error), _) => match Error::from(error) {
                Error::NotFound(_) => Stored::Absent.write(&path, Vec::new())?,
                other => return Err(other),
            },
        };
        let (
            Stored::Found {
                url: end,
                validator,
            },
            body,
        ) = stored
        else {
            return Err(Error::NotFound(printable(url)));
        };
        let body = inflated(body).map_err(|error| Error::malformed(url, error))?;
        let url = end.parse().unwrap_or_else(|_| url.clone());
        Ok(Document {
            url,
            validator,
            body,
        })
    }

    /// A small document that every package of a registry needs.
    pub(crate) fn shared_document(
        &self,
        url: &Url,
        credential: Option<Credential>,
    ) -> Result<Arc<Document>, Error> {
        let fetch = || {
            self.document(url, credential, "application/json")
                .map(Arc::new)
        };
        self.shared.get(url.to_string(), fetch)
    }

    /// A file in the cache that has, for each algorithm of each list, one of that list's hashes.
    ///
    /// The first list is of this very file. The second may be of all the files of a release.
    pub(crate) fn archive(
        &self,
        url: &Url,
        request: &Request,
        hashes: [&[Digest]; 2],
    ) -> Result<PathBuf, Error> {
        let verify = |path: &Path| verify(path, url, hashes);
        if url.scheme() == "file" {
            let path = local_file(url)?;
            return verify(&path).map(|()| path);
        }
        let directory = self.home.directory("registries/archives")?;
        let strongest = hashes[0].iter().max();
        let path = directory.join(strongest.map_or_else(|| key(url.as_str()), Digest::file_name));
        // With no hash, only the server knows whether the address still means the same bytes.
        let is_pinned = hashes.iter().any(|it| !it.is_empty());
        if (is_pinned || self.is_offline()) && path.is_file() && verify(&path).is_ok() {
            return Ok(path);
        }
        let file = tempfile::NamedTempFile::new_in(&directory)?;
        request.save(file.as_file(), MAX_ARCHIVE_BYTES)?;
        verify(file.path())?;
        file.persist(&path).map_err(io::Error::from)?;
        Ok(path)
    }

    /// What a package manager prints, or `None` when it is missing or fails.
    pub(crate) fn ask(&self, name: &str, arguments: &[&str]) -> Option<String> {
        program::answer(&mut self.environment.command(name, arguments)?).ok()
    }

    /// The same, without the variables that start with `prefix`.
    pub(crate) fn ask_unconfigured(
        &self,
        name: &str,
        arguments: &[&str],
        prefix: &str,
    ) -> Option<String> {
        program::answer(&mut self.environment.without(prefix).command(name, arguments)?).ok()
    }

    /// An answer that holds for this run.
    pub(crate) fn once(&self, name: &str, ask: impl FnOnce() -> Option<String>) -> Option<String> {
        self.defaults.get(name.to_owned(), ask)
    }

    /// The address of a package manager's built-in registry, which is slow to ask for.
    pub(crate) fn built_in(&self, name: &str, ask: impl FnOnce() -> Option<String>) -> Option<Url> {
        let answer = self.once(name, || {
            let path = self.home.directory("registries/defaults").ok()?.join(name);
            fs_err::read_to_string(&path).ok().or_else(|| {
                let answer = ask().filter(|it| Url::parse(it).is_ok())?;
                // It is only asked for again if this fails.
                let _ = write_whole(&path, &[answer.as_bytes()]);
                Some(answer)
            })
        });
        answer?.parse().ok()
    }
}

fn verify(path: &Path, url: &Url, hashes: [&[Digest]; 2]) -> Result<(), Error> {
    let mut actual: Vec<Digest> = Vec::new();
    for (list, expected) in hashes
        .iter()
        .flat_map(|list| list.iter().map(move |it| (list, it)))
    {
        let known = actual
            .iter()
            .find(|it| it.algorithm == expected.algorithm)
            .cloned();
        let digest = known.map_or_else(|| Digest::of_file(expected.algorithm, path), Ok);
        let digest = digest.map_err(|error| Error::malformed(url, error))?;
        if !list.contains(&digest) {
            return Err(Error::hash_differs(printable(url), expected, &digest));
        }
        actual.push(digest);
    }
    Ok(())
}

/// A registry that is a directory keeps a page in the `index.html` below its name.
fn local_file(url: &Url) -> Result<PathBuf, Error> {
    let path = url.to_file_path().ok();
    if let Some(path) = &path {
        (Reach::from_env().admit_path(path)).map_err(std::io::Error::other)?;
    }
    let file = path.map(|it| {
        if it.is_dir() {
            it.join("index.html")
        } else {
            it
        }
    });
    file.filter(|it| it.is_file())
        .ok_or_else(|| Error::NotFound(printable(url)))
}

fn inflated(body: Vec<u8>) -> io::Result<Vec<u8>> {
    if !body.starts_with(&GZIP_MAGIC) {
        return Ok(body);
    }
    let mut plain = Vec::new();
    let mut reader = GzDecoder::new(body.as_slice()).take(MAX_DOCUMENT_BYTES);
    reader.read_to_end(&mut plain)?;
    if reader.limit() == 0 {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok(plain)
}

/// Without the credentials and the query.
pub(crate) fn printable(url: &Url) -> String {
    without_credential(url.clone())[..url::Position::AfterPath].to_owned()
}
