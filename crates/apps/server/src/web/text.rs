//! Values as a page shows them.

use std::fmt;

use askama::filters::{Html, HtmlSafe, escape};
use bumpgate_host::clock;
use bumpgate_report::printable;
use jiff::Timestamp;
use serde::Deserialize;

/// Outside text. Its hidden characters are spelled out, and only its backticks become markup.
#[derive(Debug, Default, Deserialize)]
pub(super) struct Prose(pub(super) String);

pub(super) fn prose(text: impl AsRef<str>) -> Prose {
    Prose(text.as_ref().to_owned())
}

impl HtmlSafe for Prose {}

impl fmt::Display for Prose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = printable(&self.0);
        let is_paired = text.matches('`').count().is_multiple_of(2);
        for (index, part) in text.split(|it| is_paired && it == '`').enumerate() {
            let Ok(part) = escape(part, Html);
            match index % 2 {
                0 => write!(f, "{part}")?,
                _ => write!(f, "<code>{part}</code>")?,
            }
        }
        Ok(())
    }
}

/// Outside text that keeps its lines.
pub(super) fn lines(text: impl AsRef<str>) -> String {
    text.as_ref()
        .lines()
        .map(|it| printable(it) + "\n")
        .collect()
}

pub(super) struct When(Timestamp);

pub(super) fn when(moment: &Timestamp) -> When {
    When(*moment)
}

impl HtmlSafe for When {}

impl fmt::Display for When {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (moment, exact) = (self.0, self.0.strftime("%F %T UTC"));
        write!(
            f,
            "<time datetime=\"{moment:.0}\" title=\"{exact}\">{}</time>",
            relative(moment)
        )
    }
}

/// Such as `3 min ago`, or `in 2 days`.
pub fn relative(moment: Timestamp) -> String {
    match clock::now().duration_since(moment).as_secs() {
        0..5 => "just now".to_owned(),
        past @ 5.. => format!("{} ago", length(past)),
        ahead => format!("in {}", length(-ahead)),
    }
}

pub(super) fn length(seconds: i64) -> String {
    match seconds {
        ..60 => format!("{seconds} s"),
        60..7200 => format!("{} min", seconds / 60),
        7200..172_800 => format!("{} h", seconds / 3600),
        _ => format!("{} days", seconds / 86_400),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_makes_no_markup_but_its_own() {
        let shown = prose("`<b>`\u{202e}\"&").to_string();
        assert_eq!(shown, "<code>&#60;b&#62;</code>\\u{202e}&#34;&#38;");
        assert_eq!(prose("a ` b").to_string(), "a ` b");
    }
}
