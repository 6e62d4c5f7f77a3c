//! Groups a queue into stories, leaves out those already told, and ranks the rest.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::item::{Item, Kind, flaws_in};

/// Of the titles that share a word, only so many are compared, which keeps grouping linear.
const NEIGHBOURS: usize = 50;
const FILLER: &str = "a an and are as at be by for from has have how in is it its new now of on \
    or that the this to was what why with";
/// What every headline of the trade says. Two stories can share all of these.
const STOCK: &str = "active actively advisory affect allow announce announced announcing arbitrary \
    attack attacker available bug code critical day disclosed discovered execution exploit \
    exploitation exploited fix fixe fixed flaw found hacker high malicious package patch patche \
    patched rce release released remote researcher security severity under update user vendor \
    vulnerabilitie vulnerability warn wild zero";

pub(super) struct Story {
    /// With their ids in the queue. The first one leads.
    pub(super) members: Vec<(i64, Item)>,
}

pub(super) struct Selection {
    /// Most urgent first.
    pub(super) stories: Vec<Story>,
    /// How many stories stay queued.
    pub(super) overflow: usize,
    pub(super) overflowing_advisories: usize,
    /// The items that a recent digest covered.
    pub(super) repeats: Vec<i64>,
}

/// What two items of one story have in common.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Traits {
    pages: Vec<String>,
    flaws: Vec<String>,
    /// Elsewhere than in the title, a flaw may be named only in passing.
    #[serde(default)]
    has_titled_flaws: bool,
    /// Of the title of news.
    words: BTreeSet<String>,
    feed: Option<i64>,
}

pub(super) fn select(mut items: Vec<(i64, Item)>, covered: Vec<Traits>, most: usize) -> Selection {
    let (mut told, mut index) = (Index::default(), Index::default());
    for traits in covered {
        told.add(traits, 0);
    }
    items.sort_by_cached_key(|(_, it)| (Reverse(urgency(it)), it.links.is_empty(), it.date));
    let (mut stories, mut repeats) = (Vec::<Story>::new(), Vec::new());
    for (id, item) in items {
        let mut traits = Traits::of(&item);
        if item.exposure().is_none() && told.has_told(&traits) {
            repeats.push(id);
            continue;
        }
        let story = if let Some(story) = index.find(&traits) {
            // Titles are compared with the leader's alone, or a chain of them could drift anywhere.
            traits.words.clear();
            story
        } else {
            let members = Vec::new();
            stories.push(Story { members });
            stories.len() - 1
        };
        stories[story].members.push((id, item));
        index.add(traits, story);
    }
    stories.sort_by_cached_key(|story| {
        let sources: HashSet<_> = story.items().map(|it| &it.source).collect();
        let latest = story.items().map(|it| it.date).max();
        Reverse((urgency(story.lead()), sources.len(), latest))
    });
    let rest = stories.split_off(most.min(stories.len()));
    let advisories = rest.iter().filter(|it| it.lead().exposure().is_some());
    Selection {
        stories,
        overflow: rest.len(),
        overflowing_advisories: advisories.count(),
        repeats,
    }
}

/// Malware, what is exploited, other advisories by severity, news that names what you use, the rest.
fn urgency(item: &Item) -> impl Ord + use<> {
    let gravity = item
        .exposure()
        .map(|it| (it.is_malware, it.is_exploited, it.severity));
    (gravity, !item.yours().is_empty())
}

impl Story {
    pub(super) fn lead(&self) -> &Item {
        &self.members[0].1
    }

    pub(super) fn items(&self) -> impl Iterator<Item = &Item> {
        self.members.iter().map(|it| &it.1)
    }
}

impl Selection {
    pub(super) fn items(&self) -> impl Iterator<Item = &Item> {
        self.stories.iter().flat_map(Story::items)
    }

    /// The ids of all that the digest accounts for.
    pub(super) fn taken(&self) -> Vec<i64> {
        let members = self.stories.iter().flat_map(|it| &it.members);
        members.map(|it| it.0).chain(self.repeats.clone()).collect()
    }

    /// News alone, so that the first article on one of your advisories is still shown.
    pub(super) fn told(&self) -> impl Iterator<Item = Traits> {
        (self.items().filter(|it| it.exposure().is_none())).map(Traits::of)
    }
}

impl Traits {
    fn of(item: &Item) -> Self {
        let (words, feed) = match item.kind {
            Kind::News { feed, .. } => (words(&item.title), Some(feed)),
            Kind::Advisory(_) => (BTreeSet::new(), None),
        };
        Self {
            pages: item.pages.clone(),
            flaws: item.flaws.clone(),
            has_titled_flaws: !item.flaws.is_empty() && item.flaws == flaws_in(&[&item.title]),
            words,
            feed,
        }
    }

