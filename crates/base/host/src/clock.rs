//! The current time.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

pub fn now() -> Timestamp {
    Timestamp::now()
}

/// In UTC, so that a waiver ends at the same moment on every machine.
pub fn today() -> Date {
    TimeZone::UTC.to_datetime(now()).date()
}
