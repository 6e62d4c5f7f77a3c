//! Code that is ready for the package to differ, and so is never certainly broken.

use ruff_python_ast::helpers::{any_over_expr, extract_handled_exceptions};
use ruff_python_ast::{self as ast, ExceptHandler, Expr, Stmt};

use super::syntax::{self, last_name};

/// What a missing name or a changed signature raises, and their bases.
const SYMPTOMS: &[&str] = &[
    "AttributeError",
    "BaseException",
    "Exception",
    "ImportError",
    "ModuleNotFoundError",
    "NameError",
    "TypeError",
];

pub(super) fn catches_breaks(statement: &ast::StmtTry) -> bool {
    let handlers = &statement.handlers;
    handlers
        .iter()
        .any(|ExceptHandler::ExceptHandler(it)| it.type_.is_none())
        || extract_handled_exceptions(handlers)
            .into_iter()
            .any(is_symptom)
}

fn is_symptom(error: &Expr) -> bool {
    SYMPTOMS.contains(&last_name(error))
}

/// `with suppress(ImportError)`, `with pytest.raises(TypeError)` and the like.
pub(super) fn expects_breaks(context: &Expr) -> bool {
    let call = context.as_call_expr();
    call.is_some_and(|it| {
        it.arguments
            .args
            .iter()
            .any(|it| any_over_expr(it, is_symptom))
    })
}

/// Whether a condition may be asking which version is installed.
pub(super) fn probes(test: &Expr) -> bool {
    any_over_expr(test, |part| {
        let name = last_name(part);
        let lower = name.trim_start_matches('_').to_lowercase();
        let is_flag = name.contains(char::is_uppercase) && !name.contains(char::is_lowercase);
        let is_version = |word: &str| {
            let digits = word.trim_start_matches(char::is_alphabetic);
            word == "ver" || !digits.is_empty() && digits.chars().all(|c| c.is_ascii_digit())
        };
        is_flag
            || matches!(
                &*lower,
                "hasattr" | "getattr" | "find_spec" | "signature" | "dir"
            )
            || lower.split('_').any(is_version)
            || [
                "version",
                "legacy",
                "has_",
                "have_",
                "support",
                "available",
                "installed",
            ]
            .iter()
            .any(|it| lower.contains(it))
    })
}

/// `if __name__ == "__main__"`, the one test at the top of a module that chooses no variant.
pub(super) fn is_main(test: &Expr) -> bool {
    test.as_compare_expr()
        .is_some_and(|it| syntax::name(&it.left) == Some("__name__"))
}

/// Whether what follows `statement` runs only with some versions.
pub(super) fn shields_the_rest(statement: &Stmt) -> bool {
    let leaves = |body: &[Stmt]| match body.last() {
        Some(Stmt::Expr(it)) => skips(&it.value),
        Some(last) => last.is_return_stmt() || last.is_raise_stmt() || last.is_continue_stmt(),
        None => false,
    };
    match statement {
        Stmt::If(it) => probes(&it.test) && leaves(&it.body),
        Stmt::Try(it) => catches_breaks(it) && it.body.last().is_some_and(Stmt::is_return_stmt),
        Stmt::Expr(it) => skips(&it.value),
        Stmt::Assign(it) => syntax::name(&it.targets[0]) == Some("pytestmark") && skips(&it.value),
        _ => false,
    }
}

/// A call or decorator by which a test may not run, or may fail.
pub(super) fn skips(marker: &Expr) -> bool {
    any_over_expr(marker, |part| {
        let name = last_name(part);
        name.contains("skip")
            || name.starts_with("needs_")
            || name.starts_with("requires_")
            || matches!(name, "xfail" | "expectedFailure")
    })
}
