//! Starts a job's process, and watches over it.

use std::process::Stdio;
use std::time::Duration;
use std::{env, io};

use bumpgate_host::grants::{GRANTS_VARIABLE, Reach};
use bumpgate_host::{Network, clock, sandbox};
use bumpgate_report::printable;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, Command};
use tokio::sync::{Mutex, Notify};
use tokio::time::{sleep, timeout};

use crate::Run;
use crate::config::Model;
use crate::job::{self, Ending, Order, Outcome};
use crate::node::Node;

const BEAT: Duration = Duration::from_secs(1);
const LONGEST_JOB: Duration = Duration::from_hours(4);
const MAX_OUTCOME_BYTES: u64 = 32 << 20;
const MAX_LOG_BYTES: u64 = 1 << 20;

/// Every job has these. They say where the machine's tools and services are.
const SHARED_VARIABLES: &[&str] = &[
    "PATH",
    "HOME",
    "USER",
    "LANG",
    "TMPDIR",
    "TZDIR",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
    "https_proxy",
    "http_proxy",
    "no_proxy",
    "JAVA_HOME",
    "CARGO_HOME",
    "RUSTUP_HOME",
    "PYENV_ROOT",
    "GOROOT",
    "GITHUB_SERVER_URL",
    "BUMPGATE_OSV_API",
    "BUMPGATE_OSV_EXPORT",
    "BUMPGATE_KEV_URL",
    "BUMPGATE_EPSS_URL",
    "BUMPGATE_INDEX_MAX_DAYS",
];

/// And these, with leave to read what they name.
const CERTIFICATE_VARIABLES: &[&str] = &[
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "PIP_CERT",
    "GIT_SSL_CAINFO",
];

pub(super) enum Supervised {
    Ended(Box<Outcome>),
    /// The run was superseded, cancelled or taken for dead meanwhile.
    Dismissed,
    /// This worker is stopping, and the job did not finish in time.
    HandedBack,
}

/// This program, with none of the worker's secrets.
pub(super) fn bumpgate(node: &Node, granted: &[String]) -> io::Result<Command> {
    let mut command = Command::new(sandbox::this_program()?);
    let is_passed = |name: &str| {
        SHARED_VARIABLES.contains(&name)
            || CERTIFICATE_VARIABLES.contains(&name)
            || granted.iter().any(|it| it == name)
    };
    let network = match node.network {
        Network::Open => "open",
        Network::Registries => "registries",
        Network::Offline => "offline",
    };
    command
        .arg0("bumpgate")
        .env_clear()
        .envs(env::vars_os().filter(|it| it.0.to_str().is_some_and(is_passed)))
        .env("BUMPGATE_NETWORK", network)
        .env("BUMPGATE_SANDBOX", "bubblewrap")
        .current_dir(&node.directory)
        // Ctrl-C at a terminal is for the worker, which drains.
        .process_group(0)
        .kill_on_drop(true);
    Ok(command)
}

fn order(node: &Node, run: &Run, members: &[Run]) -> io::Result<Order> {
    let repairs = node.config.repairs(&run.repository);
    let model = node.config.model.clone().filter(|_| repairs);
    let with_key = |it: Model| {
        let key = it
            .key
            .map(|key| key.resolve(&Reach::Everything))
            .transpose();
        Ok::<_, io::Error>(Model {
            key: key.map_err(io::Error::other)?,
            agent: it.agent,
            endpoint: it.endpoint,
            protocol: it.protocol,
            name: it.name,
            max_tokens: it.max_tokens,
        })
    };
    let members = members.iter().filter_map(|it| it.task.proposal());
    Ok(Order {
        task: run.task.clone(),
        members: members.map(|it| (it.number, it.head.clone())).collect(),
        remote: node.remote(&run.repository).map_err(io::Error::other)?,
        quarters: node
            .directory
            .join(job::QUARTERS)
            .join(run.repository.directory()),
        index: node.home.path().join("advisories"),
        is_relaunch: run.first_death.is_some(),
        link: node.config.link(run.id),
        forge_variables: node.forge_variables.clone(),
        time_zone: node.config.time_zone(&run.repository, &run.task),
        repairs,
        model: model.map(with_key).transpose()?,
    })
}

