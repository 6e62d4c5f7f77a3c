//! Small questions about Python syntax.

use ruff_python_ast::helpers::{map_callable, map_subscript};
use ruff_python_ast::{
    self as ast, ExceptHandler, Expr, InterpolatedStringElement, Operator, Stmt,
};
use ruff_source_file::LineIndex;
use ruff_text_size::Ranged;

/// One file, and where it lies among modules.
pub(super) struct Source<'s> {
    pub text: &'s str,
    lines: LineIndex,
    /// The dotted name.
    pub module: &'s str,
    /// It is an `__init__`.
    pub is_package: bool,
}

impl<'s> Source<'s> {
    pub(super) fn new(text: &'s str, module: &'s str, is_package: bool) -> Self {
        Self {
            text,
            lines: LineIndex::from_source_text(text),
            module,
            is_package,
        }
    }

    pub(super) fn of(&self, node: impl Ranged) -> &'s str {
        &self.text[node.range()]
    }

    pub(super) fn line(&self, node: impl Ranged) -> u32 {
        u32::try_from(self.lines.line_index(node.start()).get()).unwrap_or(u32::MAX)
    }

    /// The absolute name of the module that `from … import` reads.
    pub(super) fn imported(&self, import: &ast::StmtImportFrom) -> String {
        let mut parts = Vec::new();
        if import.level > 0 {
            parts.extend(self.module.split('.'));
            let up = import.level as usize - usize::from(self.is_package);
            parts.truncate(parts.len().saturating_sub(up));
        }
        parts.extend(import.module.as_deref());
        parts.join(".")
    }
}

/// `a` of `a.b.c`.
pub(super) fn top_of(module: &str) -> &str {
    module.split_once('.').map_or(module, |(top, _)| top)
}

pub(super) fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit())
        && text.chars().all(|c| c.is_alphanumeric() || c == '_')
}

/// `c` of `a.b.c`, `a.b.c(…)` or `a.b.c[…]`, and otherwise empty.
pub(super) fn last_name(expression: &Expr) -> &str {
    match map_subscript(map_callable(expression)) {
        Expr::Name(it) => &it.id,
        Expr::Attribute(it) => &it.attr,
        _ => "",
    }
}

pub(super) fn name(expression: &Expr) -> Option<&str> {
    Some(&expression.as_name_expr()?.id)
}

pub(super) fn string(expression: &Expr) -> Option<&str> {
    Some(expression.as_string_literal_expr()?.value.to_str())
}

/// The strings of a list, tuple or set, or the keys of a dict, if it holds nothing else.
pub(super) fn strings(expression: &Expr) -> Option<Vec<&str>> {
    match expression {
        Expr::List(ast::ExprList { elts, .. })
        | Expr::Tuple(ast::ExprTuple { elts, .. })
        | Expr::Set(ast::ExprSet { elts, .. }) => elts.iter().map(string).collect(),
        Expr::Dict(it) => it.iter_keys().map(|key| string(key?)).collect(),
        Expr::Call(it) if matches!(name(&it.func), Some("frozenset" | "set")) => {
            strings(it.arguments.args.first()?)
        }
        _ => None,
    }
}

/// The text that an expression builds, with `…` for each part that is computed.
pub(super) fn wording(expression: &Expr) -> Option<String> {
    match expression {
        Expr::FString(it) => {
            let mut text = String::new();
            for part in &it.value {
                match part {
                    ast::FStringPart::Literal(it) => text.push_str(it),
                    ast::FStringPart::FString(it) => {
                        text.extend(it.elements.iter().map(|element| match element {
                            InterpolatedStringElement::Literal(it) => &*it.value,
                            InterpolatedStringElement::Interpolation(_) => "…",
                        }));
                    }
                }
            }
            Some(text)
        }
        Expr::BinOp(it) => wording(&it.left),
        Expr::Call(it) => match &*it.func {
            Expr::Attribute(method) if method.attr.as_str() == "format" => wording(&method.value),
            _ => it.arguments.args.iter().find_map(wording),
        },
        _ => string(expression).map(str::to_owned),
    }
}

