mod expression;

use oxc_ast::ast::{
    self, AssignmentTarget, AssignmentTargetProperty, BindingPattern, ClassElement, Declaration,
    Expression as E, ImportDeclarationSpecifier as Specifier, Statement as S,
};
use oxc_ast_visit::{VisitJs, walk_js};

use crate::ParseError;
use crate::model::{Builder, Id, Node, Program};

pub(super) fn program(program: &ast::Program<'_>) -> Result<Program, ParseError> {
    let mut lowering = Lowering {
        b: Builder::new(),
        source: program.source_text,
    };
    lowering.visit_statements(&program.body);
    lowering.b.finish()
}

struct Lowering<'s> {
    b: Builder,
    source: &'s str,
}

/// Syntax with no meaning of its own is walked, and its expressions become statements.
impl<'a> VisitJs<'a> for Lowering<'_> {
    fn visit_expression(&mut self, expression: &E<'a>) {
        let id = self.value(expression);
        self.b.statement(id);
    }

    fn visit_statement(&mut self, statement: &S<'a>) {
        if self.b.descend() {
            self.statement(statement);
            self.b.ascend();
        }
    }

    fn visit_variable_declaration(&mut self, declaration: &ast::VariableDeclaration<'a>) {
        for declarator in &declaration.declarations {
            let value = self.optional(declarator.init.as_ref());
            self.bind(&declarator.id, value, declaration.kind.is_var());
        }
    }

    fn visit_declaration(&mut self, declaration: &Declaration<'a>) {
        match declaration {
            Declaration::FunctionDeclaration(function) => {
                let value = self.function(function);
                if let Some(id) = &function.id {
                    let target = self.b.declare_in_function(&id.name);
                    self.b.hoist(target, value);
                }
            }
            Declaration::ClassDeclaration(class) => {
                let value = self.class(class);
                self.define(class.id.as_ref(), value);
            }
            _ => walk_js::walk_declaration(self, declaration),
        }
    }

    fn visit_jsx_element(&mut self, element: &ast::JSXElement<'a>) {
        if self.b.descend() {
            walk_js::walk_jsx_element(self, element);
            self.b.ascend();
        }
    }
}

