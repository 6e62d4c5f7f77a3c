//! A real image registry, the `docker-registry` program, and a way to put images in it.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command};
use std::time::Duration;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::http::{Request, Response, Server};

const INDEX: &str = "application/vnd.oci.image.index.v1+json";
const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
const CONFIG: &str = "application/vnd.oci.image.config.v1+json";

pub struct Registry {
    /// With its port.
    pub host: String,
    process: Child,
    _folder: TempDir,
}

struct Reply {
    status: u16,
    location: String,
    body: String,
}

impl Registry {
    pub fn start() -> Self {
        let folder = TempDir::new().unwrap();
        let settings = json!({
            "version": "0.1",
            "storage": { "inmemory": {} },
            "http": { "addr": "127.0.0.1:0", "relativeurls": true },
            "log": { "accesslog": { "disabled": true } },
        });
        let [path, log] = ["settings.yml", "log"].map(|name| folder.path().join(name));
        std::fs::write(&path, settings.to_string()).unwrap();
        let mut command = Command::new("docker-registry");
        command
            .arg("serve")
            .arg(path)
            .stderr(std::fs::File::create(&log).unwrap());
        let mut registry = Self {
            host: String::new(),
            process: command
                .spawn()
                .expect("scripts/install-test-tools installs docker-registry"),
            _folder: folder,
        };
        loop {
            let said = std::fs::read_to_string(&log).unwrap();
            if let Some((host, _)) = said
                .split_once("listening on ")
                .and_then(|it| it.1.split_once('"'))
            {
                host.clone_into(&mut registry.host);
                return registry;
            }
            assert!(registry.process.try_wait().unwrap().is_none(), "{said}");
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// Pushes an image for a platform such as `linux/amd64`, and gives its descriptor.
    pub fn image(&self, name: &str, platform: &str, config: &Value) -> Value {
        let (os, architecture) = platform.split_once('/').unwrap();
        let config = json!({ "os": os, "architecture": architecture, "config": config });
        let mut descriptor = self.manifest(name, &config, &[]);
        descriptor["platform"] = json!({ "os": os, "architecture": architecture });
        descriptor
    }

    /// Pushes a manifest whose one layer is `content`, and gives its descriptor.
    pub fn artifact(&self, name: &str, media_type: &str, content: &Value) -> Value {
        let mut descriptor =
            self.manifest(name, &json!({}), &[self.blob(name, media_type, content)]);
        descriptor["artifactType"] = media_type.into();
        descriptor
    }

    /// Pushes an index under `tag`, and gives its descriptor.
    pub fn index(&self, name: &str, tag: &str, entries: &[Value]) -> Value {
        let index = json!({ "schemaVersion": 2, "mediaType": INDEX, "manifests": entries });
        self.put(&format!("/v2/{name}/manifests/{tag}"), INDEX, &index);
        describe(INDEX, &index)
    }

    /// A server in front of this one, which answers for itself wherever `intercept` does.
    pub fn behind(
        &self,
        mut intercept: impl FnMut(&Request) -> Option<Response> + Send + 'static,
    ) -> Server {
        let host = self.host.clone();
        Server::start(move |request| {
            intercept(request).unwrap_or_else(|| {
                let accept = request.headers.get("accept").map_or("*/*", String::as_str);
                match send(
                    &host,
                    &format!("GET {}", request.path),
                    &format!("accept: {accept}"),
                    "",
                ) {
                    Reply {
                        status: 200, body, ..
                    } => Response::ok(body),
                    Reply { status, .. } => Response::status(status),
                }
            })
        })
    }

    fn manifest(&self, name: &str, config: &Value, layers: &[Value]) -> Value {
        let config = self.blob(name, CONFIG, config);
        let manifest = json!({ "schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": layers });
        self.put(
            &format!("/v2/{name}/manifests/{}", digest(&manifest)),
            MANIFEST,
            &manifest,
        );
        describe(MANIFEST, &manifest)
    }

    fn blob(&self, name: &str, media_type: &str, content: &Value) -> Value {
        let upload = send(
            &self.host,
            &format!("POST /v2/{name}/blobs/uploads/"),
            "accept: */*",
            "",
        );
        let target = format!("{}&digest={}", upload.location, digest(content));
        self.put(&target, "application/octet-stream", content);
        describe(media_type, content)
    }

    fn put(&self, target: &str, media_type: &str, content: &Value) {
        let header = format!("content-type: {media_type}");
        let reply = send(
            &self.host,
            &format!("PUT {target}"),
            &header,
            &content.to_string(),
        );
        assert_eq!(reply.status, 201, "{}", reply.body);
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn digest(content: &Value) -> String {
    format!(
        "sha256:{}",
        hex::encode(Sha256::digest(content.to_string()))
    )
}

fn describe(media_type: &str, content: &Value) -> Value {
    json!({ "mediaType": media_type, "digest": digest(content), "size": content.to_string().len() })
}

/// In HTTP 1.0, where a body simply ends with the connection.
fn send(host: &str, action: &str, header: &str, body: &str) -> Reply {
    let mut stream = TcpStream::connect(host).unwrap();
    let length = body.len();
    let request = format!(
        "{action} HTTP/1.0\r\nhost: {host}\r\n{header}\r\ncontent-length: {length}\r\n\r\n{body}"
    );
    stream.write_all(request.as_bytes()).unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    let (head, body) = reply.split_once("\r\n\r\n").unwrap();
    let location = head.lines().find_map(|it| it.strip_prefix("Location: "));
    Reply {
        status: head.split(' ').nth(1).unwrap().parse().unwrap(),
        location: location.unwrap_or_default().to_owned(),
        body: body.to_owned(),
    }
}
