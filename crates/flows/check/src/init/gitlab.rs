//! What a repository's GitLab pipeline runs on a merge request.

use std::collections::BTreeMap;

use bumpgate_core::{Files, RepoPath};
use bumpgate_lockfiles::read_text;
use bumpgate_lockfiles::syntax::{Node, Value, yaml};
use regex::regex;

use super::ci::{Job, Shell, Step, Work, scalar};
use super::expression::Context;

const MAX_FILES: usize = 150;
const MAX_NESTING: usize = 11;
const KEYWORDS: [&str; 6] = [
    "default",
    "include",
    "stages",
    "variables",
    "workflow",
    "pages",
];

pub(super) fn jobs(files: &dyn Files, unread: &mut Vec<String>) -> Vec<Job> {
    let mut texts = Vec::new();
    let mut pending = vec![RepoPath::root().child(".gitlab-ci.yml")];
    while let Some(path) = pending.pop().filter(|_| texts.len() < MAX_FILES) {
        let is_new = texts.iter().all(|it: &(_, _)| it.0 != path);
        let Some(text) = read_text(files, &path).ok().flatten().filter(|_| is_new) else {
            continue;
        };
        match yaml::parse(&path, &text) {
            Ok(root) => {
                for include in one_or_many(&root["include"]) {
                    match include
                        .get("local")
                        .unwrap_or(include)
                        .as_str()
                        .filter(|it| !it.contains("://"))
                    {
                        Some(name) => pending.extend(RepoPath::new(name.trim_start_matches('/'))),
                        None => unread.push(format!(
                            "{path}:{} includes a file from elsewhere",
                            include.line
                        )),
                    }
                }
            }
            Err(problem) => unread.push(problem.to_string()),
        }
        texts.push((path, text));
    }
    // What a file includes gives way to the file itself.
    let roots = texts
        .iter()
        .rev()
        .filter_map(|(path, text)| yaml::parse(path, text).ok());
    let pipeline = Pipeline(roots.fold(Node::default(), merged));
    let names = pipeline.0.entries().map(|it| it.0);
    let names = names.filter(|name| !name.starts_with('.') && !KEYWORDS.contains(name));
    names.filter_map(|name| pipeline.job(name)).collect()
}

fn one_or_many<'n, 'a>(node: &'n Node<'a>) -> &'n [Node<'a>] {
    match &node.value {
        Value::Null => &[],
        Value::List(items) => items,
        _ => std::slice::from_ref(node),
    }
}

/// Tables merge key by key. Anything else is replaced.
fn merged<'a>(below: Node<'a>, above: Node<'a>) -> Node<'a> {
    let value = match (below.value, above.value) {
        (Value::Table(mut entries), Value::Table(more)) => {
            for (key, node) in more {
                match entries.iter_mut().find(|it| it.0 == key) {
                    Some(entry) => entry.1 = merged(std::mem::take(&mut entry.1), node),
                    None => entries.push((key, node)),
                }
            }
            Value::Table(entries)
        }
        (_, value) => value,
    };
    Node {
        line: above.line,
        value,
    }
}

struct Pipeline<'a>(Node<'a>);

