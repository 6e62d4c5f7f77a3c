//! Requests to one Atlassian site, as one account.

use std::io::Read;
use std::thread::sleep;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bumpgate_host::Network;
use bumpgate_host::grants::Reach;
use bumpgate_host::http::{self, Addresses, Answer, Limits, Method};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use crate::{Error, JiraSettings};

/// Chains of pages have been seen to go on for ever.
pub(crate) const MAX_PAGES: usize = 100;
const ATTEMPTS: u32 = 3;
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const PATIENCE: Duration = Duration::from_mins(1);
const MAX_REPLY_BYTES: u64 = 32 << 20;
const MAX_MESSAGE_CHARS: usize = 300;

#[derive(Clone)]
pub(crate) struct Site {
    pub(crate) url: Url,
    token: String,
    login: String,
    network: Network,
    limits: Limits,
}

pub(crate) struct Reply {
    request: String,
    body: Value,
    /// The `Link` header.
    pub(crate) link: Option<String>,
}

impl Reply {
    pub(crate) fn json<T: DeserializeOwned>(&self) -> Result<T, Error> {
        T::deserialize(&self.body)
            .map_err(|_| self.unreadable("it has another shape than is documented"))
    }

    pub(crate) fn unreadable(&self, reason: &str) -> Error {
        Error::Unreadable {
            request: self.request.clone(),
            reason: reason.to_owned(),
        }
    }
}

impl Site {
    pub(crate) fn new(
        settings: &JiraSettings,
        reach: &Reach,
        network: Network,
    ) -> Result<Self, Error> {
        let url = settings.url.0.clone();
        let addresses = match reach.admit_network() {
            Ok(()) => Addresses::Any,
            Err(_) if url.scheme() == "https" => Addresses::Public,
            Err(reason) => {
                let address = url.to_string();
                return Err(Error::Unencrypted { address, reason });
            }
        };
        let token = settings.token.resolve(reach).map_err(Error::Token)?;
        Ok(Self {
            login: BASE64_STANDARD.encode(format!("{}:{token}", settings.email)),
            url,
            token,
            network,
            limits: Limits {
                addresses,
                silence: PATIENCE,
                total: None,
            },
        })
    }

    pub(crate) fn get(&self, path: &str) -> Result<Reply, Error> {
        self.call(&Method::GET, path, None)
    }

    /// `path` starts below the site's address, and holds no outside text but its own links.
    pub(crate) fn call(
        &self,
        method: &Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Reply, Error> {
        let url = self
            .url
            .join(&format!("./{path}"))
            .unwrap_or_else(|_| self.url.clone());
        let request = format!(
            "{method} {}{}",
            url.origin().ascii_serialization(),
            url.path()
        );
        let headers = [
            ("authorization", format!("Basic {}", self.login)),
            ("accept", "application/json".to_owned()),
            ("content-type", "application/json".to_owned()),
        ];
        let headers = headers.map(|(name, value)| (name.to_owned(), value));
        let body = body.map(Value::to_string);
        let mut attempt = 1;
        loop {
            let bytes = body.as_deref().map(str::as_bytes);
            let answer = http::send_once(self.network, method, &url, &headers, bytes, self.limits)?;
            let pause = answer
                .retry_after()
                .unwrap_or(Duration::from_secs(attempt.into()));
            if answer.status != 429 || attempt == ATTEMPTS || pause > LONGEST_PAUSE {
                return self.read(request, answer);
            }
            sleep(pause);
            attempt += 1;
        }
    }

    pub(crate) fn anonymous(&self) -> Error {
        Error::Anonymous {
            host: self.url.authority().to_owned(),
        }
    }

    fn read(&self, request: String, mut answer: Answer) -> Result<Reply, Error> {
        // A bad token may get 200 and an empty list, or 404, with only this to tell.
        let reason = answer.header("x-seraph-loginreason");
        if answer.status == 401 || reason.is_some_and(|it| it.contains("AUTHENTICAT")) {
            return Err(self.anonymous());
        }
        let mut bytes = Vec::new();
        let read = (&mut answer.body)
            .take(MAX_REPLY_BYTES)
            .read_to_end(&mut bytes);
        let parsed = serde_json::from_slice::<Value>(&bytes);
        if !(200..300).contains(&answer.status) {
            let body = parsed.unwrap_or_default();
            let parts = ["errorMessages", "errors", "message"].map(|it| &body[it]);
            let parts = parts.iter().map(ToString::to_string);
            let parts: Vec<_> = parts
                .filter(|it| !["null", "[]", "{}"].contains(&&**it))
                .collect();
            let message = parts
                .join(" ")
                .replace(&self.token, "***")
                .replace(&self.login, "***");
            return Err(Error::Rejected {
                request,
                code: answer.status,
                message: format!("{message:.MAX_MESSAGE_CHARS$}"),
            });
        }
        let is_whole = read.is_ok() && (parsed.is_ok() || bytes.is_empty());
        let reply = Reply {
            request,
            body: parsed.unwrap_or_default(),
            link: answer.header("link").map(str::to_owned),
        };
        if is_whole {
            Ok(reply)
        } else {
            Err(reply.unreadable("it is cut short, or is not JSON"))
        }
    }
}
