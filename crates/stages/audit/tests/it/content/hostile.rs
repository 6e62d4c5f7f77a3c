//! Files made to exhaust a parser end in a report, not in a crash.

use bumpgate_core::{Ecosystem, MemoryFiles};

use super::{outcome, report};

fn is_unparsed(path: &str, code: String) -> bool {
    let new = MemoryFiles::new([(path, code)]);
    !report(Ecosystem::Npm, None, &new).unparsed.is_empty()
}

#[test]
fn deep_nesting_is_listed_as_unparsed() {
    const DEPTH: usize = 30_000;
    #[rustfmt::skip]
    let cases: [(&str, &str, &[&str]); 5] = [
        ("a.js", "", &["(", "[", "{", "[')',", "({a:')}',b:", "!", "a=", "a=>", "a?a:", "new ", "do ", "if(a)",
            "`${'}',", "a.b.", "<a>", "a:", "class extends ", "function a(){'}';", "a**", "await "]),
        ("a.ts", "let a:", &["A<", "keyof ", "()=>", "[']',", "A.", "A extends B?C:"]),
        ("a.py", "", &["(", "-", "not ", "a.", "a+", "lambda a,b:", "a if a else ", "a()."]),
        ("a.rs", "fn a(){let a=", &["(", "&", "a.", "|a,b|", "return ", "a as A<B,", "if a{}else ", "a!{"]),
        ("a.sh", "", &["(", "$(", "${a:-", "{ ", "if a; then ", "a && "]),
    ];
    for (path, start, units) in cases {
        for unit in units {
            let end = if path == "a.rs" { "a;}" } else { "a" };
            let code = format!("{start}{}{end}", unit.repeat(DEPTH));
            let new = MemoryFiles::new([(path, code)]);
            let unparsed = report(Ecosystem::Npm, None, &new).unparsed;
            // Types are parsed and not walked, so any depth of them that fits is read.
            assert!(unparsed.len() == 1 || path == "a.ts", "{path}: {unit}");
        }
    }
    let (open, close) = ("(".repeat(DEPTH), ")".repeat(DEPTH));
    assert!(is_unparsed(
        "a.go",
        format!("package a\nvar a = {open}1{close}")
    ));
    assert!(is_unparsed("a.class", "\u{ca}\u{fe} not a class".into()));
}

#[test]
fn values_that_double_stay_small() {
    for step in [
        "a=a+a;",
        "a=[a,a];",
        "a=a.concat(a);",
        "a=[a].join(a);",
        "a=f(f(a));",
    ] {
        let code = format!(
            "var a='eval(a);';function f(x){{return x+x}}{}eval(a)",
            step.repeat(2_000)
        );
        assert!(!is_unparsed("index.js", code), "{step}");
    }
}

#[test]
fn a_hook_that_reaches_an_unreadable_file_needs_review() {
    let old = MemoryFiles::new([("package.json", "{}")]);
    for (script, file) in [("node a.js", "a.js"), ("a.bat", "a.bat")] {
        let manifest = format!(r#"{{"scripts": {{"install": "{script}"}}}}"#);
        let new = MemoryFiles::new([("package.json", manifest.as_str()), (file, "@echo ((")]);
        let report = report(Ecosystem::Npm, Some(&old), &new);
        assert_eq!(outcome(&report), "review release/unparsed");
    }
    let unreached = MemoryFiles::new([("package.json", "{}"), ("a.js", "((")]);
    assert_eq!(
        outcome(&report(Ecosystem::Npm, Some(&old), &unreached)),
        "pass"
    );
}

#[test]
fn nesting_does_not_hide_an_imported_file() {
    let code = format!("{}{}", "[".repeat(3_000), "]".repeat(3_000));
    let new = MemoryFiles::new([("index.js", code)]);
    assert_eq!(
        outcome(&report(Ecosystem::Npm, None, &new)),
        "review release/unparsed"
    );
}
