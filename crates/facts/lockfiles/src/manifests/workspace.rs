use bumpgate_core::{Files, RepoPath};
use globset::{GlobBuilder, GlobMatcher};

/// The files called `manifest` in the directories that `patterns` match, relative to `root`.
///
/// A pattern that starts with `!` excludes. The manifest of `root` itself is never listed.
pub fn workspace_members(
    files: &dyn Files,
    root: &RepoPath,
    patterns: impl IntoIterator<Item = impl AsRef<str>>,
    manifest: &str,
) -> Vec<RepoPath> {
    let (mut included, mut excluded) = (Vec::new(), Vec::new());
    for pattern in patterns {
        match pattern.as_ref().strip_prefix('!') {
            Some(pattern) => excluded.extend(Pattern::new(root, pattern, manifest)),
            None => included.extend(Pattern::new(root, pattern.as_ref(), manifest)),
        }
    }
    if included.is_empty() {
        return Vec::new();
    }
    let is_member = |path: &&RepoPath| {
        path.file_name() == manifest
            && path.parent() != *root
            && included.iter().any(|pattern| pattern.matches(path))
            && !excluded.iter().any(|pattern| pattern.matches(path))
    };
    files.paths().iter().filter(is_member).cloned().collect()
}

enum Pattern {
    Exact(RepoPath),
    Glob(GlobMatcher),
}

impl Pattern {
    fn new(root: &RepoPath, directory: &str, manifest: &str) -> Option<Self> {
        if !directory.contains(['*', '?', '[', '{']) {
            return Some(Self::Exact(root.join(directory)?.join(manifest)?));
        }
        let root = RepoPath::new(&globset::escape(root.as_str()))?;
        let pattern = root.join(directory)?.join(manifest)?;
        let glob = GlobBuilder::new(pattern.as_str())
            .literal_separator(true)
            .build();
        Some(Self::Glob(glob.ok()?.compile_matcher()))
    }

    fn matches(&self, path: &RepoPath) -> bool {
        match self {
            Self::Exact(exact) => exact == path,
            Self::Glob(glob) => {
                let is_installed = path.as_str().split('/').any(|part| part == "node_modules");
                !is_installed && glob.is_match(path.as_str())
            }
        }
    }
}
