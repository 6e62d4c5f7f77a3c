//! The blocks of a digest. Its links come from its items, and from what the firewall admitted.

use std::collections::BTreeSet;

use bumpgate_core::counted;
use bumpgate_notify::{Block, Line, Span};
use jiff::tz::TimeZone;

use super::editor::{Edition, Rewrite};
use super::stories::{Selection, Story};
use crate::feed::tidy;
use crate::item::{Exposure, Item};

const SUMMARY_CHARS: usize = 240;
const WARNINGS_SHOWN: usize = 10;
const SOURCES_SHOWN: usize = 5;

#[derive(Clone, Copy)]
pub(super) struct Layout<'a> {
    pub(super) selection: &'a Selection,
    pub(super) warnings: &'a [String],
    pub(super) edition: &'a Edition,
    pub(super) time_zone: &'a TimeZone,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Advisories,
    Yours,
    News,
}

impl Section {
    fn of(story: &Story) -> Self {
        match story.lead() {
            lead if lead.exposure().is_some() => Self::Advisories,
            lead if !lead.yours().is_empty() => Self::Yours,
            _ => Self::News,
        }
    }
}

impl Layout<'_> {
    pub(super) fn blocks(self) -> Vec<Block> {
        let mut blocks = vec![self.opening(), self.warnings()];
        let mut current = None;
        for (section, story, rewrite) in self.ordered() {
            let is_first = current.replace(section) != Some(section);
            let heading = is_first.then(|| vec![Span::Strong(self.heading(section))]);
            blocks.push(
                heading
                    .into_iter()
                    .chain(story_lines(story, rewrite))
                    .collect(),
            );
        }
        blocks.push(self.closing());
        for block in &mut blocks {
            block.retain(|line| !line.is_empty());
        }
        blocks.retain(|block| !block.is_empty());
        blocks
    }

    /// A story that the model left out follows those that it ordered.
    fn ordered(&self) -> Vec<(Section, &Story, Option<&Rewrite>)> {
        let rewrites = &self.edition.rewrites;
        let place = |index| rewrites.iter().position(|it| it.story == index);
        let mut stories: Vec<_> = self.selection.stories.iter().enumerate().collect();
        stories.sort_by_key(|(index, story)| match Section::of(story) {
            Section::Advisories => (Section::Advisories, 0),
            section => (section, place(*index).unwrap_or(usize::MAX)),
        });
        let rewritten = |(index, story)| {
            (
                Section::of(story),
                story,
                place(index).map(|it| &rewrites[it]),
            )
        };
        stories.into_iter().map(rewritten).collect()
    }

    fn heading(self, section: Section) -> String {
        let written = &self.edition.headings;
        let (written, plain) = match section {
            Section::Advisories => (&written.advisories, "Advisories in your dependencies"),
            Section::Yours => (&written.yours, "News that names what you use"),
            Section::News => (&written.news, "News"),
        };
        if written.is_empty() { plain } else { written }.to_owned()
    }

    fn opening(self) -> Block {
        let dates = self
            .selection
            .items()
            .map(|it| self.time_zone.to_datetime(it.date).date());
        let dates: BTreeSet<_> = dates.collect();
        let span = match (dates.first(), dates.last()) {
            (Some(first), Some(last)) if first < last => format!("from {first} to {last}"),
            (Some(only), _) => format!("of {only}"),
            (None, _) => return Vec::new(),
        };
        let stories = counted(self.selection.stories.len(), "story");
        let zone = self.time_zone.iana_name().unwrap_or("local time");
        let line = vec![Span::Text(format!("{stories} {span} ({zone})"))];
        vec![line, self.edition.overview.clone()]
    }

    fn warnings(self) -> Block {
        let warning = |text: &String| {
            vec![
                Span::Strong("Warning".to_owned()),
                Span::Text(format!(": {text}")),
            ]
        };
        let mut lines: Block = self
            .warnings
            .iter()
            .take(WARNINGS_SHOWN)
            .map(warning)
            .collect();
        if let more @ 1.. = self.warnings.len().saturating_sub(WARNINGS_SHOWN) {
            let text = format!("And {more} more, which bumpgate watch collect lists.");
            lines.push(vec![Span::Text(text)]);
        }
        lines
    }

    fn closing(self) -> Block {
        let (overflow, repeats) = (self.selection.overflow, self.selection.repeats.len());
        let among = match self.selection.overflowing_advisories {
            0 => String::new(),
            count => format!(
                ", including {} in your dependencies",
                counted(count, "advisory")
            ),
        };
        let sentences = [
            (overflow > 0)
                .then(|| format!("Still queued: {}{among}.", counted(overflow, "more story"))),
            (repeats > 0).then(|| {
                format!(
                    "Left out: {} that recent digests covered.",
                    counted(repeats, "item")
                )
            }),
            self.edition.label.clone(),
        ];
        let lines = sentences.into_iter().flatten();
        lines.map(|it| vec![Span::Text(it)]).collect()
    }
}