impl Lowering<'_> {
    fn statement(&mut self, statement: &S<'_>) {
        match statement {
            S::BlockStatement(_) | S::ForStatement(_) | S::TryStatement(_) => {
                self.b.open_block();
                walk_js::walk_statement(self, statement);
                self.b.close_block();
            }
            S::ForOfStatement(it) => self.each(&it.left, &it.right, &it.body),
            S::ForInStatement(it) => self.each(&it.left, &it.right, &it.body),
            S::ReturnStatement(it) => {
                let value = self.optional(it.argument.as_ref());
                self.b.give_back(value);
            }
            S::ImportDeclaration(import) => self.import_declaration(import),
            S::ExportDeclaration(export) => {
                self.visit_declaration(&export.declaration);
            }
            S::ExportNamedDeclaration(export) => {
                for specifier in &export.specifiers {
                    let value = self.b.name(&specifier.local.name());
                    self.export(&specifier.exported.name(), value);
                }
            }
            S::ExportFromDeclaration(export) => {
                let module = self.b.import(&export.source.value);
                let module = self.b.hold(module);
                for specifier in &export.specifiers {
                    let value = self.b.member(module, &specifier.local.name());
                    self.export(&specifier.exported.name(), value);
                }
            }
            S::ExportAllDeclaration(export) => {
                let module = self.b.import(&export.source.value);
                let all = self.b.node(Node::ImportAll(module));
                self.b.statement(all);
            }
            S::ExportDefaultDeclaration(export) => {
                use ast::ExportDefaultDeclarationKind as Kind;
                let (id, value) = match &export.declaration {
                    Kind::FunctionDeclaration(it) => (it.id.as_ref(), self.function(it)),
                    Kind::ClassDeclaration(it) => (it.id.as_ref(), self.class(it)),
                    other => (None, self.optional(other.as_expression())),
                };
                let value = self.b.hold(value);
                self.define(id, value);
                self.export("default", value);
            }
            _ => walk_js::walk_statement(self, statement),
        }
    }

    fn define(&mut self, id: Option<&ast::BindingIdentifier<'_>>, value: Id) {
        let target = self.b.declare(id.map_or("", |id| id.name.as_str()));
        self.b.assign(target, value);
    }

    fn export(&mut self, name: &str, value: Id) {
        let exports = self.b.name("exports");
        let target = self.b.member(exports, name);
        self.b.assign(target, value);
    }

    fn import_declaration(&mut self, import: &ast::ImportDeclaration<'_>) {
        self.b.at = import.span.start;
        let module = self.b.import(&import.source.value);
        let ignored = self.b.declare("");
        self.b.hoist(ignored, module);
        for specifier in import.specifiers.iter().flatten() {
            let value = match specifier {
                Specifier::ImportSpecifier(it) => self.b.member(module, &it.imported.name()),
                Specifier::ImportDefaultSpecifier(_) => self.b.member(module, "default"),
                Specifier::ImportNamespaceSpecifier(_) => module,
            };
            let target = self.b.declare(&specifier.local().name);
            self.b.hoist(target, value);
        }
    }

    fn each(&mut self, left: &ast::ForStatementLeft<'_>, right: &E<'_>, body: &S<'_>) {
        let collection = self.value(right);
        let element = self.b.node(Node::Element(collection));
        self.b.open_block();
        if let ast::ForStatementLeft::VariableDeclaration(declaration) = left {
            for declarator in declaration.declarations.iter().take(1) {
                self.bind(&declarator.id, element, declaration.kind.is_var());
            }
        } else {
            let element = self.b.hold(element);
            let assignment = self.assignment(left.to_assignment_target(), element);
            self.b.statement(assignment);
        }
        self.visit_statement(body);
        self.b.close_block();
    }

    fn bind(&mut self, pattern: &BindingPattern<'_>, value: Id, is_var: bool) {
        if !self.b.descend() {
            return;
        }
        match pattern {
            BindingPattern::BindingIdentifier(id) => {
                let target = if is_var {
                    self.b.declare_in_function(&id.name)
                } else {
                    self.b.declare(&id.name)
                };
                self.b.assign(target, value);
            }
            BindingPattern::ObjectPattern(object) => {
                let value = self.b.hold(value);
                for property in &object.properties {
                    let member = self.keyed(value, &property.key);
                    self.bind(&property.value, member, is_var);
                }
                if let Some(rest) = &object.rest {
                    self.bind(&rest.argument, value, is_var);
                }
            }
            BindingPattern::ArrayPattern(array) => {
                let value = self.b.hold(value);
                for (index, element) in array.elements.iter().enumerate() {
                    let index = self.b.number(Some(index));
                    let member = self.b.node(Node::Index(value, index));
                    if let Some(element) = element {
                        self.bind(element, member, is_var);
                    }
                }
                if let Some(rest) = &array.rest {
                    self.bind(&rest.argument, value, is_var);
                }
            }
            BindingPattern::AssignmentPattern(it) => {
                let default = self.value(&it.right);
                let either = self.b.group(Node::Either, &[value, default]);
                self.bind(&it.left, either, is_var);
            }
        }
        self.b.ascend();
    }

    fn keyed(&mut self, object: Id, key: &ast::PropertyKey<'_>) -> Id {
        if let Some(name) = key.name() {
            return self.b.member(object, &name);
        }
        let key = self.optional(key.as_expression());
        self.b.node(Node::Index(object, key))
    }

    fn assignment(&mut self, target: &AssignmentTarget<'_>, value: Id) -> Id {
        let target = match target {
            AssignmentTarget::AssignmentTargetIdentifier(id) => self.b.name(&id.name),
            AssignmentTarget::ObjectAssignmentTarget(object) => {
                let value = self.b.hold(value);
                for property in &object.properties {
                    use AssignmentTargetProperty::AssignmentTargetPropertyIdentifier as Shorthand;
                    if let Shorthand(it) = property {
                        let target = self.b.name(&it.binding.name);
                        let member = self.b.member(value, &it.binding.name);
                        self.b.assign(target, member);
                    }
                }
                walk_js::walk_assignment_target(self, target);
                return value;
            }
            _ => {
                let Some(member) = target.as_member_expression() else {
                    walk_js::walk_assignment_target(self, target);
                    return value;
                };
                self.member(member)
            }
        };
        self.b.node(Node::Assign(target, value))
    }

    fn parameters(&mut self, parameters: &ast::FormalParameters<'_>) {
        self.b.open_function();
        let items = parameters.items.iter();
        let items = items.map(|it| (&it.pattern, it.initializer.as_deref()));
        let rest = parameters.rest.iter().map(|it| (&it.rest.argument, None));
        for (pattern, default) in items.chain(rest) {
            let name = match pattern {
                BindingPattern::BindingIdentifier(id) => Some(id.name.as_str()),
                _ => None,
            };
            let mut value = self.b.parameter(name);
            if let Some(default) = default {
                let default = self.value(default);
                value = self.b.group(Node::Either, &[value, default]);
            }
            if name.is_none() || default.is_some() {
                self.bind(pattern, value, true);
            }
        }
    }

    fn function(&mut self, function: &ast::Function<'_>) -> Id {
        self.parameters(&function.params);
        if let Some(body) = &function.body {
            self.visit_statements(&body.statements);
        }
        self.b.close_function(None)
    }

    fn class(&mut self, class: &ast::Class<'_>) -> Id {
        let base = self.optional(class.heritage.as_ref().map(|it| &it.expression));
        self.visit_decorators(&class.decorators);
        let this = self.b.open_class("this");
        let mut members = vec![base];
        for element in &class.body.body {
            let (key, value) = match element {
                ClassElement::MethodDefinition(it) => (&it.key, self.function(&it.value)),
                ClassElement::PropertyDefinition(it) => (&it.key, self.optional(it.value.as_ref())),
                other => {
                    self.visit_class_element(other);
                    continue;
                }
            };
            members.push(self.property(key, value));
        }
        self.b.close_class(this, &members)
    }

    fn property(&mut self, key: &ast::PropertyKey<'_>, value: Id) -> Id {
        if let Some(name) = key.name() {
            return self.b.field(&name, value);
        }
        let key = self.optional(key.as_expression());
        self.b.group(Node::Mix, &[key, value])
    }
}
