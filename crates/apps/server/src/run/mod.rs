//! One attempt at one task, and each way in which its state can change. No I/O.

mod change;
mod follow;
mod task;

use bumpgate_pulls::Notice;
use bumpgate_report::printable;
pub(crate) use follow::{COMMAND, Said};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
pub(crate) use task::{Chore, Proposal, Task};

use crate::RepositoryName;

const MAX_EVENTS: usize = 300;
const MAX_LINE_CHARS: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Queued,
    Running,
    /// It goes on by itself when it is due.
    Parked,
    /// It has passed, and is merged in its turn.
    Ready,
    /// For a person.
    Waiting,
    Dead,
    Cancelled,
    Superseded,
    Done,
}

impl State {
    pub(crate) const ALL: [Self; 9] = [
        Self::Queued,
        Self::Running,
        Self::Parked,
        Self::Ready,
        Self::Waiting,
        Self::Dead,
        Self::Cancelled,
        Self::Superseded,
        Self::Done,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Parked => "parked",
            Self::Ready => "ready",
            Self::Waiting => "waiting",
            Self::Dead => "dead",
            Self::Cancelled => "cancelled",
            Self::Superseded => "superseded",
            Self::Done => "done",
        }
    }

    pub(crate) fn is_under_way(self) -> bool {
        matches!(self, Self::Queued | Self::Running | Self::Parked)
    }
}

/// Where a run is listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Section {
    Person,
    Running,
    Parked,
    Done,
}

impl Section {
    pub const ALL: [Self; 4] = [Self::Person, Self::Running, Self::Parked, Self::Done];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Person => "person",
            Self::Running => "running",
            Self::Parked => "parked",
            Self::Done => "done",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Person => "Needs a person",
            Self::Running => "Running",
            Self::Parked => "Parked",
            Self::Done => "Done",
        }
    }
}

/// Its text is outside text, on one line and with nothing hidden in it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    #[serde(skip)]
    pub id: i64,
    /// A change is saved only over the revision that it was made to.
    #[serde(skip)]
    pub(crate) revision: i64,
    pub repository: RepositoryName,
    pub(crate) task: Task,
    pub state: State,
    /// It speaks for its task. No other run of the same [slot](Task::slot) does.
    pub(crate) is_current: bool,
    pub summary: String,
    /// Empty unless a person has something to do.
    pub next_step: String,
    /// Of an update. An ordinary change has none.
    pub verdict: Option<String>,
    /// What the forge has still to be told. The run does not start before that.
    pub(crate) notice: Option<Notice>,
    pub due_at: Option<Timestamp>,
    /// The end of another check of its head makes it due.
    pub(crate) awaits_checks: bool,
    /// While it is ready.
    #[serde(default)]
    pub(crate) approach: Approach,
    /// How often it has been put on the queue since it last started.
    pub(crate) offers: u32,
    /// The run of the same head that died, and so used up the one relaunch.
    pub(crate) first_death: Option<i64>,
    /// Those whose approval the verdict took into account.
    pub(crate) approvers: Vec<String>,
    pub worker: Option<String>,
    pub created_at: Timestamp,
    /// When it came into its state.
    pub since: Timestamp,
    pub timeline: Vec<Event>,
}

/// What landings have made of a pass so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Approach {
    #[default]
    Untried,
    PutOffSince(Timestamp),
    /// It is in the forge's merge queue, and no landing takes it again.
    Enqueued,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub at: Timestamp,
    pub state: State,
    pub text: String,
}

impl Run {
    pub(crate) fn new(repository: RepositoryName, task: Task, cause: &str, now: Timestamp) -> Self {
        let mut run = Self {
            id: 0,
            revision: 0,
            repository,
            notice: (task.proposal()).map(|_| Notice::Pending(format!("queued: {cause}"))),
            task,
            state: State::Queued,
            is_current: true,
            summary: String::new(),
            next_step: String::new(),
            verdict: None,
            due_at: None,
            awaits_checks: false,
            approach: Approach::Untried,
            offers: 0,
            first_death: None,
            approvers: Vec::new(),
            worker: None,
            created_at: now,
            since: now,
            timeline: Vec::new(),
        };
        run.requeue(cause, now);
        run
    }

    pub fn section(&self) -> Section {
        match self.state {
            _ if !self.is_current => Section::Done,
            State::Waiting | State::Dead => Section::Person,
            State::Cancelled if self.task.proposal().is_some() => Section::Person,
            State::Queued | State::Running | State::Superseded => Section::Running,
            State::Parked | State::Ready => Section::Parked,
            State::Cancelled | State::Done => Section::Done,
        }
    }

    /// Such as `#12 Bump left to 1.1.0`.
    pub fn title(&self) -> String {
        self.task.title()
    }

    pub fn pull(&self) -> Option<u64> {
        self.task.proposal().map(|it| it.number)
    }

    pub fn head(&self) -> Option<&str> {
        self.task.proposal().map(|it| &*it.head)
    }

    /// The summary, without a start that only repeats the label.
    pub fn gist(&self) -> &str {
        let rest = self.summary.strip_prefix(self.label());
        rest.and_then(|it| it.strip_prefix(": "))
            .unwrap_or(&self.summary)
    }

    /// The verdict where that is what holds it, and otherwise the state.
    pub fn label(&self) -> &str {
        match (self.state, &self.verdict) {
            (State::Waiting, Some(verdict)) if verdict != "pass" => verdict,
            (state, _) => state.as_str(),
        }
    }

    pub(crate) fn awaits_landing(&self) -> bool {
        self.state == State::Ready && self.approach != Approach::Enqueued
    }

    fn enter(&mut self, state: State, summary: &str, now: Timestamp) {
        if state != self.state {
            self.since = now;
        }
        let text = line(summary);
        if (state, &text) != (self.state, &self.summary) {
            if self.timeline.len() >= MAX_EVENTS {
                self.timeline.remove(1);
            }
            self.timeline.push(Event {
                at: now,
                state,
                text: text.clone(),
            });
        }
        (self.state, self.summary, self.due_at) = (state, text, None);
        self.next_step.clear();
    }
}

fn line(text: &str) -> String {
    printable(text).chars().take(MAX_LINE_CHARS).collect()
}
