//! What a call from a language's table of capabilities does.

use super::fold::{from_base64, from_hex};
use super::methods::command;
use super::value::{Arguments, HOLE, Marks, Origin, Shape, Value};
use super::{Act, Analysis, Timing};
use crate::Language;
use crate::languages::capability::{Capability as C, Entry};

fn is_own_asset(address: &str) -> bool {
    address.starts_with("./")
        || address.starts_with("../")
        || address
            .strip_suffix("wasm")
            .is_some_and(|it| it.ends_with('.'))
}

impl Analysis<'_> {
    /// `receiver` holds the marks of the object that a Java method is called on.
    pub(super) fn call_library(
        &mut self,
        capability: C,
        entry: &'static Entry,
        receiver: &Marks,
        arguments: &Arguments,
    ) -> Value {
        let first = arguments.get(0);
        let marks = Value::from(arguments.marks()).with(receiver).marks;
        let result = match capability {
            C::Globals | C::Interpreter => Shape::Library(entry).into(),
            C::Identity if first.is_blank() && entry.path.contains("Builder") => Value::text(""),
            C::Identity => return first.with(&marks),
            C::Importer => self.import(&"require".into()),
            C::Import => return self.import_named(&first),
            C::Attribute => return self.index(&first, &arguments.get(1)).or(arguments.get(2)),
            C::Schedule => return self.schedule(entry, arguments),
            C::Environment => self.environment(),
            C::Variable if arguments.positional.is_empty() => self.environment(),
            C::Variable => self.variable(&first).or(arguments.get(1)),
            C::Serialise => {
                self.dump(&marks);
                self.call_unknown(&Value::default(), entry.path, arguments)
            }
            C::Format => self.format(&first, arguments.positional.get(1..).unwrap_or_default()),
            C::JoinText => self.join(&first, arguments.get(1).as_text().unwrap_or_default()),
            C::Client => Value::new(Shape::Connection, marks).with(&self.addresses(arguments)),
            // A page that loads a file of its own, such as its WebAssembly.
            C::Request if marks.is_empty() && first.as_text().is_some_and(is_own_asset) => {
                Value::default()
            }
            C::Request | C::Download => {
                let sent = Value::from(marks).with(&self.addresses(arguments));
                let response = self.send(&sent.marks);
                if capability == C::Download {
                    let path = Some(arguments.get(1)).filter(|it| it.as_path().is_some());
                    return self.create(&path.unwrap_or_else(|| self.temporary()), &response.marks);
                }
                response
            }
            C::Shell | C::Spawn => self.spawn(capability == C::Shell, arguments),
            C::Command => {
                self.note(Act::Process, "");
                command(vec![first])
            }
            C::RunFile => {
                self.note(Act::Process, "");
                self.start_program(&first, Some(self.language()))
            }
            C::Redirect => {
                self.redirected.merge(&marks);
                Value::default()
            }
            C::Evaluate => return self.evaluate_code(entry, arguments),
            C::LoadNative => {
                arguments.all().for_each(|path| self.load_native(path));
                Value::default()
            }
            C::Base64 => self.decode(&first, "base64", from_base64),
            C::Hex => self.decode(&first, "hex", from_hex),
            C::Unpack => self.decode(&marks.into(), "compressed or encrypted data", |_| None),
            C::Bytes if let Some(decoded) = self.decode_as(&first, &arguments.get(1)) => decoded,
            C::Bytes if !matches!(first.shape, Shape::List(_)) => first,
            C::Bytes | C::Characters => self.characters(arguments),
            C::JoinPath => {
                let parts = arguments.all().flat_map(Value::items).cloned();
                let joined = self.concatenate(&parts.collect::<Vec<_>>(), "/");
                joined.or(Value::text(format!("{HOLE}/{HOLE}")))
            }
            C::Ordinal => self.character_code(&first),
            C::Home => Value::text("~"),
            C::TemporaryFile => self.temporary(),
            C::Open => {
                let mode = arguments.named(&["mode"]).or(arguments.positional.get(1));
                self.open(&first, mode.and_then(Value::as_text).unwrap_or_default())
            }
            C::Write => self.create(&first, &Marks::union(arguments.all().skip(1))),
            C::Remove => {
                self.remove(&first);
                Value::default()
            }
        };
        self.call_back(arguments, &result, true);
        result
    }

    fn environment(&mut self) -> Value {
        self.note(Act::Environment, "");
        let marks = self.mark(Origin::Environment, "the whole environment");
        marks.into()
    }

    /// A name of its own, so that writing it and running it can be matched.
    fn temporary(&self) -> Value {
        let name = format!("{HOLE}/temporary-{}-{}", self.here.unit, self.here.at);
        Shape::File(name.into()).into()
    }

    fn import_named(&mut self, name: &Value) -> Value {
        let Shape::Text(text) = &name.shape else {
            return Value::default();
        };
        if text.starts_with("data:") {
            let encoded = self.mark(Origin::Decoded, "a data: address");
            self.run_value(&name.clone().with(&encoded), "an import");
            return Value::default();
        }
        if text.contains(HOLE) || text.starts_with('/') {
            return self.start_file(name, Some(self.language()));
        }
        self.note_if_hidden(name, "what it imports");
        self.import(text)
    }

    fn schedule(&mut self, entry: &Entry, arguments: &Arguments) -> Value {
        if entry.path == "Promise" {
            let slot = self.new_slot();
            self.call(
                &arguments.get(0),
                "",
                vec![Shape::Resolver(slot).into()].into(),
            );
            return self.read(slot);
        }
        let mut result = Value::default();
        let rest = arguments.named(&["args"]).or(arguments.positional.get(1));
        let rest = rest.cloned().unwrap_or_default();
        if entry.path == "map"
            && let Some(mapped) = self.fold_method(&rest, "map", arguments)
        {
            return mapped;
        }
        for task in arguments.all() {
            let task = match task.shape {
                Shape::Module(_) => self.member(task, &"run".into()),
                _ => task.clone(),
            };
            if matches!(task.shape, Shape::Function(_) | Shape::Library(_)) {
                result = result.or(self.call(&task, "", rest.items().to_vec().into()));
            }
        }
        result.with(&rest.marks).marks.into()
    }

    fn spawn(&mut self, through_shell: bool, arguments: &Arguments) -> Value {
        self.note(Act::Process, "");
        let first = arguments.get(0);
        let is_word = |it: &&Value| match it.shape {
            Shape::Object(_) | Shape::Function(_) => false,
            _ => !through_shell || matches!(it.shape, Shape::List(_)),
        };
        let rest = arguments.positional.iter().skip(1).filter(is_word);
        let words = [&first].into_iter().chain(rest).flat_map(Value::items);
        let words: Vec<_> = words.take(64).cloned().collect();
        let mut input = arguments
            .named(&["input", "stdin"])
            .cloned()
            .unwrap_or_default();
        for argument in arguments.all() {
            if let Shape::Object(options) = argument.shape {
                for name in ["input", "stdio"] {
                    input = input.or(self.field(options, &name.into()));
                }
            }
        }
        self.run_command(&words, &input)
    }

    fn evaluate_code(&mut self, entry: &Entry, arguments: &Arguments) -> Value {
        let language = self.language();
        let code = match (entry.path, language) {
            ("Function", _) => arguments.positional.last().cloned().unwrap_or_default(),
            (_, Language::JavaClass) => arguments.marks().into(),
            _ => arguments.get(0),
        };
        // A plain constant is code like any other, and is read below.
        if code.as_constant().is_none() || code.marks.has(Origin::Counted) {
            self.note(Act::Evaluation, "");
        }
        if matches!(code.shape, Shape::File(_)) {
            self.start_file(&code, Some(language));
        }
        self.run_value(&code, "code");
        // A function that is made at import need not be called then.
        let timing = self.timing;
        if entry.path == "Function" && code.marks.is_empty() && timing == Timing::Import {
            self.timing = Timing::Called;
        }
        let result = self.run_text(&code, language);
        self.timing = timing;
        result
    }
}
