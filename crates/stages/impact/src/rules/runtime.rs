//! A release that needs a newer runtime than the last one did.

use std::collections::BTreeMap;

use bumpgate_api::Floor;
use bumpgate_core::{
    Ecosystem, Effect, Evidence, Files, Finding, Location, RepoPath, Rule, counted,
};

use crate::Study;

pub(super) fn finding(study: &Study<'_>, tip: &dyn Files) -> Option<Finding> {
    let (language, package) = (study.update.language, study.moved.new);
    // An action may be one folder of its repository.
    let folder = package.id.name.as_str().splitn(3, '/').nth(2);
    let folder = folder.filter(|_| package.id.ecosystem == Ecosystem::Github);
    let folder = folder.and_then(RepoPath::new).unwrap_or_default();
    let new = language.floor(study.new_files, &folder)?;
    let old = language.floor(study.old_files, &folder);
    let own = language.floor(study.update.project, study.update.root);
    let met_the_old = |own: &Floor| old.as_ref().is_none_or(|old| own.version >= old.version);
    if old.as_ref().is_some_and(|old| new.version <= old.version) {
        return None;
    }
    let needs = format!("{} now needs {} {}", package.id.name, new.runtime, new.text);
    let mut finding = match own {
        // `go get` raises the project's floor unasked, and a bot's message does not say so.
        Some(own) if own.version >= new.version => {
            let before = language.floor(tip, study.update.root);
            let before = before.filter(|it| it.version < new.version)?;
            Finding::new(
                Rule::RuntimeFloor,
                Effect::Note,
                format!(
                    "{needs}, and the update ends the project's support for {}",
                    before.text
                ),
                "if your users need that version, stay on the old release",
            )
            .at(Location::new(own.place.file, own.place.line))
        }
        Some(own) => Finding::new(
            Rule::RuntimeFloor,
            // Tools for development need not run wherever the project does.
            if met_the_old(&own) && !package.dev {
                Effect::Review
            } else {
                Effect::Note
            },
            format!("{needs}, and the project supports {}", own.text),
            "raise the project's own floor, or stay on the old release",
        )
        .at(Location::new(own.place.file, own.place.line)),
        None if old.is_none() => return None,
        None => Finding::new(
            Rule::RuntimeFloor,
            Effect::Note,
            needs,
            "see that each place where it runs has that",
        ),
    };
    finding.evidence.extend(old.map(|old| Evidence {
        label: format!("the old release needed {}", old.text),
        file: old.place.file,
        line: old.place.line,
        quote: None,
    }));
    Some(finding)
}

/// A family of packages raises its floor together, which is one thing to decide.
pub(crate) fn fold(findings: &mut Vec<Finding>) {
    let mut families = BTreeMap::<_, Vec<Finding>>::new();
    let is_indirect = |it: &Finding| it.package.as_ref().is_some_and(|it| !it.via.is_empty());
    for finding in findings.extract_if(.., |it| it.rule == Rule::RuntimeFloor && is_indirect(it)) {
        let need = finding
            .message
            .split_once(' ')
            .map(|(_, need)| need.to_owned());
        families
            .entry((need, finding.effect))
            .or_default()
            .push(finding);
    }
    findings.extend(families.into_values().map(|mut family| {
        let mut first = family.swap_remove(0);
        if !family.is_empty() {
            let others = counted(family.len(), "other package");
            first.message = format!("{}; the same goes for {others}", first.message);
        }
        first
    }));
}
