//! Finds all other code that may add a member to a top-level object, so that a name is only ever
//! called missing from an object whose members are all known.
//!
//! Scopes are ignored: a shadowed name can only make an object less certain than it is.

use oxc_ast::ast::{AssignmentExpression, CallExpression, Expression, Program};
use oxc_ast_visit::{Visit, walk};

use super::super::REQUIRED;
use super::super::syntax::callee_name;
use super::file::{Module, THIS};
use crate::Kind;

const COMPUTED: &str = "members are added to it at run time";

pub(super) fn apply<'a>(module: &mut Module<'_, 'a>, program: &Program<'a>) {
    Mutations(module).visit_program(program);
}

struct Mutations<'m, 's, 'a>(&'m mut Module<'s, 'a>);

impl<'a> Mutations<'_, '_, 'a> {
    /// The top-level object, or the `this`, that `expression` may be.
    fn object(&self, expression: &Expression<'a>) -> Option<Vec<String>> {
        let is_this = matches!(expression, Expression::ThisExpression(_))
            || ["self", "that", "_this"]
                .iter()
                .any(|it| expression.is_specific_id(it));
        let place = if is_this {
            vec![THIS.into()]
        } else {
            self.0.place(expression)?
        };
        self.0.get(&place).map(|_| place)
    }

    fn open(&mut self, place: &[String]) {
        let is_exported = place == self.0.canonical(vec![REQUIRED.into()]);
        let symbol = self.0.slot(place);
        if is_exported {
            symbol.inherits.extend(symbol.alias.take());
        }
        symbol.open.get_or_insert_with(|| COMPUTED.into());
    }
}

impl<'a> Visit<'a> for Mutations<'_, '_, 'a> {
    fn visit_assignment_expression(&mut self, it: &AssignmentExpression<'a>) {
        walk::walk_assignment_expression(self, it);
        let Some(member) = it.left.as_member_expression() else {
            return;
        };
        let is_of_this = matches!(member.object(), Expression::ThisExpression(_));
        if self.0.understood.contains(&it.span) && !is_of_this {
            return;
        }
        if self
            .0
            .member_place(member)
            .is_some_and(|it| it == [REQUIRED])
        {
            let exported = self.0.canonical(vec![REQUIRED.into()]);
            return self.open(&exported);
        }
        let Some(mut place) = self.object(member.object()) else {
            return;
        };
        match member.static_property_name() {
            Some(name) if name != "prototype" && name != "__proto__" => {
                place.push(name.to_owned());
                let declared = self.0.source.symbol(Kind::Unknown, it.span);
                let symbol = self.0.slot(&place);
                symbol.throws = None;
                if symbol.place.is_none() && symbol.alias.is_none() {
                    *symbol = declared;
                }
            }
            _ => self.open(&place),
        }
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        let is_understood = self.0.understood.contains(&it.span);
        if is_understood && callee_name(it) == "forEach" {
            return;
        }
        walk::walk_call_expression(self, it);
        if is_understood || matches!(callee_name(it), "bind" | "keys" | "entries") {
            return;
        }
        for argument in it.arguments.iter().filter_map(|it| it.as_expression()) {
            let exported = || {
                argument
                    .is_specific_id("module")
                    .then(|| self.0.canonical(vec![REQUIRED.into()]))
            };
            if let Some(place) = self.object(argument).or_else(exported) {
                self.open(&place);
            }
        }
    }
}
