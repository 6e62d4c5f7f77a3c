use bumpgate_api::Path;
use bumpgate_core::RepoPath;
use bumpgate_source::syntax::{children, go_package_name, parse_go};
use tree_sitter::Node;

use super::{Dialect, tree};
use crate::rewrite::outline::{Import, Outline, Parts};

pub(super) struct Go;

impl Dialect for Go {
    fn parts(&self, _file: &RepoPath, text: &str) -> Option<Parts> {
        let read = |root: Node<'_>, text: &str| {
            let declarations = children(root).filter(|it| it.kind() == "import_declaration");
            let imports = declarations.flat_map(|declaration| {
                children(declaration).flat_map(move |it| match it.kind() {
                    "import_spec_list" => children(it).map(|it| import(it, it, text)).collect(),
                    _ => vec![import(it, declaration, text)],
                })
            });
            Some(Parts {
                imports: imports.collect::<Option<_>>()?,
                ..tree::names(root, text)
            })
        };
        parse_go(text.as_bytes(), read).ok()?
    }

    fn statement(
        &self,
        outline: &Outline<'_>,
        like: &Import,
        route: &[String],
        local: Option<&str>,
    ) -> Option<String> {
        let ([path], Some(local)) = (route, local) else {
            return None;
        };
        let head = outline.of(&like.head);
        Some(if local == package_name(path) {
            format!("{head}\"{path}\"")
        } else {
            format!("{head}{local} \"{path}\"")
        })
    }

    fn to_import(&self, path: &Path) -> Option<(usize, String)> {
        Some((1, package_name(&path.module).to_owned()))
    }
}

/// The name that a package has by convention. Where it has another, the compiler says so.
fn package_name(path: &str) -> &str {
    let last = go_package_name(path);
    let last = last.strip_prefix("go-").unwrap_or(last);
    last.split(['.', '-']).next().unwrap_or(last)
}

fn import(spec: Node<'_>, statement: Node<'_>, text: &str) -> Option<Import> {
    let quoted = spec.child_by_field_name("path")?.byte_range();
    let written = quoted.start + 1..quoted.end - 1;
    let path = text.get(written.clone())?;
    let local = match spec
        .child_by_field_name("name")
        .map(|it| &text[it.byte_range()])
    {
        Some(".") => None,
        Some(alias) => Some(alias),
        None => Some(package_name(path)),
    };
    Some(Import {
        route: vec![path.to_owned()],
        written: vec![Some(written)],
        local: local.map(|it| (it.to_owned(), 1)),
        entry: spec.byte_range(),
        statement: statement.byte_range(),
        head: statement.start_byte()..spec.start_byte(),
        ..Import::default()
    })
}
