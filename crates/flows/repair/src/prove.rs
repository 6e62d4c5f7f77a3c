//! Undoes each edit in turn, to learn which of them the project's checks need.

use std::collections::BTreeSet;

use bumpgate_check::{Checked, Error};
use bumpgate_core::{Location, RepoPath, Rule};
use bumpgate_kube::Document;
use bumpgate_lockfiles::manifests::Manifest;
use bumpgate_lockfiles::{Format, is_dependency_file, is_vendored};
use bumpgate_remedies::Depth;

use crate::bench::Bench;
use crate::breaks;
use crate::patch::{Hunk, Patch};

/// Each costs a run of the checks. The edits beyond are kept as unproven.
const MAX_TRIALS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proof {
    /// A check fails without it.
    Proved,
    /// A finding calls for it, and no check shows that.
    Unproven,
    /// Nothing needs it, so it is left out.
    Needless,
}

impl Proof {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Proved => "proved",
            Self::Unproven => "unproven",
            Self::Needless => "needless",
        }
    }
}

/// Hunks that are undone together.
pub(crate) struct Unit {
    pub(crate) hunks: Vec<Hunk>,
    pub(crate) proof: Proof,
}

/// `mended` is the check of the whole patch.
pub(crate) fn prove(bench: &Bench, patch: &Patch, mended: &Checked) -> Result<Vec<Unit>, Error> {
    let prover = Prover {
        bench,
        patch,
        mended,
        located: breaks::located(bench.update),
    };
    let mut units = prover.units();
    prover.try_without_each(&mut units)?;
    // Undoing half of a rename leaves no finding, and code that is broken all the same.
    while let Some(tied) = units.iter().position(|it| prover.is_tied(it, &units)) {
        units[tied].proof = Proof::Unproven;
    }
    prover.keep_what_is_needed_together(&mut units)?;
    Ok(units)
}

struct Prover<'a> {
    bench: &'a Bench<'a>,
    patch: &'a Patch,
    mended: &'a Checked,
    located: Vec<&'a Location>,
}

