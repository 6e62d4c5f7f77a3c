//! Scans each watched repository, and makes candidates of its advisories and KEV entries.

use std::collections::BTreeSet;
use std::iter;
use std::path::Path;

use bumpgate_advisories::{Advisories, Dataset, Exploits, Services, Store};
use bumpgate_core::{AdvisorySummary, Effect, Finding, PackageRef, Report, Severity, Status};
use bumpgate_host::Network;
use bumpgate_host::git::Repository;
use bumpgate_notify::Link;
use bumpgate_report::advisory_page;
use bumpgate_scan::Scan;
use foldhash::HashMap;
use jiff::{SignedDuration, Timestamp};

use super::marks::Marks;
use super::{Candidate, Harvest, Origin, Reading};
use crate::CollectOptions;
use crate::feed::tidy;
use crate::item::{Exposure, Item, Kind};
use crate::project::Project;
use crate::state::{Key, hash};

/// How the repository that holds the policy is named among the others.
const OWN: &str = ".";
/// Data younger than this is not fetched again.
const FRESH: SignedDuration = SignedDuration::from_hours(1);
const TITLE_CHARS: usize = 200;

struct Surveyed {
    address: String,
    name: String,
    /// `None` when nothing could be looked up.
    findings: Option<Vec<Finding>>,
    gaps: Vec<String>,
}

pub(super) fn survey<'a>(
    project: &'a Project,
    options: CollectOptions,
) -> (Vec<Harvest<'a>>, Marks) {
    let (home, setting) = (options.home, options.setting);
    let store = Store::new(home);
    let is_indexed =
        |it: &Dataset| matches!(it, Dataset::Advisories(_)) && store.stamp(*it).is_some();
    // One that cannot be updated becomes a gap of the scan once it is stale.
    (Dataset::all().filter(is_indexed)).for_each(|it| drop(refresh(&store, it, options)));
    let advisories = Advisories::open(home, setting.network);

    let (mut marks, mut surveyed) = (Marks::default(), Vec::new());
    let others = project.watchlist.repositories.iter().map(AsRef::as_ref);
    for path in iter::once(Path::new(OWN)).chain(others.filter(|it| *it != Path::new(OWN))) {
        let address = path.display().to_string();
        setting.progress.step(&format!("scanning {address}"));
        let (name, findings, gaps) = match scan(project, path, &advisories, options) {
            Err(reason) => (String::new(), None, vec![reason]),
            Ok((name, scan)) => {
                let inventory = scan.inventory();
                let mut coverage = scan.report.assessment.coverage.iter();
                // A repository may exist only to hold the policy.
                if address == OWN && inventory.is_empty() && coverage.all(|it| it.subject == OWN) {
                    continue;
                }
                marks.add(&inventory, &scan.report.assessment.findings);
                let (findings, gaps) = outcome(scan.report);
                (name, findings, gaps)
            }
        };
        surveyed.push(Surveyed {
            address,
            name,
            findings,
            gaps,
        });
    }
    let categories = project.watchlist.categories.iter();
    let categories: Vec<_> = categories.filter(|it| it.1.advisories).collect();
    if !categories.is_empty() {
        mark_exploited(&mut surveyed, &store, options);
    }
    let floor = project.watchlist.min_severity;
    for findings in surveyed.iter_mut().flat_map(|it| &mut it.findings) {
        findings.retain(|it| (it.advisory.as_ref()).is_some_and(|it| counts(it, floor)));
    }
    let pairs = (categories.into_iter()).flat_map(|it| iter::repeat(it).zip(&surveyed));
    let harvests = pairs.map(|((category, rules), repository)| {
        let origin = Origin {
            id: hash(&[category, "repository", &repository.address]),
            category,
            rules,
            address: repository.address.clone(),
            is_repository: true,
        };
        repository.harvest(origin, setting.now)
    });
    (harvests.collect(), marks)
}

