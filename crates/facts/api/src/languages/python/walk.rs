//! Follows the names of a project's file through its statements and scopes.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::rc::Rc;

use bumpgate_core::RepoPath;
use ruff_python_ast::helpers::map_subscript;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, Stmt};

use super::guard;
use super::project::Project;
use super::syntax::{self, Source, last_name};
use super::value::{Reach, Value};
use crate::{Call, Certainty, FileUses, Path, Relays, Role, Step, Use};

#[derive(Default)]
struct Scope {
    parent: Option<usize>,
    names: HashMap<String, Value>,
    class: Option<Class>,
}

#[derive(Default)]
struct Class {
    base: Option<Reach>,
    /// What its methods have assigned to `self`.
    fields: HashMap<String, Value>,
}

/// A function's body runs after the scope around it is complete, so it is read then.
struct Pending<'t> {
    function: &'t ast::StmtFunctionDef,
    scope: usize,
    guarded: bool,
}

pub(super) struct Walk<'w, 't> {
    pub project: &'w Project<'w>,
    pub file: &'w RepoPath,
    pub source: &'w Source<'w>,
    pub relays: &'w Relays,
    pub uses: Vec<Use>,
    /// The code at hand is ready for the package to differ.
    pub guarded: bool,
    /// `from __future__ import annotations`.
    pub lazy_annotations: bool,
    /// The modules of the package that `*` was imported from.
    pub stars: Vec<Reach>,
    /// The statement at hand may not run.
    conditional: bool,
    scopes: Vec<Scope>,
    scope: usize,
    pending: VecDeque<Pending<'t>>,
}

impl<'w, 't> Walk<'w, 't> {
    pub(super) fn new(
        project: &'w Project<'w>,
        file: &'w RepoPath,
        source: &'w Source<'w>,
        relays: &'w Relays,
    ) -> Self {
        Self {
            project,
            file,
            source,
            relays,
            uses: Vec::new(),
            guarded: false,
            lazy_annotations: false,
            stars: Vec::new(),
            conditional: false,
            scopes: vec![Scope::default()],
            scope: 0,
            pending: VecDeque::new(),
        }
    }

    pub(super) fn module(mut self, body: &'t [Stmt]) -> FileUses {
        self.visit_body(body);
        while let Some(Pending {
            function,
            scope,
            guarded,
        }) = self.pending.pop_front()
        {
            (self.scope, self.guarded, self.conditional) = (scope, guarded, false);
            self.visit_body(&function.body);
        }
        // Guarded code for another version names things that the old release never had.
        let old = self.project.update.old;
        self.uses.retain(|it| {
            let is_name = matches!(it.path.steps.last(), Some(Step::Member(_)));
            it.certainty == Certainty::Certain || !is_name || old.lookup(&it.path).found().is_some()
        });
        let mut exports = BTreeMap::new();
        for (name, value) in self.scopes.swap_remove(0).names {
            if let Some(reach) = value
                .reach()
                .filter(|it| it.certainty == Certainty::Certain)
            {
                // A subclass's own members travel as `Class.member`.
                let own = reach.overrides.iter();
                exports.extend(own.map(|it| (format!("{name}.{it}"), Path::default())));
                exports.insert(name, reach.path);
            }
        }
        FileUses {
            uses: self.uses,
            exports,
        }
    }

    pub(super) fn guarding<T>(&mut self, guards: bool, work: impl FnOnce(&mut Self) -> T) -> T {
        let around = self.guarded;
        self.guarded |= guards;
        let result = work(self);
        self.guarded = around;
        result
    }

