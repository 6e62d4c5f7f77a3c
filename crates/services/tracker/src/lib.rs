//! A client of Jira Cloud and Confluence. It knows no rule.
//!
//! A list is read to its end or is an error. A request is never redirected, and a write is never
//! repeated unless the site has said that it did not happen.

mod confluence;
mod document;
mod error;
mod jira;
mod settings;
mod site;

pub use confluence::Confluence;
pub use document::Block;
pub use error::Error;
pub use jira::{Issue, Jira, Writing};
pub use settings::{JiraSettings, Settings};

/// A ticket or a page that is assigned to the account. Its title and text are outside text.
#[derive(Clone, Debug)]
pub struct Assignment {
    /// A ticket's key, or a page's number.
    pub id: String,
    pub title: String,
    pub text: String,
    pub url: String,
}

/// Where people hand work to the account, and get its answer.
pub trait Inbox {
    /// The open ones that have the repository's label.
    fn assigned(&self) -> Result<Vec<Assignment>, Error>;

    /// The text of each that this account wrote, oldest first.
    fn own_comments(&self, id: &str) -> Result<Vec<String>, Error>;

    fn comment(&self, id: &str, blocks: &[Block]) -> Result<(), Error>;
}
