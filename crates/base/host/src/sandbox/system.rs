//! The parts of the system that every sandboxed command may read.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::Access;

const PROGRAMS: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix/store",
    "/gnu/store",
];

/// Named one by one, since `/etc` also holds credentials.
const SETTINGS: &[&str] = &[
    "/etc/alternatives",
    "/etc/ca-certificates/extracted",
    "/etc/crypto-policies",
    "/etc/fonts",
    "/etc/group",
    "/etc/hosts",
    "/etc/ld.so.cache",
    "/etc/ld.so.conf",
    "/etc/ld.so.conf.d",
    "/etc/localtime",
    "/etc/mime.types",
    "/etc/nsswitch.conf",
    "/etc/os-release",
    "/etc/passwd",
    "/etc/pki/ca-trust/extracted",
    "/etc/pki/tls/cert.pem",
    "/etc/pki/tls/certs",
    "/etc/pki/tls/openssl.cnf",
    "/etc/protocols",
    "/etc/services",
    "/etc/ssl/cert.pem",
    "/etc/ssl/certs",
    "/etc/ssl/openssl.cnf",
    "/etc/timezone",
    "/sys/devices/system/cpu",
    "/sys/fs/cgroup",
];

const RESOLVER: &[&str] = &["/etc/resolv.conf", "/etc/gai.conf", "/etc/host.conf"];

/// Whether every sandbox can already read this path.
pub fn is_system_path(path: &Path) -> bool {
    let at_home =
        env::home_dir().is_some_and(|home| home != Path::new("/") && path.starts_with(home));
    !at_home && PROGRAMS.iter().any(|directory| path.starts_with(directory))
}

/// Every existing path that the command may read, parents before their children.
pub(super) fn readable(access: &Access) -> Vec<PathBuf> {
    let resolver = if access.network { RESOLVER } else { &[] };
    let system = [PROGRAMS, SETTINGS, resolver]
        .into_iter()
        .flatten()
        .map(PathBuf::from);
    let hidden = access.hide.iter().cloned().chain(env::home_dir());
    let hidden: Vec<_> = hidden.filter_map(|path| path.canonicalize().ok()).collect();
    let mut paths = Vec::new();
    for path in system.chain(access.read.iter().cloned()) {
        add_around(path, &hidden, &mut paths);
    }
    paths.sort();
    paths.dedup_by(|later, earlier| later.starts_with(earlier));
    paths
}

/// Landlock can only grant, so a directory that holds something hidden is granted entry by entry.
fn add_around(path: PathBuf, hidden: &[PathBuf], paths: &mut Vec<PathBuf>) {
    let Ok(real) = path.canonicalize() else {
        return;
    };
    if !hidden.iter().any(|secret| secret.starts_with(&real)) {
        paths.push(path);
    } else if !hidden.contains(&real) && !path.is_symlink() {
        for entry in fs::read_dir(&path).into_iter().flatten().flatten() {
            add_around(entry.path(), hidden, paths);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hidden_file_is_left_out_of_the_directory_around_it() {
        let root = tempfile::tempdir().unwrap();
        let path = |name| root.path().join(name);
        fs::create_dir_all(path("etc")).unwrap();
        for name in ["node", "etc/npmrc", "etc/motd"] {
            fs::write(path(name), "").unwrap();
        }
        let access = Access {
            read: vec![root.path().to_owned()],
            hide: vec![path("etc/npmrc")],
            ..Access::default()
        };
        let mut granted = readable(&access);
        granted.retain(|granted| granted.starts_with(&root));
        assert_eq!(granted, [path("etc/motd"), path("node")]);
    }
}
