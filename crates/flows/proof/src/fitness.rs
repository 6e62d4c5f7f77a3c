//! Which of a commit's proofs the guard can use, and what they leave open.

use bumpgate_check::Terms;
use bumpgate_core::{Assessment, Effect, Finding, Location, Rule, Status, Verdict};
use bumpgate_host::clock;
use bumpgate_host::git::Comparison;
use bumpgate_ledger::{Filed, Hold, Proof, Standing, short};

use crate::prove::{CHECK, GATE};

/// The head's proofs, newest first.
pub(crate) fn of_head(standing: &Standing) -> impl Iterator<Item = &Filed<Proof>> {
    let head = &standing.head;
    let proofs = standing.proofs.iter();
    proofs.filter(|it| it.commit == head.id && it.tree == head.tree.to_string())
}

/// Why the guard cannot use a proof of the head. It follows "its proof".
pub(crate) fn flaw(proof: &Proof, comparison: &Comparison, terms: &Terms) -> Option<String> {
    let has = |rule: Rule| {
        proof.notes.contains_key(rule.id()) || proof.holds.iter().any(|it| it.source == rule.id())
    };
    let judges = |revision| {
        proof
            .specs
            .iter()
            .any(|it| it.revision.as_ref() == Some(revision))
    };
    let Comparison { target, tip, .. } = comparison;
    Some(if proof.partial {
        "was made with --only".to_owned()
    } else if !proof.sandboxed {
        "was made with --no-sandbox".to_owned()
    } else if proof.base != tip.as_str() || proof.merge_base != comparison.merge_base.as_str() {
        format!(
            "was made with another base, {}, and {target} is at {}",
            short(&proof.base),
            short(tip.as_str())
        )
    } else if proof.policy != terms.policy {
        format!("was made under another policy than that of {target}")
    } else if !terms.specs.iter().all(judges) {
        format!("does not judge the spec that it names, as {target} has it")
    } else if let Some(day) = proof.valid_until.filter(|it| *it < clock::today()) {
        format!("rests on a waiver that ended on {day}")
    } else if proof.unchecked_files {
        format!(
            "is from `{}`, which did not run every check, though other files than dependencies \
             change",
            proof.command
        )
    } else if has(Rule::NoDependencyChange) || has(Rule::OtherFiles) && proof.commands.is_empty() {
        format!(
            "is from `{}`, which ran no check on the files that are not dependencies",
            proof.command
        )
    } else {
        return None;
    })
}

/// The newest usable one from `gate`, and the newest from any other command. A gate is stricter
/// about red checks, so a later `check` does not undo it.
pub(crate) fn deciding<'a>(
    standing: &'a Standing,
    comparison: &Comparison,
    terms: &Terms,
) -> Vec<&'a Filed<Proof>> {
    let newest = |is_gate: bool| {
        of_head(standing).find(|proof| {
            (proof.it.command == GATE) == is_gate && flaw(&proof.it, comparison, terms).is_none()
        })
    };
    [true, false].into_iter().filter_map(newest).collect()
}

/// Each once. Protected paths are left to the floors, which are worked out afresh.
pub(crate) fn holds<'a>(proofs: &[&'a Filed<Proof>]) -> Vec<&'a Hold> {
    let mut holds: Vec<_> = proofs.iter().flat_map(|proof| &proof.it.holds).collect();
    holds.retain(|it| it.source != Rule::ProtectedPath.id() || it.verdict() == Verdict::Block);
    holds.sort_by_key(|it| (&it.source, &it.id));
    holds.dedup_by_key(|it| &it.id);
    holds
}

/// Whether the head has a proof that the guard can use, and nothing holds it.
pub(crate) fn passes(standing: &Standing, comparison: &Comparison, terms: &Terms) -> bool {
    let proofs = deciding(standing, comparison, terms);
    !proofs.is_empty() && assess(&proofs, standing, terms).verdict() == Verdict::Pass
}

/// What stands between these proofs and a pass.
pub(crate) fn assess(proofs: &[&Filed<Proof>], standing: &Standing, terms: &Terms) -> Assessment {
    let mut assessment = Assessment::default();
    for proof in proofs {
        let Proof { command, at, .. } = &proof.it;
        let made = format!("made by `{command}` at {at:.0}");
        let detail = if proof.is_local {
            format!("a local unsigned proof, {made}")
        } else {
            format!("signed by {}, {made}", proof.by)
        };
        assessment.cover(CHECK, short(proof.commit.as_str()), Status::ran(detail));
    }
    for hold in holds(proofs) {
        let message = format!("{} [{}]", hold.message, hold.source);
        let held = |effect, message: String, next_step: &str| {
            let places = hold.files.iter().map(|it| Location::new(it.clone(), None));
            places.fold(
                Finding::new(Rule::Held, effect, message, next_step),
                Finding::at,
            )
        };
        let approve = "have the commit approved, with `bumpgate approve`";
        let finding = match (standing.clearance(hold), hold.verdict()) {
            (Some(by), _) => {
                let message = format!("{message} (approved by {by})");
                held(Effect::Note, message, "nothing more is needed")
            }
            (None, Verdict::Wait) => held(
                Effect::Wait,
                message,
                "gate it again later, or have it approved",
            ),
            (None, Verdict::Review) => held(Effect::Review, message, approve),
            (None, Verdict::Inconclusive) => {
                let next_step = format!(
                    "mend that and gate it again, or have it approved with `--gap {}`",
                    hold.source
                );
                assessment.cover(CHECK, &hold.source, Status::gap(&hold.message, next_step));
                continue;
            }
            (None, _) => held(
                Effect::Block,
                message,
                "mend that in a new commit, and gate it",
            ),
        };
        assessment.find(finding);
    }
    let floors = terms.floors.iter().map(|it| it.to_finding(Some(standing)));
    assessment
        .findings
        .extend(floors.chain(standing.findings()));
    assessment
}
