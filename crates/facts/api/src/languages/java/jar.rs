//! Joins the class files of a jar: nested types, and the overloads that a type inherits.

use std::collections::BTreeMap;

use bumpgate_core::{Files, RepoPath};
use rayon::prelude::*;

use super::class::{self, CONSTRUCTOR, Class, Method, path_of};
use crate::{Kind, Parameter, Passing, Signature, Surface, Symbol};

const THROWABLE: &[&str] = &[
    "addSuppressed",
    "fillInStackTrace",
    "getCause",
    "getLocalizedMessage",
    "getMessage",
    "getStackTrace",
    "getSuppressed",
    "initCause",
    "printStackTrace",
    "setStackTrace",
];

/// The JDK's types whose methods are all known. Any other supertype from outside may have any.
const KNOWN: &[(&str, &[&str])] = &[
    ("java/io/Closeable", &["close"]),
    ("java/io/Flushable", &["flush"]),
    ("java/io/IOException", THROWABLE),
    ("java/io/Serializable", &[]),
    ("java/lang/AutoCloseable", &["close"]),
    ("java/lang/Cloneable", &[]),
    ("java/lang/Comparable", &["compareTo"]),
    (
        "java/lang/Enum",
        &[
            "compareTo",
            "describeConstable",
            "getDeclaringClass",
            "name",
            "ordinal",
        ],
    ),
    ("java/lang/Exception", THROWABLE),
    (
        "java/lang/Iterable",
        &["forEach", "iterator", "spliterator"],
    ),
    ("java/lang/Object", &[]),
    ("java/lang/Record", &[]),
    ("java/lang/Runnable", &["run"]),
    ("java/lang/RuntimeException", THROWABLE),
    ("java/lang/annotation/Annotation", &["annotationType"]),
];

/// Every type has these, so an override that comes or goes changes nothing.
const OF_OBJECT: &[&str] = &["clone", "equals", "finalize", "hashCode", "toString"];

/// A class's hierarchy is cut off here. Real ones have a few dozen types.
const MAX_LINEAGE: usize = 512;

/// By binary name.
type Classes<'j> = BTreeMap<&'j str, Class>;

/// The variants for newer runtimes under `META-INF` must have the same API.
pub(super) fn is_class(file: &RepoPath) -> bool {
    file.extension() == Some("class") && !file.as_str().contains('-')
}

pub(super) fn surface(jar: &dyn Files) -> Surface {
    let is_anonymous = |it: &RepoPath| {
        it.as_str()
            .split('$')
            .skip(1)
            .any(|it| it.starts_with(|c: char| c.is_ascii_digit()))
    };
    let files = jar
        .paths()
        .par_iter()
        .filter(|it| is_class(it) && !is_anonymous(it));
    let classes: Classes<'_> = files
        .map(|file| (file.as_str().trim_end_matches(".class"), read(jar, file)))
        .collect();
    let joined: Vec<_> = classes
        .par_iter()
        .map(|(&name, class)| (name, join(class, &classes)))
        .collect();
    let mut surface = Surface::default();
    // An outer type sorts before the types in it.
    for (name, symbol) in joined {
        let path = path_of(name);
        let names: Vec<_> = path.members().collect();
        let Some((last, outers)) = names.split_last() else {
            surface.modules.insert(path.module, symbol);
            continue;
        };
        let root = surface.modules.get_mut(&path.module);
        let outer = outers
            .iter()
            .fold(root, |outer, name| outer?.members.get_mut(*name));
        outer.map(|it| it.members.insert((*last).to_owned(), symbol));
    }
    if surface.modules.is_empty() {
        surface.open = Some("the jar has no classes, and may get them from another".into());
    }
    surface
}

fn read(jar: &dyn Files, file: &RepoPath) -> Class {
    let bytes = jar.read(file).ok().flatten().unwrap_or_default();
    let mut class =
        bumpgate_source::syntax::parse_class(&bytes, class::read).unwrap_or_else(|error| Class {
            symbol: Symbol {
                open: Some(format!("`{file}` was not read: {error}")),
                ..Symbol::default()
            },
            supertypes: Vec::new(),
            methods: Vec::new(),
        });
    class.symbol = class.symbol.at(file, None);
    class
}

fn known(name: &str) -> Option<&'static [&'static str]> {
    KNOWN.iter().find(|it| it.0 == name).map(|it| it.1)
}

