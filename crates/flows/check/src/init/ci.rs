//! A CI system's jobs, and which of their steps can be checks.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use bumpgate_core::RepoPath;
use bumpgate_host::program;
use bumpgate_lockfiles::syntax::{Node, Value};
use bumpgate_toolchains::Check;
use regex::{Regex, regex};

pub(super) struct Job {
    pub(super) id: String,
    /// As the forge shows its result.
    pub(super) title: String,
    pub(super) work: Work,
}

pub(super) enum Work {
    Steps(Vec<Step>),
    /// It runs beside containers, such as a database's.
    NeedsServices,
    /// Why none of it can run outside CI.
    LeftOut(&'static str),
}

impl Work {
    pub(super) fn of(mut steps: Vec<Step>) -> Self {
        let mut tools = Vec::new();
        for step in &mut steps {
            tools.append(&mut step.tools);
            tools.extend(step.lines().iter().flat_map(|it| installed_tools(it)));
            step.tools.clone_from(&tools);
        }
        Self::Steps(steps)
    }
}

pub(super) struct Step {
    pub(super) name: Option<String>,
    pub(super) script: String,
    pub(super) shell: Shell,
    pub(super) directory: RepoPath,
    pub(super) env: BTreeMap<String, String>,
    /// Why it cannot run outside CI, where its reader could tell.
    pub(super) obstacle: Option<String>,
    /// The programs that its job has installed by then, which no lockfile has.
    pub(super) tools: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shell {
    StopsAtErrors,
    /// A failure inside a pipeline stops it too.
    Pipefail,
}

/// What becomes of a step.
pub(super) enum Fate {
    Checks(Vec<Check>),
    /// It only installs, prints or reports.
    Needless,
    LeftOut(String),
    /// It is left out, and prepares something for the steps after it.
    Missing(String),
}

pub(super) fn scalar(node: &Node) -> String {
    match &node.value {
        Value::Text(text) if matches!(&**text, "True" | "TRUE" | "False" | "FALSE") => {
            text.to_lowercase()
        }
        Value::Text(text) => text.to_string(),
        Value::Bool(value) => value.to_string(),
        Value::Number(value) => value.to_string(),
        Value::List(items) => items.iter().map(scalar).collect::<Vec<_>>().join(" "),
        Value::Null | Value::Table(_) => String::new(),
    }
}

/// A pattern that matches a whole command, wherever in a script that starts.
macro_rules! command {
    ($($words:literal),+) => {{
        static PATTERN: LazyLock<Regex> = LazyLock::new(|| whole_command(concat!($($words),+)));
        &*PATTERN
    }};
}

fn whole_command(words: &str) -> Regex {
    let start = r"(?:^|[;&|(`]|\b(?:then|do|if)\s)\s*";
    let wrappers = r"(?:\w+=\S*\s+|sudo\s+(?:-\S+\s+)*|timeout\s+\S+\s+)*";
    Regex::new(&format!(r"(?m){start}{wrappers}(?:{words})(?:[\s;&|)]|$)"))
        .expect("a valid pattern")
}

fn installs(command: &str) -> bool {
    command!(
        r"(?:npm|pnpm|yarn|bun)\s+(?:-\S+\s+)*(?:ci|i|install|clean-install|add|config|set|link|rebuild)|yarn(?:\s+--\S+)*\s*$|corepack\s+(?:enable|prepare|install|use)",
        r"|(?:\S*python[\d.]*\s+-I?m\s+)?(?:pip3?\s+(?:install|download)|venv|virtualenv)|pipx\s+(?:install|inject)",
        r"|uv\s+(?:sync|venv|(?:pip|tool|python)\s+(?:install|sync))|(?:poetry|pdm|pipenv)\s+(?:install|sync|config|use|env|self)",
        r"|go\s+(?:get|install|mod\s+download)|cargo\s+(?:fetch|b?install)|rustup\s+(?:toolchain|component|target|default|update|install|override|show|set|self)|(?:mise|asdf|nvm|bundle|composer|gem|brew)\s+install",
        r"|apt(?:-get)?|apk|dnf|yum|dpkg|(?:source|\.)\s+\S*/activate"
    )
    .is_match(command)
}

/// The programs that `go install` and `cargo install` put on the `PATH`.
fn installed_tools(line: &str) -> Vec<String> {
    let installs =
        regex!(r"\b(?:go|cargo(?:\s+\+\S+)?)\s+b?install\s([^;&|]*)").captures_iter(line);
    let words = installs.flat_map(|it| it.extract::<1>().1[0].split_whitespace());
    // A Go program is named after its directory, which `/v2` is not.
    let program = regex!(r"\A(?:[^@]*?/)??([a-z][\w-]*)(?:/v\d+)?(?:@\S*)?\z");
    words
        .filter_map(|it| Some(program.captures(it)?[1].to_owned()))
        .collect()
}

fn only_prints(command: &str) -> bool {
    let prints = regex!(
        r"\A(?:(?:echo|printf|ls|pwd|printenv|which|whoami|uname|cat|git status|go env|pip (?:list|freeze))(?:\s[^>|;&]*)?|env|(?:[\w./-]+\s+(?:--version|version)|(?:node|p?npm|yarn|bun|ruby|php|mvn|rustc|cargo|gcc|python[\d.]*)\s+-[vV]+)(?:\s+--verbose)?(?: \|\| true)?|cd \S+ *&& *ls|set -x|exit 0)\z"
    );
    prints.is_match(command) && !command.contains("$(")
}

/// It hands its results to the CI system, and so judges nothing.
fn only_reports(script: &str) -> bool {
    regex!(r"GITHUB_(ENV|OUTPUT|PATH)|::set-output").is_match(script)
        || command!(r"(?:\S*/|npx\s+)?(?:codecov|coveralls)|git\s+config").is_match(script)
}

pub(super) fn publishes(script: &str) -> bool {
    command!(
        r"git\s+(?:push|commit)|(?:npm|pnpm|yarn|bun|cargo|poetry|uv|pdm|hatch|flit)\s+(?:run\s+)?(?:publish|release|deploy)",
        r"|twine\s+upload|(?:npx\s+)?semantic-release|docker\s+push|(?:\./)?mvnw?\s.*\bdeploy|goreleaser\s+release|autofix-ci/\S+|\S*/(?:git-auto-commit|add-and-commit|create-pull-request)\S*"
    )
    .is_match(script)
}

/// Why a script cannot run in a sandbox that holds only what is locked.
fn obstacle(script: &str, env: &BTreeMap<String, String>) -> Option<String> {
    let network = command!(
        r"curl|wget|gh|glab|aws|gcloud|az|kubectl|docker(?:-compose)?|podman|nix|pnpx|uvx|pipx|pre-commit|prek|hatch|(?:\S*python[\d.]*\s+-m\s+)?(?:tox|nox|build|pip[_-]audit)",
        r"|(?:npm|pnpm|yarn|cargo)\s+(?:audit|deny|dlx|update|outdated|uninstall|remove)|govulncheck|(?:npx|bunx|go\s+run)\s+(?:-\S+\s+)*\S+@\S+|npx\s+(?:-y|--yes)",
        r"|git\s+(?:fetch|clone|pull)|(?:npx\s+|pnpm\s+(?:exec\s+)?|yarn\s+)?(?:playwright|puppeteer browsers)\s+install|uv\s+(?:build|lock)|go\s+mod\s+tidy"
    );
    let assigned = |name: &str| env.contains_key(name) || script.contains(&format!("{name}="));
    let variables = regex!(r"\$\{?((?:GITHUB|RUNNER|CI)_\w+|\w*(?:TOKEN|SECRET|PASSWORD|_KEY)\w*)");
    if let Some(found) = variables.captures_iter(script).find(|it| !assigned(&it[1])) {
        Some(format!("it needs ${}", &found[1]))
    } else if network.is_match(script)
        || regex!(r"\buv run .*--with\b|/install\.m?js\b").is_match(script)
    {
        Some("it needs the network".to_owned())
    } else if regex!(r"(?:cargo|cross|\$\w+) .*--target[= ]").is_match(script) {
        Some("it builds for another platform".to_owned())
    } else if installs(script) {
        Some("it installs packages on the way".to_owned())
    } else {
        script.contains("sudo ").then(|| "it needs root".to_owned())
    }
}

/// The sandbox has the locked environment active, and no wrapper that would download a tool.
fn as_in_the_sandbox(script: &str) -> String {
    let runner = regex!(
        r"(?x) \b(?:poetry|pipenv)\ run\ |\brustup\ run\ \S+\ |\bcorepack\ (p?npm|yarn)\b|\bpdm\ run\ (python|pip|pytest|mypy|ruff|coverage)\b
        |\buv\ run(?:\ --(?:frozen|locked|(?:no|all)-[\w-]+|(?:(?:only-)?group|extra|python)[\ =]\S+))*\ ([\w.])"
    );
    let script = runner
        .replace_all(script, "$1$2$3")
        .replace("./mvnw ", "mvn ");
    let script = regex!(r"\$\{?GITHUB_STEP_SUMMARY\}?").replace_all(&script, "/dev/null");
    regex!(r"\$\{?GITHUB_WORKSPACE\}?/")
        .replace_all(&script, "")
        .into_owned()
}

impl Step {
    pub(super) fn left_out(what: &str, reason: &str) -> Self {
        Self {
            name: None,
            script: what.to_owned(),
            shell: Shell::StopsAtErrors,
            directory: RepoPath::root(),
            env: BTreeMap::new(),
            obstacle: Some(reason.to_owned()),
            tools: Vec::new(),
        }
    }

