//! An abstract interpreter for the model.
//!
//! The caller names what runs and when: hooks first, then what an import runs, then every function
//! that is left. Each [`Fact`] gets the timing of the most exposed of these that reaches it.
//!
//! A function is read once with whatever its first caller gives it, and again only for arguments
//! that could change what it does. Those repeats, and the folding of long texts, draw on a budget
//! that grows with the code read, so time and memory stay linear.

mod calls;
mod commands;
mod effects;
mod evaluate;
mod fact;
mod fold;
mod library_calls;
mod literals;
mod methods;
mod modules;
mod obfuscation;
mod value;

use std::sync::Arc;

use bumpgate_core::{Files, RepoPath};
use foldhash::HashMap;

use self::effects::FileKey;
pub use self::fact::{Act, Fact, Site, Timing};
use self::modules::Unit;
use self::value::{Callable, Mark, Marks, Origin, Place, Shape, Value};
use crate::model::narrow;
use crate::{Language, Library, ParseError, stack};

/// What the code of one release does.
pub struct Analysis<'a> {
    files: &'a dyn Files,
    library: &'a Library,
    units: Vec<Unit>,
    by_path: HashMap<(RepoPath, Language), Result<u32, ParseError>>,
    /// Every variable and every field of an object.
    slots: Vec<Slot>,
    objects: Vec<Object>,
    fields: HashMap<(usize, Arc<str>), usize>,
    /// Names that code assigns and does not declare.
    globals: HashMap<Arc<str>, usize>,
    /// Functions that read a slot before it gained a mark.
    stale: Vec<Callable>,
    /// For each file: what was written there, and where and how it is run.
    written: HashMap<FileKey, Marks>,
    started: HashMap<FileKey, (Place, Timing)>,
    /// What the programs started from here on read as their input.
    redirected: Marks,
    facts: Vec<Fact>,
    #[expect(clippy::type_complexity, reason = "what tells one fact from another")]
    fact_index: HashMap<(Act, Arc<str>, Option<Arc<str>>), usize>,
    /// How often the code read so far has done something, new or not.
    effects: u64,
    timing: Timing,
    here: Place,
    frame: Frame,
    /// How many nodes, and how many calls and imports, are being followed.
    depth: usize,
    nesting: usize,
    budget: i64,
}

#[derive(Default)]
struct Slot {
    value: Value,
    /// The last two functions that read it.
    readers: [Option<Callable>; 2],
}

#[derive(Default)]
struct Object {
    /// The marks of entries whose keys are not known.
    rest: Marks,
    base: Option<usize>,
    is_class: bool,
}

#[derive(Default)]
struct Frame {
    function: Option<Callable>,
    result: Value,
}

impl<'a> Analysis<'a> {
    pub fn new(files: &'a dyn Files, library: &'a Library) -> Self {
        Self {
            files,
            library,
            units: Vec::new(),
            by_path: HashMap::default(),
            slots: Vec::new(),
            objects: Vec::new(),
            fields: HashMap::default(),
            globals: HashMap::default(),
            stale: Vec::new(),
            written: HashMap::default(),
            started: HashMap::default(),
            redirected: Marks::default(),
            facts: Vec::new(),
            fact_index: HashMap::default(),
            effects: 0,
            timing: Timing::Called,
            here: Place::default(),
            frame: Frame::default(),
            depth: 0,
            nesting: 0,
            budget: 1 << 20,
        }
    }

    /// Follows what loading `file` runs.
    pub fn load(&mut self, file: &RepoPath, language: Language, timing: Timing) {
        self.during(timing, |this| {
            this.run_file(file, language);
        });
    }

    /// Follows every function of `file`, as if each were called.
    pub fn call_all(&mut self, file: &RepoPath, language: Language, timing: Timing) {
        self.during(timing, |this| {
            if let Some(unit) = this.run_file(file, language) {
                this.sweep(unit);
            }
        });
    }

    /// Follows code that a manifest holds, such as an install script. `site` is its place.
    pub fn run_snippet(&mut self, code: &str, language: Language, site: &Site, timing: Timing) {
        self.during(timing, |this| {
            this.here = Place {
                unit: this.add_unit(&site.file, language, Arc::default(), None),
                at: site.position,
            };
            this.run_text(&Value::text(code), language);
        });
    }

