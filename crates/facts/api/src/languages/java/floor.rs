//! The oldest Java that runs a jar, or that a project compiles for.

use bumpgate_core::{Files, RepoPath};

use super::jar::is_class;
use crate::{Floor, Place};

/// Class files of Java 5 have version 49, and each release adds one.
const VERSION_OFFSET: u16 = 44;
const SAMPLES: usize = 15;

/// Each build file, and what comes before the version in it, the most binding first.
const SETTINGS: [(&str, &[&str]); 3] = [
    (
        "pom.xml",
        &[
            "<maven.compiler.release>",
            "<release>",
            "<maven.compiler.target>",
            "<target>",
            "<java.version>",
        ],
    ),
    ("build.gradle", GRADLE),
    ("build.gradle.kts", GRADLE),
];
const GRADLE: &[&str] = &[
    "options.release",
    "targetCompatibility",
    "sourceCompatibility",
    "JavaLanguageVersion.of",
];

pub(super) fn read(files: &dyn Files, directory: &RepoPath) -> Option<Floor> {
    let (release, place) = declared(files, directory).or_else(|| compiled(files))?;
    Some(Floor {
        runtime: "java",
        version: [release, 0, 0],
        text: release.to_string(),
        place,
    })
}

fn declared(files: &dyn Files, directory: &RepoPath) -> Option<(u64, Place)> {
    SETTINGS.into_iter().find_map(|(name, keys)| {
        let file = directory.child(name);
        let bytes = files.read(&file).ok()??;
        let text = String::from_utf8_lossy(&bytes);
        keys.iter().find_map(|key| {
            (1..).zip(text.lines()).find_map(|(line, text)| {
                let value = text.trim_start().split_once(key)?.1;
                let release = match Floor::first_version(&value.replace('_', "."))? {
                    _ if value.contains('$') => return None,
                    [1, release, _] | [release, ..] => release,
                };
                let (file, line) = (file.clone(), Some(line));
                Some((release, Place { file, line }))
            })
        })
    })
}

/// The median of a sample, since a jar may hold a few classes that only newer runtimes load.
fn compiled(jar: &dyn Files) -> Option<(u64, Place)> {
    let classes: Vec<_> = jar.paths().iter().filter(|it| is_class(it)).collect();
    let sample = classes
        .iter()
        .step_by(classes.len().div_ceil(SAMPLES).max(1));
    let mut versions: Vec<_> = sample
        .filter_map(|&file| {
            let bytes = jar.read(file).ok()??;
            let major = u16::from_be_bytes(*bytes.get(6..)?.first_chunk()?);
            Some((major.checked_sub(VERSION_OFFSET)?, file))
        })
        .collect();
    versions.sort_unstable();
    let &(release, file) = versions.get(versions.len() / 2)?;
    let (file, line) = (file.clone(), None);
    Some((release.into(), Place { file, line }))
}
