//! A whole report as Markdown, and the parts that a comment shares with it.

use bumpgate_core::{Coverage, Finding, Location, Mention, Report, Testimony, clipped, counted};

use crate::outline::{Hold, Note, Outline, chain, movement, role, short_commit};
use crate::testimony;
use crate::text::printable;

const MAX_HOLDS: usize = 15;
const MAX_ROWS: usize = 60;
const MAX_CHARS: usize = 500;

pub fn markdown(report: &Report) -> String {
    let outline = Outline::of(report);
    let verdict = report
        .verdict()
        .map(|it| format!("{}: ", it.as_str()))
        .unwrap_or_default();
    let mut blocks = vec![format!("## {verdict}{}", inline(&outline.headline))];
    if !outline.backlog.is_empty() {
        let rows = outline.backlog.iter().flat_map(|exposed| {
            exposed.rows.iter().map(|row| {
                let (severity, place) = (row.severity().to_owned(), exposed.location.to_string());
                let (id, via) = (row.advisory.id.clone(), chain(&exposed.package.via));
                [
                    exposed.name(),
                    severity,
                    id,
                    row.fix(),
                    row.remarks(),
                    via,
                    place,
                ]
            })
        });
        let header = [
            "package", "severity", "advisory", "fix", "about", "via", "file",
        ];
        blocks.extend(table(header, rows.collect::<Vec<_>>().into_iter()));
    }
    blocks.extend(outline.holds.iter().take(MAX_HOLDS).flat_map(hold));
    blocks.extend(more(outline.holds.len(), MAX_HOLDS));
    if !report.testimony.is_empty() {
        blocks.push(format!("### {}: {}", testimony::HEADING, testimony::LABEL));
        blocks.extend(report.testimony.iter().map(testified));
    }

    if let Some(revisions) = report.revisions().filter(|_| !report.changes.is_empty()) {
        let (base, head) = (short_commit(&revisions.base), short_commit(&revisions.head));
        blocks.push(format!(
            "### Changes against {} ({base}..{head})",
            inline(&revisions.target)
        ));
        blocks.extend(changes(report));
    }
    if !outline.notes.is_empty() {
        blocks.push("### Notes".to_owned());
        blocks.extend(notes(&outline.notes));
    }
    if !outline.not_checked.is_empty() {
        blocks.push("### Not checked".to_owned());
        blocks.extend(coverage(&outline.not_checked));
    }
    if !outline.checked.is_empty() {
        blocks.push(format!(
            "<details><summary>{} ran</summary>",
            counted(outline.checked.len(), "check")
        ));
        blocks.extend(coverage(&outline.checked));
        blocks.push("</details>".to_owned());
    }
    blocks.join("\n\n") + "\n"
}

pub(crate) fn changes(report: &Report) -> Vec<String> {
    let rows = report.changes.iter().map(|it| {
        [
            it.package.name.to_string(),
            movement(it),
            role(it),
            it.file.to_string(),
        ]
    });
    table(["package", "change", "role", "file"], rows)
}

pub(crate) fn notes(notes: &[Note]) -> Vec<String> {
    let line = |note: &Note| format!("- {} (`{}`)", inline(&note.text), note.rule);
    let lines: Vec<_> = notes.iter().map(line).collect();
    Vec::from_iter((!lines.is_empty()).then(|| lines.join("\n")))
}

fn hold(hold: &Hold) -> Vec<String> {
    let (verdict, source) = (hold.verdict.as_str(), hold.source);
    let (message, next_step) = (inline(&hold.message), inline(hold.next_step));
    let mut blocks = vec![
        format!("**{verdict}** `{source}`: {message}"),
        format!("Next: {next_step}"),
    ];
    blocks.extend(hold.detailed.map(details).unwrap_or_default());
    blocks
}

