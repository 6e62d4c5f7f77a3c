//! Starts `helm` and `kustomize`, with no network and nothing to read but what was laid out for them.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bumpgate_host::program;
use bumpgate_host::sandbox::{Access, Exit, Invocation, MAX_OUTPUT_BYTES};

use super::secrets;
use crate::Trouble;

const TIMEOUT: Duration = Duration::from_mins(2);
const MAX_MESSAGE_CHARS: usize = 400;
const BY_HAND: &str = "see that it renders on this machine, with no network";

/// `Sandbox::run`.
pub type Run<'a> = &'a (dyn Fn(&Invocation) -> io::Result<(Exit, Vec<u8>)> + Sync);

pub(super) fn locate(name: &str) -> Result<PathBuf, Trouble> {
    let found = program::find(name).and_then(|it| it.canonicalize().ok());
    let next_step = format!("install {name}, and put it on PATH");
    found.ok_or_else(|| Trouble::obstacle(format!("{name} is not installed"), &next_step))
}

/// What the first of `programs` prints. It may start the others, and read `directory`.
pub(super) fn output(
    run: Run,
    programs: &[PathBuf],
    arguments: Vec<String>,
    directory: &Path,
) -> Result<String, Trouble> {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let name = text(programs[0].file_name().unwrap_or_default().as_ref());
    let scratch = bumpgate_host::Scratch::new()?;
    let (home, result) = (text(scratch.path()), scratch.path().join("result"));
    // The sandbox mixes the two streams, and a warning is no YAML.
    let script = ["/bin/sh", "-c", r#"exec "$@" >"$0""#].map(str::to_owned);
    let words = script
        .into_iter()
        .chain([text(&result), text(&programs[0])]);
    let env = [
        ("HOME", &*home),
        ("TMPDIR", &*home),
        ("PATH", "/usr/bin:/bin"),
    ];
    let invocation = Invocation {
        words: words.chain(arguments).collect(),
        directory: directory.to_owned(),
        env: BTreeMap::from(env.map(|(name, value)| (name.to_owned(), value.to_owned()))),
        access: Access {
            read: [programs, &[directory.to_owned()]].concat(),
            write: vec![scratch.path().to_owned()],
            ..Access::default()
        },
        timeout: TIMEOUT,
    };
    let (exit, said) = run(&invocation).map_err(|error| {
        let next_step = "see what `bumpgate doctor` says of the sandbox";
        Trouble::obstacle(format!("{name} could not be started: {error}"), next_step)
    })?;
    let said = String::from_utf8_lossy(&said).replace(&format!("{}/", text(directory)), "");
    let said = secrets::without_quoted_input(&said);
    let verdict = said.split_once("Error: ").map(|it| it.1);
    match (exit, verdict) {
        (Exit::Code(0), _) => {
            let file = bumpgate_host::open_beneath(scratch.path(), &result)?;
            if file.metadata()?.len() > MAX_OUTPUT_BYTES {
                return Err(Trouble::obstacle(
                    format!("{name} printed too much"),
                    BY_HAND,
                ));
            }
            Ok(io::read_to_string(file)?)
        }
        (Exit::Code(1), Some(verdict)) => Err(Trouble::Fails(gist(verdict))),
        (Exit::Code(code), _) => {
            let reason = format!("{name} ended with status {code}: {}", gist(&said));
            Err(Trouble::obstacle(reason, BY_HAND))
        }
        _ => Err(Trouble::obstacle(format!("{name} did not finish"), BY_HAND)),
    }
}

/// One line, whose end is kept, since that is where a chain of errors has its cause.
fn gist(said: &str) -> String {
    let said = said.split("Use --debug flag").next().unwrap_or(said);
    let words: Vec<_> = said.split_whitespace().collect();
    let mut length = 0;
    let fits = |word: &&&str| {
        length += word.chars().count() + 1;
        length <= MAX_MESSAGE_CHARS
    };
    match words.len() - words.iter().rev().take_while(fits).count() {
        0 => words.join(" "),
        cut => format!("… {}", words[cut..].join(" ")),
    }
}
