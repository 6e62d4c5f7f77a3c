//! A Gemfile is a Ruby program. This reads its plain `gem` lines, and concludes nothing from
//! the rest: a gem counts for production, and as in step, unless a line clearly says otherwise.

use bumpgate_core::{Ecosystem, Files, Location, PackageId};
use foldhash::{HashMap, HashSet};

use super::gemfile_of;
use crate::syntax::Lines;
use crate::{Declared, Lockfile, Mismatch, Problem, Resolution, read_text};

struct Gem<'a> {
    name: &'a str,
    requirements: Vec<&'a str>,
    line: u32,
    dev: bool,
    /// No condition or computed value bears on it.
    is_certain: bool,
}

/// Notes what the Gemfile declares and where the lockfile disagrees. Gives its development gems.
pub(super) fn compare(
    files: &dyn Files,
    requested: &HashMap<&str, &str>,
    locked: &HashMap<&str, Vec<usize>>,
    lockfile: &mut Lockfile,
) -> HashSet<String> {
    let path = gemfile_of(&lockfile.path).unwrap_or_default();
    let Some(text) = Problem::set_aside(read_text(files, &path), &mut lockfile.problems) else {
        return HashSet::default();
    };
    lockfile.manifests.push(path.clone());
    let gems = gems(&text);
    for gem in &gems {
        let id = PackageId::new(Ecosystem::Gem, gem.name);
        let location = Location::new(path.clone(), gem.line);
        let range = gem.requirements.join(", ");
        let recorded = requested.get(gem.name);
        if let Some(recorded) =
            recorded.filter(|it| gem.is_certain && normalised(it) != normalised(&range))
        {
            let shown = |range: &str| {
                if range.is_empty() {
                    "any version".to_owned()
                } else {
                    range.to_owned()
                }
            };
            let reason = format!(
                "{path} asks for {} {}, but {} was locked for {}",
                gem.name,
                shown(&range),
                lockfile.path,
                shown(recorded)
            );
            lockfile.mismatches.push(Mismatch {
                package: Some(id.clone()),
                location: location.clone(),
                reason,
            });
        }
        let resolution = match (recorded, locked.get(gem.name)) {
            (None, _) if gem.is_certain => Resolution::Missing,
            (Some(_), Some(packages)) => Resolution::Trusted(packages[0]),
            _ => Resolution::Elsewhere,
        };
        lockfile.declared.push(Declared {
            id,
            range,
            location,
            dev: gem.dev,
            resolution,
        });
    }
    let production: HashSet<_> = gems
        .iter()
        .filter(|gem| !gem.dev)
        .map(|gem| gem.name)
        .collect();
    let names = gems.iter().map(|gem| gem.name);
    names
        .filter(|name| !production.contains(name))
        .map(str::to_owned)
        .collect()
}

/// Blocks are told by their indentation, which spares parsing Ruby.
fn gems(text: &str) -> Vec<Gem<'_>> {
    let mut gems = Vec::new();
    let mut enclosing: Vec<(usize, &str)> = Vec::new();
    for (line, whole) in Lines::numbered(text) {
        let code = whole.split(" #").next().unwrap_or_default().trim();
        if code.is_empty() || code.starts_with('#') {
            continue;
        }
        let indent = whole.len() - whole.trim_start().len();
        enclosing.truncate(enclosing.partition_point(|outer| outer.0 < indent));
        if let Some((name, requirements, options)) = arguments(code) {
            let groups = enclosing.iter().filter_map(|it| it.1.strip_prefix("group"));
            let inline = options
                .split_once("group")
                .map(|it| it.1.trim_start_matches(['s', ':', ' ', '=', '>']));
            let mut groups = groups.chain(inline).flat_map(group_names).peekable();
            let dev =
                groups.peek().is_some() && groups.all(|it| matches!(it, "development" | "test"));
            let is_unconditional = enclosing
                .iter()
                .all(|it| it.1.starts_with("group ") && it.1.ends_with(" do"));
            let starts_option = |it: &str| {
                it.starts_with(':') || it.split(' ').next().is_some_and(|word| word.ends_with(':'))
            };
            let is_plain = options.is_empty()
                || (starts_option(options)
                    && !options.contains(" if ")
                    && !options.contains(" unless "));
            gems.push(Gem {
                name,
                requirements,
                line,
                dev,
                is_certain: is_unconditional && is_plain && !code.ends_with(','),
            });
        }
        enclosing.push((indent, code));
    }
    gems
}

/// The name, the requirements and the rest of a `gem "name", "~> 1.0", …` line.
fn arguments(code: &str) -> Option<(&str, Vec<&str>, &str)> {
    let mut rest = code.strip_prefix("gem")?.trim_start_matches([' ', '(']);
    let mut strings = Vec::new();
    while let Some((string, after)) = rest
        .strip_prefix(['"', '\''])
        .and_then(|it| it.split_once(['"', '\'']))
    {
        if string.contains("#{") {
            break;
        }
        strings.push(string);
        rest = after.trim_start_matches([' ', ',', ')']);
    }
    let (name, requirements) = strings.split_first()?;
    Some((name, requirements.to_vec(), rest))
}

/// The names that start a list such as `:development, :test do` or `%i[test], require: false`.
fn group_names(list: &str) -> impl Iterator<Item = &str> {
    let words = list
        .split([' ', ',', '[', ']', '(', ')', '"', '\''])
        .filter(|it| !matches!(*it, "" | "%i" | "%w"));
    words
        .take_while(|it| *it != "do" && !it.ends_with(':'))
        .map(|it| it.trim_start_matches(':'))
}

/// Bundler sorts requirements, spaces them evenly, writes `= 1.0` for `1.0`, and drops `>= 0`.
fn normalised(requirement: &str) -> Vec<String> {
    let parts = requirement
        .split(',')
        .map(|part| part.replace(' ', "").replace('-', ".pre."));
    let parts = parts.map(|part| part.trim_start_matches('=').to_owned());
    let mut parts: Vec<_> = parts
        .filter(|part| !matches!(part.as_str(), "" | ">=0"))
        .collect();
    parts.sort();
    parts.dedup();
    parts
}
