//! TOML as a tree of [`Node`]s.

use std::borrow::Cow;

use bumpgate_core::RepoPath;
use toml::de::{DeTable, DeValue};

use super::{Lines, Node, Value};
use crate::Problem;

pub fn parse<'a>(path: &RepoPath, text: &'a str) -> Result<Node<'a>, Problem> {
    let lines = Lines::new(text);
    let table = DeTable::parse(text).map_err(|error| {
        let line = error.span().map(|span| lines.at(span.start));
        Problem::damaged(path, line, format!("invalid TOML: {}", error.message()))
    })?;
    Ok(convert(DeValue::Table(table.into_inner()), 0, &lines))
}

fn convert<'a>(value: DeValue<'a>, offset: usize, lines: &Lines) -> Node<'a> {
    let text = |text: &dyn ToString| Value::Text(Cow::Owned(text.to_string()));
    let value = match value {
        DeValue::String(string) => Value::Text(string),
        DeValue::Integer(number) => text(&number),
        DeValue::Float(number) => text(&number),
        DeValue::Datetime(date) => text(&date),
        DeValue::Boolean(truth) => Value::Bool(truth),
        DeValue::Array(items) => {
            let items = items.into_iter().map(|item| (item.span().start, item));
            let items = items.map(|(at, item)| convert(item.into_inner(), at, lines));
            Value::List(items.collect())
        }
        DeValue::Table(table) => {
            let entries = table.into_iter().map(|(key, value)| {
                let node = convert(value.into_inner(), key.span().start, lines);
                (key.into_inner(), node)
            });
            let mut entries: Vec<_> = entries.collect();
            entries.sort_by_key(|(_, node)| node.line);
            Value::Table(entries)
        }
    };
    let line = lines.at(offset);
    Node { line, value }
}
