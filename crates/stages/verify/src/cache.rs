//! Recorded runs and their logs.

use std::fmt::Debug;
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io, process};

use bumpgate_host::{Home, clock, write_whole};
use sha2::{Digest, Sha256};

use crate::record::Run;

const KEPT_FOR: Duration = Duration::from_hours(30 * 24);
const DIRECTORY: &str = "runs";

/// Everything that a run's result depends on.
pub(crate) struct Key(String);

impl Key {
    pub(crate) fn of(inputs: &impl Debug) -> Self {
        let text = format!("{} {inputs:?}", env!("CARGO_PKG_VERSION"));
        Self(hex::encode(Sha256::digest(text)))
    }

    /// A record that cannot be read is as good as none.
    pub(crate) fn load(&self, home: &Home) -> Option<Run> {
        let bytes = fs::read(home.path().join(DIRECTORY).join(self.file())).ok()?;
        let run: Run = serde_json::from_slice(&bytes).ok()?;
        run.log.exists().then_some(Run {
            from_cache: true,
            ..run
        })
    }

    pub(crate) fn store(&self, home: &Home, run: &Run) -> io::Result<()> {
        let path = home.directory(DIRECTORY)?.join(self.file());
        write_whole(&path, &[&serde_json::to_vec(run)?])
    }

    /// Names a new log, and clears out the old ones with their records.
    pub(crate) fn new_log(&self, home: &Home, side: &str) -> io::Result<PathBuf> {
        let directory = home.directory(DIRECTORY)?;
        for entry in fs::read_dir(&directory)?.flatten() {
            let age = entry
                .metadata()
                .and_then(|it| it.modified())
                .ok()
                .and_then(|it| it.elapsed().ok());
            if age.is_some_and(|age| age > KEPT_FOR) {
                let _ = fs::remove_file(entry.path());
            }
        }
        let time = clock::now().strftime("%Y%m%d-%H%M%S%.6f");
        Ok(directory.join(format!(
            "{time}-{side}-{}-{}.log",
            &self.0[..6],
            process::id()
        )))
    }

    fn file(&self) -> String {
        format!("{}.json", self.0)
    }
}
