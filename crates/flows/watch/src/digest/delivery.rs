//! Sends each sink the parts that it lacks, and records each part as it arrives.

use bumpgate_host::interrupt;
use bumpgate_notify::{Hook, Sink};
use bumpgate_watchlist as policy;
use jiff::SignedDuration;

use super::{Delivery, Desk, Issue, Outcome};
use crate::state::{Digest, KEEP_DAYS, State};
use crate::{Error, days};

/// The statuses that blame a message, and not the sink.
const CONTENT_REFUSED: [u16; 3] = [400, 413, 422];
/// A day, less what the start of a daily run may vary by.
const REFUSAL_TIME: SignedDuration = SignedDuration::from_hours(23);

pub(super) struct Courier<'a> {
    desk: Desk<'a>,
    routes: Vec<Route>,
    has_worked: bool,
    /// What this run gave up on.
    losses: Vec<String>,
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
            losses: Vec::new(),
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
        let (desk, mut digest, mut lacking) = (self.desk, digest.clone(), Vec::new());
        let setting = desk.options.setting;
        self.has_worked = true;
        for route in &mut self.routes {
            let sink = route.delivery.sink.clone();
            (setting.progress).step(&format!("sending {} to {sink}", desk.name));
            if !route.deliver(desk, state, (id, &mut digest), &mut self.losses)? {
                lacking.push(sink);
            }
        }
        let has_arrived = lacking.len() < self.routes.len();
        if lacking.is_empty() {
            state.write(|tables| tables.consume(id))?;
        } else if setting.now.duration_since(digest.made) > days(KEEP_DAYS) {
            let loss = format!(
                "The digest of {} was given up, since it did not reach {} in {KEEP_DAYS} days.",
                desk.date(digest.made),
                lacking.join(" or ")
            );
            state.write(|tables| {
                if !has_arrived {
                    tables.release_advisories(id)?;
                }
                tables.consume(id)?;
                desk.note_loss(tables, &loss)
            })?;
            self.losses.push(loss);
        }
        Ok(has_arrived)
    }

    pub(super) fn report(self, issue: &mut Issue) {
        issue.deliveries = self.routes.into_iter().map(|it| it.delivery).collect();
        if issue.deliveries.iter().any(|it| it.error.is_some()) {
            issue.outcome = Outcome::Undelivered;
        } else if self.has_worked {
            issue.outcome = Outcome::Delivered;
        }
        issue.notes.extend(self.losses);
    }
}

impl Route {
    /// Says whether the sink is now owed none of it.
    fn deliver(
        &mut self,
        desk: Desk,
        state: &mut State,
        (id, digest): (i64, &mut Digest),
        losses: &mut Vec<String>,
    ) -> Result<bool, Error> {
        let (Some(sink), name) = (&self.sink, &self.delivery.sink) else {
            return Ok(false);
        };
        let parts = sink.parts(&digest.message);
        let arrived = state.read(|tables| tables.receipts(id, name))?;
        let (now, mut has_waited) = (desk.options.setting.now, false);
        for part in parts.iter().filter(|it| !arrived.contains(&it.key)) {
            interrupt::check()?;
            let Err(error) = sink.send(part) else {
                self.delivery.sent += 1;
                state.write(|tables| tables.add_receipt(id, name, &part.key))?;
                continue;
            };
            let place = format!("part {} of {}", part.number, parts.len());
            if is_about_content(&error) {
                let refusal = digest.refused.entry(format!("{name} {}", part.key));
                // The later parts of a digest do not each wait another day.
                has_waited |= now.duration_since(*refusal.or_insert(now)) >= REFUSAL_TIME;
                if has_waited {
                    let loss = format!(
                        "The sink {name} kept refusing {place} of the digest of {}, which was \
                         skipped. If it held advisories, bumpgate scan lists them.",
                        desk.date(digest.made)
                    );
                    state.write(|tables| {
                        tables.add_receipt(id, name, &part.key)?;
                        desk.note_loss(tables, &loss)
                    })?;
                    losses.push(loss);
                    continue;
                }
                state.write(|tables| tables.set_digest(id, digest))?;
            }
            self.delivery.error = Some(format!("{place}: {error}"));
            self.sink = None;
            return Ok(false);
        }
        Ok(true)
    }
}

fn is_about_content(error: &bumpgate_notify::Error) -> bool {
    let bumpgate_notify::Error::Refused { status, reply } = error else {
        return false;
    };
    // A connector for Teams answers 200, and gives the true status in its text.
    let is_quoted = |code: u16| *status == 200 && reply.contains(&format!("HTTP error {code}"));
    (CONTENT_REFUSED.into_iter()).any(|code| *status == code || is_quoted(code))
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
