//! Follows what a module once was as a whole, or exported by default, to the name that it has now.

use super::Loader;
use crate::{Found, Path, Step, Update, Visibility};

/// Where the default export, or a member of what `require` gave, has gone.
pub(super) fn successor(update: &Update<'_>, path: &Path) -> Option<Path> {
    let [step @ Step::Member(name)] = &path.steps[..] else {
        return None;
    };
    let module = path.prefix(0);
    if name == "default" {
        let was = update.old.lookup(path).found()?;
        return heirs(update, &module, was)
            .into_iter()
            .find(|it| it != path);
    }
    let was = update
        .old
        .lookup(&module)
        .found()
        .filter(|_| path.face().starts_with("require"))?;
    let members = heirs(update, &module, was)
        .into_iter()
        .map(|it| it.then(step.clone()));
    members.into_iter().find(|it| {
        let typed = Loader::Require.types().of(it);
        [it, &typed]
            .iter()
            .any(|it| update.new.lookup(it).found().is_some())
    })
}

/// The exports of the new `module` that may be what `was` was.
fn heirs(update: &Update<'_>, module: &Path, was: Found<'_>) -> Vec<Path> {
    let (old, new) = (update.old, update.new);
    let (Some(before), Some(after)) = (old.lookup(module).found(), new.lookup(module).found())
    else {
        return Vec::new();
    };
    let letters = |text: &str| {
        text.replace(|c: char| !c.is_alphanumeric(), "")
            .to_lowercase()
    };
    let package = letters(module.specifier().rsplit('/').next().unwrap_or_default());
    let mut words = was.symbol.declaration.split([' ', '(', '<']);
    let declared = words
        .find(|it| matches!(*it, "class" | "function"))
        .and(words.next());
    let is_heir = |name: &&str| {
        let was_the_same = |it: Found<'_>| std::ptr::eq(it.symbol, was.symbol);
        let is_alike = |it: Found<'_>| {
            it.symbol.kind == was.symbol.kind && it.named.visibility == Visibility::Public
        };
        *name == "default"
            || old.member(before, name).found().is_some_and(was_the_same)
            || ((Some(*name) == declared || letters(name) == package)
                && new.member(after, name).found().is_some_and(is_alike))
    };
    let names = new.member_names(after).into_iter().filter(is_heir);
    names.map(|it| module.clone().member(it)).collect()
}
