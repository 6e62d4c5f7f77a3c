use std::collections::BTreeMap;

use bumpgate_core::RepoPath;

use crate::Path;

/// All that one release offers to its users.
#[derive(Clone, Debug, Default)]
pub struct Surface {
    /// Each root that a [`Path`] can start from, by the name that imports it.
    pub modules: BTreeMap<String, Symbol>,
    /// Why a module that is not listed may exist all the same.
    pub open: Option<String>,
}

/// A module, type, function or value. A type and its instances share one set of members.
#[derive(Clone, Debug, Default)]
pub struct Symbol {
    pub kind: Kind,
    pub visibility: Visibility,
    /// As the package writes it, on one line and without a body.
    pub declaration: String,
    pub place: Option<Place>,
    /// It stands for something else: a re-export, a type alias, or a field or constant, which
    /// stands for an instance of its type. If that is outside the package, nothing is known of it.
    pub alias: Option<Path>,
    pub members: BTreeMap<String, Symbol>,
    /// Where other members come from: base types, traits, embedded types and glob re-exports.
    /// One that is outside the package makes this symbol open, so leave out `object` and the like.
    pub inherits: Vec<Path>,
    /// Why a member that is not listed may exist all the same: `__getattr__`, a macro, a computed
    /// export, a file that did not parse. It makes a removal doubtful.
    pub open: Option<String>,
    /// Each overload of a function, or each constructor of a type, which inherits them if it has
    /// none. With none at all, calls are not checked.
    pub signatures: Vec<Signature>,
    /// What a call gives, usually a type and then [`Step::Instance`](crate::Step::Instance).
    /// A [`Kind::Type`] needs none.
    pub returns: Option<Path>,
    /// The package's own note, which may be empty.
    pub deprecated: Option<String>,
    /// It is a stub that only throws, with this message. Each line that names it is broken.
    pub throws: Option<String>,
    /// Whatever implements its parent must define it, and a `match` on its parent must name it.
    pub is_abstract: bool,
    /// The optional features that must all be on for it to exist.
    pub features: Vec<String>,
    /// For a module, how it can be loaded.
    pub format: Format,
    /// A hash of its body without its name, to know it again after a rename.
    pub fingerprint: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A module or a plain namespace. It cannot be called.
    Module,
    /// A class, struct, enum, interface or trait.
    Type,
    Function,
    /// A constant, field, variant, macro, feature or output, whose members are all listed.
    Value,
    /// It exists, and nothing more is known: it may be called, and may have any member.
    #[default]
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Public,
    /// A project can reach it but is not meant to, like `_name`. [`crate::difference`] skips it.
    Internal,
    /// Only the package's own paths reach it.
    Private,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Any,
    /// An ES module with no `CommonJS` twin.
    EsModule,
    /// `require` does not find it at all.
    ImportOnly,
}

/// A place in the release's archive.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: RepoPath,
    pub line: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    /// The type of the result, as text.
    pub result: Option<String>,
    /// A call that does not fit may still run, so it is doubtful at worst.
    pub lenient: bool,
    /// This overload alone is deprecated.
    pub deprecated: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Parameter {
    pub name: String,
    pub passing: Passing,
    pub optional: bool,
    /// Compared as text, so give it only where it is a literal, in one spelling.
    pub default: Option<String>,
    /// As text, for [`Language::retyped`](crate::Language::retyped).
    pub ty: Option<String>,
    pub deprecated: Option<String>,
    /// Passing it throws, with this message.
    pub throws: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Passing {
    #[default]
    Position,
    Keyword,
    Either,
    /// `self`: filled by the instance, or else by the first argument.
    Receiver,
    OtherPositions,
    OtherKeywords,
}

/// The oldest version of a runtime that a package or a project supports.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Floor {
    /// Such as `node` or `python`.
    pub runtime: &'static str,
    pub version: [u64; 3],
    /// As it is written, such as `>=3.9`.
    pub text: String,
    pub place: Place,
}

impl Floor {
    /// The first dotted number in `text`, which is the floor of `>=3.9,<4` and of `1.70`.
    pub fn first_version(text: &str) -> Option<[u64; 3]> {
        let digits = &text[text.find(|c: char| c.is_ascii_digit())?..];
        let number = digits.split(|c: char| !c.is_ascii_digit() && c != '.');
        let mut parts = number.take(1).flat_map(|it| it.split('.'));
        Some([(); 3].map(|()| parts.next().and_then(|it| it.parse().ok()).unwrap_or(0)))
    }
}

impl Symbol {
    /// The member that is called when an instance is.
    pub const CALL: &str = "()";

    /// Puts `declaration` on one line of a length that suits a report.
    pub fn new(kind: Kind, declaration: &str) -> Self {
        const LONGEST: usize = 200;
        let mut line = String::with_capacity(declaration.len().min(LONGEST));
        for word in declaration.split_whitespace() {
            if !line.is_empty() {
                line.push(' ');
            }
            line.push_str(&word[..word.floor_char_boundary(LONGEST + 4)]);
            if line.len() > LONGEST {
                line.truncate(line.floor_char_boundary(LONGEST));
                line.push('…');
                break;
            }
        }
        Self {
            kind,
            declaration: line,
            ..Self::default()
        }
    }

    pub fn alias(target: Path) -> Self {
        Self {
            alias: Some(target),
            ..Self::default()
        }
    }

    pub fn at(mut self, file: &RepoPath, line: impl Into<Option<u32>>) -> Self {
        self.place = Some(Place {
            file: file.clone(),
            line: line.into(),
        });
        self
    }
}
