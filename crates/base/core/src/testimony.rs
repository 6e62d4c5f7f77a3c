use crate::PackageId;

/// What upstream says about the things that a report's findings name.
///
/// It is kept apart from the [`Assessment`](crate::Assessment), so no verdict can depend on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Testimony {
    pub package: PackageId,
    /// What was searched for.
    pub terms: Vec<String>,
    pub account: Account,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Account {
    Searched(Search),
    /// The two releases could not be tied to two commits, and the reason says what failed to meet.
    NoRange {
        reason: String,
    },
    RateLimited,
    /// The publisher names no repository, or it cannot be reached.
    Unavailable {
        reason: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Search {
    /// The tag or commit of each release.
    pub from: String,
    pub to: String,
    /// How many commits were read.
    pub commits: usize,
    /// The range has more commits than were read.
    pub truncated: bool,
    /// What else could not be read, such as a changelog, and why.
    pub unread: Option<String>,
    /// The most telling ones.
    pub mentions: Vec<Mention>,
    /// How many more were found.
    pub more: usize,
}

/// All of it is outside text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mention {
    pub kind: MentionKind,
    /// The tag, file and line, or commit.
    pub place: String,
    pub text: String,
    /// A web address in the upstream repository.
    pub link: String,
}

/// The most telling first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MentionKind {
    ReleaseNotes,
    Changelog,
    Commit,
    Path,
}

impl MentionKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::ReleaseNotes => "release_notes",
            Self::Changelog => "changelog",
            Self::Commit => "commit",
            Self::Path => "path",
        }
    }
}
