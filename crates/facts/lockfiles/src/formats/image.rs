//! A reference to a container image, `name:tag@digest`, and the variables in one.

use bumpgate_core::{Ecosystem, PackageId};

use crate::{Package, Pin, Source};

/// Longer than any reference that a registry accepts. It stops variables that double each other.
const MAX_BYTES: usize = 1024;
const MAX_DEPTH: usize = 8;

/// A tag that is a version is the pin, with any digest as its hash. Otherwise the digest is.
pub(super) fn package(reference: &str, line: u32) -> Result<Package, String> {
    let is_open = reference.contains(['$', '{']);
    if reference.is_empty() || (!is_open && reference.contains(char::is_whitespace)) {
        return Err(format!("`{reference}` is not the name of an image"));
    }
    let (tagged, digest) = reference.split_once('@').unzip();
    let tagged = tagged.unwrap_or(reference);
    // A colon before the last slash is a port's, and one inside `${…}` is an operator.
    let literal = tagged
        .find("${")
        .filter(|_| tagged.ends_with('}'))
        .map_or(tagged, |at| &tagged[..at]);
    let colon = literal.rfind(':').filter(|&at| !tagged[at..].contains('/'));
    let (name, tag) = colon.map_or((tagged, None), |at| {
        (&tagged[..at], Some(&tagged[at + 1..]))
    });
    let (pin, claimed_version) = match (Pin::of_tag(tag.unwrap_or("latest")), digest) {
        _ if is_open && (tag.is_none() || reference[name.len()..].contains(['$', '{'])) => {
            (Pin::Unknown, None)
        }
        (Pin::Revision(_), Some(digest)) => {
            (Pin::Revision(digest.to_owned()), tag.map(str::to_owned))
        }
        (pin, _) => (pin, None),
    };
    let id = PackageId::new(Ecosystem::Oci, name);
    Ok(Package {
        hashes: digest.map(str::to_owned).into_iter().collect(),
        claimed_version,
        ..Package::requested(id, pin, Source::Registry { url: None }, line)
    })
}

/// Replaces `$NAME`, `${NAME}`, `${NAME:-default}` and `${NAME:+other}`. What has no value stays.
pub(super) fn expand<'v>(text: &str, value_of: &impl Fn(&str) -> Option<&'v str>) -> String {
    expand_at(text, value_of, 0)
}

fn expand_at<'v>(text: &str, value_of: &impl Fn(&str) -> Option<&'v str>, depth: usize) -> String {
    let mut expanded = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest
        .split_once('$')
        .filter(|_| depth < MAX_DEPTH && expanded.len() < MAX_BYTES)
    {
        let (inside, length) = variable(after);
        let (name, operation) = inside.split_at(name_length(inside));
        let value = value_of(name);
        let is_set = value.is_some_and(|it| !it.is_empty() || !operation.starts_with(':'));
        let word = |word| Some(expand_at(word, value_of, depth + 1));
        let replacement = match operation.trim_start_matches(':').split_at_checked(1) {
            Some(("-", default)) if !is_set => word(default),
            Some(("+", other)) => word(if is_set { other } else { "" }),
            None | Some(("-" | "?", _)) => value.map(str::to_owned),
            Some(_) => None,
        };
        expanded.push_str(before);
        expanded.push_str(
            replacement
                .as_deref()
                .unwrap_or(&rest[before.len()..rest.len() - after[length..].len()]),
        );
        rest = &after[length..];
    }
    expanded + rest
}

/// What follows a `$`: the variable without its braces, and its length with them.
fn variable(text: &str) -> (&str, usize) {
    let Some(braced) = text.strip_prefix('{') else {
        return (&text[..name_length(text)], name_length(text));
    };
    let mut open = 1;
    let end = braced.bytes().position(|byte| {
        open += i32::from(byte == b'{') - i32::from(byte == b'}');
        open == 0
    });
    end.map_or(("", text.len()), |end| (&braced[..end], end + 2))
}

fn name_length(text: &str) -> usize {
    text.bytes()
        .take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
        .count()
}
