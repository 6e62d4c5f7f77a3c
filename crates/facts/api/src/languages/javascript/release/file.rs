//! One file of a release as a private module: its top-level names, and what it exports.

use std::collections::{HashMap, HashSet};

use bumpgate_core::{Files, RepoPath};
use bumpgate_lockfiles::syntax::Lines;
use oxc_ast::ast::{
    ExportDefaultDeclarationKind as DefaultExport, ImportDeclarationSpecifier as Specifier,
    ModuleDeclaration, Program, Statement,
};
use oxc_span::{GetSpan, Span};

use super::super::syntax::{self, SCRIPTS, TYPED, has_extension};
use super::super::{Loader, REQUIRED};
use super::entries::resolve;
use crate::{Format, Kind, Path, Step, Symbol, Visibility};

/// What `import * as` gives.
pub(super) const IMPORTED: &str = "import *";
/// Begins the key of a `declare module "name"`.
pub(super) const AMBIENT: &str = "declare module ";
/// Each property that the file sets on some `this`.
pub(super) const THIS: &str = "this";

#[derive(Default)]
pub(super) struct Lowered {
    pub modules: Vec<(String, Symbol)>,
    pub imports: Vec<RepoPath>,
    /// The types of other files that this one adds members to.
    pub augmented: Vec<String>,
}

pub(super) fn key(file: &RepoPath) -> String {
    format!("./{file}")
}

pub(super) fn lower(release: &dyn Files, file: &RepoPath) -> Lowered {
    let typed = has_extension(file, &TYPED);
    let parsed = if typed || has_extension(file, &SCRIPTS) {
        let bytes = release.read(file).ok().flatten().unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        syntax::parse(&text, typed, |program| {
            Source::new(release, file, program).lower(program)
        })
    } else {
        Err("it is not code".to_owned())
    };
    parsed.unwrap_or_else(|reason| {
        let open = Symbol {
            open: Some(format!("{file} was not read: {reason}")),
            ..Symbol::new(Kind::Module, "").at(file, None)
        };
        let module = Symbol {
            members: [REQUIRED, IMPORTED]
                .map(|it| (it.to_owned(), open.clone()))
                .into(),
            visibility: Visibility::Private,
            ..Symbol::default()
        };
        Lowered {
            modules: vec![(key(file), module)],
            ..Lowered::default()
        }
    })
}

pub(super) struct Source<'a> {
    release: &'a dyn Files,
    pub file: &'a RepoPath,
    pub text: &'a str,
    pub typed: bool,
    lines: Lines<'a>,
    /// The `@deprecated` note before each offset that has one.
    notes: HashMap<u32, String>,
}

impl<'a> Source<'a> {
    fn new(release: &'a dyn Files, file: &'a RepoPath, program: &Program<'a>) -> Self {
        let text = program.source_text;
        let notes = program.comments.iter().filter_map(|comment| {
            let (_, note) = comment
                .content_span()
                .source_text(text)
                .split_once("@deprecated")?;
            let lines = note
                .lines()
                .map(|it| it.trim().trim_start_matches('*').trim());
            let lines = lines
                .enumerate()
                .take_while(|(n, it)| *n == 0 || !(it.is_empty() || it.starts_with('@')));
            let note = lines.map(|(_, line)| line).collect::<Vec<_>>().join(" ");
            Some((comment.attached_to, note.trim().to_owned()))
        });
        let typed = has_extension(file, &TYPED);
        Self {
            release,
            file,
            text,
            typed,
            lines: Lines::new(text),
            notes: notes.collect(),
        }
    }

    fn lower(&self, program: &Program<'a>) -> Lowered {
        let mut module = Module::new(self, key(self.file));
        let references = self
            .text
            .lines()
            .filter_map(|it| it.strip_prefix("/// <reference path="));
        for path in references.filter_map(|it| it.split(['"', '\'']).nth(1)) {
            module.load(&format!("./{path}"), Loader::Import);
        }
        module.body(&program.body);
        if !self.typed {
            super::mutations::apply(&mut module, program);
        }
        module.finish()
    }

    pub(super) fn note(&self, span: Span) -> Option<String> {
        self.notes.get(&span.start).cloned()
    }

    /// A symbol that is declared by the text of `span`.
    pub(super) fn symbol(&self, kind: Kind, span: Span) -> Symbol {
        let text = span
            .source_text(self.text)
            .trim_end_matches([';', ',', ' ', '{']);
        Symbol::new(kind, text).at(self.file, self.lines.at(span.start as usize))
    }
}

