//! A head start for a run's build cache.
//!
//! Go ships no compiled standard library, and compiling it takes longer than most suites. It is
//! the toolchain's own code, so a fetch may compile it and keep the result. Each run gets a copy.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use bumpgate_host::clock;
use regex::regex;
use sha2::{Digest, Sha256};

use crate::{Environment, Site, Step};

/// `listed` names the standard packages that the project uses, one on each line.
pub(super) fn seed(
    site: &Site,
    toolchain: Environment,
    listed: &str,
    build_cache: &Path,
) -> io::Result<()> {
    let is_importable =
        |name: &&str| regex!(r"^[a-z][a-z0-9/]*$").is_match(name) && !name.contains("internal");
    let packages: BTreeSet<_> = listed.lines().filter(is_importable).collect();
    if packages.is_empty() {
        return Ok(());
    }
    let cache = site.cache("go-standard-library")?;
    let compiled = cache.join("build");
    // By day, since Go drops what it has not used for five.
    let state = format!("{} {:?} {packages:?}", clock::today(), toolchain.path);
    let (marker, state) = (cache.join("compiled"), hex::encode(Sha256::digest(state)));
    let recent = fs_err::read_to_string(&marker).unwrap_or_default();
    if !recent.contains(&state) {
        // A test of our own makes Go compile and vet them exactly as the project's tests will.
        let module = site.secret_directory()?;
        let imports: Vec<_> = packages
            .iter()
            .map(|name| format!("import _ \"{name}\""))
            .collect();
        fs_err::write(module.join("go.mod"), "module seed\n")?;
        fs_err::write(
            module.join("seed_test.go"),
            format!("package seed\n{}\n", imports.join("\n")),
        )?;
        let environment = toolchain.with("GOCACHE", &compiled).with("GOPROXY", "off");
        site.fetch(
            Step::new("go", &module, environment).args(["test", "."]),
            &cache,
        )?;
        let recent: Vec<_> = [&*state]
            .into_iter()
            .chain(recent.lines())
            .take(100)
            .collect();
        fs_err::write(marker, recent.join("\n"))?;
    }
    copy(&compiled, build_cache);
    Ok(())
}

/// What is not copied is compiled again, so a file that another run removed is no error.
fn copy(from: &Path, to: &Path) {
    for entry in std::fs::read_dir(from).into_iter().flatten().flatten() {
        let destination = to.join(entry.file_name());
        if !entry.path().is_dir() {
            let _ = std::fs::copy(entry.path(), destination);
        } else if std::fs::create_dir(&destination).is_ok() {
            copy(&entry.path(), &destination);
        }
    }
}
