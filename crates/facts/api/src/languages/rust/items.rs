//! Collects the items of a crate's modules, file by file.

use std::collections::HashMap;

use bumpgate_core::{Files, RepoPath};
use bumpgate_source::syntax::parse_rust;
use proc_macro2::Span;
use syn::{Ident, Item, Visibility};

use super::attributes::{Marks, may_define};
use super::manifest::Library;
use super::members::Context;
use super::syntax::{imports, line, name, source};
use super::tree::{Binding, Definition, Id, ROOT, Target, Tree, Written};
use crate::{Kind, Symbol};

/// How many modules may share one file through `#[path]`, which could otherwise loop.
const MAX_INCLUSIONS: usize = 8;

/// A file that holds the items of a module.
struct Pending {
    file: RepoPath,
    module: Id,
    /// Where the files of its own modules are.
    folder: RepoPath,
}

pub(super) fn collect(release: &dyn Files, library: &Library) -> Result<Tree, String> {
    let mut tree = Tree::default();
    tree.is_2015 = library.is_2015;
    let root = Symbol::new(Kind::Module, &format!("crate {}", library.name));
    tree.add(Definition {
        symbol: root.at(&library.root, None),
        ..Definition::default()
    });
    let mut pending = vec![Pending {
        file: library.root.clone(),
        module: ROOT,
        folder: library.root.parent(),
    }];
    // A package with no library is only ever installed or built.
    pending.retain(|it| release.contains(&it.file));
    let mut inclusions = HashMap::<RepoPath, usize>::new();
    while let Some(Pending {
        file,
        module,
        folder,
    }) = pending.pop()
    {
        let count = inclusions.entry(file.clone()).or_default();
        *count += 1;
        let mut collector = Collector {
            release,
            tree: &mut tree,
            pending: &mut pending,
            file: &file,
            module,
            base: file.parent(),
            folder,
            around: Marks::default(),
            macro_depth: 0,
        };
        let read = match release.read(&file) {
            _ if *count > MAX_INCLUSIONS => Err("it is included too often".to_owned()),
            Ok(Some(bytes)) => {
                parse_rust(&bytes, |it| collector.items(&it.items)).map_err(|it| it.to_string())
            }
            Ok(None) => Err("it is not in the release".to_owned()),
            Err(error) => Err(error.reason),
        };
        if let Err(reason) = read {
            let reason = format!("`{file}` was not read: {reason}");
            if file == library.root && *count == 1 {
                return Err(reason);
            }
            tree.open(module, Some(reason.clone()));
            tree.unread = Some(reason);
        }
    }
    if let Some(expander) = tree.macro_words.get("macro_export") {
        tree.open(ROOT, Some(may_define(expander)));
    }
    Ok(tree)
}

pub(super) struct Collector<'c> {
    release: &'c dyn Files,
    pub tree: &'c mut Tree,
    pending: &'c mut Vec<Pending>,
    pub file: &'c RepoPath,
    pub module: Id,
    /// What a `#[path]` is relative to.
    base: RepoPath,
    folder: RepoPath,
    /// The marks of the macro call or `extern` block that is being read.
    pub around: Marks,
    pub macro_depth: usize,
}

