//! The list of subscriptions that a feed reader exports.

use std::collections::BTreeMap;
use std::fmt::Write;

use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use crate::{Address, decode};

/// Where feeds go that are in no folder.
const UNFILED: &str = "news";

#[derive(Debug, PartialEq, Eq)]
pub struct Subscription {
    /// Outermost first.
    pub folders: Vec<String>,
    /// One that cannot be fetched is kept, without any login, to be reported.
    pub address: Result<Address, String>,
}

pub fn read(bytes: &[u8]) -> Result<Vec<Subscription>, String> {
    let text = decode(bytes, None);
    let mut reader = quick_xml::Reader::from_str(&text);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    let (mut found, mut open) = (Vec::new(), Vec::new());
    loop {
        let event = reader.read_event();
        let position = usize::try_from(reader.buffer_position()).unwrap_or(usize::MAX);
        let here = |reason: String| {
            let breaks = text.bytes().take(position).filter(|it| *it == b'\n');
            format!("line {}: {reason}", breaks.count() + 1)
        };
        match event.map_err(|it| here(it.to_string()))? {
            Event::Start(tag) => {
                let mut attributes = attributes(&tag).map_err(here)?;
                if let Some(written) = attributes.remove("xmlurl") {
                    found.push(Subscription {
                        folders: open.iter().flatten().cloned().collect(),
                        address: Address::try_from(written.clone()).map_err(|_| shown(&written)),
                    });
                }
                open.push(attributes.remove("text").or(attributes.remove("title")));
            }
            Event::End(_) => drop(open.pop()),
            Event::Eof if !open.is_empty() => return Err(here("it is cut short".to_owned())),
            Event::Eof if found.is_empty() => return Err("it lists no `xmlUrl`".to_owned()),
            Event::Eof => return Ok(found),
            _ => {}
        }
    }
}

fn shown(address: &str) -> String {
    let after_login = address.rsplit_once('@').map(|it| format!("…@{}", it.1));
    after_login.unwrap_or_else(|| address.to_owned())
}

/// By lower-case name, without the empty ones. Readers often leave an address's `&` unescaped.
fn attributes(tag: &BytesStart) -> Result<BTreeMap<String, String>, String> {
    let mut all = BTreeMap::new();
    for attribute in tag.attributes() {
        let attribute = attribute.map_err(|it| it.to_string())?;
        let value = unescape(&attribute.value).unwrap_or_else(|_| attribute.value.clone());
        if !value.trim().is_empty() {
            let name = attribute.key.as_ref().to_ascii_lowercase();
            all.insert(name, value.trim().to_owned());
        }
    }
    Ok(all)
}

/// The policy's lines for them, with a category for each outermost folder.
pub fn as_policy(subscriptions: &[Subscription]) -> String {
    let mut categories = BTreeMap::<_, Vec<_>>::new();
    for Subscription { folders, address } in subscriptions {
        let lines = categories.entry(folders.first().map_or(UNFILED, String::as_str));
        lines.or_default().push(match address {
            Ok(address) => format!("{},", toml::Value::from(address.url().as_str())),
            Err(written) => format!("# not a web address: {}", written.escape_debug()),
        });
    }
    let mut policy = String::new();
    for (folder, lines) in categories {
        let name = folder.replace(char::is_control, " ");
        let (name, lines) = (toml::Value::from(name), lines.join("\n  "));
        // Every category would otherwise post the same advisories.
        let advisories = if policy.is_empty() {
            ""
        } else {
            "advisories = false\n"
        };
        let _ = writeln!(
            policy,
            "[watch.categories.{name}]\n{advisories}feeds = [\n  {lines}\n]\n"
        );
    }
    policy
}

#[cfg(test)]
mod tests {
    use super::*;

    const EXPORT: &str = r#"<?xml version="1.0"?>
        <opml version="2.0"><head><title>Mine</title></head><body>
          <outline text="R&amp;D"><outline title="Deep">
            <outline text="A & B" xmlUrl="https://a.example/feed?x=1&y=2"/>
          </outline></outline>
          <outline xmlurl=" https://b.example/rss?x=1&amp;y=2 "></outline>
          <outline xmlUrl="file:///feed.xml"/>
        </body></opml>"#;

    #[test]
    fn an_export_becomes_categories() {
        let expected = "[watch.categories.\"R&D\"]\nfeeds = [\n  \"https://a.example/feed?x=1&y=2\",\n]\n\n\
            [watch.categories.\"news\"]\nadvisories = false\nfeeds = [\n  \"https://b.example/rss?x=1&y=2\",\n  \
            # not a web address: file:///feed.xml\n]\n\n";
        let utf16 = EXPORT.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let windows = format!("\u{feff}{}", EXPORT.replace('\n', "\r\n")).into_bytes();
        for bytes in [EXPORT.into(), utf16, windows] {
            assert_eq!(as_policy(&read(&bytes).unwrap()), expected);
        }
    }

    #[test]
    fn half_a_file_is_not_half_a_list() {
        let cut = &EXPORT[..EXPORT.find("<outline xmlurl").unwrap()];
        assert_eq!(read(cut.as_bytes()).unwrap_err(), "line 6: it is cut short");
    }
}
