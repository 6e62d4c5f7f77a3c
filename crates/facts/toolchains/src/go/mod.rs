//! Go modules, through the `go` command.

mod standard_library;

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use bumpgate_core::{Edit, Files};
use bumpgate_host::{Network, program};
use regex::regex;

use crate::relock::Resolver;
use crate::{
    Check, Environment, Halt, Installer, Manager, Needs, Obstacle, Output, Project, Side, Site,
    Step, Tool, pins,
};

pub(crate) const TOOL: Tool = Tool {
    name: "Go",
    formats: &["go"],
    programs: &["go", "gofmt"],
    runtime: &pins::GO,
    locate: || GoTool::locate().map(|go| (go.version.clone(), go.environment())),
};

/// The user's settings that say where modules and toolchains come from.
const FETCH_SETTINGS: [&str; 8] = [
    "GOPROXY",
    "GOPRIVATE",
    "GONOPROXY",
    "GOSUMDB",
    "GONOSUMDB",
    "GOINSECURE",
    "GOVCS",
    "GOTOOLCHAIN",
];

#[derive(Debug)]
pub(crate) struct Go;

impl Manager for Go {
    fn formats(&self) -> &'static [&'static str] {
        TOOL.formats
    }

    fn checks(&self, _files: &dyn Files, project: &Project) -> Vec<Check> {
        vec![Check::new("test", "go test -v ./...", &project.directory)]
    }

    fn installer<'a>(&self, side: Side<'a>) -> Result<Box<dyn Installer + 'a>, Halt> {
        Ok(Box::new(GoInstaller {
            side,
            go: GoTool::of(&side)?,
            build_cache: PathBuf::new(),
        }))
    }
}

struct GoTool {
    root: PathBuf,
    version: String,
    settings: BTreeMap<String, String>,
}

/// The directory in which Go keeps the toolchains that it has downloaded.
pub(crate) fn toolchain_store() -> Option<PathBuf> {
    let mut go = program::command(program::find("go")?);
    let cache = program::answer(go.args(["env", "GOMODCACHE"])).ok()?;
    Some(Path::new(&cache).join("golang.org"))
}

/// A command that makes Go download a toolchain. `None` where the user has turned that off.
pub(crate) fn toolchain_download(version: &str, network: Network) -> Option<Command> {
    let user = GoTool::locate().ok()?;
    if network == Network::Offline || !user.settings.get("GOTOOLCHAIN")?.ends_with("auto") {
        return None;
    }
    let mut go = program::command(user.root.join("bin/go"));
    go.env("GOTOOLCHAIN", format!("go{version}"))
        .envs(user.restrictions(network))
        .arg("version");
    Some(go)
}

impl GoTool {
    fn of(side: &Side) -> Result<Self, Obstacle> {
        let mut go = Self::locate()?;
        let chosen = Needs::for_runtime(&pins::GO, side.project, side.files).choose();
        if let Some(release) = chosen.filter(|it| !it.is_default) {
            (go.root, go.version) = (
                release.prefix().to_owned(),
                format!("go{}", release.version()),
            );
        }
        Ok(go)
    }

    fn proxies(&self) -> &str {
        self.settings.get("GOPROXY").map_or("", String::as_str)
    }

    /// The variables that keep Go within the network setting.
    fn restrictions(&self, network: Network) -> Vec<(String, String)> {
        let proxies = match network {
            Network::Open => return Vec::new(),
            Network::Registries => regex!(r"\bdirect\b").replace_all(self.proxies(), "off"),
            Network::Offline => "off".into(),
        };
        vec![
            ("GOPROXY".into(), proxies.into()),
            ("GONOPROXY".into(), "none".into()),
        ]
    }

    fn locate() -> Result<Self, Obstacle> {
        let ask = || {
            let mut go = program::command(program::find("go")?);
            go.args(["env", "-json", "GOROOT", "GOVERSION"])
                .args(FETCH_SETTINGS);
            let mut settings: BTreeMap<String, String> =
                serde_json::from_str(&program::answer(&mut go).ok()?).ok()?;
            Some(Self {
                root: settings.remove("GOROOT")?.into(),
                version: settings.remove("GOVERSION")?,
                settings,
            })
        };
        ask().ok_or_else(|| Obstacle::missing_tool("Go", "install it, and put go on PATH"))
    }

    fn environment(&self) -> Environment {
        Environment::of_prefix(&self.root).with("GOTOOLCHAIN", "local")
    }
}

struct GoInstaller<'a> {
    side: Side<'a>,
    go: GoTool,
    /// This run's own, once fetched.
    build_cache: PathBuf,
}

