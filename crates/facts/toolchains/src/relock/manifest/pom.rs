//! Versions in a POM, which stand beside an artifact or in a property, here or in a parent.

use std::ops::Range;

use bumpgate_core::RepoPath;
use bumpgate_lockfiles::{Lockfile, Problem};
use regex::{Captures, Regex, regex};

use super::Splices;
use crate::relock::Move;

/// A property may name another.
const MAX_HOPS: usize = 4;

/// The text with spaces in place of what `hidden` matches, so that every offset still holds.
fn blanked(text: &str, hidden: &Regex) -> String {
    let blank = |found: &Captures| " ".repeat(found[0].len());
    hidden.replace_all(text, blank).into_owned()
}

/// Where the text of the first element called `name` lies.
fn element(text: &str, within: Range<usize>, name: &str) -> Option<Range<usize>> {
    let open = format!("<{name}>");
    let start = within.start + text[within.clone()].find(&open)? + open.len();
    let inner = text.get(start..within.end)?.split_once('<')?.0;
    let start = start + inner.len() - inner.trim_start().len();
    Some(start..start + inner.trim().len())
}

pub(super) fn set_version(
    splices: &mut Splices,
    pom: &Lockfile,
    step: &Move,
) -> Result<(), Problem> {
    let (group, artifact) = step.name().split_once(':').unwrap_or_default();
    let mut poms = Vec::new();
    for path in std::iter::once(&pom.path).chain(&pom.manifests) {
        let noise = regex!(r"(?s)<!--.*?-->|<exclusions>.*?</exclusions>");
        poms.push((path, blanked(&splices.text(path)?, noise)));
    }
    let property = |name: &str| {
        poms.iter().find_map(|(path, text)| {
            let mut tables = regex!(r"(?s)<properties>.*?</properties>").find_iter(text);
            Some((
                *path,
                text,
                tables.find_map(|it| element(text, it.range(), name))?,
            ))
        })
    };
    // A plugin's own coordinates come before whatever it holds.
    let uses = regex!(
        r"(?s)<(?:dependency|plugin|parent|extension)>.*?<(?:/dependency|/plugin|/parent|/extension|dependencies|configuration|executions)>"
    );
    let mut is_set = false;
    for (path, text) in &poms {
        for found in uses.find_iter(text) {
            let field = |name| element(text, found.range(), name);
            let is_group = |it: Range<usize>| text[it.clone()] == *group || text[it].contains('$');
            if field("artifactId").is_none_or(|it| text[it] != *artifact)
                || !field("groupId").is_none_or(is_group)
            {
                continue;
            }
            let own = field("version").map(|place| (*path, text, place));
            let hops = std::iter::successors(own, |(_, text, place)| {
                property(text[place.clone()].strip_prefix("${")?.strip_suffix('}')?)
            });
            if let Some((path, text, place)) = hops.take(MAX_HOPS).last()
                && !text[place.clone()].contains('$')
            {
                let version = text[place.clone()].trim_matches(['[', ']']);
                is_set |= step.starts_at(version) || step.ends_at(version);
                if step.starts_at(version) {
                    let new = text[place.clone()].replace(version, &step.to);
                    splices.replace(
                        path,
                        place,
                        if version.contains(',') {
                            &step.to
                        } else {
                            &new
                        },
                    );
                }
            }
        }
    }
    is_set.then_some(()).ok_or_else(|| {
        let reason = format!("no POM of the repository gives {} its version", step.name());
        Problem::new(&pom.path, None, reason, "add it to `dependencyManagement`")
    })
}

/// Adds an entry at the top of `dependencyManagement`, where it wins over any imported one.
pub(super) fn manage(splices: &mut Splices, path: &RepoPath, step: &Move) -> Result<(), Problem> {
    let source = splices.text(path)?;
    let others = regex!(r"(?s)<!--.*?-->|<profiles>.*?</profiles>|<build>.*?</build>");
    let text = blanked(&source, others);
    let unit = regex!(r"\n([ \t]+)<modelVersion>").captures(&source);
    let unit = unit.as_ref().map_or("  ", |it| &it[1]);
    let newline = if source.contains("\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    let line = |depth, text: &str| format!("{newline}{}{text}", unit.repeat(depth));
    let (group, artifact) = step.name().split_once(':').unwrap_or_default();
    let entry = [
        line(3, "<dependency>"),
        line(4, &format!("<groupId>{group}</groupId>")),
        line(4, &format!("<artifactId>{artifact}</artifactId>")),
        line(4, &format!("<version>{}</version>", step.to)),
        line(3, "</dependency>"),
    ]
    .concat();
    if let Some(list) = regex!(r"<dependencyManagement>\s*<dependencies>").find(&text) {
        splices.replace(path, list.end()..list.end(), &entry);
        return Ok(());
    }
    let next = regex!(r"<dependencies>|</project>").find(&text);
    let next = next.ok_or_else(|| Problem::damaged(path, None, "the file has no </project>"))?;
    let at = source[..next.start()].trim_end().len();
    let opening = line(1, "<dependencyManagement>") + &line(2, "<dependencies>");
    let closing = line(2, "</dependencies>") + &line(1, "</dependencyManagement>");
    splices.replace(path, at..at, &[opening, entry, closing].concat());
    Ok(())
}
