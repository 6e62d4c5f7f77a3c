//! What a repository's GitHub workflows run on a pull request.

use std::collections::BTreeMap;

use bumpgate_core::{Files, RepoPath};
use bumpgate_lockfiles::read_text;
use bumpgate_lockfiles::syntax::{Node, yaml};
use regex::regex;

use super::ci::{Job, Shell, Step, Work, scalar};
use super::expression::Context;

/// GitHub's own limit.
const MAX_COMBINATIONS: usize = 256;
const MAX_NESTING: usize = 4;

type Combination = Vec<(String, String)>;

pub(super) fn jobs(files: &dyn Files, unread: &mut Vec<String>) -> Vec<Job> {
    let folder = RepoPath::root().child(".github/workflows");
    let mut by_event = [Vec::new(), Vec::new()];
    for path in files
        .paths()
        .iter()
        .filter(|it| it.parent() == folder && yaml::is_named(it))
    {
        let text = read_text(files, path).ok().flatten().unwrap_or_default();
        let workflow = match yaml::parse(path, &text) {
            Ok(workflow) => workflow,
            Err(problem) => {
                unread.push(problem.to_string());
                continue;
            }
        };
        let events = [("pull_request", 0), ("merge_group", 0), ("push", 1)];
        if let Some((_, rank)) = events.into_iter().find(|it| runs_on(&workflow["on"], it.0)) {
            let name = workflow["name"].as_str().unwrap_or(path.as_str());
            let mut reader = Reader {
                files,
                jobs: &mut by_event[rank],
                depth: 0,
            };
            reader.workflow(&workflow, name, &Context::of_pull_request());
        }
    }
    by_event.into_iter().flatten().collect()
}

/// Whether the event starts a workflow for a branch with an update on it.
fn runs_on(on: &Node, event: &str) -> bool {
    let filter = &on[event];
    let is_named =
        on.as_str() == Some(event) || on.strings().any(|it| it == event) || on.get(event).is_some();
    let is_for_any_branch = match filter.get("branches") {
        Some(branches) => branches
            .strings()
            .chain(branches.as_str())
            .any(|it| it.contains('*')),
        None => filter.get("tags").is_none(),
    };
    let mut types = filter["types"]
        .strings()
        .chain(filter["types"].as_str())
        .peekable();
    let is_for_commits =
        types.peek().is_none() || types.any(|it| matches!(it, "synchronize" | "checks_requested"));
    is_named && is_for_commits && (event != "push" || is_for_any_branch)
}

struct Reader<'a> {
    files: &'a dyn Files,
    jobs: &'a mut Vec<Job>,
    /// How many calls of a local workflow or action led here.
    depth: usize,
}

/// What a step inherits.
#[derive(Clone)]
struct Scope {
    context: Context,
    env: BTreeMap<String, Result<String, String>>,
    directory: String,
    shell: String,
}

impl Scope {
    /// Adds the `env` and `defaults` of a workflow, a job or a step.
    fn within(&self, node: &Node) -> Self {
        let mut scope = self.clone();
        for (name, value) in node["env"].entries() {
            let value = self.context.fill(&scalar(value));
            if let Ok(value) = &value {
                scope.context.0.insert(format!("env.{name}"), value.clone());
            }
            scope.env.insert(name.to_owned(), value);
        }
        for table in [&node["defaults"]["run"], node] {
            for (key, field) in [
                ("working-directory", &mut scope.directory),
                ("shell", &mut scope.shell),
            ] {
                if let Some(value) = table[key].as_str() {
                    value.clone_into(field);
                }
            }
        }
        scope
    }

    /// Whether a job or step must pass. `None` when only a run would tell.
    fn requires(&self, node: &Node) -> Option<bool> {
        let condition = |key, default| {
            node.get(key)
                .map_or(Some(default), |it| self.context.holds(&scalar(it)))
        };
        match (condition("if", true), condition("continue-on-error", false)) {
            (Some(false), _) | (_, Some(true)) => Some(false),
            (runs, may_fail) => runs.and(may_fail).map(|_| true),
        }
    }
}

