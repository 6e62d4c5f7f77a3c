//! Starts a supervised command and collects its output.

use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use super::supervisor::{Order, SUPERVISE};
use super::{Invocation, Sandbox};
use crate::{disk, interrupt};

pub const MAX_OUTPUT_BYTES: u64 = 256 << 20;
/// Only its end is shown, and tidying all of it would take several times its size in memory.
const KEPT_OF_TOO_MUCH: usize = 64 << 10;
pub(super) const POLL: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Death by a signal is 128 plus its number, as a shell reports it.
    Code(i32),
    TimedOut,
    /// It was stopped for printing more than [`MAX_OUTPUT_BYTES`].
    TooMuchOutput,
}

impl Exit {
    pub fn is_success(self) -> bool {
        self == Self::Code(0)
    }
}

impl Sandbox {
    /// Returns stdout and stderr as they interleaved, once every process it started is gone.
    /// Ctrl-C is an error of kind [`io::ErrorKind::Interrupted`]. A failure on a full disk is an
    /// error too, so that it is never compared with the other side, or cached.
    pub fn run(&self, invocation: &Invocation) -> io::Result<(Exit, Vec<u8>)> {
        let (mut supervisor, output) = self.supervise(invocation)?;
        let (finished, finish) = mpsc::channel::<()>();
        let reader = thread::spawn(move || {
            let _finished = finished;
            let mut bytes = Vec::new();
            output
                .take(MAX_OUTPUT_BYTES)
                .read_to_end(&mut bytes)
                .map(|_| bytes)
        });
        let started = Instant::now();
        let mut timed_out = false;
        while finish.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
            timed_out = started.elapsed() > invocation.timeout;
            if timed_out || interrupt::check().is_err() {
                break;
            }
        }
        // Waiting closes its stdin first.
        let status = supervisor.wait()?;
        interrupt::check()?;
        let Some(code) = status.code() else {
            return Err(io::Error::other("the sandbox's supervisor was killed"));
        };
        let mut bytes = reader.join().expect("reading does not panic")?;
        let exit = match bytes.len() as u64 {
            MAX_OUTPUT_BYTES => {
                bytes = bytes.split_off(bytes.len() - KEPT_OF_TOO_MUCH);
                Exit::TooMuchOutput
            }
            _ if timed_out => Exit::TimedOut,
            _ => Exit::Code(code),
        };
        let written = invocation.access.write.iter().map(AsRef::as_ref);
        if !exit.is_success()
            && let Some(directory) = disk::full(&bytes, written)
        {
            let directory = directory.display();
            let reason =
                format!("a command found no space left on the disk that holds {directory}");
            return Err(io::Error::new(io::ErrorKind::StorageFull, reason));
        }
        Ok((exit, bytes))
    }

    /// The supervisor, whose stdin is the command's lifeline, and the command's output.
    pub(super) fn supervise(&self, invocation: &Invocation) -> io::Result<(Child, io::PipeReader)> {
        interrupt::check()?;
        let mut order = serde_json::to_vec(&Order::new(self, invocation))?;
        order.push(b'\n');
        let (output, sink) = io::pipe()?;
        let mut supervisor = Command::new(super::this_program()?)
            .arg(SUPERVISE)
            .env_clear()
            // Out of the terminal's reach: it must outlive Ctrl-C to clean up.
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(sink.try_clone()?)
            .stderr(sink)
            .spawn()?;
        let lifeline = supervisor.stdin.as_mut().expect("stdin is piped");
        lifeline.write_all(&order)?;
        Ok((supervisor, output))
    }
}
