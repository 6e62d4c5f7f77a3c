//! Audits two releases outside any project: by name from a registry, or as archives on disk.

use std::path::Path;

use bumpgate_audit::{AuditPolicy, Comparison, Standalone};
use bumpgate_core::{
    Ecosystem, Files, MemoryFiles, PackageId, Progress, RepoPath, Report, Subject,
};
use bumpgate_host::{Home, Network, clock};
use bumpgate_lockfiles::read_text;
use bumpgate_lockfiles::syntax::Lines;
use bumpgate_registries::{Archive, Client, Flaw, Format, Registries};
use serde::Deserialize;

const POLICY: &str = "bumpgate.toml";
/// The files of the working directory that say where releases come from.
const SETTINGS: [&str; 11] = [
    POLICY,
    ".cargo/config",
    ".cargo/config.toml",
    ".npmrc",
    "Gemfile",
    "Pipfile",
    "composer.json",
    "composer.lock",
    "pom.xml",
    "pyproject.toml",
    "uv.toml",
];

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    pub remedy: &'static str,
}

fn error(message: impl std::fmt::Display, remedy: &'static str) -> Error {
    let message = message.to_string();
    Error { message, remedy }
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub directory: &'a Path,
    pub package: &'a PackageId,
    pub old: &'a str,
    pub new: &'a str,
    /// In place of the policy's.
    pub wait_days: Option<u16>,
    pub network: Network,
}

/// The other sections are `check`'s to judge.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Policy {
    audit: AuditPolicy,
}

pub fn releases(
    request: Request<'_>,
    home: &Home,
    progress: &dyn Progress,
) -> Result<Report, Error> {
    let ecosystem = request.package.ecosystem;
    if !Registries::exist_for(ecosystem) {
        return Err(error(
            format!("{ecosystem} has no package registry"),
            "audit it in a project, with `bumpgate check`",
        ));
    }
    let read = |name| Some((name, std::fs::read(request.directory.join(name)).ok()?));
    let settings = MemoryFiles::new(SETTINGS.into_iter().filter_map(read));
    let mut policy = policy(&settings)?;
    policy.wait_days = request.wait_days.or(policy.wait_days);
    let standalone = Standalone {
        client: &Client::new(home, request.network),
        settings: &settings,
        policy: &policy,
        now: clock::now(),
        progress,
    };
    let comparison = standalone.compare(request.package, request.old, request.new);
    comparison
        .map(report)
        .map_err(|failure| error(&failure, failure.next_step()))
}

pub fn archives(old: &Path, new: &Path) -> Result<Report, Error> {
    let ((old_kind, before), (new_kind, after)) = (open(old)?, open(new)?);
    // An archive that is too unsafe to unpack has no kind, and is a finding all the same.
    let is_package = (new_kind.is_some() && !after.paths().is_empty()) || !after.defects.is_empty();
    let Some(ecosystem) = old_kind.or(new_kind).filter(|_| is_package) else {
        let remedy =
            "give an npm tarball, a wheel, a source archive, a crate, a Go module's zip or a jar";
        return Err(error(
            format!("{} is not the archive of a package", new.display()),
            remedy,
        ));
    };
    if let Some(other) = new_kind.filter(|it| *it != ecosystem) {
        return Err(error(
            format!("one archive is for {ecosystem} and the other for {other}"),
            "give two releases of one package",
        ));
    }
    if let Some(damage) = before.defects.iter().find(|it| it.flaw == Flaw::Damaged) {
        return Err(error(
            format!("cannot unpack {}: {}", old.display(), damage.detail),
            "download it again",
        ));
    }
    let name = |path: &Path| {
        path.file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    Ok(report(bumpgate_audit::compare_archives(
        ecosystem,
        (&name(old), &before),
        (&name(new), &after),
    )))
}

fn open(path: &Path) -> Result<(Option<Ecosystem>, Archive), Error> {
    let name = path.to_string_lossy();
    let unpack = |format| Archive::unpack(path, format).map_err(|it| error(it, "check the path"));
    let unknown = || {
        error(
            format!("{name} is not an archive"),
            "give a .tgz, .tar.gz, .crate, .whl, .jar or .zip, or ECOSYSTEM:NAME and two versions",
        )
    };
    let format = Format::of(&name).ok_or_else(unknown)?;
    let archive = unpack(format)?;
    let has = |file| archive.get(file).is_some();
    let ecosystem = match format {
        Format::FlatZip if name.ends_with(".whl") => Ecosystem::Pypi,
        Format::FlatZip => Ecosystem::Maven,
        Format::SourceZip if !has("PKG-INFO") && !has("setup.py") && !has("pyproject.toml") => {
            return Ok((Some(Ecosystem::Golang), unpack(Format::GoModule)?));
        }
        _ if name.ends_with(".crate") => Ecosystem::Cargo,
        _ if name.ends_with(".tgz") && has("package.json") => Ecosystem::Npm,
        _ if has("PKG-INFO") || has("setup.py") || has("pyproject.toml") => Ecosystem::Pypi,
        _ if has("package.json") => Ecosystem::Npm,
        _ if has("Cargo.toml") => Ecosystem::Cargo,
        _ => return Ok((None, archive)),
    };
    Ok((Some(ecosystem), archive))
}

fn policy(settings: &dyn Files) -> Result<AuditPolicy, Error> {
    const REMEDY: &str = "correct the file";
    let text = read_text(settings, &RepoPath::root().child(POLICY));
    let text = text
        .map_err(|problem| error(problem, REMEDY))?
        .unwrap_or_default();
    let policy = toml::from_str::<Policy>(&text).map_err(|invalid| {
        let line = Lines::new(&text).at(invalid.span().map_or(0, |it| it.start));
        error(
            format!("{POLICY}:{line}: {}", invalid.message().trim()),
            REMEDY,
        )
    });
    Ok(policy?.audit)
}

fn report(
    Comparison {
        changes,
        assessment,
    }: Comparison,
) -> Report {
    Report {
        testimony: Vec::new(),
        subject: Subject::Audit,
        changes,
        assessment,
    }
}
