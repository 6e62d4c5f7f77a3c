mod expression;

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, Item, Lit, Meta, Pat, Stmt, Token, UseTree};

use crate::ParseError;
use crate::model::{Builder, Id, Node, Program, Trigger, narrow};

/// Each level of macros parses its tokens again.
const MAX_MACRO_DEPTH: usize = 16;

pub(super) fn file(file: &syn::File, source: &str) -> Result<Program, ParseError> {
    let breaks = memchr::memchr_iter(b'\n', source.as_bytes());
    let mut lowering = Lowering {
        b: Builder::new(),
        lines: [0].into_iter().chain(breaks.map(|at| at + 1)).collect(),
        macro_depth: 0,
    };
    for name in ["crate", "super"] {
        let (target, module) = (lowering.b.declare(name), lowering.b.import(name));
        lowering.b.hoist(target, module);
    }
    lowering.visit_file(file);
    lowering.b.finish()
}

struct Lowering {
    b: Builder,
    lines: Vec<usize>,
    macro_depth: usize,
}

/// Syntax with no meaning of its own is walked, and its expressions become statements.
impl Visit<'_> for Lowering {
    fn visit_attribute(&mut self, _: &Attribute) {}

    fn visit_expr(&mut self, expression: &Expr) {
        let id = self.value(expression);
        self.b.statement(id);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let id = self.macro_call(call);
        self.b.statement(id);
    }

    fn visit_block(&mut self, block: &Block) {
        let id = self.block(block);
        self.b.statement(id);
    }

    fn visit_local(&mut self, local: &syn::Local) {
        let init = local.init.as_ref();
        let value = init.map_or(Id::UNKNOWN, |init| self.value(&init.expr));
        self.bind(&local.pat, value);
        if let Some((_, otherwise)) = init.and_then(|init| init.diverge.as_ref()) {
            self.visit_expr(otherwise);
        }
    }

    fn visit_trait_item_fn(&mut self, function: &syn::TraitItemFn) {
        if let Some(body) = &function.default {
            self.function(&function.attrs, &function.sig, body);
        }
    }

    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Fn(it) if !is_test(&it.attrs) => {
                let function = self.function(&it.attrs, &it.sig, &it.block);
                self.define(&it.sig.ident.to_string(), function);
            }
            Item::Impl(it) => self.implementation(it),
            Item::Const(syn::ItemConst { ident, expr, .. })
            | Item::Static(syn::ItemStatic { ident, expr, .. }) => {
                let value = self.value(expr);
                let target = self.b.declare(&ident.to_string());
                self.b.assign(target, value);
            }
            Item::Use(it) => self.import(&it.tree, None),
            Item::Mod(it) if !is_test(&it.attrs) => self.module(it),
            Item::Fn(_) | Item::Mod(_) => {}
            _ => visit::visit_item(self, item),
        }
    }
}

fn has(attributes: &[Attribute], names: &[&str]) -> bool {
    let mut last = attributes.iter().filter_map(|it| it.path().segments.last());
    last.any(|segment| names.iter().any(|name| segment.ident == name))
}

fn is_test(attributes: &[Attribute]) -> bool {
    let is_test_only = |it: &Attribute| matches!(&it.meta, Meta::List(list) if list.path.is_ident("cfg") && list.tokens.to_string() == "test");
    has(attributes, &["test"]) || attributes.iter().any(is_test_only)
}

impl Lowering {
    fn locate(&mut self, span: Span) {
        let start = span.start();
        let line = self.lines.get(start.line.wrapping_sub(1));
        self.b.at = narrow(line.map_or(0, |line| line + start.column));
    }

    fn define(&mut self, name: &str, value: Id) {
        let target = self.b.declare(name);
        self.b.hoist(target, value);
    }

    /// The items of an inline module join those of its file.
    fn module(&mut self, module: &syn::ItemMod) {
        let path = module.attrs.iter().find_map(|it| match &it.meta {
            Meta::NameValue(pair) if pair.path.is_ident("path") => string(&pair.value),
            _ => None,
        });
        let file = match (&module.content, path) {
            (Some(_), _) => "self".to_owned(),
            (None, Some(path)) => format!("./{path}"),
            (None, None) => format!("self/{}", module.ident),
        };
        let value = self.b.import(&file);
        self.define(&module.ident.to_string(), value);
        for item in module.content.iter().flat_map(|(_, items)| items) {
            self.visit_item(item);
        }
    }

