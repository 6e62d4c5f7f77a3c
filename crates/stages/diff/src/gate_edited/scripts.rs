//! The package scripts that checks and installs reach, and the files that commands name.
//!
//! Commands are split into words, not interpreted. Any word that names a script reaches it.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use bumpgate_core::{Files, RepoPath};
use bumpgate_lockfiles::is_vendored;
use bumpgate_lockfiles::manifests::PackageJson;

use super::sections::{parse, text};
use super::{Edit, Role};
use crate::Update;

const ENTRY_POINTS: &str = "build typecheck lint test install prepare prepublish dependencies";

const INTERPRETERS: &str =
    "node sh bash zsh python python3 tsx ts-node deno bun zx ruby perl source";

/// A runner, and the files that it reads unasked.
const RUNNERS: [(&str, &str); 8] = [
    ("make", "Makefile makefile GNUmakefile"),
    ("just", "justfile Justfile JUSTFILE .justfile"),
    (
        "task",
        "Taskfile.yml Taskfile.yaml taskfile.yml taskfile.yaml Taskfile.dist.yml \
         Taskfile.dist.yaml taskfile.dist.yml taskfile.dist.yaml",
    ),
    ("turbo", "turbo.json"),
    ("nx", "nx.json project.json"),
    ("gulp", "gulpfile.js gulpfile.mjs gulpfile.ts"),
    ("grunt", "Gruntfile.js"),
    ("rake", "Rakefile"),
];

/// A command names these as what it works on, unless it runs them.
const SOURCE_DIRECTORIES: [&str; 3] = ["src", "lib", "dist"];

const STEP_ENDS: [char; 5] = [';', '&', '|', '(', '\n'];

type Table = BTreeMap<String, (String, u32)>;

pub(super) struct Scripts<'a> {
    update: &'a Update<'a>,
    named_files: OnceCell<BTreeSet<RepoPath>>,
}

impl<'a> Scripts<'a> {
    pub(super) fn new(update: &'a Update<'a>) -> Self {
        Self {
            update,
            named_files: OnceCell::new(),
        }
    }

    pub(super) fn edits(&self, path: &RepoPath) -> Vec<Edit> {
        if path.file_name() == PackageJson::NAME && !is_vendored(path) {
            return self.script_edits(path);
        }
        // A dependency file is judged by what it holds, whichever command names it.
        let diff = self.update.diff;
        let is_other = diff.other_files.contains(path) || diff.rendered.contains(path);
        let named = || self.named_files.get_or_init(|| self.find_named_files());
        let is_named = is_other && named().contains(path);
        Vec::from_iter(is_named.then(|| Edit::whole(Role::Script)))
    }

    fn script_edits(&self, path: &RepoPath) -> Vec<Edit> {
        let (before, after) = (table(self.update.base, path), table(self.update.head, path));
        let command = |table: &Table, name: &String| table.get(name).map(|it| it.0.clone());
        let names: BTreeSet<_> = before.keys().chain(after.keys()).collect();
        let edited: Vec<_> = names
            .into_iter()
            .filter(|it| command(&before, it) != command(&after, it))
            .collect();
        if edited.is_empty() {
            return Vec::new();
        }
        let called = self.called_words(&path.parent());
        let reached = edited.into_iter().filter(|name| is_reached(name, &called));
        let edits = reached.map(|name| Edit {
            role: Role::Script,
            part: Some(format!("scripts.{name}")),
            line: after.get(name).map(|it| it.1),
        });
        edits.collect()
    }

    /// Every word of the commands that run in a directory. A workspace's root runs its members'
    /// scripts, so the manifests above count too.
    fn called_words(&self, directory: &RepoPath) -> BTreeSet<String> {
        let declared = self
            .update
            .check_commands
            .iter()
            .flat_map(|it| words(&it.1));
        let mut called: BTreeSet<_> = declared
            .chain(ENTRY_POINTS.split(' '))
            .map(str::to_owned)
            .collect();
        let manifests = directory.ancestors().map(|it| it.child(PackageJson::NAME));
        let mut waiting: Vec<_> = manifests
            .flat_map(|path| table(self.update.base, &path))
            .collect();
        while let Some(at) = waiting
            .iter()
            .position(|(name, _)| is_reached(name, &called))
        {
            let (_, (command, _)) = waiting.swap_remove(at);
            called.extend(words(&command).map(str::to_owned));
        }
        called
    }

    fn find_named_files(&self) -> BTreeSet<RepoPath> {
        let base = self.update.base;
        let mut commands = self.update.check_commands.to_vec();
        let manifests = base
            .paths()
            .iter()
            .filter(|it| it.file_name() == PackageJson::NAME);
        for path in manifests.filter(|it| !is_vendored(it)) {
            let called = self.called_words(&path.parent());
            let reached = table(base, path)
                .into_iter()
                .filter(|it| is_reached(&it.0, &called));
            commands.extend(reached.map(|(_, (command, _))| (path.parent(), command)));
        }
        let mut named = BTreeSet::new();
        while let Some((directory, command)) = commands.pop() {
            let exists = |path: &RepoPath| base.contains(path) || self.update.head.contains(path);
            for path in files_in(&command, &directory).into_iter().filter(exists) {
                if named.insert(path.clone()) && holds_commands(&path) {
                    commands.push((directory.clone(), text(base, &path)));
                }
            }
        }
        named
    }
}

