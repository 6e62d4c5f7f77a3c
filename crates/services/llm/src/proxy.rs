//! Listens on a Unix socket, adds the key, and passes requests on to one endpoint.

use std::io::{self, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, SystemTime};

use bumpgate_host::Scratch;
use bumpgate_host::http::{Answer, Limits, Method, send_once};
use serde_json::json;

use crate::budget::{self, Budget};
use crate::request::{Denial, Request};
use crate::{Endpoint, Protocol};

const WORKERS: usize = 4;
const CLIENT_PATIENCE: Duration = Duration::from_secs(30);
/// A model that does not stream is silent until it has finished.
const MODEL_PATIENCE: Duration = Duration::from_mins(10);
const MAX_REPLY_BYTES: u64 = 64 << 20;
const MAX_ERROR_BYTES: u64 = 64 << 10;
/// The status of a request that the cap does not cover. Clients do not repeat it.
const OVER_CAP: u16 = 402;
const OVER_QUOTA: u16 = 429;
/// Where the endpoint does not say when its quota comes back.
const USUAL_REST: Duration = Duration::from_mins(15);

/// It stops when it is dropped.
pub struct Proxy {
    shared: Arc<Shared>,
    socket: PathBuf,
    _directory: Scratch,
}

struct Shared {
    endpoint: Endpoint,
    budget: Budget,
    trouble: Mutex<Option<String>>,
    quota_returns: Mutex<Option<SystemTime>>,
    is_stopped: AtomicBool,
}

impl Proxy {
    /// `cap` is the number of tokens, read and written, that all its requests may use.
    pub fn start(endpoint: Endpoint, cap: u64) -> io::Result<Self> {
        let directory = Scratch::new()?;
        let socket = directory.path().join("model");
        let listener = UnixListener::bind(&socket)?;
        let shared = Arc::new(Shared {
            endpoint,
            budget: Budget::new(cap),
            trouble: Mutex::default(),
            quota_returns: Mutex::default(),
            is_stopped: AtomicBool::new(false),
        });
        for _ in 0..WORKERS {
            let (listener, shared) = (listener.try_clone()?, Arc::clone(&shared));
            thread::spawn(move || {
                let clients = listener.incoming().flatten();
                for client in clients.take_while(|_| !shared.is_stopped.load(Ordering::Acquire)) {
                    // A client may hang up at any point.
                    let _ = shared.serve(&client);
                }
            });
        }
        Ok(Self {
            shared,
            socket,
            _directory: directory,
        })
    }

    /// Its routes start with `/v1/`, whatever the endpoint's do.
    pub fn socket(&self) -> &Path {
        &self.socket
    }

    pub fn protocol(&self) -> Protocol {
        self.shared.endpoint.protocol
    }

    pub fn tokens_spent(&self) -> u64 {
        self.shared.budget.spent()
    }

    pub(crate) fn tokens_left(&self) -> u64 {
        self.shared.budget.cap.saturating_sub(self.tokens_spent())
    }

    /// When to ask again, if the endpoint's last answer was that its quota is used up.
    pub fn quota_returns(&self) -> Option<SystemTime> {
        *(self.shared.quota_returns.lock()).unwrap_or_else(PoisonError::into_inner)
    }

    /// Why the last request to the model failed, if it did. It never holds the key.
    pub fn take_trouble(&self) -> Option<String> {
        let trouble = self.shared.trouble.lock();
        trouble.unwrap_or_else(PoisonError::into_inner).take()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.shared.is_stopped.store(true, Ordering::Release);
        for _ in 0..WORKERS {
            let _ = UnixStream::connect(&self.socket);
        }
    }
}

