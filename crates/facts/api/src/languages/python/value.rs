//! What each expression of a project's file stands for, and the uses that it spells.

use std::collections::BTreeSet;
use std::rc::Rc;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, ExprContext};
use ruff_text_size::Ranged;

use super::class::ENTERS_ITSELF;
use super::guard;
use super::syntax::{self, last_name};
use super::walk::Walk;
use crate::{Argument, Call, Certainty, Kind, Path, Role, Step, Use};

/// Longer chains are not followed, so that a long method chain costs linear time.
const MAX_STEPS: usize = 16;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Value {
    #[default]
    Other,
    Package(Reach),
    /// One of the project's own modules, by its dotted name.
    Module(String),
    /// `self`, in the class whose scope has this index.
    Itself(usize),
}

/// A part of the package, or a subclass of one.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Reach {
    pub path: Path,
    pub certainty: Certainty,
    /// The members that the project's subclass defines for itself.
    pub overrides: Rc<BTreeSet<String>>,
    /// It was imported under its own name, so each mention of that name has to follow a rename.
    pub is_spelled: bool,
}

impl Reach {
    pub(super) fn new(path: Path) -> Self {
        Self {
            path,
            certainty: Certainty::Certain,
            overrides: Rc::default(),
            is_spelled: false,
        }
    }

    pub(super) fn then(mut self, step: Step) -> Self {
        if matches!(step, Step::Member(_)) {
            self.overrides = Rc::default();
        }
        self.path.steps.push(step);
        self.is_spelled = false;
        self
    }

    pub(super) fn doubtful(mut self) -> Self {
        self.certainty = Certainty::Doubtful;
        self
    }
}

impl Value {
    pub(super) fn reach(self) -> Option<Reach> {
        match self {
            Self::Package(reach) => Some(reach),
            _ => None,
        }
    }
}

