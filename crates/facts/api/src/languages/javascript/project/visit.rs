//! What each kind of syntax binds, exports and mentions.

use oxc_ast::ast::{self, Expression, ImportDeclarationSpecifier as Specifier};
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

use super::super::syntax::{callee_name, nth_argument, required, string};
use super::super::{Loader, REQUIRED};
use super::bindings::{Reach, STAR, Value, annotated_type};
use super::walker::Walker;
use crate::{Role, Step};

/// What test libraries call the function that replaces one member, given by its name.
const SPIES: [&str; 4] = ["spyOn", "spy", "stub", "method"];

fn as_type(value: Option<Value<'_>>, type_only: bool) -> Option<Value<'_>> {
    value.map(|value| match value {
        Value::Package(reach) if type_only => Value::Package(Reach { type_only, ..reach }),
        other => other,
    })
}

impl<'a> Visit<'a> for Walker<'_> {
    fn visit_import_declaration(&mut self, it: &ast::ImportDeclaration<'a>) {
        let module = self.names.module(&it.source.value, Loader::Import, it.span);
        let Some(module) = as_type(module, it.import_kind.is_type()) else {
            return;
        };
        self.mention(Some(module.clone()), it.source.span, Role::Import);
        for specifier in it.specifiers.iter().flatten() {
            let value = match specifier {
                Specifier::ImportSpecifier(it) => as_type(
                    self.member(&module, &it.imported.name(), it.span),
                    it.import_kind.is_type(),
                ),
                Specifier::ImportDefaultSpecifier(it) => self.member(&module, "default", it.span),
                Specifier::ImportNamespaceSpecifier(_) => Some(module.clone()),
            };
            let is_spelled = matches!(module, Value::Package(_));
            if is_spelled && !matches!(specifier, Specifier::ImportNamespaceSpecifier(_)) {
                self.mention(value.clone(), specifier.span(), Role::Import);
            }
            self.bind_name(specifier.local(), value);
        }
    }

    fn visit_ts_import_equals_declaration(&mut self, it: &ast::TSImportEqualsDeclaration<'a>) {
        if let ast::TSModuleReference::ExternalModuleReference(source) = &it.module_reference {
            let module = self
                .names
                .module(&source.expression.value, Loader::Require, it.span);
            let module = as_type(module, it.import_kind.is_type());
            self.mention(module.clone(), it.span, Role::Require);
            self.bind_name(&it.id, module);
        }
    }

    fn visit_export_from_declaration(&mut self, it: &ast::ExportFromDeclaration<'a>) {
        let module = self.names.module(&it.source.value, Loader::Import, it.span);
        let Some(module) = as_type(module, it.export_kind.is_type()) else {
            return;
        };
        self.mention(Some(module.clone()), it.source.span, Role::Import);
        for specifier in &it.specifiers {
            let value = self.member(&module, &specifier.local.name(), specifier.span);
            let value = as_type(value, specifier.export_kind.is_type());
            self.mention(value.clone(), specifier.span, Role::Import);
            self.export(&specifier.exported.name(), value);
        }
    }

    fn visit_export_all_declaration(&mut self, it: &ast::ExportAllDeclaration<'a>) {
        let module = self.names.module(&it.source.value, Loader::Import, it.span);
        let module = as_type(module, it.export_kind.is_type());
        self.mention(module.clone(), it.source.span, Role::Import);
        self.export(
            it.exported.as_ref().map_or(STAR, |it| it.name().as_str()),
            module,
        );
    }

    fn visit_export_specifier(&mut self, it: &ast::ExportSpecifier<'a>) {
        if let ast::ModuleExportName::IdentifierReference(local) = &it.local {
            self.export(&it.exported.name(), self.names.variable(local));
        }
    }

    fn visit_export_declaration(&mut self, it: &ast::ExportDeclaration<'a>) {
        walk::walk_export_declaration(self, it);
        let ast::Declaration::VariableDeclaration(variables) = &it.declaration else {
            return;
        };
        for name in variables
            .declarations
            .iter()
            .flat_map(|it| it.id.get_binding_identifiers())
        {
            let value = name
                .symbol_id
                .get()
                .and_then(|id| self.names.variables.get(&id));
            self.export(&name.name, value.cloned());
        }
    }

    fn visit_export_default_declaration(&mut self, it: &ast::ExportDefaultDeclaration<'a>) {
        let value = it
            .declaration
            .as_expression()
            .and_then(|it| self.follow(it));
        self.export("default", value);
        walk::walk_export_default_declaration(self, it);
    }

    fn visit_variable_declarator(&mut self, it: &ast::VariableDeclarator<'a>) {
        let annotation = it.type_annotation.as_deref();
        let value = match (annotation, &it.init) {
            (None, Some(init)) => self.follow(init),
            _ => self.names.instance(annotation),
        };
        if let Some(Expression::ObjectExpression(object)) = &it.init {
            self.keys(value.as_ref(), object);
        }
        if let Some(value) = value {
            self.bind(&it.id, value);
        } else if let Some(id) = it
            .id
            .get_binding_identifier()
            .and_then(|it| it.symbol_id.get())
        {
            let constant = it
                .init
                .as_ref()
                .filter(|_| annotation.is_none() && !self.names.scoping.symbol_is_mutated(id));
            let ty = annotated_type(annotation).or_else(|| self.names.plain_type(constant?));
            self.names.plain.extend(ty.map(|ty| (id, ty)));
        }
        walk::walk_variable_declarator(self, it);
    }

    fn visit_formal_parameter(&mut self, it: &ast::FormalParameter<'a>) {
        let name = it.pattern.get_binding_identifier();
        if let Some(value) = self.names.instance(it.type_annotation.as_deref()) {
            if let Some(name) = name.filter(|_| it.has_modifier()) {
                self.names
                    .fields
                    .insert((self.names.class.0, name.name.to_string()), value.clone());
            }
            self.bind(&it.pattern, value);
        }
        let ty = annotated_type(it.type_annotation.as_deref());
        self.names
            .plain
            .extend(name.and_then(|it| it.symbol_id.get()).zip(ty));
        walk::walk_formal_parameter(self, it);
    }

    fn visit_property_definition(&mut self, it: &ast::PropertyDefinition<'a>) {
        let value = self.names.instance(it.type_annotation.as_deref());
        let value = value.or_else(|| self.follow(it.value.as_ref()?));
        let field = it
            .key
            .name()
            .map(|name| (self.names.class.0, name.into_owned()));
        self.names.fields.extend(field.zip(value));
        walk::walk_property_definition(self, it);
    }

    fn visit_assignment_expression(&mut self, it: &ast::AssignmentExpression<'a>) {
        if let Some(member) = it.left.as_member_expression() {
            let is_module_exports =
                |it: &Expression| it.is_specific_member_access("module", "exports");
            if member.is_specific_member_access("module", "exports") {
                let value = self.follow(&it.right);
                self.export(REQUIRED, value);
                if let Expression::ObjectExpression(object) = &it.right {
                    for property in object.properties.iter().filter_map(|it| it.as_property()) {
                        let value = self.follow(&property.value);
                        self.export(&property.key.static_name().unwrap_or_default(), value);
                    }
                }
            } else if member.object().is_specific_id("exports")
                || is_module_exports(member.object())
            {
                let value = self.follow(&it.right);
                self.export(member.static_property_name().unwrap_or_default(), value);
            } else if let Some(field) = self.names.field(member) {
                let value = self.follow(&it.right);
                self.names.fields.extend(value.map(|it| (field, it)));
            }
            // Writing a member does not need it to exist, and the project may read it back.
            self.probed.extend(
                self.names
                    .member(member)
                    .and_then(Value::reach)
                    .filter(|_| self.names.field(member).is_none())
                    .map(|it| it.path),
            );
            self.follow(member.object());
            self.visit_expression(member.object());
        } else if let ast::AssignmentTarget::AssignmentTargetIdentifier(name) = &it.left
            && let Some((id, value)) = self.names.symbol(name).zip(self.follow(&it.right))
        {
            self.bind_symbol(id, value, 1);
        }
        self.visit_expression(&it.right);
    }

    fn visit_class(&mut self, it: &ast::Class<'a>) {
        let base = it
            .heritage
            .as_ref()
            .and_then(|it| self.follow(&it.expression));
        let keys = it
            .body
            .body
            .iter()
            .filter_map(|it| it.property_key()?.static_name());
        let mut defined: Vec<_> = keys.map(Into::into).collect();
        let parameters = it.body.body.iter().filter_map(|it| match it {
            ast::ClassElement::MethodDefinition(it) if it.kind.is_constructor() => {
                Some(&it.value.params.items)
            }
            _ => None,
        });
        defined.extend(
            parameters
                .flatten()
                .filter_map(|it| Some(it.pattern.get_identifier_name()?.to_string())),
        );
        if !it.r#abstract && self.names.typed {
            // What a base class gives to an interface is not known here.
            let interfaces = it.implements.iter().filter(|_| it.heritage.is_none());
            let interfaces: Vec<_> = interfaces
                .map(|it| as_type(self.names.type_name(&it.expression), true))
                .collect();
            for parent in interfaces.into_iter().chain([as_type(base.clone(), true)]) {
                self.mention(parent, it.span, Role::Implement(defined.clone()));
            }
        }
        let outer = std::mem::replace(&mut self.names.class, (it.span, base));
        walk::walk_class(self, it);
        self.names.class = outer;
    }

    fn visit_try_statement(&mut self, it: &ast::TryStatement<'a>) {
        let outer = std::mem::replace(&mut self.guarded, true);
        walk::walk_try_statement(self, it);
        self.guarded = outer;
    }

    fn visit_if_statement(&mut self, it: &ast::IfStatement<'a>) {
        self.probe(&it.test);
        walk::walk_if_statement(self, it);
    }

    fn visit_conditional_expression(&mut self, it: &ast::ConditionalExpression<'a>) {
        self.probe(&it.test);
        walk::walk_conditional_expression(self, it);
    }

    fn visit_logical_expression(&mut self, it: &ast::LogicalExpression<'a>) {
        self.probe(&it.left);
        walk::walk_logical_expression(self, it);
    }

    fn visit_unary_expression(&mut self, it: &ast::UnaryExpression<'a>) {
        self.probe(&it.argument);
        walk::walk_unary_expression(self, it);
    }

    fn visit_expression_statement(&mut self, it: &ast::ExpressionStatement<'a>) {
        self.follow(&it.expression);
        walk::walk_expression_statement(self, it);
    }

    fn visit_identifier_reference(&mut self, it: &ast::IdentifierReference<'a>) {
        let Some(reach) = self.names.variable(it).and_then(Value::reach) else {
            return;
        };
        if matches!(reach.path.steps.last(), Some(Step::Member(name)) if name == it.name.as_str()) {
            self.mention(Some(Value::Package(reach.clone())), it.span, Role::Mention);
        }
        self.escape_unless_followed(Some(Value::Package(reach)), it.span);
    }

    fn visit_member_expression(&mut self, it: &ast::MemberExpression<'a>) {
        if it.optional() {
            self.probe(it.object());
        }
        let parent = self.follow(it.object());
        match it.static_property_info() {
            Some((span, _)) if parent.is_some() => {
                self.mention(self.names.member(it), span, Role::Mention);
            }
            Some(_) => {}
            None => self.mention(
                parent,
                it.span(),
                Role::Escape("the name that it reads is computed".into()),
            ),
        }
        walk::walk_member_expression(self, it);
    }

    fn visit_call_expression(&mut self, it: &ast::CallExpression<'a>) {
        if it.optional {
            self.probe(&it.callee);
        }
        if let Some(specifier) = required(it) {
            self.mention(self.names.call(it), it.span, Role::Require);
            self.escape_unless_followed(self.names.call(it), it.span);
            self.computed(specifier, Loader::Require);
        } else if let Some(callee) = self.follow(&it.callee) {
            let name = it
                .callee
                .as_member_expression()
                .and_then(ast::MemberExpression::static_property_info);
            self.mention(
                self.names.call(it),
                name.map_or(it.span, |(span, _)| span),
                Role::Mention,
            );
            self.options(Some(callee), &it.arguments);
        } else if let Some(name) = nth_argument(it, 1).and_then(string)
            && SPIES.contains(&callee_name(it))
            && let Some(parent) = nth_argument(it, 0).and_then(|it| self.follow(it))
        {
            self.mention(self.member(&parent, name, it.span), it.span, Role::Mention);
        } else if self.names.call(it).is_some() {
            nth_argument(it, 0).map(|it| self.follow(it));
        } else if let Some(ast::MemberExpression::StaticMemberExpression(then)) =
            it.callee.as_member_expression()
            && let Expression::ImportExpression(import) = &then.object
            && let Some(Expression::ArrowFunctionExpression(callback)) = nth_argument(it, 0)
            && let Some(parameter) = callback
                .params
                .items
                .first()
                .filter(|_| then.property.name == "then")
            && let Some(module) = string(&import.source)
                .and_then(|it| self.names.module(it, Loader::Import, import.span))
        {
            self.bind(&parameter.pattern, module);
        }
        walk::walk_call_expression(self, it);
    }

    fn visit_new_expression(&mut self, it: &ast::NewExpression<'a>) {
        let callee = self.follow(&it.callee);
        let made = callee
            .clone()
            .and_then(|callee| self.names.called(callee, &it.arguments, it.span));
        self.mention(made, it.span, Role::Mention);
        self.options(callee, &it.arguments);
        walk::walk_new_expression(self, it);
    }

    fn visit_import_expression(&mut self, it: &ast::ImportExpression<'a>) {
        let module =
            string(&it.source).and_then(|name| self.names.module(name, Loader::Import, it.span));
        self.mention(module, it.span, Role::Mention);
        self.computed(&it.source, Loader::Import);
        walk::walk_import_expression(self, it);
    }

    fn visit_ts_type_name(&mut self, it: &ast::TSTypeName<'a>) {
        let value = as_type(self.names.type_name(it), true);
        let is_spelled = match (it, value.clone().and_then(Value::reach)) {
            (ast::TSTypeName::IdentifierReference(name), Some(reach)) => {
                reach.path.members().next_back() == Some(name.name.as_str())
            }
            _ => true,
        };
        self.mention(value.filter(|_| is_spelled), it.span(), Role::Mention);
    }

    fn visit_jsx_member_expression(&mut self, it: &ast::JSXMemberExpression<'a>) {
        if let ast::JSXMemberExpressionObject::IdentifierReference(object) = &it.object
            && let Some(parent) = self.names.variable(object)
        {
            self.followed.insert(object.span);
            self.mention(
                self.member(&parent, &it.property.name, it.span),
                it.span,
                Role::Mention,
            );
        }
        walk::walk_jsx_member_expression(self, it);
    }
}