impl Shared {
    fn serve(&self, mut client: &UnixStream) -> io::Result<()> {
        client.set_read_timeout(Some(CLIENT_PATIENCE))?;
        client.set_write_timeout(Some(CLIENT_PATIENCE))?;
        let request = Request::read(&mut BufReader::new(client), self.endpoint.protocol);
        let (mut answer, reserved) = match request.and_then(|it| self.pass_on(it)) {
            Ok(answered) => answered,
            Err((status, reason)) => {
                // Agents probe for routes that they can do without.
                if status != 404 {
                    self.note(Some(reason.clone()));
                }
                let error = json!({ "type": "error", "error": { "type": "proxy_error", "message": reason } });
                let kind = [("content-type".to_owned(), "application/json".to_owned())];
                return write!(client, "{}{error}", head(status, &kind));
            }
        };
        *(self.quota_returns.lock()).unwrap_or_else(PoisonError::into_inner) =
            (answer.status == OVER_QUOTA).then(|| SystemTime::now() + rest(&answer.headers));
        if !(200..300).contains(&answer.status) {
            self.budget.settle(reserved, 0);
            let mut body = Vec::new();
            answer.body.take(MAX_ERROR_BYTES).read_to_end(&mut body)?;
            let body = self.endpoint.without_key(&String::from_utf8_lossy(&body));
            self.note(Some(format!(
                "the endpoint answered {}: {body}",
                answer.status
            )));
            return write!(client, "{}{body}", head(answer.status, &answer.headers));
        }
        self.note(None);
        client.write_all(head(answer.status, &answer.headers).as_bytes())?;
        let (mut reply, mut chunk) = (Vec::new(), [0; 8192]);
        let mut body = answer.body.by_ref().take(MAX_REPLY_BYTES);
        // A reply that breaks off, or names no cost, keeps its whole reservation.
        while let length @ 1.. = body.read(&mut chunk)? {
            reply.extend_from_slice(&chunk[..length]);
            client.write_all(&chunk[..length])?;
        }
        let cost = budget::usage(&reply).filter(|_| reserved > 0);
        self.budget.settle(reserved, cost.unwrap_or(reserved));
        Ok(())
    }

    /// With the tokens that are reserved for the request.
    fn pass_on(&self, mut request: Request) -> Result<(Answer, u64), Denial> {
        // What is sent is what was judged, even if the client repeated a key.
        let body = request.json.to_string();
        let reserved = if request.route.ends_with("count_tokens") {
            Some(0)
        } else {
            self.budget.reserve(body.len(), &request.json)
        };
        let reserved = reserved.ok_or_else(|| {
            let (cap, spent) = (self.budget.cap, self.budget.spent());
            let reason =
                format!("the next request could pass the cap of {cap} tokens; {spent} are spent");
            (OVER_CAP, reason)
        })?;
        request.headers.extend(self.endpoint.key_header());
        let (network, url) = (self.endpoint.network, self.endpoint.url(request.route));
        let answer = send_once(
            network,
            &Method::POST,
            &url,
            &request.headers,
            Some(body.as_bytes()),
            Limits {
                addresses: self.endpoint.addresses,
                ..MODEL_PATIENCE.into()
            },
        );
        let answer = answer.map_err(|error| (502, format!("cannot reach {error}")))?;
        Ok((answer, reserved))
    }

    fn note(&self, trouble: Option<String>) {
        *self.trouble.lock().unwrap_or_else(PoisonError::into_inner) = trouble;
    }
}

fn rest(headers: &[(String, String)]) -> Duration {
    let named = headers.iter().find(|it| it.0 == "retry-after");
    let seconds = named.and_then(|it| it.1.trim().parse::<u32>().ok());
    seconds.map_or(USUAL_REST, |it| Duration::from_secs(it.into()))
}

/// The body ends where the connection does, so that a stream needs no framing.
fn head(status: u16, headers: &[(String, String)]) -> String {
    let kept = headers
        .iter()
        .filter(|it| matches!(&*it.0, "content-type" | "retry-after"));
    let lines = kept.flat_map(|(name, value)| [name, ": ", value, "\r\n"]);
    let lines: String = lines.collect();
    format!("HTTP/1.1 {status} \r\n{lines}connection: close\r\n\r\n")
}
