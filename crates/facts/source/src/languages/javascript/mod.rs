//! JavaScript and TypeScript, parsed by oxc.

mod arena;
mod capabilities;
mod lower;

use bumpgate_core::{Files, RepoPath};
use oxc_allocator::Allocator;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType};

pub(super) use self::capabilities::CAPABILITIES;
use crate::model::Program;
use crate::{ParseError, stack};

pub(super) fn lower(source: &str) -> Result<Program, ParseError> {
    stack::in_time(source, |source| parse(source, false, lower::program))
}

pub(super) fn lower_typescript(source: &str) -> Result<Program, ParseError> {
    stack::in_time(source, |source| parse(source, true, lower::program))
}

/// Walks the first dialect that parses. After an error that oxc recovers from the tree is whole.
///
/// `walk` has stack for a tree [`stack::MAX_DEPTH`] deep, and must refuse a deeper one.
pub fn parse_javascript<T>(
    source: &str,
    typed: bool,
    walk: impl for<'a> FnOnce(&'a oxc_ast::ast::Program<'a>) -> Result<T, ParseError>,
) -> Result<T, ParseError> {
    // oxc may read each `<` twice, as types and as a comparison, and with it all that is inside.
    // `walk` cannot be left behind on a thread, so a parse that could stall is first tried alone.
    const HARMLESS_ANGLES: usize = 12;
    if source.matches('<').nth(HARMLESS_ANGLES).is_some() {
        stack::in_time(source, move |source| parse(source, typed, |_| Ok(())))?;
    }
    parse(source, typed, walk)
}

fn parse<T>(
    source: &str,
    typed: bool,
    walk: impl for<'a> FnOnce(&'a oxc_ast::ast::Program<'a>) -> Result<T, ParseError>,
) -> Result<T, ParseError> {
    let plain = SourceType::unambiguous();
    let dialects: &[_] = if typed {
        &[SourceType::ts(), SourceType::tsx()]
    } else {
        // Type annotations in a `.js` file are Flow's, which TypeScript's grammar mostly covers.
        &[plain, plain.with_jsx(true), SourceType::tsx()]
    };
    let parse = |arena: &Allocator| {
        let mut first_error = None;
        for &dialect in dialects {
            let options = ParseOptions {
                allow_return_outside_function: true,
                preserve_parens: false,
                ..ParseOptions::default()
            };
            let parser = Parser::new(arena, source, dialect).with_options(options);
            let parsed = parser.parse();
            let error = parsed.diagnostics.errors().last();
            if !parsed.panicked && (error.is_none() || reaches_the_end(&parsed.program)) {
                return walk(&parsed.program);
            }
            first_error = first_error.or(error.map(|error| {
                let offset = error.labels.first().map_or(0, |it| it.offset() as usize);
                let line = source.get(..offset).unwrap_or_default().split('\n').count();
                format!("syntax error at line {line}: {error}")
            }));
        }
        Err(ParseError::Syntax(first_error.unwrap_or_default()))
    };
    stack::parsing(stack_bytes(source)?, || arena::sized_for(source, parse)?)
}

/// oxc takes a bad character between two statements for the end of the file.
fn reaches_the_end(program: &oxc_ast::ast::Program<'_>) -> bool {
    let statements = program.body.last().map(GetSpan::span);
    let spans = statements
        .into_iter()
        .chain(program.directives.last().map(|it| it.span));
    let mut end = spans.map(|it| it.end).max().unwrap_or(0) as usize;
    let is_blank = |text: &str| text.trim().is_empty();
    for comment in &program.comments {
        let gap = program.source_text.get(end..comment.span.start as usize);
        if gap.is_some_and(is_blank) {
            end = comment.span.end as usize;
        }
    }
    is_blank(&program.source_text[end..])
}

/// The stack that oxc needs if no token of `source` ever closes.
///
/// oxc recurses without limit, and JavaScript cannot be split into tokens without parsing it, so a
/// count of open brackets can be fooled by strings. It only refuses the plain cases early.
fn stack_bytes(source: &str) -> Result<usize, ParseError> {
    const LIMIT: usize = 4 << 30;
    const OPENS: &[u8] = b"([{";
    // Tables, since a branch on every byte would cost a third as much as the parse.
    let (mut costs, mut steps) = ([0_usize; 256], [0_isize; 256]);
    let mut is_letter = [false; 256];
    // The letters are the first ones of `new`, `do`, `typeof`, `class`, `yield` and the like.
    for (tokens, cost) in [
        (&b"=?:!~+-*acdefiknrtuvwy"[..], 512),
        (b"<`@", 2048),
        (OPENS, 2048),
    ] {
        for &byte in tokens {
            costs[usize::from(byte)] = cost;
        }
    }
    for (brackets, step) in [(OPENS, 1), (b")]}", -1)] {
        for &byte in brackets {
            steps[usize::from(byte)] = step;
        }
    }
    is_letter[usize::from(b'a')..=usize::from(b'z')].fill(true);
    let (mut bytes, mut open, mut deepest, mut in_word) = (stack::WALK_BYTES, 0_usize, 0, false);
    for byte in source.bytes().map(usize::from) {
        bytes += costs[byte] * usize::from(!(in_word & is_letter[byte]));
        in_word = is_letter[byte];
        open = open.saturating_add_signed(steps[byte]);
        deepest = deepest.max(open);
    }
    if deepest > 10 * stack::MAX_DEPTH {
        return Err(ParseError::TooDeep);
    }
    (bytes <= LIMIT)
        .then_some(bytes)
        .ok_or(ParseError::TooLarge)
}

pub(super) fn resolve(files: &dyn Files, from: &RepoPath, module: &str) -> Option<RepoPath> {
    const ENDINGS: [&str; 10] = [
        "",
        ".js",
        ".cjs",
        ".mjs",
        ".json",
        ".node",
        ".ts",
        "/index.js",
        "/index.cjs",
        "/index.ts",
    ];
    if module.starts_with('.') {
        return super::first_file(files, &from.parent().join(module)?, &ENDINGS);
    }
    // A bundled dependency.
    let stem = RepoPath::new("node_modules")?.join(module)?;
    super::first_file(files, &stem, &ENDINGS)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(source: &str, typed: bool) -> Result<(), ParseError> {
        parse(source, typed, |_| Ok(()))
    }

    #[test]
    fn backtracking_stops_when_its_memory_is_used_up() {
        let nested = |levels| "f<(a=".repeat(levels) + "1" + &")".repeat(levels);
        assert_eq!(read(&nested(8), true), Ok(()));
        assert_eq!(read(&nested(20), true), Err(ParseError::TooLarge));
    }

    #[test]
    fn the_densest_code_fits_even_when_only_the_last_dialect_reads_it() {
        for piece in [";", "a;", "0,0;", "{}", "``;", "f();"] {
            let source = piece.repeat(200_000) + "let a: A = 1";
            assert_eq!(read(&source, false), Ok(()), "{piece}");
        }
    }
}
