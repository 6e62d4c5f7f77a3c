//! Answers a fake forge's requests, with the faults that a test has asked for.

use std::sync::Mutex;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::call::{Call, Reply};
use super::model::{Flavour, Model};
use super::{github, gitlab};
use crate::http::Request;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The next `requests` are refused, with a limit that ends in `seconds`.
    RateLimit { requests: u32, seconds: i64 },
    /// Every request is answered with 503.
    Outage,
    /// Every write is redirected to the same path under this address.
    RedirectWrites(String),
    /// The next write is refused with this status.
    RefuseWrite(u16),
    /// The next write happens, and is answered with 502.
    LoseReply,
}

#[derive(Default)]
pub(super) struct Script {
    pub(super) fault: Option<Fault>,
    pub(super) before_merge: Option<Box<dyn FnOnce() + Send>>,
    /// Requests that the real forge would not understand, and replies that it would not give.
    pub(super) violations: Vec<String>,
}

pub(super) fn answer(model: &Mutex<Model>, script: &Mutex<Script>, request: &Request) -> Reply {
    let (call, mut script) = (Call::new(request), script.lock().unwrap());
    let flavour = model.lock().unwrap().flavour;
    match &mut script.fault {
        Some(Fault::RateLimit {
            requests: requests @ 1..,
            seconds,
        }) => {
            *requests -= 1;
            return rate_limit(flavour, &call, *seconds);
        }
        Some(Fault::Outage) => return Reply::refusal(503, "Service Unavailable"),
        Some(Fault::RedirectWrites(to)) if call.is_write() => {
            return Reply::redirect(307, format!("{to}{}", request.target));
        }
        &mut Some(Fault::RefuseWrite(status)) if call.is_write() => {
            script.fault = None;
            return Reply::refusal(status, "It cannot be done now");
        }
        _ => {}
    }
    let is_merge = call
        .path()
        .iter()
        .any(|it| matches!(*it, "merge" | "merge_trains" | "graphql"));
    if let Some(hook) = script.before_merge.take_if(|_| is_merge && call.is_write()) {
        hook();
    }
    let mut model = model.lock().unwrap();
    model.follow_pushes();
    let reply = match flavour {
        Flavour::Github => github::answer(&mut model, &call),
        Flavour::Gitlab => gitlab::answer(&mut model, &call),
    };
    if script
        .fault
        .take_if(|it| *it == Fault::LoseReply && call.is_write())
        .is_some()
    {
        return Reply::refusal(502, "Bad Gateway");
    }
    reply.unwrap_or_else(|violation| {
        script.violations.push(format!(
            "{} {}: {violation}",
            request.method, request.target
        ));
        Reply::refusal(400, &violation)
    })
}

fn rate_limit(flavour: Flavour, call: &Call, seconds: i64) -> Reply {
    let reply = match flavour {
        Flavour::Gitlab => {
            return Reply::new(429, Value::Null).header("retry-after", seconds.to_string());
        }
        Flavour::Github if call.path().ends_with(&["graphql"]) => Reply::ok(
            json!({"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}),
        ),
        Flavour::Github => Reply::refusal(403, "API rate limit exceeded"),
    };
    let reset = Timestamp::now().as_second() + seconds;
    reply
        .header("x-ratelimit-remaining", "0".to_owned())
        .header("x-ratelimit-reset", reset.to_string())
}
