//! Obfuscation, as distinct from minification. A minifier makes code shorter; each technique here
//! makes it longer, and so has no purpose but to hide.

use std::sync::Arc;

use super::value::Place;
use super::{Act, Analysis};
use crate::model::{At, Node, Program};

/// Each technique, how many instances make a pattern, and how to tell one.
type Technique = (&'static str, usize, fn(&Program, Node) -> bool);

const TECHNIQUES: [Technique; 7] = [
    ("names made of hexadecimal noise", 6, has_noise_name),
    ("names split into pieces", 4, is_split_name),
    (
        "a table of strings that is rotated before use",
        1,
        is_rotation,
    ),
    ("names looked up through a decoder", 12, is_decoded_lookup),
    ("plain words spelt as escapes", 6, is_escaped),
    ("code built from brackets alone", 30, is_bracket_arithmetic),
    ("a name that has no visible letters", 1, has_invisible_name),
];

impl Analysis<'_> {
    pub(super) fn look_for_obfuscation(&mut self, unit: u32) {
        let program = Arc::clone(&self.units[unit as usize].program);
        let mut found: [(usize, At); TECHNIQUES.len()] = Default::default();
        let has_odd_names = (program.variables.iter())
            .any(|&word| program[word].contains("0x") || !program[word].is_ascii());
        for (node, at) in program.nodes() {
            let is_candidate = matches!(node, Node::Index(..) | Node::EscapedText(_))
                || matches!(node, Node::Call(callee, _) if matches!(program[callee], Node::Index(..)))
                || (has_odd_names && matches!(node, Node::Variable(_)));
            if !is_candidate {
                continue;
            }
            for ((_, _, is_instance), (count, first)) in TECHNIQUES.iter().zip(&mut found) {
                if is_instance(&program, node) {
                    *first = if *count == 0 { at } else { *first };
                    *count += 1;
                }
            }
        }
        let caller = self.here;
        for ((name, threshold, _), (count, at)) in TECHNIQUES.into_iter().zip(found) {
            if count >= threshold {
                self.here = Place { unit, at };
                self.note(Act::Obfuscated, name);
            }
        }
        self.here = caller;
    }
}

fn variable_name(program: &Program, node: Node) -> &str {
    match node {
        Node::Variable(variable) => &program[program.variables[variable as usize]],
        _ => "",
    }
}

/// `_0x3fa1`.
fn has_noise_name(program: &Program, node: Node) -> bool {
    let parts = variable_name(program, node).split_once("_0x");
    parts.is_some_and(|(prefix, digits)| {
        prefix.len() <= 3 && digits.len() >= 3 && digits.bytes().all(|it| it.is_ascii_hexdigit())
    })
}

/// `object[table(417)]`.
fn is_decoded_lookup(program: &Program, node: Node) -> bool {
    const LOWEST_OFFSET: i32 = 64;
    matches!(node, Node::Index(_, key)
        if matches!(program[key], Node::Call(callee, arguments)
            if matches!(program[callee], Node::Variable(_))
                && program[arguments].first().is_some_and(|&it| matches!(program[it], Node::Number(LOWEST_OFFSET..)))))
}

/// `object["wri" + "te"]`.
fn is_split_name(program: &Program, node: Node) -> bool {
    matches!(node, Node::Index(_, key) if matches!(program[key], Node::Concat(parts)
            if program[parts].len() > 1 && program[parts].iter().all(|&it| matches!(program[it], Node::Text(_)))))
}

/// `table["push"](table["shift"]())`, which nobody writes with brackets.
fn is_rotation(program: &Program, node: Node) -> bool {
    let is_key = |id, name| matches!(program[id], Node::Index(_, key) if matches!(program[key], Node::Text(word) if &*program[word] == name));
    matches!(node, Node::Call(callee, arguments) if is_key(callee, "push")
        && program[arguments].iter().any(|&it| matches!(program[it], Node::Call(inner, _) if is_key(inner, "shift"))))
}

fn is_escaped(_: &Program, node: Node) -> bool {
    matches!(node, Node::EscapedText(_))
}

/// `(![]+[])[+[]]`.
fn is_bracket_arithmetic(program: &Program, node: Node) -> bool {
    let is_empty_list = |&id| matches!(program[id], Node::List(items) if program[items].is_empty());
    matches!(node, Node::Index(object, _)
        if matches!(program[object], Node::Concat(parts) if program[parts].iter().any(is_empty_list)))
}

/// The Hangul fillers are letters that show as blanks.
fn has_invisible_name(program: &Program, node: Node) -> bool {
    variable_name(program, node).contains(['\u{3164}', '\u{ffa0}', '\u{115f}', '\u{1160}'])
}
