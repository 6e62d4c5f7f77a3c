//! The policy's JSON Schema, derived from the types that parse it.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Value, json};

use super::Policy;

/// In draft 7, which editors of TOML know best.
pub fn policy_schema() -> Value {
    let settings = SchemaSettings::draft07().with(|it| it.inline_subschemas = true);
    let settings = settings.with_transform(RecursiveTransform(for_toml));
    json!(settings.into_generator().into_root_schema_for::<Policy>())
}

/// Drops what speaks of Rust's types, and the `null` of each `Option`, which TOML lacks.
fn for_toml(schema: &mut Schema) {
    let Some(keywords) = schema.as_object_mut() else {
        return;
    };
    let forms = keywords.get("anyOf").and_then(Value::as_array);
    if let Some([Value::Object(some), none]) = forms.cloned().as_deref()
        && none["type"] == "null"
    {
        keywords.shift_remove("anyOf");
        for (keyword, value) in some {
            keywords.entry(keyword).or_insert_with(|| value.clone());
        }
    }
    keywords.retain(|keyword, value| {
        match (keyword.as_str(), &mut *value) {
            ("format", _) | ("default", Value::Null) => return false,
            ("default", Value::Array(items)) => return !items.is_empty(),
            ("type", Value::Array(types)) => *value = types[0].take(),
            ("enum", Value::Array(words)) => words.retain(|it| !it.is_null()),
            ("description", Value::String(text)) => *text = text.replace('\n', " "),
            _ => {}
        }
        true
    });
}
