//! Real git repositories, on disk and behind git's HTTP protocol.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use tempfile::TempDir;

use crate::http::{Request, Response, Server};

/// Like a real forge, it serves any commit that it has, whatever ref leads there.
pub struct Forge {
    root: TempDir,
    pub server: Server,
    failures: Arc<Mutex<Vec<u16>>>,
}

pub struct Repo(pub PathBuf);

impl Forge {
    pub fn start() -> Self {
        let root = TempDir::new().unwrap();
        let failures = Arc::<Mutex<Vec<u16>>>::default();
        let (path, pending) = (root.path().to_owned(), failures.clone());
        let server = Server::start(move |request| match pending.lock().unwrap().pop() {
            Some(status) => Response::status(status),
            None => upload_pack(&path, request),
        });
        Self {
            root,
            server,
            failures,
        }
    }

    pub fn path(&self) -> &Path {
        self.root.path()
    }

    /// Answers the next `count` requests with `status`.
    pub fn fail(&self, count: usize, status: u16) {
        *self.failures.lock().unwrap() = vec![status; count];
    }

    /// `name` is `owner/repository`.
    pub fn create(&self, name: &str) -> Repo {
        let repo = Repo(self.path().join(name));
        std::fs::create_dir_all(&repo.0).unwrap();
        repo.git(&["init", "--quiet", "--initial-branch=main", "--template="]);
        repo.git(&["config", "uploadpack.allowFilter", "true"]);
        repo
    }
}

impl Repo {
    /// Writes `files` over what is there, and gives the commit's id.
    pub fn commit(&self, subject: &str, files: &[(&str, &str)]) -> String {
        for (path, content) in files {
            let path = self.0.join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, content).unwrap();
        }
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "-m", subject]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// A commit on `main`, with an annotated tag.
    pub fn release(&self, tag: &str, files: &[(&str, &str)]) -> String {
        let commit = self.commit(&format!("Release {tag}"), files);
        self.git(&["tag", "--force", "-m", tag, tag]);
        commit
    }

    /// A commit that only a pull request leads to, as one from a fork is.
    pub fn stray(&self, files: &[(&str, &str)]) -> String {
        let commit = self.commit("From a fork", files);
        self.git(&["update-ref", &format!("refs/pull/{commit}/head"), &commit]);
        self.git(&["reset", "--quiet", "--hard", "HEAD^"]);
        commit
    }

    pub fn tag(&self, tag: &str, commit: &str) {
        self.git(&["tag", "--force", tag, commit]);
    }

    pub fn git(&self, args: &[&str]) -> String {
        let output = git(&self.0).args(args).output().unwrap();
        assert!(output.status.success(), "git {args:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }
}

pub(crate) fn git(directory: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(directory).env_clear();
    command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command.args([
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@forge.example",
    ]);
    command
}

fn upload_pack(root: &Path, request: &Request) -> Response {
    let (name, kind, options): (_, _, &[_]) = match request.path.split_once("/info/refs") {
        Some((name, _)) => (name, "advertisement", &["--advertise-refs"]),
        None => (
            request.path.trim_end_matches("/git-upload-pack"),
            "result",
            &[],
        ),
    };
    let directory = root.join(name.trim_start_matches('/').trim_end_matches(".git"));
    if !directory.is_dir() {
        // As GitHub does, so as not to tell a missing repository from a private one.
        return Response::status(401).header("www-authenticate", "Basic realm=\"forge\"");
    }
    let mut command = git(&directory);
    command
        .args(["upload-pack", "--stateless-rpc"])
        .args(options)
        .arg(".");
    command.envs(
        request
            .headers
            .get("git-protocol")
            .map(|it| ("GIT_PROTOCOL", it)),
    );
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(request.body.as_bytes())
        .unwrap();
    let content_type = format!("application/x-git-upload-pack-{kind}");
    Response::ok(child.wait_with_output().unwrap().stdout).header("content-type", content_type)
}
