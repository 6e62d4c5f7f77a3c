//! The text of a feed, a page or an OPML file.

use std::borrow::Cow;
use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use regex::bytes::Regex;

/// As far as a browser looks for a declaration.
const HEAD_BYTES: usize = 1024;

static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i-u)(?:encoding|charset)\s*=\s*["']?([\w.:-]+)"#).expect("a valid pattern")
});

/// Servers and templates often declare the wrong encoding, so bytes that are plainly UTF-8 count
/// for more than a label.
pub fn decode<'a>(bytes: &'a [u8], content_type: Option<&str>) -> Cow<'a, str> {
    let head = &bytes[..bytes.len().min(HEAD_BYTES)];
    let declared = [head, content_type.unwrap_or_default().as_bytes()]
        .into_iter()
        .filter_map(|text| Encoding::for_label(&LABEL.captures(text)?[1]))
        .find(|it| ![UTF_8, UTF_16LE, UTF_16BE].contains(it));
    let encoding = match (bytes, declared) {
        ([b'<', 0, ..], _) => UTF_16LE,
        ([0, b'<', ..], _) => UTF_16BE,
        (_, Some(declared)) if bytes.is_ascii() || str::from_utf8(bytes).is_err() => declared,
        // One stray byte does not make the rest another encoding.
        _ if bytes.utf8_chunks().any(|it| !it.valid().is_ascii()) => UTF_8,
        _ => WINDOWS_1252,
    };
    // A byte-order mark overrides it.
    encoding.decode(bytes).0
}
