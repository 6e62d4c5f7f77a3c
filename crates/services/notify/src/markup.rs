//! Spans in each markup language, with their text kept from acting as any.

use bumpgate_report::printable;

use crate::{Block, Line, Link, Span};

/// Invisible, and part of no name or address.
const JOINER: char = '\u{2060}';

/// Text in which no client finds an address or a mention. What is plainly an address is defanged
/// for all to see; `Node.js` or `@scope/name` look as they did.
pub(crate) fn inert(text: &str) -> String {
    let text = printable(text).replace("://", "[:]//");
    let mut shown = String::with_capacity(text.len());
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        let next = letters.peek().copied().unwrap_or(' ');
        shown.push(letter);
        let could_join = match letter {
            '@' => true,
            '/' => next == '/',
            '.' | '。' => next.is_alphabetic() || ends_with_www(&shown),
            ':' => !next.is_whitespace() && next != ']',
            _ => false,
        };
        shown.extend(could_join.then_some(JOINER));
    }
    shown
}

/// Code is copied, so it gets no joiner. No service finds a mention in it.
pub(crate) fn code(text: &str) -> String {
    printable(text).replace('`', "'").replace("://", "[:]//")
}

pub(crate) fn entities(text: &str) -> String {
    let text = text.replace('&', "&amp;");
    text.replace('<', "&lt;").replace('>', "&gt;")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Markup {
    CommonMark,
    /// Markdown with no entities.
    Discord,
    Slack,
    Html,
}

impl Markup {
    pub(crate) fn blocks(self, blocks: &[Block]) -> String {
        let blocks: Vec<_> = blocks.iter().map(|it| self.block(it)).collect();
        blocks.join("\n\n")
    }

    pub(crate) fn block(self, block: &Block) -> String {
        let lines: Vec<_> = block.iter().map(|it| self.line(it)).collect();
        match self {
            Self::CommonMark => lines.join("  \n"),
            Self::Discord | Self::Slack => lines.join("\n"),
            Self::Html => format!("<p>{}</p>", lines.join("<br>\n")),
        }
    }

    fn line(self, line: &Line) -> String {
        let line: String = line.iter().map(|it| self.span(it)).collect();
        let line = line.trim_start();
        // These would start a list or underline a heading, and a `/` a command.
        if self != Self::Html && line.starts_with(['-', '+', '=', '/']) {
            return format!("{JOINER}{line}");
        }
        line.to_owned()
    }

    fn span(self, span: &Span) -> String {
        match (span, self) {
            (Span::Text(text), _) => self.text(text),
            (Span::Strong(text), Self::Html) => format!("<strong>{}</strong>", self.text(text)),
            (Span::Strong(text), Self::Slack) => format!("*{}*", self.text(text)),
            (Span::Strong(text), _) => format!("**{}**", self.text(text)),
            (Span::Code(text), Self::Html) => format!("<code>{}</code>", entities(&code(text))),
            (Span::Code(text), Self::Slack) => format!("`{}`", entities(&code(text))),
            // Mattermost rewrites Slack's `<…>` before it reads the Markdown.
            (Span::Code(text), _) => format!("`{}`", code(text).replace('<', "‹")),
            (Span::Link(text, link), _) => self.link(&self.text(text), link),
        }
    }

    fn link(self, label: &str, link: &Link) -> String {
        let url = link.as_str();
        match self {
            Self::Html => {
                let url = entities(url).replace('"', "&quot;");
                format!("<a href=\"{url}\" rel=\"noreferrer\">{label}</a>")
            }
            Self::Slack => format!("<{}|{label}>", entities(url)),
            Self::CommonMark if !url.contains(['(', ')']) => format!("[{label}]({url})"),
            Self::CommonMark | Self::Discord => format!("[{label}](<{url}>)"),
        }
    }

    pub(crate) fn text(self, text: &str) -> String {
        let text = inert(text);
        match self {
            Self::Html => entities(&text),
            // It has no way to escape these.
            Self::Slack => entities(&text).replace('`', "'").replace('*', "∗"),
            Self::CommonMark => backslashed(&entities(&text)),
            // It shows a backslash in a link's label, and counts the brackets in it.
            Self::Discord => {
                let text = text.replace('[', "［").replace(']', "］");
                backslashed(&text.replace('<', "‹").replace('>', "›"))
            }
        }
    }
}

fn backslashed(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        // At the end of a span, it would make an image of the link that follows.
        let is_last_bang = letter == '!' && letters.peek().is_none();
        if is_last_bang || "\\`*_[]|~#$".contains(letter) {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    escaped
}

fn ends_with_www(text: &str) -> bool {
    let end = text.as_bytes().last_chunk::<4>();
    end.is_some_and(|it| it.eq_ignore_ascii_case(b"www."))
}
