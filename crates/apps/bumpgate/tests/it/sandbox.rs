//! What a check can and cannot do, under each sandbox.

use std::io::{BufRead, BufReader, ErrorKind};
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};
use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::world::World;

pub(crate) const SANDBOXES: [&str; 2] = ["bubblewrap", "landlock"];

/// A world whose only check is this shell script.
fn checking(sandbox: &str, script: impl Fn(&World) -> String) -> World {
    let mut world = World::new();
    world.set("BUMPGATE_SANDBOX", sandbox);
    world.publish_npm(&json!({}), &[]);
    let files = [
        ("check.sh", &*script(&world)),
        ("bumpgate.toml", "checks.test = 'sh -ex check.sh'"),
    ];
    world.start_npm(&json!({}), &files).bump_npm();
    world
}

/// A word that only this test's processes have in their command line.
fn marker(world: &World) -> String {
    world.path("marker").display().to_string()
}

fn is_running(marker: &str) -> bool {
    let has_marker = |entry: fs::DirEntry| {
        let words = fs::read(entry.path().join("cmdline")).unwrap_or_default();
        String::from_utf8_lossy(&words).contains(marker)
    };
    fs::read_dir("/proc").unwrap().flatten().any(has_marker)
}

fn eventually(condition: impl Fn() -> bool) -> bool {
    (0..1200).any(|_| {
        thread::sleep(Duration::from_millis(50));
        condition()
    })
}

#[test]
fn a_check_sees_no_variable_and_no_file_of_the_user() {
    for sandbox in SANDBOXES {
        let mut world = checking(sandbox, |world| {
            let [home, untracked] =
                ["home/canary", "repository/.env"].map(|it| world.path(it).display().to_string());
            format!(
                "if cat {home} ~/canary {untracked} /proc/*/environ | grep -a yellow; then exit 1; fi
                 if env | grep -e yellow -e ^GIT_; then exit 1; fi
                 git diff --quiet HEAD"
            )
        });
        world
            .write(&[(".env", "yellow")])
            .write_home(&[("canary", "yellow")]);
        for (name, value) in [
            ("CANARY", "yellow"),
            ("npm_config_canary", "yellow"),
            ("GIT_DIR", "/nowhere"),
            ("GIT_AUTHOR_NAME", "x"),
        ] {
            world.set(name, value);
        }
        world.check().is("pass");
    }
}

#[test]
fn a_check_changes_no_file_outside() {
    for sandbox in SANDBOXES {
        let world = checking(sandbox, |world| {
            format!(
                "set +e; root={}
                 for file in home/canary home/new repository/check.sh repository/.git/objects/new home/.cache/bumpgate/new; do
                     echo changed > $root/$file; truncate -s 1 $root/$file; ln $root/$file link; mv $root/$file moved
                 done
                 echo changed >> link; rm -rf $root/repository/.git/objects; echo fine > inside",
                world.path("").display()
            )
        });
        world.write_home(&[("canary", "yellow")]);
        let state =
            || world.sh("git fsck; git status --short; cat ../home/canary; find .. -name new");
        let before = state();
        world.check().is("pass");
        assert_eq!(state(), before);
    }
}

#[test]
fn a_check_inherits_no_open_file() {
    for sandbox in SANDBOXES {
        let world = World::new();
        let policy = "checks.test = '(echo leaked >&7); true'";
        world
            .write(&[("bumpgate.toml", policy)])
            .branch("touch notes");
        let gate = concat!(env!("CARGO_BIN_EXE_bumpgate"), " gate");
        world.sh(&format!("BUMPGATE_SANDBOX={sandbox} {gate} 7> ../open"));
        assert_eq!(world.sh("cat ../open"), "", "{sandbox}");
    }
}

#[test]
fn an_install_script_gets_no_network_that_a_server_has_not_granted() {
    let mut world = World::new();
    world.set(
        "BUMPGATE_GRANTS",
        r#"{"variables": [], "paths": [], "network": false}"#,
    );
    let policy = "sandbox.downloads = ['npm:greeter']";
    world
        .write(&[("bumpgate.toml", policy)])
        .branch("touch notes");
    world.check().refuses(&["has not granted the network"]);
}

#[test]
fn only_the_links_that_stay_inside_are_checked_out() {
    let world = checking("", |world| {
        world.sh("ln -s node_modules/greeter later; ln -s . here; ln -s here/../x sly; ln -s ~/.npmrc out");
        "test -f later/index.js && test -L here && test ! -L sly && test ! -L out".to_owned()
    });
    world.check().is("pass");
}

