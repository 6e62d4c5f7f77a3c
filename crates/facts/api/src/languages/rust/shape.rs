//! Types, reduced to what decides which members a value has.

use syn::punctuated::Punctuated;
use syn::{GenericArgument, PathArguments, Token, Type, TypeParamBound};

use super::attributes::is_listed;
use super::syntax::name;

/// The text of a type that says nothing.
pub(super) const UNKNOWN: &str = "_";

const INTEGERS: &str = "i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";

/// `io::Result<Option<Box<Reader>>>` is `Reader` inside `Result` and `Option`.
#[derive(Clone, Debug)]
pub(super) struct Shape<P> {
    /// From the outside in. Each has to be taken off before the core's members can be used.
    pub wrappers: Vec<&'static str>,
    pub core: Core<P>,
}

#[derive(Clone, Debug)]
pub(super) enum Core<P> {
    Unit,
    /// A type, or the first trait of `impl` or `dyn`.
    Named(P),
    Unknown,
}

impl<'s> Shape<&'s syn::Path> {
    pub(super) fn of(mut ty: &'s Type) -> Self {
        let mut wrappers = Vec::new();
        let core = loop {
            ty = match ty {
                Type::Reference(it) => &it.elem,
                Type::Paren(it) => &it.elem,
                Type::Tuple(it) if it.elems.is_empty() => break Core::Unit,
                Type::ImplTrait(it) => break first_trait(&it.bounds),
                Type::TraitObject(it) => break first_trait(&it.bounds),
                Type::Path(it) if it.qself.is_none() => match container(&it.path) {
                    Some((wrapper, inner)) => {
                        wrappers.extend(wrapper);
                        inner
                    }
                    None => break Core::Named(&it.path),
                },
                _ => break Core::Unknown,
            };
        };
        Self { wrappers, core }
    }
}

pub(super) fn first_trait(bounds: &Punctuated<TypeParamBound, Token![+]>) -> Core<&syn::Path> {
    traits(bounds).next().map_or(Core::Unknown, Core::Named)
}

pub(super) fn traits(
    bounds: &Punctuated<TypeParamBound, Token![+]>,
) -> impl Iterator<Item = &syn::Path> {
    bounds.iter().filter_map(|bound| match bound {
        TypeParamBound::Trait(it) if it.maybe.is_none() => Some(&it.path),
        _ => None,
    })
}

/// A standard container and what it holds. A pointer has no name, as it lends its target's members.
fn container(path: &syn::Path) -> Option<(Option<&'static str>, &Type)> {
    let last = path.segments.last()?;
    let PathArguments::AngleBracketed(generics) = &last.arguments else {
        return None;
    };
    let GenericArgument::Type(inner) = generics.args.first()? else {
        return None;
    };
    match name(&last.ident).as_str() {
        "Box" | "Rc" | "Arc" => Some((None, inner)),
        "Option" => Some((Some("Option"), inner)),
        "Result" => Some((Some("Result"), inner)),
        _ => None,
    }
}

pub(super) fn is_primitive(name: &str) -> bool {
    is_listed(INTEGERS, name) || is_listed("bool char str f32 f64", name)
}

/// The class of a literal argument, for [`takes`].
pub(super) fn literal(expression: &syn::Expr) -> Option<&'static str> {
    let syn::Expr::Lit(literal) = expression else {
        return None;
    };
    match &literal.lit {
        syn::Lit::Str(_) => Some("str"),
        syn::Lit::Bool(_) => Some("bool"),
        syn::Lit::Char(_) => Some("char"),
        syn::Lit::Int(it) if !it.suffix().starts_with('f') => Some("integer"),
        syn::Lit::Float(_) => Some("float"),
        _ => None,
    }
}

/// Whether a parameter of this type may take a literal of this class.
pub(super) fn takes(ty: &str, literal: &str) -> bool {
    match literal {
        _ if ty == UNKNOWN => true,
        "integer" => is_listed(INTEGERS, ty),
        "float" => matches!(ty, "f32" | "f64"),
        _ => ty == literal,
    }
}
