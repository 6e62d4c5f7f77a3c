//! The declarations of one package.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap};

use bumpgate_core::{Files, RepoPath};
use bumpgate_source::syntax::{children, fields, go_package_name, parse_go};
use tree_sitter::Node;

use super::constraint::{IGNORE, required_tags};
use super::syntax::{
    declared, field_text, imports, line, list, named_type, package_clause, specs, text,
};
use super::types::{class, spell, spell_results};
use crate::{Call, Kind, Parameter, Passing, Path, Signature, Symbol, Visibility};

/// Begins the declaration of a package, and its name follows.
pub(super) const PACKAGE: &str = "package ";

#[derive(Default)]
struct Package {
    symbol: Symbol,
    /// By the name of the receiver's type, which another file may declare.
    methods: Vec<(String, String, Symbol)>,
}

/// The package at `import`, from those of `files` whose `package` line `is_wanted`.
pub(super) fn read(
    release: &dyn Files,
    import: &str,
    files: &[&RepoPath],
    is_wanted: impl Fn(&str) -> bool,
) -> Option<Symbol> {
    let mut package = Package::default();
    for file in files {
        let bytes = release.read(file).map_err(|it| it.reason);
        let parsed = bytes.and_then(|bytes| {
            let bytes = bytes.unwrap_or_default();
            let tags = required_tags(&String::from_utf8_lossy(&bytes));
            if tags.iter().any(|it| it == IGNORE) {
                return Ok(());
            }
            let collect = |root: Node<'_>, source: &str| {
                if let Some((clause, name)) =
                    package_clause(root, source).filter(|it| is_wanted(it.1))
                {
                    let imports = imports(root, source).into_iter();
                    let imports =
                        imports.map(|it| (it.alias.unwrap_or(go_package_name(it.path)), it.path));
                    let reader = File {
                        path: file,
                        source,
                        import,
                        imports: imports.collect(),
                        tags,
                    };
                    reader.read(root, clause, name, &mut package);
                }
            };
            parse_go(&bytes, collect).map_err(|it| it.to_string())
        });
        if let Err(reason) = parsed {
            package.symbol.open = Some(format!("`{file}` was not read: {reason}"));
        }
    }
    let Package {
        mut symbol,
        methods,
    } = package;
    if symbol.declaration.is_empty() && symbol.open.is_none() {
        return None;
    }
    symbol.kind = Kind::Module;
    for (receiver, name, method) in methods {
        let owner = definition(&symbol.members, receiver, import);
        if let Some(owner) = symbol.members.get_mut(&owner) {
            add(&mut owner.members, name, method);
        }
    }
    for member in symbol
        .members
        .values_mut()
        .filter(|it| it.kind == Kind::Type)
    {
        member.open = member.open.take().or(symbol.open.clone());
    }
    Some(symbol)
}

/// A method may be declared on an alias of its type.
fn definition(members: &BTreeMap<String, Symbol>, name: String, import: &str) -> String {
    let alias = members.get(&name).and_then(|it| it.alias.as_ref());
    let target = alias
        .filter(|it| it.module == import)
        .and_then(|it| it.members().next());
    target.map_or(name, str::to_owned)
}

/// A name that several files declare, each for its own platform, has what any of them gives it.
fn add(members: &mut BTreeMap<String, Symbol>, name: String, mut symbol: Symbol) {
    if !name.starts_with(char::is_uppercase) {
        symbol.visibility = Visibility::Private;
    }
    let known = match members.entry(name) {
        Entry::Vacant(entry) => {
            entry.insert(symbol);
            return;
        }
        Entry::Occupied(entry) => entry.into_mut(),
    };
    known.features.retain(|it| symbol.features.contains(it));
    known.deprecated = symbol.deprecated.and(known.deprecated.take());
    if known.kind != symbol.kind || known.alias != symbol.alias {
        (known.kind, known.alias, known.signatures) = (Kind::Unknown, None, Vec::new());
        return;
    }
    if known.returns != symbol.returns {
        known.returns = None;
    }
    known.signatures.extend(symbol.signatures);
    known.inherits.extend(symbol.inherits);
    for (name, member) in symbol.members {
        add(&mut known.members, name, member);
    }
}

struct File<'f> {
    path: &'f RepoPath,
    source: &'f str,
    import: &'f str,
    imports: HashMap<&'f str, &'f str>,
    tags: Vec<String>,
}