    /// It errs towards two stories, since one would hide the other. One feed's titles follow a
    /// pattern, so they are never compared.
    fn has_title_like(&self, other: &Self) -> bool {
        let has_other_flaws = other.flaws.iter().any(|it| !self.flaws.contains(it));
        if self.feed == other.feed || (has_other_flaws && !self.flaws.is_empty()) {
            return false;
        }
        let (ours, theirs) = (&self.words, &other.words);
        let mostly_shared = |counts: &dyn Fn(&&String) -> bool| {
            let shared = ours.intersection(theirs).filter(counts).count();
            shared > 0 && shared * 5 >= ours.union(theirs).filter(counts).count() * 3
        };
        let is_number = |word: &String| word.contains(|it: char| it.is_ascii_digit());
        let numbers_differ =
            || ours.difference(theirs).any(is_number) && theirs.difference(ours).any(is_number);
        // Some languages write no spaces.
        let is_long_and_same =
            || ours == theirs && ours.iter().map(String::len).sum::<usize>() > 24;
        (ours.intersection(theirs).count() >= 3 || is_long_and_same())
            && mostly_shared(&|_| true)
            && mostly_shared(&|it| !is_stock(it))
            && !numbers_differ()
    }

    /// Whether its title names something that the other's lacks.
    fn adds_to(&self, other: &Self) -> bool {
        self.words.difference(&other.words).any(|it| !is_stock(it))
    }
}

fn is_stock(word: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| STOCK.split(' ').collect());
    WORDS.contains(word)
}

fn words(title: &str) -> BTreeSet<String> {
    let title = title.to_lowercase();
    let words = title.split(|it: char| !it.is_alphanumeric() && it != '.');
    let words = words.map(|it| it.trim_matches('.'));
    let words = words.filter(|word| !FILLER.split(' ').any(|it| it == *word));
    let singular = words.map(|it| it.strip_suffix('s').unwrap_or(it));
    (singular.filter(|it| !it.is_empty()).map(str::to_owned)).collect()
}

/// Finds the story that some traits belong to.
#[derive(Default)]
struct Index {
    by_name: HashMap<String, usize>,
    titled_flaws: HashSet<String>,
    titled: Vec<(Traits, usize)>,
    by_word: HashMap<String, Vec<usize>>,
}

impl Index {
    fn add(&mut self, traits: Traits, story: usize) {
        for name in traits.pages.iter().chain(&traits.flaws) {
            self.by_name.entry(name.clone()).or_insert(story);
        }
        if traits.has_titled_flaws {
            self.titled_flaws.extend(traits.flaws.iter().cloned());
        }
        for word in &traits.words {
            let titles = self.by_word.entry(word.clone()).or_default();
            titles.push(self.titled.len());
        }
        self.titled.push((traits, story));
    }

    fn find(&self, traits: &Traits) -> Option<usize> {
        let mut names = traits.pages.iter().chain(&traits.flaws);
        let named = names.find_map(|it| self.by_name.get(it)).copied();
        named.or_else(|| self.alike(traits).next().map(|it| it.1))
    }

    /// Stricter than `find`: a grouped item keeps its link, and a repeat is never shown.
    fn has_told(&self, traits: &Traits) -> bool {
        let is_told = |flaw: &String| self.titled_flaws.contains(flaw);
        traits.pages.iter().any(|it| self.by_name.contains_key(it))
            || (traits.has_titled_flaws && traits.flaws.iter().all(is_told))
            || (self.alike(traits)).any(|(told, _)| !(told.adds_to(traits) && traits.adds_to(told)))
    }

    fn alike<'a>(&'a self, traits: &'a Traits) -> impl Iterator<Item = &'a (Traits, usize)> {
        let mut lists: Vec<_> =
            (traits.words.iter().filter_map(|it| self.by_word.get(it))).collect();
        // A title that shares most of the words has one of the rarer half.
        lists.sort_by_key(|it| it.len());
        let rarer = lists.iter().take(traits.words.len() / 2 + 1);
        let near = rarer.flat_map(|it| it.iter().rev().take(NEIGHBOURS));
        let near: BTreeSet<usize> = near.copied().collect();
        let titled = near.into_iter().map(|it| &self.titled[it]);
        titled.filter(|it| it.0.has_title_like(traits))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn titles_are_alike_when_they_name_the_same_thing() {
        let traits = |title, feed| Traits {
            pages: Vec::new(),
            flaws: flaws_in(&[title]),
            has_titled_flaws: true,
            words: words(title),
            feed: Some(feed),
        };
        let first = "Critical flaw in Acme Router 4.1 exploited in the wild";
        for (title, feed, expected) in [
            (
                "Acme routers: critical flaws exploited in wild, vendor warns",
                2,
                true,
            ),
            ("ACME Router 4.1: critical flaw is exploited", 2, true),
            (first, 1, false),
            (
                "Critical flaw in Acme Router 4.2 exploited in the wild",
                2,
                false,
            ),
            (
                "Critical flaw in Zenith Switch 4.1 exploited in the wild",
                2,
                false,
            ),
            ("Acme Router turns ten", 2, false),
        ] {
            let mut index = Index::default();
            index.add(traits(first, 1), 0);
            assert_eq!(
                index.find(&traits(title, feed)).is_some(),
                expected,
                "{title}"
            );
        }
    }
}
