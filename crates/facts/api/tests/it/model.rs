use bumpgate_api::{Kind, Lookup, Path, Surface, Symbol};

#[test]
fn cycles_of_re_exports_end_and_hide_nothing() {
    let module = |other: &str, member: (&str, Symbol)| Symbol {
        inherits: vec![Path::module(other)],
        members: [(member.0.to_owned(), member.1)].into(),
        ..Symbol::new(Kind::Module, "")
    };
    let a = module(
        "b",
        ("looped", Symbol::alias(Path::module("b").member("looped"))),
    );
    let b = module("a", ("f", Symbol::new(Kind::Function, "f()")));
    let surface = Surface {
        modules: [("a".to_owned(), a), ("b".to_owned(), b)].into(),
        open: None,
    };
    let lookup = |name| surface.lookup(&Path::module("a").member(name));
    assert_eq!(lookup("f").found().unwrap().symbol.declaration, "f()");
    assert_eq!(lookup("looped").found().unwrap().symbol.kind, Kind::Unknown);
    assert!(matches!(lookup("absent"), Lookup::Missing));
}