/// A file, or a `declare module` block, while it is being lowered.
pub(super) struct Module<'s, 'a> {
    pub source: &'s Source<'a>,
    pub key: String,
    pub scope: Symbol,
    /// The namespaces around the statement at hand, each with the names that it declares.
    pub nesting: Vec<(String, HashSet<String>)>,
    /// The statement at hand may not run.
    pub conditional: bool,
    /// Calls whose whole effect is understood.
    pub understood: HashSet<Span>,
    /// Local functions that make stubs, with the parts of the stub's message.
    pub stub_makers: HashMap<String, Vec<super::functions::Part>>,
    /// It has an `import` or an `export` statement.
    pub has_imports: bool,
    /// A declaration file exports all that it declares, unless it lists its exports.
    lists_exports: bool,
    declared: Vec<String>,
    pub lowered: Lowered,
}

impl<'s, 'a> Module<'s, 'a> {
    pub(super) fn new(source: &'s Source<'a>, key: String) -> Self {
        let empty = || Symbol::new(Kind::Module, "").at(source.file, None);
        let mut scope = empty();
        scope.visibility = Visibility::Private;
        scope.members.insert(IMPORTED.into(), empty());
        if !source.typed {
            let exports = Symbol::alias(Path::module(&key).member("exports"));
            scope
                .members
                .extend([("exports".into(), empty()), (REQUIRED.into(), exports)]);
            scope.members.insert(THIS.into(), empty());
        }
        Self {
            source,
            key,
            scope,
            nesting: Vec::new(),
            conditional: false,
            understood: HashSet::new(),
            stub_makers: HashMap::new(),
            has_imports: false,
            lists_exports: false,
            declared: Vec::new(),
            lowered: Lowered::default(),
        }
    }

