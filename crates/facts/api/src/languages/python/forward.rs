//! Constructors that hand their `**kwargs` to their base's, and so take just what that takes.

use ruff_python_ast::{self as ast, Stmt};

use super::syntax::{self, Source, last_name};
use crate::{Parameter, Passing, Path, Surface, Symbol};

/// The type given to such a `**kwargs`, until the base is known.
pub(super) const FORWARDED: &str = "forwarded";
const MAX_BASES: usize = 16;

/// Whether `__init__` passes its `**kwargs` to `super().__init__`, and does nothing else with it.
pub(super) fn forwards(class: &ast::StmtClassDef, source: &Source<'_>) -> bool {
    let mut methods = class.body.iter().filter_map(Stmt::as_function_def_stmt);
    let init = methods.rfind(|it| it.name.as_str() == "__init__");
    let Some((init, rest)) = init.and_then(|it| Some((it, it.parameters.kwarg.as_ref()?))) else {
        return false;
    };
    let rest = rest.name.as_str();
    let mut calls = init
        .body
        .iter()
        .filter_map(|it| it.as_expr_stmt()?.value.as_call_expr());
    let passes = calls.any(|call| {
        let method = call.func.as_attribute_expr();
        let mut spreads = call.arguments.keywords.iter().filter(|it| it.arg.is_none());
        method.is_some_and(|it| &*it.attr == "__init__" && last_name(&it.value) == "super")
            && spreads.any(|it| syntax::name(&it.value) == Some(rest))
    });
    passes && class.bases().len() == 1 && source.of(init).matches(rest).count() == 2
}

/// Replaces each forwarded `**kwargs` of a module's class with the keywords of its base.
pub(super) fn resolve(surface: &mut Surface) {
    let mut resolved = Vec::new();
    for (module, symbol) in &surface.modules {
        for (name, class) in symbol.members.iter().filter(|(_, it)| is_forwarding(it)) {
            let parameters = parameters(surface, class, MAX_BASES);
            resolved.extend(parameters.map(|it| (module.clone(), name.clone(), it)));
        }
    }
    for (module, name, parameters) in resolved {
        let module = surface.modules.get_mut(&module);
        if let Some(class) = module.and_then(|it| it.members.get_mut(&name)) {
            class.signatures[0].parameters = parameters;
        }
    }
}

fn is_forwarded(parameter: &Parameter) -> bool {
    parameter.ty.as_deref() == Some(FORWARDED)
}

fn is_forwarding(class: &Symbol) -> bool {
    matches!(&class.signatures[..], [only] if only.parameters.iter().any(is_forwarded))
}

/// `None` where a constructor on the way is not known for sure.
fn parameters(surface: &Surface, class: &Symbol, bases_left: usize) -> Option<Vec<Parameter>> {
    let of_base = || {
        let base: &Path = class.inherits.first()?;
        let base = surface.lookup(base).found()?.symbol;
        parameters(surface, base, bases_left.checked_sub(1)?)
    };
    let own = match &class.signatures[..] {
        [] => return of_base(),
        [only] if !only.lenient => &only.parameters,
        _ => return None,
    };
    let mut all: Vec<_> = own.iter().filter(|it| !is_forwarded(it)).cloned().collect();
    if all.len() < own.len() {
        for inherited in of_base()? {
            let passing = match inherited.passing {
                Passing::Either | Passing::Keyword => Passing::Keyword,
                Passing::OtherKeywords => Passing::OtherKeywords,
                _ => continue,
            };
            if all.iter().all(|it| it.name != inherited.name) {
                // The subclass may fill it itself, so its default says nothing.
                let (optional, default) = (true, None);
                all.push(Parameter {
                    passing,
                    optional,
                    default,
                    ..inherited
                });
            }
        }
    }
    Some(all)
}