impl Reader<'_> {
    fn workflow(&mut self, workflow: &Node, name: &str, context: &Context) {
        for (id, job) in workflow["jobs"].entries() {
            let matrix = &job["strategy"]["matrix"];
            for combination in combinations(matrix) {
                let mut context = context.clone();
                context.0.extend(
                    combination
                        .iter()
                        .map(|(key, value)| (format!("matrix.{key}"), value.clone())),
                );
                let title = match job["name"].as_str() {
                    Some(title) if title.contains("${{") => {
                        context.fill(title).unwrap_or(id.to_owned())
                    }
                    title if combination.is_empty() => title.unwrap_or(id).to_owned(),
                    title => {
                        let values: Vec<_> = combination.iter().map(|it| &*it.1).collect();
                        format!("{} ({})", title.unwrap_or(id), values.join(", "))
                    }
                };
                let scope = Scope {
                    context,
                    env: BTreeMap::new(),
                    directory: String::new(),
                    shell: String::new(),
                };
                self.job(
                    job,
                    id,
                    &format!("{name} / {title}"),
                    &scope.within(workflow).within(job),
                );
            }
        }
    }

    fn job(&mut self, job: &Node, id: &str, title: &str, scope: &Scope) {
        let runner = scalar(&job["runs-on"]);
        let runner = scope.context.fill(&runner).unwrap_or(runner);
        // A job's condition mostly keeps forks out, or skips a change to the docs alone.
        if regex!("(?i)windows|macos").is_match(&runner)
            || scope.requires(job) == Some(false)
            || job.get("environment").is_some()
        {
            return;
        }
        let work = if let Some(uses) = job["uses"].as_str() {
            let called = self.local(uses, &[""], |reader, workflow| {
                let inputs = &workflow["on"]["workflow_call"]["inputs"];
                reader.workflow(
                    workflow,
                    title,
                    &with_inputs(inputs, &job["with"], &scope.context),
                );
            });
            if called {
                return;
            }
            Work::Steps(vec![Step::left_out(
                uses,
                "it is a workflow of another repository",
            )])
        } else if let Some(reason) = job["steps"].items().iter().find_map(ties_to_ci) {
            Work::LeftOut(reason)
        } else if job["services"].entries().next().is_some() {
            Work::NeedsServices
        } else {
            let mut steps = Vec::new();
            self.steps(&job["steps"], scope, &mut steps);
            Work::of(steps)
        };
        self.jobs.push(Job {
            id: id.to_owned(),
            title: title.to_owned(),
            work,
        });
    }

    fn steps(&mut self, list: &Node, outer: &Scope, steps: &mut Vec<Step>) {
        for step in list.items() {
            let scope = outer.within(step);
            let required = scope.requires(step);
            if required == Some(false) {
                continue;
            }
            if let Some(uses) = step["uses"].as_str() {
                let mut is_composite = false;
                self.local(uses, &["action.yml", "action.yaml"], |reader, action| {
                    is_composite = required.is_some() && action["runs"]["steps"].is_list();
                    let context = with_inputs(&action["inputs"], &step["with"], &scope.context);
                    let scope = Scope {
                        context,
                        directory: String::new(),
                        ..scope.clone()
                    };
                    if is_composite {
                        reader.steps(&action["runs"]["steps"], &scope, steps);
                    }
                });
                steps.extend((!is_composite).then(|| Step::action(uses)).flatten());
                steps.extend(installer(uses, &step["with"]));
            } else if let Some(script) = step["run"].as_str() {
                let name = step["name"]
                    .as_str()
                    .and_then(|it| scope.context.fill(it).ok());
                let run = match required {
                    Some(_) => run_step(step, script, &scope),
                    None => Err("only a run can tell whether it is required".to_owned()),
                };
                let run = run.unwrap_or_else(|reason| Step::left_out(script, &reason));
                steps.push(Step { name, ..run });
            }
        }
    }

    /// Visits the file that `uses` names, if it is in this repository.
    fn local(&mut self, uses: &str, names: &[&str], visit: impl FnOnce(&mut Self, &Node)) -> bool {
        let place = uses
            .strip_prefix("./")
            .and_then(RepoPath::new)
            .filter(|_| self.depth < MAX_NESTING);
        let mut paths = names.iter().filter_map(|name| place.as_ref()?.join(name));
        let Some(path) = paths.find(|it| self.files.contains(it)) else {
            return false;
        };
        let text = read_text(self.files, &path)
            .ok()
            .flatten()
            .unwrap_or_default();
        let Ok(root) = yaml::parse(&path, &text) else {
            return false;
        };
        self.depth += 1;
        visit(self, &root);
        self.depth -= 1;
        true
    }
}

