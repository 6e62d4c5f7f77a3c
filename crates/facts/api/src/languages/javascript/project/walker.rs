//! Walks a project file and notes each mention of the package.

use std::collections::{BTreeMap, HashMap, HashSet};

use bumpgate_core::RepoPath;
use bumpgate_lockfiles::syntax::Lines;
use oxc_ast::ast::{self, BindingPattern, Expression};
use oxc_ast_visit::Visit;
use oxc_semantic::SemanticBuilder;
use oxc_span::{GetSpan, Span};

use super::super::syntax::{TYPED, has_extension, string};
use super::super::{Loader, REQUIRED, argument};
use super::Project;
use super::bindings::{Bindings, Reach, STAR, Value};
use super::faces::Mention;
use crate::{Certainty, Path, Relays, Role, Step, Use};

#[derive(Default)]
pub(super) struct Walked {
    pub mentions: Vec<Mention>,
    pub exports: BTreeMap<String, Path>,
}

pub(super) fn walk<'a>(
    project: &Project<'_>,
    file: &RepoPath,
    relays: &Relays,
    program: &'a ast::Program<'a>,
) -> Walked {
    let semantic = SemanticBuilder::new().build(program).semantic;
    let own_specifier = |it: &str| project.own_specifier(file, it);
    let mut walker = Walker {
        names: Bindings {
            own_specifier: &own_specifier,
            project: project.update.project,
            file,
            relays,
            scoping: semantic.scoping(),
            lines: Lines::new(program.source_text),
            typed: has_extension(file, &TYPED),
            variables: HashMap::new(),
            plain: HashMap::new(),
            fields: HashMap::new(),
            class: (Span::default(), None),
        },
        found: Walked::default(),
        followed: HashSet::new(),
        probed: HashSet::new(),
        guarded: false,
    };
    // A function may use a name that is bound further down, so the first pass only learns names.
    walker.visit_program(program);
    walker.found = Walked::default();
    walker.visit_program(program);

    let silencers = program.comments.iter().filter(|it| {
        let text = it.span.source_text(program.source_text);
        text.contains("@ts-ignore") || text.contains("@ts-expect-error")
    });
    let silenced: HashSet<_> = silencers
        .map(|it| walker.names.lines.at(it.span.end as usize) + 1)
        .collect();
    for mention in &mut walker.found.mentions {
        let path = &mention.used.path;
        mention.unchecked = silenced.contains(&mention.used.line);
        // `typeof m === 'function' ? m(x) : m.parse(x)` is ready for either shape of the module.
        let tests_module =
            |it: &Path| it.module == path.module && matches!(it.steps[..], [] | [Step::Member(_)]);
        if matches!(path.steps.first(), Some(Step::Call(_)))
            && walker.probed.iter().any(tests_module)
        {
            mention.used.certainty = Certainty::Doubtful;
        }
        if !walker.probed.is_empty()
            && (1..=path.steps.len()).any(|it| walker.probed.contains(&path.prefix(it)))
        {
            mention.used.certainty = Certainty::Doubtful;
        }
    }
    walker.found
}

pub(super) struct Walker<'r> {
    pub names: Bindings<'r>,
    pub found: Walked,
    /// The expressions whose value goes somewhere that is understood.
    pub followed: HashSet<Span>,
    /// What the file tests for before it uses it.
    pub probed: HashSet<Path>,
    /// Inside a `try`, where a failed `require` may be expected.
    pub guarded: bool,
}

impl<'r> Walker<'r> {
    pub(super) fn mention(&mut self, value: Option<Value<'r>>, at: Span, role: Role) {
        let Some(reach) = value.and_then(Value::reach) else {
            return;
        };
        let is_expected = self.guarded && matches!(role, Role::Require | Role::Import);
        let used = Use {
            certainty: Certainty::sure_if(!reach.doubtful && !is_expected),
            ..Use::new(self.names.line(at), reach.path, role)
        };
        let Reach {
            origin, type_only, ..
        } = reach;
        self.found.mentions.push(Mention {
            used,
            origin,
            type_only,
            unchecked: false,
        });
    }

    pub(super) fn escape_unless_followed(&mut self, value: Option<Value<'r>>, at: Span) {
        if !self.followed.contains(&at) {
            self.mention(
                value,
                at,
                Role::Escape("the whole module is passed on".into()),
            );
        }
    }

