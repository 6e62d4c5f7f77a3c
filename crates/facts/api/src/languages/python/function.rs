//! A function or method: its signature, its result and what its decorators do to them.

use std::hash::{DefaultHasher, Hash, Hasher};

use ruff_python_ast::helpers::body_without_leading_docstring;
use ruff_python_ast::{self as ast, Expr, Number, Stmt, UnaryOp};
use ruff_text_size::{Ranged, TextRange};

use super::namespace::{Lowering, Namespace};
use super::notice;
use super::syntax::{self, Source, last_name};
use crate::{Call, Kind, Parameter, Passing, Path, Signature};

/// Decorators after which a function takes and gives what it did.
const TRANSPARENT: &[&str] = &[
    "abstractmethod",
    "cache",
    "classmethod",
    "deprecated",
    "final",
    "lru_cache",
    "no_type_check",
    "overload",
    "override",
    "staticmethod",
];

/// Shorter bodies are too often alike to tell functions apart.
const MIN_FINGERPRINT_BYTES: usize = 40;

impl Lowering<'_> {
    pub(super) fn define_function(&mut self, def: &ast::StmtFunctionDef, into: &mut Namespace) {
        let decorators = || def.decorator_list.iter().map(|it| &it.expression);
        let has = |name| decorators().any(|it| last_name(it) == name);
        let is_stub = self.file.extension() == Some("pyi");
        if has("setter") || has("deleter") {
            return;
        }
        let end = def
            .returns
            .as_ref()
            .map_or(def.parameters.end(), |it| it.end());
        let head = self.source.of(TextRange::new(def.name.start(), end));
        let prefix = if def.is_async { "async " } else { "" };
        let mut symbol = self.symbol(Kind::Function, &format!("{prefix}def {head}"), &def.name);
        let body = body_without_leading_docstring(&def.body);
        symbol.is_abstract = has("abstractmethod");
        symbol.deprecated = decorators().find_map(notice::deprecating);
        symbol.deprecated = symbol.deprecated.or_else(|| notice::warning(body));
        if let ([only], false) = (body, into.conditional) {
            symbol.throws = notice::retirement(only);
        }
        let result = self.result(def, into.class.as_ref());
        let is_altered = decorators().any(|it| !TRANSPARENT.contains(&last_name(it)));
        if decorators().any(|it| last_name(it).to_lowercase().contains("property")) {
            symbol.kind = Kind::Unknown;
            symbol.alias = result;
        } else {
            let receiver = match into.class {
                Some(_) if has("classmethod") => Receiver::Class,
                Some(_) if !has("staticmethod") => Receiver::Instance,
                _ => Receiver::None,
            };
            let mut signature = signature(&def.parameters, receiver, body);
            signature.lenient = is_stub || decorators().any(may_change_arguments);
            notice::mark_parameters(def, &mut signature);
            symbol.signatures.push(signature);
            if is_altered {
                symbol.open = Some("a decorator may add to its function".into());
            } else {
                symbol.returns = result;
            }
        }
        if into.class.is_none() {
            symbol.fingerprint = fingerprint(body, self.source);
            if let (Some(_), Some(Stmt::Return(last))) = (&symbol.deprecated, body.last())
                && let Some(Expr::Call(call)) = last.value.as_deref()
            {
                symbol.alias = self
                    .path(&call.func)
                    .and_then(|it| self.forwarded(&it, &def.name));
            }
        }
        // Overloads add up, and the implementation that follows them replaces them all.
        let around = into.conditional;
        into.conditional |= has("overload");
        self.bind(&def.name, symbol, into);
        into.conditional = around;
    }

    /// `target`, if it is another package's symbol of the same name.
    pub(super) fn forwarded(&self, target: &Path, name: &str) -> Option<Path> {
        let is_outside = syntax::top_of(&target.module) != syntax::top_of(self.source.module);
        (is_outside && target.members().next_back() == Some(name)).then(|| target.clone())
    }

    /// By the annotation, or else by a single `return`.
    fn result(&self, def: &ast::StmtFunctionDef, class: Option<&Path>) -> Option<Path> {
        let itself = || class.cloned().map(Path::instance);
        let returned = def.body.last()?.as_return_stmt();
        let returned = returned.and_then(|it| it.value.as_deref());
        let is_only = || self.source.of(def).matches("return ").count() == 1;
        match (def.returns.as_deref(), returned) {
            (Some(annotation), _) if last_name(annotation) == "Self" => itself(),
            (_, Some(Expr::Name(it))) if it.id == "self" && is_only() => itself(),
            (Some(annotation), _) => self.instance(annotation),
            (None, Some(Expr::Call(it))) => {
                let name = syntax::name(&it.func)?;
                let is_type =
                    name.starts_with(char::is_uppercase) && !def.parameters.includes(name);
                (is_type && is_only()).then(|| self.global(name).call(Call::default()))
            }
            _ => None,
        }
    }
}

