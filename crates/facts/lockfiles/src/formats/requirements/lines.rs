//! The logical lines of a requirements file, read as pip reads them.

use bumpgate_core::{Files, PackageName, RepoPath};

use crate::manifests::Pep508;
use crate::syntax::Lines;
use crate::{Problem, read_text};

const MAX_INCLUDE_DEPTH: usize = 32;

/// pip also ends a line, and so a comment, at each of these.
const LINE_BREAKS: [char; 9] = [
    '\r', '\x0b', '\x0c', '\x1c', '\x1d', '\x1e', '\u{85}', '\u{2028}', '\u{2029}',
];

/// Each option's long form, its short form, and whether it takes a value.
const OPTIONS: &[(&str, &str, bool)] = &[
    ("--requirement", "-r", true),
    ("--constraint", "-c", true),
    ("--editable", "-e", true),
    ("--index-url", "-i", true),
    ("--find-links", "-f", true),
    ("--config-settings", "-C", true),
    ("--extra-index-url", "", true),
    ("--trusted-host", "", true),
    ("--no-binary", "", true),
    ("--only-binary", "", true),
    ("--use-feature", "", true),
    ("--global-option", "", true),
    ("--install-option", "", true),
    ("--hash", "", true),
    ("--no-index", "", false),
    ("--pre", "", false),
    ("--prefer-binary", "", false),
    ("--require-hashes", "", false),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    Requirement {
        name: PackageName,
        /// The version, if it is pinned exactly.
        version: Option<String>,
        /// Name, extras, specifier or URL, and marker, without options.
        text: String,
        hashes: Vec<String>,
        /// It comes from a `-c` file: it limits a version and installs nothing.
        constraint_only: bool,
    },
    Local {
        /// As written.
        path: String,
        extras: Vec<String>,
        editable: bool,
    },
    Option {
        /// The long form, such as `--index-url`.
        flag: String,
        value: Option<String>,
    },
}

pub(super) struct Line {
    pub(super) entry: Entry,
    pub(super) file: RepoPath,
    pub(super) number: u32,
    /// The line in the outermost file: its own, or that of the include that leads to it.
    pub(super) outer_number: u32,
    /// What its `# via` comment lists.
    pub(super) via: Vec<String>,
}

/// A file with its includes flattened.
#[derive(Default)]
pub(super) struct Document {
    pub(super) lines: Vec<Line>,
    /// The included files, each with whether it only constrains.
    pub(super) includes: Vec<(RepoPath, bool)>,
    pub(super) problems: Vec<Problem>,
}

#[derive(Clone, Copy)]
struct Place<'a> {
    file: &'a RepoPath,
    number: u32,
    outer_number: u32,
    depth: usize,
    constraint_only: bool,
}

impl Document {
    pub(super) fn parse(files: &dyn Files, file: &RepoPath, text: &str) -> Self {
        let mut document = Self::default();
        document.includes.push((file.clone(), false));
        let place = Place {
            file,
            number: 1,
            outer_number: 1,
            depth: 0,
            constraint_only: false,
        };
        document.add_file(files, text, place);
        document.includes.retain(|it| it.0 != *file);
        document
    }

    fn add_file(&mut self, files: &dyn Files, text: &str, mut place: Place) {
        let text = text.replace("\r\n", "\n").replace(LINE_BREAKS, "\n");
        let mut physical = Lines::numbered(&text);
        let mut in_via = false;
        while let Some((number, first)) = physical.next() {
            let mut line = first.to_owned();
            while line.ends_with('\\') && !line.trim_start().starts_with('#') {
                line.pop();
                let next = physical.next().map_or("", |it| it.1);
                line.push_str(if next.starts_with('#') { " " } else { "" });
                line.push_str(next);
            }
            place.number = number;
            if place.depth == 0 {
                place.outer_number = number;
            }
            let mut hashes = line.match_indices('#').map(|it| it.0);
            let start = hashes.find(|&at| at == 0 || line[..at].ends_with([' ', '\t']));
            let (code, comment) = line.split_at(start.unwrap_or(line.len()));
            if let Err(problem) = self.add_line(files, code.trim(), place) {
                self.problems.push(problem);
            }
            in_via = self.add_via(comment, in_via && code.trim().is_empty(), place);
        }
    }

