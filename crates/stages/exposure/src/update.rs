//! Judges the change, not the backlog.

use std::cmp::{Ordering, Reverse};
use std::collections::{HashMap, HashSet};

use bumpgate_advisories::{Advisories, Kind, is_covered};
use bumpgate_core::{Assessment, Effect, Finding, Location, PackageId, Rule, Severity, Status};
use bumpgate_host::{Home, Network};
use bumpgate_lockfiles::{Diff, Lockfile, LockfileDiff, Package, Pin, Source, version};

use crate::{CHECK, Hit, Survey, drop_repeats};

/// Findings for each advisory of each lockfile that the update touches, and a row of coverage
/// for each of those files.
pub fn assess(diff: &Diff, home: &Home, network: Network) -> Assessment {
    assess_with(diff, &Advisories::open(home, network))
}

pub fn assess_with(diff: &Diff, advisories: &Advisories) -> Assessment {
    let sides = diff.lockfiles.iter();
    let files: Vec<_> = sides.map(|it| Sides::new(it, advisories)).collect();
    let cleared: Vec<_> = files.iter().flat_map(|it| it.cleared(&files)).collect();
    let relief = cleared.iter().copied().filter(|hit| is_serious(hit));
    let relief = relief.max_by_key(|hit| gravity(hit));

    let mut assessment = Assessment::default();
    for file in &files {
        let mut had = HashMap::<_, Vec<_>>::new();
        let before = file.counterparts(&files, |it| it.base.is_some());
        for hit in before.flat_map(|it| &it.base.hits) {
            had.entry(identity(hit)).or_default().push(hit);
        }
        for hit in &file.head.hits {
            let mut earlier = had.get(&identity(hit)).into_iter().flatten();
            assessment.find(match hit.matched.kind {
                Kind::Malware => hit.finding(Effect::Block),
                _ if earlier.any(|earlier| continues(earlier, hit)) => {
                    hit.worded(Rule::Remaining, Effect::Note, "still has")
                }
                _ => introduced(hit, relief),
            });
        }
        let undecided = file.head.undecided_findings(|package| {
            if file.arrived.contains(&key(package)) {
                Effect::Review
            } else {
                Effect::Note
            }
        });
        assessment.findings.extend(undecided);
        assessment.cover(CHECK, &file.diff.path, file.status.clone());
    }
    (assessment.findings).extend(cleared.into_iter().map(cleared_finding));
    let heads: Vec<_> = diff.lockfiles.iter().flat_map(|it| &it.head).collect();
    drop_repeats(&mut assessment.findings, &heads);
    for path in &diff.unlocked {
        let reason = "no lockfile says which versions its dependencies have";
        assessment.cover(CHECK, path, Status::unavailable(reason));
    }
    assessment.findings.sort_by_key(|finding| {
        let severity = finding.advisory.as_ref().and_then(|it| it.severity);
        (Reverse(finding.effect), finding.rule, Reverse(severity))
    });
    assessment
}

/// One lockfile before and after.
struct Sides<'a> {
    diff: &'a LockfileDiff,
    base: Survey<'a>,
    head: Survey<'a>,
    /// The packages that only the head has.
    arrived: HashSet<Key<'a>>,
    status: Status,
}

type Key<'a> = (&'a PackageId, &'a Pin, &'a Source);

fn key(package: &Package) -> Key<'_> {
    (&package.id, &package.pin, &package.source)
}

fn packages(lockfile: Option<&Lockfile>) -> &[Package] {
    lockfile.map_or(&[], |lockfile| &lockfile.packages)
}

impl<'a> Sides<'a> {
    fn new(diff: &'a LockfileDiff, advisories: &Advisories) -> Self {
        let sides = [diff.base.as_ref(), diff.head.as_ref()];
        let [before, after] = sides.map(|it| packages(it).iter().map(key).collect::<HashSet<_>>());
        let changed: HashSet<_> = before.symmetric_difference(&after).map(|it| it.0).collect();
        let all = sides.into_iter().flat_map(packages);
        let (answer, noun) = if advisories.is_local() {
            (advisories.about(all), "package")
        } else {
            let changed = all.filter(|package| changed.contains(&package.id));
            (advisories.about(changed), "changed package")
        };
        let [base, head] =
            sides.map(|it| it.map(|it| Survey::new(it, &answer)).unwrap_or_default());
        let problem = diff.head.iter().flat_map(|head| &head.problems).next();
        let status = match (answer.status(noun), problem) {
            (status, Some(problem)) if !status.is_gap() => {
                Status::gap("only part of the file could be read", &problem.remedy)
            }
            (status, _) => status,
        };
        Self {
            diff,
            base,
            head,
            arrived: after.difference(&before).copied().collect(),
            status,
        }
    }

