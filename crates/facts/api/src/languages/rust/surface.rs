//! Turns a crate's definitions into a surface in which every name is resolved.
//!
//! Each module and type is a private root, keyed by its number. Their public names are aliases.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::attributes::{is_listed, may_define};
use super::members::TRAIT;
use super::shape::{self, Core, Shape};
use super::tree::{Binding, Id, Implementation, Meaning, ROOT, Tree, Written};
use super::{ANY_TRAIT, MACRO_WORDS};
use crate::{Kind, Path, Surface, Symbol, Visibility};

/// The standard traits that provide many methods which an `impl` does not list.
const RICH_TRAITS: &str =
    "BufRead DoubleEndedIterator ExactSizeIterator Hasher Iterator Read Seek Write";

pub(super) fn of(tree: &Tree, library: &str) -> Surface {
    let mut exporter = Exporter::new(tree);
    let root = Symbol::alias(key(ROOT));
    let mut modules = BTreeMap::from([(library.to_owned(), root)]);
    let mut any_trait = Symbol::new(Kind::Module, "");
    any_trait.visibility = Visibility::Internal;
    any_trait.open.clone_from(&exporter.tree.unread);
    exporter.link(ROOT);
    while let Some(id) = exporter.pending.pop() {
        let symbol = exporter.scope(id);
        if symbol.declaration.starts_with(TRAIT) {
            any_trait.inherits.push(key(id));
        }
        modules.insert(key(id).module, symbol);
    }
    modules.insert(format!("{library}{ANY_TRAIT}"), any_trait);
    let words = Symbol {
        visibility: Visibility::Private,
        members: (tree.spoken.iter().map(|it| (it.clone(), Symbol::default()))).collect(),
        ..Symbol::default()
    };
    modules.insert(MACRO_WORDS.into(), words);
    Surface {
        modules,
        open: None,
    }
}

fn key(id: Id) -> Path {
    Path::module(format!("#{id}"))
}

/// One meaning of a public name, and how the name comes to be there.
#[derive(Clone)]
struct Export {
    meaning: Meaning,
    features: Vec<String>,
    hidden: bool,
}

type Exports = BTreeMap<String, Vec<Export>>;

struct Exporter<'t> {
    tree: &'t Tree,
    /// The `impl` blocks of each type.
    blocks: HashMap<Id, Vec<&'t Implementation>>,
    /// The crates of which this one offers something as its own.
    relayed: HashSet<String>,
    linked: HashSet<Id>,
    pending: Vec<Id>,
}

impl<'t> Exporter<'t> {
    fn new(tree: &'t Tree) -> Self {
        let mut by_name = HashMap::<&str, Vec<Id>>::new();
        let mut relayed = HashSet::new();
        for (id, definition) in tree.definitions.iter().enumerate() {
            if definition.symbol.kind == Kind::Type {
                by_name.entry(&definition.name).or_default().push(id);
            }
            let bindings = definition.names.values().flatten().chain(&definition.globs);
            let public = bindings.filter(|it| it.is_public && !it.marks.hidden);
            for meaning in public.flat_map(|it| tree.meanings(&it.target)) {
                if let Meaning::Foreign(name) = meaning {
                    relayed.insert(name);
                }
            }
        }
        let mut blocks = HashMap::<_, Vec<_>>::new();
        for block in &tree.implementations {
            let mut owners = defined(&tree.types(&block.of));
            // An inherent `impl` is always of a type of this crate, even if its path was lost.
            if owners.is_empty() && block.interface.is_none() {
                owners.extend(by_name.get(block.of.last()).into_iter().flatten());
            }
            for owner in owners {
                blocks.entry(owner).or_default().push(block);
            }
        }
        Self {
            tree,
            blocks,
            relayed,
            linked: HashSet::new(),
            pending: Vec::new(),
        }
    }

    /// The path of a module or type, which is then exported too.
    fn link(&mut self, id: Id) -> Path {
        if self.linked.insert(id) {
            self.pending.push(id);
        }
        key(id)
    }

    /// The one type of this crate that `path` means.
    fn type_of(&self, path: Option<&Written>) -> Option<Id> {
        match self.tree.types(path?)[..] {
            [Meaning::Defined(id)] => Some(id),
            _ => None,
        }
    }

