//! Lockfiles, manifests and versions; what edits them; and the projects that they describe.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use bumpgate_core::{Ecosystem, Files, MemoryFiles, RepoPath};
use bumpgate_fakes::fuzz::{self, contents, quoted};
use bumpgate_lockfiles::manifests::{Manifest, Pep508};
use bumpgate_lockfiles::{Diff, FORMATS, Lockfile, discover, merge_maven_tree, range, version};
use bumpgate_toolchains::relock::Move;
use bumpgate_toolchains::relock::manifest::{add_override, admit};
use bumpgate_toolchains::results::{Results, Shortfall, complaints};
use bumpgate_toolchains::{DevTool, Needs, Project, generating_targets, task_settings};

use crate::tree::{Sides, cases, file, files, path};

/// A file of the readers' tests, the lockfiles that it quotes, and the manifest of those.
const QUOTED_IN: &[(&str, &str, &str)] = &[
    ("npm", "package-lock.json", "package.json"),
    ("bun", "bun.lock", "package.json"),
    ("uv", "uv.lock", "pyproject.toml"),
    (
        "python_locks",
        "poetry.lock pdm.lock pylock.toml Pipfile.lock",
        "pyproject.toml",
    ),
    ("requirements", "requirements.txt", ""),
    ("cargo", "Cargo.lock", "Cargo.toml"),
    ("go", "go.mod", ""),
    ("composer", "composer.lock", "composer.json"),
    ("readers/pnpm", "pnpm-lock.yaml", "package.json"),
    ("readers/yarn", "yarn.lock", "package.json"),
    ("readers/maven", "pom.xml", ""),
    ("readers/gradle", "gradle.lockfile libs.versions.toml", ""),
    ("readers/bundler", "Gemfile.lock", ""),
    ("readers/ci", ".github/workflows/a.yml", ""),
    ("readers/images", "Dockerfile compose.yaml", ""),
    ("readers/pins", "Chart.lock flake.lock", ""),
    ("readers/sbom", "bom.json a.spdx a.spdx.json", ""),
];

static SEEDS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let written = cases(include_str!("seeds/projects.txt"));
    let mut seeds: Vec<_> = written.map(str::to_owned).collect();
    for (test, names, manifest) in QUOTED_IN {
        let texts = quoted(&format!("facts/lockfiles/tests/it/{test}.rs"));
        let declares = |text: &&String| {
            let (path, files) = (path(manifest), files(file(manifest, text).as_bytes()));
            let declared = Manifest::of(&path).and_then(|it| (it.declared)(&files, &path).ok());
            declared.is_some_and(|it| !it.is_empty())
        };
        let beside = texts.iter().find(declares).map(|it| file(manifest, it));
        for name in names.split(' ') {
            let trees = texts.iter().map(|it| file(name, it));
            let trees = trees.map(|it| it + beside.as_deref().unwrap_or_default());
            let mut trees: Vec<_> = trees.collect();
            trees.sort_by_key(|it| std::cmp::Reverse(it.len()));
            let locks = |it: &String| !lockfiles(&files(it.as_bytes())).is_empty();
            seeds.extend(trees.into_iter().filter(locks).take(3));
        }
    }
    seeds
});

/// Those that list a package.
fn lockfiles(files: &MemoryFiles) -> Vec<Lockfile> {
    let paths = discover(files);
    let read = paths
        .iter()
        .filter_map(|it| Lockfile::read(files, it).ok()?);
    read.filter(|it| !it.packages.is_empty()).collect()
}

#[test]
fn every_format_has_a_seed() {
    let mut unseeded: BTreeSet<_> = FORMATS.iter().map(|it| it.name).collect();
    for lockfile in SEEDS.iter().flat_map(|it| lockfiles(&files(it.as_bytes()))) {
        unseeded.remove(lockfile.format.name);
    }
    assert_eq!(unseeded, BTreeSet::new());
}

#[test]
fn lockfiles_and_their_diff() {
    fuzz::run(1000, SEEDS.clone(), |input| {
        let Sides { base, head, paths } = &Sides::of(input);
        let diff = &Diff::between(base, head, paths);
        for lockfile in diff.lockfiles.iter().flat_map(|it| &it.head) {
            for index in 0..lockfile.packages.len().min(20) {
                assert!(lockfile.chain(index).len() < lockfile.packages.len());
            }
        }
        assert_eq!(Diff::between(head, head, head.paths()).changes(), []);
        bumpgate_diff::assess(&bumpgate_diff::Update {
            diff,
            base,
            head,
            changed: paths,
            messages: &[],
            check_commands: &[(RepoPath::root(), "npm test && make test".to_owned())],
        });
        diff.problems.is_empty()
    });
}

#[test]
fn manifest_editors() {
    fuzz::run(400, SEEDS.clone(), |input| {
        let files = files(input.bytes);
        let lockfiles = lockfiles(&files);
        for lockfile in &lockfiles {
            let steps = lockfile.packages.iter().take(4).map(|it| Move {
                package: it.id.clone(),
                from: Some(it.pin.as_str().to_owned()),
                to: "99.0.0".to_owned(),
            });
            let steps: Vec<_> = steps.collect();
            let _ = admit(&files, lockfile, &steps);
            let _ = add_override(&files, lockfile, &steps[0]);
        }
        !lockfiles.is_empty()
    });
}

