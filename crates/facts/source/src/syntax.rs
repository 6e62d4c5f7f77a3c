//! The parsers, for other crates' own walks. A walk has stack enough for any tree that it is given.

use std::borrow::Cow;

use ruff_python_ast::Stmt;
use tree_sitter::{Language, Node};

pub use crate::languages::go::go_package_name;
pub use crate::languages::java::parse_class;
pub use crate::languages::javascript::parse_javascript;
pub use crate::languages::tree::{children, fields};
use crate::languages::{MAX_SOURCE_BYTES, python, rust, tree};
pub use crate::stack::MAX_DEPTH;
use crate::{ParseError, stack};

/// The spans of the tree are valid only inside `walk`, which must not parse another file.
pub fn parse_rust<T>(bytes: &[u8], walk: impl FnOnce(&syn::File) -> T) -> Result<T, ParseError> {
    rust::parse(&text(bytes)?, |file, _| walk(file))
}

/// Gives `walk` the statements and the text that their ranges count in.
pub fn parse_python<T>(
    bytes: &[u8],
    walk: impl FnOnce(&[Stmt], &str) -> T,
) -> Result<T, ParseError> {
    let source = text(bytes)?;
    python::parse(&source, |body| walk(body, &source))
}

/// Gives `walk` the root and the text that its ranges count in.
pub fn parse_go<T>(bytes: &[u8], walk: impl FnOnce(Node<'_>, &str) -> T) -> Result<T, ParseError> {
    parse_tree(&tree_sitter_go::LANGUAGE.into(), bytes, walk)
}

/// Like [`parse_go`].
pub fn parse_java<T>(
    bytes: &[u8],
    walk: impl FnOnce(Node<'_>, &str) -> T,
) -> Result<T, ParseError> {
    parse_tree(&tree_sitter_java::LANGUAGE.into(), bytes, walk)
}

fn parse_tree<T>(
    grammar: &Language,
    bytes: &[u8],
    walk: impl FnOnce(Node<'_>, &str) -> T,
) -> Result<T, ParseError> {
    let source = text(bytes)?;
    stack::parsing(stack::WALK_BYTES, || {
        let tree = tree::parse(grammar, &source)?;
        require_shallow(tree.root_node())?;
        Ok(walk(tree.root_node(), &source))
    })
}

fn text(bytes: &[u8]) -> Result<Cow<'_, str>, ParseError> {
    if bytes.len() > MAX_SOURCE_BYTES {
        return Err(ParseError::TooLarge);
    }
    Ok(String::from_utf8_lossy(bytes))
}

fn require_shallow(root: Node<'_>) -> Result<(), ParseError> {
    let mut pending = vec![(root, 0)];
    while let Some((node, depth)) = pending.pop() {
        if depth > stack::MAX_DEPTH {
            return Err(ParseError::TooDeep);
        }
        // A subtree is no deeper than it has nodes.
        if depth + node.descendant_count() > stack::MAX_DEPTH {
            pending.extend(children(node).map(|it| (it, depth + 1)));
        }
    }
    Ok(())
}
