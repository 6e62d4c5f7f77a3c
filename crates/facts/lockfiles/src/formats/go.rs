//! `go.mod`, with the hashes of the `go.sum` beside it.

use std::collections::BTreeMap;

use bumpgate_core::{Ecosystem, Files, Location, PackageId, RepoPath};
use foldhash::HashMap;

use crate::syntax::Lines;
use crate::version::compare;
use crate::{Format, Lockfile, Mismatch, Package, Pin, Problem, Source, read_text};

pub(crate) static FORMAT: Format = Format {
    name: "go",
    claims: |path| path.file_name() == "go.mod",
    may_own: |lockfile, other| *other == lockfile.parent().child("go.sum"),
    read,
};

/// One line of a `go.mod` or `go.work`, with the verb of its block if it stands in one.
pub struct Directive<'a> {
    pub verb: &'a str,
    pub words: Vec<&'a str>,
    pub line: u32,
    indirect: bool,
}

/// The hashes of a module's version: of its archive, and of its `go.mod`.
type Sums<'a> = HashMap<(&'a str, &'a str), Vec<String>>;

fn read(files: &dyn Files, path: &RepoPath, text: &str) -> Result<Lockfile, Problem> {
    let directives = directives(path, text)?;
    if directives.iter().all(|it| it.verb != "module") {
        return Err(Problem::damaged(path, 1, "the file has no `module` line"));
    }
    let mut lockfile = Lockfile::new(&FORMAT, path);
    let sum_path = path.parent().child("go.sum");
    let sum_text = Problem::set_aside(read_text(files, &sum_path), &mut lockfile.problems);
    let sums = sums(
        &sum_path,
        sum_text.as_deref().unwrap_or_default(),
        &mut lockfile.problems,
    );
    lockfile
        .manifests
        .extend(files.contains(&sum_path).then(|| sum_path.clone()));

    // There a required module may be a neighbour, or have its hash in `go.work.sum`.
    let is_in_workspace = path
        .parent()
        .ancestors()
        .any(|it| files.contains(&it.child("go.work")));
    let with_verb = |verb| directives.iter().filter(move |it| it.verb == verb);
    let replacements: Vec<_> = with_verb("replace").collect();
    let mut required = Vec::new();
    for directive in with_verb("require") {
        if let [module, version] = directive.words[..] {
            required.push((module, version, directive.line, !directive.indirect));
        }
    }
    // Before Go 1.17 the file need not list what its dependencies bring in.
    let language = with_verb("go").next();
    let minor = language.and_then(|it| it.words[0].split(['.', 'r', 'b']).nth(1)?.parse().ok());
    if minor.unwrap_or(16_u32) < 17 {
        let mut unlisted = newest_archives(&sums);
        unlisted.retain(|module, _| required.iter().all(|it| it.0 != *module));
        required.extend(
            unlisted
                .into_iter()
                .map(|(module, version)| (module, version, 1, false)),
        );
    }

    for (module, version, line, direct) in required {
        let applies = |it: &&&Directive, is_exact: bool| {
            it.words[0] == module && it.words[1] == if is_exact { version } else { "=>" }
        };
        let exact = replacements.iter().rfind(|it| applies(it, true));
        let mut package = match exact.or(replacements.iter().rfind(|it| applies(it, false))) {
            Some(directive) => replacement(directive),
            None => published(module, version, line),
        };
        package.direct = direct;
        if let Pin::Version(version) = &package.pin {
            let name = package.id.name.as_str();
            package.hashes = sums.get(&(name, version)).cloned().unwrap_or_default();
            if package.hashes.is_empty() && !is_in_workspace {
                lockfile.mismatches.push(Mismatch {
                    reason: format!(
                        "{path} requires {name} {version}, but {sum_path} has no hash for it"
                    ),
                    package: Some(package.id.clone()),
                    location: Location::new(path.clone(), package.line),
                });
            }
        }
        lockfile.packages.push(package);
    }
    lockfile.packages.extend(standard_library(&directives));
    Ok(lockfile)
}

fn published(module: &str, version: &str, line: u32) -> Package {
    let id = PackageId::new(Ecosystem::Golang, module);
    Package::new(
        id,
        Pin::Version(version.to_owned()),
        Source::Registry { url: None },
        line,
    )
}

/// What a `replace` directive puts in a module's place.
pub(super) fn replacement(directive: &Directive) -> Package {
    let words = &directive.words;
    if let [.., "=>", module, version] = words[..] {
        return published(module, version, directive.line);
    }
    let id = PackageId::new(Ecosystem::Golang, words[0]);
    let source = Source::Path(words[words.len() - 1].to_owned());
    Package::new(id, Pin::Unknown, source, directive.line)
}

