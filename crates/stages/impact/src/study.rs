use bumpgate_api::{Impact as Uses, Update};
use bumpgate_core::{Files, Status};

use crate::moves::Move;
use crate::project::Sources;
use crate::releases::{Origin, Origins, Release};
use crate::{Impact, siblings};

/// Both releases of one package, held against the project.
pub struct Study<'a> {
    /// The two APIs, and the project's files.
    pub update: Update<'a>,
    /// The broken, deprecated and unanalysed lines.
    pub uses: Uses,
    pub old_files: &'a dyn Files,
    pub new_files: &'a dyn Files,
    pub(crate) moved: &'a Move<'a>,
    pub(crate) origin: &'a Origin<'a>,
}

pub(crate) fn examine<T>(
    stage: &Impact<'_>,
    origins: &Origins<'_>,
    sources: &Sources<'_>,
    moved: &Move<'_>,
    judge: impl FnOnce(&Study<'_>) -> T,
) -> Result<T, Status> {
    let (language, package) = (moved.language, moved.new.id.name.as_str());
    let origin = &origins.of(stage, moved)?;
    let new = origin.with_declarations(moved, moved.new, Some(moved.head))?;
    let old = origin.with_declarations(moved, moved.old, moved.diff.base.as_ref())?;
    let surface = |release: &Release, files: &dyn Files| {
        language.surface(package, files).map_err(|reason| {
            let reason = format!("the API of {} cannot be read: {reason}", release.version);
            Status::gap(reason, "read the release notes against your own uses")
        })
    };
    let (old_files, new_files) = (&*old.files, &*new.files);
    let (old_surface, new_surface) =
        rayon::join(|| surface(&old, old_files), || surface(&new, new_files));
    let (root, project) = sources.project_of(moved);
    let update = Update {
        language,
        package,
        version: Some(&new.version),
        old: &old_surface?,
        new: &new_surface?,
        project: &project,
        root: &root,
    };
    let study = Study {
        update,
        uses: update.impact(),
        old_files,
        new_files,
        moved,
        origin,
    };
    let Some(reunited) = siblings::reunite(stage, &study) else {
        return Ok(judge(&study));
    };
    let update = Update {
        new: &surface(&new, &reunited)?,
        ..update
    };
    Ok(judge(&Study {
        update,
        uses: update.impact(),
        ..study
    }))
}

impl Study<'_> {
    pub fn package(&self) -> &bumpgate_core::PackageId {
        &self.moved.new.id
    }

    /// The package as a finding names it.
    pub fn subject(&self) -> bumpgate_core::PackageRef {
        self.moved.package()
    }

    pub fn old_version(&self) -> &str {
        self.moved.old.pin.as_str()
    }

    /// The head's dependency file that moved it.
    pub fn lockfile(&self) -> &bumpgate_lockfiles::Lockfile {
        self.moved.head
    }
}
