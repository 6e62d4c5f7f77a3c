//! The branches and tags that a repository advertises.

use std::collections::BTreeMap;

use super::CommitId;

/// Names are looked up here and only commit ids reach git, so no name can pass for an option.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Refs {
    branches: BTreeMap<String, CommitId>,
    tags: BTreeMap<String, CommitId>,
    /// The id of each annotated tag itself, with the commit that it names.
    annotated: Vec<(CommitId, CommitId)>,
}

impl Refs {
    /// From the output of `git ls-remote`.
    pub(super) fn parse(listing: &str) -> Self {
        let mut refs = Self::default();
        for (id, name) in listing.lines().filter_map(|line| line.split_once('\t')) {
            let Some(id) = CommitId::parse(id) else {
                continue;
            };
            if let Some(branch) = name.strip_prefix("refs/heads/") {
                refs.branches.insert(branch.to_owned(), id);
            } else if let Some(tag) = name.strip_prefix("refs/tags/") {
                // An annotated tag is listed again, with `^{}` and its commit.
                let tag = tag.trim_end_matches("^{}").to_owned();
                let object = refs.tags.insert(tag, id.clone());
                refs.annotated.extend(object.map(|object| (object, id)));
            }
        }
        refs
    }

    /// Each tag with its commit, in the order of their names.
    pub fn tags(&self) -> impl Iterator<Item = (&str, &CommitId)> {
        self.tags.iter().map(|(name, id)| (name.as_str(), id))
    }

    pub fn tag(&self, name: &str) -> Option<&CommitId> {
        self.tags.get(name)
    }

    pub fn branch(&self, name: &str) -> Option<&CommitId> {
        self.branches.get(name)
    }

    /// The commit behind the id of an annotated tag, which people pin by mistake. Else `id`.
    pub fn peel<'a>(&'a self, id: &'a CommitId) -> &'a CommitId {
        let tag = self.annotated.iter().find(|it| it.0 == *id);
        tag.map_or(id, |it| &it.1)
    }

    pub(super) fn has_tip(&self, commit: &CommitId) -> bool {
        let mut tips = self.tags.values().chain(self.branches.values());
        tips.any(|tip| tip == commit)
    }
}