#[test]
fn structural_merge() {
    fuzz::run(800, SEEDS.clone(), |input| {
        let mut is_merged = false;
        for (path, [base, ours]) in Sides::of(input).texts() {
            let theirs = base.replace("1.", "3.");
            is_merged |= bumpgate_merge::merge(path, &base, &ours, &theirs).is_ok();
            bumpgate_merge::revert(path, &base, &ours, &|_| true);
            bumpgate_merge::merge_versions_in_lines(&base, &ours, &theirs);
        }
        is_merged
    });
}

#[test]
fn project_settings() {
    let seeds = cases(include_str!("seeds/projects.txt"));
    fuzz::run(400, seeds, |input| {
        let Sides { base, head, .. } = &Sides::of(input);
        bumpgate_audit::Cooldown::read(head, &bumpgate_audit::AuditPolicy::default());
        let lockfiles = lockfiles(head);
        let projects = lockfiles.iter().filter_map(|it| Project::of(head, it));
        let projects: Vec<_> = projects.collect();
        for project in &projects {
            Needs::of(project, head);
            generating_targets(head, project);
            let checks = project.checks(head);
            for check in &checks {
                project.manager.expand(head, check);
                let _ = task_settings(head, base, &project.directory, &check.command);
            }
            for tool in DevTool::all().iter().take(4) {
                tool.runs(head, project);
            }
            let _ = project.manager.settings(&bumpgate_toolchains::Side {
                project,
                files: head,
                tip: base,
                changed: &[],
                checks: &checks,
            });
        }
        !projects.is_empty()
    });
}

#[test]
fn versions_and_ranges() {
    let seeds = [
        "^1.2.3-beta.1+b || >=2 <3.x\n1.2.3-rc.1\n1.2.3",
        "~=1.4,!=1.5.*\n1!2.0.post1.dev3+local\n2.0rc1",
        "[1.0,2.0),(3,]\n1.0-SNAPSHOT\n1.0.0.Final",
        "~> 1.0, >= 1.0.2\nv0.0.0-20240101000000-abcdef123456\nv2.0.0+incompatible",
        "npm:@a/b@1.0 - 2.0\n3.19-alpine3.20\n1.0.x-dev",
        "spam[a] (>=1) ; python_version < '3.9'\n1.0.0-p1\n2024.01.02",
    ];
    fuzz::run(1500, seeds, |input| {
        let text = input.text();
        let [wanted, left, right] = text.lines().collect::<Vec<_>>()[..] else {
            return false;
        };
        for ecosystem in Ecosystem::ALL {
            let [one, other] = [(left, right), (right, left)]
                .map(|(left, right)| version::compare(ecosystem, left, right));
            assert_eq!(one, other.map(std::cmp::Ordering::reverse));
            range::admits(ecosystem, wanted, left);
        }
        range::same_line(left, right);
        range::npm_alias(wanted);
        version::is_go_pseudo_version(left);
        bumpgate_registries::helm::satisfies(left, wanted);
        Pep508::parse(wanted).map(|it| it.exact_version().is_some());
        true
    });
}

#[test]
fn maven_trees() {
    let pom = "<project><groupId>g</groupId><artifactId>app</artifactId><version>1</version>
        <dependencies><dependency><groupId>g</groupId><artifactId>a</artifactId>
        <version>1</version></dependency></dependencies></project>";
    let files = MemoryFiles::new([("pom.xml", pom)]);
    let seeds = quoted("facts/lockfiles/tests/it/readers/maven.rs");
    let own =
        "g:app:jar:1\n+- g:a:jar:1:compile\n|  \\- g:b:jar:linux:2:test\n\\- g:c:pom:3:runtime";
    let seeds = seeds.into_iter().chain([own.to_owned()]);
    fuzz::run(300, seeds, |input| {
        merge_maven_tree(&files, &mut lockfiles(&files)[0], &input.text()).is_ok()
    });
}

#[test]
fn commit_messages() {
    let seeds = quoted("stages/diff/tests/it/contradicted_claim.rs");
    let side = |version| MemoryFiles::new([("requirements.txt", format!("spam=={version}"))]);
    let (base, head) = (&side(1), &side(2));
    let diff = &Diff::between(base, head, head.paths());
    fuzz::run(500, seeds, |input| {
        bumpgate_diff::assess(&bumpgate_diff::Update {
            diff,
            base,
            head,
            changed: head.paths(),
            messages: &[input.text().into_owned()],
            check_commands: &[],
        });
        true
    });
}

#[test]
fn test_output() {
    let folders = ["outputs", "complaints"].map(|it| format!("facts/toolchains/tests/it/{it}"));
    fuzz::run(200, folders.iter().flat_map(|it| contents(it)), |input| {
        let output = input.text();
        let results = Results::read("npm test", &output, input.bytes.len() % 2 == 0);
        Shortfall::of("pytest", &output, &results);
        !complaints(&output).is_empty() || results.counted
    });
}
