//! What each service takes: the shape of a request, its size, and its pace.

use std::time::Duration;

use serde_json::{Value, json};

use crate::markup::{Markup, code, inert};
use crate::{Block, Line, Span};

const SLACK_SECTION_BYTES: usize = 3000;
const SLACK_BLOCKS: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    Slack,
    Mattermost,
    Teams,
    Discord,
    Webhook,
}

#[derive(Clone, Copy)]
pub(crate) struct Page<'a> {
    pub(crate) id: &'a str,
    pub(crate) title: &'a str,
    /// Counted from 1.
    pub(crate) number: usize,
    pub(crate) count: usize,
    pub(crate) blocks: &'a [Block],
}

impl Page<'_> {
    fn heading(self) -> String {
        match self.count {
            1 => self.title.to_owned(),
            count => format!("{} ({}/{count})", self.title, self.number),
        }
    }

    fn headed(self) -> Vec<Block> {
        [&[vec![vec![Span::Strong(self.heading())]]], self.blocks].concat()
    }
}

impl Service {
    /// In bytes of UTF-8, which are never fewer than the characters that a service counts.
    pub(crate) fn limit(self) -> usize {
        match self {
            Self::Slack => 12_000,
            Self::Mattermost => 16_383,
            Self::Teams => 24_000,
            Self::Discord => 2000,
            Self::Webhook => 64_000,
        }
    }

    /// Between two parts.
    pub(crate) fn pause(self) -> Duration {
        Duration::from_millis(match self {
            Self::Slack => 1000,
            Self::Discord => 400,
            Self::Teams => 300,
            Self::Mattermost | Self::Webhook => 0,
        })
    }

    pub(crate) fn fits(self, page: Page, limit: usize) -> bool {
        let body = self.body(page);
        let length = |text: &Value| text.as_str().map_or(0, str::len);
        match self {
            Self::Slack => {
                let sections = body["blocks"].as_array().into_iter().flatten();
                let lengths: Vec<_> = sections.map(|it| length(&it["text"]["text"])).collect();
                lengths.len() <= SLACK_BLOCKS
                    && lengths.iter().all(|it| *it <= SLACK_SECTION_BYTES)
                    && lengths.iter().sum::<usize>() <= limit
            }
            Self::Mattermost => length(&body["text"]) <= limit,
            Self::Discord => length(&body["content"]) <= limit,
            Self::Teams | Self::Webhook => body.to_string().len() <= limit,
        }
    }

    pub(crate) fn body(self, page: Page) -> Value {
        match self {
            Self::Slack => slack(page),
            Self::Mattermost => json!({ "text": Markup::CommonMark.blocks(&page.headed()) }),
            Self::Teams => teams(page),
            Self::Discord => {
                const SUPPRESS_EMBEDS: u8 = 1 << 2;
                json!({
                    "content": Markup::Discord.blocks(&page.headed()),
                    "allowed_mentions": { "parse": [] },
                    "flags": SUPPRESS_EMBEDS,
                })
            }
            Self::Webhook => json!({
                "schema": 1,
                "id": page.id,
                "part": page.number,
                "parts": page.count,
                "title": inert(page.title),
                "text": Markup::CommonMark.blocks(&page.headed()),
            }),
        }
    }
}

/// `verbatim` stops Slack from finding links and mentions by itself.
fn slack(page: Page) -> Value {
    let section = |block: &Block| {
        let text =
            json!({ "type": "mrkdwn", "text": Markup::Slack.block(block), "verbatim": true });
        json!({ "type": "section", "text": text })
    };
    json!({
        "text": Markup::Slack.text(&page.heading()),
        "blocks": page.headed().iter().map(section).collect::<Value>(),
        "unfurl_links": false,
        "unfurl_media": false,
    })
}

/// A `TextRun`, unlike a `TextBlock`, is not read as Markdown.
fn teams(page: Page) -> Value {
    let run = |span: &Span| match span {
        Span::Text(text) => json!({ "type": "TextRun", "text": teams_text(text) }),
        Span::Strong(text) => {
            json!({ "type": "TextRun", "text": teams_text(text), "weight": "Bolder" })
        }
        Span::Code(text) => {
            json!({ "type": "TextRun", "text": code(text), "fontType": "Monospace" })
        }
        Span::Link(text, link) => json!({
            "type": "TextRun", "text": teams_text(text), "color": "Accent",
            "selectAction": { "type": "Action.OpenUrl", "url": link },
        }),
    };
    let paragraph = |(index, line): (usize, &Line)| {
        json!({
            "type": "RichTextBlock",
            "spacing": if index == 0 { "Medium" } else { "None" },
            "inlines": line.iter().map(run).collect::<Value>(),
        })
    };
    let blocks = page.headed();
    let lines = blocks.iter().flat_map(|it| it.iter().enumerate());
    let card = json!({
        "type": "AdaptiveCard",
        "version": "1.2",
        "msteams": { "width": "Full" },
        "body": lines.map(paragraph).collect::<Value>(),
    });
    let kind = "application/vnd.microsoft.card.adaptive";
    json!({ "type": "message", "attachments": [{ "contentType": kind, "content": card }] })
}

/// Nor is it left to a client to agree: this breaks `[label](target)` and `<at>name</at>`.
fn teams_text(text: &str) -> String {
    inert(text).replace("](", "] (").replace('<', "‹")
}
