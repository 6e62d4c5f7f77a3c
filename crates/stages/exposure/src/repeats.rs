use std::collections::HashMap;

use bumpgate_core::Finding;
use bumpgate_lockfiles::Lockfile;

/// A file that includes another would repeat its findings. They stay with the included one,
/// unless they weigh more in the outer file.
pub fn drop_repeats(findings: &mut Vec<Finding>, lockfiles: &[&Lockfile]) {
    let by_path: HashMap<_, _> = lockfiles.iter().map(|it| (&it.path, *it)).collect();
    let mut includes = HashMap::<_, Vec<_>>::new();
    for outer in lockfiles {
        let inner = outer.manifests.iter().filter_map(|path| by_path.get(path));
        // Two files that include each other would lose a finding from both.
        for inner in inner.filter(|inner| !inner.manifests.contains(&outer.path)) {
            includes.entry(&outer.path).or_default().push(&inner.path);
        }
    }
    if includes.is_empty() {
        return;
    }
    let key = |finding: &Finding| {
        let package = finding
            .package
            .as_ref()
            .map(|it| (it.id.clone(), it.version.clone()));
        (package, finding.advisory.as_ref().map(|it| it.id.clone()))
    };
    let places = findings
        .iter()
        .filter_map(|it| Some((it, it.locations.first()?)));
    let effects: HashMap<_, _> = places
        .map(|(it, place)| ((place.file.clone(), key(it)), it.effect))
        .collect();
    findings.retain(|finding| {
        let inner = finding
            .locations
            .first()
            .and_then(|it| includes.get(&it.file));
        let mut inner = inner.into_iter().flatten();
        !inner.any(|&file| effects.get(&(file.clone(), key(finding))) >= Some(&finding.effect))
    });
}