/// The class, then each of its supertypes that the jar holds.
fn lineage<'c>(class: &'c Class, classes: &'c Classes<'_>) -> Vec<&'c Class> {
    let mut lineage = vec![class];
    let mut next = 0;
    while let Some(heir) = lineage
        .get(next)
        .copied()
        .filter(|_| lineage.len() < MAX_LINEAGE)
    {
        for parent in heir.supertypes.iter().filter_map(|it| classes.get(&**it)) {
            if !lineage.iter().any(|seen| std::ptr::eq(*seen, parent)) {
                lineage.push(parent);
            }
        }
        next += 1;
    }
    lineage
}

fn join(class: &Class, classes: &Classes<'_>) -> Symbol {
    let mut symbol = class.symbol.clone();
    let place = symbol.place.clone();
    symbol
        .members
        .values_mut()
        .for_each(|it| it.place.clone_from(&place));
    let supertypes = class.supertypes.iter().filter(|it| known(it).is_none());
    symbol.inherits = supertypes.map(|it| path_of(it)).collect();

    let lineage = lineage(class, classes);
    let outside = || {
        lineage
            .iter()
            .flat_map(|it| &it.supertypes)
            .filter(|it| !classes.contains_key(&***it))
    };
    let is_open = outside().any(|it| known(it).is_none());
    let given: Vec<_> = outside().filter_map(|it| known(it)).flatten().collect();
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for (depth, ancestor) in lineage.iter().enumerate() {
        for method in ancestor
            .methods
            .iter()
            .filter(|it| depth == 0 || it.name != CONSTRUCTOR)
        {
            by_name
                .entry(&*method.name)
                .or_default()
                .push((depth, method));
        }
    }
    for (name, methods) in by_name {
        let (nearest, first) = methods[0];
        // A method that one supertype alone declares is found there.
        let is_inherited = nearest > 0 && methods.iter().all(|it| it.0 == nearest);
        let is_settled = is_inherited && !(first.is_abstract && is_open);
        if is_settled
            || OF_OBJECT.contains(&name)
                && methods.len() <= lineage.len()
                && first.signatures[0].parameters.len() <= usize::from(name == "equals")
        {
            continue;
        }
        let mut member = overloaded(&methods.iter().map(|it| it.1).collect::<Vec<_>>());
        member.place.clone_from(&lineage[nearest].symbol.place);
        if name == CONSTRUCTOR {
            symbol.declaration = format!("{}: {}", symbol.declaration, member.declaration);
            symbol.signatures = member.signatures;
            continue;
        }
        let may_have_more = is_open || given.contains(&&name) || OF_OBJECT.contains(&name);
        member
            .signatures
            .iter_mut()
            .for_each(|it| it.lenient = may_have_more);
        member.is_abstract &= nearest == 0 || !is_open;
        symbol.members.insert(name.to_owned(), member);
    }
    for name in class
        .supertypes
        .iter()
        .filter_map(|it| known(it))
        .flatten()
        .chain(OF_OBJECT)
    {
        symbol.members.entry((*name).to_owned()).or_default();
    }
    if symbol.signatures.is_empty() && symbol.kind == Kind::Type {
        symbol.signatures.push(no_constructor());
    }
    symbol
}

/// One member for all the methods of a name, the nearest first.
fn overloaded<'c>(methods: &[&'c Method]) -> Symbol {
    let parameters = |it: &'c Method| &it.signatures[0].parameters;
    let mut kept = Vec::<&Method>::new();
    for &method in methods {
        if kept.iter().all(|it| parameters(it) != parameters(method)) {
            kept.push(method);
        }
    }
    let declarations: Vec<_> = kept.iter().map(|it| &*it.declaration).collect();
    let mut symbol = Symbol::new(Kind::Function, &declarations.join("; "));
    symbol.signatures = kept.iter().flat_map(|it| it.signatures.clone()).collect();
    if kept.iter().all(|it| it.returns == kept[0].returns) {
        symbol.returns.clone_from(&kept[0].returns);
    }
    // Erasure hides which method overrides which, so any of the same length is taken to.
    let is_implemented = |wanted| {
        methods
            .iter()
            .any(|it| !it.is_abstract && parameters(it).len() == parameters(wanted).len())
    };
    symbol.is_abstract = kept.iter().any(|it| it.is_abstract && !is_implemented(it));
    symbol
}

/// A signature that no call fits.
fn no_constructor() -> Signature {
    let parameter = |name: &str, passing| Parameter {
        name: name.to_owned(),
        passing,
        ..Parameter::default()
    };
    Signature {
        parameters: vec![
            parameter("arguments", Passing::OtherPositions),
            parameter("a visible constructor", Passing::Keyword),
        ],
        ..Signature::default()
    }
}
