use std::sync::Arc;

use foldhash::HashMap;

use super::{At, Function, Id, Items, Node, Program, Trigger, Word, narrow};
use crate::ParseError;
use crate::stack::MAX_DEPTH;

/// What a front end calls to make a [`Program`]. It resolves names, wherever they are declared.
pub(crate) struct Builder {
    program: Program,
    words: HashMap<Arc<str>, Word>,
    /// Where the nodes made next are.
    pub(crate) at: At,
    scopes: Vec<Scope>,
    functions: Vec<OpenFunction>,
    /// Declarations of the open scopes, and the uses that no closed scope has claimed.
    declared: HashMap<(usize, Word), u32>,
    unresolved: Vec<(Id, Word)>,
    statements: Vec<Id>,
    depth: usize,
    too_deep: bool,
}

struct Scope {
    first_use: usize,
    names: Vec<Word>,
}

struct OpenFunction {
    index: usize,
    scope: usize,
    first_node: usize,
    first_statement: usize,
    hoisted: Vec<Id>,
}

impl Builder {
    pub(crate) fn new() -> Self {
        let mut builder = Self {
            program: Program::default(),
            words: HashMap::default(),
            at: 0,
            scopes: Vec::new(),
            functions: Vec::new(),
            declared: HashMap::default(),
            unresolved: Vec::new(),
            statements: Vec::new(),
            depth: 0,
            too_deep: false,
        };
        builder.node(Node::Unknown);
        builder.open_function();
        builder
    }

    pub(crate) fn finish(mut self) -> Result<Program, ParseError> {
        if self.too_deep {
            return Err(ParseError::TooDeep);
        }
        for (&(_, word), &variable) in &self.declared {
            let name = Arc::clone(&self.program[word]);
            self.program.top_level.insert(name, variable);
        }
        self.close_function(None);
        Ok(self.program)
    }

    /// Goes one level down, or returns false and fails the file. Pair it with [`Self::ascend`].
    pub(crate) fn descend(&mut self) -> bool {
        self.too_deep |= self.depth >= MAX_DEPTH;
        self.depth += usize::from(!self.too_deep);
        !self.too_deep
    }

    /// Fails the file as nested too deeply.
    pub(crate) fn refuse(&mut self) {
        self.too_deep = true;
    }

    pub(crate) fn ascend(&mut self) {
        self.depth -= 1;
    }

    pub(crate) fn word(&mut self, text: &str) -> Word {
        if let Some(&word) = self.words.get(text) {
            return word;
        }
        let word = Word(narrow(self.program.words.len()));
        let text = Arc::<str>::from(text);
        self.program.words.push(Arc::clone(&text));
        self.words.insert(text, word);
        word
    }

    pub(crate) fn node(&mut self, node: Node) -> Id {
        self.program.nodes.push((node, self.at));
        Id(narrow(self.program.nodes.len() - 1))
    }

    /// A node that holds a list, such as `Node::Concat`.
    pub(crate) fn group(&mut self, node: impl FnOnce(Items) -> Node, ids: &[Id]) -> Id {
        let items = Items {
            start: narrow(self.program.items.len()),
            len: narrow(ids.len()),
        };
        self.program.items.extend_from_slice(ids);
        self.node(node(items))
    }

    pub(crate) fn text(&mut self, text: &str) -> Id {
        let word = self.word(text);
        self.node(Node::Text(word))
    }

    /// A string that the source spells as `raw`.
    pub(crate) fn literal(&mut self, text: &str, raw: &str) -> Id {
        let letters = |text: &str| text.bytes().filter(u8::is_ascii_alphabetic).count();
        let escaped = raw.len() > 3 * text.len()
            && text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
            && letters(text) >= 3.max(text.len() / 2)
            && raw.matches('\\').count() > text.len() / 2;
        let word = self.word(text);
        self.node(if escaped {
            Node::EscapedText(word)
        } else {
            Node::Text(word)
        })
    }

    pub(crate) fn number(&mut self, number: Option<impl TryInto<i32>>) -> Id {
        let number = number.and_then(|number| number.try_into().ok());
        number.map_or(Id::UNKNOWN, |number| self.node(Node::Number(number)))
    }

    pub(crate) fn import(&mut self, module: &str) -> Id {
        let word = self.word(module);
        self.node(Node::Import(word))
    }

    pub(crate) fn member(&mut self, object: Id, name: &str) -> Id {
        let word = self.word(name);
        self.node(Node::Member(object, word))
    }

    pub(crate) fn field(&mut self, name: &str, value: Id) -> Id {
        let word = self.word(name);
        self.node(Node::Field(word, value))
    }

    pub(crate) fn call(&mut self, callee: Id, arguments: &[Id]) -> Id {
        self.group(|items| Node::Call(callee, items), arguments)
    }

    pub(crate) fn method(&mut self, receiver: Id, name: &str, arguments: &[Id]) -> Id {
        let callee = self.member(receiver, name);
        self.call(callee, arguments)
    }

    /// Computes `ids` and has no value, like a comparison.
    pub(crate) fn discard(&mut self, ids: &[Id]) -> Id {
        let inert = |id: &Id| {
            use Node::{Free, Number, Text, Unknown};
            matches!(self.program[*id], Unknown | Number(_) | Text(_) | Free(_))
        };
        if ids.iter().all(inert) {
            return Id::UNKNOWN;
        }
        self.group(Node::Sequence, &[ids, &[Id::UNKNOWN]].concat())
    }