impl<'a> Pipeline<'a> {
    /// `budget` bounds a cycle of `extends`.
    fn extended(&self, name: &str, budget: &mut usize) -> Node<'a> {
        let mut job = Node::default();
        for parent in one_or_many(&self.0[name]["extends"])
            .iter()
            .filter_map(Node::as_str)
        {
            if let Some(left) = budget.checked_sub(1) {
                *budget = left;
                job = merged(job, self.extended(parent, budget));
            }
        }
        merged(job, self.0[name].clone())
    }

    /// The items of a list, with nested lists and each `!reference` spelled out.
    fn items<'n>(&'n self, node: &'n Node<'a>, depth: usize) -> Vec<&'n Node<'a>> {
        let referred = node.strings().fold(&self.0, |node, key| &node[key]);
        match &node.value {
            Value::Null => Vec::new(),
            Value::List(_) if depth == MAX_NESTING => Vec::new(),
            Value::List(_) if node.strings().count() > 1 && !referred.is_null() => {
                self.items(referred, depth + 1)
            }
            Value::List(items) => items
                .iter()
                .flat_map(|it| self.items(it, depth + 1))
                .collect(),
            _ => vec![node],
        }
    }

    fn job(&self, name: &str) -> Option<Job> {
        let job = self.extended(name, &mut { 64 });
        let setting = |key| {
            job.get(key)
                .or(self.0["default"].get(key))
                .unwrap_or(&self.0[key])
        };
        if job["script"].is_null()
            || job.get("environment").or(job.get("release")).is_some()
            || !self.is_required(&job)
        {
            return None;
        }
        let variables = self.0["variables"]
            .entries()
            .chain(job["variables"].entries());
        let variables = variables
            .map(|(name, node)| (name.to_owned(), scalar(node.get("value").unwrap_or(node))));
        // These configure the runner, or lead to its own directories.
        let is_plain =
            |(name, value): &(String, String)| !name.starts_with("GIT_") && !value.contains('$');
        let env: BTreeMap<_, _> = variables.filter(is_plain).collect();
        let lines = ["before_script", "script"]
            .into_iter()
            .flat_map(|key| self.items(setting(key), 0));
        let script = lines.map(scalar).collect::<Vec<_>>().join("\n");
        let step = |values: Vec<(String, String)>| Step {
            name: Some(name.to_owned()),
            script: script.clone(),
            shell: Shell::Pipefail,
            directory: RepoPath::root(),
            env: env.clone().into_iter().chain(values).collect(),
            obstacle: None,
            tools: Vec::new(),
        };
        let work = if self.items(setting("services"), 0).is_empty() {
            Work::of(
                combinations(&job["parallel"]["matrix"], &script)
                    .into_iter()
                    .map(step)
                    .collect(),
            )
        } else {
            Work::NeedsServices
        };
        Some(Job {
            id: name.to_owned(),
            title: name.to_owned(),
            work,
        })
    }

    /// A rule whose condition only a run could tell counts as met, unless it turns the job off.
    fn is_required(&self, job: &Node<'a>) -> bool {
        let must_pass = |node: &Node| {
            scalar(&node["allow_failure"]) != "true"
                && !matches!(
                    node["when"].as_str(),
                    Some("never" | "manual" | "on_failure")
                )
        };
        let refs = |key| {
            one_or_many(job[key].get("refs").unwrap_or(&job[key]))
                .iter()
                .filter_map(Node::as_str)
        };
        let is_request = |it: &str| matches!(it, "merge_requests" | "branches" | "pushes");
        if !must_pass(job) || (refs("only").next().is_some() && !refs("only").any(is_request)) {
            return false;
        }
        let rules = self.items(&job["rules"], 0);
        let mut matching = rules.iter().filter(|rule| {
            let holds = rule["if"].as_str().map_or(Some(true), holds);
            holds.unwrap_or_else(|| must_pass(rule))
        });
        rules.is_empty() || matching.next().is_some_and(|rule| must_pass(rule))
    }
}

/// But for their variables and quotes, these conditions read like GitHub's.
fn holds(condition: &str) -> Option<bool> {
    let known = [
        ("CI_PIPELINE_SOURCE", "merge_request_event"),
        ("CI_MERGE_REQUEST_IID", "1"),
        ("CI_COMMIT_BRANCH", "an-update"),
        ("CI_COMMIT_REF_NAME", "an-update"),
        ("CI_DEFAULT_BRANCH", "main"),
        ("CI_COMMIT_TAG", ""),
    ];
    let context = Context(
        known
            .map(|(name, value)| (name.into(), value.into()))
            .into(),
    );
    context.holds(&condition.replace('"', "'").replace('$', ""))
}

/// Only the variables that the script reads tell its runs apart.
fn combinations(matrix: &Node, script: &str) -> Vec<Vec<(String, String)>> {
    const MAX_COMBINATIONS: usize = 200;
    let is_read = |name: &str| {
        regex!(r"\$\{?(\w+)")
            .captures_iter(script)
            .any(|it| it[1] == *name)
    };
    let mut all = Vec::new();
    for entry in matrix.items() {
        let mut product = vec![Vec::new()];
        for (name, values) in entry.entries().filter(|it| is_read(it.0)) {
            let pairs = product.iter().flat_map(|it| {
                one_or_many(values)
                    .iter()
                    .map(|value| [&it[..], &[(name.to_owned(), scalar(value))]].concat())
            });
            product = pairs.take(MAX_COMBINATIONS).collect();
        }
        all.append(&mut product);
    }
    if all.is_empty() {
        vec![Vec::new()]
    } else {
        all
    }
}