    /// `# via a, b`, or `# via` and then one indented name a line. Says whether more may follow.
    fn add_via(&mut self, comment: &str, is_continued: bool, place: Place) -> bool {
        let listed = match comment.strip_prefix("# via") {
            Some(rest) if rest.is_empty() || rest.starts_with(' ') => Some(rest),
            _ => comment.strip_prefix("#   ").filter(|_| is_continued),
        };
        let last = self.lines.last_mut().filter(|it| it.file == *place.file);
        let (Some(listed), Some(last)) = (listed, last) else {
            return false;
        };
        let names = listed.split(',').map(str::trim).filter(|it| !it.is_empty());
        last.via.extend(names.map(str::to_owned));
        true
    }

    fn add_line(&mut self, files: &dyn Files, code: &str, place: Place) -> Result<(), Problem> {
        let damaged = |reason| Problem::damaged(place.file, place.number, reason);
        let mut dashes = code.match_indices('-').map(|it| it.0);
        let start = dashes.find(|&at| at == 0 || code[..at].ends_with([' ', '\t']));
        let (wanted, options) = code.split_at(start.unwrap_or(code.len()));
        let (mut wanted, mut editable, mut hashes) = (wanted.trim(), false, Vec::new());
        for (flag, value) in parse_options(options).map_err(damaged)? {
            match (flag, value) {
                ("--hash", Some(hash)) => hashes.push(hash.to_owned()),
                ("--editable", Some(target)) => (wanted, editable) = (target, true),
                ("--requirement", Some(target)) => self.include(files, target, place)?,
                ("--constraint", Some(target)) => {
                    self.include(
                        files,
                        target,
                        Place {
                            constraint_only: true,
                            ..place
                        },
                    )?;
                }
                _ => {
                    let (flag, value) = (flag.to_owned(), value.map(str::to_owned));
                    self.push(Entry::Option { flag, value }, place);
                }
            }
        }
        if !wanted.is_empty() {
            let entry = entry(wanted, editable, hashes, place.constraint_only);
            self.push(
                entry.ok_or_else(|| damaged(format!("`{wanted}` is not a requirement")))?,
                place,
            );
        }
        Ok(())
    }

    fn push(&mut self, entry: Entry, place: Place) {
        self.lines.push(Line {
            entry,
            file: place.file.clone(),
            number: place.number,
            outer_number: place.outer_number,
            via: Vec::new(),
        });
    }

    fn include(&mut self, files: &dyn Files, target: &str, place: Place) -> Result<(), Problem> {
        let refuse = |why: &str, remedy: &str| {
            Problem::new(
                place.file,
                place.number,
                format!("the included file `{target}` {why}"),
                remedy,
            )
        };
        let absent = || {
            refuse(
                "is not in the repository",
                "commit the file, or correct its path",
            )
        };
        let file = &place.file.parent().join(target).ok_or_else(absent)?;
        let key = (file.clone(), place.constraint_only);
        if self.includes.contains(&key) {
            return Ok(());
        }
        if place.depth == MAX_INCLUDE_DEPTH {
            let why = format!("is beyond the limit of {MAX_INCLUDE_DEPTH} nested includes");
            return Err(refuse(&why, "include it more directly"));
        }
        self.includes.push(key);
        let text = read_text(files, file)?.ok_or_else(absent)?;
        self.add_file(
            files,
            &text,
            Place {
                file,
                depth: place.depth + 1,
                ..place
            },
        );
        Ok(())
    }
}

