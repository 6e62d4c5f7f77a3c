//! A request that costs or changes something, and so is neither repeated nor redirected.

use std::io::Read;
use std::time::Duration;

use ureq::http::{self, Method};
use url::Url;

use super::{Addresses, Error, Failure, Limits, retry_after, run};
use crate::Network;

/// Whatever the server answered, with the body still to be read.
pub struct Answer {
    pub status: u16,
    /// With lower-case names.
    pub headers: Vec<(String, String)>,
    pub body: Box<dyn Read + Send>,
}

impl Answer {
    /// `name` is in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(it, _)| it == name);
        found.map(|(_, value)| value.as_str())
    }

    pub fn retry_after(&self) -> Option<Duration> {
        retry_after(self.header("retry-after")?)
    }
}

/// Only how long the service may stay silent.
impl From<Duration> for Limits {
    fn from(silence: Duration) -> Self {
        Self {
            addresses: Addresses::Any,
            silence,
            total: None,
        }
    }
}

pub fn send_once(
    network: Network,
    method: &Method,
    url: &Url,
    headers: &[(String, String)],
    body: Option<&[u8]>,
    limits: impl Into<Limits>,
) -> Result<Answer, Error> {
    let failed = |failure| Error {
        address: url.origin().ascii_serialization() + url.path(),
        failure,
    };
    if !network.allows_service(url) {
        return Err(failed(Failure::Forbidden(network)));
    }
    let mut request = http::Request::builder()
        .method(method)
        .uri(&url[..url::Position::AfterQuery]);
    for (name, value) in headers {
        request = request.header(name, value);
    }
    let response = match body {
        Some(body) => run(url, request.body(body), limits.into()),
        None => run(url, request.body(()), limits.into()),
    };
    let (head, body) = response.map_err(|error| failed(error.into()))?.into_parts();
    let headers = head.headers.iter();
    Ok(Answer {
        status: head.status.as_u16(),
        headers: headers
            .filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.to_owned())))
            .collect(),
        body: Box::new(body.into_reader()),
    })
}
