use bumpgate_source::{ParseError, syntax};
use ruff_python_ast::token::TokenKind as T;
use ruff_text_size::Ranged;

use super::{Layout, Piece, Span};

pub(super) fn layout(text: &str) -> Result<Layout, ParseError> {
    // That parse bounds the depth, and keeps no tokens.
    syntax::parse_python(text.as_bytes(), |_, _| {
        let parsed = ruff_python_parser::parse_module(text);
        let parsed = parsed.map_err(|error| ParseError::Syntax(error.to_string()))?;
        let (mut layout, mut starts_statement, mut import) = (Layout::default(), true, None);
        for token in parsed.tokens().iter().filter(|it| !it.kind().is_trivia()) {
            let (span, kind): (Span, _) = (token.range().into(), token.kind());
            match kind {
                T::Import | T::From if starts_statement => import = Some(span.start),
                T::Newline | T::Semi => {
                    let whole = import.take().map(|start| start..span.end);
                    layout.imports.extend(whole);
                }
                _ => {}
            }
            starts_statement = matches!(kind, T::Newline | T::Semi | T::Indent | T::Dedent);
            let piece = match kind {
                T::Assert => Piece::Mark("assert"),
                T::Indent => Piece::Mark("{"),
                T::Dedent => Piece::Mark("}"),
                T::String | T::FStringStart | T::FStringMiddle | T::FStringEnd => Piece::Literal,
                _ => Piece::Code,
            };
            // A block ends before whatever statement stands at the same offset.
            let start = span.start.saturating_sub(usize::from(kind == T::Dedent));
            let start = text.floor_char_boundary(start);
            match piece {
                Piece::Mark(_) => layout.pieces.push((start..start, piece)),
                _ => layout.pieces.push((span, piece)),
            }
        }
        Ok(layout)
    })?
}