    /// One that does nothing but install these programs.
    pub(super) fn installing(tools: Vec<String>) -> Self {
        Self {
            tools,
            ..Self::left_out("", "")
        }
    }

    /// `None` for one that prepares the machine or keeps results.
    pub(super) fn action(uses: &str) -> Option<Self> {
        let name = uses.split('@').next().unwrap_or(uses);
        let plumbing = regex!(
            r"(?i)codeql|checkout|setup|install|cache|artifact|toolchain|upload|codecov|coveralls|harden|login|filter|changed-files|alls-green"
        );
        (!plumbing.is_match(name)).then(|| Self::left_out(name, "it is an action"))
    }

    /// The script's lines, with continued ones joined, and without comments.
    fn lines(&self) -> Vec<String> {
        let script = regex!(r"\s*\\\n\s*").replace_all(&self.script, " ");
        let lines = script
            .lines()
            .filter(|it| !it.trim().is_empty() && !it.trim().starts_with('#'));
        lines.map(|it| as_in_the_sandbox(it.trim_end())).collect()
    }

    pub(super) fn fate(&self, job: &str) -> Fate {
        let lines = self.lines();
        let has_structure = |line: &String| {
            regex!(r"\A\s|\A(?:if|for|while|until|case|function)\s|<<|[{(|&]\z").is_match(line)
                || line.matches('"').count() % 2 == 1
                || line.matches('\'').count() % 2 == 1
        };
        let is_flat = !lines.iter().any(has_structure);
        let lines = if is_flat {
            lines.iter().filter_map(|it| without_set_up(it)).collect()
        } else {
            lines
        };
        let is_set_up = regex!(
            r"(?i)\A(install|set ?up|bootstrap)\b|\A(make|just|task) (setup|install|deps|dev)\b"
        );
        let title = self.name.as_deref().unwrap_or(&self.script);
        if lines
            .iter()
            .all(|it| it.starts_with("cd ") && !it.contains(['&', ';']))
            || (only_reports(&self.script) && !is_test(&self.script))
        {
            return Fate::Needless;
        }
        if let Some(reason) = &self.obstacle {
            return Fate::LeftOut(reason.clone());
        }
        let script = lines.join("\n");
        let judges = is_test(&script) || is_lint(&script);
        match obstacle(&script, &self.env).or_else(|| self.missing_tool(&script)) {
            Some(reason) if judges => return Fate::LeftOut(reason),
            _ if !judges && is_set_up.is_match(title) && !script.contains("playwright") => {
                return Fate::Needless;
            }
            Some(reason) => return Fate::Missing(reason),
            None => {}
        }
        let sets_state = regex!(
            r"(?:\A|[;&]\s*)(?:(?:cd|pushd|export|set|source|\.|unset|trap|eval|shopt)\s|\w+=(?:\S*\z|.?\$\(|['\x22]))|\$[?!]"
        );
        // A command that is red on both sides would hide those after it, so each stands alone.
        let scripts = if is_flat && !lines.iter().any(|it| sets_state.is_match(it)) {
            lines
        } else {
            vec![lines.join("\n")]
        };
        Fate::Checks(
            scripts
                .iter()
                .map(|script| self.check(job, script))
                .collect(),
        )
    }

