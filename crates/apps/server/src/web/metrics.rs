//! Prometheus's text format. Every series is there from the start, so that none is read as absent.

use std::fmt::{Display, Write};

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use bumpgate_host::clock;
use jiff::Timestamp;

use super::Shared;
use super::hooks::Reception;
use crate::records::Duty;
use crate::{Error, State as RunState};

#[derive(Default)]
struct Exposition(String);

impl Exposition {
    /// `label` is empty for a metric with one series.
    fn add<'a, V: Display>(
        &mut self,
        (name, label): (&str, &str),
        help: &str,
        series: impl IntoIterator<Item = (&'a str, V)>,
    ) {
        let kind = if name.ends_with("_total") {
            "counter"
        } else {
            "gauge"
        };
        let _ = writeln!(
            self.0,
            "# HELP bumpgate_{name} {help}\n# TYPE bumpgate_{name} {kind}"
        );
        for (which, value) in series {
            let which = which
                .replace('\\', "\\\\")
                .replace('"', "\\\"")
                .replace('\n', "\\n");
            let _ = match label {
                "" => writeln!(self.0, "bumpgate_{name} {value}"),
                _ => writeln!(self.0, "bumpgate_{name}{{{label}=\"{which}\"}} {value}"),
            };
        }
    }
}

pub(super) async fn show(State(site): Shared) -> Result<impl IntoResponse, Error> {
    let (node, now, mut text) = (&site.node, clock::now(), Exposition::default());
    let (census, duties) = (node.records.census().await?, node.records.duties().await?);
    let of = |state| census.iter().find(|it| it.0 == state);
    let live = RunState::ALL.into_iter().filter(|it| *it != RunState::Done);
    text.add(
        ("runs", "state"),
        "Runs that are not over.",
        live.clone()
            .map(|it| (it.as_str(), of(it).map_or(0, |it| it.1))),
    );
    text.add(
        ("oldest_run_seconds", "state"),
        "For how long the oldest has been in that state.",
        live.map(|it| {
            (
                it.as_str(),
                of(it).map_or(0, |it| now.duration_since(it.2).as_secs()),
            )
        }),
    );
    let workers = node
        .records
        .live_workers(node.config.dead_after.0, now)
        .await?;
    text.add(
        ("workers", ""),
        "Processes that take jobs.",
        [("", workers)],
    );
    let each = |value: fn(&Duty) -> i64| duties.iter().map(move |it| (&*it.name, value(it)));
    text.add(
        ("duty_last_success_timestamp_seconds", "duty"),
        "When it last ran without trouble, even with nothing to do. 0 if it never has.",
        each(|it| it.succeeded_at.map_or(0, Timestamp::as_second)),
    );
    text.add(
        ("duty_failing", "duty"),
        "1 if its last try failed.",
        each(|it| it.trouble.is_some().into()),
    );
    let repositories = node.records.all_repositories().await?;
    let count = |state| {
        repositories
            .iter()
            .filter(|it| it.state(now) == state)
            .count()
    };
    text.add(
        ("repositories", "state"),
        "Guarded repositories, by how their last reconciliation went.",
        ["ok", "new", "resting", "failing"].map(|it| (it, count(it))),
    );
    text.add(
        ("webhooks_total", "result"),
        "Webhooks that this process has received.",
        Reception::ALL.map(|(it, name)| (name, site.webhooks.of(it))),
    );
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4")], text.0))
}
