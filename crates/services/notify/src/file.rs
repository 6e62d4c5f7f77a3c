//! A file that holds the latest messages, newest first.

use std::io;
use std::path::Path;

use bumpgate_host::user_file;

use crate::Message;
use crate::markup::Markup;

/// Earlier messages make way at this size.
const MAX_BYTES: usize = 1 << 20;
/// No text of a message can hold it, since `<` is escaped.
const MARK: &str = "<!-- bumpgate message ";
const HTML_HEAD: &str = "<!doctype html>
<meta charset=\"utf-8\">
<meta name=\"viewport\" content=\"width=device-width\">
<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">
<title>Digests</title>
<style>html { color-scheme: light dark; font: 1rem/1.5 system-ui; max-width: 48rem; margin: auto; padding: 1rem }</style>
";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Markdown,
    Html,
}

impl Format {
    pub(crate) fn section(self, message: &Message) -> String {
        let (markup, open, close) = match self {
            Self::Markdown => (Markup::CommonMark, "## ", ""),
            Self::Html => (Markup::Html, "<h2>", "</h2>"),
        };
        let id = message.id.escape_default().to_string().replace('>', "");
        let (title, body) = (markup.text(&message.title), markup.blocks(&message.blocks));
        format!("{MARK}{id} -->\n\n{open}{title}{close}\n\n{body}\n\n")
    }

    /// What stands above the first message is the user's, and stays. Adding twice changes nothing.
    pub(crate) fn add(self, path: &Path, section: &str) -> io::Result<()> {
        let old = match fs_err::read_to_string(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            old => old?,
        };
        if section.lines().next().is_some_and(|it| old.contains(it)) {
            return Ok(());
        }
        let mut pieces = old.split(MARK);
        let mut new = match pieces.next().unwrap_or_default() {
            "" if self == Self::Html => HTML_HEAD.to_owned(),
            head if head.is_empty() || head.ends_with('\n') => head.to_owned(),
            head => format!("{head}\n"),
        } + section;
        for earlier in pieces {
            if new.len() + MARK.len() + earlier.len() > MAX_BYTES {
                break;
            }
            new.extend([MARK, earlier]);
        }
        user_file::replace(path, new, user_file::PLAIN)
    }
}
