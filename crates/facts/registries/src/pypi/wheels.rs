//! Which of a release's many files an installer on this machine could pick.

use std::env::consts::{ARCH, OS};

use crate::{Artifact, Client, Role};

struct Tags<'a> {
    python: &'a str,
    abi: &'a str,
    platform: &'a str,
}

impl<'a> Tags<'a> {
    fn of(file_name: &'a str) -> Option<Self> {
        let mut parts = file_name.strip_suffix(".whl")?.rsplit('-');
        let (platform, abi, python) = (parts.next()?, parts.next()?, parts.next()?);
        Some(Self {
            python,
            abi,
            platform,
        })
    }

    /// The minor version of Python 3 that it is built for, or built from.
    fn minor(&self) -> Option<u32> {
        self.python
            .split('.')
            .find_map(|it| it.strip_prefix("cp3")?.parse().ok())
    }

    fn runs_on(&self, minor: u32) -> bool {
        match self.abi {
            "none" => true,
            "abi3" => self.minor().is_some_and(|it| it <= minor),
            abi => self.minor() == Some(minor) && !abi.ends_with('t'),
        }
    }
}

pub(super) fn role(file_name: &str) -> Role {
    let is_ours = |platform: &str| match OS {
        "macos" => {
            platform.starts_with("macosx")
                && [&ARCH.replace("aarch64", "arm64"), "universal2"]
                    .iter()
                    .any(|it| platform.ends_with(it))
        }
        _ => platform.trim_start_matches("many").starts_with(OS) && platform.ends_with(ARCH),
    };
    match Tags::of(file_name) {
        Some(tags) if tags.platform.split('.').any(|it| it == "any") => Role::Portable,
        Some(tags) if tags.platform.split('.').any(is_ours) => Role::ThisPlatform,
        _ => Role::OtherPlatform,
    }
}

/// The source, every portable wheel, and every wheel for this platform and its Python.
pub(super) fn select<'a>(client: &Client, mut artifacts: Vec<&'a Artifact>) -> Vec<&'a Artifact> {
    artifacts.retain(|it| it.format.is_some());
    let tags = |artifact: &'a Artifact| {
        Tags::of(&artifact.file_name).filter(|_| artifact.role == Role::ThisPlatform)
    };
    let native: Vec<_> = artifacts.iter().copied().filter_map(tags).collect();
    let installed = || {
        let ask = || {
            client.ask(
                "python3",
                &["-IS", "-c", "import sys; print(sys.version_info[1])"],
            )
        };
        client.once("python", ask)?.parse().ok()
    };
    let minor = (native.len() > 1)
        .then(installed)
        .flatten()
        .filter(|&minor| native.iter().any(|it| it.runs_on(minor)));
    let minor = minor
        .or_else(|| native.iter().filter_map(Tags::minor).max())
        .unwrap_or_default();
    let is_read = |artifact: &&'a Artifact| match artifact.role {
        Role::ThisPlatform => tags(artifact).is_some_and(|it| it.runs_on(minor)),
        role => role != Role::OtherPlatform,
    };
    let selected: Vec<_> = artifacts.iter().copied().filter(is_read).collect();
    if selected.is_empty() {
        artifacts.pop().into_iter().collect()
    } else {
        selected
    }
}
