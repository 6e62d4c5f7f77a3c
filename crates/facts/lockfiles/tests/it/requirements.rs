use bumpgate_core::MemoryFiles;
use bumpgate_lockfiles::requirements::{self, Entry};
use bumpgate_lockfiles::{Format, Lockfile, Pin};

use crate::tree::{files, listed, mismatches, packages, path, problem, read};

pub(crate) const COMPILED: &str = "\
eggs==2.0 \\
    --hash=sha256:00ff
    # via
    #   -c limits.txt
    #   Spam
ham==3.0    # via eggs, spam
spam==1.4.0
    # via -r requirements.in

# The following packages are considered to be unsafe in a requirements file:
# setuptools
";

fn alone(text: &str) -> Vec<String> {
    packages(&[("requirements.txt", text)])
}

#[test]
fn options_after_the_version_are_not_part_of_it() {
    for text in [
        "spam==1.4.0 --hash=sha256:00ff",
        "spam==1.4.0 \\\r\n  --hash sha256:00ff # pinned\r\n",
    ] {
        let spam = &read(&[("requirements.txt", text)]).packages[0];
        assert_eq!(
            (spam.pin.as_str(), &spam.hashes[..]),
            ("1.4.0", &["sha256:00ff".to_owned()][..])
        );
    }
}

#[test]
fn a_range_is_not_a_version() {
    let lockfile = read(&[("requirements.txt", "spam >=1.4, <2\neggs==1.*\nham")]);
    let pins: Vec<_> = lockfile.packages.into_iter().map(|it| it.pin).collect();
    assert_eq!(
        pins,
        [
            Pin::Range(">=1.4,<2".into()),
            Pin::Range("==1.*".into()),
            Pin::Unknown
        ]
    );
}

#[test]
fn utf_16_is_decoded_by_its_mark() {
    let bytes: Vec<u8> = "\u{feff}spam==1.4.0\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let files = MemoryFiles::new([("requirements.txt", bytes)]);
    let lockfile = Lockfile::read(&files, &path("requirements.txt"))
        .unwrap()
        .unwrap();
    assert_eq!(listed(&lockfile), ["spam 1.4.0 direct"]);
}

#[test]
fn a_comment_ends_wherever_pip_ends_a_line() {
    assert_eq!(
        alone("# a\rspam==1\n# b\x0ceggs==2"),
        ["spam 1 direct", "eggs 2 direct"]
    );
}

#[test]
fn extras_and_markers_are_not_part_of_the_name() {
    assert_eq!(
        alone("Spam_Can[fast, x] == 1.4.0 ; os_name == 'posix'"),
        ["spam-can 1.4.0 direct"]
    );
}

#[test]
fn one_package_on_two_lines_is_one_package() {
    assert_eq!(
        alone("spam==1.4.0\nspam[fast]==1.4.0\nspam>=1"),
        ["spam 1.4.0 direct"]
    );
}

#[test]
fn urls_and_paths_are_not_registry_packages() {
    let text = "-e .\n./libs/cart[x]\n-e git+ssh://git@git.example/t/w.git@abc1234#egg=widget\n\
        b @ https://files.example/b.zip\nhttps://files.example/c_d-1.0-py3-none-any.whl";
    let expected = [
        "cart unknown path direct",
        "widget abc1234 git direct",
        "b unknown url direct",
        "c-d unknown url direct",
    ];
    assert_eq!(alone(text), expected);
}

#[test]
fn via_comments_and_the_input_give_the_graph() {
    let tree = |input| [("requirements.txt", COMPILED), ("requirements.in", input)];
    assert_eq!(
        packages(&tree("spam")),
        ["eggs 2.0 via spam", "ham 3.0 via spam", "spam 1.4.0 direct"]
    );
    assert_eq!(
        mismatches(&tree("spam<2\nsetuptools\nx; os_name=='nt'")),
        [""; 0]
    );
    assert_eq!(
        mismatches(&tree("spam>=2")),
        ["requirements.in asks for spam >=2, but requirements.txt locks 1.4.0"]
    );
}

#[test]
fn includes_and_constraints_are_followed_once() {
    let tree = [
        ("requirements-dev.txt", "-r base.txt\n-climits.txt\nprobe"),
        ("base.txt", "--requirement=requirements-dev.txt\nspam==1.0"),
        ("limits.txt", "probe==2.0\nidle<3"),
    ];
    assert_eq!(packages(&tree), ["spam 1.0 direct", "probe 2.0 direct"]);
    assert_eq!(
        read(&tree).manifests,
        [path("base.txt"), path("limits.txt")]
    );
}

#[test]
fn entries_give_options_their_long_names() {
    let tree = [
        (
            "requirements.txt",
            "-i https://a.example --extra-index=https://b.example\n-e .[x]\n-c c.txt",
        ),
        ("c.txt", "a==1"),
    ];
    let option = |flag: &str, value: &str| Entry::Option {
        flag: flag.into(),
        value: Some(value.into()),
    };
    let entries = requirements::entries(&files(&tree), &path("requirements.txt")).unwrap();
    let local = Entry::Local {
        path: ".".into(),
        extras: vec!["x".into()],
        editable: true,
    };
    assert_eq!(
        entries[..3],
        [
            option("--index-url", "https://a.example"),
            option("--extra-index-url", "https://b.example"),
            local
        ]
    );
    assert!(
        matches!(&entries[3], Entry::Requirement { constraint_only: true, text, .. } if text == "a==1")
    );
}

#[test]
fn a_line_that_pip_would_refuse_is_named() {
    let of = |text| problem(&[("requirements.txt", text)]);
    assert_eq!(
        of("a==1\nspam 1.0"),
        "requirements.txt:2: `spam 1.0` is not a requirement"
    );
    assert_eq!(
        of("spam=1.0"),
        "requirements.txt:1: `spam=1.0` is not a requirement"
    );
    assert_eq!(of("--frob"), "requirements.txt:1: unknown option `--frob`");
    assert_eq!(
        of("-r gone.txt"),
        "requirements.txt:1: the included file `gone.txt` is not in the repository"
    );
}

#[test]
fn files_are_known_by_their_usual_names() {
    let is_claimed = |name| Format::of(&path(name)).is_some();
    let usual = [
        "requirements_dev.txt",
        "a/test-requirements.txt",
        "requirements/base.txt",
        "constraints.txt",
    ];
    assert!(usual.into_iter().all(is_claimed));
    assert!(
        !["notes.txt", "requirements/README.txt", "requirements.md"]
            .into_iter()
            .any(is_claimed)
    );
}
