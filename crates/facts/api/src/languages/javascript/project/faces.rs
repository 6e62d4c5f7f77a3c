//! Decides whether a package's code, its declarations or both speak for one mention of it.
//!
//! The code says what exists when the project runs. The declarations say what compiles, and
//! describe what the code builds too cleverly to read. Where the two disagree, nothing is certain.

use std::collections::HashSet;
use std::sync::OnceLock;

use super::super::{Loader, is_argument, main_export};
use crate::{Certainty, Format, Kind, Lookup, Path, Role, Step, Surface, Symbol, Update, Use};

/// One place where a file names part of the package.
pub(super) struct Mention {
    /// Its path starts from the face for code.
    pub used: Use,
    /// The line that loads the module.
    pub origin: u32,
    pub type_only: bool,
    /// The line is exempt from type checking.
    pub unchecked: bool,
}

/// How a file is built and run.
#[derive(Clone, Copy)]
pub(super) struct Setting {
    pub typed: bool,
    /// Each Node that the project supports can `require` an ES module.
    pub requires_es_modules: bool,
    /// Its `import` statements become calls of `require`.
    pub compiles_to_require: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Presence {
    Found,
    Missing,
    Unknown,
}

pub(super) struct Faces<'a> {
    update: Update<'a>,

    /// Each name that the new release gives to anything.
    names: OnceLock<HashSet<&'a str>>,
}

impl<'a> Faces<'a> {
    pub(super) fn new(update: &Update<'a>) -> Self {
        Self {
            update: *update,
            names: OnceLock::new(),
        }
    }

    /// Whether the old release has something at `path`.
    pub(super) fn knows(&self, path: &Path) -> bool {
        [path.clone(), typed(path)]
            .iter()
            .any(|it| self.update.old.lookup(it).found().is_some())
    }

    pub(super) fn uses(&self, mention: &Mention, setting: Setting) -> Vec<Use> {
        use Presence::{Found, Missing, Unknown};
        let (mut code, checked) = (mention.used.clone(), setting.typed && !mention.unchecked);
        if !self.is_followed(&code) {
            return Vec::new();
        }
        let mut types = Use {
            path: typed(&code.path),
            ..code.clone()
        };
        if types.role == Role::Require {
            types.role = Role::Import;
        }
        let is_option = code.path.members().any(is_argument);
        if is_option
            && presence(
                self.update.new,
                &types.path.prefix(types.path.steps.len() - 1),
            ) != Found
        {
            // The parameter is gone or overloaded, which is for the call to judge.
            return Vec::new();
        }
        let in_code = |surface| match presence(surface, &code.path) {
            _ if is_option || mention.type_only => Unknown,
            known => known,
        };
        let (ran, runs) = (in_code(self.update.old), in_code(self.update.new));
        let (compiled, compiles) = (
            presence(self.update.old, &types.path),
            presence(self.update.new, &types.path),
        );
        let is_still_named = || {
            code.path
                .members()
                .next_back()
                .is_some_and(|it| self.is_named(it))
        };
        let module_is_gone = |path: &Path| presence(self.update.new, &path.prefix(0)) == Missing;
        let mut uses = Vec::new();

        let code_speaks = match (ran, runs) {
            _ if is_option || mention.type_only => false,
            (Found, Unknown) => compiles != Found && !is_still_named(),
            (Found, _) => true,
            _ => compiled != Found && !self.is_declared_beyond_code(&code.path),
        };
        if runs == Missing
            && compiles == Found
            && !module_is_gone(&code.path)
            && !self.is_default_lost(&code.path)
        {
            code.certainty = Certainty::Doubtful;
        }
        let types_speak = compiled == Found
            && match (compiles, runs) {
                _ if self.breaks_earlier(&code.path) => false,
                (Found, _) | (_, Missing) => true,
                // Its declarations may only have moved to a package that is not installed.
                _ if module_is_gone(&types.path) => checked && mention.type_only,
                (Missing, Found) => checked,
                (Missing, Unknown) => checked || !mention.type_only,
                (Unknown, _) => runs != Found && !is_still_named(),
            };
        let is_call = matches!(types.path.steps.last(), Some(Step::Call(_)));
        if (!checked && runs != Missing && (is_call || compiles != Found))
            || (runs != Missing && module_is_gone(&types.path))
        {
            types.certainty = Certainty::Doubtful;
        }
        if code.role == Role::Require
            && setting.requires_es_modules
            && self.format(&code.path) == Format::EsModule
        {
            code.role = Role::Import;
        }
        if code.role == Role::Import
            && code.path.steps.is_empty()
            && setting.compiles_to_require
            && !mention.type_only
        {
            let path = Loader::Require.code().of(&code.path);
            if !(setting.requires_es_modules && self.format(&path) == Format::EsModule) {
                // A bundler may be what really loads it.
                uses.push(Use::new(code.line, path, Role::Require).doubtful());
            }
        }
        uses.extend(
            [(code_speaks, code), (types_speak, types)]
                .into_iter()
                .filter_map(|(speaks, it)| speaks.then_some(it)),
        );
        self.blame_the_import(mention, &mut uses);
        uses
    }

