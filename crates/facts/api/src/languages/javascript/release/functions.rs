//! Functions: their signatures, and whether they are only stubs that throw.

use std::hash::{DefaultHasher, Hash, Hasher};

use oxc_ast::ast::{
    ArrowFunctionBody, ArrowFunctionExpression, CallExpression, Expression, FormalParameters,
    Function, FunctionBody, Statement, TSTypeAnnotation,
};
use oxc_span::{GetSpan, Span};

use super::super::argument;
use super::super::syntax::{nth_argument, string};
use super::file::Module;
use crate::{Kind, Parameter, Passing, Path, Signature, Symbol, Visibility};

/// Bodies shorter than this are alike by chance.
const DISTINCT_BODY: usize = 60;

/// A piece of the message of a stub.
pub(super) enum Part {
    Text(String),
    /// The argument at this position of the function that makes the stub.
    Argument(usize),
}

/// Marks a function's only overload too, which keeps the note when overloads are merged.
pub(super) fn deprecate(symbol: &mut Symbol, note: Option<String>) {
    let Some(note) = note else { return };
    if let (Kind::Function, [only]) = (symbol.kind, &mut symbol.signatures[..]) {
        only.deprecated = Some(note.clone());
    }
    symbol.deprecated = Some(note);
}

impl<'a> Module<'_, 'a> {
    pub(super) fn function(&mut self, function: &Function<'a>) -> Symbol {
        let end = function
            .body
            .as_ref()
            .map_or(function.span.end, |it| it.span.start);
        let header = Span::new(function.span.start, end);
        let mut symbol = self.callable(&function.params, function.return_type.as_deref(), header);
        if let Some(body) = &function.body {
            self.add_body(&mut symbol, body);
        }
        symbol
    }

    pub(super) fn arrow(&mut self, arrow: &ArrowFunctionExpression<'a>) -> Symbol {
        let header = Span::new(arrow.span.start, arrow.body.span().start);
        let mut symbol = self.callable(&arrow.params, arrow.return_type.as_deref(), header);
        if let ArrowFunctionBody::FunctionBody(body) = &arrow.body {
            self.add_body(&mut symbol, body);
        }
        symbol
    }

    fn add_body(&self, symbol: &mut Symbol, body: &FunctionBody<'a>) {
        let text = body.span.source_text(self.source.text);
        if text.contains("arguments") {
            symbol.signatures.clear();
        }
        if text.len() >= DISTINCT_BODY {
            let mut hasher = DefaultHasher::new();
            text.split_whitespace()
                .for_each(|word| word.hash(&mut hasher));
            symbol.fingerprint = Some(hasher.finish());
        }
        symbol.throws = thrown(body, &[]).map(|parts| message(&parts, None));
    }

    /// Puts the name that a function is known by before its declaration.
    pub(super) fn prefix(&self, symbol: &mut Symbol, name: Span, separator: &str) {
        let name = name.source_text(self.source.text);
        symbol.declaration = format!("{name}{separator}{}", symbol.declaration);
    }

    pub(super) fn callable(
        &mut self,
        parameters: &FormalParameters<'a>,
        result: Option<&TSTypeAnnotation<'a>>,
        header: Span,
    ) -> Symbol {
        let mut symbol = self.source.symbol(Kind::Function, header);
        let (source, typed) = (self.source.text, self.source.typed);
        let text = |it: &TSTypeAnnotation| {
            Symbol::new(Kind::Type, it.type_annotation.span().source_text(source)).declaration
        };
        let mut signature = Signature {
            result: result.map(text),
            lenient: !typed,
            ..Signature::default()
        };
        for (position, parameter) in parameters.items.iter().enumerate() {
            let annotation = parameter.type_annotation.as_deref();
            let ty = annotation.map(text);
            // A minifier's names say nothing of which parameter is which.
            let name = parameter
                .pattern
                .get_identifier_name()
                .filter(|it| typed || it.len() > 2);
            let may_be_void = ty.as_ref().is_some_and(|it| {
                it.split('|')
                    .any(|it| matches!(it.trim(), "void" | "undefined"))
            });
            signature.parameters.push(Parameter {
                name: name
                    .map_or_else(|| format!("argument {}", position + 1), |it| it.to_string()),
                optional: !typed
                    || parameter.optional
                    || parameter.initializer.is_some()
                    || may_be_void,
                default: parameter.initializer.as_deref().and_then(literal),
                ty,
                ..Parameter::default()
            });
            if annotation.is_some() {
                let mut options = self.annotated(annotation, parameter.span);
                options.visibility = Visibility::Internal;
                symbol.members.insert(argument(position), options);
            }
        }
        if parameters.rest.is_some() {
            let passing = Passing::OtherPositions;
            signature.parameters.push(Parameter {
                passing,
                ..Parameter::default()
            });
        }
        symbol.signatures.push(signature);
        symbol.returns = result
            .and_then(|it| self.reference(&it.type_annotation))
            .map(Path::instance);
        symbol
    }

    /// Remembers `function gone(name) { return () => { throw … } }`.
    pub(super) fn learn_stub_maker(&mut self, name: &str, function: &Function<'a>) {
        let statements = function.body.as_ref().map(|it| &it.statements[..]);
        let Some([Statement::ReturnStatement(returned)]) = statements else {
            return;
        };
        let body = match &returned.argument {
            Some(Expression::FunctionExpression(it)) => it.body.as_deref(),
            Some(Expression::ArrowFunctionExpression(it)) => match &it.body {
                ArrowFunctionBody::FunctionBody(body) => Some(&**body),
                _ => None,
            },
            _ => None,
        };
        let names = function
            .params
            .items
            .iter()
            .map(|it| it.pattern.get_identifier_name());
        let names: Vec<_> = names.map(|it| it.map_or("", |it| it.as_str())).collect();
        if let Some(parts) = body.and_then(|it| thrown(it, &names)) {
            self.stub_makers.insert(name.to_owned(), parts);
        }
    }

    /// The message of the stub that `call` makes, if it makes one.
    pub(super) fn made_stub(&self, call: &CallExpression<'a>) -> Option<String> {
        let name = call.callee.get_identifier_reference()?.name.as_str();
        Some(message(self.stub_makers.get(name)?, Some(call)))
    }
}

