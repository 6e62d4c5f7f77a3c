//! A scan's advisories, which can run to hundreds, as rows under their packages.

use std::collections::{HashMap, HashSet};

use bumpgate_core::{
    AdvisorySummary, Effect, Finding, Location, PackageRef, Report, Rule, Severity, Subject,
    counted,
};

/// One version of a package in one file, with its advisories.
pub(crate) struct Exposed<'a> {
    pub(crate) package: &'a PackageRef,
    pub(crate) location: &'a Location,
    pub(crate) rows: Vec<Row<'a>>,
}

pub(crate) struct Row<'a> {
    pub(crate) finding: &'a Finding,
    pub(crate) advisory: &'a AdvisorySummary,
}

/// Takes a scan's advisories out of `holding`. The most urgent package comes first.
pub(crate) fn take<'a>(report: &Report, holding: &mut Vec<&'a Finding>) -> Vec<Exposed<'a>> {
    let (mut places, mut packages) = (HashMap::new(), Vec::new());
    if matches!(report.subject, Subject::Scan { .. }) {
        holding.retain(|finding| {
            let parts = (
                &finding.package,
                &finding.advisory,
                finding.locations.first(),
            );
            let (Some(package), Some(advisory), Some(location)) = parts else {
                return true;
            };
            let key = (&package.id, &package.version, &location.file);
            let place = *places.entry(key).or_insert_with(|| {
                let rows = Vec::new();
                packages.push(Exposed {
                    package,
                    location,
                    rows,
                });
                packages.len() - 1
            });
            packages[place].rows.push(Row { finding, advisory });
            false
        });
    }
    packages
}

pub(crate) fn headline(report: &Report, path: &str) -> String {
    let findings = report.assessment.findings.iter();
    let holding = findings.filter(|it| it.effect != Effect::Note);
    let pairs =
        holding.filter_map(|it| Some((&it.advisory.as_ref()?.id, &it.package.as_ref()?.id)));
    let (advisories, packages): (HashSet<_>, HashSet<_>) = pairs.unzip();
    let verb = if advisories.len() == 1 {
        "affects"
    } else {
        "affect"
    };
    let (advisories, packages) = (
        counted(advisories.len(), "advisory"),
        counted(packages.len(), "package"),
    );
    format!("{advisories} {verb} {packages} in {path}")
}

impl Exposed<'_> {
    pub(crate) fn name(&self) -> String {
        match &self.package.version {
            Some(version) => format!("{} {version}", self.package.id.name),
            None => self.package.id.name.to_string(),
        }
    }
}

impl Row<'_> {
    pub(crate) fn severity(&self) -> &'static str {
        match self.finding.rule {
            Rule::Malware => "malware",
            _ => self.advisory.severity.map_or("unscored", Severity::as_str),
        }
    }

    pub(crate) fn fix(&self) -> String {
        match (self.finding.rule, &self.advisory.fixed) {
            (_, Some(fixed)) => format!("fixed in {fixed}"),
            (Rule::Malware, None) => "remove it".to_owned(),
            (_, None) => "no known fix".to_owned(),
        }
    }

    /// The title, after whatever makes it more or less pressing.
    pub(crate) fn remarks(&self) -> String {
        let advisory = self.advisory;
        let remarks = [
            advisory
                .known_exploited
                .then(|| "known exploited".to_owned()),
            advisory
                .epss
                .map(|epss| format!("EPSS {:.1}%", epss * 100.0)),
            (!advisory.title.is_empty()).then(|| advisory.title.clone()),
            (advisory.doubt.as_ref()).map(|doubt| format!("uncertain, since {doubt}")),
        ];
        remarks.into_iter().flatten().collect::<Vec<_>>().join("; ")
    }
}
