//! The check of any commit: an update's stages where it changes dependencies, every check
//! whatever it changes, and a search for secrets.

use bumpgate_core::{Assessment, Effect, Progress, Rule};
use bumpgate_host::Home;
use bumpgate_host::git::{Comparison, Repository};

use crate::policy::Policy;
use crate::update::Update;
use crate::{Checked, Error, Options, Reach, Request, Tense, added_secrets};

/// These only say that a change is not a plain update.
const RULES_FOR_UPDATES: [Rule; 2] = [Rule::NoDependencyChange, Rule::OtherFiles];

pub fn gate(
    repository: Repository,
    comparison: Comparison,
    request: Request,
    options: Options,
    home: &Home,
    progress: &dyn Progress,
) -> Result<Checked, Error> {
    progress.step("reading what changed");
    let mut update = Update::of(repository, comparison, request.head.unwrap_or("HEAD"))?;
    update.is_gated = true;
    if request.base.is_none() && update.repository.awaits_first_push()? {
        update.reach = Reach::History;
    }
    let policy = Policy::read(update.tip(), &update.comparison.target)?;
    let tense = Tense::Present;
    crate::judge(update, policy, tense, request, options, home, progress)
}

/// For a gate, turns what the files say of an update into what they say of any commit.
pub(crate) fn widen(update: &mut Update, assessment: &mut Assessment) -> Result<(), Error> {
    if !update.is_gated {
        return Ok(());
    }
    let findings = &mut assessment.findings;
    update.gated_files = crate::relevance::beyond_dependencies(update, findings);
    findings.retain(|finding| !RULES_FOR_UPDATES.contains(&finding.rule));
    // Editing tests and their settings is ordinary work, unless an update or a spec's
    // criteria could gain by it.
    if update.diff.changes().is_empty() {
        for edit in findings.iter_mut().filter(|it| it.rule == Rule::GateEdited) {
            if update.specs.allow(edit) {
                edit.effect = Effect::Note;
            }
        }
    }
    assessment.merge(added_secrets(
        &update.repository,
        &update.comparison,
        update.reach,
    )?);
    Ok(())
}
