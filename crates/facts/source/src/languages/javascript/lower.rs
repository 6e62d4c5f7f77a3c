use oxc_ast::ast::{
    self, Argument, AssignmentOperator, AssignmentTarget, AssignmentTargetProperty, BinaryOperator,
    BindingPattern, ChainElement, ClassElement, Declaration, Expression as E,
    ImportDeclarationSpecifier as Specifier, MemberExpression, ObjectPropertyKind, Statement as S,
};
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_span::GetSpan;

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

    fn member(&mut self, member: &MemberExpression<'_>) -> Id {
        let object = self.value(member.object());
        match member {
            MemberExpression::StaticMemberExpression(it) => {
                self.b.at = it.property.span.start;
                self.b.member(object, &it.property.name)
            }
            MemberExpression::PrivateFieldExpression(it) => self.b.member(object, &it.field.name),
            MemberExpression::ComputedMemberExpression(it) => {
                let key = self.value(&it.expression);
                self.b.node(Node::Index(object, key))
            }
        }
    }

    fn call(&mut self, callee: &E<'_>, arguments: &[Argument<'_>]) -> Id {
        if let (E::Identifier(name), [first, ..]) = (callee, arguments) {
            match first {
                Argument::StringLiteral(module) if name.name == "require" => {
                    return self.b.import(&module.value);
                }
                // The wrappers that compilers put around an import, such as `__toESM`.
                Argument::CallExpression(inner)
                    if name.name.starts_with('_') && inner.is_require_call() =>
                {
                    let inner = self.call(&inner.callee, &inner.arguments);
                    let outer = self.value(callee);
                    let outer = self.b.call(outer, &[inner]);
                    return self.b.group(Node::Either, &[inner, outer]);
                }
                _ => {}
            }
        }
        let callee = self.value(callee);
        let at = self.b.at;
        let lower = |argument: &Argument<'_>| match argument {
            Argument::SpreadElement(spread) => self.value(&spread.argument),
            other => self.optional(other.as_expression()),
        };
        let arguments: Vec<_> = arguments.iter().map(lower).collect();
        self.b.at = at;
        self.b.call(callee, &arguments)
    }

    fn template(&mut self, template: &ast::TemplateLiteral<'_>) -> Id {
        let mut parts = Vec::new();
        for (index, quasi) in template.quasis.iter().enumerate() {
            let raw = &quasi.value.raw;
            parts.push(
                self.b
                    .literal(quasi.value.cooked.as_ref().unwrap_or(raw), raw),
            );
            parts.extend(template.expressions.get(index).map(|it| self.value(it)));
        }
        self.b.group(Node::Concat, &parts)
    }

    fn binary(&mut self, binary: &ast::BinaryExpression<'_>) -> Id {
        // A long sum leans left; a loop keeps it from counting as nesting.
        let (mut left, mut operands) = (&binary.left, vec![&binary.right]);
        while let E::BinaryExpression(inner) = left
            && inner.operator == BinaryOperator::Addition
            && binary.operator == BinaryOperator::Addition
        {
            left = &inner.left;
            operands.push(&inner.right);
        }
        operands.push(left);
        let ids: Vec<_> = operands.iter().rev().map(|it| self.value(it)).collect();
        match binary.operator {
            BinaryOperator::Addition => self.b.group(Node::Concat, &ids),
            BinaryOperator::BitwiseXOR => self.b.node(Node::Xor(ids[0], ids[1])),
            BinaryOperator::Subtraction => self.b.group(Node::Mix, &ids),
            _ => self.b.discard(&ids),
        }
    }

    fn optional(&mut self, expression: Option<&E<'_>>) -> Id {
        expression.map_or(Id::UNKNOWN, |it| self.value(it))
    }

    fn value(&mut self, expression: &E<'_>) -> Id {
        if !self.b.descend() {
            return Id::UNKNOWN;
        }
        self.b.at = expression.span().start;
        let id = self.expression(expression.get_inner_expression());
        self.b.ascend();
        id
    }

    fn expression(&mut self, expression: &E<'_>) -> Id {
        match expression {
            E::StringLiteral(it) => self.b.literal(&it.value, it.span.source_text(self.source)),
            #[expect(
                clippy::cast_possible_truncation,
                reason = "only small integers matter"
            )]
            E::NumericLiteral(it) => self.b.number(Some(it.value as i64)),
            E::TemplateLiteral(it) => self.template(it),
            E::Identifier(it) => self.b.name(&it.name),
            E::ThisExpression(_) | E::Super(_) => self.b.name("this"),
            E::CallExpression(it) => self.call(&it.callee, &it.arguments),
            E::NewExpression(it) => self.call(&it.callee, &it.arguments),
            E::ChainExpression(chain) => match &chain.expression {
                ChainElement::CallExpression(it) => self.call(&it.callee, &it.arguments),
                ChainElement::TSNonNullExpression(it) => self.value(&it.expression),
                other => self.member(other.to_member_expression()),
            },
            E::TaggedTemplateExpression(it) => {
                let (tag, text) = (self.value(&it.tag), self.template(&it.quasi));
                self.b.call(tag, &[text])
            }
            E::ImportExpression(it) => {
                if let E::StringLiteral(module) = &it.source {
                    return self.b.import(&module.value);
                }
                let (import, module) = (self.b.name("import"), self.value(&it.source));
                self.b.call(import, &[module])
            }
            E::AwaitExpression(it) => self.value(&it.argument),
            E::YieldExpression(it) => self.optional(it.argument.as_ref()),
            E::UnaryExpression(it) => {
                let operand = self.value(&it.argument);
                self.b.discard(&[operand])
            }
            E::BinaryExpression(it) => self.binary(it),
            E::LogicalExpression(it) => {
                let sides = [self.value(&it.left), self.value(&it.right)];
                let node = if it.operator.is_and() {
                    Node::Sequence
                } else {
                    Node::Either
                };
                self.b.group(node, &sides)
            }
            E::ConditionalExpression(it) => {
                let test = self.value(&it.test);
                let sides = [self.value(&it.consequent), self.value(&it.alternate)];
                let either = self.b.group(Node::Either, &sides);
                self.b.group(Node::Sequence, &[test, either])
            }
            E::SequenceExpression(it) => {
                let ids: Vec<_> = it.expressions.iter().map(|it| self.value(it)).collect();
                self.b.group(Node::Sequence, &ids)
            }
            E::AssignmentExpression(it) => {
                let mut value = self.value(&it.right);
                if it.operator == AssignmentOperator::Addition {
                    let before = match &it.left {
                        AssignmentTarget::AssignmentTargetIdentifier(id) => self.b.name(&id.name),
                        _ => Id::UNKNOWN,
                    };
                    value = self.b.group(Node::Concat, &[before, value]);
                }
                self.assignment(&it.left, value)
            }
            E::ArrayExpression(array) => {
                let lower = |element: &ast::ArrayExpressionElement<'_>| match element {
                    ast::ArrayExpressionElement::SpreadElement(it) => self.value(&it.argument),
                    other => self.optional(other.as_expression()),
                };
                let ids: Vec<_> = array.elements.iter().map(lower).collect();
                self.b.group(Node::List, &ids)
            }
            E::ObjectExpression(object) => self.object(object),
            E::FunctionExpression(function) => self.function(function),
            E::ArrowFunctionExpression(arrow) => {
                self.parameters(&arrow.params);
                if let ast::ArrowFunctionBody::FunctionBody(body) = &arrow.body {
                    self.visit_statements(&body.statements);
                }
                let result = self.optional(arrow.body.as_expression());
                self.b.give_back(result);
                self.b.close_function(None)
            }
            E::ClassExpression(class) => self.class(class),
            other => {
                if let Some(member) = other.as_member_expression() {
                    return self.member(member);
                }
                walk_js::walk_expression(self, other);
                Id::UNKNOWN
            }
        }
    }

    fn object(&mut self, object: &ast::ObjectExpression<'_>) -> Id {
        let is_method = |property: &ObjectPropertyKind<'_>| matches!(property, ObjectPropertyKind::ObjectProperty(it) if it.method);
        let this = (object.properties.iter().any(is_method)).then(|| self.b.open_class("this"));
        let lower = |property: &ObjectPropertyKind<'_>| match property {
            ObjectPropertyKind::ObjectProperty(it) => {
                let value = self.value(&it.value);
                self.property(&it.key, value)
            }
            ObjectPropertyKind::SpreadProperty(it) => self.value(&it.argument),
        };
        let ids: Vec<_> = object.properties.iter().map(lower).collect();
        match this {
            Some(this) => self.b.close_class(this, &ids),
            None => self.b.group(Node::Record, &ids),
        }
    }
}
