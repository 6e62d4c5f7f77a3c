//! The part of GitHub's API that Gitea shares.

pub(crate) mod issues;
pub(crate) mod pulls;
pub(crate) mod reviews;
pub(crate) mod statuses;

use serde::Deserialize;

#[derive(Deserialize)]
pub(crate) struct User {
    pub login: String,
}

/// The methods of [`crate::Forge`] that are the same on both, for a type with a `rest`.
macro_rules! shared_methods {
    () => {
        fn kind(&self) -> Kind {
            self.rest.kind()
        }

        fn git_login(&self) -> Result<Option<(Url, Credential)>, Error> {
            self.rest.git_login()
        }

        fn default_branch(&self) -> Result<String, Error> {
            self.rest.default_branch()
        }

        fn pull(&self, number: u64) -> Result<Pull, Error> {
            pulls::read(&self.rest, number)
        }

        fn open_pulls(&self) -> Result<Vec<Pull>, Error> {
            pulls::open(&self.rest)
        }

        fn open_pull(&self, branch: &str, base: &str, draft: &Draft) -> Result<Pull, Error> {
            pulls::create(&self.rest, branch, base, draft)
        }

        fn edit_pull(&self, number: u64, draft: &Draft) -> Result<(), Error> {
            pulls::edit(&self.rest, number, draft)
        }

        fn close_pull(&self, number: u64) -> Result<(), Error> {
            pulls::close(&self.rest, number)
        }

        fn is_contested(&self, number: u64) -> Result<bool, Error> {
            reviews::is_contested(&self.rest, number)
        }

        fn add_comment(&self, number: u64, body: &str) -> Result<(), Error> {
            reviews::add_comment(&self.rest, number, body)
        }

        fn edit_comment(&self, _: u64, id: u64, body: &str) -> Result<(), Error> {
            reviews::edit_comment(&self.rest, id, body)
        }

        fn remove_comment(&self, _: u64, id: u64) -> Result<(), Error> {
            reviews::remove_comment(&self.rest, id)
        }

        fn set_status(
            &self,
            commit: &CommitId,
            _: Option<u64>,
            status: &Status,
        ) -> Result<(), Error> {
            statuses::write(&self.rest, commit, status)
        }
    };
}

pub(crate) use shared_methods;
