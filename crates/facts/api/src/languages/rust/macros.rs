//! The macros of a release: those that it exports, and what those that it calls may define.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::spanned::Spanned;
use syn::{Ident, Item};

use super::attributes::{Marks, may_define};
use super::items::Collector;
use super::syntax::name;
use super::tree::{ROOT, Written};
use crate::Kind;

/// Each level of macros parses its tokens again.
const MAX_MACRO_DEPTH: usize = 6;

impl Collector<'_> {
    pub(super) fn exported_macro(&mut self, ident: &Ident, mut marks: Marks) {
        let mut definition = self.declare(Kind::Value, "macro", ident, ident.span());
        if let Some(derive) = marks.derives.take() {
            definition.symbol.declaration = format!("#[derive({derive})]");
            definition.name = derive;
        }
        self.define(ROOT, definition, true, marks);
    }

    pub(super) fn item_macro(&mut self, item: &syn::ItemMacro, marks: Marks) {
        let tokens = &item.mac.tokens;
        if let Some(ident) = &item.ident {
            let words = words(tokens);
            self.tree.spoken.extend(words.iter().cloned());
            if words.iter().any(|it| it == "impl" || it == "macro_export") {
                self.note_words(words, &name(ident));
            }
            if marks.is_exported_macro {
                self.exported_macro(ident, marks);
            }
            return;
        }
        let expander = Written::new(self.module, &item.mac.path).last().to_owned();
        if expander == "compile_error" {
            return;
        }
        self.tree.open(self.module, Some(may_define(&expander)));
        if expander == "include" {
            self.tree.unread = Some(format!("`{}` includes another file", self.file));
        }
        let marks = Marks {
            conditional: true,
            ..marks
        };
        let around = std::mem::replace(&mut self.around, marks);
        self.wrapped(tokens, &expander);
        self.around = around;
    }

    /// Many macros only put a `cfg` on the items that they are given, so those are listed.
    fn wrapped(&mut self, tokens: &TokenStream, expander: &str) {
        self.macro_depth += 1;
        if self.macro_depth > MAX_MACRO_DEPTH {
            self.tree.unread = Some(may_define(expander));
        } else if let Ok(file) = syn::parse2::<syn::File>(tokens.clone()) {
            self.items(&file.items);
            let types = file.items.iter().filter_map(|item| match item {
                Item::Struct(it) => Some(name(&it.ident)),
                Item::Enum(it) => Some(name(&it.ident)),
                Item::Trait(it) => Some(name(&it.ident)),
                Item::Impl(it) => it.self_ty.span().source_text(),
                _ => None,
            });
            self.note_words(types.collect(), expander);
        } else {
            self.note_words(words(tokens), expander);
            for token in tokens.clone() {
                if let TokenTree::Group(group) = token
                    && group.delimiter() == Delimiter::Brace
                {
                    self.wrapped(&group.stream(), expander);
                }
            }
        }
        self.macro_depth -= 1;
    }

    fn note_words(&mut self, words: Vec<String>, expander: &str) {
        for word in words {
            self.tree.spoken.insert(word.clone());
            let entry = self.tree.macro_words.entry(word);
            entry.or_insert_with(|| expander.to_owned());
        }
    }
}

pub(super) fn words(tokens: &TokenStream) -> Vec<String> {
    let (mut words, mut pending) = (Vec::new(), vec![tokens.clone()]);
    while let Some(tokens) = pending.pop() {
        for token in tokens {
            match token {
                TokenTree::Ident(ident) => words.push(name(&ident)),
                TokenTree::Group(group) => pending.push(group.stream()),
                TokenTree::Punct(_) | TokenTree::Literal(_) => {}
            }
        }
    }
    words
}
