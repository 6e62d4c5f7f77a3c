//! Range evaluation against the intervals that a range was made from.

use bumpgate_fakes::osv::Advisory;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{Machine, NONE, published};

/// Versions in ascending order, with the traps of each ecosystem.
const LADDERS: [(&str, &str, &str); 6] = [
    (
        "npm",
        "npm",
        "0.0.0-a 0.0.1 0.9.0 0.10.0-rc.2 0.10.0-rc.10 0.10.0 1.0.0-0 1.0.0 10.0.0",
    ),
    (
        "pypi",
        "PyPI",
        "0.dev1 0.9 0.10.dev1 0.10a1 0.10rc1 0.10 0.10.post1 10 1!0.1",
    ),
    (
        "maven",
        "Maven",
        "0-alpha 0.9 1-m1 1-rc1 1-SNAPSHOT 1.Final 1-sp1 1-acme-4 1.0.1",
    ),
    (
        "gem",
        "RubyGems",
        "0.a 0.9 0.10.a9 0.10.a10 0.10.rc1 0.10 0.10.0.1 1 10",
    ),
    (
        "composer",
        "Packagist",
        "0.0-dev 0.9 1.0-alpha2 1.0-b1 1.0-RC1 v1.0 1.0-p1 1.0.0.1 10.0",
    ),
    (
        "cargo",
        "crates.io",
        "0.0.0-0 0.1.0 0.2.0 1.2.0 1.10.0+b 5.0.0-beta.2 5.0.0 5.0.1 6.0.0",
    ),
];
const RUNGS: usize = 9;

/// What starts at a rung of the ladder.
#[derive(Clone, Copy, Debug)]
enum Stretch {
    Same,
    Affected,
    Fixed,
    /// Free, after a `last_affected` on the rung below.
    Past,
}

/// The events for these stretches, and which rungs they affect.
fn range(rungs: &[&str], stretches: &[Stretch]) -> (Vec<String>, Vec<bool>) {
    let (mut events, mut truth, mut affected) = (Vec::new(), Vec::new(), false);
    for (rung, stretch) in stretches.iter().enumerate() {
        let here = if rung == 0 { "0" } else { rungs[rung] };
        match (stretch, affected) {
            (Stretch::Affected, false) => events.push(format!(">={here}")),
            // One stretch ends and the next begins, or an empty one: real records have both.
            (Stretch::Affected, true) => events.extend([format!("<{here}"), format!(">={here}")]),
            (Stretch::Fixed, false) if rung > 0 => {
                events.extend([format!(">={here}"), format!("<{here}")]);
            }
            (Stretch::Fixed, true) => events.push(format!("<{here}")),
            (Stretch::Past, true) => events.push(format!("<={}", rungs[rung - 1])),
            _ => {}
        }
        affected = match stretch {
            Stretch::Same => affected,
            other => matches!(other, Stretch::Affected),
        };
        truth.push(affected);
    }
    (events, truth)
}

fn stretches() -> impl Strategy<Value = Vec<Stretch>> {
    use Stretch::{Affected, Fixed, Past, Same};
    prop::collection::vec(
        prop::sample::select(&[Same, Same, Affected, Fixed, Past][..]),
        RUNGS,
    )
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn events_in_any_order_affect_exactly_their_intervals(
        (ecosystem, osv_name, ladder) in prop::sample::select(&LADDERS[..]),
        stretches in stretches(),
        order in Just((0..2 * RUNGS).collect::<Vec<_>>()).prop_shuffle(),
    ) {
        let rungs: Vec<_> = ladder.split(' ').collect();
        let (events, truth) = range(&rungs, &stretches);
        let shuffled: Vec<_> = order.iter().filter_map(|&it| events.get(it).cloned()).collect();
        let advisory = Advisory::new("A-1", &format!("{osv_name}:p"), &shuffled.join(" "));
        let machine = Machine::with_index(&[advisory]);
        for (rung, version) in rungs.iter().enumerate() {
            let found = machine.exposure(&published(&format!("{ecosystem}:p {version}"))).matches;
            prop_assert_eq!(!found.is_empty(), truth[rung], "{} in {:?}", version, shuffled);
            if let Some(fixed) = found.first().and_then(|it| it.advisory.fixed.as_deref()) {
                let fixed = rungs.iter().position(|it| *it == fixed).unwrap();
                prop_assert!(fixed > rung && !truth[fixed]);
            }
        }
    }
}

#[test]
fn a_range_applies_only_below_one_of_its_limits() {
    let machine = Machine::with_index(&[
        Advisory::new("A-1", "npm:limited", ">=0 |2.0.0 |3.0.0"),
        Advisory::new("A-2", "npm:endless", ">=0 |2.0.0 |*"),
    ]);
    assert_eq!(machine.ids("npm:limited 2.5.0"), ["A-1"]);
    assert_eq!(machine.ids("npm:limited 3.0.0"), NONE);
    assert_eq!(machine.ids("npm:endless 3.0.0"), ["A-2"]);
}

#[test]
fn a_bound_with_a_foreign_suffix_ends_at_its_release() {
    for events in [">=0 <=2.6.0-NA", ">=0 <2.6.0-n653"] {
        let machine = Machine::with_index(&[Advisory::new("A-1", "PyPI:spam", events)]);
        assert_eq!(machine.ids("pypi:spam 2.6.0"), ["A-1"]);
        assert_eq!(machine.ids("pypi:spam 2.6.1"), NONE);
    }
}
