//! Puts right what publishers often get wrong, and `feed-rs` refuses or misreads.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex, regex};
use serde_json::Value;

const CDATA: &str = r"<!\[CDATA\[(?s:.*?)\]\]>";

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// The text is already decoded, and the parser would do that again by the declaration.
pub(super) fn without_declaration(text: &str) -> &str {
    let text = text.trim_start_matches(|it: char| it.is_whitespace() || it == '\u{feff}');
    let declared = text.strip_prefix("<?xml").and_then(|it| it.split_once('>'));
    declared.map_or(text, |it| it.1)
}

pub(super) fn has_entries(text: &str) -> bool {
    regex!(r"<(?:item|entry)[\s>]").is_match(text)
}

/// Unescaped tags in a title or a description, which the parser would end at the first of them.
pub(super) fn titles(text: &str) -> Cow<'_, str> {
    static ELEMENT: LazyLock<Regex> = LazyLock::new(|| {
        let elements = r"(?s)<(title)>(.*?)</title>|<(description)>(.*?)</description>";
        pattern(&format!("{CDATA}|{elements}"))
    });
    if !regex!(r"<(?:title|description)>[^<]*<[a-zA-Z]").is_match(text) {
        return text.into();
    }
    ELEMENT.replace_all(text, |found: &Captures| {
        let mut groups = found.iter().skip(1).flatten().map(|it| it.as_str());
        match (groups.next(), groups.next()) {
            (Some(name), Some(inner)) if inner.contains('<') && !inner.contains("]]>") => {
                format!("<{name}><![CDATA[{inner}]]></{name}>")
            }
            _ => found[0].to_owned(),
        }
    })
}

/// Bare ampersands, references to no character, and the versions and namespaces of older dialects.
pub(super) fn syntax(text: &str) -> String {
    static FAULT: LazyLock<Regex> = LazyLock::new(|| {
        let ampersand = r"(?<amp>&)(?<name>#x?0+;|#[0-9]+;|#x[0-9a-fA-F]+;|[a-zA-Z0-9]+;)?";
        let root = r#"(?<root><rss\b)(?:(?<before>[^>]*?)\sversion\s*=\s*["'][^"']*["'])?"#;
        pattern(&format!("{CDATA}|{ampersand}|{root}"))
    });
    if let Ok(feed) = serde_json::from_str(text) {
        return json(feed).to_string();
    }
    let text = regex!(r#"\sxmlns\s*=\s*["'][^"'<>]*["']"#).replace_all(text, "");
    let mended = FAULT.replace_all(&text, |found: &Captures| {
        let group = |name| found.name(name).map(|it| it.as_str());
        match (group("amp"), group("name"), group("root")) {
            (Some(_), None, _) => "&amp;".to_owned(),
            (_, Some(name), _) if name.trim_matches(['#', 'x', '0', ';']).is_empty() => {
                String::new()
            }
            (.., Some(_)) => format!("<rss version=\"2.0\"{}", group("before").unwrap_or("")),
            _ => found[0].to_owned(),
        }
    });
    mended.into_owned()
}

/// JSON Feed asks a reader to take a number for an id, and what is not read cannot be wrong.
fn json(mut feed: Value) -> Value {
    const READ: [&str; 9] = [
        "id",
        "url",
        "external_url",
        "title",
        "summary",
        "content_html",
        "content_text",
        "date_published",
        "date_modified",
    ];
    let items = feed.get_mut("items").and_then(Value::as_array_mut);
    for item in items.into_iter().flatten().filter_map(Value::as_object_mut) {
        if let Some(id) = item.get_mut("id").filter(|it| it.is_number()) {
            *id = id.to_string().into();
        }
        item.retain(|name, value| READ.contains(&&**name) && value.is_string());
    }
    serde_json::json!({
        "version": "https://jsonfeed.org/version/1.1",
        "title": feed["title"].as_str().unwrap_or_default(),
        "home_page_url": feed["home_page_url"].as_str(),
        "items": feed["items"],
    })
}
