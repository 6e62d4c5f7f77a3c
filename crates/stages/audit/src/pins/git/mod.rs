//! An action or a pre-commit hook: whose commit it is, which release, and what it newly does.

mod downgrade;
mod foreign_commit;
mod moved_tag;
mod shared_commit;
mod wrong_comment;

use bumpgate_core::{
    Assessment, Ecosystem, Effect, Files, Finding, RepoPath, Rule, Status, counted,
};
use bumpgate_host::git::remote::RemoteError;
use bumpgate_host::git::{CommitId, Snapshot};
use bumpgate_lockfiles::{Diff, Package};

use super::arrival::{self, Arrival};
use super::forge::{self, Forge, Upstream};
use super::tags::Tags;
use super::{owner_changed, short};
use crate::CHECK;
use crate::content::{self, ContentReport, Releases};

/// git's shortest abbreviation that people use.
const MIN_ABBREVIATION: usize = 7;

/// A pin, and the commit that it stands for now.
struct Resolved<'a> {
    commit: CommitId,
    /// The tag or branch, unless the pin is the commit itself.
    name: Option<&'a str>,
    comment: Option<&'a str>,
}

/// What the rules look at.
struct Move<'a> {
    upstream: &'a Upstream,
    old: Option<Resolved<'a>>,
    new: Resolved<'a>,
}

impl<'a> Resolved<'a> {
    /// A tag comes before a branch of the same name, as it does for git and for GitHub.
    fn of(package: &'a Package, tags: &Tags) -> Option<Self> {
        let (pin, refs) = (package.pin.as_str(), &tags.refs);
        let comment = package.claimed_version.as_deref();
        let abbreviated = || {
            refs.tags()
                .map(|it| it.1)
                .find(|it| is_abbreviation(pin) && it.as_str().starts_with(pin))
        };
        let (commit, name) = match (CommitId::parse(pin), refs.tag(pin).or(refs.branch(pin))) {
            (Some(id), _) => (refs.peel(&id).clone(), None),
            (None, Some(commit)) => (commit.clone(), Some(pin)),
            (None, None) => (abbreviated()?.clone(), None),
        };
        Some(Self {
            commit,
            name,
            comment,
        })
    }

    fn release(&self, tags: &Tags) -> Option<String> {
        tags.release(&self.commit, self.name.or(self.comment))
    }
}

fn is_abbreviation(pin: &str) -> bool {
    pin.len() >= MIN_ABBREVIATION && pin.bytes().all(|it| it.is_ascii_hexdigit())
}

/// `nested` gains the pins that the action's own definition moves.
pub(super) fn audit(
    arrival: &Arrival,
    forge: &Forge,
    assessment: &mut Assessment,
    nested: &mut Vec<Arrival>,
) -> Status {
    let upstream = match forge.upstream_of(&arrival.new) {
        Ok(upstream) => upstream,
        Err(gap) => return gap,
    };
    if let Err(status) = &upstream.earlier {
        assessment.cover(CHECK, format!("earlier tags of {arrival}"), status.clone());
    }
    let Some(new) = Resolved::of(&arrival.new, &upstream.tags) else {
        return unresolved(arrival, assessment);
    };
    let old = arrival
        .old
        .as_ref()
        .and_then(|it| Resolved::of(it, &upstream.tags));
    let moved = Move {
        upstream: &upstream,
        old,
        new,
    };
    let status = moved.audit(arrival, assessment, nested);
    status.unwrap_or_else(|error| forge::gap(&upstream.remote, &error))
}

fn unresolved(arrival: &Arrival, assessment: &mut Assessment) -> Status {
    if is_abbreviation(arrival.new.pin.as_str()) {
        let reason = "it is a shortened commit id, and no tag's commit starts so";
        return Status::gap(reason, "pin the whole commit id");
    }
    assessment.find(Finding::new(
        Rule::MissingPin,
        Effect::Block,
        "is neither a tag nor a branch of its repository",
        "find out why the release was removed, and pin one that exists",
    ));
    Status::ran("there was nothing to compare")
}

