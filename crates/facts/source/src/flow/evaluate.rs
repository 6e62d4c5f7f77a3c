//! The value of each kind of node.

use std::sync::Arc;

use super::value::{Callable, HOLE, Marks, Origin, Shape, Value};
use super::{Act, Analysis, Object, literals};
use crate::Language;
use crate::languages::capability::{Capability, Entry};
use crate::model::{Id, Items, Node, Program};
use crate::stack::MAX_DEPTH;

impl Analysis<'_> {
    pub(super) fn evaluate(&mut self, program: &Program, id: Id) -> Value {
        if self.depth > 5 * MAX_DEPTH {
            return Value::default();
        }
        self.depth += 1;
        let value = self.node(program, id);
        self.depth -= 1;
        value
    }

    fn node(&mut self, program: &Program, id: Id) -> Value {
        self.here.at = program.at(id);
        match program[id] {
            Node::Unknown => Value::default(),
            Node::Text(word) => self.literal(Arc::clone(&program[word])),
            Node::EscapedText(word) => {
                let hidden = self.mark(Origin::Decoded, "escapes");
                self.literal(Arc::clone(&program[word])).with(&hidden)
            }
            Node::Number(number) => Shape::Number(number).into(),
            Node::Variable(variable) => self.read(self.slot_of(variable)),
            Node::Free(word) => self.free_name(&program[word]),
            Node::Import(word) => self.import(&program[word]),
            Node::ImportAll(module) => {
                let module = self.evaluate(program, module);
                let opened = &mut self.units[self.here.unit as usize].opened;
                opened.extend((!module.is_unknown() && opened.len() < 64).then_some(module));
                Value::default()
            }
            Node::Member(object, word) => {
                let object = self.evaluate(program, object);
                self.here.at = program.at(id);
                self.member(&object, &program[word])
            }
            Node::Index(object, key) => {
                let (object, key) = (self.evaluate(program, object), self.evaluate(program, key));
                self.index(&object, &key)
            }
            Node::Element(collection) => self.evaluate(program, collection).element(),
            Node::Call(callee, arguments) => self.call_node(program, id, callee, arguments),
            Node::Command(words) => {
                let words = self.arguments(program, words);
                self.here.at = program.at(id);
                self.shell_command(words)
            }
            Node::Field(word, value) => {
                let value = self.evaluate(program, value);
                self.named_value(&program[word], value)
            }
            Node::Concat(items) => {
                let parts = self.each(program, items);
                self.concatenate(&parts, "")
            }
            Node::Xor(left, right) => {
                let (left, right) = (self.evaluate(program, left), self.evaluate(program, right));
                self.xor(&left, &right)
            }
            Node::Mix(items) => Marks::union(&self.each(program, items)).into(),
            Node::Either(items) => (program[items].iter()).fold(Value::default(), |any, &it| {
                any.or(self.evaluate(program, it))
            }),
            Node::Sequence(items) => {
                (program[items].iter()).fold(Value::default(), |_, &it| self.evaluate(program, it))
            }
            Node::List(items) => self.list(program, items),
            Node::Record(items) => self.record(program, items, None),
            Node::Class(this, items) => self.record(program, items, Some(this)),
            Node::Function(index) => {
                let unit = self.here.unit;
                Shape::Function(Callable { unit, index }).into()
            }
            Node::Assign(target, source) => {
                let mut value = self.evaluate(program, source);
                if let Shape::Number(number) = value.shape
                    && adds_to_itself(program, target, source)
                {
                    value.shape = Shape::Counter(number);
                }
                self.assign(program, target, value.clone());
                value
            }
            Node::Return(value) => {
                let value = self.evaluate(program, value);
                self.frame.result = value.or(std::mem::take(&mut self.frame.result));
                Value::default()
            }
        }
    }

    pub(super) fn slot_of(&self, variable: u32) -> usize {
        self.unit().first_slot + variable as usize
    }

    fn each(&mut self, program: &Program, items: Items) -> Vec<Value> {
        let items = program[items].iter();
        items.map(|&it| self.evaluate(program, it)).collect()
    }

    fn list(&mut self, program: &Program, items: Items) -> Value {
        const ENOUGH_FOR_A_COMMAND: usize = 8;
        let items = self.each(program, items);
        let is_byte =
            |it: &Value| matches!(it.shape, Shape::Number(0..=255) | Shape::Counter(0..=255));
        if items.len() >= ENOUGH_FOR_A_COMMAND && items.iter().all(is_byte) {
            return Value::list(items).with(&self.mark(Origin::Encoded, "numbers"));
        }
        Value::list(items)
    }

    fn literal(&mut self, text: Arc<str>) -> Value {
        let Shape::Text(text) = self.paid_for(Value::text(text)).shape else {
            return Value::default();
        };
        let mut value = self.classified(text);
        if !self.unit().holes.is_empty() && value.as_text().is_some_and(|it| it.contains(HOLE)) {
            value.marks.merge(&self.unit().holes);
        }
        value
    }

    fn free_name(&mut self, name: &Arc<str>) -> Value {
        let (unit, language) = (self.here.unit, self.language());
        match &**name {
            "exports" if language.is_javascript() => return self.unit().exports.clone(),
            "__dirname" | "__file__" | "__filename" => return Value::text(HOLE.to_string()),
            _ => {}
        }
        if language == Language::Go
            && let Some(slot) = self.top_level(unit, name)
        {
            return self.read(slot);
        }
        if let Some(entry) = language.capabilities().member(name) {
            return self.library_value(entry);
        }
        if let Some(&slot) = self.globals.get(name) {
            return self.read(slot);
        }
        // Evaluated text sees the names of the file that evaluates it.
        let outer = self.unit().pinned.filter(|_| language != Language::Shell);
        if let Some(slot) = outer.and_then(|outer| self.top_level(outer.unit, name)) {
            return self.read(slot);
        }
        let sees_globs = !language.is_javascript();
        let opened = sees_globs.then(|| self.opened_member(unit, name));
        opened.flatten().unwrap_or_default()
    }

    fn library_value(&mut self, entry: &'static Entry) -> Value {
        match entry.capability {
            Some(Capability::Environment) => {
                let marks = self.mark(Origin::Environment, "the whole environment");
                Value::new(Shape::Library(entry), marks)
            }
            Some(Capability::Interpreter) if self.language().is_javascript() => Value::text("node"),
            Some(Capability::Interpreter) => Value::text("python"),
            _ => Shape::Library(entry).into(),
        }
    }

    pub(super) fn member(&mut self, object: &Value, name: &Arc<str>) -> Value {
        let inherited = || object.marks.keeping(|it| it != Origin::Environment);
        let value = match &object.shape {
            Shape::Library(entry) => return self.library_member(entry, name),
            Shape::Module(module) => return self.nested(|this| this.module_member(module, name)),
            Shape::Object(id) => self.field(*id, name),
            Shape::Function(_) if &**name == "constructor" => self.free_name(&"Function".into()),
            Shape::File(path) if matches!(&**name, "name" | "path") => {
                Value::text(Arc::clone(path))
            }
            Shape::Text(_) if &**name == "href" => object.clone(),
            Shape::Prompt => Value::new(Shape::Prompt, inherited()),
            _ if matches!(&**name, "length" | "status" | "statusCode" | "status_code") => {
                Value::default()
            }
            _ => inherited().into(),
        };
        if literals::is_key_name(name) {
            return value.with(&self.mark(Origin::Key, Arc::clone(name)));
        }
        value
    }

    fn library_member(&mut self, entry: &'static Entry, name: &Arc<str>) -> Value {
        match (entry.capability, &**name) {
            (Some(Capability::Environment), _) => self.variable(&Value::text(Arc::clone(name))),
            (_, "default" | "__dict__") => Shape::Library(entry).into(),
            (Some(Capability::Globals), _) => self.free_name(name),
            (_, "exports") if entry.path == "module" => {
                let unit = self.unit();
                unit.replaced_exports.clone().or(unit.exports.clone())
            }
            _ => (entry.member(name)).map_or_else(Value::default, |it| self.library_value(it)),
        }
    }

    pub(super) fn index(&mut self, object: &Value, key: &Value) -> Value {
        match (&object.shape, &key.shape) {
            (Shape::Library(it), _) if it.capability == Some(Capability::Environment) => {
                self.variable(key)
            }
            (_, Shape::Text(name)) if !name.contains(HOLE) => {
                let member = self.member(object, name);
                if matches!(member.shape, Shape::Library(_)) {
                    self.note_if_hidden(key, "what it calls");
                }
                member
            }
            (Shape::List(items), &Shape::Number(index)) => {
                let item = usize::try_from(index).ok().and_then(|it| items.get(it));
                item.cloned().unwrap_or_else(|| object.element())
            }
            (Shape::List(_), &Shape::Counter(index)) => {
                let item = self.index(object, &Shape::Number(index).into());
                match item.shape {
                    Shape::Text(_) => item.with(&self.mark(Origin::Counted, "")),
                    _ => item,
                }
            }
            // The parts of a pair, such as a temporary file's handle and path.
            (Shape::File(_), Shape::Number(_) | Shape::Counter(_)) => object.clone(),
            _ => object.element(),
        }
    }

    pub(super) fn new_object(&mut self, is_class: bool) -> usize {
        self.objects.push(Object {
            is_class,
            ..Object::default()
        });
        self.objects.len() - 1
    }

    fn record(&mut self, program: &Program, items: Items, this: Option<u32>) -> Value {
        let id = self.new_object(this.is_some());
        if let Some(this) = this {
            self.write(self.slot_of(this), Shape::Object(id).into());
        }
        let mut marks = Marks::default();
        for &item in &program[items] {
            let value = self.evaluate(program, item);
            marks.merge(&value.marks);
            match (program[item], &value.shape) {
                (Node::Field(..), _) if value.is_blank() => {}
                (Node::Field(word, _), _) => self.set_field(id, &program[word], value),
                (_, &Shape::Object(base)) => self.objects[id].base = Some(base),
                _ => drop(self.objects[id].rest.merge(&value.marks)),
            }
        }
        Value::new(Shape::Object(id), marks)
    }

    pub(super) fn field(&mut self, object: usize, name: &Arc<str>) -> Value {
        const MAX_BASES: usize = 8;
        let bases = std::iter::successors(Some(object), |&it| self.objects[it].base);
        let find = |object| self.fields.get(&(object, Arc::clone(name))).copied();
        if let Some(slot) = bases.take(MAX_BASES).find_map(find) {
            return self.read(slot);
        }
        // Another method may set it later, and must then find out who has read it.
        if self.objects[object].is_class && self.spend(1) {
            let slot = self.field_slot(object, name);
            self.read(slot);
        }
        let rest = &self.objects[object].rest;
        rest.keeping(|it| it != Origin::Environment).into()
    }

    fn field_slot(&mut self, object: usize, name: &Arc<str>) -> usize {
        let next = self.slots.len();
        let slot = *self
            .fields
            .entry((object, Arc::clone(name)))
            .or_insert(next);
        if slot == next { self.new_slot() } else { slot }
    }

    fn set_field(&mut self, object: usize, name: &Arc<str>, value: Value) {
        let slot = self.field_slot(object, name);
        self.write(slot, value);
    }

    pub(super) fn assign(&mut self, program: &Program, target: Id, value: Value) {
        let (holder, name) = match program[target] {
            Node::Variable(variable) => return self.write(self.slot_of(variable), value),
            Node::Free(word) => return self.assign_free(&program[word], value),
            Node::Member(holder, word) => (holder, Some(Arc::clone(&program[word]))),
            Node::Index(holder, key) => match self.evaluate(program, key).shape {
                Shape::Text(name) if !name.contains(HOLE) => (holder, Some(name)),
                _ => (holder, None),
            },
            _ => return drop(self.evaluate(program, target)),
        };
        let object = self.evaluate(program, holder);
        if value.is_blank() {
            return;
        }
        let value = match &name {
            Some(name) => self.named_value(name, value),
            None => value,
        };
        let marks = value.marks.clone();
        match (&object.shape, name) {
            (Shape::Library(entry), Some(name))
                if entry.path == "module" && &*name == "exports" =>
            {
                self.units[self.here.unit as usize].replaced_exports = value;
                return;
            }
            (Shape::Module(module), Some(name)) => {
                let slot = self
                    .unit_of(module)
                    .and_then(|it| self.top_level(it, &name));
                return slot
                    .into_iter()
                    .for_each(|it| self.write(it, value.clone()));
            }
            (Shape::Library(it), Some(name)) if it.capability == Some(Capability::Globals) => {
                return self.assign_free(&name, value);
            }
            (Shape::Library(_) | Shape::Function(_), _) => return,
            (Shape::Prompt, _) => return self.run_value(&value, "a shell"),
            (&Shape::Object(id), Some(name)) => self.set_field(id, &name, value),
            (&Shape::Object(id), None) => drop(self.objects[id].rest.merge(&marks)),
            // Loading an image or a script is a request.
            (_, Some(name)) if &*name == "src" && marks.has(Origin::Host) => {
                self.send(&marks);
            }
            _ => {}
        }
        let is_class = matches!(object.shape, Shape::Object(id) if self.objects[id].is_class);
        if !is_class && !marks.is_empty() {
            self.update(program, holder, marks.into());
        }
    }

    /// Changes what `holder` names, if evaluating it again does nothing.
    pub(super) fn update(&mut self, program: &Program, holder: Id, value: Value) {
        let is_name = |id| matches!(program[id], Node::Variable(_) | Node::Import(_));
        match program[holder] {
            Node::Variable(_) => self.assign(program, holder, value),
            Node::Member(object, _) if is_name(object) => self.assign(program, holder, value),
            _ => {}
        }
    }

    fn assign_free(&mut self, name: &Arc<str>, value: Value) {
        let known = self.top_level(self.here.unit, name);
        let slot = known.or_else(|| self.globals.get(name).copied());
        let slot = slot.unwrap_or_else(|| {
            let slot = self.new_slot();
            self.globals.insert(Arc::clone(name), slot);
            slot
        });
        self.write(slot, value);
    }

    pub(super) fn note_if_hidden(&mut self, name: &Value, what: &str) {
        if let Some(decoded) = name.marks.of(Origin::Decoded).next() {
            self.note_flow(Act::HidesName, what, None, Some(decoded));
        }
    }
}

/// Whether an assignment has the form `i = i + …`.
fn adds_to_itself(program: &Program, target: Id, source: Id) -> bool {
    let Node::Concat(terms) = program[source] else {
        return false;
    };
    program[terms]
        .iter()
        .any(|&term| match (program[target], program[term]) {
            (Node::Variable(target), Node::Variable(term)) => target == term,
            (Node::Free(target), Node::Free(term)) => target == term,
            _ => false,
        })
}
