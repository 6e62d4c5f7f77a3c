use std::sync::Arc;

use bumpgate_core::RepoPath;

/// When code runs, from the least exposed to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timing {
    /// Only tests, examples or the project's own tooling reach it.
    Unreached,
    Called,
    Import,
    /// A hook reaches it.
    Install,
}

/// Something that code does. Each says what the [`Fact::detail`] that goes with it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Act {
    /// The whole environment or a secret file reaches the network. The secret.
    SendsSecret,
    /// One token, or the settings file of a tool, reaches the network. Its name.
    SendsCredential,
    /// A value named like a private key reaches the network. That name.
    SendsKey,
    /// What came from the network is run. How it is run.
    RunsDownload,
    /// What was decoded is run. The encoding, and how it is run.
    RunsDecoded,
    Network,
    Process,
    Evaluation,
    Environment,
    /// Reads a secret file, or writes out the whole environment. The secret.
    ReadsSecret,
    /// Reads a token, or the settings file of a tool. Its name.
    ReadsCredential,
    /// Writes a file that the machine runs or trusts. The path.
    Tampers,
    /// Deletes the home folder, or the root. The path.
    Wipes,
    /// A fixed host reaches a network call. The host.
    Contacts,
    /// A fixed address appears in the code. Its host.
    NamesHost,
    /// Mail gets a fixed hidden copy. The address.
    CopiesMail,
    /// Mail gets a fixed recipient. The address.
    AddressesMail,
    /// An address, module or member is named by decoded text. Which of those.
    HidesName,
    /// The technique.
    Obfuscated,
    /// A long run of base64 or hex. Its first characters.
    EncodedText,
    /// Starts a file of the package that is not source. That file.
    StartsBinary,
    /// Loads a file of the package as a native library. That file.
    LoadsBinary,
    /// The file is reached and cannot be read. Why.
    Unparsed,
    /// The same, when it may well be valid code and only the limits of the parser stop it.
    BeyondLimits,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fact {
    pub act: Act,
    pub detail: Arc<str>,
    /// Where a chain sends to or fetches from, if the code fixes that.
    pub host: Option<Arc<str>>,
    pub timing: Timing,
    pub site: Site,
    /// Where the value that gets to `site` comes from.
    pub source: Option<Site>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub file: RepoPath,
    /// A byte offset in the file read as lossy UTF-8. In a class file, a line of its source.
    pub position: u32,
}
