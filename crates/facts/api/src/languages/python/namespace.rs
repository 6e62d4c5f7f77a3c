//! The names that the body of a module or a class binds.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use bumpgate_core::RepoPath;
use memchr::memmem;
use ruff_python_ast::helpers::map_subscript;
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::Ranged;

use super::syntax::{self, Source, last_name};
use super::{notice, shim};
use crate::{Call, Kind, Path, Symbol, Visibility};

pub(super) struct Module {
    pub symbol: Symbol,
    /// `__all__`, if all of it is written out.
    pub all: Option<Vec<String>>,
    /// The modules that it imports `*` from.
    pub stars: Vec<String>,
}

impl Module {
    pub(super) fn new(name: &str) -> Self {
        Self {
            symbol: Symbol::new(Kind::Module, &format!("module {name}")),
            all: None,
            stars: Vec::new(),
        }
    }
}

pub(super) type Members = BTreeMap<String, Symbol>;

/// What the definitions of one module are read against.
pub(super) struct Lowering<'s> {
    pub source: &'s Source<'s>,
    pub file: &'s RepoPath,
    /// What the module's names were imported as, so far.
    imports: BTreeMap<String, Path>,
    stars: Vec<String>,
}

/// A body that is being read.
#[derive(Default)]
pub(super) struct Namespace {
    pub members: Members,
    /// The class that it is the body of.
    pub class: Option<Path>,
    /// The statement at hand may not run.
    pub conditional: bool,
}

pub(super) fn lower(body: &[Stmt], source: &Source<'_>, file: &RepoPath) -> Module {
    let mut lowering = Lowering {
        source,
        file,
        imports: BTreeMap::new(),
        stars: Vec::new(),
    };
    let mut namespace = Namespace::default();
    lowering.body(body, &mut namespace);
    let mut module = Module::new(source.module);
    module.stars = lowering.stars;
    module.symbol.members = namespace.members;
    module.symbol.deprecated = notice::warning(body);
    module.symbol.throws = body.iter().find_map(notice::raised);
    shim::complete(&mut module.symbol, body, source);
    let (listed, is_whole) = all(body, source);
    for name in &listed {
        if let Some(member) = module.symbol.members.get_mut(name) {
            member.visibility = Visibility::Public;
        } else if module.symbol.open.is_some() && module.stars.is_empty() {
            module
                .symbol
                .members
                .insert(name.clone(), Symbol::default());
        }
    }
    module.all = is_whole.then_some(listed);
    module
}

/// The names that are written into `__all__`, and whether nothing else touches it.
fn all(body: &[Stmt], source: &Source<'_>) -> (Vec<String>, bool) {
    let mentions = memmem::find_iter(source.text.as_bytes(), "__all__").count();
    let (mut listed, mut understood) = (Vec::new(), 0);
    syntax::each_statement(body, &mut |statement| {
        let (target, value) = match statement {
            Stmt::Assign(it) => (&it.targets[0], Some(&*it.value)),
            Stmt::AugAssign(it) => (&*it.target, Some(&*it.value)),
            Stmt::AnnAssign(it) => (&*it.target, it.value.as_deref()),
            _ => return,
        };
        if syntax::name(target) == Some("__all__")
            && let Some(names) = value.and_then(syntax::strings)
        {
            listed.extend(names.into_iter().map(str::to_owned));
            understood += 1;
        }
    });
    let is_whole = understood == mentions && !listed.is_empty();
    (listed, is_whole)
}

