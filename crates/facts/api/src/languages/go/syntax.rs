//! Small readings of tree-sitter's nodes that both releases and projects need.

use bumpgate_source::syntax::children;
use tree_sitter::Node;

pub(super) fn line(node: Node<'_>) -> u32 {
    u32::try_from(node.start_position().row + 1).unwrap_or(u32::MAX)
}

pub(super) fn text<'s>(node: Node<'_>, source: &'s str) -> &'s str {
    source.get(node.byte_range()).unwrap_or_default()
}

pub(super) fn field_text<'s>(node: Node<'_>, field: &str, source: &'s str) -> &'s str {
    node.child_by_field_name(field)
        .map_or("", |it| text(it, source))
}

/// The entries of an `import`, `var`, `const` or `type` declaration, in brackets or not.
pub(super) fn specs(declaration: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    children(declaration).flat_map(|it| match it.kind() {
        "import_spec_list" | "var_spec_list" => children(it),
        _ => vec![it].into_iter(),
    })
}

/// The entries of the list in `field`, such as the arguments of a call.
pub(super) fn list<'t>(node: Node<'t>, field: &str) -> Vec<Node<'t>> {
    let list = node.child_by_field_name(field);
    list.into_iter().flat_map(children).collect()
}

pub(super) struct Import<'s> {
    pub path: &'s str,
    /// A name, `.` or `_`.
    pub alias: Option<&'s str>,
    pub line: u32,
}

pub(super) fn imports<'s>(file: Node<'_>, source: &'s str) -> Vec<Import<'s>> {
    let declarations = children(file).filter(|it| it.kind() == "import_declaration");
    let imports = declarations.flat_map(specs).map(|spec| Import {
        path: field_text(spec, "path", source).trim_matches(['"', '`']),
        alias: spec.child_by_field_name("name").map(|it| text(it, source)),
        line: line(spec),
    });
    imports.collect()
}

/// The `package` line, and the name in it.
pub(super) fn package_clause<'t, 's>(
    file: Node<'t>,
    source: &'s str,
) -> Option<(Node<'t>, &'s str)> {
    let clause = children(file).find(|it| it.kind() == "package_clause")?;
    Some((clause, text(children(clause).next()?, source)))
}

/// The name in a type such as `*Tree[K]`, which is what decides its members.
pub(super) fn named_type(mut ty: Node<'_>) -> Option<Node<'_>> {
    loop {
        ty = match ty.kind() {
            "type_identifier" | "qualified_type" => return Some(ty),
            "pointer_type" | "parenthesized_type" | "generic_type" | "type_elem" => {
                children(ty).next()?
            }
            _ => return None,
        };
    }
}

/// The type of each parameter or result, with its name where it has one.
pub(super) fn parameters(list: Node<'_>) -> Vec<(Option<Node<'_>>, Node<'_>)> {
    if list.kind() != "parameter_list" {
        return vec![(None, list)];
    }
    let mut parameters = Vec::new();
    for declaration in children(list) {
        let names = bumpgate_source::syntax::fields(declaration, "name");
        if let Some(ty) = declaration.child_by_field_name("type") {
            parameters.extend(names.is_empty().then_some((None, ty)));
            parameters.extend(names.into_iter().map(|name| (Some(name), ty)));
        }
    }
    parameters
}

/// The same for the `parameters`, `result` or `receiver` of a function.
pub(super) fn declared<'t>(function: Node<'t>, field: &str) -> Vec<(Option<Node<'t>>, Node<'t>)> {
    function
        .child_by_field_name(field)
        .map(parameters)
        .unwrap_or_default()
}
