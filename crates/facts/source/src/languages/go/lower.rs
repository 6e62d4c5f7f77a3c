use tree_sitter::Node as Syntax;

use crate::ParseError;
use crate::languages::tree::{children, fields, unescape};
use crate::model::{Builder, Id, Node, Program, Trigger, narrow};

pub(super) fn file(root: Syntax<'_>, source: &str) -> Result<Program, ParseError> {
    let mut lowering = Lowering {
        b: Builder::new(),
        source,
    };
    lowering.walk(root);
    lowering.b.finish()
}

struct Lowering<'s> {
    b: Builder,
    source: &'s str,
}

impl<'s> Lowering<'s> {
    fn text(&self, node: Syntax<'_>) -> &'s str {
        &self.source[node.byte_range()]
    }

    fn field_text(&self, node: Syntax<'_>, name: &str) -> &'s str {
        node.child_by_field_name(name)
            .map_or("", |it| self.text(it))
    }

    fn field(&mut self, node: Syntax<'_>, name: &str) -> Id {
        let child = node.child_by_field_name(name);
        child.map_or(Id::UNKNOWN, |it| self.value(it))
    }

    fn list(&mut self, node: Option<Syntax<'_>>) -> Vec<Id> {
        let items = node.into_iter().flat_map(children);
        items.map(|it| self.value(it)).collect()
    }

    fn walk(&mut self, node: Syntax<'_>) {
        for child in children(node) {
            let id = self.value(child);
            self.b.statement(id);
        }
    }

    fn value(&mut self, node: Syntax<'_>) -> Id {
        if !self.b.descend() {
            return Id::UNKNOWN;
        }
        self.b.at = narrow(node.start_byte());
        let id = self.expression(node).unwrap_or_else(|| {
            self.statement(node);
            Id::UNKNOWN
        });
        self.b.ascend();
        id
    }

    fn expression(&mut self, node: Syntax<'_>) -> Option<Id> {
        let raw = self.text(node);
        let quoted = || raw.get(1..raw.len() - 1).unwrap_or_default();
        Some(match node.kind() {
            "identifier" | "type_identifier" | "package_identifier" => self.b.name(raw),
            "interpreted_string_literal" => self.b.literal(&unescape(quoted()), raw),
            "raw_string_literal" => self.b.text(quoted()),
            "rune_literal" => self
                .b
                .number(unescape(quoted()).chars().next().map(u32::from)),
            "int_literal" => self.b.number(match raw.strip_prefix("0x") {
                Some(digits) => i32::from_str_radix(digits, 16).ok(),
                None => raw.parse().ok(),
            }),
            "selector_expression" => {
                let object = self.field(node, "operand");
                self.b.member(object, self.field_text(node, "field"))
            }
            "qualified_type" => {
                let package = self.field(node, "package");
                self.b.member(package, self.field_text(node, "name"))
            }
            "index_expression" => {
                let index = Node::Index(self.field(node, "operand"), self.field(node, "index"));
                self.b.node(index)
            }
            "unary_expression"
            | "type_conversion_expression"
            | "type_assertion_expression"
            | "slice_expression" => self.field(node, "operand"),
            "parenthesized_expression" | "literal_element" | "variadic_argument" => {
                let ids = self.list(Some(node));
                self.b.group(Node::Sequence, &ids)
            }
            "binary_expression" => {
                let ids = [self.field(node, "left"), self.field(node, "right")];
                match self.field_text(node, "operator") {
                    "+" => self.b.group(Node::Concat, &ids),
                    "^" => self.b.node(Node::Xor(ids[0], ids[1])),
                    _ => self.b.discard(&ids),
                }
            }
            "call_expression" => {
                let callee = self.field(node, "function");
                let mut arguments = self.list(node.child_by_field_name("arguments"));
                if self
                    .field_text(node, "function")
                    .ends_with(".CommandContext")
                {
                    arguments.drain(..arguments.len().min(1));
                }
                self.b.at = narrow(node.start_byte());
                self.b.call(callee, &arguments)
            }
            "composite_literal" => {
                let body = self.field(node, "body");
                if node.child_by_field_name("type")?.kind() != "qualified_type" {
                    return Some(body);
                }
                let class = self.field(node, "type");
                self.b.call(class, &[body])
            }
            "literal_value" => {
                let is_record = children(node).any(|it| it.kind() == "keyed_element");
                let ids = self.list(Some(node));
                self.b
                    .group(if is_record { Node::Record } else { Node::List }, &ids)
            }
            "keyed_element" => {
                let value = self.field(node, "value");
                let key = self.field_text(node, "key").trim_matches('"');
                self.b.field(key, value)
            }
            "func_literal" => self.function(node, None),
            _ => return None,
        })
    }

    fn statement(&mut self, node: Syntax<'_>) {
        let child = |name| node.child_by_field_name(name);
        let left = || child("left").into_iter().flat_map(children);
        match node.kind() {
            "import_spec" => self.import(node),
            "function_declaration" | "method_declaration" => {
                let name = self.field_text(node, "name");
                let (name, trigger) = match child("receiver") {
                    // Types are not inferred, so a method is known by its bare name.
                    Some(_) => (format!(".{name}"), None),
                    None => (name.to_owned(), (name == "init").then_some(Trigger::Load)),
                };
                let function = self.function(node, trigger);
                let target = self.b.declare(&name);
                self.b.hoist(target, function);
            }
            "var_spec" | "const_spec" => {
                let mut values = self.list(child("value"));
                if values.is_empty()
                    && child("type").is_some_and(|it| it.kind() == "qualified_type")
                {
                    let class = self.field(node, "type");
                    values.push(self.b.call(class, &[]));
                }
                self.bind(fields(node, "name"), &values, true);
            }
            "short_var_declaration" | "assignment_statement" => {
                let mut values = self.list(child("right"));
                if self.field_text(node, "operator") == "+=" {
                    values.splice(..0, self.list(child("left")));
                    values = vec![self.b.group(Node::Concat, &values)];
                }
                self.bind(left(), &values, node.kind() == "short_var_declaration");
            }
            "range_clause" => {
                let collection = self.field(node, "right");
                let element = self.b.node(Node::Element(collection));
                let element = self.b.hold(element);
                self.bind(left(), &[element, element], true);
            }
            "return_statement" => {
                let mut values = self.list(children(node).next()).into_iter();
                self.b.give_back(values.next().unwrap_or(Id::UNKNOWN));
                values.for_each(|it| self.b.statement(it));
            }
            "block" | "if_statement" | "for_statement" => {
                self.b.open_block();
                self.walk(node);
                self.b.close_block();
            }
            "type_declaration" => {}
            _ => self.walk(node),
        }
    }

    fn import(&mut self, spec: Syntax<'_>) {
        let path = self.field_text(spec, "path").trim_matches(['"', '`']);
        let module = self.b.import(path);
        let name = match self.field_text(spec, "name") {
            "" => super::go_package_name(path),
            // Packages are read when a name of theirs is used, and this one's never will be.
            "_" => {
                let any = self.b.member(module, "_");
                return self.b.statement(any);
            }
            "." => {
                let all = self.b.node(Node::ImportAll(module));
                return self.b.statement(all);
            }
            name => name,
        };
        let target = self.b.declare(name);
        self.b.hoist(target, module);
    }

    /// Of a call's results only the first is followed: the rest are errors and counts.
    fn bind<'t>(
        &mut self,
        targets: impl IntoIterator<Item = Syntax<'t>>,
        values: &[Id],
        declares: bool,
    ) {
        for (index, target) in targets.into_iter().enumerate() {
            let value = values.get(index).copied().unwrap_or(Id::UNKNOWN);
            let target = match self.text(target) {
                "_" => {
                    self.b.statement(value);
                    continue;
                }
                name if declares => self.b.declare(name),
                _ => self.value(target),
            };
            self.b.assign(target, value);
        }
    }

    fn function(&mut self, node: Syntax<'_>, trigger: Option<Trigger>) -> Id {
        self.b.open_function();
        for list in ["parameters", "receiver"] {
            for declaration in node
                .child_by_field_name(list)
                .into_iter()
                .flat_map(children)
            {
                for name in fields(declaration, "name") {
                    self.b.parameter(Some(self.text(name)));
                }
            }
        }
        if let Some(body) = node.child_by_field_name("body") {
            self.walk(body);
        }
        self.b.close_function(trigger)
    }
}
