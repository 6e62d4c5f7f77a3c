use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, Operator, Stmt};
use ruff_text_size::Ranged;

use crate::ParseError;
use crate::model::{Builder, Id, Node, Program, Trigger};

pub(super) fn module(body: &[Stmt], source: &str) -> Result<Program, ParseError> {
    let mut lowering = Lowering {
        b: Builder::new(),
        source,
        outer_names: Vec::new(),
    };
    lowering.visit_body(body);
    lowering.b.finish()
}

struct Lowering<'s> {
    b: Builder,
    source: &'s str,
    /// What the open functions have declared `global` or `nonlocal`.
    outer_names: Vec<String>,
}

/// Syntax with no meaning of its own is walked, and its expressions become statements.
impl Visitor<'_> for Lowering<'_> {
    fn visit_expr(&mut self, expression: &Expr) {
        let id = self.value(expression);
        self.b.statement(id);
    }

    fn visit_with_item(&mut self, item: &ast::WithItem) {
        let value = self.value(&item.context_expr);
        match &item.optional_vars {
            Some(target) => self.bind(target, value),
            None => self.b.statement(value),
        }
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        self.b.at = statement.start().into();
        match statement {
            Stmt::FunctionDef(it) => {
                let function = self.function(it, false);
                self.define(&it.name, function);
            }
            Stmt::ClassDef(it) => {
                let class = self.class(it);
                self.define(&it.name, class);
            }
            Stmt::Return(it) => {
                let value = self.optional(it.value.as_deref());
                self.b.give_back(value);
            }
            Stmt::Assign(it) => {
                let mut value = self.value(&it.value);
                if it.targets.len() > 1 {
                    value = self.b.hold(value);
                }
                for target in &it.targets {
                    self.bind(target, value);
                }
            }
            Stmt::AnnAssign(it) => {
                self.visit_expr(&it.annotation);
                let value = self.optional(it.value.as_deref());
                self.bind(&it.target, value);
            }
            Stmt::AugAssign(it) => {
                let value = self.binary(&it.target, it.op, &it.value);
                self.bind(&it.target, value);
            }
            Stmt::For(it) => {
                let collection = self.value(&it.iter);
                let element = self.b.node(Node::Element(collection));
                self.bind(&it.target, element);
                self.visit_body(&it.body);
                self.visit_body(&it.orelse);
            }
            Stmt::If(it) if is_main_test(&it.test) => {
                self.b.open_function();
                self.visit_body(&it.body);
                let main = self.b.close_function(Some(Trigger::Main));
                self.b.statement(main);
                for clause in &it.elif_else_clauses {
                    self.visit_elif_else_clause(clause);
                }
            }
            Stmt::Import(it) => it.names.iter().for_each(|alias| self.import(alias)),
            Stmt::ImportFrom(it) => self.import_from(it),
            Stmt::Global(ast::StmtGlobal { names, .. }) => {
                for name in names {
                    self.b.declare_at_top(name);
                    self.outer_names.push(name.to_string());
                }
            }
            Stmt::Nonlocal(it) => {
                self.outer_names
                    .extend(it.names.iter().map(ToString::to_string));
            }
            // A docstring.
            Stmt::Expr(it) if it.value.is_string_literal_expr() => {}
            _ => visitor::walk_stmt(self, statement),
        }
    }
}

fn is_main_test(test: &Expr) -> bool {
    let Expr::Compare(compare) = test else {
        return false;
    };
    matches!(
        (&*compare.left, &*compare.ops, &*compare.comparators),
        (Expr::Name(name), [ast::CmpOp::Eq], [Expr::StringLiteral(text)])
            if name.id == "__name__" && text.value.to_str() == "__main__"
    )
}

