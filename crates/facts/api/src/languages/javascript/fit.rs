//! The few changes of type that are known to matter without a type checker.

use crate::Certainty;

/// The type of an argument that neither this front end nor a compiler will check.
pub(super) const UNCHECKED: &str = "unchecked";

const PRIMITIVES: [&str; 7] = [
    "string",
    "number",
    "boolean",
    "bigint",
    "symbol",
    "null",
    "undefined",
];

/// `argument` is a primitive's name, `Date`, `function` or [`UNCHECKED`].
pub(super) fn retyped(old: &str, new: &str, argument: &str) -> Option<Certainty> {
    let accepted = plain_kinds(new)?;
    if argument == UNCHECKED {
        let is_dropped =
            |kind: &&str| !accepted.contains(kind) && !matches!(*kind, "null" | "undefined");
        return plain_kinds(old)?
            .iter()
            .any(is_dropped)
            .then_some(Certainty::Doubtful);
    }
    let fitted = plain_kinds(old).is_none_or(|kinds| kinds.contains(&argument));
    (fitted && !accepted.contains(&argument)).then_some(Certainty::Certain)
}

/// A result that turns into a promise, or stops being one, changes what its caller holds.
pub(super) fn result_retyped(old: &str, new: &str) -> Option<Certainty> {
    let promised = new.starts_with("Promise<") && new.ends_with('>');
    (promised && (old == "void" || plain_kinds(old).is_some())).then_some(Certainty::Doubtful)
}

/// The members of a union, if each is a kind that needs no definition to be understood.
fn plain_kinds(ty: &str) -> Option<Vec<&str>> {
    let parts = ty.split('|').map(str::trim).filter(|it| !it.is_empty());
    let kinds = parts.map(|part| match part {
        "true" | "false" => Some("boolean"),
        _ if part == "Date" || PRIMITIVES.contains(&part) => Some(part),
        _ if part.starts_with(['"', '\'']) => Some("string"),
        _ => part.parse::<f64>().ok().map(|_| "number"),
    });
    kinds.collect()
}