fn story_lines(story: &Story, rewrite: Option<&Rewrite>) -> Block {
    let lead = story.lead();
    let headline = rewrite.map(|it| &it.headline).filter(|it| !it.is_empty());
    let headline = headline.unwrap_or(&lead.title);
    let summary = rewrite.map(|it| it.summary.clone());
    let mut lines = Vec::new();
    if let Some(exposure) = lead.exposure() {
        let title = Some(&lead.title).filter(|it| !it.is_empty());
        let mut first = vec![Span::Strong(gravity(exposure)), Span::text(" ")];
        first.push(linked(&exposure.id, lead));
        first.extend(title.map(|it| Span::Text(format!(": {it}"))));
        lines.extend([first, summary.unwrap_or_default()]);
        // An advisory and its entry in KEV give the same line.
        for line in story.items().filter_map(remedy) {
            lines.extend((!lines.contains(&line)).then_some(line));
        }
    } else {
        let plain = || Some(tidy(&lead.summary, SUMMARY_CHARS)).filter(|it| !it.is_empty());
        lines.push(vec![
            linked(headline, lead),
            Span::Text(format!(" ({})", lead.source)),
        ]);
        lines.push(summary.unwrap_or_else(|| plain().map(Span::Text).into_iter().collect()));
        let yours: BTreeSet<_> = story
            .items()
            .flat_map(Item::yours)
            .map(String::as_str)
            .collect();
        if !yours.is_empty() {
            lines.push(vec![Span::Text(format!(
                "Yours: {}",
                Vec::from_iter(yours).join(", ")
            ))]);
        }
    }
    lines.push(other_sources(story));
    lines
}

fn gravity(exposure: &Exposure) -> String {
    let severity = match exposure.severity {
        _ if exposure.is_malware => "malware",
        Some(severity) => severity.as_str(),
        None => "unscored",
    };
    let exploited = exposure.is_exploited.then_some(", exploited (CISA KEV)");
    severity.to_uppercase() + exploited.unwrap_or_default()
}

fn remedy(item: &Item) -> Option<Line> {
    let exposure = item.exposure()?;
    let text = format!(
        "{} has {}: {}",
        item.source, exposure.package, exposure.next_step
    );
    Some(match &exposure.command {
        Some(command) => vec![Span::Text(text + ". Run "), Span::Code(command.clone())],
        None => vec![Span::Text(text)],
    })
}

fn other_sources(story: &Story) -> Line {
    let others = story.items().skip(1).filter(|it| it.exposure().is_none());
    let (others, mut line): (Vec<_>, _) = (others.collect(), Vec::new());
    for item in others.iter().take(SOURCES_SHOWN) {
        line.push(Span::text(if line.is_empty() { "Also in " } else { ", " }));
        line.push(linked(&item.source, item));
    }
    if let more @ 1.. = others.len().saturating_sub(SOURCES_SHOWN) {
        line.push(Span::Text(format!(" and {more} more")));
    }
    line
}

/// To where the item's redirects end, which spares the reader a tracker.
fn linked(label: &str, item: &Item) -> Span {
    match item.links.last() {
        Some(link) => Span::Link(label.to_owned(), link.clone()),
        None => Span::text(label),
    }
}