impl Prover<'_> {
    /// The dependency files are one unit, and so is all that a formatter or generator rewrote.
    fn units(&self) -> Vec<Unit> {
        let is_wholesale = |step: usize| {
            let hunks = self
                .patch
                .hunks
                .iter()
                .filter(|it| it.steps.contains(&step));
            let mut hunks = hunks.filter(|it| !holds_dependencies(&it.path));
            hunks.clone().count() > MAX_TRIALS
                && hunks.all(|it| !self.is_located(it) && !self.patch.is_by_model(it))
        };
        let mut rest = self.patch.hunks.clone();
        let mut take = |belongs: &dyn Fn(&Hunk) -> bool| -> Vec<_> {
            rest.extract_if(.., |it| belongs(it)).collect()
        };
        let mut groups = vec![take(&|it| holds_dependencies(&it.path))];
        // Half of a moved value renders cleanly, and a migration is of all files or none.
        if breaks::in_renders(self.bench.update).next().is_some() {
            groups.push(take(&|it| Document::may_be_in(&it.path)));
        }
        for step in (0..self.patch.steps.len()).filter(|&it| is_wholesale(it)) {
            groups.push(take(&|it| it.steps.contains(&step)));
        }
        groups.extend(rest.into_iter().map(|it| vec![it]));
        groups.retain(|it| !it.is_empty());
        let proof = Proof::Unproven;
        let units = groups.into_iter().map(|hunks| Unit { hunks, proof });
        units.collect()
    }

    /// Edits that no check reaches come in runs, so after each such trial twice as many are undone.
    /// Only a trial of one unit can prove it, or find it needless.
    fn try_without_each(&self, units: &mut [Unit]) -> Result<(), Error> {
        let (count, mut done, mut stride) = (units.len(), 0, 1);
        for _ in 0..MAX_TRIALS {
            if done == count {
                break;
            }
            let doing = format!("proving edit {} of {count}", done + 1);
            self.bench.progress.step(&doing);
            let ahead = units[done..].iter().take(stride);
            let size = ahead.take_while(|it| self.is_called_for(&it.hunks)).count();
            let group = &mut units[done..done + size.max(1)];
            let hunks: Vec<_> = group.iter().flat_map(|it| it.hunks.clone()).collect();
            match (self.proof(&hunks)?, group) {
                (Proof::Unproven, group) => (done, stride) = (done + group.len(), group.len() * 2),
                (proof, [only]) => (only.proof, done, stride) = (proof, done + 1, 1),
                _ => stride = 1,
            }
        }
        Ok(())
    }

    fn is_called_for(&self, hunks: &[Hunk]) -> bool {
        hunks.iter().any(|hunk| {
            let mut steps = hunk.steps.iter().map(|&it| &self.patch.steps[it]);
            self.is_located(hunk) || steps.any(|it| it.is_called_for)
        })
    }

    fn proof(&self, hunks: &[Hunk]) -> Result<Proof, Error> {
        let (update, is_called_for) = (self.bench.update, self.is_called_for(hunks));
        // Checks that pass with none of the patch cannot show the need for any of it.
        let was_red = self.is_red(update) || breaks::gap(update).is_some();
        if !was_red && is_called_for {
            return Ok(Proof::Unproven);
        }
        let rest = self.patch.edits_where(|it| !hunks.contains(it));
        let trial;
        let without = if rest.is_empty() {
            update
        } else {
            let depth = if was_red { Depth::Full } else { Depth::Impact };
            trial = self.bench.try_out(&rest, depth)?;
            &trial
        };
        let is_open = was_red && breaks::gap(without).is_some();
        Ok(if self.is_red(without) {
            Proof::Proved
        } else if is_called_for || is_open || self.has_more_breaks(without) {
            Proof::Unproven
        } else {
            Proof::Needless
        })
    }

    /// A check fails, or a bumped tool has complaints that the whole patch ends.
    fn is_red(&self, trial: &Checked) -> bool {
        let complains = |it: &Checked| {
            let mut findings = it.report.assessment.findings.iter();
            findings.any(|it| it.rule == Rule::NewLint)
        };
        let unrendered = |it| {
            breaks::in_renders(it)
                .map(|it| it.locations.len())
                .sum::<usize>()
        };
        breaks::failures(trial).next().is_some()
            || (complains(trial) && !complains(self.mended))
            || unrendered(trial) > unrendered(self.mended)
    }

    fn has_more_breaks(&self, trial: &Checked) -> bool {
        breaks::located(trial).len() > breaks::located(self.mended).len()
    }

    fn is_located(&self, hunk: &Hunk) -> bool {
        let lines = hunk.old.start + 1..=hunk.old.end;
        let places = self.located.iter().filter(|it| it.file == hunk.path);
        places
            .filter_map(|it| it.line)
            .any(|line| lines.contains(&(line as usize)))
    }

    /// Whether a needless unit belongs to the same rule's step as one that is kept, or brings in
    /// or retires the same name.
    fn is_tied(&self, unit: &Unit, all: &[Unit]) -> bool {
        let kept = all.iter().filter(|it| it.proof != Proof::Needless);
        let mut kept = kept.flat_map(|it| &it.hunks);
        unit.proof == Proof::Needless
            && kept.any(|other| {
                unit.hunks.iter().any(|hunk| {
                    if self.patch.is_by_model(hunk) {
                        !self.own_names(hunk).is_disjoint(&self.own_names(other))
                    } else {
                        !hunk.steps.is_disjoint(&other.steps)
                    }
                })
            })
    }

    /// The words of a hunk that its file has only before the patch, or only after it.
    fn own_names(&self, hunk: &Hunk) -> BTreeSet<String> {
        let edit = self.patch.edits_where(|it| it.path == hunk.path).pop();
        let after = edit.and_then(|it| it.content).unwrap_or_default();
        let (before, after) = (
            self.patch.old_text(&hunk.path, None),
            String::from_utf8_lossy(&after),
        );
        let [before, after]: [BTreeSet<_>; 2] =
            [&*before, &*after].map(|it| breaks::words(it).collect());
        let old = self.patch.old_text(&hunk.path, Some(hunk.old.clone()));
        let text = [old, hunk.new_text()].join("\n");
        let own = breaks::words(&text).filter(|it| before.contains(it) != after.contains(it));
        // Others name a new file by its stem.
        let stem = hunk.path.file_name().split('.').next();
        let stem = stem.filter(|_| before.is_empty());
        own.chain(stem).map(str::to_owned).collect()
    }

    /// Of two edits that do the same job, each is needless alone.
    fn keep_what_is_needed_together(&self, units: &mut [Unit]) -> Result<(), Error> {
        let is_needless = |it: &Unit| it.proof == Proof::Needless;
        while let Some(last) = units.iter().rposition(is_needless) {
            let dropped = units.iter().filter(|it| is_needless(it));
            let dropped: Vec<_> = dropped.flat_map(|it| &it.hunks).collect();
            let rest = self.patch.edits_where(|it| !dropped.contains(&it));
            let trial = self.bench.try_out(&rest, Depth::Full)?;
            let still_mends = breaks::shortfall(self.bench.update, &trial).is_none();
            if !rest.is_empty() && still_mends && !self.has_more_breaks(&trial) {
                break;
            }
            units[last].proof = Proof::Unproven;
        }
        Ok(())
    }
}

pub(crate) fn holds_dependencies(path: &RepoPath) -> bool {
    Format::of(path).is_some()
        || Manifest::of(path).is_some()
        || is_dependency_file(path)
        || is_vendored(path)
}
