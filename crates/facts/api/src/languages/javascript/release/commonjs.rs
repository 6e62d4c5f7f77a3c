//! The statements that build `module.exports`, as people and compilers write them.

use oxc_ast::ast::{
    AssignmentExpression, AssignmentOperator, AssignmentTarget, CallExpression, Expression,
    ObjectPropertyKind, Statement,
};
use oxc_span::GetSpan;

use super::super::syntax::{callee_name, nth_argument, string};
use super::file::{Module, THIS};
use super::functions::deprecate;
use super::values::extend;
use crate::{Kind, Symbol};

impl<'a> Module<'_, 'a> {
    pub(super) fn statement(&mut self, statement: &Statement<'a>) {
        match statement {
            Statement::ExpressionStatement(it) => drop(self.value(&it.expression)),
            Statement::BlockStatement(it) => self.body(&it.body),
            Statement::IfStatement(it) => self.maybe(|module| {
                module.statement(&it.consequent);
                it.alternate.iter().for_each(|it| module.statement(it));
            }),
            Statement::TryStatement(it) => self.maybe(|module| {
                module.body(&it.block.body);
                it.handler.iter().for_each(|it| module.body(&it.body.body));
            }),
            _ => {}
        }
    }

    fn maybe(&mut self, run: impl FnOnce(&mut Self)) {
        let before = std::mem::replace(&mut self.conditional, true);
        run(self);
        self.conditional = before;
    }

    /// Carries out an assignment, and returns its value.
    pub(super) fn assign(&mut self, assignment: &AssignmentExpression<'a>) -> Symbol {
        let mut value = self.value(&assignment.right);
        let member = assignment.left.as_member_expression();
        let place = match &assignment.left {
            AssignmentTarget::AssignmentTargetIdentifier(it) => Some(vec![it.name.to_string()]),
            _ => member.and_then(|it| self.member_place(it)),
        };
        let Some(place) = place.filter(|_| assignment.operator == AssignmentOperator::Assign)
        else {
            return value;
        };
        self.understood.insert(assignment.span);
        let is_prototype =
            |it: &oxc_ast::ast::MemberExpression| it.static_property_name() == Some("prototype");
        let owner = member
            .and_then(|it| it.object().as_member_expression())
            .filter(|it| is_prototype(it));
        if let Some(owner) = owner.and_then(|it| self.member_place(it)) {
            self.make_type(&owner);
        }
        if member.is_some_and(is_prototype) {
            self.make_type(&place);
            extend(self.slot(&place), value);
        } else {
            if value.kind == Kind::Function {
                self.prefix(&mut value, assignment.left.span(), " = ");
            }
            deprecate(&mut value, self.source.note(assignment.span));
            self.store(&place, value);
        }
        Symbol::alias(self.path(self.canonical(place).iter().map(String::as_str)))
    }

    /// A function with a prototype is a class.
    fn make_type(&mut self, place: &[String]) {
        let this = self.path([THIS]);
        let symbol = self.slot(place);
        if symbol.kind == Kind::Function {
            symbol.kind = Kind::Type;
            symbol.inherits.push(this);
        }
    }

    pub(super) fn store(&mut self, place: &[String], mut value: Symbol) {
        if value.alias == Some(self.path(place.iter().map(String::as_str))) {
            return;
        }
        if self.conditional {
            // Either branch may be the one that runs, so it has the members of both.
            let earlier = self
                .get(place)
                .filter(|it| !it.declaration.is_empty())
                .cloned();
            value.throws = None;
            if let Some(earlier) = earlier {
                let later = std::mem::replace(
                    &mut value,
                    Symbol {
                        kind: Kind::Unknown,
                        ..earlier
                    },
                );
                extend(&mut value, later);
                value.signatures.clear();
            }
        }
        *self.slot(place) = value;
    }

    /// Carries out a call that defines exports, and returns its value.
    pub(super) fn helper(&mut self, call: &CallExpression<'a>) -> Option<Symbol> {
        if let Expression::FunctionExpression(it) = call.callee.get_inner_expression() {
            // A wrapper with no parameters hides no name that matters.
            let body = it.body.as_ref().filter(|_| it.params.is_empty())?;
            if !body
                .statements
                .iter()
                .any(|it| matches!(it, Statement::ReturnStatement(_)))
                && self.conditional
            {
                self.body(&body.statements);
            }
            return None;
        }
        let (first, second) = (nth_argument(call, 0)?, nth_argument(call, 1));
        let exports = || self.canonical(vec!["exports".into()]);
        let place = match (callee_name(call), second) {
            ("defineProperty", Some(name)) => {
                let (mut place, name) = (self.place(first)?, string(name)?);
                let member = self.described(nth_argument(call, 2)?);
                place.push(name.to_owned());
                if name != "__esModule" {
                    self.store(&place, member);
                }
                place.pop();
                place
            }
            ("export", Some(Expression::ObjectExpression(getters))) => {
                let place = self.place(first)?;
                for property in &getters.properties {
                    let ObjectPropertyKind::ObjectProperty(it) = property else {
                        return None;
                    };
                    let (name, member) = (it.key.static_name()?, self.getter(&it.value));
                    self.slot(&place).members.insert(name.into(), member);
                }
                place
            }
            ("exportStar" | "export_star" | "export", _) => {
                let place = second.map_or_else(|| Some(exports()), |it| self.place(it))?;
                self.copy(&place, first)
            }
            ("reExport" | "inherits", Some(source)) => self.copy(&self.place(first)?, source),
            ("assign", _) => {
                let mut sources = call.arguments[1..].iter().map(|it| it.as_expression());
                let Some(place) = self.place(first) else {
                    let mut target = self.value(first);
                    sources.try_for_each(|it| it.map(|it| extend(&mut target, self.value(it))))?;
                    return Some(target);
                };
                sources.try_for_each(|it| it.map(|it| drop(self.copy(&place, it))))?;
                place
            }
            // Babel's and Rollup's `export *`.
            ("forEach", None) if is_star_loop(first.span().source_text(self.source.text)) => {
                let Expression::CallExpression(keys) = call.callee.as_member_expression()?.object()
                else {
                    return None;
                };
                self.copy(&exports(), nth_argument(keys, 0)?)
            }
            _ => return None,
        };
        Some(Symbol::alias(self.path(place.iter().map(String::as_str))))
    }

    fn copy(&mut self, target: &[String], source: &Expression<'a>) -> Vec<String> {
        let source = self.value(source);
        extend(self.slot(target), source);
        target.to_vec()
    }

    /// The property that a descriptor defines.
    fn described(&mut self, descriptor: &Expression<'a>) -> Symbol {
        let properties = match descriptor {
            Expression::ObjectExpression(it) => &it.properties[..],
            _ => &[],
        };
        for property in properties {
            match property {
                ObjectPropertyKind::ObjectProperty(it) if it.key.is_specific_id("get") => {
                    return self.getter(&it.value);
                }
                ObjectPropertyKind::ObjectProperty(it) if it.key.is_specific_id("value") => {
                    return self.value(&it.value);
                }
                _ => {}
            }
        }
        self.source.symbol(Kind::Unknown, descriptor.span())
    }
}

fn is_star_loop(callback: &str) -> bool {
    callback.contains("exports")
        && (callback.contains("\"default\"") || callback.contains("'default'"))
}
