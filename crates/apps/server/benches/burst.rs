//! A burst of webhooks against the bare queue, and the pages with few runs and with many.
//!
//! `cargo bench -p bumpgate-server`. It uses SQLite, or the empty database at `BUMPGATE_DATABASE_URL`.
//! With `-- pages` it leaves out the burst.

#![expect(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "it is a benchmark"
)]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use apalis::prelude::*;
use bumpgate_host::{Home, Network};
use bumpgate_server::Options;
use ring::hmac;
use serde_json::{Value, json};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{AnyPool, AssertSqlSafe, query, query_scalar};
use tokio::runtime::Runtime;

const BURST: u32 = 10_000;
const SENDERS: u32 = 8;

struct Client(BufReader<TcpStream>);

impl Client {
    fn connect(address: SocketAddr) -> Self {
        let stream = std::iter::repeat_with(|| TcpStream::connect(address))
            .flatten()
            .next();
        Self(BufReader::new(stream.unwrap()))
    }

    fn send(&mut self, start: &str, header: &str, body: &str) -> u16 {
        let request = format!(
            "{start} HTTP/1.1\r\nhost: x\r\n{header}\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        );
        self.0.get_mut().write_all(request.as_bytes()).unwrap();
        let head = (&mut self.0).lines().map(Result::unwrap);
        let head: Vec<_> = head.take_while(|it| !it.is_empty()).collect();
        let length = head
            .iter()
            .find_map(|it| it.strip_prefix("content-length: "));
        self.0
            .read_exact(&mut vec![0; length.unwrap().parse().unwrap()])
            .unwrap();
        head[0][9..12].parse().unwrap()
    }
}

/// Until `jobs`, the queue's table, has the whole burst as done.
async fn drained(pool: &AnyPool, jobs: &str, lane: &str) {
    let sql = format!("SELECT COUNT(*) FROM {jobs} WHERE job_type = '{lane}' AND status = 'Done'");
    let count = || query_scalar::<_, i64>(AssertSqlSafe(&*sql)).fetch_one(pool);
    while count().await.unwrap() < BURST.into() {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

/// apalis with the server's settings, and a handler that does nothing.
macro_rules! bare {
    ($library:ident, $storage:ident, $pool:expr) => {{
        let config = $library::Config::default().queue("bare").batch_size(32);
        let storage = $library::$storage::<Value>::new(&$pool).with_config(config);
        for sender in 0..SENDERS {
            let mut storage = storage.clone();
            tokio::spawn(async move {
                for number in (sender..BURST).step_by(SENDERS as usize) {
                    let task = TaskBuilder::new(json!({ "number": number })).idempotency_key(number.to_string());
                    storage.push_task(task.build()).await.unwrap();
                }
            });
        }
        let worker = WorkerBuilder::new("bare").backend(storage.poll_with_interval(Duration::from_millis(250)));
        tokio::spawn(worker.concurrency(16).build(|_: Value| async {}).run())
    }};
}

async fn bare_queue(postgres: Option<&str>, file: &Path) -> Duration {
    let (start, worker, url, jobs);
    if let Some(postgres) = postgres {
        let pool = sqlx::postgres::PgPoolOptions::new()
            .max_connections(6)
            .connect(postgres)
            .await
            .unwrap();
        apalis_postgres::PostgresStorage::setup(&pool)
            .await
            .unwrap();
        (start, url, jobs) = (Instant::now(), postgres.to_owned(), "apalis.jobs");
        worker = bare!(apalis_postgres, PostgresStorage, pool);
    } else {
        let options = SqliteConnectOptions::new()
            .filename(file)
            .create_if_missing(true);
        let options = options
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Normal);
        let pool = SqlitePoolOptions::new()
            .max_connections(1)
            .test_before_acquire(false);
        let pool = pool.connect_with(options).await.unwrap();
        apalis_sqlite::SqliteStorage::migrations()
            .run(&pool)
            .await
            .unwrap();
        query("DROP INDEX LIdx").execute(&pool).await.unwrap();
        (start, url, jobs) = (
            Instant::now(),
            format!("sqlite://{}", file.display()),
            "Jobs",
        );
        worker = bare!(apalis_sqlite, SqliteStorage, pool);
    }
    drained(&AnyPool::connect(&url).await.unwrap(), jobs, "bare").await;
    worker.abort();
    start.elapsed()
}

/// Each is the status of a commit that no run waits for, with 6 kB of other fields as GitHub's has.
fn send_burst(address: SocketAddr, secret: &str) -> Instant {
    let key = hmac::Key::new(hmac::HMAC_SHA256, secret.trim().as_bytes());
    let hooks = (0..BURST).map(|number| {
        let repository = json!({ "full_name": "acme/app", "description": "x".repeat(6000) });
        let body = json!({ "repository": repository, "sha": format!("{number:040x}"), "context": "ci", "state": "success" });
        let body = body.to_string();
        (format!("x-hub-signature-256: sha256={}", hex::encode(hmac::sign(&key, body.as_bytes()))), body)
    });
    let (hooks, start) = (hooks.collect::<Vec<_>>(), Instant::now());
    thread::scope(|scope| {
        for share in hooks.chunks((BURST / SENDERS) as usize) {
            scope.spawn(move || {
                let mut client = Client::connect(address);
                for (signature, body) in share {
                    assert_eq!(client.send("POST /hooks/github", signature, body), 202);
                }
            });
        }
    });
    start
}

/// One in forty waits for a person, which is enough to fill that list on a page.
async fn add_runs(records: &AnyPool, numbers: std::ops::Range<i64>) {
    let (now, mut transaction) = (jiff::Timestamp::now(), records.begin().await.unwrap());
    for number in numbers {
        let is_waiting = number % 40 == 0;
        let (state, section) = if is_waiting {
            ("waiting", "person")
        } else {
            ("done", "done")
        };
        let event =
            json!({ "at": now, "state": state, "text": "pass: nothing holds left 1.0.0 → 1.1.0" });
        let run = json!({
            "repository": "github:acme/app", "task": { "land": format!("branch-{number}") }, "state": state,
            "is_current": is_waiting, "summary": event["text"], "next_step": "", "awaits_checks": false, "offers": 0,
            "approvers": [], "created_at": now, "since": now, "timeline": [event, event, event],
        });
        let sql = "INSERT INTO runs (revision, repository, slot, is_current, is_owing, section, state, since, data) \
                   VALUES (0, 'github:acme/app', $1, $2, 0, $3, $4, $5, $6)";
        let statement = query(sql)
            .bind(number.to_string())
            .bind(i64::from(is_waiting))
            .bind(section)
            .bind(state);
        statement
            .bind(now.as_second())
            .bind(run.to_string())
            .execute(&mut *transaction)
            .await
            .unwrap();
    }
    transaction.commit().await.unwrap();
}

fn median_milliseconds(client: &mut Client, path: &str, token: &str) -> f64 {
    let (start, login) = (
        format!("GET {path}"),
        format!("authorization: Bearer {}", token.trim()),
    );
    let times = (0..201).map(|_| {
        let sent = Instant::now();
        assert_eq!(client.send(&start, &login, ""), 200);
        sent.elapsed()
    });
    let mut times: Vec<_> = times.collect();
    times.sort();
    times[100].as_secs_f64() * 1000.0
}

/// A server in this process.
struct Served {
    home: tempfile::TempDir,
    address: SocketAddr,
    postgres: Option<String>,
    runtime: Runtime,
}

impl Served {
    fn start(&self) {
        let options = Options {
            home: Home::at(self.home.path()),
            network: Network::Offline,
            config: None,
            database: self.postgres.clone(),
        };
        let address = self.address;
        thread::spawn(move || bumpgate_server::serve(options, address, 0).unwrap());
        assert_eq!(
            Client::connect(address).send("GET /healthz", "accept: */*", ""),
            200
        );
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.home.path().join("server").join(name)).unwrap()
    }

    fn open(&self, file: &str) -> AnyPool {
        let own = format!("sqlite://{}/server/{file}", self.home.path().display());
        let url = self.postgres.as_deref().unwrap_or(&own);
        self.runtime.block_on(AnyPool::connect(url)).unwrap()
    }

    fn burst(&self) {
        let file = self.home.path().join("bare.sqlite");
        let bare = (self.runtime).block_on(bare_queue(self.postgres.as_deref(), &file));
        self.start();
        let jobs = self.postgres.as_ref().map_or("Jobs", |_| "apalis.jobs");
        let queue = self.open("queue.sqlite");
        let start = send_burst(self.address, &self.read("webhook-secret"));
        self.runtime.block_on(drained(&queue, jobs, "errands"));
        let [bare, served] = [bare, start.elapsed()].map(|it| f64::from(BURST) / it.as_secs_f64());
        println!(
            "{BURST} stored and handled, a second: bare {bare:.0}, server {served:.0}, ratio {:.2}",
            served / bare
        );
    }

    fn pages(&self) {
        let (records, token) = (self.open("records.sqlite"), self.read("token"));
        let enrol = "INSERT INTO repositories (name, due_at, enrolled_at) VALUES ('github:acme/app', 9000000000, 0)";
        self.runtime
            .block_on(query(enrol).execute(&records))
            .unwrap();
        let pages = [
            "/",
            "/runs?section=done",
            "/runs/500",
            "/repositories/github:acme/app",
            "/metrics",
        ];
        let [few, many] = [1..1001, 1001..100_001].map(|numbers| {
            self.runtime.block_on(add_runs(&records, numbers));
            let mut client = Client::connect(self.address);
            pages.map(|it| median_milliseconds(&mut client, it, &token))
        });
        for ((page, few), many) in pages.iter().zip(few).zip(many) {
            println!("{page}: {few:.2} ms with 1,000 runs, {many:.2} ms with 100,000");
        }
    }
}

fn main() {
    sqlx::any::install_default_drivers();
    let served = Served {
        home: tempfile::tempdir().unwrap(),
        address: TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap(),
        postgres: env::var("BUMPGATE_DATABASE_URL").ok(),
        runtime: Runtime::new().unwrap(),
    };
    if env::args().any(|it| it == "pages") {
        served.start();
    } else {
        served.burst();
    }
    served.pages();
}