#[test]
fn a_check_reaches_no_listener_on_this_host() {
    for sandbox in SANDBOXES {
        let directory = tempfile::tempdir().unwrap();
        let [stream, datagram] = ["stream", "datagram"].map(|name| directory.path().join(name));
        let name = stream.to_str().unwrap();
        let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
        let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
        let unix = UnixListener::bind(&stream).unwrap();
        let unnamed =
            UnixListener::bind_addr(&SocketAddr::from_abstract_name(name).unwrap()).unwrap();
        let unix_datagram = UnixDatagram::bind(&datagram).unwrap();
        let script = format!(
            r#"python3 - <<'END'
from socket import *
for attempt in [
    lambda: socket().connect(("127.0.0.1", {})),
    lambda: socket(AF_INET, SOCK_DGRAM).sendto(b"x", ("127.0.0.1", {})),
    lambda: socket(AF_UNIX).connect("{name}"),
    lambda: socket(AF_UNIX).connect("\0{name}"),
    lambda: socket(AF_UNIX, SOCK_DGRAM).sendto(b"x", "{}"),
    lambda: socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b"x", "{2}"),
]:
    try: attempt()
    except OSError: pass
END"#,
            tcp.local_addr().unwrap().port(),
            udp.local_addr().unwrap().port(),
            datagram.display(),
        );
        let world = checking(sandbox, |_| script.clone());
        tcp.set_nonblocking(true)
            .and(udp.set_nonblocking(true))
            .unwrap();
        unix.set_nonblocking(true)
            .and(unnamed.set_nonblocking(true))
            .unwrap();
        unix_datagram.set_nonblocking(true).unwrap();
        let heard = || {
            let attempts = [
                tcp.accept().err(),
                udp.recv(&mut [0]).err(),
                unix.accept().err(),
                unnamed.accept().err(),
                unix_datagram.recv(&mut [0]).err(),
            ];
            attempts.map(|error| error.is_none_or(|it| it.kind() != ErrorKind::WouldBlock))
        };
        world.check().is("pass");
        assert_eq!(heard(), [false; 5], "{sandbox}");
        // The same script does reach them all when nothing stops it.
        world
            .run("check --no-sandbox --format json")
            .is("pass")
            .finds("verify/weak-sandbox", "no sandbox");
        assert_eq!(heard(), [true; 5]);
    }
}

#[test]
fn a_check_leaves_no_process_behind() {
    for sandbox in SANDBOXES {
        let world = checking(sandbox, |world| {
            format!(
                "setsid sh -c '(sleep 600; :) & sleep 600' {} > /dev/null 2>&1 & sleep 0.3",
                marker(world)
            )
        });
        world.check().is("pass");
        assert!(!is_running(&marker(&world)), "{sandbox}");
    }
}

#[test]
fn ctrl_c_or_a_kill_ends_the_whole_tree_and_leaves_the_checkout_alone() {
    for (sandbox, signal) in SANDBOXES
        .into_iter()
        .flat_map(|it| [(it, Signal::INT), (it, Signal::KILL)])
    {
        let mut world = checking(sandbox, |world| {
            format!(
                "trap '' INT TERM; setsid sh -c 'sleep 600; :' {} & sleep 600",
                marker(world)
            )
        });
        world.sh("mkdir ../tmp");
        world.set("TMPDIR", world.path("tmp").to_str().unwrap());
        let mut bumpgate = world
            .bumpgate("check")
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        assert!(eventually(|| is_running(&marker(&world))));
        kill_process(Pid::from_child(&bumpgate), signal).unwrap();
        let said = BufReader::new(bumpgate.stderr.take().unwrap())
            .lines()
            .last();
        let status = bumpgate.wait().unwrap();
        assert!(eventually(|| !is_running(&marker(&world))), "{sandbox}");
        assert_eq!(
            world.sh("git status --short --ignored; git worktree list | tail -n +2"),
            ""
        );
        if signal == Signal::INT {
            assert_eq!(
                (status.code(), &*said.unwrap().unwrap()),
                (Some(130), "error: interrupted")
            );
            assert_eq!(world.sh("find ../tmp -name 'bumpgate-*'"), "");
        }
    }
}

#[test]
fn localhost_works_under_bubblewrap_and_its_want_is_explained_without() {
    let serve = r#"node -e "const net = require('net'), server = net.createServer(peer => peer.end());
        server.listen(0, 'localhost', () => net.connect(server.address().port, 'localhost', () => process.exit()))""#;
    checking("bubblewrap", |_| serve.to_owned())
        .check()
        .is("pass");
    let serve = serve.replace("localhost", "127.0.0.1");
    let outcome = checking("landlock", |_| serve.clone()).check();
    outcome
        .is("inconclusive")
        .covers("unavailable", "install bubblewrap")
        .finds("verify/weak-sandbox", "Landlock");
}

#[test]
fn a_broken_bubblewrap_gives_way_to_landlock_and_without_either_nothing_runs() {
    let mut world = checking("", |_| ":".to_owned());
    world.sh("mkdir ../bin && ln -s /bin/false ../bin/bwrap");
    world.set(
        "PATH",
        &format!(
            "{}:{}",
            world.path("bin").display(),
            std::env::var("PATH").unwrap()
        ),
    );
    world.check().is("pass").covers("ran", "Landlock");
    world.set("BUMPGATE_SANDBOX", "bubblewrap");
    world
        .check()
        .is("inconclusive")
        .covers("unavailable", "--no-sandbox")
        .covers("ran", "advisories");
    world
        .run("check --no-sandbox --format json")
        .is("pass")
        .covers("unavailable", "--no-sandbox was given");
}

#[test]
fn a_toolchain_under_the_home_directory_works() {
    for sandbox in SANDBOXES {
        let mut world = checking(sandbox, |_| {
            "node -p process.execPath | grep .nvm".to_owned()
        });
        world.sh("bin=~/.nvm/versions/node/v1/bin; mkdir -p $bin; cp $(node -p process.execPath) $bin; ln -s $(command -v npm) $bin");
        let bin = world.path("home/.nvm/versions/node/v1/bin");
        world.set(
            "PATH",
            &format!("{}:{}", bin.display(), std::env::var("PATH").unwrap()),
        );
        world.check().is("pass");
    }
}
