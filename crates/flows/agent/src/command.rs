//! Any coding agent, run in a workshop with the brief on its stdin.

use std::time::Duration;
use std::{env, io};

use bumpgate_check::{Task, Workshop, WorkshopError};
use bumpgate_core::{Edit, Files, Progress, RepoPath};
use bumpgate_host::Home;
use bumpgate_host::sandbox::{Exit, Sandbox};
use bumpgate_llm::{NO_KEY, Proxy};

use crate::program::Program;
use crate::{Assignment, Proposal, Setback, bridge, fenced};

const QUESTION: &str = "QUESTION:";
/// The starts of the names under which agents keep their own notes in a project.
const OWN_FILES: [&str; 3] = [".aider", ".claude", ".codex"];

pub(crate) struct Command {
    pub(crate) program: Program,
    pub(crate) model: Option<String>,
    pub(crate) proxy: Option<Proxy>,
}

impl Command {
    pub(crate) fn attempt(
        &self,
        assignment: Assignment,
        timeout: Duration,
        home: &Home,
        progress: &dyn Progress,
    ) -> io::Result<Proposal> {
        let work = |workshop: &Workshop| self.run(workshop, assignment, timeout, progress);
        match assignment.checked.workshop(None, home, progress, work) {
            Ok(Ok(proposal)) => Ok(proposal),
            Ok(Err(WorkshopError::Io(error))) | Err(WorkshopError::Io(error)) => Err(error),
            Ok(Err(refused)) => Ok(Setback::passing(format!("refused: {refused}")).into()),
            Err(refused) => Ok(Setback::lasting(format!("it was not run: {refused}")).into()),
        }
    }

    fn run(
        &self,
        workshop: &Workshop,
        assignment: Assignment,
        timeout: Duration,
        progress: &dyn Progress,
    ) -> Result<Proposal, WorkshopError> {
        if *workshop.sandbox() == Sandbox::Unconfined {
            return Ok(Setback::lasting("it was not run: an agent needs the sandbox").into());
        }
        let task = Task {
            stdin: Some(instructions(workshop, assignment.brief).into_bytes()),
            timeout,
            ..self.task()?
        };
        progress.step(&format!("waiting for {}", self.program.name));
        let output = workshop.run(&task)?;
        let lines = || output.text.lines().rev().map(str::trim);
        let question = lines().find_map(|it| it.strip_prefix(QUESTION));
        let question = question.map(str::trim).filter(|it| !it.is_empty());

        let trouble = self.proxy.as_ref().and_then(Proxy::take_trouble);
        let setback = |what: String, is_final: bool| {
            let last = lines().find(|it| !it.is_empty());
            let last = last.map(|it| format!(", and last printed `{it:.200}`"));
            let detail = trouble.as_ref().map(|it| format!("; {it:.200}")).or(last);
            let (detail, log) = (detail.unwrap_or_default(), workshop.log().display());
            Setback {
                is_final: is_final || trouble.is_some(),
                ..Setback::passing(format!("{what}{detail} (log: {log})"))
            }
        };
        let edits = match output.exit {
            Exit::Code(0) => {
                let edits = edits(workshop, assignment.checked.head())?;
                let none = || setback("it changed no file".to_owned(), false);
                Some(edits).filter(|it| !it.is_empty()).ok_or_else(none)
            }
            Exit::Code(126 | 127) => Err(setback("it could not be started".to_owned(), true)),
            Exit::Code(code) => Err(Setback {
                is_outage: edits(workshop, assignment.checked.head()).is_ok_and(|it| it.is_empty()),
                ..setback(format!("it failed with exit code {code}"), false)
            }),
            Exit::TimedOut => {
                let seconds = timeout.as_secs();
                Err(setback(format!("it was stopped after {seconds} s"), true))
            }
            Exit::TooMuchOutput => Err(setback("it printed without end".to_owned(), true)),
        };
        let question = question.map(|it| format!("{it:.300}"));
        Ok(Proposal { edits, question })
    }

    pub(crate) fn task(&self) -> io::Result<Task> {
        let mut task = Task::new(&self.program.command, &RepoPath::root());
        task.read.clone_from(&self.program.read);
        let mut set = |name: &str, value: &str| task.env.insert(name.to_owned(), value.to_owned());
        if let Some(model) = &self.model {
            set("BUMPGATE_MODEL", model);
        }
        if let Some(proxy) = &self.proxy {
            let (this, socket) = (env::current_exe()?, proxy.socket());
            set("BUMPGATE_PROGRAM", &this.to_string_lossy());
            set("BUMPGATE_MODEL_SOCKET", &socket.to_string_lossy());
            set("ANTHROPIC_API_KEY", NO_KEY);
            set("OPENAI_API_KEY", NO_KEY);
            task.read.extend([this, socket.to_owned()]);
            let open = format!(
                r#""$BUMPGATE_PROGRAM" {} "$BUMPGATE_MODEL_SOCKET""#,
                bridge::OPEN
            );
            task.command = format!(
                "ANTHROPIC_BASE_URL=$({open}) || exit 127\n\
                 export ANTHROPIC_BASE_URL OPENAI_BASE_URL=\"$ANTHROPIC_BASE_URL/v1\"\n{}",
                task.command
            );
        }
        Ok(task)
    }
}

fn instructions(workshop: &Workshop, brief: &str) -> String {
    let checks = workshop.checks();
    let checks: Vec<_> = checks
        .map(|it| format!("in {}: {}", it.directory, it.command))
        .collect();
    format!(
        "{brief}\n## How to work\nEdit the files in the current directory, and do not commit. The \
         dependencies are installed, and there is no network. These checks must pass:\n{}\
         If the work needs a choice that belongs to the project's owners, print it on one line that \
         starts with `{QUESTION}`.\n",
        fenced(&checks.join("\n"))
    )
}

fn edits(workshop: &Workshop, commit: &dyn Files) -> Result<Vec<Edit>, WorkshopError> {
    let is_own = |path: &RepoPath| OWN_FILES.iter().any(|it| path.as_str().starts_with(it));
    let mut edits = workshop.edits()?;
    edits.retain(|it| commit.contains(&it.path) || !is_own(&it.path));
    Ok(edits)
}
