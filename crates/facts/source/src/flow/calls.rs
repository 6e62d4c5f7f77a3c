//! Calls of the package's own functions, and of functions that nothing is known about.

use std::sync::Arc;

use super::value::{Arguments, Callable, Marks, Origin, Place, Shape, Value};
use super::{Analysis, Frame, Slot, Timing, literals};
use crate::model::{Id, Items, Node, Program};

/// In nodes. Decoders and thin wrappers are smaller than this.
const SMALL_FUNCTION: u32 = 60;
const MAX_REPEATS: u32 = 64;

#[derive(Clone, Default)]
pub(super) struct FunctionState {
    read_at: Option<Timing>,
    is_running: bool,
    has_effects: bool,
    /// How often it was read again for constants, and for marked values.
    repeats: [u32; 2],
    /// What it returns, whatever the arguments.
    result: Option<Value>,
}

impl Analysis<'_> {
    pub(super) fn arguments(&mut self, program: &Program, items: Items) -> Arguments {
        let mut arguments = Arguments::from(Vec::with_capacity(program[items].len()));
        for &item in &program[items] {
            let value = self.evaluate(program, item);
            match program[item] {
                Node::Field(word, _) => arguments.named.push((Arc::clone(&program[word]), value)),
                _ => arguments.positional.push(value),
            }
        }
        arguments
    }

    pub(super) fn call_node(
        &mut self,
        program: &Program,
        id: Id,
        callee: Id,
        items: Items,
    ) -> Value {
        let (holder, receiver, key) = match program[callee] {
            Node::Member(holder, word) => {
                let name = Value::text(Arc::clone(&program[word]));
                (holder, self.evaluate(program, holder), name)
            }
            Node::Index(holder, key) => (
                holder,
                self.evaluate(program, holder),
                self.evaluate(program, key),
            ),
            other => {
                let function = self.evaluate(program, callee);
                let arguments = self.arguments(program, items);
                self.here.at = program.at(id);
                let name = match other {
                    Node::Variable(variable) => &program[program.variables[variable as usize]],
                    Node::Free(word) => &program[word],
                    _ => "",
                };
                return self.call(&function, name, arguments);
            }
        };
        let arguments = self.arguments(program, items);
        self.here.at = program.at(id);
        // `mail.bcc.push(address)` stores a value under that name as surely as an assignment.
        if let (Node::Member(_, field), Some("push" | "append")) = (program[holder], key.as_text())
        {
            self.named_value(&program[field], arguments.get(0));
        }
        let first = program[items].first().copied();
        let outcome = self.call_method(&receiver, &key, arguments);
        if let Some(changed) = outcome.receiver {
            self.update(program, holder, changed);
        }
        if let (Some(target), Some(changed)) = (first, outcome.first_argument) {
            self.update(program, target, changed);
        }
        outcome.result
    }

    pub(super) fn call(&mut self, function: &Value, name: &str, arguments: Arguments) -> Value {
        self.nested(|this| this.dispatch(function, name, arguments))
    }

    fn dispatch(&mut self, function: &Value, name: &str, arguments: Arguments) -> Value {
        match &function.shape {
            &Shape::Function(callable) => self.call_own(callable, &arguments),
            Shape::Library(entry) if let Some(capability) = entry.capability => {
                self.call_library(capability, entry, &function.marks, &arguments)
            }
            &Shape::Object(class) => {
                for name in ["constructor", "__init__"] {
                    if let Shape::Function(callable) = self.field(class, &name.into()).shape {
                        self.call_own(callable, &arguments);
                    }
                }
                Shape::Object(class).into()
            }
            Shape::Module(module) if let Some(unit) = self.unit_of(module) => {
                let state = &self.units[unit as usize];
                let (replaced, exports) = (state.replaced_exports.clone(), state.exports.clone());
                let main = replaced.or(self.member(&exports, &"default".into()));
                if matches!(main.shape, Shape::Module(_)) {
                    return Value::default();
                }
                self.call(&main, name, arguments)
            }
            &Shape::Resolver(slot) => {
                self.write(slot, arguments.get(0));
                Value::default()
            }
            Shape::Connection => self.use_connection(function, "request", &arguments),
            _ => {
                let receiver = function.marks.keeping(|it| it != Origin::Environment);
                self.call_unknown(&receiver.into(), name, &arguments)
            }
        }
    }

    fn call_own(&mut self, callable: Callable, arguments: &Arguments) -> Value {
        let unit = &mut self.units[callable.unit as usize];
        let size = unit.program.functions[callable.index as usize].size;
        let state = &mut unit.functions[callable.index as usize];
        if state.read_at < Some(self.timing) {
            return self.invoke(callable, arguments);
        }
        let is_marked = arguments.all().any(|it| !it.marks.is_empty());
        let matters = |it: &Value| match it.shape {
            Shape::Unknown => false,
            Shape::Library(_) | Shape::Connection | Shape::File(_) => true,
            Shape::Object(_) | Shape::Module(_) => state.has_effects,
            _ => state.has_effects || size <= SMALL_FUNCTION,
        };
        let is_worthwhile = is_marked || state.result.is_none() || arguments.all().any(matters);
        let repeats = &mut state.repeats[usize::from(is_marked)];
        *repeats += u32::from(is_worthwhile);
        let is_worthwhile = is_worthwhile && *repeats <= MAX_REPEATS;
        let result = state.result.clone().unwrap_or_default();
        self.effects += u64::from(state.has_effects);
        if is_worthwhile && self.spend(size as usize) {
            return self.invoke(callable, arguments);
        }
        self.call_back(arguments, &Value::default(), false);
        result
    }

    /// Reads a function with these arguments.
    pub(super) fn invoke(&mut self, callable: Callable, arguments: &Arguments) -> Value {
        let (unit, index) = (callable.unit as usize, callable.index as usize);
        let state = &mut self.units[unit].functions[index];
        if state.is_running {
            return Value::default();
        }
        state.is_running = true;
        state.read_at = state.read_at.max(Some(self.timing));
        let program = Arc::clone(&self.units[unit].program);
        let function = &program.functions[index];
        let place = Place {
            unit: callable.unit,
            at: program.at(function.body),
        };
        let caller = std::mem::replace(&mut self.here, place);
        let frame = Frame {
            function: Some(callable).filter(|_| index > 0),
            result: Value::default(),
        };
        let outer = std::mem::replace(&mut self.frame, frame);
        for &variable in function.locals.iter().filter(|_| index > 0) {
            let slot = self.slot_of(variable);
            self.slots[slot] = Slot::default();
        }
        for (position, &(word, variable)) in function.parameters.iter().enumerate() {
            let name = &program[word];
            let value = arguments.positional.get(position);
            let mut value = value
                .or_else(|| arguments.named(&[name]))
                .cloned()
                .unwrap_or_default();
            // The last parameter may gather the rest.
            if position + 1 == function.parameters.len() {
                let rest = arguments.all().skip(position + 1);
                value.marks.merge(&Marks::union(rest));
            }
            if literals::is_key_name(name) {
                value.marks.merge(&self.mark(Origin::Key, Arc::clone(name)));
            }
            self.write(self.slot_of(variable), value);
        }
        let effects = self.effects;
        self.evaluate(&program, function.body);
        let result = std::mem::replace(&mut self.frame, outer).result;
        self.here = caller;
        let state = &mut self.units[unit].functions[index];
        state.is_running = false;
        state.has_effects |= self.effects > effects;
        if arguments.all().all(Value::is_blank) {
            state.result = Some(result.clone());
        } else if state.result.is_none() && arguments.all().all(|it| it.marks.is_empty()) {
            let is_general = matches!(result.shape, Shape::Connection | Shape::Function(_));
            let shape = is_general.then(|| result.shape.clone());
            state.result = Some(Value::new(shape.unwrap_or_default(), result.marks.clone()));
        }
        result
    }

    /// Reads each function of the unit that nothing as exposed has called.
    pub(super) fn sweep(&mut self, unit: u32) {
        for index in (1..).take(self.units[unit as usize].functions.len().saturating_sub(1)) {
            if self.units[unit as usize].functions[index as usize].read_at < Some(self.timing) {
                self.invoke(Callable { unit, index }, &Arguments::default());
            }
        }
    }

    /// Reads again the functions that read a value before it was known what goes into it.
    pub(super) fn refresh(&mut self) {
        let timing = self.timing;
        while let Some(callable) = self.stale.pop() {
            let unit = &mut self.units[callable.unit as usize];
            let size = unit.program.functions[callable.index as usize].size;
            let state = &mut unit.functions[callable.index as usize];
            state.repeats[1] += 1;
            self.timing = timing.min(state.read_at.unwrap_or(timing));
            if state.repeats[1] <= MAX_REPEATS && self.spend(size as usize) {
                self.invoke(callable, &Arguments::default());
            }
        }
        self.timing = timing;
    }

    /// Calls the functions among `arguments` with `input`, and gives what they return.
    ///
    /// An import stores more callbacks than it runs, so there only the certain ones are followed.
    pub(super) fn call_back(
        &mut self,
        arguments: &Arguments,
        input: &Value,
        is_certain: bool,
    ) -> Value {
        let mut result = Value::default();
        if self.timing == Timing::Import && !is_certain {
            return result;
        }
        for argument in arguments.all() {
            let inputs = match &argument.shape {
                Shape::Function(_) => 2,
                Shape::Library(it) if is_certain && it.capability.is_some() => 1,
                Shape::Resolver(_) => 1,
                _ => continue,
            };
            if argument.marks.has(Origin::Environment) {
                continue;
            }
            let inputs = vec![input.clone(); inputs];
            result = result.or(self.call(argument, "", inputs.into()));
        }
        result
    }

    /// The result of an unknown function may hold anything that went in.
    pub(super) fn call_unknown(
        &mut self,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Value {
        let marks = Value::from(arguments.marks()).with(&receiver.marks).marks;
        if marks.has(Origin::Environment) {
            self.note(super::Act::Environment, "");
        }
        let is_copy = matches!(
            name.split('(').next().unwrap_or_default(),
            "pipe"
                | "pipeTo"
                | "pipeline"
                | "copy"
                | "Copy"
                | "copyfileobj"
                | "copy_to"
                | "transferTo"
                | "dump"
                | "Fprint"
                | "Fprintf"
                | "Fprintln"
        );
        if is_copy {
            for target in arguments.all() {
                self.write_to(target, &marks);
            }
        }
        let is_certain = matches!(
            name,
            "then"
                | "catch"
                | "finally"
                | "forEach"
                | "map"
                | "flatMap"
                | "filter"
                | "reduce"
                | "some"
                | "every"
                | "find"
                | "submit"
                | "Do"
                | "Go"
                | "pipeline"
        );
        let is_promise = matches!(name, "then" | "and_then" | "map");
        let input = if is_promise && !matches!(receiver.shape, Shape::List(_)) {
            receiver.clone()
        } else {
            receiver.element().with(&marks)
        };
        let is_response = marks.has(Origin::Fetched);
        let returned = self.call_back(arguments, &input, is_certain || is_response);
        if name == "then" {
            return returned;
        }
        Value::from(marks).with(&returned.marks)
    }
}
