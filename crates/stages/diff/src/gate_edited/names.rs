//! Files that are part of the gate from first line to last.

use bumpgate_core::RepoPath;
use bumpgate_lockfiles::is_vendored;

use super::Role;

/// Separated by spaces. A `*` at the end stands for any ending.
const FILES: [(Role, &str); 4] = [
    (Role::Policy, "bumpgate.toml osv-scanner.toml"),
    (
        Role::Tests,
        "jest.config.* jest.setup.* vitest.config.* vitest.workspace.* vitest.projects.* \
         vitest.setup.* vite.config.* setupTests.* .mocharc* mocha.opts ava.config.* karma.conf.* \
         playwright.config.* cypress.config.* node.config.json .taprc .nycrc* .c8rc* jasmine.json \
         pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml noxfile.py conftest.py \
         sitecustomize.py .coveragerc nextest.toml phpunit.xml* phpunit.dist.xml .rspec",
    ),
    (
        Role::Tools,
        "tsconfig.* jsconfig.json babel.config.* .babelrc* .swcrc eslint.config.* .eslintrc* \
         .eslintignore biome.json* .oxlintrc* prettier.config.* .prettierrc* .prettierignore \
         .stylelintrc* ruff.toml .ruff.toml mypy.ini .mypy.ini .flake8 .pylintrc pylintrc \
         pyrightconfig.json clippy.toml .clippy.toml .golangci.* .rubocop.yml phpstan.neon*",
    ),
    (
        Role::Installs,
        ".npmrc .yarnrc .yarnrc.yaml .yarnclean .pnpmfile.* pnpmfile.js bunfig.toml uv.toml pip.conf pip.ini \
         poetry.toml pdm.toml",
    ),
];

/// Whole directories, or single files that are known by the directory they lie in.
const PATHS: [&str; 6] = [
    "/.cargo/config",
    "/.mvn/",
    "/.bundle/config",
    "/.yarn/releases/",
    "/.yarn/plugins/",
    "/gradle/wrapper/gradle-wrapper.jar",
];

pub(super) fn role(path: &RepoPath) -> Option<Role> {
    let rooted = format!("/{path}");
    let name = path.file_name();
    let matches = |pattern: &str| match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => name == pattern,
    };
    let named = FILES
        .iter()
        .find(|(_, patterns)| patterns.split(' ').any(matches));
    let named = named
        .map(|it| it.0)
        .filter(|&role| role == Role::Policy || !is_vendored(path));
    named.or_else(|| {
        PATHS
            .iter()
            .any(|it| rooted.contains(it))
            .then_some(Role::Installs)
    })
}
