//! One folder for each language. A new one adds its lines to the matches here.

pub(crate) mod capability;
pub(crate) mod go;
pub(crate) mod java;
pub(crate) mod javascript;
pub(crate) mod python;
pub(crate) mod rust;
mod shell;
pub(crate) mod tree;

use bumpgate_core::{Files, RepoPath};

use self::capability::Entry;
use crate::model::Program;

pub(crate) const MAX_SOURCE_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    JavaScript,
    TypeScript,
    Python,
    Rust,
    Go,
    Shell,
    JavaClass,
}

/// Why a file was not read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    #[error("{0}")]
    Syntax(String),
    #[error("it is nested more than {} levels deep", crate::stack::MAX_DEPTH)]
    TooDeep,
    #[error("it is too large or too tangled to parse")]
    TooLarge,
    #[error("its language is not one that bumpgate reads")]
    OtherLanguage,
}

impl Language {
    /// By the extension, or else by the `#!` line.
    pub fn of(path: &RepoPath, bytes: &[u8]) -> Option<Self> {
        Self::of_path(path).or_else(|| {
            let line = bytes.strip_prefix(b"#!")?.split(|&b| b == b'\n').next()?;
            let mut words = str::from_utf8(line).ok()?.split(['/', ' ', '\r']);
            words.find_map(Self::of_interpreter)
        })
    }

    pub fn of_path(path: &RepoPath) -> Option<Self> {
        Some(match path.extension()? {
            "js" | "cjs" | "mjs" | "jsx" => Self::JavaScript,
            "ts" | "cts" | "mts" | "tsx" => Self::TypeScript,
            "py" | "pyw" => Self::Python,
            "rs" => Self::Rust,
            "go" => Self::Go,
            "sh" | "bash" | "zsh" => Self::Shell,
            "class" => Self::JavaClass,
            _ => return None,
        })
    }

    /// The language that a program such as `python3` runs.
    pub(crate) fn of_interpreter(program: &str) -> Option<Self> {
        let unversioned = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        Some(match unversioned {
            "node" | "nodejs" | "bun" | "deno" => Self::JavaScript,
            "tsx" | "ts-node" => Self::TypeScript,
            "python" | "pythonw" | "py" | "pypy" => Self::Python,
            "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" => Self::Shell,
            _ => return None,
        })
    }

    pub(crate) fn is_javascript(self) -> bool {
        matches!(self, Self::JavaScript | Self::TypeScript)
    }

    pub(crate) fn parse(self, bytes: &[u8]) -> Result<Program, ParseError> {
        if bytes.len() > MAX_SOURCE_BYTES {
            return Err(ParseError::TooLarge);
        }
        let lower = match self {
            Self::JavaClass => return java::lower(bytes),
            Self::JavaScript => javascript::lower,
            Self::TypeScript => javascript::lower_typescript,
            Self::Python => python::lower,
            Self::Rust => rust::lower,
            Self::Go => go::lower,
            Self::Shell => shell::lower,
        };
        // The strict check is many times faster than the lossy one.
        str::from_utf8(bytes).map_or_else(|_| lower(&String::from_utf8_lossy(bytes)), lower)
    }

    /// The library calls that matter.
    pub(crate) fn capabilities(self) -> &'static Entry {
        match self {
            Self::JavaScript | Self::TypeScript => &javascript::CAPABILITIES,
            Self::Python => &python::CAPABILITIES,
            Self::Rust => &rust::CAPABILITIES,
            Self::Go => &go::CAPABILITIES,
            Self::Shell => &shell::CAPABILITIES,
            Self::JavaClass => &java::CAPABILITIES,
        }
    }

    /// The file of the same package that `from` means by importing `module`.
    pub fn resolve(self, files: &dyn Files, from: &RepoPath, module: &str) -> Option<RepoPath> {
        match self {
            Self::JavaScript | Self::TypeScript => javascript::resolve(files, from, module),
            Self::Python => python::resolve(files, from, module),
            Self::Rust => rust::resolve(files, from, module),
            Self::Go => go::resolve(files, module),
            Self::JavaClass => java::resolve(files, module),
            Self::Shell => None,
        }
    }

    /// The other files whose top-level names `file` can use without importing them.
    pub(crate) fn siblings(self, files: &dyn Files, file: &RepoPath) -> Vec<RepoPath> {
        match self {
            Self::Go => go::package(files, &file.parent()).cloned().collect(),
            _ => Vec::new(),
        }
    }
}

/// The first file that is `stem` followed by one of `endings`.
fn first_file(files: &dyn Files, stem: &RepoPath, endings: &[&str]) -> Option<RepoPath> {
    let path = |ending| RepoPath::new(format!("{}{ending}", stem.as_str()).trim_start_matches('/'));
    let mut paths = endings.iter().filter_map(path);
    paths.find(|path| files.contains(path))
}
