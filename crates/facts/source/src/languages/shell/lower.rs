use tree_sitter::Node as Syntax;

use crate::ParseError;
use crate::languages::tree::{children, fields, unescape};
use crate::model::{Builder, Id, Node, Program, narrow};

/// The script's output is the result of its top level.
pub(super) fn script(root: Syntax<'_>, source: &str) -> Result<Program, ParseError> {
    let mut lowering = Lowering {
        b: Builder::new(),
        source,
    };
    let output = lowering.value(root, Id::UNKNOWN);
    lowering.b.give_back(output);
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

    fn word(&mut self, node: Option<Syntax<'_>>) -> Id {
        node.map_or(Id::UNKNOWN, |it| self.value(it, Id::UNKNOWN))
    }

    fn words(&mut self, node: Syntax<'_>) -> Vec<Id> {
        children(node).map(|it| self.word(Some(it))).collect()
    }

    /// The text of a word, or the output of a statement that reads `input`.
    fn value(&mut self, node: Syntax<'_>, input: Id) -> Id {
        if !self.b.descend() {
            return Id::UNKNOWN;
        }
        self.b.at = narrow(node.start_byte());
        let id = self.expansion(node);
        let id = id.unwrap_or_else(|| self.statement(node, input));
        self.b.ascend();
        id
    }

    fn expansion(&mut self, node: Syntax<'_>) -> Option<Id> {
        let raw = self.text(node);
        Some(match node.kind() {
            "word" | "number" => self.b.text(&raw.replace('\\', "")),
            "string_content" | "heredoc_content" => self.b.text(&raw.replace("\\\"", "\"")),
            "heredoc_body" if node.named_child_count() == 0 => self.b.text(raw),
            "raw_string" => self.b.text(raw.get(1..raw.len() - 1)?),
            "ansi_c_string" => self.b.literal(&unescape(raw.get(2..raw.len() - 1)?), raw),
            "string" | "heredoc_body" => {
                // What lies between the children, such as a line break, is text too.
                let quote = usize::from(node.kind() == "string");
                let (mut parts, mut from) = (Vec::new(), node.start_byte() + quote);
                for child in children(node) {
                    parts.push(self.b.text(self.source.get(from..child.start_byte())?));
                    let padding = self.text(child).len() - self.text(child).trim_start().len();
                    if child.kind() != "string_content" && padding > 0 {
                        parts.push(self.b.text(" "));
                    }
                    parts.push(self.word(Some(child)));
                    from = child.end_byte();
                }
                parts.push(self.b.text(self.source.get(from..node.end_byte() - quote)?));
                self.b.group(Node::Concat, &parts)
            }
            "concatenation" | "command_name" => {
                let parts = self.words(node);
                self.b.group(Node::Concat, &parts)
            }
            "variable_name" | "special_variable_name" => {
                let own = self
                    .b
                    .name(if raw == "@" || raw == "*" { "1" } else { raw });
                let environment = self.b.name(super::ENVIRONMENT);
                let inherited = self.b.member(environment, raw);
                self.b.group(Node::Either, &[own, inherited])
            }
            "simple_expansion" | "expansion" | "subscript" => {
                let choices = self.words(node);
                self.b.group(Node::Either, &choices)
            }
            "array" => {
                let items = self.words(node);
                self.b.group(Node::List, &items)
            }
            _ => return None,
        })
    }

    fn statement(&mut self, node: Syntax<'_>, input: Id) -> Id {
        let child = |name| node.child_by_field_name(name);
        match node.kind() {
            "command" | "declaration_command" if child("name").is_some() => {
                self.redirected(node, Some(node), input)
            }
            "redirected_statement" => self.redirected(node, child("body"), input),
            "pipeline" => children(node).fold(input, |input, stage| {
                let output = self.value(stage, input);
                self.b.hold(output)
            }),
            "declaration_command" if node.named_child_count() == 0 => {
                let program = self.b.text("env");
                self.b.group(Node::Command, &[program])
            }
            "variable_assignment" => {
                let value = self.word(child("value"));
                self.assign(child("name"), value)
            }
            "for_statement" => {
                let items = fields(node, "value").into_iter();
                let items: Vec<_> = items.map(|it| self.word(Some(it))).collect();
                let either = self.b.group(Node::Either, &items);
                self.assign(child("variable"), either);
                self.word(child("body"))
            }
            "function_definition" => {
                self.b.open_function();
                for name in ["1", "2", "3", "4"] {
                    self.b.parameter(Some(name));
                }
                let output = self.word(child("body"));
                self.b.give_back(output);
                let function = self.b.close_function(None);
                let name = child("name").map_or("", |it| self.text(it));
                let target = self.b.declare_at_top(&format!("{name}()"));
                self.b.hoist(target, function);
                Id::UNKNOWN
            }
            _ => {
                let mut outputs = Vec::new();
                for statement in children(node) {
                    let output = self.value(statement, input);
                    outputs.push(self.b.hold(output));
                }
                self.b.group(Node::Either, &outputs)
            }
        }
    }

    fn assign(&mut self, name: Option<Syntax<'_>>, value: Id) -> Id {
        let target = self.b.declare_at_top(name.map_or("", |it| self.text(it)));
        self.b.assign(target, value);
        Id::UNKNOWN
    }

    fn redirected(&mut self, node: Syntax<'_>, body: Option<Syntax<'_>>, mut input: Id) -> Id {
        let (mut files, mut followers) = (Vec::new(), Vec::new());
        let mut redirects: Vec<_> = children(node).collect();
        while let Some(redirect) = redirects.pop() {
            match redirect.kind() {
                "herestring_redirect" => input = self.word(children(redirect).last()),
                "heredoc_redirect" => {
                    for part in children(redirect) {
                        match part.kind() {
                            "heredoc_body" => input = self.word(Some(part)),
                            "file_redirect" => redirects.push(part),
                            _ => followers.push(part),
                        }
                    }
                }
                "file_redirect" if !self.text(redirect).starts_with('2') => {
                    let file = self.word(redirect.child_by_field_name("destination"));
                    if self.text(redirect).trim_start_matches('0').starts_with('<') {
                        input = self.tool("cat", file, Id::UNKNOWN);
                    } else {
                        files.push(file);
                    }
                }
                _ => {}
            }
        }
        let input = self.b.hold(input);
        let mut output = match body {
            Some(body) if body == node => self.command(node, input),
            Some(body) => self.value(body, input),
            None => input,
        };
        for file in files {
            let written = self.tool("tee", file, output);
            output = self.b.discard(&[written]);
        }
        let output = self.b.hold(output);
        followers.into_iter().fold(output, |input, it| {
            let next = self.value(it, input);
            self.b.statement(next);
            input
        })
    }

    /// A redirection, as the command that does the same.
    fn tool(&mut self, program: &str, file: Id, input: Id) -> Id {
        let words = [self.b.text(program), file, self.b.field("stdin", input)];
        self.b.group(Node::Command, &words)
    }

    fn command(&mut self, node: Syntax<'_>, input: Id) -> Id {
        for prefix in children(node).filter(|it| it.kind() == "variable_assignment") {
            self.value(prefix, Id::UNKNOWN);
        }
        let name = node.child_by_field_name("name");
        let function = format!("{}()", name.map_or("", |it| self.text(it)));
        let program = [self.b.name(&function), self.word(name)];
        let mut words = vec![self.b.group(Node::Either, &program)];
        for argument in fields(node, "argument") {
            words.push(self.word(Some(argument)));
            if function == "read()" {
                self.assign(Some(argument), input);
            }
        }
        words.push(self.b.field("stdin", input));
        self.b.at = narrow(node.start_byte());
        self.b.group(Node::Command, &words)
    }
}
