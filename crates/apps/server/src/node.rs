//! What every part of one `serve` or `worker` process shares.

use std::collections::BTreeMap;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs, process};

use bumpgate_host::{Home, Network};
use tokio::sync::watch;
use tracing::info;

use crate::config::Config;
use crate::queue::Queue;
use crate::records::Records;
use crate::{Error, RepositoryName};

/// It has no `Debug`, since the database's address may hold a password.
pub struct Options {
    pub home: Home,
    pub network: Network,
    pub config: Option<PathBuf>,
    /// A PostgreSQL address. `None` is SQLite, in the home.
    pub database: Option<String>,
}

impl Options {
    pub(crate) fn directory(&self) -> PathBuf {
        self.home.path().join("server")
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Working,
    /// It takes no more work, and lets running jobs finish.
    Draining,
    /// A second signal has come.
    Leaving,
}

pub(crate) struct Node {
    /// The machine and the process.
    pub(crate) name: String,
    pub(crate) config: Config,
    pub(crate) records: Records,
    pub(crate) queue: Queue,
    pub(crate) home: Home,
    pub(crate) directory: PathBuf,
    pub(crate) network: Network,
    pub(crate) forge_variables: BTreeMap<String, String>,
    phase: watch::Sender<Phase>,
}

impl Node {
    pub(crate) async fn open(options: Options) -> Result<Arc<Self>, Error> {
        let config = options.config.as_deref().map(Config::read).transpose()?;
        let (config, directory) = (config.unwrap_or_default(), options.directory());
        let database = options.database.as_deref();
        if database
            .is_some_and(|it| !matches!(it.split_once("://"), Some(("postgres" | "postgresql", _))))
        {
            return Err(Error::NotPostgres);
        }
        // It holds the token, and the code of private repositories.
        fs::DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&directory)?;
        let set = |name: &str| Some((name.to_owned(), env::var(name).ok()?));
        let forge_variables = bumpgate_forge::VARIABLES.into_iter().filter_map(set);
        let machine = rustix::system::uname();
        Ok(Arc::new(Self {
            name: format!("{}-{}", machine.nodename().to_string_lossy(), process::id()),
            records: Records::open(database, &directory).await?,
            queue: Queue::open(database, &directory, config.dead_after.0).await?,
            config,
            home: options.home,
            directory,
            network: options.network,
            forge_variables: forge_variables
                .filter(|it| !it.1.trim().is_empty())
                .collect(),
            phase: watch::Sender::new(Phase::Working),
        }))
    }

    /// It is made from the operator's variables. A webhook's word for it is never used.
    pub(crate) fn remote(&self, name: &RepositoryName) -> Result<String, bumpgate_forge::Error> {
        let server =
            bumpgate_forge::server(name.kind(), &|it| self.forge_variables.get(it).cloned())?;
        Ok(format!("{server}{}.git", name.path()))
    }

    pub(crate) fn stop(&self) {
        self.phase.send_modify(|phase| {
            if *phase == Phase::Working {
                let seconds = self.config.drain.0.as_secs();
                info!(
                    seconds,
                    "draining; signal again to hand running jobs back at once"
                );
                *phase = Phase::Draining;
            } else {
                *phase = Phase::Leaving;
            }
        });
    }

    pub(crate) fn is_stopping(&self) -> bool {
        *self.phase.borrow() > Phase::Working
    }

    async fn reaches(&self, phase: Phase) {
        let _ = self.phase.subscribe().wait_for(|it| *it >= phase).await;
    }

    pub(crate) async fn stopping(&self) {
        self.reaches(Phase::Draining).await;
    }

    /// Ends when running jobs have had their time.
    pub(crate) async fn drained(&self) {
        self.stopping().await;
        let _ = tokio::time::timeout(self.config.drain.0, self.reaches(Phase::Leaving)).await;
    }

    /// Sleeps, and says whether to go on.
    pub(crate) async fn rests(&self, time: Duration) -> bool {
        tokio::time::timeout(time, self.stopping()).await.is_err()
    }
}