    pub(super) fn body(&mut self, statements: &[Statement<'a>]) {
        if self.nesting.is_empty() {
            self.has_imports |= statements.iter().any(Statement::is_module_declaration);
        }
        self.hoist(statements);
        for statement in statements {
            if let Some(declaration) = statement.as_module_declaration() {
                self.import_or_export(declaration);
            } else if let Some(declaration) = statement.as_declaration() {
                let names = self.declaration(declaration, statement.span());
                if self.nesting.is_empty() {
                    self.declared.extend(names);
                }
            } else {
                self.statement(statement);
            }
        }
    }

    fn import_or_export(&mut self, declaration: &ModuleDeclaration<'a>) {
        match declaration {
            ModuleDeclaration::ImportDeclaration(import) => {
                let module = self.load(&import.source.value, Loader::Import);
                for specifier in import.specifiers.iter().flatten() {
                    let target = match specifier {
                        Specifier::ImportSpecifier(it) => {
                            module.clone().member(it.imported.name().as_str())
                        }
                        Specifier::ImportDefaultSpecifier(_) => module.clone().member("default"),
                        Specifier::ImportNamespaceSpecifier(_) => module.clone(),
                    };
                    self.declare(&specifier.local().name, Symbol::alias(target));
                }
            }
            ModuleDeclaration::ExportDeclaration(export) => {
                for name in self.declaration(&export.declaration, export.span) {
                    self.export(&name, self.named(&name), Span::default());
                }
            }
            ModuleDeclaration::ExportNamedDeclaration(export) => {
                self.lists_exports |= self.nesting.is_empty();
                for it in &export.specifiers {
                    self.export(&it.exported.name(), self.named(&it.local.name()), it.span);
                }
            }
            ModuleDeclaration::ExportFromDeclaration(export) => {
                let module = self.load(&export.source.value, Loader::Import);
                for it in &export.specifiers {
                    let target = module.clone().member(it.local.name().as_str());
                    self.export(&it.exported.name(), target, it.span);
                }
            }
            ModuleDeclaration::ExportAllDeclaration(export) => {
                let module = self.load(&export.source.value, Loader::Import);
                match &export.exported {
                    Some(name) => self.export(&name.name(), module, export.span),
                    None => self.slot(&[IMPORTED.into()]).inherits.push(module),
                }
            }
            ModuleDeclaration::ExportDefaultDeclaration(export) => {
                let (name, mut symbol) = match &export.declaration {
                    DefaultExport::FunctionDeclaration(it) => (it.id.as_ref(), self.function(it)),
                    DefaultExport::ClassDeclaration(it) => (it.id.as_ref(), self.class(it)),
                    DefaultExport::TSInterfaceDeclaration(it) => (Some(&it.id), self.interface(it)),
                    other => (None, self.value(other.to_expression())),
                };
                let name = name.map_or("default", |it| it.name.as_str());
                super::functions::deprecate(&mut symbol, self.source.note(export.span));
                self.declare(name, symbol);
                self.export("default", self.named(name), Span::default());
            }
            ModuleDeclaration::TSExportAssignment(export) => {
                let value = self.value(&export.expression);
                self.scope.members.insert(REQUIRED.into(), value);
            }
            ModuleDeclaration::TSNamespaceExportDeclaration(_) => {}
        }
    }

    fn export(&mut self, name: &str, target: Path, span: Span) {
        let mut symbol = Symbol::alias(target);
        if !span.is_empty() {
            symbol = Symbol {
                alias: symbol.alias,
                ..self.source.symbol(Kind::Unknown, span)
            };
            symbol.deprecated = self.source.note(span);
        }
        let mut parent: Vec<_> = self.nesting.iter().map(|(name, _)| name.clone()).collect();
        if parent.is_empty() {
            parent.push(IMPORTED.into());
        }
        self.slot(&parent)
            .members
            .entry(name.to_owned())
            .or_insert(symbol);
    }

    pub(super) fn finish(mut self) -> Lowered {
        let local = |name: &str| Path::module(&self.key).member(name);
        let (required, imported) = (local(REQUIRED), local(IMPORTED));
        let assigns = self.scope.members.contains_key(REQUIRED);
        if self.source.typed && !assigns {
            if !self.lists_exports {
                for name in std::mem::take(&mut self.declared) {
                    self.export(&name, self.named(&name), Span::default());
                }
            }
            // TypeScript lets declarations with no default export be imported as one.
            self.export("default", imported.clone(), Span::default());
            self.slot(&[IMPORTED.into(), "default".into()]).visibility = Visibility::Internal;
            self.scope
                .members
                .insert(REQUIRED.into(), Symbol::alias(imported));
        } else if self.has_imports && !self.source.typed && !self.has_common_exports() {
            let has_own = self.slot(&[IMPORTED.into()]).members.contains_key(REQUIRED);
            let value = if has_own {
                imported.member(REQUIRED)
            } else {
                imported
            };
            self.scope
                .members
                .insert(REQUIRED.into(), Symbol::alias(value));
            self.scope.format = Format::EsModule;
        } else {
            let value = self.canonical(vec![REQUIRED.into()]);
            let is_compiled = self.source.text.contains("__esModule");
            let is_empty = !self.source.typed && !self.has_common_exports();
            let value = self.slot(&value);
            if is_empty {
                value.open = Some("no export was recognised in it".into());
            }
            let has_default = is_compiled && value.members.contains_key("default");
            let default = if has_default {
                required.clone().member("default")
            } else {
                required.clone()
            };
            self.export("default", default, Span::default());
            self.slot(&[IMPORTED.into()]).inherits.push(required);
        }
        self.lowered.modules.push((self.key, self.scope));
        self.lowered
    }

    fn has_common_exports(&mut self) -> bool {
        let value = self.canonical(vec![REQUIRED.into()]);
        let symbol = self.slot(&value);
        let is_untouched = symbol.members.is_empty()
            && symbol.inherits.is_empty()
            && symbol.declaration.is_empty();
        value != ["exports"] || !is_untouched || symbol.alias.is_some()
    }

    /// What another file, or another package, gives to this one.
    pub(super) fn load(&mut self, specifier: &str, loader: Loader) -> Path {
        let Source {
            release,
            file,
            typed,
            ..
        } = *self.source;
        let path = specifier
            .starts_with('.')
            .then(|| file.parent().join(specifier));
        let Some(target) = path.flatten().and_then(|it| resolve(release, &it, typed)) else {
            return super::loaded(&format!("{AMBIENT}{specifier}"), loader);
        };
        let path = super::loaded(&key(&target), loader);
        self.lowered.imports.push(target);
        path
    }

    /// What `name` means at the statement at hand.
    pub(super) fn named(&self, name: &str) -> Path {
        let depth = self
            .nesting
            .iter()
            .rposition(|(_, names)| names.contains(name));
        let namespaces = self.nesting[..depth.map_or(0, |it| it + 1)].iter();
        self.path(namespaces.map(|(it, _)| it.as_str()).chain([name]))
    }

    pub(super) fn path<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> Path {
        names
            .into_iter()
            .fold(Path::module(&self.key), Path::member)
    }

    /// Where the object that `names` leads to is kept, past this file's own aliases.
    pub(super) fn canonical(&self, mut names: Vec<String>) -> Vec<String> {
        for _ in 0..8 {
            let alias = self.get(&names).and_then(|it| it.alias.as_ref());
            let is_local = |it: &&Path| {
                it.module == self.key && it.steps.iter().all(|it| matches!(it, Step::Member(_)))
            };
            let Some(alias) = alias.filter(is_local) else {
                break;
            };
            let target: Vec<_> = alias.members().map(str::to_owned).collect();
            if self.get(&target).is_none() {
                break;
            }
            names = target;
        }
        names
    }

    pub(super) fn get(&self, names: &[String]) -> Option<&Symbol> {
        names
            .iter()
            .try_fold(&self.scope, |parent, name| parent.members.get(name))
    }

    /// The symbol at `names`, made if it is not there. An alias on the way gains members of its
    /// own, so it becomes something that only inherits from its target.
    pub(super) fn slot(&mut self, names: &[String]) -> &mut Symbol {
        names.iter().fold(&mut self.scope, |parent, name| {
            parent.inherits.extend(parent.alias.take());
            parent.members.entry(name.clone()).or_default()
        })
    }
}
