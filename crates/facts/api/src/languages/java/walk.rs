//! The declarations and statements of a source file.

use bumpgate_source::syntax::children;
use tree_sitter::Node;

use super::Project;
use super::names::{Class, Known, Names, Scope};
use crate::{Call, Certainty, Path, Role, Use};

pub(super) struct Walk<'t> {
    text: &'t str,
    pub names: Names<'t>,
    pub uses: Vec<Use>,
}

pub(super) fn uses<'t>(project: &'t Project<'t>, text: &'t str, root: Node<'t>) -> Vec<Use> {
    let mut walk = Walk {
        text,
        names: Names::new(project),
        uses: Vec::new(),
    };
    walk.declare_members(root);
    walk.inside(root);
    walk.uses
}

pub(super) fn child<'t>(node: Node<'t>, kind: &str) -> Option<Node<'t>> {
    children(node).find(|it| it.kind() == kind)
}

fn is_type_declaration(node: Node<'_>) -> bool {
    matches!(
        node.kind(),
        "class_declaration"
            | "interface_declaration"
            | "enum_declaration"
            | "record_declaration"
            | "annotation_type_declaration"
    )
}

/// The members of a type's body. An enum keeps most of them one level down.
fn members(body: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    children(body).chain(
        child(body, "enum_body_declarations")
            .into_iter()
            .flat_map(children),
    )
}

