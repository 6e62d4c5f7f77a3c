use super::Github;
use crate::Error;
use crate::github_like::User;
use crate::github_like::issues::Tracker;
use crate::rest::Rest;

impl Tracker for Github {
    const BY_AUTHOR: &str = "creator";

    fn rest(&self) -> &Rest {
        &self.rest
    }

    fn author(&self) -> Result<User, Error> {
        self.account()
    }
}
