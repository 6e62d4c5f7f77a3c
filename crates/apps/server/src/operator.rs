//! What an operator can see and do, from the dashboard and from a terminal alike.

use std::sync::Arc;

use bumpgate_host::clock;
use serde_json::Value;
use tokio::runtime::Runtime;

use crate::node::Node;
use crate::records::{self, Duty};
use crate::run::Task;
use crate::steering::Errand;
use crate::{Error, Options, RepositoryName, Run, Section, State};

/// Trouble that belongs to no run.
pub(crate) async fn alarms(node: &Node) -> Result<Vec<String>, Error> {
    let (records, mut alarms) = (&node.records, Vec::new());
    if records
        .live_workers(node.config.dead_after.0, clock::now())
        .await?
        == 0
    {
        alarms
            .push("no worker is alive, so no run starts; next: start `bumpgate worker`".to_owned());
    }
    for Duty { name, trouble, .. } in records.duties().await? {
        alarms.extend(trouble.map(|it| format!("`{name}` failed: {it}")));
    }
    for known in records.troubled().await? {
        alarms.extend(known.trouble.map(|it| format!("{}: {it}", known.name)));
    }
    Ok(alarms)
}

/// Gives the new run.
pub(crate) async fn retry(node: &Node, id: i64) -> Result<i64, Error> {
    let retry = |run: &mut Run| run.can_be_retried().then(|| run.retry(clock::now()));
    let amended = node.records.amend(id, retry).await?;
    let reason = "is under way, or is no longer the latest of an open task";
    let retried = amended.and_then(|it| Some((it.run.repository, it.successor?)));
    let (repository, successor) = retried.ok_or(Error::Refused { id, reason })?;
    Errand::send(node, &repository, None).await?;
    Ok(successor)
}

pub(crate) async fn cancel(node: &Node, id: i64) -> Result<(), Error> {
    let cancel = |run: &mut Run| {
        if run.can_be_cancelled() {
            run.cancel(clock::now());
        }
    };
    let reason = "has already ended";
    let run = node
        .records
        .edit(id, cancel)
        .await?
        .ok_or(Error::Refused { id, reason })?;
    // A landing that is running has read its pull requests, and would merge this one all the same.
    if let Some(proposal) = run
        .task
        .proposal()
        .filter(|_| run.verdict.as_deref() == Some("pass"))
    {
        let slot = Task::Land(proposal.base.clone()).slot();
        if let Some(landing) = node.records.current(&run.repository, &slot).await? {
            let cause = format!("run {id} was cancelled");
            let restart =
                |it: &mut Run| (it.state == State::Running).then(|| it.again(&cause, clock::now()));
            node.records.amend(landing.id, restart).await?;
        }
    }
    Errand::send(node, &run.repository, None).await
}

/// It reads the database, and so works while the server is down.
pub struct Operator {
    node: Arc<Node>,
    runtime: Runtime,
}

pub struct Detail {
    pub run: Run,
    pub log: String,
    pub account: String,
    pub report: Option<Value>,
    /// A DSSE envelope.
    pub proof: Option<Value>,
}

impl Operator {
    pub fn open(options: Options) -> Result<Self, Error> {
        let directory = options.directory();
        if options.database.is_none() && !directory.join(records::FILE).exists() {
            return Err(Error::NoRecords(directory));
        }
        let runtime = crate::runtime()?;
        let node = runtime.block_on(Node::open(options))?;
        Ok(Self { node, runtime })
    }

    pub fn alarms(&self) -> Result<Vec<String>, Error> {
        self.runtime.block_on(alarms(&self.node))
    }

    /// Newest first.
    pub fn runs(
        &self,
        section: Section,
        of: Option<&RepositoryName>,
        limit: u32,
    ) -> Result<Vec<Run>, Error> {
        (self.runtime).block_on(self.node.records.listed(section, of, i64::MAX, limit))
    }

    pub fn detail(&self, id: i64) -> Result<Detail, Error> {
        let records = &self.node.records;
        self.runtime.block_on(async {
            let (run, outcome) = (records.run(id).await?, records.outcome(id).await?);
            let found = outcome.map(|it| (it.account, it.report, it.proof.map(|it| it.envelope)));
            let (account, report, proof) = found.unwrap_or_default();
            let log = records.log(id).await?;
            Ok(Detail {
                run,
                log,
                account,
                report,
                proof,
            })
        })
    }

    pub fn retry(&self, id: i64) -> Result<i64, Error> {
        self.runtime.block_on(retry(&self.node, id))
    }

    pub fn cancel(&self, id: i64) -> Result<(), Error> {
        self.runtime.block_on(cancel(&self.node, id))
    }
}
