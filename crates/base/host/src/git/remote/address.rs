//! The address of a repository, checked before git sees it.

use std::fmt;

use url::{Host, Url};

use super::RemoteError;

const MAX_BYTES: usize = 2048;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(Url);

impl Address {
    /// An address that a stranger may have written, as in a package's metadata or an update.
    ///
    /// It is always read over HTTP or HTTPS, and without the credentials that it came with:
    /// `git+ssh://`, `git://` and `git@host:path` stand for the same path over HTTPS.
    pub fn published(text: &str) -> Result<Self, RemoteError> {
        let refuse = |reason| Err(RemoteError::Address(reason));
        let text = text.trim().trim_start_matches("git+");
        let is_odd = |it: char| it.is_whitespace() || it.is_control() || it == '\\';
        if text.len() > MAX_BYTES || text.contains(is_odd) {
            return refuse("is not a URL");
        }
        let over_https = |rest: &str| {
            let (host, path) = rest.split_once([':', '/'])?;
            let after_port = path
                .split_once('/')
                .filter(|it| it.0.parse::<u16>().is_ok());
            let path = after_port
                .filter(|_| text.contains("://"))
                .map_or(path, |it| it.1);
            Url::parse(&format!("https://{host}/{}", path.trim_start_matches('/'))).ok()
        };
        let url = match text.split_once("://") {
            Some(("https" | "http", _)) => Url::parse(text).ok(),
            Some(("ssh" | "git", rest)) => over_https(rest),
            None if text.starts_with("git@") => over_https(text),
            _ => return refuse("is not that of a server"),
        };
        let Some(mut url) = url else {
            return refuse("is not a URL");
        };
        let is_link_local = match url.host() {
            Some(Host::Ipv4(address)) => address.is_link_local(),
            Some(Host::Ipv6(address)) => {
                address.is_unicast_link_local()
                    || (address.to_ipv4_mapped()).is_some_and(|it| it.is_link_local())
            }
            _ => false,
        };
        if is_link_local {
            return refuse("is link-local");
        }
        let _ = (url.set_password(None), url.set_username(""));
        url.set_query(None);
        url.set_fragment(None);
        Ok(Self(url))
    }

    /// An address that the user chose. It may hold credentials, or be a directory.
    pub fn configured(text: &str) -> Result<Self, RemoteError> {
        let url = Url::from_file_path(text).or_else(|()| Url::parse(text));
        match url {
            Ok(url) if matches!(url.scheme(), "https" | "http" | "file") => Ok(Self(url)),
            _ => Err(RemoteError::Address(
                "is neither an HTTP URL nor an absolute path",
            )),
        }
    }

    /// Where a workflow's `uses` is looked up: what `GITHUB_SERVER_URL` names, or else GitHub.
    pub fn server_of_actions() -> String {
        let server = std::env::var("GITHUB_SERVER_URL")
            .ok()
            .filter(|it| !it.is_empty());
        server.unwrap_or_else(|| "https://github.com".to_owned())
    }

    /// The repository `owner/name` of the forge at this address.
    pub fn repository(&self, owner: &str, name: &str) -> Result<Self, RemoteError> {
        let is_plain = |part: &str| {
            let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
            !matches!(part, "" | "." | "..") && part.bytes().all(plain)
        };
        if !(is_plain(owner) && is_plain(name)) {
            return Err(RemoteError::Address("is not OWNER/REPOSITORY"));
        }
        let mut url = self.0.clone();
        let forge = self.0.path().trim_end_matches('/');
        url.set_path(&format!("{forge}/{owner}/{name}"));
        Ok(Self(url))
    }

    pub(super) fn as_str(&self) -> &str {
        self.0.as_str()
    }

    /// A file name that is the same for every spelling of one repository's address.
    pub fn key(&self) -> String {
        let address = self.to_string();
        let address = address.trim_end_matches('/').trim_end_matches(".git");
        // A forge takes a name in any case.
        let address = match self.0.scheme() {
            "file" => address.to_owned(),
            _ => address.to_lowercase(),
        };
        hex::encode(&<sha2::Sha256 as sha2::Digest>::digest(address)[..16])
    }
}

/// Without credentials.
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = &self.0[url::Position::BeforeHost..url::Position::AfterPath];
        write!(f, "{}://{place}", self.0.scheme())
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_is_read_over_https_without_credentials() {
        for text in [
            "git+https://me:secret@forge.example/a/b.git#main",
            "git://forge.example/a/b.git",
            "git+ssh://git@forge.example/a/b.git",
            "ssh://git@forge.example:2222/a/b.git",
            "git@forge.example:a/b.git",
        ] {
            let address = Address::published(text).unwrap();
            assert_eq!(address.as_str(), "https://forge.example/a/b.git", "{text}");
        }
    }

    #[test]
    fn a_stranger_names_no_file_helper_or_option() {
        for text in [
            "file:///srv/repo",
            "/srv/repo",
            "../repo",
            "ext::helper",
            "--upload-pack=helper",
            "https://forge.example/a\nb",
            "",
        ] {
            assert!(Address::published(text).is_err(), "{text}");
        }
        let forge = Address::configured("/srv/forge").unwrap();
        assert!(forge.repository("..", "b").is_err());
        assert!(forge.repository("a", "b?c").is_err());
    }
}
