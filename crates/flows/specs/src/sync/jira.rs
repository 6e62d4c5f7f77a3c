//! A Jira project as a board. A label finds a card's issue, and a property says what it shows.

use bumpgate_ledger::sha256;
use bumpgate_tracker::{Block, Inbox, Issue, Jira, Writing};

use super::card::Card;
use super::pass::{Board, Halt};
use super::registry::Item;
use crate::Error;

const STATE_COMMENT: &str = "bumpgate state: ";

pub(super) struct Shown {
    issue: Issue,
    is_adopted: bool,
}

impl Board for Jira<'_> {
    const NAME: &'static str = "jira";
    type Issue = Shown;

    fn find(&self, key: &str, known: Option<&Item>) -> Result<Option<(String, Shown)>, Error> {
        let label = label(self, key);
        let read = |id: &str, is_adopted: bool| {
            let issue = self.issue(id)?;
            let issue = issue.filter(|it| {
                is_adopted || it.mark.as_ref().is_some_and(|it| it.starts_with(&label))
            });
            Ok::<_, Error>(issue.map(|issue| (id.to_owned(), Shown { issue, is_adopted })))
        };
        if let Some(Item { id, is_adopted, .. }) = known {
            // A draft is named after its ticket, so the registry cannot point at another.
            let is_adopted = *is_adopted && key == format!("spec/{}", id.to_lowercase());
            if let Some(found) = read(id, is_adopted)? {
                return Ok(Some(found));
            }
        }
        let labelled = self.labelled(&label)?;
        let mut found = labelled.iter().filter_map(|it| read(it, false).transpose());
        found.next().transpose()
    }

    fn create(&self, card: &Card) -> Result<String, Error> {
        Ok(with_writing(self, card, |it| {
            self.create(it, &label(self, &card.key))
        })?)
    }

    fn update(
        &self,
        Shown { issue, is_adopted }: &Shown,
        card: &Card,
        before_write: &mut dyn FnMut() -> Result<(), Halt>,
    ) -> Result<(), Halt> {
        with_writing(self, card, |writing| {
            if !is_adopted && issue.mark.as_deref() != Some(writing.mark) {
                before_write()?;
                self.edit(issue, writing)?;
            }
            Ok::<_, Halt>(())
        })?;
        if let Some(status) = self.settings.status_for(card.phase) {
            if issue.status.eq_ignore_ascii_case(status) {
                return Ok(());
            }
            if let Some(transition) = self.transition_to(issue, status)? {
                before_write()?;
                return Ok(self.transition(issue, &transition)?);
            }
        }
        // No transition is ever guessed.
        let said = format!("{STATE_COMMENT}{}", card.phase);
        let comments = self.own_comments(&issue.key)?;
        if comments.iter().rfind(|it| it.starts_with(STATE_COMMENT)) != Some(&said) {
            before_write()?;
            self.comment(&issue.key, &[Block::Text(said)])?;
        }
        Ok(())
    }
}

/// Several repositories may share the project, and have specs of one name.
fn label(jira: &Jira, key: &str) -> String {
    let whole = format!("{} {key}", jira.settings.label());
    format!("bumpgate-{}", &sha256(whole.as_bytes())[..16])
}

fn with_writing<T>(jira: &Jira, card: &Card, write: impl FnOnce(Writing) -> T) -> T {
    let link = card.link.iter().cloned().map(Block::Link);
    let description: Vec<_> = link
        .chain(card.lines.iter().cloned().map(Block::Text))
        .collect();
    write(Writing {
        summary: &card.title,
        description: &description,
        mark: &format!("{} {}", label(jira, &card.key), card.stamp()),
    })
}
