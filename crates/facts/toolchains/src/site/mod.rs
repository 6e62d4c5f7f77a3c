//! One side of an update, checked out, and the rules for running commands on it.

mod step;
#[cfg(test)]
mod tests;

use std::cell::{Cell, OnceCell};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs};

use bumpgate_core::{Edit, MAX_FILE_BYTES, PackageId, RepoPath};
use bumpgate_host::git::Snapshot;
use bumpgate_host::sandbox::{Access, Exit, Invocation, Sandbox, Service, is_system_path};
use bumpgate_host::{Home, Network, Scratch, open_beneath, program};
use bumpgate_registries::Client;
use regex::regex;

pub use self::step::{Output, Step};
use crate::{Environment, Halt, Obstacle};

/// How the user reaches the network at all.
const CONNECTION_VARIABLES: &[&str] = &[
    "ALL_PROXY",
    "CURL_CA_BUNDLE",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NODE_EXTRA_CA_CERTS",
    "NO_PROXY",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
];

const WRAPPERS: &str = "tools/bin";

/// What the user and the policy allow.
#[derive(Clone, Copy)]
pub struct Conditions<'a> {
    pub sandbox: &'a Sandbox,
    pub home: &'a Home,
    pub network: Network,
    /// The packages whose install scripts may use the network.
    pub downloads: &'a [PackageId],
    /// More that checks may read.
    pub read: &'a [PathBuf],
    /// The user's own checkout, which may lie in a readable place such as `/usr/src`.
    pub checkout: &'a Path,
}

pub struct Site<'a> {
    pub conditions: Conditions<'a>,
    /// What no file pins is resolved as of this moment, where the registry serves dates.
    pub as_of: Option<jiff::Timestamp>,
    /// Before `scratch`, so that it has ended when its files are removed.
    service: OnceCell<Service>,
    scratch: Scratch,
    checkout: PathBuf,
    borrowed_objects: Vec<PathBuf>,
    log: fs_err::File,
    /// The tree's code has run, so nothing that it could write may be trusted again.
    tainted: Cell<bool>,
    directories_made: Cell<usize>,
}

impl<'a> Site<'a> {
    pub fn new(
        conditions: Conditions<'a>,
        snapshot: &Snapshot,
        settings: &[Edit],
        log: &Path,
    ) -> io::Result<Self> {
        let scratch = Scratch::new()?;
        // Tests come to depend on the name of the directory that they are in.
        let name = conditions
            .checkout
            .file_name()
            .unwrap_or("project".as_ref());
        let checkout = scratch.path().join("checkout").join(name);
        let borrowed_objects = snapshot.check_out(&checkout).map_err(io::Error::other)?;
        let site = Self {
            conditions,
            as_of: None,
            service: OnceCell::new(),
            scratch,
            checkout,
            borrowed_objects,
            log: fs_err::File::create(log)?,
            tainted: Cell::new(false),
            directories_made: Cell::new(0),
        };
        settings
            .iter()
            .try_for_each(|setting| site.apply(setting))?;
        if *conditions.sandbox == Sandbox::Landlock {
            site.wrap_git()?;
        }
        Ok(site)
    }

    /// For a fetch that needs no checkout and keeps no log.
    pub(crate) fn empty(conditions: Conditions<'a>) -> io::Result<Self> {
        let scratch = Scratch::new()?;
        Ok(Self {
            conditions,
            as_of: None,
            checkout: scratch.directory("project")?,
            borrowed_objects: Vec::new(),
            log: fs_err::File::create(scratch.path().join("log"))?,
            service: OnceCell::new(),
            scratch,
            tainted: Cell::new(false),
            directories_made: Cell::new(0),
        })
    }

    /// Landlock refuses a file where bubblewrap hides it, and git stops at a refused /etc/gitconfig.
    fn wrap_git(&self) -> io::Result<()> {
        let wrapper = self.scratch.directory(WRAPPERS)?.join("git");
        let script =
            "#!/bin/sh\nGIT_CONFIG_NOSYSTEM=1 GIT_ATTR_NOSYSTEM=1 exec /usr/bin/git \"$@\"\n";
        fs_err::write(&wrapper, script)?;
        fs_err::set_permissions(wrapper, fs::Permissions::from_mode(0o755))
    }

    pub fn path(&self, path: &RepoPath) -> PathBuf {
        let mut full = self.checkout.clone();
        full.extend(Path::new(path.as_str()));
        full
    }

    /// Overwrites or removes a file of the checkout, following none of the tree's links.
    pub(crate) fn apply(&self, setting: &Edit) -> io::Result<()> {
        assert!(
            !self.tainted.get(),
            "the checkout is no longer ours to write"
        );
        let ancestors: Vec<_> = setting.path.ancestors().collect();
        for path in ancestors.iter().rev().map(|path| self.path(path)) {
            if path.is_symlink() || path.is_file() {
                fs_err::remove_file(path)?;
            }
        }
        if let Some(content) = &setting.content {
            fs_err::create_dir_all(self.path(&setting.path.parent()))?;
            fs_err::write(self.path(&setting.path), content)?;
        }
        Ok(())
    }

