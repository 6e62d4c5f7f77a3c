//! Where a patch is judged: the acceptance gate, a commit that no branch names, and a check.

use std::cell::RefCell;
use std::collections::BTreeSet;

use bumpgate_acceptance::{Accepted, Author, Refusal};
use bumpgate_check::{Checked, Error, Request, Stage, Unpushed, VerifyOptions};
use bumpgate_core::{Edit, Edited, Files, Progress, Silent};
use bumpgate_host::Home;
use bumpgate_remedies::{Depth, Rejection};

use crate::patch::Patch;
use crate::{Options, breaks};

const TRIAL: &str = "Try a repair\n";

pub(crate) struct Bench<'a> {
    /// The update as it came.
    pub(crate) update: &'a Checked,
    pub(crate) request: Request<'a>,
    pub(crate) options: Options<'a>,
    pub(crate) home: &'a Home,
    pub(crate) progress: &'a dyn Progress,
    /// It grows with each trial, since one error hides the next.
    broken_names: RefCell<BTreeSet<String>>,
}

impl<'a> Bench<'a> {
    pub(crate) fn new(
        update: &'a Checked,
        request: Request<'a>,
        options: Options<'a>,
        home: &'a Home,
        progress: &'a dyn Progress,
    ) -> Self {
        // The default branch is chosen with the head in mind, and a trial has another head.
        let base = update.report.revisions().map(|it| &*it.target);
        Self {
            update,
            request: Request { base, ..request },
            options,
            home,
            progress,
            broken_names: RefCell::new(breaks::names(update)),
        }
    }

    /// The whole patch is held to what a rule may do, and a model's part to less.
    pub(crate) fn accept(&self, patch: &Patch) -> Result<Accepted, String> {
        let (head, edits) = (self.update.head(), patch.edits());
        let by_rules = patch.edits_where(|hunk| !patch.is_by_model(hunk));
        let by_model = patch.edits_to_files_where(|hunk| patch.is_by_model(hunk));
        self.gate(&Edited::new(head, &by_rules), &by_model, Author::Model)?;
        self.gate(head, &edits, Author::Rule)
    }

    fn gate(&self, files: &dyn Files, edits: &[Edit], author: Author) -> Result<Accepted, String> {
        gate(
            self.update,
            &self.broken_names.borrow(),
            files,
            edits,
            author,
        )
    }

    /// Checks edits that the gate has accepted, or a part of them.
    pub(crate) fn try_out(&self, edits: &[Edit], depth: Depth) -> Result<Checked, Error> {
        self.commit_and_check(edits, TRIAL, depth)
    }

    /// Notes the names that a whole candidate shows to be broken.
    pub(crate) fn learn_from(&self, trial: &Checked) {
        self.broken_names.borrow_mut().extend(breaks::names(trial));
    }

    pub(crate) fn commit_and_check(
        &self,
        edits: &[Edit],
        message: &str,
        depth: Depth,
    ) -> Result<Checked, Error> {
        bumpgate_host::interrupt::check()?;
        let repository = self.update.repository();
        let commit = repository.commit_edits(self.update.head(), edits, message)?;
        let request = Request {
            head: Some(commit.as_str()),
            ..self.request
        };
        let options = bumpgate_check::Options {
            only: match depth {
                Depth::Impact => &[Stage::Impact],
                Depth::Full => &[],
            },
            verify: VerifyOptions {
                always_control: true,
                ..self.options.verify
            },
            forge: Some(&Unpushed),
            ..bumpgate_check::Options::default()
        };
        bumpgate_check::check(request, options, self.home, &Silent)
    }
}

pub(crate) fn gate(
    update: &Checked,
    broken_names: &BTreeSet<String>,
    files: &dyn Files,
    edits: &[Edit],
    author: Author,
) -> Result<Accepted, String> {
    const SHOWN: usize = 3;
    let judged = bumpgate_acceptance::judge(bumpgate_acceptance::Patch {
        files,
        points_elsewhere: &|path| update.head().points_elsewhere(path),
        edits,
        author,
        update: &update.report.changes,
        broken_names,
        check_commands: &update.check_commands(),
        offered: breaks::in_renders(update)
            .next()
            .map(|_| &update.rendered().offered),
    });
    judged.map_err(|refusals| {
        let refusals = refusals.iter().take(SHOWN).map(Refusal::to_string);
        format!("refused: {}", refusals.collect::<Vec<_>>().join("; "))
    })
}

impl bumpgate_remedies::Bench for &Bench<'_> {
    fn try_out(&mut self, edits: &[Edit], depth: Depth) -> Result<Checked, Rejection> {
        let accepted = self.gate(self.update.head(), edits, Author::Rule);
        accepted.map_err(Rejection::Refused)?;
        let trial = Bench::try_out(self, edits, depth).map_err(Rejection::Failed)?;
        self.learn_from(&trial);
        Ok(trial)
    }
}
