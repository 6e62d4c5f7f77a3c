//! pom.xml, through Maven.
//!
//! Maven loads a POM's extensions as soon as it reads it, so a fetch never shows it the real
//! ones, only [`outline`]s. The build then takes what it needs from the download cache as from a
//! read-only mirror, and what it finds missing is fetched between attempts.

mod outline;
mod resolver;
mod runtime;
mod transitives;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use bumpgate_core::{Edit, Files, RepoPath};
use bumpgate_lockfiles::Pin;
use regex::regex;

use self::outline::Artifact;
use self::resolver::Resolver;
use self::runtime::Mvn;
pub(crate) use self::runtime::default_jdk;
pub use self::transitives::Transitives;
use crate::{
    Check, Environment, Halt, Installer, Manager, Obstacle, Output, Project, Side, Site, Tool, pins,
};

pub(crate) const TOOL: Tool = Tool {
    name: "Maven",
    formats: &["maven"],
    programs: &["mvn", "java", "javac"],
    runtime: &pins::JAVA,
    locate: || Mvn::locate().map(|mvn| (mvn.toolchain(), mvn.environment())),
};

/// Each is one more run of a check. Surefire needs up to three on a cold cache.
const MAX_LATE_FETCHES: usize = 16;

#[derive(Debug)]
pub(crate) struct Maven;

impl Manager for Maven {
    fn formats(&self) -> &'static [&'static str] {
        TOOL.formats
    }

    fn directory(&self, files: &dyn Files, lockfile: &RepoPath) -> RepoPath {
        outline::root(files, lockfile).parent()
    }

    fn installs_whole_directory(&self) -> bool {
        true
    }

    fn checks(&self, _files: &dyn Files, project: &Project) -> Vec<Check> {
        vec![Check::new(
            "test",
            "mvn --fail-at-end test",
            &project.directory,
        )]
    }

    fn settings(&self, side: &Side) -> Result<Vec<Edit>, Halt> {
        side.settings_named(&[".mvn/maven.config", ".mvn/jvm.config"])
    }

    fn installer<'a>(&self, side: Side<'a>) -> Result<Box<dyn Installer + 'a>, Halt> {
        Ok(Box::new(MavenInstaller {
            side,
            mvn: Mvn::of(&side)?,
            wrappers: PathBuf::new(),
            asked: RefCell::default(),
        }))
    }
}

struct MavenInstaller<'a> {
    side: Side<'a>,
    mvn: Mvn,
    wrappers: PathBuf,
    /// What each attempt found missing.
    asked: RefCell<Vec<BTreeSet<Artifact>>>,
}

impl MavenInstaller<'_> {
    fn resolver<'a>(&'a self, site: &'a Site) -> Result<Resolver<'a>, Halt> {
        Resolver::new(
            site,
            &self.mvn,
            self.side.files,
            self.side.tip,
            &self.side.project.directory.child("pom.xml"),
        )
    }

    /// Another declaration, such as a parent's or a profile's, can outrank the changed one.
    fn confirm(&self, trees: &str) -> Result<(), Obstacle> {
        let packages = &self.side.project.lockfile.packages;
        for name in self.side.changed {
            let named = packages
                .iter()
                .filter(|it| it.id.name == *name && it.direct);
            let locked: Vec<_> = named
                .filter(|it| matches!(it.pin, Pin::Version(_)))
                .map(|it| it.pin.as_str())
                .collect();
            let branches = regex!(r"(?m)[+\\]- ([^:\s]+:[^:\s]+):\S+:([^:\s]+):\w+(?: |$)")
                .captures_iter(trees);
            let selected: Vec<_> = branches
                .filter(|it| it[1] == *name.as_str())
                .map(|it| it[2].to_owned())
                .collect();
            if let (Some(first), Some(other)) = (locked.first(), selected.first())
                && !selected.iter().any(|it| locked.contains(&&**it))
            {
                return Err(Obstacle::not_as_locked(name.as_str(), first, Some(other)));
            }
        }
        Ok(())
    }

    /// An `mvn` whose only repository is the cache, and whose local repository dies with the run.
    fn write_wrapper(&mut self, site: &Site, cache: &Path) -> Result<(), Halt> {
        self.wrappers = site.tools_directory()?;
        let (settings, wrapper) = (
            self.wrappers.join("settings.xml"),
            self.wrappers.join("mvn"),
        );
        let url = url::Url::from_directory_path(cache).expect("the cache has an absolute path");
        let mirror = format!(
            "<mirror><id>bumpgate</id><mirrorOf>*</mirrorOf><url>{}</url></mirror>",
            outline::escape(url.as_str())
        );
        fs_err::write(
            &settings,
            format!("<settings><mirrors>{mirror}</mirrors></settings>"),
        )?;
        let script = r#"#!/bin/sh
settings="${0%/*}/settings.xml"
exec "$BUMPGATE_MVN" --batch-mode --no-transfer-progress --update-snapshots -s "$settings" -gs "$settings" "$@"
"#;
        fs_err::write(&wrapper, script)?;
        Ok(fs_err::set_permissions(
            wrapper,
            fs::Permissions::from_mode(0o755),
        )?)
    }
}