impl File<'_> {
    fn read(&self, root: Node<'_>, clause: Node<'_>, name: &str, package: &mut Package) {
        let own = &mut package.symbol;
        if own.declaration.is_empty() {
            own.declaration = format!("{PACKAGE}{name}");
            own.place = Symbol::default().at(self.path, line(clause)).place;
        }
        own.deprecated = own.deprecated.take().or(self.deprecation(clause));
        for node in children(root) {
            let name = field_text(node, "name", self.source).to_owned();
            match node.kind() {
                "function_declaration" => add(&mut own.members, name, self.function(node)),
                "method_declaration" => {
                    let receiver = declared(node, "receiver")
                        .pop()
                        .and_then(|(_, ty)| named_type(ty));
                    let receiver = receiver.map_or("", |it| text(it, self.source));
                    package
                        .methods
                        .push((receiver.to_owned(), name, self.function(node)));
                }
                "type_declaration" => specs(node).for_each(|spec| {
                    let name = field_text(spec, "name", self.source).to_owned();
                    add(&mut own.members, name, self.named_type(spec));
                }),
                "const_declaration" | "var_declaration" => self.values(node, &mut own.members),
                _ => {}
            }
        }
    }

    /// A symbol that is declared as `keyword`, then the text of `node` up to `end`.
    fn declare(&self, kind: Kind, keyword: &str, node: Node<'_>, end: Option<Node<'_>>) -> Symbol {
        let range = node.start_byte()..end.map_or(node.end_byte(), |it| it.start_byte());
        let written = self.source.get(range).unwrap_or_default();
        let written = &written[..written.floor_char_boundary(1_000)];
        let symbol = Symbol::new(kind, &format!("{keyword} {written}"));
        Symbol {
            deprecated: self.deprecation(node),
            features: self.tags.clone(),
            ..symbol.at(self.path, line(node))
        }
    }

    /// The paragraph of the comment above `node` that starts with `Deprecated:`.
    fn deprecation(&self, node: Node<'_>) -> Option<String> {
        let before = self.source.get(..node.start_byte())?;
        let above = before.rsplit('\n').skip(1);
        let comment = above.map_while(|it| it.trim_start().strip_prefix("//"));
        let comment: Vec<_> = comment.map(str::trim).collect();
        let start = comment
            .iter()
            .rposition(|it| it.starts_with("Deprecated:"))?;
        let paragraph = comment[..=start]
            .iter()
            .rev()
            .take_while(|it| !it.is_empty());
        let note = paragraph.copied().collect::<Vec<_>>().join(" ");
        Some(note["Deprecated:".len()..].trim().to_owned())
    }

    /// Where a named type is defined. A predeclared one is nowhere.
    fn path(&self, ty: Node<'_>) -> Option<Path> {
        let named = named_type(ty)?;
        let name = text(named, self.source);
        if named.kind() == "qualified_type" {
            let package = self.imports.get(field_text(named, "package", self.source));
            let name = field_text(named, "name", self.source);
            return Some(Path::module(package.copied().unwrap_or_default()).member(name));
        }
        let is_predeclared =
            class(name).is_some() || matches!(name, "any" | "comparable" | "error");
        (!is_predeclared).then(|| Path::module(self.import).member(name))
    }

    fn function(&self, node: Node<'_>) -> Symbol {
        let mut symbol = self.declare(Kind::Function, "", node, node.child_by_field_name("body"));
        let parameters = declared(node, "parameters").into_iter().enumerate();
        let mut parameters: Vec<_> = parameters
            .map(|(index, (name, ty))| self.parameter(index, name, ty))
            .collect();
        let last = list(node, "parameters").pop();
        if let Some(rest) = parameters.last_mut()
            && last.is_some_and(|it| it.kind() == "variadic_parameter_declaration")
        {
            (rest.passing, rest.optional) = (Passing::OtherPositions, true);
        }
        symbol.signatures = vec![Signature {
            parameters,
            result: Some(spell_results(node, self.source)),
            ..Signature::default()
        }];
        let first = declared(node, "result")
            .first()
            .and_then(|(_, ty)| self.path(*ty));
        let generics = list(node, "type_parameters")
            .into_iter()
            .flat_map(|it| fields(it, "name"));
        let generics: Vec<_> = generics.map(|it| text(it, self.source)).collect();
        let first = first.filter(|it| it.members().all(|name| !generics.contains(&name)));
        symbol.returns = first.map(Path::instance);
        symbol
    }

    fn parameter(&self, index: usize, name: Option<Node<'_>>, ty: Node<'_>) -> Parameter {
        let unnamed = || format!("argument {}", index + 1);
        Parameter {
            name: name.map_or_else(unnamed, |it| text(it, self.source).to_owned()),
            ty: Some(spell(ty, self.source)),
            ..Parameter::default()
        }
    }

    fn named_type(&self, spec: Node<'_>) -> Symbol {
        let ty = spec.child_by_field_name("type").unwrap_or(spec);
        let body = matches!(ty.kind(), "struct_type" | "interface_type").then(|| ty.child(1));
        let mut symbol = self.declare(Kind::Type, "type", spec, body.flatten());
        match ty.kind() {
            "struct_type" => self.structure(ty, &mut symbol),
            "interface_type" => {
                for element in children(ty) {
                    if element.kind() != "method_elem" {
                        self.embed(element, &mut symbol);
                        continue;
                    }
                    let name = field_text(element, "name", self.source).to_owned();
                    let method = Symbol {
                        is_abstract: true,
                        ..self.function(element)
                    };
                    add(&mut symbol.members, name, method);
                }
            }
            _ if spec.kind() == "type_alias" => {
                (symbol.kind, symbol.alias) = (Kind::Unknown, self.path(ty));
            }
            // It has the fields of its base, and the methods too if that is an interface.
            _ => self.embed(ty, &mut symbol),
        }
        symbol
    }

    fn embed(&self, ty: Node<'_>, owner: &mut Symbol) {
        owner.inherits.extend(self.path(ty));
        if text(ty, self.source) == "error" {
            let method = Symbol::new(Kind::Function, "Error() string");
            add(&mut owner.members, "Error".into(), method);
        }
    }

    /// Adds the fields as members, and as the parameters of a literal with no keys.
    fn structure(&self, ty: Node<'_>, owner: &mut Symbol) {
        let mut parameters = Vec::new();
        for field in children(ty).flat_map(children) {
            let Some(ty) = field.child_by_field_name("type") else {
                continue;
            };
            let mut names = fields(field, "name");
            if names.is_empty() {
                self.embed(ty, owner);
                names.extend(named_type(ty).map(|it| it.child_by_field_name("name").unwrap_or(it)));
            }
            for name in names {
                let mut member =
                    self.declare(Kind::Unknown, "", field, field.child_by_field_name("tag"));
                member.alias = self.path(ty).map(Path::instance);
                parameters.push(self.parameter(parameters.len(), Some(name), ty));
                add(
                    &mut owner.members,
                    text(name, self.source).to_owned(),
                    member,
                );
            }
        }
        owner.signatures = vec![Signature {
            parameters,
            ..Signature::default()
        }];
    }

    fn values(&self, declaration: Node<'_>, members: &mut BTreeMap<String, Symbol>) {
        let keyword = declaration.kind().trim_end_matches("_declaration");
        let (group_note, mut ty) = (self.deprecation(declaration), None);
        for spec in specs(declaration) {
            let values = list(spec, "value");
            // A constant with no value repeats the line above it.
            if keyword == "var" || !values.is_empty() {
                ty = spec.child_by_field_name("type");
            }
            for (index, name) in fields(spec, "name").into_iter().enumerate() {
                let mut symbol = self.declare(Kind::Unknown, keyword, spec, None);
                symbol.deprecated = symbol.deprecated.or(group_note.clone());
                symbol.alias = match ty {
                    Some(ty) => self.path(ty).map(Path::instance),
                    None => values.get(index).and_then(|it| self.initial(*it)),
                };
                add(members, text(name, self.source).to_owned(), symbol);
            }
        }
    }

    /// What a variable holds when it is set to `T{}`, `&T{}` or `New()`.
    fn initial(&self, value: Node<'_>) -> Option<Path> {
        let value = value
            .child_by_field_name("operand")
            .filter(|_| value.kind() == "unary_expression")
            .unwrap_or(value);
        if value.kind() == "composite_literal" {
            return self
                .path(value.child_by_field_name("type")?)
                .map(Path::instance);
        }
        let callee = value
            .child_by_field_name("function")
            .filter(|it| it.kind() == "identifier")?;
        Some(
            Path::module(self.import)
                .member(text(callee, self.source))
                .call(Call::default()),
        )
    }
}
