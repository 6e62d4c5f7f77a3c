//! One pull request for each fix.

use bumpgate_check::{Handed, is_always_protected};
use bumpgate_core::{Report, Rule, Verdict};
use bumpgate_fix::Outcome;
use bumpgate_forge::{Draft, Pull, PullState};
use bumpgate_host::git::CommitId;
use bumpgate_ledger::sha256;
use bumpgate_report::{markdown_text, printable};
use serde::{Deserialize, Serialize};

use crate::handover::{self, HandedFix};
use crate::{Desk, Error, Manner, marker};

const PREFIX: &str = "bumpgate/";
const MAX_TITLE_CHARS: usize = 200;
const MAX_LISTED: usize = 30;

#[derive(Debug)]
pub struct Proposed {
    /// The branch on the forge.
    pub topic: String,
    pub reception: Reception,
}

#[derive(Debug)]
pub enum Reception {
    Opened(Pull),
    Updated(Pull),
    Unchanged(Pull),
    /// It was closed or merged with these very moves.
    Declined(Pull),
    /// With why.
    NotSent(String),
}

impl Reception {
    pub fn as_str(&self) -> &'static str {
        match self {
            Self::Opened(_) => "opened",
            Self::Updated(_) => "updated",
            Self::Unchanged(_) => "unchanged",
            Self::Declined(_) => "declined",
            Self::NotSent(_) => "not_sent",
        }
    }

    pub fn pull(&self) -> Option<&Pull> {
        match self {
            Self::Opened(it) | Self::Updated(it) | Self::Unchanged(it) | Self::Declined(it) => {
                Some(it)
            }
            Self::NotSent(_) => None,
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Opened(it) => format!("opened {}", it.url),
            Self::Updated(it) => format!("updated {}", it.url),
            Self::Unchanged(it) => format!("{} has it already", it.url),
            Self::Declined(it) => format!("not offered again, since {} was closed", it.url),
            Self::NotSent(reason) => format!("not sent: {reason}"),
        }
    }
}

/// The hidden first line of the description.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Mark {
    /// The digest of the moves.
    fix: String,
    /// What bumpgate has pushed or is about to. Any other head is a person's work.
    heads: Vec<String>,
}

/// A checked commit, ready to be sent.
struct Offer<'a> {
    topic: &'a str,
    base: &'a str,
    moves: &'a str,
    title: &'a str,
    head: &'a CommitId,
    report: &'a Report,
}

fn digest(moves: &str) -> String {
    sha256(moves.as_bytes())[..16].to_owned()
}

fn mark(pull: &Pull) -> Mark {
    marker::read(&pull.body).unwrap_or_default()
}

