//! Rust, parsed by syn.

mod capabilities;
mod lower;

use bumpgate_core::{Files, RepoPath};
use proc_macro2::{Delimiter, LexError, Spacing, Span, TokenStream, TokenTree};

pub(super) use self::capabilities::CAPABILITIES;
use crate::ParseError;
use crate::model::Program;
use crate::stack::{self, Gauge};

pub(super) fn lower(source: &str) -> Result<Program, ParseError> {
    parse(source, lower::file)?
}

/// Gives `walk` the tree and the text that its spans count in, with stack enough for any tree.
pub(crate) fn parse<T>(
    source: &str,
    walk: impl FnOnce(&syn::File, &str) -> T,
) -> Result<T, ParseError> {
    let source = source.trim_start_matches('\u{feff}');
    let result = stack::parsing(stack::WALK_BYTES, || {
        let at =
            |span: Span| ParseError::Syntax(format!("syntax error at line {}", span.start().line));
        let tokens: TokenStream = source.parse().map_err(|error: LexError| at(error.span()))?;
        let tokens = checked(tokens, &mut Gauge::default())?;
        let file = syn::parse2(tokens).map_err(|error| at(error.span()))?;
        Ok(walk(&file, source))
    });
    // proc-macro2 keeps every source that a thread has read, until it is told not to.
    proc_macro2::extra::invalidate_current_thread_spans();
    result
}

/// syn recurses without limit, so the depth is bounded from the tokens first.
fn checked(tokens: TokenStream, gauge: &mut Gauge) -> Result<TokenStream, ParseError> {
    // The commas of generics and of a closure's parameters end nothing.
    let (mut angles, mut in_bars) = (0_usize, false);
    let (mut after_block, mut joined) = (false, ' ');
    for token in tokens.clone() {
        let begins_item = match &token {
            TokenTree::Ident(word) => word != "else" && word != "as" && word != "in",
            TokenTree::Punct(mark) => mark.as_char() == '#',
            _ => false,
        };
        if after_block && begins_item {
            gauge.separate();
        }
        after_block = false;
        let before = std::mem::replace(&mut joined, ' ');
        match token {
            // Attributes, and so documentation, follow each other without nesting.
            TokenTree::Group(group) => {
                gauge.open()?;
                checked(group.stream(), gauge)?;
                gauge.close();
                after_block = group.delimiter() == Delimiter::Brace;
                if before == '#' {
                    gauge.undo();
                }
            }
            TokenTree::Punct(mark) => {
                match (before, mark.as_char()) {
                    (_, ';') | ('=', '>') => {
                        (angles, in_bars) = (0, false);
                        gauge.separate();
                    }
                    (_, ',') if angles == 0 && !in_bars => gauge.separate(),
                    (_, '#') | ('#', '!') => joined = '#',
                    (_, ',' | ':') | ('-', '>') => {}
                    (_, '>') => angles = angles.saturating_sub(1),
                    (_, other) => {
                        angles += usize::from(other == '<');
                        in_bars |= other == '|';
                        gauge.deepen()?;
                    }
                }
                if joined == ' ' && mark.spacing() == Spacing::Joint {
                    joined = mark.as_char();
                }
            }
            TokenTree::Ident(_) => gauge.deepen()?,
            TokenTree::Literal(_) => {}
        }
    }
    Ok(tokens)
}

/// `module` is `crate`, `super`, `self`, `self/name` for a `mod`, or `./file` for a path.
pub(super) fn resolve(files: &dyn Files, from: &RepoPath, module: &str) -> Option<RepoPath> {
    const ROOTS: [&str; 3] = ["/lib.rs", "/main.rs", "/build.rs"];
    let own_folder = RepoPath::new(from.as_str().strip_suffix(".rs")?)?;
    let find = |stem: &RepoPath, endings: &[&str]| super::first_file(files, stem, endings);
    match module.split_once('/') {
        None if module == "self" => Some(from.clone()),
        None if module == "crate" && from.file_name() == "build.rs" => Some(from.clone()),
        None if module == "crate" => from.ancestors().skip(1).find_map(|it| find(&it, &ROOTS)),
        None if module == "super" => {
            let folder = from
                .ancestors()
                .nth(1 + usize::from(from.file_name() == "mod.rs"))?;
            find(&folder, &["/mod.rs", ".rs"]).or_else(|| find(&folder, &ROOTS))
        }
        Some(("self", name)) => [own_folder, from.parent()]
            .iter()
            .find_map(|folder| find(&folder.join(name)?, &[".rs", "/mod.rs"])),
        Some((".", _)) => find(&from.parent().join(module)?, &[""]),
        _ => None,
    }
}
