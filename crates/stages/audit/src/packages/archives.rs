//! Compares the archives of two releases.

use bumpgate_core::{Ecosystem, Effect, Evidence, Files, Finding, RepoPath, Rule};
use bumpgate_registries::{Archive, Defect, Error, Fetched, Flaw, Manifest, Role};

use crate::content::{self, Releases};

/// What the archives of a release gave away.
#[derive(Default)]
pub(crate) struct Reading {
    pub(crate) findings: Vec<Finding>,
    /// A content signal is telling enough to turn a metadata note into a review.
    pub(crate) corroborates: bool,
    pub(crate) has_hook: bool,
    pub(crate) old: Option<Manifest>,
    pub(crate) new: Option<Manifest>,
}

impl Reading {
    pub(super) fn of(
        ecosystem: Ecosystem,
        old: Option<&Fetched>,
        new: &Fetched,
        long_established: bool,
    ) -> Result<Self, Error> {
        let mut reading = Self::default();
        for (position, download) in new.downloads.iter().enumerate() {
            let counterpart = old.and_then(|it| it.counterpart(download));
            let before = counterpart
                .map(bumpgate_registries::Download::unpack)
                .transpose()?;
            let had_hook = reading.has_hook;
            reading.add(
                ecosystem,
                before.as_ref(),
                &download.unpack()?,
                long_established,
            );
            // Where there is a wheel, the source archive's `setup.py` never runs.
            if position > 0 && download.role() == Role::Source {
                reading.has_hook = had_hook;
            }
        }
        Ok(reading)
    }

    pub(super) fn add(
        &mut self,
        ecosystem: Ecosystem,
        old: Option<&Archive>,
        new: &Archive,
        long_established: bool,
    ) {
        let is_new =
            |defect: &&Defect| !new.is_whole() || old.is_none_or(|it| !it.defects.contains(defect));
        let mut defects: Vec<_> = new.defects.iter().filter(is_new).collect();
        defects.sort_by_key(|it| it.flaw);
        let mut findings: Vec<_> = defects
            .chunk_by(|a, b| a.flaw == b.flaw)
            .map(unsafe_archive)
            .collect();

        let old = old.map(|it| it as &dyn Files);
        let report = content::compare(&Releases {
            ecosystem,
            old,
            new,
            long_established,
        });
        self.corroborates |= report.signals.iter().any(|it| it.corroborates);
        self.has_hook |= report.has_hook;
        findings.extend(report.signals.into_iter().map(Finding::from));
        for finding in findings {
            // A wheel and its source archive mostly say the same.
            if !self.findings.iter().any(|it| {
                (it.rule, it.effect, &it.message)
                    == (finding.rule, finding.effect, &finding.message)
            }) {
                self.findings.push(finding);
            }
        }
        if self.new.is_none() {
            self.new = Manifest::read(ecosystem, new);
            self.old = old.and_then(|it| Manifest::read(ecosystem, it));
        }
    }
}

/// `defects` share one flaw.
fn unsafe_archive(defects: &[&Defect]) -> Finding {
    let Defect { flaw, detail } = defects[0];
    let more = match defects.len() {
        1 => String::new(),
        count => format!(" and {} more", count - 1),
    };
    let (effect, message) = match flaw {
        Flaw::EscapingPath => (
            Effect::Block,
            format!("has a path that leaves its archive: `{detail}`{more}"),
        ),
        Flaw::EscapingLink => (
            Effect::Block,
            format!("has a link that leaves its archive: `{detail}`{more}"),
        ),
        Flaw::Bomb => (
            Effect::Block,
            format!("has an archive built to exhaust its reader: {detail}"),
        ),
        Flaw::SpecialFile => (
            Effect::Review,
            format!("has an entry that is neither a file nor a folder: `{detail}`{more}"),
        ),
        Flaw::Duplicate => (
            Effect::Review,
            format!("has two different files under one name: `{detail}`{more}"),
        ),
        Flaw::TooLarge | Flaw::Damaged => (
            Effect::Review,
            format!("has an archive that could not be read to its end: {detail}"),
        ),
        Flaw::Link => (
            Effect::Note,
            format!("has a link inside its archive: `{detail}`{more}"),
        ),
        Flaw::IdenticalDuplicate => (
            Effect::Note,
            format!("has the same file twice: `{detail}`{more}"),
        ),
    };
    let next_step = match effect {
        Effect::Block => "do not install it, and report it to the registry",
        Effect::Note => "nothing to do: its content was compared like any other file's",
        _ => "list the archive's entries yourself: an installer may read it differently",
    };
    let place = |defect: &&Defect| {
        let file = RepoPath::new(&defect.detail).filter(|_| defect.flaw < Flaw::Bomb)?;
        Some(Evidence {
            file,
            line: None,
            quote: None,
            label: "this entry".to_owned(),
        })
    };
    Finding {
        evidence: defects.iter().filter_map(place).take(5).collect(),
        ..Finding::new(Rule::UnsafeArchive, effect, message, next_step)
    }
}
