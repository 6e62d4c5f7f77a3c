//! The definitions of a crate, and what each path written in it means.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};

use super::attributes::Marks;
use super::shape::{Core, Shape};
use super::syntax::name;
use crate::{Kind, Symbol};

/// A longer chain of re-exports counts as leading out of the crate.
const MAX_DEPTH: usize = 64;
/// Definitions of one name in one scope, each under its `cfg`. Every one is tried with every other.
const MAX_NAMESAKES: usize = 32;

/// An index into [`Tree::definitions`].
pub(super) type Id = usize;
pub(super) const ROOT: Id = 0;

#[derive(Default)]
pub(super) struct Tree {
    pub definitions: Vec<Definition>,
    pub implementations: Vec<Implementation>,
    pub is_2015: bool,
    /// Each word that a macro may turn into an `impl`, and that macro.
    pub macro_words: HashMap<String, String>,
    /// Every word in a macro's definition or arguments.
    pub spoken: HashSet<String>,
    /// Why a part of the crate was not read. It may hold an `impl` of any type.
    pub unread: Option<String>,
    /// Each path is resolved once. An empty entry also ends a cycle.
    resolved: RefCell<HashMap<Written, Vec<Meaning>>>,
    depth: Cell<usize>,
}

#[derive(Default)]
pub(super) struct Definition {
    pub name: String,
    pub symbol: Symbol,
    /// The module that holds a module.
    pub parent: Id,
    /// The items of a module, or the members of a type or trait.
    pub names: BTreeMap<String, Vec<Binding>>,
    pub globs: Vec<Binding>,
    /// What a function returns, a value holds, or a type alias stands for.
    pub ty: Option<Shape<Written>>,
    /// One for each parameter of `symbol`'s signature.
    pub parameters: Vec<Shape<Written>>,
    pub supertraits: Vec<Written>,
}

#[derive(Clone)]
pub(super) struct Binding {
    pub target: Target,
    pub is_public: bool,
    pub marks: Marks,
}

#[derive(Clone)]
pub(super) enum Target {
    Defined(Id),
    Used(Written),
    Crate(String),
}

pub(super) struct Implementation {
    pub of: Written,
    pub interface: Option<Written>,
    /// The `Target` of a `Deref`.
    pub target: Option<Shape<Written>>,
    /// A nameless type that holds the block's items.
    pub block: Id,
}

/// A path, and where it is written.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Written {
    pub module: Id,
    pub segments: Vec<String>,
    /// It starts with `::`, or is a `use` of the 2015 edition.
    pub is_global: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    Defined(Id),
    /// From the crate of this name, or else made by a macro.
    Foreign(String),
}

impl Written {
    pub(super) fn new(module: Id, path: &syn::Path) -> Self {
        Self {
            module,
            segments: path.segments.iter().map(|it| name(&it.ident)).collect(),
            is_global: path.leading_colon.is_some(),
        }
    }

    pub(super) fn last(&self) -> &str {
        self.segments.last().map_or("", String::as_str)
    }
}

impl Definition {
    /// It is in the namespace of types and modules.
    pub(super) fn has_members(&self) -> bool {
        matches!(self.symbol.kind, Kind::Module | Kind::Type)
    }

    pub(super) fn is_alias(&self) -> bool {
        self.symbol.kind == Kind::Type && self.ty.is_some()
    }
}

impl Tree {
    pub(super) fn add(&mut self, definition: Definition) -> Id {
        self.definitions.push(definition);
        self.definitions.len() - 1
    }

    pub(super) fn bind(&mut self, scope: Id, name: String, binding: Binding) {
        let is_unnamed = name == "_";
        let bindings = self.definitions[scope].names.entry(name).or_default();
        if is_unnamed || bindings.len() < MAX_NAMESAKES {
            bindings.push(binding);
        } else {
            self.open(scope, Some("a name in it has too many definitions".into()));
        }
    }

    /// Notes why `scope` may have members that are not listed, if there is a reason.
    pub(super) fn open(&mut self, scope: Id, reason: Option<String>) {
        let open = &mut self.definitions[scope].symbol.open;
        *open = open.take().or(reason);
    }

    pub(super) fn meanings(&self, target: &Target) -> Vec<Meaning> {
        match target {
            Target::Defined(id) => vec![Meaning::Defined(*id)],
            Target::Used(path) => self.resolve(path),
            Target::Crate(name) => vec![Meaning::Foreign(name.clone())],
        }
    }

    /// All that `path` may mean, in any namespace and under any `cfg`.
    pub(super) fn resolve(&self, path: &Written) -> Vec<Meaning> {
        if let Some(known) = self.resolved.borrow().get(path) {
            return known.clone();
        }
        if self.depth.get() > MAX_DEPTH {
            return vec![Meaning::Foreign(String::new())];
        }
        self.resolved.borrow_mut().insert(path.clone(), Vec::new());
        self.depth.update(|it| it + 1);
        let meanings = self.follow(path);
        self.depth.update(|it| it - 1);
        let mut resolved = self.resolved.borrow_mut();
        resolved.insert(path.clone(), meanings.clone());
        meanings
    }

