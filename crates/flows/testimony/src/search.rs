//! Looks for the terms in what upstream wrote between two releases.

use std::collections::HashSet;
use std::sync::LazyLock;

use bumpgate_core::{Account, Ecosystem, Mention, MentionKind, PackageId, RepoPath, Search};
use bumpgate_host::git::remote::{Log, Refs, Remote, RemoteError};
use regex::{Regex, regex};

use crate::range::{End, Range, Tags};
use crate::terms;
use crate::upstream::Release;

const MAX_COMMITS: usize = 1000;
const MAX_TAGS: usize = 30;
const MAX_DOCUMENTS: usize = 12;
const MAX_SHOWN: usize = 5;
const MAX_CHARS: usize = 200;

static NOTES: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"change|history|news|release|migrat|upgrad|whats.?new";
    Regex::new(&format!(
        r"(?i)(^|/)({name}).*\.(md|mdx|rst|txt|adoc)$|^({name})[a-z]*$"
    ))
    .expect("a valid pattern")
});

pub(crate) fn search(
    remote: &Remote,
    package: &PackageId,
    releases: &[Release; 2],
    terms: &[String],
) -> Account {
    match remote.refs() {
        Ok(refs) => match range(refs, package, releases) {
            Ok(range) => within(remote, &range, terms),
            Err(reason) => Account::NoRange {
                reason: format!("in {}, {reason}", remote.address()),
            },
        },
        Err(error) => failed(remote, &error),
    }
}

pub(crate) fn within(remote: &Remote, range: &Range, terms: &[String]) -> Account {
    searched(remote, range, terms).unwrap_or_else(|error| failed(remote, &error))
}

pub(crate) fn failed(remote: &Remote, error: &RemoteError) -> Account {
    match error {
        RemoteError::RateLimited => Account::RateLimited,
        RemoteError::NoSuchCommit => Account::NoRange {
            reason: format!(
                "{} lacks the revision that a release records",
                remote.address()
            ),
        },
        error => Account::Unavailable {
            reason: format!("{}: {error}", remote.address()),
        },
    }
}

fn range(refs: &Refs, package: &PackageId, [old, new]: &[Release; 2]) -> Result<Range, String> {
    let tags = Tags::of(package, refs.tags());
    let end = |release: &Release| match refs.tag(&release.version) {
        // An action's pin is a tag's own name, such as `v4`.
        Some(commit) if package.ecosystem == Ecosystem::Github => Ok(End {
            name: release.version.clone(),
            commit: commit.clone(),
        }),
        _ => tags.end(release),
    };
    match (end(old), end(new)) {
        (Ok(from), Ok(to)) => Ok(Range::new(
            from,
            to,
            &tags.between(&old.version, &new.version),
        )),
        (from, to) => {
            let reasons: Vec<_> = [from.err(), to.err()].into_iter().flatten().collect();
            Err(reasons.join(", and "))
        }
    }
}

fn searched(remote: &Remote, range: &Range, terms: &[String]) -> Result<Account, RemoteError> {
    let Range { from, to, tags } = range;
    let log = remote.log(&from.commit, &to.commit, MAX_COMMITS)?;
    let mut found = Found {
        remote,
        matcher: terms::matcher(terms),
        mentions: Vec::new(),
    };
    let between: Vec<_> = tags.iter().take(MAX_TAGS).map(String::as_str).collect();
    let read = [found.in_tags(&between), found.in_documents(&log, from, to)];
    found.in_history(&log);

    let mut mentions = found.mentions;
    let says_it_broke = regex!("(?i)break|remov|deprecat|renam|drop|replac|no longer");
    mentions.sort_by_key(|mention| (!says_it_broke.is_match(&mention.text), mention.kind));
    let mut seen = HashSet::new();
    mentions.retain(|mention| seen.insert(mention.text.clone()));
    let more = mentions.drain(mentions.len().min(MAX_SHOWN)..).count();
    Ok(Account::Searched(Search {
        from: from.name.clone(),
        to: to.name.clone(),
        commits: log.commits.len(),
        truncated: log.truncated,
        unread: read
            .into_iter()
            .find_map(Result::err)
            .map(|error| format!("the notes could not be read: {error}")),
        mentions,
        more,
    }))
}

struct Found<'a> {
    remote: &'a Remote,
    matcher: Option<Regex>,
    mentions: Vec<Mention>,
}

impl Found<'_> {
    /// An annotated tag is where git keeps release notes.
    fn in_tags(&mut self, tags: &[&str]) -> Result<(), RemoteError> {
        for (tag, message) in tags.iter().zip(self.remote.tag_messages(tags)?) {
            for line in message.lines() {
                self.consider(
                    MentionKind::ReleaseNotes,
                    tag,
                    line,
                    &format!("releases/tag/{tag}"),
                    None,
                );
            }
        }
        Ok(())
    }

    /// Only the lines that the new release added, which leaves out the notes of older ones.
    fn in_documents(&mut self, log: &Log, from: &End, to: &End) -> Result<(), RemoteError> {
        let mut paths: Vec<_> = log
            .changed
            .iter()
            .filter(|path| NOTES.is_match(path.as_str()))
            .collect();
        paths.sort_by_key(|path| path.ancestors().count());
        paths.truncate(MAX_DOCUMENTS);
        let (before, after) = (
            self.remote.texts(&from.commit, &paths)?,
            self.remote.texts(&to.commit, &paths)?,
        );
        let known: HashSet<_> = before
            .iter()
            .flatten()
            .flat_map(|text| text.lines())
            .collect();
        for (path, text) in paths.iter().zip(&after) {
            let lines = text.iter().flat_map(|text| text.lines()).zip(1..);
            for (line, number) in lines.filter(|(line, _)| !known.contains(line)) {
                let link = format!("blob/{}/{path}", to.commit);
                self.consider(
                    MentionKind::Changelog,
                    &format!("{path}:{number}"),
                    line,
                    &link,
                    Some(number),
                );
            }
        }
        Ok(())
    }

    fn in_history(&mut self, log: &Log) {
        for commit in &log.commits {
            let (place, link) = (format!("{:.8}", commit.id), format!("commit/{}", commit.id));
            self.consider(MentionKind::Commit, &place, &commit.subject, &link, None);
            for path in commit.changed.iter().map(RepoPath::as_str) {
                self.consider(MentionKind::Path, &place, path, &link, None);
            }
        }
    }

    /// The paths are those that GitHub, GitLab and Gitea all answer to.
    fn consider(
        &mut self,
        kind: MentionKind,
        place: &str,
        text: &str,
        page: &str,
        line: Option<usize>,
    ) {
        if !self
            .matcher
            .as_ref()
            .is_some_and(|matcher| matcher.is_match(text))
        {
            return;
        }
        let address = self.remote.address().to_string();
        let Ok(mut link) = url::Url::parse(&address) else {
            return;
        };
        link.set_path(&format!(
            "{}/{page}",
            link.path().trim_end_matches('/').trim_end_matches(".git")
        ));
        link.set_fragment(line.map(|line| format!("L{line}")).as_deref());
        let text = text
            .trim()
            .trim_start_matches(['-', '*'])
            .trim_start()
            .chars()
            .take(MAX_CHARS)
            .collect();
        self.mentions.push(Mention {
            kind,
            place: place.to_owned(),
            text,
            link: link.into(),
        });
    }
}
