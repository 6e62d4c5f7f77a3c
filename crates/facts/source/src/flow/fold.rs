//! Constant folding, so that a split, reversed or encoded string hides nothing.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::Analysis;
use super::value::{Arguments, HOLE, MAX_LIST, Marks, Origin, Shape, Value};
use crate::Language;

const MIN_CIPHER_TEXT: usize = 4;
const MAX_TEXT: usize = 1 << 20;
/// Copying this many bytes costs as much as evaluating a node.
const BYTES_PER_STEP: usize = 16;

pub(super) fn from_base64(text: &str) -> Option<Vec<u8>> {
    let symbols = text.bytes().filter(|it| !b"= \r\n".contains(it));
    let standard = symbols.map(|symbol| match symbol {
        b'-' => b'+',
        b'_' => b'/',
        other => other,
    });
    STANDARD_NO_PAD.decode(standard.collect::<Vec<_>>()).ok()
}

pub(super) fn from_hex(text: &str) -> Option<Vec<u8>> {
    hex::decode(text).ok()
}

impl Analysis<'_> {
    fn folded(&mut self, text: &str, marks: &Marks) -> Value {
        if text.len() > MAX_TEXT || !self.spend(text.len() / BYTES_PER_STEP) {
            return marks.clone().into();
        }
        self.classified(text.into()).with(marks)
    }

    /// Adds texts, lists or numbers. A part that is not known leaves a hole.
    pub(super) fn concatenate(&mut self, parts: &[Value], separator: &str) -> Value {
        let mut marks = Marks::union(parts);
        if let [only] = parts {
            return only.clone();
        }
        if parts.iter().any(|it| matches!(it.shape, Shape::List(_))) && separator.is_empty() {
            let items = parts.iter().flat_map(Value::items).take(MAX_LIST);
            if !self.spend(items.clone().count() / 4) {
                return marks.into();
            }
            return Value::list(items.cloned().collect()).with(&marks);
        }
        let counts = parts.iter().any(|it| matches!(it.shape, Shape::Counter(_)));
        if let [left, right] = parts
            && let Shape::Number(left) | Shape::Counter(left) = left.shape
            && let Shape::Number(right) | Shape::Counter(right) = right.shape
        {
            let kind = if counts {
                Shape::Counter
            } else {
                Shape::Number
            };
            return Value::new(kind(left.wrapping_add(right)), marks);
        }
        let lengths = parts.iter().filter_map(|it| Some(it.as_text()?.len()));
        let length = lengths.reduce(|sum, length| sum + length + separator.len());
        let Some(length) = length.filter(|&it| it <= MAX_TEXT && self.budget > 0) else {
            return marks.into();
        };
        let mut text = String::with_capacity(length + 8);
        for (index, part) in parts.iter().enumerate() {
            text.push_str(if index > 0 { separator } else { "" });
            match &part.shape {
                Shape::Text(part) => text.push_str(part),
                Shape::Number(number) | Shape::Counter(number) => {
                    text.push_str(&number.to_string());
                }
                _ => text.push(HOLE),
            }
        }
        if counts {
            marks.merge(&self.mark(Origin::Counted, ""));
        }
        // The host of the whole replaces what a fragment of it seemed to be.
        let whole = self.folded(&text, &Marks::default());
        let has_host = whole.marks.has(Origin::Host);
        whole.with(&marks.keeping(|it| !has_host || it != Origin::Host))
    }

    /// Fills `%s` and `{}`.
    pub(super) fn format(&mut self, template: &Value, values: &[Value]) -> Value {
        let marks = Marks::union(values.iter().chain([template]));
        let Some(mut rest) = template.as_text() else {
            return marks.into();
        };
        let (mut parts, mut values) = (Vec::new(), values.iter().flat_map(Value::items));
        while let Some(start) = rest.find(['%', '{'])
            && let Some(length) = match &rest[start..=start] {
                "%" => rest[start..].find(|c: char| c.is_ascii_alphabetic()),
                _ => rest[start..].find('}'),
            }
        {
            parts.push(Value::text(&rest[..start]));
            parts.push(values.next().cloned().unwrap_or_default());
            rest = &rest[start + length + 1..];
        }
        parts.push(Value::text(rest));
        parts
            .iter_mut()
            .filter(|it| it.items().len() != 1)
            .for_each(|it| it.shape = Shape::Unknown);
        self.concatenate(&parts, "").with(&marks)
    }

    pub(super) fn fold_method(
        &mut self,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let first = arguments.get(0);
        let marks = &receiver.marks;
        Some(match (&receiver.shape, name) {
            (Shape::List(_), "join" | "concat") if name == "join" || first.is_blank() => {
                let separator = first.as_text().unwrap_or_default();
                self.join(receiver, separator)
            }
            (Shape::Text(separator), "join") if self.language() == Language::Python => {
                self.join(&first, separator)
            }
            (_, "joinpath") | (Shape::Text(_), "resolve") => self.join_path(receiver, arguments),
            (_, "join") if self.language() == Language::Rust => self.join_path(receiver, arguments),
            (Shape::Text(_) | Shape::List(_), "concat") => {
                let parts: Vec<_> = [receiver]
                    .into_iter()
                    .chain(arguments.all())
                    .cloned()
                    .collect();
                self.concatenate(&parts, "")
            }
            (Shape::Text(_), "format") => {
                self.format(receiver, &arguments.all().cloned().collect::<Vec<_>>())
            }
            (Shape::Text(text), "split") if text.len() <= MAX_LIST && self.spend(text.len()) => {
                let separator = first
                    .as_constant()
                    .or(arguments.all().next().map_or(Some(" "), |_| None))?;
                let parts = text.split(separator).filter(|it| !it.is_empty());
                let part = |text| Value::text(text).with(marks);
                Value::list(parts.map(part).collect())
            }
            (Shape::Text(text), "replace" | "replaceAll") => {
                let second = arguments.get(1);
                let (from, to) = (first.as_constant()?, second.as_text()?);
                (text.len() * to.len() <= MAX_TEXT).then_some(())?;
                self.folded(&text.replace(from, to), marks)
                    .with(&second.marks)
            }
            (Shape::Text(text), "reverse" | "rev") if !text.contains(HOLE) => {
                let hidden = self.mark(Origin::Decoded, "reversed text");
                self.folded(&text.chars().rev().collect::<String>(), marks)
                    .with(&hidden)
            }
            (Shape::List(items), "reverse") if self.spend(items.len()) => {
                let is_letter = |it: &Value| it.as_text().is_some_and(|it| it.len() == 1);
                let reversed = Value::list(items.iter().rev().cloned().collect());
                if items.len() < 4 || !items.iter().all(is_letter) {
                    return Some(reversed);
                }
                reversed.with(&self.mark(Origin::Decoded, "reversed text"))
            }
            (Shape::Text(text), "map") if text.len() >= MIN_CIPHER_TEXT => {
                let letters = self.character_code(receiver);
                self.call_back(arguments, &letters, true).marks.into()
            }
            (Shape::List(items), "map" | "forEach") if !items.is_empty() => {
                self.map(items, &first)?.with(marks)
            }
            _ => return None,
        })
    }

    pub(super) fn join(&mut self, list: &Value, separator: &str) -> Value {
        match &list.shape {
            // An empty list has been filled in some way that was not followed.
            Shape::List(items) if !items.is_empty() => {
                self.concatenate(items, separator).with(&list.marks)
            }
            _ => list.marks.clone().into(),
        }
    }

    fn join_path(&mut self, folder: &Value, arguments: &Arguments) -> Value {
        self.concatenate(
            &[std::slice::from_ref(folder), &arguments.positional[..]].concat(),
            "/",
        )
    }

    /// Applies a function to each item of a list of constants.
    fn map(&mut self, items: &[Value], function: &Value) -> Option<Value> {
        const MAX_STEPS: usize = 100_000;
        let size = match function.shape {
            Shape::Function(it) => {
                self.units[it.unit as usize].program.functions[it.index as usize].size as usize
            }
            Shape::Library(_) => 1,
            _ => return None,
        };
        let is_constant = |it: &Value| {
            matches!(
                it.shape,
                Shape::Text(_) | Shape::Number(_) | Shape::Counter(_)
            )
        };
        let cost = size * items.len();
        (items.iter().all(is_constant) && cost <= MAX_STEPS && self.spend(cost)).then_some(())?;
        let apply = |item: &Value| match function.shape {
            Shape::Function(callable) => self.invoke(callable, &vec![item.clone()].into()),
            _ => self.call(function, "", vec![item.clone()].into()),
        };
        Some(Value::list(items.iter().map(apply).collect()))
    }

    /// The number of some character of a text. Of a constant, it may be the input of a cipher.
    pub(super) fn character_code(&self, text: &Value) -> Value {
        let code = Value::from(text.marks.clone());
        match text.as_constant() {
            Some(constant) if constant.len() >= MIN_CIPHER_TEXT => {
                code.with(&self.mark(Origin::Encoded, "text"))
            }
            _ => code,
        }
    }

    pub(super) fn xor(&mut self, left: &Value, right: &Value) -> Value {
        let mut result = Value::from(Marks::union([left, right]));
        if let Shape::Number(left) | Shape::Counter(left) = left.shape
            && let Shape::Number(right) | Shape::Counter(right) = right.shape
        {
            result.shape = Shape::Number(left ^ right);
        }
        if (result.marks.of(Origin::Encoded)).any(|it| &*it.detail != "numbers") {
            return result.with(&self.mark(Origin::Decoded, "xor"));
        }
        result
    }

    /// Decoding what is not constant still gives decoded data.
    pub(super) fn decode(
        &mut self,
        input: &Value,
        encoding: &str,
        decode: fn(&str) -> Option<Vec<u8>>,
    ) -> Value {
        let marks = self.mark(Origin::Decoded, encoding);
        let constant = input
            .as_constant()
            .filter(|it| self.spend(it.len() / BYTES_PER_STEP));
        let text = constant.and_then(decode).map(String::from_utf8);
        match text {
            Some(Ok(text)) => self.folded(&text, &marks),
            _ => Value::from(marks).with(&input.marks),
        }
    }

    /// `None` for an encoding that hides nothing, such as UTF-8.
    pub(super) fn decode_as(&mut self, input: &Value, encoding: &Value) -> Option<Value> {
        let rot13 = |text: &str| {
            let rotate = |byte: u8| match byte.to_ascii_lowercase() {
                b'a'..=b'm' => byte + 13,
                b'n'..=b'z' => byte - 13,
                _ => byte,
            };
            Some(text.bytes().map(rotate).collect())
        };
        Some(match encoding.as_text()? {
            "base64" | "base64url" | "base64_codec" => self.decode(input, "base64", from_base64),
            "hex" | "hex_codec" => self.decode(input, "hex", from_hex),
            "rot13" | "rot_13" | "rot-13" => self.decode(input, "rot13", rot13),
            "zlib" | "bz2" | "uu" => self.decode(input, "compressed data", |_| None),
            _ => return None,
        })
    }

    /// Parsers build characters from numbers all the time; only a run of constants is hiding.
    pub(super) fn characters(&mut self, arguments: &Arguments) -> Value {
        let codes = || arguments.positional.iter().flat_map(Value::items);
        let character = |code: &Value| match code.shape {
            Shape::Number(code) | Shape::Counter(code) => char::from_u32(code.try_into().ok()?),
            _ => None,
        };
        let mut marks = arguments.marks();
        let text: Option<String> = codes().map(character).collect();
        let is_legible = |text: &str| {
            text.chars()
                .all(|c| c.is_ascii_graphic() || c.is_whitespace())
        };
        let is_word = |it: &String| is_legible(it) && it.chars().any(|c| c.is_ascii_alphabetic());
        if text.as_ref().is_some_and(is_word) || (text.is_none() && marks.has(Origin::Encoded)) {
            marks.merge(&self.mark(Origin::Decoded, "character codes"));
        }
        match text.filter(|it| !it.is_empty()) {
            Some(text) => self.folded(&text, &marks),
            None if arguments.get(0).as_path().is_some() => arguments.get(0),
            None => marks.into(),
        }
    }
}
