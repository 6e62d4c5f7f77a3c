//! Requirements files. uv resolves, and only the difference is carried into the file, which may
//! have been written by hand, by pip-compile or on another platform.

use std::collections::{BTreeMap, BTreeSet};

use bumpgate_core::{Ecosystem, Edit, PackageName, RepoPath};
use bumpgate_lockfiles::requirements::{Entry, entries};
use bumpgate_lockfiles::{Package, version};
use regex::regex;
use toml::{Table, Value};

use super::pins::{Block, blocks};
use super::{Job, uv};
use crate::Halt;
use crate::manager::text;
use crate::python::Python;

const INPUT: &str = "wanted.in";

struct Pins<'a> {
    job: &'a Job<'a>,
    /// The file itself, then those that it includes.
    files: Vec<(RepoPath, Vec<Block>)>,
    /// What it was compiled from.
    inputs: Vec<&'a RepoPath>,
}

type Resolved = BTreeMap<PackageName, Block>;

pub(super) fn lock(job: &Job) -> Result<Vec<Edit>, Halt> {
    let lockfile = job.lockfile();
    let is_input = |it: &&RepoPath| matches!(it.extension(), Some("in" | "toml"));
    let (inputs, included): (Vec<_>, Vec<_>) = lockfile.manifests.iter().partition(is_input);
    // What a compiled file's input includes is another's output, and only constrains this one.
    let included = included.into_iter().filter(|_| inputs.is_empty());
    let files = std::iter::once(&lockfile.path).chain(included).map(|path| {
        let text = text(job.files(), path).unwrap_or_default();
        (path.clone(), blocks(&text.replace("\r\n", "\n")))
    });
    let mut pins = Pins {
        job,
        files: files.collect(),
        inputs: inputs.clone(),
    };
    match pins.resolve() {
        Ok(resolved) => pins.follow(&resolved),
        // An install resolves what plain pins leave out, so they can be moved without uv.
        Err(Halt::Obstacle(_)) if !pins.is_closed() => pins.set_versions(),
        Err(halt) => return Err(halt),
    }
    let edit = |(path, blocks): (RepoPath, Vec<Block>)| {
        Edit::write(
            path,
            blocks.into_iter().map(|it| it.text).collect::<String>(),
        )
    };
    Ok(pins.files.into_iter().map(edit).collect())
}