impl Desk<'_> {
    /// The branch that fixes go to, and its tip on the remote, which is fetched. A local branch
    /// may have commits that nobody meant to publish.
    pub fn target(&self, branch: Option<&str>) -> Result<(String, CommitId), Error> {
        let branch = match branch {
            Some(name) => name
                .strip_prefix(&format!("{}/", self.remote))
                .unwrap_or(name),
            None => self.board.default_branch()?,
        };
        let tip = self.tip_of(branch)?;
        self.fetch(&[&tip])?;
        Ok((branch.to_owned(), tip))
    }

    /// Sends the fixes that were made here, and publishes the check of each.
    pub fn propose(&self, outcome: &Outcome) -> Result<Vec<Proposed>, Error> {
        let all = self.send_fixes(outcome)?;
        let pulls = all.iter().filter_map(|it| it.reception.pull());
        for pull in pulls.filter(|it| it.state == PullState::Open) {
            self.check(pull.number, Manner::default(), true)?;
        }
        Ok(all)
    }

    /// Leaves their checks to a server.
    pub fn send_fixes(&self, outcome: &Outcome) -> Result<Vec<Proposed>, Error> {
        let mut all = Vec::new();
        for fix in &outcome.fixes {
            let commits = handover::own_commits(&self.repository, outcome, fix)?;
            let head = commits.as_ref().and_then(|it| it.last());
            let reception = match head.zip(fix.judged.as_ref()) {
                Some((head, judged)) => self.send(&Offer {
                    topic: &fix.topic,
                    base: &outcome.target,
                    moves: &handover::moves(fix),
                    title: &fix.subject,
                    head,
                    report: &judged.report,
                })?,
                None => Reception::NotSent(format!("{} has other commits too", fix.branch)),
            };
            let topic = fix.topic.clone();
            all.push(Proposed { topic, reception });
        }
        Ok(all)
    }

    /// Makes another job's fix again from its patches, checks it, and sends it.
    pub(crate) fn take_fix(&self, fix: &HandedFix, handed: Handed) -> Result<Reception, Error> {
        let refused = |reason: &str| Ok(Reception::NotSent(reason.to_owned()));
        let is_plain = |it: char| it.is_ascii_alphanumeric() || "._-".contains(it);
        if !(fix.topic.strip_prefix(PREFIX)).is_some_and(|it| it.chars().all(is_plain)) {
            return refused("its branch is not one of bumpgate's");
        }
        let title = fix.update.message.lines().next().unwrap_or_default();
        let earlier = self.forge.pulls_from(&fix.topic)?;
        if let Some(pull) = declined(&earlier, &fix.moves, title) {
            return Ok(Reception::Declined(pull.clone()));
        }
        let (base, tip) = self.target(None)?;
        let start = CommitId::parse(&fix.update.parent);
        let Some(start) = start.filter(|it| self.repository.is_ancestor(it, &tip)) else {
            return refused("it does not start from the default branch");
        };
        let edits = fix.update.edits()?;
        if edits.iter().any(|it| is_always_protected(&it.path)) {
            return refused("it edits the policy or a workflow");
        }
        let start = self.repository.snapshot(&start)?;
        let mut head = self
            .repository
            .commit_edits(&start, &edits, &fix.update.message)?;
        let mut checked = self.check_unpushed(&tip, &head, handed)?;
        if let Some(patch) = &fix.repair {
            head = match bumpgate_repair::adopt(&checked, &patch.edits()?, &patch.message)? {
                Ok(head) => head,
                Err(refusal) => return refused(&refusal),
            };
            checked = self.check_unpushed(&tip, &head, handed)?;
            self.record_repair(&mut checked)?;
        }
        let report = &checked.report;
        if report.assessment.verdict() == Verdict::Block || cleared(report).next().is_none() {
            return refused("its check here blocks it, or finds no advisory that it clears");
        }
        self.send(&Offer {
            topic: &fix.topic,
            base: &base,
            moves: &fix.moves,
            title,
            head: &head,
            report,
        })
    }

    fn send(&self, offer: &Offer) -> Result<Reception, Error> {
        let Offer { topic, head, .. } = *offer;
        let mut earlier = self.forge.pulls_from(topic)?;
        if let Some(pull) = declined(&earlier, offer.moves, offer.title) {
            return Ok(Reception::Declined(pull.clone()));
        }
        let open = earlier.iter().position(|it| it.state == PullState::Open);
        let open = open.map(|index| earlier.remove(index));
        if let Some(pull) = open.as_ref().filter(|it| it.base != offer.base) {
            return Ok(Reception::NotSent(format!(
                "{} has its branch, for another target",
                pull.url
            )));
        }
        let repository = self.signed_in()?;
        let there = repository.remote_tip(&self.remote, topic)?;
        let mut kept = None;
        if let Some(there) = &there {
            self.fetch(&[there])?;
            let is_ours = open
                .iter()
                .chain(&earlier)
                .any(|it| mark(it).heads.contains(&there.to_string()));
            if repository.commit(there)?.tree == repository.commit(head)?.tree {
                kept = Some(there);
            } else if !is_ours {
                return Ok(Reception::NotSent(format!(
                    "someone else has pushed to {topic}"
                )));
            }
        }
        let draft = draft(offer, there.iter().chain([kept.unwrap_or(head)]));
        let push = || repository.push_leased(&self.remote, topic, there.as_ref(), head);
        match (open, kept) {
            (Some(pull), Some(_)) => Ok(Reception::Unchanged(pull)),
            (Some(pull), None) => {
                // First, so that a kill between the two leaves a head that is known for ours.
                self.forge.edit_pull(pull.number, &draft)?;
                push()?;
                self.pull_at(pull.number, head).map(Reception::Updated)
            }
            (None, kept) => {
                if kept.is_none() {
                    push()?;
                }
                Ok(Reception::Opened(
                    self.forge.open_pull(topic, offer.base, &draft)?,
                ))
            }
        }
    }
}

/// A person may have edited either the title or the description.
fn declined<'a>(earlier: &'a [Pull], moves: &str, subject: &str) -> Option<&'a Pull> {
    if earlier.iter().any(|it| it.state == PullState::Open) {
        return None;
    }
    earlier
        .iter()
        .find(|pull| match marker::read::<Mark>(&pull.body) {
            Some(mark) => mark.fix == digest(moves),
            None => pull.title == title(subject),
        })
}

fn cleared(report: &Report) -> impl Iterator<Item = &str> {
    let findings = report.assessment.findings.iter();
    findings
        .filter(|it| it.rule == Rule::Cleared)
        .map(|it| &*it.message)
}

/// A scoped package's name would otherwise mention a team.
fn title(subject: &str) -> String {
    let letters = printable(subject);
    let title: String = letters.chars().take(MAX_TITLE_CHARS).collect();
    title.replace('@', "@\u{2060}")
}

fn draft<'a>(offer: &Offer, heads: impl Iterator<Item = &'a CommitId>) -> Draft {
    let mark = Mark {
        fix: digest(offer.moves),
        heads: heads.map(ToString::to_string).collect(),
    };
    let cleared = cleared(offer.report).take(MAX_LISTED);
    let cleared: Vec<_> = cleared
        .map(|it| format!("- {}\n", markdown_text(it)))
        .collect();
    let body = format!(
        "This moves {}.\n\n{}\nbumpgate updates this branch until someone else pushes to it. If \
         you close this, the same change is not offered again.\n",
        markdown_text(offer.moves),
        cleared.concat()
    );
    Draft {
        title: title(offer.title),
        body: marker::write(&mark, &body),
    }
}
