//! Declarations: variables, classes, and all that TypeScript adds.

use std::collections::HashSet;

use oxc_ast::ast::{
    Class, ClassElement, Declaration, MethodDefinitionKind, Statement, TSAccessibility,
    TSExternalModuleDeclaration, TSInterfaceDeclaration, TSMethodSignatureKind, TSModuleReference,
    TSNamespaceDeclaration, TSNamespaceDeclarationBody, TSSignature, TSType, TSTypeAnnotation,
    TSTypeName,
};
use oxc_span::{GetSpan, Span};

use super::super::Loader;
use super::file::{AMBIENT, Module, THIS};
use super::functions::deprecate;
use crate::{Kind, Path, Symbol};

/// Joins two declarations of one name: overloads, or a function and its namespace.
pub(super) fn merge(into: &mut Symbol, mut other: Symbol) {
    if into.alias.is_some() && into.alias == other.alias {
        return;
    }
    let rank = |it: &Symbol| {
        [
            Kind::Module,
            Kind::Value,
            Kind::Type,
            Kind::Function,
            Kind::Unknown,
        ]
        .iter()
        .position(|kind| *kind == it.kind)
    };
    if rank(&other) > rank(into) {
        std::mem::swap(into, &mut other);
    }
    if into.kind == Kind::Function && other.kind == Kind::Function {
        into.returns
            .take_if(|it| other.returns.as_ref() != Some(it));
        into.deprecated.take_if(|_| other.deprecated.is_none());
        // Which overload's options apply is not worked out.
        for members in [&mut into.members, &mut other.members] {
            members.retain(|name, _| !super::super::is_argument(name));
        }
    } else if other.kind != Kind::Module {
        into.deprecated.take_if(|_| other.deprecated.is_none());
    }
    let aliases = into.alias.take().into_iter().chain(other.alias);
    into.inherits.extend(aliases.chain(other.inherits));
    into.signatures.extend(other.signatures);
    into.open = into.open.take().or(other.open);
    for (name, member) in other.members {
        add(into, &name, member);
    }
}

fn add(parent: &mut Symbol, name: &str, member: Symbol) {
    match parent.members.get_mut(name) {
        Some(earlier) => merge(earlier, member),
        None => drop(parent.members.insert(name.to_owned(), member)),
    }
}