    pub(super) fn enclosed<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let around = (self.scope, self.conditional);
        self.scopes.push(Scope {
            parent: Some(self.scope),
            ..Scope::default()
        });
        (self.scope, self.conditional) = (self.scopes.len() - 1, false);
        let result = work(self);
        (self.scope, self.conditional) = around;
        result
    }

    fn chain(&self) -> impl Iterator<Item = (usize, &Scope)> {
        let indices = std::iter::successors(Some(self.scope), |&it| self.scopes[it].parent);
        indices.map(|index| (index, &self.scopes[index]))
    }

    pub(super) fn find(&self, name: &str) -> Value {
        // A method does not see the names of its class.
        let mut visible = self
            .chain()
            .filter(|(index, it)| it.class.is_none() || *index == self.scope);
        let bound = visible.find_map(|(_, scope)| scope.names.get(name));
        bound.cloned().unwrap_or_else(|| self.starred(name))
    }

    pub(super) fn bind(&mut self, name: &str, value: Value) {
        let names = &mut self.scopes[self.scope].names;
        let before = names.remove(name).filter(|_| self.conditional);
        names.insert(name.to_owned(), either(before, value));
    }

    /// What the name holds in this very scope.
    pub(super) fn local(&mut self, name: &str) -> Option<&mut Value> {
        self.scopes[self.scope].names.get_mut(name)
    }

    pub(super) fn field(&self, class: usize, name: &str) -> Option<Value> {
        self.scopes[class].class.as_ref()?.fields.get(name).cloned()
    }

    pub(super) fn base(&self, class: usize) -> Option<Reach> {
        self.scopes[class].class.as_ref()?.base.clone()
    }

    /// The class that `super()` leads to, where that is the package's own.
    pub(super) fn inherited(&self) -> Option<Reach> {
        let (index, _) = self.chain().find(|(_, it)| it.class.is_some())?;
        self.scopes[index].names.get("super()")?.clone().reach()
    }

    pub(super) fn assign(&mut self, target: &'t Expr, value: &Value) {
        let mut value = value.clone();
        if let Value::Package(reach) = &mut value {
            reach.is_spelled = false;
            reach.certainty = reach.certainty.min(Certainty::sure_if(!self.guarded));
        }
        match target {
            Expr::Name(it) => self.bind(&it.id, value),
            Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
                for element in elts {
                    self.assign(element, &Value::Other);
                }
            }
            Expr::Starred(it) => self.assign(&it.value, &Value::Other),
            Expr::Attribute(it) => {
                if let Some(Value::Itself(index)) = syntax::name(&it.value).map(|it| self.find(it))
                    && let Some(class) = &mut self.scopes[index].class
                {
                    let before = class.fields.remove(it.attr.as_str());
                    class
                        .fields
                        .insert(it.attr.to_string(), either(before, value));
                } else {
                    self.visit_expr(target);
                }
            }
            _ => self.visit_expr(target),
        }
    }

    pub(super) fn branch(&mut self, guards: bool, body: &'t [Stmt]) {
        let around = std::mem::replace(&mut self.conditional, true);
        self.guarding(guards, |walk| walk.visit_body(body));
        self.conditional = around;
    }

    /// Says whether one of them may keep what it decorates from running.
    fn decorators(&mut self, decorators: &'t [ast::Decorator]) -> bool {
        for decorator in decorators {
            if let Some(callee) = self.value(&decorator.expression).reach() {
                self.apply(callee, Call::with(1), decorator);
            }
        }
        decorators.iter().any(|it| guard::skips(&it.expression))
    }

    fn function(&mut self, function: &'t ast::StmtFunctionDef) {
        let skipped = self.decorators(&function.decorator_list);
        let has = |name| {
            function
                .decorator_list
                .iter()
                .any(|it| last_name(&it.expression) == name)
        };
        let mut parameters = Vec::new();
        for parameter in &*function.parameters {
            parameter.default().inspect(|it| self.visit_expr(it));
            let declared = parameter.annotation().map(|it| self.annotation(it, true));
            let value = declared.filter(|_| !parameter.is_variadic());
            parameters.push((parameter.name(), value.unwrap_or_default()));
        }
        if let Some(result) = &function.returns {
            self.annotation(result, true);
        }
        let is_method = self.scopes[self.scope].class.is_some() && !has("staticmethod");
        if is_method && syntax::receiver(function).is_some() {
            let is_of_class = has("classmethod") || syntax::receiver(function) == Some("cls");
            let class = || self.base(self.scope).map_or(Value::Other, Value::Package);
            parameters[0].1 = if is_of_class {
                class()
            } else {
                Value::Itself(self.scope)
            };
        }
        let scope = self.enclosed(|walk| {
            for (name, value) in parameters {
                walk.bind(name, value);
            }
            walk.scope
        });
        let guarded = self.guarded || skipped;
        self.pending.push_back(Pending {
            function,
            scope,
            guarded,
        });
        self.bind(&function.name, Value::Other);
    }

    fn class(&mut self, class: &'t ast::StmtClassDef) {
        let skipped = self.decorators(&class.decorator_list);
        class
            .keywords()
            .iter()
            .for_each(|it| self.visit_expr(&it.value));
        let mut bases = Vec::new();
        for base in class.bases() {
            if let Expr::Subscript(it) = base {
                self.visit_expr(&it.slice);
            }
            bases.extend(self.value(map_subscript(base)).reach());
        }
        // With several bases, another may have what this one lost.
        let is_sole = class.bases().len() == 1;
        let parent = bases
            .into_iter()
            .next()
            .map(|it| if is_sole { it } else { it.doubtful() });
        let base = parent.clone().map(|parent| {
            let mut own = own_members(class);
            own.extend(parent.overrides.iter().cloned());
            // The subclass may itself be meant as abstract.
            let defined = Role::Implement(own.iter().cloned().collect());
            self.record(&class.name, &parent.clone().doubtful(), defined);
            if !is_sole || !class.decorator_list.is_empty() {
                own.insert("__init__".into());
            }
            Reach {
                overrides: Rc::new(own),
                is_spelled: false,
                ..parent
            }
        });
        self.enclosed(|walk| {
            walk.scopes[walk.scope].class = Some(Class {
                base: base.clone(),
                ..Class::default()
            });
            walk.bind("super()", parent.map_or(Value::Other, Value::Package));
            walk.guarding(skipped, |walk| walk.visit_body(&class.body));
        });
        let base = base.map(|it| if self.guarded { it.doubtful() } else { it });
        self.bind(&class.name, base.map_or(Value::Other, Value::Package));
    }
}

