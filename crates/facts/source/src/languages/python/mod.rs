//! Python, parsed by ruff.

mod capabilities;
mod lower;

use bumpgate_core::{Files, RepoPath};
use ruff_python_ast::Stmt;
use ruff_python_ast::token::TokenKind as T;
use ruff_python_parser::{Mode, lexer, parse_module};

pub(super) use self::capabilities::CAPABILITIES;
use crate::ParseError;
use crate::model::Program;
use crate::stack::{self, Gauge};

pub(super) fn lower(source: &str) -> Result<Program, ParseError> {
    parse(source, |body| lower::module(body, source))?
}

pub(crate) fn parse<T>(source: &str, walk: impl FnOnce(&[Stmt]) -> T) -> Result<T, ParseError> {
    check_depth(source)?;
    stack::parsing(stack::WALK_BYTES, || {
        let parsed = parse_module(source).map_err(|it| {
            let before = source.bytes().take(it.location.start().to_usize());
            let line = before.filter(|&byte| byte == b'\n').count() + 1;
            ParseError::Syntax(format!("syntax error at line {line}: {}", it.error))
        })?;
        Ok(walk(parsed.suite()))
    })
}

/// ruff grows its own stack without limit, and dropping its tree recurses.
fn check_depth(source: &str) -> Result<(), ParseError> {
    let mut lexer = lexer::lex(source, Mode::Module);
    let mut gauge = Gauge::default();
    // The commas between a lambda's parameters end nothing.
    let mut lambdas = 0_usize;
    loop {
        match lexer.next_token() {
            T::EndOfFile => return Ok(()),
            T::Lpar | T::Lsqb | T::Lbrace | T::Indent => gauge.open()?,
            T::Rpar | T::Rsqb | T::Rbrace | T::Dedent => gauge.close(),
            T::Newline | T::Semi => gauge.separate(),
            T::Comma if lambdas == 0 => gauge.separate(),
            T::Colon if lambdas > 0 => lambdas -= 1,
            T::Lambda => {
                lambdas += 1;
                gauge.deepen()?;
            }
            T::Name | T::String | T::Int | T::Comment | T::NonLogicalNewline => {}
            _ => gauge.deepen()?,
        }
    }
}

/// `module` is dotted, with a leading dot for each level of a relative import.
pub(super) fn resolve(files: &dyn Files, from: &RepoPath, module: &str) -> Option<RepoPath> {
    let name = module.trim_start_matches('.');
    let roots = match module.len() - name.len() {
        // A script can import its neighbours; a module of a package cannot.
        0 if !files.contains(&from.parent().child("__init__.py")) => {
            vec![from.parent(), RepoPath::root(), RepoPath::new("src")?]
        }
        0 => vec![RepoPath::root(), RepoPath::new("src")?],
        level => vec![from.ancestors().nth(level)?],
    };
    roots.iter().find_map(|root| {
        let stem = root.join(&name.replace('.', "/"))?;
        super::first_file(files, &stem, &["/__init__.py", ".py"])
    })
}
