//! Atlassian's document format, in which text is only ever text.

use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub enum Block {
    Text(String),
    Link(String),
    Code(String),
}

pub(crate) fn write(blocks: &[Block]) -> Value {
    let nodes = blocks.iter().filter_map(|block| {
        let (Block::Text(text) | Block::Link(text) | Block::Code(text)) = block;
        let mut node = json!({"type": "text", "text": text});
        if let Block::Link(url) = block {
            node["marks"] = json!([{"type": "link", "attrs": {"href": url}}]);
        }
        let kind = if matches!(block, Block::Code(_)) {
            "codeBlock"
        } else {
            "paragraph"
        };
        // A text node may not be empty.
        (!text.is_empty()).then(|| json!({"type": kind, "content": [node]}))
    });
    json!({"type": "doc", "version": 1, "content": nodes.collect::<Value>()})
}

/// With a line for each block.
pub(crate) fn read(document: &Value) -> String {
    let mut text = String::new();
    append(document, &mut text);
    text.trim().to_owned()
}

fn append(node: &Value, text: &mut String) {
    let kind = node["type"].as_str().unwrap_or_default();
    let own = [&node["text"], &node["attrs"]["text"], &node["attrs"]["url"]];
    text.extend(matches!(kind, "listItem" | "taskItem").then_some("- "));
    text.extend(own.into_iter().find_map(Value::as_str));
    for child in node["content"].as_array().into_iter().flatten() {
        append(child, text);
    }
    if matches!(
        kind,
        "paragraph" | "heading" | "codeBlock" | "hardBreak" | "taskItem"
    ) {
        text.push('\n');
    }
}
