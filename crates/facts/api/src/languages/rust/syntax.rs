//! Small readings of syn's trees that both releases and projects need.

use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::{Ident, Member, UseTree};

pub(super) fn name(ident: &Ident) -> String {
    ident.unraw().to_string()
}

pub(super) fn line(span: Span) -> u32 {
    u32::try_from(span.start().line).unwrap_or(u32::MAX)
}

/// The source from the start of `first` to the end of `last`.
pub(super) fn source(first: Span, last: Span) -> String {
    let whole = first.join(last).and_then(|it| it.source_text());
    whole.unwrap_or_default()
}

/// The name of a field as a member, and its line.
pub(super) fn field(member: &Member) -> (String, u32) {
    match member {
        Member::Named(ident) => (format!(".{}", name(ident)), line(ident.span())),
        Member::Unnamed(it) => (format!(".{}", it.index), line(it.span)),
    }
}

/// One leaf of a `use` tree.
pub(super) struct Import<'s> {
    pub path: Vec<&'s Ident>,
    /// The name that it binds, which may be `_`. `None` for a glob.
    pub binds: Option<&'s Ident>,
}

pub(super) fn imports(tree: &UseTree) -> Vec<Import<'_>> {
    let (mut leaves, mut pending) = (Vec::new(), vec![(tree, Vec::new())]);
    while let Some((tree, mut path)) = pending.pop() {
        let (last, rename) = match tree {
            UseTree::Path(it) => {
                path.push(&it.ident);
                pending.push((&it.tree, path));
                continue;
            }
            UseTree::Group(it) => {
                pending.extend(it.items.iter().rev().map(|tree| (tree, path.clone())));
                continue;
            }
            UseTree::Glob(_) => {
                leaves.push(Import { path, binds: None });
                continue;
            }
            UseTree::Name(it) => (&it.ident, None),
            UseTree::Rename(it) => (&it.ident, Some(&it.rename)),
        };
        if last != "self" || path.is_empty() {
            path.push(last);
        }
        let binds = rename.or(path.last().copied());
        leaves.push(Import { path, binds });
    }
    leaves
}
