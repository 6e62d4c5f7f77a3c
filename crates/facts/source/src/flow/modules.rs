//! Files, the names that they share, and code that is run from a text.

use std::rc::Rc;
use std::sync::Arc;

use bumpgate_core::RepoPath;
use foldhash::HashMap;

use super::calls::FunctionState;
use super::value::{Arguments, Callable, HOLE, Marks, Place, Shape, Value};
use super::{Act, Analysis, Slot, Timing};
use crate::model::{Program, Trigger, narrow};
use crate::{Language, ParseError};

/// A file, or a text that is run as code.
pub(super) struct Unit {
    pub(super) file: RepoPath,
    pub(super) language: Language,
    pub(super) program: Arc<Program>,
    /// For a text, the place that runs it.
    pub(super) pinned: Option<Place>,
    /// For a text, the marks of its holes.
    pub(super) holes: Marks,
    pub(super) first_slot: usize,
    pub(super) functions: Vec<FunctionState>,
    /// JavaScript's `exports`, and what `module.exports` was set to.
    pub(super) exports: Value,
    pub(super) replaced_exports: Value,
    /// The modules all of whose names are visible.
    pub(super) opened: Vec<Value>,
    imports: HashMap<Arc<str>, Shape>,
    /// The top-level names of the files that share its namespace.
    siblings: Option<Rc<HashMap<Arc<str>, usize>>>,
    loaded: Option<Timing>,
}

