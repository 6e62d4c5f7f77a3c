//! Shell, parsed by tree-sitter. What each command does is in `flow::commands`, because every
//! language can start one.

mod lower;

use std::sync::LazyLock;

use super::capability::{Capability, Entry};
use crate::model::Program;
use crate::{ParseError, stack};

/// A variable that a script does not set is a member of this.
const ENVIRONMENT: &str = "<environment>";

pub(super) static CAPABILITIES: LazyLock<Entry> =
    LazyLock::new(|| Entry::table(&[(Capability::Environment, ENVIRONMENT)]));

pub(super) fn lower(source: &str) -> Result<Program, ParseError> {
    // The grammar's scanner reads a run of brackets again for each one of them.
    let deepest = source
        .split(|c| !"([{$ ".contains(c))
        .map(|run| run.replace(' ', "").len());
    if deepest.max() > Some(stack::MAX_DEPTH) {
        return Err(ParseError::TooDeep);
    }
    stack::parsing(stack::WALK_BYTES, || {
        let tree = super::tree::parse(&tree_sitter_bash::LANGUAGE.into(), source)?;
        lower::script(tree.root_node(), source)
    })
}