impl Collector<'_> {
    pub(super) fn items(&mut self, items: &[Item]) {
        for item in items {
            self.item(item);
        }
    }

    fn item(&mut self, item: &Item) {
        let Some(attributes) = attributes(item) else {
            let reason = format!("`{}` has an item that was not understood", self.file);
            return self.tree.open(self.module, Some(reason));
        };
        let marks = self.around.with(attributes);
        if marks.test_only {
            return;
        }
        self.tree.open(self.module, marks.opening());
        let context = Context::default();
        let (visibility, definition) = match item {
            Item::Fn(it) if marks.is_exported_macro => {
                return self.exported_macro(&it.sig.ident, marks);
            }
            Item::Fn(it) => (&it.vis, self.function(&it.sig, Some(&it.block), &context)),
            Item::Struct(it) => (&it.vis, self.structure(it, &marks)),
            Item::Enum(it) => (&it.vis, self.enumeration(it, &marks)),
            Item::Union(it) => (&it.vis, self.union(it)),
            Item::Trait(it) => (&it.vis, self.interface(it)),
            Item::Type(it) => (&it.vis, self.alias(it)),
            Item::Const(it) if it.ident == "_" => return self.anonymous(&it.expr),
            Item::Const(it) => (&it.vis, self.value("const", &it.ident, &it.ty, &context)),
            Item::Static(it) => (&it.vis, self.value("static", &it.ident, &it.ty, &context)),
            Item::Impl(it) => return self.implementation(it, &marks),
            Item::Mod(it) => return self.submodule(it, &marks),
            Item::Use(it) => return self.import(it, &marks),
            Item::Macro(it) => return self.item_macro(it, marks),
            Item::ForeignMod(it) => return self.foreign_items(it, &marks),
            Item::ExternCrate(it) => return self.external_crate(it, marks),
            _ => return,
        };
        self.define(self.module, definition, is_public(visibility), marks);
    }

    /// Adds a definition and binds its name in `scope`.
    pub(super) fn define(
        &mut self,
        scope: Id,
        definition: Definition,
        is_public: bool,
        marks: Marks,
    ) -> Id {
        let name = definition.name.clone();
        let binding = self.binding(definition, is_public, marks);
        self.tree.bind(scope, name, binding);
        self.tree.definitions.len() - 1
    }

    pub(super) fn binding(
        &mut self,
        mut definition: Definition,
        is_public: bool,
        mut marks: Marks,
    ) -> Binding {
        let symbol = &mut definition.symbol;
        symbol.deprecated = marks.deprecated.take();
        symbol.open = symbol.open.take().or(marks.opening());
        let is_rewritten = marks.expander.is_some() && symbol.kind == Kind::Function;
        for signature in &mut symbol.signatures {
            signature.lenient = is_rewritten || self.macro_depth > 0;
        }
        Binding {
            target: Target::Defined(self.tree.add(definition)),
            is_public,
            marks,
        }
    }

    /// A definition that is declared as `keyword`, then the source from its name to `end`.
    pub(super) fn declare(
        &self,
        kind: Kind,
        keyword: &str,
        ident: &Ident,
        end: Span,
    ) -> Definition {
        let declaration = format!("{keyword} {}", source(ident.span(), end));
        Definition {
            name: name(ident),
            symbol: Symbol::new(kind, &declaration).at(self.file, line(ident.span())),
            ..Definition::default()
        }
    }

    fn submodule(&mut self, item: &syn::ItemMod, marks: &Marks) {
        let own = name(&item.ident);
        let is_placed = marks.paths.iter().any(|(_, conditional)| !conditional);
        let placed = marks.paths.iter().map(|(path, _)| self.base.join(path));
        let usual = (!is_placed).then(|| self.folder.join(&own));
        let places: Vec<_> = (placed.map(|it| (it, true)))
            .chain(usual.map(|it| (it, false)))
            .collect();
        let mut definition = self.declare(Kind::Module, "mod", &item.ident, item.ident.span());
        definition.parent = self.module;
        let module = self.define(self.module, definition, is_public(&item.vis), marks.clone());
        if let Some((_, items)) = &item.content {
            let folder = places.into_iter().find_map(|(place, _)| place);
            return self.inline(module, folder.unwrap_or_else(RepoPath::root), items);
        }
        let files = places.into_iter().filter_map(|(place, is_file)| {
            let place = place?;
            if is_file {
                return Some((place.parent(), place));
            }
            let beside = place.parent().join(&format!("{own}.rs"));
            let beside = beside.filter(|it| self.release.contains(it));
            Some((place.clone(), beside.unwrap_or(place.child("mod.rs"))))
        });
        let mut files: Vec<_> = files.collect();
        if files.iter().any(|(_, file)| self.release.contains(file)) {
            files.retain(|(_, file)| self.release.contains(file));
        } else if files.is_empty() {
            let reason = format!("the module `{own}` lies outside the release");
            self.tree.open(module, Some(reason));
        }
        let pending = files.into_iter().map(|(folder, file)| Pending {
            file,
            module,
            folder,
        });
        self.pending.extend(pending);
    }

    fn inline(&mut self, module: Id, folder: RepoPath, items: &[Item]) {
        let outer = (
            std::mem::replace(&mut self.module, module),
            std::mem::replace(&mut self.base, folder.clone()),
            std::mem::replace(&mut self.folder, folder),
            std::mem::take(&mut self.around),
        );
        self.items(items);
        (self.module, self.base, self.folder, self.around) = outer;
    }

    /// `const _: () = { impl … };` defines no name, and its `impl` blocks count.
    fn anonymous(&mut self, value: &syn::Expr) {
        let syn::Expr::Block(block) = value else {
            return;
        };
        for statement in &block.block.stmts {
            if let syn::Stmt::Item(item @ Item::Impl(_)) = statement {
                self.item(item);
            }
        }
    }

    fn import(&mut self, item: &syn::ItemUse, marks: &Marks) {
        for import in imports(&item.tree) {
            let binding = Binding {
                target: Target::Used(Written {
                    module: self.module,
                    segments: import.path.into_iter().map(name).collect(),
                    is_global: item.leading_colon.is_some() || self.tree.is_2015,
                }),
                is_public: is_public(&item.vis),
                marks: marks.clone(),
            };
            match import.binds {
                Some(ident) if ident == "_" => {}
                Some(ident) => self.tree.bind(self.module, name(ident), binding),
                None => self.tree.definitions[self.module].globs.push(binding),
            }
        }
    }

    fn external_crate(&mut self, item: &syn::ItemExternCrate, marks: Marks) {
        let binding = Binding {
            target: match name(&item.ident) {
                own if own == "self" => Target::Defined(ROOT),
                other => Target::Crate(other),
            },
            is_public: is_public(&item.vis),
            marks,
        };
        let bound = item.rename.as_ref().map_or(&item.ident, |(_, it)| it);
        self.tree.bind(self.module, name(bound), binding);
    }

    fn foreign_items(&mut self, block: &syn::ItemForeignMod, marks: &Marks) {
        let context = Context::default();
        for item in &block.items {
            let (attributes, visibility, definition) = match item {
                syn::ForeignItem::Fn(it) => {
                    (&it.attrs, &it.vis, self.function(&it.sig, None, &context))
                }
                syn::ForeignItem::Static(it) => (
                    &it.attrs,
                    &it.vis,
                    self.value("static", &it.ident, &it.ty, &context),
                ),
                _ => {
                    let reason = "an `extern` block may define it".to_owned();
                    self.tree.open(self.module, Some(reason));
                    continue;
                }
            };
            self.define(
                self.module,
                definition,
                is_public(visibility),
                marks.with(attributes),
            );
        }
    }
}

pub(super) fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

fn attributes(item: &Item) -> Option<&[syn::Attribute]> {
    Some(match item {
        Item::Const(it) => &it.attrs,
        Item::Enum(it) => &it.attrs,
        Item::ExternCrate(it) => &it.attrs,
        Item::Fn(it) => &it.attrs,
        Item::ForeignMod(it) => &it.attrs,
        Item::Impl(it) => &it.attrs,
        Item::Macro(it) => &it.attrs,
        Item::Mod(it) => &it.attrs,
        Item::Static(it) => &it.attrs,
        Item::Struct(it) => &it.attrs,
        Item::Trait(it) => &it.attrs,
        Item::Type(it) => &it.attrs,
        Item::Union(it) => &it.attrs,
        Item::Use(it) => &it.attrs,
        _ => return None,
    })
}