/// pip takes `-rFILE`, `--flag=VALUE`, and any unambiguous start of a long flag.
fn parse_options(text: &str) -> Result<Vec<(&'static str, Option<&str>)>, String> {
    let mut options = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() {
        let end = if rest.starts_with("--") {
            rest.find(['=', ' ', '\t'])
        } else {
            Some(2)
        };
        let (flag, after) = end
            .and_then(|at| rest.split_at_checked(at))
            .unwrap_or((rest, ""));
        let exact = OPTIONS.iter().find(|it| it.0 == flag || it.1 == flag);
        let mut abbreviated = OPTIONS.iter().filter(|it| it.0.starts_with(flag));
        let known = exact.or(abbreviated.next().filter(|_| abbreviated.next().is_none()));
        let &(long, _, takes_value) = known.ok_or_else(|| format!("unknown option `{flag}`"))?;
        rest = after.trim_start_matches(['=', ' ', '\t']);
        let mut value = None;
        if takes_value {
            let (word, after) = match rest.chars().next() {
                None => return Err(format!("`{flag}` needs a value")),
                Some(quote @ ('"' | '\'')) => {
                    rest[1..].split_once(quote).unwrap_or((&rest[1..], ""))
                }
                // An editable target runs on to the next option: it may have a name or a marker.
                Some(_) if long == "--editable" => {
                    rest.split_at(rest.find(" --").unwrap_or(rest.len()))
                }
                Some(_) => rest.split_once([' ', '\t']).unwrap_or((rest, "")),
            };
            (value, rest) = (Some(word.trim()), after.trim_start());
        }
        options.push((long, value));
    }
    Ok(options)
}

fn entry(
    wanted: &str,
    editable: bool,
    hashes: Vec<String>,
    constraint_only: bool,
) -> Option<Entry> {
    let target = wanted.split(';').next().unwrap_or(wanted).trim();
    let is_archive = [".whl", ".tar.gz", ".zip"]
        .iter()
        .any(|it| target.ends_with(it));
    let named = Pep508::parse(wanted).filter(|it| it.url.is_some() || !(editable || is_archive));
    let address = named.as_ref().map_or(Some(target), |it| it.url);
    if let Some(path) = address.filter(|it| it.starts_with("file:") || !it.contains("://")) {
        if named.is_none()
            && !editable
            && !is_archive
            && !path.starts_with('.')
            && !path.contains('/')
        {
            return None;
        }
        let extras = target.split_once('[').and_then(|it| it.1.split_once(']'));
        let extras = extras.into_iter().flat_map(|it| it.0.split(','));
        return Some(Entry::Local {
            path: path.split('[').next().unwrap_or(path).to_owned(),
            extras: extras.map(|it| it.trim().to_owned()).collect(),
            editable,
        });
    }
    let text = match named {
        Some(_) => wanted.to_owned(),
        None => format!("{} @ {wanted}", name_in_url(target)?),
    };
    let requirement = Pep508::parse(&text)?;
    let version = requirement.exact_version().map(str::to_owned);
    let name = requirement.id.name;
    Some(Entry::Requirement {
        name,
        version,
        text,
        hashes,
        constraint_only,
    })
}

/// From `#egg=`, or else from the name of the archive or repository.
fn name_in_url(url: &str) -> Option<&str> {
    if let Some((_, egg)) = url.split_once("egg=") {
        return egg.split(['&', '=']).next();
    }
    let path = url
        .split_once("://")?
        .1
        .split(['#', '?'])
        .next()?
        .split_once('/')?
        .1;
    let last = path
        .split('@')
        .next()?
        .trim_end_matches('/')
        .rsplit('/')
        .next()?;
    let mut dashes = last.match_indices('-').map(|it| it.0);
    let version = dashes.find(|&at| last[at + 1..].starts_with(|c: char| c.is_ascii_digit()));
    Some(last[..version.unwrap_or(last.len())].trim_end_matches(".git"))
}
