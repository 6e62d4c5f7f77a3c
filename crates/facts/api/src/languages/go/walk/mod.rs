//! The uses of a module in one file of a project.
//!
//! This file walks declarations and statements, `flow` expressions and types, and `interfaces`
//! checks the project's types against the interfaces that they are used as.

mod flow;
mod interfaces;

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};

use bumpgate_core::RepoPath;
use bumpgate_source::syntax::{children, fields};
use tree_sitter::Node;

use self::flow::Value;
use super::package::PACKAGE;
use super::reader::Project;
use super::syntax::{declared, field_text, imports, list, package_clause, specs, text};
use crate::trail::{Trail, TypeNames};
use crate::{FileUses, Path, Role, Symbol, Update, Use};

/// `siblings` holds what the other files of the folder export.
pub(super) fn uses(
    project: &Project<'_>,
    file: &RepoPath,
    root: Node<'_>,
    source: &str,
    siblings: &[&BTreeMap<String, Path>],
) -> FileUses {
    let package = package_clause(root, source).map_or("", |(_, name)| name);
    let clause = format!("{PACKAGE}{package}");
    let mut walker = Walker {
        update: &project.update,
        types: &project.types,
        file,
        source,
        package,
        scopes: vec![HashMap::new()],
        dotted: Vec::new(),
        results: Vec::new(),
        own_package: OnceCell::new(),
        is_looking_ahead: true,
        found: FileUses::default(),
    };
    let shared = siblings
        .iter()
        .copied()
        .filter(|it| it.contains_key(&clause));
    for (name, path) in shared.flatten() {
        let value = Value::of(Trail::at(walker.update, path.clone()));
        walker.scopes[0].insert(name.clone(), value);
    }
    walker.scopes.push(HashMap::new());
    walker.import(project, root);
    walker.scopes.push(HashMap::new());
    children(root).for_each(|it| walker.hoist(it));
    walker.export(clause);
    walker.is_looking_ahead = false;
    children(root).for_each(|it| walker.statement(it));
    walker.found
}

struct Walker<'s, 'a> {
    update: &'s Update<'a>,
    types: &'s TypeNames<'a>,
    file: &'s RepoPath,
    source: &'s str,
    /// The name in the file's `package` line.
    package: &'s str,
    /// The package's other files, the imports, this file, and then each block. The field of a
    /// project's struct is held as `Struct.field`, and the result of its function as `name()`.
    scopes: Vec<HashMap<String, Value<'a>>>,
    /// The packages imported with a dot.
    dotted: Vec<Trail<'a>>,
    /// The result types of the function being walked.
    results: Vec<Value<'a>>,
    /// The file's whole package, read only if an interface that it implements has changed.
    own_package: OnceCell<Option<Symbol>>,
    /// Top-level names are being declared, and no use is recorded.
    is_looking_ahead: bool,
    found: FileUses,
}

