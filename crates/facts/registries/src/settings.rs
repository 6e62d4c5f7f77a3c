//! Reads the files in which package managers keep their settings.

use std::io::ErrorKind;
use std::path::Path;

use bumpgate_core::{Files, RepoPath};
use bumpgate_lockfiles::Problem;
use bumpgate_lockfiles::syntax::{Lines, Node};
use serde::de::DeserializeOwned;
use url::Url;

use crate::Error;

/// It may hold secrets, so no message quotes its text.
pub(crate) struct SettingsFile {
    pub(crate) origin: String,
    pub(crate) text: String,
}

impl SettingsFile {
    fn new(origin: String, bytes: &[u8]) -> Self {
        let text = encoding_rs::UTF_8.decode(bytes).0.into_owned();
        Self { origin, text }
    }

    pub(crate) fn on_disk(path: Option<impl AsRef<Path>>) -> Result<Option<Self>, Error> {
        let Some(path) = path else { return Ok(None) };
        let origin = path.as_ref().display().to_string();
        match std::fs::read(path) {
            Ok(bytes) => Ok(Some(Self::new(origin, &bytes))),
            Err(error) => match error.kind() {
                ErrorKind::NotFound | ErrorKind::NotADirectory => Ok(None),
                _ => Err(Error::settings(origin, error)),
            },
        }
    }

    pub(crate) fn in_tree(tip: &dyn Files, path: &RepoPath) -> Result<Option<Self>, Error> {
        Ok(tip.read(path)?.map(|it| Self::new(path.to_string(), &it)))
    }

    pub(crate) fn toml<T: DeserializeOwned>(&self) -> Result<T, Error> {
        toml::from_str(&self.text).map_err(|error| {
            let line = Lines::new(&self.text).at(error.span().map_or(0, |span| span.start));
            Error::settings(format!("{}:{line}", self.origin), error.message())
        })
    }

    /// Through one of the lockfile readers' parsers, whose errors name the line.
    pub(crate) fn parse<'a>(
        &'a self,
        parser: impl Fn(&RepoPath, &'a str) -> Result<Node<'a>, Problem>,
    ) -> Result<Node<'a>, Error> {
        let name = RepoPath::new(self.origin.trim_start_matches('/')).unwrap_or_default();
        parser(&name, &self.text).map_err(|problem| Error::settings("unreadable settings", problem))
    }

    /// The section, key and value of each entry of an INI file, in order.
    pub(crate) fn ini(&self) -> Vec<(&str, &str, String)> {
        let mut entries: Vec<(_, _, String)> = Vec::new();
        let (mut section, mut key_indent) = ("", None);
        for line in self.text.lines() {
            let content = line.trim();
            let indent = line.len() - line.trim_start().len();
            if content.is_empty() || content.starts_with(['#', ';']) {
                continue;
            }
            if key_indent.is_some_and(|it| indent > it)
                && let Some((_, _, value)) = entries.last_mut()
            {
                value.extend(["\n", content]);
            } else if let Some(name) = content.strip_prefix('[') {
                (section, key_indent) = (name.trim_end_matches(']'), None);
            } else if let Some((key, value)) = content.split_once(['=', ':']) {
                entries.push((section, key.trim(), value.trim().to_owned()));
                key_indent = Some(indent);
            }
        }
        entries
    }
}

/// A registry's address. The text is left out of the error, because it may hold a password.
pub(crate) fn address(origin: &str, text: &str) -> Result<Url, Error> {
    let text = text.trim();
    let url = Url::parse(text).or_else(|error| Url::from_file_path(text).map_err(|()| error));
    url.map_err(|error| {
        Error::settings(
            origin,
            format!("a registry's address is not a URL: {error}"),
        )
    })
}

/// `path` below `base`, whether or not that ends in a slash.
pub(crate) fn below(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(&format!("{}/{path}", base.path().trim_end_matches('/')));
    url
}

pub(crate) fn without_credential(mut url: Url) -> Url {
    // These fail only for an address that cannot hold a credential.
    let _ = (url.set_password(None), url.set_username(""));
    url
}

/// Whatever the scheme, the login and the last slash.
pub(crate) fn same_place(left: &Url, right: &Url) -> bool {
    let place = |url: &Url| {
        url[url::Position::BeforeHost..url::Position::AfterPath]
            .trim_end_matches('/')
            .to_owned()
    };
    place(left) == place(right)
}
