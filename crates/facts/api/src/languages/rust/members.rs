//! Functions, types, traits and `impl` blocks as definitions.

use std::hash::{DefaultHasher, Hash, Hasher};

use syn::spanned::Spanned;
use syn::{Fields, FnArg, Generics, Ident, ImplItem, ReturnType, TraitItem, Type};

use super::attributes::Marks;
use super::items::{Collector, is_public};
use super::macros::words;
use super::shape::{Core, Shape, traits};
use super::syntax::name;
use super::tree::{Definition, Implementation, Written};
use crate::{Kind, Parameter, Passing, Signature};

/// A shorter body is shared by too many functions to identify one.
const DISTINCTIVE_BYTES: usize = 60;

/// Begins the declaration of a trait.
pub(super) const TRAIT: &str = "trait ";

/// What the names in a type mean, besides those of the module.
#[derive(Clone, Default)]
pub(super) struct Context {
    own_type: Option<Written>,
    generics: Vec<String>,
}

impl Context {
    fn with(mut self, generics: &Generics) -> Self {
        let names = generics.type_params().map(|it| name(&it.ident));
        self.generics.extend(names);
        self
    }
}

impl Collector<'_> {
    fn shape(&self, ty: &Type, context: &Context) -> Shape<Written> {
        let Shape { wrappers, core } = Shape::of(ty);
        let core = match core {
            Core::Named(path) => {
                let path = Written::new(self.module, path);
                match &path.segments[..] {
                    [own] if own == "Self" => {
                        context.own_type.clone().map_or(Core::Unknown, Core::Named)
                    }
                    [first, ..] if context.generics.contains(first) => Core::Unknown,
                    _ => Core::Named(path),
                }
            }
            Core::Unit => Core::Unit,
            Core::Unknown => Core::Unknown,
        };
        Shape { wrappers, core }
    }

    fn inside(&self, ident: &Ident, generics: &Generics) -> Context {
        let own_type = Some(Written::new(self.module, &ident.clone().into()));
        let context = Context {
            own_type,
            ..Context::default()
        };
        context.with(generics)
    }

    pub(super) fn function(
        &self,
        signature: &syn::Signature,
        body: Option<&syn::Block>,
        context: &Context,
    ) -> Definition {
        let context = &context.clone().with(&signature.generics);
        let (mut result, end) = match &signature.output {
            ReturnType::Type(_, ty) => (self.shape(ty, context), ty.span()),
            ReturnType::Default => {
                let (wrappers, core) = (Vec::new(), Core::Unit);
                (Shape { wrappers, core }, signature.paren_token.span.close())
            }
        };
        let keyword = signature.asyncness.map_or("fn", |_| "async fn");
        if signature.asyncness.is_some() {
            result.wrappers.insert(0, "Future");
        }
        let mut definition = self.declare(Kind::Function, keyword, &signature.ident, end);
        definition.ty = Some(result);
        let mut parameters = Vec::new();
        for input in &signature.inputs {
            let (name, passing, shape, attributes) = match input {
                FnArg::Receiver(it) => ("self".into(), Passing::Receiver, unknown(), &it.attrs),
                FnArg::Typed(it) => {
                    let name = match &*it.pat {
                        syn::Pat::Ident(it) => name(&it.ident),
                        _ => "_".into(),
                    };
                    (
                        name,
                        Passing::Position,
                        self.shape(&it.ty, context),
                        &it.attrs,
                    )
                }
            };
            parameters.push(parameter(name, passing, &Marks::of(attributes)));
            definition.parameters.push(shape);
        }
        let rest = parameter("...".into(), Passing::OtherPositions, &Marks::default());
        parameters.extend(signature.variadic.as_ref().map(|_| rest));
        definition.symbol.signatures = taking(parameters);
        let body = body.and_then(|it| it.brace_token.span.join().source_text());
        definition.symbol.fingerprint =
            body.filter(|it| it.len() > DISTINCTIVE_BYTES).map(|body| {
                let mut hasher = DefaultHasher::new();
                body.split_whitespace()
                    .for_each(|word| word.hash(&mut hasher));
                hasher.finish()
            });
        definition
    }

    pub(super) fn value(
        &self,
        keyword: &str,
        ident: &Ident,
        ty: &Type,
        context: &Context,
    ) -> Definition {
        Definition {
            ty: Some(self.shape(ty, context)),
            ..self.declare(Kind::Value, keyword, ident, ty.span())
        }
    }

    pub(super) fn alias(&self, item: &syn::ItemType) -> Definition {
        let context = Context::default().with(&item.generics);
        let mut definition = self.value("type", &item.ident, &item.ty, &context);
        definition.symbol.kind = Kind::Type;
        definition
    }

    fn named_type(&self, keyword: &str, ident: &Ident, generics: &Generics) -> Definition {
        let end = generics.gt_token.map_or(ident.span(), |it| it.span);
        self.declare(Kind::Type, keyword, ident, end)
    }

    /// Makes `member` one of `parent`'s.
    fn adopt(&mut self, parent: &mut Definition, member: Definition, public: bool, marks: Marks) {
        if !marks.test_only {
            let names = parent.names.entry(member.name.clone());
            names.or_default().push(self.binding(member, public, marks));
        }
    }

    pub(super) fn structure(&mut self, item: &syn::ItemStruct, marks: &Marks) -> Definition {
        let mut definition = self.named_type("struct", &item.ident, &item.generics);
        let context = self.inside(&item.ident, &item.generics);
        self.fields(&mut definition, &item.fields, &context, false);
        if marks.non_exhaustive || !item.fields.iter().all(|it| is_public(&it.vis)) {
            definition.symbol.signatures.clear();
        }
        definition
    }

    pub(super) fn union(&mut self, item: &syn::ItemUnion) -> Definition {
        let mut definition = self.named_type("union", &item.ident, &item.generics);
        let context = self.inside(&item.ident, &item.generics);
        self.fields(
            &mut definition,
            &Fields::Named(item.fields.clone()),
            &context,
            false,
        );
        definition.symbol.signatures.clear();
        definition
    }

    pub(super) fn enumeration(&mut self, item: &syn::ItemEnum, marks: &Marks) -> Definition {
        let mut definition = self.named_type("enum", &item.ident, &item.generics);
        let context = self.inside(&item.ident, &item.generics);
        for variant in &item.variants {
            let end = match &variant.fields {
                Fields::Unnamed(it) => it.paren_token.span.close(),
                Fields::Named(_) | Fields::Unit => variant.ident.span(),
            };
            let mut member = self.declare(Kind::Value, "", &variant.ident, end);
            self.fields(&mut member, &variant.fields, &context, true);
            member.ty = Some(self.shape(&syn::parse_quote!(Self), &context));
            let mut own = Marks::of(&variant.attrs);
            // The attributes of a variant only guide a derive.
            own.expander = None;
            member.symbol.is_abstract = !marks.non_exhaustive && !own.conditional;
            self.adopt(&mut definition, member, true, own);
        }
        definition
    }

    /// Adds the fields as members, and as the parameters of the literal that builds a value.
    fn fields(&mut self, owner: &mut Definition, fields: &Fields, context: &Context, public: bool) {
        let mut parameters = Vec::new();
        for (index, field) in fields.iter().enumerate() {
            let mut marks = Marks::of(&field.attrs);
            marks.expander = None;
            let position = Ident::new("_", field.ty.span());
            let ident = field.ident.as_ref().unwrap_or(&position);
            let mut member = self.value("", ident, &field.ty, context);
            let (key, passing) = match &field.ident {
                Some(ident) => (name(ident), Passing::Keyword),
                None => (index.to_string(), Passing::Position),
            };
            member.name = format!(".{key}");
            parameters.push(parameter(key, passing, &marks));
            owner.parameters.push(self.shape(&field.ty, context));
            self.adopt(owner, member, public || is_public(&field.vis), marks);
        }
        owner.symbol.signatures = taking(parameters);
    }

    pub(super) fn interface(&mut self, item: &syn::ItemTrait) -> Definition {
        let mut definition = self.named_type(TRAIT, &item.ident, &item.generics);
        let supertraits = traits(&item.supertraits);
        definition.supertraits = supertraits
            .map(|it| Written::new(self.module, it))
            .collect();
        let context = &Context::default().with(&item.generics);
        for member in &item.items {
            let (attributes, mut member, is_provided) = match member {
                TraitItem::Fn(it) => {
                    let function = self.function(&it.sig, it.default.as_ref(), context);
                    (&it.attrs, function, it.default.is_some())
                }
                TraitItem::Const(it) => {
                    let constant = self.value("const", &it.ident, &it.ty, context);
                    (&it.attrs, constant, it.default.is_some())
                }
                TraitItem::Type(it) => {
                    (&it.attrs, self.associated(&it.ident), it.default.is_some())
                }
                other => {
                    if let TraitItem::Macro(it) = other {
                        self.tree.spoken.extend(words(&it.mac.tokens));
                    }
                    definition.symbol.open = Some("a macro in the trait may define it".into());
                    continue;
                }
            };
            let marks = Marks::of(attributes);
            member.symbol.is_abstract = !is_provided && !marks.conditional;
            self.adopt(&mut definition, member, true, marks);
        }
        definition
    }

    fn associated(&self, ident: &Ident) -> Definition {
        self.declare(Kind::Unknown, "type", ident, ident.span())
    }

    pub(super) fn implementation(&mut self, item: &syn::ItemImpl, around: &Marks) {
        let context = Context::default().with(&item.generics);
        let Some(of) = self.shape(&item.self_ty, &context).bare().cloned() else {
            return;
        };
        let context = &Context {
            own_type: Some(of.clone()),
            ..context
        };
        let (mut block, mut target) = (Definition::default(), None);
        block.symbol.open = around.opening();
        for member in &item.items {
            let (attributes, visibility, member) = match member {
                ImplItem::Fn(it) => (
                    &it.attrs,
                    &it.vis,
                    self.function(&it.sig, Some(&it.block), context),
                ),
                ImplItem::Const(it) => (
                    &it.attrs,
                    &it.vis,
                    self.value("const", &it.ident, &it.ty, context),
                ),
                ImplItem::Type(it) => {
                    if it.ident == "Target" {
                        target = Some(self.shape(&it.ty, context));
                    }
                    (&it.attrs, &it.vis, self.associated(&it.ident))
                }
                other => {
                    if let ImplItem::Macro(it) = other {
                        self.tree.spoken.extend(words(&it.mac.tokens));
                    }
                    block.symbol.open = Some("a macro in an `impl` block may define it".into());
                    continue;
                }
            };
            let marks = around.with(attributes);
            block.symbol.open = block.symbol.open.take().or(marks.opening());
            self.adopt(
                &mut block,
                member,
                item.trait_.is_some() || is_public(visibility),
                marks,
            );
        }
        let implementation = Implementation {
            of,
            interface: (item.trait_.as_ref()).map(|(path, _)| Written::new(self.module, path)),
            target,
            block: self.tree.add(block),
        };
        self.tree.implementations.push(implementation);
    }
}

fn unknown() -> Shape<Written> {
    let (wrappers, core) = (Vec::new(), Core::Unknown);
    Shape { wrappers, core }
}

fn parameter(name: String, passing: Passing, marks: &Marks) -> Parameter {
    Parameter {
        name,
        passing,
        optional: marks.conditional,
        ..Parameter::default()
    }
}

fn taking(parameters: Vec<Parameter>) -> Vec<Signature> {
    vec![Signature {
        parameters,
        ..Signature::default()
    }]
}