    /// The types and traits among the meanings of `path`, past any type alias.
    pub(super) fn types(&self, path: &Written) -> Vec<Meaning> {
        let (mut types, mut seen) = (Vec::new(), HashSet::new());
        let mut pending = self.resolve(path);
        while let Some(meaning) = pending.pop() {
            match meaning {
                Meaning::Defined(id) if !seen.insert(id) => {}
                Meaning::Defined(id) if self.definitions[id].is_alias() => {
                    let target = self.definitions[id].ty.as_ref().and_then(Shape::bare);
                    let foreign = || vec![Meaning::Foreign(String::new())];
                    pending.extend(target.map_or_else(foreign, |it| self.resolve(it)));
                }
                Meaning::Defined(id) if self.definitions[id].symbol.kind != Kind::Type => {}
                _ => types.push(meaning),
            }
        }
        types
    }

    fn follow(&self, path: &Written) -> Vec<Meaning> {
        let Some((first, rest)) = path.segments.split_first() else {
            return vec![Meaning::Defined(ROOT)];
        };
        let mut meanings = match first.as_str() {
            "crate" => vec![Meaning::Defined(ROOT)],
            "self" | "super" => self.names(path.module, first),
            _ if path.is_global && self.is_2015 => self.names(ROOT, first),
            _ if path.is_global => Vec::new(),
            _ => self.names(path.module, first),
        };
        let mut origin = first;
        for segment in rest {
            meanings.retain(
                |it| !matches!(it, Meaning::Defined(id) if !self.definitions[*id].has_members()),
            );
            if meanings.is_empty() {
                break;
            }
            let members = meanings.into_iter().flat_map(|scope| match scope {
                Meaning::Defined(id) => self.names(id, segment),
                foreign @ Meaning::Foreign(_) => vec![foreign],
            });
            (meanings, origin) = (distinct(members), segment);
        }
        if meanings.is_empty() {
            meanings.push(Meaning::Foreign(origin.clone()));
        }
        meanings
    }

    /// What `name` means inside `scope`. A name that is bound there hides a glob's of its namespace.
    fn names(&self, scope: Id, name: &str) -> Vec<Meaning> {
        match name {
            "self" => return vec![Meaning::Defined(scope)],
            "super" => return vec![Meaning::Defined(self.definitions[scope].parent)],
            _ => {}
        }
        let (mut found, mut scopes, mut next) = (Vec::new(), vec![scope], 0);
        while let Some(definition) = scopes.get(next).map(|&id| &self.definitions[id]) {
            let bindings = definition.names.get(name).into_iter().flatten();
            let mut own = distinct(bindings.flat_map(|it| self.meanings(&it.target)));
            if next > 0 {
                own.retain(|it| !self.hides(scope, name, it));
            }
            // Only a module or a function is likely to share its name with something else.
            let is_final = own.iter().any(|it| match it {
                Meaning::Defined(id) => self.definitions[*id].symbol.kind == Kind::Type,
                Meaning::Foreign(_) => true,
            });
            found.extend(own);
            let globs = definition.globs.iter().filter(|_| !is_final);
            for source in globs.flat_map(|it| self.meanings(&it.target)) {
                if let Meaning::Defined(id) = source
                    && !scopes.contains(&id)
                {
                    scopes.push(id);
                }
            }
            next += 1;
        }
        distinct(found)
    }

    /// Whether `scope` itself always binds `name` in the namespace of what a glob brings.
    pub(super) fn hides(&self, scope: Id, name: &str, globbed: &Meaning) -> bool {
        let namespace = |it: &Meaning| match it {
            Meaning::Defined(id) => Some(self.definitions[*id].has_members()),
            Meaning::Foreign(_) => None,
        };
        let bindings = self.definitions[scope].names.get(name).into_iter();
        let always = bindings.flatten().filter(|it| !it.marks.conditional);
        let mut explicit = always.flat_map(|it| self.meanings(&it.target));
        explicit.any(|it| namespace(&it) == namespace(globbed))
    }
}

impl Shape<Written> {
    /// The core's path, if nothing wraps it.
    pub(super) fn bare(&self) -> Option<&Written> {
        self.named().filter(|_| self.wrappers.is_empty())
    }

    pub(super) fn named(&self) -> Option<&Written> {
        match &self.core {
            Core::Named(path) => Some(path),
            _ => None,
        }
    }
}

fn distinct(meanings: impl IntoIterator<Item = Meaning>) -> Vec<Meaning> {
    let mut kept = Vec::new();
    for meaning in meanings {
        if !kept.contains(&meaning) {
            kept.push(meaning);
        }
    }
    kept
}
