//! Class files, parsed by cafebabe. A position in one is a line of its source.

mod capabilities;
mod lower;

use bumpgate_core::{Files, RepoPath};
use cafebabe::attributes::AttributeData;
use cafebabe::{ClassFile, ParseOptions, parse_class_with_options};

pub(super) use self::capabilities::CAPABILITIES;
use crate::model::Program;
use crate::{ParseError, stack};

pub(super) fn lower(bytes: &[u8]) -> Result<Program, ParseError> {
    parse_class(bytes, |outline| {
        let mut attributes = outline.methods.iter().flat_map(|it| &it.attributes);
        if attributes.any(|it| matches!(&it.data, AttributeData::Code(it) if !is_whole(it.code))) {
            return Err(ParseError::Syntax("a method's code is cut short".into()));
        }
        lower::class(&parse(bytes, true)?)
    })?
}

/// Gives `walk` a class file's declarations, without its instructions.
pub fn parse_class<T>(
    bytes: &[u8],
    walk: impl FnOnce(&ClassFile<'_>) -> T,
) -> Result<T, ParseError> {
    const MAX_CLASS_BYTES: usize = 4 << 20;
    // Annotations nest, at three bytes a level, and cafebabe reads them by recursion.
    const STACK_PER_BYTE: usize = 256;
    if bytes.len() > MAX_CLASS_BYTES {
        return Err(ParseError::TooLarge);
    }
    stack::parsing(stack::WALK_BYTES + bytes.len() * STACK_PER_BYTE, || {
        Ok(walk(&parse(bytes, false)?))
    })
}

fn parse(bytes: &[u8], bytecode: bool) -> Result<ClassFile<'_>, ParseError> {
    parse_class_with_options(bytes, ParseOptions::default().parse_bytecode(bytecode))
        .map_err(|error| ParseError::Syntax(error.to_string()))
}

/// Whether every instruction fits. cafebabe reserves whatever memory a switch claims to need.
fn is_whole(code: &[u8]) -> bool {
    let length = |at: usize| {
        let table = (at + 4) & !3;
        let operand = |index: usize| {
            let bytes = code.get(table + 4 * index..)?.first_chunk()?;
            Some(i64::from(i32::from_be_bytes(*bytes)))
        };
        let switch = |words: i64| Some(table - at + 4 * usize::try_from(words).ok()?);
        match code[at] {
            0xaa => switch(4 + operand(2)? - operand(1)?),
            0xab => switch(2 + 2 * operand(1)?),
            0xc4 if code.get(at + 1) == Some(&0x84) => Some(6),
            0xb9 | 0xba | 0xc8 | 0xc9 => Some(5),
            0xc4 | 0xc5 => Some(4),
            0x11
            | 0x13
            | 0x14
            | 0x84
            | 0x99..=0xa8
            | 0xb2..=0xb8
            | 0xbb
            | 0xbd
            | 0xc0
            | 0xc1
            | 0xc6
            | 0xc7 => Some(3),
            0x10 | 0x12 | 0x15..=0x19 | 0x36..=0x3a | 0xa9 | 0xbc => Some(2),
            _ => Some(1),
        }
    };
    let mut at = 0;
    while at < code.len() {
        let Some(length) = length(at) else {
            return false;
        };
        at += length;
    }
    at == code.len()
}

pub(super) fn resolve(files: &dyn Files, class: &str) -> Option<RepoPath> {
    super::first_file(files, &RepoPath::new(class)?, &[".class"])
}
