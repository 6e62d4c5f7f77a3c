use bumpgate_core::{Location, ReadError, RepoPath, Status};

/// Why a dependency file, or a part of one, could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{location}: {reason}")]
pub struct Problem {
    pub location: Location,
    pub reason: String,
    pub remedy: String,
}

impl Problem {
    pub fn new(
        file: &RepoPath,
        line: impl Into<Option<u32>>,
        reason: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self {
            location: Location::new(file.clone(), line),
            reason: reason.into(),
            remedy: remedy.into(),
        }
    }

    /// A file that breaks the rules of its format.
    pub fn damaged(
        file: &RepoPath,
        line: impl Into<Option<u32>>,
        reason: impl Into<String>,
    ) -> Self {
        let remedy = "correct the file, or have the tool that writes it write it again";
        Self::new(file, line, reason, remedy)
    }

    /// A file in a version of its format that is not known, or that names no version.
    pub fn unknown_version(file: &RepoPath, line: u32, found: Option<&str>, known: &str) -> Self {
        let Some(found) = found else {
            return Self::damaged(file, line, "the file does not give its format version");
        };
        let reason = format!("unknown format version {found}; bumpgate reads {known}");
        let remedy = "upgrade bumpgate, or write the file in a version that it reads";
        Self::new(file, line, reason, remedy)
    }

    pub(crate) fn missing(file: &RepoPath) -> Self {
        Self::new(file, None, "there is no such file", "commit the file")
    }

    /// For a file that only adds to another: what it holds, with its problem kept for later.
    pub(crate) fn set_aside<T>(
        read: Result<Option<T>, Self>,
        problems: &mut Vec<Self>,
    ) -> Option<T> {
        read.map_err(|problem| problems.push(problem))
            .ok()
            .flatten()
    }

    /// The same problem, said of the file as the merge base has it.
    pub fn at_base(self) -> Self {
        Self {
            reason: format!("{} (in the merge base's copy)", self.reason),
            remedy: "repair the file on the target branch, then rebase the update".to_owned(),
            ..self
        }
    }

    /// A file that was not read whole is never clean.
    pub fn to_gap(&self) -> Status {
        Status::gap(self.to_string(), &self.remedy)
    }
}

impl From<ReadError> for Problem {
    fn from(error: ReadError) -> Self {
        Self::new(&error.path, None, error.reason, "check the file")
    }
}
