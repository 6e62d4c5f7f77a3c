//! The spending cap, in tokens, since no endpoint tells its prices.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use regex::bytes::regex;
use serde_json::Value;

/// Fewer than code and prose take, so that a guess errs on the dear side.
const BYTES_A_TOKEN: u64 = 3;
/// For a request that sets no limit on its reply.
const LONG_REPLY: u64 = 32_000;

/// Each line is one count, under the names that the protocols give it.
const COUNTS: [&[&str]; 4] = [
    &["input_tokens", "prompt_tokens"],
    &["output_tokens", "completion_tokens"],
    &["cache_creation_input_tokens"],
    &["cache_read_input_tokens"],
];

pub(crate) struct Budget {
    pub(crate) cap: u64,
    spent: AtomicU64,
}

impl Budget {
    pub(crate) fn new(cap: u64) -> Self {
        let spent = AtomicU64::new(0);
        Self { cap, spent }
    }

    pub(crate) fn spent(&self) -> u64 {
        self.spent.load(SeqCst)
    }

    /// Counts the most that a request should cost as spent, unless that passes the cap.
    pub(crate) fn reserve(&self, bytes: usize, request: &Value) -> Option<u64> {
        let limits = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
        let limits = limits.iter().filter_map(|it| request[it].as_u64());
        let replies = request["n"].as_u64().unwrap_or(1).max(1);
        let reply = limits.max().unwrap_or(LONG_REPLY).saturating_mul(replies);
        let cost = reply.saturating_add(bytes as u64 / BYTES_A_TOKEN);
        let within = |spent: u64| spent.checked_add(cost).filter(|it| *it <= self.cap);
        let reserved = self.spent.fetch_update(SeqCst, SeqCst, within);
        reserved.ok().map(|_| cost)
    }

    /// Puts the real cost in the place of a reservation.
    pub(crate) fn settle(&self, reserved: u64, cost: u64) {
        let settled = |spent: u64| Some(spent.saturating_sub(reserved).saturating_add(cost));
        let _ = self.spent.fetch_update(SeqCst, SeqCst, settled);
    }
}

/// What a reply, whole or streamed, says that it cost. A stream repeats its counts as they grow.
pub(crate) fn usage(reply: &[u8]) -> Option<u64> {
    let mut counts = [0_u64; COUNTS.len()];
    for found in regex!(r#""(\w+_tokens)"\s*:\s*(\d+)"#).captures_iter(reply) {
        let is_named = |names: &&[&str]| names.iter().any(|it| it.as_bytes() == &found[1]);
        if let Some(index) = COUNTS.iter().position(is_named) {
            let count = str::from_utf8(&found[2]).ok()?.parse().ok()?;
            counts[index] = counts[index].max(count);
        }
    }
    Some(counts.into_iter().fold(0, u64::saturating_add)).filter(|&total| total > 0)
}
