//! What patterns name, and the types that they give to variables.

use syn::Pat;
use syn::visit::{self, Visit};

use super::{Value, Walker};
use crate::languages::rust::syntax::{field, line, name};
use crate::trail::Trail;
use crate::{Call, Role, Step};

impl<'a> Walker<'_, 'a> {
    pub(super) fn annotated(&mut self, pattern: &syn::PatType) {
        self.visit_type(&pattern.ty);
        let value = self.typed(&pattern.ty);
        self.bind(&pattern.pat, value);
    }

    pub(super) fn bind(&mut self, pattern: &Pat, value: Value<'a>) {
        match pattern {
            Pat::Ident(it) if it.ident.to_string().starts_with(char::is_uppercase) => {
                self.resolve(&[&it.ident], false, &Role::Mention);
            }
            Pat::Ident(it) => {
                it.subpat.iter().for_each(|(_, it)| self.visit_pat(it));
                self.scope().values.insert(name(&it.ident), value);
            }
            Pat::Type(it) => self.annotated(it),
            Pat::Reference(it) => self.bind(&it.pat, value),
            Pat::Guard(it) => {
                self.bind(&it.pat, value);
                self.visit_expr(&it.guard);
            }
            Pat::TupleStruct(it) if it.path.is_ident("Some") || it.path.is_ident("Ok") => {
                let inner = value.unwrapped();
                it.elems.iter().for_each(|it| self.bind(it, inner.clone()));
            }
            Pat::TupleStruct(it) => {
                let variant = self.qualified(it.qself.as_ref(), &it.path).into_trail();
                let variant =
                    variant.filter(|_| !it.elems.iter().any(|it| matches!(it, Pat::Rest(_))));
                if let Some(variant) = &variant {
                    self.call(
                        variant,
                        Call::with(it.elems.len()),
                        line(it.paren_token.span.open()),
                    );
                }
                for (index, element) in it.elems.iter().enumerate() {
                    self.bind_field(element, variant.as_ref(), &format!(".{index}"));
                }
            }
            Pat::Struct(it) => {
                let members: Vec<_> = it.fields.iter().map(|it| &it.member).collect();
                let built = self.qualified(it.qself.as_ref(), &it.path);
                let owner = built.clone().into_trail();
                self.literal(
                    built,
                    &members,
                    it.rest.is_none(),
                    line(it.brace_token.span.open()),
                );
                for it in &it.fields {
                    self.bind_field(&it.pat, owner.as_ref(), &field(&it.member).0);
                }
            }
            _ => visit::visit_pat(self, pattern),
        }
    }

    fn bind_field(&mut self, pattern: &Pat, owner: Option<&Trail<'a>>, field: &str) {
        let field = owner.and_then(|it| it.member(self.source.update, field));
        self.bind(
            pattern,
            Value::of(field.filter(|it| it.is.found().is_some())),
        );
    }

    /// A `match` whose every arm names a variant of the crate's enum has to name them all.
    pub(super) fn exhaust(&mut self, expression: &syn::ExprMatch) {
        let (mut owner, mut named) = (None, Vec::new());
        let mut patterns: Vec<_> = expression.arms.iter().map(|it| &it.pat).collect();
        while let Some(pattern) = patterns.pop() {
            let path = match pattern {
                Pat::Or(it) => {
                    patterns.extend(&it.cases);
                    continue;
                }
                Pat::Guard(_) => continue,
                Pat::Path(it) => &it.path,
                Pat::TupleStruct(it) => &it.path,
                Pat::Struct(it) => &it.path,
                _ => return,
            };
            let Some(Trail { mut path, .. }) = self.peek(path).into_trail() else {
                return;
            };
            if let Some(Step::Member(variant)) = path.steps.pop() {
                named.push(variant);
            }
            owner = Trail::at(self.source.update, path);
        }
        if let Some(owner) = owner.filter(|it| it.was.symbol.declaration.starts_with("enum ")) {
            self.record(
                line(expression.match_token.span),
                owner.path,
                Role::Match(named),
            );
        }
    }
}
