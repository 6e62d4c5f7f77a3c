//! All that the server does because time has passed.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use bumpgate_forge::webhook::Hint;
use bumpgate_host::clock;
use jiff::Timestamp;
use tracing::{info, warn};

use crate::config::{Schedule, Zone};
use crate::node::Node;
use crate::records::Duty;
use crate::run::Task;
use crate::steering::{self, Errand};
use crate::{Error, RepositoryName, Run, State};

const TICK: Duration = Duration::from_secs(1);
const DAY: Duration = Duration::from_hours(24);
const RETENTION_TICKS: u64 = 3600;

/// Brings the records in line with the operator's settings.
pub(crate) async fn enrol(node: &Node) -> Result<(), Error> {
    let (config, records, now) = (&node.config, &node.records, clock::now());
    for known in records.all_repositories().await? {
        if !config.guards(&known.name) {
            dismiss(node, &known.name).await?;
        }
    }
    for name in config.named() {
        records.enrol(&name, now).await?;
    }
    let own = [
        Duty::RECONCILE,
        Duty::JOB,
        Duty::ADVISORIES,
        Duty::RETENTION,
    ];
    let updates = config.db_update.after(now, &Zone::default());
    let own = own
        .into_iter()
        .chain(updates.map(|_| Duty::DB_UPDATE))
        .map(str::to_owned);
    let expected: Vec<_> = own
        .chain(config.schedule.iter().map(Schedule::duty))
        .collect();
    for duty in records.duties().await? {
        if !expected.contains(&duty.name) {
            records.drop_duty(&duty.name).await?;
        }
    }
    for name in &expected {
        records.expect_duty(name, now).await?;
    }
    Ok(())
}

async fn dismiss(node: &Node, name: &RepositoryName) -> Result<(), Error> {
    info!(repository = %name, "no longer guarded");
    let records = &node.records;
    for run in [records.all_current(name).await?, records.owing(name).await?].concat() {
        let close = |run: &mut Run| {
            run.close("no longer guarded", clock::now());
            run.notice = None;
        };
        records.edit(run.id, close).await?;
    }
    records.dismiss(name).await
}

pub(crate) async fn keep(node: Arc<Node>) {
    let node = &*node;
    let mut keeper = Timekeeper {
        node,
        ticks: 0,
        silences: HashMap::new(),
    };
    loop {
        if let Err(error) = keeper.tick(clock::now()).await {
            warn!(error = error.to_string(), "cannot keep time");
        }
        if !node.rests(TICK).await {
            return;
        }
    }
}

struct Timekeeper<'a> {
    node: &'a Node,
    ticks: u64,
    /// For each running run, its count of beats, and for how many ticks that has stood still.
    silences: HashMap<i64, (i64, u64)>,
}

impl Timekeeper<'_> {
    async fn tick(&mut self, now: Timestamp) -> Result<(), Error> {
        let (node, records) = (self.node, &self.node.records);
        // Counting its own looks, and not seconds, it takes no worker for dead because the
        // database was down or another machine's clock is wrong.
        let silences = std::mem::take(&mut self.silences);
        self.reap(&silences, now).await?;
        for id in records.due(now).await? {
            steering::offer(node, id).await?;
        }
        for due in records.due_repositories(now).await? {
            Errand::send(node, &due.name, Some(Hint::Repository)).await?;
            records
                .reconcile_at(&due.name, now + node.config.reconcile_every.0)
                .await?;
        }
        self.ticks += 1;
        if self
            .ticks
            .is_multiple_of((node.config.dead_after.0.as_secs() / 4).max(1))
        {
            for name in records.unsettled(now).await? {
                Errand::send(node, &name, None).await?;
            }
        }
        self.start_schedules(now).await?;
        if self.ticks % RETENTION_TICKS == 1 {
            let trouble = self.forget(now).await.err().map(|it| it.to_string());
            records
                .did(Duty::RETENTION, trouble.as_deref(), now)
                .await?;
        }
        Ok(())
    }

    async fn reap(
        &mut self,
        before: &HashMap<i64, (i64, u64)>,
        now: Timestamp,
    ) -> Result<(), Error> {
        for (id, beats) in self.node.records.beats().await? {
            let still = before
                .get(&id)
                .filter(|it| it.0 == beats)
                .map_or(0, |it| it.1 + 1);
            // A job beats once a tick, so one look may well fall between two beats.
            if still <= self.node.config.dead_after.0.as_secs() {
                self.silences.insert(id, (beats, still));
                continue;
            }
            let die = |run: &mut Run| {
                let why = format!("its worker, {}, fell silent", run.worker.as_deref()?);
                (run.state == State::Running).then(|| run.die(&why, now))?
            };
            if let Some(dead) = self.node.records.amend(id, die).await? {
                Errand::send(self.node, &dead.run.repository, None).await?;
            }
        }
        Ok(())
    }

    /// One that came due while the server was down runs once.
    async fn start_schedules(&self, now: Timestamp) -> Result<(), Error> {
        let (node, records) = (self.node, &self.node.records);
        if node.config.schedule.is_empty() {
            return Ok(());
        }
        let duties = records.duties().await?;
        for schedule in &node.config.schedule {
            let name = schedule.duty();
            let last = duties
                .iter()
                .find(|it| it.name == name)
                .map(|it| it.tried_at);
            let next = last.and_then(|it| schedule.cron.after(it, &schedule.time_zone));
            if next.is_none_or(|it| it > now) {
                continue;
            }
            let mut matching = records.all_repositories().await?;
            matching.retain(|it| schedule.repositories.matches(&it.name));
            for known in &matching {
                steering::launch(node, &known.name, &Task::Chore(schedule.run), "on schedule")
                    .await?;
            }
            let trouble = matching
                .is_empty()
                .then_some("no guarded repository matches it");
            records.did(&name, trouble, now).await?;
        }
        Ok(())
    }

    async fn forget(&self, now: Timestamp) -> Result<(), Error> {
        let node = self.node;
        let cutoff = now - DAY * node.config.keep_days.0;
        node.records.forget_before(cutoff).await?;
        node.queue.forget_before(now - DAY).await?;
        for known in node.records.all_repositories().await? {
            let is_gone = known.trouble.is_some()
                && known.reconciled_at.unwrap_or(known.enrolled_at) < cutoff;
            if is_gone && node.config.named().all(|it| it != known.name) {
                dismiss(node, &known.name).await?;
            }
        }
        Ok(())
    }
}
