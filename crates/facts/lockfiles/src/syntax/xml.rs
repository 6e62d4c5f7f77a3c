//! XML as a tree of [`Node`]s.
//!
//! An element with children is a table in which names repeat; any other is its trimmed text.
//! Namespace prefixes are dropped. No entity is ever loaded or defined.

use std::borrow::Cow;

use bumpgate_core::RepoPath;
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::{Lines, Node, Value};
use crate::Problem;

const MAX_DEPTH: usize = 128;

type Entry = (Cow<'static, str>, Node<'static>);

#[derive(Default)]
struct Element {
    name: String,
    line: u32,
    text: String,
    children: Vec<Entry>,
}

impl Element {
    fn into_entry(mut self) -> Entry {
        let line = self.line;
        let text = self.text.trim();
        let mut node = Node {
            line,
            value: Value::Text(text.to_owned().into()),
        };
        if !self.children.is_empty() {
            self.children
                .extend((!text.is_empty()).then(|| ("#text".into(), node.clone())));
            node.value = Value::Table(self.children);
        }
        (self.name.into(), node)
    }
}

/// The root element, which must be called `root`.
pub fn parse(path: &RepoPath, text: &str, root: &str) -> Result<Node<'static>, Problem> {
    parse_keeping(path, text, root, |_, _| Ok(Vec::new()))
}

/// The same, with attributes as children. Text beside them is the child `#text`.
pub fn parse_with_attributes(
    path: &RepoPath,
    text: &str,
    root: &str,
) -> Result<Node<'static>, Problem> {
    parse_keeping(path, text, root, |tag, line| {
        let mut entries = Vec::new();
        for attribute in tag.attributes() {
            let attribute = attribute?;
            let value = Value::Text(
                attribute
                    .normalized_value(XmlVersion::Implicit1_0)?
                    .into_owned()
                    .into(),
            );
            entries.push((
                attribute.key.as_ref().to_owned().into(),
                Node { line, value },
            ));
        }
        Ok(entries)
    })
}

fn parse_keeping(
    path: &RepoPath,
    text: &str,
    root: &str,
    attributes: fn(&BytesStart, u32) -> quick_xml::Result<Vec<Entry>>,
) -> Result<Node<'static>, Problem> {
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
                let children = attributes(&tag, line).map_err(|error| {
                    Problem::damaged(path, line, format!("invalid XML: {error}"))
                })?;
                let child = Element {
                    name,
                    line,
                    text: String::new(),
                    children,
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
