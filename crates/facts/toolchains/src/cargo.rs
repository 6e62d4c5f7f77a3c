//! Rust projects, through Cargo.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs};

use bumpgate_core::{Ecosystem, Edit, Files, PackageId};
use bumpgate_host::{Network, program};
use regex::regex;
use toml::{Table, Value};

use crate::relock::Resolver;
use crate::{
    Check, Environment, Halt, Installer, Manager, Needs, Obstacle, Output, Project, Side, Site,
    Step, Tool, pins,
};

pub(crate) const TOOL: Tool = Tool {
    name: "Rust",
    formats: &["cargo"],
    programs: &["cargo", "rustc", "rustdoc", "rustfmt"],
    runtime: &pins::RUST,
    locate: || {
        Rust::meeting(&Needs::nothing(&pins::RUST))
            .map(|rust| (rust.version.clone(), rust.environment()))
    },
};

/// The parts of the user's configuration that say where crates come from.
const REGISTRY_TABLES: &[&str] = &[
    "source",
    "registries",
    "registry",
    "credential-alias",
    "http",
    "net",
];

#[derive(Debug)]
pub(crate) struct Cargo;

impl Manager for Cargo {
    fn formats(&self) -> &'static [&'static str] {
        TOOL.formats
    }

    fn checks(&self, _files: &dyn Files, project: &Project) -> Vec<Check> {
        let command = "cargo test --workspace --locked --no-fail-fast";
        vec![Check::new("test", command, &project.directory)]
    }

    fn settings(&self, side: &Side) -> Result<Vec<Edit>, Halt> {
        side.settings_named(&[".cargo/config.toml", ".cargo/config"])
    }

    fn installer<'a>(&self, side: Side<'a>) -> Result<Box<dyn Installer + 'a>, Halt> {
        let rust = Rust::of(&side)?;
        Ok(Box::new(CargoInstaller {
            side,
            rust,
            home: PathBuf::new(),
            vendored: Vec::new(),
        }))
    }
}

struct Rust {
    sysroot: PathBuf,
    version: String,
}

impl Rust {
    fn of(side: &Side) -> Result<Self, Obstacle> {
        Self::meeting(&Needs::for_runtime(&pins::RUST, side.project, side.files))
    }

    fn meeting(needs: &Needs) -> Result<Self, Obstacle> {
        let missing =
            || Obstacle::missing_tool("Rust", "install it with rustup, and put cargo on PATH");
        let release = needs.choose().ok_or_else(missing)?;
        let version = program::answer(program::command(&release.program).arg("-V"));
        Ok(Self {
            version: version.map_err(|_| missing())?,
            sysroot: release.prefix().to_owned(),
        })
    }

    fn environment(&self) -> Environment {
        Environment::of_prefix(&self.sysroot)
    }
}

struct CargoInstaller<'a> {
    side: Side<'a>,
    rust: Rust,
    /// The `CARGO_HOME` of the checks, once fetched.
    home: PathBuf,
    /// Directories that the user's configuration puts in place of a registry.
    vendored: Vec<PathBuf>,
}

impl CargoInstaller<'_> {
    /// Cargo with the network and the user's registries.
    fn fetcher(&mut self, site: &Site) -> Result<Resolver, Halt> {
        let cache = site.cache("cargo")?;
        let user_home = env::var_os("CARGO_HOME").map(PathBuf::from);
        let user_home = user_home.or_else(|| Some(env::home_dir()?.join(".cargo")));
        let user_file = |name: &str| {
            let path = user_home.as_ref()?.join(name);
            fs::read_to_string(&path)
                .or_else(|_| fs::read_to_string(path.with_extension("toml")))
                .ok()
        };
        let mut config: Table =
            user_file("config")
                .unwrap_or_default()
                .parse()
                .map_err(|error| {
                    Obstacle::new(
                        format!("your Cargo configuration is not valid: {error}"),
                        "correct it",
                    )
                })?;
        config.retain(|name, _| REGISTRY_TABLES.contains(&name));
        let named_paths = strings(config.get("source"))
            .into_iter()
            .filter(|it| it.starts_with('/'));
        self.vendored = named_paths.map(PathBuf::from).collect();

        let fetch_home = cargo_home(site.secret_directory()?, &cache, &config)?;
        fs_err::write(
            fetch_home.join("credentials.toml"),
            user_file("credentials").unwrap_or_default(),
        )?;
        self.home = cargo_home(site.work_directory()?, &cache, &addresses_only(&config)?)?;

        let prefixes = ["CARGO_REGISTR", "CARGO_HTTP_", "CARGO_NET_"];
        let environment = self.rust.environment();
        let environment = config
            .values()
            .flat_map(|value| strings(Some(value)))
            .fold(environment, Environment::reading_if_path)
            .inheriting(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)))
            .with("CARGO_HOME", &fetch_home)
            // Cargo asks rustc about the target, and a configured wrapper may be the tree's code.
            .with("RUSTC", self.rust.sysroot.join("bin/rustc"))
            .with("RUSTC_WRAPPER", "")
            .with("RUSTC_WORKSPACE_WRAPPER", "");
        let offline = (site.conditions.network == Network::Offline).then_some("--offline");
        let step = Step::new(
            "cargo",
            &site.path(&self.side.project.directory),
            environment,
        );
        Ok(Resolver::new(step.args(offline), cache))
    }
}

