//! The jars are made by the real `javac`.

use std::process::Command;

use bumpgate_api::{Update, language_of};
use bumpgate_core::{Ecosystem, MemoryFiles, RepoPath};

use crate::Tree;

/// Compiles each type, given by its path without `.java`, for Java 11.
fn jar(types: Tree<'_>) -> MemoryFiles {
    let folder = tempfile::tempdir().expect("a folder");
    let mut javac = Command::new("javac");
    javac
        .current_dir(&folder)
        .args(["--release", "11", "-d", "out"]);
    for (path, code) in types {
        let (package, name) = path.rsplit_once('/').expect("a package");
        let (file, package) = (format!("{name}.java"), package.replace('/', "."));
        std::fs::write(
            folder.path().join(&file),
            format!("package {package}; {code}"),
        )
        .expect("a source");
        javac.arg(file);
    }
    let ran = javac.output().expect("javac is installed");
    assert!(ran.status.success(), "{ran:?}");
    let out = folder.path().join("out");
    let files = ignore::Walk::new(&out).flatten().filter_map(|it| {
        let name = it.path().strip_prefix(&out).ok()?.to_str()?.to_owned();
        Some((name, std::fs::read(it.path()).ok()?))
    });
    let files: Vec<_> = files.collect();
    MemoryFiles::new(files.iter().map(|(name, bytes)| (&**name, bytes.clone())))
}

const OLD: Tree<'_> = &[
    ("a/lib/Moved", "public class Moved {}"),
    ("a/lib/Hook", "public interface Hook { void start(); }"),
    (
        "a/lib/Plain",
        "public class Plain extends Thread { public void gone() {} }",
    ),
    (
        "a/lib/Client",
        "public class Client {
        public static final int LIMIT = 1;
        public Client() {}
        public Client self() { return this; }
        public void gone() {}
        public void pulledUp(int a) {}
        public void open(String name) {}
        public void open(java.io.File file) {}
        public void widen(int a, String b) {}
        public void many(String a, String b) {}
        public void aging() {}
        public int size() { return 0; }
    }",
    ),
];

const NEW: Tree<'_> = &[
    ("a/lib/sub/Moved", "public class Moved {}"),
    (
        "a/lib/Hook",
        "public interface Hook { void start(); void stop(); default void idle() {} }",
    ),
    ("a/lib/Plain", "public class Plain extends Thread {}"),
    (
        "a/lib/Base",
        "class Base { public void pulledUp(int a) {} }",
    ),
    (
        "a/lib/Client",
        "public class Client extends Base {
        public Client(int port) {}
        public Client self() { return this; }
        public void pulledUp() {}
        public void open(String name) {}
        public void widen(long a, CharSequence b) {}
        public void many(String... all) {}
        @Deprecated(since = \"2\", forRemoval = true) public void aging() {}
        public long size() { return 0; }
    }",
    ),
];

const CODE: &str = "\u{feff}package app;\r
import a.lib.*;
import a.lib.Moved;
import static a.lib.Client.*;
import java.io.File;
class App implements Hook {
    public void start() { Moved moved = new Moved(); }
    void run(File file, Plain plain) {
        client.self().gone();
        client.open(file);
        client.open(\"name\"); client.pulledUp(1); client.widen(1, \"\"); client.many(\"\", \"\");
        client.aging();
        int size = client.size();
        long room = client.size();
        System.out.println(LIMIT);
        plain.gone();
    }
    void shadowed(Other client, int LIMIT) { client.gone(LIMIT); }
    Client client = new Client();
    class Own extends Client {
        Own() {}
        @Override public void gone() {}
    }
}";

const BROKEN: &str = "\
broken App.java:3: `a.lib.Moved` is gone from there; see `a.lib.sub.Moved`
broken App.java:6: `a.lib.Hook` now requires an implementation of `stop`
broken App.java:9: `a.lib.Client.self.gone` was removed
broken App.java:10: `a.lib.Client.open` now takes `java.lang.String` for `argument 1`, not `java.io.File`
broken App.java:13: `a.lib.Client.size` now returns `long`, not `int`
broken App.java:15: `a.lib.Client.LIMIT` was removed
doubtful App.java:16: `a.lib.Plain.gone` seems to be removed, though it comes from another package
broken App.java:19: `a.lib.Client` now requires `argument 1`
broken App.java:21: `a.lib.Client` now requires `argument 1`
broken App.java:22: `a.lib.Client.gone` was removed
deprecated App.java:12: `a.lib.Client.aging` is deprecated: since 2, marked for removal
unanalysed Bad.java: syntax error at line 1
";

#[test]
fn sources_are_held_against_class_files() {
    let language = language_of(Ecosystem::Maven).unwrap();
    let jars = [jar(OLD), jar(NEW)];
    let [old, new] = jars
        .each_ref()
        .map(|it| language.surface("a:lib", it).unwrap());
    let project = &MemoryFiles::new([
        ("App.java", CODE),
        ("Bad.java", "import a.lib.Client;\nclass {"),
    ]);
    let (package, root) = ("a:lib", &RepoPath::root());
    let between = |old, new| {
        Update {
            language,
            package,
            version: None,
            old,
            new,
            project,
            root,
        }
        .impact()
    };
    assert_eq!(between(&old, &old).broken, []);
    assert_eq!(between(&new, &new).broken, []);
    assert_eq!(between(&old, &new).to_string(), BROKEN);
    assert_eq!(language.floor(&jars[1], root).unwrap().version, [11, 0, 0]);
}

#[test]
fn a_project_names_its_floor_in_its_build_file() {
    let floor = |file, text: &str| {
        let java = language_of(Ecosystem::Maven).unwrap();
        java.floor(&MemoryFiles::new([(file, text)]), &RepoPath::root())
            .map(|it| it.version[0])
    };
    assert_eq!(
        floor(
            "pom.xml",
            "<release>${java.version}</release>\n<java.version>1.8</java.version>"
        ),
        Some(8)
    );
    assert_eq!(
        floor(
            "build.gradle",
            "sourceCompatibility = JavaVersion.VERSION_17"
        ),
        Some(17)
    );
}
