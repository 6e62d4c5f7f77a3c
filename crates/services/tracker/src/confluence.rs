//! Confluence Cloud's REST API, version 2. A page has no assignee, so an open task on it stands
//! for one.

use std::collections::BTreeSet;

use bumpgate_host::http::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use url::form_urlencoded::byte_serialize;

use crate::site::{MAX_PAGES, Site};
use crate::{Assignment, Block, Error, Inbox, document};

const API: &str = "wiki/api/v2";
const FORMAT: &str = "atlas_doc_format";

pub struct Confluence {
    site: Site,
    account: String,
    label: String,
}

impl Confluence {
    pub(crate) fn connect(site: Site, label: &str) -> Result<Self, Error> {
        // Version 2 has no way to ask this.
        let user: Value = site.get("wiki/rest/api/user/current")?.json()?;
        let account = user["accountId"]
            .as_str()
            .filter(|_| user["type"] != "anonymous");
        Ok(Self {
            account: account.ok_or_else(|| site.anonymous())?.to_owned(),
            // Confluence keeps labels in lower case.
            label: label.to_lowercase(),
            site,
        })
    }

    fn list(&self, path: &str, query: &str) -> Result<Vec<Value>, Error> {
        #[derive(Deserialize)]
        struct Page {
            results: Vec<Value>,
        }
        let (mut all, mut query) = (Vec::new(), format!("limit=100{query}"));
        for pages in 1.. {
            let reply = self.site.get(&format!("{API}/{path}?{query}"))?;
            all.extend(reply.json::<Page>()?.results);
            let links = reply.link.iter().flat_map(|it| it.split('<'));
            let mut links = links.filter_map(|it| it.split_once('>'));
            let Some((next, _)) = links.find(|it| it.1.contains("\"next\"")) else {
                break;
            };
            // Only its query is taken, so no link can lead the token elsewhere.
            match next.split_once('?').filter(|_| pages < MAX_PAGES) {
                Some((_, next)) => next.clone_into(&mut query),
                None => return Err(reply.unreadable("the list does not reach its end")),
            }
        }
        Ok(all)
    }
}

impl Inbox for Confluence {
    fn assigned(&self) -> Result<Vec<Assignment>, Error> {
        let account: String = byte_serialize(self.account.as_bytes()).collect();
        let tasks = self.list(
            "tasks",
            &format!("&status=incomplete&assigned-to={account}"),
        )?;
        let pages = tasks
            .iter()
            .filter_map(|it| it["pageId"].as_str()?.parse().ok());
        let mut assignments = Vec::new();
        for id in pages.collect::<BTreeSet<u64>>() {
            let page: Value = match self
                .site
                .get(&format!("{API}/pages/{id}?body-format={FORMAT}"))
            {
                Err(Error::Rejected { code: 404, .. }) => continue,
                other => other?.json()?,
            };
            let labels = self.list(&format!("pages/{id}/labels"), "")?;
            if page["status"] == "current" && labels.iter().any(|it| it["name"] == *self.label) {
                assignments.push(Assignment {
                    id: id.to_string(),
                    title: page["title"].as_str().unwrap_or_default().to_owned(),
                    text: text_of(&page),
                    url: format!("{}wiki/pages/viewpage.action?pageId={id}", self.site.url),
                });
            }
        }
        Ok(assignments)
    }

    fn own_comments(&self, id: &str) -> Result<Vec<String>, Error> {
        let query = format!("&body-format={FORMAT}&sort=created-date");
        let mut comments = self.list(&format!("pages/{id}/footer-comments"), &query)?;
        comments.retain(|it| it["version"]["authorId"] == *self.account);
        Ok(comments.iter().map(text_of).collect())
    }

    fn comment(&self, id: &str, blocks: &[Block]) -> Result<(), Error> {
        let value = document::write(blocks).to_string();
        let body = json!({"pageId": id, "body": {"representation": FORMAT, "value": value}});
        let path = format!("{API}/footer-comments");
        self.site.call(&Method::POST, &path, Some(&body)).map(drop)
    }
}

/// The document is JSON inside a string.
fn text_of(content: &Value) -> String {
    let json = content["body"][FORMAT]["value"]
        .as_str()
        .unwrap_or_default();
    document::read(&serde_json::from_str(json).unwrap_or_default())
}
