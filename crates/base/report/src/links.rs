use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// Escapes all but what RFC 3986 leaves unreserved.
pub(crate) const UNRESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

pub fn advisory_page(id: &str) -> String {
    format!(
        "https://osv.dev/vulnerability/{}",
        utf8_percent_encode(id, UNRESERVED)
    )
}
