//! Methods, by what is known of their receiver. The names are those of all the languages at once.

use std::sync::Arc;

use super::value::{Arguments, Marks, Origin, Shape, Value};
use super::{Act, Analysis};
use crate::Language;
use crate::languages::capability::Capability;

#[derive(Default)]
pub(super) struct Outcome {
    pub(super) result: Value,
    /// What the call turns its receiver or its first argument into.
    pub(super) receiver: Option<Value>,
    pub(super) first_argument: Option<Value>,
}

impl From<Value> for Outcome {
    fn from(result: Value) -> Self {
        Self {
            result,
            ..Self::default()
        }
    }
}

impl Outcome {
    fn changed(receiver: Value) -> Self {
        Self {
            receiver: Some(receiver.clone()),
            ..receiver.into()
        }
    }
}

/// These return their receiver, for our purposes.
fn is_conversion(name: &str) -> bool {
    matches!(
        name,
        "toString"
            | "to_string"
            | "to_owned"
            | "into"
            | "as_str"
            | "as_ref"
            | "as_bytes"
            | "clone"
            | "to_vec"
            | "to_str"
            | "to_string_lossy"
            | "display"
            | "unwrap"
            | "expect"
            | "ok"
            | "unwrap_or_default"
            | "encode"
            | "decode"
            | "trim"
            | "strip"
            | "rstrip"
            | "valueOf"
            | "getBytes"
            | "expanduser"
            | "resolve"
            | "absolute"
            | "toPath"
            | "getAbsolutePath"
            | "getPath"
            | "iter"
            | "into_iter"
            | "chars"
            | "bytes"
            | "collect"
            | "Name"
            | "bind"
    )
}

/// A call such as `client.post("https://…", data)`, whatever the client is.
fn is_request(name: &str, arguments: &Arguments) -> bool {
    let first = arguments.positional.first();
    if !first.is_some_and(|it| it.as_text().is_some() && it.marks.has(Origin::Host)) {
        return false;
    }
    let secrets = [Origin::Environment, Origin::Secret, Origin::Credential];
    match name {
        "post" | "Post" | "request" | "fetch" | "ajax" | "sendBeacon" | "urlopen" => true,
        // Maps and caches have these too.
        "get" | "Get" | "put" | "send" => secrets.iter().any(|&it| arguments.marks().has(it)),
        _ => false,
    }
}