    fn import(&mut self, tree: &UseTree, prefix: Option<Id>) {
        let mut step = |ident: &syn::Ident| match prefix {
            Some(prefix) if ident == "self" => prefix,
            Some(prefix) => self.b.member(prefix, &ident.to_string()),
            None if ident == "self" => self.b.import("self"),
            None => self.b.name(&ident.to_string()),
        };
        match tree {
            UseTree::Path(it) => {
                let path = step(&it.ident);
                if prefix.is_none() {
                    self.b.import(&it.ident.to_string());
                }
                if has_self(&it.tree) {
                    self.alias(&it.ident, path);
                }
                self.import(&it.tree, Some(path));
            }
            UseTree::Name(it) if it.ident == "self" => {}
            UseTree::Name(syn::UseName {
                ident: name @ ident,
            })
            | UseTree::Rename(syn::UseRename {
                ident,
                rename: name,
                ..
            }) => {
                let path = step(ident);
                self.alias(name, path);
            }
            UseTree::Glob(_) => {
                let all = self.b.node(Node::ImportAll(prefix.unwrap_or(Id::UNKNOWN)));
                self.b.statement(all);
            }
            UseTree::Group(it) => it.items.iter().for_each(|tree| self.import(tree, prefix)),
        }
    }

    fn alias(&mut self, name: &syn::Ident, path: Id) {
        let target = self.b.declare(&name.to_string());
        self.b.assign(target, path);
    }

    /// Methods become members of their type. Types are not inferred, so each method is also known
    /// by its bare name, for a call on a value of unknown type.
    fn implementation(&mut self, block: &syn::ItemImpl) {
        let name = match &*block.self_ty {
            syn::Type::Path(it) => it.path.segments.last().map(|it| it.ident.to_string()),
            _ => None,
        };
        let name = name.unwrap_or_default();
        let class = self.b.group(Node::Record, &[]);
        self.define(&name, class);
        let class = self.b.name(&name);
        self.b.open_block();
        self.define("Self", class);
        self.define("self", class);
        for item in &block.items {
            let syn::ImplItem::Fn(method) = item else {
                self.visit_impl_item(item);
                continue;
            };
            let function = self.function(&method.attrs, &method.sig, &method.block);
            let name = method.sig.ident.to_string();
            let member = self.b.member(class, &name);
            self.b.assign(member, function);
            if block.trait_.is_none() {
                let bare = self.b.declare_at_top(&format!(".{name}"));
                self.b.hoist(bare, function);
            }
        }
        self.b.close_block();
    }

    fn function(
        &mut self,
        attributes: &[Attribute],
        signature: &syn::Signature,
        body: &Block,
    ) -> Id {
        self.b.open_function();
        for input in &signature.inputs {
            if let syn::FnArg::Typed(typed) = input {
                self.parameter(&typed.pat);
            }
        }
        let result = self.block(body);
        self.b.give_back(result);
        let runs_at_load = has(attributes, &["ctor", "dtor", "link_section"]);
        self.b.close_function(runs_at_load.then_some(Trigger::Load))
    }

    fn parameter(&mut self, pattern: &Pat) {
        if let Pat::Ident(it) = pattern {
            self.b.parameter(Some(&it.ident.to_string()));
        } else {
            let value = self.b.parameter(None);
            self.bind(pattern, value);
        }
    }

