//! A release that breaks its package's rhythm.

use bumpgate_core::{Rule, counted};
use bumpgate_registries::Release;
use jiff::SignedDuration;

use super::{Candidate, Signals, days, spoken};

const DORMANCY: SignedDuration = days(2 * 365);
const BURST_WINDOW: SignedDuration = SignedDuration::from_hours(2);
const BURST_RELEASES: usize = 3;
const YANKED_RELEASES: usize = 2;

pub(super) fn check(candidate: &Candidate<'_>, signals: &mut Signals) {
    let history = &candidate.listing.history;
    let is_dated =
        !history.dates_are_claims && history.releases.iter().all(|it| it.published.is_some());
    let Some((predecessor, published)) = candidate
        .predecessor()
        .zip(candidate.release().published)
        .filter(|_| is_dated)
    else {
        return;
    };
    let distance = |other: &Release| {
        other
            .published
            .map_or(SignedDuration::MAX, |it| published.duration_since(it).abs())
    };
    let earlier = candidate.earlier();
    let yanked = earlier
        .iter()
        .take_while(|it| it.withdrawn.is_some())
        .count();
    let mut dates: Vec<_> = earlier
        .iter()
        .filter(|it| !it.is_prerelease() && distance(it) > BURST_WINDOW)
        .filter_map(|it| it.published)
        .collect();
    dates.truncate(50);
    let has_habit = dates
        .windows(BURST_RELEASES)
        .any(|it| it[0].duration_since(it[BURST_RELEASES - 1]) <= BURST_WINDOW);
    let burst = history
        .releases
        .iter()
        .filter(|it| !it.is_prerelease() && distance(it) <= BURST_WINDOW)
        .count();
    let silence = earlier
        .iter()
        .map(|it| distance(it))
        .find(|it| *it > BURST_WINDOW);

    let message = if yanked >= YANKED_RELEASES && predecessor.withdrawn.is_some() {
        format!(
            "follows {} that were all withdrawn, which pushes users to it",
            counted(yanked, "release")
        )
    } else if burst >= BURST_RELEASES && !has_habit {
        format!("is one of {burst} releases within {}", spoken(BURST_WINDOW))
    } else if let Some(silence) = silence.filter(|it| *it > DORMANCY) {
        format!("is the first release in {}", spoken(silence))
    } else {
        return;
    };
    signals.hint(Rule::UnusualHistory, message);
}
