//! Where a package comes from, by its publisher's own metadata. A name is never a clue.

use bumpgate_check::Checked;
use bumpgate_core::{Ecosystem, PackageRef};
use bumpgate_host::git::CommitId;
use bumpgate_host::git::remote::{Address, RemoteError};
use bumpgate_lockfiles::Package;
use bumpgate_registries::{Client, Fetched, Manifest, Project, Registries, git, updates};
use serde_json::Value;

/// One end of an update.
pub(crate) struct Release {
    pub(crate) version: String,
    /// The commit that it was published from.
    pub(crate) revision: Option<CommitId>,
}

/// The repository, and the old and the new release. The error says what is lacking.
pub(crate) fn of(
    checked: &Checked,
    package: &PackageRef,
    client: &Client,
) -> Result<(Address, [Release; 2]), String> {
    let moved = checked.diff().lockfiles.iter().find_map(|diff| {
        let is_it = |new: &Package| {
            new.id == package.id && package.version.as_deref() == Some(new.pin.as_str())
        };
        let (_, update) = updates(diff)
            .into_iter()
            .find(|(_, update)| is_it(update.new))?;
        Some((diff, update, update.old?))
    });
    let (diff, update, old) = moved.ok_or("it has no earlier release in this update")?;
    if package.id.ecosystem == Ecosystem::Github {
        return of_action(old, update.new).map_err(|error| error.to_string());
    }
    let project = Project {
        tip: checked.tip(),
        lockfile: &diff.path,
        base: diff.base.as_ref(),
        registries: &checked.audit_policy().registries,
    };
    let registries = Registries::configured(client, package.id.ecosystem, &project);
    let pair = registries
        .and_then(|it| it.fetch(&update))
        .map_err(|error| error.to_string())?;
    let (old_repository, old) = describe(old, pair.old.and_then(Result::ok).as_ref());
    let (new_repository, new) = describe(update.new, Some(&pair.new));
    let repository = new_repository
        .or(old_repository)
        .and_then(|text| git::repository(&text));
    Ok((
        repository.ok_or("its publisher names no repository")?,
        [old, new],
    ))
}

/// A workflow names the repository and the refs itself.
fn of_action(old: &Package, new: &Package) -> Result<(Address, [Release; 2]), RemoteError> {
    let mut parts = new.id.name.as_str().split('/');
    let (owner, name) = (
        parts.next().unwrap_or_default(),
        parts.next().unwrap_or_default(),
    );
    let address = Address::configured(&Address::server_of_actions())?.repository(owner, name)?;
    let release = |package: &Package| Release {
        version: package.pin.as_str().to_owned(),
        revision: CommitId::parse(package.pin.as_str()),
    };
    Ok((address, [old, new].map(release)))
}

fn describe(package: &Package, fetched: Option<&Fetched>) -> (Option<String>, Release) {
    let listed = fetched
        .and_then(|it| it.listing.as_ref())
        .map(|listing| &listing.release);
    let mut repository = listed.and_then(|it| it.repository.clone());
    let mut revision = listed.and_then(|it| it.revision.clone());
    let downloads = fetched.iter().flat_map(|it| &it.downloads);
    for archive in downloads.filter_map(|download| download.unpack().ok()) {
        repository =
            repository.or_else(|| Manifest::read(package.id.ecosystem, &archive)?.repository);
        revision = revision.or_else(|| {
            let recorded: Value =
                serde_json::from_slice(archive.get(".cargo_vcs_info.json")?).ok()?;
            Some(recorded["git"]["sha1"].as_str()?.to_owned())
        });
    }
    if package.id.ecosystem == Ecosystem::Golang {
        // A module's path is the address that its publisher gave it: a host, an owner and a name.
        let parts: Vec<_> = package.id.name.as_str().split('/').take(3).collect();
        repository = repository.or_else(|| Some(format!("https://{}", parts.join("/"))));
    }
    let revision = revision.and_then(|text| CommitId::parse(&text));
    (
        repository,
        Release {
            version: package.pin.as_str().to_owned(),
            revision,
        },
    )
}
