//! The version moves that a commit message states, in Dependabot's and Renovate's words.

/// What may stand between Renovate's `update` and the name, or between the name and `to`.
const KINDS: &[&str] = &[
    "action",
    "crate",
    "dependency",
    "devdependency",
    "docker",
    "helm",
    "hook",
    "module",
    "plugin",
    "pre-commit",
    "release",
    "rust",
    "tag",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Claim<'a> {
    pub(super) name: &'a str,
    pub(super) from: Option<&'a str>,
    pub(super) to: &'a str,
    /// The wording is a bot's, so the name is surely a package's.
    pub(super) by_bot: bool,
}

/// Only claims of an exact version: `to v4` and ranges say too little to be wrong.
pub(super) fn claims(message: &str) -> Vec<Claim<'_>> {
    let mut lines = message.lines();
    let mut claims: Vec<_> = lines.next().and_then(subject).into_iter().collect();
    let (mut quoted, mut fenced, mut listed) = (0_usize, false, None);
    for line in lines.take_while(|line| !line.trim_end().ends_with("# Release Notes")) {
        quoted += line.matches("<details").count();
        fenced ^= line.starts_with("```");
        if quoted == 0 && !fenced {
            let row = line.strip_prefix('|').and_then(row);
            claims.extend(
                row.or_else(|| sentence(line))
                    .or_else(|| metadata(line, &mut listed)),
            );
        }
        quoted = quoted.saturating_sub(line.matches("</details").count());
    }
    claims
}

/// Whether the message says that a package goes, as Dependabot does when it drops a dependent.
pub(super) fn says_removed(message: &str, name: &str) -> bool {
    let words: Vec<_> = message.split_whitespace().collect();
    words.windows(2).any(|pair| {
        matches!(&*pair[0].to_lowercase(), "remove" | "removes") && plain(pair[1]) == name
    })
}

/// `chore(deps): bump NAME from A to B in /dir`, or `Update dependency NAME to vB`.
fn subject(line: &str) -> Option<Claim<'_>> {
    let is = |word: &str, any: &[&str]| any.iter().any(|it| word.eq_ignore_ascii_case(it));
    let words: Vec<_> = line.split_whitespace().collect();
    if is(words.first()?.trim_end_matches(':'), &["revert", "merge"]) {
        return None;
    }
    let verb = words
        .iter()
        .position(|word| is(word, &["bump", "update", "upgrade"]))?;
    let words = &words[verb + 1..];
    if let [name, "from", from, "to", to, ..] = *words {
        return claim(name, Some(from), to, false);
    }
    let to = words.iter().position(|word| *word == "to")?;
    let mut names = words[..to].iter().filter(|word| !is(word, KINDS));
    let name = names.next().filter(|_| names.next().is_none())?;
    let version = words.get(to + 1)?;
    claim(
        name,
        None,
        version,
        is(words[0], &["dependency", "devdependency"]) && version.starts_with('v'),
    )
}

/// ``Updates `NAME` from A to B``, or `Bumps [NAME](url) from A to B.`
fn sentence(line: &str) -> Option<Claim<'_>> {
    let rest = line
        .strip_prefix("Bumps ")
        .or(line.strip_prefix("Updates "))?;
    match rest.split_whitespace().collect::<Vec<_>>()[..] {
        [name, "from", from, "to", to] => claim(name, Some(from), to, name.starts_with(['[', '`'])),
        _ => None,
    }
}

/// A name and two versions in the last cells, or a name first and `A -> B` in a later cell.
fn row(line: &str) -> Option<Claim<'_>> {
    let cells: Vec<_> = line
        .trim_end()
        .trim_end_matches('|')
        .split('|')
        .map(str::trim)
        .collect();
    let arrow = cells
        .iter()
        .find_map(|cell| cell.split_once(" -> ").or(cell.split_once(" → ")));
    match (arrow, &cells[..]) {
        (Some((from, to)), [name, _, ..]) => claim(name, Some(from), to, false),
        (None, [name, from, to] | [_, name, from, to]) if exact(from).is_some() => claim(
            name,
            Some(from),
            to,
            name.starts_with('[') && to.starts_with('`'),
        ),
        _ => None,
    }
}

/// Dependabot's YAML block, in which a version follows the name that it belongs to.
fn metadata<'a>(line: &'a str, listed: &mut Option<&'a str>) -> Option<Claim<'a>> {
    if let Some(name) = line.strip_prefix("- dependency-name: ") {
        *listed = Some(name);
    }
    let version = line.strip_prefix("  dependency-version: ")?;
    claim(listed.take()?, None, version, true)
}

fn claim<'a>(name: &'a str, from: Option<&'a str>, to: &'a str, by_bot: bool) -> Option<Claim<'a>> {
    let (name, from, to) = (plain(name), from.and_then(exact), exact(to)?);
    (!name.is_empty()).then_some(Claim {
        name,
        from,
        to,
        by_bot,
    })
}

/// Without link, quotes or closing punctuation.
fn plain(text: &str) -> &str {
    let text = text.trim();
    let text = text.split_once("](").map_or(text, |it| it.0);
    text.trim_end_matches(['.', ','])
        .trim_matches(['[', '`', '"', '\''])
}

fn exact(text: &str) -> Option<&str> {
    let version = plain(text).trim_start_matches('v');
    let is_exact = version.starts_with(|c: char| c.is_ascii_digit())
        && version.contains('.')
        && version.split('.').all(|part| part != "x")
        && version
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || ".-+_!".contains(c));
    is_exact.then_some(version)
}
