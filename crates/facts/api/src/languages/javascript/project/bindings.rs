//! Which part of the package each name and expression of a project file stands for.

use std::collections::{BTreeMap, HashMap};

use bumpgate_core::{Files, RepoPath};
use bumpgate_lockfiles::syntax::Lines;
use oxc_ast::ast::{
    Argument as Passed, CallExpression, ChainElement, Expression, IdentifierReference,
    MemberExpression, TSType, TSTypeAnnotation, TSTypeName,
};
use oxc_semantic::{Scoping, SymbolId};
use oxc_span::Span;

use super::super::syntax::{SCRIPTS, TYPED, callee_name, nth_argument, required, string};
use super::super::{Loader, REQUIRED, fit};

use crate::{Argument, Call, Path, Relays, Step};

/// The export of a relay that holds a whole module, from `export *`.
pub(super) const STAR: &str = "*";
/// Longer chains are fluent calls whose types are lost long before their end.
const MAX_STEPS: usize = 16;

#[derive(Clone)]
pub(super) enum Value<'r> {
    Package(Reach),
    /// A file of the project that exports parts of the package.
    Relay(&'r BTreeMap<String, Path>),
}

#[derive(Clone)]
pub(super) struct Reach {
    pub path: Path,
    /// The line that loads the module.
    pub origin: u32,
    pub type_only: bool,
    pub doubtful: bool,
}

impl Value<'_> {
    pub(super) fn reach(self) -> Option<Reach> {
        match self {
            Self::Package(reach) => Some(reach),
            Self::Relay(_) => None,
        }
    }

    pub(super) fn then(self, step: Step, line: u32) -> Option<Self> {
        match (self, step) {
            (Self::Package(reach), _) if reach.path.steps.len() >= MAX_STEPS => None,
            (Self::Package(reach), step) => Some(Self::Package(Reach {
                path: reach.path.then(step),
                ..reach
            })),
            (Self::Relay(exports), Step::Member(name)) => {
                let whole = exports.get(REQUIRED).cloned();
                let path = match exports.get(&name) {
                    Some(path) => path.clone(),
                    None if name == "default" => whole?,
                    None => whole.or_else(|| exports.get(STAR).cloned())?.member(name),
                };
                Some(Self::at(path, line))
            }
            (Self::Relay(exports), step) => {
                Self::at(exports.get(REQUIRED)?.clone(), line).then(step, line)
            }
        }
    }

    fn at(path: Path, origin: u32) -> Self {
        Self::Package(Reach {
            path,
            origin,
            type_only: false,
            doubtful: false,
        })
    }
}

pub(super) struct Bindings<'r> {
    /// A specifier as the package itself would write it, if it is one of the package's.
    pub own_specifier: &'r dyn Fn(&str) -> Option<String>,
    pub project: &'r dyn Files,
    pub file: &'r RepoPath,
    pub relays: &'r Relays,
    pub scoping: &'r Scoping,
    pub lines: Lines<'r>,
    pub typed: bool,
    pub variables: HashMap<SymbolId, Value<'r>>,
    /// The plain types of other variables, where they are known.
    pub plain: HashMap<SymbolId, &'static str>,
    /// The fields of `this`, by the class that they are in.
    pub fields: HashMap<(Span, String), Value<'r>>,
    /// The class at hand, and what it extends.
    pub class: (Span, Option<Value<'r>>),
}

impl<'r> Bindings<'r> {
    pub(super) fn line(&self, span: Span) -> u32 {
        self.lines.at(span.start as usize)
    }

