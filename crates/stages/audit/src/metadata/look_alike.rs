//! A name that is new to the project and could be mistaken for a well-known one.

use bumpgate_core::{Ecosystem, Effect, PackageId, Rule};

use super::{Candidate, Signals, Standing};

/// Shorter names are all one letter from each other.
const SHORTEST: usize = 5;

pub(super) fn check(candidate: &Candidate<'_>, signals: &mut Signals) {
    let Candidate { job, listing, .. } = candidate;
    let id = &job.package.id;
    // Anyone can push old commits and many tags, so a module's history proves nothing.
    let is_established = id.ecosystem != Ecosystem::Golang
        && Standing::of(&listing.history, job.now) == Standing::Established;
    if job.update.old.is_some() || is_established {
        return;
    }
    let in_base = job
        .lockfiles
        .and_then(|it| it.base.as_ref())
        .into_iter()
        .flat_map(|it| &it.packages);
    if let Some(known) = imitated(id, in_base.map(|it| it.id.name.as_str())) {
        let message =
            format!("is new here, has little history, and its name is close to `{known}`");
        signals.find(
            Rule::LookAlike,
            Effect::Review,
            message,
            format!("check that `{known}` was not meant"),
        );
    }
}

fn imitated<'a>(id: &PackageId, in_project: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let name = id.name.as_str();
    let popular = match id.ecosystem {
        Ecosystem::Npm => include_str!("../../data/npm.txt"),
        Ecosystem::Pypi => include_str!("../../data/pypi.txt"),
        Ecosystem::Cargo => include_str!("../../data/cargo.txt"),
        Ecosystem::Golang => include_str!("../../data/golang.txt"),
        Ecosystem::Maven => include_str!("../../data/maven.txt"),
        Ecosystem::Gem => include_str!("../../data/gem.txt"),
        _ => "",
    };
    // Cargo's registry takes `-` and `_` for one character, so only one of two such names exists.
    let is_itself = |known: &str| {
        known == name
            || (id.ecosystem == Ecosystem::Cargo
                && known.replace('_', "-") == name.replace('_', "-").to_lowercase())
    };
    if popular.lines().any(is_itself) {
        return None;
    }
    let is_close = |known: &&str| !is_itself(known) && resembles(id.ecosystem, name, known);
    popular.lines().chain(in_project).find(is_close)
}

/// The part of a name that its registry reserves for one owner, and the rest.
pub(super) fn namespace(ecosystem: Ecosystem, name: &str) -> Option<(&str, &str)> {
    match ecosystem {
        Ecosystem::Npm | Ecosystem::Composer => name.split_once('/'),
        Ecosystem::Maven => name.split_once(':'),
        Ecosystem::Golang => {
            let is_forge = [
                "github.com/",
                "gitlab.com/",
                "bitbucket.org/",
                "codeberg.org/",
                "gopkg.in/",
            ]
            .iter()
            .any(|it| name.starts_with(it));
            let end = name.match_indices('/').nth(usize::from(is_forge))?.0;
            Some((&name[..end], &name[end + 1..]))
        }
        _ => None,
    }
}

fn resembles(ecosystem: Ecosystem, name: &str, known: &str) -> bool {
    let Some(((owner, rest), (known_owner, known_rest))) =
        namespace(ecosystem, name).zip(namespace(ecosystem, known))
    else {
        // Moving `a-b` to `@a/b` is how projects take a scope.
        return !name.starts_with('@') && is_near(name, known);
    };
    if owner == known_owner || rest.split('/').next() != known_rest.split('/').next() {
        return false;
    }
    let after_first = |text| str::split_once(text, ['.', '/']).map_or(text, |it| it.1);
    let bare = |text: &str| {
        text.replace("golang", "")
            .replace("-go", "")
            .replace("go-", "")
    };
    match ecosystem {
        Ecosystem::Maven => {
            is_near(owner, known_owner)
                || (after_first(owner) == after_first(known_owner) && owner.contains('.'))
        }
        Ecosystem::Golang if !owner.eq_ignore_ascii_case(known_owner) => {
            let [owner, known] =
                [owner, known_owner].map(|it| it.split_once('/').map_or(it, |it| it.1));
            is_near(owner, known) || (owner != known && bare(owner) == bare(known))
        }
        Ecosystem::Golang => false,
        _ => is_near(owner, known_owner),
    }
}

/// Equal but for punctuation, or for one letter that is added, dropped, changed or moved.
fn is_near(name: &str, known: &str) -> bool {
    if name == known || name.len().abs_diff(known.len()) > 3 {
        return false;
    }
    let [name, known] =
        [name, known].map(|it| it.to_lowercase().replace(['-', '_', '.', '@', '/'], ""));
    name == known
        || (known.len() >= SHORTEST
            && name.len().abs_diff(known.len()) <= 1
            && strsim::osa_distance(&name, &known) == 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn known(id: &str) -> Option<&'static str> {
        imitated(
            &PackageId::try_from(id.to_owned()).unwrap(),
            ["acme-billing"].into_iter(),
        )
    }

    #[test]
    fn a_slip_of_the_hand_is_close() {
        assert_eq!(known("npm:exprses"), Some("express"));
        assert_eq!(known("npm:crossenv"), Some("cross-env"));
        assert_eq!(known("npm:@babell/core"), Some("@babel/core"));
        assert_eq!(known("pypi:reqeusts"), Some("requests"));
        assert_eq!(known("pypi:acme-biling"), Some("acme-billing"));
        assert_eq!(known("cargo:serdejson"), Some("serde-json"));
        assert_eq!(
            known("golang:github.com/stretchr-go/testify"),
            Some("github.com/stretchr/testify")
        );
        assert_eq!(
            known("maven:org.google.guava:guava"),
            Some("com.google.guava:guava")
        );
    }

    #[test]
    fn a_sibling_a_fork_and_the_package_itself_are_not() {
        for id in [
            "npm:express",
            "npm:@babel/cora",
            "npm:@acme/core",
            "cargo:serde_json",
            "golang:github.com/acme/testify",
            "golang:github.com/stretchr/testify/v2",
            "maven:com.acme:guava",
        ] {
            assert_eq!(known(id), None, "{id}");
        }
    }
}