    /// Every name in the pattern gets the whole value.
    fn bind(&mut self, pattern: &Pat, value: Id) {
        struct Names(Vec<String>);
        impl Visit<'_> for Names {
            fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
                let name = pattern.ident.to_string();
                self.0
                    .extend((!name.starts_with(char::is_uppercase)).then_some(name));
            }
        }
        let mut names = Names(Vec::new());
        names.visit_pat(pattern);
        let value = match names.0.len() {
            1 => value,
            _ => self.b.hold(value),
        };
        for name in names.0 {
            let target = self.b.declare(&name);
            self.b.assign(target, value);
        }
        if let Pat::Guard(guarded) = pattern {
            self.visit_expr(&guarded.guard);
        }
    }

    fn block(&mut self, block: &Block) -> Id {
        self.b.open_block();
        let mut result = Id::UNKNOWN;
        for statement in &block.stmts {
            self.b
                .statement(std::mem::replace(&mut result, Id::UNKNOWN));
            match statement {
                Stmt::Expr(expression, None) => result = self.value(expression),
                other => self.visit_stmt(other),
            }
        }
        self.b.close_block();
        result
    }

    fn macro_call(&mut self, call: &syn::Macro) -> Id {
        let Some(last) = call.path.segments.last() else {
            return Id::UNKNOWN;
        };
        if self.macro_depth >= MAX_MACRO_DEPTH {
            self.b.refuse();
            return Id::UNKNOWN;
        }
        self.macro_depth += 1;
        let parser = Punctuated::<Expr, Token![,]>::parse_terminated;
        let expressions = parser.parse2(call.tokens.clone()).unwrap_or_else(|_| {
            self.loose_tokens(call.tokens.clone());
            Punctuated::new()
        });
        let mut ids = self.values(&expressions);
        self.macro_depth -= 1;
        self.locate(last.ident.span());
        let name = last.ident.to_string();
        let template = expressions
            .iter()
            .take(2)
            .position(|it| string(it).is_some());
        match (name.as_str(), template.map(|at| string(&expressions[at]))) {
            ("vec", _) => self.b.group(Node::List, &ids),
            ("concat", _) => self.b.group(Node::Concat, &ids),
            ("include", Some(Some(path))) => {
                let module = self.b.import(&format!("./{path}"));
                self.b.node(Node::ImportAll(module))
            }
            ("format", Some(Some(text))) => self.format(&text, &ids[1..]),
            ("write" | "writeln", Some(Some(text))) if ids.len() > 1 => {
                let text = self.format(&text, &ids.split_off(2));
                self.b.method(ids[0], "write", &[text])
            }
            _ => {
                let callee = self.b.name(&format!("{name}!"));
                self.b.call(callee, &ids)
            }
        }
    }

    /// The tokens of a macro with a syntax of its own: reads whatever parts are Rust.
    fn loose_tokens(&mut self, tokens: TokenStream) {
        if let Ok(statements) = Block::parse_within.parse2(tokens.clone()) {
            return statements.iter().for_each(|it| self.visit_stmt(it));
        }
        for token in tokens {
            if let TokenTree::Group(group) = token
                && group.delimiter() == Delimiter::Brace
                && self.macro_depth < MAX_MACRO_DEPTH / 2
            {
                self.macro_depth += 1;
                let is_dollar =
                    |it: &TokenTree| matches!(it, TokenTree::Punct(it) if it.as_char() == '$');
                self.loose_tokens(
                    group
                        .stream()
                        .into_iter()
                        .filter(|it| !is_dollar(it))
                        .collect(),
                );
                self.macro_depth -= 1;
            }
        }
    }

    fn format(&mut self, template: &str, arguments: &[Id]) -> Id {
        let (mut parts, mut arguments) = (Vec::new(), arguments.iter().copied());
        let mut rest = template;
        while let Some((text, after)) = rest.split_once('{')
            && let Some((inside, after)) = after.split_once('}')
        {
            parts.push(self.b.text(text));
            let name = inside
                .rsplit('{')
                .next()
                .and_then(|it| it.split(':').next());
            parts.push(match name.unwrap_or_default() {
                name if name.starts_with(char::is_alphabetic) => self.b.name(name),
                _ => arguments.next().unwrap_or(Id::UNKNOWN),
            });
            rest = after;
        }
        parts.push(self.b.text(rest));
        parts.extend(arguments);
        self.b.group(Node::Concat, &parts)
    }
}

fn has_self(tree: &UseTree) -> bool {
    let is_self = |tree: &UseTree| matches!(tree, UseTree::Name(name) if name.ident == "self");
    matches!(tree, UseTree::Group(group) if group.items.iter().any(is_self))
}

fn string(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Lit(syn::ExprLit {
            lit: Lit::Str(text),
            ..
        }) => Some(text.value()),
        _ => None,
    }
}
