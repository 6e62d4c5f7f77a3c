//! Imports of the project's own files: by a relative path, an alias of `tsconfig.json`, or the name
//! of a workspace's package.

use bumpgate_core::{Files, RepoPath};
use bumpgate_lockfiles::read_text;
use bumpgate_lockfiles::syntax::{Lines, json};
use oxc_ast::ast;
use oxc_ast_visit::{Visit, walk};

use super::MANIFEST;
use super::project::{COMPONENTS, package_of, scripts};
use super::syntax::{self, SCRIPTS, TYPED, has_extension};
use crate::{OwnImport, OwnImports};

pub(crate) fn reads(file: &RepoPath) -> bool {
    has_extension(file, &[&SCRIPTS[..], &TYPED, &COMPONENTS].concat())
}

pub(crate) fn read(
    project: &OwnImports,
    file: &RepoPath,
    text: &str,
) -> Result<Vec<OwnImport>, String> {
    let code = has_extension(file, &COMPONENTS).then(|| scripts(text));
    let text = code.as_deref().unwrap_or(text);
    let mut specifiers = Specifiers::default();
    let is_typed = !has_extension(file, &SCRIPTS);
    syntax::parse(text, is_typed, |it| specifiers.visit_program(it))?;
    let lines = Lines::new(text);
    let own = specifiers.0.iter().filter_map(|(offset, specifier)| {
        Some(OwnImport {
            target: resolve(project, file, specifier.split('?').next()?)?,
            line: lines.at(*offset as usize),
        })
    });
    Ok(own.collect())
}

fn resolve(project: &OwnImports, from: &RepoPath, specifier: &str) -> Option<RepoPath> {
    let files = project.files;
    if specifier.starts_with('.') {
        let stem = from.parent().join(specifier)?;
        return Some(file_at(files, &stem).unwrap_or(stem));
    }
    let mut aliased = aliased(files, from, specifier).into_iter().flatten();
    aliased.find_map(|it| file_at(files, &it)).or_else(|| {
        let packages = project.npm_packages.get_or_init(|| {
            project.packages(MANIFEST, |path, text| {
                Some(json::parse(path, text).ok()?["name"].as_str()?.to_owned())
            })
        });
        let name = package_of(specifier);
        let (directory, rest) = (packages.get(name)?, &specifier[name.len()..]);
        let roots = [directory.child("src"), directory.clone()].into_iter();
        let mut stems = roots.filter_map(|it| it.join(rest.trim_start_matches('/')));
        let file = stems.find_map(|it| file_at(files, &it));
        Some(file.unwrap_or_else(|| directory.child(MANIFEST)))
    })
}

/// TypeScript names a source file by the `.js` that it becomes.
fn file_at(files: &dyn Files, stem: &RepoPath) -> Option<RepoPath> {
    let bare = stem.as_str().trim_end_matches(".js");
    let extensions = TYPED.iter().chain(&SCRIPTS);
    let spelled = extensions.flat_map(|it| [format!("{bare}.{it}"), format!("{bare}/index.{it}")]);
    let mut paths = [stem.clone()]
        .into_iter()
        .chain(spelled.filter_map(|it| RepoPath::new(it.trim_start_matches('/'))));
    paths.find(|it| files.contains(it))
}

/// What `paths` and `baseUrl` of the nearest settings make of a specifier.
fn aliased(files: &dyn Files, from: &RepoPath, specifier: &str) -> Option<Vec<RepoPath>> {
    let names = ["tsconfig.json", "jsconfig.json", "tsconfig.base.json"];
    let settings = from
        .parent()
        .ancestors()
        .flat_map(|it| names.map(|name| it.child(name)));
    settings.filter(|it| files.contains(it)).find_map(|path| {
        let text = read_text(files, &path).ok()??;
        let text = json::without_comments(&path, &text).ok()?;
        let root = json::parse(&path, &text).ok()?;
        let options = &root["compilerOptions"];
        let base_url = options["baseUrl"].as_str();
        let mut stems = Vec::new();
        for (pattern, targets) in options["paths"].entries() {
            let starred = match pattern.split_once('*') {
                Some((start, end)) => specifier
                    .strip_prefix(start)
                    .and_then(|it| it.strip_suffix(end)),
                None => (pattern == specifier).then_some(""),
            };
            stems.extend(
                targets
                    .strings()
                    .filter_map(|it| Some(it.replace('*', starred?))),
            );
        }
        stems.extend(base_url.map(|_| specifier.to_owned()));
        let base = path.parent().join(base_url.unwrap_or_default())?;
        (!stems.is_empty()).then(|| stems.iter().filter_map(|it| base.join(it)).collect())
    })
}

#[derive(Default)]
struct Specifiers(Vec<(u32, String)>);

impl Specifiers {
    fn add(&mut self, literal: &ast::StringLiteral) {
        self.0.push((literal.span.start, literal.value.to_string()));
    }
}

impl<'a> Visit<'a> for Specifiers {
    fn visit_import_declaration(&mut self, it: &ast::ImportDeclaration<'a>) {
        self.add(&it.source);
    }

    fn visit_export_all_declaration(&mut self, it: &ast::ExportAllDeclaration<'a>) {
        self.add(&it.source);
    }

    fn visit_export_from_declaration(&mut self, it: &ast::ExportFromDeclaration<'a>) {
        self.add(&it.source);
    }

    fn visit_ts_external_module_reference(&mut self, it: &ast::TSExternalModuleReference<'a>) {
        self.add(&it.expression);
    }

    fn visit_import_expression(&mut self, it: &ast::ImportExpression<'a>) {
        let specifier = syntax::string(&it.source);
        self.0
            .extend(specifier.map(|text| (it.span.start, text.to_owned())));
        walk::walk_import_expression(self, it);
    }

    fn visit_call_expression(&mut self, it: &ast::CallExpression<'a>) {
        let specifier = syntax::required(it).and_then(syntax::string);
        self.0
            .extend(specifier.map(|text| (it.span.start, text.to_owned())));
        walk::walk_call_expression(self, it);
    }
}
