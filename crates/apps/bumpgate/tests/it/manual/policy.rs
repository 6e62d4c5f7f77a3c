//! `docs/policy-keys.md`, from the policy's schema.

use serde_json::Value;

use super::{link, notice, row, table};

pub(super) fn page(schema: &Value) -> String {
    let mut page = notice("the doc comments of the types that parse the policy");
    page += "# The policy's keys\n\n\
             Every key of `bumpgate.toml`. [The policy](policy.md) has examples, and says how they work together.\n\
             `NAME` stands for a name of your choice.\n";
    page += &keys(schema, "");
    page
}

/// The keys of the table at `path`, then a section for each table within it.
fn keys(schema: &Value, path: &str) -> String {
    let (mut rows, mut sections) = (String::new(), String::new());
    for (key, value) in schema["properties"].as_object().unwrap() {
        let is_required = list(&schema["required"]).iter().any(|it| it == key);
        let default = match &value["default"] {
            _ if is_required => "required".to_owned(),
            Value::Null => String::new(),
            default => format!("`{default}`"),
        };
        let meaning = value["description"].as_str();
        let meaning = meaning.unwrap_or_else(|| panic!("{path}{key} needs a doc comment"));
        let place = Place {
            path: format!("{path}{key}"),
            is_in_list: false,
            meaning,
        };
        let kind = place.kind(value, &mut sections);
        rows += &row(&[&format!("`{key}`"), &kind, &default, meaning]);
    }
    table(&["key", "type", "default", "meaning"], &rows) + &sections
}

#[derive(Clone)]
struct Place<'a> {
    path: String,
    is_in_list: bool,
    meaning: &'a str,
}

impl Place<'_> {
    /// The type in words. A table with keys of its own is a link, and is added to `sections`.
    fn kind(&self, schema: &Value, sections: &mut String) -> String {
        if let Some(forms) = schema["anyOf"].as_array() {
            let forms: Vec<_> = forms.iter().map(|it| self.kind(it, sections)).collect();
            return forms.join(" or ");
        }
        let mut inner = self.clone();
        match (schema["title"].as_str(), schema["type"].as_str().unwrap()) {
            (Some("rule"), _) => "[rule](rules.md)".to_owned(),
            (Some(noun), _) => noun.to_owned(),
            (_, "string") if schema["enum"].is_array() => words(&schema["enum"]),
            (_, "integer") => match &schema["maximum"] {
                Value::Null => format!("integer from {}", schema["minimum"]),
                maximum => format!("integer from {} to {maximum}", schema["minimum"]),
            },
            (_, "array") => {
                inner.is_in_list = true;
                format!("list of {}", inner.kind(&schema["items"], sections))
            }
            (_, "object") if schema["properties"].is_object() => self.section(schema, sections),
            (_, "object") => {
                inner.path += ".NAME";
                let values = inner.kind(&schema["additionalProperties"], sections);
                match &schema["propertyNames"]["enum"] {
                    Value::Null => format!("by name: {values}"),
                    names => format!("by {}: {values}", words(names)),
                }
            }
            (_, plain) => plain.to_owned(),
        }
    }

    fn section(&self, schema: &Value, sections: &mut String) -> String {
        let heading = if self.is_in_list {
            format!("`[[{}]]`", self.path)
        } else {
            format!("`[{}]`", self.path)
        };
        sections.extend(["\n## ", &heading, "\n"]);
        if let Some(remark) = schema["description"]
            .as_str()
            .filter(|it| *it != self.meaning)
        {
            sections.extend(["\n", remark, "\n"]);
        }
        *sections += &keys(schema, &format!("{}.", self.path));
        link("table", &heading)
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn words(values: &Value) -> String {
    let words = list(values).iter().filter_map(Value::as_str);
    let words: Vec<_> = words.map(|it| format!("`{it}`")).collect();
    let (last, others) = words.split_last().unwrap();
    format!("{} or {last}", others.join(", "))
}