fn own_members(class: &ast::StmtClassDef) -> BTreeSet<String> {
    let mut names = Vec::new();
    syntax::each_field(class, &mut |name, _| names.push(name));
    syntax::each_statement(&class.body, &mut |statement| match statement {
        Stmt::FunctionDef(it) => names.push(&it.name),
        Stmt::ClassDef(it) => names.push(&it.name),
        _ => syntax::each_target(statement, &mut |it| names.extend(syntax::name(it))),
    });
    names.into_iter().map(str::to_owned).collect()
}

/// A name that may hold one of two values is a guess.
fn either(before: Option<Value>, value: Value) -> Value {
    match (before, value) {
        (Some(before), value) if before == value => value,
        (Some(_), Value::Package(reach)) | (Some(Value::Package(reach)), _) => {
            Value::Package(reach.doubtful())
        }
        (_, value) => value,
    }
}

impl<'t> Visitor<'t> for Walk<'_, 't> {
    fn visit_expr(&mut self, expression: &'t Expr) {
        self.value(expression);
    }

    fn visit_body(&mut self, body: &'t [Stmt]) {
        self.guarding(false, |walk| {
            for statement in body {
                walk.visit_stmt(statement);
                walk.guarded |= guard::shields_the_rest(statement);
            }
        });
    }

    fn visit_comprehension(&mut self, comprehension: &'t ast::Comprehension) {
        self.visit_expr(&comprehension.iter);
        self.assign(&comprehension.target, &Value::Other);
        comprehension.ifs.iter().for_each(|it| self.visit_expr(it));
    }

    fn visit_except_handler(&mut self, handler: &'t ast::ExceptHandler) {
        let ast::ExceptHandler::ExceptHandler(handler) = handler;
        let caught = handler.type_.as_ref().map(|it| self.value(it));
        if let Some(name) = &handler.name {
            let error = caught
                .and_then(Value::reach)
                .map(|it| it.then(Step::Instance));
            self.bind(name, error.map_or(Value::Other, Value::Package));
        }
    }

    fn visit_pattern(&mut self, pattern: &'t ast::Pattern) {
        if let Some(name) = pattern.as_match_as().and_then(|it| it.name.as_ref()) {
            self.bind(name, Value::Other);
        }
        visitor::walk_pattern(self, pattern);
    }

    fn visit_stmt(&mut self, statement: &'t Stmt) {
        match statement {
            Stmt::Import(it) => self.import(it),
            Stmt::ImportFrom(it) => self.import_from(it),
            Stmt::FunctionDef(it) => self.function(it),
            Stmt::ClassDef(it) => self.class(it),
            Stmt::Try(it) => self.attempt(it),
            Stmt::Assign(it) => {
                let value = self.value(&it.value);
                it.targets.iter().for_each(|it| self.assign(it, &value));
            }
            Stmt::AnnAssign(it) => {
                let is_evaluated = self.scope == 0 || self.scopes[self.scope].class.is_some();
                let declared = self.annotation(&it.annotation, is_evaluated);
                let value = it.value.as_ref().map(|it| self.value(it));
                self.assign(
                    &it.target,
                    &value.filter(|it| *it != Value::Other).unwrap_or(declared),
                );
            }
            Stmt::If(it) => {
                let mut guards = self.scope == 0 && !guard::is_main(&it.test);
                let others = it
                    .elif_else_clauses
                    .iter()
                    .map(|it| (it.test.as_ref(), &it.body));
                for (test, body) in std::iter::once((Some(&*it.test), &it.body)).chain(others) {
                    self.guarding(guards, |walk| test.inspect(|it| walk.visit_expr(it)));
                    // `isinstance` narrows a value to a type that may have other members.
                    guards |=
                        test.is_some_and(|it| guard::probes(it) || last_name(it) == "isinstance");
                    self.branch(guards, body);
                }
            }
            Stmt::For(it) => {
                self.visit_expr(&it.iter);
                self.assign(&it.target, &Value::Other);
                self.branch(false, &it.body);
                self.branch(false, &it.orelse);
            }
            Stmt::With(it) => {
                for item in &it.items {
                    let context = self.value(&item.context_expr);
                    if let Some(target) = &item.optional_vars {
                        self.assign(target, &self.entered(context));
                    }
                }
                let guards = it
                    .items
                    .iter()
                    .any(|it| guard::expects_breaks(&it.context_expr));
                self.guarding(guards, |walk| walk.visit_body(&it.body));
            }
            Stmt::While(_) | Stmt::Match(_) => {
                let around = std::mem::replace(&mut self.conditional, true);
                visitor::walk_stmt(self, statement);
                self.conditional = around;
            }
            _ => visitor::walk_stmt(self, statement),
        }
    }
}
