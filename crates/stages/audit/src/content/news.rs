//! What the new release does, less what the old one did.

use std::collections::{BTreeSet, HashMap};

use bumpgate_core::{Files, RepoPath};
use bumpgate_source::{Act, Analysis, Fact, Language, Library, Timing};
use rayon::prelude::*;

use super::Releases;
use super::difference::Difference;
use super::hooks::{self, Hook};
use super::reach::{self, Reach};
use super::rules::destination;

#[derive(Default)]
pub(super) struct News {
    /// What the old release did not do, or did only at a less exposed time.
    facts: Vec<Fact>,
    /// Those of them that it did at a less exposed time.
    moved: Vec<Fact>,
    pub(super) old_hooks: Vec<Hook>,
}

impl News {
    pub(super) fn of(&self, act: Act) -> impl Iterator<Item = &Fact> {
        self.facts.iter().filter(move |fact| fact.act == act)
    }

    /// Whether the old release never did it at all.
    pub(super) fn is_first(&self, fact: &Fact) -> bool {
        !self.moved.contains(fact)
    }

    pub(super) fn find(
        releases: &Releases<'_>,
        difference: &Difference,
        hooks: &[Hook],
        library: &Library,
    ) -> Self {
        let old_hooks = releases.old.map(|old| hooks::of(releases.ecosystem, old));
        let mut news = Self {
            old_hooks: old_hooks.unwrap_or_default(),
            ..Self::default()
        };
        if difference.is_empty() {
            return news;
        }
        let reach = |files| Reach {
            ecosystem: releases.ecosystem,
            files,
            analysis: Analysis::new(files, library),
        };
        let changed = difference.changed.iter();
        let sources = changed
            .clone()
            .filter_map(|it| Some((it.path.clone(), it.language?)));
        let mut new = reach(releases.new);
        new.run_hooks(hooks);
        new.run_entry_points();
        new.run_sources(&sources.collect::<Vec<_>>());
        for file in changed
            .clone()
            .filter(|it| it.is_added && reach::is_aside(&it.path))
        {
            if let Some(language) = file.language {
                new.analysis
                    .call_all(&file.path, language, Timing::Unreached);
            }
        }
        news.facts = new
            .analysis
            .facts()
            .iter()
            .filter(|it| can_matter(it))
            .cloned()
            .collect();
        drop(new);
        let Some(files) = releases.old else {
            return news;
        };
        // The old release is read only as far as it takes to show that nothing is new: the files
        // in question, then what changed, then all. Order affects what an analysis finds, so the
        // second round starts afresh and takes the steps that the new release took.
        let sites: BTreeSet<_> = news.facts.iter().map(|it| it.site.file.clone()).collect();
        let counterparts = changed.filter(|it| !it.is_added).map(|it| &it.path);
        let counterparts = counterparts.chain(&difference.removed).collect();
        let rounds: [Vec<Vec<_>>; 2] = [
            vec![sites.iter().collect()],
            vec![counterparts, files.paths().iter().collect()],
        ];
        for (round, steps) in rounds.iter().enumerate() {
            let mut old = reach(files);
            for paths in steps {
                if news.facts.is_empty() {
                    return news;
                }
                old.run_hooks(&news.old_hooks);
                if round > 0 || news.facts.iter().any(|it| it.timing == Timing::Import) {
                    old.run_entry_points();
                }
                old.run_sources(&prepared(files, paths, library));
                news.subtract(old.analysis.facts(), difference);
            }
        }
        news
    }

    fn subtract(&mut self, old: &[Fact], difference: &Difference) {
        // A known secret that goes to another host is news. A download from one is its own fact.
        fn key(fact: &Fact) -> (Act, &str, Option<&str>) {
            let is_send = matches!(
                fact.act,
                Act::SendsSecret | Act::SendsCredential | Act::SendsKey
            );
            // A host that the old code named is known, whether or not it was traced to a request.
            let act = if fact.act == Act::NamesHost {
                Act::Contacts
            } else {
                fact.act
            };
            (act, &fact.detail, fact.host.as_deref().filter(|_| is_send))
        }
        let mut known = HashMap::new();
        // A file that could not be read before excuses nothing once it is edited.
        let is_edited = |fact: &Fact| {
            difference
                .changed
                .iter()
                .any(|it| it.path == fact.site.file)
        };
        for fact in old
            .iter()
            .filter(|it| it.act != Act::Unparsed || !is_edited(it))
        {
            let timing = known.entry(key(fact)).or_insert(fact.timing);
            *timing = fact.timing.max(*timing);
        }
        self.facts
            .retain(|fact| known.get(&key(fact)) < Some(&fact.timing));
        let moved = self.facts.iter().filter(|it| known.contains_key(&key(it)));
        self.moved.extend(moved.cloned());
    }
}

/// Facts that no rule reports are dropped early, since each one keeps the old release being read.
fn can_matter(fact: &Fact) -> bool {
    match fact.act {
        Act::NamesHost => fact.timing > Timing::Unreached && destination::is_drop_box(&fact.detail),
        Act::SendsSecret | Act::RunsDownload | Act::RunsDecoded | Act::Obfuscated => true,
        Act::Unparsed => fact.timing == Timing::Install,
        Act::BeyondLimits => fact.timing == Timing::Import,
        _ => fact.timing > Timing::Unreached,
    }
}

/// The source files among `paths`, parsed in parallel.
fn prepared(
    files: &dyn Files,
    paths: &[&RepoPath],
    library: &Library,
) -> Vec<(RepoPath, Language)> {
    let prepare = |&path: &&RepoPath| {
        let bytes = files.read(path).ok()??;
        let language = reach::language(path, &bytes)?;
        if !reach::is_aside(path) {
            // The analysis meets the same error, and notes it.
            let _ = library.prepare(language, &bytes);
        }
        Some((path.clone(), language))
    };
    paths.par_iter().filter_map(prepare).collect()
}
