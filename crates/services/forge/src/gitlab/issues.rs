//! Issues, whose descriptions carry out quick actions as comments do.

use bumpgate_host::http::Method;
use serde::Deserialize;
use serde_json::json;

use super::Gitlab;
use super::quick_actions::{defuse, restore};
use crate::error::Absent;
use crate::rest::Identified;
use crate::{Draft, Error, Issue, Issues};

#[derive(Deserialize)]
struct Listed {
    iid: u64,
    title: String,
    description: Option<String>,
    state: String,
}

impl From<Listed> for Issue {
    fn from(listed: Listed) -> Self {
        Self {
            number: listed.iid,
            title: listed.title,
            body: restore(&listed.description.unwrap_or_default()),
            is_open: listed.state == "opened",
        }
    }
}

impl Issues for Gitlab {
    fn own_issues(&self) -> Result<Vec<Issue>, Error> {
        let Identified { id } = self.rest.get("user")?;
        let listed: Vec<Listed> = self.rest.list(&format!("/issues?author_id={id}"))?;
        Ok(listed.into_iter().map(Issue::from).collect())
    }

    fn issue(&self, number: u64) -> Result<Option<Issue>, Error> {
        let found: Option<Listed> = self.rest.get(&format!("/issues/{number}")).if_found()?;
        Ok(found.map(Issue::from))
    }

    fn open_issue(&self, draft: &Draft) -> Result<u64, Error> {
        let body = json!({"title": draft.title, "description": defuse(&draft.body)});
        let reply = self.rest.write(Method::POST, "/issues", body)?;
        Ok(reply.json::<Listed>()?.iid)
    }

    fn edit_issue(&self, number: u64, draft: &Draft, is_open: bool) -> Result<(), Error> {
        let event = if is_open { "reopen" } else { "close" };
        let body =
            json!({"title": draft.title, "description": defuse(&draft.body), "state_event": event});
        let path = format!("/issues/{number}");
        self.rest.write(Method::PUT, &path, body).map(drop)
    }
}