    pub(super) fn module(&self, specifier: &str, loader: Loader, at: Span) -> Option<Value<'r>> {
        match (self.own_specifier)(specifier) {
            Some(own) => Some(Value::at(loader.code().module(&own), self.line(at))),
            None => self.relay(specifier).map(Value::Relay),
        }
    }

    /// The project's own file, by a relative path or by the usual aliases for its source folder.
    fn relay(&self, specifier: &str) -> Option<&'r BTreeMap<String, Path>> {
        if self.relays.is_empty() {
            return None;
        }
        let targets: Vec<_> = match specifier
            .strip_prefix("@/")
            .or(specifier.strip_prefix("~/"))
        {
            Some(rest) => {
                let folders = self
                    .file
                    .parent()
                    .ancestors()
                    .flat_map(|it| [it.child("src"), it]);
                folders.filter_map(|it| it.join(rest)).collect()
            }
            None if specifier.starts_with('.') => vec![self.file.parent().join(specifier)?],
            None => return None,
        };
        let mut files = targets.iter().flat_map(|target| {
            let stem = target
                .as_str()
                .rsplit_once('.')
                .filter(|(_, it)| SCRIPTS.contains(it) || TYPED.contains(it));
            let stems = [
                stem.map_or(target.as_str(), |(stem, _)| stem).to_owned(),
                target.child("index").as_str().to_owned(),
            ];
            stems.into_iter().flat_map(|stem| {
                TYPED
                    .iter()
                    .chain(&SCRIPTS)
                    .filter_map(move |it| RepoPath::new(&format!("{stem}.{it}")))
            })
        });
        self.relays
            .get(&files.find(|it| self.project.contains(it))?)
    }

    pub(super) fn symbol(&self, name: &IdentifierReference<'_>) -> Option<SymbolId> {
        self.scoping
            .get_reference(name.reference_id.get()?)
            .symbol_id()
    }

    pub(super) fn variable(&self, name: &IdentifierReference<'_>) -> Option<Value<'r>> {
        self.variables.get(&self.symbol(name)?).cloned()
    }

    pub(super) fn value(&self, expression: &Expression<'_>) -> Option<Value<'r>> {
        match expression {
            Expression::Identifier(it) => self.variable(it),
            Expression::CallExpression(it) => self.call(it),
            Expression::NewExpression(it) => {
                self.called(self.value(&it.callee)?, &it.arguments, it.span)
            }
            Expression::AwaitExpression(it) => match &it.argument {
                Expression::ImportExpression(it) => {
                    self.module(string(&it.source)?, Loader::Import, it.span)
                }
                other => self.value(other),
            },
            Expression::ChainExpression(it) => match &it.expression {
                ChainElement::CallExpression(it) => self.call(it),
                other => self.member(other.as_member_expression()?),
            },
            // Compilers write `(0, module.name)()`.
            Expression::SequenceExpression(it) => self.value(it.expressions.last()?),
            Expression::TSNonNullExpression(it) => self.value(&it.expression),
            Expression::TSSatisfiesExpression(it) => self.value(&it.expression),
            Expression::TSAsExpression(it) => {
                let reach = self.value(&it.expression)?.reach()?;
                Some(Value::Package(Reach {
                    doubtful: true,
                    ..reach
                }))
            }
            Expression::Super(_) => self.class.1.clone(),
            other => self.member(other.as_member_expression()?),
        }
    }

    pub(super) fn member(&self, member: &MemberExpression<'_>) -> Option<Value<'r>> {
        if let Some(field) = self.field(member) {
            return self.fields.get(&field).cloned();
        }
        let parent = self.value(member.object())?;
        let (span, name) = member.static_property_info()?;
        match name {
            "prototype" => parent.then(Step::Instance, 0),
            "call" | "apply" | "bind" => None,
            _ => parent.then(Step::Member(name.to_owned()), self.line(span)),
        }
    }

    /// The key of `this.name` or `this.#name`.
    pub(super) fn field(&self, member: &MemberExpression<'_>) -> Option<(Span, String)> {
        let name = match member {
            _ if !matches!(member.object(), Expression::ThisExpression(_)) => return None,
            MemberExpression::PrivateFieldExpression(it) => it.field.name.as_str(),
            other => other.static_property_name()?,
        };
        Some((self.class.0, name.to_owned()))
    }

    pub(super) fn call(&self, call: &CallExpression<'_>) -> Option<Value<'r>> {
        if let Some(specifier) = required(call) {
            return self.module(string(specifier)?, Loader::Require, call.span);
        }
        let is_interop = ["importDefault", "importStar", "interopRequire", "toESM"];
        if is_interop
            .iter()
            .any(|it| callee_name(call).starts_with(it))
        {
            let reach = self.value(nth_argument(call, 0)?)?.reach()?;
            return Some(Value::Package(Reach {
                path: Loader::Import.code().of(&reach.path),
                ..reach
            }));
        }
        self.called(self.value(&call.callee)?, &call.arguments, call.span)
    }

    pub(super) fn called(
        &self,
        callee: Value<'r>,
        arguments: &[Passed<'_>],
        at: Span,
    ) -> Option<Value<'r>> {
        let listed = arguments.iter().map_while(Passed::as_expression);
        let ty = |it| {
            self.plain_type(it)
                .or((!self.typed).then_some(fit::UNCHECKED))
        };
        let positional: Vec<_> = listed
            .map(|it| Argument {
                line: None,
                ty: ty(it).map(str::to_owned),
            })
            .collect();
        let spread = positional.len() < arguments.len();
        let call = Call {
            positional,
            spread,
            ..Call::default()
        };
        callee.then(Step::Call(call), self.line(at))
    }

    pub(super) fn plain_type(&self, expression: &Expression<'_>) -> Option<&'static str> {
        Some(match expression {
            Expression::StringLiteral(_) | Expression::TemplateLiteral(_) => "string",
            Expression::NumericLiteral(_) => "number",
            Expression::BooleanLiteral(_) => "boolean",
            Expression::NewExpression(it) if it.callee.is_specific_id("Date") => "Date",
            Expression::ArrowFunctionExpression(_) | Expression::FunctionExpression(_) => {
                "function"
            }
            Expression::Identifier(it) => self.plain.get(&self.symbol(it)?)?,
            _ => return None,
        })
    }

    pub(super) fn type_name(&self, name: &TSTypeName<'_>) -> Option<Value<'r>> {
        match name {
            TSTypeName::IdentifierReference(it) => self.variable(it),
            TSTypeName::QualifiedName(it) => {
                let line = self.line(it.span);
                self.type_name(&it.left)?
                    .then(Step::Member(it.right.name.to_string()), line)
            }
            TSTypeName::ThisExpression(_) => None,
        }
    }

    /// A value of the package's type that `annotation` names.
    pub(super) fn instance(&self, annotation: Option<&TSTypeAnnotation<'_>>) -> Option<Value<'r>> {
        let TSType::TSTypeReference(reference) = &annotation?.type_annotation else {
            return None;
        };
        let reach = self.type_name(&reference.type_name)?.reach()?;
        Some(Value::Package(Reach {
            path: reach.path.instance(),
            type_only: false,
            ..reach
        }))
    }
}

pub(super) fn annotated_type(annotation: Option<&TSTypeAnnotation<'_>>) -> Option<&'static str> {
    match &annotation?.type_annotation {
        TSType::TSStringKeyword(_) => Some("string"),
        TSType::TSNumberKeyword(_) => Some("number"),
        TSType::TSBooleanKeyword(_) => Some("boolean"),
        _ => None,
    }
}
