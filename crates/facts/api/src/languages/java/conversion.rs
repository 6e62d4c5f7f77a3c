//! Which values suit which types, as far as one jar and a few facts about the JDK can tell.

use crate::Certainty;

pub(super) const OBJECT: &str = "java.lang.Object";
pub(super) const STRING: &str = "java.lang.String";
/// Ends a list of supertypes from which none outside the JDK is missing.
pub(super) const COMPLETE: &str = "!";

/// Each primitive type, its box, and the types that it widens to.
const PRIMITIVES: [(&str, &str, &[&str]); 8] = [
    ("boolean", "java.lang.Boolean", &[]),
    (
        "byte",
        "java.lang.Byte",
        &["short", "int", "long", "float", "double"],
    ),
    (
        "short",
        "java.lang.Short",
        &["int", "long", "float", "double"],
    ),
    (
        "char",
        "java.lang.Character",
        &["int", "long", "float", "double"],
    ),
    ("int", "java.lang.Integer", &["long", "float", "double"]),
    ("long", "java.lang.Long", &["float", "double"]),
    ("float", "java.lang.Float", &["double"]),
    ("double", "java.lang.Double", &[]),
];

/// What a parameter is most often widened from, and to.
const WIDENINGS: [(&str, &[&str]); 4] = [
    (
        STRING,
        &[
            "java.lang.CharSequence",
            "java.lang.Comparable",
            "java.io.Serializable",
        ],
    ),
    (
        "java.util.List",
        &["java.util.Collection", "java.lang.Iterable"],
    ),
    (
        "java.util.Set",
        &["java.util.Collection", "java.lang.Iterable"],
    ),
    ("java.util.Collection", &["java.lang.Iterable"]),
];

/// The qualified name of a type that needs no import and has no subtypes.
pub(super) fn implicit(name: &str) -> Option<&'static str> {
    let boxes = PRIMITIVES.iter().map(|it| it.1);
    let mut types = boxes.chain([STRING]);
    types.find(|it| it.strip_prefix("java.lang.") == Some(name))
}

/// Whether a value suits the type `wanted`, or `None` if it cannot. `given` is the value's type,
/// then its known supertypes, with spaces between them.
pub(super) fn suits(wanted: &str, given: Option<&str>) -> Option<Certainty> {
    if wanted == OBJECT && given != Some("void") {
        return Some(Certainty::Certain);
    }
    let Some(given) = given else {
        return Some(Certainty::Doubtful);
    };
    let ty = given.split(' ').next().unwrap_or(given);
    let primitive = |name| PRIMITIVES.iter().find(|it| it.0 == name || it.1 == name);
    let widens = WIDENINGS
        .iter()
        .any(|it| it.0 == ty && it.1.contains(&wanted))
        || primitive(ty)
            .is_some_and(|it| it.0 == wanted || it.1 == wanted || it.2.contains(&wanted));
    if widens || given.split(' ').any(|it| it == wanted) {
        return Some(Certainty::Certain);
    }
    let is_standard = |name: &str| name.starts_with("java.") || !name.contains('.');
    let is_possible = match (wanted.strip_suffix("[]"), ty.strip_suffix("[]")) {
        (Some(wanted), Some(element)) => suits(wanted, Some(element)).is_some(),
        (Some(_), None) => false,
        _ if ty == "void" || wanted == STRING || primitive(wanted).is_some() => false,
        _ if ty == STRING || ty.ends_with("[]") || primitive(ty).is_some() => {
            wanted.starts_with("java.lang.") || wanted == "java.io.Serializable"
        }
        _ => is_standard(wanted) || !is_standard(ty) && !given.ends_with(COMPLETE),
    };
    is_possible.then_some(Certainty::Doubtful)
}
