//! A repository on a forge with pull requests: a real Gitea, or a fake GitHub or GitLab.
//!
//! It starts empty and public, and its default branch is `main`. The programs and schemas come
//! from `scripts/install-test-tools`, and are found through `PATH`.

mod call;
mod fake;
mod gitea;
mod github;
mod gitlab;
mod model;
mod pusher;
mod runs;
mod script;

use std::path::PathBuf;

pub use fake::{Access, Fake};
pub use gitea::Gitea;
pub use pusher::Pusher;
pub use runs::{NewRun, Phase, Trigger};
pub use script::Fault;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Person {
    /// The account whose token is in [`Hosting::variables`]. It may write.
    Bumpgate,
    /// Opens pull requests, and may write.
    Author,
    Writer,
    Reader,
    /// Has a fork, and no role here.
    Outsider,
}

impl Person {
    const ALL: [Self; 5] = [
        Self::Bumpgate,
        Self::Author,
        Self::Writer,
        Self::Reader,
        Self::Outsider,
    ];

    pub fn login(self) -> &'static str {
        match self {
            Self::Bumpgate => "gate",
            Self::Author => "author",
            Self::Writer => "writer",
            Self::Reader => "reader",
            Self::Outsider => "outsider",
        }
    }

    fn may_write(self) -> bool {
        matches!(self, Self::Bumpgate | Self::Author | Self::Writer)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Pending,
    Success,
    Failure,
}

impl Outcome {
    fn word(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Success => "success",
            Self::Failure => "failure",
        }
    }

    fn parse(word: &str) -> Option<Self> {
        match word {
            "pending" => Some(Self::Pending),
            "success" => Some(Self::Success),
            "failure" | "failed" | "error" => Some(Self::Failure),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Status {
    pub name: String,
    pub outcome: Outcome,
    pub description: String,
    pub url: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comment {
    pub id: u64,
    pub author: Person,
    pub body: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PullState {
    Open,
    Closed,
    Merged,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pull {
    pub number: u64,
    pub state: PullState,
    pub author: Person,
    pub title: String,
    pub body: String,
    pub branch: String,
    pub head: String,
}

/// What a test does and sees as other people. Every pull request that it opens is into `main`.
pub trait Hosting {
    /// The server's variable, and those with bumpgate's credentials.
    fn variables(&self) -> Vec<(&'static str, String)>;

    /// bumpgate's token, to look for where it must not be.
    fn token(&self) -> String;

    /// As a user would write it, with no login.
    fn remote(&self) -> String;

    /// What git needs to reach [`Self::remote`]. It holds no login.
    fn git_config(&self) -> Vec<(String, String)>;

    /// Pushes as [`Person::Author`].
    fn pusher(&self) -> Pusher;

    /// As [`Person::Author`].
    fn open(&self, branch: &str, title: &str, body: &str) -> u64;

    /// Moves `branch` to [`Person::Outsider`]'s fork first.
    fn open_from_fork(&self, branch: &str, title: &str, body: &str) -> u64;

    fn close(&self, number: u64);

    /// Of the head as it is now. Nothing happens where the forge refuses an author's own review.
    fn approve(&self, number: u64, who: Person);

    /// On GitLab it takes an approval back.
    fn request_changes(&self, number: u64, who: Person);

    fn comment(&self, number: u64, who: Person, body: &str);

    /// Another system's status. On GitLab it joins the commit's newest pipeline.
    fn set_check(&self, commit: &str, name: &str, outcome: Outcome);

    /// Protects `main`, though a [`Pusher`] can still push to it. `up_to_date` is a strict ruleset
    /// on GitHub, and fast-forward merges on the others; without it, nothing pins the base.
    /// GitLab names no checks: with any, the pipeline must succeed.
    fn protect(&self, required: &[&str], up_to_date: bool);

    /// All that were ever written for it, oldest first.
    fn statuses(&self, commit: &str) -> Vec<Status>;

    /// Oldest first.
    fn comments(&self, number: u64) -> Vec<Comment>;

    /// Oldest first.
    fn pulls(&self) -> Vec<Pull>;

    fn expire_token(&self);
}

/// Where it is on `PATH`, with no link followed.
fn tool(name: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&path)
        .map(|it| it.join(name))
        .find(|it| it.exists());
    found.unwrap_or_else(|| panic!("{name} is not on PATH: see scripts/install-test-tools"))
}
