//! The syntax that Yarn's two lockfile formats share: entries with fields indented below them.
//!
//! The classic format is not YAML, and berry writes a small part of YAML. Whatever neither
//! writes is refused, so that no line can mean one thing here and another to Yarn.

use bumpgate_core::RepoPath;

use crate::Problem;
use crate::syntax::Lines;

#[derive(Default)]
pub(super) struct Entry<'a> {
    pub(super) line: u32,
    heading: &'a str,
    pub(super) version: Option<&'a str>,
    /// `resolved` or `resolution`.
    pub(super) resolved: Option<&'a str>,
    /// `integrity`, `checksum`, or the metadata's `cacheKey`.
    pub(super) hash: Option<&'a str>,
    pub(super) link_type: Option<&'a str>,
    pub(super) dependencies: Vec<Edge<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct Edge<'a> {
    pub(super) name: &'a str,
    pub(super) range: &'a str,
    pub(super) line: u32,
}

impl<'a> Entry<'a> {
    /// The requests that this entry answers, each `name@range`.
    pub(super) fn descriptors(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.heading
            .split(',')
            .map(|descriptor| descriptor.trim_matches([' ', '"']))
    }

    pub(super) fn first_descriptor(&self) -> &'a str {
        self.descriptors().next().unwrap_or_default()
    }
}

pub(super) fn parse<'a>(path: &RepoPath, text: &'a str) -> Result<Vec<Entry<'a>>, Problem> {
    if let Some(at) = first_disguise(text.as_bytes()) {
        let reason = "the line has an escape, or a carriage return without a line feed";
        return Err(Problem::damaged(path, Lines::new(text).at(at), reason));
    }
    let mut parser = Parser::default();
    for (number, line) in Lines::numbered(text) {
        let taken = parser.take(number, line.trim_ascii_end());
        taken.map_err(|reason| Problem::damaged(path, number, reason))?;
    }
    Ok(parser.entries)
}

/// Where the text has an escape other than a Windows path's, or a line break that only YAML sees.
fn first_disguise(text: &[u8]) -> Option<usize> {
    let mut suspects = memchr::memchr2_iter(b'\r', b'\\', text);
    while let Some(at) = suspects.next() {
        match text[at..] {
            [b'\r', b'\n', ..] => {}
            [b'\\', b'\\', ..] => _ = suspects.next(),
            _ => return Some(at),
        }
    }
    None
}

#[derive(Default)]
struct Parser<'a> {
    entries: Vec<Entry<'a>>,
    section: Section,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Section {
    #[default]
    None,
    Dependencies,
    Other,
}

const NOT_YARNS: &str = "Yarn writes no such line";

impl<'a> Parser<'a> {
    fn take(&mut self, line: u32, text: &'a str) -> Result<(), &'static str> {
        let content = text.trim_start_matches(' ');
        if content.is_empty() || content.starts_with('#') {
            return Ok(());
        }
        let indent = text.len() - content.len();
        if indent == 0 && !content.starts_with(':') {
            // YAML marks a key of more than 1,024 characters with `?`, and puts its colon below.
            let heading = content
                .strip_suffix(':')
                .or(content.strip_prefix("? "))
                .ok_or(NOT_YARNS)?;
            self.entries.push(Entry {
                line,
                heading,
                ..Entry::default()
            });
            self.section = Section::None;
            return Ok(());
        }
        let entry = self.entries.last_mut().ok_or(NOT_YARNS)?;
        let content = content
            .strip_prefix(':')
            .map_or(content, str::trim_ascii_start);
        if content.is_empty() {
            return Ok(());
        }
        let (key, value) = key_and_value(content).ok_or(NOT_YARNS)?;
        match (indent, self.section, value) {
            (0 | 2, _, None) => {
                let has_edges = matches!(key, "dependencies" | "optionalDependencies");
                self.section = if has_edges {
                    Section::Dependencies
                } else {
                    Section::Other
                };
            }
            (0 | 2, _, Some(value)) => {
                self.section = Section::None;
                let field = match key {
                    "version" => &mut entry.version,
                    "resolved" | "resolution" => &mut entry.resolved,
                    "integrity" | "checksum" | "cacheKey" => &mut entry.hash,
                    "linkType" => &mut entry.link_type,
                    _ => return Ok(()),
                };
                if field.replace(value).is_some() {
                    return Err("the entry has this field twice");
                }
            }
            (4, Section::Dependencies, Some(range)) => entry.dependencies.push(Edge {
                name: key,
                range,
                line,
            }),
            (4 | 6, Section::Other, _) => {}
            _ => return Err(NOT_YARNS),
        }
        Ok(())
    }
}

/// Splits `key value` or `key: value`. A line that opens a section has no value.
fn key_and_value(content: &str) -> Option<(&str, Option<&str>)> {
    let (key, rest) = match content.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?,
        None => content.split_at(
            content
                .bytes()
                .position(|byte| matches!(byte, b' ' | b':'))?,
        ),
    };
    if rest == ":" {
        return Some((key, None));
    }
    let value = rest
        .strip_prefix(':')
        .unwrap_or(rest)
        .strip_prefix(' ')?
        .trim_ascii_start();
    let value = match value.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"').filter(|it| it.1.is_empty())?.0,
        None if value.starts_with(['&', '*', '!', '|', '>', '[', '{', '\'']) => return None,
        None => value,
    };
    Some((key, Some(value)))
}
