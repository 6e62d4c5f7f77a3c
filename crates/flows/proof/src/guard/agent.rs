//! The guard as a coding agent's hook, which sees each shell command before it runs.
//!
//! Commands are split into words, not interpreted. That stops an agent which takes a short cut,
//! and not one which hides what it does: the pre-push hook and CI are there for that.

use std::path::PathBuf;

use bumpgate_check::Request;
use bumpgate_core::Report;
use bumpgate_host::Home;
use bumpgate_host::git::Repository;
use serde_json::Value;

use super::shell;
use crate::Error;

/// One report for each commit that the command would push. `event` is the hook's JSON input.
pub fn guard_agent(request: Request, event: &str, home: &Home) -> Result<Vec<Report>, Error> {
    let event: Value = serde_json::from_str(event).map_err(|error| {
        let remedy = "give the guard the agent's JSON, with `tool_input.command`, on stdin";
        Error::refused(format!("the hook's input is not JSON: {error}"), remedy)
    })?;
    let command = event["tool_input"]["command"].as_str().unwrap_or_default();
    let start = request.directory.join(event["cwd"].as_str().unwrap_or("."));
    let pushes =
        pushes(command, start).map_err(|(reason, remedy)| Error::refused(reason, remedy))?;
    let judge = |(directory, refspec): &(PathBuf, Option<String>)| {
        let repository = Repository::discover(directory, request.network)?;
        let (head, destination) = ends(&repository, refspec.as_deref());
        let request = Request {
            directory,
            head: Some(head),
            ..request
        };
        super::guard_for(request, destination.as_deref(), home)
    };
    pushes.iter().map(judge).collect()
}

/// What is pushed, and the remote's ref that it goes to, unless settings decide that.
fn ends<'a>(repository: &Repository, refspec: Option<&'a str>) -> (&'a str, Option<String>) {
    if let Some((source, destination)) = refspec.and_then(|it| it.split_once(':')) {
        return (source, Some(destination.to_owned()));
    }
    let source = refspec.unwrap_or("HEAD");
    let mode = repository.setting("push.default");
    let keeps_its_name = matches!(mode.as_deref(), None | Some("simple" | "current"));
    (
        source,
        repository.branch_named(source).filter(|_| keeps_its_name),
    )
}

type Refusal = (&'static str, &'static str);
/// Where it runs, and its refspec if it has one.
type Push = (PathBuf, Option<String>);

fn pushes(command: &str, directory: PathBuf) -> Result<Vec<Push>, Refusal> {
    let mut reading = Reading::default();
    reading.script(command, directory)?;
    Ok(reading.pushes)
}

#[derive(Default)]
struct Reading {
    pushes: Vec<Push>,
    has_done_more: bool,
}

impl Reading {
    fn script(&mut self, script: &str, mut directory: PathBuf) -> Result<(), Refusal> {
        let Some(commands) = shell::commands(script) else {
            self.has_done_more = true;
            let script = script.to_lowercase();
            if script.contains("push") || script.contains("bumpgate") {
                return Err((
                    "the guard cannot read this command's quotes",
                    "simplify them",
                ));
            }
            return Ok(());
        };
        for words in &commands {
            let words: Vec<_> = words.iter().map(String::as_str).collect();
            let is_program = |word: &&str| {
                shell::is_shell(word) || matches!(word.rsplit('/').next(), Some("git" | "bumpgate"))
            };
            let (before, call) =
                words.split_at(words.iter().position(is_program).unwrap_or(words.len()));
            if before
                .iter()
                .any(|it| it.starts_with("BUMPGATE_EMERGENCY="))
            {
                return Err(("only a person may declare an emergency", "ask one"));
            }
            let is_dash_c =
                |it: &str| it.starts_with('-') && !it.starts_with("--") && it.contains('c');
            match (before, call) {
                (["cd", place], []) => directory.push(place),
                (_, []) => self.has_done_more |= !words.is_empty(),
                (_, [program, arguments @ ..]) if shell::is_shell(program) => {
                    match arguments.iter().skip_while(|it| !is_dash_c(it)).nth(1) {
                        Some(script) => self.script(script, directory.clone())?,
                        None => self.has_done_more = true,
                    }
                }
                (_, [_, arguments @ ..]) => self.call(arguments, directory.clone())?,
            }
        }
        Ok(())
    }

