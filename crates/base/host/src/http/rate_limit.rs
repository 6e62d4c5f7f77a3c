//! Remembers that a server has turned this process away for asking too often.
//!
//! A stage reports that as a gap like any other. A caller that can wait looks here for how long.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use jiff::Timestamp;

use super::Failure;
use crate::clock;

const LONGEST_WAIT: Duration = Duration::from_hours(24);

static LATEST: Mutex<Option<RateLimit>> = Mutex::new(None);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RateLimit {
    /// `None` if the server did not say.
    pub until: Option<Timestamp>,
}

impl RateLimit {
    /// Of those that a request has failed on, the one that ends last.
    pub fn met() -> Option<Self> {
        *LATEST.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn note(failure: &Failure) {
        if let Failure::Status {
            code: 429,
            retry_after,
            ..
        } = failure
        {
            let until = retry_after.map(|it| clock::now() + it.min(LONGEST_WAIT));
            let mut latest = LATEST.lock().unwrap_or_else(PoisonError::into_inner);
            *latest = latest.max(Some(Self { until }));
        }
    }
}
