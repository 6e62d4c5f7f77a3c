//! Runs Maven with the network and the user's settings, only ever on POMs that bumpgate wrote.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use bumpgate_core::{Ecosystem, Files, RepoPath};
use bumpgate_host::Network;
use bumpgate_lockfiles::range::admits;
use regex::regex;
use sha2::{Digest, Sha256};

use super::outline::{self, Artifact, Outlines, element};
use super::runtime::Mvn;
use crate::{Halt, Obstacle, Output, Site, Step};

/// The only plugin that a fetch runs.
const PLUGIN: &str = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1";
const MAX_GENERATIONS: usize = 16;

pub(super) struct Resolver<'a> {
    site: &'a Site<'a>,
    mvn: &'a Mvn,
    files: &'a dyn Files,
    root: RepoPath,
    /// The target's, as XML.
    repositories: String,
    /// A local repository, shared by the projects that name the same remote ones.
    pub(super) cache: PathBuf,
}

impl<'a> Resolver<'a> {
    pub(super) fn new(
        site: &'a Site<'a>,
        mvn: &'a Mvn,
        files: &'a dyn Files,
        tip: &dyn Files,
        root: &RepoPath,
    ) -> Result<Self, Halt> {
        let named = outline::repositories(tip, root);
        let list = |list, item| {
            element(
                list,
                &named
                    .values()
                    .map(|it| element(item, it))
                    .collect::<String>(),
            )
        };
        let repositories =
            list("repositories", "repository") + &list("pluginRepositories", "pluginRepository");
        let cache = site.cache(&format!(
            "maven/{}",
            hex::encode(&Sha256::digest(&repositories)[..12])
        ))?;
        Ok(Self {
            site,
            mvn,
            files,
            root: root.clone(),
            repositories,
            cache,
        })
    }

    /// Runs these goals of the dependency plugin on the outline of the whole build.
    pub(super) fn run_on_outlines(&self, goals: &[&str]) -> Result<Output, Halt> {
        let unusable = |reason: String| Obstacle::new(reason, "test this update in your own CI");
        for _ in 0..MAX_GENERATIONS {
            let outlines = Outlines::of(self.files, &self.root, &self.cache, &self.repositories)
                .map_err(unusable)?;
            if outlines.missing.is_empty() {
                return self.run(&outlines, &format!("tree/{}", self.root), goals);
            }
            self.download(&outlines.missing)?;
        }
        Err(unusable(format!(
            "a POM has more than {MAX_GENERATIONS} generations of parents"
        ))
        .into())
    }

    /// Downloads the artifacts with all that they depend on.
    pub(super) fn download(&self, artifacts: &BTreeSet<Artifact>) -> Result<(), Halt> {
        // A module for each, since one POM would settle on a single version of an artifact.
        let pom = |id: &str, body: &str| {
            let head = "<modelVersion>4.0.0</modelVersion><groupId>bumpgate</groupId><version>1</version><packaging>pom</packaging>";
            element(
                "project",
                &format!(
                    "{head}<artifactId>{id}</artifactId>{body}{}",
                    self.repositories
                ),
            )
        };
        let (mut wanted, mut modules) = (Outlines::default(), String::new());
        for (number, artifact) in artifacts.iter().enumerate() {
            let id = format!("wanted-{number}");
            wanted.files.insert(
                format!("{id}/pom.xml"),
                pom(&id, &element("dependencies", &artifact.dependency())),
            );
            modules += &element("module", &id);
        }
        wanted.files.insert(
            "pom.xml".to_owned(),
            pom("all", &element("modules", &modules)),
        );
        let output = self.run(&wanted, "pom.xml", &["resolve"])?;
        // A build also names optional things, which no repository has, beside those that it needs.
        let is_outage = output.text.contains("Could not transfer");
        if is_outage || !artifacts.iter().any(|it| it.path(&self.cache).exists()) {
            self.site.fetched(output, regex!(r"[^\s\S]"))?;
        }
        Ok(())
    }

    fn run(&self, outlines: &Outlines, pom: &str, goals: &[&str]) -> Result<Output, Halt> {
        let directory = self.site.secret_directory()?;
        for (path, xml) in &outlines.files {
            let path = directory.join(path);
            fs_err::create_dir_all(path.parent().unwrap_or(&directory))?;
            fs_err::write(path, xml)?;
        }
        for path in &outlines.probed {
            // It may be a POM, which is there already.
            let _ = fs::create_dir_all(directory.join(path));
        }
        // Or Maven would look for one in the directories above, such as /tmp.
        fs_err::create_dir(directory.join(".mvn"))?;
        fs_err::create_dir(directory.join("tmp"))?;
        fs_err::create_dir_all(directory.join("home/.m2"))?;
        let mut settings = fs::read_to_string(self.mvn.global_settings()).unwrap_or_default();
        for name in ["home/.m2/settings.xml", "home/.m2/settings-security.xml"] {
            let own =
                env::home_dir().and_then(|home| fs::read(home.join(&name["home/".len()..])).ok());
            if let Some(own) = own {
                settings += &String::from_utf8_lossy(&own);
                fs_err::write(directory.join(name), own)?;
            }
        }
        let environment = self.mvn.environment_in(&directory);
        let environment =
            environment.inheriting(|name| settings.contains(&format!("${{env.{name}}}")));
        let can_ignore_others = admits(Ecosystem::Npm, ">=3.9.7", &self.mvn.version) == Some(true);
        let step = Step::new(self.mvn.program(), &directory, environment)
            .args([
                "--batch-mode",
                "--no-transfer-progress",
                "--fail-at-end",
                "--update-snapshots",
                "--file",
                pom,
            ])
            .args([format!("-Dmaven.repo.local={}", self.cache.display())])
            .args(can_ignore_others.then_some("--ignore-transitive-repositories"))
            .args((self.site.conditions.network == Network::Offline).then_some("--offline"))
            .args(goals.iter().map(|goal| format!("{PLUGIN}:{goal}")));
        let output = self.site.fetch(step, &self.cache)?;
        publish_metadata(&self.cache)?;
        Ok(output)
    }
}

/// A local repository names each list of versions after its origin, and a mirror does not.
fn publish_metadata(directory: &Path) -> io::Result<()> {
    for entry in fs_err::read_dir(directory)?.flatten() {
        if entry.file_type()?.is_dir() {
            publish_metadata(&entry.path())?;
        } else if regex!(r"\Amaven-metadata-.+\.xml\z")
            .is_match(&entry.file_name().to_string_lossy())
        {
            fs_err::copy(entry.path(), directory.join("maven-metadata.xml"))?;
        }
    }
    Ok(())
}