    pub(crate) fn name(&mut self, name: &str) -> Id {
        let word = self.word(name);
        let id = self.node(Node::Free(word));
        self.unresolved.push((id, word));
        id
    }

    /// Declares a variable of the innermost block.
    pub(crate) fn declare(&mut self, name: &str) -> Id {
        self.declare_in(self.scopes.len() - 1, name)
    }

    /// Declares a variable of the innermost function.
    pub(crate) fn declare_in_function(&mut self, name: &str) -> Id {
        self.declare_in(self.function().scope, name)
    }

    pub(crate) fn declare_at_top(&mut self, name: &str) -> Id {
        self.declare_in(0, name)
    }

    fn declare_in(&mut self, scope: usize, name: &str) -> Id {
        let word = self.word(name);
        let variable = self.variable(scope, word);
        self.node(Node::Variable(variable))
    }

    fn variable(&mut self, scope: usize, word: Word) -> u32 {
        if let Some(&variable) = self.declared.get(&(scope, word)) {
            return variable;
        }
        let variable = self.new_variable(word);
        self.declared.insert((scope, word), variable);
        self.scopes[scope].names.push(word);
        let owner = self.functions.iter().rfind(|open| open.scope <= scope);
        let owner = owner.map_or(0, |open| open.index);
        self.program.functions[owner].locals.push(variable);
        variable
    }

    fn new_variable(&mut self, name: Word) -> u32 {
        self.program.variables.push(name);
        narrow(self.program.variables.len() - 1)
    }

    /// Computes `value` now, and returns a node that can be used many times.
    pub(crate) fn hold(&mut self, value: Id) -> Id {
        let name = self.word("");
        let variable = self.new_variable(name);
        let owner = self.function().index;
        self.program.functions[owner].locals.push(variable);
        let held = self.node(Node::Variable(variable));
        self.assign(held, value);
        held
    }

    /// Declares the next parameter. A pattern has no name.
    pub(crate) fn parameter(&mut self, name: Option<&str>) -> Id {
        let (index, scope) = (self.function().index, self.function().scope);
        let position = self.program.functions[index].parameters.len();
        let word = match name {
            Some(name) => self.word(name),
            None => self.word(&position.to_string()),
        };
        let variable = self.variable(scope, word);
        let function = &mut self.program.functions[index];
        function.parameters.push((word, variable));
        self.node(Node::Variable(variable))
    }

    pub(crate) fn statement(&mut self, id: Id) {
        if id != Id::UNKNOWN {
            self.statements.push(id);
        }
    }

    pub(crate) fn assign(&mut self, target: Id, value: Id) {
        if value != Id::UNKNOWN {
            let assignment = self.node(Node::Assign(target, value));
            self.statement(assignment);
        }
    }

    pub(crate) fn give_back(&mut self, value: Id) {
        if value != Id::UNKNOWN {
            let result = self.node(Node::Return(value));
            self.statement(result);
        }
    }

    /// An assignment that takes effect before the function's first statement.
    pub(crate) fn hoist(&mut self, target: Id, value: Id) {
        let assignment = self.node(Node::Assign(target, value));
        let last = self.functions.len() - 1;
        self.functions[last].hoisted.push(assignment);
    }

    pub(crate) fn open_block(&mut self) {
        self.scopes.push(Scope {
            first_use: self.unresolved.len(),
            names: Vec::new(),
        });
    }

    pub(crate) fn close_block(&mut self) {
        let scope = self.scopes.pop().expect("a block is open");
        if scope.names.is_empty() {
            return;
        }
        let level = self.scopes.len();
        let mut kept = scope.first_use;
        for index in scope.first_use..self.unresolved.len() {
            let (id, word) = self.unresolved[index];
            if let Some(&variable) = self.declared.get(&(level, word)) {
                self.program.nodes[id.0 as usize].0 = Node::Variable(variable);
            } else {
                self.unresolved[kept] = (id, word);
                kept += 1;
            }
        }
        self.unresolved.truncate(kept);
        for word in scope.names {
            self.declared.remove(&(level, word));
        }
    }

    /// Opens a block in which the name `this` means the class that [`Self::close_class`] makes.
    pub(crate) fn open_class(&mut self, this: &str) -> u32 {
        self.open_block();
        let word = self.word(this);
        self.variable(self.scopes.len() - 1, word)
    }

    pub(crate) fn close_class(&mut self, this: u32, members: &[Id]) -> Id {
        self.close_block();
        self.group(|items| Node::Class(this, items), members)
    }

    pub(crate) fn open_function(&mut self) {
        self.functions.push(OpenFunction {
            index: self.program.functions.len(),
            scope: self.scopes.len(),
            first_node: self.program.nodes.len(),
            first_statement: self.statements.len(),
            hoisted: Vec::new(),
        });
        self.program.functions.push(Function {
            parameters: Vec::new(),
            locals: Vec::new(),
            body: Id::UNKNOWN,
            size: 0,
            trigger: None,
        });
        self.open_block();
    }

    pub(crate) fn close_function(&mut self, trigger: Option<Trigger>) -> Id {
        self.close_block();
        let mut open = self.functions.pop().expect("a function is open");
        open.hoisted
            .extend(self.statements.drain(open.first_statement..));
        let body = self.group(Node::Sequence, &open.hoisted);
        let function = &mut self.program.functions[open.index];
        function.body = body;
        function.size = narrow(self.program.nodes.len() - open.first_node);
        function.trigger = trigger;
        self.node(Node::Function(narrow(open.index)))
    }

    fn function(&self) -> &OpenFunction {
        self.functions.last().expect("the top level is open")
    }
}
