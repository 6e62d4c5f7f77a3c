//! yarn.lock, in both formats. Yarn keeps whichever entry a request is filed under. So a first run
//! has it write an entry for each new version, and the requests are filed under those.

use bumpgate_core::{Ecosystem, Edit};
use bumpgate_lockfiles::range::{admits, npm_alias};
use regex::regex;
use serde_json::{Map, json};

use super::addresses::Addresses;
use super::{Job, Move, Resolver};
use crate::Halt;

const MAX_ROUNDS: usize = 4;

/// A heading and the lines below it.
struct Entry {
    /// Each `name@range`.
    requests: Vec<String>,
    body: String,
}

struct File {
    preamble: String,
    entries: Vec<Entry>,
    is_berry: bool,
}

pub(super) fn lock(job: &Job) -> Result<Vec<Edit>, Halt> {
    let is_berry = job.lockfile().format.name == "yarn-berry";
    let mut resolver = job.resolver()?;
    if is_berry {
        let variables = &mut resolver.step.environment.variables;
        variables.insert("YARN_ENABLE_IMMUTABLE_INSTALLS".into(), "false".into());
    }
    let bodies = new_entries(job, &resolver, is_berry)?;
    let mut after = job.before.clone();
    for round in 0..MAX_ROUNDS {
        let mut file = File::parse(&after, is_berry);
        let mut has_refiled = false;
        for (step, body) in job.moves.iter().zip(&bodies) {
            has_refiled |= file.refile(job, step, body);
        }
        if round > 0 && !has_refiled {
            break;
        }
        job.stage_lockfile(&if has_refiled { file.print() } else { after })?;
        after = run(job, &resolver)?;
    }
    for (written, usual) in Addresses::of(job).corrections(&job.packages_in(&after)?) {
        if is_berry {
            let binding = |url: &str| {
                let escaped: String =
                    url::form_urlencoded::byte_serialize(url.as_bytes()).collect();
                format!("::__archiveUrl={escaped}")
            };
            after = after.replace(
                &binding(&written),
                &usual.as_deref().map(binding).unwrap_or_default(),
            );
        } else if let Some(usual) = usual {
            after = after.replace(&written, &usual);
        }
    }
    Ok(job.result(&after))
}

fn run(job: &Job, resolver: &Resolver) -> Result<String, Halt> {
    let arguments: &[_] = match resolver.major {
        // It has no way to write only the lockfile, and unforced it leaves one that will do.
        1 => &["--force", "--ignore-engines", "--no-bin-links"],
        2 => &["--skip-builds"],
        _ => &["--mode=update-lockfile"],
    };
    let conflicts = regex!("Couldn't find any versions|No candidates found|Cannot apply hunk");
    job.run(resolver, arguments, conflicts)?;
    job.written()
}

/// What Yarn writes below the heading of each move's version, in the order of the moves.
fn new_entries(job: &Job, resolver: &Resolver, is_berry: bool) -> Result<Vec<String>, Halt> {
    if job.moves.is_empty() {
        return Ok(Vec::new());
    }
    let aliased = |(index, step): (usize, &Move)| {
        let range = format!("npm:{}@{}", step.name(), step.to);
        (format!("bumpgate-{index}"), range.into())
    };
    let wanted: Map<_, _> = job.moves.iter().enumerate().map(aliased).collect();
    let manifest = json!({ "private": true, "optionalDependencies": wanted });
    let staged = [Edit::write(
        job.beside("package.json"),
        manifest.to_string(),
    )];
    job.stage(&staged)?;
    let file = File::parse(&run(job, resolver)?, is_berry);
    job.unstage(&staged)?;
    let body = |alias: &String| {
        let is_it = |request: &String| split(request).0 == alias;
        let entry = file.entries.iter().find(|it| it.requests.iter().any(is_it));
        // Yarn 1 names the package in an entry that it shares with an alias.
        let name = regex!(r"(?m)^  name .*\n");
        entry.map_or_else(String::new, |it| name.replace(&it.body, "").into_owned())
    };
    Ok(wanted.keys().map(body).collect())
}

