//! A user whose package managers all use one test registry.

use std::fmt::Write as _;
use std::io::{Cursor, Write as _};

use bumpgate_audit::{Audit, AuditPolicy};
use bumpgate_core::{Assessment, Effect, Files, MemoryFiles, PackageId, Rule, Silent, Verdict};
use bumpgate_fakes::registry::{Registry, Tree, tarball};
use bumpgate_host::{Home, Network};
use bumpgate_lockfiles::Diff;
use bumpgate_registries::{Algorithm, Client, Digest, Environment};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

pub(super) const HOUR: i64 = 1;
pub(super) const DAY: i64 = 24;
pub(super) const YEAR: i64 = 365 * DAY;

pub(super) fn now() -> Timestamp {
    "2026-06-01T12:00:00Z".parse().unwrap()
}

pub(super) fn ago(hours: i64) -> String {
    (now() - SignedDuration::from_hours(hours)).to_string()
}

pub(super) type Side = Vec<(String, String)>;

pub(super) fn side(files: Tree) -> Side {
    files
        .iter()
        .map(|it| (it.0.to_owned(), it.1.to_owned()))
        .collect()
}

pub(super) fn edited(mut side: Side, from: &str, to: &str) -> Side {
    assert!(
        side.iter().any(|it| it.1.contains(from)),
        "no `{from}` to edit"
    );
    for file in &mut side {
        file.1 = file.1.replace(from, to);
    }
    side
}

pub(super) fn digest(algorithm: Algorithm, mut bytes: &[u8]) -> Digest {
    Digest::of(algorithm, &mut bytes).unwrap()
}

