//! Writes a first policy from what detection finds.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bumpgate_host::Network;
use bumpgate_host::git::Repository;
use bumpgate_toolchains::Check;
use toml::Value;

use crate::Error;
use crate::policy::POLICY_FILE;

const TEMPLATE: &str = include_str!("init.toml");

#[derive(Debug)]
pub enum Initialised {
    Written { path: PathBuf, checks: usize },
    AlreadyThere(PathBuf),
}

pub fn init(directory: &Path) -> Result<Initialised, Error> {
    let repository = Repository::discover(directory, Network::Offline)?;
    if repository.is_bare() {
        return Err(Error::NoWorkingTree);
    }
    let checks = match repository.resolve("HEAD") {
        Ok(commit) => {
            let files = repository.snapshot(&commit)?;
            bumpgate_verify::projects(&files)
                .iter()
                .flat_map(|project| project.checks(&files))
                .collect()
        }
        Err(_) => Vec::new(),
    };
    let path = repository.root().join(POLICY_FILE);
    match fs_err::File::create_new(&path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            Ok(Initialised::AlreadyThere(path))
        }
        file => {
            file?.write_all(TEMPLATE.replace("{checks}", &table(&checks)).as_bytes())?;
            Ok(Initialised::Written {
                path,
                checks: checks.len(),
            })
        }
    }
}

/// Declared checks all run on every update, so several projects are better left to detection.
fn table(checks: &[Check]) -> String {
    let mut names = Vec::new();
    let mut lines = vec!["[checks]".to_owned()];
    for check in checks {
        let place = check
            .directory
            .as_str()
            .replace(|it: char| !it.is_ascii_alphanumeric(), "-");
        let stem = format!("{place}-{}", check.name)
            .trim_start_matches('-')
            .to_owned();
        let name = match names.iter().filter(|&earlier| *earlier == stem).count() {
            0 => stem.clone(),
            repeats => format!("{stem}-{}", repeats + 1),
        };
        names.push(stem);
        // `Value` would spread text with a line break over several lines.
        let quoted = |text: &str| Value::from(text.replace('\n', " "));
        lines.push(match (quoted(&check.command), check.directory.as_str()) {
            (command, "") => format!("{name} = {command}"),
            (command, directory) => format!(
                "{name} = {{ run = {command}, dir = {} }}",
                quoted(directory)
            ),
        });
    }
    let remark = match checks {
        [] => "# None was detected, so an update of a runtime dependency will need review.",
        [first, rest @ ..] if rest.iter().all(|it| it.directory == first.directory) => {
            return lines.join("\n");
        }
        _ => {
            "# These were detected. As comments, each runs only when an update reaches its project."
        }
    };
    lines
        .iter()
        .fold(remark.to_owned(), |text, line| format!("{text}\n# {line}"))
}