    /// A new directory that the tree's code can write, and a fetch only until that code runs.
    pub(crate) fn work_directory(&self) -> io::Result<PathBuf> {
        assert!(
            !self.tainted.get(),
            "the work area is no longer ours to write"
        );
        self.new_directory("work")
    }

    /// Where the tree's code has its `home` and `tmp`.
    pub(crate) fn work_area(&self) -> io::Result<PathBuf> {
        self.scratch.directory("work")
    }

    /// A new directory that a fetch writes and the tree's code can only read.
    pub(crate) fn tools_directory(&self) -> io::Result<PathBuf> {
        self.new_directory("tools")
    }

    /// A new directory that only a fetch sees, for credentials.
    pub(crate) fn secret_directory(&self) -> io::Result<PathBuf> {
        self.new_directory("fetch")
    }

    /// A new directory for one build's results, which no fetch sees.
    pub(crate) fn build_directory(&self) -> io::Result<PathBuf> {
        self.new_directory("builds")
    }

    fn new_directory(&self, area: &str) -> io::Result<PathBuf> {
        let number = self
            .directories_made
            .replace(self.directories_made.get() + 1);
        self.scratch.directory(&format!("{area}/{number}"))
    }

    /// A download cache, which lasts between runs.
    pub(crate) fn cache(&self, name: &str) -> io::Result<PathBuf> {
        self.conditions.home.directory(&format!("downloads/{name}"))
    }

    pub(crate) fn registries(&self) -> Client {
        Client::new(self.conditions.home, self.conditions.network)
    }

    pub(crate) fn may_download(&self, package: &PackageId) -> bool {
        self.conditions.downloads.contains(package)
    }

    /// Reads what the tree's code left, which may be a link or a pipe instead of a file.
    pub(crate) fn read(&self, path: &Path) -> Option<Vec<u8>> {
        let real = path.canonicalize().ok()?;
        let metadata = real.metadata().ok()?;
        let ours = real.starts_with(self.scratch.path())
            && !real.starts_with(self.scratch.path().join("fetch"));
        (ours && metadata.is_file() && metadata.len() <= 8 * MAX_FILE_BYTES)
            .then(|| fs::read(real).ok())?
    }

    /// Opens a regular file that the tree's code left, following no link.
    pub fn open(&self, path: &Path) -> io::Result<fs::File> {
        open_beneath(self.scratch.path(), path)
    }