pub(crate) fn details(finding: &Finding) -> Vec<String> {
    let via = finding
        .package
        .iter()
        .filter(|it| !it.via.is_empty())
        .map(|it| format!("via {}", chain(&it.via)));
    let quoting = |place: String, source: Option<&String>| match source {
        Some(source) => format!("{place}\n    {}", printable(source.trim())),
        None => place,
    };
    let places = finding
        .locations
        .iter()
        .map(|it| quoting(printable(&it.to_string()), it.source.as_ref()));
    let evidence = finding.evidence.iter().map(|it| {
        let place = Location::new(it.file.clone(), it.line);
        quoting(
            printable(&format!("{place} in the package: {}", it.label)),
            it.quote.as_ref(),
        )
    });
    let places: Vec<_> = via
        .map(|it| printable(&it))
        .chain(places)
        .chain(evidence)
        .take(10)
        .collect();
    let printed: Vec<_> = finding
        .excerpt
        .iter()
        .flat_map(|it| it.text.lines())
        .map(printable)
        .collect();
    [places, printed]
        .iter()
        .filter(|lines| !lines.is_empty())
        .map(|lines| fenced(&lines.join("\n")))
        .collect()
}

pub(crate) fn testified(one: &Testimony) -> String {
    // A parsed URL has no angle bracket or space left that could end the link.
    let mention = |it: &Mention| {
        format!(
            "\n- [{}](<{}>): {}",
            inline(&it.place),
            it.link,
            inline(&it.text)
        )
    };
    let mentions = testimony::mentions(one).iter().map(mention);
    std::iter::once(inline(&testimony::summary(one)))
        .chain(mentions)
        .collect()
}

pub(crate) fn coverage(entries: &[&Coverage]) -> Vec<String> {
    let row = |it: &&Coverage| {
        [
            it.check.to_owned(),
            it.subject.clone(),
            it.status.reason().unwrap_or_default().to_owned(),
        ]
    };
    table(["check", "subject", "detail"], entries.iter().map(row))
}

fn table<const N: usize>(
    header: [&str; N],
    rows: impl ExactSizeIterator<Item = [String; N]>,
) -> Vec<String> {
    if rows.len() == 0 {
        return Vec::new();
    }
    let rest = more(rows.len(), MAX_ROWS);
    let rows = rows
        .take(MAX_ROWS)
        .map(|row| row.map(|cell| inline(&cell)).join(" | "));
    let lines = [header.join(" | "), ["---"; N].join(" | ")]
        .into_iter()
        .chain(rows);
    let table: Vec<_> = lines.map(|line| format!("| {line} |")).collect();
    std::iter::once(table.join("\n")).chain(rest).collect()
}

pub(crate) fn more(total: usize, shown: usize) -> Option<String> {
    (total > shown).then(|| format!("And {} more; `--format json` lists them.", total - shown))
}

/// A fence that nothing inside can close. Its lines are indented, since GitLab takes a line that
/// starts with `/` for a command, and does not read fences as Markdown does.
fn fenced(text: &str) -> String {
    let lines = text
        .lines()
        .map(|line| format!(" {}", clipped(line, MAX_CHARS)));
    let text = lines.collect::<Vec<_>>().join("\n");
    let longest = text
        .split(|letter| letter != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{text}\n{fence}")
}

/// Text that makes no markup, link or mention. Only its pairs of backticks keep their meaning.
pub fn inline(text: &str) -> String {
    // A word joiner is invisible, and stops a forge from seeing a mention, an issue or an address.
    const JOINER: &str = "&#8288;";
    let text = printable(&clipped(text, MAX_CHARS));
    let is_paired = text.matches('`').count().is_multiple_of(2);
    let mut in_code = false;
    let mut escaped = String::with_capacity(text.len());
    for (position, letter) in text.char_indices() {
        match letter {
            '`' if is_paired => {
                in_code = !in_code;
                escaped.push_str(if in_code { "<code>" } else { "</code>" });
            }
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '$' | '!' => {
                escaped.extend(['\\', letter]);
            }
            '@' | '#' | '%' => escaped.extend([&letter.to_string(), JOINER]),
            '/' if position == 0 || text[..position].ends_with(':') => {
                escaped.extend([JOINER, "/"]);
            }
            // It could open the name of an emoji.
            ':' if text[position + 1..]
                .split(' ')
                .next()
                .is_some_and(|it| it.contains(':')) =>
            {
                escaped.extend([":", JOINER]);
            }
            '-' if text[..position].ends_with("GH") => escaped.extend([JOINER, "-"]),
            '.' if text[..position].ends_with("www") => escaped.extend([JOINER, "."]),
            _ => escaped.push(letter),
        }
    }
    escaped
}
