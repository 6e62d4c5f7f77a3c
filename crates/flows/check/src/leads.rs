//! Carries what the impact stage learns to the verify stage, since neither may use the other.

use std::sync::{Mutex, PoisonError};

use bumpgate_core::{Assessment, Rule};
use bumpgate_impact::Impact;
use bumpgate_verify::Leads;

pub(crate) fn with_impact(stage: &Impact) -> (Assessment, Leads) {
    let leads = Mutex::new(Leads::default());
    let assessment = bumpgate_impact::assess_each(stage, &|study| {
        let is_sound = |line: &&_| !study.uses.broken.iter().any(|hit| hit.location == **line);
        let mut leads = leads.lock().unwrap_or_else(PoisonError::into_inner);
        let calls = leads.calls.entry(study.package().clone()).or_default();
        calls.extend(study.uses.calls.iter().filter(is_sound).cloned());
    });
    let mut leads = leads.into_inner().unwrap_or_else(PoisonError::into_inner);
    let unloadable = assessment
        .findings
        .iter()
        .filter(|it| it.rule == Rule::ModuleFormat);
    leads.explained = unloadable
        .flat_map(|it| &it.locations)
        .map(|it| it.file.clone())
        .collect();
    (assessment, leads)
}
