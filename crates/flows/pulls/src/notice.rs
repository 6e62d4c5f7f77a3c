//! What a pull request is told when there is no verdict to give it, or after one.

use bumpgate_forge::State;
use bumpgate_report::markdown_text;
use serde::{Deserialize, Serialize};

use crate::marker::{self, Marker};
use crate::{Board, Error, Spot};

const NEXT: &str = "**Next:**";

/// None can make a status green.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Notice {
    /// A verdict is on its way.
    Pending(String),
    /// A run has ended without one, and another follows.
    Died(String),
    /// None will come. A verdict that did arrive stands.
    Abandoned(String),
    /// None will come until a person acts.
    Halted {
        reason: String,
        next_step: String,
        is_fault: bool,
    },
    /// The verdict stands, and the comment gets another next step.
    Amended { reason: String, next_step: String },
}

impl Board {
    /// Safe to repeat. `url` is where the status leads; with none, the status is left alone.
    pub fn announce(&self, spot: Spot, notice: &Notice, url: Option<&str>) -> Result<(), Error> {
        let set_status =
            |state, text: &str| url.map_or(Ok(()), |url| self.set_status(spot, (state, text), url));
        match notice {
            // It may have been merged since, on a verdict that must stay.
            Notice::Pending(_) if !self.is_open(spot.number)? => Ok(()),
            Notice::Pending(text) => set_status(State::Pending, text),
            Notice::Died(text) => set_status(State::Failure, text),
            Notice::Abandoned(text) => match self.status(spot)? {
                Some(own) if own.state != State::Pending => Ok(()),
                _ => set_status(State::Failure, text),
            },
            Notice::Halted {
                reason,
                next_step,
                is_fault,
            } => {
                let (state, sign) = if *is_fault {
                    (State::Failure, "❔")
                } else {
                    (State::Pending, "⏳")
                };
                set_status(state, reason)?;
                let marker = Marker {
                    head: spot.commit.to_string(),
                    ..Marker::default()
                };
                let (reason, next_step) = (markdown_text(reason), markdown_text(next_step));
                let body = format!("### {sign} {reason}\n\n{NEXT} {next_step}\n");
                self.set_comment(spot, |_| Some(marker::write(&marker, &body)))
            }
            Notice::Amended { reason, next_step } => self.set_comment(spot, |old| {
                let (before, rest) = old?.split_once(&format!("\n{NEXT}"))?;
                let after = rest.split_once('\n').map_or("", |it| it.1);
                let (reason, next_step) = (markdown_text(reason), markdown_text(next_step));
                Some(format!("{before}\n{NEXT} {next_step} ({reason})\n{after}"))
            }),
        }
    }
}
