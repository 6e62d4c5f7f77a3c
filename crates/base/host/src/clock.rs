//! The current time.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

pub fn now() -> Timestamp {
    Timestamp::now()
}

/// `None` for a moment that stands for the present, which no release is later than.
pub fn if_past(moment: Timestamp) -> Option<Timestamp> {
    (now().duration_since(moment) > jiff::SignedDuration::from_hours(12)).then_some(moment)
}

pub fn today() -> Date {
    date_of(now())
}

/// In UTC, so that a waiver ends at the same moment on every machine.
pub fn date_of(moment: Timestamp) -> Date {
    TimeZone::UTC.to_datetime(moment).date()
}

/// A date as TOML writes it, `2027-03-01`, or the same in quotes.
#[derive(Clone, Copy, Debug, serde::Deserialize, schemars::JsonSchema)]
#[serde(try_from = "toml::Value")]
#[schemars(with = "String", title = "date", extend("pattern" = "^[0-9]{4}-[0-9]{2}-[0-9]{2}"))]
pub struct TomlDate(pub Date);

impl TryFrom<toml::Value> for TomlDate {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let text = value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned);
        let date = text.parse().map(Self);
        date.map_err(|_| format!("{value} is not a date, such as 2027-03-01"))
    }
}
