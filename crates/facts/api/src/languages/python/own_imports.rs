//! Imports of the project's own modules, in any block of a file.

use bumpgate_core::RepoPath;
use bumpgate_lockfiles::syntax::Lines;
use bumpgate_source::Language;
use bumpgate_source::syntax::parse_python;
use ruff_python_ast::Stmt;
use ruff_python_ast::statement_visitor::{StatementVisitor, walk_stmt};
use ruff_text_size::Ranged;

use crate::{OwnImport, OwnImports};

pub(crate) fn read(
    project: &OwnImports,
    file: &RepoPath,
    text: &str,
) -> Result<Vec<OwnImport>, String> {
    let mut modules = Modules::default();
    let parsed = parse_python(text.as_bytes(), |body, _| modules.visit_body(body));
    parsed.map_err(|error| error.to_string())?;
    let find = |module: &str| {
        let usual = Language::Python.resolve(project.files, file, module);
        // The top package may lie in any directory above, as in a repository of several projects.
        let mut roots = file.parent().ancestors();
        let beside = |root: RepoPath| {
            let is_package = project.files.contains(&root.child("__init__.py"));
            let script = (!is_package).then(|| root.child("script.py"))?;
            Language::Python.resolve(project.files, &script, module)
        };
        usual.or_else(|| roots.find_map(beside).filter(|_| !module.starts_with('.')))
    };
    let lines = Lines::new(text);
    let own = modules.0.iter().filter_map(|(offset, candidates)| {
        Some(OwnImport {
            target: candidates.iter().find_map(|it| find(it))?,
            line: lines.at(*offset),
        })
    });
    Ok(own.collect())
}

/// Each imported name's offset, and the modules that it may mean, the most exact first.
#[derive(Default)]
struct Modules(Vec<(usize, Vec<String>)>);

impl<'a> StatementVisitor<'a> for Modules {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let offset = statement.start().to_usize();
        match statement {
            Stmt::Import(import) => {
                let names = import.names.iter();
                self.0
                    .extend(names.map(|it| (offset, vec![it.name.to_string()])));
            }
            Stmt::ImportFrom(import) => {
                let name = import.module.as_deref().unwrap_or_default();
                let from = ".".repeat(import.level as usize) + name;
                let dot = if name.is_empty() { "" } else { "." };
                for alias in &import.names {
                    let inner = format!("{from}{dot}{}", alias.name);
                    self.0.push((offset, vec![inner, from.clone()]));
                }
            }
            _ => walk_stmt(self, statement),
        }
    }
}
