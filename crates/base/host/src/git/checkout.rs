//! A clean checkout of one commit that shares nothing writable with the user's repository.

use std::path::{Component, Path, PathBuf};

use super::{GitError, Repository, Snapshot, git, run};

/// The user's settings must not change which files appear, or their line endings.
const FAITHFUL: [&str; 6] = [
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.autocrlf=false",
    "core.symlinks=true",
    "index.sparse=false",
    "submodule.recurse=false",
];

impl Snapshot {
    /// The only commit of a new repository in `directory`. It has no file.
    pub fn blank(directory: &Path) -> Result<Self, GitError> {
        let network = crate::Network::Offline;
        run(git(directory, network).args(["init", "--quiet", "--template="]))?;
        let repository = Repository::discover(directory, network)?;
        repository.snapshot(&repository.commit_blobs(&[], &[], "Nothing")?)
    }

    /// Writes the files to `destination`, as a repository of its own with the same history and
    /// tags, since builds ask git for their version. It borrows the user's objects: the result
    /// lists the directories that must stay readable for that.
    ///
    /// A submodule is filled in when the user's clone has its commit. A link that leads out of
    /// the tree is left out: it could show a package manager a file of credentials to quote.
    pub fn check_out(&self, destination: &Path) -> Result<Vec<PathBuf>, GitError> {
        let source = &self.repository;
        let git_dir = destination.join(".git");
        let objects = source.common_dir.join("objects");
        let format = self.commit.object_format();
        fs_err::create_dir_all(destination)?;
        let mut init = git(destination, source.network);
        init.args(["init", "--quiet", "--template="]);
        // The refs below are written as files, whatever the user's default format is.
        init.env("GIT_DEFAULT_REF_FORMAT", "files");
        run(init.arg(format!("--object-format={format}")))?;

        let tags = [
            "for-each-ref",
            "--format=%(objectname) %(refname)",
            "refs/tags",
        ];
        fs_err::write(git_dir.join("packed-refs"), run(source.git().args(tags))?)?;
        fs_err::write(git_dir.join("HEAD"), format!("{}\n", self.commit))?;
        let alternates = git_dir.join("objects/info/alternates");
        fs_err::write(alternates, objects.as_os_str().as_encoded_bytes())?;
        let shallow = source.common_dir.join("shallow");
        if shallow.exists() {
            fs_err::copy(shallow, git_dir.join("shallow"))?;
        }

        // From the user's repository, so that a partial clone and LFS can supply content.
        let mut read_tree = source.git();
        read_tree.args(FAITHFUL.iter().flat_map(|setting| ["-c", setting]));
        read_tree.env("GIT_INDEX_FILE", git_dir.join("index"));
        read_tree.env("GIT_DIR", &source.common_dir);
        read_tree.env("GIT_WORK_TREE", destination);
        run(read_tree.args(["read-tree", "--reset", "-u", &self.commit.0]))?;

        let mut ignored = String::new();
        for (path, content) in self.laid() {
            fs_err::write(destination.join(path.as_str()), content)?;
            ignored.extend(["/", path.as_str(), "\n"]);
        }
        fs_err::create_dir_all(git_dir.join("info"))?;
        fs_err::write(git_dir.join("info/exclude"), ignored)?;

        let mut borrowed = vec![objects];
        for (path, commit) in self.submodules() {
            let directory = source.root.join(path.as_str());
            let submodule = Repository::discover(&directory, source.network).ok();
            let submodule = submodule.filter(|found| found.root != source.root);
            if let Some(snapshot) = submodule.and_then(|found| found.snapshot(&commit).ok()) {
                borrowed.extend(snapshot.check_out(&destination.join(path.as_str()))?);
            }
        }
        for link in self.links() {
            if resolve(
                destination,
                PathBuf::new(),
                Path::new(link.as_str()),
                &mut 0,
            )
            .is_none()
            {
                fs_err::remove_file(destination.join(link.as_str()))?;
            }
        }
        Ok(borrowed)
    }
}

/// Where `path` leads from `directory`, both inside `root`, whether or not anything is there yet.
/// `None` when it leaves the root on the way.
fn resolve(root: &Path, mut directory: PathBuf, path: &Path, hops: &mut usize) -> Option<PathBuf> {
    const MAX_HOPS: usize = 40;
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => directory.pop().then_some(())?,
            Component::Normal(name) => match root.join(&directory).join(name).read_link() {
                Ok(target) => {
                    *hops += 1;
                    (*hops <= MAX_HOPS).then_some(())?;
                    directory = resolve(root, directory, &target, hops)?;
                }
                Err(_) => directory.push(name),
            },
            Component::RootDir | Component::Prefix(_) => return None,
        }
    }
    Some(directory)
}
