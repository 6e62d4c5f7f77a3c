//! What the front ends built on tree-sitter share.

use std::ops::ControlFlow;
use std::time::Instant;

use tree_sitter::{Language, Node, ParseOptions, ParseState, Parser, Tree};

use crate::{ParseError, stack};

/// Parses all of `source` or fails: a tree with a repaired error may not be what would run.
pub(crate) fn parse(language: &Language, source: &str) -> Result<Tree, ParseError> {
    let mut parser = Parser::new();
    parser
        .set_language(language)
        .expect("the grammar matches the library");
    let deadline = Instant::now() + stack::time_allowed(source);
    let mut progress = |_: &ParseState| {
        if Instant::now() < deadline {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    let mut read = |offset, _| source.as_bytes().get(offset..).unwrap_or_default();
    let tree = parser.parse_with_options(&mut read, None, Some(options));
    let tree = tree.ok_or(ParseError::TooLarge)?;
    let mut node = tree.root_node();
    if !node.has_error() {
        return Ok(tree);
    }
    for _ in 0..100 {
        node = children(node).find(Node::has_error).unwrap_or(node);
    }
    let line = node.start_position().row + 1;
    Err(ParseError::Syntax(format!("syntax error at line {line}")))
}

/// The named children, without comments.
pub fn children(node: Node<'_>) -> std::vec::IntoIter<Node<'_>> {
    let mut cursor = node.walk();
    let named = node.named_children(&mut cursor);
    let kept: Vec<_> = named.filter(|child| !child.is_extra()).collect();
    kept.into_iter()
}

pub fn fields<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    let mut cursor = node.walk();
    let all = node.children_by_field_name(name, &mut cursor);
    all.filter(Node::is_named).collect()
}

/// Reads the backslash escapes of Go strings and of the shell's `$'…'`.
pub(super) fn unescape(raw: &str) -> String {
    let mut text = String::with_capacity(raw.len());
    let mut rest = raw;
    while let Some((plain, escape)) = rest.split_once('\\') {
        text.push_str(plain);
        let Some(first) = escape.chars().next() else {
            return text;
        };
        let (digits, radix) = match first {
            'x' => (1..3, 16),
            'u' => (1..5, 16),
            'U' => (1..9, 16),
            _ => (0..3, 8),
        };
        let code = escape.get(digits.clone());
        let code = code.and_then(|code| char::from_u32(u32::from_str_radix(code, radix).ok()?));
        text.push(code.unwrap_or(match first {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            other => other,
        }));
        rest = &escape[code.map_or(first.len_utf8(), |_| digits.end)..];
    }
    text + rest
}