impl Lowering<'_> {
    fn define(&mut self, name: &str, value: Id) {
        let target = if self.outer_names.iter().take(100).any(|it| it == name) {
            self.b.name(name)
        } else {
            self.b.declare_in_function(name)
        };
        self.b.assign(target, value);
    }

    fn import(&mut self, alias: &ast::Alias) {
        let module = self.b.import(&alias.name);
        match (&alias.asname, alias.name.split_once('.')) {
            (None, Some((package, _))) => {
                self.b.statement(module);
                let value = self.b.import(package);
                self.define(package, value);
            }
            (name, _) => self.define(name.as_ref().unwrap_or(&alias.name), module),
        }
    }

    fn import_from(&mut self, import: &ast::StmtImportFrom) {
        let dots = ".".repeat(import.level as usize);
        let name = import.module.as_ref().map_or("", |it| it.as_str());
        let module = self.b.import(&(dots + name));
        for alias in &import.names {
            if &alias.name == "*" {
                let all = self.b.node(Node::ImportAll(module));
                self.b.statement(all);
            } else {
                let value = self.b.member(module, &alias.name);
                self.define(alias.asname.as_ref().unwrap_or(&alias.name), value);
            }
        }
    }

    fn bind(&mut self, target: &Expr, value: Id) {
        match target {
            Expr::Name(name) => self.define(&name.id, value),
            Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
                let value = self.b.hold(value);
                for (index, element) in elts.iter().enumerate() {
                    let index = self.b.number(Some(index));
                    let member = self.b.node(Node::Index(value, index));
                    self.bind(element, member);
                }
            }
            other => {
                let target = self.value(other);
                let assignment = self.b.node(Node::Assign(target, value));
                self.b.statement(assignment);
            }
        }
    }

    /// Opens a function. A method's first parameter is the class around it.
    fn parameters(&mut self, parameters: Option<&ast::Parameters>, is_method: bool) {
        let all = || parameters.into_iter().flatten();
        let defaults: Vec<_> = all()
            .map(|it| it.default().map(|default| self.value(default)))
            .map(|default| default.unwrap_or(Id::UNKNOWN))
            .collect();
        let hold = |it| {
            if it == Id::UNKNOWN {
                it
            } else {
                self.b.hold(it)
            }
        };
        let defaults: Vec<_> = defaults.into_iter().map(hold).collect();
        self.b.open_function();
        for (index, (parameter, default)) in all().zip(defaults).enumerate() {
            if is_method && index == 0 {
                let this = self.b.name("<class>");
                self.define(parameter.name(), this);
                continue;
            }
            let variable = self.b.parameter(Some(parameter.name()));
            if default != Id::UNKNOWN {
                let either = self.b.group(Node::Either, &[variable, default]);
                self.b.assign(variable, either);
            }
        }
    }

    fn function(&mut self, function: &ast::StmtFunctionDef, in_class: bool) -> Id {
        let is_static = |it: &ast::Decorator| matches!(&it.expression, Expr::Name(name) if name.id == "staticmethod");
        let is_method = in_class && !function.decorator_list.iter().any(is_static);
        let outer_names = self.outer_names.len();
        self.parameters(Some(&function.parameters), is_method);
        self.visit_body(&function.body);
        self.outer_names.truncate(outer_names);
        let id = self.b.close_function(None);
        for decorator in &function.decorator_list {
            let decorator = self.value(&decorator.expression);
            let call = self.b.call(decorator, &[id]);
            self.b.statement(call);
        }
        id
    }

    fn class(&mut self, class: &ast::StmtClassDef) -> Id {
        for decorator in &class.decorator_list {
            self.visit_decorator(decorator);
        }
        let mut members: Vec<_> = class.bases().iter().map(|it| self.value(it)).collect();
        let this = self.b.open_class("<class>");
        for statement in &class.body {
            match statement {
                Stmt::FunctionDef(it) => {
                    let method = self.function(it, true);
                    members.push(self.b.field(&it.name, method));
                }
                Stmt::Assign(it) if let [Expr::Name(name)] = &it.targets[..] => {
                    let value = self.value(&it.value);
                    members.push(self.b.field(&name.id, value));
                }
                other => self.visit_stmt(other),
            }
        }
        self.b.close_class(this, &members)
    }

    fn binary(&mut self, left: &Expr, operator: Operator, right: &Expr) -> Id {
        let (left, right) = (self.value(left), self.value(right));
        match operator {
            Operator::Add => self.b.group(Node::Concat, &[left, right]),
            Operator::BitXor => self.b.node(Node::Xor(left, right)),
            Operator::Div => self.b.method(left, "joinpath", &[right]),
            Operator::Mod => self.b.method(left, "format", &[right]),
            _ => self.b.group(Node::Mix, &[left, right]),
        }
    }

    /// `[f(x) for x in xs]` is `xs.map(f)`.
    fn comprehension(&mut self, results: &[&Expr], generators: &[ast::Comprehension]) -> Id {
        let collection = self.optional(generators.first().map(|it| &it.iter));
        self.b.open_function();
        for (index, generator) in generators.iter().enumerate() {
            let element = if index == 0 {
                self.b.parameter(None)
            } else {
                let collection = self.value(&generator.iter);
                self.b.node(Node::Element(collection))
            };
            self.bind(&generator.target, element);
            generator.ifs.iter().for_each(|it| self.visit_expr(it));
        }
        let results = self.values(results.iter().copied());
        let result = self.b.group(Node::Either, &results);
        self.b.give_back(result);
        let function = self.b.close_function(None);
        self.b.method(collection, "map", &[function])
    }

    fn formatted(&mut self, string: &ast::ExprFString) -> Id {
        let mut parts = Vec::new();
        for part in &string.value {
            match part {
                ast::FStringPart::Literal(it) => parts.push(self.b.text(&it.value)),
                ast::FStringPart::FString(it) => {
                    parts.extend(it.elements.iter().map(|element| match element {
                        ast::InterpolatedStringElement::Literal(it) => self.b.text(&it.value),
                        ast::InterpolatedStringElement::Interpolation(it) => {
                            self.value(&it.expression)
                        }
                    }));
                }
            }
        }
        self.b.group(Node::Concat, &parts)
    }

    fn call(&mut self, call: &ast::ExprCall) -> Id {
        let callee = self.value(&call.func);
        let at = self.b.at;
        let mut arguments = self.values(&call.arguments.args);
        for keyword in &call.arguments.keywords {
            let value = self.value(&keyword.value);
            let name = keyword.arg.as_ref().map_or("", |it| it.as_str());
            arguments.push(self.b.field(name, value));
        }
        self.b.at = at;
        self.b.call(callee, &arguments)
    }

    fn subscript(&mut self, subscript: &ast::ExprSubscript) -> Id {
        let object = self.value(&subscript.value);
        if let Expr::Slice(slice) = &*subscript.slice
            && (slice.lower.is_none() && slice.upper.is_none())
            && matches!(slice.step.as_deref(), Some(Expr::UnaryOp(_)))
        {
            self.visit_expr(&subscript.slice);
            return self.b.method(object, "reverse", &[]);
        }
        let key = self.value(&subscript.slice);
        self.b.node(Node::Index(object, key))
    }

    fn dictionary(&mut self, dictionary: &ast::ExprDict) -> Id {
        let lower = |item: &ast::DictItem| {
            let value = self.value(&item.value);
            if let Some(Expr::StringLiteral(key)) = &item.key {
                return self.b.field(key.value.to_str(), value);
            }
            let key = self.optional(item.key.as_ref());
            self.b.group(Node::Mix, &[key, value])
        };
        let ids: Vec<_> = dictionary.items.iter().map(lower).collect();
        self.b.group(Node::Record, &ids)
    }

    fn values<'e>(&mut self, expressions: impl IntoIterator<Item = &'e Expr>) -> Vec<Id> {
        expressions.into_iter().map(|it| self.value(it)).collect()
    }

    fn optional(&mut self, expression: Option<&Expr>) -> Id {
        expression.map_or(Id::UNKNOWN, |it| self.value(it))
    }

    fn value(&mut self, expression: &Expr) -> Id {
        self.b.at = expression.start().into();
        let raw = &self.source[expression.range()];
        match expression {
            Expr::StringLiteral(it) => self.b.literal(it.value.to_str(), raw),
            Expr::BytesLiteral(it) => {
                let text: String = it.value.bytes().map(char::from).collect();
                self.b.literal(&text, raw)
            }
            Expr::NumberLiteral(it) => self.b.number(it.value.as_int().and_then(ast::Int::as_i32)),
            Expr::FString(it) => self.formatted(it),
            Expr::Name(it) => self.b.name(&it.id),
            Expr::Attribute(it) => {
                let object = self.value(&it.value);
                self.b.at = it.attr.start().into();
                self.b.member(object, &it.attr)
            }
            Expr::Subscript(it) => self.subscript(it),
            Expr::Call(it) => self.call(it),
            Expr::BinOp(it) => self.binary(&it.left, it.op, &it.right),
            Expr::BoolOp(it) => {
                let ids = self.values(&it.values);
                self.b.group(Node::Either, &ids)
            }
            Expr::If(it) => {
                self.visit_expr(&it.test);
                let ids = self.values([&*it.body, &*it.orelse]);
                self.b.group(Node::Either, &ids)
            }
            Expr::Named(it) => {
                let value = self.value(&it.value);
                self.bind(&it.target, value);
                self.value(&it.target)
            }
            Expr::Await(ast::ExprAwait { value, .. })
            | Expr::Starred(ast::ExprStarred { value, .. }) => self.value(value),
            Expr::Yield(it) => {
                let value = self.optional(it.value.as_deref());
                self.b.node(Node::Return(value))
            }
            Expr::List(ast::ExprList { elts, .. })
            | Expr::Tuple(ast::ExprTuple { elts, .. })
            | Expr::Set(ast::ExprSet { elts, .. }) => {
                let ids = self.values(elts);
                self.b.group(Node::List, &ids)
            }
            Expr::Dict(it) => self.dictionary(it),
            Expr::ListComp(it) => self.comprehension(&[&it.elt], &it.generators),
            Expr::SetComp(it) => self.comprehension(&[&it.elt], &it.generators),
            Expr::Generator(it) => self.comprehension(&[&it.elt], &it.generators),
            Expr::DictComp(it) => {
                let key = it.key.as_deref().unwrap_or(&it.value);
                self.comprehension(
                    &[key, &it.value][usize::from(it.key.is_none())..],
                    &it.generators,
                )
            }
            Expr::Lambda(it) => {
                self.parameters(it.parameters.as_deref(), false);
                let result = self.value(&it.body);
                self.b.give_back(result);
                self.b.close_function(None)
            }
            other => {
                visitor::walk_expr(self, other);
                Id::UNKNOWN
            }
        }
    }
}
