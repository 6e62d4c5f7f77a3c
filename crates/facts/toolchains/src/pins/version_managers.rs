//! Where version managers keep runtimes, and how each installs one more.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use bumpgate_core::Progress;
use bumpgate_host::{Network, program};
use regex::regex;

use super::{Needs, Release, Runtime};
use crate::go;

struct VersionManager {
    name: &'static str,
    /// The runtimes that it has, separated by spaces.
    tools: &'static str,
    /// The variable that moves its directory.
    variable: &'static str,
    /// Where that is otherwise. `~` is the home directory, and `%` the XDG data directory.
    defaults: &'static [&'static str],
    /// Below that, the prefix of each version, which `*` stands for.
    prefixes: fn(&str) -> String,
    /// It changes no default of the user's. `None` when it is missing, or cannot name this version.
    install: fn(&Order) -> Option<Command>,
}

/// What a version manager is to install.
struct Order<'a> {
    tool: &'static str,
    /// Digits and dots, or one of Rust's channels.
    version: &'a str,
    /// As the pin file has it, and so not to be trusted.
    written: &'a str,
    /// The version manager's own directory.
    directory: Option<PathBuf>,
}

/// Tried in this order, so a runtime's own comes first, and pyenv, which compiles, last.
static VERSION_MANAGERS: &[VersionManager] = &[
    VersionManager {
        name: "rustup",
        tools: "rust",
        variable: "RUSTUP_HOME",
        defaults: &["~/.rustup"],
        prefixes: |_| "toolchains/*".into(),
        install: |it| {
            let install = ["toolchain", "install", "--no-self-update", it.version];
            call("rustup", &install)
        },
    },
    VersionManager {
        name: "mise",
        tools: "node python go java",
        variable: "MISE_DATA_DIR",
        defaults: &["%/mise"],
        prefixes: |tool| format!("installs/{tool}/*"),
        install: |it| {
            // A bare number would be OpenJDK's own build, which is patched for six months.
            let vendor = if it.tool == "java" { "temurin-" } else { "" };
            let wanted = format!("{}@{vendor}{}", it.tool, it.version);
            call("mise", &["install", &wanted])
        },
    },
    VersionManager {
        name: "uv",
        tools: "python",
        variable: "UV_PYTHON_INSTALL_DIR",
        defaults: &["%/uv/python"],
        prefixes: |_| "cpython-*".into(),
        install: |it| {
            let mut uv = call("uv", &["python", "install", it.version])?;
            uv.env("UV_PYTHON_INSTALL_BIN", "0");
            Some(uv)
        },
    },
    VersionManager {
        name: "fnm",
        tools: "node",
        variable: "FNM_DIR",
        defaults: &["%/fnm", "~/.fnm"],
        prefixes: |_| "node-versions/*/installation".into(),
        install: |it| call("fnm", &["install", it.version]),
    },
    VersionManager {
        name: "Volta",
        tools: "node",
        variable: "VOLTA_HOME",
        defaults: &["~/.volta"],
        prefixes: |_| "tools/image/node/*".into(),
        install: |it| call("volta", &["fetch", &format!("node@{}", it.version)]),
    },
    VersionManager {
        name: "nvm",
        tools: "node",
        variable: "NVM_DIR",
        defaults: &["~/.nvm", "~/.config/nvm"],
        prefixes: |_| "versions/node/*".into(),
        install: |it| {
            let script = r#". "$0" --no-use && nvm install -b "$1""#;
            shell_function(it, "nvm.sh", script, it.version)
        },
    },
    VersionManager {
        name: "SDKMAN",
        tools: "java",
        variable: "SDKMAN_DIR",
        defaults: &["~/.sdkman"],
        prefixes: |_| "candidates/java/*".into(),
        install: |it| {
            let identifier = regex!(r"\A\d[\d.]*-[a-z]+\z").find(it.written)?.as_str();
            // `USE` is its answer to whether this becomes the default.
            let script = r#". "$0" && USE=n sdkman_auto_answer=true sdk install java "$1""#;
            shell_function(it, "bin/sdkman-init.sh", script, identifier)
        },
    },
    VersionManager {
        name: "asdf",
        tools: "node python go java",
        variable: "ASDF_DATA_DIR",
        defaults: &["~/.asdf"],
        prefixes: |tool| match tool {
            "go" => "installs/golang/*/go".into(),
            tool => format!("installs/{}/*", asdf_plugin(tool)),
        },
        install: |it| {
            let version = match it.version {
                version if it.tool == "java" => format!("latest:temurin-{version}"),
                version if is_whole(version) => version.to_owned(),
                version => format!("latest:{version}"),
            };
            call("asdf", &["install", asdf_plugin(it.tool), &version])
        },
    },
    VersionManager {
        name: "pyenv",
        tools: "python",
        variable: "PYENV_ROOT",
        defaults: &["~/.pyenv"],
        prefixes: |_| "versions/3.*".into(),
        install: |it| call("pyenv", &["install", "--skip-existing", it.version]),
    },
    VersionManager {
        name: "the tool cache of GitHub's runners",
        tools: "node python go java",
        variable: "RUNNER_TOOL_CACHE",
        defaults: &[],
        prefixes: |tool| match tool {
            "python" => "Python/*/*".into(),
            "java" => "Java_*/*/*".into(),
            tool => format!("{tool}/*/*"),
        },
        install: |_| None,
    },
];

fn asdf_plugin(tool: &str) -> &str {
    match tool {
        "node" => "nodejs",
        "go" => "golang",
        tool => tool,
    }
}

