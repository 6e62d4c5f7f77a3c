use bumpgate_core::{Ecosystem, Files, Location, PackageId, RepoPath};

use crate::syntax::{Node, json};
use crate::{Declared, Problem, Resolution, read_text};

/// What a `composer.json` says about dependencies.
#[derive(Debug, Default)]
pub(crate) struct ComposerJson {
    /// Not yet resolved. PHP itself and its extensions are left out.
    pub(crate) dependencies: Vec<Declared>,
    pub(crate) provided: Vec<PackageId>,
    /// The git repositories that it takes packages from.
    pub(crate) repositories: Vec<String>,
}

impl ComposerJson {
    pub(crate) const NAME: &str = "composer.json";

    /// `None` when there is no such file.
    pub(crate) fn read(files: &dyn Files, path: &RepoPath) -> Result<Option<Self>, Problem> {
        let Some(text) = read_text(files, path)? else {
            return Ok(None);
        };
        let root = json::parse(path, &text)?;
        let dependencies = [("require", false), ("require-dev", true)]
            .into_iter()
            .flat_map(|(key, dev)| {
                let packages = root[key].entries().filter(|it| it.0.contains('/'));
                packages.map(move |(name, node)| Declared {
                    id: PackageId::new(Ecosystem::Composer, name),
                    range: node.as_str().unwrap_or_default().to_owned(),
                    location: Location::new(path.clone(), node.line),
                    dev,
                    resolution: Resolution::Elsewhere,
                })
            });
        let listed = &root["repositories"];
        let repositories = listed.items().iter().chain(listed.entries().map(|it| it.1));
        let is_git = |it: &&Node| {
            matches!(
                it["type"].as_str(),
                Some("vcs" | "git" | "github" | "gitlab")
            )
        };
        Ok(Some(Self {
            dependencies: dependencies.collect(),
            provided: Self::provided_by(&root).collect(),
            repositories: repositories
                .filter(is_git)
                .filter_map(|it| it["url"].as_str())
                .map(str::to_owned)
                .collect(),
        }))
    }

    /// The names that a manifest, or its copy in a lockfile, stands in for.
    pub(crate) fn provided_by(manifest: &Node) -> impl Iterator<Item = PackageId> {
        let names = manifest["provide"]
            .entries()
            .chain(manifest["replace"].entries());
        names.map(|it| PackageId::new(Ecosystem::Composer, it.0))
    }
}
