//! The only way from a model's words to a message. A link passes if it is exactly an item's.

use std::sync::LazyLock;

use bumpgate_notify::{Line, Link, Span};
use regex::Regex;

/// An address, or the target of a link in Markdown, HTML or Slack's markup.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let marked = r#"(?:\]\(\s*<?|\b(?:href|src)\s*=\s*["']?)(?<target>[^\s<>"|]+)"#;
    let bare = r#"(?<bare>(?:[a-z][a-z0-9+]*://|\bwww\.|\b(?:mailto|javascript|tel):)[^\s<>"|]+)"#;
    Regex::new(&format!("(?i){marked}|{bare}")).expect("a valid pattern")
});

/// The error is the first link that no item has.
pub(super) fn admit(text: &str, allowed: &[&Link]) -> Result<Line, String> {
    let (mut line, mut done) = (Vec::new(), 0);
    for found in ADDRESS.captures_iter(text) {
        let Some(written) = found.name("target").or(found.name("bare")) else {
            continue;
        };
        let is_it = |link: &&&Link| {
            let rest = written.as_str().strip_prefix(link.as_str());
            rest.is_some_and(|it| it.chars().all(|it| ".,;:!?)]'*。".contains(it)))
        };
        let longest = (allowed.iter().filter(is_it)).max_by_key(|it| it.as_str().len());
        let link = *longest.ok_or_else(|| written.as_str().to_owned())?;
        let host = link.as_str().split('/').nth(2).unwrap_or_default();
        line.push(Span::text(&text[done..written.start()]));
        line.push(Span::Link(host.to_owned(), link.clone()));
        done = written.start() + link.as_str().len();
    }
    line.push(Span::text(&text[done..]));
    line.retain(|it| *it != Span::text(""));
    Ok(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_passes_only_if_it_is_exactly_an_items() {
        let link = Link::try_from("https://news.example/a_(b)?id=1".to_owned()).unwrap();
        let passed = admit("See (https://news.example/a_(b)?id=1).", &[&link]).unwrap();
        let shown = Span::Link("news.example".to_owned(), link.clone());
        assert_eq!(passed, [Span::text("See ("), shown, Span::text(").")]);
        for text in [
            "https://news.example/",
            "https://news.example/a_(b)?id=12",
            "https://news.example/a_(b)?id=1&next=x",
            "http://news.example/a_(b)?id=1",
            "HTTPS://other.example",
            "www.other.example",
            "[here](//other.example)",
            "<https://other.example|here>",
            "<a href='/elsewhere'>here</a>",
            "mailto:someone@other.example",
        ] {
            assert!(admit(text, &[&link]).is_err(), "{text}");
        }
    }
}