    /// Gives a step this as its standard input.
    pub fn with_input(&self, mut step: Step, input: &[u8]) -> io::Result<Step> {
        let file = self.tools_directory()?.join("input");
        fs_err::write(&file, input)?;
        let file = file.to_string_lossy();
        let redirect = ["/bin/sh", "-c", r#"exec "$@" < "$0""#, &file];
        step.words.splice(..0, redirect.map(str::to_owned));
        Ok(step)
    }

    /// Runs a package manager with the network. The step must run none of the tree's code.
    pub(crate) fn fetch(&self, step: Step, cache: &Path) -> io::Result<Output> {
        self.execute(&self.as_fetch(step, cache)?)
    }

    fn as_fetch(&self, mut step: Step, cache: &Path) -> io::Result<Invocation> {
        let mut write = vec![cache.to_owned(), self.scratch.directory("tools")?];
        if !self.tainted.get() {
            write.extend([self.checkout.clone(), self.scratch.directory("work")?]);
        }
        if self.conditions.network == Network::Offline {
            step.environment = step.environment.with("GIT_ALLOW_PROTOCOL", "file");
        }
        let is_connection = |name: &str| CONNECTION_VARIABLES.contains(&&*name.to_uppercase());
        step.environment
            .extend(Environment::default().inheriting(is_connection));
        step.network = self.conditions.network != Network::Offline;
        self.invocation(step, &self.scratch.directory("fetch")?, write)
    }

    /// Runs the tree's code in the checkout.
    pub fn run(&self, step: Step) -> Result<Output, Halt> {
        Ok(self.execute(&self.in_checkout(step)?)?)
    }

    /// The same, at most once. What it leaves running stays up, on a loopback that later steps share.
    pub fn start(&self, step: Step) -> Result<Output, Halt> {
        let invocation = self.in_checkout(step)?;
        Ok(self.logged(&invocation, || {
            let (exit, bytes, service) = self.conditions.sandbox.start(invocation.clone())?;
            self.service.set(service).expect("a site has one service");
            Ok((exit, bytes))
        })?)
    }

    fn in_checkout(&self, step: Step) -> Result<Invocation, Halt> {
        self.tainted.set(true);
        let write = vec![self.checkout.clone(), self.scratch.directory("builds")?];
        let mut invocation = self.untrusted(step, &self.scratch.directory("work")?, write)?;
        invocation.access.loopback = self.service.get().and_then(Service::loopback);
        Ok(invocation)
    }

    /// Runs a dependency's code with a directory of its own, and no sight of the checkout.
    pub(crate) fn run_apart(&self, step: Step, directory: &Path) -> Result<Output, Halt> {
        Ok(self.execute(&self.untrusted(step, directory, Vec::new())?)?)
    }

    fn untrusted(
        &self,
        mut step: Step,
        area: &Path,
        mut write: Vec<PathBuf>,
    ) -> Result<Invocation, Halt> {
        let network = self.conditions.network;
        if step.network && network != Network::Open {
            let reason =
                format!("the policy grants a command the network, and {network} forbids it");
            return Err(Obstacle::new(reason, "run it where the network is open").into());
        }
        let read = &mut step.environment.read;
        read.push(self.scratch.directory("tools")?);
        read.extend_from_slice(self.conditions.read);
        write.append(&mut step.write);
        Ok(self.invocation(step, area, write)?)
    }

    fn invocation(
        &self,
        step: Step,
        area: &Path,
        mut write: Vec<PathBuf>,
    ) -> io::Result<Invocation> {
        let Environment {
            mut path,
            variables,
            mut read,
            mut hide,
        } = step.environment;
        path.insert(0, self.scratch.path().join(WRAPPERS));
        path.extend(
            self.conditions
                .read
                .iter()
                .filter(|dir| dir.ends_with("bin"))
                .cloned(),
        );
        path.extend(
            program::search_path()
                .into_iter()
                .filter(|dir| is_system_path(dir)),
        );
        path.extend(["/usr/bin", "/bin"].map(PathBuf::from));
        let (home, temporary) = (area.join("home"), area.join("tmp"));
        // Neither call follows a link that the tree's code may have left in their place.
        let _ = (fs::create_dir(&home), fs::create_dir(&temporary));
        let mut environment = Environment::default()
            .with("PATH", env::join_paths(path).map_err(io::Error::other)?)
            .with("HOME", home)
            .with("TMPDIR", temporary)
            .with("LANG", "C.UTF-8")
            .with("CI", "true");
        environment.variables.extend(variables);
        if write.contains(&self.checkout) {
            read.extend_from_slice(&self.borrowed_objects);
        }
        // npm keeps machine-wide credentials beside its programs.
        hide.extend(["/usr/etc/npmrc", "/usr/local/etc/npmrc"].map(PathBuf::from));
        hide.push(self.conditions.checkout.to_owned());
        hide.retain(|hidden| !read.contains(hidden));
        write.push(area.to_owned());
        Ok(Invocation {
            words: step.words,
            directory: step.directory,
            env: environment.variables,
            access: Access {
                read,
                write,
                hide,
                network: step.network,
                loopback: None,
            },
            timeout: step.timeout,
        })
    }

    fn execute(&self, invocation: &Invocation) -> io::Result<Output> {
        self.logged(invocation, || self.conditions.sandbox.run(invocation))
    }

    fn logged(
        &self,
        invocation: &Invocation,
        run: impl FnOnce() -> io::Result<(Exit, Vec<u8>)>,
    ) -> io::Result<Output> {
        let command = self.tidy(invocation.words.join(" ").as_bytes());
        writeln!(&self.log, "$ {command}")?;
        let started = Instant::now();
        let (exit, bytes) = run()?;
        let text = self.tidy(&bytes);
        let ending = match exit {
            Exit::Code(code) => format!("exit {code}"),
            Exit::TimedOut => "timed out".to_owned(),
            Exit::TooMuchOutput => "stopped for too much output".to_owned(),
        };
        writeln!(
            &self.log,
            "{text}[{ending} after {:.2?}]\n",
            started.elapsed()
        )?;
        Ok(Output { exit, text })
    }

    /// The same failure must read the same on both sides, whose directories differ.
    fn tidy(&self, bytes: &[u8]) -> String {
        let text = String::from_utf8_lossy(bytes);
        let noise = regex!(r"\x1b\[[0-9;?]*[a-zA-Z]|\r|(://)[^/\s@]+@");
        let checkout = self.checkout.to_string_lossy();
        noise
            .replace_all(&text, "$1")
            .replace(&format!("file://{checkout}/"), "")
            .replace(&format!("{checkout}/"), "")
            .replace(&*checkout, ".")
            .replace(&*self.scratch.path().to_string_lossy(), "<sandbox>")
    }

    /// A fetch's failure is the tree's only where `faults` matches, as a conflict does.
    /// Anything else may be an outage, and must not be blamed on the update.
    pub(crate) fn fetched(&self, output: Output, faults: &regex::Regex) -> Result<Output, Halt> {
        if output.exit.is_success() {
            return Ok(output);
        }
        let obstacle = if self.conditions.network == Network::Offline {
            let reason =
                "the packages are not in bumpgate's cache, and --offline forbids fetching them";
            Obstacle::new(reason, "run once without --offline")
        } else if faults.is_match(&output.text) {
            return Err(Halt::Failed(output));
        } else {
            let reason =
                "the packages could not be fetched: the registry is down, or does not serve them";
            Obstacle::new(
                reason,
                "check the registry and your credentials for it, then run again",
            )
        };
        Err(obstacle.showing(&output).into())
    }
}
