use bumpgate_api::language_of;
use bumpgate_core::{Ecosystem, MemoryFiles, RepoPath};

use crate::{Tree, impact};

const IMPORT: &str = "package app; import \"x.example/dep\"";

fn between(old: Tree<'_>, new: Tree<'_>, project: Tree<'_>) -> String {
    let found = impact("golang:x.example/dep", old, new, project);
    found.to_string().replace("x.example/", "")
}

/// For releases and a project of one file each. The project's text starts on line 2.
fn lines(old: &str, new: &str, project: &str) -> String {
    let [old, new] = [old, new].map(|it| format!("package dep\n{it}\n"));
    let project = format!("{IMPORT}\n{project}\n");
    between(
        &[("a.go", &old)],
        &[("a.go", &new)],
        &[("app.go", &project)],
    )
}

#[test]
fn imports_bind_the_declared_name_an_alias_or_every_name() {
    let old = [
        ("go-kit/a.go", "package kit\nfunc F() {}\n"),
        ("gone/a.go", "package gone\nvar V int\n"),
    ];
    let project = [
        (
            "a.go",
            "package app\nimport \"x.example/dep/go-kit\"\nfunc a() { kit.F() }\nfunc b(kit T) { kit.F() }\n",
        ),
        (
            "b.go",
            "\u{feff}package app\r\nimport k \"x.example/dep/go-kit\"\r\nvar f = k.F\r\n",
        ),
        (
            "c.go",
            "package app\nimport . \"x.example/dep/go-kit\"\nvar g = F\nvar h = T{F: 1}\n",
        ),
        (
            "d.go",
            "package app\nimport \"x.example/dep/gone\"\nvar v = gone.V\n",
        ),
        (
            "e.go",
            "package app\nimport \"x.example/dep/gone\"\nvar v = = 1\n",
        ),
    ];
    assert_eq!(
        between(&old, &[("go-kit/a.go", "package kit\n")], &project),
        "broken a.go:3: `dep/go-kit.F` was removed\n\
             broken b.go:3: `dep/go-kit.F` was removed\n\
             broken c.go:3: `dep/go-kit.F` was removed\n\
             broken d.go:2: `dep/gone` was removed\n\
             unanalysed e.go: syntax error at line 3\n"
    );
}

#[test]
fn other_modules_and_unbuilt_files_are_left_alone() {
    let old = [
        ("a.go", "package dep\nfunc F() {}\n"),
        ("split/a.go", "package split\nfunc F() {}\n"),
    ];
    let new = [("a.go", "package dep\n")];
    let uses = format!("{IMPORT}\nvar f = dep.F\n");
    let ignored = format!("//go:build ignore\n\n{uses}");
    let project = [
        (
            "go.mod",
            "module app\nrequire (\nx.example/dep/split v1.0.0\nx.example/dep/v2 v2.0.0\n)\n",
        ),
        (
            "a.go",
            "package app\nimport (\n\"x.example/dep/split\"\n\"x.example/dep/v2\"\n)\nvar f, g = split.F, dep.F\n",
        ),
        ("generate.go", &ignored),
        ("testdata/a.go", &uses),
        ("vendor/y.example/a.go", &uses),
        ("tools/go.mod", "module tools\n"),
        ("tools/a.go", &uses),
    ];
    assert_eq!(between(&old, &new, &project), "");
    let replaced = [
        ("go.mod", "module app\nreplace x.example/dep => ../fork\n"),
        ("a.go", &uses),
    ];
    assert_eq!(between(&old, &new, &replaced), "");
}

#[test]
fn members_may_move_to_embedded_types_aliases_and_other_platforms() {
    let old = [(
        "a.go",
        "package dep\ntype T struct{ N int }\nfunc (T) M(a int) {}\nfunc New() *T {}\n",
    )];
    let project = format!("{IMPORT}\nfunc f() {{ t := dep.New(); t.M(t.N) }}\n");
    let inner = "package core\ntype T struct{ N int }\nfunc (*T) M(a int, more ...string) {}\n";
    for new in [
        "type T struct{ *base }\ntype base struct{ N int }\nfunc (base) M(a any) {}\nfunc New() T {}",
        "import \"x.example/dep/internal/core\"\ntype T = core.T\nfunc New() *T {}",
        "import \"y.example/other\"\ntype T = other.T\nvar New = other.New",
        "type T struct{ N int }\nfunc New() *T {}",
    ] {
        let new = format!("package dep\n{new}\n");
        let mut new = vec![("a.go", &*new), ("internal/core/a.go", inner)];
        if new[0].1.contains("T struct{ N") {
            new.push((
                "a_unix.go",
                "//go:build unix\n\npackage dep\nfunc (T) M(a int) {}\n",
            ));
            new.push(("a_windows.go", "package dep\nfunc (T) M(a, b int) {}\n"));
        }
        assert_eq!(between(&old, &new, &[("app.go", &project)]), "", "{new:?}");
    }
}