fn table(files: &dyn Files, path: &RepoPath) -> Table {
    let text = text(files, path);
    let root = parse(path, &text).unwrap_or_default();
    let scripts = root["scripts"].entries();
    scripts
        .filter_map(|(name, node)| Some((name.to_owned(), (node.as_str()?.to_owned(), node.line))))
        .collect()
}

fn words(command: &str) -> impl Iterator<Item = &str> {
    let words = command.split(|c: char| c.is_whitespace() || ";&|()<>\"'`=,".contains(c));
    let words = words.map(|word| word.trim_start_matches("npm:").trim_start_matches('@'));
    words.filter(|word| !word.is_empty())
}

/// By its name, by a pattern such as `test:*`, or as the `pre` or `post` of a script that is.
fn is_reached(script: &str, called: &BTreeSet<String>) -> bool {
    let is_called = |name: &str| {
        let mut patterns = called.iter().filter_map(|word| word.split_once('*'));
        called.contains(name)
            || patterns.any(|(start, _)| !start.is_empty() && name.starts_with(start))
    };
    let main = script.strip_prefix("pre").or(script.strip_prefix("post"));
    is_called(script) || main.is_some_and(is_called)
}

/// The paths that a command may name, whether or not they exist.
fn files_in(command: &str, directory: &RepoPath) -> Vec<RepoPath> {
    let words: Vec<_> = words(command).collect();
    let moves = words
        .windows(2)
        .filter(|pair| matches!(pair[0], "cd" | "-C"));
    let directories = moves
        .filter_map(|pair| directory.join(pair[1]))
        .chain([directory.clone()]);
    let directories: BTreeSet<_> = directories.collect();
    let mut names = modules(command);
    let mut is_run = false;
    for word in words.into_iter().filter(|word| !word.starts_with('-')) {
        let is_input = word.split('/').any(|it| SOURCE_DIRECTORIES.contains(&it))
            || word.rsplit('.').next() == Some("md");
        if is_run || !is_input {
            names.push(word.to_owned());
        }
        if is_run {
            names.extend([".js", ".ts", "/index.js"].map(|ending| format!("{word}{ending}")));
        }
        let runners = RUNNERS.iter().filter(|it| it.0 == word);
        names.extend(runners.flat_map(|it| it.1.split(' ')).map(str::to_owned));
        is_run = INTERPRETERS.split(' ').any(|it| it == word);
    }
    let paths = directories
        .iter()
        .flat_map(|it| names.iter().filter_map(|name| it.join(name)));
    paths.collect()
}

/// The paths that a command at the root may run as tests, whether or not they exist: each program,
/// each interpreter's script, and each test that it names.
pub fn run_by(command: &str) -> Vec<RepoPath> {
    // pytest names a test as `file::test`.
    let command = command.replace("::", " ");
    let mut run = Vec::new();
    for step in command.split(STEP_ENDS) {
        let words: Vec<_> = words(step).filter(|it| !it.starts_with('-')).collect();
        let scripts = words.windows(2).filter(|pair| is_interpreter(pair[0]));
        let programs = words.first().copied().into_iter();
        run.extend(programs.filter_map(RepoPath::new));
        let scripts = scripts.flat_map(|it| ["", ".js", ".ts"].map(|end| [it[1], end].concat()));
        run.extend(scripts.filter_map(|it| RepoPath::new(&it)));
    }
    run.extend(modules(&command).iter().filter_map(|it| RepoPath::new(it)));
    let mut named = files_in(&command, &RepoPath::root());
    named.extend(words(&command).filter_map(RepoPath::new));
    named.retain(|path| {
        super::is_test(path) || run.iter().any(|it| it.file_name() == path.file_name())
    });
    named
}

/// Also by its path or with its version, as in `.venv/bin/python3.12`.
fn is_interpreter(word: &str) -> bool {
    let name = word.rsplit('/').next().unwrap_or(word);
    let name = name.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.');
    INTERPRETERS.split(' ').any(|it| it == name)
}

/// The files that Python may run for each `-m MODULE`, and for the names that `unittest` is given.
fn modules(command: &str) -> Vec<String> {
    let mut files = Vec::new();
    for step in command.split(STEP_ENDS) {
        let mut rest = words(step).skip_while(|it| !it.starts_with("-m"));
        let joined = rest.next().and_then(|it| it.strip_prefix("-m"));
        let first = joined.filter(|it| !it.is_empty()).or_else(|| rest.next());
        let tests = rest.take_while(|it| first == Some("unittest") && *it != "discover");
        let names = first.into_iter().chain(tests);
        for name in names.filter(|it| !it.contains(['/', '-'])) {
            let path = name.replace('.', "/");
            // A test's name goes on with its class and its method.
            let ends = path.match_indices('/').map(|it| it.0).chain([path.len()]);
            files.extend(ends.map(|end| format!("{}.py", &path[..end])));
            files.push(format!("{path}/__main__.py"));
        }
    }
    files
}

/// Shell scripts, makefiles and their like, which name further files.
fn holds_commands(path: &RepoPath) -> bool {
    matches!(
        path.extension(),
        None | Some("sh" | "bash" | "mk" | "just" | "justfile")
    ) || path.file_name().to_lowercase().starts_with("taskfile")
}
