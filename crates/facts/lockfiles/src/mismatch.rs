//! Whether a lockfile is in step with its manifests.

use bumpgate_core::{Ecosystem, Location, PackageId, RepoPath};

use crate::range::{admits, npm_alias};
use crate::{Declared, Lockfile, Mismatch, Pin, Resolution};

impl Lockfile {
    /// Every way in which this file fails to lock what its manifests ask for.
    pub fn out_of_step(&self) -> Vec<Mismatch> {
        let unmet = self.declared.iter().filter_map(|it| self.unmet(it));
        unmet.chain(self.mismatches.iter().cloned()).collect()
    }

    /// Of several packages of the wanted name, the one that satisfies the range, else the first.
    pub(crate) fn best_match(
        &self,
        candidates: impl IntoIterator<Item = usize>,
        range: &str,
    ) -> Option<usize> {
        let candidates: Vec<_> = candidates.into_iter().collect();
        let satisfies = |&index: &usize| {
            let package = &self.packages[index];
            admits(package.id.ecosystem, range, package.pin.as_str()) == Some(true)
        };
        match candidates[..] {
            [] => None,
            [only] => Some(only),
            [first, ..] => Some(candidates.into_iter().find(satisfies).unwrap_or(first)),
        }
    }

    fn unmet(&self, declared: &Declared) -> Option<Mismatch> {
        let Declared { id, range, .. } = declared;
        let locked = match declared.resolution {
            Resolution::Trusted(_) | Resolution::Elsewhere => return None,
            Resolution::Missing => "does not lock it".to_owned(),
            Resolution::Locked(index) => {
                let package = &self.packages[index];
                let Pin::Version(version) = &package.pin else {
                    return None;
                };
                let alias = npm_alias(range).map(|(name, _)| name);
                let is_other = id.ecosystem == Ecosystem::Npm
                    && package.id.name.as_str() != alias.unwrap_or(id.name.as_str());
                match admits(id.ecosystem, range, version)? {
                    _ if is_other => format!("locks {} {version} in its place", package.id.name),
                    false => format!("locks {version}"),
                    true => return None,
                }
            }
        };
        let wanted = format!("{} {range}", id.name);
        Some(Mismatch {
            package: Some(id.clone()),
            location: declared.location.clone(),
            reason: format!(
                "{} asks for {}, but {} {locked}",
                declared.location.file,
                wanted.trim_end(),
                self.path
            ),
        })
    }

    /// Records that this file still holds a dependency which `manifest` no longer asks for.
    pub(crate) fn note_leftover(&mut self, id: PackageId, manifest: &RepoPath, line: u32) {
        let (path, name) = (&self.path, &id.name);
        self.mismatches.push(Mismatch {
            reason: format!("{path} locks {name} for {manifest}, which does not ask for it"),
            location: Location::new(path.clone(), line),
            package: Some(id),
        });
    }
}
