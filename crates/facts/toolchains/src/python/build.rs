//! Builds wheels from source, with the network kept from every backend.

use std::path::{Path, PathBuf};

use bumpgate_core::{Ecosystem, PackageId};
use bumpgate_registries::pypi::Distribution;
use regex::regex;
use serde::Deserialize;
use serde_json::json;

use super::wheels::{Lists, Wheels};
use crate::{Halt, Obstacle, Output, Site, Step};

const FRONTEND: &str = include_str!("frontend.py");
/// A backend names what it lacks only once it runs, and may then name more.
const MAX_ROUNDS: usize = 3;

/// `[build-system]`, with what PEP 517 says of a project that has none.
#[derive(Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct BuildSystem {
    requires: Vec<String>,
    build_backend: String,
    backend_path: Vec<String>,
}

impl Default for BuildSystem {
    fn default() -> Self {
        Self {
            requires: vec!["setuptools>=40.8.0".to_owned()],
            build_backend: "setuptools.build_meta:__legacy__".to_owned(),
            backend_path: Vec::new(),
        }
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Answer {
    Lacks {
        missing: Vec<String>,
    },
    Built {
        wheel: String,
        requires: Vec<String>,
    },
}

pub(super) struct Wheel {
    /// In a directory of its own that the tree's code cannot write.
    pub(super) path: PathBuf,
    /// Its `Requires-Dist` lines.
    pub(super) requires: Vec<String>,
}

pub(super) enum Origin<'a> {
    /// A directory of the checkout.
    Local { editable: bool },
    /// A dependency, unpacked in this directory, which is all that its build can write.
    Apart(&'a Path),
}

impl Wheels {
    pub(super) fn build_archive(
        &self,
        site: &Site,
        name: &str,
        archive: &Distribution,
    ) -> Result<Wheel, Halt> {
        let downloaded =
            self.indexes
                .download(&site.registries(), &archive.url, archive.sha256.as_deref());
        let area = site.build_directory()?;
        let is_zip = Path::new(&archive.file_name)
            .extension()
            .is_some_and(|it| it == "zip");
        fs_err::copy(downloaded?, area.join("archive"))?;
        let unpack = Step::new(&self.python.program, &area, self.environment()).args([
            "-I",
            "-m",
            if is_zip { "zipfile" } else { "tarfile" },
            "-e",
            "archive",
            "source",
        ]);
        site.run_apart(unpack, &area)?.success()?;
        let top = fs_err::read_dir(area.join("source"))?
            .flatten()
            .find(|entry| entry.path().is_dir());
        let source = top.map_or_else(|| area.join("source"), |entry| entry.path());
        self.build(site, name, &source, &Origin::Apart(&area))
    }

    /// `url` is as uv.lock writes it: `https://host/repository?subdirectory=…#commit`.
    pub(super) fn build_from_git(&self, site: &Site, name: &str, url: &str) -> Result<Wheel, Halt> {
        let unusable = || {
            Obstacle::new(
                format!("the git source of {name} names no commit"),
                "regenerate the lockfile",
            )
        };
        let parts =
            regex!(r"^(\w+://[^?#]+)[^#]*?(?:subdirectory=([\w./%-]+)[^#]*)?#([0-9a-f]{40,})$");
        let parts = parts.captures(url).ok_or_else(unusable)?;
        let clone = site.tools_directory()?;
        let git = Step::new("git", &clone, self.environment());
        let fetched = self.fetch(
            site,
            git.clone()
                .args(["clone", "--quiet", "--bare", &parts[1], "."]),
        )?;
        Self::fetched(site, fetched)?;
        let area = site.build_directory()?;
        let script = r#"git clone --quiet --no-hardlinks --no-checkout "$0" source && git -C source checkout --quiet "$1""#;
        let check_out = Step::new("sh", &area, self.environment())
            .args(["-c", script])
            .args([&clone])
            .args([&parts[3]]);
        site.run_apart(check_out, &area)?.success()?;
        let subdirectory = parts
            .get(2)
            .map_or_else(String::new, |it| it.as_str().replace("%2F", "/"));
        self.build(
            site,
            name,
            &area.join("source").join(subdirectory),
            &Origin::Apart(&area),
        )
    }

    pub(super) fn build(
        &self,
        site: &Site,
        name: &str,
        source: &Path,
        origin: &Origin,
    ) -> Result<Wheel, Halt> {
        let package = PackageId::new(Ecosystem::Pypi, name);
        let granted = site.may_download(&package);
        let manifest = site
            .read(&source.join("pyproject.toml"))
            .unwrap_or_default();
        let manifest: toml::Table = toml::from_slice(&manifest).unwrap_or_default();
        let system = manifest
            .get("build-system")
            .and_then(|table| table.clone().try_into().ok());
        let BuildSystem {
            mut requires,
            build_backend,
            backend_path,
        } = system.unwrap_or_default();
        let output = match origin {
            Origin::Local { .. } => site.build_directory()?,
            Origin::Apart(area) => area.to_path_buf(),
        };
        for _ in 0..MAX_ROUNDS {
            let venv = site.tools_directory()?;
            let python = venv.join("bin/python");
            self.create_venv(site, &venv)?;
            if !requires.is_empty() {
                let lists = Lists::by_name(requires.clone())?;
                Self::fetched(site, self.fetch_requirements(site, &python, &lists, &[])?)?;
            }
            let request = json!({
                "backend": build_backend,
                "backend_path": backend_path,
                "editable": matches!(origin, Origin::Local { editable: true }),
                "provided": requires,
                "output": output,
            });
            let frontend = venv.join("frontend.py");
            fs_err::write(&frontend, FRONTEND)?;
            let mut environment = self.environment();
            environment.path.insert(0, venv.join("bin"));
            let step = Step::new(&python, source, environment)
                .args([&frontend])
                .args([request.to_string()]);
            let step = step.granted_network(granted);
            let ran = match origin {
                Origin::Local { .. } => site.run(step)?,
                Origin::Apart(area) => site.run_apart(step, area)?,
            };
            if !(ran.exit.is_success() || granted)
                && let Some(obstacle) = Obstacle::wanted_download(&package, &ran)
            {
                return Err(obstacle.into());
            }
            let ran = ran.success()?;
            let answer = site.read(&output.join("answer.json"));
            match answer.and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
                Some(Answer::Lacks { missing }) => requires.extend(missing),
                Some(Answer::Built { wheel, requires }) => {
                    return keep(site, &output, &wheel, requires, ran);
                }
                None => return Err(Halt::Failed(ran)),
            }
        }
        let reason = format!("the build of {name} keeps asking for more requirements");
        Err(Obstacle::new(reason, "list them in its [build-system] table").into())
    }
}

fn keep(
    site: &Site,
    output: &Path,
    name: &str,
    requires: Vec<String>,
    ran: Output,
) -> Result<Wheel, Halt> {
    let is_wheel_name = regex!(r"\A\w[\w.+!-]*\.whl\z").is_match(name);
    let bytes = site.read(&output.join(name)).filter(|_| is_wheel_name);
    let path = site.tools_directory()?.join(name);
    fs_err::write(&path, bytes.ok_or(Halt::Failed(ran))?)?;
    Ok(Wheel { path, requires })
}
