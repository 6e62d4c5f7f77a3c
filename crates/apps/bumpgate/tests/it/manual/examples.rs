//! The examples in the README and under `docs/`.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use bumpgate::Cli;
use bumpgate_fakes::registry::tarball;
use clap::error::ErrorKind;
use regex::Regex;

use crate::world::{Outcome, World};

/// A command with any of these words needs a forge, a model, a registry's package or a running
/// server. The tests of each of those run it.
const NEEDS_A_SERVICE: &str =
    "--pr --open publish --agent --endpoint serve worker runs mcp update upgrade";

/// A project whose bot has merged one update, with each branch that an example names.
const PROJECT: &str = r"
    printf '[checks]\ntest = %s\n[watch.categories.security]\n' \'true\' > bumpgate.toml
    echo 'terraform 1.9.0' > .tool-versions
    git add --all && git commit --quiet --message Start
    echo 'terraform 1.9.1' > .tool-versions
    git commit --quiet --all --message Update --author 'renovate[bot] <bot@mail.example>'
    git clone --quiet --bare . ../origin && git remote add origin ../origin && git fetch --quiet
    git branch release && git switch --quiet --create work
    echo 'terraform 1.9.2' > .tool-versions
    git commit --quiet --all --message Update
    for name in BRANCH COMMIT bump/left bump/right bump/other renovate/vite-6.x; do git branch $name; done
";

struct Block {
    /// Its page and line.
    place: String,
    /// What follows the opening fence.
    label: String,
    text: String,
}

/// Each one's name and text.
fn pages() -> Vec<(String, String)> {
    let docs = fs::read_dir(super::root().join("docs")).unwrap().flatten();
    let docs = docs.filter(|it| it.path().extension().is_some_and(|it| it == "md"));
    let names = docs.map(|it| format!("docs/{}", it.file_name().display()));
    let read = |name: String| {
        let text = fs::read_to_string(super::root().join(&name)).unwrap();
        (name, text)
    };
    names.chain(["README.md".to_owned()]).map(read).collect()
}

fn blocks() -> Vec<Block> {
    let mut blocks = Vec::new();
    for (name, text) in pages() {
        let mut lines = (1..).zip(text.lines().map(str::trim_start));
        while let Some((number, fence)) = lines.find(|it| it.1.starts_with("```")) {
            let body = lines.by_ref().take_while(|it| it.1 != "```");
            blocks.push(Block {
                place: format!("{name}:{number}"),
                label: fence.trim_start_matches('`').to_owned(),
                text: body.flat_map(|it| [it.1, "\n"]).collect(),
            });
        }
    }
    blocks
}

impl Block {
    /// Wherever a shell, a crontab or a workflow would start one.
    fn commands(&self) -> Vec<String> {
        static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
            let start = r"(?:^|[;&|(] *|\$ |(?:run|entry): |^- )(?:\w+=\S* )*";
            Regex::new(&format!(
                r#"{start}(bumpgate (?:"[^"]*"|'[^']*'|[^;&|<>)#])*)"#
            ))
            .unwrap()
        });
        let is_typed = |line: &&str| match self.label.as_str() {
            "console" => line.starts_with("$ "),
            // A synopsis is generated from the parser.
            "usage" => false,
            _ => true,
        };
        let text = self.text.replace("\\\n", "");
        let lines = text.lines().filter(is_typed);
        let found = lines.flat_map(|it| COMMAND.captures_iter(it));
        found.map(|it| it[1].trim().to_owned()).collect()
    }
}

fn parse(command: &str) -> Result<(), clap::Error> {
    let words = shlex::split(command).unwrap_or_else(|| panic!("a quote is open in {command}"));
    match Cli::read(words) {
        Err(error) if error.use_stderr() => Err(error),
        _ => Ok(()),
    }
}

fn is_a_verdict(exit_code: i32) -> bool {
    matches!(exit_code, 0 | 1 | 3..=5)
}

#[track_caller]
fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn the_parser_accepts_every_command_in_a_code_block() {
    let (mut faults, mut count) = (Vec::new(), 0);
    for block in blocks() {
        for command in block.commands() {
            count += 1;
            let fault = parse(&command).err();
            faults.extend(fault.map(|it| format!("{}: {command}\n{it}", block.place)));
        }
    }
    assert_none(&faults);
    assert!(count > 50, "only {count} commands were found");
}

