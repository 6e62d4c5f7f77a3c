//! A repository's issues.

use crate::{Draft, Error};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Issue {
    pub number: u64,
    pub title: String,
    pub body: String,
    pub is_open: bool,
}

pub trait Issues {
    /// Those that this account opened, in any state. With no token it is an error.
    fn own_issues(&self) -> Result<Vec<Issue>, Error>;

    /// `None` for one that is deleted, and for a pull request.
    fn issue(&self, number: u64) -> Result<Option<Issue>, Error>;

    /// Returns its number.
    fn open_issue(&self, draft: &Draft) -> Result<u64, Error>;

    fn edit_issue(&self, number: u64, draft: &Draft, is_open: bool) -> Result<(), Error>;
}
