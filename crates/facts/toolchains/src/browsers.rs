//! The browsers that the user has installed for Playwright, which no lockfile brings.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use regex::regex;

use crate::{Environment, Project, Site};

/// Where Playwright looks for them, below the home directory.
const FOLDER: &str = if cfg!(target_os = "macos") {
    "Library/Caches/ms-playwright"
} else {
    ".cache/ms-playwright"
};

#[derive(Debug, Default)]
pub struct Browsers(Vec<PathBuf>);

impl Browsers {
    /// None, unless one of the projects locks Playwright.
    pub fn of(projects: &[Project]) -> Self {
        let mut packages = projects.iter().flat_map(|it| &it.lockfile.packages);
        let drives = |name| ["playwright", "playwright-core"].contains(&name);
        let cache = env::var_os("XDG_CACHE_HOME").map(|it| Path::new(&it).join("ms-playwright"));
        let folder = env::var_os("PLAYWRIGHT_BROWSERS_PATH").map(PathBuf::from);
        let folder = folder
            .or(cache)
            .or_else(|| Some(env::home_dir()?.join(FOLDER)));
        folder
            .filter(|it| it.is_absolute() && packages.any(|it| drives(it.id.name.as_str())))
            .map(|it| Self::under(&it))
            .unwrap_or_default()
    }

    /// The folder may also hold profiles, with the user's cookies.
    fn under(folder: &Path) -> Self {
        let is_build = regex!(r"\A(chromium|firefox|webkit|ffmpeg)\w*-\d+\z");
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let builds = entries.filter(|it| is_build.is_match(&it.file_name().to_string_lossy()));
        let mut paths: Vec<_> = builds.map(|it| it.path()).collect();
        paths.sort();
        Self(paths)
    }

    /// Links, since a `setup` that downloads another browser must be able to write beside them.
    pub fn link(&self, site: &Site) -> io::Result<()> {
        let folder = site.work_area()?.join("home").join(FOLDER);
        for (path, name) in self.0.iter().filter_map(|it| Some((it, it.file_name()?))) {
            fs_err::create_dir_all(&folder)?;
            symlink(path, folder.join(name))?;
        }
        Ok(())
    }

    pub fn environment(&self) -> Environment {
        Environment {
            read: self.0.clone(),
            ..Environment::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_profile_beside_the_browsers_is_not_lent() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["chromium_headless_shell-1194", "mcp-chrome-1234", ".links"] {
            fs::create_dir(folder.path().join(name)).unwrap();
        }
        let lent = Browsers::under(folder.path()).environment().read;
        assert_eq!(lent, [folder.path().join("chromium_headless_shell-1194")]);
    }
}