fn refresh(store: &Store, dataset: Dataset, options: CollectOptions) -> Result<(), String> {
    let setting = options.setting;
    let stamp = store.stamp(dataset);
    if (stamp.as_ref()).is_some_and(|it| setting.now.duration_since(it.updated) < FRESH) {
        return Ok(());
    }
    let services = Services::from_env(setting.network);
    let is_usable = stamp.is_some_and(|it| matches!(store.staleness(&it), Ok(None)));
    match store.update(dataset, &services, setting.progress) {
        Err(error) if !is_usable => Err(error.to_string()),
        _ => Ok(()),
    }
}

/// With the repository's name.
fn scan(
    project: &Project,
    path: &Path,
    advisories: &Advisories,
    options: CollectOptions,
) -> Result<(String, Scan), String> {
    let root = match path.to_str() {
        Some(OWN) => project.root.clone(),
        _ => project.readable(path).map_err(|it| it.to_string())?,
    };
    let root = fs_err::canonicalize(root).map_err(|it| it.to_string())?;
    // `min_severity` is applied later, once it is known what is exploited.
    let filters = bumpgate_scan::Options::default();
    let exploits = Exploits::open(&Store::new(options.home));
    let place = (options.home, options.setting.network);
    let scan = bumpgate_scan::scan(&root, Path::new(OWN), filters, advisories, exploits, place);
    Ok((name_of(&root), scan.map_err(|it| it.to_string())?))
}

/// A CI job or a server names its checkout as it likes, so the remote's name comes first.
fn name_of(root: &Path) -> String {
    let repository = Repository::discover(root, Network::Offline).ok();
    let repository = repository.filter(|it| it.root() == root);
    let remote = repository.and_then(|it| it.address_of(&it.usual_remote()?).ok());
    let address = remote.unwrap_or_else(|| root.display().to_string());
    let address = address.trim_end_matches('/').trim_end_matches(".git");
    let name = address.trim_end_matches('/').rsplit(['/', ':']).next();
    name.unwrap_or_default().to_owned()
}

fn outcome(report: Report) -> (Option<Vec<Finding>>, Vec<String>) {
    let (mut findings, coverage) = (report.assessment.findings, report.assessment.coverage);
    let has_run = coverage
        .iter()
        .any(|it| matches!(it.status, Status::Ran { .. }));
    let gaps = coverage.iter().filter(|it| it.status.is_gap());
    let gaps = gaps.map(|it| format!("{}: {}", it.subject, it.status.reason().unwrap_or("")));
    let gaps: Vec<_> = gaps.collect();
    let was_read = has_run || !findings.is_empty() || gaps.is_empty();
    findings.retain(|it| it.effect == Effect::Block);
    (was_read.then_some(findings), gaps)
}

fn counts(advisory: &AdvisorySummary, floor: Option<Severity>) -> bool {
    let is_minor = advisory.severity.is_some() && advisory.severity < floor;
    advisory.is_malware || advisory.known_exploited || !is_minor
}

/// KEV is fetched only for a repository that has an advisory with a CVE.
fn mark_exploited(surveyed: &mut [Surveyed], store: &Store, options: CollectOptions) {
    let mut refreshed = None;
    for Surveyed { findings, gaps, .. } in surveyed {
        let advisories = findings
            .iter_mut()
            .flatten()
            .flat_map(|it| &mut it.advisory);
        let mut listable = advisories.filter(|it| it.ids().any(|id| id.starts_with("CVE-")));
        let Some(first) = listable.next() else {
            continue;
        };
        if let Err(reason) = refreshed.get_or_insert_with(|| refresh(store, Dataset::Kev, options))
        {
            gaps.push(format!(
                "CISA's list of exploited flaws is missing or stale: {reason}"
            ));
        }
        let mut exploits = Exploits::open(store);
        (iter::once(first).chain(listable)).for_each(|it| exploits.annotate(it));
    }
}

