//! The types of expressions, as far as declarations and the module's signatures give them.

use std::rc::Rc;

use bumpgate_source::syntax::children;
use tree_sitter::Node;

use super::Walker;
use crate::languages::go::syntax::{field_text, line, list, text};
use crate::languages::go::types::{self, NUMBER, TEXT, TRUTH};
use crate::trail::Trail;
use crate::{Argument, Call, Kind, Role, Step};

#[derive(Clone)]
pub(super) enum Value<'a> {
    /// A package, type, function or value of the module.
    Module(Trail<'a>),
    /// A type of the project's package, or a value of one.
    Own(String),
    /// A slice, array or map of these.
    Many(Rc<Self>),
    /// Of a predeclared type, a constant or a function literal, as [`types::may_take`] reads it.
    Plain(String),
    Unknown,
}

impl<'a> Value<'a> {
    pub(super) fn of(trail: Option<Trail<'a>>) -> Self {
        trail.map_or(Self::Unknown, Self::Module)
    }

    pub(super) fn element(self) -> Self {
        match self {
            Self::Many(element) => Rc::unwrap_or_clone(element),
            _ => Self::Unknown,
        }
    }

    /// What a variable holds once it is set to this.
    pub(super) fn stored(self) -> Self {
        match self {
            // A method expression takes its receiver first, and a variable may be set again.
            Self::Module(it) if it.was.symbol.kind == Kind::Function => Self::Unknown,
            other => other,
        }
    }
}

