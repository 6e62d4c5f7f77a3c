use bumpgate_api::language_of;
use bumpgate_core::{Ecosystem, MemoryFiles, RepoPath};

use crate::{Tree, impact};

/// The lists for a package of one module and a project of one file.
fn lists(old: &str, new: &str, code: &str) -> String {
    let module = |text| [("lib/__init__.py", text)];
    trees(&module(old), &module(new), &[("app.py", code)])
}

fn trees(old: Tree<'_>, new: Tree<'_>, project: Tree<'_>) -> String {
    impact("pypi:another-name", old, new, project).to_string()
}

#[test]
fn a_rename_blames_each_line_that_spells_the_name() {
    let code = "\u{feff}import lib as l\r\nfrom lib import old, old as other\r\nold()\r\nother()\r\nl.old\r\ndef f(old): old()\r\n";
    assert_eq!(
        lists("def old(): ...", "def new(): ...", code),
        "broken app.py:2: `lib.old` was removed\n\
         broken app.py:3: `lib.old` was removed\n\
         broken app.py:5: `lib.old` was removed\n"
    );
}

#[test]
fn star_imports_follow_all() {
    let release = |all| {
        [
            ("lib/__init__.py", "from .core import *"),
            ("lib/core.py", all),
        ]
    };
    let old = release("__all__ = ['a', 'b']\na = b = 1");
    let new = release("__all__ = ['a']\na = b = 1");
    assert_eq!(
        trees(&old, &new, &[("app.py", "from lib import *\na\nb")]),
        "broken app.py:3: `lib.b` was removed\n"
    );
}

#[test]
fn a_starred_function_hides_a_new_submodule_of_its_name() {
    let old = [
        ("lib/__init__.py", "from .core import *"),
        ("lib/core.py", "def show(): ..."),
    ];
    let new = [old[0], old[1], ("lib/show.py", "")];
    assert_eq!(
        trees(&old, &new, &[("app.py", "import lib\nlib.show()")]),
        ""
    );
}

#[test]
fn code_for_another_version_is_not_listed_as_unanalysed() {
    let lazy = "def __getattr__(name): return load(name)";
    assert_eq!(lists(lazy, lazy, "if V1:\n from lib import other"), "");
    assert!(lists(lazy, lazy, "from lib import other").starts_with("unanalysed"));
}

#[test]
fn calls_are_held_against_signatures() {
    let old = "def f(a, mode=None, size=1, fast=True):\n if mode is None: mode = 'r'";
    let new =
        "def f(a, mode, size=2, **rest):\n if 'fast' in rest: raise TypeError('fast was removed')";
    let code = "from lib import f\nf(1, size=1)\nf(1, 'w')\nf(1, 'w', 1, fast=False)\nf(*all)";
    assert_eq!(
        lists(old, new, code),
        "broken app.py:2: `lib.f` now requires `mode`, which was `\"r\"` by default\n\
         doubtful app.py:3: `lib.f` changed the default of `size` from `1` to `2`\n\
         broken app.py:4: `lib.f` now throws when given `fast`: fast was removed\n"
    );
}

#[test]
fn keywords_are_followed_to_the_base_that_takes_them() {
    let release = |keyword| {
        format!(
            "class A:\n def __init__(self, {keyword}=1): ...\nclass B(A):\n def __init__(self, **rest): super().__init__(**rest)"
        )
    };
    assert_eq!(
        lists(
            &release("old"),
            &release("new"),
            "import lib\nlib.B(old=2)\nlib.B()"
        ),
        "broken app.py:2: `lib.B` no longer takes `old`\n"
    );
}

#[test]
fn a_decorator_may_keep_an_old_call_working() {
    let new = "@wrap\ndef f(): ...\n@deprecate_kwarg('a', 'b')\ndef g(b=1): ...";
    assert_eq!(
        lists(
            "def f(a): ...\ndef g(a): ...",
            new,
            "import lib\nlib.f(a=1)\nlib.g(a=1)"
        ),
        "doubtful app.py:2: `lib.f` no longer takes `a`\n\
         deprecated app.py:3: `lib.g` deprecates `a`\n"
    );
}

#[test]
fn instances_are_followed_through_subclasses_and_other_files() {
    let old = "class Base:\n def gone(self): ...\n def mine(self): ...\n def up(self): ...\nclass Client(Base):\n def __enter__(self): return self";
    let new =
        "class Root:\n def up(self): ...\nclass Client(Root):\n def __enter__(self): return self";
    let project = [
        ("app/__init__.py", ""),
        (
            "app/net.py",
            "import lib\nclass Own(lib.Client):\n def mine(self): self.gone()",
        ),
        (
            "app/main.py",
            "from .net import Own\nwith Own() as it:\n it.gone(); it.mine(); it.up()\nit = 1\nit.gone()",
        ),
        ("app/unrelated.py", "not python at all"),
    ];
    assert_eq!(
        trees(&[("lib.py", old)], &[("lib.py", new)], &project),
        "broken app/main.py:3: `lib.Client.gone` was removed\n\
         broken app/net.py:3: `lib.Client.gone` was removed\n"
    );
}