fn literal(expression: &Expression<'_>) -> Option<String> {
    match expression {
        Expression::BooleanLiteral(it) => Some(it.value.to_string()),
        Expression::NumericLiteral(it) => Some(it.value.to_string()),
        other => string(other).map(|it| format!("{it:?}")),
    }
}

/// The message, if all that `body` does is throw.
fn thrown(body: &FunctionBody<'_>, parameters: &[&str]) -> Option<Vec<Part>> {
    let [Statement::ThrowStatement(throw)] = &body.statements[..] else {
        return None;
    };
    let first = match &throw.argument {
        Expression::NewExpression(it) => it.arguments.first(),
        Expression::CallExpression(it) => it.arguments.first(),
        _ => None,
    };
    let mut parts = Vec::new();
    if let Some(text) = first.and_then(|it| it.as_expression()) {
        split(text, parameters, &mut parts);
    }
    Some(parts)
}

fn split(text: &Expression<'_>, parameters: &[&str], parts: &mut Vec<Part>) {
    match text {
        Expression::BinaryExpression(it) => {
            split(&it.left, parameters, parts);
            split(&it.right, parameters, parts);
        }
        Expression::TemplateLiteral(it) => {
            for (index, quasi) in it.quasis.iter().enumerate() {
                parts.push(Part::Text(quasi.value.raw.to_string()));
                if let Some(filled) = it.expressions.get(index) {
                    split(filled, parameters, parts);
                }
            }
        }
        other => parts.push(
            match parameters.iter().position(|it| other.is_specific_id(it)) {
                Some(position) => Part::Argument(position),
                None => Part::Text(string(other).unwrap_or("…").to_owned()),
            },
        ),
    }
}

fn message(parts: &[Part], call: Option<&CallExpression<'_>>) -> String {
    let texts = parts.iter().map(|part| match part {
        Part::Text(text) => text.as_str(),
        Part::Argument(n) => call
            .and_then(|it| string(nth_argument(it, *n)?))
            .unwrap_or("…"),
    });
    texts.collect()
}
