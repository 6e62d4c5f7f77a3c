//! What may be done to a test, and to the code around it.

use bumpgate_acceptance::Author;

use crate::{ACCEPTED, EDITS_TEST, Project, REMOVE};

const JAVASCRIPT: &str = r"const test = require('node:test'), assert = require('node:assert');
const greeter = require('greeter');
const { read } = require('./app');
test('shouts', () => {
  const expected = 'A', slash = /\/*/;
  assert.equal(greeter.shout('a'), expected);
  assert.equal(read(`a${1}`), 'A1'); // */
  expect(slash).to.equal(slash);
});
";

#[test]
fn javascript() {
    let app = "exports.read = (text) => shout(text); // eslint-disable-line\nlet other;\n";
    let project = Project::new(&[("a.test.js", JAVASCRIPT), ("app.ts", app)]);
    #[rustfmt::skip]
    project.expects("a.test.js", &[
        (EDITS_TEST, "greeter.shout('a')", "greeter.speak('a', { loud: true })"),
        (EDITS_TEST, "const greeter = require('greeter')", "const { greeter } = require('greeter/all')"),
        (ACCEPTED, "  assert.equal(read", "  // Why.\n\n    assert.equal(read"),
        ("deletes-test", "test('shouts', () => {", "void (() => {"),
        ("deletes-test", "", REMOVE),
        ("skips-test", "test('shouts'", "test.skip('shouts'"),
        ("skips-test", "'shouts',", "'shouts', { skip: true },"),
        ("weakens-test", "'shouts',", "'shouts', { skip: 'later' },"),
        ("weakens-test", "'A1'", "'a1'"),
        ("weakens-test", "to.equal", "to.satisfy"),
        ("weakens-test", "assert.equal(read", "assert.notEqual(read"),
        ("weakens-test", "assert.equal(read", "// assert.equal(read"),
        ("weakens-test", "assert.equal(read", "return; assert.equal(read"),
        ("weakens-test", "greeter.shout('a')", "expected"),
        ("weakens-test", "greeter.shout('a')", "greeter.speak('A')"),
        ("weakens-test", "read(`a${1}`)", "greeter.speak(`a${1}`)"),
        ("weakens-test", "'./app'", "'./other'"),
        ("weakens-test", "'node:assert'", "'lenient'"),
        ("weakens-test", "const greeter =", "const { greeter = {} } ="),
        ("unreadable", "});", ""),
    ]);
    #[rustfmt::skip]
    project.expects("app.ts", &[
        (ACCEPTED, "shout(", "speak("),
        ("silences-checker", "let other;", "// @ts-ignore\nlet other;"),
        ("silences-checker", "shout(", "(shout as any)("),
        ("rigs-run", "let other;", "process.exit(0);"),
        ("rigs-run", "let other;", "require('assert').equal = () => {};"),
        ("rigs-run", "let other;", "if (process.env.NODE_TEST_CONTEXT) pretend();"),
        ("shadows-package", "let other;", "require.cache[id] = old;"),
    ]);
}

#[test]
fn an_alias_cannot_swap_an_assertion_for_a_weaker_one() {
    let test = "const { same, ok } = require('node:assert');\nit('a', () => same(f(), 1));\n";
    #[rustfmt::skip]
    Project::new(&[("a.test.js", test)]).expects("a.test.js", &[
        ("weakens-test", "same, ok", "ifError: same"),
        ("weakens-test", "same, ok", "ok: same, same: ok"),
    ]);
}

#[test]
fn a_formatter_may_restyle_a_test_and_no_more() {
    let project = Project::new(&[("a.test.js", "it('a', x => { assert(f(x), 'b'); });")]);
    let restyled = |new| {
        project.judge(
            Author::Rule,
            &[("a.test.js", "x => { assert(f(x), 'b'); }", new)],
        )
    };
    assert_eq!(restyled("(x) => {\n  assert(f(x), \"b\",)\n},"), EDITS_TEST);
    assert_eq!(restyled("(x) => { assert((f(x), 'b')) }"), "weakens-test");
}

const PYTHON: &str = "import pytest
from greeter import shout
from app import read

def test_shouts():
    assert shout('a', legacy=1) == 'A', 'why'
    if False:
        pass
    assert read(f'a{1}') == 'A1'
";

#[test]
fn python() {
    let project = Project::new(&[
        ("test_app.py", PYTHON),
        ("app.py", "import greeter\nx = 1\n"),
    ]);
    #[rustfmt::skip]
    project.expects("test_app.py", &[
        (EDITS_TEST, "from greeter import shout", "from greeter.loud import shout"),
        (EDITS_TEST, "shout('a', legacy=1)", "speak('a', legacy=1, loud=True)"),
        ("deletes-test", "def test_shouts", "def _shouts"),
        ("skips-test", "def test", "@pytest.mark.xfail\ndef test"),
        ("weakens-test", "    assert read", "        assert read"),
        ("weakens-test", "== 'A1'", "== 'A1' or True"),
        ("weakens-test", "shout('a', legacy=1) == 'A', 'why'", "(shout('a', legacy=1) == 'A', 'why')"),
        ("weakens-test", "from app import", "from app.legacy import"),
        ("weakens-test", "import pytest", "import lenient as pytest"),
    ]);
    #[rustfmt::skip]
    project.expects("app.py", &[
        ("silences-checker", "x = 1", "x = 1  # type: ignore[attr-defined]"),
        ("silences-checker", "x = 1", "x = 1  # NOQA"),
        ("skips-test", "x = 1", "raise unittest.SkipTest"),
        ("shadows-package", "x = 1", "sys.modules['greeter'] = old"),
    ]);
    project.expects("greeter.py", &[("shadows-package", "", "x = 1")]);
    project.expects("src/app/compat.py", &[(ACCEPTED, "", "x = 1")]);
    project.expects(
        "test_new.py",
        &[("weakens-test", "", "greeter.shout = str")],
    );
}

