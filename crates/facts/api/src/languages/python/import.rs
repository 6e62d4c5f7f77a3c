//! What the import statements of a project's file bind.

use std::rc::Rc;

use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{self as ast, ExceptHandler, Stmt};

use super::guard;
use super::syntax::{self, top_of};
use super::value::{Reach, Value};
use super::walk::Walk;
use crate::{Certainty, Path, Role, Step, Visibility};

impl<'t> Walk<'_, 't> {
    pub(super) fn import(&mut self, import: &ast::StmtImport) {
        for alias in &import.names {
            let bound = if alias.asname.is_some() {
                &alias.name
            } else {
                top_of(&alias.name)
            };
            let value = if self.project.is_of_package(self.file, &alias.name) {
                self.record(alias, &Reach::new(Path::module(&*alias.name)), Role::Import);
                self.imported(Path::module(bound), false)
            } else {
                Value::Module(bound.to_owned())
            };
            self.bind(alias.asname.as_deref().unwrap_or(bound), value);
        }
    }

    pub(super) fn import_from(&mut self, import: &ast::StmtImportFrom) {
        let from = self.source.imported(import);
        let is_of_package = import.level == 0 && self.project.is_of_package(self.file, &from);
        let module = Reach::new(Path::module(&from));
        if is_of_package {
            self.record(import, &module, Role::Import);
        }
        for alias in &import.names {
            self.lazy_annotations |= from == "__future__" && alias.name.as_str() == "annotations";
            let name = alias.asname.as_ref().unwrap_or(&alias.name);
            match (alias.name.as_str(), is_of_package) {
                ("*", true) => self
                    .stars
                    .extend(self.imported(module.path.clone(), false).reach()),
                ("*", false) => self.relay_all(&from),
                (member, true) => {
                    let reach = module.clone().then(Step::Member(member.to_owned()));
                    self.record(alias, &reach, Role::Import);
                    self.bind(name, self.imported(reach.path, name.as_str() == member));
                }
                (member, false) => self.bind(name, self.relayed(&from, member)),
            }
        }
    }

    fn imported(&self, path: Path, is_spelled: bool) -> Value {
        self.known(Reach {
            certainty: Certainty::sure_if(!self.guarded && !self.project.may_survive(&path)),
            is_spelled,
            ..Reach::new(path)
        })
    }

    /// A name that nothing in the file binds may come from a star import, or be a builtin.
    pub(super) fn starred(&self, name: &str) -> Value {
        let old = self.project.update.old;
        let mut candidates = self
            .stars
            .iter()
            .rev()
            .map(|it| it.clone().then(Step::Member(name.to_owned())));
        let offered = candidates.find(|it| {
            let found = old.lookup(&it.path).found();
            found.is_some_and(|it| it.named.visibility == Visibility::Public)
        });
        offered.map_or(Value::Other, |reach| {
            let reach = if self.stars.len() > 1 {
                reach.doubtful()
            } else {
                reach
            };
            Value::Package(Reach {
                is_spelled: true,
                ..reach
            })
        })
    }

    /// What one of the project's own modules has under `name`.
    pub(super) fn relayed(&self, module: &str, name: &str) -> Value {
        if self.relays.is_empty() {
            return Value::Other;
        }
        let file = self.project.own_file(self.file, module);
        let exports = file.and_then(|it| self.relays.get(&it));
        let Some((exports, path)) = exports.and_then(|it| Some((it, it.get(name)?))) else {
            return Value::Module(
                format!("{module}.{name}")
                    .trim_start_matches('.')
                    .to_owned(),
            );
        };
        let prefix = format!("{name}.");
        let own = exports
            .range(prefix.clone()..)
            .map_while(|(it, _)| it.strip_prefix(&prefix));
        Value::Package(Reach {
            overrides: Rc::new(own.map(str::to_owned).collect()),
            certainty: Certainty::sure_if(!self.guarded),
            ..Reach::new(path.clone())
        })
    }

    fn relay_all(&mut self, module: &str) {
        let file = self.project.own_file(self.file, module);
        let exports = file
            .and_then(|it| self.relays.get(&it))
            .into_iter()
            .flatten();
        for (name, _) in exports.filter(|(name, _)| !name.contains('.')) {
            self.bind(name, self.relayed(module, name));
        }
    }

    pub(super) fn attempt(&mut self, statement: &'t ast::StmtTry) {
        let guards = guard::catches_breaks(statement);
        let recorded = self.uses.len();
        self.branch(guards, &statement.body);
        let tried = imported_names(&statement.body);
        let first: Vec<_> = tried.iter().map(|it| self.local(it).cloned()).collect();
        let works = self.work_after_update(recorded);
        let (attempted, mut has_fallback) = (self.uses.len(), false);
        for handler in &statement.handlers {
            self.visit_except_handler(handler);
            let ExceptHandler::ExceptHandler(handler) = handler;
            self.branch(guards, &handler.body);
            has_fallback |= imported_names(&handler.body)
                .iter()
                .any(|it| tried.contains(it));
        }
        if guards && !tried.is_empty() {
            if works && attempted > recorded {
                // The handlers will not run, so the names are what the first choice made them.
                self.uses.truncate(attempted);
                let certainty = Certainty::sure_if(!self.guarded);
                for (name, value) in tried.iter().zip(first) {
                    if let Some(local) = self.local(name) {
                        *local = match value {
                            Some(Value::Package(reach)) => {
                                Value::Package(Reach { certainty, ..reach })
                            }
                            other => other.unwrap_or_default(),
                        };
                    }
                }
            } else if has_fallback && !works && self.work_after_update(attempted) {
                // The project has a second source for the names, and the update moves it to that.
                self.uses.drain(recorded..attempted);
                for name in &tried {
                    self.local(name).map(std::mem::take);
                }
            }
        }
        self.branch(guards && !works, &statement.orelse);
        self.visit_body(&statement.finalbody);
    }

    /// Whether the new release has all that was imported since this many uses were recorded.
    fn work_after_update(&self, recorded: usize) -> bool {
        let mut imports = self.uses[recorded..]
            .iter()
            .filter(|it| it.role == Role::Import);
        imports.all(|it| {
            self.project
                .update
                .new
                .lookup(&it.path)
                .found()
                .is_some_and(|it| it.named.throws.is_none())
        })
    }
}

fn imported_names(body: &[Stmt]) -> Vec<&str> {
    let mut names = Vec::new();
    syntax::each_statement(body, &mut |statement| {
        let aliases = match statement {
            Stmt::Import(it) => &it.names,
            Stmt::ImportFrom(it) => &it.names,
            _ => return,
        };
        names.extend(
            aliases
                .iter()
                .map(|it| top_of(it.asname.as_ref().unwrap_or(&it.name))),
        );
    });
    names
}
