use crate::{Tree, impact};

const COMMON: (&str, &str) = ("package.json", "{}");
const MODULE: (&str, &str) = (
    "package.json",
    r#"{"type": "module", "exports": "./index.js"}"#,
);

fn found(old: Tree<'_>, new: Tree<'_>, project: Tree<'_>) -> String {
    impact("npm:p", old, new, project).to_string()
}

/// Two releases of one `CommonJS` file, and a project of one file.
fn scripts(old: &str, new: &str, code: &str) -> String {
    found(
        &[COMMON, ("index.js", old)],
        &[COMMON, ("index.js", new)],
        &[("a.js", code)],
    )
}

/// The same for declarations of code that cannot be read.
fn typed(old: &str, new: &str, file: &str, code: &str) -> String {
    let opaque = ("index.js", "module.exports = build()");
    found(
        &[COMMON, opaque, ("index.d.ts", old)],
        &[COMMON, opaque, ("index.d.ts", new)],
        &[(file, code)],
    )
}

#[test]
fn each_way_of_writing_exports_is_read() {
    let shapes = [
        "exports.NAME = function () {}",
        "module.exports = { NAME() {} }",
        "var api = (exports = module.exports = {}); api.NAME = 1",
        "module.exports = main; function main() {} main.NAME = 1",
        "Object.assign(module.exports, { NAME: 1 })",
        "Object.defineProperty(exports, 'NAME', { get: function () { return x } })",
        "var all = {}; __export(all, { NAME: () => x }); module.exports = __toCommonJS(all)",
        "module.exports = class { static NAME() {} }",
    ];
    let code = "const p = require('p');\np.gone();";
    for old in shapes.map(|it| it.replace("NAME", "gone")) {
        for new in shapes {
            assert_eq!(
                scripts(&old, &new.replace("NAME", "gone"), code),
                "",
                "{old} to {new}"
            );
            let renamed = scripts(&old, &new.replace("NAME", "other"), code);
            assert_eq!(
                renamed, "broken a.js:2: `p.gone` was removed\n",
                "{old} to {new}"
            );
        }
    }
}

#[test]
fn a_name_that_may_be_added_at_run_time_never_blocks() {
    for new in [
        "exports.a = 1; for (const name of names) exports[name] = make(name)",
        "exports.a = 1; mixin(exports)",
        "module.exports = { a: 1, ...require('other') }",
        "(function (root, factory) { module.exports = factory() })(this, make)",
        "module.exports = build()",
        "this is not JavaScript",
    ] {
        let result = scripts("exports.gone = 1", new, "require('p').gone");
        assert!(
            result.starts_with("doubtful a.js:1: `p.gone` seems"),
            "{new}: {result}"
        );
    }
}

#[test]
fn re_exports_between_files_hide_no_name() {
    let old = [COMMON, ("index.js", "exports.a = 1")];
    for index in [
        "__exportStar(require('./lib'), exports)",
        "module.exports = require('./lib'); module.exports.b = 2",
        "var l = require('./lib'); Object.keys(l).forEach(k => { if (k !== 'default') exports[k] = l[k] })",
        "if (fast) { module.exports = require('./lib') } else { module.exports = { b: 1 } }",
    ] {
        let new = [
            COMMON,
            ("index.js", index),
            ("lib/index.js", "exports.a = 1"),
        ];
        assert_eq!(
            found(&old, &new, &[("a.js", "require('p').a")]),
            "",
            "{index}"
        );
    }
}

#[test]
fn a_stub_that_throws_is_a_break_with_its_message() {
    let new = "function gone(a, b) { return function () { throw new Error(`${a} is now ` + b) } }
        exports.old = gone('old', 'fresh')";
    assert_eq!(
        scripts(
            "exports.old = () => 1",
            new,
            "const { old } = require('p');\nold();"
        ),
        "broken a.js:1: `p.old` now only throws: old is now fresh\n\
         broken a.js:2: `p.old` now only throws: old is now fresh\n"
    );
}

