//! Moves a branch only from where it is expected, and its working tree with it.
//!
//! The files go first and the branch last, as in a fast-forward by git itself. A kill between
//! the two leaves the update staged on the old commit, and a journal from which to take it back.
//! So does a full disk, which may also leave a file half written.

use std::io::{self, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;

use bumpgate_core::{MAX_FILE_BYTES, RepoPath};

use super::{CommitId, GitError, Repository, fields, run};
use crate::interrupt;

/// In the git directory. It is empty unless a move is under way, and its lock keeps out a second.
const JOURNAL: &str = "bumpgate-advance";

impl Repository {
    /// The commit of a local branch, whatever tags share its name.
    pub fn branch_tip(&self, branch: &str) -> Option<CommitId> {
        let name = format!("refs/heads/{branch}");
        let listing = self.text(&["show-ref", "--verify", "--hash", &name]);
        listing.ok().map(CommitId)
    }

    /// Moves `branch` to `to` if it is still at `from`; `None` is a branch that must not exist.
    /// A working tree that has the branch checked out follows it.
    pub fn advance(
        &self,
        branch: &str,
        from: Option<&CommitId>,
        to: &CommitId,
    ) -> Result<(), GitError> {
        if self.is_being_rebased(branch) {
            return Err(GitError::InTheWay {
                directory: self.root.clone(),
                reason: format!("a rebase of {branch} is under way, and would undo the move"),
            });
        }
        let Some((checkout, from)) = self.checkout_of(branch)?.zip(from) else {
            return self.swap(branch, from, to);
        };
        interrupt::defer();
        let mut journal = self.recovered_journal()?;
        if self.branch_tip(branch).as_ref() != Some(from) {
            return Err(GitError::Moved(branch.to_owned()));
        }
        checkout.switch_files(from, to, &["--dry-run"])?;
        write!(journal, "{branch} {from} {to}")?;
        let switched = checkout.switch_files(from, to, &[]);
        let moved = switched.and_then(|()| self.swap(branch, Some(from), to));
        if moved.is_err() {
            checkout.take_back(from, to)?;
        }
        journal.set_len(0)?;
        moved
    }

    /// Deletes `branch` if it is still at `at`. One that is checked out stays.
    pub fn remove_branch(&self, branch: &str, at: &CommitId) -> Result<(), GitError> {
        if self.checkout_of(branch)?.is_none() {
            let name = format!("refs/heads/{branch}");
            self.text(&["update-ref", "-d", &name, at.as_str()])?;
        }
        Ok(())
    }

    /// The edited files of the working tree that has `branch` checked out, if one has.
    /// What a killed [`Self::advance`] left there is first taken back.
    pub fn uncommitted_on(&self, branch: &str) -> Result<Vec<RepoPath>, GitError> {
        let Some(checkout) = self.checkout_of(branch)? else {
            return Ok(Vec::new());
        };
        let _lock = self.recovered_journal()?;
        Ok(checkout.uncommitted())
    }

    fn swap(&self, branch: &str, from: Option<&CommitId>, to: &CommitId) -> Result<(), GitError> {
        let (name, old) = (format!("refs/heads/{branch}"), from.map(CommitId::as_str));
        let mut update = self.git();
        update.args(["update-ref", "-m", "bumpgate", &name, to.as_str()]);
        match run(update.arg(old.unwrap_or_default()).process_group(0)) {
            Err(_) if self.branch_tip(branch).as_ref() != from => {
                Err(GitError::Moved(branch.to_owned()))
            }
            other => other.map(drop),
        }
    }

    /// Locked and empty.
    fn recovered_journal(&self) -> Result<fs_err::File, GitError> {
        let mut options = fs_err::OpenOptions::new();
        options.read(true).write(true).create(true);
        let mut journal = options.open(self.common_dir.join(JOURNAL))?;
        journal.file().lock()?;
        let mut text = String::new();
        journal.read_to_string(&mut text)?;
        if let [branch, from, to] = text.split(' ').collect::<Vec<_>>()[..]
            && let Some((from, to)) = CommitId::parse(from).zip(CommitId::parse(to))
            && self.branch_tip(branch).as_ref() == Some(&from)
            && let Some(checkout) = self.checkout_of(branch)?
        {
            match checkout.take_back(&from, &to) {
                // The user has since edited those files, which are then theirs.
                Err(GitError::InTheWay { .. }) => {}
                other => other?,
            }
        }
        journal.set_len(0)?;
        journal.rewind()?;
        Ok(journal)
    }

    /// Undoes a switch of the files, however far it got.
    fn take_back(&self, from: &CommitId, to: &CommitId) -> Result<(), GitError> {
        // The index is written last, so it does not know of what a failed switch wrote.
        let index_is_old = ["diff-index", "--cached", "--quiet", from.as_str(), "--"];
        if self.text(&index_is_old).is_err() {
            return self.switch_files(to, from, &[]);
        }
        let (mut blobs, mut lost) = (self.blobs(), Vec::new());
        for difference in self.differences(Some(from), to)? {
            let path = self.root.join(difference.path.as_str());
            let found = match path.symlink_metadata() {
                Ok(about) if about.is_file() => Some(fs_err::read(&path)?),
                Err(error) if error.kind() == io::ErrorKind::NotFound => None,
                _ => continue,
            };
            if let Some(found) = found {
                let sides = [&difference.before, &difference.after];
                let [before, after] =
                    sides.map(|it| blobs.read(it.as_ref()?, MAX_FILE_BYTES).ok()?);
                // git has every byte of it, so nothing of the user's goes with it.
                let mut versions = before.iter().chain(&after);
                if before.as_ref() == Some(&found) || !versions.any(|it| it.starts_with(&found)) {
                    continue;
                }
                fs_err::remove_file(path)?;
            }
            lost.extend(difference.before.map(|_| difference.path));
        }
        for some in lost.chunks(500) {
            let mut restore = self.git();
            restore.args(["checkout-index", "--"]).process_group(0);
            run(restore.args(some.iter().map(RepoPath::as_str)))?;
        }
        Ok(())
    }

    /// Refuses to overwrite an edited or untracked file.
    fn switch_files(&self, from: &CommitId, to: &CommitId, flags: &[&str]) -> Result<(), GitError> {
        // `read-tree` takes a file whose time has changed for an edited one.
        let refreshed = run(self.git().args(["update-index", "-q", "--refresh"]));
        if let Err(error @ GitError::DiskFull(_)) = refreshed {
            return Err(error);
        }
        let mut switch = self.git();
        switch.args(["read-tree", "-m", "-u"]).args(flags);
        // In a group of its own, it finishes its files whatever signal ends bumpgate.
        switch.args([from.as_str(), to.as_str()]).process_group(0);
        match run(&mut switch) {
            Err(GitError::Failed { stderr, .. }) => Err(GitError::InTheWay {
                directory: self.root.clone(),
                reason: stderr.trim_start_matches("error: ").to_owned(),
            }),
            other => other.map(drop),
        }
    }

    /// Its working tree then has no branch checked out.
    fn is_being_rebased(&self, branch: &str) -> bool {
        let linked = std::fs::read_dir(self.common_dir.join("worktrees"));
        let linked = linked.into_iter().flatten().flatten().map(|it| it.path());
        linked.chain([self.common_dir.clone()]).any(|directory| {
            ["rebase-merge", "rebase-apply"].iter().any(|state| {
                let name = std::fs::read_to_string(directory.join(state).join("head-name"));
                name.is_ok_and(|name| name.trim_end() == format!("refs/heads/{branch}"))
            })
        })
    }

    fn checkout_of(&self, branch: &str) -> Result<Option<Self>, GitError> {
        let reference = format!("refs/heads/{branch}");
        let format = "--format=%(refname)%00%(worktreepath)";
        let listing = run(self.git().args(["for-each-ref", format, &reference]))?;
        let mut found = fields(listing.trim_ascii_end());
        let is_it = found.next().is_some_and(|name| name == reference);
        let root = found.next().filter(|_| is_it);
        // git also names a bare repository here, and a worktree whose directory is gone.
        let root = root.filter(|root| Path::new(&**root).join(".git").exists());
        Ok(root.map(|root| Self {
            root: (*root).into(),
            ..self.clone()
        }))
    }
}
