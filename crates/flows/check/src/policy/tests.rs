use std::collections::BTreeSet;

use bumpgate_core::MemoryFiles;
use serde_json::{Value, json};

use super::*;

const EVERY_KEY: &str = include_str!("every_key.toml");

/// Rules that tie one value to another, which the schema does not state.
const BEYOND_THE_SCHEMA: [&str; 2] = ["which is no area", "needs [proof.provers]"];

fn read(bytes: impl Into<Vec<u8>>) -> Result<Policy, String> {
    let files = MemoryFiles::new([(POLICY_FILE, bytes)]);
    Policy::read(&files, "main").map_err(|it| it.to_string())
}

/// As an editor hands it to a validator, with dates as text.
fn as_json(value: &toml::Value) -> Value {
    match value {
        toml::Value::Datetime(date) => date.to_string().into(),
        toml::Value::Array(items) => items.iter().map(as_json).collect(),
        toml::Value::Table(table) => table.iter().map(|it| (it.0, as_json(it.1))).collect(),
        plain => json!(plain),
    }
}

fn every_key() -> Value {
    as_json(&toml::from_str(EVERY_KEY).unwrap())
}

/// The value with one edit each: a part of it replaced or removed, or a key added.
fn edits(value: &Value) -> Vec<Value> {
    let mut edits = Vec::new();
    match value {
        Value::Object(table) => {
            let with = |key: &str, new| {
                let mut table = table.clone();
                table.insert(key.to_owned(), new);
                Value::Object(table)
            };
            edits.push(with("unknown", json!("a word")));
            for (key, old) in table {
                edits.extend(self::edits(old).into_iter().map(|new| with(key, new)));
                let others = table.iter().filter(|it| it.0 != key);
                edits.push(others.map(|it| (it.0, it.1.clone())).collect());
            }
        }
        Value::Array(items) => {
            edits.extend(items.iter().flat_map(self::edits).map(|it| json!([it])));
        }
        _ => edits.extend([json!(0), json!(-1), json!(70_000), json!(""), json!({})]),
    }
    edits.extend([json!(true), json!("a word")]);
    edits
}

#[test]
fn the_schema_and_the_parser_agree() {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler
        .add_resource("policy.json", policy_schema())
        .unwrap();
    let schema = compiler.compile("policy.json", &mut schemas).unwrap();
    let whole = every_key();
    schemas.validate(&whole, schema).unwrap();
    read(EVERY_KEY).unwrap();

    let (mut good, mut bad) = (0, 0);
    let sections = whole.as_object().unwrap().iter();
    let policies = sections.flat_map(|(name, section)| edits(&json!({ name: section })));
    for policy in policies.filter(Value::is_object) {
        let text = toml::to_string(&policy).unwrap();
        match (read(text.as_str()), schemas.validate(&policy, schema)) {
            (Ok(_), Ok(())) => good += 1,
            (Err(_), Err(_)) => bad += 1,
            (Ok(_), Err(error)) => panic!("only the schema refuses\n{text}\n{error}"),
            (Err(error), Ok(())) => assert!(
                BEYOND_THE_SCHEMA.iter().any(|it| error.contains(it)),
                "only the parser refuses\n{text}\n{error}"
            ),
        }
    }
    assert!(good > 100 && bad > 100, "{good} good and {bad} bad");
}

#[test]
fn the_sample_has_every_key_of_the_schema() {
    /// Each object in it, at any depth.
    fn tables(value: &Value) -> Vec<&serde_json::Map<String, Value>> {
        let inner = value.as_object().into_iter().flat_map(|it| it.values());
        let inner = inner.chain(value.as_array().into_iter().flatten());
        inner.flat_map(tables).chain(value.as_object()).collect()
    }
    let (schema, sample) = (policy_schema(), every_key());
    let used: BTreeSet<_> = tables(&sample)
        .into_iter()
        .flat_map(|it| it.keys())
        .collect();
    for table in tables(&schema) {
        let known = table.get("properties").and_then(Value::as_object);
        for (key, _) in known.into_iter().flatten() {
            assert!(used.contains(key), "every_key.toml lacks `{key}`");
        }
    }
}

#[test]
fn a_command_of_several_lines_reads_the_same_with_a_bom_and_crlf() {
    let policy = read("\u{feff}[checks]\r\ntest = '''\r\nmake \\\r\n  test\r\n'''\r\n").unwrap();
    assert_eq!(policy.check_commands()[0].1, "make \\\n  test\n");
}

#[test]
fn a_pattern_that_would_silently_protect_nothing_is_refused() {
    for (pattern, expected) in [
        (&b"donn\xe9es/**"[..], "not UTF-8"),
        (br"infra\**", "backslash"),
        (br"infra\live", "backslash"),
    ] {
        let text = [
            &b"[[protected]]\nrisk = 'high'\npaths = ['"[..],
            pattern,
            b"']",
        ];
        let error = read(text.concat()).unwrap_err();
        assert!(error.contains(":3") && error.contains(expected), "{error}");
    }
}
