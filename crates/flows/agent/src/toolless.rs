//! A model with no tools: it is shown the code, and answers with replacements.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::io;
use std::time::Duration;

use bumpgate_core::{Edit, Files, Location, RepoPath};
use bumpgate_llm::{Prompt, Proxy};
use serde::Deserialize;
use serde_json::json;

use crate::{Assignment, Proposal, Setback, fenced};

const MAX_CODE_BYTES: usize = 48 << 10;
/// Lines shown on each side of a place, and from the top of its file, where the imports are.
const REACH: usize = 60;

/// It has no example, which a small model would copy.
const ANSWER: &str = "## Your answer
Answer with one JSON object and nothing else. Its `edits` is a list of objects with three strings: \
`path` names a file, `find` is text that occurs exactly once in it, or is empty for a new file, and \
`replace` is what takes its place. Its `question` is an empty string, unless the work needs a choice \
that belongs to the project's owners.
";

#[derive(Deserialize)]
struct Reply {
    edits: Vec<Replacement>,
    question: Option<String>,
}

#[derive(Deserialize)]
struct Replacement {
    path: RepoPath,
    find: String,
    replace: String,
}

pub(crate) fn attempt(
    proxy: &Proxy,
    model: &str,
    assignment: Assignment,
    timeout: Duration,
) -> io::Result<Proposal> {
    let files = assignment.checked.head();
    let code = code(files, assignment.places);
    let object = bumpgate_llm::object_schema;
    let text = json!({ "type": "string" });
    let edit = object(json!({ "path": text, "find": text, "replace": text }));
    let prompt = Prompt {
        model,
        text: &format!("{}\n## The code\n{code}\n{ANSWER}", assignment.brief),
        schema: &object(json!({ "edits": { "type": "array", "items": edit }, "question": text })),
        timeout,
    };
    let reply = bumpgate_llm::ask(proxy, prompt)?.map_err(Setback::lasting);
    Ok(match reply.and_then(|it| parse(&it)) {
        Ok(Reply { edits, question }) => Proposal {
            edits: apply(files, edits).map_err(Setback::passing),
            question: question
                .map(|it| format!("{:.300}", it.trim()))
                .filter(|it| !it.is_empty()),
        },
        Err(setback) => setback.into(),
    })
}

fn code(files: &dyn Files, places: &[Location]) -> String {
    let mut centres = BTreeMap::<_, BTreeSet<_>>::new();
    for place in places {
        let line = place.line.unwrap_or(1) as usize;
        centres.entry(&place.file).or_default().extend([0, line]);
    }
    let mut shown = String::new();
    for (path, centres) in centres {
        let content = files.read(path).ok().flatten().unwrap_or_default();
        let content = String::from_utf8_lossy(&content);
        let lines: Vec<_> = (1_usize..).zip(content.lines()).collect();
        let is_near = |number: usize| centres.iter().any(|it| it.abs_diff(number) <= REACH);
        let runs = lines.chunk_by(|left, right| is_near(left.0) == is_near(right.0));
        for run in runs.filter(|run| is_near(run[0].0)) {
            let text: Vec<_> = run.iter().map(|it| it.1).collect();
            let part = fenced(&format!(
                "{path}, from line {}:\n{}",
                run[0].0,
                text.join("\n")
            ));
            if shown.len() + part.len() <= MAX_CODE_BYTES {
                let _ = writeln!(shown, "{part}");
            }
        }
    }
    shown
}

/// A model that is held to no schema may talk around its answer.
fn parse(reply: &str) -> Result<Reply, Setback> {
    bumpgate_llm::json_in(reply).map_err(Setback::passing)
}

fn apply(files: &dyn Files, replacements: Vec<Replacement>) -> Result<Vec<Edit>, String> {
    let mut texts = BTreeMap::new();
    for Replacement {
        path,
        find,
        replace,
    } in replacements
    {
        let text = if let Some(text) = texts.remove(&path) {
            text
        } else {
            let content = files.read(&path).map_err(|error| error.to_string())?;
            let text = String::from_utf8(content.unwrap_or_default());
            text.map_err(|_| format!("{path} is not UTF-8 text"))?
        };
        // The model was shown no carriage return.
        let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let [find, replace] =
            [find, replace].map(|it| it.replace("\r\n", "\n").replace('\n', ending));
        match text.matches(&find).count() {
            1 => texts.insert(path, text.replacen(&find, &replace, 1)),
            count => {
                return Err(format!(
                    "its text to replace occurs {count} times in {path}"
                ));
            }
        };
    }
    let edits = texts
        .into_iter()
        .map(|(path, text)| Edit::write(path, text));
    let is_change = |it: &Edit| files.read(&it.path).ok().flatten() != it.content;
    let edits: Vec<_> = edits.filter(is_change).collect();
    Some(edits)
        .filter(|it| !it.is_empty())
        .ok_or_else(|| "it changed no file".to_owned())
}

#[cfg(test)]
mod tests {
    use bumpgate_core::MemoryFiles;

    use super::*;

    fn applied(path: &str, find: &str) -> Result<String, String> {
        let files = MemoryFiles::new([("a.js", "\u{feff}one\r\ntwo\r\ntwo\r\n")]);
        let edit = json!({ "path": path, "find": find, "replace": "1\n2" });
        let reply = format!("Here:\n```json\n{}\n```", json!({ "edits": [edit] }));
        let mut edits = apply(&files, parse(&reply).map_err(|it| it.reason)?.edits)?;
        Ok(String::from_utf8(edits.remove(0).content.unwrap()).unwrap())
    }

    #[test]
    fn fuzz_replies() {
        let files = MemoryFiles::new([("a.js", "one\r\né\r\n")]);
        let seed = r#"Here: {"edits": [{"path": "a.js", "find": "one\n", "replace": "\u00e9"}]}."#;
        bumpgate_fakes::fuzz::run(1000, [seed], |input| {
            parse(&input.text()).is_ok_and(|it| apply(&files, it.edits).is_ok())
        });
    }

    #[test]
    fn a_replacement_keeps_the_files_form_and_must_name_one_place() {
        assert_eq!(
            applied("a.js", "one\ntwo").unwrap(),
            "\u{feff}1\r\n2\r\ntwo\r\n"
        );
        assert_eq!(applied("new.js", "").unwrap(), "1\n2");
        assert!(applied("a.js", "two").unwrap_err().contains("2 times"));
        assert!(
            applied("../a.js", "one")
                .unwrap_err()
                .contains("not a path inside")
        );
    }
}
