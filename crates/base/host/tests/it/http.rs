use std::io::Write;
use std::net::TcpListener;
use std::time::Duration;

use bumpgate_fakes::http::{Response, Server};
use bumpgate_host::Network;
use bumpgate_host::http::{Addresses, Credential, Failure, Method, Request, send_once};

fn get(server: &Server, path: &str) -> Request {
    Request::service(Network::Registries, server.url(path).parse().unwrap())
}

/// Gives these answers in turn, and the last one ever after.
fn answering(mut responses: Vec<Response>) -> Server {
    Server::start(move |_| match responses.len() {
        1 => responses[0].clone(),
        _ => responses.remove(0),
    })
}

fn redirect(to: impl Into<String>) -> Response {
    Response::status(302).header("location", to)
}

fn authorizations(server: &Server) -> Vec<Option<String>> {
    let requests = server.take_requests().into_iter();
    requests
        .map(|mut it| it.headers.remove("authorization"))
        .collect()
}

#[test]
fn a_credential_follows_redirects_within_its_origin_and_no_further() {
    let other = answering(vec![Response::ok("there")]);
    let server = answering(vec![redirect("moved"), redirect(other.url("/end"))]);
    let request = get(&server, "/start").credential(Credential::Bearer("token".into()));
    let reply = request.bytes(100).unwrap();
    assert_eq!((reply.body, reply.url.path()), (b"there".to_vec(), "/end"));
    assert_eq!(
        authorizations(&server),
        vec![Some("Bearer token".to_owned()); 2]
    );
    assert_eq!(authorizations(&other), [None]);
}

#[test]
fn a_login_in_the_address_is_sent_and_never_printed() {
    let server = answering(vec![Response::status(404)]);
    let url = server
        .url("/file?key=secret")
        .replace("//", "//user:secret%21@");
    let request = Request::registry(Network::Registries, url.parse().unwrap());
    let error = request.bytes(100).unwrap_err();
    assert!(error.is_not_found() && !format!("{error} {error:?}").contains("secret"));
    assert_eq!(
        authorizations(&server),
        [Some("Basic dXNlcjpzZWNyZXQh".to_owned())]
    );
}

#[test]
fn the_network_setting_holds_on_every_hop() {
    let is_forbidden = |request: Request| {
        matches!(
            request.bytes(100).unwrap_err().failure,
            Failure::Forbidden(_)
        )
    };
    // This server under a spelling that the setting does not take for loopback.
    let target = answering(vec![Response::ok("")]);
    let server = answering(vec![redirect(
        target.url("/").replace("127.0.0.1", "[::ffff:127.0.0.1]"),
    )]);
    assert!(is_forbidden(get(&server, "/")));
    assert!(is_forbidden(Request::registry(
        Network::Offline,
        target.url("/").parse().unwrap()
    )));
    assert_eq!(
        (server.take_requests().len(), target.take_requests().len()),
        (1, 0)
    );
}

#[test]
fn the_network_setting_holds_for_a_write_too() {
    let server = answering(vec![Response::ok("")]);
    let (url, patience) = (server.url("/").parse().unwrap(), Duration::from_mins(1));
    let send = |network| send_once(network, &Method::POST, &url, &[], Some(b"{}"), patience);
    assert!(send(Network::Offline).is_err());
    assert!(server.take_requests().is_empty());
    assert_eq!(send(Network::Registries).unwrap().status, 200);
}

#[test]
fn endless_redirects_end() {
    let error = get(&answering(vec![redirect("/")]), "/")
        .bytes(100)
        .unwrap_err();
    assert!(matches!(error.failure, Failure::Redirect(_)), "{error}");
}

