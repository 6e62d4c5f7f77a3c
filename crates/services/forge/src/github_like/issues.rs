//! Issues, among which GitHub also lists pull requests.

use bumpgate_host::http::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::User;
use crate::error::Absent;
use crate::gitea::Gitea;
use crate::rest::{Rest, escape};
use crate::{Draft, Error, Issue, Issues};

/// A forge with this API.
pub(crate) trait Tracker {
    /// The query that selects issues by their author, up to the login.
    const BY_AUTHOR: &str;

    fn rest(&self) -> &Rest;

    fn author(&self) -> Result<User, Error>;
}

impl Tracker for Gitea {
    const BY_AUTHOR: &str = "type=issues&created_by";

    fn rest(&self) -> &Rest {
        &self.rest
    }

    fn author(&self) -> Result<User, Error> {
        self.rest.get("user")
    }
}

#[derive(Deserialize)]
struct Listed {
    number: u64,
    title: String,
    body: Option<String>,
    state: String,
    user: Option<User>,
    pull_request: Option<IgnoredAny>,
}

impl Listed {
    fn into_issue(self) -> Option<Issue> {
        self.pull_request.is_none().then(|| Issue {
            number: self.number,
            title: self.title,
            body: self.body.unwrap_or_default(),
            is_open: self.state == "open",
        })
    }
}

impl<T: Tracker> Issues for T {
    fn own_issues(&self) -> Result<Vec<Issue>, Error> {
        let login = self.author()?.login;
        let path = format!("/issues?state=all&{}={}", T::BY_AUTHOR, escape(&login));
        let mut listed: Vec<Listed> = self.rest().list(&path)?;
        listed.retain(|it| it.user.as_ref().is_some_and(|it| it.login == login));
        Ok(listed.into_iter().filter_map(Listed::into_issue).collect())
    }

    fn issue(&self, number: u64) -> Result<Option<Issue>, Error> {
        let found: Option<Listed> = self.rest().get(&format!("/issues/{number}")).if_found()?;
        Ok(found.and_then(Listed::into_issue))
    }

    fn open_issue(&self, draft: &Draft) -> Result<u64, Error> {
        let body = json!({"title": draft.title, "body": draft.body});
        let reply = self.rest().write(Method::POST, "/issues", body)?;
        Ok(reply.json::<Listed>()?.number)
    }

    fn edit_issue(&self, number: u64, draft: &Draft, is_open: bool) -> Result<(), Error> {
        let state = if is_open { "open" } else { "closed" };
        let body = json!({"title": draft.title, "body": draft.body, "state": state});
        let path = format!("/issues/{number}");
        self.rest().write(Method::PATCH, &path, body).map(drop)
    }
}
