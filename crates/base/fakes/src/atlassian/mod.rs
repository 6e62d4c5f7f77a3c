//! A Jira Cloud site with Confluence, after Atlassian's descriptions of their APIs.
//!
//! It has the project `OPS`. Every list comes two items at a time, and search lags until it is
//! told to catch up.

mod confluence;
mod jira;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use crate::http::{Request, Response, Server};

pub const EMAIL: &str = "gate@mail.example";
pub const TOKEN: &str = "only-for-tests";
const ACCOUNT: &str = "712020:gate";
const PAGE: usize = 2;

pub struct Atlassian {
    pub server: Server,
    site: Arc<Mutex<Site>>,
}

#[derive(Default)]
pub struct Site {
    /// `OPS-1` first.
    pub issues: Vec<Issue>,
    /// The page numbered 1 first.
    pub pages: Vec<Page>,
    pub faults: Vec<Fault>,
    /// How many requests have changed something.
    pub writes: usize,
    /// How many issues search knows of.
    indexed: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The token ends after the next request.
    Expiring,
    Expired,
    /// Once.
    RateLimited,
    /// Once, an issue is created and the reply is a 502.
    LostReply,
    EndlessPages,
    /// The account may not move an issue.
    NoTransitions,
}

#[derive(Clone, Debug, Default)]
pub struct Issue {
    pub summary: String,
    pub description: Value,
    pub labels: Vec<String>,
    pub status: &'static str,
    pub is_assigned: bool,
    pub comments: Vec<Comment>,
    properties: Value,
}

#[derive(Clone, Debug, Default)]
pub struct Page {
    pub title: String,
    pub text: String,
    pub labels: Vec<String>,
    pub is_archived: bool,
    /// It has an open task for the account.
    pub is_assigned: bool,
    pub comments: Vec<Comment>,
}

#[derive(Clone, Debug)]
pub struct Comment {
    /// The account wrote it.
    pub is_own: bool,
    pub body: Value,
}

impl Comment {
    pub fn of_another(text: &str) -> Self {
        Self {
            is_own: false,
            body: document(text),
        }
    }

    fn author(&self) -> &'static str {
        if self.is_own { ACCOUNT } else { "712020:other" }
    }
}

impl Atlassian {
    pub fn start() -> Self {
        let site = Arc::<Mutex<Site>>::default();
        let shared = Arc::clone(&site);
        let server = Server::start(move |request| shared.lock().unwrap().answer(request));
        Self { server, site }
    }

    pub fn site(&self) -> MutexGuard<'_, Site> {
        self.site.lock().unwrap()
    }
}

struct Call<'a> {
    method: &'a str,
    query: BTreeMap<String, String>,
    body: Value,
}

impl Site {
    /// A person's ticket for the account, which search finds at once.
    pub fn assign(&mut self, summary: &str, text: &str, label: &str) {
        self.issues.push(Issue {
            summary: summary.to_owned(),
            description: document(text),
            labels: vec![label.to_owned()],
            status: "To Do",
            is_assigned: true,
            ..Issue::default()
        });
        self.catch_up();
    }

    pub fn catch_up(&mut self) {
        self.indexed = self.issues.len();
    }

    fn take(&mut self, fault: Fault) -> bool {
        let at = self.faults.iter().position(|it| *it == fault);
        at.map(|it| self.faults.remove(it)).is_some()
    }

    fn answer(&mut self, request: &Request) -> Response {
        if self.take(Fault::RateLimited) {
            return Response::status(429).header("retry-after", "0");
        }
        let (path, query) = request
            .target
            .split_once('?')
            .unwrap_or((&request.target, ""));
        let path: Vec<_> = path.split('/').skip(1).collect();
        let login = format!(
            "Basic {}",
            BASE64_STANDARD.encode(format!("{EMAIL}:{TOKEN}"))
        );
        if request.headers.get("authorization") != Some(&login)
            || self.faults.contains(&Fault::Expired)
        {
            return anonymous(&path);
        }
        if self.take(Fault::Expiring) {
            self.faults.push(Fault::Expired);
        }
        let is_json = request
            .headers
            .get("content-type")
            .is_some_and(|it| it == "application/json");
        if !request.body.is_empty() && !is_json {
            return Response::status(415);
        }
        let decode = |it: &str| percent_decode_str(it).decode_utf8_lossy().into_owned();
        let pairs = query.split('&').filter_map(|it| it.split_once('='));
        let call = Call {
            method: &request.method,
            query: pairs
                .map(|(name, value)| (decode(name), decode(value)))
                .collect(),
            body: serde_json::from_str(&request.body).unwrap_or_default(),
        };
        let answered = match &path[..] {
            ["rest", "api", "3", path @ ..] => self.jira(&call, path),
            ["wiki", "rest", "api", "user", "current"] => {
                Ok(ok(&json!({"type": "known", "accountId": ACCOUNT})))
            }
            ["wiki", "api", "v2", path @ ..] => self.confluence(&call, path),
            _ => Err(NOT_FOUND),
        };
        answered.unwrap_or_else(|(status, message)| {
            ok(&json!({"errorMessages": [message]})).with_status(status)
        })
    }
}

type Refusal = (u16, &'static str);

const NOT_FOUND: Refusal = (
    404,
    "It does not exist, or you do not have permission to see it.",
);

fn anonymous(path: &[&str]) -> Response {
    let response = match path {
        [.., "myself"] => Response::status(401),
        [.., "jql"] => ok(&json!({"issues": [], "isLast": true})),
        // Confluence is not known to send the header.
        [.., "user", "current"] => return ok(&json!({"type": "anonymous"})),
        [.., "tasks"] => return ok(&json!({"results": []})),
        _ => Response::status(404),
    };
    response.header("x-seraph-loginreason", "AUTHENTICATED_FAILED")
}

fn ok(body: &Value) -> Response {
    Response::ok(body.to_string())
}

fn document(text: &str) -> Value {
    json!({"type": "doc", "version": 1, "content": [{"type": "paragraph", "content": [{"type": "text", "text": text}]}]})
}

/// As far as paragraphs and code go.
fn validated(document: &Value) -> Result<Value, Refusal> {
    let is_text =
        |it: &Value| it["type"] == "text" && it["text"].as_str().is_some_and(|it| !it.is_empty());
    let is_block = |it: &Value| {
        (it["type"] == "paragraph" || it["type"] == "codeBlock")
            && it["content"]
                .as_array()
                .is_some_and(|it| it.iter().all(is_text))
    };
    let is_valid = document["type"] == "doc"
        && document["version"] == 1
        && document["content"]
            .as_array()
            .is_some_and(|it| it.iter().all(is_block))
        && document.to_string().chars().count() <= 32_767;
    is_valid
        .then(|| document.clone())
        .ok_or((400, "The value must be an Atlassian Document."))
}
