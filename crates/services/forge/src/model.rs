//! What the forges have in common. Every string that one sends is outside text.

use bumpgate_host::git::CommitId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Github,
    Gitlab,
    /// And Forgejo.
    Gitea,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Github, Self::Gitlab, Self::Gitea];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Github => "github",
            Self::Gitlab => "gitlab",
            Self::Gitea => "gitea",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|it| it.as_str() == name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pull {
    pub number: u64,
    pub state: PullState,
    pub is_draft: bool,
    pub title: String,
    pub body: String,
    pub author: String,
    /// The target branch's name.
    pub base: String,
    /// The name of its own branch, which is in another repository if it `is_from_fork`.
    pub branch: String,
    pub is_from_fork: bool,
    pub head: CommitId,
    /// Its page.
    pub url: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PullState {
    Open,
    Closed,
    Merged,
}

/// What a new or edited pull request says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Draft {
    pub title: String,
    pub body: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comment {
    pub id: u64,
    pub body: String,
}

pub(crate) fn starts_with_word(text: &str, word: &str) -> bool {
    text.split_whitespace().next() == Some(word)
}

/// Ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Success,
    /// It decided nothing: skipped, neutral, an optional manual job, or a failure that is allowed.
    Skipped,
    Pending,
    Failure,
}

/// A status, a check run or a job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    /// As a branch's protection names it.
    pub name: String,
    /// As the forge's pages show it, such as `CI / e2e`. It may be the same.
    pub label: String,
    pub state: State,
    pub description: String,
    pub url: Option<String>,
}

/// One that bumpgate writes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Status {
    name: String,
    state: State,
    description: String,
    url: Option<String>,
}

impl Status {
    /// The description is cut to what every forge takes. A skipped check would satisfy a
    /// requirement, so [`State::Skipped`] is written as a failure.
    pub fn new(name: &str, state: State, description: &str, url: Option<&str>) -> Self {
        const MAX_CHARS: usize = 140;
        const MAX_URL_BYTES: usize = 255;
        let is_taken = |it: &char| !it.is_control() && u32::from(*it) <= 0xFFFF;
        let mut letters: Vec<_> = description.chars().filter(is_taken).collect();
        if letters.len() > MAX_CHARS {
            letters.splice(MAX_CHARS - 1.., ['…']);
        }
        Self {
            name: name.to_owned(),
            state: match state {
                State::Skipped => State::Failure,
                other => other,
            },
            description: String::from_iter(letters).trim().to_owned(),
            url: url
                .filter(|it| (1..=MAX_URL_BYTES).contains(&it.len()))
                .map(str::to_owned),
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn state(&self) -> State {
        self.state
    }

    pub fn description(&self) -> &str {
        &self.description
    }

    pub fn url(&self) -> Option<&str> {
        self.url.as_deref()
    }

    /// Any pending status will do for another, since GitLab refuses to write one twice. It also
    /// keeps the pending one's description and address where the next status has none.
    pub fn is_shown_by(&self, check: &Check, kind: Kind) -> bool {
        let is_gitlab = kind == Kind::Gitlab;
        let is_frozen = is_gitlab && self.state == State::Pending;
        let has_text =
            check.description == self.description || (is_gitlab && self.description.is_empty());
        let has_url = check.url == self.url || (is_gitlab && self.url.is_none());
        (&check.name, check.state) == (&self.name, self.state)
            && (is_frozen || (has_text && has_url))
    }
}

/// No merge call pins the base, so something else has to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Route {
    Queue {
        required: Vec<String>,
    },
    /// The forge refuses a branch that lacks the base's tip: it merges by fast-forward, or its
    /// protection requires an up-to-date branch of this account too.
    UpToDate {
        /// In the forge's own word.
        method: String,
        /// The checks that the branch's protection names, as far as this account can see. On
        /// Gitea they are glob patterns.
        required: Vec<String>,
    },
    Unpinned {
        /// What to turn on, and where, as a next step.
        setting: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Merged {
    /// The base's new tip.
    As(CommitId),
    /// Now or before.
    Queued,
    /// The head is no longer the one that was named.
    HeadMoved,
    /// In the forge's words: a rule is not met, the branch is behind, or it is still thinking.
    Refused(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Queued {
    pub pull: u64,
    pub commit: CommitId,
    /// The base with what is ahead in the queue. `None` where that is the commit's first parent.
    pub parent: Option<CommitId>,
}

/// A run of the job that checks, as the forge's API has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub id: u64,
    /// Of this attempt.
    pub url: String,
    pub trigger: Trigger,
    /// A pull request's own head, never a test merge; the queue's commit; or the default branch's.
    pub commit: CommitId,
    pub phase: Phase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    /// Or a review of one. The run's workflow is then the pull request's own copy.
    Pull,
    Queue,
    /// A schedule or a person, on the default branch.
    Schedule,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Or waiting to start.
    Running,
    Succeeded,
    /// It failed, timed out, or was cancelled or skipped.
    Died,
}
