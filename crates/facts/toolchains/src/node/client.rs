//! Chooses a release of pnpm, Yarn or bun, and fetches it when the user's own does not fit.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use bumpgate_core::{Ecosystem, Files};
use bumpgate_host::{Network, program};
use bumpgate_lockfiles::range::admits;
use regex::regex;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{Node, npmrc, scripts};
use crate::{Environment, Halt, Obstacle, Side, Site, Step};

pub(super) const BERRY_PACKAGE: &str = "@yarnpkg/cli-dist";

/// The releases that can install a lockfile.
pub(super) struct Wanted {
    pub(super) command: &'static str,
    pub(super) package: &'static str,
    pub(super) fitting: &'static str,
    /// What to fetch when the project names no version, best first.
    pub(super) defaults: &'static [&'static str],
}

pub(super) struct Client {
    pub(super) command: &'static str,
    package: &'static str,
    /// A range, where the project names no version and the user has none that fits.
    pub(super) version: String,
    /// `algorithm.hex`, as `packageManager` gives it.
    hash: Option<String>,
    /// The program, and all that it must read.
    found: Option<(PathBuf, PathBuf)>,
}

impl Wanted {
    fn fits(&self, version: &str) -> bool {
        let release = version.split('-').next().unwrap_or_default();
        admits(Ecosystem::Npm, self.fitting, release) == Some(true)
    }

    /// A version and its hash. A committed Yarn release is never run: only its name is read.
    fn pin(&self, files: &dyn Files, side: &Side) -> Option<(String, Option<String>)> {
        let field = regex!(r"\A(\w+)@(\d+\.\d+\.\d+(?:-[\w.]+)?)(?:\+(\w+\.[0-9a-f]+))?\z");
        let release = regex!(r"(?m)^yarn(?:Path:|-path) .*yarn-(\d+\.\d+\.\d+)\.c?js");
        side.project.directory.ancestors().find_map(|directory| {
            let manifest =
                scripts::manifest(files, &directory.child("package.json")).unwrap_or_default();
            let declared = manifest["packageManager"]
                .as_str()
                .and_then(|it| field.captures(it));
            let declared = declared.filter(|found| found[1] == *self.command);
            let declared = declared.map(|found| {
                (
                    found[2].to_owned(),
                    found.get(3).map(|it| it.as_str().to_owned()),
                )
            });
            let declared = declared.or_else(|| {
                let version = manifest["volta"][self.command].as_str()?;
                let is_exact = regex!(r"\A\d+\.\d+\.\d+\z").is_match(version);
                is_exact.then(|| (version.to_owned(), None))
            });
            let names = [".yarnrc.yml", ".yarnrc"]
                .into_iter()
                .filter(|_| self.command == "yarn");
            let mut texts =
                names.filter_map(|name| crate::manager::text(files, &directory.child(name)));
            // Any Yarn hands over to the committed release, so that one has the last word.
            let committed = texts.find_map(|text| Some(release.captures(&text)?[1].to_owned()));
            let other = committed.filter(|it| declared.as_ref().is_none_or(|pin| pin.0 != *it));
            other.map(|version| (version, None)).or(declared)
        })
    }

    pub(super) fn choose(&self, side: &Side) -> Client {
        // It gets the registry's credentials, so the target's pin holds wherever it can.
        let pins = [side.tip, side.files].into_iter();
        let pin = pins
            .filter_map(|files| self.pin(files, side))
            .find(|pin| self.fits(&pin.0));
        let manifest = scripts::manifest(side.files, &side.project.directory.child("package.json"));
        let manifest = manifest.unwrap_or_default();
        let engine = manifest["engines"][self.command].as_str().unwrap_or("*");
        let is_allowed = |version: &str| admits(Ecosystem::Npm, engine, version) != Some(false);
        let own = self.users_own().filter(|own| match &pin {
            Some((version, _)) => own.version == *version,
            None => self.fits(&own.version) && is_allowed(&own.version),
        });
        own.unwrap_or_else(|| {
            let mut defaults = self.defaults.iter();
            let allowed = defaults.find(|major| is_allowed(&format!("{major}.999.0")));
            let exact = Some(&engine)
                .filter(|it| regex!(r"\A\d+\.\d+\.\d+\z").is_match(it) && self.fits(it));
            let default = exact.or(allowed).unwrap_or(&self.defaults[0]);
            let (version, hash) = pin.unwrap_or_else(|| ((*default).to_owned(), None));
            self.client(version, hash, None)
        })
    }

    fn client(
        &self,
        version: String,
        hash: Option<String>,
        found: Option<(PathBuf, PathBuf)>,
    ) -> Client {
        Client {
            command: self.command,
            package: self.package,
            version,
            hash,
            found,
        }
    }

