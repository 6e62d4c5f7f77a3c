//! GitHub, in the cloud or on an Enterprise Server.

mod checks;
mod issues;
mod merge;
mod route;
mod runs;

use bumpgate_host::git::CommitId;
use bumpgate_host::http::Credential;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::Url;

use crate::github_like::{self, User, pulls, reviews, statuses};
use crate::rest::{Purpose, Rest, escape};
use crate::{Check, Comment, Draft, Error, Forge, Kind, Merged, Pull, Queued, Route, Run, Status};

pub(crate) struct Github {
    rest: Rest,
    owner: String,
    name: String,
}

impl Github {
    pub(crate) fn new(rest: Rest, owner: &str, name: &str) -> Self {
        Self {
            rest,
            owner: owner.to_owned(),
            name: name.to_owned(),
        }
    }

    /// Asks GraphQL for `fields` of the repository. `parameters` declares the `variables`.
    fn ask<T: DeserializeOwned>(
        &self,
        parameters: &str,
        fields: &str,
        mut variables: Value,
    ) -> Result<T, Error> {
        #[derive(Deserialize)]
        struct Data<T> {
            repository: T,
        }
        let query = format!(
            "query($owner: String!, $name: String!, {parameters}) {{ repository(owner: $owner, name: $name) {{ {fields} }} }}"
        );
        variables["owner"] = json!(self.owner);
        variables["name"] = json!(self.name);
        let data: Data<T> = self.rest.graphql(Purpose::Read, &query, &variables)?;
        Ok(data.repository)
    }

    /// `GET /user` is refused to an App and to Actions, but this answers every kind of token.
    fn account(&self) -> Result<User, Error> {
        #[derive(Deserialize)]
        struct Data {
            viewer: User,
        }
        let data: Data =
            self.rest
                .graphql(Purpose::Read, "query { viewer { login } }", &json!({}))?;
        Ok(data.viewer)
    }
}

impl Forge for Github {
    github_like::shared_methods!();

    fn pulls_from(&self, branch: &str) -> Result<Vec<Pull>, Error> {
        let head = escape(&format!("{}:{branch}", self.owner));
        pulls::from_branch(&self.rest, branch, &format!("&head={head}"))
    }

    fn commands(&self, number: u64, word: &str) -> Result<Vec<Comment>, Error> {
        let may_write = |login: &str| reviews::may_write(&self.rest, login);
        reviews::commands(&self.rest, (number, word), may_write)
    }

    fn own_comments(&self, number: u64) -> Result<Vec<Comment>, Error> {
        reviews::own_comments(&self.rest, number, || self.account())
    }

    fn checks(&self, commit: &CommitId, _: Option<u64>) -> Result<Vec<Check>, Error> {
        checks::read(&self.rest, commit)
    }

    fn approvers(&self, pull: &Pull) -> Result<Vec<String>, Error> {
        let mut approvers = Vec::new();
        for login in reviews::approvals(&self.rest, pull)?.into_keys() {
            approvers.extend(reviews::may_write(&self.rest, &login)?.then_some(login));
        }
        Ok(approvers)
    }

    fn route(&self, base: &str, own_check: &str) -> Result<Route, Error> {
        route::find(self, base, own_check)
    }

    fn merge(&self, pull: &Pull, route: &Route) -> Result<Merged, Error> {
        merge::merge(self, pull, route)
    }

    fn queue(&self, base: &str) -> Result<Vec<Queued>, Error> {
        merge::queue(self, base)
    }

    fn run(&self, id: u64) -> Result<Option<Run>, Error> {
        runs::by_id(&self.rest, id)
    }

    fn run_for(&self, commit: &CommitId, pull: u64) -> Result<Option<Run>, Error> {
        runs::for_commit(&self.rest, commit, pull)
    }

    fn scheduled_run(&self) -> Result<Option<Run>, Error> {
        runs::scheduled(&self.rest)
    }

    fn handover(&self, run: &Run, limit: u64) -> Result<Option<Vec<u8>>, Error> {
        runs::handover(&self.rest, run, limit)
    }
}