/// Prose leaves arguments out, and writes `N` for a number.
#[test]
fn each_command_and_option_that_the_prose_names_exists() {
    let mention = Regex::new("`(bumpgate [a-z-][^`\n]*)`").unwrap();
    let mut faults = Vec::new();
    for (name, text) in pages() {
        let commands = mention
            .captures_iter(&text)
            .map(|it| it.extract::<1>().1[0]);
        for command in commands {
            let kind = parse(&command.replace(['[', ']'], ""))
                .err()
                .map(|it| it.kind());
            if let Some(ErrorKind::UnknownArgument | ErrorKind::InvalidSubcommand) = kind {
                faults.push(format!("{name}: {command}"));
            }
        }
    }
    assert_none(&faults);
}

/// Each block has a project of its own, in which its commands run in order.
#[test]
fn every_command_that_needs_no_service_runs() {
    let directory = Path::new(env!("CARGO_BIN_EXE_bumpgate")).parent().unwrap();
    let path = format!("{}:{}", directory.display(), std::env::var("PATH").unwrap());
    let (mut faults, mut count) = (Vec::new(), 0);
    for block in blocks() {
        let mut commands = block.commands();
        commands.retain(|it| can_run(it));
        if commands.is_empty() {
            continue;
        }
        let mut world = project();
        world.set("PATH", &path);
        for command in commands {
            count += 1;
            let output = world.command("sh").args(["-c", &command]).output();
            let Outcome { code, stderr, .. } = output.unwrap().into();
            if !is_a_verdict(code) {
                faults.push(format!("{}: {command}: exit {code}\n{stderr}", block.place));
            }
        }
    }
    assert_none(&faults);
    assert!(count > 30, "only {count} commands were run");
}

fn can_run(command: &str) -> bool {
    let needs_a_service = |word| NEEDS_A_SERVICE.split(' ').any(|it| it == word);
    let may_leave_the_project = |word: &str| word.starts_with('/') || word.contains('$');
    let mut words = command.split_whitespace();
    !words.any(|it| needs_a_service(it) || may_leave_the_project(it) || it.starts_with("npm:"))
}

fn project() -> World {
    let mut world = World::new();
    world.set("BUMPGATE_NETWORK", "offline");
    world.sh(PROJECT);
    let advisory = r#"{"id": "GHSA-1", "modified": "2027-01-01T00:00:00Z",
        "affected": [{"package": {"ecosystem": "npm", "name": "widget"}, "versions": ["1.0.0"]}]}"#;
    world.write(&[("DIR/npm/GHSA-1.json", advisory)]);
    for (name, version) in [("old.tgz", "1.0.0"), ("new.tgz", "1.0.1")] {
        let manifest = format!(r#"{{"name": "widget", "version": "{version}"}}"#);
        let archive = tarball("package", &[("package.json", &manifest)]);
        fs::write(world.repository().join(name), archive).unwrap();
    }
    world
}

/// A block is a policy, unless its fence names another file, as in `toml server.toml`.
#[test]
fn every_toml_block_loads_in_the_parser_that_it_is_meant_for() {
    let world = World::new();
    world.branch("touch edited");
    let (mut faults, mut count) = (Vec::new(), 0);
    for Block { place, label, text } in blocks() {
        let Some(file) = label.strip_prefix("toml").map(str::trim) else {
            continue;
        };
        count += 1;
        let fault = match file {
            "" => {
                world.commit_to_main(&[("bumpgate.toml", &text)]);
                let outcome = world.run("check --only diff --offline");
                (!is_a_verdict(outcome.code)).then_some(outcome.stderr)
            }
            "server.toml" => {
                // The settings are read first, and this address then stops it short of any work.
                world.write_home(&[(file, &text)]);
                let outcome = world.run("runs --config ../home/server.toml --database none");
                (!outcome.stderr.contains("does not start with postgres://"))
                    .then_some(outcome.stderr)
            }
            "osv-scanner.toml" => {
                let files = [
                    ("app/osv-scanner.toml", &*text),
                    ("app/requirements.txt", "a==1"),
                ];
                world.write_home(&files);
                let outcome = world.run("scan ../home/app");
                (outcome.code != 0).then_some(outcome.stdout)
            }
            _ => text.parse::<toml::Table>().err().map(|it| it.to_string()),
        };
        faults.extend(fault.map(|it| format!("{place}: {it}")));
    }
    assert_none(&faults);
    assert!(count > 15, "only {count} blocks were found");
}
