//! The types of expressions, as far as annotations and the crate's signatures give them.

use std::rc::Rc;

use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Expr, Token, Type};

use super::names::Meaning;
use super::{Source, Walker};
use crate::languages::rust::attributes::is_listed;
use crate::languages::rust::shape::{self, Core, Shape};
use crate::languages::rust::syntax::{field, line, name};
use crate::trail::Trail;
use crate::{Argument, Call, Certainty, Kind, Role, Step};

/// A [`Call::result`]: `?` is applied to it.
pub(crate) const TRIED: &str = "?";
/// A [`Call::result`]: one of its members is used.
pub(crate) const ENTERED: &str = ".";

/// The methods of `Option` and `Result` that give the value inside, and those that keep it there.
const UNWRAPPING: &str = "expect unwrap unwrap_or unwrap_or_default unwrap_or_else";
const KEEPING: &str = "as_mut as_ref clone cloned context copied inspect_err map_err ok ok_or \
    ok_or_else take with_context";

#[derive(Clone)]
pub(super) enum Value<'a> {
    /// Of a type of the crate. `called` is the line of the call that gave exactly this.
    Crate {
        trail: Trail<'a>,
        called: Option<u32>,
    },
    /// Inside an `Option`, a `Result` or a future.
    Wrapped(Rc<Self>),
    /// Of a struct of this file.
    Own(String),
    /// A function of this file, and its result.
    Function(Rc<Self>),
    Unknown,
}

impl<'a> Value<'a> {
    pub(super) fn of(trail: Option<Trail<'a>>) -> Self {
        trail.map_or(Self::Unknown, |trail| Self::Crate {
            trail,
            called: None,
        })
    }

    fn wrapped(self, layers: usize) -> Self {
        (0..layers).fold(self, |inner, _| Self::Wrapped(inner.into()))
    }

    pub(super) fn unwrapped(self) -> Self {
        match self {
            Self::Wrapped(inner) => Rc::unwrap_or_clone(inner),
            _ => Self::Unknown,
        }
    }
}

