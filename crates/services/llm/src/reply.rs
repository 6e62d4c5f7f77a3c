//! Asking for JSON, and reading it.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// The schema of an object with exactly these properties, as strict endpoints require.
pub fn object_schema(properties: Value) -> Value {
    let names = properties.as_object().into_iter().flat_map(|it| it.keys());
    let names: Vec<_> = names.collect();
    let mut schema = json!({ "type": "object", "required": names, "additionalProperties": false });
    schema["properties"] = properties;
    schema
}

/// The first object in a reply, whatever words or fence the model put around it.
pub fn json_in<T: DeserializeOwned>(reply: &str) -> Result<T, String> {
    let json = &reply[reply.find('{').unwrap_or(0)..];
    let read = T::deserialize(&mut serde_json::Deserializer::from_str(json));
    read.map_err(|error| format!("its reply is not the JSON asked for: {error}"))
}
