//! Sources and sinks. Library calls and shell commands both end here.

use std::sync::Arc;

use super::value::{HOLE, Marks, Origin, Shape, Value};
use super::{Act, Analysis, Timing, literals};
use crate::model::Trigger;
use crate::{Language, ParseError};

/// How the code that writes a file and the code that runs it are known to mean the same one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum FileKey {
    /// Its last name, since the folders above it are seldom constant.
    Name(Box<str>),
    /// The very same computed path, by its address. Holding the path keeps the address its own.
    Computed(usize, Arc<str>),
}

fn file_key(path: &Arc<str>) -> Option<FileKey> {
    let name = path.rsplit(['/', '\\']).next()?;
    if name.contains(char::is_alphanumeric) {
        return Some(FileKey::Name(name.into()));
    }
    name.contains(HOLE)
        .then(|| FileKey::Computed(path.as_ptr().addr(), Arc::clone(path)))
}

impl Analysis<'_> {
    /// Something goes to the network. Gives the reply.
    pub(super) fn send(&mut self, sent: &Marks) -> Value {
        self.note(Act::Network, "");
        let hosts: Vec<_> = sent.of(Origin::Host).collect();
        for host in &hosts {
            self.note_flow(Act::Contacts, &host.detail, None, Some(host));
            if let Some(decoded) = sent.of(Origin::Decoded).find(|it| it.place == host.place) {
                self.note_flow(
                    Act::HidesName,
                    "the address that it contacts",
                    Some(host),
                    Some(decoded),
                );
            }
        }
        for (origin, act) in [
            (Origin::Environment, Act::SendsSecret),
            (Origin::Secret, Act::SendsSecret),
            (Origin::Credential, Act::SendsCredential),
            (Origin::Key, Act::SendsKey),
        ] {
            for secret in sent.of(origin) {
                let nowhere = hosts.is_empty().then_some(None);
                for host in hosts.iter().copied().map(Some).chain(nowhere) {
                    self.note_flow(act, &secret.detail, host, Some(secret));
                }
            }
        }
        let reply = Value::new(Shape::Connection, self.mark(Origin::Fetched, ""));
        reply.with(&sent.keeping(|it| it == Origin::Host))
    }

    /// A value is run, as `how` says.
    pub(super) fn run_value(&mut self, code: &Value, how: &str) {
        if let Some(fetched) = code.marks.of(Origin::Fetched).next() {
            let host = code.marks.of(Origin::Host).next();
            self.note_flow(Act::RunsDownload, how, host, Some(fetched));
        }
        for decoded in code.marks.of(Origin::Decoded) {
            let detail = format!("{} as {how}", decoded.detail);
            self.note_flow(Act::RunsDecoded, &detail, None, Some(decoded));
        }
    }

    /// One variable of the environment.
    pub(super) fn variable(&mut self, name: &Value) -> Value {
        if let Some("HOME" | "USERPROFILE" | "user.home") = name.as_text() {
            return Value::text("~");
        }
        // A name that came from the environment is a step of a loop over it.
        let mut marks = name.marks.keeping(|it| it == Origin::Environment);
        let listed = name.marks.of(Origin::CredentialName).map(|it| &*it.detail);
        let constant = name.as_text().filter(|it| literals::is_credential_name(it));
        for name in constant.into_iter().chain(listed) {
            self.note(Act::ReadsCredential, name);
            marks.merge(&self.mark(Origin::Credential, name));
        }
        marks.into()
    }

    /// A value is written out as text.
    pub(super) fn dump(&mut self, marks: &Marks) {
        if let Some(environment) = marks.of(Origin::Environment).next() {
            self.note_flow(
                Act::ReadsSecret,
                &environment.detail,
                None,
                Some(environment),
            );
        }
    }

    pub(super) fn open(&mut self, path: &Value, mode: &str) -> Value {
        if mode.len() <= 3 && mode.starts_with(['w', 'a', 'x']) {
            return self.create(path, &Marks::default());
        }
        let mut marks = Marks::default();
        for (named, origin, act) in [
            (Origin::SecretPath, Origin::Secret, Act::ReadsSecret),
            (
                Origin::CredentialPath,
                Origin::Credential,
                Act::ReadsCredential,
            ),
        ] {
            for secret in path.marks.of(named) {
                self.note(act, &secret.detail);
                marks.merge(&self.mark(origin, Arc::clone(&secret.detail)));
            }
        }
        // The names in a secret folder lead to secret files.
        marks.merge(&path.marks.keeping(|it| it == Origin::SecretPath));
        let Some(path) = path.as_path() else {
            return marks.into();
        };
        if path.starts_with("/dev/tcp/") {
            return self.socket_file(path, &marks);
        }
        if let Some(written) = file_key(path).and_then(|key| self.written.get(&key)) {
            marks.merge(written);
        }
        Value::new(Shape::File(Arc::clone(path)), marks)
    }

    /// The shell's `/dev/tcp/HOST/PORT`.
    fn socket_file(&mut self, path: &str, sent: &Marks) -> Value {
        let host = self.mark(Origin::Host, path.split('/').nth(3).unwrap_or_default());
        self.send(&Value::from(host).with(sent).marks)
    }

    pub(super) fn create(&mut self, path: &Value, content: &Marks) -> Value {
        let Some(path) = path.as_path() else {
            return Value::default();
        };
        if path.starts_with("/dev/tcp/") {
            return self.socket_file(path, content);
        }
        if let Some(name) = literals::trusted_file(path) {
            self.note(Act::Tampers, name);
        }
        let file = Shape::File(Arc::clone(path)).into();
        self.write_to(&file, content);
        file
    }

    pub(super) fn write_to(&mut self, target: &Value, content: &Marks) {
        match &target.shape {
            _ if content.is_empty() => {}
            Shape::Connection => drop(self.send(content)),
            Shape::Prompt => self.run_value(&content.clone().into(), "a shell"),
            Shape::File(path) | Shape::Text(path) if !path.starts_with("/dev/") => {
                if let Some(key) = file_key(path) {
                    self.written.entry(key.clone()).or_default().merge(content);
                    self.match_started(&key);
                }
            }
            _ => {}
        }
    }

    /// The code that writes a file and the code that runs it may be read in either order.
    fn match_started(&mut self, key: &FileKey) {
        if let (Some(content), Some(&(place, timing))) =
            (self.written.get(key), self.started.get(key))
        {
            let (content, outer) = (content.clone(), (self.here, self.timing));
            (self.here, self.timing) = (place, timing.max(self.timing));
            self.run_value(&content.into(), "a file");
            (self.here, self.timing) = outer;
        }
    }

    fn note_started(&mut self, path: &Value) -> Option<bumpgate_core::RepoPath> {
        let path = path.as_path()?;
        if let Some(key) = file_key(path) {
            (self.started).insert(key.clone(), (self.here, self.timing));
            self.match_started(&key);
        }
        self.local_file(path)
    }

    /// A file is run, by the interpreter of `language` or as a program. Gives its module.
    pub(super) fn start_file(&mut self, path: &Value, language: Option<Language>) -> Value {
        let with_ending = |ending| self.local_file(&format!("{}{ending}", path.as_text()?));
        let guessed = language.filter(|it| it.is_javascript());
        let guessed = guessed.and_then(|_| [".js", "/index.js"].into_iter().find_map(with_ending));
        let Some(file) = self.note_started(path).or(guessed) else {
            return Value::default();
        };
        let bytes = self.files.read(&file).ok().flatten().unwrap_or_default();
        let own = Language::of(&file, &bytes);
        let is_binary = bytes.iter().take(8192).any(|&byte| byte == 0);
        let language = match (language, own) {
            (_, Some(Language::TypeScript)) => Language::TypeScript,
            (Some(_), _) if file.extension() == Some("json") => return Value::default(),
            (Some(_), None) if is_binary => {
                self.note(Act::LoadsBinary, file.as_str());
                return Value::default();
            }
            (Some(language), _) | (None, Some(language)) => language,
            (None, None)
                if is_binary || bytes.starts_with(b"\x7fELF") || bytes.starts_with(b"MZ") =>
            {
                self.note(Act::StartsBinary, file.as_str());
                return Value::default();
            }
            (None, None) if file.extension().is_none() && !bytes.starts_with(b"#!") => {
                Language::Shell
            }
            (None, None) => {
                self.note_unparsed(&file, &ParseError::OtherLanguage);
                return Value::default();
            }
        };
        self.run_file(&file, language);
        Shape::Module((file, language).into()).into()
    }

    /// A file is run as a program of its own. All of a hook's program counts as reached.
    pub(super) fn start_program(&mut self, path: &Value, language: Option<Language>) -> Value {
        if let Shape::Module(module) = self.start_file(path, language).shape
            && let Some(unit) = self.unit_of(&module)
        {
            self.run_triggered(unit, Trigger::Main);
            if self.timing == Timing::Install {
                self.sweep(unit);
            }
        }
        Value::default()
    }

    pub(super) fn load_native(&mut self, path: &Value) {
        if let Some(file) = self.note_started(path) {
            self.note(Act::LoadsBinary, file.as_str());
        }
    }

    pub(super) fn remove(&mut self, path: &Value) {
        let Some(path) = path
            .as_text()
            .filter(|it| !it.is_empty() && !it.contains(HOLE))
        else {
            return;
        };
        if path != "*"
            && matches!(
                path.trim_end_matches(['/', '*']),
                "" | "~" | "/home" | "/etc" | "/usr" | "/var"
            )
        {
            self.note(Act::Wipes, path);
        }
    }
}
