use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bumpgate_host::http::{Credential, Reply, Request};
use bumpgate_host::{Home, Network, program};
use sha2::{Digest, Sha256};
use url::Url;

use crate::{Environment, Error};

const MAX_DOCUMENT_BYTES: u64 = 256 << 20;
const MAX_ARCHIVE_BYTES: u64 = 2 << 30;

/// Reaches registries within the network setting, and keeps what they sent in the home.
#[derive(Clone)]
pub struct Client {
    home: Home,
    network: Network,
    environment: Environment,
}

impl Client {
    pub fn new(home: &Home, network: Network) -> Self {
        Self {
            home: home.clone(),
            network,
            environment: Environment::current(),
        }
    }

    pub(crate) fn document(
        &self,
        url: &Url,
        credential: Option<Credential>,
        accept: &str,
    ) -> Result<Reply<Vec<u8>>, Error> {
        let request = Request::registry(self.network, url.clone()).credential(credential);
        Ok(request.accept(accept).bytes(MAX_DOCUMENT_BYTES)?)
    }

    pub(crate) fn archive(
        &self,
        url: &Url,
        credential: Option<Credential>,
        sha256: Option<&str>,
    ) -> Result<PathBuf, Error> {
        let directory = self.home.directory("registries/archives")?;
        let expected = sha256.map(str::to_ascii_lowercase);
        let cached = expected
            .iter()
            .filter(|it| hex::decode(it).is_ok())
            .map(|it| directory.join(it));
        if let Some(path) = cached.into_iter().find(|it| it.is_file()) {
            return Ok(path);
        }
        let mut file = tempfile::NamedTempFile::new_in(&directory)?;
        let request = Request::registry(self.network, url.clone()).credential(credential);
        request.save(file.as_file(), MAX_ARCHIVE_BYTES)?;
        let mut hasher = Sha256::new();
        io::copy(&mut file, &mut hasher)?;
        let actual = hex::encode(hasher.finalize());
        if let Some(expected) = expected.filter(|it| *it != actual) {
            let archive = printable(url);
            return Err(Error::HashDiffers {
                archive,
                expected,
                actual,
            });
        }
        let path = directory.join(actual);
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

    /// A package manager's built-in default, which is asked for only once.
    pub(crate) fn remembered(
        &self,
        name: &str,
        ask: impl FnOnce() -> Option<String>,
    ) -> Result<Option<String>, Error> {
        let path = self.home.directory("registries/defaults")?.join(name);
        if let Ok(answer) = fs_err::read_to_string(&path) {
            return Ok(Some(answer));
        }
        let answer = ask();
        if let Some(answer) = &answer {
            write_whole(&path, answer.as_bytes())?;
        }
        Ok(answer)
    }
}

/// Another process sees all of the file or none of it.
fn write_whole(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(content)?;
    file.persist(path)?;
    Ok(())
}

/// Without the credentials and the query.
pub(crate) fn printable(url: &Url) -> String {
    crate::settings::without_credential(url.clone())[..url::Position::AfterPath].to_owned()
}
