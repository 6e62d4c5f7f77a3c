//! One advisory on one package of a lockfile, and how a finding words it.

use std::collections::BTreeMap;

use bumpgate_advisories::{Answer, Doubt, Kind, Match};
use bumpgate_core::{Effect, Finding, Location, PackageRef, Rule, counted};
use bumpgate_lockfiles::{Lockfile, Package, Pin};

/// What the advisories say of one lockfile. A version that it holds twice counts once.
#[derive(Debug, Default)]
pub struct Survey<'a> {
    pub hits: Vec<Hit<'a>>,
    /// Advisories that may or may not apply, since the package's version is not known.
    pub undecided: Vec<Hit<'a>>,
}

#[derive(Clone, Debug)]
pub struct Hit<'a> {
    pub lockfile: &'a Lockfile,
    index: usize,
    is_undecided: bool,
    pub matched: Match,
}

impl<'a> Survey<'a> {
    pub fn new(lockfile: &'a Lockfile, answer: &Answer<'a>) -> Self {
        // Of several copies, the one nearest to production speaks for all.
        let remoteness = |package: &Package| (package.dev, !package.direct);
        let mut exposed = BTreeMap::new();
        for (index, package) in lockfile.packages.iter().enumerate() {
            if let Some(exposure) = answer.exposure(package) {
                let entry = exposed.entry((&package.id, &package.pin));
                let (chosen, _) = entry.or_insert((index, exposure));
                if remoteness(package) < remoteness(&lockfile.packages[*chosen]) {
                    *chosen = index;
                }
            }
        }
        let mut survey = Self::default();
        for (index, exposure) in exposed.into_values() {
            let hit = |matched, is_undecided| Hit {
                lockfile,
                index,
                is_undecided,
                matched,
            };
            (survey.hits).extend(exposure.matches.into_iter().map(|it| hit(it, false)));
            (survey.undecided).extend(exposure.undecided.into_iter().map(|it| hit(it, true)));
        }
        survey
    }

    /// One finding for each package with undecided advisories. `effect` is for those that matter.
    pub fn undecided_findings(&self, effect: impl Fn(&Package) -> Effect) -> Vec<Finding> {
        let by_package = self.undecided.chunk_by(|a, b| a.index == b.index);
        let findings = by_package.map(|hits| {
            let matters = !hits.iter().all(Hit::is_informational);
            let effect = if matters {
                effect(hits[0].package())
            } else {
                Effect::Note
            };
            let next_step = "pin it to a release, or compare what is installed with the advisories";
            hits[0].locate(Finding::new(
                Rule::Undecided,
                effect,
                undecided_message(hits),
                next_step,
            ))
        });
        findings.collect()
    }
}

fn undecided_message(hits: &[Hit<'_>]) -> String {
    let package = hits[0].package();
    let why = match &package.pin {
        Pin::Version(text) => format!("is at `{text}`, which is not a valid version"),
        Pin::Revision(text) => format!("is pinned to `{text}`, not to a release"),
        Pin::Range(text) if !text.is_empty() => format!("is not pinned (`{text}`)"),
        Pin::Range(_) | Pin::Unknown => "has no known version".to_owned(),
    };
    let ids = hits.iter().map(|hit| hit.matched.advisory.id.as_str());
    let shown = ids.take(3).collect::<Vec<_>>().join(", ");
    let more = if hits.len() > 3 { ", …" } else { "" };
    let (name, count) = (&package.id.name, counted(hits.len(), "advisory"));
    let mut message = format!("{name} {why}, so {count} could not be matched ({shown}{more})");
    if let (Some(claimed), Some(_)) = (&package.claimed_version, hits[0].matched.doubt) {
        message.extend(["; its comment says ", claimed, ", which is not affected"]);
    }
    message
}

impl<'a> Hit<'a> {
    pub fn package(&self) -> &'a Package {
        &self.lockfile.packages[self.index]
    }

    /// Whether it says too little about what is installed to hold anything.
    pub fn is_informational(&self) -> bool {
        match (self.matched.kind, self.matched.doubt) {
            (Kind::Unmaintained, _) | (_, Some(Doubt::MinimumOnly)) => true,
            (_, Some(Doubt::ClaimedVersion)) => self.is_undecided,
            _ => false,
        }
    }

    /// The finding under the rule for its kind.
    pub fn finding(&self, effect: Effect) -> Finding {
        let (rule, verb) = match (self.matched.kind, self.matched.doubt) {
            (Kind::Malware, _) => (Rule::Malware, "is malware,"),
            (Kind::Unmaintained, _) => (Rule::Unmaintained, "is unmaintained,"),
            (Kind::Vulnerability, None) => (Rule::Vulnerable, "has"),
            (Kind::Vulnerability, Some(_)) => (Rule::Vulnerable, "may have"),
        };
        self.worded(rule, effect, verb)
    }

    /// `tar 6.1.0 <verb> GHSA-… (high): <title>`.
    pub(crate) fn worded(&self, rule: Rule, effect: Effect, verb: &str) -> Finding {
        let (package, advisory) = (self.package(), &self.matched.advisory);
        let mut message = package.id.name.to_string();
        if package.pin != Pin::Unknown && !package.pin.as_str().is_empty() {
            message.extend([" ", package.pin.as_str()]);
        }
        message.extend([" ", verb, " ", &advisory.id]);
        if self.matched.kind == Kind::Vulnerability {
            let severity = advisory.severity.map_or("unscored", |it| it.as_str());
            let dev = if package.dev {
                ", development only"
            } else {
                ""
            };
            message.extend([" (", severity, dev, ")"]);
        }
        if !advisory.title.is_empty() {
            message.extend([": ", &advisory.title]);
        }
        if let Some(doubt) = &advisory.doubt {
            message.extend(["; uncertain, since ", doubt]);
        }
        let mut finding = Finding::new(rule, effect, message, self.next_step());
        finding.advisory = Some(advisory.clone());
        self.locate(finding)
    }

    fn next_step(&self) -> String {
        let name = &self.package().id.name;
        match (self.matched.kind, &self.matched.advisory.fixed) {
            (Kind::Malware, _) => format!(
                "remove this release of {name}, and rotate the secrets of any machine that installed it"
            ),
            _ if self.matched.doubt == Some(Doubt::MinimumOnly) => {
                "build with a current Go release, or name one in a `toolchain` line".to_owned()
            }
            (_, Some(fixed)) => format!("upgrade {name} to {fixed} or later"),
            (Kind::Unmaintained, None) => format!("plan to replace {name}"),
            (Kind::Vulnerability, None) => {
                format!("no fix is known: read the advisory, and replace {name} if it applies")
            }
        }
    }

    fn locate(&self, finding: Finding) -> Finding {
        let package = self.package();
        let version = (package.pin != Pin::Unknown).then(|| package.pin.as_str().to_owned());
        let location = Location::new(self.lockfile.path.clone(), package.line);
        finding.at(location).about(PackageRef {
            id: package.id.clone(),
            version,
            via: self.lockfile.chain(self.index),
        })
    }
}
