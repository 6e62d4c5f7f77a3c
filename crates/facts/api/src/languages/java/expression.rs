//! The types and expressions of a source file, and the uses that they spell.

use bumpgate_source::syntax::children;
use tree_sitter::Node;

use super::conversion::STRING;
use super::names::{Class, Known, Target};
use super::walk::{Walk, child};
use crate::{Argument, Call, Path, Role};

/// Longer chains of calls are not followed, since each use holds its whole path.
const MAX_STEPS: usize = 128;

impl<'t> Walk<'t> {
    pub(super) fn expression(&mut self, node: Node<'t>) -> Known {
        let text = self.text(node);
        match node.kind() {
            "type_identifier" => self.type_mention(node),
            "identifier" => match self.names.variable(text) {
                Some(Ok(own)) => own,
                Some(Err(field)) => self.mention(node, field),
                None if text.starts_with(char::is_uppercase) => self.type_mention(node),
                None => Known::default(),
            },
            "scoped_type_identifier" | "scoped_identifier" | "field_access" => self.selection(node),
            "generic_type" | "annotated_type" | "parenthesized_expression" => {
                let mut parts: Vec<_> = children(node).map(|it| self.visit(it)).collect();
                let main = if node.kind() == "annotated_type" {
                    parts.pop()
                } else {
                    parts.into_iter().next()
                };
                main.unwrap_or_default()
            }
            "array_type" => {
                let element = self.field(node, "element").ty;
                let dimensions = node
                    .child_by_field_name("dimensions")
                    .map_or("", |it| self.text(it));
                element
                    .filter(|_| dimensions == "[]")
                    .map(|it| Known::typed(it + "[]"))
                    .unwrap_or_default()
            }
            "cast_expression" => {
                self.field(node, "value");
                self.field(node, "type").instance()
            }
            "method_invocation" => self.invocation(node, None),
            "object_creation_expression" => self.creation(node),
            "explicit_constructor_invocation" => {
                let call = self.arguments(node);
                let is_super = node
                    .child_by_field_name("constructor")
                    .is_some_and(|it| it.kind() == "super");
                if let Some(superclass) = self.superclass().filter(|_| is_super) {
                    self.record(node, superclass.call(call), Role::Mention, true);
                }
                Known::default()
            }
            "super" => self
                .superclass()
                .map(Known::at)
                .unwrap_or_default()
                .instance(),
            "method_reference" => {
                let mut parts = children(node);
                let owner = parts.next().map(|it| self.visit(it)).unwrap_or_default();
                parts
                    .rfind(|it| it.kind() == "identifier")
                    .map(|name| self.member(owner, name));
                Known::default()
            }
            "annotation" | "marker_annotation" => {
                let annotation = self.field(node, "name");
                for argument in node
                    .child_by_field_name("arguments")
                    .into_iter()
                    .flat_map(children)
                {
                    match argument.child_by_field_name("key") {
                        Some(key) => {
                            self.member(annotation.clone(), key);
                            self.field(argument, "value");
                        }
                        None => drop(self.visit(argument)),
                    }
                }
                Known::default()
            }
            "switch_expression" => {
                let subject = self.field(node, "condition");
                let cases = node
                    .child_by_field_name("body")
                    .into_iter()
                    .flat_map(children);
                let labels = cases
                    .flat_map(children)
                    .filter(|it| it.kind() == "switch_label");
                for constant in labels
                    .flat_map(children)
                    .filter(|it| it.kind() == "identifier")
                {
                    self.member(subject.clone(), constant);
                }
                self.field(node, "body");
                Known::default()
            }
            _ => {
                self.inside(node);
                evident_type(node.kind(), text)
                    .map(Known::typed)
                    .unwrap_or_default()
            }
        }
    }

    pub(super) fn superclass(&self) -> Option<Path> {
        self.names.class()?.class.as_ref()?.superclass.clone()
    }

    fn type_mention(&mut self, node: Node<'t>) -> Known {
        let ty = self.names.type_named(self.text(node));
        if let Some(path) = &ty.path {
            self.record(node, path.clone(), Role::Mention, true);
        }
        ty
    }

