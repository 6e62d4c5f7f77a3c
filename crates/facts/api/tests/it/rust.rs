use bumpgate_api::language_of;
use bumpgate_core::{Ecosystem, MemoryFiles, RepoPath};

use crate::{Tree, impact};

const RELEASE: &str = "[package]\nversion = \"2.0.0\"\nedition = \"2021\"\n";
const PROJECT: &str = "[dependencies]\ndep = \"2\"\n";

fn with<'a>(manifest: &'a str, files: &[(&'a str, &'a str)]) -> Vec<(&'a str, &'a str)> {
    [&[("Cargo.toml", manifest)], files].concat()
}

fn between(old: Tree<'_>, new: Tree<'_>, project: Tree<'_>) -> String {
    let (old, new) = (with(RELEASE, old), with(RELEASE, new));
    impact("cargo:dep", &old, &new, &with(PROJECT, project)).to_string()
}

/// For releases and a project of one file each.
fn lines(old: &str, new: &str, project: &str) -> String {
    let file = |text| [("src/lib.rs", text)];
    between(&file(old), &file(new), &file(project))
}

#[test]
fn items_are_found_through_modules_paths_globs_and_re_exports() {
    let old = [(
        "src/lib.rs",
        "pub fn fill() {} pub fn wrap() {} pub fn trim() {} pub struct Text; impl Text { pub fn new() {} }",
    )];
    let new = [
        (
            "src/lib.rs",
            "mod fill; pub use fill::fill; #[path = \"x/y.rs\"] mod z; pub use z::*; mod more;",
        ),
        ("src/fill.rs", "pub fn fill() {}"),
        (
            "src/x/y.rs",
            "mod inner; pub use self::inner::{wrap, Text}; pub(crate) fn trim() {}",
        ),
        ("src/x/inner.rs", "pub fn wrap() {} pub struct Text;"),
        (
            "src/more/mod.rs",
            "use super::*; impl Text { pub fn new() {} }",
        ),
    ];
    let project =
        "use dep::{self as d, Text as T};\nfn f() { d::fill(); d::wrap(); T::new();\nd::trim(); }";
    assert_eq!(
        between(&old, &new, &[("src/main.rs", project)]),
        "broken src/main.rs:3: `dep::trim` was removed\n"
    );
}

#[test]
fn a_removal_is_never_certain_where_something_unseen_may_define_it() {
    for new in [
        "pub use other::*;",
        "generate!();",
        "#[derive(Builder)] pub struct S;",
        "mod absent; pub use absent::*;",
    ] {
        let found = lines("pub fn f() {}", new, "use dep::f;");
        assert!(found.starts_with("doubtful src/lib.rs:1"), "{new}: {found}");
    }
}

#[test]
fn what_only_the_compiler_can_judge_holds_nothing() {
    let old = "pub struct S; impl S { pub fn new() -> S { S } pub fn get(&self, n: u8) {} pub fn to_string(&self) {} }";
    let project = "fn f() { let s = dep::S::new(); s.get(1); s.to_string(); }";
    for new in [
        "pub use other::S;",
        "pub struct S; impl S { pub fn new() -> S { S } getters!(get); }",
        "pub struct S; impl S { pub fn new() -> S { S } } pub trait Ext { fn get(&self, n: u8) {} } impl<T> Ext for T {}",
        "pub struct S(Base); impl S { pub fn new() -> Self {} } impl std::ops::Deref for S { type Target = Base; }
         pub struct Base; impl Base { pub fn get(&self, n: impl Into<u64>) {} }",
        "pub type S = Grid<u8>; pub struct Grid<T>(T); impl<T> Grid<T> { pub fn new() -> Self {} pub fn get(&self, n: T) {} }",
    ] {
        assert_eq!(lines(old, new, project), "", "{new}");
    }
}