    /// A shim, such as Corepack's, would want the network, and so does not count.
    fn users_own(&self) -> Option<Client> {
        let program = program::find(self.command)?.canonicalize().ok()?;
        let package = program.ancestors().skip(1).take(2).find_map(|directory| {
            let manifest: Value =
                serde_json::from_slice(&fs::read(directory.join("package.json")).ok()?).ok()?;
            let version = manifest["version"]
                .as_str()
                .filter(|_| manifest["name"] == self.package)?;
            Some((version.to_owned(), directory.to_owned()))
        });
        let (version, root) = package.or_else(|| {
            let is_itself = is_native(&program) && program.ends_with(self.command);
            let version =
                is_itself.then(|| program::answer(program::command(&program).arg("--version")));
            Some((version?.ok()?, program.clone()))
        })?;
        Some(self.client(version, None, Some((program, root))))
    }
}

fn is_native(program: &Path) -> bool {
    let mut start = [0; 2];
    File::open(program)
        .and_then(|mut file| file.read_exact(&mut start))
        .is_ok()
        && start != *b"#!"
}

impl Client {
    pub(super) fn major(&self) -> u32 {
        let digits = regex!(r"\d+").find(&self.version);
        digits.and_then(|it| it.as_str().parse().ok()).unwrap_or(0)
    }

    /// Makes it available, and returns what a command needs in order to call it by name.
    pub(super) fn provide(
        &self,
        site: &Site,
        node: &Node,
        side: &Side,
    ) -> Result<Environment, Halt> {
        let (program, root) = if let Some(found) = self.found.clone() {
            found
        } else {
            let root = self.download(site, node, side)?;
            (
                fs_err::canonicalize(root.join("node_modules/.bin").join(self.command))?,
                root,
            )
        };
        let links = site.tools_directory()?;
        symlink(&program, links.join(self.command))?;
        if self.command == "bun" {
            symlink(&program, links.join("bunx"))?;
        }
        let mut environment = Environment::default().reading(root);
        environment.path.push(links);
        Ok(environment)
    }

    fn download(&self, site: &Site, node: &Node, side: &Side) -> Result<PathBuf, Halt> {
        let release = format!("{}@{}", self.package, self.version);
        let settings = npmrc::trusted_text(side, ".npmrc");
        // Another project's registry may serve something else by this name.
        let key = Sha256::digest(format!("{release} {:?} {settings}", self.hash));
        let cache = site.cache("node-clients")?;
        let root = cache.join(format!("{}-{}", self.command, hex::encode(&key[..12])));
        if root.exists() {
            return Ok(root);
        }
        let private = site.secret_directory()?;
        fs_err::write(private.join(".npmrc"), settings)?;
        fs_err::write(private.join("package.json"), "{}")?;
        let node_step = Step::new(&node.program, &private, npmrc::environment(node, side, ""));
        let offline = (site.conditions.network == Network::Offline).then_some("--offline");
        let npm = node_step.clone().args([node.npm()?]).args(offline);
        let fetch = |step: Step| {
            let output = site.fetch(step, &cache)?;
            if output.exit.is_success() {
                return Ok(output.text);
            }
            let reason = format!("{release}, which the project needs, could not be fetched");
            let next_step = format!(
                "check your npm registry, or put that {} on PATH",
                self.command
            );
            Err(Halt::from(
                Obstacle::new(reason, next_step).showing(&output),
            ))
        };
        let packed = fetch(npm.clone().args(["pack", "--loglevel=error", &release]))?;
        let archive = format!("./{}", packed.lines().last().unwrap_or_default());
        if let Some((algorithm, expected)) = self.hash.as_ref().and_then(|it| it.split_once('.')) {
            // Corepack hashes the archive, but of Yarn 2 and later only the program.
            let content = match self.package {
                BERRY_PACKAGE => r#"tar -xzOf "$1" package/bin/yarn.js"#,
                _ => r#"cat "$1""#,
            };
            let script = format!(
                r#"{content} | "$0" -p "crypto.createHash('{algorithm}').update(fs.readFileSync(0)).digest('hex')""#
            );
            let hash = Step::new("sh", &private, node.environment()).args(["-c", &script]);
            if fetch(hash.args([&node.program]).args([&archive]))?.trim() != expected {
                let reason = format!(
                    "the registry's {release} does not have the hash that `packageManager` gives"
                );
                return Err(Obstacle::new(
                    reason,
                    "find out which of the two is wrong before you use it",
                )
                .into());
            }
        }
        // Its own install script puts the native program in place.
        let install = [
            "install",
            "--no-save",
            "--ignore-scripts=false",
            "--include=optional",
            "--engine-strict=false",
        ];
        fetch(npm.args(install).args([&archive]))?;
        // Whole or not at all, and without the settings, beside any other run.
        let publish = r#"new=$(mktemp -d "$0.XXXXXX") && mv node_modules "$new" && { mv -T "$new" "$0" || rm -r "$new"; }"#;
        fetch(
            Step::new("sh", &private, Environment::default())
                .args(["-c", publish])
                .args([&root]),
        )?;
        Ok(root)
    }
}
