//! What the analysis knows of a value: its shape, and marks that say where it came from.

use std::rc::Rc;
use std::sync::Arc;

use bumpgate_core::RepoPath;

use crate::Language;
use crate::languages::capability::Entry;
use crate::model::At;

/// Stands in a text for a part that is not known.
pub(super) const HOLE: char = '\u{e000}';
pub(super) const MAX_LIST: usize = 4096;

#[derive(Clone, Debug, Default)]
pub(super) struct Value {
    pub(super) shape: Shape,
    pub(super) marks: Marks,
}

#[derive(Clone, Debug, Default)]
pub(super) enum Shape {
    #[default]
    Unknown,
    Text(Arc<str>),
    Number(i32),
    /// A number that the code steps, such as a loop's. One of its values.
    Counter(i32),
    List(Rc<[Value]>),
    Object(usize),
    Function(Callable),
    Module(Rc<(RepoPath, Language)>),
    Library(&'static Entry),
    /// A client, socket, request or response.
    Connection,
    /// An open file, or what was read from it. Its path.
    File(Arc<str>),
    /// A command that has not started. Its words.
    Command(Rc<[Value]>),
    /// A running shell or interpreter that waits for code on its input.
    Prompt,
    /// The function that settles a promise. The slot that it fills.
    Resolver(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Callable {
    pub(super) unit: u32,
    pub(super) index: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Place {
    pub(super) unit: u32,
    pub(super) at: At,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    Environment,
    Secret,
    Credential,
    Key,
    Fetched,
    Decoded,
    /// A counter made or chose the text, so what is known of it is one round of a loop.
    Counted,
    // The rest describe a constant that went into the value.
    Host,
    SecretPath,
    CredentialPath,
    CredentialName,
    Encoded,
}

#[derive(Clone, Debug)]
pub(super) struct Mark {
    pub(super) origin: Origin,
    pub(super) detail: Arc<str>,
    pub(super) place: Place,
}

/// Most values have none.
#[derive(Clone, Debug, Default)]
pub(super) struct Marks(Option<Rc<Vec<Mark>>>);

impl Marks {
    const MAX_PER_ORIGIN: usize = 4;

    /// That a counter went into a value says nothing of what it holds.
    pub(super) fn is_empty(&self) -> bool {
        self.iter().all(|mark| mark.origin == Origin::Counted)
    }

    fn iter(&self) -> impl Iterator<Item = &Mark> {
        self.0.iter().flat_map(|marks| marks.iter())
    }

    pub(super) fn of(&self, origin: Origin) -> impl Iterator<Item = &Mark> {
        self.iter().filter(move |mark| mark.origin == origin)
    }

    pub(super) fn has(&self, origin: Origin) -> bool {
        self.of(origin).next().is_some()
    }

    /// Whether the mark is new.
    pub(super) fn add(&mut self, mark: &Mark) -> bool {
        let is_new = self.of(mark.origin).count() < Self::MAX_PER_ORIGIN
            && self.of(mark.origin).all(|it| it.detail != mark.detail);
        if is_new {
            Rc::make_mut(self.0.get_or_insert_default()).push(mark.clone());
        }
        is_new
    }

    /// Whether any mark is new.
    pub(super) fn merge(&mut self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (_, None) => false,
            (Some(own), Some(other)) if Rc::ptr_eq(own, other) => false,
            (None, Some(_)) => {
                self.clone_from(other);
                true
            }
            _ => other.iter().fold(false, |grew, mark| self.add(mark) | grew),
        }
    }

    pub(super) fn keeping(&self, keep: impl Fn(Origin) -> bool) -> Self {
        if self.iter().all(|mark| keep(mark.origin)) {
            return self.clone();
        }
        let kept: Vec<_> = self.iter().filter(|it| keep(it.origin)).cloned().collect();
        Self((!kept.is_empty()).then(|| Rc::new(kept)))
    }

    pub(super) fn union<'v>(values: impl IntoIterator<Item = &'v Value>) -> Self {
        let mut marks = Self::default();
        for value in values {
            marks.merge(&value.marks);
        }
        marks
    }
}

impl From<Shape> for Value {
    fn from(shape: Shape) -> Self {
        Self::new(shape, Marks::default())
    }
}

impl From<Marks> for Value {
    fn from(marks: Marks) -> Self {
        Self::new(Shape::Unknown, marks)
    }
}

impl Value {
    pub(super) fn new(shape: Shape, marks: Marks) -> Self {
        Self { shape, marks }
    }

    pub(super) fn text(text: impl Into<Arc<str>>) -> Self {
        Shape::Text(text.into()).into()
    }

    /// Lists hold no lists of lists, so that a loop cannot build a deep one.
    pub(super) fn list(mut items: Vec<Self>) -> Self {
        let marks = Marks::union(&items);
        let holds_list = |it: &Self| matches!(it.shape, Shape::List(_) | Shape::Command(_));
        items.truncate(MAX_LIST);
        for item in &mut items {
            match &item.shape {
                Shape::List(inner) if inner.len() <= 16 && !inner.iter().any(holds_list) => {}
                Shape::List(_) | Shape::Command(_) => item.shape = Shape::Unknown,
                _ => {}
            }
        }
        Self::new(Shape::List(items.into()), marks)
    }

    pub(super) fn is_unknown(&self) -> bool {
        matches!(self.shape, Shape::Unknown)
    }

    /// Nothing at all is known of it.
    pub(super) fn is_blank(&self) -> bool {
        self.is_unknown() && self.marks.is_empty()
    }

    pub(super) fn as_text(&self) -> Option<&str> {
        match &self.shape {
            Shape::Text(text) => Some(text),
            _ => None,
        }
    }

    /// A text without holes.
    pub(super) fn as_constant(&self) -> Option<&str> {
        self.as_text().filter(|text| !text.contains(HOLE))
    }

    pub(super) fn as_path(&self) -> Option<&Arc<str>> {
        match &self.shape {
            Shape::Text(path) | Shape::File(path) => Some(path),
            _ => None,
        }
    }

    /// Its items if it is a list, else itself.
    pub(super) fn items(&self) -> &[Self] {
        match &self.shape {
            Shape::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub(super) fn with(mut self, marks: &Marks) -> Self {
        self.marks.merge(marks);
        self
    }

    /// One of the two. The first shape that is known stands for both.
    pub(super) fn or(mut self, other: Self) -> Self {
        if self.is_unknown() {
            self.shape = other.shape;
        }
        self.with(&other.marks)
    }

    /// Any one element. Its text is not known, or one element would stand for all.
    pub(super) fn element(&self) -> Self {
        let shape = match &self.shape {
            Shape::List(items) => match &**items {
                [only] => only.shape.clone(),
                [first, ..] if matches!(first.shape, Shape::Function(_)) => first.shape.clone(),
                _ => Shape::Unknown,
            },
            _ => Shape::Unknown,
        };
        Self::new(shape, self.marks.clone())
    }
}

/// The arguments of a call.
#[derive(Default)]
pub(super) struct Arguments {
    pub(super) positional: Vec<Value>,
    pub(super) named: Vec<(Arc<str>, Value)>,
}

impl From<Vec<Value>> for Arguments {
    fn from(positional: Vec<Value>) -> Self {
        let named = Vec::new();
        Self { positional, named }
    }
}

impl Arguments {
    pub(super) fn all(&self) -> impl Iterator<Item = &Value> {
        let named = self.named.iter().map(|(_, value)| value);
        self.positional.iter().chain(named)
    }

    pub(super) fn get(&self, index: usize) -> Value {
        self.all().nth(index).cloned().unwrap_or_default()
    }

    pub(super) fn named(&self, names: &[&str]) -> Option<&Value> {
        let found = self.named.iter().find(|(name, _)| names.contains(&&**name));
        found.map(|(_, value)| value)
    }

    pub(super) fn marks(&self) -> Marks {
        Marks::union(self.all())
    }
}
