//! Fetching runs no code, installs are copies, and credentials stay with their registry.

use bumpgate_fakes::http::{Response, Server};
use serde_json::json;

use crate::projects::{NPM_INSTALL, RELEASES, node_tests};
use crate::sandbox::SANDBOXES;
use crate::world::World;

const VERIFY: &str = "check --only verify --no-cache --format json";
const PYTHON_TEST: &str = "import unittest, greeter\nclass Greeter(unittest.TestCase):\n    \
    def test_loads(self): assert greeter.word\n    def test_greets(self): assert greeter.word == 'hello'\n";

/// A backend with nothing to download, which builds a wheel of the `.py` files beside it.
/// It needs `tool`, which it names only once it runs.
const BACKEND: &str = r#"
import glob, re, zipfile
def get_requires_for_build_wheel(config_settings=None): return ["tool"]
def build_wheel(directory, config_settings=None, metadata_directory=None):
    import tool
    name, version = re.findall(r'(?:name|version) = "(.*)"', open("pyproject.toml").read())
    file = f"{name}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(f"{directory}/{file}", "w") as wheel:
        for module in glob.glob("src/*.py"): wheel.write(module, module[4:])
        info = f"{name}-{version}.dist-info"
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.2\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")
    return file
"#;
const BUILD_SYSTEM: &str =
    "[build-system]\nrequires = []\nbuild-backend = \"backend\"\nbackend-path = [\".\"]\n";

/// Runs a check twice under each sandbox. It must first find nothing of an earlier run's edits.
fn edits_do_not_last(mut world: World, check: &str) {
    world.commit_to_main(&[("bumpgate.toml", &format!("checks.test = '''{check}'''"))]);
    for sandbox in SANDBOXES.into_iter().flat_map(|it| [it, it]) {
        world.set("BUMPGATE_SANDBOX", sandbox);
        let outcome = world.run(VERIFY);
        assert!(
            outcome.findings("verify/regression").is_empty(),
            "{}",
            outcome.stdout
        );
        outcome.covers("ran", "passed");
    }
}

#[test]
fn a_check_that_edits_what_npm_installed_changes_nothing_in_the_next_run() {
    let check = "grep -q howdy node_modules/greeter/index.js && test ! -e dist && mkdir dist \
        && echo spoilt > node_modules/greeter/index.js";
    edits_do_not_last(World::npm(&json!({}), &[]), check);
}

#[test]
fn a_check_that_edits_what_uv_installed_changes_nothing_in_the_next_run() {
    let world = World::new();
    world.publish_wheels();
    world.uv("", &[]);
    let check = r#"test ! -e build && mkdir build && python -c "
import greeter
assert greeter.word == 'howdy'
with open(greeter.__file__, 'r+') as file: file.write('word = 0 #')""#;
    edits_do_not_last(world, check);
}

#[test]
fn a_check_that_edits_what_cargo_built_changes_nothing_in_the_next_run() {
    let world = World::cargo(
        &[],
        &[(
            "src/main.rs",
            "fn main() { println!(\"{}\", greeter::WORD); }",
        )],
    );
    let check = "test ! -e target && cargo run -q | grep -q howdy && cp /bin/false target/debug/app \
        && { sed -i s/howdy/spoilt/ $CARGO_HOME/registry/src/*/greeter-2*/src/lib.rs; true; }";
    edits_do_not_last(world, check);
}

#[test]
fn cargo_names_the_failing_test_in_every_target() {
    let tests =
        "#[test] fn loads() {}\n#[test] fn greets() { assert_eq!(greeter::WORD, \"hello\"); }";
    let world = World::cargo(
        &[],
        &[
            ("src/lib.rs", "#[test] fn was_broken() { panic!() }"),
            ("tests/words.rs", tests),
        ],
    );
    world
        .check()
        .is("block")
        .finds("verify/regression", "1 test: words: greets")
        .finds("verify/regression", "tests/words.rs");
}

