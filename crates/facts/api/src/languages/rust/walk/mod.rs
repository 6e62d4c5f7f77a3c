//! The uses of a crate in one file of a project.
//!
//! `names` knows what a path means, `flow` and `patterns` the type of a value, `members` what may
//! be said of its members, and `macros` what can be read in tokens. This file walks the items.

mod flow;
mod macros;
mod members;
mod names;
mod patterns;

use std::collections::HashMap;

use bumpgate_core::RepoPath;
use syn::visit::{self, Visit};
use syn::{Block, FnArg, Generics, ImplItem, Item, ReturnType, Stmt};

use self::flow::Value;
pub(super) use self::flow::{ENTERED, TRIED};
use self::names::{Meaning, Scope};
use super::attributes::Marks;
use super::shape::traits;
use super::syntax::{line, name};
use crate::trail::{Trail, TypeNames};
use crate::{Call, Certainty, FileUses, Path, Relays, Role, Update, Use};

/// One file, and what it can see.
#[derive(Clone, Copy)]
pub(super) struct Source<'s, 'a> {
    pub update: &'s Update<'a>,
    pub types: &'s TypeNames<'a>,
    /// What the file's package calls the crate.
    pub names: &'s [String],
    pub file: &'s RepoPath,
    pub relays: &'s Relays,
}

impl Source<'_, '_> {
    pub(super) fn uses(self, file: &syn::File) -> FileUses {
        let mut walker = Walker {
            source: self,
            scopes: Vec::new(),
            fields: HashMap::new(),
            found: FileUses::default(),
            certainty: Some(Certainty::Certain),
            last_call: None,
            macro_depth: 0,
        };
        walker.module(&file.items);
        walker.found
    }
}

struct Walker<'s, 'a> {
    source: Source<'s, 'a>,
    scopes: Vec<Scope<'a>>,
    /// The type of each field of the file's own structs, by `Struct.field`.
    fields: HashMap<String, Value<'a>>,
    found: FileUses,
    /// How sure the uses are that are found now. `None` while looking ahead, which records none.
    certainty: Option<Certainty>,
    /// The call that the last expression was, if it was the crate's, and its line.
    last_call: Option<(Path, u32)>,
    macro_depth: usize,
}

impl<'a> Walker<'_, 'a> {
    fn record(&mut self, line: u32, path: Path, role: Role) {
        if let Some(certainty) = self.certainty {
            let used = Use::new(line, path, role);
            self.found.uses.push(Use { certainty, ..used });
        }
    }

    /// Does `work` with the uses that it finds no surer than `limit`.
    fn at_most<T>(&mut self, limit: Option<Certainty>, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.certainty;
        self.certainty = before.min(limit);
        let result = work(self);
        self.certainty = before;
        result
    }

    fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.push(Scope::default());
        let result = work(self);
        self.scopes.pop();
        result
    }

    fn module(&mut self, items: &[Item]) {
        self.scoped(|walker| {
            walker.scope().is_module = true;
            walker.hoist(&items.iter().collect::<Vec<_>>());
            if walker.scopes.len() == 1 {
                walker.export();
            }
            for it in items {
                walker.visit_item(it);
            }
        });
    }

    /// Items can be used before they are written, so they are all declared first.
    fn hoist(&mut self, items: &[&Item]) {
        self.at_most(None, |walker| {
            for it in items {
                walker.declare(it);
            }
            // Twice, since an import may start from one that follows it.
            for item in items.iter().chain(items) {
                walker.import(item);
            }
            for it in items {
                walker.note_types(it);
            }
        });
    }

    fn note_types(&mut self, item: &Item) {
        let (ident, value) = match item {
            Item::Struct(it) => {
                return self.generic(&it.generics, |walker| {
                    for (index, field) in it.fields.iter().enumerate() {
                        let key = field.ident.as_ref().map_or(index.to_string(), name);
                        let value = walker.typed(&field.ty);
                        walker.fields.insert(format!("{}.{key}", it.ident), value);
                    }
                });
            }
            Item::Type(it) => {
                let meaning = self.type_meaning(&it.ty);
                self.scope().names.insert(name(&it.ident), meaning);
                return;
            }
            Item::Const(it) => (&it.ident, self.typed(&it.ty)),
            Item::Static(it) => (&it.ident, self.typed(&it.ty)),
            Item::Fn(syn::ItemFn { sig, .. }) => match &sig.output {
                ReturnType::Type(_, ty) if sig.asyncness.is_none() => {
                    let result = self.generic(&sig.generics, |it| it.typed(ty));
                    (&sig.ident, Value::Function(result.into()))
                }
                _ => (&sig.ident, Value::Unknown),
            },
            _ => return,
        };
        self.scope().values.insert(name(ident), value);
    }

    /// Does `work` where each type parameter stands for the crate's trait that bounds it, if any.
    fn generic<T>(&mut self, generics: &Generics, work: impl FnOnce(&mut Self) -> T) -> T {
        self.scoped(|walker| {
            for parameter in generics.type_params() {
                let clauses = generics.where_clause.iter().flat_map(|it| &it.predicates);
                let clauses = clauses.filter_map(|it| match it {
                    syn::WherePredicate::Type(it) if matches!(&it.bounded_ty, syn::Type::Path(ty) if ty.path.is_ident(&parameter.ident)) => Some(&it.bounds),
                    _ => None,
                });
                let mut bounds = clauses.chain([&parameter.bounds]).flat_map(traits);
                let bound = bounds.find_map(|it| walker.peek(it).into_trail());
                let meaning = bound.map_or(Meaning::Other, Meaning::Bounded);
                walker.scope().names.insert(name(&parameter.ident), meaning);
            }
            work(walker)
        })
    }

    fn function(&mut self, signature: &syn::Signature, body: Option<&Block>) {
        self.generic(&signature.generics, |walker| {
            walker.visit_generics(&signature.generics);
            walker.visit_return_type(&signature.output);
            for input in &signature.inputs {
                match input {
                    FnArg::Typed(it) => walker.annotated(it),
                    FnArg::Receiver(_) => {
                        let own = walker.typed(&syn::parse_quote!(Self));
                        walker.scope().values.insert("self".into(), own);
                    }
                }
            }
            if let Some(body) = body {
                walker.visit_block(body);
            }
        });
    }

    fn block(&mut self, statements: &[Stmt]) {
        self.scoped(|walker| {
            let items = statements.iter().filter_map(|it| match it {
                Stmt::Item(item) => Some(item),
                _ => None,
            });
            walker.hoist(&items.collect::<Vec<_>>());
            for it in statements {
                walker.visit_stmt(it);
            }
        });
    }

    /// `impl Trait for Type`, where the trait is the crate's.
    fn implement(&mut self, interface: &Trail<'a>, item: &syn::ItemImpl) {
        let (mut defined, mut is_complete) =
            (Vec::new(), Marks::of(&item.attrs).expander.is_none());
        for member in &item.items {
            let (ident, inputs) = match member {
                ImplItem::Fn(it) => (&it.sig.ident, Some(it.sig.inputs.len())),
                ImplItem::Const(it) => (&it.ident, None),
                ImplItem::Type(it) => (&it.ident, None),
                _ => {
                    is_complete = false;
                    continue;
                }
            };
            defined.push(name(ident));
            if !interface.is_delegated() {
                let (path, at) = (
                    interface.path.clone().member(name(ident)),
                    line(ident.span()),
                );
                self.record(at, path.clone(), Role::Mention);
                if let Some(inputs) = inputs {
                    self.record(at, path.call(Call::with(inputs)), Role::Mention);
                }
            }
        }
        let at = line(item.impl_token.span);
        self.at_most(Some(Certainty::sure_if(is_complete)), |walker| {
            walker.record(at, interface.path.clone(), Role::Implement(defined));
        });
    }
}

