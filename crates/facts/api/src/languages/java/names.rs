//! What the simple names of a source file mean: its imports, and the scopes around a point.

use std::collections::{HashMap, HashSet};

use super::Project;
use super::conversion::{self, COMPLETE};
use crate::{Found, Kind, Path, Step};

/// What is known of a type, or of a value.
#[derive(Clone, Debug, Default)]
pub(super) struct Known {
    /// Its way into the package.
    pub path: Option<Path>,
    /// The qualified name of its type, for one that is not the package's.
    pub ty: Option<String>,
}

impl Known {
    pub(super) fn at(path: Path) -> Self {
        Self {
            path: Some(path),
            ty: None,
        }
    }

    pub(super) fn typed(ty: impl Into<String>) -> Self {
        Self {
            path: None,
            ty: Some(ty.into()),
        }
    }

    pub(super) fn instance(mut self) -> Self {
        self.path = self.path.map(Path::instance);
        self
    }
}

#[derive(Default)]
pub(super) struct Scope<'t> {
    pub variables: HashMap<&'t str, Known>,
    /// Nested types and type variables, which hide imported ones.
    pub types: HashSet<&'t str>,
    pub class: Option<Class<'t>>,
}

#[derive(Default)]
pub(super) struct Class<'t> {
    pub methods: HashSet<&'t str>,
    /// The package's types among its supertypes.
    pub bases: Vec<Path>,
    /// Its superclass, if that is the package's.
    pub superclass: Option<Path>,
    /// It has several supertypes, so another may have what one of them lost.
    pub is_mixed: bool,
}

/// A member that a simple name leads to.
pub(super) struct Target {
    pub path: Path,
    pub is_sure: bool,
}

pub(super) struct Names<'t> {
    pub project: &'t Project<'t>,
    pub scopes: Vec<Scope<'t>>,
    /// Single-type imports.
    pub types: HashMap<&'t str, Known>,
    /// The packages and types whose types are all imported, the file's own package included.
    pub wildcards: Vec<String>,
    /// Single static imports. One from another package has no path.
    pub statics: HashMap<&'t str, Vec<Option<Path>>>,
    pub static_wildcards: Vec<Path>,
}

impl<'t> Names<'t> {
    pub(super) fn new(project: &'t Project<'t>) -> Self {
        Self {
            project,
            scopes: vec![Scope::default()],
            types: HashMap::new(),
            wildcards: Vec::new(),
            statics: HashMap::new(),
            static_wildcards: Vec::new(),
        }
    }