impl<'a> Walker<'_, 'a> {
    fn record(&mut self, line: u32, path: Path, role: Role) {
        if !self.is_looking_ahead {
            self.found.uses.push(Use::new(line, path, role));
        }
    }

    fn bind(&mut self, name: impl Into<String>, value: Value<'a>) {
        let scope = self.scopes.last_mut().expect("the file is a scope");
        scope.insert(name.into(), value);
    }

    fn lookup(&self, name: &str) -> Option<&Value<'a>> {
        self.scopes.iter().rev().find_map(|it| it.get(name))
    }

    fn scoped(&mut self, work: impl FnOnce(&mut Self)) {
        self.scopes.push(HashMap::new());
        work(self);
        self.scopes.pop();
    }

    fn import(&mut self, project: &Project<'_>, root: Node<'_>) {
        for import in imports(root, self.source) {
            let package = Trail::at(self.update, Path::module(import.path));
            let Some(package) = package.filter(|_| project.owns(import.path)) else {
                continue;
            };
            let used = Use::new(import.line, package.path.clone(), Role::Import);
            self.found.uses.push(used);
            let own_name = package.was.symbol.declaration.trim_start_matches(PACKAGE);
            match import.alias.unwrap_or(own_name) {
                "." => self.dotted.push(package),
                "_" => {}
                name => self.bind(name, Value::of(Some(package))),
            }
        }
    }

    /// Top-level names can be used before they are written.
    fn hoist(&mut self, node: Node<'_>) {
        match node.kind() {
            "function_declaration" if node.child_by_field_name("type_parameters").is_none() => {
                let first = declared(node, "result")
                    .first()
                    .map(|(_, ty)| self.typed(*ty));
                let name = field_text(node, "name", self.source);
                self.bind(format!("{name}()"), first.unwrap_or(Value::Unknown));
            }
            "type_declaration" | "var_declaration" | "const_declaration" => self.statement(node),
            _ => {}
        }
    }

    fn export(&mut self, clause: String) {
        for (name, value) in self.scopes.last().into_iter().flatten() {
            if let Value::Module(trail) = value {
                self.found.exports.insert(name.clone(), trail.path.clone());
            }
        }
        if !self.found.exports.is_empty() {
            self.found.exports.insert(clause, Path::default());
        }
    }

    fn statement(&mut self, node: Node<'_>) {
        match node.kind() {
            "import_declaration" | "package_clause" => {}
            "function_declaration" | "method_declaration" => self.function(node),
            "type_declaration" => specs(node).for_each(|it| self.type_spec(it)),
            "var_declaration" | "const_declaration" => {
                specs(node).for_each(|it| self.variables(it));
            }
            "short_var_declaration" => {
                let values = self.values(&list(node, "right"));
                self.declare(&list(node, "left"), values);
            }
            "range_clause" | "receive_statement" => self.receive(node),
            "return_statement" => {
                let returned: Vec<_> = children(node).flat_map(children).collect();
                for (index, expression) in returned.into_iter().enumerate() {
                    let value = self.value(expression);
                    if let Some(wanted) = self.results.get(index).cloned() {
                        self.assign(&wanted, &value, expression);
                    }
                }
            }
            "expression_statement" | "go_statement" | "defer_statement" => {
                children(node).for_each(|it| drop(self.ignored(it)));
            }
            "type_switch_statement" => self.scoped(|walker| {
                let alias = node.child_by_field_name("alias");
                for child in children(node).filter(|it| Some(*it) != alias) {
                    if matches!(child.kind(), "type_case" | "default_case") {
                        walker.scoped(|it| it.type_case(child, &list(node, "alias")));
                    } else {
                        walker.statement(child);
                    }
                }
            }),
            "block"
            | "if_statement"
            | "for_statement"
            | "expression_switch_statement"
            | "expression_case"
            | "default_case"
            | "communication_case" => {
                self.scoped(|walker| children(node).for_each(|it| walker.statement(it)));
            }
            "statement_list" | "for_clause" | "select_statement" | "labeled_statement" => {
                children(node).for_each(|it| self.statement(it));
            }
            _ => drop(self.value(node)),
        }
    }

    fn values(&mut self, expressions: &[Node<'_>]) -> Vec<Value<'a>> {
        expressions.iter().map(|it| self.value(*it)).collect()
    }

    fn declare(&mut self, names: &[Node<'_>], values: Vec<Value<'a>>) {
        let mut values = values.into_iter();
        for name in names {
            let value = values.next().map_or(Value::Unknown, Value::stored);
            self.bind(text(*name, self.source), value);
        }
    }

    fn variables(&mut self, spec: Node<'_>) {
        let (names, expressions) = (fields(spec, "name"), list(spec, "value"));
        let mut values = self.values(&expressions);
        if let Some(ty) = spec.child_by_field_name("type") {
            let wanted = self.typed(ty);
            for (value, expression) in values.iter().zip(expressions) {
                self.assign(&wanted, value, expression);
            }
            values = vec![wanted; names.len()];
        }
        self.declare(&names, values);
    }

    /// `i, item := range items` or `item := <-channel`.
    fn receive(&mut self, node: Node<'_>) {
        let source = node.child_by_field_name("right").map(|it| self.value(it));
        let (names, mut cursor) = (list(node, "left"), node.walk());
        if node.children(&mut cursor).any(|it| it.kind() == ":=") {
            let element = source.map_or(Value::Unknown, Value::element);
            self.declare(&names, vec![Value::Unknown, element]);
        } else {
            self.values(&names);
        }
    }

    fn type_case(&mut self, case: Node<'_>, alias: &[Node<'_>]) {
        let mut types: Vec<_> = fields(case, "type")
            .into_iter()
            .map(|it| self.typed(it))
            .collect();
        if types.len() > 1 {
            types.clear();
        }
        self.declare(alias, types);
        let body = children(case).filter(|it| it.kind() == "statement_list");
        body.for_each(|it| self.statement(it));
    }

    fn type_spec(&mut self, spec: Node<'_>) {
        let name = field_text(spec, "name", self.source);
        let Some(ty) = spec.child_by_field_name("type") else {
            return;
        };
        let mut meaning = self.type_meaning(ty);
        if spec.kind() != "type_alias" {
            meaning = Value::Own(name.to_owned());
        }
        self.bind(name, meaning);
        let own_fields = children(ty).filter(|_| ty.kind() == "struct_type");
        for field in own_fields.flat_map(children) {
            let value = field.child_by_field_name("type").map(|it| self.typed(it));
            for key in fields(field, "name") {
                let key = format!("{name}.{}", text(key, self.source));
                self.bind(key, value.clone().unwrap_or(Value::Unknown));
            }
        }
    }

    /// A declaration or a literal.
    fn function(&mut self, node: Node<'_>) {
        self.scoped(|walker| {
            for generic in list(node, "type_parameters") {
                generic
                    .child_by_field_name("type")
                    .map(|it| walker.value(it));
                walker.declare(&fields(generic, "name"), Vec::new());
            }
            // A parameter may have the name of the package that its type comes from.
            let mut typed = |field| -> Vec<_> {
                let all = declared(node, field).into_iter();
                all.map(|(name, ty)| (name, walker.parameter(ty))).collect()
            };
            let [receiver, parameters, results] =
                ["receiver", "parameters", "result"].map(&mut typed);
            let wanted = results.iter().map(|(_, it)| it.clone()).collect();
            let outer = std::mem::replace(&mut walker.results, wanted);
            for (name, value) in receiver.into_iter().chain(parameters).chain(results) {
                walker.declare(name.as_slice(), vec![value]);
            }
            if let Some(body) = node
                .child_by_field_name("body")
                .filter(|_| !walker.is_looking_ahead)
            {
                walker.statement(body);
            }
            walker.results = outer;
        });
    }

    fn parameter(&mut self, ty: Node<'_>) -> Value<'a> {
        let before = self.source.get(..ty.start_byte()).unwrap_or_default();
        match self.typed(ty) {
            element if before.trim_end().ends_with("...") => Value::Many(element.into()),
            value => value,
        }
    }
}
