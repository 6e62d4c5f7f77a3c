//! Jira Cloud's REST API, version 3.

use bumpgate_host::Network;
use bumpgate_host::grants::Reach;
use bumpgate_host::http::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::site::{MAX_PAGES, Site};
use crate::{Assignment, Block, Confluence, Error, Inbox, JiraSettings, document};

const API: &str = "rest/api/3";
/// The property of an issue that holds a [`Writing::mark`].
const PROPERTY: &str = "bumpgate";
const MAX_SUMMARY_UNITS: usize = 255;

pub struct Jira<'a> {
    pub settings: &'a JiraSettings,
    site: Site,
    account: String,
}

#[derive(Clone, Debug)]
pub struct Issue {
    pub key: String,
    pub status: String,
    pub mark: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Writing<'a> {
    pub summary: &'a str,
    pub description: &'a [Block],
    /// Kept with the issue, out of sight.
    pub mark: &'a str,
}

#[derive(Deserialize)]
struct Found {
    key: String,
    #[serde(default)]
    fields: Value,
    #[serde(default)]
    properties: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Account {
    account_id: Option<String>,
}

impl<'a> Jira<'a> {
    /// Asks who the token is, so that no later empty list can be that of a stranger.
    pub fn connect(
        settings: &'a JiraSettings,
        reach: &Reach,
        network: Network,
    ) -> Result<Self, Error> {
        let site = Site::new(settings, reach, network)?;
        let account: Account = site.get(&format!("{API}/myself"))?.json()?;
        Ok(Self {
            settings,
            account: account.account_id.ok_or_else(|| site.anonymous())?,
            site,
        })
    }

    pub fn confluence(&self) -> Result<Confluence, Error> {
        Confluence::connect(self.site.clone(), self.settings.label())
    }

    /// `None` when it is deleted, or was never one.
    pub fn issue(&self, key: &str) -> Result<Option<Issue>, Error> {
        if !is_key(key) {
            return Ok(None);
        }
        let path = format!("{API}/issue/{key}?fields=status&properties={PROPERTY}");
        let reply = match self.site.get(&path) {
            Err(Error::Rejected { code: 404, .. }) => return Ok(None),
            other => other?,
        };
        let found: Found = reply.json()?;
        let status = found.fields["status"]["name"].as_str();
        let status = status.filter(|_| is_key(&found.key));
        Ok(Some(Issue {
            status: status
                .ok_or_else(|| reply.unreadable("it is no issue"))?
                .to_owned(),
            mark: found.properties[PROPERTY]["mark"]
                .as_str()
                .map(str::to_owned),
            key: found.key,
        }))
    }

    /// The keys of the project's issues with a label of letters, digits and `-`, oldest first.
    /// Search lags, so a new one may be missing.
    pub fn labelled(&self, label: &str) -> Result<Vec<String>, Error> {
        let found = self.search(&format!("labels = \"{label}\""), &["summary"])?;
        Ok(found.into_iter().map(|it| it.key).collect())
    }

    /// Returns its key.
    pub fn create(&self, writing: Writing, label: &str) -> Result<String, Error> {
        let mut body = writing.to_json();
        let fields = &mut body["fields"];
        fields["project"] = json!({"key": self.settings.project()});
        fields["issuetype"] = json!({"name": self.settings.issue_type});
        fields["labels"] = json!([label]);
        let reply = self
            .site
            .call(&Method::POST, &format!("{API}/issue"), Some(&body))?;
        Ok(reply.json::<Found>()?.key)
    }

    pub fn edit(&self, issue: &Issue, writing: Writing) -> Result<(), Error> {
        let path = format!("{API}/issue/{}", issue.key);
        self.site
            .call(&Method::PUT, &path, Some(&writing.to_json()))
            .map(drop)
    }

    /// The id of the one that leads to `status` from where the issue is, if this account has one.
    pub fn transition_to(&self, issue: &Issue, status: &str) -> Result<Option<String>, Error> {
        #[derive(Deserialize)]
        struct Offered {
            transitions: Vec<Value>,
        }
        let path = format!("{API}/issue/{}/transitions", issue.key);
        let offered: Offered = self.site.get(&path)?.json()?;
        let leads_there = |it: &&Value| {
            it["to"]["name"]
                .as_str()
                .is_some_and(|it| it.eq_ignore_ascii_case(status))
        };
        let found = offered.transitions.iter().find(leads_there);
        Ok(found.and_then(|it| it["id"].as_str()).map(str::to_owned))
    }