    /// Whether any code followed so far has loaded `file`.
    pub fn has_reached(&self, file: &RepoPath, language: Language) -> bool {
        self.by_path.contains_key(&(file.clone(), language))
    }

    /// Each thing done, once, at the most exposed place that does it.
    pub fn facts(&self) -> &[Fact] {
        &self.facts
    }

    fn during(&mut self, timing: Timing, work: impl FnOnce(&mut Self)) {
        self.timing = timing;
        stack::with_room(stack::WALK_BYTES, || {
            work(self);
            self.refresh();
        });
    }

    /// Follows a call, an import or a re-export, any of which may lead round in a circle.
    fn nested(&mut self, work: impl FnOnce(&mut Self) -> Value) -> Value {
        const MAX_NESTING: usize = 250;
        if self.nesting >= MAX_NESTING {
            return Value::default();
        }
        self.nesting += 1;
        let value = stack::with_room(stack::WALK_BYTES / 2, || work(self));
        self.nesting -= 1;
        value
    }

    fn unit(&self) -> &Unit {
        &self.units[self.here.unit as usize]
    }

    fn language(&self) -> Language {
        self.unit().language
    }

    /// Takes from the budget, and says whether there was any left.
    fn spend(&mut self, cost: usize) -> bool {
        let has_budget = self.budget > 0;
        self.budget -= i64::from(has_budget) * i64::from(narrow(cost));
        has_budget
    }

    fn mark(&self, origin: Origin, detail: impl Into<Arc<str>>) -> Marks {
        let mut marks = Marks::default();
        marks.add(&Mark {
            origin,
            detail: detail.into(),
            place: self.here,
        });
        marks
    }

    fn note(&mut self, act: Act, detail: &str) {
        self.note_flow(act, detail, None, None);
    }

    fn note_flow(&mut self, act: Act, detail: &str, host: Option<&Mark>, source: Option<&Mark>) {
        self.effects += 1;
        let host = host.map(|mark| Arc::clone(&mark.detail));
        let next = self.facts.len();
        let key = (act, Arc::<str>::from(detail), host);
        let index = *self.fact_index.entry(key.clone()).or_insert(next);
        if index < next && self.facts[index].timing >= self.timing {
            return;
        }
        let fact = Fact {
            act,
            detail: key.1,
            host: key.2,
            timing: self.timing,
            site: self.site(self.here),
            source: source.map(|mark| self.site(mark.place)),
        };
        match self.facts.get_mut(index) {
            Some(known) => *known = fact,
            None => self.facts.push(fact),
        }
    }

    fn site(&self, place: Place) -> Site {
        let place = self.units[place.unit as usize].pinned.unwrap_or(place);
        Site {
            file: self.units[place.unit as usize].file.clone(),
            position: place.at,
        }
    }

    fn new_slot(&mut self) -> usize {
        self.slots.push(Slot::default());
        self.slots.len() - 1
    }

    fn read(&mut self, slot: usize) -> Value {
        let slot = &mut self.slots[slot];
        if slot.readers[0] != self.frame.function {
            slot.readers = [self.frame.function, slot.readers[0]];
        }
        let value = slot.value.clone();
        self.paid_for(value)
    }

    /// Whatever uses a long text or list may go through all of it, so each use is paid for.
    fn paid_for(&mut self, value: Value) -> Value {
        const FREE: usize = 16;
        let cost = match &value.shape {
            Shape::Text(text) => text.len() / 64,
            Shape::List(items) => items.len() / 8,
            _ => 0,
        };
        if cost <= FREE || self.spend(cost) {
            value
        } else {
            value.marks.into()
        }
    }

    /// The newest known shape wins, and marks add up: the assignment may be in one branch.
    fn write(&mut self, slot: usize, value: Value) {
        let slot = &mut self.slots[slot];
        if slot.value.marks.merge(&value.marks) {
            let others = slot
                .readers
                .iter()
                .flatten()
                .filter(|&&it| Some(it) != self.frame.function);
            self.stale.extend(others);
        }
        if !matches!(value.shape, Shape::Unknown) {
            slot.value.shape = value.shape;
        }
    }
}
