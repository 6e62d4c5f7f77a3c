//! What a workflow or an action `uses`, and the images that it runs in.

use bumpgate_core::{Files, RepoPath};

use super::{git_ref, image};
use crate::syntax::{Node, yaml};
use crate::{Format, Lockfile, Package, Problem, Source};

pub(crate) static FORMAT: Format = Format {
    name: "workflow",
    claims: |path| is_workflow(path) || matches!(path.file_name(), "action.yml" | "action.yaml"),
    may_own: |_, _| false,
    read,
};

fn is_workflow(path: &RepoPath) -> bool {
    yaml::is_named(path) && {
        let directory = path.parent();
        directory.file_name() == "workflows"
            && matches!(
                directory.parent().file_name(),
                ".github" | ".gitea" | ".forgejo"
            )
    }
}

fn read(_: &dyn Files, path: &RepoPath, text: &str) -> Result<Lockfile, Problem> {
    let root = yaml::parse(path, text)?;
    // A workflow is often turned off by making all of it a comment.
    let is_off = root.is_null() && text.contains('#');
    let (kind, body) = if is_workflow(path) {
        ("workflow", "jobs")
    } else {
        ("action", "runs")
    };
    if !root[body].is_table() && !is_off && (is_workflow(path) || !is_another_tools(&root)) {
        let reason = format!("the {kind} has no `{body}`");
        return Err(Problem::damaged(path, root[body].line, reason));
    }
    let mut lockfile = Lockfile::new(&FORMAT, path);
    let lines: Vec<_> = text.lines().collect();
    for job in root["jobs"].entries().map(|it| it.1).chain([&root["runs"]]) {
        if !job["steps"].is_list() && !job["steps"].is_null() {
            let problem = Problem::damaged(path, job["steps"].line, "`steps` is not a list");
            lockfile.problems.push(problem);
        }
        let steps = std::iter::once(job).chain(with_nested(&job["steps"]));
        let action_image =
            Some(&job["image"]).filter(|it| it.as_str().is_some_and(|it| it.starts_with(DOCKER)));
        for uses in steps
            .filter_map(|step| step.get("uses"))
            .chain(action_image)
        {
            let source_line = lines.get(uses.line as usize - 1).unwrap_or(&"");
            if let Some(package) = used(uses, source_line).transpose() {
                lockfile.add(uses.line, package);
            }
        }
        let services = job["services"].entries().map(|it| it.1);
        for container in services.chain([&job["container"]]) {
            let image = container.get("image").unwrap_or(container);
            // An expression takes its value from a matrix or an input when the job runs.
            if let Some(reference) = image
                .as_str()
                .filter(|it| !it.is_empty() && !it.starts_with("${{"))
            {
                lockfile.add(
                    image.line,
                    image::package(reference.trim_start_matches(DOCKER), image.line),
                );
            }
        }
    }
    Ok(lockfile)
}

/// Ansible and others also have files called `action.yml`.
fn is_another_tools(root: &Node) -> bool {
    const OF_AN_ACTION: [&str; 6] = ["description", "inputs", "outputs", "runs", "steps", "uses"];
    let mut keys = root.entries().map(|it| it.0).peekable();
    root.is_list() || keys.peek().is_some() && !keys.any(|key| OF_AN_ACTION.contains(&key))
}

const DOCKER: &str = "docker://";

/// The steps of a list, with those that a step groups under `parallel`.
fn with_nested<'n, 'a>(steps: &'n Node<'a>) -> impl Iterator<Item = &'n Node<'a>> {
    steps
        .items()
        .iter()
        .flat_map(|step| std::iter::once(step).chain(step["parallel"].items()))
}

/// `None` for an action in the same repository, whose own file is read in its turn.
fn used(uses: &Node, source_line: &str) -> Result<Option<Package>, String> {
    let text = uses.as_str().unwrap_or_default().trim();
    if text.starts_with("./") || text.starts_with("$/") {
        return Ok(None);
    }
    if let Some(reference) = text.strip_prefix(DOCKER) {
        return image::package(reference, uses.line).map(Some);
    }
    let parts = text
        .split_once('@')
        .filter(|(action, reference)| action.contains('/') && !reference.is_empty());
    let (action, reference) =
        parts.ok_or_else(|| format!("`uses: {text}` is not OWNER/REPOSITORY@REF"))?;
    // Forgejo and Gitea also take a whole address.
    let (name, source) = if action.contains("://") {
        git_ref::repository(action, reference)
    } else {
        (action, Source::Registry { url: None })
    };
    Ok(Some(git_ref::package(
        name,
        reference,
        source,
        uses.line,
        source_line,
    )))
}
