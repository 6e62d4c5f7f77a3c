//! Macro calls and attributes, whose arguments are only tokens.

use proc_macro2::{TokenStream, TokenTree};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::visit::Visit;
use syn::{Block, Expr, Ident, Meta, Token};

use super::Walker;
use super::names::Meaning;
use crate::languages::rust::attributes::{is_listed, nested};
use crate::languages::rust::syntax::{line, name};
use crate::{Certainty, Role};

/// Each level of macros parses its tokens again.
const MAX_DEPTH: usize = 16;

/// The standard macros that compile their arguments. Any other may only quote them.
const EVALUATING: &str = "assert assert_eq assert_ne dbg debug_assert debug_assert_eq \
    debug_assert_ne eprint eprintln format format_args matches panic print println thread_local \
    todo unimplemented unreachable vec write writeln";

impl Walker<'_, '_> {
    pub(super) fn attribute(&mut self, meta: &Meta) {
        match meta {
            Meta::List(list) if list.path.is_ident("derive") => {
                nested(list)
                    .iter()
                    .for_each(|it| self.visit_path(it.path()));
            }
            Meta::List(list) if list.path.is_ident("cfg_attr") => {
                nested(list)
                    .iter()
                    .skip(1)
                    .for_each(|it| self.attribute(it));
            }
            // One word may be a helper of a derive, whatever else it is the name of.
            _ if meta.path().segments.len() > 1 => self.visit_path(meta.path()),
            _ => {}
        }
    }

    pub(super) fn macro_call(&mut self, call: &syn::Macro) {
        match call.path.get_ident() {
            Some(ident) => self.bare_macro(ident),
            None => self.visit_path(&call.path),
        }
        let last = call.path.segments.last().map(|it| name(&it.ident));
        let evaluates = last.is_some_and(|it| is_listed(EVALUATING, &it));
        self.at_most(Some(Certainty::sure_if(evaluates)), |it| {
            it.tokens(&call.tokens);
        });
    }

    /// A macro that is the file's own, is imported, or comes from the root's `#[macro_use]`.
    fn bare_macro(&mut self, ident: &Ident) {
        let (key, innermost) = (format!("{}!", name(ident)), self.scopes.len() - 1);
        let textual = self.scopes.iter().rev().find_map(|it| it.names.get(&key));
        let trail = match textual {
            Some(Meaning::Crate(trail)) => Some(trail.clone()),
            Some(_) => return,
            None if self.lookup(innermost, &name(ident)).is_some() => {
                self.resolve(&[ident], false, &Role::Mention);
                return;
            }
            None => self.relayed(&self.root_folder(), &key),
        };
        if let Some(trail) = trail {
            // Another `#[macro_use]` may have hidden it all along.
            self.at_most(Some(Certainty::Doubtful), |walker| {
                walker.record(line(ident.span()), trail.path, Role::Mention);
            });
        }
    }

    fn tokens(&mut self, tokens: &TokenStream) {
        self.macro_depth += 1;
        let list = Punctuated::<Expr, Token![,]>::parse_terminated;
        if self.macro_depth > MAX_DEPTH {
            self.loose_paths(tokens.clone());
        } else if let Ok(expressions) = list.parse2(tokens.clone()) {
            self.scoped(|walker| expressions.iter().for_each(|it| walker.visit_expr(it)));
        } else if let Ok(statements) = Block::parse_within.parse2(tokens.clone()) {
            self.block(&statements);
        } else {
            self.at_most(Some(Certainty::Doubtful), |it| {
                it.loose_paths(tokens.clone());
            });
        }
        self.macro_depth -= 1;
    }

    /// Finds each `a::b` in tokens that are not Rust.
    fn loose_paths(&mut self, tokens: TokenStream) {
        let (mut path, mut colons, mut is_variable) = (Vec::<Ident>::new(), 0, false);
        for token in tokens.into_iter().map(Some).chain([None]) {
            match token {
                Some(TokenTree::Punct(it)) if it.as_char() == ':' => colons += 1,
                Some(TokenTree::Ident(it)) if colons == 2 => {
                    path.extend((!path.is_empty() || !is_variable).then_some(it));
                    colons = 0;
                }
                other => {
                    if path.len() > 1 {
                        self.resolve(&path.iter().collect::<Vec<_>>(), false, &Role::Mention);
                    }
                    (path, colons) = (Vec::new(), 0);
                    match other {
                        Some(TokenTree::Ident(it)) if is_variable && it != "crate" => continue,
                        Some(TokenTree::Ident(it)) => path.push(it),
                        Some(TokenTree::Group(it)) => self.loose_paths(it.stream()),
                        Some(TokenTree::Punct(it)) if matches!(it.as_char(), '$' | '#') => {
                            is_variable = true;
                            continue;
                        }
                        _ => {}
                    }
                    is_variable = false;
                }
            }
        }
    }
}
