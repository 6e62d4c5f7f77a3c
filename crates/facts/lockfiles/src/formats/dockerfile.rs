//! The images that a Dockerfile builds on, copies from, mounts, or is interpreted by.

use bumpgate_core::{Files, RepoPath};
use foldhash::{HashMap, HashSet};

use super::image;
use crate::syntax::Lines;
use crate::text::require_line_feeds;
use crate::{Format, Lockfile, Problem};

pub(crate) static FORMAT: Format = Format {
    name: "dockerfile",
    claims,
    may_own: |_, _| false,
    read,
};

/// Endings of files that are named after a Dockerfile and are none.
const NOT_DOCKERFILES: [&str; 12] = [
    "dockerignore",
    "erb",
    "in",
    "j2",
    "jinja",
    "jinja2",
    "json",
    "md",
    "template",
    "tmpl",
    "tpl",
    "txt",
];

fn claims(path: &RepoPath) -> bool {
    let name = path.file_name();
    let is_variant = |base: &str| {
        name.strip_prefix(base)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '-', '_']))
    };
    match path.extension() {
        Some("Dockerfile" | "dockerfile" | "Containerfile") => true,
        Some(ending) if NOT_DOCKERFILES.contains(&ending) => false,
        _ => is_variant("Dockerfile") || is_variant("Containerfile"),
    }
}

fn read(_: &dyn Files, path: &RepoPath, text: &str) -> Result<Lockfile, Problem> {
    require_line_feeds(path, text)?;
    let mut lockfile = Lockfile::new(&FORMAT, path);
    if let Some((line, frontend)) = directive(text, "syntax") {
        lockfile.add(line, image::package(frontend, line));
    }
    let mut build = Build::default();
    for (line, instruction) in instructions(text) {
        if let Some(reference) = build.take(line, &instruction) {
            lockfile.add(line, image::package(&reference, line));
        }
    }
    if !build.has_begun {
        return Err(Problem::damaged(
            path,
            1,
            "the file has no FROM instruction",
        ));
    }
    // BuildKit lets a stage copy from a later one, so only now are all their names known.
    for (line, source) in &build.sources {
        if !build.is_stage(source) && source.parse::<u32>().is_err() {
            lockfile.add(*line, image::package(source, *line));
        }
    }
    Ok(lockfile)
}

#[derive(Default)]
struct Build {
    /// Only those before the first `FROM` reach an image's name.
    arguments: HashMap<String, String>,
    has_begun: bool,
    stages: HashSet<String>,
    /// What `--from` and `from=` name: a stage or an image.
    sources: Vec<(u32, String)>,
}

impl Build {
    /// Gives the image of a `FROM`.
    fn take(&mut self, line: u32, instruction: &str) -> Option<String> {
        let mut words = instruction.split_whitespace();
        match words.next()?.to_ascii_uppercase().as_str() {
            "ARG" if !self.has_begun => {
                for (name, value) in words.filter_map(|word| word.split_once('=')) {
                    self.arguments.insert(name.to_owned(), self.expand(value));
                }
            }
            "FROM" => {
                self.has_begun = true;
                let mut words = words.skip_while(|word| word.starts_with("--"));
                let base = self.expand(words.next().unwrap_or_default());
                let is_image = base != "scratch" && !self.is_stage(&base);
                self.stages.extend(words.nth(1).map(str::to_lowercase));
                return is_image.then_some(base);
            }
            "COPY" | "RUN" => {
                let flags = words.map_while(|word| word.strip_prefix("--"));
                let options =
                    flags.flat_map(|flag| flag.strip_prefix("mount=").unwrap_or(flag).split(','));
                for source in options.filter_map(|option| option.strip_prefix("from=")) {
                    self.sources.push((line, self.expand(source)));
                }
            }
            _ => {}
        }
        None
    }

    /// A name such as `build-${TARGETARCH}` is a stage if one starts that way.
    fn is_stage(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        match name.split_once('$') {
            Some((start, _)) if !start.is_empty() && !name.contains([':', '/']) => {
                self.stages.iter().any(|it| it.starts_with(start))
            }
            _ => self.stages.contains(&name),
        }
    }

    fn expand(&self, word: &str) -> String {
        image::expand(&word.replace(['"', '\''], ""), &|name| {
            self.arguments.get(name).map(String::as_str)
        })
    }
}

/// A `# key=value` comment counts only among such comments at the very top.
fn directive<'a>(text: &'a str, wanted: &str) -> Option<(u32, &'a str)> {
    let mut directives = Lines::numbered(text).map_while(|(number, line)| {
        Some((number, line.trim().strip_prefix('#')?.split_once('=')?))
    });
    directives.find_map(|(number, (key, value))| {
        key.trim()
            .eq_ignore_ascii_case(wanted)
            .then(|| (number, value.trim()))
    })
}

/// Each instruction with its first line: continuations joined, comments and here-documents gone.
fn instructions(text: &str) -> Vec<(u32, String)> {
    let escape = directive(text, "escape").map_or("\\", |it| it.1);
    let mut instructions = Vec::new();
    let mut unfinished: Option<(u32, String)> = None;
    let mut lines = Lines::numbered(text);
    while let Some((number, line)) = lines.next() {
        if line.trim().is_empty() || line.trim_start().starts_with('#') {
            continue;
        }
        let (first, mut instruction) = unfinished.take().unwrap_or((number, String::new()));
        let continued = line.trim_end().strip_suffix(escape);
        instruction.push_str(continued.unwrap_or(line));
        if continued.is_some() {
            unfinished = Some((first, instruction));
            continue;
        }
        for end in here_documents(&instruction) {
            lines.find(|(_, line)| line.trim_start_matches('\t') == end);
        }
        instructions.push((first, instruction));
    }
    instructions.extend(unfinished);
    instructions
}

/// The words that end the here-documents which an instruction opens. In quotes, `<<` opens none.
fn here_documents(instruction: &str) -> impl Iterator<Item = &str> {
    let keyword = instruction.split_whitespace().next().unwrap_or_default();
    let takes_any = ["RUN", "COPY", "ADD", "ONBUILD"]
        .iter()
        .any(|it| it.eq_ignore_ascii_case(keyword));
    let (mut quote, mut is_escaped) = (None, false);
    let words = instruction.split(move |c: char| {
        match (std::mem::take(&mut is_escaped), quote, c) {
            (false, None | Some('"'), '\\') => is_escaped = true,
            (false, None, '"' | '\'') => quote = Some(c),
            (false, Some(open), _) if open == c => quote = None,
            (false, None, _) => return c.is_whitespace(),
            _ => {}
        }
        false
    });
    words.filter(move |_| takes_any).filter_map(|word| {
        let marker = word
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .strip_prefix("<<")?;
        let end = marker.trim_start_matches('-').trim_matches(['"', '\'']);
        (!end.is_empty() && !end.contains('<')).then_some(end)
    })
}
