//! The forge's issues as a board. A hidden first line says which card each shows.

use bumpgate_forge::{Draft, Forge, Issue};
use bumpgate_report::markdown_text;

use super::card::Card;
use super::pass::{Board, Halt};
use super::registry::Item;
use crate::Error;

pub(super) struct IssueBoard<'a> {
    forge: &'a dyn Forge,
    /// Oldest first.
    own: Vec<Issue>,
}

impl<'a> IssueBoard<'a> {
    pub(super) fn read(forge: &'a dyn Forge) -> Result<Self, Error> {
        let mut own = forge.own_issues()?;
        own.sort_by_key(|it| it.number);
        Ok(Self { forge, own })
    }
}

impl Board for IssueBoard<'_> {
    const NAME: &'static str = "forge";
    type Issue = Issue;

    fn find(&self, key: &str, known: Option<&Item>) -> Result<Option<(String, Issue)>, Error> {
        let is_marked = |it: &Issue| it.body.starts_with(&mark(key));
        let number = known.and_then(|it| it.id.strip_prefix('#')?.parse().ok());
        let listed = self
            .own
            .iter()
            .find(|it| Some(it.number) == number)
            .cloned();
        let found = match (listed, number) {
            // Another account may have opened it.
            (None, Some(number)) => self.forge.issue(number)?,
            (listed, _) => listed,
        };
        let found = found
            .filter(is_marked)
            .or_else(|| self.own.iter().find(|it| is_marked(it)).cloned());
        Ok(found.map(|it| (format!("#{}", it.number), it)))
    }

    fn create(&self, card: &Card) -> Result<String, Error> {
        Ok(format!("#{}", self.forge.open_issue(&draft(card))?))
    }

    fn update(
        &self,
        issue: &Issue,
        card: &Card,
        before_write: &mut dyn FnMut() -> Result<(), Halt>,
    ) -> Result<(), Halt> {
        // By the mark alone, since a forge may trim or rewrite the rest.
        let draft = draft(card);
        if issue.body.lines().next() != draft.body.lines().next() || issue.is_open == card.is_done()
        {
            before_write()?;
            self.forge
                .edit_issue(issue.number, &draft, !card.is_done())?;
        }
        Ok(())
    }
}

fn mark(key: &str) -> String {
    format!("<!-- bumpgate mirrors {key} ")
}

fn draft(card: &Card) -> Draft {
    let mut parts = vec![format!("{}{} -->", mark(&card.key), card.stamp())];
    let is_plain =
        |url: &&String| !url.contains(|it: char| it.is_whitespace() || "<>".contains(it));
    parts.extend(
        card.link
            .iter()
            .filter(is_plain)
            .map(|it| format!("<{it}>")),
    );
    parts.extend(card.lines.iter().map(|it| markdown_text(it)));
    Draft {
        title: card.title.clone(),
        body: parts.join("\n\n"),
    }
}