impl Move<'_> {
    fn audit(
        &self,
        arrival: &Arrival,
        assessment: &mut Assessment,
        nested: &mut Vec<Arrival>,
    ) -> Result<Status, RemoteError> {
        if let Some(finding) = foreign_commit::check(self)? {
            assessment.find(finding);
            return Ok(Status::ran("a stranger's commit is not fetched"));
        }
        let rules = [wrong_comment::check, shared_commit::check, downgrade::check];
        assessment
            .findings
            .extend(rules.iter().filter_map(|rule| rule(self)));

        let compared = self.compare(arrival, assessment, nested);
        let is_corroborated = compared.as_ref().is_ok_and(|it| it.1);
        assessment
            .findings
            .extend(moved_tag::check(self, is_corroborated));

        let (tags, commit) = (&self.upstream.tags, short(self.new.commit.as_str()));
        let identity = match (self.new.name, self.new.release(tags)) {
            (Some(name), _) if !tags.is_exact(name) => {
                format!("{name} can move, and is {commit} now")
            }
            (_, Some(release)) => format!("{commit} is the repository's {release}"),
            (_, None) => format!("{commit} is the repository's own, and no release"),
        };
        Ok(Status::ran(format!("{identity}; {}", compared?.0)))
    }

    /// Says what was compared, and whether the content gave anything telling away.
    fn compare(
        &self,
        arrival: &Arrival,
        assessment: &mut Assessment,
        nested: &mut Vec<Arrival>,
    ) -> Result<(String, bool), RemoteError> {
        let before = self.old.as_ref().map(|old| {
            // The base was reviewed with what its tag named then.
            let then = old
                .name
                .and_then(|it| moved_tag::first_seen(self.upstream, it));
            then.unwrap_or_else(|| old.commit.clone())
        });
        if before.as_ref() == Some(&self.new.commit) {
            return Ok(("the base has the same commit".to_owned(), false));
        }
        let (old, new) = self.files(before.as_ref())?;
        let ContentReport {
            signals, unparsed, ..
        } = content::compare(&Releases {
            ecosystem: installed_as(arrival, &new),
            old: old.as_ref().map(|it| it as &dyn Files),
            new: &new,
            long_established: false,
        });
        let is_telling = signals.iter().any(|it| it.corroborates);
        assessment
            .findings
            .extend(signals.into_iter().map(Finding::from));
        nested.extend(uses(arrival, old.as_ref(), &new, assessment));

        let mut said = vec![match &old {
            Some(old) => format!(
                "compared {}",
                counted(new.changed_since(old).len(), "changed file")
            ),
            None => "read with no predecessor".to_owned(),
        }];
        if !unparsed.is_empty() {
            said.push(format!(
                "could not parse {}",
                counted(unparsed.len(), "file")
            ));
        }
        Ok((said.join(", "), is_telling))
    }

    /// An old commit that the forge has dropped leaves the new one to be judged alone.
    fn files(&self, old: Option<&CommitId>) -> Result<(Option<Snapshot>, Snapshot), RemoteError> {
        let commits: Vec<_> = old.into_iter().chain([&self.new.commit]).collect();
        let mut files = match self.upstream.remote.files(&commits) {
            Err(RemoteError::NoSuchCommit) if old.is_some() => return self.files(None),
            other => other?,
        };
        let new = files.pop().ok_or(RemoteError::NoSuchCommit)?;
        Ok((files.pop(), new))
    }
}

/// pre-commit installs a hook's repository as a package of its language.
fn installed_as(arrival: &Arrival, files: &dyn Files) -> Ecosystem {
    let manifests = [
        ("setup.py", Ecosystem::Pypi),
        ("pyproject.toml", Ecosystem::Pypi),
        ("go.mod", Ecosystem::Golang),
        ("Cargo.toml", Ecosystem::Cargo),
        ("package.json", Ecosystem::Npm),
    ];
    let found = manifests
        .iter()
        .find(|it| files.contains(&RepoPath::root().child(it.0)));
    found
        .filter(|_| arrival.directories.is_empty())
        .map_or(Ecosystem::Github, |it| it.1)
}

/// The pins that change inside a composite action or a reusable workflow.
fn uses(
    arrival: &Arrival,
    old: Option<&Snapshot>,
    new: &Snapshot,
    assessment: &mut Assessment,
) -> Vec<Arrival> {
    let directories = arrival
        .directories
        .iter()
        .filter_map(|it| RepoPath::new(it));
    let definitions =
        directories.flat_map(|it| [it.child("action.yml"), it.child("action.yaml"), it]);
    let definitions: Vec<_> = definitions.filter(|it| new.contains(it)).collect();
    let nothing = bumpgate_core::MemoryFiles::default();
    let mut diff = Diff::between(
        old.map_or(&nothing, |it| it as &dyn Files),
        new,
        &definitions,
    );
    diff.lockfiles.retain(|it| definitions.contains(&it.path));

    let partly_read = diff
        .lockfiles
        .iter()
        .flat_map(|it| &it.head)
        .flat_map(|it| &it.problems);
    if let Some(problem) = diff.problems.iter().chain(partly_read).next() {
        let gap = Status::gap(
            problem.to_string(),
            "read its change on the forge, then approve it",
        );
        assessment.cover(CHECK, format!("what {arrival} uses"), gap);
    }
    for mut finding in diff.lockfiles.iter().flat_map(owner_changed::check) {
        finding.message.insert_str(0, "has a step whose ");
        assessment.find(finding);
    }
    let mut nested = arrival::all(&diff.lockfiles);
    for inner in &mut nested {
        inner.locations.clone_from(&arrival.locations);
        inner.via = [&arrival.via[..], std::slice::from_ref(&arrival.new.id.name)].concat();
    }
    nested
}
