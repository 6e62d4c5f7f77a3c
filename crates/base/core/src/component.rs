use crate::PackageId;

/// One package of an inventory, however many files list it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Component {
    pub id: PackageId,
    /// As a finding gives it: a version, or the revision or range that stands in for one.
    pub version: Option<String>,
    pub origin: Origin,
    /// Some file asks for it by name.
    pub direct: bool,
    /// Only development needs it, in every file.
    pub dev: bool,
    /// Indices into the same inventory, sorted.
    pub dependencies: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// The published package of its name, at exactly its version.
    Release,
    /// The published package of its name, at a version that is not known.
    Unpinned,
    /// Local, git or downloaded code, which only shares a name with what is published.
    Elsewhere,
}
