//! Gradle's lockfiles: one line for each module, with the configurations that resolve it.

use bumpgate_core::{Ecosystem, Files, PackageId, RepoPath};

use crate::syntax::Lines;
use crate::text::require_line_feeds;
use crate::{Format, Lockfile, Package, Pin, Problem, Source};

pub(crate) static FORMAT: Format = Format {
    name: "gradle-lockfile",
    claims: |path| {
        path.extension() == Some("lockfile")
            && (path.file_name().ends_with("gradle.lockfile")
                || path.parent().file_name() == "dependency-locks")
    },
    may_own: |_, _| false,
    read,
};

const HEADER: &str = "# This is a Gradle generated file";

/// The configurations of Gradle itself and of its bundled analysis plugins.
const TOOLS: [&str; 7] = [
    "annotationProcessor",
    "checkstyle",
    "classpath",
    "codenarc",
    "jacocoAgent",
    "jacocoAnt",
    "pmd",
];

fn read(_: &dyn Files, path: &RepoPath, text: &str) -> Result<Lockfile, Problem> {
    require_line_feeds(path, text)?;
    if text.trim().is_empty() {
        return Err(Problem::damaged(path, 1, "the file is empty"));
    }
    let mut lockfile = Lockfile::new(&FORMAT, path);
    // Before Gradle 7 each configuration had a file of its own, named after it.
    let own_configuration = path.file_name().trim_end_matches(".lockfile");
    let mut is_whole = !text.starts_with(HEADER) || !own_configuration.ends_with("gradle");
    let mut last = 1;
    for (number, line) in Lines::numbered(text) {
        let line = line.trim();
        last = number;
        match line.split_once('=').unwrap_or((line, own_configuration)) {
            ("empty", _) => is_whole = true,
            _ if line.is_empty() || line.starts_with('#') => {}
            (module, configurations) => {
                _ = lockfile.add(number, package(module, configurations, number));
            }
        }
    }
    if !is_whole {
        lockfile.damaged(
            last,
            "the closing `empty=` line is missing: the file may be cut short",
        );
    }
    Ok(lockfile)
}

fn package(module: &str, configurations: &str, line: u32) -> Result<Package, String> {
    let is_whole = module.split(':').count() == 3 && !module.split(':').any(str::is_empty);
    let parts = module
        .rsplit_once(':')
        .filter(|_| is_whole && !module.contains(' '));
    let (name, version) =
        parts.ok_or_else(|| format!("`{module}` is not GROUP:ARTIFACT:VERSION"))?;
    let id = PackageId::new(Ecosystem::Maven, name);
    let mut package = Package::new(
        id,
        Pin::Version(version.to_owned()),
        Source::Registry { url: None },
        line,
    );
    package.dev = configurations
        .split(',')
        .all(|it| it.starts_with("test") || it.contains("Test") || TOOLS.contains(&it));
    Ok(package)
}