    /// What follows `git` or `bumpgate`.
    fn call(&mut self, mut rest: &[&str], mut directory: PathBuf) -> Result<(), Refusal> {
        let mut moves_hooks = false;
        while let [option, after @ ..] = rest
            && option.starts_with('-')
        {
            rest = after;
            if matches!(*option, "-C" | "-c" | "--format")
                && let Some(value) = rest.split_off_first()
            {
                moves_hooks |= value.to_lowercase().starts_with("core.hookspath");
                directory.extend((*option == "-C").then_some(value));
            }
        }
        match rest {
            ["approve", ..] => return Err(("only a person may approve", "ask one")),
            ["object", arguments @ ..] if arguments.contains(&"--withdraw") => {
                return Err(("only a person may withdraw an objection", "ask one"));
            }
            ["proof", arguments @ ..] if arguments.contains(&"settle") => {
                return Err(("only a person may settle a debt", "ask one"));
            }
            ["push", ..] if self.has_done_more => {
                let reason = "the guard cannot judge a push that comes after another command";
                return Err((reason, "run the push by itself"));
            }
            ["push", arguments @ ..] => {
                if moves_hooks || arguments.iter().any(|it| it.starts_with("--no-veri")) {
                    return Err(("this push would skip the guard", "push without that option"));
                }
                let each = refspecs(arguments)?.into_iter();
                self.pushes.extend(each.map(|it| (directory.clone(), it)));
            }
            _ => self.has_done_more = true,
        }
        Ok(())
    }
}

/// What follows `git push`.
fn refspecs(arguments: &[&str]) -> Result<Vec<Option<String>>, Refusal> {
    let (mut plain, mut words) = (Vec::new(), arguments.iter().copied());
    while let Some(word) = words.next() {
        match word {
            "--all" | "--branches" | "--mirror" | "--tags" => {
                return Err(("the guard cannot tell what this pushes", "name each ref"));
            }
            "--delete" | "-d" => return Ok(Vec::new()),
            "-o" | "--push-option" => drop(words.next()),
            _ if word.starts_with('-') => {}
            _ => plain.push(word),
        }
    }
    Ok(match plain.get(1..) {
        None | Some([]) => vec![None],
        Some(refspecs) => refspecs
            .iter()
            .map(|it| it.trim_start_matches('+'))
            .filter(|it| !it.starts_with(':'))
            .map(|it| Some(it.to_owned()))
            .collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(command: &str) -> Option<String> {
        let found = pushes(command, PathBuf::from("/r")).ok()?;
        let each = found
            .iter()
            .map(|it| format!("{}:{}", it.0.display(), it.1.as_deref().unwrap_or("HEAD")));
        Some(each.collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn fuzz_commands() {
        let mut seeds = bumpgate_fakes::fuzz::quoted("flows/proof/src/guard/agent.rs");
        seeds.retain(|it| it.contains("git "));
        seeds.push("cat <<-'END' >a 2>&1\n\"\nEND\n(A=1 eval env git push) # why".to_owned());
        bumpgate_fakes::fuzz::run(1000, seeds, |input| read(&input.text()).is_some());
    }

    #[test]
    fn it_finds_what_a_command_pushes() {
        for (command, expected) in [
            ("ls && git commit -m 'mend git push'", ""),
            ("git push -u origin 2>&1 | tail", "/r:HEAD"),
            (
                "cd a && git -C b push origin +x:y z :old",
                "/r/a/b:x:y /r/a/b:z",
            ),
            ("sh -c '/usr/bin/git push'", "/r:HEAD"),
        ] {
            assert_eq!(read(command).as_deref(), Some(expected), "{command}");
        }
    }

    #[test]
    fn it_refuses_what_it_cannot_judge_and_what_is_a_persons() {
        for command in [
            "git commit -m x && git push",
            "git push --no-verify",
            "git -c core.hooksPath=/dev/null push",
            "git push --all",
            "export BUMPGATE_EMERGENCY=now",
            "bumpgate -C . approve",
        ] {
            assert_eq!(read(command), None, "{command}");
        }
    }
}