impl Installer for CargoInstaller<'_> {
    fn toolchain(&self) -> String {
        self.rust.version.clone()
    }

    fn relocker(&mut self, site: &Site) -> Result<Option<Resolver>, Halt> {
        self.fetcher(site).map(Some)
    }

    fn fetch(&mut self, site: &Site) -> Result<(), Halt> {
        let Resolver { step, cache, .. } = self.fetcher(site)?;
        // Cargo's own lock lives in its home, which each run has to itself.
        let lock = fs_err::File::create(cache.join("lock"))?;
        lock.lock()?;
        let output = site.fetch(step.args(["fetch", "--locked"]), &cache)?;
        if let Some(obstacle) = self.obstacle(&output) {
            return Err(obstacle.into());
        }
        let faults =
            regex!("--locked was passed|failed to (parse|select a version|load manifest)|checksum");
        site.fetched(output, faults).map(drop)
    }

    /// `--locked` has confirmed the versions: Cargo refuses to build with any others.
    fn install(&mut self, site: &Site) -> Result<(), Halt> {
        let granted = site.conditions.downloads;
        if granted
            .iter()
            .any(|package| package.ecosystem == Ecosystem::Cargo)
        {
            // Build scripts cannot be run one by one, so the whole build gets the network.
            let directory = site.path(&self.side.project.directory);
            let build = Step::new("cargo", &directory, self.environment(site)?).args([
                "test",
                "--workspace",
                "--locked",
                "--no-run",
            ]);
            site.run(build.granted_network(true))?.success()?;
        }
        Ok(())
    }

    fn environment(&self, site: &Site) -> Result<Environment, Halt> {
        let is_address =
            |name: &str| name.starts_with("CARGO_REGISTRIES_") && name.ends_with("_INDEX");
        let mut environment = self.rust.environment().inheriting(is_address);
        environment.read.extend_from_slice(&self.vendored);
        Ok(environment
            .reading(site.cache("cargo")?)
            .with("CARGO_HOME", &self.home)
            .with("CARGO_NET_OFFLINE", "true")
            .with("CARGO_INCREMENTAL", "0"))
    }

    fn obstacle(&self, output: &Output) -> Option<Obstacle> {
        let too_old = regex!(
            r"(?m)^error: rustc \S+ is not supported|because it requires rustc|not stabilized in this version of Cargo"
        );
        if too_old.is_match(&output.text) {
            let reason = format!("a package needs a newer Rust than {}", self.rust.version);
            let next_step = "run `rustup update`, or hold the update if you support this version";
            return Some(Obstacle::new(reason, next_step).showing(output));
        }
        let script = regex!(r"failed to run custom build command for `([\w-]+) ");
        let package = PackageId::new(Ecosystem::Cargo, &script.captures(&output.text)?[1]);
        Obstacle::wanted_download(&package, output)
    }
}

/// A home whose downloads are the shared cache's.
fn cargo_home(home: PathBuf, cache: &Path, config: &Table) -> std::io::Result<PathBuf> {
    for part in ["registry", "git"] {
        fs_err::create_dir_all(cache.join(part))?;
        symlink(cache.join(part), home.join(part))?;
    }
    fs_err::write(home.join("config.toml"), config.to_string())?;
    Ok(home)
}

/// Cargo finds a download by its registry's address, so the checks need those, and no token.
fn addresses_only(config: &Table) -> Result<Table, Obstacle> {
    let mut config = config.clone();
    config.retain(|name, _| matches!(name, "source" | "registries"));
    let registries = config.get_mut("registries").and_then(Value::as_table_mut);
    for registry in registries
        .into_iter()
        .flatten()
        .filter_map(|(_, it)| it.as_table_mut())
    {
        registry.retain(|key, _| matches!(key, "index" | "protocol"));
    }
    if regex!(r"://[^/\s]*:[^/\s]*@").is_match(&config.to_string()) {
        return Err(Obstacle::new(
            "a registry address in your Cargo configuration holds a password, which checks would see",
            "move the credential to Cargo's credentials.toml",
        ));
    }
    Ok(config)
}

fn strings(value: Option<&Value>) -> Vec<&str> {
    match value {
        Some(Value::String(text)) => vec![text],
        Some(Value::Table(table)) => table.values().flat_map(|it| strings(Some(it))).collect(),
        _ => Vec::new(),
    }
}