#[test]
fn only_a_passing_failure_is_tried_again_and_not_for_ever() {
    let busy = |wait| Response::status(429).header("retry-after", wait);
    let past = "Sun, 06 Nov 1994 08:49:37 GMT";
    for (responses, succeeds, attempts) in [
        (vec![busy("0"), busy(past), Response::ok("")], true, 3),
        (vec![busy("0")], false, 3),
        (vec![busy("3600")], false, 1),
        (vec![busy("Tue, 01 Jan 2999 00:00:00 GMT")], false, 1),
        (vec![Response::status(403)], false, 1),
    ] {
        let server = answering(responses);
        assert_eq!(get(&server, "/").bytes(100).is_ok(), succeeds);
        assert_eq!(server.take_requests().len(), attempts);
    }
}

#[test]
fn a_broken_download_starts_its_file_again() {
    let server = answering(vec![
        Response::ok("a long first try").cut_short(),
        Response::ok("whole"),
    ]);
    let file = tempfile::tempfile().unwrap();
    assert_eq!(get(&server, "/").save(&file, 100).unwrap().body, 5);
    assert_eq!(std::io::read_to_string(file).unwrap(), "whole");
}

#[test]
fn a_body_may_reach_its_limit_and_not_pass_it() {
    for response in [
        Response::ok("12345"),
        Response::ok("12345").without_length(),
    ] {
        let server = answering(vec![response]);
        assert_eq!(get(&server, "/").bytes(5).unwrap().body, b"12345");
        let error = get(&server, "/").bytes(4).unwrap_err();
        assert!(matches!(error.failure, Failure::TooLarge(4)), "{error}");
    }
}

#[test]
fn a_body_that_has_not_changed_is_not_sent_again() {
    let server = Server::start(|request| match request.headers.get("if-none-match") {
        Some(tag) if tag == "\"1\"" => Response::status(304),
        _ => Response::ok("body").header("etag", "\"1\""),
    });
    let validator = get(&server, "/").bytes(100).unwrap().validator;
    let again = get(&server, "/").unless_unchanged(&validator).bytes(100);
    assert!(again.unwrap_err().is_unchanged());
}

#[test]
fn a_guarded_request_reaches_loopback_by_no_spelling_or_pooled_connection() {
    let server = answering(vec![Response::ok("inside")]);
    assert!(get(&server, "/").bytes(100).is_ok());
    server.take_requests();
    for host in ["127.0.0.1", "localhost", "2130706433", "0x7f.1"] {
        let url = server.url("/").replace("127.0.0.1", host).parse().unwrap();
        let request = Request::service(Network::Registries, url).only_to(Addresses::Public);
        assert!(
            matches!(request.bytes(100).unwrap_err().failure, Failure::NotPublic),
            "{host}"
        );
        assert!(matches!(request.destination(), Err(Failure::NotPublic)));
    }
    assert!(server.take_requests().is_empty());
}

#[test]
fn a_destination_is_found_with_or_without_head_and_only_on_the_web() {
    let server = answering(vec![
        Response::status(405),
        redirect("/end"),
        Response::status(403),
    ]);
    assert_eq!(get(&server, "/").destination().unwrap().path(), "/end");
    let methods = server.take_requests().into_iter().map(|it| it.method);
    assert_eq!(methods.collect::<Vec<_>>(), ["HEAD", "GET", "GET"]);
    let server = answering(vec![redirect("file:///feed.xml")]);
    assert!(matches!(
        get(&server, "/").destination(),
        Err(Failure::Redirect(_))
    ));
}

#[test]
fn a_reply_that_drips_for_ever_is_cut_off() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let mut client = listener.accept().unwrap().0;
        let mut next = &b"HTTP/1.1 200 OK\r\n\r\n"[..];
        while client.write_all(next).is_ok() {
            next = b" ";
            std::thread::sleep(Duration::from_millis(20));
        }
    });
    let request = Request::service(Network::Registries, url.parse().unwrap());
    let error = request
        .within(Duration::from_millis(300))
        .bytes(1 << 20)
        .unwrap_err();
    assert!(matches!(error.failure, Failure::TooSlow), "{error}");
}
