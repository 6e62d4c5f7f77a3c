//! XML as a tree of [`Node`]s.
//!
//! An element with children is a table in which names repeat; any other is its trimmed text.
//! Namespace prefixes and attributes are dropped. No entity is ever loaded or defined.

use std::borrow::Cow;

use bumpgate_core::RepoPath;
use quick_xml::Reader;
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesRef, Event};

use super::{Lines, Node, Value};
use crate::Problem;

const MAX_DEPTH: usize = 128;

#[derive(Default)]
struct Element {
    name: String,
    line: u32,
    text: String,
    children: Vec<(Cow<'static, str>, Node<'static>)>,
}

impl Element {
    fn into_entry(self) -> (Cow<'static, str>, Node<'static>) {
        let value = if self.children.is_empty() {
            Value::Text(self.text.trim().to_owned().into())
        } else {
            Value::Table(self.children)
        };
        (
            self.name.into(),
            Node {
                line: self.line,
                value,
            },
        )
    }
}

/// The root element, which must be called `root`.
pub fn parse(path: &RepoPath, text: &str, root: &str) -> Result<Node<'static>, Problem> {
    let lines = Lines::new(text);
    let line_at = |offset: u64| lines.at(usize::try_from(offset).unwrap_or(usize::MAX));
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let mut parents = Vec::new();
    let mut element = Element::default();
    loop {
        let line = line_at(reader.buffer_position());
        let event = reader.read_event().map_err(|error| {
            Problem::damaged(
                path,
                line_at(reader.error_position()),
                format!("invalid XML: {error}"),
            )
        })?;
        match event {
            Event::Start(_) if parents.len() == MAX_DEPTH => {
                let reason = format!("the file nests deeper than the limit of {MAX_DEPTH} levels");
                return Err(Problem::damaged(path, line, reason));
            }
            Event::Start(tag) => {
                let name = tag.local_name().as_ref().to_owned();
                let child = Element {
                    name,
                    line,
                    ..Element::default()
                };
                parents.push(std::mem::replace(&mut element, child));
            }
            Event::End(_) => {
                let parent = parents
                    .pop()
                    .expect("the reader refuses an unmatched end tag");
                let child = std::mem::replace(&mut element, parent);
                element.children.push(child.into_entry());
            }
            Event::Text(text) => element.text.push_str(&text),
            Event::CData(text) => element.text.push_str(&text),
            Event::GeneralRef(entity) => element.text.push_str(&resolve(&entity)),
            Event::Eof if parents.is_empty() => break,
            Event::Eof => {
                let reason = format!("invalid XML: the file ends inside <{}>", element.name);
                return Err(Problem::damaged(path, line, reason));
            }
            _ => {}
        }
    }
    match element.children.pop() {
        Some((name, node)) if name == root && element.children.is_empty() => Ok(node),
        _ => Err(Problem::damaged(
            path,
            1,
            format!("the file is not one <{root}> element"),
        )),
    }
}

/// The children of `parent` that are called `name`.
pub fn children<'n, 'a>(
    parent: &'n Node<'a>,
    name: &'static str,
) -> impl Iterator<Item = &'n Node<'a>> {
    parent
        .entries()
        .filter(move |entry| entry.0 == name)
        .map(|entry| entry.1)
}

/// An unknown entity stays as written: Maven allows HTML's, and people use them in their names.
fn resolve(entity: &BytesRef) -> String {
    match (entity.resolve_char_ref(), resolve_predefined_entity(entity)) {
        (Ok(Some(character)), _) => character.into(),
        (_, Some(text)) => text.into(),
        _ => format!("&{};", &**entity),
    }
}
