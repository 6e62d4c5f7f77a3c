//! One pass over a tracker, and the rule that keeps it from creating anything twice.

use bumpgate_core::Progress;

use super::card::{Card, Wanted};
use super::registry::{Item, Registry};
use super::{Action, Summary, Written};
use crate::Error;

/// Why a pass ends early.
pub(super) enum Halt {
    Busy,
    Failed(Error),
}

impl<E: Into<Error>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

/// A place where cards are shown.
pub(super) trait Board {
    /// Its name in the registry.
    const NAME: &str;
    type Issue;

    /// The issue that shows a card, with its id. Anyone who may push can edit the registry, so
    /// what it has `known` must bear the card's own mark.
    fn find(&self, key: &str, known: Option<&Item>)
    -> Result<Option<(String, Self::Issue)>, Error>;

    /// Returns its id.
    fn create(&self, card: &Card) -> Result<String, Error>;

    /// Calls `before_write` ahead of each write, and writes nothing where nothing differs.
    fn update(
        &self,
        issue: &Self::Issue,
        card: &Card,
        before_write: &mut dyn FnMut() -> Result<(), Halt>,
    ) -> Result<(), Halt>;
}

pub(super) struct Pass<'a> {
    pub(super) registry: Registry<'a>,
    pub(super) summary: Summary,
    pub(super) progress: &'a dyn Progress,
    /// An issue may exist whose id is not known.
    is_in_doubt: bool,
}

impl<'a> Pass<'a> {
    pub(super) fn new(registry: Registry<'a>, progress: &'a dyn Progress) -> Self {
        let summary = Summary {
            has_tracker: true,
            ..Summary::default()
        };
        Self {
            registry,
            summary,
            progress,
            is_in_doubt: false,
        }
    }

    pub(super) fn mirror<B: Board>(&mut self, board: &B, wanted: &Wanted) -> Result<(), Halt> {
        let items = self.registry.items(B::NAME);
        let gone = items
            .iter()
            .filter(|(key, it)| !it.is_done && !it.stamp.is_empty() && wanted.lacks(key));
        let closed: Vec<_> = gone.map(|(key, it)| Card::closed(key, &it.title)).collect();
        for card in wanted.cards.iter().chain(&closed) {
            let known = items.get(&card.key);
            let is_final =
                |it: &Item| it.stamp == card.stamp() || wanted.outranking.contains(&it.stamp);
            if card.is_done() && known.is_some_and(is_final) {
                self.summary.unchanged += 1;
                continue;
            }
            self.progress.step(&format!("mirroring {}", card.key));
            let shown = self.show(board, card, known);
            self.go_on(&card.key, shown)?;
        }
        Ok(())
    }

    fn show<B: Board>(&mut self, board: &B, card: &Card, known: Option<&Item>) -> Result<(), Halt> {
        let item = |id: &str, stamp| Item {
            id: id.to_owned(),
            title: card.title.clone(),
            stamp,
            is_done: card.is_done(),
            is_adopted: known.is_some_and(|it| it.is_adopted && it.id == id),
        };
        let (mut action, mut found) = (None, board.find(&card.key, known)?);
        // What ended before it was ever shown is no news.
        if found.is_none() && !card.is_done() {
            self.registry.take_turn()?;
            self.is_in_doubt = true;
            let created = item(&board.create(card)?, card.stamp());
            self.registry.note(B::NAME, &card.key, created.clone());
            self.registry.save(true)?;
            self.is_in_doubt = false;
            (action, found) = (
                Some(Action::Created),
                board.find(&card.key, Some(&created))?,
            );
        }
        let Some((id, issue)) = found else {
            if let Some(known) = known.filter(|_| card.is_done()) {
                self.registry
                    .note(B::NAME, &card.key, item(&known.id, card.stamp()));
            }
            return Ok(());
        };
        board.update(&issue, card, &mut || {
            action.get_or_insert(Action::Updated);
            self.registry.take_turn()
        })?;
        self.registry
            .note(B::NAME, &card.key, item(&id, card.stamp()));
        match action {
            Some(action) => self.wrote(action, &card.key, &id),
            None => self.summary.unchanged += 1,
        }
        Ok(())
    }

    pub(super) fn wrote(&mut self, action: Action, subject: &str, id: &str) {
        self.summary.written.push(Written {
            action,
            subject: subject.to_owned(),
            id: id.to_owned(),
        });
    }

    /// One item that is plainly refused must not keep the others from being mirrored.
    pub(super) fn go_on(&mut self, subject: &str, result: Result<(), Halt>) -> Result<(), Halt> {
        use bumpgate_forge::Error as Forge;
        use bumpgate_tracker::Error as Tracker;
        match result {
            Err(Halt::Failed(
                error @ (Error::Tracker(Tracker::Rejected { code: ..429, .. })
                | Error::Forge(
                    Forge::Rejected { code: ..500, .. }
                    | Forge::Forbidden { .. }
                    | Forge::NotFound { .. },
                )),
            )) => {
                self.is_in_doubt = false;
                self.summary.problems.push(format!("{subject}: {error}"));
                Ok(())
            }
            other => other,
        }
    }

    pub(super) fn end(mut self, ended: Result<(), Halt>) -> Result<Summary, Error> {
        let saved = self.registry.save(self.is_in_doubt);
        match ended.and(saved) {
            Ok(()) => {}
            Err(Halt::Busy) => self.summary.is_busy = true,
            Err(Halt::Failed(error)) => return Err(error),
        }
        Ok(self.summary)
    }
}