impl<'t> Walk<'_, 't> {
    pub(super) fn record(&mut self, at: impl Ranged, reach: &Reach, role: Role) {
        let is_sure = !self.guarded && !self.project.may_survive(&reach.path);
        self.uses.push(Use {
            certainty: reach.certainty.min(Certainty::sure_if(is_sure)),
            ..Use::new(self.source.line(at), reach.path.clone(), role)
        });
    }

    /// Records a use, and goes on with it as long as the old release knows what it is.
    fn mention(&mut self, at: impl Ranged, reach: Reach) -> Value {
        self.record(at, &reach, Role::Mention);
        self.known(reach)
    }

    pub(super) fn known(&self, reach: Reach) -> Value {
        let is_known = self
            .project
            .update
            .old
            .lookup(&reach.path)
            .found()
            .is_some();
        if is_known && reach.path.steps.len() < MAX_STEPS {
            Value::Package(reach)
        } else {
            Value::Other
        }
    }

    pub(super) fn value(&mut self, expression: &'t Expr) -> Value {
        match expression {
            Expr::Name(it) if it.ctx == ExprContext::Load => {
                let value = self.find(&it.id);
                if let Value::Package(reach) = &value
                    && reach.is_spelled
                {
                    self.record(it, reach, Role::Mention);
                }
                return value;
            }
            Expr::Attribute(it) => {
                let owner = self.value(&it.value);
                // Setting an attribute that is gone raises nothing, and may no longer have an effect.
                let is_set = it.ctx != ExprContext::Load;
                return self.guarding(is_set, |walk| walk.member(owner, &it.attr, &it.attr));
            }
            Expr::Call(it) => return self.call(it),
            Expr::Await(it) => return self.value(&it.value),
            Expr::Named(it) => {
                let value = self.value(&it.value);
                self.assign(&it.target, &value);
                return value;
            }
            Expr::If(it) => self.guarding(guard::probes(&it.test), |walk| {
                visitor::walk_expr(walk, expression);
            }),
            Expr::BoolOp(_) => self.guarding(guard::probes(expression), |walk| {
                visitor::walk_expr(walk, expression);
            }),
            Expr::Lambda(it) => self.enclosed(|walk| {
                for parameter in it.parameters.iter().flat_map(|it| it.iter()) {
                    walk.bind(parameter.name(), Value::Other);
                }
                walk.visit_expr(&it.body);
            }),
            Expr::ListComp(_) | Expr::SetComp(_) | Expr::DictComp(_) | Expr::Generator(_) => {
                self.enclosed(|walk| visitor::walk_expr(walk, expression));
            }
            Expr::StringLiteral(it) => self.dotted_string(it),
            _ => visitor::walk_expr(self, expression),
        }
        Value::Other
    }

    /// The new release has the name and does not show its members, as when another package makes it.
    fn is_opaque(&self, reach: &Reach) -> bool {
        let found = self.project.update.new.lookup(&reach.path).found();
        found.is_some_and(|it| it.symbol.kind == Kind::Unknown)
    }

    pub(super) fn member(&mut self, owner: Value, name: &str, at: impl Ranged) -> Value {
        match owner {
            Value::Package(reach) if !reach.overrides.contains(name) && !self.is_opaque(&reach) => {
                self.mention(at, reach.then(Step::Member(name.to_owned())))
            }
            Value::Module(module) => self.relayed(&module, name),
            Value::Itself(class) => self.field(class, name).unwrap_or_else(|| {
                let base = self.base(class).map(|it| it.then(Step::Instance));
                self.member(base.map_or(Value::Other, Value::Package), name, at)
            }),
            Value::Package(_) | Value::Other => Value::Other,
        }
    }

    fn call(&mut self, call: &'t ast::ExprCall) -> Value {
        if let Some(value) = self.reflection(call) {
            return value;
        }
        let callee = match &*call.func {
            Expr::Attribute(it) if it.value.is_call_expr() && last_name(&it.value) == "super" => {
                let base = self.inherited().map_or(Value::Other, Value::Package);
                match &*it.attr {
                    "__init__" => base,
                    name => {
                        let instance = base.reach().map(|it| it.then(Step::Instance));
                        self.member(
                            instance.map_or(Value::Other, Value::Package),
                            name,
                            &it.attr,
                        )
                    }
                }
            }
            callee => self.value(callee),
        };
        self.visit_arguments(&call.arguments);
        let arguments = self.arguments(&call.arguments);
        let at = ruff_text_size::TextRange::empty(call.arguments.start());
        let Some(mut callee) = callee.reach() else {
            return Value::Other;
        };
        if self.may_pass_nothing(&callee.path, call) {
            callee = callee.doubtful();
        }
        self.apply(callee, arguments, at)
    }

    pub(super) fn apply(&mut self, callee: Reach, arguments: Call, at: impl Ranged) -> Value {
        let old = self.project.update.old.lookup(&callee.path).found();
        let own = |name| callee.overrides.contains(name);
        match old {
            Some(it) if it.instance && own("__call__") => Value::Other,
            Some(it) if !it.instance && (own("__init__") || own("__new__")) => {
                Value::Package(callee.then(Step::Instance))
            }
            _ => {
                self.record(
                    at,
                    &callee.clone().then(Step::Call(arguments)),
                    Role::Mention,
                );
                // Later steps must not answer for this call's arguments a second time.
                let spread = Call {
                    spread: true,
                    ..Call::default()
                };
                self.known(callee.then(Step::Call(spread)))
            }
        }
    }

    fn arguments(&self, arguments: &ast::Arguments) -> Call {
        let plain = arguments.args.iter().take_while(|it| !it.is_starred_expr());
        let mut call = Call::with(plain.count());
        call.spread = call.positional.len() < arguments.args.len();
        for keyword in &arguments.keywords {
            let argument = Argument {
                line: Some(self.source.line(keyword)),
                ty: None,
            };
            match &keyword.arg {
                Some(name) => call.keywords.push((name.to_string(), argument)),
                None => call.spread = true,
            }
        }
        call
    }

    /// Whether an argument that the new release refuses may be `None`, which it takes as not given.
    fn may_pass_nothing(&self, callee: &Path, call: &ast::ExprCall) -> bool {
        let Some(callee) = self.project.update.new.lookup(callee).found() else {
            return false;
        };
        let parameters = callee
            .symbol
            .signatures
            .iter()
            .flat_map(|it| &it.parameters);
        parameters
            .filter(|it| it.throws.is_some())
            .any(|parameter| {
                let is_vague = |it: &Expr| it.is_none_literal_expr() || !it.is_literal_expr();
                match call.arguments.find_keyword(&parameter.name) {
                    Some(keyword) => is_vague(&keyword.value),
                    None => parameter.passing != crate::Passing::Keyword,
                }
            })
    }

    /// `getattr` and `import_module`, which name things by strings.
    fn reflection(&mut self, call: &'t ast::ExprCall) -> Option<Value> {
        match (last_name(&call.func), &*call.arguments.args) {
            ("getattr", [owner, name, default @ ..]) => {
                let owner = self.value(owner);
                for fallback in default {
                    self.visit_expr(fallback);
                }
                if let Some(text) = syntax::string(name) {
                    let is_asked = default.is_empty();
                    return Some(if is_asked {
                        self.member(owner, text, name)
                    } else {
                        Value::Other
                    });
                }
                self.visit_expr(name);
                let old = self.project.update.old;
                let is_module = |it: &Reach| {
                    old.lookup(&it.path)
                        .found()
                        .is_some_and(|it| it.symbol.kind == Kind::Module)
                };
                if let Some(module) = owner.reach().filter(is_module) {
                    self.record(
                        call,
                        &module,
                        Role::Escape("`getattr` takes a computed name from it".into()),
                    );
                }
                Some(Value::Other)
            }
            ("import_module" | "importorskip", [name, ..]) => {
                let text = syntax::wording(name)?;
                if !self.project.is_of_package(self.file, &text) {
                    return None;
                }
                if syntax::string(name).is_some() {
                    let module = Reach::new(Path::module(text));
                    let may_skip = guard::skips(&call.func);
                    self.guarding(may_skip, |walk| walk.record(call, &module, Role::Import));
                    return Some(self.known(module));
                }
                let top = Reach::new(Path::module(syntax::top_of(&text)));
                self.record(
                    call,
                    &top,
                    Role::Escape("a module is imported by a computed name".into()),
                );
                None
            }
            _ => None,
        }
    }

    /// Plugins, settings and `mock.patch` name things as `"package.module.name"`.
    fn dotted_string(&mut self, string: &ast::ExprStringLiteral) {
        let text = string.value.to_str();
        let Some((top, rest)) = text.split_once('.') else {
            return;
        };
        if self.project.is_of_package(self.file, top) {
            let path = rest.split(['.', ':']).fold(Path::module(top), Path::member);
            if let Value::Package(reach) = self.known(Reach::new(path)) {
                self.record(string, &reach.doubtful(), Role::Mention);
            }
        }
    }

    /// A value of the type that an annotation names.
    pub(super) fn annotation(&mut self, annotation: &'t Expr, is_evaluated: bool) -> Value {
        let is_evaluated = is_evaluated && !self.lazy_annotations;
        self.guarding(!is_evaluated, |walk| walk.visit_expr(annotation));
        let recorded = self.uses.len();
        let named = syntax::annotated(annotation).map(|it| match syntax::string(it) {
            Some(text) => {
                let mut names = text.split('.');
                let first = self.find(names.next().unwrap_or_default());
                names.fold(first, |owner, name| self.member(owner, name, it))
            }
            None => self.value(it),
        });
        self.uses.truncate(recorded);
        let instance = named
            .and_then(Value::reach)
            .map(|it| it.then(Step::Instance));
        instance.map_or(Value::Other, Value::Package)
    }

    /// What `with context as …` binds.
    pub(super) fn entered(&self, context: Value) -> Value {
        let old = self.project.update.old;
        let gives_itself = |it: &Reach| {
            old.lookup(&it.path.clone().member(ENTERS_ITSELF))
                .found()
                .is_some()
        };
        context
            .reach()
            .filter(gives_itself)
            .map_or(Value::Other, Value::Package)
    }
}
