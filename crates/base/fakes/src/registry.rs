//! Static npm, Python, Cargo and Go registries on one port, for the real clients to install from.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};
use std::sync::{Arc, Mutex};

use base64::Engine;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use sha2::{Digest, Sha256, Sha512};

use crate::http::{Request, Response, Server};

pub const LONG_AGO: &str = "2020-01-01T00:00:00Z";

/// Paths and their text.
pub type Tree<'a> = &'a [(&'a str, &'a str)];

#[derive(Default)]
struct State {
    files: BTreeMap<String, (&'static str, Vec<u8>)>,
    authorization: Option<String>,
    is_down: bool,
    retry_after: Option<u64>,
}

pub struct Registry {
    server: Server,
    state: Arc<Mutex<State>>,
}

impl Registry {
    pub fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let served = Arc::clone(&state);
        let server = Server::start(move |request| {
            let state = served.lock().unwrap();
            let is_refused = state
                .authorization
                .as_ref()
                .is_some_and(|it| request.headers.get("authorization") != Some(it));
            match state.files.get(&request.path) {
                _ if state.is_down => Response::status(503),
                _ if let Some(seconds) = state.retry_after => {
                    Response::status(429).header("retry-after", seconds.to_string())
                }
                _ if is_refused => Response::status(401).header("www-authenticate", "Basic"),
                Some((kind, body)) => Response::ok(body.clone()).header("content-type", *kind),
                None => Response::status(404),
            }
        });
        let registry = Self { server, state };
        let config = json!({ "dl": registry.url("/crates/{crate}-{version}.crate") });
        registry.serve("/cargo/config.json", config.to_string());
        registry
    }

    /// npm's registry is `/npm/`, Python's index `/simple/` and Cargo's `/cargo/`.
    pub fn url(&self, path: &str) -> String {
        self.server.url(path)
    }

    pub fn take_requests(&self) -> Vec<Request> {
        self.server.take_requests()
    }

    /// Refuses every request without this `Authorization` header.
    pub fn require(&self, authorization: &str) {
        self.state.lock().unwrap().authorization = Some(authorization.to_owned());
    }

    pub fn set_down(&self, is_down: bool) {
        self.state.lock().unwrap().is_down = is_down;
    }

    /// Refuses each request as one too many, and asks for a pause of so many seconds.
    pub fn set_rate_limit(&self, retry_after: Option<u64>) {
        self.state.lock().unwrap().retry_after = retry_after;
    }

    pub fn serve(&self, path: &str, body: impl Into<Vec<u8>>) {
        self.serve_as(path, "application/octet-stream", body.into());
    }

    pub fn serve_as(&self, path: &str, kind: &'static str, body: Vec<u8>) {
        self.state
            .lock()
            .unwrap()
            .files
            .insert(path.to_owned(), (kind, body));
    }

    pub fn served(&self, path: &str) -> Vec<u8> {
        let state = self.state.lock().unwrap();
        state
            .files
            .get(path)
            .map(|(_, body)| body.clone())
            .unwrap_or_default()
    }

    pub fn npm(&self, manifest: &Value, files: Tree) {
        let [name, version] = ["name", "version"].map(|key| manifest[key].as_str().unwrap());
        let archive = tarball(
            "package",
            &[&[("package.json", &*manifest.to_string())], files].concat(),
        );
        let path = format!(
            "/npm/{name}/-/{}-{version}.tgz",
            name.rsplit('/').next().unwrap()
        );
        let digest = base64::engine::general_purpose::STANDARD.encode(Sha512::digest(&archive));
        let index = format!("/npm/{name}");
        let mut document =
            serde_json::from_slice(&self.served(&index)).unwrap_or(json!({ "name": name }));
        document["versions"][version] = manifest.clone();
        document["versions"][version]["dist"] =
            json!({ "tarball": self.url(&path), "integrity": format!("sha512-{digest}") });
        // Without it, Yarn 1 locks the word `undefined` as a hash.
        let sha1 = ring::digest::digest(&ring::digest::SHA1_FOR_LEGACY_USE_ONLY, &archive);
        document["versions"][version]["dist"]["shasum"] = hex::encode(sha1).into();
        document["time"][version] = LONG_AGO.into();
        document["dist-tags"]["latest"] = version.into();
        self.serve_as(&index, "application/json", document.to_string().into());
        self.serve(&path, archive);
    }

