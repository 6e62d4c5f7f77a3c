//! Why a request failed, and when to try it again.

use std::io;
use std::time::Duration;

use jiff::fmt::rfc2822::DateTimeParser;

use crate::{Network, clock};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// A server that asks for a longer pause is reported instead of waited for.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

#[derive(Debug, thiserror::Error)]
#[error("{address}: {failure}")]
pub struct Error {
    /// Without its credentials and query, so that it is safe to print.
    pub address: String,
    pub failure: Failure,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0} does not allow this connection")]
    Forbidden(Network),
    /// Only under [`super::Addresses::Public`].
    #[error("its address is private, loopback or link-local")]
    NotPublic,
    /// Only after [`super::Request::within`].
    #[error("the reply did not end in the time allowed")]
    TooSlow,
    /// Only after [`super::Request::unless_unchanged`].
    #[error("it has not changed")]
    Unchanged,
    #[error("the server answered {code}")]
    Status {
        code: u16,
        retry_after: Option<Duration>,
        /// The `WWW-Authenticate` header.
        challenge: Option<String>,
    },
    #[error("the reply is larger than the limit of {0} bytes")]
    TooLarge(u64),
    #[error("{0}")]
    Redirect(&'static str),
    #[error("{0}")]
    Connection(String),
    #[error("the transfer broke off: {0}")]
    Interrupted(#[from] io::Error),
}

impl Error {
    pub fn is_not_found(&self) -> bool {
        matches!(
            self.failure,
            Failure::Status {
                code: 404 | 410,
                ..
            }
        )
    }

    pub fn is_unchanged(&self) -> bool {
        matches!(self.failure, Failure::Unchanged)
    }
}

impl Failure {
    /// How long to wait before another attempt, if one could help.
    pub(super) fn pause(&self, attempt: u32) -> Option<Duration> {
        let backoff = FIRST_PAUSE * 4_u32.pow(attempt - 1);
        match self {
            Self::Status {
                code: 429 | 500 | 502..=504,
                retry_after,
                ..
            } => Some(retry_after.unwrap_or(backoff)).filter(|pause| *pause <= LONGEST_PAUSE),
            Self::Interrupted(_) => Some(backoff),
            _ => None,
        }
    }
}

impl From<ureq::Error> for Failure {
    fn from(error: ureq::Error) -> Self {
        use io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
        match error {
            ureq::Error::Io(error) => match error.kind() {
                BrokenPipe | ConnectionReset | UnexpectedEof => Self::Interrupted(error),
                _ => Self::Connection(error.to_string()),
            },
            ureq::Error::Timeout(ureq::Timeout::Resolve) => Self::Interrupted(io::Error::new(
                io::ErrorKind::TimedOut,
                "the name did not resolve in time",
            )),
            ureq::Error::Other(error) => match error.downcast() {
                Ok(failure) => *failure,
                Err(error) => Self::Connection(error.to_string()),
            },
            other => Self::Connection(other.to_string()),
        }
    }
}

/// `Retry-After` holds seconds or a date.
pub(super) fn retry_after(value: &str) -> Option<Duration> {
    if let Ok(seconds) = value.parse() {
        return Some(Duration::from_secs(seconds));
    }
    let until = DateTimeParser::new().parse_timestamp(value).ok()?;
    Some((until.duration_since(clock::now()).try_into()).unwrap_or_default())
}
