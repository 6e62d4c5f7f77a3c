//! The language that every front end lowers to.
//!
//! It keeps how values are made and where they go, and drops control flow: every branch is taken,
//! once. Nodes lie in one flat list, and variables are resolved to numbers.

mod builder;

use std::ops::Index;
use std::sync::Arc;

use foldhash::HashMap;

pub(crate) use builder::Builder;

/// A byte offset in a source file, or a line number in a class file.
pub(crate) type At = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Id(u32);

impl Id {
    pub(crate) const UNKNOWN: Self = Self(0);
}

/// An interned string.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Word(u32);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Items {
    start: u32,
    len: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Node {
    Unknown,
    Text(Word),
    /// Plain letters that the source spells as escapes.
    EscapedText(Word),
    Number(i32),
    Variable(u32),
    /// A name that the file does not declare.
    Free(Word),
    Import(Word),
    /// Makes all the names of a module visible.
    ImportAll(Id),
    Member(Id, Word),
    Index(Id, Id),
    /// Any one element of a collection.
    Element(Id),
    Call(Id, Items),
    /// A shell command: its words, and `stdin` and `stdout` as fields.
    Command(Items),
    /// A named argument, or an entry of a record or class.
    Field(Word, Id),
    Concat(Items),
    Xor(Id, Id),
    /// Something computed from all of these.
    Mix(Items),
    /// One of these.
    Either(Items),
    /// All of these in turn. The value is the last one's.
    Sequence(Items),
    List(Items),
    Record(Items),
    /// A record that stands for a class and all its instances, and the variable that is `this`.
    Class(u32, Items),
    Function(u32),
    Assign(Id, Id),
    Return(Id),
}

/// What makes a function run though nothing calls it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trigger {
    /// Its module is loaded: Go's `init`, a static initialiser, a Rust constructor.
    Load,
    /// Nothing, yet it is not dead: the body of `if __name__ == "__main__"`.
    Main,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub(crate) parameters: Vec<(Word, u32)>,
    /// Its variables, the parameters among them.
    pub(crate) locals: Vec<u32>,
    pub(crate) body: Id,
    /// In nodes.
    pub(crate) size: u32,
    pub(crate) trigger: Option<Trigger>,
}

/// One file.
#[derive(Debug, Default)]
pub(crate) struct Program {
    nodes: Vec<(Node, At)>,
    items: Vec<Id>,
    words: Vec<Arc<str>>,
    /// The first is the file's top level.
    pub(crate) functions: Vec<Function>,
    /// The name of each variable.
    pub(crate) variables: Vec<Word>,
    pub(crate) top_level: HashMap<Arc<str>, u32>,
}

impl Program {
    pub(crate) fn at(&self, id: Id) -> At {
        self.nodes[id.0 as usize].1
    }

    pub(crate) fn nodes(&self) -> impl ExactSizeIterator<Item = (Node, At)> {
        self.nodes.iter().copied()
    }

    pub(crate) fn imports(&self) -> impl Iterator<Item = &str> {
        self.nodes().filter_map(|(node, _)| match node {
            Node::Import(word) => Some(&*self[word]),
            _ => None,
        })
    }
}

impl Index<Id> for Program {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.0 as usize].0
    }
}

impl Index<Word> for Program {
    type Output = Arc<str>;

    fn index(&self, word: Word) -> &Arc<str> {
        &self.words[word.0 as usize]
    }
}

impl Index<Items> for Program {
    type Output = [Id];

    fn index(&self, items: Items) -> &[Id] {
        &self.items[items.start as usize..][..items.len as usize]
    }
}

/// Files are small enough for every count and offset to fit.
pub(crate) fn narrow(count: usize) -> u32 {
    u32::try_from(count).unwrap_or(u32::MAX)
}