impl<'a> Walker<'_, 'a> {
    pub(super) fn type_meaning(&mut self, ty: &Type) -> Meaning<'a> {
        match Shape::of(ty) {
            Shape {
                wrappers,
                core: Core::Named(path),
            } if wrappers.is_empty() => self.peek(path),
            _ => Meaning::Other,
        }
    }

    /// Any value of this type.
    pub(super) fn typed(&mut self, ty: &Type) -> Value<'a> {
        let Shape {
            wrappers,
            core: Core::Named(path),
        } = Shape::of(ty)
        else {
            return Value::Unknown;
        };
        let core = match self.peek(path) {
            Meaning::Crate(it) | Meaning::Bounded(it) => Value::of(it.instance(self.source.update)),
            Meaning::Own(name) => Value::Own(name),
            _ => Value::Unknown,
        };
        core.wrapped(wrappers.len())
    }

    /// Walks an expression, and gives its type.
    pub(super) fn value(&mut self, expression: &Expr) -> Value<'a> {
        match expression {
            Expr::Path(it) => self.named(it),
            Expr::Call(it) => self.function_call(it),
            Expr::MethodCall(it) => self.method_call(it),
            Expr::Field(it) => {
                let (base, (member, at)) = (self.value(&it.base), field(&it.member));
                match base {
                    Value::Own(owner) => {
                        let known = self.fields.get(&format!("{owner}{member}"));
                        known.cloned().unwrap_or(Value::Unknown)
                    }
                    other => Value::of(self.enter(&other, &member, at)),
                }
            }
            Expr::Struct(it) => {
                it.fields.iter().for_each(|it| self.visit_expr(&it.expr));
                it.rest.iter().for_each(|it| self.visit_expr(it));
                let members: Vec<_> = it.fields.iter().map(|it| &it.member).collect();
                let built = self.qualified(it.qself.as_ref(), &it.path);
                self.literal(
                    built,
                    &members,
                    it.dot2_token.is_none(),
                    line(it.brace_token.span.open()),
                )
            }
            Expr::Try(it) => {
                let inner = self.value(&it.expr);
                if let (Expr::Call(_) | Expr::MethodCall(_), Some(call)) =
                    (&*it.expr, self.last_call.take())
                {
                    self.note_result(call, TRIED);
                }
                inner.unwrapped()
            }
            Expr::Await(it) => self.value(&it.base).unwrapped(),
            Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Reference(syn::ExprReference { expr, .. }) => self.value(expr),
            other => {
                self.control(other);
                Value::Unknown
            }
        }
    }

    /// Expressions that bind names, and those that only hold others.
    fn control(&mut self, expression: &Expr) {
        match expression {
            Expr::Let(it) => {
                let value = self.value(&it.expr);
                self.bind(&it.pat, value);
            }
            Expr::If(it) => {
                self.scoped(|walker| {
                    walker.visit_expr(&it.cond);
                    walker.visit_block(&it.then_branch);
                });
                it.else_branch
                    .iter()
                    .for_each(|(_, it)| self.visit_expr(it));
            }
            Expr::Match(it) => {
                let subject = self.value(&it.expr);
                for arm in &it.arms {
                    self.scoped(|walker| {
                        walker.bind(&arm.pat, subject.clone());
                        walker.visit_expr(&arm.body);
                    });
                }
                self.exhaust(it);
            }
            Expr::ForLoop(it) => {
                self.visit_expr(&it.expr);
                self.scoped(|walker| {
                    walker.visit_pat(&it.pat);
                    walker.visit_block(&it.body);
                });
            }
            Expr::Closure(_) | Expr::While(_) => {
                self.scoped(|it| visit::visit_expr(it, expression));
            }
            _ => visit::visit_expr(self, expression),
        }
    }

    fn named(&mut self, expression: &syn::ExprPath) -> Value<'a> {
        if let Some(word) = expression.path.get_ident().map(name)
            && let Some(value) = self.variable(&word)
        {
            return value.clone();
        }
        let meaning = self.qualified(expression.qself.as_ref(), &expression.path);
        Value::of(meaning.into_trail())
    }

    fn variable(&self, name: &str) -> Option<&Value<'a>> {
        (self.visible(self.scopes.len() - 1)).find_map(|scope| scope.values.get(name))
    }

    fn function_call(&mut self, expression: &syn::ExprCall) -> Value<'a> {
        let callee = self.value(&expression.func);
        let call = self.arguments(&expression.args);
        match callee {
            Value::Crate { trail, .. } => {
                self.call(&trail, call, line(expression.paren_token.span.open()))
            }
            Value::Function(result) => Rc::unwrap_or_clone(result),
            _ => Value::Unknown,
        }
    }

    fn method_call(&mut self, expression: &syn::ExprMethodCall) -> Value<'a> {
        let receiver = self.value(&expression.receiver);
        let (method, at) = (name(&expression.method), line(expression.method.span()));
        (expression.turbofish.iter())
            .for_each(|it| self.visit_angle_bracketed_generic_arguments(it));
        let call = self.arguments(&expression.args);
        let update = self.source.update;
        match &receiver {
            Value::Wrapped(_) if is_listed(UNWRAPPING, &method) => receiver.unwrapped(),
            Value::Wrapped(_) if is_listed(KEEPING, &method) => receiver,
            Value::Crate { .. } | Value::Own(_) if method == "clone" => receiver,
            Value::Crate { trail, .. } if trail.member(update, &method).is_some() => {
                let found = self.enter(&receiver, &method, at);
                found.map_or(Value::Unknown, |it| self.call(&it, call, at))
            }
            _ => self.at_most(Some(Certainty::Doubtful), |walker| {
                let guess = walker.trait_method(&method, at);
                guess.map(|it| walker.call(&it, call, at));
                walker.last_call = None;
                Value::Unknown
            }),
        }
    }

    /// The method or field of a value of the crate.
    fn enter(&mut self, value: &Value<'a>, member: &str, at: u32) -> Option<Trail<'a>> {
        let Value::Crate { trail, called } = value else {
            return None;
        };
        if let Some(called) = called {
            self.note_result((trail.path.clone(), *called), ENTERED);
        }
        let Source { update, types, .. } = self.source;
        let instance = types.shorten(update, trail.instance(update)?);
        self.member(&instance, member, at, &Role::Mention)
    }

    /// Records a call again, now that it is known what is done with its result.
    fn note_result(&mut self, (mut path, at): (crate::Path, u32), result: &str) {
        if let Some(Step::Call(call)) = path.steps.last_mut() {
            call.result = Some(result.to_owned());
            self.record(at, path, Role::Mention);
        }
    }

    fn arguments(&mut self, arguments: &Punctuated<Expr, Token![,]>) -> Call {
        let mut call = Call::default();
        for argument in arguments {
            self.visit_expr(argument);
            // `#[cfg]` may take an argument away.
            call.spread |= matches!(argument, Expr::Path(it) if !it.attrs.is_empty());
            call.positional.push(Argument {
                line: None,
                ty: shape::literal(argument).map(str::to_owned),
            });
        }
        self.last_call = None;
        call
    }

    pub(super) fn call(&mut self, callee: &Trail<'a>, call: Call, at: u32) -> Value<'a> {
        let step = Step::Call(call);
        let path = callee.path.clone().then(step.clone());
        self.record(at, path.clone(), Role::Mention);
        self.last_call = Some((path, at));
        let Some(trail) = callee.then(self.source.update, step) else {
            return Value::Unknown;
        };
        let layers = callee.result().map_or(0, |it| it.matches('<').count());
        let called = (layers == 0).then_some(at);
        Value::Crate { trail, called }.wrapped(layers)
    }

    /// `Type { a, b }` as a value or a pattern. Without `..` it has to name every field.
    pub(super) fn literal(
        &mut self,
        built: Meaning<'a>,
        members: &[&syn::Member],
        is_whole: bool,
        at: u32,
    ) -> Value<'a> {
        let owner = match built {
            Meaning::Crate(owner) => owner,
            Meaning::Own(name) => return Value::Own(name),
            _ => return Value::Unknown,
        };
        let mut call = Call::default();
        for (member, at) in members.iter().map(|it| field(it)) {
            let kept = self.member(&owner, &member, at, &Role::Mention);
            call.spread |= kept.is_none_or(|it| it.is.found().is_none());
            call.keywords
                .push((member[1..].to_owned(), Argument::default()));
        }
        if is_whole && !call.spread {
            self.call(&owner, call, at);
        }
        let is_struct = owner.was.symbol.kind == Kind::Type;
        Value::of(owner.instance(self.source.update).filter(|_| is_struct))
    }
}
