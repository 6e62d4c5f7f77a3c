//! Sends each sink the parts that it lacks, and records each part as it arrives.

use bumpgate_core::counted;
use bumpgate_host::interrupt;
use bumpgate_notify::{Hook, Sink};
use bumpgate_watchlist as policy;

use super::{Delivery, Desk, Issue, Outcome};
use crate::state::{Digest, KEEP_DAYS, State};
use crate::{Error, days};

pub(super) struct Courier<'a> {
    desk: Desk<'a>,
    routes: Vec<Route>,
    has_worked: bool,
    abandoned: usize,
}

struct Route {
    /// After a failure it is not tried again in this run, which keeps its parts in order.
    sink: Option<Sink>,
    delivery: Delivery,
}

impl<'a> Courier<'a> {
    pub(super) fn new(desk: Desk<'a>) -> Self {
        let route = |written: &policy::Sink| {
            let opened = open(desk, written);
            let delivery = Delivery {
                sink: written.to_string(),
                sent: 0,
                error: opened.as_ref().err().map(ToString::to_string),
            };
            let sink = opened.ok();
            Route { sink, delivery }
        };
        Self {
            desk,
            routes: desk.rules.sinks.iter().map(route).collect(),
            has_worked: false,
            abandoned: 0,
        }
    }

    pub(super) fn has_a_sink(&self) -> bool {
        self.routes.iter().any(|it| it.sink.is_some())
    }

    /// Says whether any sink has all of it. Once every sink has, its items leave the queue.
    pub(super) fn deliver(
        &mut self,
        state: &mut State,
        id: i64,
        digest: &Digest,
    ) -> Result<bool, Error> {
        let (setting, mut reached) = (self.desk.options.setting, 0);
        self.has_worked = true;
        for route in &mut self.routes {
            let (name, sink) = (self.desk.name, &route.delivery.sink);
            setting.progress.step(&format!("sending {name} to {sink}"));
            reached += usize::from(route.deliver(state, id, digest)?);
        }
        let is_everywhere = reached == self.routes.len();
        let is_hopeless = reached > 0 && setting.now.duration_since(digest.made) > days(KEEP_DAYS);
        if is_everywhere || is_hopeless {
            state.write(|tables| tables.consume(id))?;
            self.abandoned += usize::from(!is_everywhere);
        }
        Ok(reached > 0)
    }

    pub(super) fn report(self, issue: &mut Issue) {
        issue.deliveries = self.routes.into_iter().map(|it| it.delivery).collect();
        if issue.deliveries.iter().any(|it| it.error.is_some()) {
            issue.outcome = Outcome::Undelivered;
        } else if self.has_worked {
            issue.outcome = Outcome::Delivered;
        }
        if self.abandoned > 0 {
            let digests = counted(self.abandoned, "digest");
            let note = format!("gave up on {digests} that a sink has lacked for {KEEP_DAYS} days");
            issue.notes.push(note);
        }
    }
}

impl Route {
    /// Says whether the sink now has all of it.
    fn deliver(&mut self, state: &mut State, id: i64, digest: &Digest) -> Result<bool, Error> {
        let (Some(sink), name) = (&self.sink, &self.delivery.sink) else {
            return Ok(false);
        };
        let parts = sink.parts(&digest.message);
        let arrived = state.read(|tables| tables.receipts(id, name))?;
        let count = parts.len();
        for part in parts.iter().filter(|it| !arrived.contains(&it.key)) {
            interrupt::check()?;
            if let Err(error) = sink.send(part) {
                self.delivery.error = Some(format!("part {} of {count}: {error}", part.number));
                self.sink = None;
                return Ok(false);
            }
            self.delivery.sent += 1;
            state.write(|tables| tables.add_receipt(id, name, &part.key))?;
        }
        Ok(true)
    }
}

fn open(desk: Desk, written: &policy::Sink) -> Result<Sink, bumpgate_host::grants::Denied> {
    let project = desk.project;
    Ok(match written {
        policy::Sink::File { format, path } => Sink::File(*format, project.writable(path)?),
        policy::Sink::Hook {
            service,
            url,
            max_bytes,
        } => Sink::Hook(Hook {
            service: *service,
            url: project.secret(url)?,
            max_bytes: *max_bytes,
            network: desk.options.setting.network,
            addresses: project.addresses(),
        }),
    })
}
