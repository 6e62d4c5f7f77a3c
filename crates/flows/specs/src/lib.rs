//! From a ticket to a proved, landed change. The gate judges specs; this does the work around it.
//!
//! - `survey` says where each spec stands, from the target's files, history and proofs.
//! - `run` has agents build the ready ones, and hands each result to the gate and to `land`.
//! - `sync` mirrors them to a tracker, and turns the tracker's assignments into drafts.

mod error;
mod evidence;
mod run;
mod survey;
mod sync;
mod workspace;

pub use bumpgate_land::Place;
pub use bumpgate_spec::{Malformed, Name, Spec};
pub use error::Error;
pub use run::{Crew, Ending, Outcome, Receipt, run};
pub use survey::{Entry, State, Survey};
pub use sync::{Action, Summary, Written, sync};
pub use workspace::{create, list};