    pub(super) fn old(&self, path: &Path) -> Option<Found<'t>> {
        self.project.update.old.lookup(path).found()
    }

    /// The path of a qualified name, if it begins with one of the package's types.
    pub(super) fn qualified(&self, name: &str) -> Option<Path> {
        let mut ends = name
            .match_indices('.')
            .map(|(end, _)| end)
            .chain([name.len()]);
        let end = ends.find(|&end| self.project.update.old.modules.contains_key(&name[..end]))?;
        let members = name[end..].split('.').skip(1);
        Some(members.fold(Path::module(&name[..end]), Path::member))
    }

    pub(super) fn class(&self) -> Option<&Scope<'t>> {
        self.scopes.iter().rfind(|it| it.class.is_some())
    }

    pub(super) fn declare(&mut self, name: &'t str, value: Known) {
        if let Some(scope) = self.scopes.last_mut() {
            scope.variables.insert(name, value);
        }
    }

    pub(super) fn type_named(&self, name: &str) -> Known {
        let is_type = |it: &Path| self.old(it).is_some_and(|it| it.named.kind == Kind::Type);
        for scope in self.scopes.iter().rev() {
            if scope.types.contains(name) {
                return Known::default();
            }
            let bases = scope.class.iter().flat_map(|it| &it.bases);
            if let Some(inherited) = bases.map(|it| it.clone().member(name)).find(is_type) {
                return Known::at(inherited);
            }
        }
        if let Some(imported) = self.types.get(name) {
            return imported.clone();
        }
        if self.project.own_types.contains(name) {
            return Known::default();
        }
        let wildcards = self
            .wildcards
            .iter()
            .filter_map(|it| self.qualified(&format!("{it}.{name}")));
        let mut candidates = wildcards.chain(self.imported(name).map(|it| it.path));
        let implicit = || {
            conversion::implicit(name)
                .map(Known::typed)
                .unwrap_or_default()
        };
        candidates.find(is_type).map_or_else(implicit, Known::at)
    }

    /// The member of one of the class's bases.
    pub(super) fn inherited(&self, class: &Class<'_>, name: &str) -> Option<Target> {
        let mut members = class
            .bases
            .iter()
            .map(|it| it.clone().instance().member(name));
        Some(Target {
            path: members.find(|it| self.old(it).is_some())?,
            is_sure: !class.is_mixed,
        })
    }

    fn imported(&self, name: &str) -> Option<Target> {
        let mut paths = self.statics.get(name).cloned().unwrap_or_else(|| {
            let members = self
                .static_wildcards
                .iter()
                .map(|it| it.clone().member(name));
            members
                .filter(|it| self.old(it).is_some())
                .map(Some)
                .collect()
        });
        let is_sure = paths.len() == 1;
        let path = paths.drain(..).flatten().next()?;
        Some(Target { path, is_sure })
    }

    /// A variable of the file, or else the package's field.
    pub(super) fn variable(&self, name: &str) -> Option<Result<Known, Target>> {
        let is_field = |it: &Target| {
            self.old(&it.path)
                .is_some_and(|it| it.named.kind == Kind::Unknown)
        };
        let mut scopes = self.scopes.iter().rev();
        let near = scopes.find_map(|scope| match scope.variables.get(name) {
            Some(own) => Some(Ok(own.clone())),
            None => self
                .inherited(scope.class.as_ref()?, name)
                .filter(is_field)
                .map(Err),
        });
        near.or_else(|| self.imported(name).filter(is_field).map(Err))
    }

    /// The package's method that a call with no receiver means.
    pub(super) fn method(&self, name: &str) -> Option<Target> {
        for class in self.scopes.iter().rev().filter_map(|it| it.class.as_ref()) {
            if class.methods.contains(name) {
                return None;
            }
            if let Some(inherited) = self.inherited(class, name) {
                return Some(inherited);
            }
        }
        self.imported(name)
    }

    /// A value's type and its supertypes after the update, for [`conversion::suits`].
    pub(super) fn types_of(&self, value: &Known) -> Option<String> {
        let Some(path) = &value.path else {
            return value.ty.clone();
        };
        let new = self.project.update.new;
        let found = new.lookup(path).found().filter(|it| it.instance)?;
        let (mut names, mut is_complete) = (vec![name_of(found)?], true);
        let mut pending: Vec<_> = found.symbol.inherits.iter().collect();
        while let Some(base) = pending.pop() {
            let name = base.joined(".");
            if !names.contains(&name) {
                let known = new.lookup(base).found();
                is_complete &= known.is_some() || name.starts_with("java.");
                pending.extend(known.iter().flat_map(|it| &it.symbol.inherits));
                names.push(name);
            }
        }
        names.extend(is_complete.then(|| COMPLETE.to_owned()));
        Some(names.join(" "))
    }

    /// What a call gives. A result from outside the package is known if both releases agree on it.
    pub(super) fn result(&self, callee: Path) -> Known {
        let update = self.project.update;
        let results = [update.old, update.new].map(|it| it.lookup(&callee).found());
        let mut results = results
            .iter()
            .flatten()
            .flat_map(|it| &it.symbol.signatures)
            .map(|it| &it.result);
        let first = results.next().cloned().flatten();
        let ty = first.filter(|first| results.all(|it| it.as_ref() == Some(first)));
        // Later steps must not answer for this call's arguments a second time.
        let spread = crate::Call {
            spread: true,
            ..crate::Call::default()
        };
        let path = callee.then(Step::Call(spread));
        match self.old(&path) {
            Some(_) => Known::at(path),
            None => Known { path: None, ty },
        }
    }
}

/// The qualified name, from a declaration such as `class a.B: B(int)`.
fn name_of(found: Found<'_>) -> Option<String> {
    let name = found.symbol.declaration.split([' ', ':']).nth(1)?;
    (found.symbol.kind == Kind::Type).then(|| name.to_owned())
}
