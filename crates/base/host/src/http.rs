//! HTTP, within what the [`Network`] setting allows.

mod credential;
mod error;
mod guard;
mod once;
mod rate_limit;
mod transport;

use std::io::{self, Read, Seek};
use std::time::{Duration, Instant};

use jiff::fmt::rfc2822::DateTimeParser;
use serde::{Deserialize, Serialize};
pub use ureq::http::Method;
use ureq::http::{self, StatusCode, header};
use url::Url;

pub use self::credential::Credential;
use self::credential::strip_credential;
use self::error::retry_after;
pub use self::error::{Error, Failure};
pub use self::guard::{Addresses, is_public};
pub use self::once::{Answer, send_once};
pub use self::rate_limit::RateLimit;
pub use self::transport::Limits;
use self::transport::{SILENCE_TIMEOUT, run};
use crate::Network;

const ATTEMPTS: u32 = 3;
const MAX_REDIRECTS: usize = 10;

/// What a server said of a body, to ask later whether it has changed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Validator {
    etag: Option<String>,
    last_modified: Option<String>,
}

impl Validator {
    pub fn last_modified(&self) -> Option<jiff::Timestamp> {
        let text = self.last_modified.as_ref()?;
        DateTimeParser::new().parse_timestamp(text).ok()
    }
}

#[derive(Debug)]
pub struct Reply<Body> {
    /// Where the redirects ended, which relative links in the body start from.
    pub url: Url,
    pub content_type: Option<String>,
    /// The `Link` header, which names the next page of a list.
    pub link: Option<String>,
    pub validator: Validator,
    pub body: Body,
}

/// One request that is safe to repeat.
#[derive(Clone, Debug)]
pub struct Request {
    network: Network,
    to_registry: bool,
    url: Url,
    credential: Option<Credential>,
    headers: Vec<(header::HeaderName, String)>,
    json: Option<Vec<u8>>,
    is_head: bool,
    addresses: Addresses,
    deadline: Option<Instant>,
}

impl Request {
    /// A `GET` from a service, where [`Network::allows_service`] permits.
    pub fn service(network: Network, mut url: Url) -> Self {
        let credential = Credential::in_url(&url);
        strip_credential(&mut url);
        Self {
            network,
            to_registry: false,
            url,
            credential,
            headers: Vec::new(),
            json: None,
            is_head: false,
            addresses: Addresses::Any,
            deadline: None,
        }
    }

    /// A `GET` from a package registry, which only `--offline` forbids.
    pub fn registry(network: Network, url: Url) -> Self {
        Self {
            to_registry: true,
            ..Self::service(network, url)
        }
    }

    /// Sent to the origin of this request's address and to no other.
    pub fn credential(mut self, credential: impl Into<Option<Credential>>) -> Self {
        self.credential = credential.into().or(self.credential);
        self
    }

    /// It holds for every redirect too.
    pub fn only_to(self, addresses: Addresses) -> Self {
        Self { addresses, ..self }
    }

    /// All its attempts, redirects and reading must end this long from now.
    pub fn within(self, time: Duration) -> Self {
        let deadline = Some(Instant::now() + time);
        Self { deadline, ..self }
    }

    pub fn accept(mut self, media_type: &str) -> Self {
        self.headers.push((header::ACCEPT, media_type.to_owned()));
        self
    }

    /// The body may then arrive compressed, and is handed over as it arrives.
    pub fn accept_gzip(mut self) -> Self {
        self.headers
            .push((header::ACCEPT_ENCODING, "gzip".to_owned()));
        self
    }

    /// Ends in [`Failure::Unchanged`] when the body is still the one that `validator` came with.
    pub fn unless_unchanged(mut self, validator: &Validator) -> Self {
        for (name, value) in [
            (header::IF_NONE_MATCH, &validator.etag),
            (header::IF_MODIFIED_SINCE, &validator.last_modified),
        ] {
            self.headers.extend(value.clone().map(|it| (name, it)));
        }
        self
    }

    /// Makes it a `POST`, for a query that changes nothing on the server.
    pub fn query_json(mut self, body: &serde_json::Value) -> Self {
        self.json = Some(body.to_string().into_bytes());
        let content_type = (header::CONTENT_TYPE, "application/json".to_owned());
        self.headers.push(content_type);
        self
    }

    /// The whole body, of at most `limit` bytes.
    pub fn bytes(&self, limit: u64) -> Result<Reply<Vec<u8>>, Error> {
        self.read(limit, |body| {
            let mut bytes = Vec::new();
            body.read_to_end(&mut bytes).map(|_| bytes)
        })
    }

    /// Where its redirects end, whether or not anything answers there. No body is read.
    pub fn destination(mut self) -> Result<Url, Failure> {
        let mut url = self.url.clone();
        self.is_head = true;
        let mut status = self.follow(&mut url).map(|it| it.status().as_u16());
        if matches!(status, Ok(405 | 501)) {
            self.is_head = false;
            status = self.follow(&mut url).map(|it| it.status().as_u16());
        }
        match status {
            Err(failure @ (Failure::NotPublic | Failure::Redirect(_))) => Err(failure),
            _ => Ok(url),
        }
    }