#[test]
fn shadowed_names_are_not_uses_and_tested_ones_are_doubtful() {
    let code = "const p = require('p');\nconst f = (p) => p.a;\nif (p.b) p.b();";
    assert_eq!(
        scripts("exports.a = exports.b = 1", "exports.c = 1", code),
        "doubtful a.js:3: `p.b` was removed\n"
    );
}

#[test]
fn an_exports_map_closes_deep_paths() {
    let files = [
        ("index.js", "exports.a = 1"),
        ("lib/x.js", "exports.a = 1"),
        ("y.js", "exports.a = 1"),
    ];
    let map = (
        "package.json",
        r#"{"exports": {".": "./index.js", "./lib/*": "./lib/*.js"}}"#,
    );
    let side = |manifest| [&files[..], &[manifest]].concat();
    let code = "require('p/lib/x').a;\nconst y = require('p/y');\ny.a;";
    assert_eq!(
        found(&side(COMMON), &side(map), &[("a.js", code)]),
        "broken a.js:2: `p/y` was removed\n"
    );
}

#[test]
fn an_es_module_breaks_require_and_not_import() {
    let old = [COMMON, ("index.js", "exports.a = 1")];
    let new = [MODULE, ("index.js", "export const a = 1")];
    let required = ("a.js", "require('p').a");
    assert_eq!(found(&old, &new, &[("a.mjs", "import { a } from 'p'")]), "");
    assert!(
        found(&old, &new, &[required]).starts_with("doubtful a.js:1: `p` is now only an ES module")
    );
    assert_eq!(
        found(
            &old,
            &new,
            &[
                required,
                ("package.json", r#"{"engines": {"node": ">=24"}}"#)
            ]
        ),
        ""
    );

    let closed = ("package.json", r#"{"exports": {"import": "./index.js"}}"#);
    assert!(found(&old, &[closed, new[1]], &[required]).starts_with("broken a.js:1"));
}

#[test]
fn a_function_that_became_the_default_export_blames_the_require() {
    let project = [
        ("package.json", r#"{"engines": {"node": ">=24"}}"#),
        ("a.js", "const p = require('p');\np();"),
    ];
    let result = found(
        &[COMMON, ("index.js", "module.exports = () => 1")],
        &[MODULE, ("index.js", "export default () => 1")],
        &project,
    );
    assert_eq!(result, "broken a.js:1: `p` can no longer be called\n");
}

#[test]
fn declarations_break_typescript_and_only_worry_javascript() {
    let old = "export function f(when: string | Date, options?: { loose?: boolean }): void; export interface T {}";
    let new = "export function f(when: Date, options?: { strict?: boolean }): void;";
    let code = "import { f } from 'p';\nf('today');\nf(new Date(), {\n  loose: true });";
    let result = |list: &str, file: &str| {
        format!(
            "{list} {file}:2: `p.f` now takes `Date` for `when`, not `string | Date`\n\
             {list} {file}:4: `p.f(…).loose` was removed\n"
        )
    };
    assert_eq!(typed(old, new, "a.ts", code), result("broken", "a.ts"));
    assert_eq!(typed(old, new, "a.js", code), result("doubtful", "a.js"));
    assert_eq!(
        typed(old, new, "a.ts", "import type { T } from 'p'"),
        "broken a.ts:1: `p.T` was removed\n"
    );
}

#[test]
fn harmless_changes_of_type_are_silent() {
    let old = "export interface O { a?: 1 } export function f(x: string, o?: O): O;";
    for new in [
        "interface B { a?: 1 } export interface O extends B {} export function f(y: string | URL, o?: O, more?: 1): O;",
        "type All = { a?: 1, b: 2 }; export type O = Omit<All, 'b'>; export const f: <T>(x: T, o?: O) => O;",
        "export type O = { a?: 1 }; export function f(x: number): O; export function f(x: string, o?: O): O;",
        "export type O = { a?: 1 }; interface F { (x: string, o?: O): O } export const f: F;",
    ] {
        let code = "import { f, O } from 'p';\nconst o: O = { a: 1 };\nf('x', { a: 1 }).a;";
        assert_eq!(typed(old, new, "a.ts", code), "", "{new}");
    }
}

#[test]
fn instances_are_followed_through_fields_annotations_and_the_projects_own_exports() {
    let project = [
        ("lib/index.ts", "export * from './client'"),
        (
            "lib/client.ts",
            "import { C } from 'p';\nexport const client = new C();\nfunction f(c: C) { c.gone() }",
        ),
        (
            "b.ts",
            "import { client } from './lib';\nclass A { c = client; m() { this.c.gone(); this.c.old() } }",
        ),
        ("c.ts", "import { other } from './other'; other.gone()"),
    ];
    let old = [
        COMMON,
        ("index.d.ts", "export class C { gone(): void; old(): void }"),
    ];
    let new = [
        COMMON,
        (
            "index.d.ts",
            "export class C {\n/** @deprecated Use `fresh`. */\nold(): void }",
        ),
    ];
    assert_eq!(
        found(&old, &new, &project),
        "broken b.ts:2: `p.C.gone` was removed\n\
         broken lib/client.ts:3: `p.C.gone` was removed\n\
         deprecated b.ts:2: `p.C.old` is deprecated: Use `fresh`\n"
    );
}

#[test]
fn own_declarations_shadow_those_of_the_types_package() {
    let types = [
        COMMON,
        ("index.js", "exports.a = 1"),
        ("@types/p/package.json", "{}"),
        ("@types/p/index.d.ts", "export interface Old {}"),
    ];
    let new = [&types[..], &[("index.d.ts", "export interface Fresh {}")]].concat();
    assert_eq!(
        found(&types, &new, &[("a.ts", "import { Old } from 'p'")]),
        "broken a.ts:1: `p.Old` was removed\n"
    );
}

#[test]
fn bad_files_are_listed_and_files_that_never_import_it_are_not_parsed() {
    let deep = format!(
        "require('p');{}x{}",
        "[\n".repeat(50_000),
        "]".repeat(50_000)
    );
    let chain = format!("require('p'){}", "\n.a".repeat(200_000));
    let project = [
        ("bad.js", "require('p'); function ("),
        ("chain.js", &chain),
        ("computed.js", "const p = require('p');\np[name]();"),
        ("deep.js", &deep),
        ("made.js", "// @generated\nrequire('p').a"),
        ("stray.js", "const p = require('p');\n\u{1b}p.a;"),
        ("unrelated.js", "not JavaScript, and it says p"),
        (
            "windows.vue",
            "\u{feff}<template></template>\r\n<script>\r\nimport { a } from 'p'\r\n</script>",
        ),
    ];
    let result = impact(
        "npm:p",
        &[COMMON, ("index.js", "exports.a = 1")],
        &[COMMON, ("index.js", "exports.b = 1")],
        &project,
    );
    let places: Vec<_> = result
        .unanalysed
        .iter()
        .map(|it| it.location.to_string())
        .collect();
    assert_eq!(
        places,
        [
            "bad.js",
            "chain.js",
            "computed.js:2",
            "deep.js",
            "made.js",
            "stray.js"
        ]
    );
    assert!(
        result
            .to_string()
            .starts_with("broken windows.vue:3: `p.a` was removed\n")
    );
    assert_eq!(result.files_parsed, project.len() - 1);
}

#[test]
fn a_default_export_that_gained_a_name_hides_no_later_break() {
    let old = [
        MODULE,
        (
            "index.js",
            "export default class Cache { drop() {} keep() {} }",
        ),
    ];
    let new = [MODULE, ("index.js", "export class Cache { keep() {} }")];
    let code = "import C from 'p';\nconst c = new C();\nc.keep();\nc.drop();";
    assert_eq!(
        found(&old, &new, &[("a.js", code)]),
        "broken a.js:1: `p.default` is gone from there; see `p.Cache`\n\
         broken a.js:4: `p.drop` was removed\n"
    );
}