fn is_whole(version: &str) -> bool {
    version.split('.').count() == 3
}

fn call(name: &str, args: &[&str]) -> Option<Command> {
    let mut command = program::command(program::find(name)?);
    command.args(args);
    Some(command)
}

/// For a version manager that is a function of the user's shell.
fn shell_function(order: &Order, file: &str, script: &str, version: &str) -> Option<Command> {
    let file = Some(order.directory.as_ref()?.join(file)).filter(|it| it.is_file())?;
    let mut bash = call("bash", &["-c", script])?;
    bash.arg(file).arg(version);
    Some(bash)
}

impl VersionManager {
    fn of(runtime: &Runtime) -> impl Iterator<Item = &'static Self> {
        let has_it = |it: &&Self| it.tools.split(' ').any(|tool| tool == runtime.tool);
        VERSION_MANAGERS.iter().filter(has_it)
    }

    fn directory(&self) -> Option<PathBuf> {
        let variable = |name| {
            env::var_os(name)
                .filter(|it| !it.is_empty())
                .map(PathBuf::from)
        };
        let data =
            || variable("XDG_DATA_HOME").or(env::home_dir().map(|it| it.join(".local/share")));
        let mut defaults = self
            .defaults
            .iter()
            .filter_map(|it| match it.split_once('/')? {
                ("%", rest) => Some(data()?.join(rest)),
                (_, rest) => Some(env::home_dir()?.join(rest)),
            });
        variable(self.variable).or_else(|| defaults.find(|it| it.is_dir()))
    }
}

/// The paths below `directory` that match. A part may end in `*`.
fn matching(directory: &Path, pattern: &str) -> Vec<PathBuf> {
    let mut paths = vec![directory.to_owned()];
    for part in pattern.split('/') {
        let Some(start) = part.strip_suffix('*') else {
            paths = paths.iter().map(|path| path.join(part)).collect();
            continue;
        };
        let entries = paths.iter().flat_map(fs::read_dir).flatten().flatten();
        let entries = entries.filter(|it| it.file_name().to_string_lossy().starts_with(start));
        paths = entries.map(|it| it.path()).collect();
    }
    paths.sort();
    paths
}

/// Every version on this machine: the version managers', the system's and those on `PATH`.
pub(super) fn installed(runtime: &Runtime) -> Vec<Release> {
    let mut prefixes: Vec<_> = VersionManager::of(runtime)
        .filter_map(|it| Some(matching(&it.directory()?, &(it.prefixes)(runtime.tool))))
        .flatten()
        .collect();
    match runtime.tool {
        "java" => prefixes.extend(matching(Path::new("/usr/lib/jvm"), "*")),
        "go" => prefixes.extend(
            go::toolchain_store()
                .iter()
                .flat_map(|it| matching(it, "toolchain@*")),
        ),
        _ => {}
    }
    let mut programs: Vec<_> = prefixes
        .iter()
        .map(|prefix| prefix.join("bin").join(runtime.program))
        .collect();
    // A shim is slow to answer, and stands for one of those above.
    for directory in program::search_path()
        .iter()
        .filter(|it| !it.ends_with("shims"))
    {
        programs.push(directory.join(runtime.program));
        if runtime.tool == "python" {
            let is_python =
                |it: &PathBuf| regex!(r"/python3\.\d+\z").is_match(&it.to_string_lossy());
            programs.extend(
                matching(directory, "python3.*")
                    .into_iter()
                    .filter(is_python),
            );
        }
    }
    let mut seen = BTreeSet::new();
    programs.retain(|it| it.canonicalize().is_ok_and(|real| seen.insert(real)));
    programs.iter().filter_map(|it| (runtime.ask)(it)).collect()
}

pub(super) fn install(
    needs: &Needs,
    version: &str,
    network: Network,
    progress: &dyn Progress,
) -> Result<(), String> {
    let runtime = needs.runtime;
    // Go gets its toolchains as modules, from a package registry. The others do not.
    let go = (runtime.tool == "go" && is_whole(version))
        .then(|| Some(("go", go::toolchain_download(version, network)?)));
    let mut commands = Vec::from_iter(go.flatten());
    if network == Network::Open {
        commands.extend(VersionManager::of(runtime).filter_map(|manager| {
            let order = Order {
                tool: runtime.tool,
                version,
                written: needs.pinned().unwrap_or_default(),
                directory: manager.directory(),
            };
            Some((manager.name, (manager.install)(&order)?))
        }));
    }
    let mut failure = match network {
        Network::Open => "no version manager here can install it".to_owned(),
        Network::Registries if runtime.tool == "go" && is_whole(version) => {
            "GOTOOLCHAIN keeps Go from downloading it".to_owned()
        }
        _ => format!("{network} forbids installing it"),
    };
    for (manager, mut command) in commands {
        progress.step(&format!(
            "installing {} {version} with {manager}",
            runtime.name
        ));
        match program::answer(&mut command) {
            Ok(_) => return Ok(()),
            Err(error) => {
                let said = error.to_string();
                let mut lines = said.lines().map(str::trim);
                let line = lines.clone().find(|it| it.to_lowercase().contains("error"));
                // A mirror's address may hold a password.
                let line = regex!(r"://[^/\s@]+@")
                    .replace_all(line.or(lines.next_back()).unwrap_or("no message"), "://");
                failure = format!("{manager} could not install it: {line}");
            }
        }
    }
    Err(failure)
}
