//! Holds what a change adds to the policy's areas, its budget, and its call for written reasons.
//! What the base already had is never reported. No I/O.

mod areas;
mod budget;
mod reasons;

pub use areas::Areas;
pub use budget::Budget;
use bumpgate_core::{Files, RepoPath};
pub use reasons::{NewDependencies, REASON_TRAILER};

/// The files of a change that hold no dependencies, from the merge base to the head.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub base: &'a dyn Files,
    pub head: &'a dyn Files,
    pub changed: &'a [RepoPath],
}
