//! `Gemfile.lock`.

mod gemfile;

use bumpgate_core::{Ecosystem, Files, PackageId, RepoPath};
use foldhash::HashMap;

use super::toolchain;
use crate::syntax::Lines;
use crate::text::require_line_feeds;
use crate::{Format, Lockfile, Package, Pin, Problem, Source};

pub(crate) static FORMAT: Format = Format {
    name: "bundler",
    claims: |path| gemfile_of(path).is_some(),
    may_own: |lockfile, other| gemfile_of(lockfile).as_ref() == Some(other),
    read,
};

fn gemfile_of(lockfile: &RepoPath) -> Option<RepoPath> {
    let name = match lockfile.file_name() {
        "gems.locked" => "gems.rb",
        name => name
            .strip_suffix(".lock")
            .filter(|it| it.starts_with("Gemfile") || it.ends_with(".gemfile"))?,
    };
    lockfile.parent().join(name)
}

fn read(files: &dyn Files, path: &RepoPath, text: &str) -> Result<Lockfile, Problem> {
    require_line_feeds(path, text)?;
    let mut lockfile = Lockfile::new(&FORMAT, path);
    let mut parser = Parser::default();
    let mut last = 1;
    for (number, line) in Lines::numbered(text).filter(|it| !it.1.trim().is_empty()) {
        last = number;
        if parser
            .take(number, line.trim_end(), &mut lockfile.packages)
            .is_none()
        {
            lockfile.damaged(number, "Bundler writes no such line");
        }
    }
    let Some(requested) = parser.requested.take() else {
        return Err(Problem::damaged(
            path,
            last,
            "the file has no DEPENDENCIES section: it may be cut short",
        ));
    };
    for &(parent, name, line) in &parser.edges {
        match parser.by_name.get(name) {
            Some(children) => lockfile.packages[parent].dependencies.extend(children),
            // Bundler is running already, and does not list itself.
            None if name == "bundler" => {}
            None => lockfile.dangling(line, name),
        }
    }
    for package in &mut lockfile.packages {
        package.dependencies.sort_unstable();
        package.dependencies.dedup();
    }
    let development = gemfile::compare(files, &requested, &parser.by_name, &mut lockfile);
    let mut roots = Vec::new();
    for name in requested.keys() {
        let dev = development.contains(*name);
        for &root in parser.by_name.get(name).into_iter().flatten() {
            roots.push((root, dev));
            // What the project's own gems need, it asks for by name.
            let package = &lockfile.packages[root];
            let needed = package
                .dependencies
                .iter()
                .filter(|_| matches!(package.source, Source::Path(_)));
            roots.extend(needed.map(|&child| (child, dev)));
        }
    }
    lockfile.mark_from_roots(&roots);
    Ok(lockfile)
}

#[derive(Default)]
struct Parser<'a> {
    section: &'a str,
    remote: Option<&'a str>,
    revision: Option<&'a str>,
    /// The gem whose dependencies come next.
    parent: Option<usize>,
    /// A gem can be locked at another version for another platform.
    by_name: HashMap<&'a str, Vec<usize>>,
    /// By name and version, whatever the platform.
    releases: HashMap<(&'a str, &'a str), usize>,
    edges: Vec<(usize, &'a str, u32)>,
    /// Each name under DEPENDENCIES, with its requirement.
    requested: Option<HashMap<&'a str, &'a str>>,
}

impl<'a> Parser<'a> {
    fn take(&mut self, number: u32, line: &'a str, packages: &mut Vec<Package>) -> Option<()> {
        let text = line.trim_start_matches(' ');
        let has_specs = matches!(self.section, "GEM" | "GIT" | "PATH" | "PLUGIN SOURCE");
        match (line.len() - text.len(), self.section) {
            (0, _) => self.start_section(text)?,
            (2, _) if has_specs => match text.split_once(':')? {
                ("remote", remote) => self.remote = Some(remote.trim()),
                ("revision", revision) => self.revision = Some(revision.trim()),
                _ => {}
            },
            (4, _) if has_specs => self.add_gem(text, number, packages)?,
            (6, _) if has_specs => self.edges.push((self.parent?, split(text)?.0, number)),
            (2, "DEPENDENCIES") => {
                let (name, requirement) = split(text.trim_end_matches('!'))?;
                self.requested.as_mut()?.insert(name, requirement);
            }
            (2, "CHECKSUMS") => {
                let (gem, checksums) = text.split_at(text.find(')')? + 1);
                let (name, version) = split(gem)?;
                if let Some(index) = self
                    .releases
                    .get(&(name, without_platform(version)))
                    .copied()
                {
                    let checksums = checksums.split([' ', ',']).filter(|it| !it.is_empty());
                    packages[index]
                        .hashes
                        .extend(checksums.map(|it| it.replacen('=', ":", 1)));
                }
            }
            (_, "BUNDLED WITH") => packages.push(toolchain::package("bundler", text, number)),
            (_, "RUBY VERSION") => {
                let version = text.strip_prefix("ruby ")?.split(['p', ' ']).next()?;
                packages.push(toolchain::package("ruby", version, number));
            }
            (_, "PLATFORMS") => {}
            _ => return None,
        }
        Some(())
    }

    fn start_section(&mut self, name: &'a str) -> Option<()> {
        (self.section, self.remote, self.revision, self.parent) = (name, None, None, None);
        if name == "DEPENDENCIES" {
            self.requested.get_or_insert_default();
        }
        name.bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte == b' ')
            .then_some(())
    }

    fn add_gem(&mut self, text: &'a str, line: u32, packages: &mut Vec<Package>) -> Option<()> {
        let (name, version) = split(text).filter(|it| !it.1.is_empty())?;
        let remote = self.remote.map(str::to_owned);
        let source = match self.section {
            "GEM" => Source::Registry { url: remote },
            "GIT" => Source::Git {
                url: remote?,
                commit: self.revision.map(str::to_owned),
            },
            "PATH" => Source::Path(remote?),
            _ => Source::Url(remote.unwrap_or_default()),
        };
        let version = without_platform(version);
        let known = self.releases.get(&(name, version)).copied();
        let index = known
            .filter(|&it| packages[it].source == source)
            .unwrap_or(packages.len());
        if index == packages.len() {
            let pin = Pin::of(&source, Some(version));
            packages.push(Package::new(
                PackageId::new(Ecosystem::Gem, name),
                pin,
                source,
                line,
            ));
            self.by_name.entry(name).or_default().push(index);
            self.releases.insert((name, version), index);
        }
        self.parent = Some(index);
        Some(())
    }
}

/// Splits `name (text)`. The part in brackets is optional.
fn split(text: &str) -> Option<(&str, &str)> {
    match text.split_once(" (") {
        Some((name, rest)) => Some((name, rest.strip_suffix(')')?)),
        None => (!text.contains(' ')).then_some((text, "")),
    }
}

/// A gem's version has no hyphen, so the first one starts a platform.
fn without_platform(version: &str) -> &str {
    version.split_once('-').map_or(version, |it| it.0)
}
