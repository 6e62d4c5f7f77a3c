//! One line of plain text, from what may be HTML.

use feed_rs::model::Text;
use scraper::node::Node;
use scraper::{ElementRef, Html};

/// Only the start is shown, and the time to parse can grow with the square of the length.
const MAX_HTML_BYTES: usize = 8 << 10;
const UNSEEN: [&str; 5] = ["script", "style", "template", "noscript", "svg"];
const INLINE: [&str; 16] = [
    "a", "abbr", "b", "code", "em", "font", "i", "kbd", "mark", "s", "small", "span", "strong",
    "sub", "sup", "u",
];

/// It is converted only for an entry that turns out to be new.
#[derive(Debug)]
pub(crate) enum Prose {
    Plain(String),
    Html(String),
    /// RSS does not say whether a title is HTML, and many feeds that do say are wrong.
    Unsure(String),
}

impl Default for Prose {
    fn default() -> Self {
        Self::Plain(String::new())
    }
}

impl Prose {
    pub(super) fn of(text: Text) -> Self {
        if text.content_type.as_str().contains("html") {
            Self::Html(text.content)
        } else {
            Self::Unsure(text.content)
        }
    }

    pub(crate) fn raw(&self) -> &str {
        let (Self::Plain(text) | Self::Html(text) | Self::Unsure(text)) = self;
        text
    }

    pub(crate) fn plain(&self, max_chars: usize) -> String {
        let raw = self.raw();
        let raw = &raw[..raw.floor_char_boundary(MAX_HTML_BYTES)];
        let parsed = |html: &str| text_of(Html::parse_fragment(html).root_element());
        let has_markup = || ["</", "<br", "<p>", "/>"].iter().any(|it| raw.contains(it));
        match self {
            _ if !raw.contains(['<', '&']) => tidy(raw, max_chars),
            Self::Plain(_) => tidy(raw, max_chars),
            // As in `Vec<T>`, or a report about `<script>`.
            Self::Unsure(_) if !has_markup() => tidy(&parsed(&raw.replace('<', "&lt;")), max_chars),
            Self::Unsure(_) | Self::Html(_) => tidy(&parsed(raw), max_chars),
        }
    }
}

/// What a browser would show, with a space wherever it would break the line.
pub(super) fn text_of(element: ElementRef) -> String {
    let is_block = |node: &Node| (node.as_element()).is_some_and(|it| !INLINE.contains(&it.name()));
    let is_unseen = |node: &Node| (node.as_element()).is_some_and(|it| UNSEEN.contains(&it.name()));
    let mut text = String::new();
    for node in element.descendants() {
        if is_block(node.value()) || node.prev_sibling().is_some_and(|it| is_block(it.value())) {
            text.push(' ');
        }
        let is_shown = !node.parent().is_some_and(|it| is_unseen(it.value()));
        text.extend(node.value().as_text().filter(|_| is_shown).map(|it| &**it));
    }
    text
}

/// With single spaces, nothing invisible, and an ellipsis where it was cut.
pub(crate) fn tidy(text: &str, max_chars: usize) -> String {
    let is_invisible = |letter: char| {
        letter.is_control()
            || matches!(letter, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}')
            || matches!(letter, '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
    };
    let (mut line, mut length, mut is_after_space) = (String::new(), 0, false);
    for letter in text.chars() {
        if letter.is_whitespace() {
            is_after_space = length > 0;
        } else if length >= max_chars {
            let whole_words = line.rfind(' ').filter(|it| *it > line.len() / 2);
            line.truncate(
                whole_words
                    .filter(|_| !is_after_space)
                    .unwrap_or(line.len()),
            );
            return line + "…";
        } else if !is_invisible(letter) {
            line.extend(is_after_space.then_some(' '));
            line.push(letter);
            length += 1 + usize::from(is_after_space);
            is_after_space = false;
        }
    }
    line
}