/// The one type that an annotation names, past `Optional`, `| None` and type arguments. It may be
/// a string.
pub(super) fn annotated(annotation: &Expr) -> Option<&Expr> {
    match annotation {
        Expr::BinOp(it) if it.op == Operator::BitOr && it.right.is_none_literal_expr() => {
            annotated(&it.left)
        }
        Expr::Subscript(it) => match last_name(&it.value) {
            "Optional" | "Final" | "ClassVar" => annotated(&it.slice),
            "Annotated" => annotated(it.slice.as_tuple_expr()?.elts.first()?),
            _ => Some(&it.value),
        },
        Expr::Name(_) | Expr::Attribute(_) | Expr::StringLiteral(_) => Some(annotation),
        _ => None,
    }
}

/// The blocks of a compound statement that run in the scope around it.
pub(super) fn blocks(statement: &Stmt) -> Vec<&[Stmt]> {
    match statement {
        Stmt::If(it) => {
            let others = it.elif_else_clauses.iter().map(|it| &it.body[..]);
            std::iter::once(&it.body[..]).chain(others).collect()
        }
        Stmt::Try(it) => {
            let handlers = it.handlers.iter();
            let handlers = handlers.map(|ExceptHandler::ExceptHandler(it)| &it.body[..]);
            let own = [&it.body[..], &it.orelse, &it.finalbody];
            own.into_iter().chain(handlers).collect()
        }
        Stmt::For(it) => vec![&it.body, &it.orelse],
        Stmt::While(it) => vec![&it.body, &it.orelse],
        Stmt::With(it) => vec![&it.body],
        Stmt::Match(it) => it.cases.iter().map(|it| &it.body[..]).collect(),
        _ => Vec::new(),
    }
}

/// Each statement of `body` and of its blocks.
pub(super) fn each_statement<'t>(body: &'t [Stmt], visit: &mut impl FnMut(&'t Stmt)) {
    for statement in body {
        visit(statement);
        for block in blocks(statement) {
            each_statement(block, visit);
        }
    }
}

/// Each name, attribute or item that a statement assigns to.
pub(super) fn each_target<'t>(statement: &'t Stmt, visit: &mut impl FnMut(&'t Expr)) {
    match statement {
        Stmt::Assign(it) => it.targets.iter().for_each(|it| unpack(it, visit)),
        Stmt::AnnAssign(it) => visit(&it.target),
        Stmt::For(it) => unpack(&it.target, visit),
        Stmt::TypeAlias(it) => visit(&it.name),
        Stmt::With(it) => {
            let targets = it.items.iter().filter_map(|it| it.optional_vars.as_deref());
            targets.for_each(|it| unpack(it, visit));
        }
        _ => {}
    }
}

fn unpack<'t>(target: &'t Expr, visit: &mut impl FnMut(&'t Expr)) {
    match target {
        Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
            for element in elts {
                unpack(element, visit);
            }
        }
        Expr::Starred(it) => unpack(&it.value, visit),
        _ => visit(target),
    }
}

/// The name of a function's first positional parameter.
pub(super) fn receiver(function: &ast::StmtFunctionDef) -> Option<&str> {
    let parameters = &function.parameters;
    let first = parameters.posonlyargs.iter().chain(&parameters.args).next();
    Some(&first?.parameter.name)
}

/// Each `self.name` that a method of the class assigns, with the statement that does it.
pub(super) fn each_field<'t>(
    class: &'t ast::StmtClassDef,
    visit: &mut impl FnMut(&'t str, &'t Stmt),
) {
    each_statement(&class.body, &mut |method| {
        let Stmt::FunctionDef(method) = method else {
            return;
        };
        // `__new__` and class methods build their instance under one of these names.
        let is_own = |it| Some(it) == receiver(method) || matches!(it, "self" | "obj" | "instance");
        each_statement(&method.body, &mut |statement| {
            each_target(statement, &mut |target| {
                if let Expr::Attribute(it) = target
                    && name(&it.value).is_some_and(is_own)
                {
                    visit(&it.attr, statement);
                }
            });
        });
    });
}
