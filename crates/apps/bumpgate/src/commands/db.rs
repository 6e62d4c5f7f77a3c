use std::fmt::Write;
use std::path::PathBuf;

use bumpgate_advisories::{Dataset, Error, Services, Stamp, Store, Updated};
use bumpgate_core::{Verdict, counted};
use bumpgate_host::Home;
use bumpgate_report::printable;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::{Value, json};

use crate::context::Context;
use crate::failure::Failure;
use crate::spinner::Spinner;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Fetch OSV's advisories, CISA KEV and EPSS; after the first time, only what has changed
    Update {
        /// Fetch only these
        #[arg(long, value_name = "DATASET,…", value_delimiter = ',', value_parser = PossibleValuesParser::new(Dataset::all().map(Dataset::name)).try_map(|it| it.parse::<Dataset>()))]
        only: Vec<Dataset>,
    },
    /// Build the index from a copy of OSV's export, using no network
    Import {
        /// The directory with npm/all.zip, npm/ID.json and the like, or one all.zip of every ecosystem
        #[arg(value_name = "DIR")]
        export: PathBuf,
    },
    /// Check every byte of the index, and show what it holds and how old that is
    Status,
}

enum State {
    Ready(Stamp, Option<Updated>),
    Stale(Stamp, String),
    Absent,
    Failed(Error),
}

pub(super) fn run(command: &Command, context: &Context) -> Result<u8, Failure> {
    let store = Store::new(&Home::from_env()?);
    let states: Vec<_> = match command {
        Command::Update { only } => {
            let (services, spinner) = (Services::from_env(context.network()?), Spinner::start());
            let wanted = Dataset::all().filter(|it| only.is_empty() || only.contains(it));
            let update = |dataset| match store.update(dataset, &services, &spinner) {
                Ok((stamp, updated)) => (dataset, State::Ready(stamp, Some(updated))),
                Err(error) => (dataset, State::Failed(error)),
            };
            wanted.map(update).collect()
        }
        Command::Import { export } => {
            let imported = store.import(&context.directory().join(export), &Spinner::start());
            let imported =
                imported.map_err(|it| Failure::new(it.to_string(), it.next_step().to_owned()))?;
            let ready = |(dataset, stamp)| (dataset, State::Ready(stamp, None));
            imported.into_iter().map(ready).collect()
        }
        Command::Status => {
            let state = |dataset| inspect(&store, dataset).unwrap_or_else(State::Failed);
            Dataset::all().map(|it| (it, state(it))).collect()
        }
    };

    let next_step = states.iter().find_map(|(_, state)| state.next_step());
    let is_empty = states
        .iter()
        .all(|(_, state)| matches!(state, State::Absent));
    let next_step = next_step.or(is_empty.then_some(bumpgate_advisories::GET_INDEX));
    let mut text = String::new();
    for (dataset, state) in &states {
        let _ = writeln!(
            text,
            "{dataset:9}{:8}{}",
            state.name(),
            printable(&state.detail())
        );
    }
    text.extend(next_step.map(|next_step| format!("\nnext: {next_step}\n")));
    let datasets: Value = states
        .iter()
        .map(|(dataset, state)| state.json(*dataset))
        .collect();
    let json = json!({ "schema": 1, "datasets": datasets, "next_step": next_step });
    context.result(&text, &json)?;
    Ok(next_step
        .map_or(Verdict::Pass, |_| Verdict::Inconclusive)
        .exit_code())
}

fn inspect(store: &Store, dataset: Dataset) -> Result<State, Error> {
    let Some(stamp) = store.inspect(dataset)? else {
        return Ok(State::Absent);
    };
    Ok(match store.staleness(&stamp)? {
        Some(reason) => State::Stale(stamp, reason),
        None => State::Ready(stamp, None),
    })
}

impl State {
    fn name(&self) -> &'static str {
        match self {
            Self::Ready(..) => "ready",
            Self::Stale(..) => "stale",
            Self::Absent => "absent",
            Self::Failed(_) => "failed",
        }
    }

    fn next_step(&self) -> Option<&'static str> {
        match self {
            Self::Ready(..) | Self::Absent => None,
            Self::Stale(..) => Some(bumpgate_advisories::GET_INDEX),
            Self::Failed(error) => Some(error.next_step()),
        }
    }

    fn stamp(&self) -> Option<&Stamp> {
        match self {
            Self::Ready(stamp, _) | Self::Stale(stamp, _) => Some(stamp),
            Self::Absent | Self::Failed(_) => None,
        }
    }

    fn remark(&self) -> Option<String> {
        match self {
            Self::Ready(_, Some(Updated::Whole)) => Some("downloaded whole".to_owned()),
            Self::Ready(_, Some(Updated::Changes(count))) => Some(counted(*count, "change")),
            Self::Stale(_, reason) => Some(reason.clone()),
            Self::Failed(error) => Some(error.to_string()),
            Self::Ready(_, None) | Self::Absent => None,
        }
    }

    fn detail(&self) -> String {
        let mut parts = Vec::new();
        if let Some(stamp) = self.stamp() {
            parts.push(format!("{:>14}", counted(stamp.records, "record")));
            parts.extend(
                stamp
                    .newest
                    .map(|it| it.strftime("newest of %F").to_string()),
            );
            parts.push(stamp.updated.strftime("updated %F %R UTC").to_string());
        }
        parts.extend(self.remark());
        parts.join(", ")
    }

    fn json(&self, dataset: Dataset) -> Value {
        let stamp = self.stamp();
        json!({
            "name": dataset.name(),
            "status": self.name(),
            "records": stamp.map(|it| it.records),
            "newest": stamp.and_then(|it| it.newest),
            "updated": stamp.map(|it| it.updated),
            "reason": self.remark(),
        })
    }
}