    fn scope(&mut self, id: Id) -> Symbol {
        let tree = self.tree;
        let definition = &tree.definitions[id];
        let mut symbol = self.own(id);
        symbol.visibility = Visibility::Private;
        let mut exports = self.exports(id, &mut symbol.open, &mut HashSet::new());
        if definition.symbol.kind == Kind::Type {
            let expander = tree.macro_words.get(&definition.name);
            let unlisted = expander.map(|it| may_define(it)).or(tree.unread.clone());
            let mut supertraits = definition.supertraits.iter();
            let inherited = supertraits.find_map(|it| self.provides_more(it));
            symbol.open = symbol.open.or(unlisted).or(inherited);
        }
        let mut own_traits = HashSet::new();
        for block in self.blocks.get(&id).cloned().unwrap_or_default() {
            if let Some(interface) = &block.interface {
                if own_traits.contains(interface) {
                    continue;
                }
                symbol.open = symbol.open.or_else(|| self.provides_more(interface));
                let own = defined(&tree.types(interface));
                symbol.inherits.extend(own.iter().map(|&it| self.link(it)));
                if !own.is_empty() {
                    own_traits.insert(interface);
                    continue;
                }
                if let Some(target) = block
                    .target
                    .as_ref()
                    .filter(|_| interface.last() == "Deref")
                {
                    match self.type_of(target.bare()) {
                        Some(target) => symbol.inherits.push(self.link(target)),
                        None => symbol.open = Some("its `Deref` target may have it".into()),
                    }
                }
            }
            for (name, members) in self.exports(block.block, &mut symbol.open, &mut HashSet::new())
            {
                let hidden = block.interface.is_some();
                let members = members.into_iter().map(|it| Export {
                    hidden: hidden || it.hidden,
                    ..it
                });
                exports.entry(name).or_default().extend(members);
            }
        }
        symbol.members = self.members(exports);
        // A derive behind a feature often has the name of a trait that is always there, unseen.
        for (name, member) in symbol.members.iter_mut().filter(|_| symbol.open.is_some()) {
            if member.alias.is_none()
                && (member.kind == Kind::Unknown || tree.spoken.contains(name))
            {
                member.features.clear();
            }
        }
        symbol
    }

    /// Why a trait of another crate may give methods that no `impl` here lists.
    fn provides_more(&self, interface: &Written) -> Option<String> {
        let is_rich = |it: &Meaning| match it {
            Meaning::Defined(_) => false,
            Meaning::Foreign(from) => {
                is_listed(RICH_TRAITS, interface.last())
                    || (self.relayed.contains(from) && !is_listed("std core alloc", from))
            }
        };
        let is_rich = self.tree.types(interface).iter().any(is_rich);
        is_rich.then(|| format!("the trait `{}` may provide it", interface.last()))
    }

    /// The public names of `scope`, with those of its globs.
    fn exports(&self, scope: Id, open: &mut Option<String>, seen: &mut HashSet<Id>) -> Exports {
        let (tree, mut exports) = (self.tree, Exports::new());
        let definition = &tree.definitions[scope];
        if !seen.insert(scope) {
            return exports;
        }
        *open = open.take().or(definition.symbol.open.clone());
        let through = |binding: &Binding, mut export: Export| {
            export.features.extend_from_slice(&binding.marks.features);
            export.hidden |= binding.marks.hidden;
            export
        };
        for (name, bindings) in &definition.names {
            for binding in bindings.iter().filter(|it| it.is_public) {
                let meanings = tree.meanings(&binding.target).into_iter();
                let (features, hidden) = (Vec::new(), false);
                let all = meanings.map(|meaning| Export {
                    meaning,
                    features: features.clone(),
                    hidden,
                });
                let entry = exports.entry(name.clone()).or_default();
                entry.extend(all.map(|it| through(binding, it)));
            }
        }
        for glob in definition.globs.iter().filter(|it| it.is_public) {
            for source in tree.meanings(&glob.target) {
                let source = match source {
                    Meaning::Defined(id)
                        if !tree.definitions[id].is_alias() && seen.len() < MAX_GLOBS =>
                    {
                        id
                    }
                    Meaning::Defined(_) => {
                        *open = Some("it may come from a glob that was not followed".into());
                        continue;
                    }
                    Meaning::Foreign(name) => {
                        *open = Some(format!("it may be re-exported from `{name}`"));
                        continue;
                    }
                };
                for (name, mut globbed) in self.exports(source, open, seen) {
                    globbed.retain(|it| !tree.hides(scope, &name, &it.meaning));
                    let globbed = globbed.into_iter().map(|it| through(glob, it));
                    exports.entry(name).or_default().extend(globbed);
                }
            }
        }
        exports
    }

    fn members(&mut self, exports: Exports) -> BTreeMap<String, Symbol> {
        let members = exports.into_iter().filter_map(|(name, exports)| {
            let mut features = exports.first()?.features.clone();
            features.retain(|feature| exports.iter().all(|it| it.features.contains(feature)));
            let mut meanings: Vec<_> = exports.iter().map(|it| &it.meaning).collect();
            meanings.dedup();
            let mut symbol = match meanings[..] {
                [only] => self.named(&name, only),
                _ => self.merged(&name, &meanings),
            };
            symbol.features = features;
            if exports.iter().all(|it| it.hidden) {
                symbol.visibility = Visibility::Internal;
            }
            Some((name, symbol))
        });
        members.collect()
    }