    /// Such a check would be `inconclusive` on every update.
    fn missing_tool(&self, script: &str) -> Option<String> {
        let programs = command!(r"(?:cargo\s+(?:\+\S+\s+)?)?([\w-]+)");
        let find = |name| program::find(name).or(program::find(&format!("cargo-{name}")));
        let tool = script.split(['\n', ';', '&', '|']).find_map(|command| {
            let name = programs.captures(command)?.get(1)?.as_str();
            let mut tools = self.tools.iter();
            tools.find(|it| it.trim_start_matches("cargo-") == name && find(name).is_none())
        })?;
        Some(format!(
            "it needs {tool}, which CI installs and this machine lacks"
        ))
    }

    fn check(&self, job: &str, script: &str) -> Check {
        let needs_bash = regex!(r"[\n;]|\[\[|<\(|&>|\$\{\w+[/^,]|\{\S*,\S*\}|\bsource\s")
            .is_match(script)
            || (self.shell == Shell::Pipefail && script.replace("||", "").contains('|'));
        let command = match self.shell {
            _ if !needs_bash => script.to_owned(),
            Shell::StopsAtErrors => format!("bash -ec '\n{}\n'", script.replace('\'', r"'\''")),
            Shell::Pipefail => format!(
                "bash -eo pipefail -c '\n{}\n'",
                script.replace('\'', r"'\''")
            ),
        };
        let title =
            self.name
                .as_deref()
                .unwrap_or(if script.contains('\n') { job } else { script });
        let mut env = self.env.clone();
        // A compiler's cache is the CI system's own, and the build fails where it is missing.
        env.retain(|name, value| {
            !regex!(r"COLORS?\z|\A(CI|CARGO_INCREMENTAL|UV_PYTHON|GOCACHEPROG|S?CCACHE_\w+)\z")
                .is_match(name)
                && !regex!(r"\A(\S*/)?s?ccache(\s|\z)").is_match(value)
        });
        Check {
            env,
            ..Check::new(&name(title, script), command, &self.directory)
        }
    }
}

/// A line without the commands that bumpgate's own install stands for. `None` if that is all.
fn without_set_up(line: &str) -> Option<String> {
    let is_set_up =
        |part: &&str| only_prints(part.trim()) || (installs(part) && !part.contains(';'));
    let parts: Vec<_> = line.split(" && ").collect();
    // In `a && echo b || c`, the parts do not stand alone.
    let kept: Vec<_> = parts
        .iter()
        .copied()
        .filter(|it| (parts.len() > 1 && line.contains("||")) || !is_set_up(it))
        .collect();
    let only_moves = parts.len() > kept.len() && kept.iter().all(|it| it.starts_with("cd "));
    (!kept.is_empty() && !only_moves).then(|| kept.join(" && "))
}

fn is_test(script: &str) -> bool {
    let runs_tests = regex!(
        r"(?x) (?:\A|[\s:/])(?:(?:run[_-])?tests?|unit|pytest|unittest|jest|vitest|mocha|ava|nextest|gotestsum|phpunit|rspec|tox|cov|coverage)(?:[\s:.-]|\z)
        |\bmvn\s.*\b(?:verify|install|package)\b"
    );
    let runs_none = regex!(
        r"(?x) \A(?:if|\[|test|git|echo|cd|cp|mv|rm|mkdir|ruff|mypy|black|flake8|pylint|isort|eslint|coverage\ (?:report|xml|html|combine))\s
        |skipTests|test\.skip|--no-run|clippy|test[:-](?:types?|typescript|dts|lint)\b|(?:lint|typecheck):tests?"
    );
    let mut commands = script.split(['\n', '&', ';']).map(str::trim);
    commands.any(|it| runs_tests.is_match(it) && !runs_none.is_match(it))
}

fn is_lint(script: &str) -> bool {
    regex!(r"lint|check\b|fmt|format|prettier|ruff|mypy|pyright|flake8|black|clippy|tsc|\bvet\b|audit|pre-commit|prek|tidy|git (diff|status)").is_match(script)
}

/// Whether it tests, lints or builds the project, unlike a step that only moves files about.
pub(super) fn judges(check: &Check) -> bool {
    let builds = command!(
        r"(?:npm|pnpm|yarn|bun|make|just|task|cargo|go|mvn|(?:ba)?sh|node|python3?|\S*scripts?/\S+|\S*bin/\S+)"
    );
    is_test(&check.command) || is_lint(&check.command) || builds.is_match(&check.command)
}

/// A check's name says whether it runs tests, and one that wrongly claims to could pass for them.
fn name(title: &str, script: &str) -> String {
    let title = title.to_lowercase();
    let words = title.split(|it: char| !it.is_ascii_alphanumeric());
    let filler = ["", "run", "npm", "npx", "pnpm", "yarn", "bun", "the"];
    let mut words: Vec<_> = words.filter(|it| !filler.contains(it)).take(4).collect();
    let is_test = is_test(script);
    if !is_test {
        words.retain(|word| !word.contains("test"));
    }
    let says_so = |words: &[&str]| {
        Check::new(&words.join("-"), "", &RepoPath::root()).may_run_tests() == is_test
    };
    if words.is_empty() || !says_so(&words) {
        words.insert(
            0,
            if is_test {
                "test"
            } else if is_lint(script) {
                "lint"
            } else {
                "build"
            },
        );
    }
    words.join("-")
}

/// Such a check judges what the steps before it wrote.
pub(super) fn compares_the_tree(check: &Check) -> bool {
    regex!(r"\bgit\s+(?:-\S+\s+)*(?:diff|status)").is_match(&check.command)
}