/// An action that installs the programs which an input names, or else its own ref.
fn installer(uses: &str, with: &Node) -> Option<Step> {
    let (_, reference) = uses.split_once('@').filter(|it| it.0.contains("install"))?;
    let named = with["tool"].as_str().or(with["crate"].as_str());
    let tools = named.unwrap_or(reference).split([',', ' ', '\n']);
    let tools = tools.filter_map(|it| it.split('@').next());
    Some(Step::installing(tools.map(str::to_owned).collect()))
}

/// Why a job with this step works on something other than a checkout of the project.
fn ties_to_ci(step: &Node) -> Option<&'static str> {
    let (uses, with) = (step["uses"].as_str()?, &step["with"]);
    if uses.starts_with("./") && !uses.starts_with("./.github/") {
        Some("the job tries the repository's own action")
    } else if uses.contains("download-artifact") {
        Some("the job works on another's results")
    } else {
        let elsewhere = with.get("path").or(with.get("repository"));
        (uses.contains("/checkout@") && elsewhere.is_some())
            .then_some("the job has a checkout of its own")
    }
}

/// The error says why it cannot run outside CI.
fn run_step(step: &Node, script: &str, scope: &Scope) -> Result<Step, String> {
    let needs = |expression: &String| format!("it needs `{expression}`");
    let fill = |text| scope.context.fill(text).map_err(|it| needs(&it));
    let script = fill(script)?;
    let mut env = BTreeMap::new();
    for (name, value) in &scope.env {
        match value {
            Ok(value) => drop(env.insert(name.clone(), value.clone())),
            // What a whole job is given, most of its steps do without.
            Err(unknown)
                if script.contains(name)
                    || (step["env"].get(name).is_some() && !unknown.starts_with("matrix.")) =>
            {
                return Err(needs(unknown));
            }
            Err(_) => {}
        }
    }
    let shell = match &*fill(&scope.shell)? {
        "" | "sh" => Shell::StopsAtErrors,
        "bash" => Shell::Pipefail,
        other => return Err(format!("its shell is `{other}`")),
    };
    let directory =
        RepoPath::new(&fill(&scope.directory)?).ok_or("it runs outside the repository")?;
    Ok(Step {
        name: None,
        script,
        shell,
        directory,
        env,
        obstacle: None,
        tools: Vec::new(),
    })
}

fn with_inputs(declared: &Node, given: &Node, caller: &Context) -> Context {
    let mut context = caller.clone();
    context.0.retain(|name, _| !name.starts_with("inputs."));
    for (name, input) in declared.entries() {
        if let Ok(value) = caller.fill(&scalar(given.get(name).unwrap_or(&input["default"]))) {
            context.0.insert(format!("inputs.{name}"), value);
        }
    }
    context
}

fn flatten(key: &str, node: &Node) -> Combination {
    if !node.is_table() {
        return vec![(key.to_owned(), scalar(node))];
    }
    let name = |inner| {
        if key.is_empty() {
            str::to_owned(inner)
        } else {
            format!("{key}.{inner}")
        }
    };
    node.entries()
        .flat_map(|(inner, node)| flatten(&name(inner), node))
        .collect()
}

/// One empty combination where there is no matrix. The key `*` marks one that a run computes.
fn combinations(matrix: &Node) -> Vec<Combination> {
    if matrix.as_str().is_some() || matrix.entries().any(|it| !it.1.is_list()) {
        return vec![vec![("*".to_owned(), "…".to_owned())]];
    }
    let mut all = vec![Combination::new()];
    for (key, values) in matrix
        .entries()
        .filter(|it| !matches!(it.0, "include" | "exclude"))
    {
        let product = all.iter().flat_map(|it| {
            values
                .items()
                .iter()
                .map(|value| [it.clone(), flatten(key, value)].concat())
        });
        all = product.take(MAX_COMBINATIONS).collect();
    }
    let listed = |key| matrix[key].items().iter().map(|it| flatten("", it));
    all.retain(|it| {
        !listed("exclude").any(|excluded| excluded.iter().all(|pair| it.contains(pair)))
    });
    let originals: Vec<_> = all.iter().filter(|it| !it.is_empty()).cloned().collect();
    if originals.is_empty() && listed("include").next().is_some() {
        all.clear();
    }
    for extra in listed("include") {
        let mut is_placed = false;
        for (combination, original) in all.iter_mut().zip(&originals) {
            if original
                .iter()
                .all(|(key, value)| extra.iter().all(|it| it.0 != *key || it.1 == *value))
            {
                let added = extra.iter().filter(|it| !original.contains(it));
                combination.extend(added.cloned());
                is_placed = true;
            }
        }
        all.extend((!is_placed).then_some(extra));
    }
    all
}