impl Lowering<'_> {
    pub(super) fn body(&mut self, body: &[Stmt], into: &mut Namespace) {
        for statement in body {
            self.statement(statement, into);
            let around = std::mem::replace(&mut into.conditional, true);
            for block in syntax::blocks(statement) {
                self.body(block, into);
            }
            into.conditional = around;
        }
    }

    fn statement(&mut self, statement: &Stmt, into: &mut Namespace) {
        match statement {
            Stmt::FunctionDef(it) => self.define_function(it, into),
            Stmt::ClassDef(it) => {
                let class = self.class(it, into.class.as_ref());
                self.bind(&it.name, class, into);
            }
            Stmt::Import(it) => {
                for alias in &it.names {
                    let (name, module) = match &alias.asname {
                        Some(name) => (name.as_str(), alias.name.as_str()),
                        None => (syntax::top_of(&alias.name), syntax::top_of(&alias.name)),
                    };
                    self.import(name, Path::module(module), alias, into);
                }
            }
            Stmt::ImportFrom(it) => {
                let from = self.source.imported(it);
                for alias in &it.names {
                    if alias.name.as_str() == "*" {
                        self.stars.push(from.clone());
                    } else {
                        let name = alias.asname.as_ref().unwrap_or(&alias.name);
                        self.import(name, Path::module(&from).member(&*alias.name), alias, into);
                    }
                }
            }
            Stmt::Delete(it) if !into.conditional => {
                // What was defined in terms of the name still needs it.
                for name in it.targets.iter().filter_map(syntax::name) {
                    if let Some(member) = into.members.get_mut(name) {
                        member.visibility = Visibility::Internal;
                    }
                }
            }
            _ => syntax::each_target(statement, &mut |it| self.assign(it, statement, into)),
        }
    }

    fn import(&mut self, name: &str, path: Path, at: &ast::Alias, into: &mut Namespace) {
        let declaration = match path.members().next() {
            Some(member) => format!("from {} import {member}", path.module),
            None => format!("import {}", path.module),
        };
        let is_own = syntax::top_of(&path.module) == syntax::top_of(self.source.module);
        let is_offered = self.source.is_package && is_own || at.asname.as_ref() == Some(&at.name);
        let mut symbol = Symbol::alias(path).at(self.file, self.source.line(at));
        symbol.declaration = declaration;
        if !is_offered {
            symbol.visibility = Visibility::Internal;
        }
        self.bind(name, symbol, into);
        if into.class.is_none()
            && let Some(path) = into.members.get(name).and_then(|it| it.alias.clone())
        {
            self.imports.insert(name.to_owned(), path);
        }
    }

    fn assign(&mut self, target: &Expr, statement: &Stmt, into: &mut Namespace) {
        match target {
            Expr::Name(name) => {
                let whole = match statement {
                    Stmt::Assign(it) if it.targets.iter().all(Expr::is_name_expr) => {
                        Some(&it.value)
                    }
                    Stmt::AnnAssign(it) => it.value.as_ref(),
                    _ => None,
                };
                let is_bound = into.members.contains_key(name.id.as_str());
                let is_fallback =
                    into.conditional && whole.is_some_and(|it| it.is_none_literal_expr());
                if is_bound && is_fallback {
                    return;
                }
                let sibling = whole.and_then(|it| into.members.get(syntax::name(it)?));
                let symbol = match sibling.filter(|_| into.class.is_some()) {
                    Some(sibling) => sibling.clone(),
                    None => self.value(statement, whole.map(|it| &**it), into.class.is_some()),
                };
                self.bind(&name.id, symbol, into);
            }
            // `Class.name = …` after the class.
            Expr::Attribute(it) => {
                if let Some(owner) = syntax::name(&it.value).and_then(|it| into.members.get_mut(it))
                {
                    let member = self.value(statement, None, true);
                    owner.members.insert(it.attr.to_string(), member);
                }
            }
            _ => {}
        }
    }

    /// What an assignment makes. In a class that may be a descriptor, which reads as anything.
    pub(super) fn value(&self, statement: &Stmt, value: Option<&Expr>, in_class: bool) -> Symbol {
        let declared = match statement {
            Stmt::AnnAssign(it) if last_name(&it.annotation) != "TypeAlias" => Some(&it.annotation),
            _ => None,
        };
        let alias = match (declared, value) {
            (Some(annotation), _) => self.instance(annotation),
            (None, _) if in_class => None,
            (None, Some(Expr::Call(it))) => self.path(&it.func).map(|it| it.call(Call::default())),
            (None, value) => value.and_then(|it| self.path(it)),
        };
        let first_line = self.source.of(statement).lines().next();
        Symbol {
            alias,
            ..self.symbol(Kind::Unknown, first_line.unwrap_or_default(), statement)
        }
    }

    pub(super) fn symbol(&self, kind: Kind, declaration: &str, at: impl Ranged) -> Symbol {
        Symbol::new(kind, declaration).at(self.file, self.source.line(at))
    }

    pub(super) fn bind(&mut self, name: &str, mut symbol: Symbol, into: &mut Namespace) {
        if name.starts_with('_') {
            symbol.visibility = Visibility::Internal;
        }
        if into.class.is_none() {
            self.imports.remove(name);
        }
        match into.members.entry(name.to_owned()) {
            Entry::Vacant(entry) => drop(entry.insert(symbol)),
            Entry::Occupied(mut entry) if into.conditional => either(entry.get_mut(), symbol),
            Entry::Occupied(mut entry) => drop(entry.insert(symbol)),
        }
    }

    /// What a dotted name means at this point of the module.
    pub(super) fn path(&self, expression: &Expr) -> Option<Path> {
        match expression {
            Expr::Name(it) => Some(self.global(&it.id)),
            Expr::Attribute(it) => Some(self.path(&it.value)?.member(&*it.attr)),
            _ => None,
        }
    }

    pub(super) fn global(&self, name: &str) -> Path {
        let own = || Path::module(self.source.module).member(name);
        self.imports.get(name).cloned().unwrap_or_else(own)
    }

    /// A value of the type that `annotation` names.
    pub(super) fn instance(&self, annotation: &Expr) -> Option<Path> {
        let named = map_subscript(syntax::annotated(annotation)?);
        let path = match syntax::string(named) {
            Some(text) => {
                let mut names = text.split('[').next()?.split('.');
                let first = self.global(names.next()?);
                names.fold(first, Path::member)
            }
            None => self.path(named)?,
        };
        Some(path.instance())
    }
}

/// Keeps of two definitions, one of which will run, only what is true of both.
fn either(first: &mut Symbol, second: Symbol) {
    if first.alias.is_some() && first.alias == second.alias {
        return;
    }
    if first.kind == Kind::Function && second.kind == Kind::Function {
        first.signatures.extend(second.signatures);
        first
            .returns
            .take_if(|it| Some(&*it) != second.returns.as_ref());
        first.deprecated.take_if(|_| second.deprecated.is_none());
        return;
    }
    *first = Symbol {
        visibility: first.visibility,
        declaration: std::mem::take(&mut first.declaration),
        place: first.place.take(),
        ..Symbol::default()
    };
}
