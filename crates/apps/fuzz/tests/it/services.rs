//! What forges, agents and feed readers send.

use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;

use bumpgate_fakes::fuzz::{self, quoted};
use bumpgate_fakes::http::{Response, Server};
use bumpgate_forge::{Kind, webhook};
use bumpgate_host::Network;
use bumpgate_host::git::remote::Address;
use bumpgate_llm::{Endpoint, Protocol, Proxy};
use bumpgate_watchlist::{decode, opml};
use ring::hmac;

#[test]
fn webhooks() {
    let seeds = [
        r#"{"repository": {"full_name": "a/b"}, "issue": {"number": 1, "pull_request": {}}}"#,
        r#"{"repository": {"full_name": "a/b"}, "sha": "ab", "context": "c", "state": "success"}"#,
        r#"{"object_kind": "note", "project": {"path_with_namespace": "a/b"},
            "merge_request": {"iid": 1}, "object_attributes": {"iid": 2, "status": "failed"}}"#,
    ];
    let key = hmac::Key::new(hmac::HMAC_SHA256, b"secret");
    fuzz::run(500, seeds, |input| {
        let signature = format!("sha256={}", hex::encode(hmac::sign(&key, input.bytes)));
        let read = |kind, header| webhook::read(kind, "secret", &|_| Some(header), input.bytes);
        read(Kind::Github, &*signature).is_ok() | read(Kind::Gitlab, "secret").is_ok()
    });
}

#[test]
fn requests_to_the_proxy() {
    let model = Server::start(|_| Response::ok(r#"{"usage": {"total_tokens": 1}}"#));
    let endpoint = Endpoint::new(&model.url(""), Protocol::OpenAi, None, Network::Registries);
    let proxy = Proxy::start(endpoint.unwrap(), u64::MAX / 2).unwrap();
    let seed = r#"POST /v1/chat/completions?a=b HTTP/1.1
accept: */*
content-length: 65536

{"max_tokens": 10, "n": 1, "stream": true, "tools": [{"type": "function"}],
 "messages": [{"content": [{"image_url": {"url": "data:a"}}]}]}"#;
    fuzz::run(200, [seed.replace('\n', "\r\n")], |input| {
        let (mut stream, mut reply) = (UnixStream::connect(proxy.socket()).unwrap(), Vec::new());
        // It may answer before it has read everything.
        let _ = stream.write_all(input.bytes);
        let _ = stream.shutdown(Shutdown::Write);
        let _ = stream.read_to_end(&mut reply);
        assert!(reply.starts_with(b"HTTP/1.1 "), "the proxy did not answer");
        model.take_requests();
        reply.starts_with(b"HTTP/1.1 200")
    });
}

#[test]
fn subscriptions() {
    fuzz::run(300, quoted("flows/watchlist/src/opml.rs"), |input| {
        decode(input.bytes, Some(&input.text()));
        opml::read(input.bytes).is_ok_and(|it| !opml::as_policy(&it).is_empty())
    });
}

#[test]
fn addresses_of_repositories_and_images() {
    let seeds = quoted("base/host/src/git/remote/address.rs");
    fuzz::run(
        500,
        [seeds, quoted("facts/kube/src/image.rs")].concat(),
        |input| {
            let text = input.text();
            let repository: Option<Address> = bumpgate_registries::git::repository(&text);
            bumpgate_registries::oci::full_name(&text).is_some()
                | bumpgate_kube::Image::parse(&text).is_ok()
                | repository.is_some()
        },
    );
}
