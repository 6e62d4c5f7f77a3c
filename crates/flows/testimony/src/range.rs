//! Ties two releases to two commits. A range that cannot be established is not guessed.

use std::cmp::Ordering;

use bumpgate_core::PackageId;
use bumpgate_host::git::CommitId;
use bumpgate_lockfiles::version::compare;
use bumpgate_registries::git::PLAIN_TAG_PREFIXES;

use crate::upstream::Release;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct End {
    /// The tag, or else the start of the commit's id.
    pub(crate) name: String,
    pub(crate) commit: CommitId,
}

pub(crate) struct Range {
    pub(crate) from: End,
    pub(crate) to: End,
    /// The tags of the releases in it, newest first.
    pub(crate) tags: Vec<String>,
}

impl Range {
    pub(crate) fn new(from: End, to: End, tags: &[&str]) -> Self {
        let tags = tags.iter().map(|&it| it.to_owned()).collect();
        Self { from, to, tags }
    }
}

struct Tag<'a> {
    name: &'a str,
    commit: &'a CommitId,
    version: String,
    names_the_package: bool,
}

/// The tags that can be this package's, which leaves out those of its siblings in a monorepo.
pub(crate) struct Tags<'a> {
    package: &'a PackageId,
    tags: Vec<Tag<'a>>,
}

impl<'a> Tags<'a> {
    pub(crate) fn of(
        package: &'a PackageId,
        all: impl Iterator<Item = (&'a str, &'a CommitId)>,
    ) -> Self {
        let tags = all.filter_map(|(name, commit)| {
            let (prefix, version) = split(name)?;
            let names_the_package = is_named(package, &prefix);
            let is_plain = PLAIN_TAG_PREFIXES.contains(&&*prefix.join(""));
            (names_the_package || is_plain).then_some(Tag {
                name,
                commit,
                version,
                names_the_package,
            })
        });
        Self {
            package,
            tags: tags.collect(),
        }
    }

    /// Those that name the package, or the plain ones.
    pub(crate) fn only(mut self, is_named: bool) -> Self {
        self.tags.retain(|it| it.names_the_package == is_named);
        self
    }

    /// A tag that names the package, else the revision recorded at publishing, else a plain tag.
    pub(crate) fn end(&self, release: &Release) -> Result<End, String> {
        let version = &release.version;
        let tags = self
            .tags
            .iter()
            .filter(|tag| self.order(&tag.version, version) == Some(Ordering::Equal));
        let (named, plain): (Vec<_>, Vec<_>) = tags.partition(|tag| tag.names_the_package);
        let mut tags = if named.is_empty() { plain } else { named };
        if let Some(commit) = release
            .revision
            .as_ref()
            .filter(|_| !tags.iter().any(|it| it.names_the_package))
        {
            tags.retain(|tag| tag.commit == commit);
            let name = tags
                .first()
                .map_or_else(|| format!("{commit:.12}"), |tag| tag.name.to_owned());
            return Ok(End {
                name,
                commit: commit.clone(),
            });
        }
        match tags.as_slice() {
            [] => Err(format!("{version} has no tag and records no revision")),
            [first, rest @ ..] => match rest.iter().find(|other| other.commit != first.commit) {
                Some(other) => Err(format!(
                    "the tags {} and {} disagree on {version}",
                    first.name, other.name
                )),
                None => Ok(End {
                    name: first.name.to_owned(),
                    commit: first.commit.clone(),
                }),
            },
        }
    }

    /// The tags above `from` and up to `to`, newest first. By version, since backports come later.
    pub(crate) fn between(&self, from: &str, to: &str) -> Vec<&'a str> {
        let is_inside = |tag: &&Tag| {
            self.order(&tag.version, from) == Some(Ordering::Greater)
                && self.order(&tag.version, to).is_some_and(Ordering::is_le)
        };
        let mut inside: Vec<_> = self.tags.iter().filter(is_inside).collect();
        if inside.iter().any(|tag| tag.names_the_package) {
            inside.retain(|tag| tag.names_the_package);
        }
        inside.sort_by(|left, right| {
            self.order(&right.version, &left.version)
                .unwrap_or(Ordering::Equal)
        });
        inside.into_iter().map(|tag| tag.name).collect()
    }

    fn order(&self, left: &str, right: &str) -> Option<Ordering> {
        compare(self.package.ecosystem, left, right.trim_start_matches('v'))
    }
}