    /// The base's advisories that the head is known to be free of, once each.
    fn cleared<'s>(&'s self, files: &'s [Self]) -> Vec<&'s Hit<'a>> {
        let (mut kept, mut opaque) = (HashSet::new(), HashSet::new());
        for file in self.counterparts(files, |it| it.head.is_some()) {
            if file.status.is_gap() {
                return Vec::new();
            }
            let hits = file.head.hits.iter().chain(&file.head.undecided);
            kept.extend(hits.map(identity));
            // A fork that takes a package's place may have the same flaw.
            let head = packages(file.diff.head.as_ref()).iter();
            opaque.extend(head.filter(|it| !is_covered(it)).map(|it| &it.id));
        }
        let mut hits: Vec<_> = self.base.hits.iter().collect();
        hits.sort_by_key(|hit| hit.package().dev);
        hits.retain(|hit| !opaque.contains(&hit.package().id) && kept.insert(identity(hit)));
        hits
    }

    /// The files whose other side this one is compared with: itself or, when it was added or
    /// deleted, those deleted or added with it. A move to another package manager brings nothing.
    fn counterparts<'s>(
        &'s self,
        files: &'s [Self],
        has_side: fn(&LockfileDiff) -> bool,
    ) -> impl Iterator<Item = &'s Self> {
        let is_one_sided = |file: &Self| file.diff.base.is_none() || file.diff.head.is_none();
        files.iter().filter(move |file| {
            let is_paired = std::ptr::eq(*file, self) || !has_side(self.diff) && is_one_sided(file);
            is_paired && has_side(file.diff)
        })
    }
}

/// Whether the head only goes on having what the base had. A downgrade from a version that
/// might be affected to one that is, brings the advisory in.
fn continues(base: &Hit<'_>, head: &Hit<'_>) -> bool {
    let (from, to) = (base.package(), head.package());
    let order = version::compare(to.id.ecosystem, to.pin.as_str(), from.pin.as_str());
    base.matched.doubt.is_none() || head.matched.doubt.is_some() || order != Some(Ordering::Less)
}

/// An advisory on a package, at whatever version.
fn identity<'h>(hit: &'h Hit<'_>) -> (&'h PackageId, &'h str) {
    (&hit.package().id, &hit.matched.group)
}

fn gravity(hit: &Hit<'_>) -> (Kind, Option<Severity>) {
    (hit.matched.kind, hit.matched.advisory.severity)
}

/// High or worse, certain, and in production.
fn is_serious(hit: &Hit<'_>) -> bool {
    let grave = gravity(hit) >= (Kind::Vulnerability, Some(Severity::High));
    grave && hit.matched.doubt.is_none() && !hit.package().dev
}

/// `relief` is the worst advisory that the update clears.
fn introduced(hit: &Hit<'_>, relief: Option<&Hit<'_>>) -> Finding {
    if hit.is_informational() {
        return hit.finding(Effect::Note);
    }
    if !is_serious(hit) {
        return hit.finding(Effect::Review);
    }
    match relief.filter(|relief| gravity(relief) > gravity(hit)) {
        Some(worse) => {
            let mut finding = hit.finding(Effect::Review);
            let trade = ["; traded for the worse ", &worse.matched.advisory.id];
            finding.message.extend(trade);
            finding
        }
        None => hit.finding(Effect::Block),
    }
}

fn cleared_finding(hit: &Hit<'_>) -> Finding {
    let mut finding = hit.worded(Rule::Cleared, Effect::Note, "is gone, and with it");
    "nothing to do".clone_into(&mut finding.next_step);
    // Its line is the base's, and a location is a place at the head.
    finding.locations = vec![Location::new(hit.lockfile.path.clone(), None)];
    finding
}
