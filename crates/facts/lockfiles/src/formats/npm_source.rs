//! How npm's clients write where a package comes from.

use crate::Source;

const GIT_PREFIXES: [&str; 7] = [
    "git+",
    "git:",
    "git@",
    "ssh:",
    "github:",
    "gitlab:",
    "bitbucket:",
];

/// Splits `name@rest` after the name, which may have a scope. The rest may hold more `@`s.
pub(crate) fn split_name(text: &str) -> Option<(&str, &str)> {
    let at = 1 + text.bytes().skip(1).position(|byte| byte == b'@')?;
    Some((&text[..at], &text[at + 1..]))
}

/// Each hash of an `integrity` field.
pub(crate) fn hashes(integrity: Option<&str>) -> Vec<String> {
    let hashes = integrity.unwrap_or_default().split_ascii_whitespace();
    hashes.map(str::to_owned).collect()
}

/// `from_registry` says that the package was asked for by version, and not by this address.
pub(crate) fn of_url(url: &str, from_registry: bool) -> Source {
    let (address, fragment) = url.split_once('#').unwrap_or((url, ""));
    let local = ["file:", "link:", "portal:", "workspace:"]
        .into_iter()
        .find_map(|it| address.strip_prefix(it));
    if let Some(path) = local {
        return Source::Path(path.to_owned());
    }
    if let Some((repository, commit)) = address
        .strip_prefix("https://codeload.github.com/")
        .and_then(|it| it.split_once("/tar.gz/"))
    {
        let url = format!("https://github.com/{repository}");
        return Source::Git {
            url,
            commit: Some(commit.to_owned()),
        };
    }
    let named_commit = fragment
        .split('&')
        .find_map(|it| it.strip_prefix("commit="));
    let is_git = named_commit.is_some()
        || address.strip_suffix(".git").is_some()
        || GIT_PREFIXES.iter().any(|it| address.starts_with(it));
    if is_git {
        let url = address.strip_prefix("git+").unwrap_or(address).to_owned();
        let commit = Some(named_commit.unwrap_or(fragment)).filter(|it| !it.is_empty());
        Source::Git {
            url,
            commit: commit.map(str::to_owned),
        }
    } else if from_registry || is_registry_archive(address) {
        Source::Registry {
            url: Some(url.to_owned()),
        }
    } else {
        Source::Url(url.to_owned())
    }
}

/// Registries serve `…/name/-/name-1.0.0.tgz`.
fn is_registry_archive(address: &str) -> bool {
    address.rsplit_once("/-/").is_some_and(|(package, file)| {
        let name = package.rsplit('/').next().unwrap_or_default();
        let file = file.rsplit('/').next().unwrap_or_default();
        file.strip_prefix(name)
            .is_some_and(|rest| rest.starts_with('-'))
    })
}
