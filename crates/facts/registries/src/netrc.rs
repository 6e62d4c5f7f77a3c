use std::fmt::Write;

use bumpgate_host::http::Credential;
use url::Url;

use crate::settings::{SettingsFile, without_credential};
use crate::{Environment, Error};

/// Logins, each bound to one host. The first for a host wins.
#[derive(Clone, Debug, Default)]
pub(crate) struct Netrc(Vec<(String, Credential)>);

impl Netrc {
    pub(crate) fn add(&mut self, url: &Url, credential: Option<Credential>) {
        self.0
            .extend(url.host_str().map(str::to_owned).zip(credential));
    }

    /// Keeps the login that is written in `url`, and gives the address without it.
    pub(crate) fn take_from(&mut self, url: Url) -> Url {
        self.add(&url, Credential::in_url(&url));
        without_credential(url)
    }

    /// Leaves out the `default` entry, which would be sent to any host.
    pub(crate) fn add_users_file(&mut self, environment: &Environment) -> Result<(), Error> {
        let path = environment.path("NETRC");
        let Some(file) = SettingsFile::on_disk(path.or_else(|| environment.in_home(".netrc")))?
        else {
            return Ok(());
        };
        let mut entries: Vec<[String; 3]> = Vec::new();
        let mut words = words(&file.text).into_iter();
        while let Some(word) = words.next() {
            let field = match word.as_str() {
                "default" => break,
                "machine" => {
                    entries.push(Default::default());
                    0
                }
                "login" | "user" => 1,
                "password" => 2,
                _ => continue,
            };
            if let (Some(entry), Some(value)) = (entries.last_mut(), words.next()) {
                entry[field] = value;
            }
        }
        let login =
            |[host, user, password]: [String; 3]| (host, Credential::Basic { user, password });
        self.0.extend(entries.into_iter().map(login));
        Ok(())
    }

    pub(crate) fn credential(&self, url: &Url) -> Option<Credential> {
        let host = url.host_str()?;
        let entry = self.0.iter().find(|it| it.0.eq_ignore_ascii_case(host));
        entry.map(|it| it.1.clone())
    }

    /// One line for each host, since readers differ on which of two they take.
    pub(crate) fn text(&self) -> String {
        let mut text = String::new();
        for (index, (host, credential)) in self.0.iter().enumerate() {
            if let Credential::Basic { user, password } = credential
                && !self.0[..index].iter().any(|it| it.0 == *host)
            {
                let [host, user, password] = [host, user, password].map(|it| quoted(it));
                let _ = writeln!(text, "machine {host} login {user} password {password}");
            }
        }
        text
    }
}

fn quoted(word: &str) -> String {
    if word.is_empty() || word.contains(|it: char| it.is_whitespace() || "\"\\#".contains(it)) {
        format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\""))
    } else {
        word.to_owned()
    }
}

fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for line in text.lines().filter(|it| !it.trim_start().starts_with('#')) {
        let mut rest = line.chars().peekable();
        loop {
            while rest.next_if(|it| it.is_whitespace()).is_some() {}
            if rest.peek().is_none() {
                break;
            }
            let in_quotes = rest.next_if_eq(&'"').is_some();
            let mut word = String::new();
            while let Some(next) = rest.next() {
                match next {
                    '\\' => word.extend(rest.next()),
                    '"' if in_quotes => break,
                    _ if !in_quotes && next.is_whitespace() => break,
                    _ => word.push(next),
                }
            }
            words.push(word);
        }
    }
    words
}