pub(super) async fn supervise(node: &Node, run: &Run, members: &[Run]) -> io::Result<Supervised> {
    let (order, mut grants) = (
        order(node, run, members)?,
        node.config.grants(&run.repository),
    );
    let certificates = CERTIFICATE_VARIABLES.iter().filter_map(env::var_os);
    grants.paths.extend(certificates.map(Into::into));
    let mut child = bumpgate(node, &grants.variables)?
        .arg(job::SUBCOMMAND)
        .env(GRANTS_VARIABLE, serde_json::to_string(&grants)?)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let (Some(mut stdin), Some(stdout), Some(stderr)) = pipes else {
        unreachable!("all three are piped");
    };
    // On stdin, since the forge's token must be in no variable that a repository's settings could name.
    stdin
        .write_all((serde_json::to_string(&order)? + "\n").as_bytes())
        .await?;

    let (log, mut printed) = (Mutex::new(String::new()), Vec::new());
    let mut stdout = BufReader::new(stdout.take(MAX_OUTCOME_BYTES));
    let asked = Notify::new();
    let finished = async {
        let ended = async {
            while stdout.read_until(b'\n', &mut printed).await? > 0 && printed == job::MAY_I_MERGE {
                printed.clear();
                asked.notify_one();
            }
            child.wait().await
        };
        tokio::pin!(ended);
        tokio::select! {
            biased;
            () = collect(stderr, &log) => ended.await,
            // Something that it started may still hold its stderr.
            status = &mut ended => status,
        }
    };
    let cut_short = {
        tokio::pin!(finished);
        let cut_short = tokio::select! {
            status = &mut finished => Ok(status?),
            () = keep_alive(node, run.id, &log, &asked, &mut stdin) => Err(Supervised::Dismissed),
            () = node.drained() => Err(Supervised::HandedBack),
            () = sleep(LONGEST_JOB) => Err(died("it ran for more than four hours")),
        };
        if cut_short.is_err() {
            // The end of its input tells it to stop, as the death of this process would.
            drop(stdin);
            let _ = timeout(job::TIME_TO_STOP * 2, finished).await;
        }
        cut_short
    };
    flush(node, run.id, &log).await;
    Ok(match cut_short {
        Err(why) => why,
        Ok(status) => match serde_json::from_slice::<Outcome>(&printed) {
            Ok(outcome) if outcome.ending != Ending::Died => Supervised::Ended(Box::new(outcome)),
            // A service manager may send its SIGTERM to every process at once.
            _ if node.is_stopping() => Supervised::HandedBack,
            Ok(outcome) => Supervised::Ended(Box::new(outcome)),
            Err(_) => died(&format!("its process ended with no result ({status})")),
        },
    })
}

fn died(why: &str) -> Supervised {
    Supervised::Ended(Box::new(Outcome::new(Ending::Died, why)))
}

async fn collect(stderr: ChildStderr, log: &Mutex<String>) {
    let mut lines = BufReader::new(stderr.take(MAX_LOG_BYTES)).split(b'\n');
    while let Ok(Some(line)) = lines.next_segment().await {
        let (time, text) = (
            clock::now().strftime("%T").to_string(),
            printable(&String::from_utf8_lossy(&line)),
        );
        log.lock().await.extend([&time, "  ", &text, "\n"]);
    }
}

/// Ends when the run is no longer running. While the database is down, the job goes on, but
/// merges nothing: leave takes a beat that came after the question, and so after any earlier cancel.
async fn keep_alive(
    node: &Node,
    id: i64,
    log: &Mutex<String>,
    asked: &Notify,
    job: &mut ChildStdin,
) {
    let mut is_waiting = false;
    loop {
        match node.records.beat(id).await {
            Ok(false) => return,
            Ok(true) if is_waiting => is_waiting = job.write_all(b"\n").await.is_err(),
            _ => {}
        }
        flush(node, id, log).await;
        is_waiting |= timeout(BEAT, asked.notified()).await.is_ok();
    }
}

async fn flush(node: &Node, id: i64, log: &Mutex<String>) {
    let text = log.lock().await.clone();
    if !text.is_empty() && node.records.append_log(id, &text).await.is_ok() {
        log.lock().await.drain(..text.len());
    }
}
