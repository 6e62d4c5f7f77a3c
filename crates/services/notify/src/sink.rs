use std::io::{self, Read};
use std::path::PathBuf;
use std::thread::sleep;
use std::time::Duration;

use bumpgate_host::Network;
use bumpgate_host::http::{Addresses, Failure, Limits, Method, send_once};
use serde_json::Value;
use url::Url;

use crate::{Format, MIN_PART_BYTES, Message, Service, parts};

const ATTEMPTS: u32 = 3;
const TIMEOUT: Duration = Duration::from_secs(30);
const USUAL_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const MAX_REPLY_BYTES: u64 = 4096;
/// How a connector for Teams reports a failure, with status 200.
const TEAMS_FAILURE: &str = "returned HTTP error";

/// It has no `Debug`, since a webhook's address is its credential.
pub enum Sink {
    Hook(Hook),
    File(Format, PathBuf),
}

pub struct Hook {
    pub service: Service,
    pub url: String,
    /// For a server that takes less than the service's usual limit.
    pub max_bytes: Option<usize>,
    pub network: Network,
    pub addresses: Addresses,
}

/// One request or write.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    /// Counted from 1.
    pub number: usize,
    pub body: String,
    /// The same each time that this part is made. It changes with the limit that the parts follow.
    pub key: String,
}

/// It never holds a webhook's address.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the webhook is not an http or https address")]
    NotAnAddress,
    #[error(transparent)]
    Unreachable(Failure),
    #[error("the service answered {status}: {reply}")]
    Refused { status: u16, reply: String },
    #[error(transparent)]
    File(#[from] io::Error),
}

impl Sink {
    pub fn parts(&self, message: &Message) -> Vec<Part> {
        let (bodies, limit) = match self {
            Self::File(format, _) => (vec![format.section(message)], 0),
            Self::Hook(hook) => {
                let usual = hook.service.limit();
                let limit = hook.max_bytes.unwrap_or(usual).clamp(MIN_PART_BYTES, usual);
                (parts::bodies(message, hook.service, limit), limit)
            }
        };
        let id = message.id.escape_default();
        let part = |(body, number)| Part {
            number,
            body,
            key: format!("{id}/{limit}/{number}"),
        };
        bodies.into_iter().zip(1..).map(part).collect()
    }

    /// After an error, the part may or may not have arrived.
    pub fn send(&self, part: &Part) -> Result<(), Error> {
        match self {
            Self::File(format, path) => Ok(format.add(path, &part.body)?),
            Self::Hook(hook) => hook.post(part),
        }
    }
}

impl Hook {
    /// Only a 429 is tried again, since only that says that nothing was posted.
    fn post(&self, part: &Part) -> Result<(), Error> {
        let url = self.address().ok_or(Error::NotAnAddress)?;
        let headers = [
            ("content-type".to_owned(), "application/json".to_owned()),
            ("idempotency-key".to_owned(), part.key.clone()),
        ];
        let limits = Limits {
            addresses: self.addresses,
            silence: TIMEOUT,
            total: Some(TIMEOUT),
        };
        if part.number > 1 {
            sleep(self.service.pause());
        }
        let (body, mut attempt) = (Some(part.body.as_bytes()), 1);
        loop {
            let answer = send_once(self.network, &Method::POST, &url, &headers, body, limits);
            let answer = answer.map_err(|it| Error::Unreachable(it.failure))?;
            let (status, asked, mut reply) = (answer.status, answer.retry_after(), Vec::new());
            // The status has already said what became of the part.
            let _ = answer.body.take(MAX_REPLY_BYTES).read_to_end(&mut reply);
            let reply = String::from_utf8_lossy(&reply);
            let is_disowned = self.service == Service::Teams && reply.contains(TEAMS_FAILURE);
            if (200..300).contains(&status) && !is_disowned {
                return Ok(());
            }
            let pause = pause_in(&reply).or(asked).unwrap_or(USUAL_PAUSE);
            if status != 429 || attempt == ATTEMPTS || pause > LONGEST_PAUSE {
                let reply = format!("{:.200}", without_secrets(reply.trim(), &url));
                return Err(Error::Refused { status, reply });
            }
            sleep(pause);
            attempt += 1;
        }
    }

    fn address(&self) -> Option<Url> {
        let mut url = Url::parse(&self.url).ok()?;
        // Without it, Discord answers before it knows whether it will keep the message.
        if self.service == Service::Discord && url.query_pairs().all(|it| it.0 != "wait") {
            url.query_pairs_mut().append_pair("wait", "true");
        }
        matches!(url.scheme(), "http" | "https").then_some(url)
    }
}

/// Discord gives it in the body, in fractions of a second.
fn pause_in(reply: &str) -> Option<Duration> {
    let seconds = serde_json::from_str::<Value>(reply).ok()?["retry_after"].as_f64()?;
    Duration::try_from_secs_f64(seconds).ok()
}

/// A service may quote the address that it refuses.
fn without_secrets(reply: &str, url: &Url) -> String {
    const SHORTEST_TOKEN: usize = 8;
    let pieces = url[url::Position::BeforePath..].split(['/', '?', '&', '=']);
    let tokens = pieces.filter(|it| it.len() >= SHORTEST_TOKEN);
    tokens.fold(reply.to_owned(), |reply, token| reply.replace(token, "…"))
}