impl GoInstaller<'_> {
    fn fetch_environment(&self, network: Network, cache: &Path) -> Environment {
        let mut environment = self.go.environment().with("GOMODCACHE", cache);
        environment.variables.extend(self.go.settings.clone());
        environment = self
            .go
            .proxies()
            .split([',', '|'])
            .fold(environment, Environment::reading_if_path);
        let netrc = env::var_os("NETRC").map(PathBuf::from);
        if let Some(netrc) = netrc.or_else(|| Some(env::home_dir()?.join(".netrc"))) {
            environment = environment.with("NETRC", &netrc).reading(netrc);
        }
        // Without this flag the cache cannot be deleted.
        environment = environment.with("GOFLAGS", "-modcacherw");
        environment.variables.extend(self.go.restrictions(network));
        environment
    }

    fn fetcher(&self, site: &Site) -> Result<Resolver, Halt> {
        let cache = site.cache("go")?;
        let environment = self.fetch_environment(site.conditions.network, &cache);
        let go = Step::new("go", &site.path(&self.side.project.directory), environment);
        Ok(Resolver::new(go, cache))
    }

    /// A workspace, or a requirement that go.mod lacks, can select another version than it names.
    fn confirm(&self, selected: &str) -> Result<(), Obstacle> {
        for (module, version) in selected.lines().filter_map(|line| line.split_once(' ')) {
            let packages = self.side.project.lockfile.packages.iter();
            let mut locked = packages
                .filter(|it| it.id.name.as_str() == module)
                .map(|it| it.pin.as_str());
            let bare = |version: &str| version.trim_start_matches('v').to_owned();
            if let Some(locked) = locked.next().filter(|locked| bare(locked) != bare(version)) {
                return Err(Obstacle::not_as_locked(module, locked, Some(version)));
            }
        }
        Ok(())
    }
}

impl Installer for GoInstaller<'_> {
    fn toolchain(&self) -> String {
        self.go.version.clone()
    }

    fn relocker(&mut self, site: &Site) -> Result<Option<Resolver>, Halt> {
        self.fetcher(site).map(Some)
    }

    fn fetch(&mut self, site: &Site) -> Result<(), Halt> {
        let project = self.side.project;
        let Resolver {
            step: go, cache, ..
        } = self.fetcher(site)?;
        let fetch = |step: Step| {
            let output = site.fetch(step, &cache)?;
            if let Some(obstacle) = self.obstacle(&output) {
                return Err(obstacle.into());
            }
            let faults = regex!(
                "checksum mismatch|errors parsing|missing go.sum entry|updates to go.mod needed|inconsistent vendoring"
            );
            site.fetched(output, faults)
        };
        if !self
            .side
            .files
            .contains(&project.directory.child("vendor/modules.txt"))
        {
            fetch(go.clone().args(["mod", "download"]))?;
            // Downloading adds what the files lack, which a frozen install must not.
            for path in ["go.mod", "go.sum"].map(|name| project.directory.child(name)) {
                let content = self.side.files.read(&path)?;
                site.apply(&Edit { path, content })?;
            }
        }
        let template = "{{if not (or .Error .Replace)}}{{.Path}} {{.Version}}{{end}}";
        let is_locked = |name: &&_| {
            project
                .lockfile
                .packages
                .iter()
                .any(|it| it.id.name == **name)
        };
        let modules = self
            .side
            .changed
            .iter()
            .filter(is_locked)
            .map(bumpgate_core::PackageName::as_str);
        let list = go.clone().args(["list", "-m", "-e", "-f", template, "--"]);
        self.confirm(&fetch(list.args(modules.filter(|name| name.contains('.'))))?.text)?;
        // Where the user's settings allow it, go.mod may have chosen a newer toolchain.
        let chosen = fetch(go.clone().args(["env", "GOROOT"]))?;
        let chosen = PathBuf::from(chosen.text.lines().last().unwrap_or_default());
        if chosen.starts_with(&cache) {
            self.go.root = chosen;
        }
        let template = "{{if .Standard}}{{.ImportPath}}{{end}}";
        let used = site.fetch(
            go.args(["list", "-e", "-deps", "-test", "-f", template, "./..."]),
            &cache,
        )?;
        // Only loading the packages shows this, as when a module needs a later `go` line.
        if used.text.contains("go: updates to go.mod needed") {
            return Err(Halt::Failed(used));
        }
        self.build_cache = site.work_directory()?;
        standard_library::seed(site, self.go.environment(), &used.text, &self.build_cache)?;
        Ok(())
    }

    fn install(&mut self, _site: &Site) -> Result<(), Halt> {
        Ok(())
    }

    fn environment(&self, site: &Site) -> Result<Environment, Halt> {
        let cache = site.cache("go")?;
        let environment = self
            .go
            .environment()
            .with("GOMODCACHE", &cache)
            .with("GOPROXY", "off");
        Ok(environment
            .with("GOCACHE", &self.build_cache)
            .reading(cache))
    }

    fn obstacle(&self, output: &Output) -> Option<Obstacle> {
        let needed = regex!(r"(?m)^go: .*requires go >= (\S+) \(running").captures(&output.text)?;
        let tool = format!("Go {}, which the module needs,", &needed[1]);
        Some(Obstacle::missing_tool(
            &tool,
            "install it, or run `go env -w GOTOOLCHAIN=auto`",
        ))
    }
}
