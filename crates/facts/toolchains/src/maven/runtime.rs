//! The user's Maven, and the JDK that it runs on.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use bumpgate_host::program;
use regex::regex;

use crate::pins::{JAVA, Needs};
use crate::{Environment, Obstacle, Side};

#[derive(Clone)]
pub(super) struct Mvn {
    home: PathBuf,
    pub(super) version: String,
    jdk: PathBuf,
    java_version: String,
}

/// The JDK that the user's Maven runs on.
pub(crate) fn default_jdk() -> Option<PathBuf> {
    Some(Mvn::locate().ok()?.jdk)
}

impl Mvn {
    pub(super) fn of(side: &Side) -> Result<Self, Obstacle> {
        let mut mvn = Self::locate()?;
        let needs = Needs::for_runtime(&JAVA, side.project, side.files);
        let asks = needs.pin.is_some() || needs.supported.is_some();
        if let Some(release) = needs.choose().filter(|it| asks && !it.is_default) {
            (mvn.jdk, mvn.java_version) = (release.prefix().to_owned(), release.version());
        }
        Ok(mvn)
    }

    /// Maven is asked where it is, since the program on `PATH` may be a version manager's shim.
    pub(super) fn locate() -> Result<Self, Obstacle> {
        // Each answer takes a JVM.
        static FOUND: OnceLock<Option<Mvn>> = OnceLock::new();
        let ask = || {
            let mut mvn = program::command(program::find("mvn")?);
            let answer = program::answer(mvn.args(["--batch-mode", "--version"])).ok()?;
            let about = regex!(
                r"(?s)Apache Maven ([\w.-]+).*Maven home: ([^\n]+)\nJava version: ([^,]+),.*runtime: ([^\n]+)"
            );
            let found = about.captures(&answer)?;
            Some(Self {
                version: found[1].to_owned(),
                home: found[2].into(),
                java_version: found[3].to_owned(),
                // Java 8 names the runtime inside its JDK.
                jdk: found[4].trim_end_matches("/jre").into(),
            })
        };
        FOUND.get_or_init(ask).clone().ok_or_else(|| {
            Obstacle::missing_tool("Maven", "install it and a JDK, and put mvn on PATH")
        })
    }

    pub(super) fn toolchain(&self) -> String {
        format!("Maven {}, Java {}", self.version, self.java_version)
    }

    pub(super) fn program(&self) -> PathBuf {
        self.home.join("bin/mvn")
    }

    /// It may hold passwords.
    pub(super) fn global_settings(&self) -> PathBuf {
        self.home.join("conf/settings.xml")
    }

    pub(super) fn environment(&self) -> Environment {
        let mut environment = Environment::of_prefix(&self.jdk);
        environment.extend(Environment::of_prefix(&self.home));
        // Distributions move both programs' settings here, and leave links behind.
        let entries = fs::read_dir("/etc").into_iter().flatten().flatten();
        let moved = entries
            .filter(|it| regex!("^(java|maven)").is_match(&it.file_name().to_string_lossy()));
        environment.read.extend(moved.map(|it| it.path()));
        environment.read.push("/etc/pki/java".into());
        environment
            .with("JAVA_HOME", &self.jdk)
            .with("MAVEN_SKIP_RC", "true")
    }

    /// Java takes neither its home nor its temporary directory from the usual variables.
    pub(super) fn environment_in(&self, area: &Path) -> Environment {
        let area = area.display();
        let options =
            format!("-Duser.home=\"{area}/home\" -Djava.io.tmpdir=\"{area}/tmp\" -XX:-UsePerfData");
        // Maven itself ends before the slower compiler pays off.
        self.environment()
            .with("JAVA_TOOL_OPTIONS", options)
            .with("MAVEN_OPTS", "-XX:TieredStopAtLevel=1")
    }
}