    /// `name` is a single word.
    pub fn wheel(&self, name: &str, version: &str, files: Tree) {
        self.wheel_needing(name, version, &[], files);
    }

    pub fn wheel_needing(&self, name: &str, version: &str, needs: &[&str], files: Tree) {
        let needs: String = needs
            .iter()
            .flat_map(|it| ["Requires-Dist: ", it, "\n"])
            .collect();
        let record = files.iter().map(|(path, _)| format!("{path},,\n"));
        let info = [
            ("METADATA", python_metadata(name, version) + &needs),
            (
                "WHEEL",
                "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n".to_owned(),
            ),
            ("RECORD", record.collect::<Vec<_>>().concat()),
        ];
        let info = info.map(|(file, text)| (format!("{name}-{version}.dist-info/{file}"), text));
        let files = files
            .iter()
            .map(|(path, text)| ((*path).to_owned(), (*text).to_owned()));
        self.python_file(
            name,
            &format!("{name}-{version}-py3-none-any.whl"),
            zipped(files.chain(info)),
        );
    }

    pub fn sdist(&self, name: &str, version: &str, files: Tree) {
        let top = format!("{name}-{version}");
        let archive = tarball(
            &top,
            &[&[("PKG-INFO", &*python_metadata(name, version))], files].concat(),
        );
        self.python_file(name, &format!("{top}.tar.gz"), archive);
    }

    fn python_file(&self, name: &str, file: &str, archive: Vec<u8>) {
        let (index, digest) = (
            format!("/simple/{name}/"),
            hex::encode(Sha256::digest(&archive)),
        );
        let link = format!("<a href=\"/files/{file}#sha256={digest}\">{file}</a>\n");
        self.serve_as(
            &index,
            "text/html",
            [self.served(&index), link.into()].concat(),
        );
        self.serve(&format!("/files/{file}"), archive);
    }

    /// `name` has four letters or more.
    pub fn cargo(&self, name: &str, version: &str, files: Tree) {
        let manifest =
            format!("[package]\nname = \"{name}\"\nversion = \"{version}\"\nedition = \"2021\"\n");
        let archive = tarball(
            &format!("{name}-{version}"),
            &[&[("Cargo.toml", &*manifest)], files].concat(),
        );
        let checksum = hex::encode(Sha256::digest(&archive));
        let entry = json!({ "name": name, "vers": version, "deps": [], "cksum": checksum, "features": {}, "yanked": false, "pubtime": LONG_AGO });
        let index = format!("/cargo/{}/{}/{name}", &name[..2], &name[2..4]);
        self.serve(
            &index,
            [self.served(&index), format!("{entry}\n").into()].concat(),
        );
        self.serve(&format!("/crates/{name}-{version}.crate"), archive);
    }

    /// On the proxy `/go`. `module` has no capital letter.
    pub fn go(&self, module: &str, version: &str, files: Tree) {
        let at = |file: &str| format!("/go/{module}/@v/{file}");
        let manifest = format!("module {module}\n\ngo 1.21\n");
        let files = [&[("go.mod", &*manifest)], files].concat();
        let files = files
            .iter()
            .map(|(path, text)| (format!("{module}@{version}/{path}"), (*text).to_owned()));
        self.serve(&at(&format!("{version}.zip")), zipped(files));
        self.serve(
            &at(&format!("{version}.info")),
            json!({ "Version": version, "Time": LONG_AGO }).to_string(),
        );
        self.serve(&at(&format!("{version}.mod")), manifest);
        self.serve(
            &at("list"),
            [self.served(&at("list")), format!("{version}\n").into()].concat(),
        );
    }
}

fn zipped(files: impl Iterator<Item = (String, String)>) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, text) in files {
        let options = zip::write::SimpleFileOptions::default();
        archive.start_file(path, options).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn python_metadata(name: &str, version: &str) -> String {
    format!("Metadata-Version: 2.2\nName: {name}\nVersion: {version}\n")
}

pub fn tarball(top: &str, files: Tree) -> Vec<u8> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (path, text) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        header.set_mtime(1_577_836_800);
        archive
            .append_data(&mut header, format!("{top}/{path}"), text.as_bytes())
            .unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}
