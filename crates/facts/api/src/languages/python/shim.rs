//! The names that a module makes at run time: by `__getattr__`, lazy loaders and `globals()`.

use std::collections::BTreeMap;

use memchr::memmem;
use ruff_python_ast::helpers::{any_over_body, any_over_expr, body_without_leading_docstring};
use ruff_python_ast::{self as ast, CmpOp, Expr, Stmt};

use super::notice;
use super::syntax::{self, Source, last_name};
use crate::Symbol;

/// The one reason for a module to be open that gives it no further submodules.
pub(super) const HAS_GETATTR: &str = "its module has a `__getattr__`";

/// The module's lists and dicts of strings, by name.
type Tables<'t> = BTreeMap<&'t str, Vec<&'t str>>;

pub(super) fn complete(module: &mut Symbol, body: &[Stmt], source: &Source<'_>) {
    let holds = |word: &str| memmem::find(source.text.as_bytes(), word.as_bytes()).is_some();
    let is_lazy = module.members.remove("__getattr__").is_some();
    if is_lazy {
        getattr(module, body);
    }
    if holds("    global ") {
        globals(module, body);
    }
    let mut computes = ["globals()", "sys.modules[", "meta_path", "extend_path"]
        .into_iter()
        .any(holds);
    syntax::each_statement(body, &mut |statement| {
        let value = match statement {
            Stmt::Expr(it) => &it.value,
            Stmt::Assign(it) => &it.value,
            _ => return,
        };
        let Expr::Call(call) = &**value else { return };
        let callee = last_name(&call.func);
        let is_itself = |it: &Expr| matches!(syntax::name(it), Some("__name__" | "__package__"));
        let only_reads = callee.to_lowercase().contains("log") || callee.contains("version");
        let opens_scope =
            |it: &Expr| it.is_call_expr() && matches!(last_name(it), "locals" | "vars" | "exec");
        computes |= call.arguments.args.iter().any(is_itself) && !only_reads
            || statement.is_expr_stmt() && any_over_expr(value, opens_scope);
        // `setattr(Class, name, …)` or `add_methods(Class)`.
        let first = call.arguments.args.first().and_then(syntax::name);
        if let Some(owner) = first.and_then(|it| module.members.get_mut(it))
            && statement.is_expr_stmt()
        {
            owner.open = Some("its module may add to it".into());
        }
    });
    if computes {
        module.open = Some("its module computes some of its names".into());
    }
}

/// A function may create a name of the module with `global`.
fn globals(module: &mut Symbol, body: &[Stmt]) {
    syntax::each_statement(body, &mut |statement| match statement {
        Stmt::FunctionDef(it) => globals(module, &it.body),
        Stmt::ClassDef(it) => globals(module, &it.body),
        Stmt::Global(it) => {
            for name in &it.names {
                module.members.entry(name.to_string()).or_default().alias = None;
            }
        }
        _ => {}
    });
}

fn getattr(module: &mut Symbol, body: &[Stmt]) {
    let (mut tables, mut function) = (Tables::new(), None);
    syntax::each_statement(body, &mut |statement| {
        let (target, value) = match statement {
            Stmt::FunctionDef(it) if it.name.as_str() == "__getattr__" => {
                return function = Some(it);
            }
            Stmt::Assign(it) => (&it.targets[0], Some(&it.value)),
            Stmt::AnnAssign(it) => (&*it.target, it.value.as_ref()),
            _ => return,
        };
        tables.extend(syntax::name(target).zip(value.and_then(|it| syntax::strings(it))));
    });
    if !function.is_some_and(|it| serve(module, it, &tables)) {
        module.open = Some(HAS_GETATTR.into());
    }
}

/// Adds the names that `__getattr__` serves, and says whether they are all of them.
fn serve(module: &mut Symbol, function: &ast::StmtFunctionDef, tables: &Tables<'_>) -> bool {
    let asked = syntax::receiver(function);
    let mut is_whole = true;
    for statement in body_without_leading_docstring(&function.body) {
        let branches = match statement {
            Stmt::If(it) => {
                let others = it
                    .elif_else_clauses
                    .iter()
                    .map(|it| (it.test.as_ref(), &it.body[..]));
                std::iter::once((Some(&*it.test), &it.body[..]))
                    .chain(others)
                    .collect()
            }
            _ => vec![(None, std::slice::from_ref(statement))],
        };
        for (test, body) in branches {
            if let Some(names) = test.and_then(|it| tested(it, asked, tables)) {
                for name in names {
                    answer(module, name, body);
                }
                continue;
            }
            let serves_nothing =
                |it: &Stmt| it.is_raise_stmt() || it.is_import_stmt() || it.is_import_from_stmt();
            if body.iter().all(serves_nothing) {
                continue;
            }
            is_whole = false;
            // A lazy loader's table, unless it is of names that are gone.
            let mut note = |it: &Expr| {
                let table = syntax::name(it).filter(|it| !lists_the_gone(it));
                for &name in table.and_then(|it| tables.get(it)).into_iter().flatten() {
                    module.members.entry(name.to_owned()).or_default();
                }
                false
            };
            test.map(|it| any_over_expr(it, &mut note));
            any_over_body(body, &mut note);
        }
    }
    is_whole
}

fn lists_the_gone(table: &str) -> bool {
    let table = table.to_lowercase();
    ["removed", "expired", "former"]
        .iter()
        .any(|it| table.contains(it))
}

/// The names for which `test` holds, if it is `asked == "…"` or `asked in …`.
fn tested<'t>(test: &'t Expr, asked: Option<&str>, tables: &Tables<'t>) -> Option<Vec<&'t str>> {
    let compare = test
        .as_compare_expr()
        .filter(|it| syntax::name(&it.left) == asked)?;
    match (&*compare.ops, &*compare.comparators) {
        ([CmpOp::Eq], [name]) => Some(vec![syntax::string(name)?]),
        ([CmpOp::In], [names]) => {
            syntax::strings(names).or_else(|| tables.get(syntax::name(names)?).cloned())
        }
        _ => None,
    }
}

/// Adds `name` as the branch `body` serves it.
fn answer(module: &mut Symbol, name: &str, body: &[Stmt]) {
    let mut returns = false;
    syntax::each_statement(body, &mut |it| returns |= it.is_return_stmt());
    let throws = body.iter().find_map(notice::raised).filter(|_| !returns);
    let is_defined = module.members.contains_key(name);
    let member = module.members.entry(name.to_owned()).or_default();
    if !is_defined {
        member.throws = throws;
    }
    if member.deprecated.is_none() {
        member.deprecated = notice::warning(body).map(|note| note.replacen('…', name, 1));
    }
}