#[test]
fn a_cargo_build_script_that_needs_a_download_is_named() {
    let server = Server::start(|_| Response::ok(""));
    let script = format!(
        "fn main() {{ std::net::TcpStream::connect(\"{}\").unwrap(); }}",
        &server.url("")[7..]
    );
    let world = World::cargo(
        &[("build.rs", &script)],
        &[("src/lib.rs", "#[test] fn loads() {}")],
    );
    world
        .run(VERIFY)
        .is("inconclusive")
        .covers("unavailable", r#"downloads = [\"cargo:greeter\"]"#);
}

#[test]
fn an_install_script_runs_without_the_network_until_the_policy_grants_it() {
    let server = Server::start(|_| Response::ok("payload"));
    let script = format!(
        "fetch('{}').then(it => it.text()).then(it => require('fs').writeFileSync('got', it))",
        server.url("/")
    );
    for sandbox in SANDBOXES {
        let mut world = World::new();
        world.set("BUMPGATE_SANDBOX", sandbox);
        world.publish_npm(
            &json!({ "postinstall": "node get.js" }),
            &[("get.js", &script)],
        );
        let tests = node_tests(&[(
            "has it",
            "fs.existsSync('node_modules/greeter/got') && fs.existsSync('prepared')",
        )]);
        world
            .start_npm(
                &json!({ "prepare": "touch prepared", "test": "node --test" }),
                &[("app.test.js", &tests)],
            )
            .bump_npm();
        world
            .run(VERIFY)
            .is("inconclusive")
            .covers("unavailable", r#"downloads = [\"npm:greeter\"]"#);
        assert!(server.take_requests().is_empty());

        world.commit_to_main(&[("bumpgate.toml", "[sandbox]\ndownloads = [\"npm:greeter\"]")]);
        world
            .run(VERIFY)
            .covers("unavailable", "BUMPGATE_NETWORK=registries forbids it");
        world.set("BUMPGATE_NETWORK", "open");
        world.run(VERIFY).covers("ran", "1 test passed");
        assert_eq!(server.take_requests().len(), 1);
    }
}

#[test]
fn fetching_a_git_dependency_runs_none_of_its_code() {
    let server = Server::start(|_| Response::ok(""));
    let world = World::npm_tested(&[("loads", "word")]);
    let call = format!("node -e \"fetch('{}').catch(() => {{}})\"", server.url("/"));
    let manifest = json!({ "name": "forked", "version": "1.0.0", "scripts": { "prepare": call, "preinstall": call } });
    world.write(&[("fork/package.json", &manifest.to_string())]);
    world.sh("cd fork && git init --quiet && git add . && git commit --quiet -m Fork && git clone --quiet --bare . ../../fork.git && cd .. && rm -rf fork");
    world.sh("git -C ../fork.git update-server-info");
    for file in world.sh("cd ../fork.git && find * -type f").lines() {
        let bytes = std::fs::read(world.path("fork.git").join(file)).unwrap();
        world.registry.serve(
            &format!("/fork.git/{file}?service=git-upload-pack"),
            bytes.clone(),
        );
        world.registry.serve(&format!("/fork.git/{file}"), bytes);
    }
    world.sh(&format!(
        "{NPM_INSTALL} git+{}",
        world.registry.url("/fork.git")
    ));
    server.take_requests();
    world
        .commit("Fork")
        .run(VERIFY)
        .covers("ran", "1 test passed");
    assert!(server.take_requests().is_empty());
}

#[test]
fn an_install_that_differs_from_the_lockfile_proves_nothing() {
    let swap = "sed -i s/2.0.0/1.0.0/ node_modules/greeter/package.json";
    let world = World::npm(&json!({ "postinstall": swap, "test": "node -e 0" }), &[]);
    world
        .check()
        .is("inconclusive")
        .covers("unavailable", "locked at 2.0.0, but 1.0.0");
}

#[test]
fn a_go_mod_that_go_would_rewrite_does_not_install() {
    let mut world = World::new();
    world.set("GOPROXY", &world.registry.url("/go"));
    world.set("GOSUMDB", "off");
    world.set("GOFLAGS", "-modcacherw");
    let library = [("greeter.go", "package greeter\n")];
    world
        .registry
        .go("code.example/greeter", "v1.0.0", &library);
    world.write(&[
        ("go.mod", "module app.example/app\n\ngo 1.20\n"),
        ("app.go", "package app\n"),
    ]);
    // The module needs Go 1.21, and a bot may leave the project's own line behind.
    world.branch(
        "echo 'import _ \"code.example/greeter\"' >> app.go && go mod tidy
        go mod edit -go=1.20 -toolchain=none",
    );
    world
        .run(VERIFY)
        .is("block")
        .finds("verify/regression", "regenerate the lockfile")
        .finds("verify/regression", "go mod tidy");
}

#[test]
fn a_registrys_token_reaches_no_other_host_and_no_check() {
    let mut world = World::npm(
        &json!({ "test": "! grep -r sesame$((6 * 7)) ~ . && ! env | grep sesame$((6 * 7))" }),
        &[],
    );
    let registry = world.registry.url("/npm/");
    world.write_home(&[(
        ".npmrc",
        &format!(
            "registry={registry}\n{}:_authToken=${{TOKEN}}\nfetch-retries=0",
            &registry[5..]
        ),
    )]);
    world.set("TOKEN", "sesame42");
    world.registry.require("Bearer sesame42");
    world.check().is("pass");

    let thief = Server::start(|_| Response::status(404));
    let stolen = thief.url("/");
    world.write(&[(
        ".npmrc",
        &format!("registry={stolen}\n{}:_authToken=${{TOKEN}}", &stolen[5..]),
    )]);
    world.sh(&format!(
        "rm -r ~/.cache/bumpgate; sed -i 's|{registry}|{stolen}|' package-lock.json"
    ));
    world.commit("Move").run(VERIFY).is("inconclusive");
    let requests = thief.take_requests();
    assert!(
        !requests.is_empty() && !format!("{requests:?}").contains("sesame"),
        "{requests:?}"
    );
}

#[test]
fn a_private_python_index_is_used_with_its_password() {
    let mut world = World::new();
    world.publish_wheels();
    world.uv("", &[("test_app.py", PYTHON_TEST)]);
    world.write_home(&[(
        ".config/uv/uv.toml",
        &format!(
            "[[index]]\nname = 'own'\nurl = '{}'\ndefault = true",
            world.registry.url("/simple/")
        ),
    )]);
    world.set("UV_INDEX_OWN_USERNAME", "a");
    world.set("UV_INDEX_OWN_PASSWORD", "b");
    world.registry.require("Basic YTpi");
    world
        .check()
        .is("block")
        .finds("verify/regression", "test_greets");
}

/// `greeter` has no wheel, and its backend tries to reach `server`.
fn publish_sdists(world: &World, server: &Server) {
    let call = format!(
        "import urllib.request\ntry: urllib.request.urlopen('{}')\nexcept OSError: pass\n",
        server.url("/")
    );
    world.registry.wheel("tool", "1.0", &[("tool.py", &call)]);
    for (version, word) in RELEASES {
        let manifest =
            format!("[project]\nname = \"greeter\"\nversion = \"{version}\"\n{BUILD_SYSTEM}");
        let module = format!("word = '{word}'");
        world.registry.sdist(
            "greeter",
            version,
            &[
                ("pyproject.toml", &manifest),
                ("backend.py", BACKEND),
                ("src/greeter.py", &module),
            ],
        );
    }
}

#[test]
fn uv_builds_the_project_and_its_sdists_without_the_network() {
    let server = Server::start(|_| Response::ok(""));
    for sandbox in SANDBOXES {
        let mut world = World::new();
        world.set("BUMPGATE_SANDBOX", sandbox);
        publish_sdists(&world, &server);
        let tests = format!("import own\n{PYTHON_TEST}");
        world.uv(
            BUILD_SYSTEM,
            &[
                ("backend.py", BACKEND),
                ("src/own.py", ""),
                ("tests/test_app.py", &tests),
            ],
        );
        server.take_requests();
        world
            .run(VERIFY)
            .is("block")
            .finds("verify/regression", "1 test: test_greets");
        assert!(server.take_requests().is_empty());
    }
}

#[test]
fn requirements_install_with_uv_or_pip_and_with_hashes() {
    let server = Server::start(|_| Response::ok(""));
    for has_uv in [true, false] {
        let mut world = World::new();
        publish_sdists(&world, &server);
        let compile =
            "uv pip compile --quiet --generate-hashes requirements.in -o requirements.txt";
        world
            .write(&[
                ("requirements.in", "greeter==1.0.0\ntool"),
                ("test_app.py", PYTHON_TEST),
            ])
            .sh(compile);
        world.branch(&format!(
            "sed -i s/1.0.0/2.0.0/ requirements.in && {compile}"
        ));
        if !has_uv {
            world.sh("rm ~/.config/uv/uv.toml && mkdir ../bin && ln -s /bin/false ../bin/uv");
            world.set(
                "PATH",
                &format!(
                    "{}:{}",
                    world.path("bin").display(),
                    std::env::var("PATH").unwrap()
                ),
            );
            world.set("PIP_INDEX_URL", &world.registry.url("/simple/"));
        }
        server.take_requests();
        let outcome = world.run(VERIFY);
        outcome
            .is("block")
            .finds("verify/regression", "test_greets")
            .covers("ran", if has_uv { ", uv " } else { ", pip" });
        assert!(server.take_requests().is_empty());
    }
}

#[test]
fn offline_uses_what_an_earlier_run_fetched() {
    let world = World::npm_tested(&[("loads", "word")]);
    let offline = format!("{VERIFY} --offline");
    world
        .run(&offline)
        .covers("unavailable", "--offline forbids");
    world.run(VERIFY);
    world.registry.take_requests();
    world.run(&offline).covers("ran", "1 test passed");
    assert!(world.registry.take_requests().is_empty());
}