#[test]
fn a_signature_breaks_only_the_calls_that_cannot_fit() {
    let old = "func A(x int) {}\nfunc B(x int) {}\nfunc C() int {}\nfunc D(f func(a, b int) bool) {}\ntype P struct{ X int }";
    let new = "func A(x, y int) {}\nfunc B(x int64) {}\nfunc C() (int, error) {}\nfunc D(f func(a, b int) int) {}\ntype P struct{ X, Y int }";
    let project = "func f(n int) {
        dep.A(1)
        dep.B(n)
        x := dep.C()
        dep.D(func(a, b int) bool { return a < b })
        _ = []dep.P{{1}}
        dep.A(pair()); dep.B(1); dep.B(other()); dep.C(); fmt.Println(dep.C()); _ = dep.P{X: 1}; _ = dep.P(q)
    }";
    assert_eq!(
        lines(old, new, project),
        "broken app.go:3: `dep.A` now requires `y`\n\
             broken app.go:4: `dep.B` now takes `int64` for `x`, not `int`\n\
             broken app.go:5: `dep.C` now returns `(int, error)`, not `int`\n\
             broken app.go:6: `dep.D` now takes `func(_, _) int` for `f`, not `func(_, _) bool`\n\
             broken app.go:7: `dep.P` now requires `Y`\n"
    );
}

#[test]
fn values_are_followed_through_the_fields_of_another_file() {
    let release =
        |more| format!("package dep\ntype C struct{{}}\nfunc New() (*C, error) {{}}\n{more}\n");
    let (old, new) = (release("func (c *C) Do() {}"), release(""));
    let first = format!(
        "{IMPORT}\ntype S struct{{ c *dep.C }}\nfunc f(all []dep.C) {{ c, err := dep.New()\nc.Do()\nerr.Do()\nfor _, c := range all {{ c.Do() }}\n}}\n"
    );
    let project = [
        ("a.go", &*first),
        ("b.go", "package app\nfunc (s *S) g() { s.c.Do() }\n"),
        ("other/b.go", "package app\nfunc (s *S) g() { s.c.Do() }\n"),
    ];
    let expected =
        ["a.go:4", "a.go:6", "b.go:2"].map(|it| format!("broken {it}: `dep.C.Do` was removed\n"));
    assert_eq!(
        between(&[("a.go", &old)], &[("a.go", &new)], &project),
        expected.concat()
    );
}

#[test]
fn an_interface_that_gains_a_method_breaks_the_types_used_as_it() {
    let old = "type I interface{ A() }\nfunc Use(i I) {}";
    let new = "type I interface{ A(); more }\ntype more interface{ B() }\nfunc Use(i I) {}";
    let project = "var _ dep.I = (*stale)(nil)
        func f() { dep.Use(&stale{}) }
        func g() dep.I { return stale{} }
        func h(i dep.I) { i.A(); dep.Use(ready{}); dep.Use(wrapper{i}) }
        type stale struct{}; func (stale) A() {}
        type ready struct{}; func (ready) A() {}; func (ready) B() {}
        type wrapper struct{ dep.I }";
    let expected = [2, 3, 4]
        .map(|it| format!("broken app.go:{it}: `dep.I` now requires an implementation of `B`\n"));
    assert_eq!(lines(old, new, project), expected.concat());
}

#[test]
fn notes_tags_and_unread_files_are_told_apart() {
    let old = [("a.go", "package dep\nconst A, B, C = 1, 2, 3\n")];
    let new = [
        (
            "a.go",
            "package dep\n// A is one.\n//\n// Deprecated: use\n// One.\n//\n// More.\nconst A = 1\n",
        ),
        (
            "b.go",
            "//go:build extra && linux\n\npackage dep\nconst B = 2\n",
        ),
        ("c.go", "package dep\nconst C = = 3\n"),
    ];
    let project = format!("{IMPORT}\nvar a = dep.A\nvar b = dep.B\nvar c = dep.C\n");
    assert_eq!(
        between(&old, &new, &[("app.go", &project)]),
        "doubtful app.go:3: `dep.B` now needs the feature `extra`\n\
             doubtful app.go:4: `dep.C` seems to be removed, though `c.go` was not read: syntax error at line 2\n\
             deprecated app.go:2: `dep.A` is deprecated: use One\n"
    );
}

#[test]
fn deep_nesting_is_refused() {
    let deep = format!("var v = dep.F{}", "()".repeat(100_000));
    assert!(lines("func F() {}", "", &deep).starts_with("unanalysed app.go"));
}

#[test]
fn the_floor_is_the_go_line() {
    let files = MemoryFiles::new([("go.mod", "module a\n\ngo 1.22.3\n")]);
    let go = language_of(Ecosystem::Golang).unwrap();
    let floor = go.floor(&files, &RepoPath::root()).unwrap();
    assert_eq!((floor.version, floor.place.line), ([1, 22, 3], Some(3)));
}
