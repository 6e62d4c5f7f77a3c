//! Other people's repositories: their tags, and the commit that a git dependency names.

use std::io::{Read, Seek};
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bumpgate_host::git::Repository;
use url::Url;

use crate::client::printable;
use crate::digest::key;
use crate::settings::without_credential;
use crate::{Client, Error};

const TAGS_TIMEOUT: Duration = Duration::from_secs(15);
const FETCH_TIMEOUT: Duration = Duration::from_mins(5);

/// The web address of a repository, from any of the ways in which manifests write one.
pub fn repository_url(text: &str) -> Option<Url> {
    let text = text
        .trim()
        .trim_start_matches("scm:git:")
        .trim_start_matches("git+");
    let text = match text.split_once("://") {
        Some(("http" | "https", _)) => text.to_owned(),
        Some(("git" | "ssh", rest)) => format!("https://{rest}"),
        Some(_) => return None,
        None => match text.split_once(':') {
            Some((forge @ ("github" | "gitlab"), path)) => format!("https://{forge}.com/{path}"),
            Some((host, path)) if host.starts_with("git@") => format!("https://{host}/{path}"),
            None if text.split('/').count() == 2 => format!("https://github.com/{text}"),
            _ => return None,
        },
    };
    let mut url = without_credential(Url::parse(&text).ok()?);
    let in_tree = ["/-/", "/tree/", "/blob/"]
        .iter()
        .find_map(|it| url.path().find(it));
    let path = url.path()[..in_tree.unwrap_or(url.path().len())]
        .trim_end_matches('/')
        .to_owned();
    url.set_path(&path);
    url.set_query(None);
    url.set_fragment(None);
    Some(url).filter(|_| !path.is_empty())
}

pub fn tags(client: &Client, repository: &Url) -> Result<Arc<[String]>, Error> {
    client.tags.get(repository.as_str(), || {
        let arguments = [
            "-c",
            "credential.helper=",
            "ls-remote",
            "--tags",
            "--refs",
            repository.as_str(),
        ];
        let listing = run(client, repository, &arguments, TAGS_TIMEOUT)?;
        let tags = listing.lines().filter_map(|it| it.split_once("refs/tags/"));
        Ok(tags.map(|it| it.1.to_owned()).collect())
    })
}

/// A bare repository in the cache that holds this one commit.
pub(crate) fn fetch(client: &Client, address: &str, commit: &str) -> Result<Repository, Error> {
    if !matches!(commit.len(), 40 | 64) || !commit.bytes().all(|it| it.is_ascii_hexdigit()) {
        return Err(Error::Unfetchable(
            "it is not pinned to a whole commit id".into(),
        ));
    }
    let url = repository_url(address)
        .ok_or_else(|| Error::Unfetchable("its repository has no web address".into()))?;
    let cache = client.home.directory("registries/commits")?;
    let directory = cache.join(key(commit));
    if !directory.is_dir() {
        let scratch = tempfile::tempdir_in(&cache)?;
        let path = scratch.path().to_string_lossy();
        let format = if commit.len() == 40 {
            "--object-format=sha1"
        } else {
            "--object-format=sha256"
        };
        run(
            client,
            &url,
            &["init", "--quiet", "--bare", "--template=", format, &path],
            TAGS_TIMEOUT,
        )?;
        run(
            client,
            &url,
            &[
                "--git-dir",
                &path,
                "fetch",
                "--quiet",
                "--depth=1",
                "--no-tags",
                url.as_str(),
                commit,
            ],
            FETCH_TIMEOUT,
        )?;
        // This fails when another thread was quicker, and its copy is as good.
        let _ = fs_err::rename(scratch.path(), &directory);
    }
    Repository::discover(&directory, client.network)
        .map_err(|error| Error::Cache(error.to_string()))
}

fn run(
    client: &Client,
    remote: &Url,
    arguments: &[&str],
    timeout: Duration,
) -> Result<String, Error> {
    let failed = |reason: &str| format!("{}: {reason}", printable(remote));
    if !client.network.allows_service(remote) {
        return Err(Error::Offline(failed(&format!(
            "{} does not allow this connection",
            client.network
        ))));
    }
    let command = client.environment.without("GIT_").command("git", &[]);
    let mut command = command.ok_or_else(|| Error::settings("git", "it is not installed"))?;
    if client.network != bumpgate_host::Network::Open {
        command.args(["-c", "http.followRedirects=false"]);
    }
    let [mut output, mut errors] = [tempfile::tempfile()?, tempfile::tempfile()?];
    let mut child = command
        .args(arguments)
        .envs([
            ("GIT_TERMINAL_PROMPT", "0"),
            ("GIT_ASKPASS", "true"),
            ("GIT_ALLOW_PROTOCOL", "https:http"),
        ])
        .stdout(Stdio::from(output.try_clone()?))
        .stderr(Stdio::from(errors.try_clone()?))
        .spawn()?;
    let started = Instant::now();
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if started.elapsed() > timeout {
            child.kill().and_then(|()| child.wait())?;
            return Err(Error::Outage(failed("git got no answer in time")));
        }
        std::thread::sleep(Duration::from_millis(5));
    };
    let (file, mut bytes) = (
        if status.success() {
            &mut output
        } else {
            &mut errors
        },
        Vec::new(),
    );
    file.rewind().and_then(|()| file.read_to_end(&mut bytes))?;
    let text = String::from_utf8_lossy(&bytes).into_owned();
    if status.success() {
        return Ok(text);
    }
    Err(Error::Outage(failed(
        text.lines()
            .last()
            .unwrap_or("git failed")
            .trim_start_matches("fatal: "),
    )))
}
