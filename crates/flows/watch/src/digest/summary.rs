use std::fmt;

use bumpgate_core::counted;
use bumpgate_report::printable;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digested {
    pub state_was_missing: bool,
    pub categories: Vec<Issue>,
}

/// What one run did for one category.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Issue {
    pub category: String,
    pub outcome: Outcome,
    /// In the digest that this run composed, if it did.
    pub stories: usize,
    /// Stories that did not fit.
    pub overflow: usize,
    /// Items that a recent digest covered.
    pub repeats: usize,
    /// Items in the queue afterwards.
    pub queued: usize,
    pub model: Option<String>,
    /// Those in the message.
    pub warnings: Vec<String>,
    /// For the operator alone, such as why a model failed.
    pub notes: Vec<String>,
    pub deliveries: Vec<Delivery>,
    /// The message of a dry run.
    pub text: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    #[default]
    NothingToSend,
    Previewed,
    Delivered,
    /// Some sink lacks some of it. The next run sends that.
    Undelivered,
    /// An overlapping run took over.
    HandedOver,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Delivery {
    pub sink: String,
    /// Parts, in this run.
    pub sent: usize,
    pub error: Option<String>,
}

impl Digested {
    pub fn is_failure(&self) -> bool {
        (self.categories.iter()).any(|it| it.outcome == Outcome::Undelivered)
    }

    /// Why it is a failure, if it is one.
    pub fn reasons(&self) -> Vec<String> {
        let mut reasons = Vec::new();
        for issue in (self.categories.iter()).filter(|it| it.outcome == Outcome::Undelivered) {
            let errors = (issue.deliveries.iter())
                .filter_map(|it| Some(format!("{}: {}", it.sink, it.error.as_ref()?)));
            let all = errors.chain(issue.notes.iter().cloned());
            reasons.extend(all.map(|it| format!("{} was not delivered: {it}", issue.category)));
        }
        reasons
    }
}

impl Issue {
    pub(super) fn new(category: &str) -> Self {
        Self {
            category: category.to_owned(),
            ..Self::default()
        }
    }
}

impl fmt::Display for Digested {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.state_was_missing {
            writeln!(f, "no state was found: run `bumpgate watch collect` first")?;
        }
        self.categories.iter().try_for_each(|it| it.fmt(f))
    }
}

impl fmt::Display for Issue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(text) = &self.text {
            writeln!(f, "{text}")?;
        }
        let outcome = match self.outcome {
            Outcome::NothingToSend => "nothing to send",
            Outcome::Previewed => "not sent, since this is a dry run",
            Outcome::Delivered => "delivered",
            Outcome::Undelivered => "not delivered; the next run sends what is missing",
            Outcome::HandedOver => "another run took over",
        };
        write!(f, "{}: {outcome}", printable(&self.category))?;
        for (count, noun) in [(self.stories, "story"), (self.warnings.len(), "warning")] {
            if count > 0 {
                write!(f, "; {}", counted(count, noun))?;
            }
        }
        if self.repeats > 0 {
            write!(f, "; {} already covered", counted(self.repeats, "item"))?;
        }
        writeln!(f, "; {} queued", counted(self.queued, "item"))?;
        for Delivery { sink, sent, error } in &self.deliveries {
            let (sink, parts) = (printable(sink), counted(*sent, "part"));
            match error {
                Some(error) => writeln!(f, "  {sink}: {parts} sent; failed: {}", printable(error))?,
                None if *sent > 0 => writeln!(f, "  {sink}: {parts} sent")?,
                None => {}
            }
        }
        (self.notes.iter()).try_for_each(|note| writeln!(f, "  note: {}", printable(note)))
    }
}