    pub(super) fn follow(&mut self, expression: &Expression<'_>) -> Option<Value<'r>> {
        let value = self.names.value(expression)?;
        self.followed
            .insert(expression.get_inner_expression().span());
        Some(value)
    }

    pub(super) fn member(&self, parent: &Value<'r>, name: &str, at: Span) -> Option<Value<'r>> {
        parent
            .clone()
            .then(Step::Member(name.to_owned()), self.names.line(at))
    }

    pub(super) fn bind(&mut self, pattern: &BindingPattern<'_>, value: Value<'r>) {
        match pattern {
            BindingPattern::BindingIdentifier(name) => self.bind_name(name, Some(value)),
            BindingPattern::ObjectPattern(object) => {
                for property in &object.properties {
                    let name = property.key.static_name();
                    let member = name.and_then(|it| self.member(&value, &it, property.span));
                    let has_fallback =
                        matches!(property.value, BindingPattern::AssignmentPattern(_));
                    if let Some(member) = member.filter(|_| !has_fallback) {
                        self.mention(Some(member.clone()), property.span, Role::Import);
                        self.bind(&property.value, member);
                    }
                }
            }
            BindingPattern::AssignmentPattern(_) | BindingPattern::ArrayPattern(_) => {}
        }
    }

    pub(super) fn bind_name(
        &mut self,
        name: &ast::BindingIdentifier<'_>,
        value: Option<Value<'r>>,
    ) {
        if let Some((id, value)) = name.symbol_id.get().zip(value) {
            self.bind_symbol(id, value, 0);
        }
    }

    /// A variable that is written more than `writes` times may hold something else.
    pub(super) fn bind_symbol(
        &mut self,
        id: oxc_semantic::SymbolId,
        mut value: Value<'r>,
        writes: usize,
    ) {
        if let Value::Package(reach) = &mut value {
            let mut written = self
                .names
                .scoping
                .get_resolved_references(id)
                .filter(|it| it.is_write());
            reach.doubtful |= written.nth(writes).is_some();
        }
        self.names.variables.insert(id, value);
    }

    pub(super) fn export(&mut self, name: &str, value: Option<Value<'r>>) {
        match value {
            Some(Value::Package(reach)) if !reach.doubtful => {
                drop(self.found.exports.insert(name.to_owned(), reach.path));
            }
            Some(Value::Relay(exports)) if name == STAR || name == REQUIRED => {
                self.found.exports.extend(exports.clone());
            }
            _ => {}
        }
    }

    /// Each key of an object that is written in a call is a use of that option.
    pub(super) fn options(&mut self, callee: Option<Value<'r>>, arguments: &[ast::Argument<'_>]) {
        let Some(callee) = callee else { return };
        for (position, passed) in arguments
            .iter()
            .map_while(ast::Argument::as_expression)
            .enumerate()
        {
            let Expression::ObjectExpression(object) = passed else {
                continue;
            };
            let options = self.member(&callee, &argument(position), object.span);
            self.keys(options.as_ref(), object);
        }
    }

    pub(super) fn keys(&mut self, ty: Option<&Value<'r>>, object: &ast::ObjectExpression<'_>) {
        for property in object.properties.iter().filter_map(|it| it.as_property()) {
            if let Some((ty, name)) = ty.zip(property.key.static_name()) {
                self.mention(
                    self.member(ty, &name, property.span),
                    property.span,
                    Role::Mention,
                );
            }
        }
    }

    pub(super) fn probe(&mut self, tested: &Expression<'_>) {
        let tested = self.follow(tested).and_then(Value::reach);
        self.probed.extend(tested.map(|it| it.path));
    }

    /// Notes a specifier that is computed from the package's name.
    pub(super) fn computed(&mut self, specifier: &Expression<'_>, loader: Loader) {
        let mut first = specifier;
        while let Expression::BinaryExpression(it) = first {
            first = &it.left;
        }
        let start = match first {
            Expression::TemplateLiteral(it) => it.quasis.first().map(|it| it.value.raw.as_str()),
            other => string(other),
        };
        if let Some(start) = start.filter(|it| string(specifier).is_none() && it.contains('/')) {
            let module = self
                .names
                .module(super::package_of(start), loader, specifier.span());
            self.mention(
                module,
                specifier.span(),
                Role::Escape("the path that it loads is computed".into()),
            );
        }
    }
}