/// `@shop/cart@1.2.0` and `rel_1_2_0` as the words before the version, and the version.
fn split(tag: &str) -> Option<(Vec<String>, String)> {
    let starts_version = |&(position, _): &(usize, char)| {
        let (before, rest) = tag.split_at(position);
        let after_number = rest.trim_start_matches(|it: char| it.is_ascii_digit());
        let is_dotted = after_number
            .strip_prefix(['.', '_'])
            .is_some_and(|it| it.starts_with(|it: char| it.is_ascii_digit()));
        after_number.len() < rest.len()
            && is_dotted
            && !before.ends_with(|it: char| it.is_ascii_digit())
    };
    let (position, _) = tag.char_indices().find(starts_version)?;
    let mut prefix = words(&tag[..position]);
    prefix.pop_if(|word| word == "v");
    Some((prefix, tag[position..].replace('_', ".")))
}

/// A tag has the whole name, or its end: the part after a scope, a group or a Go repository.
fn is_named(package: &PackageId, prefix: &[String]) -> bool {
    let name = package.name.as_str();
    let is_major_suffix = |last: &str| {
        last.strip_prefix('v')
            .is_some_and(|it| it.parse::<u32>().is_ok())
    };
    let name = name
        .rsplit_once('/')
        .filter(|it| is_major_suffix(it.1))
        .map_or(name, |it| it.0);
    let mut endings = name
        .match_indices(['/', ':'])
        .map(|(position, _)| &name[position..])
        .chain([name]);
    !prefix.is_empty() && endings.any(|ending| words(ending) == prefix)
}

fn words(text: &str) -> Vec<String> {
    let words = text.split(|letter: char| !letter.is_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commit(number: usize) -> CommitId {
        CommitId::parse(&format!("{number:040}")).unwrap()
    }

    fn with_tags<T>(package: &str, names: &[&str], then: impl FnOnce(Tags) -> T) -> T {
        let package = PackageId::try_from(package.to_owned()).unwrap();
        let commits: Vec<_> = (0..names.len()).map(commit).collect();
        then(Tags::of(&package, names.iter().copied().zip(&commits)))
    }

    fn end(
        package: &str,
        names: &[&str],
        version: &str,
        revision: Option<usize>,
    ) -> Result<String, String> {
        let release = Release {
            version: version.to_owned(),
            revision: revision.map(commit),
        };
        with_tags(package, names, |tags| {
            tags.end(&release).map(|end| end.name)
        })
    }

    #[test]
    fn a_release_is_found_under_its_own_prefix() {
        for (package, tags, version, expected) in [
            (
                "npm:cart",
                &["v11.2.0", "v1.2.0", "v1.2.0-rc.1"][..],
                "1.2.0",
                "v1.2.0",
            ),
            (
                "npm:@shop/cart",
                &["v1.2.0", "@shop/mini-cart@1.2.0", "@shop/cart@1.2.0"],
                "1.2.0",
                "@shop/cart@1.2.0",
            ),
            (
                "cargo:h2",
                &["h2-util-v1.2.0", "h2-v1.2.0"],
                "1.2.0",
                "h2-v1.2.0",
            ),
            ("pypi:cart", &["rel_1_2"], "1.2.0", "rel_1_2"),
            (
                "golang:forge.example/shop/sdk/cart/v2",
                &["v2.1.0", "sdk/cart/v2.1.0"],
                "v2.1.0",
                "sdk/cart/v2.1.0",
            ),
            ("maven:example.shop:cart", &["cart-1.2"], "1.2", "cart-1.2"),
        ] {
            assert_eq!(end(package, tags, version, None).as_deref(), Ok(expected));
        }
    }

    #[test]
    fn a_neighbours_tag_is_never_taken_for_it() {
        let tags = ["till@1.2.0", "v1.1.9", "v1.2.1"];
        assert_eq!(
            end("npm:cart", &tags, "1.2.0", None).unwrap_err(),
            "1.2.0 has no tag and records no revision"
        );
        assert_eq!(
            end("npm:cart", &tags, "1.2.0", Some(7)).unwrap(),
            "000000000000"
        );
        assert!(
            end("npm:cart", &["1.2.0", "v1.2.0"], "1.2.0", None)
                .unwrap_err()
                .contains("disagree")
        );
    }

    #[test]
    fn the_releases_in_between_are_in_version_order() {
        let tags = ["v1.10.0", "v1.2.0", "v1.9.0", "v2.0.0", "v2.1.0"];
        let between = with_tags("npm:cart", &tags, |tags| {
            tags.between("1.2.0", "2.0.0").join(" ")
        });
        assert_eq!(between, "v2.0.0 v1.10.0 v1.9.0");
    }
}
