//! Seeded properties of every order, and agreement with a reference where one is at hand.

use bumpgate_core::Ecosystem;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{Version, compare};

/// Few digits and words, so that versions often tie or nearly do.
const LOOSE: &str = r"v?[0-2](\.[0-2]){0,3}([.-]?(a|b|rc|dev|sp|p|final|foo)[.-]?[0-2]?){0,2}";
const SEMVER: &str =
    r"[0-1]\.[0-1]\.(0|9|10)(-(0|9|10|a|B|a-1|1a)(\.(0|9|10|a|B)){0,2})?(\+b[0-1])?";
/// Maven's order is transitive for versions as they are usually written, though not for all.
const MAVEN: &str = r"[0-2](\.[0-2]){0,2}(-(alpha|b|m|rc|SNAPSHOT|sp|foo)(-?[1-2])?|\.Final)?";

fn ecosystem() -> impl Strategy<Value = Ecosystem> {
    prop::sample::select(&Ecosystem::ALL[..])
}

fn is_transitive(ecosystem: Ecosystem, texts: &[String]) -> bool {
    let parse = |text: &String| Version::parse(ecosystem, text);
    let versions: Vec<_> = texts.iter().filter_map(parse).collect();
    versions.iter().all(|a| {
        let mut above = versions.iter().filter(|b| a <= *b);
        above.all(|b| versions.iter().filter(|c| b <= *c).all(|c| a <= c))
    })
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn whatever_parses_equals_itself(ecosystem in ecosystem(), text in r"[0-9]{0,42}[0-9a-zé.+!_ -]{0,12}") {
        prop_assert!(compare(ecosystem, &text, &text).is_none_or(std::cmp::Ordering::is_eq));
    }

    #[test]
    fn swapping_the_sides_reverses_the_order(ecosystem in ecosystem(), a in LOOSE, b in LOOSE) {
        let reversed = compare(ecosystem, &b, &a).map(std::cmp::Ordering::reverse);
        prop_assert_eq!(compare(ecosystem, &a, &b), reversed);
    }

    #[test]
    fn the_order_is_transitive(ecosystem in ecosystem(), texts in prop::collection::vec(LOOSE, 8)) {
        prop_assert!(ecosystem == Ecosystem::Maven || is_transitive(ecosystem, &texts));
    }

    #[test]
    fn mavens_order_is_transitive_for_usual_versions(texts in prop::collection::vec(MAVEN, 8)) {
        prop_assert!(is_transitive(Ecosystem::Maven, &texts));
    }

    #[test]
    fn numbers_compare_as_numbers(ecosystem in ecosystem(), a in any::<[u8; 3]>(), b in any::<[u8; 3]>()) {
        let text = |[x, y, z]: [u8; 3]| format!("{}.{y}.{z}", x % 2);
        let expected = (a[0] % 2, &a[1..]).cmp(&(b[0] % 2, &b[1..]));
        prop_assert_eq!(compare(ecosystem, &text(a), &text(b)), Some(expected));
    }

    #[test]
    fn semver_agrees_with_cargos_own_library(a in SEMVER, b in SEMVER) {
        let parse = |text: &str| ::semver::Version::parse(text).unwrap();
        let expected = Some(parse(&a).cmp_precedence(&parse(&b)));
        prop_assert_eq!(compare(Ecosystem::Cargo, &a, &b), expected);
        prop_assert_eq!(compare(Ecosystem::Golang, &format!("v{a}"), &b), expected);
    }
}