#[test]
fn guarded_code_is_never_certainly_broken() {
    for code in [
        "try:\n from lib import old\nexcept ImportError:\n old = None\nold()",
        "import lib\nif TYPE_CHECKING:\n from lib import old",
        "import lib\ndef f():\n if lib.__version__ < '2':\n  lib.old()",
        "import lib\ndef f():\n if not hasattr(lib, 'old'): return\n lib.old()",
        "import lib\nx = lib.old() if LIB_V1 else 0",
        "import lib\n@pytest.mark.skipif(x)\ndef test(): lib.old()",
        "import lib\nwith suppress(AttributeError): lib.old()",
        "mock.patch('lib.old')",
    ] {
        let lists = lists("def old(): ...", "", code);
        assert!(
            lists.starts_with("doubtful") && !lists.contains("broken"),
            "{code}\n{lists}"
        );
    }
}

#[test]
fn a_fallback_import_that_works_is_no_finding() {
    for (first, second) in [("old", "new"), ("new", "old")] {
        let code = format!(
            "try:\n from lib import {first} as f\nexcept ImportError:\n from lib import {second} as f\nf()"
        );
        assert_eq!(lists("def old(): ...", "def new(): ...", &code), "");
    }
}

#[test]
fn a_shim_serves_deprecates_or_refuses_names() {
    let (old, code) = (
        "a = b = c = 1",
        "from lib import a\nfrom lib import b\nfrom lib import c",
    );
    let closed = "def __getattr__(name):
    if name == 'a':
        warn(f'{name} is going; use z', DeprecationWarning)
        return 1
    raise AttributeError(name)
b = 1";
    assert_eq!(
        lists(old, closed, code),
        "broken app.py:3: `lib.c` was removed\ndeprecated app.py:1: `lib.a` is deprecated: a is going; use z\n"
    );
    let lazy = "LAZY = {'a': '.x', 'b': '.x'}\ndef __getattr__(name): return load(LAZY.get(name))";
    assert_eq!(
        lists(old, lazy, code),
        "doubtful app.py:3: `lib.c` seems to be removed, though its module has a `__getattr__`\n"
    );
}

#[test]
fn compiled_and_unreadable_modules_leave_doubt() {
    let wheel = |file, text| [("lib-1.dist-info/METADATA", ""), (file, text)];
    let (old, project) = (wheel("lib.py", "a = 1"), [("app.py", "from lib import a")]);
    for new in [
        wheel("lib.cpython-311-x86_64-linux-gnu.so", ""),
        wheel("lib.py", "def ("),
    ] {
        assert!(trees(&old, &new, &project).starts_with("doubtful app.py:1"));
    }
    assert_eq!(trees(&old, &wheel("lib.pyi", "a: int"), &project), "");
}

#[test]
fn the_projects_own_module_hides_the_packages() {
    let (old, new) = ([("lib.py", "a = 1")], [("lib.py", "")]);
    let project = [
        ("app.py", "from lib import a"),
        ("lib/__init__.py", "a = 2"),
    ];
    assert_eq!(trees(&old, &new, &project), "");
}

#[test]
fn what_cannot_be_followed_is_listed() {
    let deep = format!("import lib\n{}", "(\n".repeat(100_000));
    let project = [
        ("a.py", "import lib\ndef ("),
        ("b.py", "import lib\ngetattr(lib, x)"),
        ("c.py", &*deep),
    ];
    let lists = trees(&[("lib.py", "")], &[("lib.py", "")], &project);
    let expected = [
        "a.py: syntax error at line 2",
        "b.py:2: `getattr`",
        "c.py: it is nested",
    ];
    assert!(expected.iter().all(|it| lists.contains(it)), "{lists}");
}

#[test]
fn the_floor_is_the_lower_bound() {
    let floor = |file, text: &str| {
        let python = language_of(Ecosystem::Pypi).unwrap();
        python
            .floor(&MemoryFiles::new([(file, text)]), &RepoPath::root())
            .map(|it| it.version)
    };
    assert_eq!(
        floor(
            "a-1.dist-info/METADATA",
            "Requires-Python: !=3.10.0,<4,>=3.9.2\r\n"
        ),
        Some([3, 9, 0])
    );
    assert_eq!(
        floor("pyproject.toml", "requires-python = \"==3.11.*\""),
        Some([3, 11, 0])
    );
    assert_eq!(floor("pyproject.toml", "requires-python = \"<4\""), None);
}

#[test]
fn a_class_that_was_already_abstract_needs_no_new_member() {
    let old = "import abc\nclass Base(abc.ABC):\n  @abc.abstractmethod\n  def a(self): ...\n";
    let new = format!("{old}  @abc.abstractmethod\n  def b(self): ...\n");
    let project = "import lib\nclass Whole(lib.Base):\n  def a(self): ...\n\
                   class Partial(lib.Base):\n  def other(self): ...\n";
    let lists = trees(
        &[("lib.py", old)],
        &[("lib.py", &new)],
        &[("a.py", project)],
    );
    assert!(lists.contains("a.py:2: `lib.Base` now requires"), "{lists}");
    assert!(!lists.contains("a.py:4"), "{lists}");
}

#[test]
fn a_relay_with_a_very_long_name_is_followed() {
    let name = "a".repeat(20_000);
    let (relay, code) = (
        format!("{name}.py"),
        format!("from {name} import lib\nlib.old{}", "\n".repeat(20)),
    );
    let found = trees(
        &[("lib/__init__.py", "old = 1")],
        &[("lib/__init__.py", "")],
        &[(&relay, "import lib"), ("app.py", &code)],
    );
    assert_eq!(found, "broken app.py:2: `lib.old` was removed\n");
}
