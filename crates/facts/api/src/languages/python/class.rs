//! A class: its bases, members and constructor.

use memchr::memmem;
use ruff_python_ast::helpers::{is_dunder, map_subscript};
use ruff_python_ast::{self as ast, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::function::{self, any_arguments};
use super::namespace::{Lowering, Namespace};
use super::syntax::{self, last_name};
use super::{forward, notice};
use crate::{Kind, Parameter, Passing, Path, Signature, Symbol, Visibility};

/// Bases from the standard library whose public members are all known.
const PLAIN_BASES: &[(&str, &[&str])] = &[
    ("object", &[]),
    ("ABC", &[]),
    ("Generic", &[]),
    ("Protocol", &[]),
    ("Enum", &["name", "value"]),
    ("Exception", &["args", "with_traceback", "add_note"]),
];

/// Decorators that add no public member.
const PLAIN_DECORATORS: &[&str] = &[
    "dataclass",
    "deprecated",
    "final",
    "runtime_checkable",
    "total_ordering",
    "unique",
];

/// A member that a class has when `with` gives the instance itself.
pub(super) const ENTERS_ITSELF: &str = "__enter__";

impl Lowering<'_> {
    pub(super) fn class(&mut self, class: &ast::StmtClassDef, outer: Option<&Path>) -> Symbol {
        let module = || Path::module(self.source.module);
        let path = outer.cloned().unwrap_or_else(module).member(&*class.name);
        let end = class
            .arguments
            .as_ref()
            .map_or(class.name.end(), |it| it.end());
        let head = self.source.of(TextRange::new(class.name.start(), end));
        let mut symbol = self.symbol(Kind::Type, &format!("class {head}"), &class.name);
        let mut body = Namespace {
            class: Some(path.clone()),
            ..Namespace::default()
        };
        self.body(&class.body, &mut body);
        symbol.members = body.members;
        self.fields(class, &mut symbol);
        self.bases(class, &path, &mut symbol);
        self.constructor(class, &mut symbol);
        if let Some(reason) = self.openness(class, &symbol) {
            symbol.open = Some(reason.to_owned());
        }
        if outer.is_none() {
            symbol.fingerprint = function::fingerprint(&class.body, self.source);
        }
        if symbol.deprecated.is_some()
            && let [base] = &symbol.inherits[..]
        {
            symbol.alias = self.forwarded(base, &class.name);
        }

        // Special methods are not used by name, and `object` has many of them anyway.
        let itself = Some(path.instance());
        let mut entries = ["__enter__", "__aenter__"].into_iter();
        let entry = entries.find_map(|it| symbol.members.remove(it));
        let call = symbol.members.remove("__call__");
        symbol.members.retain(|name, _| !is_dunder(name));
        let entry = entry.filter(|it| it.returns == itself);
        symbol
            .members
            .extend(entry.map(|it| (ENTERS_ITSELF.to_owned(), it)));
        symbol
            .members
            .extend(call.map(|it| (Symbol::CALL.to_owned(), it)));
        symbol
    }

    /// What methods assign to `self`, and what `__slots__` lists.
    fn fields(&self, class: &ast::StmtClassDef, symbol: &mut Symbol) {
        let mut add = |name: &str, statement: &Stmt| {
            if let Some(member) = symbol.members.get_mut(name) {
                // An instance may replace a method with something of another signature.
                member.signatures.clear();
                member.is_abstract = false;
                return;
            }
            let mut member = self.value(statement, None, true);
            if name.starts_with('_') {
                member.visibility = Visibility::Internal;
            }
            symbol.members.insert(name.to_owned(), member);
        };
        syntax::each_field(class, &mut add);
        for statement in &class.body {
            if let Stmt::Assign(it) = statement
                && syntax::name(&it.targets[0]) == Some("__slots__")
            {
                let names = syntax::strings(&it.value).unwrap_or_default();
                for name in names {
                    add(name, statement);
                }
            }
        }
    }

    fn bases(&self, class: &ast::StmtClassDef, own: &Path, symbol: &mut Symbol) {
        for base in class.bases().iter().map(map_subscript) {
            let path = self.path(base).filter(|it| it != own);
            let is_standard = path.as_ref().is_some_and(|it| {
                let is_builtin = matches!(last_name(base), "object" | "Exception");
                is_builtin && it.module == self.source.module
                    || matches!(&*it.module, "abc" | "enum" | "typing" | "typing_extensions")
            });
            let plain = PLAIN_BASES.iter().find(|it| it.0 == last_name(base));
            match (plain.filter(|_| is_standard), path) {
                (Some((_, given)), _) => {
                    for &name in *given {
                        symbol.members.entry(name.to_owned()).or_default();
                    }
                }
                (None, Some(path)) => symbol.inherits.push(path),
                (None, None) => symbol.open = Some("one of its bases is computed".into()),
            }
        }
    }

    fn constructor(&self, class: &ast::StmtClassDef, symbol: &mut Symbol) {
        let decorators = || class.decorator_list.iter().map(|it| &it.expression);
        let is_altered = decorators().any(|it| !is_plain(it)) || has_metaclass(class);
        let mut own = ["__init__", "__new__"].into_iter();
        if let Some(own) = own.find_map(|it| symbol.members.get(it)) {
            symbol.signatures.clone_from(&own.signatures);
            symbol
                .signatures
                .iter_mut()
                .for_each(|it| it.lenient |= is_altered);
            symbol.deprecated.clone_from(&own.deprecated);
            symbol.declaration = Symbol::new(
                Kind::Type,
                &format!("{}: {}", symbol.declaration, own.declaration),
            )
            .declaration;
            if forward::forwards(class, self.source) {
                let parameters = symbol
                    .signatures
                    .iter_mut()
                    .flat_map(|it| &mut it.parameters);
                for rest in parameters.filter(|it| it.passing == Passing::OtherKeywords) {
                    rest.ty = Some(forward::FORWARDED.into());
                }
            }
            if own.signatures.is_empty() {
                symbol.signatures.push(any_arguments());
            }
        } else if decorators().any(|it| last_name(it) == "dataclass") {
            let is_simple = class.bases().is_empty() && !is_altered;
            let generated = self.generated(class).filter(|_| is_simple);
            symbol
                .signatures
                .push(generated.unwrap_or_else(any_arguments));
        } else if is_altered || class.bases().len() > 1 || symbol.open.is_some() {
            // The constructor may not be that of the first base.
            symbol.signatures.push(any_arguments());
        }
        if let Some(note) = decorators().find_map(notice::deprecating) {
            symbol.deprecated = Some(note);
        }
    }

    /// The constructor of a dataclass, unless a field is hidden from it or computed.
    fn generated(&self, class: &ast::StmtClassDef) -> Option<Signature> {
        let text = self.source.of(class);
        if text.contains("init=") || text.contains("InitVar") || text.contains("KW_ONLY") {
            return None;
        }
        let fields = class.body.iter().filter_map(Stmt::as_ann_assign_stmt);
        let fields = fields.filter(|it| !self.source.of(&*it.annotation).contains("ClassVar"));
        let parameters = fields.map(|it| {
            Some(Parameter {
                name: syntax::name(&it.target)?.to_owned(),
                passing: Passing::Either,
                optional: it.value.is_some(),
                default: it.value.as_deref().and_then(function::literal),
                ..Parameter::default()
            })
        });
        Some(Signature {
            parameters: parameters.collect::<Option<_>>()?,
            lenient: class.body.iter().any(Stmt::is_if_stmt),
            ..Signature::default()
        })
    }

    fn openness(&self, class: &ast::StmtClassDef, symbol: &Symbol) -> Option<&'static str> {
        let text = self.source.of(class).as_bytes();
        let has = |name| symbol.members.contains_key(name);
        let is_stub = self.file.extension() == Some("pyi");
        let setters = ["setattr", "__dict__", "vars(", "locals()"];
        Some(if has("__getattr__") || has("__getattribute__") {
            "its class has a `__getattr__`"
        } else if has_metaclass(class) {
            "its class has a metaclass"
        } else if class
            .decorator_list
            .iter()
            .any(|it| !is_plain(&it.expression))
        {
            "a decorator may add to its class"
        } else if setters
            .iter()
            .any(|it| memmem::find(text, it.as_bytes()).is_some())
        {
            "its class sets attributes by computed names"
        } else if is_stub {
            "only a stub describes its class"
        } else {
            return None;
        })
    }
}

fn is_plain(decorator: &ast::Expr) -> bool {
    PLAIN_DECORATORS.contains(&last_name(decorator))
}

fn has_metaclass(class: &ast::StmtClassDef) -> bool {
    let mut keywords = class.keywords().iter();
    keywords.any(|it| it.arg.as_deref() == Some("metaclass") && last_name(&it.value) != "ABCMeta")
}