impl<'a> Module<'_, 'a> {
    pub(super) fn declare(&mut self, name: &str, symbol: Symbol) {
        let parent: Vec<_> = self.nesting.iter().map(|(name, _)| name.clone()).collect();
        if self.source.typed {
            add(self.slot(&parent), name, symbol);
        } else {
            self.store(&[name.to_owned()], symbol);
        }
    }

    /// Returns the names that it declares. `whole` takes in any `export` before it.
    pub(super) fn declaration(
        &mut self,
        declaration: &Declaration<'a>,
        whole: Span,
    ) -> Vec<String> {
        let note = self.source.note(whole);
        let mut symbol = match declaration {
            Declaration::VariableDeclaration(variables) => {
                for variable in &variables.declarations {
                    let mut symbol = match (&variable.type_annotation, &variable.init) {
                        (None, Some(value)) => self.value(value),
                        (annotation, _) => self.annotated(annotation.as_deref(), variable.span),
                    };
                    if symbol.kind == Kind::Function && variable.init.is_some() {
                        self.prefix(&mut symbol, variable.id.span(), " = ");
                    }
                    deprecate(&mut symbol, note.clone());
                    self.bind(&variable.id, symbol);
                }
                return names(declaration);
            }
            // `hoist` has declared it.
            Declaration::FunctionDeclaration(_) => return names(declaration),
            Declaration::ClassDeclaration(class) => self.class(class),
            Declaration::TSInterfaceDeclaration(interface) => self.interface(interface),
            Declaration::TSTypeAliasDeclaration(alias) => {
                self.ty(&alias.type_annotation, alias.span)
            }
            Declaration::TSEnumDeclaration(it) => {
                let mut symbol = self
                    .source
                    .symbol(Kind::Value, Span::new(it.span.start, it.id.span.end));
                for member in &it.body.members {
                    let mut value = self.source.symbol(Kind::Unknown, member.span);
                    value.deprecated = self.source.note(member.span);
                    symbol
                        .members
                        .insert(member.id.static_name().to_string(), value);
                }
                symbol
            }
            Declaration::TSNamespaceDeclaration(namespace) => {
                self.namespace(namespace);
                return names(declaration);
            }
            Declaration::TSImportEqualsDeclaration(import) => {
                Symbol::alias(match &import.module_reference {
                    TSModuleReference::ExternalModuleReference(it) => {
                        self.load(&it.expression.value, Loader::Require)
                    }
                    TSModuleReference::IdentifierReference(it) => self.named(&it.name),
                    TSModuleReference::QualifiedName(it) => {
                        self.type_name(&it.left).member(it.right.name.as_str())
                    }
                })
            }
            Declaration::TSExternalModuleDeclaration(module) => {
                self.ambient(module);
                return Vec::new();
            }
            Declaration::TSGlobalDeclaration(_) => return Vec::new(),
        };
        deprecate(&mut symbol, note);
        let names = names(declaration);
        if let Some(name) = names.first() {
            self.declare(name, symbol);
        }
        names
    }

    /// Functions exist before any statement runs.
    pub(super) fn hoist(&mut self, statements: &[Statement<'a>]) {
        for (declaration, whole) in declarations(statements) {
            if let Declaration::FunctionDeclaration(function) = declaration
                && let Some(id) = &function.id
            {
                let mut symbol = self.function(function);
                deprecate(&mut symbol, self.source.note(whole));
                self.learn_stub_maker(&id.name, function);
                self.declare(&id.name, symbol);
            }
        }
    }

    fn namespace(&mut self, namespace: &TSNamespaceDeclaration<'a>) {
        let name = namespace.id.name.as_str();
        let header = Span::new(namespace.span.start, namespace.id.span.end);
        self.declare(name, self.source.symbol(Kind::Module, header));
        match &namespace.body {
            TSNamespaceDeclarationBody::TSNamespaceDeclaration(inner) => {
                self.nesting
                    .push((name.to_owned(), HashSet::from([inner.id.name.to_string()])));
                self.namespace(inner);
            }
            TSNamespaceDeclarationBody::TSModuleBlock(block) => {
                let declared = declarations(&block.body).flat_map(|(it, _)| names(it));
                self.nesting.push((name.to_owned(), declared.collect()));
                self.body(&block.body);
            }
        }
        self.nesting.pop();
    }

    /// `declare module` defines a module in a script, and adds to one in a module.
    fn ambient(&mut self, declaration: &TSExternalModuleDeclaration<'a>) {
        let Some(block) = &declaration.body else {
            return;
        };
        if self.has_imports {
            let declared = declarations(&block.body).flat_map(|(it, _)| names(it));
            return self.lowered.augmented.extend(declared);
        }
        let mut module = Module::new(self.source, format!("{AMBIENT}{}", declaration.id.value));
        module.body(&block.body);
        let lowered = module.finish();
        self.lowered.modules.extend(lowered.modules);
        self.lowered.imports.extend(lowered.imports);
    }

    pub(super) fn class(&mut self, class: &Class<'a>) -> Symbol {
        let mut symbol = self.source.symbol(
            Kind::Type,
            Span::new(class.span.start, class.body.span.start),
        );
        if let Some(heritage) = &class.heritage {
            match self.value(&heritage.expression).alias {
                Some(base) => symbol.inherits.push(base),
                None => symbol.open = Some("its base class is computed".into()),
            }
        }
        if !self.source.typed {
            symbol.inherits.push(self.path([THIS]));
        }
        let mut constructor = Symbol::new(Kind::Module, "");
        for element in &class.body.body {
            let name = element
                .property_key()
                .and_then(oxc_ast::ast::PropertyKey::static_name);
            let mut member = match element {
                ClassElement::MethodDefinition(it)
                    if it.kind == MethodDefinitionKind::Constructor =>
                {
                    let mut overload = self.function(&it.value);
                    deprecate(&mut overload, self.source.note(it.span));
                    self.prefix(&mut overload, it.key.span(), "");
                    merge(&mut constructor, overload);
                    continue;
                }
                ClassElement::MethodDefinition(it) if it.kind == MethodDefinitionKind::Method => {
                    let mut method = self.function(&it.value);
                    self.prefix(&mut method, it.key.span(), "");
                    // A base class often throws in place of what its subclasses define.
                    method
                        .throws
                        .take_if(|it| it.contains("implement") || it.contains("bstract"));
                    method
                }
                ClassElement::PropertyDefinition(it) => {
                    self.annotated(it.type_annotation.as_deref(), it.span)
                }
                ClassElement::TSIndexSignature(_) | ClassElement::StaticBlock(_) => {
                    symbol.open = Some("its members can be computed".into());
                    continue;
                }
                other => self.source.symbol(Kind::Unknown, other.span()),
            };
            member.is_abstract = element.is_abstract();
            deprecate(&mut member, self.source.note(element.span()));
            if let Some(name) =
                name.filter(|_| element.accessibility() != Some(TSAccessibility::Private))
            {
                add(&mut symbol, &name, member);
            }
        }
        if constructor.kind == Kind::Function {
            symbol.declaration =
                format!("{} {{ {} }}", symbol.declaration, constructor.declaration);
        }
        symbol.signatures = constructor.signatures;
        symbol.members.extend(constructor.members);
        symbol
    }

    pub(super) fn interface(&mut self, interface: &TSInterfaceDeclaration<'a>) -> Symbol {
        let header = Span::new(interface.span.start, interface.body.span.start);
        let mut symbol = self.source.symbol(Kind::Type, header);
        symbol.inherits = interface
            .extends
            .iter()
            .map(|it| self.type_name(&it.type_name))
            .collect();
        self.signatures(&mut symbol, &interface.body.body);
        symbol
    }

    fn signatures(&mut self, parent: &mut Symbol, signatures: &[TSSignature<'a>]) {
        for signature in signatures {
            let span = signature.span();
            let call = Some(Symbol::CALL.into());
            let (name, mut member, optional) = match signature {
                TSSignature::TSPropertySignature(it) => (
                    it.key.static_name(),
                    self.annotated(it.type_annotation.as_deref(), span),
                    it.optional,
                ),
                TSSignature::TSMethodSignature(it) if it.kind == TSMethodSignatureKind::Method => (
                    it.key.static_name(),
                    self.callable(&it.params, it.return_type.as_deref(), span),
                    it.optional,
                ),
                TSSignature::TSMethodSignature(it) => (
                    it.key.static_name(),
                    self.source.symbol(Kind::Unknown, span),
                    true,
                ),
                TSSignature::TSCallSignatureDeclaration(it) => (
                    call,
                    self.callable(&it.params, it.return_type.as_deref(), span),
                    true,
                ),
                TSSignature::TSConstructSignatureDeclaration(it) => (
                    call,
                    self.callable(&it.params, it.return_type.as_deref(), span),
                    true,
                ),
                TSSignature::TSIndexSignature(_) => {
                    parent.open = Some("its type takes any name".into());
                    continue;
                }
            };
            member.is_abstract = !optional;
            deprecate(&mut member, self.source.note(span));
            if let Some(name) = name {
                add(parent, &name, member);
            }
        }
    }

    /// A value of the annotated type, declared by the text of `span`.
    pub(super) fn annotated(
        &mut self,
        annotation: Option<&TSTypeAnnotation<'a>>,
        span: Span,
    ) -> Symbol {
        let Some(annotation) = annotation else {
            return self.source.symbol(Kind::Unknown, span);
        };
        let mut symbol = self.ty(&annotation.type_annotation, span);
        if symbol.kind == Kind::Type {
            // It may have call signatures, which only an instance is asked for.
            symbol.kind = Kind::Value;
        }
        if !matches!(annotation.type_annotation, TSType::TSTypeQuery(_)) {
            symbol.alias = symbol.alias.map(Path::instance);
        }
        symbol
    }

    fn ty(&mut self, ty: &TSType<'a>, span: Span) -> Symbol {
        let mut symbol = self.source.symbol(Kind::Unknown, span);
        match ty {
            TSType::TSFunctionType(it) => {
                return self.callable(&it.params, Some(&it.return_type), span);
            }
            TSType::TSParenthesizedType(it) => return self.ty(&it.type_annotation, span),
            TSType::TSTypeLiteral(it) => {
                symbol.kind = Kind::Type;
                self.signatures(&mut symbol, &it.members);
            }
            TSType::TSIntersectionType(it) => {
                symbol.kind = Kind::Type;
                for part in &it.types {
                    match (part, self.reference(part)) {
                        (_, Some(base)) => symbol.inherits.push(base),
                        (TSType::TSTypeLiteral(it), _) => self.signatures(&mut symbol, &it.members),
                        _ => symbol.open = Some("its type is computed".into()),
                    }
                }
            }
            _ => symbol.alias = self.reference(ty),
        }
        symbol
    }

    /// The one named type that `ty` is, leaving `null` and `undefined` aside.
    pub(super) fn reference(&self, ty: &TSType<'a>) -> Option<Path> {
        match ty {
            TSType::TSTypeReference(it) => Some(self.type_name(&it.type_name)),
            TSType::TSTypeQuery(it) => Some(self.type_name(it.expr_name.as_ts_type_name()?)),
            TSType::TSUnionType(it) => {
                let is_present = |it: &&TSType| {
                    !matches!(it, TSType::TSUndefinedKeyword(_) | TSType::TSNullKeyword(_))
                };
                let mut parts = it.types.iter().filter(is_present);
                self.reference(parts.next().filter(|_| parts.next().is_none())?)
            }
            _ => None,
        }
    }

    fn type_name(&self, name: &TSTypeName<'a>) -> Path {
        match name {
            TSTypeName::IdentifierReference(it) => self.named(&it.name),
            TSTypeName::QualifiedName(it) => {
                self.type_name(&it.left).member(it.right.name.as_str())
            }
            TSTypeName::ThisExpression(_) => Path::default(),
        }
    }
}

fn declarations<'s, 'a>(
    statements: &'s [Statement<'a>],
) -> impl Iterator<Item = (&'s Declaration<'a>, Span)> {
    statements.iter().filter_map(|statement| match statement {
        Statement::ExportDeclaration(it) => Some((&it.declaration, it.span)),
        other => Some((other.as_declaration()?, other.span())),
    })
}

pub(in super::super) fn names(declaration: &Declaration<'_>) -> Vec<String> {
    let ids = match declaration {
        Declaration::VariableDeclaration(it) => it
            .declarations
            .iter()
            .flat_map(|it| it.id.get_binding_identifiers())
            .collect(),
        other => Vec::from_iter(other.id()),
    };
    ids.iter().map(|it| it.name.to_string()).collect()
}
