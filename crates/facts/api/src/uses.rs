use std::collections::BTreeMap;

use bumpgate_core::RepoPath;

use crate::Path;

/// What one file of a project does with one package.
#[derive(Clone, Debug, Default)]
pub struct FileUses {
    pub uses: Vec<Use>,
    /// The names under which other files of the project can get parts of the package from this one.
    pub exports: BTreeMap<String, Path>,
}

/// The [`FileUses::exports`] of the files read so far.
pub type Relays = BTreeMap<RepoPath, BTreeMap<String, Path>>;

/// One line that writes the *last* step of `path`.
///
/// `a.b(1).c` is best given as three uses, each on its own line. A break in an earlier step is shown
/// where a use ends with that step, and here only if none does. So a line is blamed for what it
/// spells: after `import { b as x }`, `x(1)` is a use of the call and not of the name `b`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Use {
    /// Counted from 1.
    pub line: u32,
    /// Where the code stands. It differs from `line` when the repair belongs on an import.
    pub written_at: u32,
    pub path: Path,
    pub role: Role,
    /// Doubtful when the path is a guess, or the code is ready for it to fail (`try: import`).
    pub certainty: Certainty,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// An import statement. When a name only moves, these lines alone have to change.
    Import,
    /// An import by `require`, which a change of [`Format`](crate::Format) can break.
    Require,
    /// Any other mention, calls included.
    Mention,
    /// A type that implements or extends the path, and the members that it defines.
    Implement(Vec<String>),
    /// A `match` on the path with no catch-all arm, and the variants that it names.
    Match(Vec<String>),
    /// The path goes where it cannot be followed, for this reason: `getattr(module, name)`.
    Escape(String),
}

/// Doubtful is less than certain, so `min` combines two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    Doubtful,
    Certain,
}

impl Certainty {
    pub fn sure_if(sure: bool) -> Self {
        if sure { Self::Certain } else { Self::Doubtful }
    }
}

impl Use {
    pub fn new(line: u32, path: Path, role: Role) -> Self {
        Self {
            line,
            written_at: line,
            path,
            role,
            certainty: Certainty::Certain,
        }
    }

    pub fn doubtful(mut self) -> Self {
        self.certainty = Certainty::Doubtful;
        self
    }
}
