//! JSON, either as a tree of [`Node`]s or straight into a reader's own types.
//!
//! Nesting beyond 128 levels is refused.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use bumpgate_core::RepoPath;
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::{Lines, Node, Value};
use crate::Problem;

pub fn parse<'a>(path: &RepoPath, text: &'a str) -> Result<Node<'a>, Problem> {
    let lines = &Lines::new(text);
    let mut deserializer = serde_json::Deserializer::from_str(text);
    let root = NodeSeed { lines, line: 1 }.deserialize(&mut deserializer);
    let whole = root.and_then(|root| deserializer.end().map(|()| root));
    whole.map_err(|error| problem(path, &error))
}

/// For large files. [`Lines::of`] gives the line of any [`Text`] in the result.
pub fn parse_as<'a, T: Deserialize<'a>>(path: &RepoPath, text: &'a str) -> Result<T, Problem> {
    serde_json::from_str(text).map_err(|error| problem(path, &error))
}

/// JSON with comments and trailing commas as plain JSON, each value on the line it was on.
pub fn without_comments(path: &RepoPath, text: &str) -> Result<String, Problem> {
    let mut text = text.to_owned();
    let stripped = json_strip_comments::strip(&mut text);
    stripped.map_err(|_| {
        Problem::damaged(
            path,
            None,
            "invalid JSON: a comment or a string is malformed",
        )
    })?;
    Ok(text)
}

fn problem(path: &RepoPath, error: &serde_json::Error) -> Problem {
    let message = error.to_string();
    let reason = match message
        .rsplit_once(" at line ")
        .map_or(&*message, |it| it.0)
    {
        "recursion limit exceeded" => "the file nests deeper than the limit of 128 levels".into(),
        _ if error.is_eof() => "invalid JSON: the file ends too early".into(),
        reason if error.is_data() => reason.to_owned(),
        reason => format!("invalid JSON: {reason}"),
    };
    Problem::damaged(path, u32::try_from(error.line().max(1)).ok(), reason)
}

/// A string, borrowed from the file unless it has escapes.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// An object in the file's order.
#[derive(Debug)]
pub struct Entries<'a, T>(pub Vec<(Text<'a>, T)>);

impl<T> Entries<'_, T> {
    pub fn iter(&self) -> impl Iterator<Item = (&str, &T)> + Clone {
        self.0.iter().map(|(key, value)| (&**key, value))
    }
}

impl<T> Default for Entries<'_, T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de: 'a, 'a, T: Deserialize<'de>> Deserialize<'de> for Entries<'a, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(EntriesVisitor(PhantomData))
    }
}

struct EntriesVisitor<'a, T>(PhantomData<Entries<'a, T>>);

impl<'de: 'a, 'a, T: Deserialize<'de>> Visitor<'de> for EntriesVisitor<'a, T> {
    type Value = Entries<'a, T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let entries = std::iter::from_fn(|| map.next_entry().transpose());
        entries.collect::<Result<_, _>>().map(Entries)
    }
}

/// Serde gives no positions, so lines come from where borrowed keys and strings point.
#[derive(Clone, Copy)]
struct NodeSeed<'l> {
    lines: &'l Lines<'l>,
    /// The line of the nearest key.
    line: u32,
}

impl NodeSeed<'_> {
    fn near(self, text: &str) -> Self {
        let line = self.lines.of(text).unwrap_or(self.line);
        Self { line, ..self }
    }

    fn node(self, value: Value<'_>) -> Node<'_> {
        let line = self.line;
        Node { line, value }
    }
}

impl<'de> DeserializeSeed<'de> for NodeSeed<'_> {
    type Value = Node<'de>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node<'de>, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for NodeSeed<'_> {
    type Value = Node<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E: Error>(self) -> Result<Node<'de>, E> {
        Ok(self.node(Value::Null))
    }

    fn visit_bool<E: Error>(self, truth: bool) -> Result<Node<'de>, E> {
        Ok(self.node(Value::Bool(truth)))
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Node<'de>, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Node<'de>, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<Node<'de>, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Node<'de>, E> {
        Ok(self.node(Value::Text(text.to_owned().into())))
    }

    fn visit_borrowed_str<E: Error>(self, text: &'de str) -> Result<Node<'de>, E> {
        Ok(self.near(text).node(Value::Text(text.into())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Node<'de>, A::Error> {
        let mut items = Vec::new();
        while let Some(mut item) = list.next_element_seed(self)? {
            let first_key = item.entries().next().map(|(_, node)| node.line);
            item.line = first_key.unwrap_or(item.line);
            items.push(item);
        }
        Ok(self.node(Value::List(items)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Node<'de>, A::Error> {
        let mut entries = Vec::new();
        while let Some(Text(key)) = map.next_key()? {
            let node = map.next_value_seed(self.near(&key))?;
            entries.push((key, node));
        }
        Ok(self.node(Value::Table(entries)))
    }
}
