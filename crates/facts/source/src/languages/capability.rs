//! What library calls do, in terms that no language owns.

use foldhash::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Capability {
    /// The object that holds every global name.
    Globals,
    /// Returns its first argument, or something that stands for it.
    Identity,
    /// Loads the module that its argument names.
    Import,
    /// Returns a function that loads modules.
    Importer,
    /// Looks up the member of its first argument that its second names.
    Attribute,
    /// Calls the functions that it is given, now or soon.
    Schedule,
    /// The environment, as a value or as the result of a call.
    Environment,
    /// Reads one variable of the environment.
    Variable,
    /// Turns a value into text.
    Serialise,
    /// Fills the placeholders of its first argument.
    Format,
    /// Joins a list with a separator.
    JoinText,
    /// Connects, or sends a request.
    Request,
    /// Makes something that can connect, and does not connect yet.
    Client,
    /// Saves an address to a file.
    Download,
    /// Runs a line of shell.
    Shell,
    /// Runs a program with arguments.
    Spawn,
    /// Begins a command that later calls complete and start.
    Command,
    /// The path of the running interpreter.
    Interpreter,
    /// Runs a file in the caller's language.
    RunFile,
    /// Makes a connection the input of the programs started later.
    Redirect,
    /// Runs its argument as code.
    Evaluate,
    LoadNative,
    Base64,
    Hex,
    /// Decodes in the encoding that its second argument names.
    Bytes,
    /// Turns numbers into characters.
    Characters,
    /// Turns a character into its number.
    Ordinal,
    /// Decompresses or decrypts.
    Unpack,
    JoinPath,
    Home,
    TemporaryFile,
    /// Opens or reads a file.
    Open,
    /// Opens a file for writing, and writes any further arguments to it.
    Write,
    Remove,
}

/// A node in the tree of dotted names, such as `child_process` or `child_process.exec`.
#[derive(Debug, Default)]
pub(crate) struct Entry {
    pub(crate) path: &'static str,
    pub(crate) capability: Option<Capability>,
    members: HashMap<&'static str, Self>,
}

impl Entry {
    /// Each row lists dotted names, separated by spaces. `a.{b,c}` is short for `a.b a.c`.
    pub(crate) fn table(rows: &[(Capability, &'static str)]) -> Self {
        let mut root = Self::default();
        for &(capability, names) in rows {
            for name in names.split_whitespace() {
                let Some((stem, leaves)) = name.split_once(".{") else {
                    root.insert(name).capability = Some(capability);
                    continue;
                };
                for leaf in leaves.trim_end_matches('}').split(',') {
                    root.insert(stem).insert(leaf).capability = Some(capability);
                }
            }
        }
        root
    }

    fn insert(&mut self, path: &'static str) -> &mut Self {
        let entry = path
            .split('.')
            .fold(self, |entry, name| entry.members.entry(name).or_default());
        entry.path = path;
        entry
    }

    pub(crate) fn member(&self, name: &str) -> Option<&Self> {
        self.members.get(name)
    }

    pub(crate) fn find(&self, path: &str) -> Option<&Self> {
        path.split('.').try_fold(self, Self::member)
    }
}