#[test]
fn values_are_followed_through_results_fields_patterns_and_macros() {
    let release = |more: &str| {
        format!(
            "pub struct V {{ pub n: u8, {more} }} pub enum E {{ Of(V) }}
             impl V {{ pub async fn parse() -> Result<Self, ()> {{}} }}"
        )
    };
    let project = "struct Own { v: Option<dep::V> }
        impl Own { async fn f(&self, e: dep::E, other: Other) {
            let v = dep::V::parse().await.ok()?;
            println!(\"{}\", v.old);
            if let Some(v) = &self.v { v.old; }
            match e { dep::E::Of(v) => v.old }
            for v in other { v.old; }
            let v = v.n; v.old;
        } }";
    let found = lines(&release("pub old: u8"), &release("old: u8"), project);
    let expected =
        [4, 5, 6].map(|it| format!("broken src/lib.rs:{it}: `dep::V.old` was removed\n"));
    assert_eq!(found, expected.concat());
}

#[test]
fn calls_literals_matches_and_impls_are_checked() {
    let old = "pub fn a(x: u8) {} pub fn b(x: &str) {} pub fn c() -> Option<u8> {}
        pub struct S { pub x: u8 } pub enum E { A } #[non_exhaustive] pub enum N { A } pub trait T { fn m(&self); }";
    let new = "pub fn a(x: u8, y: u8) {} pub fn b(x: bool) {} pub fn c() -> u8 {}
        pub struct S { pub x: u8, pub y: u8 } pub enum E { A, B } #[non_exhaustive] pub enum N { A, B }
        pub trait T { fn m(&self); fn n(&self); fn o(&self) {} }";
    let project = "fn f(e: dep::E) {
        dep::a(1);
        dep::b(\"x\"); dep::b(unknown());
        dep::c()?;
        dep::c(); dep::S { x: 1, ..base }; match e { dep::E::A => {} _ => {} }
        dep::S { x: 1 };
        match e { dep::E::A => {} } }
        impl dep::T for u8 { fn m(&self) {} }";
    assert_eq!(
        lines(old, new, project),
        "broken src/lib.rs:2: `dep::a` now requires `y`\n\
             broken src/lib.rs:3: `dep::b` now takes `bool` for `x`, not `str`\n\
             broken src/lib.rs:4: `dep::c` now returns `u8`, not `Option<u8>`\n\
             broken src/lib.rs:6: `dep::S` now requires `y`\n\
             broken src/lib.rs:7: `dep::E` has a new variant `B`, which this `match` leaves out\n\
             broken src/lib.rs:8: `dep::T` now requires an implementation of `n`\n"
    );
}

#[test]
fn a_method_of_an_imported_trait_is_blamed_where_the_edit_goes() {
    let old = "pub trait A { fn gone(&self) {} fn moved(&self) {} fn kept(&self) {} }";
    let new = "pub trait A { fn kept(&self) {} } pub trait B { fn moved(&self) {} }";
    let body = "\nfn f() { x.gone();\nx.moved(); x.kept(); }";
    assert_eq!(
        lines(old, new, &format!("use dep::A as _;{body}")),
        "doubtful src/lib.rs:1: `dep::A::moved` was removed\n\
             doubtful src/lib.rs:2: `dep::A::gone` was removed\n"
    );
    assert_eq!(
        lines(old, new, &format!("use dep::*;{body}")),
        "doubtful src/lib.rs:2: `dep::A::gone` was removed\n"
    );
}

#[test]
fn names_reach_other_files_by_re_export_and_macro_use() {
    let old =
        "pub struct S; impl S { pub fn new() {} } #[macro_export] macro_rules! say { () => {} }";
    let project = [
        (
            "src/lib.rs",
            "#[macro_use] extern crate dep; mod a; mod prelude;",
        ),
        ("src/prelude.rs", "pub use dep::S as Thing;"),
        (
            "src/a.rs",
            "use crate::prelude::*;\nfn f() { Thing::new();\nsay!(); }",
        ),
        (
            "src/b.rs",
            "mod dep { pub struct S; } fn f() { dep::S::new(); }",
        ),
        ("src/c.rs", "use dep::S;\nfn f( {"),
    ];
    let found = between(
        &[("src/lib.rs", old)],
        &[("src/lib.rs", "pub struct S;")],
        &project,
    );
    assert_eq!(
        found,
        "broken src/a.rs:2: `dep::S::new` was removed\n\
             doubtful src/a.rs:3: `dep::say` was removed\n\
             unanalysed src/c.rs: syntax error at line 2\n"
    );
}

#[test]
fn the_manifests_give_the_name_the_version_and_the_features() {
    let manifest = |features: &str| {
        format!("{RELEASE}[lib]\nname = \"lib\"\npath = \"l.rs\"\n[features]\n{features}")
    };
    let (old, new) = (
        manifest("gone = []\nfull = []"),
        manifest("full = [\"on\"]\non = []\noff = []"),
    );
    let old = with(
        &old,
        &[(
            "l.rs",
            "pub fn a() {} pub fn b() {} pub fn c() {} pub fn d() {}",
        )],
    );
    let source =
        "#[cfg(feature = \"on\")] pub fn a() {} #[cfg(all(unix, feature = \"off\"))] pub fn b() {}
        #[deprecated(since = \"2\", note = \"use a\")] pub fn c() {} #[cfg(test)] pub fn d() {}";
    let new = with(&new, &[("l.rs", source)]);
    let project = [
        (
            "Cargo.toml",
            "\u{feff}[workspace.dependencies]\r\nmy-dep = { package = \"dep\", version = \"2\", features = [\"full\"] }\r\n",
        ),
        (
            "a/Cargo.toml",
            "[dependencies]\nmy-dep.workspace = true\n[features]\nx = [\"my-dep?/gone\"]",
        ),
        (
            "a/src/lib.rs",
            "\u{feff}use my_dep::a;\r\nuse my_dep::b;\r\nuse my_dep::c;\r\n",
        ),
        ("b/Cargo.toml", "[dependencies]\ndep = \"2\""),
        ("b/src/lib.rs", "use lib::d;"),
        ("stays/Cargo.toml", "[dependencies]\ndep = \"1\""),
        ("stays/src/lib.rs", "use lib::d;"),
    ];
    assert_eq!(
        impact("cargo:dep", &old, &new, &project).to_string(),
        "broken a/Cargo.toml:4: `[features] gone` was removed\n\
             doubtful a/src/lib.rs:2: `lib::b` now needs the feature `off`\n\
             broken b/src/lib.rs:1: `lib::d` was removed\n\
             deprecated a/src/lib.rs:3: `lib::c` is deprecated: use a\n"
    );
}

#[test]
fn a_gated_derive_does_not_gate_the_trait_of_its_name() {
    let new = "root!(); #[cfg(feature = \"derive\")] pub use derives::Encode;";
    assert_eq!(lines("pub trait Encode {}", new, "use dep::Encode;"), "");
}

#[test]
fn a_file_that_no_module_declares_blocks_nothing() {
    let project = [
        ("tests/ui/a.rs", "use dep::f;"),
        ("tests/ui/b.rs", "use dep::f; {"),
    ];
    assert_eq!(
        between(&[("src/lib.rs", "pub fn f() {}")], &[], &project),
        "doubtful tests/ui/a.rs:1: `dep::f` was removed\n"
    );
}

#[test]
fn loops_and_deep_nesting_end() {
    let looped = "#[path = \"lib.rs\"] pub mod again; pub use again::*; pub use a::x; mod a { pub use super::x; }";
    assert!(lines("pub fn f() {}", looped, "use dep::f;").starts_with("doubtful"));
    let deep = format!("fn f() {{ dep::f{} }}", "()".repeat(100_000));
    assert!(lines("pub fn f() {}", "", &deep).starts_with("unanalysed src/lib.rs"));
}

#[test]
fn the_floor_is_the_rust_version() {
    let files = MemoryFiles::new([("Cargo.toml", "[workspace.package]\nrust-version = \"1.70\"")]);
    let rust = language_of(Ecosystem::Cargo).unwrap();
    let floor = rust.floor(&files, &RepoPath::root()).unwrap();
    assert_eq!((floor.version, floor.place.line), ([1, 70, 0], Some(2)));
}

#[test]
fn a_trait_is_inherited_once_however_often_it_is_implemented() {
    let code = format!(
        "pub struct S; pub trait T {{}} {}",
        "impl T for S {}".repeat(9)
    );
    let release = MemoryFiles::new(with(RELEASE, &[("src/lib.rs", &code)]));
    let surface = language_of(Ecosystem::Cargo).map(|it| it.surface("dep", &release));
    let modules = surface.expect("a front end").expect("a surface").modules;
    assert_eq!(modules.values().map(|it| it.inherits.len()).max(), Some(1));
}

#[test]
fn hundreds_of_definitions_of_one_name_leave_their_module_open() {
    let new = "pub struct S; impl S { pub fn new() -> S { S } }
               pub trait Ext { fn get(&self, n: u8) {} } impl<T> Ext for T {}";
    let found = lines("pub fn f() {}", &new.repeat(220), "use dep::f;");
    assert!(found.starts_with("doubtful src/lib.rs:1"), "{found}");
}
