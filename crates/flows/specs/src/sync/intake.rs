//! Turns a ticket or a page that is assigned to bumpgate into a draft, on a branch of its own.
//!
//! It is written once. Only a person's commit makes it ready, whatever becomes of the ticket.

use std::thread::sleep;
use std::time::Duration;

use bumpgate_agent::fenced;
use bumpgate_core::{Edit, Files};
use bumpgate_forge::{Draft, Forge, Pull};
use bumpgate_host::git::Snapshot;
use bumpgate_spec::{Name, draft};
use bumpgate_tracker::{Assignment, Block, Inbox, Jira};

use super::card::key_of;
use super::pass::{Board, Halt, Pass};
use super::registry::Item;
use super::{Action, Origin};
use crate::Error;

const MAX_REQUEST_CHARS: usize = 30_000;
/// Well within what a comment may hold.
const MAX_QUOTED_CHARS: usize = 4_000;

pub(super) struct Intake<'a> {
    pub(super) origin: &'a Origin,
    pub(super) target: &'a str,
    pub(super) tip: &'a Snapshot,
}

impl Intake<'_> {
    pub(super) fn take_all(&self, jira: &Jira, pass: &mut Pass) -> Result<(), Halt> {
        pass.progress.step("reading what is assigned");
        for ticket in jira.assigned()? {
            let name = name_for(&ticket.id.to_lowercase())?;
            let taken = self.take(jira, &ticket, &name, pass);
            pass.go_on(&ticket.id, taken)?;
            // Once the spec is merged, its state is shown on this ticket.
            let key = key_of(&name);
            if !pass.registry.items(Jira::NAME).contains_key(&key) {
                let item = Item {
                    id: ticket.id,
                    is_adopted: true,
                    ..Item::default()
                };
                pass.registry.note(Jira::NAME, &key, item);
            }
        }
        if jira.settings.confluence {
            let confluence = jira.confluence()?;
            for page in confluence.assigned()? {
                let name = name_for(&format!("page-{}", page.id))?;
                let taken = self.take(&confluence, &page, &name, pass);
                pass.go_on(name.as_str(), taken)?;
            }
        }
        Ok(())
    }

    /// The comment comes last, so a pass that dies before it is taken up by the next.
    fn take(
        &self,
        inbox: &dyn Inbox,
        request: &Assignment,
        name: &Name,
        pass: &mut Pass,
    ) -> Result<(), Halt> {
        let (path, target) = (name.path(), self.target);
        let opening = format!("bumpgate drafted {path}");
        if self.tip.contains(&path)
            || inbox
                .own_comments(&request.id)?
                .iter()
                .any(|it| it.starts_with(&opening))
        {
            pass.summary.unchanged += 1;
            return Ok(());
        }
        pass.registry.take_turn()?;
        let (text, branch) = (text_of(request, name), format!("bumpgate/draft/{name}"));
        let reference = format!("refs/heads/{branch}");
        if self.origin.look_up(&reference)?.is_none() {
            let (edit, message) = (
                Edit::write(path, &*text),
                format!("Draft the spec {name}\n"),
            );
            let commit = self
                .origin
                .repository
                .commit_edits(self.tip, &[edit], &message)?;
            self.origin.advance(&reference, None, &commit)?;
        }
        let next_step = format!(
            "To promote it, write its title and criteria, set its status to ready, and merge it into {target}."
        );
        let mut blocks = vec![Block::Text(format!(
            "{opening} on the branch {branch}. {next_step}"
        ))];
        if let Some(forge) = &self.origin.forge {
            let proposal = Draft {
                title: format!("Draft the spec {name}"),
                body: format!("Drafted from <{}>. {next_step}", request.url),
            };
            let pull = match forge.pulls_from(&branch)?.into_iter().next() {
                Some(pull) => pull,
                None => propose(&**forge, &branch, target, &proposal)?,
            };
            blocks.push(Block::Link(pull.url));
        }
        blocks.push(Block::Code(format!("{text:.MAX_QUOTED_CHARS$}")));
        inbox.comment(&request.id, &blocks)?;
        pass.wrote(Action::Drafted, &key_of(name), &request.id);
        Ok(())
    }
}

/// A forge may take a moment to learn of a pushed branch.
fn propose(forge: &dyn Forge, branch: &str, target: &str, draft: &Draft) -> Result<Pull, Error> {
    for seconds in 1..=3 {
        match forge.open_pull(branch, target, draft) {
            Err(bumpgate_forge::Error::NotFound { .. }) => sleep(Duration::from_secs(seconds)),
            other => return Ok(other?),
        }
    }
    Ok(forge.open_pull(branch, target, draft)?)
}

fn name_for(text: &str) -> Result<Name, Error> {
    let refused = |reason| Error::refused(format!("`{text}`: {reason}"), "unassign it");
    text.parse().map_err(refused)
}

fn text_of(
    Assignment {
        title, text, url, ..
    }: &Assignment,
    name: &Name,
) -> String {
    let whole = format!("{title}\n\n{text}");
    let is_cut = whole.chars().count() > MAX_REQUEST_CHARS;
    // At the start of a line, that would read as a conflict that was left in the file.
    let quoted = fenced(&format!("{whole:.MAX_REQUEST_CHARS$}")).replace("\n<<<<<<<", "\n <<<<<<<");
    let part = if is_cut { "The start of the" } else { "The" };
    draft(
        name,
        &format!("{part} request at <{url}>, in its author's words:\n\n{quoted}"),
    )
}