impl<'a> Walker<'_, 'a> {
    /// Walks a type, and gives what its name means.
    pub(super) fn type_meaning(&mut self, ty: Node<'_>) -> Value<'a> {
        let name = text(ty, self.source);
        match ty.kind() {
            "type_identifier" => match self.identifier(ty) {
                Value::Unknown if self.lookup(name).is_some() => Value::Unknown,
                Value::Unknown if types::class(name).is_some() => Value::Plain(name.to_owned()),
                Value::Unknown => Value::Own(name.to_owned()),
                meaning => meaning,
            },
            "qualified_type" => {
                let package = self.lookup(field_text(ty, "package", self.source)).cloned();
                self.select(package.unwrap_or(Value::Unknown), ty, "name")
            }
            "pointer_type" | "parenthesized_type" | "generic_type" => {
                let parts: Vec<_> = children(ty).map(|it| self.type_meaning(it)).collect();
                let first = parts.into_iter().next();
                first
                    .filter(|it| !matches!(it, Value::Plain(_)))
                    .unwrap_or(Value::Unknown)
            }
            "slice_type" | "array_type" | "implicit_length_array_type" | "map_type" => {
                let parts: Vec<_> = children(ty).map(|it| self.typed(it)).collect();
                Value::Many(
                    parts
                        .into_iter()
                        .next_back()
                        .unwrap_or(Value::Unknown)
                        .into(),
                )
            }
            // These name what they declare with an `identifier`, which is no use.
            "parameter_declaration" | "variadic_parameter_declaration" | "field_declaration" => {
                ty.child_by_field_name("type")
                    .map(|it| self.type_meaning(it));
                Value::Unknown
            }
            _ => {
                children(ty).for_each(|it| drop(self.value(it)));
                Value::Unknown
            }
        }
    }

    /// Any value of this type.
    pub(super) fn typed(&mut self, ty: Node<'_>) -> Value<'a> {
        match self.value(ty) {
            Value::Module(it) => Value::of(it.instance(self.update)),
            other => other,
        }
    }

    /// Walks an expression whose result is used, or a type, and gives what it is.
    pub(super) fn value(&mut self, node: Node<'_>) -> Value<'a> {
        let part = |name| node.child_by_field_name(name);
        match node.kind() {
            "identifier" => self.identifier(node),
            "interpreted_string_literal" | "raw_string_literal" => Value::Plain(TEXT.into()),
            "int_literal" | "float_literal" | "rune_literal" => Value::Plain(NUMBER.into()),
            "true" | "false" => Value::Plain(TRUTH.into()),
            "selector_expression" => {
                let operand = part("operand").map_or(Value::Unknown, |it| self.value(it));
                self.select(operand, node, "field")
            }
            "call_expression" => self.call(node, true),
            "func_literal" => {
                self.function(node);
                Value::Plain(types::spell(node, self.source))
            }
            "composite_literal" => {
                let built = part("type").map_or(Value::Unknown, |it| self.typed(it));
                if let Some(body) = part("body") {
                    self.literal(&built, body);
                }
                built
            }
            "type_assertion_expression" | "type_conversion_expression" => {
                part("operand").map(|it| self.value(it));
                part("type").map_or(Value::Unknown, |it| self.typed(it))
            }
            "index_expression" => {
                part("index").map(|it| self.value(it));
                match part("operand").map_or(Value::Unknown, |it| self.value(it)) {
                    Value::Module(generic) if generic.was.symbol.kind == Kind::Function => {
                        Value::Module(generic)
                    }
                    collection => collection.element(),
                }
            }
            "parenthesized_expression" | "unary_expression" | "literal_element" => {
                let inner = children(node)
                    .next()
                    .map_or(Value::Unknown, |it| self.value(it));
                match (field_text(node, "operator", self.source), inner) {
                    ("", inner) | ("&" | "*", inner @ (Value::Module(_) | Value::Own(_))) => inner,
                    _ => Value::Unknown,
                }
            }
            "literal_value" => {
                self.literal(&Value::Unknown, node);
                Value::Unknown
            }
            _ => self.type_meaning(node),
        }
    }

    /// Walks an expression that may give any number of results.
    pub(super) fn ignored(&mut self, node: Node<'_>) -> Value<'a> {
        match node.kind() {
            "call_expression" => self.call(node, false),
            _ => self.value(node),
        }
    }

    fn identifier(&mut self, node: Node<'_>) -> Value<'a> {
        let name = text(node, self.source);
        if let Some(value) = self.lookup(name) {
            return value.clone();
        }
        let gives = |it: &Trail<'a>| it.is.found().is_some() && !it.lacks(self.update, name);
        let found = self
            .dotted
            .iter()
            .find_map(|it| it.member(self.update, name));
        let found = found.filter(|it| it.is.found().is_some() || !self.dotted.iter().any(gives));
        if let Some(found) = &found {
            self.record(line(node), found.path.clone(), Role::Mention);
        }
        Value::of(found)
    }

    /// The member of `operand` that is named in this field of `node`.
    fn select(&mut self, operand: Value<'a>, node: Node<'_>, field: &str) -> Value<'a> {
        let member = node.child_by_field_name(field);
        member.map_or(Value::Unknown, |it| self.member(operand, it))
    }

    fn member(&mut self, of: Value<'a>, member: Node<'_>) -> Value<'a> {
        let name = text(member, self.source);
        match of {
            Value::Module(of) if !of.is_delegated() => {
                let of = self.types.shorten(self.update, of);
                self.record(line(member), of.path.clone().member(name), Role::Mention);
                let member = Value::of(of.member(self.update, name));
                // `Type.Method` takes its receiver first, which signatures leave out.
                let is_method_expression = of.was.symbol.kind == Kind::Type && !of.was.instance;
                if is_method_expression {
                    Value::Unknown
                } else {
                    member
                }
            }
            Value::Own(owner) => self
                .lookup(&format!("{owner}.{name}"))
                .cloned()
                .unwrap_or(Value::Unknown),
            _ => Value::Unknown,
        }
    }

    fn call(&mut self, node: Node<'_>, is_used: bool) -> Value<'a> {
        let (Some(function), Some(brackets)) = (
            node.child_by_field_name("function"),
            node.child_by_field_name("arguments"),
        ) else {
            return Value::Unknown;
        };
        let (callee, name) = (self.value(function), text(function, self.source));
        self.values(&list(node, "type_arguments"));
        let arguments: Vec<_> = children(brackets).collect();
        // `f(g())` passes all the results of `g`.
        let (values, forwards) = match arguments[..] {
            [only] if only.kind() == "call_expression" => (vec![self.ignored(only)], true),
            _ => (self.values(&arguments), false),
        };
        match callee {
            Value::Module(ty) if ty.was.symbol.kind == Kind::Type && !ty.was.instance => {
                Value::of(ty.instance(self.update))
            }
            Value::Module(callee) => {
                self.pass(&callee, &values, &arguments);
                let mut call = described(&values, &arguments);
                call.spread |= forwards;
                call.result = is_used.then(String::new);
                self.invoke(&callee, call, line(brackets))
            }
            // A conversion such as `(*T)(nil)`.
            own @ Value::Own(_) if function.kind() == "parenthesized_expression" => own,
            _ if function.kind() == "parenthesized_expression"
                && arguments.iter().all(|it| it.kind() == "nil") =>
            {
                let name = name.trim_matches(['(', '*', ')']);
                Value::Own(name.to_owned())
            }
            _ if self.lookup(name).is_some() => Value::Unknown,
            _ => match (name, values.into_iter().next()) {
                ("new" | "make", Some(Value::Module(ty))) => Value::of(ty.instance(self.update)),
                ("new" | "make", Some(built @ (Value::Own(_) | Value::Many(_)))) => built,
                _ => self
                    .lookup(&format!("{name}()"))
                    .cloned()
                    .unwrap_or(Value::Unknown),
            },
        }
    }

    fn invoke(&mut self, callee: &Trail<'a>, call: Call, at: u32) -> Value<'a> {
        let step = Step::Call(call);
        self.record(at, callee.path.clone().then(step.clone()), Role::Mention);
        Value::of(callee.then(self.update, step))
    }

    /// The braces of a composite literal, which builds a value like `built`.
    fn literal(&mut self, built: &Value<'a>, body: Node<'_>) {
        let (mut values, mut unkeyed) = (Vec::new(), Vec::new());
        for element in children(body) {
            let inner = |it: Node<'_>| it.kind() == "literal_element";
            let mut parts = if inner(element) {
                vec![element]
            } else {
                children(element).collect()
            };
            parts = parts.into_iter().flat_map(children).collect();
            let Some(expression) = parts.pop() else {
                continue;
            };
            let wanted = match (built, parts.pop()) {
                (Value::Many(element), key) => {
                    key.map(|it| self.value(it));
                    Value::clone(element)
                }
                // A lone name may be a field of a type that is not known.
                (_, Some(key)) if key.kind() == "identifier" => self.member(built.clone(), key),
                (_, key) => {
                    key.map(|it| self.value(it));
                    Value::Unknown
                }
            };
            let value = if expression.kind() == "literal_value" {
                self.literal(&wanted, expression);
                Value::Unknown
            } else {
                self.value(expression)
            };
            self.assign(&wanted, &value, expression);
            if inner(element) {
                values.push(value);
                unkeyed.push(expression);
            }
        }
        if let Value::Module(built) = built
            && built.was.symbol.declaration.ends_with(" struct")
            && !unkeyed.is_empty()
        {
            let mut ty = built.path.clone();
            if ty.steps.pop() == Some(Step::Instance) {
                self.record(
                    line(body),
                    ty.call(described(&values, &unkeyed)),
                    Role::Mention,
                );
            }
        }
    }
}

fn described(values: &[Value<'_>], arguments: &[Node<'_>]) -> Call {
    let argument = |(value, node): (&Value<'_>, &Node<'_>)| Argument {
        line: Some(line(*node)),
        ty: match value {
            Value::Plain(ty) => Some(ty.clone()),
            _ => None,
        },
    };
    Call {
        positional: values.iter().zip(arguments).map(argument).collect(),
        ..Call::default()
    }
}
