//! A person's decision on one commit, and on the findings of its proof.

use std::path::Path;

use bumpgate_check::{Request, Terms};
use bumpgate_core::{Verdict, counted};
use bumpgate_host::git::CommitId;
use bumpgate_host::{Home, clock};
use bumpgate_ledger::{Approval, Body, Hold, Ledger, Role, Standing, short};
use jiff::Timestamp;

use crate::change::Change;
use crate::pen::Pen;
use crate::{Error, debt, fitness};

#[derive(Clone, Copy, Debug, Default)]
pub struct Approving<'a> {
    /// The checks, each perhaps with `:SUBJECT`, whose gaps are accepted.
    pub gaps: &'a [String],
    pub overrule: bool,
    pub reason: Option<&'a str>,
    pub key: Option<&'a Path>,
}

#[derive(Debug)]
pub struct Approved {
    pub id: String,
    pub commit: CommitId,
    pub by: String,
    /// Others can check it, once it is pushed.
    pub is_signed: bool,
    pub expires: Timestamp,
    /// Each thing that it accepts, in words.
    pub accepts: Vec<String>,
    /// What the commit still lacks.
    pub lacks: Vec<String>,
    /// The commits whose emergency it settles.
    pub settles: Vec<CommitId>,
}

pub fn approve(request: Request, approving: Approving, home: &Home) -> Result<Approved, Error> {
    let mut change = Change::of(request, home)?;
    let repository = change.repository.clone();
    let mut ledger = Ledger::open(&repository, home)?;
    let (mut terms, mut standing) = change.read(&ledger)?;
    let holds = holds_seen(&mut change, &ledger, &mut terms, &mut standing)?;
    refuse_what_it_cannot_clear(&holds, &standing, approving)?;

    let (trust, comparison) = (&terms.trust, &change.comparison);
    let pen = Pen::that_counts(&repository, trust, Role::Approver, approving.key)?;
    let (base, head) = (&comparison.merge_base, &comparison.head);
    if trust.needs_second_person()
        && let Some(conflict) = standing.conflict_of_interest(&repository, base, head, &pen.name)?
    {
        let remedy = "ask another approver; a project with one maintainer says `solo = true` \
                      under [proof]";
        let reason = format!("{} {conflict}, and so cannot approve it", pen.name);
        return Err(Error::refused(reason, remedy));
    }
    let at = clock::now();
    let expires = at + trust.approval_lifetime();
    let approval = Approval {
        at,
        by: pen.name.clone(),
        expires,
        merge_base: base.to_string(),
        risk: terms.floors.iter().map(|it| it.risk).max(),
        clears: holds.iter().map(|it| it.id.clone()).collect(),
        overrules: standing.objections.iter().map(|it| it.id.clone()).collect(),
        reason: approving.reason.map(str::to_owned),
    };
    let id = pen.write(&mut ledger, &standing.head, Body::Approval(approval))?;

    let now = Standing::read(&ledger, trust, comparison, clock::now())?;
    let proofs = fitness::deciding(&now, comparison, &terms);
    let left = fitness::assess(&proofs, &now, &terms);
    let settles = if change.real.is_some() && fitness::passes(&now, comparison, &terms) {
        debt::settle_covered(&mut ledger, trust, &pen, comparison, &now.head)?
    } else {
        Vec::new()
    };
    Ok(Approved {
        id,
        commit: head.clone(),
        is_signed: pen.is_listed,
        by: pen.name,
        expires,
        accepts: accepted(&holds, &terms, &standing),
        lacks: Hold::all(&left).into_iter().map(|it| it.message).collect(),
        settles,
    })
}

/// Those of the proofs that the guard would use. An approval outlives a move of the target, and
/// serves `land` too, so failing those the newest full proof will do, with its own merge base.
fn holds_seen(
    change: &mut Change,
    ledger: &Ledger,
    terms: &mut Terms,
    standing: &mut Standing,
) -> Result<Vec<Hold>, Error> {
    let mut proofs = fitness::deciding(standing, &change.comparison, terms);
    if proofs.is_empty() {
        proofs.extend(fitness::of_head(standing).find(|proof| proof.it.is_whole()));
    }
    let Some(first) = proofs.first() else {
        let commit = short(standing.head.id.as_str());
        let remedy =
            "run `bumpgate gate` on it, or get another's proof with `bumpgate proof fetch`";
        let reason =
            format!("{commit} has no full proof that counts, so there is nothing to approve");
        return Err(Error::refused(reason, remedy));
    };
    let merge_base = change.repository.resolve(&first.it.merge_base)?;
    let holds = fitness::holds(&proofs).into_iter().cloned().collect();
    if merge_base != change.comparison.merge_base {
        change.comparison.merge_base = merge_base;
        (*terms, *standing) = change.read(ledger)?;
    }
    Ok(holds)
}

fn refuse_what_it_cannot_clear(
    holds: &[Hold],
    standing: &Standing,
    approving: Approving,
) -> Result<(), Error> {
    let with = |verdict| holds.iter().filter(move |it| it.verdict() == verdict);
    let names = |name: &str, gap: &Hold| {
        let (check, subject) = name.split_once(':').unwrap_or((name, ""));
        gap.source == check && gap.message.starts_with(subject)
    };
    let gaps = || with(Verdict::Inconclusive);
    let named = || approving.gaps.iter();
    let (reason, remedy) = if let Some(block) = with(Verdict::Block).next() {
        (
            format!("an approval never clears a block: {}", block.message),
            format!("mend that, or waive `{}` in the policy", block.source),
        )
    } else if let Some(key) = holds.iter().find(|it| it.is_ambiguous()) {
        (
            format!("an approval never clears a duplicate key: {}", key.message),
            "remove one of the two in a new commit".to_owned(),
        )
    } else if let Some(gap) = gaps().find(|gap| !named().any(|name| names(name, gap))) {
        (
            format!("a check could not run: {}", gap.message),
            format!("mend that, or accept it with `--gap {}`", gap.source),
        )
    } else if let Some(name) = named().find(|name| !gaps().any(|gap| names(name, gap))) {
        (
            format!("the proof has no gap in `{name}`"),
            "see its gaps with `bumpgate proof show`".to_owned(),
        )
    } else if let (Some(objection), false) = (standing.objections.first(), approving.overrule) {
        (
            format!("{} objects: {}", objection.maker(), objection.it.reason),
            "have them withdraw it, or pass --overrule".to_owned(),
        )
    } else {
        return Ok(());
    };
    Err(Error::refused(reason, remedy))
}

fn accepted(holds: &[Hold], terms: &Terms, standing: &Standing) -> Vec<String> {
    let holds = holds
        .iter()
        .map(|it| format!("{} [{}]", it.message, it.source));
    let floors = terms.floors.iter().map(|floor| {
        let files = counted(floor.paths.len(), "protected file");
        let (risk, first) = (floor.risk.as_str(), &floor.paths[0]);
        format!("the change to {files} of {risk} risk, among them {first}")
    });
    let objections = standing.objections.iter();
    let objections = objections.map(|it| format!("{} objects: {}", it.maker(), it.it.reason));
    holds.chain(floors).chain(objections).collect()
}
