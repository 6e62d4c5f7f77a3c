//! The two small programs between bumpgate and a sandboxed command.
//!
//! The supervisor adopts every orphan and kills them all when the command ends or its own stdin
//! closes, which happens on a timeout, on Ctrl-C, and however bumpgate dies. Without bubblewrap,
//! the confiner restricts itself and becomes the command. Orders travel through pipes, so no
//! credential shows in a process list, and no variable meant for the command affects these two.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{self, Child, Command, Stdio};
use std::{env, fs, thread};

use rustix::process::{Pid, Signal, WaitOptions};
use serde::{Deserialize, Serialize};

use super::{Invocation, Sandbox, system};

pub(super) const SUPERVISE: &str = "--internal-supervise";
const CONFINE: &str = "--internal-confine";
/// What a shell returns for a command that it cannot start.
const CANNOT_START: i32 = 127;

#[derive(Serialize, Deserialize)]
pub(super) struct Order {
    sandbox: Sandbox,
    pub(super) invocation: Invocation,
    pub(super) readable: Vec<PathBuf>,
}

impl Order {
    pub(super) fn new(sandbox: &Sandbox, invocation: &Invocation) -> Self {
        Self {
            sandbox: sandbox.clone(),
            invocation: invocation.clone(),
            readable: system::readable(&invocation.access),
        }
    }
}

/// Must be the first call in `main`. It does not return if this process is one of the two.
pub fn serve_if_asked() {
    let serve = match env::args_os().nth(1) {
        Some(argument) if argument == SUPERVISE => supervise,
        Some(argument) if argument == CONFINE => confine,
        _ => return,
    };
    let mut line = String::new();
    let served = io::stdin().read_line(&mut line).and_then(|_| {
        let order: Order = serde_json::from_str(&line)?;
        serve(&order)
    });
    process::exit(served.unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "bumpgate: cannot start the command: {error}");
        CANNOT_START
    }));
}

fn supervise(order: &Order) -> io::Result<i32> {
    // A socket or file that bumpgate inherited would be a way out.
    close_fds::set_fds_cloexec(3, &[]);
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    let command = Pid::from_child(&start(order)?);
    thread::spawn(move || {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        let _ = rustix::process::kill_process(command, Signal::KILL);
    });
    let status = loop {
        match rustix::process::wait(WaitOptions::empty())? {
            Some((pid, status)) if pid == command => break status,
            _ => {}
        }
    };
    let _ = rustix::process::kill_process_group(command, Signal::KILL);
    while rustix::process::wait(WaitOptions::NOHANG).is_ok() {
        for orphan in children() {
            let _ = rustix::process::kill_process_group(orphan, Signal::KILL);
            let _ = rustix::process::kill_process(orphan, Signal::KILL);
        }
    }
    let signal = || 128 + status.terminating_signal().unwrap_or_default();
    Ok(status.exit_status().unwrap_or_else(signal))
}

fn start(order: &Order) -> io::Result<Child> {
    #[cfg(target_os = "linux")]
    if let Sandbox::Bubblewrap(program) = &order.sandbox {
        return super::bubblewrap::start(program, order);
    }
    let mut confiner = Command::new(super::this_program()?);
    let mut child = confiner.arg(CONFINE).stdin(Stdio::piped()).spawn()?;
    let orders = child.stdin.take().expect("stdin is piped");
    serde_json::to_writer(io::BufWriter::new(orders), order)?;
    Ok(child)
}

fn children() -> impl Iterator<Item = Pid> {
    let this = process::id().to_string();
    let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
    processes.filter_map(move |entry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        // `pid (name) state parent …`, where the name may hold any bytes.
        let stat = fs::read(entry.path().join("stat")).ok()?;
        let after_name = stat.rsplit(|&byte| byte == b')').next()?;
        let parent = str::from_utf8(after_name).ok()?.split_whitespace().nth(1)?;
        (parent == this).then_some(pid)
    })
}

fn confine(order: &Order) -> io::Result<i32> {
    let invocation = &order.invocation;
    // With no controlling terminal, the command cannot type into the user's.
    rustix::process::setsid()?;
    #[cfg(target_os = "linux")]
    if order.sandbox == Sandbox::Landlock {
        super::landlock::restrict(order)?;
        super::seccomp::restrict(invocation.access.network).map_err(io::Error::other)?;
    }
    let (program, arguments) = invocation
        .words
        .split_first()
        .expect("a command has a program");
    Err(Command::new(program)
        .args(arguments)
        .current_dir(&invocation.directory)
        .envs(&invocation.env)
        .stdin(Stdio::null())
        .exec())
}