    /// The first name that the old code does not show is one that its declarations do.
    fn is_declared_beyond_code(&self, path: &Path) -> bool {
        let mut prefixes = (0..=path.steps.len()).map(|it| path.prefix(it));
        let unread = prefixes.find(|it| presence(self.update.old, it) != Presence::Found);
        unread.is_some_and(|it| presence(self.update.old, &typed(&it)) == Presence::Found)
    }

    /// Only a namespace can hide uses by escaping.
    fn is_followed(&self, used: &Use) -> bool {
        let found = || self.update.old.lookup(&used.path).found();
        !matches!(used.role, Role::Escape(_))
            || found().is_some_and(|it| {
                it.symbol.kind == Kind::Module
                    && (it.symbol.declaration.is_empty() || used.path.steps.is_empty())
                    && !self.update.old.member_names(it).is_empty()
            })
    }

    /// When what `require` gave has become one export among others, its line is the one to edit.
    fn blame_the_import(&self, mention: &Mention, uses: &mut Vec<Use>) {
        let path = &mention.used.path;
        let [step] = &path.steps[..] else { return };
        if path.face() != Loader::Require.code().name() || mention.used.role != Role::Mention {
            return;
        }
        let at_import = |it: &Use| Use {
            line: mention.origin,
            ..it.clone()
        };

        let is_namespace = || {
            self.update
                .new
                .lookup(&path.prefix(0))
                .found()
                .is_some_and(|it| it.symbol.kind == Kind::Module && it.symbol.open.is_none())
        };
        match step {
            Step::Call(_)
                if is_namespace() && self.knows_new(&path.prefix(0).member("default")) =>
            {
                *uses = uses.iter().map(at_import).collect();
            }
            Step::Call(_) if is_namespace() => {
                uses.extend(uses.iter().map(at_import).collect::<Vec<_>>());
            }
            Step::Member(_)
                if presence(self.update.new, path) == Presence::Missing
                    && main_export::successor(&self.update, path).is_some() =>
            {
                *uses = uses.iter().map(at_import).collect();
            }
            _ => {}
        }
    }

    fn knows_new(&self, path: &Path) -> bool {
        let is_public = |it: crate::Found<'_>| it.named.visibility == crate::Visibility::Public;
        [path.clone(), typed(path)]
            .iter()
            .any(|it| self.update.new.lookup(it).found().is_some_and(is_public))
    }

    /// Declarations allow a default import of anything, so they cannot vouch for one.
    fn is_default_lost(&self, path: &Path) -> bool {
        path.members().next() == Some("default") && !self.knows_new(&path.prefix(1))
    }

    /// The code has lost something on the way to `path`, and that is the thing to report.
    fn breaks_earlier(&self, path: &Path) -> bool {
        let Some(steps) = path.steps.len().checked_sub(1) else {
            return false;
        };
        let parent = path.prefix(steps);
        !path.members().any(is_argument)
            && presence(self.update.old, &parent) == Presence::Found
            && presence(self.update.new, &parent) == Presence::Missing
    }

    fn format(&self, module: &Path) -> Format {
        self.update
            .new
            .modules
            .get(&module.module)
            .map_or(Format::Any, |it| it.format)
    }

    /// A name that the release still uses somewhere has most likely only become harder to follow.
    fn is_named(&self, name: &str) -> bool {
        let names = self.names.get_or_init(|| {
            let mut names = HashSet::new();
            let mut pending: Vec<&Symbol> = self.update.new.modules.values().collect();
            while let Some(symbol) = pending.pop() {
                names.extend(symbol.members.keys().map(String::as_str));
                pending.extend(symbol.members.values());
            }
            names
        });
        names.contains(name)
    }
}

fn typed(path: &Path) -> Path {
    let is_required = path.face() == Loader::Require.code().name();
    if is_required {
        Loader::Require
    } else {
        Loader::Import
    }
    .types()
    .of(path)
}

/// Whether the last name on `path` exists.
fn presence(surface: &Surface, path: &Path) -> Presence {
    let named = path
        .steps
        .iter()
        .rposition(|it| matches!(it, Step::Member(_)));
    match surface.lookup(&path.prefix(named.map_or(0, |it| it + 1))) {
        Lookup::Found(_) => Presence::Found,
        Lookup::Missing => Presence::Missing,
        Lookup::Unknown(_) => Presence::Unknown,
    }
}