impl Analysis<'_> {
    pub(super) fn call_method(
        &mut self,
        receiver: &Value,
        key: &Value,
        arguments: Arguments,
    ) -> Outcome {
        let name = key.as_text().unwrap_or_default();
        let mut arguments = arguments;
        match (&receiver.shape, name) {
            (Shape::Library(it), _) if it.capability == Some(Capability::Environment) => {
                return self.call_environment(receiver, name, &arguments).into();
            }
            (Shape::Function(_) | Shape::Library(_), "bind") => return receiver.clone().into(),
            (Shape::Function(_) | Shape::Library(_), "call" | "apply")
                if self.language().is_javascript() =>
            {
                let mut rest = arguments
                    .positional
                    .split_off(arguments.positional.len().min(1));
                if let ("apply", [list]) = (name, &rest[..]) {
                    rest = list.items().to_vec();
                }
                return self.call(receiver, name, rest.into()).into();
            }
            (Shape::Library(_) | Shape::Module(_) | Shape::Object(_) | Shape::Function(_), _)
            | (Shape::List(_), "") => {
                let method = self.index(receiver, key);
                if !method.is_unknown() {
                    return self.call(&method, name, arguments).into();
                }
            }
            (Shape::Connection, _) => return self.call_connection(receiver, name, &arguments),
            (Shape::Command(words), _) => return self.build_command(words, name, &arguments),
            (Shape::Prompt, _) => {
                self.write_to(receiver, &arguments.marks());
                self.call_unknown(receiver, name, &arguments);
                return receiver.clone().into();
            }
            _ => {}
        }
        if is_request(name, &arguments) {
            return self
                .use_connection(&Shape::Connection.into(), "request", &arguments)
                .into();
        }
        if let Some(outcome) = self.call_on_data(receiver, name, &arguments) {
            return outcome;
        }
        if matches!(self.language(), Language::Go | Language::Rust)
            && receiver.is_unknown()
            && let Some(slot) = self.top_level(self.here.unit, &format!(".{name}"))
        {
            let method = self.read(slot);
            arguments.positional.push(receiver.clone());
            return self.call(&method, name, arguments).into();
        }
        let is_class = matches!(receiver.shape, Shape::Object(id) if self.objects[id].is_class);
        let blank = Value::default();
        let receiver = if is_class { &blank } else { receiver };
        self.call_unknown(receiver, name, &arguments).into()
    }

    fn call_environment(
        &mut self,
        environment: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Value {
        match name {
            "get" | "pop" | "setdefault" => self.variable(&arguments.get(0)).or(arguments.get(1)),
            "update" | "hasOwnProperty" | "clear" => Value::default(),
            _ => self.call_unknown(&environment.marks.clone().into(), name, arguments),
        }
    }

    /// Methods of texts, lists, files and paths.
    fn call_on_data(
        &mut self,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Outcome> {
        let first = || arguments.get(0);
        let is_file = matches!(receiver.shape, Shape::File(_));
        let is_data = !matches!(receiver.shape, Shape::Library(_) | Shape::Module(_));
        let result = match name {
            "read_text" | "read_bytes" => self.open(receiver, ""),
            "open" if receiver.as_text().is_some() => {
                self.open(receiver, first().as_text().unwrap_or_default())
            }
            "write_text" | "write_bytes" => self.create(receiver, &arguments.marks()),
            "write" | "writelines" | "write_all" | "end" | "Write" | "WriteString"
            | "writeFile"
                if is_file =>
            {
                self.write_to(receiver, &arguments.marks());
                receiver.clone()
            }
            "read" | "readline" | "on" | "once" if is_file => {
                self.call_back(arguments, receiver, true);
                receiver.clone()
            }
            "read_to_string" | "read_to_end" | "read_exact" | "Read" if is_data => {
                return Some(Outcome {
                    first_argument: Some(receiver.marks.clone().into()),
                    ..Outcome::default()
                });
            }
            "get" | "getOrDefault" if is_data && first().as_constant().is_some() => {
                self.index(receiver, &first()).or(arguments.get(1))
            }
            "push" | "append" | "add" | "extend" | "unshift" | "insert" | "put" | "set" | "Set"
            | "Add" | "update" | "push_str" | "extend_from_slice" | "write" | "WriteString"
            | "ReadFrom" | "setdefault"
                if is_data && !receiver.marks.has(Origin::Decoded) =>
            {
                return Some(Outcome::changed(self.grow(receiver, name, arguments)));
            }
            "assign" if !is_data || receiver.is_blank() => {
                let marks = arguments.marks();
                return Some(Outcome {
                    first_argument: Some(marks.clone().into()),
                    ..Value::from(marks).into()
                });
            }
            // Answers about a value, which do not hold the value.
            "includes" | "contains" | "Contains" | "has" | "test" | "indexOf" | "startsWith"
            | "startswith" | "starts_with" | "HasPrefix" | "endsWith" | "endswith" | "len"
            | "exists" | "existsSync" | "isArray" | "digest" | "hexdigest" | "hasOwnProperty" => {
                Value::default()
            }
            "charCodeAt" | "codePointAt" if receiver.as_constant().is_some() => {
                self.character_code(receiver)
            }
            "decode" if let Some(decoded) = self.decode_as(receiver, &first()) => decoded,
            _ if is_data && is_conversion(name) && !receiver.is_unknown() => receiver.clone(),
            _ => self.fold_method(receiver, name, arguments)?,
        };
        Some(result.into())
    }

    fn grow(&mut self, receiver: &Value, name: &str, arguments: &Arguments) -> Value {
        self.call_back(arguments, &Value::default(), false);
        let added = arguments.get(0);
        match (&receiver.shape, name) {
            (Shape::List(_), "push" | "append" | "add" | "extend") => {
                let added = arguments.all().flat_map(Value::items).cloned().collect();
                self.concatenate(&[receiver.clone(), Value::list(added)], "")
            }
            (Shape::Text(_), "push") => self.concatenate(&[receiver.clone(), added], "/"),
            (Shape::Text(_), "append" | "push_str") => {
                self.concatenate(&[receiver.clone(), added], "")
            }
            (Shape::Object(id), _) if self.objects[*id].is_class => Value::default(),
            _ => Value::from(arguments.marks()).with(&receiver.marks),
        }
    }

    fn call_connection(
        &mut self,
        connection: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Outcome {
        let result = self.use_connection(connection, name, arguments);
        let fills_buffer = matches!(
            name,
            "read" | "Read" | "read_to_string" | "read_to_end" | "read_exact" | "recv_into"
        );
        Outcome {
            first_argument: fills_buffer.then(|| result.marks.clone().into()),
            receiver: Some(result.marks.clone().into()),
            result,
        }
    }

    pub(super) fn use_connection(
        &mut self,
        connection: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Value {
        let mut result = connection.clone().with(&self.addresses(arguments));
        let connects = matches!(
            name.to_ascii_lowercase().as_str(),
            "get"
                | "post"
                | "put"
                | "patch"
                | "request"
                | "open"
                | "urlopen"
                | "do"
                | "call"
                | "connect"
                | "connect_ex"
                | "dial"
                | "dialcontext"
                | "send"
                | "sendall"
                | "sendto"
                | "send_to"
                | "sendmail"
                | "perform"
                | "postform"
                | "lookuptxt"
                | "resolvetxt"
        );
        if connects || result.marks.has(Origin::Fetched) {
            let mut sent = result.marks.clone();
            if !matches!(name, "pipe" | "copy_to" | "transferTo") {
                sent.merge(&arguments.marks());
            }
            let holds_data = arguments.all().any(|it| !it.marks.is_empty());
            if !result.marks.has(Origin::Fetched) || holds_data {
                result = self.send(&sent);
            }
        } else {
            result.marks.merge(&arguments.marks());
        }
        let returned = self.call_unknown(&result, name, arguments);
        match name {
            "then" => returned,
            "text" | "json" | "read" | "recv" | "toString" | "arrayBuffer" | "buffer" | "bytes"
            | "decode" | "into_string" | "iter_content" | "readline" | "readAllBytes" => {
                result.marks.into()
            }
            _ => result,
        }
    }

    /// Rust's `Command`.
    fn build_command(&mut self, words: &[Value], name: &str, arguments: &Arguments) -> Outcome {
        let mut words = words.to_vec();
        match name {
            "arg" | "args" => words.extend_from_slice(arguments.get(0).items()),
            "stdin" if arguments.marks().has(Origin::Fetched) => {
                self.redirected = arguments.marks();
            }
            "output" | "status" | "spawn" | "exec" => {
                self.note(Act::Process, "");
                return self.run_command(&words, &Value::default()).into();
            }
            _ => {}
        }
        Outcome::changed(command(words))
    }

    /// The hosts that a call's arguments name without a scheme.
    pub(super) fn addresses(&mut self, arguments: &Arguments) -> Marks {
        let mut marks = Marks::default();
        for value in arguments.all().take(2).flat_map(Value::items).take(4) {
            if let Some(host) = value.as_text().and_then(super::literals::bare_host) {
                marks.merge(&self.mark(Origin::Host, Arc::from(host)));
            }
        }
        marks
    }
}

pub(super) fn command(mut words: Vec<Value>) -> Value {
    words.truncate(64);
    Shape::Command(Value::list(words).items().into()).into()
}
