//! What a repository's authors wrote about a stretch of history that [`Remote::log`] has fetched.

use bumpgate_core::RepoPath;

use super::cache::{Cache, Holding};
use super::{CommitId, Remote, RemoteError};

impl Remote {
    /// The text of each path at a commit, or `None` where it is absent. Only these are fetched.
    pub fn texts(
        &self,
        commit: &CommitId,
        paths: &[&RepoPath],
    ) -> Result<Vec<Option<String>>, RemoteError> {
        let cache = Cache::lock(self, Holding::Trees, commit)?;
        let blob = |path: &&RepoPath| {
            let id = cache
                .read(&[
                    "rev-parse",
                    "--verify",
                    &format!("{commit}:{}", path.as_str()),
                ])
                .ok()?;
            Some(String::from_utf8_lossy(id.trim_ascii()).into_owned())
        };
        let blobs: Vec<_> = paths.iter().map(blob).collect();
        let missing = blobs
            .iter()
            .flatten()
            .filter(|id| cache.read(&["cat-file", "-e", id]).is_err());
        let missing: Vec<_> = missing.map(String::as_str).collect();
        if !missing.is_empty() {
            // Told which commits we have, a server would take us to have their files.
            let fetch = [
                "-c",
                "fetch.negotiationAlgorithm=noop",
                "fetch",
                "--quiet",
                "--no-tags",
            ];
            let options = ["--no-write-fetch-head", "--filter=blob:none", "origin"];
            self.ask(Some(&cache), &[&fetch[..], &options, &missing].concat())?;
        }
        let text = |id: String| {
            Ok(String::from_utf8_lossy(&cache.read(&["cat-file", "blob", &id])?).into_owned())
        };
        blobs
            .into_iter()
            .map(|id| id.map(text).transpose())
            .collect()
    }

    /// The message of each of these tags of [`Remote::refs`]. A plain tag's is empty.
    pub fn tag_messages(&self, tags: &[&str]) -> Result<Vec<String>, RemoteError> {
        let refs = self.refs()?;
        let Some(sample) = tags.iter().find_map(|name| refs.tag(name)) else {
            return Ok(Vec::new());
        };
        let cache = Cache::lock(self, Holding::Tags, sample)?;
        let refspecs: Vec<_> = tags
            .iter()
            .map(|name| format!("+refs/tags/{name}:refs/tags/{name}"))
            .collect();
        self.fetch(&cache, &["--filter=tree:0", "--depth=1"], &refspecs)?;
        let format = "--format=%(if:equals=tag)%(objecttype)%(then)%(contents:subject)%0a%(contents:body)%(end)";
        let message = |name: &&str| {
            let message = cache.read(&[
                "for-each-ref",
                "--count=1",
                format,
                &format!("refs/tags/{name}"),
            ])?;
            Ok(String::from_utf8_lossy(&message).into_owned())
        };
        tags.iter().map(message).collect()
    }
}