impl Installer for MavenInstaller<'_> {
    fn toolchain(&self) -> String {
        self.mvn.toolchain()
    }

    fn fetch(&mut self, site: &Site) -> Result<(), Halt> {
        let resolver = self.resolver(site)?;
        // An outline may fail where the real build does not. What that lacks is fetched later.
        let trees = resolver.run_on_outlines(&["tree", "go-offline"])?;
        self.confirm(&trees.text)?;
        let cache = resolver.cache.clone();
        self.write_wrapper(site, &cache)
    }

    fn install(&mut self, _site: &Site) -> Result<(), Halt> {
        Ok(())
    }

    fn environment(&self, site: &Site) -> Result<Environment, Halt> {
        let mut environment = self
            .mvn
            .environment_in(&site.work_area()?)
            .reading(self.resolver(site)?.cache);
        environment.path.insert(0, self.wrappers.clone());
        environment.hide.push(self.mvn.global_settings());
        Ok(environment.with("BUMPGATE_MVN", self.mvn.program()))
    }

    fn fetch_missing(&self, site: &Site, output: &Output) -> Result<bool, Halt> {
        let (missing, mut asked) = (missing(&output.text), self.asked.borrow_mut());
        if missing.is_empty() || asked.contains(&missing) || asked.len() == MAX_LATE_FETCHES {
            return Ok(false);
        }
        self.resolver(site)?.download(&missing)?;
        asked.push(missing);
        Ok(true)
    }

    fn obstacle(&self, output: &Output) -> Option<Obstacle> {
        let old_java = regex!(
            r"invalid (target|source) release|release version \d+ not supported|RequireJavaVersion failed|RequireMavenVersion failed|requires Maven version|Cannot find matching toolchain"
        );
        let unresolved = regex!(
            r"(?m)^\[(ERROR|FATAL)\].*(could not be resolved|Could not resolve dependencies|Non-resolvable|ArtifactsNotFound|No plugin found for prefix|Error resolving version)"
        );
        let obstacle = if old_java.is_match(&output.text) {
            let reason = format!("the build refuses {}", self.toolchain());
            Obstacle::new(
                reason,
                "put the Maven and the JDK that it needs on PATH and in JAVA_HOME",
            )
        } else if unresolved.is_match(&output.text) {
            let reason = "Maven still lacks an artifact after fetching what it named";
            Obstacle::new(
                reason,
                "check that the target branch's pom.xml or your settings.xml names its repository",
            )
        } else {
            return None;
        };
        Some(obstacle.showing(output))
    }
}

/// The artifacts that a failed build could not find. The tree's code may have written this text.
fn missing(output: &str) -> BTreeSet<Artifact> {
    let lists = regex!(
        r"(?:Could not find artifact|Failure to find|artifacts could not be resolved:|The POM for|\[ERROR\] \d+\)) ((?:[\w.:+-]+(?: \(\w+\))?(?:, )?)+)"
    );
    // A build that failed for another reason may still warn of what it can do without.
    let is_the_cause =
        |line: &str| regex!(r"^\[(ERROR|FATAL)\]").is_match(line) && lists.is_match(line);
    if !output.lines().any(is_the_cause) {
        return BTreeSet::new();
    }
    let lists = lists.captures_iter(output);
    lists
        .flat_map(|list| {
            list[1]
                .split([' ', ','])
                .filter_map(Artifact::parse)
                .collect::<Vec<_>>()
        })
        .collect()
}