    /// Streams the body over the content of `file`, and gives its length.
    pub fn save(&self, mut file: &std::fs::File, limit: u64) -> Result<Reply<u64>, Error> {
        self.read(limit, |body| {
            file.set_len(0)?;
            file.rewind()?;
            let length = io::copy(body, &mut file)?;
            file.rewind().map(|()| length)
        })
    }

    /// Hands the body to `consume`, which may stop early, and starts again after a broken transfer.
    pub fn read<Body>(
        &self,
        limit: u64,
        mut consume: impl FnMut(&mut dyn Read) -> io::Result<Body>,
    ) -> Result<Reply<Body>, Error> {
        let mut attempt = 1;
        loop {
            let mut url = self.url.clone();
            let failure = match self.attempt(&mut url, limit, &mut consume) {
                Ok(reply) => return Ok(reply),
                Err(_) if self.time_left() == Some(Duration::ZERO) => Failure::TooSlow,
                Err(failure) => failure,
            };
            let is_in_time = |pause: &Duration| self.time_left().is_none_or(|left| *pause < left);
            let pause = failure.pause(attempt).filter(is_in_time);
            let Some(pause) = pause.filter(|_| attempt < ATTEMPTS) else {
                RateLimit::note(&failure);
                let address = url[..url::Position::AfterPath].to_owned();
                return Err(Error { address, failure });
            };
            std::thread::sleep(pause);
            attempt += 1;
        }
    }

    fn time_left(&self) -> Option<Duration> {
        Some(self.deadline?.saturating_duration_since(Instant::now()))
    }

    fn attempt<Body>(
        &self,
        url: &mut Url,
        limit: u64,
        consume: &mut impl FnMut(&mut dyn Read) -> io::Result<Body>,
    ) -> Result<Reply<Body>, Failure> {
        let (head, body) = self.follow(url)?.into_parts();
        let text = |name| Some(head.headers.get(name)?.to_str().ok()?.to_owned());
        match head.status {
            StatusCode::OK => {}
            StatusCode::NOT_MODIFIED => return Err(Failure::Unchanged),
            status => {
                return Err(Failure::Status {
                    code: status.as_u16(),
                    retry_after: text(header::RETRY_AFTER).and_then(|it| retry_after(&it)),
                    challenge: text(header::WWW_AUTHENTICATE),
                });
            }
        }
        if body.content_length().is_some_and(|length| length > limit) {
            return Err(Failure::TooLarge(limit));
        }
        let mut reader = body.into_reader().take(limit.saturating_add(1));
        let body = consume(&mut reader);
        if reader.limit() == 0 {
            return Err(Failure::TooLarge(limit));
        }
        Ok(Reply {
            url: url.clone(),
            content_type: text(header::CONTENT_TYPE),
            link: text(header::LINK),
            validator: Validator {
                etag: text(header::ETAG),
                last_modified: text(header::LAST_MODIFIED),
            },
            body: body?,
        })
    }

    /// Follows redirects itself, so that every hop meets the same rules as the first.
    fn follow(&self, url: &mut Url) -> Result<http::Response<ureq::Body>, Failure> {
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send(url)?;
            if !matches!(response.status().as_u16(), 301..=303 | 307 | 308) {
                return Ok(response);
            }
            let location = response.headers().get(header::LOCATION);
            *url = next_hop(url, location.and_then(|it| it.to_str().ok()))?;
        }
        Err(Failure::Redirect("it redirects too many times"))
    }

    fn send(&self, url: &Url) -> Result<http::Response<ureq::Body>, Failure> {
        let registry_allowed = self.to_registry && self.network != Network::Offline;
        if !registry_allowed && !self.network.allows_service(url) {
            return Err(Failure::Forbidden(self.network));
        }
        let mut request = http::Request::builder().uri(&url[..url::Position::AfterQuery]);
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        if let Some(credential) = &self.credential
            && url.origin() == self.url.origin()
        {
            request = request.header(header::AUTHORIZATION, credential.header());
        }
        let limits = Limits {
            addresses: self.addresses,
            silence: SILENCE_TIMEOUT,
            total: self.time_left(),
        };
        Ok(match &self.json {
            Some(json) => run(url, request.method(Method::POST).body(&json[..]), limits),
            None if self.is_head => run(url, request.method(Method::HEAD).body(()), limits),
            None => run(url, request.body(()), limits),
        }?)
    }
}

fn next_hop(url: &Url, location: Option<&str>) -> Result<Url, Failure> {
    let next = location.and_then(|it| url.join(it).ok());
    let next = next.filter(|it| matches!(it.scheme(), "http" | "https"));
    let mut next = next.ok_or(Failure::Redirect("it redirects to no valid address"))?;
    if url.scheme() == "https" && next.scheme() != "https" {
        return Err(Failure::Redirect("it redirects away from HTTPS"));
    }
    strip_credential(&mut next);
    Ok(next)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_redirect_never_leaves_https() {
        let start = "https://a.example/start".parse().unwrap();
        let next = |location| next_hop(&start, Some(location)).ok().map(String::from);
        assert_eq!(next("//me:word@b.example/").unwrap(), "https://b.example/");
        assert_eq!(next("http://a.example/start"), None);
    }
}
