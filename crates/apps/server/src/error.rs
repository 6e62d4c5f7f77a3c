use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

use sqlx::migrate::MigrateError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{place}: {reason}")]
    Config { place: String, reason: String },
    #[error("the database's address does not start with postgres://")]
    NotPostgres,
    #[error("a worker needs the PostgreSQL database that it shares with the server")]
    NoSharedDatabase,
    #[error("no server has kept its records in {0}")]
    NoRecords(PathBuf),
    #[error("the database: {0}")]
    Database(#[from] sqlx::Error),
    #[error("cannot bring the database up to date: {0}")]
    Migration(#[from] MigrateError),
    #[error("the queue: {0}")]
    Queue(String),
    #[error("a record cannot be read: {0}")]
    Damaged(#[from] serde_json::Error),
    #[error("jobs run only in bubblewrap's sandbox: {0}")]
    NoBubblewrap(String),
    #[error("cannot listen on {listen}: {source}")]
    Listen {
        listen: SocketAddr,
        source: io::Error,
    },
    #[error("{0} has fewer than 16 characters")]
    WeakSecret(String),
    #[error("there is no run {0}")]
    NoRun(i64),
    #[error("run {id} {reason}")]
    Refused { id: i64, reason: &'static str },
    #[error(transparent)]
    Forge(#[from] bumpgate_pulls::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    pub fn remedy(&self) -> Option<String> {
        let remedy = match self {
            Self::Config { .. } => "correct it; docs/server.md lists the keys",
            Self::NotPostgres => "leave it out for SQLite, or give postgres://USER@HOST/NAME",
            Self::NoSharedDatabase => {
                "set BUMPGATE_DATABASE_URL for both, or have `bumpgate serve --jobs N` do the work"
            }
            Self::NoRecords(_) => "set BUMPGATE_HOME or BUMPGATE_DATABASE_URL as the server has it",
            Self::Database(_) | Self::Queue(_) => "check that the database is up, and its address",
            Self::Migration(MigrateError::VersionMissing(_)) => {
                "a later release has written it: upgrade this bumpgate"
            }
            Self::NoBubblewrap(_) => {
                "install bubblewrap and allow user namespaces, or pass --jobs 0 to `serve` and run workers elsewhere"
            }
            Self::Listen { .. } => "choose another address with --listen",
            Self::WeakSecret(_) => "make a longer one, as `openssl rand -hex 32` does",
            Self::NoRun(_) | Self::Refused { .. } => "`bumpgate runs` lists the present ones",
            Self::Forge(error) => return error.remedy(),
            Self::Migration(_) | Self::Damaged(_) | Self::Io(_) => return None,
        };
        Some(remedy.to_owned())
    }
}

impl From<bumpgate_forge::Error> for Error {
    fn from(error: bumpgate_forge::Error) -> Self {
        Self::Forge(error.into())
    }
}
