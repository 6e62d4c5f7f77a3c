//! What an expression at the top of a file evaluates to, as far as that shows without running it.

use oxc_ast::ast::{
    ArrowFunctionBody, BindingPattern, CallExpression, Expression, FunctionBody, MemberExpression,
    ObjectExpression, ObjectPropertyKind, PropertyKind, Statement,
};
use oxc_span::GetSpan;

use super::super::syntax::{callee_name, nth_argument, required, string};
use super::super::{Loader, REQUIRED};
use super::file::Module;
use super::functions::deprecate;
use crate::{Call, Kind, Step, Symbol};

impl<'a> Module<'_, 'a> {
    pub(super) fn value(&mut self, expression: &Expression<'a>) -> Symbol {
        let expression = expression.get_inner_expression();
        let mut symbol = self.source.symbol(Kind::Unknown, expression.span());
        match expression {
            Expression::FunctionExpression(it) => return self.function(it),
            Expression::ArrowFunctionExpression(it) => return self.arrow(it),
            Expression::ClassExpression(it) => return self.class(it),
            Expression::ObjectExpression(it) => return self.object(it),
            Expression::AssignmentExpression(it) => return self.assign(it),
            Expression::CallExpression(it) => return self.call(it).unwrap_or(symbol),
            Expression::SequenceExpression(it) => {
                return it.expressions.iter().fold(symbol, |_, it| self.value(it));
            }
            Expression::NewExpression(it) => {
                symbol.alias = self
                    .value(&it.callee)
                    .alias
                    .map(|it| it.call(Call::default()));
            }
            Expression::Identifier(it) if self.source.typed => {
                symbol.alias = Some(self.named(&it.name));
            }
            other => {
                if let Some(place) = self.place(other) {
                    symbol.alias = Some(self.path(place.iter().map(String::as_str)));
                } else if let Some(member) = other.as_member_expression() {
                    let parent = self.value(member.object()).alias;
                    symbol.alias = parent
                        .zip(member.static_property_name())
                        .map(|(it, name)| it.member(name));
                }
            }
        }
        symbol
    }

    /// Where the object that `expression` names is kept. A prototype is kept with its function.
    pub(super) fn place(&self, expression: &Expression<'a>) -> Option<Vec<String>> {
        let names = match expression {
            Expression::Identifier(it) => vec![it.name.to_string()],
            other => self.member_place(other.as_member_expression()?)?,
        };
        Some(self.canonical(names))
    }

    /// The same for a member, without following what that member stands for.
    pub(super) fn member_place(&self, member: &MemberExpression<'a>) -> Option<Vec<String>> {
        let name = member.static_property_name()?;
        if name == "exports" && member.object().is_specific_id("module") {
            return Some(vec![REQUIRED.into()]);
        }
        let mut place = self.place(member.object())?;
        place.extend((name != "prototype").then(|| name.to_owned()));
        Some(place)
    }

    pub(super) fn object(&mut self, object: &ObjectExpression<'a>) -> Symbol {
        let mut symbol = self.source.symbol(Kind::Module, object.span);
        for property in &object.properties {
            let property = match property {
                ObjectPropertyKind::ObjectProperty(it) => it,
                ObjectPropertyKind::SpreadProperty(it) => {
                    let spread = self.value(&it.argument);
                    extend(&mut symbol, spread);
                    continue;
                }
            };
            let mut member = match property.kind {
                PropertyKind::Init => self.value(&property.value),
                PropertyKind::Get => self.getter(&property.value),
                PropertyKind::Set => continue,
            };
            if member.kind == Kind::Function {
                self.prefix(
                    &mut member,
                    property.key.span(),
                    if property.method { "" } else { ": " },
                );
            }
            deprecate(&mut member, self.source.note(property.span));
            match property.key.static_name() {
                Some(name) if name != "__proto__" => {
                    drop(symbol.members.insert(name.into(), member));
                }
                _ => symbol.open = Some("some of its names are computed".into()),
            }
        }
        symbol
    }

    /// What reading a property gives, from the function that is run for it.
    pub(super) fn getter(&mut self, function: &Expression<'a>) -> Symbol {
        let returned = match function {
            Expression::FunctionExpression(it) => it.body.as_deref().and_then(returned),
            Expression::ArrowFunctionExpression(it) => match &it.body {
                ArrowFunctionBody::FunctionBody(body) => returned(body),
                other => other.as_expression(),
            },
            _ => None,
        };
        if let Some(value) = returned {
            return self.value(value);
        }
        Symbol {
            throws: self.value(function).throws,
            ..self.source.symbol(Kind::Unknown, function.span())
        }
    }

    fn call(&mut self, call: &CallExpression<'a>) -> Option<Symbol> {
        if let Some(specifier) = required(call) {
            let alias = Some(self.load(string(specifier)?, Loader::Require));
            return Some(Symbol {
                alias,
                ..self.source.symbol(Kind::Unknown, call.span)
            });
        }
        if let Some(message) = self.made_stub(call) {
            return Some(Symbol {
                throws: Some(message),
                ..self.source.symbol(Kind::Function, call.span)
            });
        }
        if let Some(effect) = self.helper(call) {
            self.understood.insert(call.span);
            return Some(effect);
        }
        let first = nth_argument(call, 0)?;
        let symbol = match callee_name(call) {
            "freeze" | "seal" | "toCommonJS" => self.value(first),
            "deprecate" => {
                let mut symbol = self.value(first);
                deprecate(
                    &mut symbol,
                    Some(string(nth_argument(call, 1)?)?.to_owned()),
                );
                symbol
            }
            "interopRequireDefault"
            | "interopRequireWildcard"
            | "importDefault"
            | "importStar"
            | "toESM"
            | "interop_require_default"
            | "interop_require_wildcard" => {
                let mut module = self.value(first).alias?;
                module
                    .steps
                    .pop()
                    .filter(|it| *it == Step::Member(REQUIRED.into()))?;
                Symbol::alias(super::loaded(&module.module, Loader::Import))
            }
            _ => return None,
        };
        self.understood.insert(call.span);
        Some(symbol)
    }

    pub(super) fn bind(&mut self, pattern: &BindingPattern<'a>, value: Symbol) {
        match pattern {
            BindingPattern::BindingIdentifier(it) => self.declare(&it.name, value),
            BindingPattern::AssignmentPattern(it) => self.bind(&it.left, value),
            BindingPattern::ObjectPattern(object) => {
                for property in &object.properties {
                    let name = property.key.static_name();
                    let alias = value
                        .alias
                        .clone()
                        .zip(name)
                        .map(|(it, name)| it.member(name));
                    let member = Symbol {
                        alias,
                        ..self.source.symbol(Kind::Unknown, property.span)
                    };
                    self.bind(&property.value, member);
                }
            }
            BindingPattern::ArrayPattern(_) => {}
        }
    }
}

/// Gives `target` the members of `source`, as a spread or `Object.assign` does.
pub(super) fn extend(target: &mut Symbol, source: Symbol) {
    target.inherits.extend(target.alias.take());
    if source.kind == Kind::Unknown && source.alias.is_none() {
        target.open = Some("some of its members are computed".into());
    }
    target
        .inherits
        .extend(source.alias.into_iter().chain(source.inherits));
    target.members.extend(source.members);
    target.open = target.open.take().or(source.open);
}

fn returned<'b, 'a>(body: &'b FunctionBody<'a>) -> Option<&'b Expression<'a>> {
    match &body.statements[..] {
        [Statement::ReturnStatement(it)] => it.argument.as_ref(),
        _ => None,
    }
}