    fn named(&mut self, name: &str, meaning: &Meaning) -> Symbol {
        let id = match meaning {
            Meaning::Defined(id) => *id,
            Meaning::Foreign(from) => {
                return Symbol::new(Kind::Unknown, &format!("pub use {from}::…::{name}"));
            }
        };
        let definition = &self.tree.definitions[id];
        if definition.has_members() && !definition.is_alias() {
            return Symbol::alias(self.link(id));
        }
        let mut symbol = self.own(id);
        let ty = definition.ty.as_ref();
        let target = self
            .type_of(ty.and_then(Shape::bare))
            .map(|it| self.link(it));
        match (symbol.kind, target) {
            (Kind::Function, _) => {}
            // A variant with fields.
            (Kind::Value, _) if !definition.names.is_empty() => {
                let fields = self.exports(id, &mut None, &mut HashSet::new());
                symbol.members = self.members(fields);
            }
            (Kind::Value, Some(target)) => symbol.alias = Some(target.instance()),
            (Kind::Type, Some(target)) => symbol.alias = Some(target),
            _ => symbol.kind = Kind::Unknown,
        }
        symbol
    }

    /// One symbol for a name that is in two namespaces, or differs by `cfg` or by generics.
    fn merged(&mut self, name: &str, meanings: &[&Meaning]) -> Symbol {
        let mut parts: Vec<_> = meanings
            .iter()
            .map(|it| (self.named(name, it), *it))
            .collect();
        parts.sort_by_key(|(it, _)| it.kind != Kind::Function);
        let own = |meaning: &Meaning| match meaning {
            Meaning::Defined(id) => Some(&self.tree.definitions[*id].symbol),
            Meaning::Foreign(_) => None,
        };
        let shown = own(parts[0].1).unwrap_or(&parts[0].0);
        let mut merged = Symbol::new(shown.kind, &shown.declaration);
        merged.place.clone_from(&shown.place);
        if parts.iter().any(|(_, it)| own(it).is_none()) {
            merged.kind = Kind::Unknown;
            return merged;
        }
        let all_deprecated = parts
            .iter()
            .all(|(_, it)| own(it).is_some_and(|it| it.deprecated.is_some()));
        let functions = || {
            parts
                .iter()
                .map(|(it, _)| it)
                .filter(|it| it.kind == Kind::Function)
        };
        if all_deprecated || functions().count() == 1 {
            merged.deprecated.clone_from(&shown.deprecated);
        }
        if functions().all(|it| it.returns == parts[0].0.returns) {
            merged.returns.clone_from(&parts[0].0.returns);
        }
        merged.signatures = functions().flat_map(|it| it.signatures.clone()).collect();
        for (part, _) in parts {
            match part.alias {
                Some(alias) => merged.inherits.push(alias),
                None if part.kind == Kind::Function => {}
                None => merged.open = Some("it has several definitions".into()),
            }
        }
        merged
    }

    /// A definition's own symbol, with the types of its parameters and its result.
    fn own(&mut self, id: Id) -> Symbol {
        let definition = &self.tree.definitions[id];
        let mut symbol = definition.symbol.clone();
        if let Some(signature) = symbol.signatures.first_mut() {
            for (parameter, shape) in signature.parameters.iter_mut().zip(&definition.parameters) {
                parameter.ty = Some(self.text(shape));
            }
            let result = definition.ty.as_ref();
            signature.result = result.map(|it| self.text(it));
            let returns = self.type_of(result.and_then(Shape::named));
            symbol.returns = returns.map(|it| self.link(it).instance());
        }
        symbol
    }

    /// Such as `Result<Version>`. Only a primitive or a concrete type of this crate is named.
    fn text(&self, shape: &Shape<Written>) -> String {
        let core = match &shape.core {
            Core::Unit => "()",
            Core::Named(path) => match self
                .type_of(Some(path))
                .map(|it| &self.tree.definitions[it])
            {
                Some(own) if !own.symbol.declaration.starts_with(TRAIT) => &own.name,
                None if path.segments.len() == 1 && shape::is_primitive(path.last()) => path.last(),
                _ => shape::UNKNOWN,
            },
            Core::Unknown => shape::UNKNOWN,
        };
        let wrappers = shape.wrappers.iter().rev();
        wrappers.fold(core.to_owned(), |inner, it| format!("{it}<{inner}>"))
    }
}

/// Bounds the modules that one chain of globs reaches, and so the depth of the walk.
const MAX_GLOBS: usize = 1_000;

fn defined(meanings: &[Meaning]) -> Vec<Id> {
    let ids = meanings.iter().filter_map(|it| match it {
        Meaning::Defined(id) => Some(*id),
        Meaning::Foreign(_) => None,
    });
    ids.collect()
}
