//! The advisories that an image gains and clears, from the SBOMs attached to the two images.

use std::collections::{BTreeMap, HashSet};

use bumpgate_advisories::{Advisories, Answer, Kind, Match};
use bumpgate_core::{Assessment, Effect, Finding, PackageId, RepoPath, Rule, Severity, Status};
use bumpgate_lockfiles::{Lockfile, Package, read_sbom};
use bumpgate_registries::oci::Variant;

use super::{Pair, Side};

type Hits<'a> = BTreeMap<(&'a PackageId, String), (&'a Package, Match)>;

pub(super) fn check(
    old: &Side<'_>,
    new: &Side<'_>,
    pair: &Pair<'_>,
    advisories: &Advisories,
    assessment: &mut Assessment,
) -> Status {
    if pair.old.digest == pair.new.digest {
        return Status::not_applicable("the base has the same image");
    }
    let bills = bill(new, pair.new, "new").and_then(|new| Ok([bill(old, pair.old, "old")?, new]));
    let bills = match bills {
        Ok(bills) => bills,
        Err(status) => return status,
    };
    let [before, after] = bills.each_ref().map(|bill| {
        let packages = bill.packages.iter();
        packages.map(|it| (&it.id, &it.pin)).collect::<HashSet<_>>()
    });
    let changed: HashSet<_> = before.symmetric_difference(&after).map(|it| it.0).collect();
    let all = bills.iter().flat_map(|it| &it.packages);
    // Malware counts even where the base had it, and a local index costs nothing to ask.
    let answer =
        advisories.about(all.filter(|it| advisories.is_local() || changed.contains(&it.id)));
    let status = answer.status("package");
    let [had, has] = bills.each_ref().map(|bill| hits(bill, &answer));
    for (key, (package, matched)) in &has {
        if matched.kind == Kind::Malware || !had.contains_key(key) {
            assessment.find(gained(package, matched));
        }
    }
    if status.is_gap() {
        return status;
    }
    for (_, (package, matched)) in had.iter().filter(|it| !has.contains_key(it.0)) {
        let finding = worded(Rule::Cleared, Effect::Note, "clears", package, matched);
        assessment.find(finding);
    }
    let mut said = vec![format!("read the SBOMs of {}", pair.new.platform)];
    said.extend(status.reason().map(str::to_owned));
    said.extend(bills[1].problems.first().map(|it| it.reason.clone()));
    Status::ran(said.join("; "))
}

fn bill(side: &Side<'_>, variant: &Variant, which: &str) -> Result<Lockfile, Status> {
    use bumpgate_registries::Error::{Offline, Outage};
    let not_scanned = |why: String| Status::unavailable(format!("not scanned: {why}"));
    let text = side
        .repository
        .sbom(&side.image, variant)
        .map_err(|error| match error {
            // An SBOM that may be there must not be lost to a bad moment.
            Outage(_) | Offline(_) => Status::gap(error.to_string(), error.next_step()),
            _ => not_scanned(error.to_string()),
        })?;
    let text = text.ok_or_else(|| not_scanned(format!("the {which} image has no SBOM")))?;
    read_sbom(&RepoPath::root().child("sbom.json"), &text)
        .map_err(|problem| not_scanned(format!("in the {which} image's SBOM, {}", problem.reason)))
}

fn hits<'a>(bill: &'a Lockfile, answer: &Answer<'a>) -> Hits<'a> {
    let mut hits = Hits::new();
    for package in &bill.packages {
        for matched in answer
            .exposure(package)
            .into_iter()
            .flat_map(|it| it.matches)
        {
            hits.insert(
                (&package.id, matched.advisory.id.clone()),
                (package, matched),
            );
        }
    }
    hits
}

fn gained(package: &Package, matched: &Match) -> Finding {
    let is_serious = matched.advisory.severity >= Some(Severity::High) && matched.doubt.is_none();
    let (rule, effect) = match matched.kind {
        Kind::Malware => (Rule::Malware, Effect::Block),
        Kind::Vulnerability if is_serious => (Rule::Vulnerable, Effect::Block),
        Kind::Vulnerability => (Rule::Vulnerable, Effect::Review),
        Kind::Unmaintained => (Rule::Unmaintained, Effect::Note),
    };
    worded(rule, effect, "brings", package, matched)
}

fn worded(rule: Rule, effect: Effect, verb: &str, package: &Package, matched: &Match) -> Finding {
    let (advisory, name) = (&matched.advisory, &package.id.name);
    let grade = match matched.kind {
        Kind::Malware => "malware",
        _ => advisory.severity.map_or("unscored", Severity::as_str),
    };
    let mut message = format!(
        "{verb} {} ({grade}) in {name} {}",
        advisory.id,
        package.pin.as_str()
    );
    if !advisory.title.is_empty() {
        message.extend([": ", &advisory.title]);
    }
    let next_step = match (rule, &advisory.fixed) {
        (Rule::Cleared, _) => "nothing to do".to_owned(),
        (_, Some(fixed)) => format!("wait for an image with {name} {fixed} or later"),
        (_, None) => "read the advisory, and keep the earlier image if it applies".to_owned(),
    };
    Finding {
        advisory: Some(advisory.clone()),
        ..Finding::new(rule, effect, message, next_step)
    }
}