impl Pins<'_> {
    fn all(&self) -> impl Iterator<Item = &Block> {
        self.files
            .iter()
            .flat_map(|it| &it.1)
            .filter(|it| it.pin.is_some())
    }

    fn has_hashes(&self) -> bool {
        self.all().any(|it| !it.hashes().is_empty())
    }

    /// It lists all that gets installed, so what a new release needs must be added.
    fn is_closed(&self) -> bool {
        !self.inputs.is_empty() || self.has_hashes() || self.all().any(|it| !it.via().is_empty())
    }

    fn target(&self, name: &PackageName) -> Option<&str> {
        let step = self.job.moves.iter().find(|it| it.package.name == *name)?;
        Some(&step.to)
    }

    fn set_versions(&mut self) {
        for block in self.files.iter_mut().flat_map(|it| &mut it.1) {
            let mut moves = self.job.moves.iter();
            let step = block.pin.as_ref().and_then(|(name, version)| {
                moves.find(|it| it.package.name == *name && it.starts_at(version))
            });
            if let Some(step) = step {
                block.set_version(&step.to);
            }
        }
    }

    /// Without inputs each pin is a floor, so that one which must give way moves the least.
    fn has_floors(&self) -> bool {
        let goes_down = |it: &Package| {
            let order = |to| version::compare(Ecosystem::Pypi, to, it.pin.as_str());
            self.target(&it.id.name)
                .and_then(order)
                .is_some_and(std::cmp::Ordering::is_lt)
        };
        self.inputs.is_empty() && !self.job.lockfile().packages.iter().any(goes_down)
    }

    /// The requirements and the constraints to resolve.
    fn wanted(&self) -> Result<[Vec<String>; 2], Halt> {
        let exact = self
            .job
            .moves
            .iter()
            .map(|it| format!("{}=={}", it.name(), it.to));
        let (mut wanted, mut constraints) = (Vec::new(), exact.collect::<Vec<_>>());
        for input in &self.inputs {
            if input.extension() == Some("toml") {
                wanted.extend(self.of_project(&uv::read(self.job.files(), input)));
                continue;
            }
            for entry in entries(self.job.files(), input)? {
                match entry {
                    Entry::Requirement {
                        text,
                        constraint_only: false,
                        ..
                    } => wanted.push(text),
                    Entry::Requirement { name, text, .. } if self.target(&name).is_none() => {
                        constraints.push(text);
                    }
                    _ => {}
                }
            }
        }
        let has_floors = self.has_floors();
        for block in self.all().filter(|_| self.inputs.is_empty()) {
            let floor = block.pin.as_ref().filter(|_| has_floors);
            let floor = floor.map(|it| format!(">={}", it.1.split('+').next().unwrap_or_default()));
            wanted.extend(block.requirement(&floor.unwrap_or_default()));
        }
        Ok([wanted, constraints])
    }

    /// Its dependencies, and those of its extras and groups that the file pins.
    fn of_project(&self, manifest: &Table) -> Vec<String> {
        let project = |key| manifest.get("project")?.get(key);
        let lines = |list: &Value| {
            let items = list.as_array().into_iter().flatten();
            items
                .filter_map(Value::as_str)
                .map(str::to_owned)
                .collect::<Vec<_>>()
        };
        let is_pinned = |line: &String| {
            let name = regex!(r"[\w.-]*").find(line).map_or("", |it| it.as_str());
            let name = PackageName::new(Ecosystem::Pypi, name);
            self.all().any(|it| it.name() == Some(&name))
        };
        let tables = [
            project("optional-dependencies"),
            manifest.get("dependency-groups"),
        ];
        let optional = tables.into_iter().flatten().filter_map(Value::as_table);
        let optional = optional
            .flat_map(Table::values)
            .flat_map(lines)
            .filter(is_pinned);
        project("dependencies")
            .into_iter()
            .flat_map(lines)
            .chain(optional)
            .collect()
    }

    fn resolve(&self) -> Result<Resolved, Halt> {
        let job = self.job;
        let trusted = entries(job.side.tip, &job.lockfile().path).unwrap_or_default();
        let options = trusted.into_iter().filter_map(|entry| match entry {
            Entry::Option { flag, value } => Some((flag, value)),
            _ => None,
        });
        let python = Python::new(job.site, &job.side, &options.collect::<Vec<_>>())?;
        let directory = job.site.secret_directory()?;
        let [wanted, constraints] = self.wanted()?;
        let locked = self
            .all()
            .filter_map(|it| it.requirement(&format!("=={}", it.pin.as_ref()?.1)));
        fs_err::write(directory.join(INPUT), wanted.join("\n"))?;
        fs_err::write(directory.join("constraints"), constraints.join("\n"))?;
        // uv prefers the versions that its output file already has.
        fs_err::write(
            directory.join("pins.txt"),
            locked.collect::<Vec<_>>().join("\n"),
        )?;

        let compiled_for = regex!(r"(?m)^#.*(?:with [Pp]ython |--python-version[ =])(3\.\d+)");
        let compiled_for = compiled_for.captures(&job.before);
        let mut step = python
            .uv(
                &directory,
                &[
                    "pip",
                    "compile",
                    INPUT,
                    "-c",
                    "constraints",
                    "-o",
                    "pins.txt",
                ],
            )?
            .args(["--no-header", "--quiet", "--config-file=uv.toml"])
            .args(self.has_floors().then_some("--resolution=lowest-direct"))
            .args(self.has_hashes().then_some("--generate-hashes"))
            .args(job.before.contains(" --universal").then_some("--universal"))
            .args(compiled_for.map(|it| format!("--python-version={}", &it[1])))
            .args(python.index_options());
        step.environment = step.environment.with("UV_NO_CONFIG", "0");
        uv::resolve(job, |unbuilt| {
            let described = unbuilt.iter().map(|(name, version)| {
                let needs = self.all().filter(|it| it.via().contains(name));
                uv::metadata(
                    name,
                    version,
                    needs.filter_map(|it| it.requirement("")).collect(),
                )
            });
            let described = (
                "dependency-metadata".to_owned(),
                described.collect::<Vec<_>>().into(),
            );
            fs_err::write(
                directory.join("uv.toml"),
                Table::from_iter([described]).to_string(),
            )?;
            python.fetch(job.confined(step.clone()))
        })?;
        let output = blocks(&fs_err::read_to_string(directory.join("pins.txt"))?);
        Ok(output
            .into_iter()
            .filter_map(|it| Some((it.name()?.clone(), it)))
            .collect())
    }

    fn follow(&mut self, resolved: &Resolved) {
        let (is_closed, has_via) = (self.is_closed(), self.all().any(|it| !it.via().is_empty()));
        let pinned: Vec<_> = self.all().filter_map(Block::name).cloned().collect();
        let mut changed = BTreeSet::new();
        for block in self.files.iter_mut().flat_map(|it| &mut it.1) {
            let Some((name, version)) = block.pin.clone() else {
                continue;
            };
            // Of pins that markers keep apart, the resolver saw only this platform's.
            let has_rival = pinned.iter().filter(|it| **it == name).count() > 1;
            let is_moved = self
                .job
                .moves
                .iter()
                .any(|it| it.package.name == name && it.from.as_ref() == Some(&version));
            let Some(new) = resolved.get(&name).filter(|_| !has_rival || is_moved) else {
                continue;
            };
            let to = new.pin.as_ref().map_or("", |it| &it.1);
            let is_same = version::compare(Ecosystem::Pypi, &version, to)
                .is_some_and(std::cmp::Ordering::is_eq);
            if !is_same {
                block.set_version(to);
                changed.insert(name.to_string());
            }
            if !is_same || !block.hashes().iter().any(|it| new.hashes().contains(it)) {
                block.set_hashes(&new.hashes());
            }
        }
        if is_closed {
            self.add_and_remove(resolved, changed, has_via);
        }
    }

    /// Only below a package that `changed`: any other difference may be this machine's.
    fn add_and_remove(
        &mut self,
        resolved: &Resolved,
        mut changed: BTreeSet<String>,
        has_via: bool,
    ) {
        let declared = &self.job.lockfile().declared;
        let is_declared = |name: &PackageName| declared.iter().any(|it| it.id.name == *name);
        let own_input = self
            .all()
            .flat_map(Block::via)
            .find(|it| it.starts_with("-r ") || it.ends_with(')'));
        let is_compiled = !self.inputs.is_empty();
        let is_package = |item: &String| !item.starts_with('-') && !item.ends_with(')');
        // pip-compile leaves packages such as setuptools as a comment.
        let is_left_out = |name| self.job.before.contains(&format!("\n# {name}\n"));
        let mut present: BTreeSet<_> = self.all().filter_map(Block::name).cloned().collect();
        let blocks = &mut self.files[0].1;
        loop {
            let known = changed.len();
            for (name, block) in resolved {
                let via = block.via();
                let is_needed = is_declared(name) || !via.is_disjoint(&changed);
                if is_needed && !is_left_out(name) && present.insert(name.clone()) {
                    let mut block = block.clone();
                    let input = own_input.iter().filter(|_| is_declared(name)).cloned();
                    block.set_via(&via.into_iter().filter(is_package).chain(input).collect());
                    if !has_via {
                        block.text = regex!(r"(?m)^\s+#.*\n")
                            .replace_all(&block.text, "")
                            .into_owned();
                    }
                    insert(blocks, block);
                    changed.insert(name.to_string());
                }
            }
            blocks.retain(|block| {
                let via = block.via();
                let has_let_go = |it: &String| {
                    changed.contains(it) || it.starts_with("-r ") || it.starts_with("-c ")
                };
                let is_gone = |it: &&PackageName| !resolved.contains_key(it) && !is_declared(it);
                let gone = block.name().filter(is_gone).filter(|_| {
                    is_compiled
                        && block.marker().is_empty()
                        && !via.is_empty()
                        && via.iter().all(has_let_go)
                });
                changed.extend(gone.map(ToString::to_string));
                gone.is_none()
            });
            if changed.len() == known {
                break;
            }
        }
        for block in blocks {
            let Some(new) = block.name().and_then(|it| resolved.get(it)) else {
                continue;
            };
            let (old, new) = (block.via(), new.via());
            let via: BTreeSet<_> = old
                .difference(&changed)
                .chain(new.intersection(&changed))
                .cloned()
                .collect();
            if via != old && !via.is_empty() {
                block.set_via(&via);
            }
        }
    }
}

/// Before the first pin that sorts after it, else after the last.
fn insert(blocks: &mut Vec<Block>, block: Block) {
    let later = blocks.iter().position(|it| it.name() > block.name());
    let last = blocks.iter().rposition(|it| it.pin.is_some());
    let at = later.unwrap_or(last.map_or(blocks.len(), |it| it + 1));
    if let Some(previous) = blocks[..at]
        .last_mut()
        .filter(|it| !it.text.ends_with('\n'))
    {
        previous.text.push('\n');
    }
    blocks.insert(at, block);
}
