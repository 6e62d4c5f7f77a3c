//! What an item's attributes say about its place in the API.

use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, Lit, Meta, MetaList, Token};

use super::syntax::name;

/// The compiler's own attributes, none of which adds or removes an item.
const INERT: &str = "allow automatically_derived cfg clippy cold deny deprecated diagnostic doc \
    expect export_name forbid inline link link_name link_section macro_export macro_use must_use \
    no_mangle non_exhaustive path proc_macro proc_macro_attribute proc_macro_derive repr rustfmt \
    target_feature track_caller unsafe used warn";

const STANDARD_DERIVES: &str = "Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd";

#[derive(Clone, Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent")]
pub(super) struct Marks {
    /// It exists only in the crate's own tests.
    pub test_only: bool,
    /// It has a `cfg` of any kind.
    pub conditional: bool,
    pub features: Vec<String>,
    pub hidden: bool,
    pub non_exhaustive: bool,
    pub deprecated: Option<String>,
    /// A procedural macro that is applied to it, and may define more.
    pub expander: Option<String>,
    /// Each `#[path]`, and whether it holds only under a condition.
    pub paths: Vec<(String, bool)>,
    pub is_exported_macro: bool,
    /// The name of the derive that it implements.
    pub derives: Option<String>,
}

impl Marks {
    pub(super) fn of(attributes: &[Attribute]) -> Self {
        Self::default().with(attributes)
    }

    /// The marks of an item inside an `impl` block or a macro call that has these.
    pub(super) fn with(&self, attributes: &[Attribute]) -> Self {
        let mut marks = self.clone();
        for attribute in attributes {
            marks.read(&attribute.meta, false);
        }
        marks
    }

    fn read(&mut self, meta: &Meta, conditional: bool) {
        let first = meta.path().segments.first();
        let key = first.map(|it| name(&it.ident)).unwrap_or_default();
        match (key.as_str(), meta) {
            ("cfg_attr", Meta::List(list)) => {
                (nested(list).iter().skip(1)).for_each(|it| self.read(it, true));
            }
            ("path", _) => self.paths.extend(text(meta).map(|it| (it, conditional))),
            ("macro_export" | "proc_macro" | "proc_macro_attribute", _) => {
                self.is_exported_macro = true;
            }
            ("non_exhaustive", _) => self.non_exhaustive = true,
            _ if conditional => {}
            ("proc_macro_derive", Meta::List(list)) => {
                self.is_exported_macro = true;
                self.derives = nested(list).first().map(last_name);
            }
            ("cfg", Meta::List(list)) => {
                self.conditional = true;
                nested(list).iter().for_each(|it| self.require(it));
            }
            ("doc", Meta::List(list)) => {
                self.hidden |= nested(list).iter().any(|it| it.path().is_ident("hidden"));
            }
            ("deprecated", Meta::List(list)) => {
                let note = nested(list).into_iter().find(|it| last_name(it) == "note");
                self.deprecated = Some(note.as_ref().and_then(text).unwrap_or_default());
            }
            ("deprecated", _) => self.deprecated = Some(text(meta).unwrap_or_default()),
            ("derive", Meta::List(list)) => {
                let mut derives = nested(list).into_iter().map(|it| last_name(&it));
                let foreign = derives.find(|it| !is_listed(STANDARD_DERIVES, it));
                self.expander = self.expander.take().or(foreign);
            }
            (key, _) if key == "doc" || is_listed(INERT, key) => {}
            _ => self.expander = Some(key),
        }
    }

    /// Notes what must be on for `condition` to hold. Of `any` and `not`, nothing must.
    fn require(&mut self, condition: &Meta) {
        match (last_name(condition).as_str(), condition) {
            ("test" | "doctest", _) => self.test_only = true,
            ("feature", _) => self.features.extend(text(condition)),
            ("all", Meta::List(list)) => nested(list).iter().for_each(|it| self.require(it)),
            _ => {}
        }
    }

    /// Why the item may have members that are not listed.
    pub(super) fn opening(&self) -> Option<String> {
        self.expander.as_deref().map(may_define)
    }
}

pub(super) fn may_define(expander: &str) -> String {
    format!("the macro `{expander}` may define it")
}

pub(super) fn is_listed(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

pub(super) fn nested(list: &MetaList) -> Punctuated<Meta, Token![,]> {
    list.parse_args_with(Punctuated::parse_terminated)
        .unwrap_or_default()
}

fn last_name(meta: &Meta) -> String {
    let last = meta.path().segments.last();
    last.map(|it| name(&it.ident)).unwrap_or_default()
}

fn text(meta: &Meta) -> Option<String> {
    match &meta.require_name_value().ok()?.value {
        Expr::Lit(syn::ExprLit {
            lit: Lit::Str(text),
            ..
        }) => Some(text.value()),
        _ => None,
    }
}
