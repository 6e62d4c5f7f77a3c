use bumpgate_core::Rule::Downgrade;

use crate::update::{NONE, relock};

#[test]
fn the_only_copy_going_down_needs_review() {
    assert_eq!(
        relock(&["a 1.2.0"], &["a 1.1.0"]).found(Downgrade),
        ["review: a goes down from 1.2.0 to 1.1.0"]
    );
    assert_eq!(
        relock(&["a 1.2.0-rc.1"], &["a 1.2.0"]).found(Downgrade),
        NONE
    );
}

#[test]
fn a_direct_copy_going_down_needs_review() {
    let case = relock(
        &["a 2.0.0", "b 1.0.0 a", "b>a 1.0.0"],
        &["a 1.0.0", "b 1.0.0 a"],
    );
    let case = case.keep("package.json", r#"{"dependencies": {"a": "*", "b": "*"}}"#);
    assert_eq!(
        case.found(Downgrade),
        ["review: a goes down from 2.0.0 to 1.0.0"]
    );
}

#[test]
fn deduplicating_is_a_note_and_leaving_with_a_dependent_is_nothing() {
    let before = ["a 1.0.0", "b 1.0.0 a", "b>a 1.2.0"];
    let expected = ["note: a 1.2.0 gives way to 1.0.0, which the base already had"];
    assert_eq!(
        relock(&before, &["a 1.0.0", "b 1.0.0 a"]).found(Downgrade),
        expected
    );
    assert_eq!(relock(&before, &["a 1.0.0"]).found(Downgrade), NONE);
}