/// The name and the range of a request.
fn split(request: &str) -> (&str, &str) {
    let at = request.match_indices('@').find(|it| it.0 > 0);
    at.map_or((request, ""), |(at, _)| {
        (&request[..at], &request[at + 1..])
    })
}

fn is_free(request: &str, step: &Move) -> bool {
    let (name, range) = split(request);
    let (name, range) = npm_alias(range).unwrap_or((name, range.trim_start_matches("npm:")));
    name == step.name() && admits(Ecosystem::Npm, range, &step.to) == Some(true)
}

impl Entry {
    fn version(&self) -> &str {
        let version = regex!(r#"(?m)^  version:? "?([^"\s]+)"#).captures(&self.body);
        version
            .and_then(|it| it.get(1))
            .map_or("", |it| it.as_str())
    }
}

impl File {
    fn parse(text: &str, is_berry: bool) -> Self {
        // YAML puts a key of more than 1,024 characters after `?`, and its colon on the next line.
        let text = regex!(r"(?m)^\? (.*)\n:(?: |(\n))").replace_all(text, "$1:\n  $2");
        let (mut preamble, mut entries) = (String::new(), Vec::<Entry>::new());
        for line in text.split_inclusive('\n') {
            let heading = line.trim_end().strip_suffix(':');
            match heading.filter(|it| !it.starts_with([' ', '#']) && *it != "__metadata") {
                Some(heading) => {
                    let requests = heading.split(',').map(|it| it.trim_matches([' ', '"']));
                    entries.push(Entry {
                        requests: requests.map(str::to_owned).collect(),
                        body: String::new(),
                    });
                }
                None => entries
                    .last_mut()
                    .map_or(&mut preamble, |it| &mut it.body)
                    .push_str(line),
            }
        }
        Self {
            preamble,
            entries,
            is_berry,
        }
    }

    /// Files each request that is free to move under `body`. Says whether there was any.
    fn refile(&mut self, job: &Job, step: &Move, body: &str) -> bool {
        if body.is_empty() {
            return false;
        }
        let declared = job.lockfile().declared.iter().map(|it| {
            let needs_protocol = self.is_berry && !it.range.contains(':');
            let protocol = if needs_protocol { "npm:" } else { "" };
            format!("{}@{protocol}{}", it.id.name, it.range)
        });
        let is_new =
            |request: &String| self.entries.iter().all(|it| !it.requests.contains(request));
        let mut requests: Vec<_> = declared
            .filter(|it| is_free(it, step) && is_new(it))
            .collect();
        let patched = format!("{0}@patch:{0}@", step.name());
        for entry in &mut self.entries {
            if step.starts_at(entry.version()) {
                requests.extend(entry.requests.extract_if(.., |it| is_free(it, step)));
                // Yarn lays its own patches over whichever version the plain request has.
                entry
                    .requests
                    .retain(|it| !(it.starts_with(&patched) && it.contains("builtin<")));
            }
        }
        requests.sort();
        requests.dedup();
        let has_refiled = !requests.is_empty();
        let body = body.to_owned();
        // One entry for each, since a heading has a limit in YAML.
        self.entries
            .extend(requests.into_iter().map(|request| Entry {
                requests: vec![request],
                body: body.clone(),
            }));
        has_refiled
    }

    fn print(&self) -> String {
        let mut text = self.preamble.clone();
        for Entry { requests, body } in self.entries.iter().filter(|it| !it.requests.is_empty()) {
            let body = body.trim_end();
            if self.is_berry {
                text.extend(requests.iter().map(|it| format!("\"{it}\":\n{body}\n\n")));
            } else {
                text.extend(["\"", &requests.join("\", \""), "\":\n", body, "\n\n"]);
            }
        }
        text
    }
}