impl Analysis<'_> {
    pub(super) fn add_unit(
        &mut self,
        file: &RepoPath,
        language: Language,
        program: Arc<Program>,
        pinned: Option<Place>,
    ) -> u32 {
        const BUDGET_PER_NODE: i64 = 3;
        if pinned.is_none() {
            self.budget = self.budget.max(0);
            self.budget += BUDGET_PER_NODE * i64::from(narrow(program.nodes().len()));
        }
        let first_slot = self.slots.len();
        let slots = first_slot + program.variables.len();
        self.slots.resize_with(slots, Slot::default);
        let unit = Unit {
            file: file.clone(),
            language,
            pinned,
            holes: Marks::default(),
            first_slot,
            functions: vec![FunctionState::default(); program.functions.len()],
            exports: Shape::Object(self.new_object(true)).into(),
            replaced_exports: Value::default(),
            opened: Vec::new(),
            imports: HashMap::default(),
            siblings: None,
            loaded: None,
            program,
        };
        self.units.push(unit);
        narrow(self.units.len() - 1)
    }

    fn open_file(&mut self, file: &RepoPath, language: Language) -> Result<u32, ParseError> {
        let key = (file.clone(), language);
        if let Some(known) = self.by_path.get(&key) {
            return known.clone();
        }
        let bytes = self.files.read(file);
        let bytes = bytes.map_err(|error| ParseError::Syntax(error.reason));
        let program = bytes.and_then(|it| self.library.program(language, &it.unwrap_or_default()));
        let unit = program.map(|program| self.add_unit(file, language, program, None));
        self.by_path.insert(key, unit.clone());
        unit
    }

    pub(super) fn note_unparsed(&mut self, file: &RepoPath, error: &ParseError) {
        let unit = self.add_unit(file, Language::Shell, Arc::default(), None);
        let caller = std::mem::replace(&mut self.here, Place { unit, at: 0 });
        let detail = format!("`{file}`: {error}");
        self.note(Act::Unparsed, &detail);
        if matches!(error, ParseError::TooDeep | ParseError::TooLarge) {
            self.note(Act::BeyondLimits, &detail);
        }
        self.here = caller;
    }

    /// Runs the top level of a file, unless it has run at a timing as exposed as this one.
    pub(super) fn run_file(&mut self, file: &RepoPath, language: Language) -> Option<u32> {
        let opened = self.open_file(file, language);
        let unit = opened.map_err(|it| self.note_unparsed(file, &it)).ok()?;
        self.run_unit(unit);
        Some(unit)
    }

    fn run_unit(&mut self, unit: u32) -> Value {
        let (timing, state) = (self.timing, &mut self.units[unit as usize]);
        if state.loaded >= Some(timing) {
            return Value::default();
        }
        state.loaded = Some(timing);
        // What stands at the top of a Rust file is evaluated by the compiler, or lazily.
        if state.language == Language::Rust && timing == Timing::Import {
            self.timing = Timing::Called;
        }
        let output =
            self.nested(|this| this.invoke(Callable { unit, index: 0 }, &Arguments::default()));
        self.timing = timing;
        self.look_for_obfuscation(unit);
        self.run_triggered(unit, Trigger::Load);
        output
    }

    pub(super) fn run_triggered(&mut self, unit: u32, trigger: Trigger) {
        let program = Arc::clone(&self.units[unit as usize].program);
        for (index, function) in (0..).zip(&program.functions) {
            if function.trigger == Some(trigger) {
                self.invoke(Callable { unit, index }, &Arguments::default());
            }
        }
    }

    /// Runs a text as code, and gives its output. A text with holes may well not parse.
    pub(super) fn run_text(&mut self, code: &Value, language: Language) -> Value {
        const COST_OF_A_PARSE: usize = 200;
        let Some(text) = code.as_text().filter(|text| text.len() > 1) else {
            return Value::default();
        };
        let is_snippet = self.unit().program.functions.is_empty();
        if !self.spend(COST_OF_A_PARSE + text.len()) && !is_snippet {
            return Value::default();
        }
        let program = match self.library.program(language, text.as_bytes()) {
            Ok(program) => program,
            Err(error) => {
                if is_snippet {
                    let file = &self.unit().file;
                    self.note(Act::Unparsed, &format!("a script in `{file}`: {error}"));
                }
                return Value::default();
            }
        };
        let (file, place) = (self.unit().file.clone(), self.unit().pinned);
        let unit = self.add_unit(&file, language, program, place.or(Some(self.here)));
        if text.contains(HOLE) {
            self.units[unit as usize].holes = code.marks.clone();
        }
        let output = self.run_unit(unit);
        self.sweep(unit);
        output
    }

    pub(super) fn import(&mut self, name: &Arc<str>) -> Value {
        let unit = self.here.unit as usize;
        let shape = self.units[unit].imports.get(name).cloned();
        let shape = shape.unwrap_or_else(|| {
            let shape = self.resolve(name);
            (self.units[unit].imports).insert(Arc::clone(name), shape.clone());
            shape
        });
        // Elsewhere an import runs nothing that the file's own turn will not.
        if let Shape::Module(module) = &shape
            && (module.1.is_javascript() || module.1 == Language::Python)
        {
            self.import_file(&module.0, module.1);
        }
        shape.into()
    }

    fn import_file(&mut self, file: &RepoPath, language: Language) {
        match file.extension() {
            Some("json" | "css" | "scss" | "less" | "svg" | "png" | "wasm" | "vue" | "html") => {}
            Some("node") => self.note(Act::LoadsBinary, file.as_str()),
            _ => drop(self.run_file(file, language)),
        }
    }

    fn resolve(&self, name: &str) -> Shape {
        let Unit { file, language, .. } = self.unit();
        let mut path = name.trim_start_matches("node:").to_owned();
        if language.is_javascript() {
            path = path
                .replace("/promises", ".promises")
                .replace("fs-extra", "fs");
        }
        let local = || {
            let file = language.resolve(self.files, file, name)?;
            let own = Language::of_path(&file).unwrap_or(*language);
            Some(Shape::Module(Rc::new((file, own))))
        };
        let library = language.capabilities().find(&path).map(Shape::Library);
        library.or_else(local).unwrap_or_default()
    }

    /// The unit of a module that can be read. One that cannot was noted when it was imported.
    pub(super) fn unit_of(&mut self, module: &(RepoPath, Language)) -> Option<u32> {
        let unit = self.open_file(&module.0, module.1).ok()?;
        if self.units[unit as usize].loaded.is_none() {
            self.run_unit(unit);
        }
        Some(unit)
    }

    pub(super) fn module_member(
        &mut self,
        module: &(RepoPath, Language),
        name: &Arc<str>,
    ) -> Value {
        let Some(unit) = self.unit_of(module) else {
            return Value::default();
        };
        let state = &self.units[unit as usize];
        for exports in [state.replaced_exports.clone(), state.exports.clone()] {
            let member = self.member(&exports, name);
            if !member.is_blank() {
                return member;
            }
        }
        if module.1.is_javascript() && &**name == "default" {
            return Shape::Module(Rc::new(module.clone())).into();
        }
        let found = self.top_level(unit, name).map(|slot| self.read(slot));
        let found = found.filter(|it| !it.is_blank());
        let found = found.or_else(|| self.opened_member(unit, name));
        found.unwrap_or_else(|| {
            if module.0.file_name() != "__init__.py" {
                return Value::default();
            }
            let caller = std::mem::replace(&mut self.here, Place { unit, at: 0 });
            let submodule = self.import(&format!(".{name}").into());
            self.here = caller;
            submodule
        })
    }

    /// The slot of a top-level name of a file, or of the files that share its namespace.
    pub(super) fn top_level(&mut self, unit: u32, name: &str) -> Option<usize> {
        let state = &self.units[unit as usize];
        if let Some(&variable) = state.program.top_level.get(name) {
            return Some(state.first_slot + variable as usize);
        }
        if state.language != Language::Go {
            return None;
        }
        if state.siblings.is_none() {
            self.join_siblings(unit);
        }
        let siblings = self.units[unit as usize].siblings.as_ref()?;
        siblings.get(name).copied()
    }

    fn join_siblings(&mut self, unit: u32) {
        let Unit { file, language, .. } = &self.units[unit as usize];
        let (language, files) = (*language, language.siblings(self.files, file));
        let open = |file| self.open_file(file, language).ok();
        let units: Vec<_> = files.iter().filter_map(open).collect();
        let mut names = HashMap::default();
        for sibling in units.iter().map(|&it| &self.units[it as usize]) {
            for (name, &variable) in &sibling.program.top_level {
                names.insert(Arc::clone(name), sibling.first_slot + variable as usize);
            }
        }
        let names = Rc::new(names);
        for &member in units.iter().chain([&unit]) {
            self.units[member as usize].siblings = Some(Rc::clone(&names));
        }
        for sibling in units {
            if self.units[sibling as usize].loaded.is_none() {
                self.run_unit(sibling);
            }
        }
    }

    /// A name that a glob import brings in. The globs are taken out meanwhile, as they may loop.
    pub(super) fn opened_member(&mut self, unit: u32, name: &Arc<str>) -> Option<Value> {
        if self.units[unit as usize].opened.is_empty() || !self.spend(1) {
            return None;
        }
        let opened = std::mem::take(&mut self.units[unit as usize].opened);
        let mut members = opened.iter().map(|module| self.member(module, name));
        let found = members.find(|it| !it.is_blank());
        self.units[unit as usize].opened = opened;
        found
    }

    /// The file of the package that a path means, given that its first part may be unknown.
    pub(super) fn local_file(&self, path: &str) -> Option<RepoPath> {
        let path = path.replace('\\', "/");
        let known = path.rsplit(HOLE).next()?.trim_start_matches('/');
        if known.is_empty() || known.len() > 300 || path.starts_with('/') {
            return None;
        }
        let folders = self.unit().file.ancestors().skip(1);
        let mut candidates = folders.filter_map(|folder| folder.join(known));
        candidates.find(|file| self.files.contains(file))
    }
}
