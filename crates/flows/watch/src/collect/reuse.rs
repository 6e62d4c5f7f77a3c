//! Finds the pages that a feed gives to one item after another, such as a list of bulletins or a
//! cookie wall. Such a page would make each later item a duplicate of the first.

use foldhash::HashSet;

use super::Origin;
use crate::Error;
use crate::state::{Key, Tables, hash};

pub(super) struct Reuse<'a> {
    category: &'a str,
    scope: String,
    /// Those of this fetch, which the state does not have yet.
    traces: HashSet<Key>,
}

/// One entry's use of one page.
#[derive(Clone, Copy)]
pub(super) struct Sighting<'a> {
    pub(super) page: &'a str,
    pub(super) title: &'a str,
    /// It links there itself and has no id, so a second title is more likely an edit.
    pub(super) may_be_edited: bool,
}

impl<'a> Reuse<'a> {
    pub(super) fn new(origin: &Origin<'a>) -> Self {
        Self {
            category: origin.category,
            scope: origin.id.to_string(),
            traces: HashSet::default(),
        }
    }

    /// That this feed showed the page, and that it did so under this title.
    pub(super) fn traces_of(&self, page: &str, title: &str) -> [Key; 2] {
        [
            hash(&[&self.scope, "shown", page]),
            hash(&[&self.scope, "titled", page, title]),
        ]
    }

    /// Whether the page stands for this new entry alone. Adds to the entry's `traces`.
    pub(super) fn identifies(
        &mut self,
        tables: Tables,
        sighting: Sighting,
        traces: &mut Vec<Key>,
    ) -> Result<bool, Error> {
        let [shown, titled] = self.traces_of(sighting.page, sighting.title);
        let crowded = hash(&[self.category, "crowded", sighting.page]);
        let has = |key| Ok::<_, Error>(self.traces.contains(&key) || tables.has_seen(&[key])?);
        let is_new_title = !has(titled)?;
        let is_reused = is_new_title && has(shown)?;
        let is_crowded = is_new_title && has(crowded)?;
        traces.extend([shown, titled]);
        traces.extend((is_reused || is_crowded).then_some(crowded));
        self.traces.extend(traces.iter().copied());
        Ok(!is_crowded && (!is_reused || sighting.may_be_edited))
    }
}
