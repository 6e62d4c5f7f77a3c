//! Types as text, and the few cases in which text shows that a value does not fit.

use tree_sitter::Node;

use super::syntax::{declared, text};

/// The types of the constants `"a"`, `1` and `true`, which fit any type of their class.
pub(super) const TEXT: &str = "untyped string";
pub(super) const NUMBER: &str = "untyped number";
pub(super) const TRUTH: &str = "untyped bool";

const NUMBERS: &str = "byte complex64 complex128 float32 float64 int int8 int16 int32 int64 rune \
    uint uint8 uint16 uint32 uint64 uintptr";

/// The class of a predeclared type that is not an interface.
pub(super) fn class(ty: &str) -> Option<&'static str> {
    match ty {
        "string" => Some(TEXT),
        "bool" => Some(TRUTH),
        _ => NUMBERS.split(' ').any(|it| it == ty).then_some(NUMBER),
    }
}

/// A type on one line. That of a function keeps only the number of its parameters, and its results.
pub(super) fn spell(ty: Node<'_>, source: &str) -> String {
    if !matches!(ty.kind(), "function_type" | "func_literal") {
        return text(ty, source)
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
    }
    let blanks = vec!["_"; declared(ty, "parameters").len()].join(", ");
    let spelled = format!("func({blanks}) {}", spell_results(ty, source));
    spelled.trim_end_matches(" ()").to_owned()
}

/// `()`, `T` or `(T, error)`.
pub(super) fn spell_results(function: Node<'_>, source: &str) -> String {
    let results = declared(function, "result").into_iter();
    match &results.map(|(_, ty)| spell(ty, source)).collect::<Vec<_>>()[..] {
        [only] => only.clone(),
        all => format!("({})", all.join(", ")),
    }
}

/// The types in what [`spell_results`] wrote.
pub(super) fn results(text: &str) -> Vec<&str> {
    let list = text.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
    let mut depth = 0_i32;
    let parts = list.unwrap_or(text).split(|mark| {
        depth += i32::from("([{".contains(mark)) - i32::from(")]}".contains(mark));
        mark == ',' && depth == 0
    });
    parts.map(str::trim).filter(|it| !it.is_empty()).collect()
}

/// False only when no value of the type `given` can be passed as `wanted`. A named type may be
/// anything.
pub(super) fn may_take(wanted: &str, given: &str) -> bool {
    if let (Some(wanted), Some(given)) = (function(wanted), function(given)) {
        let differ = |(a, b): (&&str, &&str)| class(a).and(class(b)).is_some() && !is_same(a, b);
        return wanted.0 == given.0
            && wanted.1.len() == given.1.len()
            && !wanted.1.iter().zip(&given.1).any(differ);
    }
    match class(wanted) {
        Some(class) => given == class || is_same(wanted, given),
        None => !["*", "[", "map[", "func(", "chan ", "<-"]
            .iter()
            .any(|it| wanted.starts_with(it)),
    }
}

fn function(ty: &str) -> Option<(&str, Vec<&str>)> {
    let (blanks, rest) = ty.strip_prefix("func(")?.split_once(')')?;
    Some((blanks, results(rest.trim_start())))
}

fn is_same(left: &str, right: &str) -> bool {
    let plain = |it| match it {
        "byte" => "uint8",
        "rune" => "int32",
        other => other,
    };
    plain(left) == plain(right)
}