impl<'t> Walk<'t> {
    pub(super) fn text(&self, node: Node<'_>) -> &'t str {
        &self.text[node.byte_range()]
    }

    pub(super) fn name(&self, node: Node<'_>) -> &'t str {
        node.child_by_field_name("name")
            .map_or("", |it| self.text(it))
    }

    pub(super) fn record(&mut self, at: Node<'_>, path: Path, role: Role, is_sure: bool) {
        let line = u32::try_from(at.start_position().row + 1).unwrap_or(u32::MAX);
        self.uses.push(Use {
            certainty: Certainty::sure_if(is_sure),
            ..Use::new(line, path, role)
        });
    }

    pub(super) fn inside(&mut self, node: Node<'t>) {
        children(node).for_each(|it| drop(self.visit(it)));
    }

    pub(super) fn field(&mut self, node: Node<'t>, name: &str) -> Known {
        node.child_by_field_name(name)
            .map(|it| self.visit(it))
            .unwrap_or_default()
    }

    fn scoped(&mut self, scope: Scope<'t>, work: impl FnOnce(&mut Self)) {
        self.names.scopes.push(scope);
        work(self);
        self.names.scopes.pop();
    }

    /// Records the uses in `node`, and says what it stands for.
    pub(super) fn visit(&mut self, node: Node<'t>) -> Known {
        match node.kind() {
            "package_declaration" => {
                let name = child(node, "scoped_identifier").map(|it| self.text(it).to_owned());
                self.names.wildcards.extend(name);
            }
            "import_declaration" => self.import(node),
            _ if is_type_declaration(node) => self.type_declaration(node),
            "method_declaration" | "constructor_declaration" => self.method(node),
            "block"
            | "constructor_body"
            | "for_statement"
            | "catch_clause"
            | "switch_block"
            | "try_with_resources_statement" => {
                self.scoped(Scope::default(), |walk| {
                    walk.declare_members(node);
                    walk.inside(node);
                });
            }
            "lambda_expression" => self.scoped(Scope::default(), |walk| {
                match node.child_by_field_name("parameters") {
                    Some(typed) if typed.kind() == "formal_parameters" => walk.inside(typed),
                    Some(one) if one.kind() == "identifier" => walk.hide(one),
                    several => several
                        .into_iter()
                        .flat_map(children)
                        .for_each(|it| walk.hide(it)),
                }
                walk.field(node, "body");
            }),
            "enhanced_for_statement" => self.scoped(Scope::default(), |walk| {
                walk.field(node, "value");
                let ty = walk.field(node, "type");
                walk.names.declare(walk.name(node), ty.instance());
                walk.field(node, "body");
            }),
            "local_variable_declaration"
            | "field_declaration"
            | "constant_declaration"
            | "formal_parameter"
            | "resource" => {
                self.variables(node, true);
            }
            "catch_formal_parameter"
            | "spread_parameter"
            | "type_pattern"
            | "record_pattern_component" => {
                self.pattern(node);
            }
            "instanceof_expression" => {
                self.field(node, "left");
                self.field(node, "pattern");
                let ty = self.field(node, "right");
                self.names.declare(self.name(node), ty.instance());
            }
            "enum_constant" => {
                self.field(node, "arguments");
                if let Some(body) = node.child_by_field_name("body") {
                    self.body(body, Class::default(), None);
                }
            }
            "labeled_statement" => children(node).skip(1).for_each(|it| drop(self.visit(it))),
            "break_statement" | "continue_statement" | "module_declaration" => {}
            _ => return self.expression(node),
        }
        Known::default()
    }

    fn hide(&mut self, name: Node<'t>) {
        self.names.declare(self.text(name), Known::default());
    }

    fn import(&mut self, node: Node<'t>) {
        let Some(name) = child(node, "scoped_identifier").map(|it| self.text(it)) else {
            return;
        };
        let simple = name.rsplit('.').next().unwrap_or(name);
        let path = self.names.qualified(name);
        if let Some(path) = &path {
            self.record(node, path.clone(), Role::Import, true);
        }
        let is_static = node.child(1).is_some_and(|it| it.kind() == "static");
        let names = &mut self.names;
        match (is_static, child(node, "asterisk").is_some()) {
            (true, true) => names.static_wildcards.extend(path),
            (true, false) => names.statics.entry(simple).or_default().push(path),
            (false, true) => names.wildcards.push(name.to_owned()),
            (false, false) => drop(
                names
                    .types
                    .insert(simple, path.map_or_else(|| Known::typed(name), Known::at)),
            ),
        }
    }

    /// Declares the variables of one declaration. Fields are declared before their values are read.
    fn variables(&mut self, node: Node<'t>, with_values: bool) {
        let Some(written) = node.child_by_field_name("type") else {
            return self.inside(node);
        };
        let ty = self.visit(written);
        child(node, "modifiers").map(|it| self.visit(it));
        let declarators = children(node).filter(|it| it.kind() == "variable_declarator");
        for declarator in declarators.chain(node.child_by_field_name("name").map(|_| node)) {
            let is_array = declarator.child_by_field_name("dimensions").is_some();
            let declared = if is_array {
                Known::default()
            } else {
                ty.clone().instance()
            };
            let value = declarator
                .child_by_field_name("value")
                .filter(|_| with_values);
            let value = value.map(|it| match it.kind() {
                "method_invocation" => self.invocation(it, declared.ty.clone()),
                _ => self.visit(it),
            });
            let value = value.filter(|_| self.text(written) == "var");
            self.names
                .declare(self.name(declarator), value.unwrap_or(declared));
        }
    }

    /// A declaration whose last child is its name, and whose type is the child before.
    fn pattern(&mut self, node: Node<'t>) {
        let mut parts: Vec<_> = children(node).collect();
        let Some(name) = parts.pop() else { return };
        let ty = parts.into_iter().map(|it| match children(it).len() {
            1 if it.kind() == "catch_type" => children(it)
                .next()
                .map(|it| self.visit(it))
                .unwrap_or_default(),
            _ => self.visit(it),
        });
        let ty = ty.fold(Known::default(), |_, last| last);
        match name.kind() {
            "variable_declarator" => self.names.declare(self.name(name), Known::default()),
            _ => self.names.declare(self.text(name), ty.instance()),
        }
    }

    /// The types that `node` declares can be named anywhere in it.
    fn declare_members(&mut self, node: Node<'t>) {
        let variables = node
            .child_by_field_name("type_parameters")
            .into_iter()
            .flat_map(children);
        let variables = variables
            .filter_map(|it| child(it, "type_identifier"))
            .map(|it| self.text(it));
        let types = members(node)
            .filter(|it| is_type_declaration(*it))
            .map(|it| self.name(it));
        let names: Vec<_> = types.chain(variables).collect();
        if let Some(scope) = self.names.scopes.last_mut() {
            scope.types.extend(names);
        }
    }

    fn method(&mut self, node: Node<'t>) {
        let modifiers = child(node, "modifiers").into_iter().flat_map(children);
        let overrides = modifiers.map(|it| self.name(it)).any(|it| it == "Override");
        let class = self.names.class().and_then(|it| it.class.as_ref());
        let overridden = class
            .filter(|_| overrides)
            .and_then(|it| self.names.inherited(it, self.name(node)));
        let name = node.child_by_field_name("name");
        if let (Some(target), Some(name)) = (overridden, name) {
            self.record(name, target.path, Role::Mention, target.is_sure);
        }
        // A constructor that calls no other begins with `super()`.
        let body = child(node, "constructor_body");
        if body.is_some_and(|it| child(it, "explicit_constructor_invocation").is_none())
            && let (Some(superclass), Some(name)) = (self.superclass(), name)
        {
            self.record(name, superclass.call(Call::default()), Role::Mention, true);
        }
        self.scoped(Scope::default(), |walk| {
            walk.declare_members(node);
            children(node)
                .filter(|it| Some(*it) != name)
                .for_each(|it| drop(walk.visit(it)));
        });
    }

    fn type_declaration(&mut self, node: Node<'t>) {
        self.scoped(Scope::default(), |walk| {
            walk.declare_members(node);
            let (mut class, mut supertypes) = (Class::default(), 0);
            let mut is_concrete = node.kind() != "interface_declaration";
            for part in children(node) {
                match part.kind() {
                    "superclass" | "super_interfaces" | "extends_interfaces" => {
                        for written in children(child(part, "type_list").unwrap_or(part)) {
                            let path = walk.visit(written).path;
                            if part.kind() == "superclass" {
                                class.superclass.clone_from(&path);
                            }
                            class.bases.extend(path);
                            supertypes += 1;
                        }
                    }
                    "modifiers" => {
                        is_concrete &= !walk.text(part).contains("abstract");
                        walk.inside(part);
                    }
                    "type_parameters" | "formal_parameters" => walk.inside(part),
                    _ => {}
                }
            }
            class.is_mixed = supertypes > 1;
            // A record's accessors and an annotation processor's methods are not in the source.
            let is_whole = node.kind() == "class_declaration" && !walk.text.contains("lombok");
            let name = node.child_by_field_name("name").filter(|_| is_concrete);
            if let Some(body) = node.child_by_field_name("body") {
                walk.body(body, class, name.map(|it| (it, is_whole)));
            }
        });
    }

    /// `concrete` is where a class that must implement everything is named, and whether its source
    /// shows all its methods.
    pub(super) fn body(
        &mut self,
        body: Node<'t>,
        mut class: Class<'t>,
        concrete: Option<(Node<'t>, bool)>,
    ) {
        let methods = members(body).filter(|it| it.kind() == "method_declaration");
        class.methods = methods.map(|it| self.name(it)).collect();
        if let Some((at, is_whole)) = concrete {
            let defined: Vec<_> = class.methods.iter().map(|&it| it.to_owned()).collect();
            for base in &class.bases {
                self.record(
                    at,
                    base.clone(),
                    Role::Implement(defined.clone()),
                    is_whole && !class.is_mixed,
                );
            }
        }
        let scope = Scope {
            class: Some(class),
            ..Scope::default()
        };
        self.scoped(scope, |walk| {
            walk.declare_members(body);
            let recorded = walk.uses.len();
            for member in members(body) {
                match member.kind() {
                    "field_declaration" | "constant_declaration" => walk.variables(member, false),
                    "enum_constant" => walk.names.declare(walk.name(member), Known::default()),
                    _ => {}
                }
            }
            walk.uses.truncate(recorded);
            walk.inside(body);
        });
    }
}
