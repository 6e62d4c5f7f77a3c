use oxc_ast::ast::{
    self, Argument, AssignmentOperator, AssignmentTarget, BinaryOperator, ChainElement,
    Expression as E, MemberExpression, ObjectPropertyKind,
};
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_span::GetSpan;

use super::Lowering;
use crate::model::{Id, Node};

impl Lowering<'_> {
    pub(super) fn member(&mut self, member: &MemberExpression<'_>) -> Id {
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

    /// `i++` as `i += 0`: a `for` is read with its step before its body, which starts at `i`.
    fn step(&mut self, name: &str) -> Id {
        let terms = [self.b.name(name), self.b.number(Some(0))];
        let (target, sum) = (self.b.name(name), self.b.group(Node::Concat, &terms));
        let assignment = self.b.node(Node::Assign(target, sum));
        self.b.discard(&[assignment])
    }

    pub(super) fn optional(&mut self, expression: Option<&E<'_>>) -> Id {
        expression.map_or(Id::UNKNOWN, |it| self.value(it))
    }

    pub(super) fn value(&mut self, expression: &E<'_>) -> Id {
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
            E::UpdateExpression(it)
                if let Some(name) = (it.argument.get_identifier_name())
                    .filter(|_| !it.argument.is_member_expression()) =>
            {
                self.step(name)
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
