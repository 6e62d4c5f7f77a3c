use bumpgate_core::{Ecosystem, PackageName};
use bumpgate_lockfiles::{Package, Source};

/// An ecosystem for which OSV publishes advisories.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Covered {
    ecosystem: Ecosystem,
    osv_name: &'static str,
}

impl Covered {
    pub const ALL: [Self; 8] = [
        Self::new(Ecosystem::Npm, "npm"),
        Self::new(Ecosystem::Pypi, "PyPI"),
        Self::new(Ecosystem::Cargo, "crates.io"),
        Self::new(Ecosystem::Golang, "Go"),
        Self::new(Ecosystem::Maven, "Maven"),
        Self::new(Ecosystem::Gem, "RubyGems"),
        Self::new(Ecosystem::Composer, "Packagist"),
        Self::new(Ecosystem::Github, "GitHub Actions"),
    ];

    const fn new(ecosystem: Ecosystem, osv_name: &'static str) -> Self {
        Self {
            ecosystem,
            osv_name,
        }
    }

    pub fn of(ecosystem: Ecosystem) -> Option<Self> {
        Self::ALL.into_iter().find(|it| it.ecosystem == ecosystem)
    }

    /// OSV may add a repository after a colon, as in `Maven:https://repo.example/`.
    pub fn from_osv_name(name: &str) -> Option<Self> {
        let name = name.split(':').next()?;
        Self::ALL.into_iter().find(|it| it.osv_name == name)
    }

    pub fn ecosystem(self) -> Ecosystem {
        self.ecosystem
    }

    pub fn osv_name(self) -> &'static str {
        self.osv_name
    }

    /// The name under which a package's records are filed. An action is its repository.
    pub(crate) fn key(self, name: &PackageName) -> &str {
        let name = name.as_str();
        match name.match_indices('/').nth(1) {
            Some((end, _)) if self.ecosystem == Ecosystem::Github => &name[..end],
            _ => name,
        }
    }
}

/// Whether it is the published package of its name, and not a local, git or downloaded namesake.
/// An action is published in git.
pub fn is_published(package: &Package) -> bool {
    match package.source {
        Source::Registry { .. } => true,
        Source::Git { .. } => package.id.ecosystem == Ecosystem::Github,
        Source::Url(_) | Source::Path(_) => false,
    }
}

/// Whether the advisories filed under its name are about this package.
pub fn is_covered(package: &Package) -> bool {
    is_published(package) && Covered::of(package.id.ecosystem).is_some()
}