    pub fn transition(&self, issue: &Issue, id: &str) -> Result<(), Error> {
        let path = format!("{API}/issue/{}/transitions", issue.key);
        let body = json!({"transition": {"id": id}});
        self.site.call(&Method::POST, &path, Some(&body)).map(drop)
    }

    fn search(&self, clause: &str, fields: &[&str]) -> Result<Vec<Found>, Error> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Page {
            issues: Vec<Found>,
            next_page_token: Option<String>,
        }
        let project = self.settings.project();
        let jql = format!("project = \"{project}\" AND {clause} ORDER BY created ASC");
        let mut body = json!({"jql": jql, "fields": fields, "maxResults": 100});
        let (mut all, mut pages) = (Vec::new(), 0);
        loop {
            let reply = self
                .site
                .call(&Method::POST, &format!("{API}/search/jql"), Some(&body))?;
            let page: Page = reply.json()?;
            if !page.issues.iter().all(|it| is_key(&it.key)) {
                return Err(reply.unreadable("an issue has no valid key"));
            }
            all.extend(page.issues);
            pages += 1;
            match page.next_page_token {
                None => return Ok(all),
                Some(_) if pages == MAX_PAGES => {
                    return Err(reply.unreadable(&format!("the list has over {MAX_PAGES} pages")));
                }
                Some(token) => body["nextPageToken"] = token.into(),
            }
        }
    }
}

impl Inbox for Jira<'_> {
    fn assigned(&self) -> Result<Vec<Assignment>, Error> {
        let label = self.settings.label();
        let clause =
            format!("labels = \"{label}\" AND assignee = currentUser() AND statusCategory != Done");
        let found = self
            .search(&clause, &["summary", "description"])?
            .into_iter();
        let assignments = found.map(|Found { key, fields, .. }| Assignment {
            title: fields["summary"].as_str().unwrap_or_default().to_owned(),
            text: document::read(&fields["description"]),
            url: format!("{}browse/{key}", self.site.url),
            id: key,
        });
        Ok(assignments.collect())
    }

    fn own_comments(&self, key: &str) -> Result<Vec<String>, Error> {
        #[derive(Deserialize)]
        struct Page {
            comments: Vec<Value>,
            total: usize,
        }
        let mut all = Vec::new();
        for pages in 1.. {
            let path = format!(
                "{API}/issue/{key}/comment?orderBy=created&maxResults=100&startAt={}",
                all.len()
            );
            let reply = self.site.get(&path)?;
            let page: Page = reply.json()?;
            let is_stuck = page.comments.is_empty() || pages == MAX_PAGES;
            all.extend(page.comments);
            if all.len() >= page.total {
                break;
            } else if is_stuck {
                return Err(reply.unreadable("the list does not reach its end"));
            }
        }
        all.retain(|it| it["author"]["accountId"] == *self.account);
        Ok(all.iter().map(|it| document::read(&it["body"])).collect())
    }

    fn comment(&self, key: &str, blocks: &[Block]) -> Result<(), Error> {
        let (path, body) = (
            format!("{API}/issue/{key}/comment"),
            json!({"body": document::write(blocks)}),
        );
        self.site.call(&Method::POST, &path, Some(&body)).map(drop)
    }
}

impl Writing<'_> {
    fn to_json(self) -> Value {
        let mut units = 0;
        let letters = self.summary.chars().filter(|it| !it.is_control());
        let summary = letters.take_while(|it| {
            units += it.len_utf16();
            units <= MAX_SUMMARY_UNITS
        });
        json!({
            "fields": {"summary": summary.collect::<String>(), "description": document::write(self.description)},
            "properties": [{"key": PROPERTY, "value": {"mark": self.mark}}],
        })
    }
}

/// Such as `OPS-12`.
fn is_key(text: &str) -> bool {
    text.rsplit_once('-').is_some_and(|(project, number)| {
        project.starts_with(|it: char| it.is_ascii_alphabetic())
            && project
                .chars()
                .all(|it| it.is_ascii_alphanumeric() || it == '_')
            && number.parse::<u64>().is_ok()
    })
}