fn may_change_arguments(decorator: &Expr) -> bool {
    let name = last_name(decorator);
    !TRANSPARENT.contains(&name) && !matches!(name, "contextmanager" | "asynccontextmanager")
}

#[derive(Clone, Copy, PartialEq)]
enum Receiver {
    None,
    Instance,
    /// It is always filled, however the method is reached.
    Class,
}

fn signature(parameters: &ast::Parameters, receiver: Receiver, body: &[Stmt]) -> Signature {
    let named = |it: &ast::ParameterWithDefault, passing| Parameter {
        name: it.name().to_string(),
        passing,
        optional: it.default.is_some(),
        default: it.default().and_then(|default| match default {
            Expr::NoneLiteral(_) => in_place_of_none(it.name(), body),
            _ => literal(default),
        }),
        ..Parameter::default()
    };
    let mut all = Vec::with_capacity(parameters.len());
    all.extend(
        parameters
            .posonlyargs
            .iter()
            .map(|it| named(it, Passing::Position)),
    );
    all.extend(parameters.args.iter().map(|it| named(it, Passing::Either)));
    match (receiver, all.first_mut()) {
        (Receiver::Instance, Some(first)) => first.passing = Passing::Receiver,
        (Receiver::Class, Some(_)) => drop(all.remove(0)),
        _ => {}
    }
    all.extend(
        parameters
            .vararg
            .iter()
            .map(|it| rest(&it.name, Passing::OtherPositions)),
    );
    all.extend(
        parameters
            .kwonlyargs
            .iter()
            .map(|it| named(it, Passing::Keyword)),
    );
    all.extend(
        parameters
            .kwarg
            .iter()
            .map(|it| rest(&it.name, Passing::OtherKeywords)),
    );
    Signature {
        parameters: all,
        ..Signature::default()
    }
}

fn rest(name: &str, passing: Passing) -> Parameter {
    Parameter {
        name: name.to_owned(),
        passing,
        optional: true,
        ..Parameter::default()
    }
}

pub(super) fn any_arguments() -> Signature {
    Signature {
        parameters: vec![
            rest("args", Passing::OtherPositions),
            rest("kwargs", Passing::OtherKeywords),
        ],
        ..Signature::default()
    }
}

/// `None` only says "not given". The real default is in `if name is None: name = …`.
fn in_place_of_none(name: &str, body: &[Stmt]) -> Option<String> {
    let mut tests = body.iter().filter_map(Stmt::as_if_stmt);
    let unset = tests.find(|it| {
        it.test.as_compare_expr().is_some_and(|it| {
            syntax::name(&it.left) == Some(name)
                && *it.ops == [ast::CmpOp::Is]
                && it.comparators[0].is_none_literal_expr()
        })
    })?;
    let mut assignments = unset.body.iter().filter_map(Stmt::as_assign_stmt);
    let value = &assignments
        .find(|it| syntax::name(&it.targets[0]) == Some(name))?
        .value;
    let is_class =
        |it: &&str| it.starts_with(char::is_uppercase) && it.contains(char::is_lowercase);
    literal(value).or_else(|| syntax::name(value).filter(is_class).map(str::to_owned))
}

/// One spelling for each string, number and truth value.
pub(super) fn literal(value: &Expr) -> Option<String> {
    match value {
        Expr::StringLiteral(it) => Some(format!("{:?}", it.value.to_str())),
        Expr::BooleanLiteral(it) => Some(if it.value { "True" } else { "False" }.to_owned()),
        Expr::NumberLiteral(it) => match &it.value {
            Number::Int(number) => Some(number.to_string()),
            Number::Float(number) => Some(number.to_string()),
            Number::Complex { .. } => None,
        },
        Expr::UnaryOp(it) if it.op == UnaryOp::USub => Some(format!("-{}", literal(&it.operand)?)),
        _ => None,
    }
}

pub(super) fn fingerprint(body: &[Stmt], source: &Source<'_>) -> Option<u64> {
    let body = body_without_leading_docstring(body);
    let text = source.of(TextRange::new(body.first()?.start(), body.last()?.end()));
    (text.len() >= MIN_FINGERPRINT_BYTES).then(|| {
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        hasher.finish()
    })
}
