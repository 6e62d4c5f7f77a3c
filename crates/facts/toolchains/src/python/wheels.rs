//! Installs wheels with uv or pip, and never lets either build anything.

use std::path::{Path, PathBuf};

use bumpgate_host::{Network, program};
use bumpgate_registries::pypi::Indexes;
use regex::regex;

use super::Interpreter;
use crate::{Environment, Halt, Obstacle, Output, Site, Step};

/// Settings that only say how to connect.
const CONNECTION_SETTINGS: [&str; 7] = [
    "PIP_CERT",
    "PIP_CLIENT_CERT",
    "PIP_DEFAULT_TIMEOUT",
    "SSL_CLIENT_CERT",
    "UV_HTTP_TIMEOUT",
    "UV_NATIVE_TLS",
    "UV_SYSTEM_CERTS",
];

pub(super) struct Wheels {
    pub(super) python: Interpreter,
    /// The program and its version.
    uv: Option<(PathBuf, String)>,
    pub(super) indexes: Indexes,
}

impl Wheels {
    pub(super) fn new(python: Interpreter, indexes: Indexes) -> Self {
        let uv = program::find("uv").and_then(|found| {
            // A version manager's shim would not work in the sandbox; uv tells its children where it is.
            let mut uv = program::command(found);
            uv.args([
                "run",
                "--no-project",
                "--no-config",
                "--no-cache",
                "--offline",
                "--python",
            ]);
            uv.arg(&python.program)
                .args(["sh", "-c", r#"echo "$UV"; "$UV" -V"#]);
            let answer = program::answer(&mut uv).ok()?;
            let (program, version) = answer.split_once('\n')?;
            Some((
                PathBuf::from(program),
                version.split(" (").next()?.to_owned(),
            ))
        });
        Self {
            python,
            uv,
            indexes,
        }
    }

    pub(super) fn toolchain(&self) -> String {
        let installer = self.uv.as_ref().map_or("pip", |(_, version)| version);
        format!("python {}, {installer}", self.python.version)
    }

    pub(super) fn uv(&self) -> Result<&Path, Obstacle> {
        let missing =
            || Obstacle::missing_tool("uv", "install it, for example with `pipx install uv`");
        Ok(&self.uv.as_ref().ok_or_else(missing)?.0)
    }

    pub(super) fn environment(&self) -> Environment {
        let mut environment = self.python.environment();
        if let Ok(uv) = self.uv() {
            environment.path.extend(uv.parent().map(Path::to_owned));
            environment.read.push(uv.to_owned());
        }
        environment
            .with("UV_NO_CONFIG", "1")
            .with("UV_LINK_MODE", "copy")
            .with("UV_PYTHON_DOWNLOADS", "never")
            .with("PIP_CONFIG_FILE", "/dev/null")
            .with("PIP_DISABLE_PIP_VERSION_CHECK", "1")
    }

    /// Credentials travel only in a netrc file, which binds each to its host. uv's own variables
    /// bind one to an index's name, and an update could give that name another address.
    pub(super) fn fetch(&self, site: &Site, mut step: Step) -> Result<Output, Halt> {
        let cache = site.cache("python")?;
        let netrc = site.secret_directory()?.join("netrc");
        fs_err::write(&netrc, self.indexes.netrc())?;
        let mut environment = self
            .environment()
            .inheriting(|name| CONNECTION_SETTINGS.contains(&name))
            .with("NETRC", netrc)
            .with("UV_CACHE_DIR", cache.join("uv"))
            .with("PIP_CACHE_DIR", cache.join("pip"));
        if site.conditions.network == Network::Offline {
            environment = environment.with("UV_OFFLINE", "1").with("PIP_RETRIES", "0");
        }
        let urls = self
            .indexes
            .default
            .iter()
            .chain(&self.indexes.extra)
            .map(url::Url::as_str);
        let places = urls.chain(self.indexes.find_links.iter().map(String::as_str));
        step.environment
            .extend(places.fold(environment, Environment::reading_if_path));
        Ok(site.fetch(step, &cache)?)
    }

    pub(super) fn fetched(site: &Site, output: Output) -> Result<Output, Halt> {
        let faults = regex!(
            r"(?i)hash mismatch|do not match the hashes|ResolutionImpossible|Because \S+ depends on|failed to parse"
        );
        site.fetched(output, faults)
    }

    pub(super) fn create_venv(&self, site: &Site, venv: &Path) -> Result<(), Halt> {
        let create = Step::new(&self.python.program, venv, Environment::default());
        let output = self.fetch(
            site,
            create
                .args(["-I", "-m", "venv", "--without-pip"])
                .args([venv]),
        )?;
        if output.exit.is_success() {
            return Ok(());
        }
        let remedy = "install Python's venv module, such as Debian's python3-venv";
        Err(Obstacle::missing_tool("venv", remedy)
            .showing(&output)
            .into())
    }

    /// `pip install`, for the environment of `python`.
    pub(super) fn install(&self, python: &Path, directory: &Path) -> Step {
        let step = match self.uv() {
            Ok(uv) => Step::new(uv, directory, self.environment())
                .args(["pip", "install", "--python"])
                .args([python]),
            Err(_) => Step::new(&self.python.program, directory, self.environment())
                .args(["-I", "-m", "pip", "--python"])
                .args([python])
                .args(["install", "--no-compile"]),
        };
        step.args(["--only-binary", ":all:"])
    }

    /// Where uv and pip are to look for packages.
    pub(super) fn index_options(&self) -> Vec<String> {
        let indexes = &self.indexes;
        let default = indexes
            .default
            .iter()
            .map(|url| format!("--index-url={url}"));
        let extra = indexes
            .extra
            .iter()
            .map(|url| format!("--extra-index-url={url}"));
        let places = indexes
            .find_links
            .iter()
            .filter(|it| !it.starts_with('/') || Path::new(it).exists());
        default
            .chain(extra)
            .chain(places.map(|it| format!("--find-links={it}")))
            .chain(indexes.no_index.then(|| "--no-index".to_owned()))
            .collect()
    }

    /// Installs the requirements from the configured indexes. The environment of `python` must
    /// hold no package yet, since an installer starts it, and that runs packages' `.pth` files.
    pub(super) fn fetch_requirements(
        &self,
        site: &Site,
        python: &Path,
        lists: &Lists,
        options: &[&Path],
    ) -> Result<Output, Halt> {
        let directory = site.secret_directory()?;
        fs_err::write(
            directory.join("requirements.txt"),
            lists.requirements.join("\n"),
        )?;
        fs_err::write(
            directory.join("constraints.txt"),
            lists.constraints.join("\n"),
        )?;
        let step = self
            .install(python, &directory)
            .args(["-r", "requirements.txt", "-c", "constraints.txt"])
            .args(options)
            .args(self.index_options())
            .args(
                self.indexes
                    .insecure_hosts
                    .iter()
                    .map(|host| format!("--trusted-host={host}")),
            );
        // Old commits were written for the releases of their day. An index may serve no dates.
        let is_resolved = self.uv().is_ok() && !options.contains(&Path::new("--no-deps"));
        if let Some(moment) = site.as_of.filter(|_| is_resolved) {
            let output = self.fetch(
                site,
                step.clone().args([format!("--exclude-newer={moment}")]),
            )?;
            if output.exit.is_success() {
                return Ok(output);
            }
        }
        let output = self.fetch(site, step)?;
        if output.text.contains("No module named pip")
            || output.text.contains("no such option: --python")
        {
            return Err(
                Obstacle::missing_tool("uv, or pip 22.3 or newer,", "install either").into(),
            );
        }
        Ok(output)
    }
}

/// Lines of a requirements file and of a constraints file.
#[derive(Default)]
pub(super) struct Lists {
    pub(super) requirements: Vec<String>,
    pub(super) constraints: Vec<String>,
}

impl Lists {
    /// Requirements that the tree's code chose. They may name packages, and no address or option.
    pub(super) fn by_name(requirements: Vec<String>) -> Result<Self, Obstacle> {
        let plain = regex!(r#"\A[A-Za-z0-9][\w.\[\], ()<>=!~*+-]*(;[\w .'"()<>=!~*+-]*)?\z"#);
        let is_plain = |line: &str| plain.is_match(line) && !line.contains(" -");
        match requirements.iter().find(|line| !is_plain(line)) {
            Some(other) => Err(Obstacle::new(
                format!("a build asks for `{other}`, which is not a package of the registry"),
                "publish it, or lock it as a dependency of the project",
            )),
            None => Ok(Self {
                requirements,
                constraints: Vec::new(),
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_build_may_ask_only_for_registry_packages() {
        let allowed = |line: &str| Lists::by_name(vec![line.to_owned()]).is_ok();
        assert!(allowed(
            "setuptools_scm[toml] (>=6.2,<9) ; python_version < '3.12'"
        ));
        for line in [
            "a @ https://host.example/a.whl",
            "-i https://host.example",
            "a\n-e .",
            "a --no-binary a",
        ] {
            assert!(!allowed(line), "{line}");
        }
    }
}
