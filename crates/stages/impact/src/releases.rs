//! The files of a release, from the cache that the audit fills.

use std::sync::Arc;

use bumpgate_core::{Ecosystem, Files, Memo, PackageId, ReadError, RepoPath, Status};
use bumpgate_host::git::CommitId;
use bumpgate_host::git::remote::{Address, Remote, RemoteError};
use bumpgate_lockfiles::{Lockfile, Package, Source};
use bumpgate_registries::{Client, Error, Project, Registries, Role, Update};

use crate::Impact;
use crate::moves::Move;

pub(crate) struct Release {
    pub files: Box<dyn Files + Send>,
    /// What a range resolved to, or else the pin.
    pub version: String,
}

/// Where the packages beside one that moved come from.
pub(crate) enum Origin<'a> {
    Registries(Arc<Registries<'a>>),
    Forge(Box<Remote>),
}

/// Finding a file's registries reads every package of it, so that is done once for each file.
pub(crate) struct Origins<'a> {
    client: &'a Client,
    registries: Memo<(RepoPath, Ecosystem), Result<Arc<Registries<'a>>, Status>>,
}

impl<'a> Origins<'a> {
    pub(crate) fn new(client: &'a Client) -> Self {
        let registries = Memo::default();
        Self { client, registries }
    }

    pub(crate) fn of(&self, stage: &Impact<'_>, moved: &Move<'_>) -> Result<Origin<'a>, Status> {
        let ecosystem = moved.new.id.ecosystem;
        if ecosystem == Ecosystem::Github {
            let address = match &moved.new.source {
                Source::Git { url, .. } => Address::published(url),
                _ => Address::configured(&Address::server_of_actions()).and_then(|server| {
                    let mut parts = moved.new.id.name.as_str().split('/');
                    server.repository(
                        parts.next().unwrap_or_default(),
                        parts.next().unwrap_or_default(),
                    )
                }),
            };
            let remote = Remote::new(
                address.map_err(|it| unreachable(&it))?,
                stage.home,
                stage.network,
            );
            return Ok(Origin::Forge(Box::new(remote)));
        }
        let project = Project {
            tip: stage.tip,
            lockfile: &moved.diff.path,
            base: moved.diff.base.as_ref(),
            registries: stage.registries,
        };
        let configure = || match Registries::configured(self.client, ecosystem, &project) {
            Ok(registries) => Ok(Arc::new(registries)),
            Err(error) => Err(unfetched(&error)),
        };
        let key = (moved.diff.path.clone(), ecosystem);
        self.registries.get(key, configure).map(Origin::Registries)
    }
}

impl Origin<'_> {
    pub(crate) fn release(&self, package: &Package) -> Result<Release, Status> {
        match self {
            Self::Registries(registries) => archive(registries, package),
            Self::Forge(remote) => {
                commit(remote, package.pin.as_str()).map_err(|it| unreachable(&it))
            }
        }
    }

    /// The release, with the package that declares its types if `lockfile` has one.
    pub(crate) fn with_declarations(
        &self,
        moved: &Move<'_>,
        package: &Package,
        lockfile: Option<&Lockfile>,
    ) -> Result<Release, Status> {
        let mut release = self.release(package)?;
        let name = moved
            .language
            .declarations_package(package.id.name.as_str());
        let id = name.map(|it| PackageId::new(package.id.ecosystem, &it));
        let installed = lockfile
            .iter()
            .flat_map(|it| &it.packages)
            .filter(|it| Some(&it.id) == id.as_ref());
        if let Some(types) = installed.min_by_key(|it| !it.direct) {
            let inner = self.release(types)?.files;
            let folder = RepoPath::new(types.id.name.as_str()).unwrap_or_default();
            release.files = Box::new(Nested::new(release.files, folder, inner));
        }
        Ok(release)
    }
}

fn archive(registries: &Registries<'_>, package: &Package) -> Result<Release, Status> {
    let update = Update {
        old: None,
        new: package,
    };
    let fetched = registries.fetch(&update).map_err(|it| unfetched(&it))?.new;
    let download = fetched
        .downloads
        .iter()
        .find(|it| it.role() != Role::Description);
    let download = download.ok_or_else(|| Status::not_applicable("the release holds no code"))?;
    let archive = download.unpack().map_err(|it| unfetched(&it))?;
    if !archive.is_whole() {
        let reason = format!(
            "the archive of {} cannot be read in full",
            package.pin.as_str()
        );
        return Err(Status::gap(
            reason,
            "read the release notes against your own uses",
        ));
    }
    let listed = fetched.listing.map(|it| it.release.version);
    Ok(Release {
        files: Box::new(archive),
        version: listed.unwrap_or_else(|| package.pin.as_str().to_owned()),
    })
}

fn commit(remote: &Remote, reference: &str) -> Result<Release, RemoteError> {
    let (refs, pinned) = (remote.refs()?, CommitId::parse(reference));
    let commit = pinned.as_ref().map(|it| refs.peel(it));
    let commit = commit.or(refs.tag(reference)).or(refs.branch(reference));
    let files = remote
        .files(&[commit.ok_or(RemoteError::NoSuchCommit)?])?
        .pop();
    Ok(Release {
        files: Box::new(files.ok_or(RemoteError::NoSuchCommit)?),
        version: reference.to_owned(),
    })
}

fn unfetched(error: &Error) -> Status {
    Status::gap(error.to_string(), error.next_step())
}

fn unreachable(error: &RemoteError) -> Status {
    Status::gap(error.to_string(), error.remedy())
}

/// One set of files, with another in a folder of it.
struct Nested {
    outer: Box<dyn Files + Send>,
    folder: RepoPath,
    inner: Box<dyn Files + Send>,
    paths: Vec<RepoPath>,
}

impl Nested {
    fn new(outer: Box<dyn Files + Send>, folder: RepoPath, inner: Box<dyn Files + Send>) -> Self {
        let nested = inner
            .paths()
            .iter()
            .filter_map(|it| folder.join(it.as_str()));
        let mut paths: Vec<_> = outer.paths().iter().cloned().chain(nested).collect();
        paths.sort();
        Self {
            outer,
            folder,
            inner,
            paths,
        }
    }
}

impl Files for Nested {
    fn paths(&self) -> &[RepoPath] {
        &self.paths
    }

    fn read(&self, path: &RepoPath) -> Result<Option<Vec<u8>>, ReadError> {
        match path.below(&self.folder).and_then(RepoPath::new) {
            Some(inner) => self.inner.read(&inner),
            None => self.outer.read(path),
        }
    }
}
