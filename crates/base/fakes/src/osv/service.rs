//! OSV's API under `/v1` and its export under `/export`.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::{Advisory, archive};
use crate::http::{Request, Response, Server};

const ECOSYSTEMS: [&str; 8] = [
    "npm",
    "PyPI",
    "crates.io",
    "Go",
    "Maven",
    "RubyGems",
    "Packagist",
    "GitHub Actions",
];
const MAX_BATCH: usize = 1000;
const PAGE: usize = 2;

/// A way to go wrong, for every request whose path ends as given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Status(u16),
    /// The connection ends halfway through the declared length.
    HangUp,
    /// Half of the body, with nothing to say that there was more.
    HalfBody,
    /// A well-formed reply of the API that lacks its last item.
    ShortList,
    /// The first page ran out of time: it has a token and no record.
    EmptyFirstPage,
}

#[derive(Debug, Default)]
struct State {
    advisories: Vec<Advisory>,
    fault: Option<(&'static str, Fault)>,
}

#[derive(Debug)]
pub struct Osv {
    pub server: Server,
    state: Arc<Mutex<State>>,
}

impl Osv {
    pub fn start(advisories: &[Advisory]) -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let server = Server::start(move |request| shared.lock().unwrap().answer(request));
        let osv = Self { server, state };
        osv.publish(advisories);
        osv
    }

    /// Replaces all that it holds.
    pub fn publish(&self, advisories: &[Advisory]) {
        self.state.lock().unwrap().advisories = advisories.to_vec();
    }

    pub fn fail(&self, path_end: &'static str, fault: Fault) {
        self.state.lock().unwrap().fault = Some((path_end, fault));
    }
}

impl State {
    fn answer(&self, request: &Request) -> Response {
        let fault = self.fault.filter(|it| request.path.ends_with(it.0));
        let fault = fault.map(|it| it.1);
        let parts: Vec<_> = request.path.split('/').skip(1).collect();
        let response = match (request.method.as_str(), parts.as_slice()) {
            ("POST", ["v1", method]) => match self.api(method, &request.body, fault) {
                Some(reply) => Response::ok(reply.to_string()),
                None => Response::status(400),
            },
            ("GET", ["v1", "vulns", id]) => {
                match self.advisories.iter().find(|it| it.id() == *id) {
                    Some(advisory) => Response::ok(advisory.0.to_string()),
                    None => Response::status(404),
                }
            }
            ("GET", ["export", ecosystem, file]) => self.export(ecosystem, file, request),
            _ => Response::status(404),
        };
        match fault {
            Some(Fault::Status(code)) => Response::status(code).header("retry-after", "0"),
            Some(Fault::HangUp) => response.cut_short(),
            Some(Fault::HalfBody) => response.cut_short().without_length(),
            _ => response,
        }
    }

    /// `None` for a request that the service rejects. One bad query fails its whole batch.
    fn api(&self, method: &str, body: &str, fault: Option<Fault>) -> Option<Value> {
        let body: Value = serde_json::from_str(body).ok()?;
        let (mut reply, list) = match method {
            "query" => (self.page(&body, fault, |it| it.0.clone())?, "vulns"),
            "querybatch" => {
                let queries = body["queries"]
                    .as_array()
                    .filter(|it| it.len() <= MAX_BATCH)?;
                let brief = |it: &Advisory| json!({ "id": it.id(), "modified": it.0["modified"] });
                let results = queries.iter().map(|query| self.page(query, fault, brief));
                (
                    json!({ "results": results.collect::<Option<Vec<_>>>()? }),
                    "results",
                )
            }
            _ => return None,
        };
        if fault == Some(Fault::ShortList) {
            reply
                .get_mut(list)
                .and_then(Value::as_array_mut)
                .map(Vec::pop);
        }
        Some(reply)
    }

    /// A query with a version finds nothing, as it does for one that the service cannot parse.
    fn page(
        &self,
        query: &Value,
        fault: Option<Fault>,
        show: fn(&Advisory) -> Value,
    ) -> Option<Value> {
        let ecosystem = query["package"]["ecosystem"].as_str();
        let ecosystem = ecosystem.filter(|it| ECOSYSTEMS.contains(it))?;
        let package = (ecosystem, query["package"]["name"].as_str()?);
        let start = match query["page_token"].as_str() {
            None if fault == Some(Fault::EmptyFirstPage) => {
                return Some(json!({ "next_page_token": format!("{} 0", package.1) }));
            }
            None => 0,
            Some(token) => token.strip_prefix(package.1)?.trim().parse().ok()?,
        };
        let mut found = (self.advisories.iter())
            .filter(|it| it.0["withdrawn"].is_null() && query["version"].is_null())
            .filter(|it| it.packages().any(|named| named == package))
            .skip(start);
        let mut page = json!({});
        let vulns: Vec<_> = found.by_ref().take(PAGE).map(show).collect();
        if !vulns.is_empty() {
            page["vulns"] = vulns.into();
        }
        if found.next().is_some() {
            page["next_page_token"] = format!("{} {}", package.1, start + PAGE).into();
        }
        Some(page)
    }

    fn export(&self, ecosystem: &str, file: &str, request: &Request) -> Response {
        let own = self.advisories.iter();
        let mut own = own.filter(|it| it.packages().any(|named| named.0 == ecosystem));
        let body = match file {
            "all.zip" => archive(own),
            "modified_id.csv" => {
                let line =
                    |it: &Advisory| format!("{},{}\n", it.0["modified"].as_str().unwrap(), it.id());
                let mut lines: Vec<_> = own.map(line).collect();
                lines.sort_by(|a, b| b.cmp(a));
                lines.concat().into()
            }
            _ => match own.find(|it| file.strip_suffix(".json") == Some(it.id())) {
                Some(advisory) => advisory.0.to_string().into(),
                None => return Response::status(404),
            },
        };
        let mut hasher = DefaultHasher::new();
        body.hash(&mut hasher);
        let tag = format!("\"{:x}\"", hasher.finish());
        if request.headers.get("if-none-match") == Some(&tag) {
            return Response::status(304);
        }
        Response::ok(body).header("etag", tag)
    }
}