    /// Records a use, and goes on with it as long as the old release surely knows what it is.
    fn mention(&mut self, at: Node<'t>, Target { path, is_sure }: Target) -> Known {
        self.record(at, path.clone(), Role::Mention, is_sure);
        let is_known = is_sure && path.steps.len() < MAX_STEPS && self.names.old(&path).is_some();
        if is_known {
            Known::at(path)
        } else {
            Known::default()
        }
    }

    fn member(&mut self, owner: Known, name: Node<'t>) -> Known {
        let path = owner.path.map(|it| it.member(self.text(name)));
        path.map(|path| {
            self.mention(
                name,
                Target {
                    path,
                    is_sure: true,
                },
            )
        })
        .unwrap_or_default()
    }

    /// `a.b`, where `a` is a value, a type or a package.
    fn selection(&mut self, node: Node<'t>) -> Known {
        let mut parts = children(node);
        let (Some(owner), Some(name)) = (parts.next(), parts.next_back()) else {
            return Known::default();
        };
        if owner.kind() == "this" {
            let own = self
                .names
                .class()
                .and_then(|it| it.variables.get(self.text(name)));
            return own.cloned().unwrap_or_default();
        }
        let text = self.text(node);
        if self.names.project.update.old.modules.contains_key(text) {
            let path = Path::module(text);
            // A qualified name has to follow a move, just as an import does.
            self.record(name, path.clone(), Role::Import, true);
            return Known::at(path);
        }
        let owner = self.visit(owner);
        self.member(owner, name)
    }

    /// `result` is the type of the variable that the call initialises.
    pub(super) fn invocation(&mut self, node: Node<'t>, result: Option<String>) -> Known {
        let Some(name) = node.child_by_field_name("name") else {
            return Known::default();
        };
        let target = match node
            .child_by_field_name("object")
            .filter(|it| it.kind() != "this")
        {
            None => self.names.method(self.text(name)),
            Some(object) => {
                // `Interface.super.method()` has both an object and a `super`.
                let owner = self.visit(object).path;
                let path = owner.map(|it| it.member(self.text(name)));
                path.map(|path| Target {
                    path,
                    is_sure: true,
                })
            }
        };
        self.field(node, "type_arguments");
        let call = Call {
            result,
            ..self.arguments(node)
        };
        let Some(target) = target else {
            return Known::default();
        };
        self.record(
            name,
            target.path.clone().call(call),
            Role::Mention,
            target.is_sure,
        );
        let callee = self.mention(name, target).path;
        callee.map(|it| self.names.result(it)).unwrap_or_default()
    }

    fn creation(&mut self, node: Node<'t>) -> Known {
        // In `outer.new Inner()` the name is looked up in the type of `outer`.
        let is_qualified = node.child(0).is_some_and(|it| it.kind() != "new");
        let ty = if is_qualified {
            Known::default()
        } else {
            self.field(node, "type")
        };
        let call = self.arguments(node);
        if let Some(path) = &ty.path {
            self.record(node, path.clone().call(call), Role::Mention, true);
        }
        let Some(body) = child(node, "class_body") else {
            return ty.instance();
        };
        let class = Class {
            bases: ty.path.iter().cloned().collect(),
            superclass: ty.path,
            ..Class::default()
        };
        self.body(body, class, Some((node, true)));
        Known::default()
    }

    fn arguments(&mut self, node: Node<'t>) -> Call {
        let written = node
            .child_by_field_name("arguments")
            .into_iter()
            .flat_map(children);
        let positional = written.map(|argument| {
            let value = self.visit(argument);
            Argument {
                line: None,
                ty: self.names.types_of(&value),
            }
        });
        Call {
            positional: positional.collect(),
            ..Call::default()
        }
    }
}

/// The type of a literal, or a primitive type itself.
fn evident_type<'t>(kind: &str, text: &'t str) -> Option<&'t str> {
    Some(match kind {
        "integral_type" | "floating_point_type" | "boolean_type" => text,
        "string_literal" => STRING,
        "class_literal" => "java.lang.Class",
        "character_literal" => "char",
        "true" | "false" => "boolean",
        "decimal_integer_literal" if text.ends_with(['l', 'L']) => "long",
        "decimal_integer_literal" => "int",
        "decimal_floating_point_literal" if text.ends_with(['f', 'F']) => "float",
        "decimal_floating_point_literal" => "double",
        _ => return None,
    })
}
