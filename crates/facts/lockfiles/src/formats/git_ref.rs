//! A package that is pinned to a tag, a branch or a commit of a git repository.

use bumpgate_core::{Ecosystem, PackageId};

use crate::{Package, Pin, Source};

/// `source_line` is the whole line, whose comment may say which release a commit is.
pub(super) fn package(
    name: &str,
    reference: &str,
    source: Source,
    line: u32,
    source_line: &str,
) -> Package {
    let id = PackageId::new(Ecosystem::Github, name);
    let claimed_version = claimed_version(source_line).filter(|_| is_commit(reference));
    Package {
        claimed_version: claimed_version.map(str::to_owned),
        ..Package::requested(id, Pin::of_tag(reference), source, line)
    }
}

/// The name and source of a repository's address. One on GitHub is called `owner/repository`.
pub(super) fn repository<'a>(url: &'a str, reference: &str) -> (&'a str, Source) {
    let place = url.split_once("://").map_or(url, |it| it.1);
    let place = place.rsplit_once('@').map_or(place, |it| it.1);
    let name = place
        .strip_prefix("github.com")
        .and_then(|it| it.strip_prefix(['/', ':']))
        .unwrap_or(place);
    let commit = is_commit(reference).then(|| reference.to_owned());
    (
        name.trim_end_matches('/').trim_end_matches(".git"),
        Source::Git {
            url: url.to_owned(),
            commit,
        },
    )
}

fn is_commit(reference: &str) -> bool {
    matches!(reference.len(), 40 | 64) && reference.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The version in `# v1.2.3`, `# tag=v1.2.3`, `# frozen: v1.2.3` or `# pin@v1.2.3`.
fn claimed_version(source_line: &str) -> Option<&str> {
    let (_, comment) = source_line.split_once('#')?;
    let mut words = comment
        .split([' ', '\t', '=', '@'])
        .filter(|it| !matches!(*it, "" | "tag" | "pin" | "frozen:" | "renovate:"));
    words
        .next()
        .filter(|word| matches!(Pin::of_tag(word), Pin::Version(_)))
}