pub(super) fn zipped(prefix: &str, files: Tree) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, text) in files {
        archive
            .start_file(
                format!("{prefix}{path}"),
                zip::write::SimpleFileOptions::default(),
            )
            .unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub(super) struct World {
    pub(super) registry: Registry,
    pub(super) root: tempfile::TempDir,
    pub(super) environment: Environment,
    pub(super) policy: AuditPolicy,
    pub(super) urgent: Vec<PackageId>,
    pub(super) network: Network,
    /// What the target branch has beyond the base.
    pub(super) tip: Side,
}

impl World {
    pub(super) fn new() -> Self {
        let (registry, root) = (Registry::start(), tempfile::tempdir().unwrap());
        let environment = Environment::default()
            .with("PATH", std::env::var("PATH").unwrap())
            .with("HOME", root.path().to_str().unwrap())
            .with("npm_config_registry", registry.url("/npm/"))
            .with("UV_DEFAULT_INDEX", registry.url("/simple/"))
            .with("GOPROXY", registry.url("/go"));
        let world = Self {
            registry,
            root,
            environment,
            policy: AuditPolicy::default(),
            urgent: Vec::new(),
            network: Network::Registries,
            tip: Vec::new(),
        };
        let url = |path| world.registry.url(path);
        world.write_home(
            ".cargo/config.toml",
            &format!(
                "[source]\ncrates-io.replace-with = 'test'\ntest.registry = 'sparse+{}'",
                url("/cargo/")
            ),
        );
        world.write_home(
            ".m2/settings.xml",
            &format!(
                "<settings><mirrors><mirror><id>test</id><mirrorOf>*</mirrorOf><url>{}</url></mirror></mirrors>\
                 <servers><server><id>test</id><username>me</username><password>${{env.SECRET}}</password></server></servers></settings>",
                url("/maven")
            ),
        );
        world
    }

    pub(super) fn without_waiting() -> Self {
        let mut world = Self::new();
        world.policy.wait_days = Some(0);
        world
    }

    pub(super) fn set(&mut self, name: &str, value: &str) {
        self.environment = self.environment.clone().with(name, value);
    }

    pub(super) fn write_home(&self, path: &str, text: &str) {
        let path = self.root.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    pub(super) fn audit(&self, base: &Side, head: &Side) -> Outcome {
        let files =
            |side: &Side| MemoryFiles::new(side.iter().map(|it| (it.0.as_str(), it.1.clone())));
        let (tip, base, head) = (
            files(&[base.clone(), self.tip.clone()].concat()),
            files(base),
            files(head),
        );
        let mut changed: Vec<_> = base
            .paths()
            .iter()
            .chain(head.paths())
            .filter(|it| base.read(it) != head.read(it))
            .cloned()
            .collect();
        changed.sort();
        changed.dedup();
        let diff = Diff::between(&base, &head, &changed);
        assert_eq!(diff.problems, []);
        let home = Home::at(self.root.path().join("bumpgate"));
        let audit = Audit {
            diff: &diff,
            tip: &tip,
            base: &base,
            head: &head,
            home: &home,
            forge: &bumpgate_audit::pins::Forge::new(&self.registry.url(""), &home, self.network),
            network: self.network,
            now: now(),
            progress: &Silent,
            urgent: &self.urgent,
            policy: &self.policy,
        };
        Outcome(bumpgate_audit::assess_with(
            &audit,
            &Client::with_environment(&home, self.network, self.environment.clone()),
        ))
    }

    /// `fields` go into the manifest, and so into the registry's entry for the version.
    pub(super) fn npm(&self, release: &str, age: i64, mut fields: Value, files: Tree) {
        let (name, version) = release.rsplit_once('@').unwrap();
        (fields["name"], fields["version"]) = (name.into(), version.into());
        self.registry.npm(&fields, files);
        self.amend(name, |it| it["time"][version] = ago(age).into());
    }

    /// `widget` 1.0.0 and 1.0.1, both long out, and the projects that lock each.
    pub(super) fn widget(&self) -> (Side, Side) {
        self.npm("widget@1.0.0", YEAR, json!({}), &[]);
        self.npm("widget@1.0.1", 30 * DAY, json!({}), &[]);
        (
            self.npm_lock(&["widget@1.0.0"]),
            self.npm_lock(&["widget@1.0.1"]),
        )
    }

    pub(super) fn audit_widget(&self) -> Outcome {
        self.audit(
            &self.npm_lock(&["widget@1.0.0"]),
            &self.npm_lock(&["widget@1.0.1"]),
        )
    }

    pub(super) fn packument(&self, name: &str) -> Value {
        serde_json::from_slice(&self.registry.served(&format!("/npm/{name}"))).unwrap()
    }

    pub(super) fn amend(&self, name: &str, change: impl FnOnce(&mut Value)) {
        let mut document = self.packument(name);
        change(&mut document);
        self.registry
            .serve(&format!("/npm/{name}"), document.to_string());
    }

    pub(super) fn integrity(&self, release: &str) -> String {
        let (name, version) = release.rsplit_once('@').unwrap();
        self.packument(name)["versions"][version]["dist"]["integrity"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    /// The project asks for each release, but for those that start with `+`.
    pub(super) fn npm_lock(&self, releases: &[&str]) -> Side {
        let (mut packages, mut manifest) = (json!({}), json!({ "name": "app" }));
        for release in releases {
            let (name, version) = release.trim_start_matches('+').rsplit_once('@').unwrap();
            let entry = &self.packument(name)["versions"][version];
            packages[format!("node_modules/{name}")] = json!({
                "version": version,
                "resolved": entry["dist"]["tarball"],
                "integrity": entry["dist"]["integrity"],
                "dependencies": entry.get("dependencies").unwrap_or(&json!({})),
            });
            if !release.starts_with('+') {
                manifest["dependencies"][name] = "*".into();
            }
        }
        packages[""] = manifest.clone();
        let lockfile = json!({ "lockfileVersion": 3, "packages": packages });
        side(&[
            ("package.json", &manifest.to_string()),
            ("package-lock.json", &format!("{lockfile:#}")),
        ])
    }

    /// Adds a file to the JSON index, and gives its hash. `fields` go into its entry.
    pub(super) fn python(&self, file: &str, age: i64, mut fields: Value, files: Tree) -> String {
        let stem = file.trim_end_matches(".tar.gz");
        let (name, version) = (
            stem.split('-').next().unwrap(),
            stem.split('-').nth(1).unwrap(),
        );
        let metadata = format!("Name: {name}\nVersion: {version}\n");
        let archive = if stem == file {
            zipped(
                "",
                &[
                    &[(&*format!("{name}-{version}.dist-info/METADATA"), &*metadata)],
                    files,
                ]
                .concat(),
            )
        } else {
            tarball(stem, &[&[("PKG-INFO", &*metadata)], files].concat())
        };
        let (hash, index) = (
            digest(Algorithm::Sha256, &archive).hex(),
            format!("/simple/{name}/"),
        );
        (fields["filename"], fields["url"]) = (file.into(), format!("../../files/{file}").into());
        (fields["hashes"], fields["upload-time"]) = (json!({ "sha256": hash }), ago(age).into());
        let mut page =
            serde_json::from_slice(&self.registry.served(&index)).unwrap_or(json!({ "files": [] }));
        page["files"].as_array_mut().unwrap().push(fields);
        self.registry.serve(&index, page.to_string());
        self.registry.serve(&format!("/files/{file}"), archive);
        hash
    }

    /// `manifest` follows the name and version in `Cargo.toml`. Gives the lockfile's entry.
    pub(super) fn krate(
        &self,
        release: &str,
        age: i64,
        yanked: bool,
        manifest: &str,
        files: Tree,
    ) -> String {
        let (name, version) = release.split_once('@').unwrap();
        let package = format!("name = \"{name}\"\nversion = \"{version}\"\n");
        let archive = tarball(
            &format!("{name}-{version}"),
            &[
                &[("Cargo.toml", &*format!("[package]\n{package}{manifest}"))],
                files,
            ]
            .concat(),
        );
        let (hash, index) = (
            digest(Algorithm::Sha256, &archive).hex(),
            format!("/cargo/{}/{}/{name}", &name[..2], &name[2..4]),
        );
        let line = json!({ "name": name, "vers": version, "cksum": hash, "yanked": yanked, "pubtime": ago(age) });
        self.registry.serve(
            &index,
            [self.registry.served(&index), format!("{line}\n").into()].concat(),
        );
        self.registry
            .serve(&format!("/crates/{name}-{version}.crate"), archive);
        format!(
            "[[package]]\n{package}source = \"sparse+{}\"\nchecksum = \"{hash}\"\n",
            self.registry.url("/cargo/")
        )
    }

    /// Gives the project that requires it, with the `go.sum` that the real `go` writes.
    pub(super) fn module(&self, release: &str, directives: &str, files: Tree) -> Side {
        let (name, version) = release.split_once('@').unwrap();
        let go_mod = format!("module {name}\n\ngo 1.21\n{directives}");
        let path = |file: &str| format!("/go/{}/@v/{file}", name.replace('A', "!a"));
        let list = [
            self.registry.served(&path("list")),
            format!("{version}\n").into(),
        ]
        .concat();
        self.registry.serve(&path("list"), list);
        self.registry.serve(
            &path(&format!("{version}.info")),
            json!({ "Version": version, "Time": ago(2 * YEAR) }).to_string(),
        );
        self.registry.serve(
            &path(&format!("{version}.zip")),
            zipped(
                &format!("{release}/"),
                &[&[("go.mod", &*go_mod)], files].concat(),
            ),
        );
        self.registry
            .serve(&path(&format!("{version}.mod")), go_mod);
        let mut go = std::process::Command::new("go");
        go.args(["mod", "download", "-json", release])
            .current_dir(&self.root)
            .env("GOMODCACHE", self.root.path().join("modules"));
        let output = go
            .envs([
                ("GOPROXY", &*self.registry.url("/go")),
                ("GOSUMDB", "off"),
                ("GOFLAGS", "-modcacherw"),
            ])
            .output()
            .unwrap();
        let sums: Value = serde_json::from_slice(&output.stdout).unwrap();
        let [sum, mod_sum] = ["Sum", "GoModSum"].map(|it| sums[it].as_str().unwrap());
        side(&[
            (
                "go.mod",
                &format!("module app.example\n\ngo 1.21\n\nrequire {name} {version}\n"),
            ),
            (
                "go.sum",
                &format!("{name} {version} {sum}\n{name} {version}/go.mod {mod_sum}\n"),
            ),
        ])
    }

    /// Gives the project that depends on it.
    pub(super) fn jar(&self, release: &str, pom: &str) -> Side {
        let [group, artifact, version] = release.split(':').collect::<Vec<_>>()[..] else {
            panic!("{release}")
        };
        let coordinates = format!(
            "<groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>"
        );
        let stem = format!(
            "/maven/{}/{artifact}/{version}/{artifact}-{version}",
            group.replace('.', "/")
        );
        let jar = zipped("", &[("META-INF/MANIFEST.MF", version)]);
        self.registry.serve(
            &format!("{stem}.pom"),
            format!("<project>{coordinates}{pom}</project>"),
        );
        self.registry.serve(
            &format!("{stem}.jar.sha1"),
            digest(Algorithm::Sha1, &jar).hex(),
        );
        self.registry.serve(&format!("{stem}.jar"), jar);
        side(&[(
            "gradle.lockfile",
            &format!("{release}=runtimeClasspath\nempty=\n"),
        )])
    }
}

/// The project depends on the first entry, and that on the others.
pub(super) fn cargo_lock(entries: &[&str]) -> Side {
    let name = |entry: &str| entry.split('"').nth(1).unwrap().to_owned();
    let (first, others) = (
        name(entries[0]),
        entries[1..].iter().map(|it| name(it)).collect::<Vec<_>>(),
    );
    let mut lockfile = format!(
        "version = 4\n[[package]]\nname = \"app\"\nversion = \"0.1.0\"\ndependencies = [\"{first}\"]\n"
    );
    write!(
        lockfile,
        "{}dependencies = {others:?}\n{}",
        entries[0],
        entries[1..].concat()
    )
    .unwrap();
    side(&[
        (
            "Cargo.toml",
            &format!(
                "[package]\nname = \"app\"\nversion = \"0.1.0\"\n[dependencies]\n{first} = \"*\"\n"
            ),
        ),
        ("Cargo.lock", &lockfile),
    ])
}

pub(super) fn requirements(pin: &str, hashes: &[&str]) -> Side {
    let hashes: Vec<_> = hashes
        .iter()
        .map(|it| format!(" --hash=sha256:{it}"))
        .collect();
    side(&[("requirements.txt", &format!("{pin}{}\n", hashes.concat()))])
}

pub(super) struct Outcome(pub(super) Assessment);

impl Outcome {
    #[track_caller]
    pub(super) fn is(&self, verdict: Verdict) -> &Self {
        assert_eq!(self.0.verdict(), verdict, "{:#?}", self.0);
        self
    }

    #[track_caller]
    pub(super) fn is_clean(&self) -> &Self {
        assert_eq!(self.0.findings, []);
        self.is(Verdict::Pass)
    }

    #[track_caller]
    pub(super) fn finds(&self, effect: Effect, rule: Rule, text: &str) -> &Self {
        let mut findings = self
            .0
            .findings
            .iter()
            .filter(|it| (it.effect, it.rule) == (effect, rule));
        assert!(
            findings.any(|it| format!("{} / {}", it.message, it.next_step).contains(text)),
            "no {effect:?} {rule} with `{text}` in {:#?}",
            self.0
        );
        self
    }

    #[track_caller]
    pub(super) fn covers(&self, text: &str) -> &Self {
        let mut reasons = self.0.coverage.iter().filter_map(|it| it.status.reason());
        assert!(
            reasons.any(|it| it.contains(text)),
            "no `{text}` in {:#?}",
            self.0
        );
        self
    }
}