/// A `toolchain` line names its version. A `go` line gives only a minimum.
pub(super) fn standard_library(directives: &[Directive]) -> Option<Package> {
    let line = |verb| directives.iter().find(|it| it.verb == verb);
    let named = line("toolchain").and_then(|it| Some((it.words[0].strip_prefix("go")?, it.line)));
    let mut package = if let Some((version, line)) = named {
        published("stdlib", version.split('-').next().unwrap_or(version), line)
    } else {
        let minimum = line("go")?;
        let pin = Pin::Range(format!(">={}", minimum.words[0]));
        Package {
            pin,
            ..published("stdlib", "", minimum.line)
        }
    };
    package.direct = true;
    Some(package)
}

/// The lines of a `go.mod` or `go.work`, each with as many words as its verb takes.
pub fn directives<'a>(path: &RepoPath, text: &'a str) -> Result<Vec<Directive<'a>>, Problem> {
    let mut directives = Vec::new();
    let mut block = None;
    for (line, content) in Lines::numbered(text) {
        let (code, comment) = content.split_once("//").unwrap_or((content, ""));
        let mut words = words(code);
        let verb = match (block, &words[..]) {
            (_, []) | (None, [_, "(", ")"]) => continue,
            (None, &[verb, "("]) => {
                block = Some((verb, line));
                continue;
            }
            (Some(_), [")"]) => {
                block = None;
                continue;
            }
            (Some((verb, _)), _) => verb,
            (None, _) => words.remove(0),
        };
        match (verb, &words[..]) {
            ("module" | "go" | "toolchain" | "use" | "tool" | "ignore", [_])
            | ("require" | "exclude", [_, _])
            | ("replace", [_, "=>", _] | [_, "=>", _, _] | [_, _, "=>", _] | [_, _, "=>", _, _])
            | ("retract" | "godebug", _) => {}
            _ => {
                return Err(Problem::damaged(
                    path,
                    line,
                    format!("cannot read this `{verb}` line"),
                ));
            }
        }
        let indirect = comment.split(';').next().map(str::trim) == Some("indirect");
        directives.push(Directive {
            verb,
            words,
            line,
            indirect,
        });
    }
    match block {
        Some((verb, line)) => Err(Problem::damaged(
            path,
            line,
            format!("the `{verb}` block is never closed"),
        )),
        None => Ok(directives),
    }
}

fn words(code: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = code.trim();
    while let Some(first) = rest.chars().next() {
        let (word, after) = match first {
            '"' | '`' => rest[1..].split_once(first).unwrap_or((&rest[1..], "")),
            '(' | ')' => rest.split_at(1),
            _ => {
                let end = rest.find(|c: char| c.is_whitespace() || c == '(' || c == ')');
                rest.split_at(end.unwrap_or(rest.len()))
            }
        };
        words.push(word);
        rest = after.trim_start();
    }
    words
}

fn sums<'a>(path: &RepoPath, text: &'a str, problems: &mut Vec<Problem>) -> Sums<'a> {
    let mut sums = Sums::default();
    for (line, content) in Lines::numbered(text) {
        let mut words = content.split_ascii_whitespace();
        match [words.next(), words.next(), words.next(), words.next()] {
            [None, ..] => {}
            [Some(module), Some(version), Some(hash), None] => {
                let (version, hash) = match version.strip_suffix("/go.mod") {
                    Some(version) => (version, format!("go.mod {hash}")),
                    None => (version, hash.to_owned()),
                };
                sums.entry((module, version)).or_default().push(hash);
            }
            _ => {
                problems.push(Problem::damaged(
                    path,
                    line,
                    "expected a module, a version and a hash",
                ));
                break;
            }
        }
    }
    sums
}

/// A module whose archive has no hash is in the graph, but none of its code is built.
fn newest_archives<'a>(sums: &Sums<'a>) -> BTreeMap<&'a str, &'a str> {
    let mut newest = BTreeMap::new();
    for (&(module, version), hashes) in sums {
        if hashes.iter().any(|hash| !hash.starts_with("go.mod")) {
            let best = newest.entry(module).or_insert(version);
            let order = compare(Ecosystem::Golang, version, best).unwrap_or(version.cmp(best));
            if order.is_gt() {
                *best = version;
            }
        }
    }
    newest
}