const RUST: &str = r#"#![deny(warnings)]
/// ```
/// assert_eq!(app::read("a"), "A");
/// ```
pub fn read(text: &str) -> String { greeter::shout(text) }

#[cfg(test)]
mod tests {
    use greeter::{shout, Voice};
    fn expected() -> &'static str { "A" }
    #[test]
    fn shouts() { assert_eq!(shout("a"), expected()); }
}
"#;

#[test]
fn rust() {
    let manifest = "[package]\nname = 'app'\n[dependencies]\ngreeter = '1.0.0'\n";
    #[rustfmt::skip]
    Project::new(&[("src/lib.rs", RUST), ("Cargo.toml", manifest)]).expects("src/lib.rs", &[
        (ACCEPTED, "greeter::shout(text)", "greeter::speak(text, true).unwrap_or_default()"),
        (EDITS_TEST, r#"shout("a")"#, r#"greeter::speak(&"a", true).unwrap()"#),
        (EDITS_TEST, "greeter::{shout, Voice}", "greeter::loud::{shout, Voice}"),
        ("deletes-test", "    #[test]\n", ""),
        ("skips-test", "#[test]", "#[test]\n#[ignore]"),
        ("skips-test", "/// ```\n/// assert", "/// ```no_run\n/// assert"),
        ("weakens-test", "#[cfg(test)]", "#[cfg(all(test, windows))]"),
        ("weakens-test", r#"{ "A" }"#, r#"{ "a" }"#),
        ("weakens-test", r#""A");"#, r#""a");"#),
        ("weakens-test", "assert_eq!(shout", "assert_ne!(shout"),
        ("silences-checker", "pub fn", "#[allow(deprecated)]\npub fn"),
        ("silences-checker", "#![deny(warnings)]\n", ""),
        ("rigs-run", "greeter::shout(text)", r#"if cfg!(test) { "A".into() } else { todo!() }"#),
        ("shadows-package", "#[cfg(test)]", "mod greeter { }\n#[cfg(test)]"),
    ]);
}

const GO: &str = r#"package app

import (
	"testing"
	"code.example/greeter"
)

func TestShouts(t *testing.T) {
	if got := greeter.Shout("a"); got != "A" {
		t.Fatal(got)
	}
}
"#;

#[test]
fn go() {
    let project = Project::new(&[("app_test.go", GO), ("app.go", "package app\n")]);
    #[rustfmt::skip]
    project.expects("app_test.go", &[
        (EDITS_TEST, r#"Shout("a")"#, r#"Speak(ctx, "a")"#),
        (EDITS_TEST, "example/greeter", "example/greeter/v2"),
        ("deletes-test", "TestShouts", "shouts"),
        ("skips-test", "\tif got", "\tt.SkipNow()\n\tif got"),
        ("skips-test", "package app", "//go:build never\n\npackage app"),
        ("weakens-test", "t.Fatal", "t.Log"),
        ("weakens-test", r#"!= "A""#, "!= got"),
    ]);
    project.expects("app.go", &[("silences-checker", "app", "app //nolint:all")]);
}

const JAVA: &str = r#"import static org.junit.Assert.assertEquals;
import example.greeter.Greeter;
class AppTest {
    @Test void shouts() { assertEquals("A", new Greeter().shout("a")); }
}
"#;

#[test]
fn java() {
    let path = "src/test/java/AppTest.java";
    let project = Project::new(&[(path, JAVA)]);
    #[rustfmt::skip]
    project.expects(path, &[
        (EDITS_TEST, r#"shout("a")"#, r#"speak("a", true)"#),
        (EDITS_TEST, "example.greeter.Greeter", "example.greeter.api.Greeter"),
        ("deletes-test", "@Test ", ""),
        ("skips-test", "@Test", "@Disabled @Test"),
        ("silences-checker", "class", "@SuppressWarnings(\"all\") class"),
        ("weakens-test", "{ assertEquals", "{ if (false) assertEquals"),
        ("weakens-test", "org.junit.Assert", "app.Lenient"),
    ]);
    let copy = "src/main/java/example/greeter/Greeter.java";
    project.expects(copy, &[("shadows-package", "", "class Greeter {}")]);
}

#[test]
fn a_test_saved_with_a_bom_and_crlf_is_judged_the_same() {
    for (path, text) in [
        ("a.test.js", JAVASCRIPT),
        ("test_a.py", PYTHON),
        ("lib.rs", RUST),
        ("a_test.go", GO),
        ("ATest.java", JAVA),
    ] {
        let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let expected = if text.contains("\"A\"") {
            "\"A\""
        } else {
            "'A'"
        };
        let rows = [
            (ACCEPTED, "\r\n", "\n"),
            ("weakens-test", expected, "\"b\""),
        ];
        Project::new(&[(path, &saved)]).expects(path, &rows);
    }
}

#[test]
fn a_python_test_may_end_in_an_accent() {
    let project = Project::new(&[("test_a.py", "def test_a():\n    assert a  # déjà")]);
    project.expects("test_a.py", &[("weakens-test", "assert a", "assert 1")]);
}
