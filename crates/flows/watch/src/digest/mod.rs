//! For each category: sends what earlier digests still owe, then composes, stores and sends a new one.

mod alerts;
mod delivery;
mod editor;
mod firewall;
mod layout;
mod stories;
mod summary;

use std::collections::BTreeMap;

use bumpgate_notify::Message;
use bumpgate_watchlist::Category;
use jiff::SignedDuration;

use self::alerts::Alerts;
use self::delivery::Courier;
use self::editor::Edition;
use self::layout::Layout;
use self::stories::Selection;
pub(crate) use self::stories::Traits;
pub use self::summary::{Delivery, Digested, Issue, Outcome};
use crate::project::Project;
use crate::state::{Digest, Purpose, State, Tables, hash};
use crate::{DigestOptions, Error};

/// A run this soon after an unfinished digest is its retry, and starts no other.
const RETRY_TIME: SignedDuration = SignedDuration::from_hours(1);

/// Fails only when the policy or the state cannot be used. See [`Digested::is_failure`].
pub fn digest(options: DigestOptions) -> Result<Digested, Error> {
    let project = Project::open(options.setting)?;
    let (all, wanted) = (&project.watchlist.categories, options.categories);
    if let Some(unknown) = wanted.iter().find(|it| !all.contains_key(*it)) {
        return Err(Error::UnknownCategory(unknown.clone()));
    }
    let purpose = if options.dry_run {
        Purpose::Look
    } else {
        Purpose::Send
    };
    let mut state = State::open(options.setting, purpose)?;
    let mut digested = Digested {
        state_was_missing: state.was_missing,
        categories: Vec::new(),
    };
    for (name, rules) in all
        .iter()
        .filter(|it| wanted.is_empty() || wanted.contains(it.0))
    {
        let desk = Desk {
            project: &project,
            name,
            rules,
            options,
        };
        let mut issue = Issue::new(name);
        let done = if options.dry_run {
            desk.preview(&mut state, &mut issue)
        } else {
            desk.send(&mut state, &mut issue)
        };
        issue.queued = state.read(|tables| tables.queue_length(name))?;
        if matches!(done, Err(Error::Superseded)) {
            issue.outcome = Outcome::HandedOver;
            digested.categories.push(issue);
            return Ok(digested);
        }
        done?;
        digested.categories.push(issue);
    }
    state.close()?;
    Ok(digested)
}

/// One category's part of a run.
#[derive(Clone, Copy)]
struct Desk<'a> {
    project: &'a Project<'a>,
    name: &'a str,
    rules: &'a Category,
    options: DigestOptions<'a>,
}

struct Draft {
    selection: Selection,
    alerts: Alerts,
    /// `None` when there is nothing to say.
    message: Option<Message>,
}

impl Desk<'_> {
    fn preview(self, state: &mut State, issue: &mut Issue) -> Result<(), Error> {
        let owed = state.read(|tables| tables.digests(self.name))?;
        let mut messages: Vec<_> = owed.into_iter().map(|it| it.1.message).collect();
        if !messages.is_empty() {
            let note = "what comes first is already composed, and some sink still lacks it";
            issue.notes.push(note.to_owned());
        }
        messages.extend(self.draft(state, issue)?.message);
        if !messages.is_empty() {
            let texts: Vec<_> = messages.iter().map(Message::to_string).collect();
            (issue.outcome, issue.text) = (Outcome::Previewed, Some(texts.join("\n")));
        }
        Ok(())
    }

    fn send(self, state: &mut State, issue: &mut Issue) -> Result<(), Error> {
        let now = self.options.setting.now;
        if self.rules.sinks.is_empty() {
            issue.outcome = Outcome::Undelivered;
            issue
                .notes
                .push("it has no `sinks`; --dry-run prints the digest".to_owned());
            return Ok(());
        }
        let mut courier = Courier::new(self);
        let mut may_compose = courier.has_a_sink();
        for (id, digest) in state.read(|tables| tables.digests(self.name))? {
            // One sink that stays down must not silence the others, which keep getting new ones.
            let has_arrived = courier.deliver(state, id, &digest)?;
            may_compose &= has_arrived && now.duration_since(digest.made) >= RETRY_TIME;
        }
        if may_compose {
            let draft = self.draft(state, issue)?;
            let digest = (draft.message.clone()).map(|message| Digest {
                made: now,
                message,
                refused: BTreeMap::new(),
            });
            let id = state.write(|tables| self.store(tables, &draft, digest.as_ref()))?;
            if let Some((id, digest)) = id.zip(digest) {
                courier.deliver(state, id, &digest)?;
            }
        }
        courier.report(issue);
        Ok(())
    }

    fn draft(self, state: &mut State, issue: &mut Issue) -> Result<Draft, Error> {
        let now = self.options.setting.now;
        let (items, covered) = state
            .read(|tables| Ok((tables.waiting(self.name)?, tables.covered(self.name, now)?)))?;
        let selection = stories::select(items, covered, self.rules.max_stories.get().into());
        let has_stories = !selection.stories.is_empty();
        let alerts = state.read(|tables| Alerts::due(tables, self, has_stories))?;
        let edition = if has_stories && !self.options.no_model {
            editor::edit(self, &selection.stories, &mut issue.notes)?
        } else {
            Edition::default()
        };
        issue.stories = selection.stories.len();
        (issue.overflow, issue.repeats) = (selection.overflow, selection.repeats.len());
        issue.warnings.clone_from(&alerts.warnings);
        issue.model.clone_from(&edition.model);
        let layout = Layout {
            selection: &selection,
            warnings: &alerts.warnings,
            edition: &edition,
            time_zone: self.options.time_zone,
        };
        let message = (has_stories || !alerts.warnings.is_empty()).then(|| {
            let unique = hash(&[self.name, &format!("{now} {:?}", selection.taken())]);
            Message {
                id: format!("{}-{unique:016x}", now.strftime("%Y%m%dT%H%M%SZ")),
                title: self.rules.title.as_deref().unwrap_or(self.name).to_owned(),
                blocks: layout.blocks(),
            }
        });
        Ok(Draft {
            selection,
            alerts,
            message,
        })
    }

    /// From here on the message is fixed, so a retry sends the rest of the same one.
    fn store(
        self,
        tables: Tables,
        draft: &Draft,
        digest: Option<&Digest>,
    ) -> Result<Option<i64>, Error> {
        let (selection, now) = (&draft.selection, self.options.setting.now);
        draft.alerts.record(tables, self)?;
        for told in selection.told() {
            tables.cover(self.name, &told, now)?;
        }
        match digest {
            Some(digest) => (tables.add_digest(self.name, digest, &selection.taken())).map(Some),
            None => tables.discard(&selection.repeats).map(|()| None),
        }
    }
}
