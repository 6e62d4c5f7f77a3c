//! Lines such as `Key: value` in commit messages. They are claims.

use super::{CommitId, GitError, Repository, fields, run};

impl Repository {
    /// Each value of `key` in the commits that `heads` have and `base` lacks, newest first. It
    /// counts anywhere below the subject, since a squash indents it and moves it up.
    pub fn trailers(
        &self,
        key: &'static str,
        base: Option<&CommitId>,
        heads: &[&CommitId],
    ) -> Result<Vec<(CommitId, String)>, GitError> {
        let start = format!("{key}:");
        let mut log = self.git();
        log.args(["log", "-z", "--no-show-signature", "--format=%H%n%B"]);
        log.args(["--fixed-strings", "--grep", &start]);
        log.args(heads.iter().map(|it| it.as_str()));
        let output = run(log.args(base.map(|it| format!("^{it}"))).arg("--"))?;
        let mut found = Vec::new();
        for record in fields(&output) {
            let mut lines = record.lines();
            if let Some(commit) = lines.next().and_then(CommitId::parse) {
                let values = lines
                    .skip(1)
                    .filter_map(|it| it.trim().strip_prefix(&start));
                found.extend(values.map(|it| (commit.clone(), it.trim().to_owned())));
            }
        }
        Ok(found)
    }
}