impl Visit<'_> for Walker<'_, '_> {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Use(_) | Item::ExternCrate(_) => self.import(item),
            Item::Mod(it) => it.content.iter().for_each(|(_, items)| self.module(items)),
            Item::Struct(syn::ItemStruct { generics, .. })
            | Item::Enum(syn::ItemEnum { generics, .. })
            | Item::Type(syn::ItemType { generics, .. })
            | Item::Trait(syn::ItemTrait { generics, .. }) => {
                self.generic(generics, |walker| visit::visit_item(walker, item));
            }
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        item.attrs.iter().for_each(|it| self.visit_attribute(it));
        self.generic(&item.generics, |walker| {
            walker.visit_generics(&item.generics);
            walker.visit_type(&item.self_ty);
            let own = walker.type_meaning(&item.self_ty);
            walker.scope().names.insert("Self".into(), own);
            if let Some((path, _)) = &item.trait_
                && let Some(interface) = walker.path(path).into_trail()
            {
                walker.implement(&interface, item);
            }
            item.items.iter().for_each(|it| walker.visit_impl_item(it));
        });
    }

    fn visit_item_fn(&mut self, item: &syn::ItemFn) {
        item.attrs.iter().for_each(|it| self.visit_attribute(it));
        self.function(&item.sig, Some(&item.block));
    }

    fn visit_impl_item_fn(&mut self, item: &syn::ImplItemFn) {
        item.attrs.iter().for_each(|it| self.visit_attribute(it));
        self.function(&item.sig, Some(&item.block));
    }

    fn visit_trait_item_fn(&mut self, item: &syn::TraitItemFn) {
        self.function(&item.sig, item.default.as_ref());
    }

    fn visit_block(&mut self, block: &Block) {
        self.block(&block.stmts);
    }

    fn visit_local(&mut self, local: &syn::Local) {
        let init = local.init.as_ref();
        let value = init.map_or(Value::Unknown, |it| self.value(&it.expr));
        if let Some((_, otherwise)) = init.and_then(|it| it.diverge.as_ref()) {
            self.visit_expr(otherwise);
        }
        self.bind(&local.pat, value);
    }

    fn visit_expr(&mut self, expression: &syn::Expr) {
        self.value(expression);
    }

    fn visit_pat(&mut self, pattern: &syn::Pat) {
        self.bind(pattern, Value::Unknown);
    }

    fn visit_type_path(&mut self, ty: &syn::TypePath) {
        self.qualified(ty.qself.as_ref(), &ty.path);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.path(path);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        self.attribute(&attribute.meta);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.macro_call(call);
    }
}
