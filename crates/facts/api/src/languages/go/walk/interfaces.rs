//! A Go type does not say what it implements, so that is learnt from where its values are put.

use tree_sitter::Node;

use super::{Value, Walker};
use crate::languages::go::syntax::line;
use crate::languages::go::{is_source, package};
use crate::trail::Trail;
use crate::{Call, Found, Role, Surface, Symbol};

impl<'a> Walker<'_, 'a> {
    /// Checks the arguments whose parameter has the same named type in both releases.
    pub(super) fn pass(
        &mut self,
        callee: &Trail<'a>,
        values: &[Value<'a>],
        arguments: &[Node<'_>],
    ) {
        for (index, (value, argument)) in values.iter().zip(arguments).enumerate() {
            let ty = |it: Found<'a>| {
                it.symbol
                    .signatures
                    .first()?
                    .parameters
                    .get(index)?
                    .ty
                    .as_deref()
            };
            if let (Value::Own(_), Some(name)) = (value, ty(callee.was))
                && callee.is.found().and_then(ty) == Some(name)
            {
                let wanted = Trail::at(self.update, callee.path.prefix(0).member(name));
                // The line does not spell the name, so it is not broken by a loss of the name.
                let wanted = wanted.filter(|it| it.is.found().is_some());
                self.assign(&Value::of(wanted), value, *argument);
            }
        }
    }

    /// `value` is put where a `wanted` is.
    pub(super) fn assign(&mut self, wanted: &Value<'a>, value: &Value<'a>, node: Node<'_>) {
        let (Value::Module(interface), Value::Own(name)) = (wanted, value) else {
            return;
        };
        let is_interface = |it: &Found<'_>| it.symbol.declaration.ends_with(" interface");
        let Some(is) = interface
            .is
            .found()
            .filter(|_| is_interface(&interface.was))
        else {
            return;
        };
        let (before, after) = (
            methods(self.update.old, interface.was),
            methods(self.update.new, is),
        );
        if self.is_looking_ahead || before == after {
            return;
        }
        let own = self.own_package().and_then(|it| it.members.get(name));
        // What it embeds may have any method.
        let Some(own) =
            own.filter(|it| it.inherits.is_empty() && it.open.is_none() && it.alias.is_none())
        else {
            return;
        };
        let defined: Vec<_> = own.members.keys().cloned().collect();
        let arity = |name: &str| Some(own.members.get(name)?.signatures.first()?.parameters.len());
        let is_stale = |(name, count): &&(&str, _)| {
            arity(name) == Some(*count) && after.iter().any(|it| it.0 == *name && it.1 > *count)
        };
        let stale: Vec<_> = before.iter().filter(is_stale).collect();
        if before
            .iter()
            .any(|(name, _)| !own.members.contains_key(*name))
        {
            return;
        }
        let path = &interface.path;
        for (name, count) in stale {
            let method = path.clone().member(*name).call(Call::with(*count));
            self.record(line(node), method, Role::Mention);
        }
        self.record(line(node), path.clone(), Role::Implement(defined));
    }

    fn own_package(&self) -> Option<&Symbol> {
        let read = || {
            let (project, folder) = (self.update.project, self.file.parent());
            let files = project
                .paths()
                .iter()
                .filter(|it| it.below(&folder) == Some(it.file_name()));
            let files: Vec<_> = files.filter(|it| is_source(it.file_name())).collect();
            package::read(project, "", &files, |it| it == self.package)
        };
        self.own_package.get_or_init(read).as_ref()
    }
}

/// The methods that an interface asks for, each with its number of parameters.
fn methods<'s>(surface: &'s Surface, interface: Found<'s>) -> Vec<(&'s str, usize)> {
    let methods = surface
        .member_names(interface)
        .into_iter()
        .filter_map(|name| {
            let method = surface
                .member(interface, name)
                .found()
                .filter(|it| it.named.is_abstract)?;
            Some((name, method.symbol.signatures.first()?.parameters.len()))
        });
    methods.collect()
}
