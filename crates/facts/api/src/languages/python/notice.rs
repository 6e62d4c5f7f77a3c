//! The warnings and errors by which a package announces that something is going or gone.

use ruff_python_ast::{self as ast, CmpOp, Expr, Stmt};

use super::syntax::{self, last_name, wording};
use crate::{Parameter, Passing, Signature};

/// An error that says one of these is about the API, and not about what the caller passed.
const RETIRING: &[&str] = &[
    "removed",
    "no longer",
    "deprecated",
    "renamed",
    "has moved",
    "been moved",
];

fn is_about_deprecation(name: &str) -> bool {
    let name = name.to_lowercase();
    name.contains("deprecat") || name.contains("removedin") || name == "futurewarning"
}

/// A decorator that keeps old arguments working, such as `@deprecate_kwarg("old", "new")`.
fn is_about_arguments(decorator: &Expr) -> bool {
    let name = last_name(decorator).to_lowercase();
    let words = [
        "arg",
        "param",
        "keyword",
        "option",
        "signature",
        "positional",
    ];
    words.iter().any(|it| name.contains(it))
}

/// The note of a decorator that deprecates all of what it decorates.
pub(super) fn deprecating(decorator: &Expr) -> Option<String> {
    let applies = is_about_deprecation(last_name(decorator)) && !is_about_arguments(decorator);
    applies.then(|| {
        decorator
            .as_call_expr()
            .and_then(sentence)
            .unwrap_or_default()
    })
}

/// The first argument that reads as a message, and not as a name or a version.
fn sentence(call: &ast::ExprCall) -> Option<String> {
    let keywords = call.arguments.keywords.iter().map(|it| &it.value);
    let arguments = call.arguments.args.iter().chain(keywords);
    arguments.filter_map(wording).find(|it| it.contains(' '))
}

/// The note of a deprecation warning that `body` always gives.
pub(super) fn warning(body: &[Stmt]) -> Option<String> {
    // Past a statement that may return, a warning is no longer always given.
    let mut opening = body.iter().take_while(|it| !may_leave(it));
    opening.find_map(|statement| {
        let call = statement.as_expr_stmt()?.value.as_call_expr()?;
        let callee = last_name(&call.func);
        if !callee.contains("warn") && !callee.contains("deprecat") {
            return None;
        }
        let keywords = call.arguments.keywords.iter().map(|it| &it.value);
        let mut names = call.arguments.args.iter().chain(keywords).map(last_name);
        let note = sentence(call).unwrap_or_default();
        let applies = is_about_deprecation(callee)
            || names.any(is_about_deprecation)
            || note.contains("deprecated");
        applies.then_some(note)
    })
}

fn may_leave(statement: &Stmt) -> bool {
    let branch = statement.as_if_stmt().and_then(|it| it.body.last());
    branch.is_some_and(Stmt::is_return_stmt)
}

/// The message of a `raise`.
pub(super) fn raised(statement: &Stmt) -> Option<String> {
    let error = statement.as_raise_stmt()?.exc.as_deref()?;
    Some(wording(error).unwrap_or_default())
}

/// The message of a `raise` which says that something is gone.
pub(super) fn retirement(statement: &Stmt) -> Option<String> {
    raised(statement).filter(|message| {
        let message = message.to_lowercase();
        RETIRING.iter().any(|it| message.contains(it))
    })
}

/// Marks the parameters that warn or throw when they are given, and adds those that only a
/// decorator or a look into `**kwargs` knows.
pub(super) fn mark_parameters(def: &ast::StmtFunctionDef, signature: &mut Signature) {
    for decorator in def.decorator_list.iter().map(|it| &it.expression) {
        let name = last_name(decorator);
        if let Expr::Call(call) = decorator
            && (name.contains("deprecat") || name.contains("rename"))
            && is_about_arguments(decorator)
        {
            let first = call.arguments.iter_source_order().next();
            let old = first.and_then(|it| syntax::string(it.value()));
            if let Some(old) = old.filter(|it| syntax::is_identifier(it)) {
                parameter(signature, old).deprecated = Some(sentence(call).unwrap_or_default());
            }
        }
    }
    let keywords = def.parameters.kwarg.as_ref().map(|it| it.name.as_str());
    // The names that hold an argument as it was passed, and the keyword of each.
    let mut held: Vec<_> = (def.parameters.iter_non_variadic_params())
        .filter_map(|it| Some((it.name().as_str(), it.name().as_str(), Some(it.default()?))))
        .collect();
    for statement in def.body.iter().take_while(|it| !may_leave(it)) {
        syntax::each_statement(std::slice::from_ref(statement), &mut |inner| {
            // The test at the head of `statement` runs before anything inside it.
            if let Stmt::If(test) = inner
                && std::ptr::eq(inner, statement)
                && let Some(name) = given(&test.test, &held, keywords)
            {
                let throws = test.body.iter().find_map(retirement);
                let deprecated = warning(&test.body);
                if throws.is_some() || deprecated.is_some() {
                    let parameter = parameter(signature, name);
                    (parameter.throws, parameter.deprecated) = (throws, deprecated);
                }
            }
            syntax::each_target(inner, &mut |it| {
                held.retain(|held| Some(held.0) != syntax::name(it));
            });
        });
        if let Stmt::Assign(it) = statement
            && let Some(local) = syntax::name(&it.targets[0])
            && let Some(keyword) = taken_from(keywords, &it.value)
        {
            held.push((local, keyword, None));
        }
    }
}

/// A local name, the keyword whose argument it holds, and that parameter's default.
type Held<'t> = (&'t str, &'t str, Option<&'t Expr>);

/// The keyword of `kwargs.pop("keyword", …)` or `kwargs.get("keyword")`.
fn taken_from<'t>(keywords: Option<&str>, value: &'t Expr) -> Option<&'t str> {
    let call = value.as_call_expr()?;
    let method = call.func.as_attribute_expr()?;
    let takes =
        syntax::name(&method.value) == Some(keywords?) && matches!(&*method.attr, "pop" | "get");
    syntax::string(call.arguments.args.first()?).filter(|_| takes)
}

/// The keyword of which `test` asks whether it was given.
fn given<'t>(test: &'t Expr, held: &[Held<'t>], keywords: Option<&str>) -> Option<&'t str> {
    let compare = test.as_compare_expr()?;
    let ([operator], [right]) = (&*compare.ops, &*compare.comparators) else {
        return None;
    };
    match operator {
        CmpOp::In if syntax::name(right) == Some(keywords?) => syntax::string(&compare.left),
        CmpOp::IsNot => {
            let &(_, keyword, default) = held
                .iter()
                .find(|it| Some(it.0) == syntax::name(&compare.left))?;
            let is_default = default.is_none_or(|default| match default {
                Expr::NoneLiteral(_) => right.is_none_literal_expr(),
                _ => !last_name(right).is_empty() && last_name(right) == last_name(default),
            });
            is_default.then_some(keyword)
        }
        _ => None,
    }
}

fn parameter<'s>(signature: &'s mut Signature, name: &str) -> &'s mut Parameter {
    let parameters = &mut signature.parameters;
    let index = parameters
        .iter()
        .position(|it| it.name == name)
        .unwrap_or_else(|| {
            parameters.push(Parameter {
                name: name.to_owned(),
                passing: Passing::Keyword,
                optional: true,
                ..Parameter::default()
            });
            parameters.len() - 1
        });
    &mut parameters[index]
}