impl Surveyed {
    fn harvest<'a>(&self, origin: Origin<'a>, now: Timestamp) -> Harvest<'a> {
        let reading = self.findings.as_ref().map(|findings| {
            let cases = cases(findings, origin.id);
            let candidates = cases.iter().flat_map(|case| {
                // Its entry in KEV is a second item, which may come years after the advisory.
                let listed = case.advisory.known_exploited.then_some("exploited");
                let events = iter::once("published").chain(listed);
                events.map(move |event| self.candidate(case, event, now))
            });
            Reading {
                candidates: candidates.collect(),
                ..Reading::default()
            }
        });
        let error = self.gaps.first().map(|first| match self.gaps.len() - 1 {
            0 => first.clone(),
            more => format!("{first} (and {more} more)"),
        });
        Harvest {
            origin,
            reading,
            error,
        }
    }

    fn candidate(&self, case: &Case, event: &str, now: Timestamp) -> Candidate {
        let keys = case.keys(event);
        Candidate {
            own_keys: keys.clone(),
            shared_keys: Vec::new(),
            traces: Vec::new(),
            published: (case.advisory.published).and_then(|it| Timestamp::from_second(it).ok()),
            item: Some(self.item(case, keys, now)),
        }
    }

    fn item(&self, case: &Case, keys: Vec<Key>, now: Timestamp) -> Item {
        let (package, advisory) = (case.package, case.advisory);
        let id = package.id.to_string();
        let is_bare = |it: char| it.is_ascii_alphanumeric() || "@/:._-".contains(it);
        let argument = if id.chars().all(is_bare) {
            Some(id.as_str().into())
        } else {
            shlex::try_quote(&id).ok()
        };
        let is_fixable = advisory.fixed.is_some() || advisory.is_malware;
        let versions = Vec::from_iter(case.versions.clone()).join(" and ");
        Item {
            title: tidy(&advisory.title, TITLE_CHARS),
            summary: String::new(),
            source: self.name.clone(),
            links: Link::try_from(advisory_page(&advisory.id))
                .into_iter()
                .collect(),
            pages: Vec::new(),
            date: now,
            flaws: advisory.ids().map(str::to_ascii_uppercase).collect(),
            kind: Kind::Advisory(Exposure {
                id: advisory.id.clone(),
                repository: case.repository,
                keys,
                package: format!("{} {versions}", package.id.name).trim().to_owned(),
                severity: advisory.severity,
                is_malware: advisory.is_malware,
                is_exploited: advisory.known_exploited,
                next_step: case.next_step.to_owned(),
                command: (argument.filter(|_| is_fixable)).map(|it| format!("bumpgate fix {it}")),
            }),
        }
    }
}

/// One advisory against those versions of a package that have the same fix.
struct Case<'a> {
    repository: i64,
    package: &'a PackageRef,
    advisory: &'a AdvisorySummary,
    next_step: &'a str,
    versions: BTreeSet<&'a str>,
}

fn cases(findings: &[Finding], repository: i64) -> Vec<Case<'_>> {
    let (mut cases, mut places) = (Vec::new(), HashMap::default());
    for finding in findings {
        let (Some(package), Some(advisory)) = (&finding.package, &finding.advisory) else {
            continue;
        };
        let case = Case {
            repository,
            package,
            advisory,
            next_step: &finding.next_step,
            versions: BTreeSet::new(),
        };
        let place = *places.entry(case.keys("")).or_insert(cases.len());
        if place == cases.len() {
            cases.push(case);
        }
        cases[place].versions.extend(package.version.as_deref());
    }
    cases
}

impl Case<'_> {
    /// Any alias counts, since the id that leads can change. A move from one flawed version to
    /// another is nothing new, but each malicious release is.
    fn keys(&self, event: &str) -> Vec<Key> {
        let (scope, package) = (self.repository.to_string(), self.package.id.to_string());
        let release = if self.advisory.is_malware {
            self.package.version.as_deref()
        } else {
            self.advisory.fixed.as_deref()
        };
        let key = |id: &str| hash(&[&scope, &package, release.unwrap_or_default(), id, event]);
        self.advisory.ids().map(key).collect()
    }
}
