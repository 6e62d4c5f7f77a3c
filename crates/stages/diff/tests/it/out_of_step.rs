use bumpgate_core::Rule::OutOfStep;

use crate::update::relock;

#[test]
fn only_what_the_update_introduces_needs_review() {
    let manifest =
        |range: &str| format!(r#"{{"dependencies": {{"a": "{range}", "stale": "^9"}}}}"#);
    let locked = ["a 1.0.0", "stale 1.0.0"];
    let case = relock(&locked, &locked).edit("package.json", &manifest("^1"), &manifest("^2"));
    let expected = [
        "review: package.json asks for a ^2, but package-lock.json locks 1.0.0",
        "note: package.json asks for stale ^9, but package-lock.json locks 1.0.0, as on the base",
    ];
    assert_eq!(case.found(OutOfStep), expected);
}

#[test]
fn a_long_list_is_counted() {
    let wanted: Vec<_> = (0..8).map(|it| format!(r#""p{it}": "1""#)).collect();
    let manifest = format!(r#"{{"dependencies": {{{}}}}}"#, wanted.join(","));
    let found = relock(&[], &[])
        .edit("package.json", "{}", &manifest)
        .found(OutOfStep);
    assert!(
        found.len() == 5 && found[4].ends_with("(and 3 more)"),
        "{found:?}"
    );
}
