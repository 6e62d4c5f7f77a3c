//! Takes a webhook: it is stored, as an errand, before it is acknowledged.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use bumpgate_forge::Kind;
use bumpgate_forge::webhook::{self, Hint, Hook, Refusal};
use bumpgate_pulls::is_own_status;
use ring::digest::{SHA256, digest};
use tokio::time::timeout;
use tracing::warn;

use super::{Shared, Site};
use crate::RepositoryName;
use crate::queue::Lane;
use crate::steering::Errand;

const MAX_BYTES: usize = 4 << 20;
const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reception {
    Stored,
    Ignored,
    Unsigned,
    Malformed,
    Oversized,
    NotStored,
}

impl Reception {
    pub(super) const ALL: [(Self, &str); 6] = [
        (Self::Stored, "stored"),
        (Self::Ignored, "ignored"),
        (Self::Unsigned, "unsigned"),
        (Self::Malformed, "malformed"),
        (Self::Oversized, "oversized"),
        (Self::NotStored, "not_stored"),
    ];
}

/// Since this process started.
#[derive(Default)]
pub(super) struct Counts(Mutex<BTreeMap<Reception, u64>>);

impl Counts {
    pub(super) fn of(&self, reception: Reception) -> u64 {
        let counts = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        counts.get(&reception).copied().unwrap_or_default()
    }

    fn add(&self, reception: Reception) {
        let mut counts = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *counts.entry(reception).or_default() += 1;
    }
}

pub(super) async fn receive(
    State(site): Shared,
    Path(forge): Path<String>,
    headers: HeaderMap,
    body: Body,
) -> (StatusCode, String) {
    let Some(kind) = Kind::named(&forge) else {
        return (
            StatusCode::NOT_FOUND,
            "expected github, gitlab or gitea\n".to_owned(),
        );
    };
    let (reception, said) = take(&site, kind, &headers, body).await;
    site.webhooks.add(reception);
    let status = match reception {
        Reception::Stored => StatusCode::ACCEPTED,
        // GitLab turns off a webhook that keeps failing.
        Reception::Ignored => StatusCode::OK,
        Reception::Unsigned => StatusCode::UNAUTHORIZED,
        Reception::Malformed => StatusCode::BAD_REQUEST,
        Reception::Oversized => StatusCode::PAYLOAD_TOO_LARGE,
        Reception::NotStored => StatusCode::SERVICE_UNAVAILABLE,
    };
    (status, said + "\n")
}

async fn take(site: &Site, kind: Kind, headers: &HeaderMap, body: Body) -> (Reception, String) {
    let Ok(Ok(body)) = timeout(PATIENCE, to_bytes(body, MAX_BYTES)).await else {
        return (
            Reception::Oversized,
            "it is larger than 4 MiB, or too slow".to_owned(),
        );
    };
    let read = webhook::read(
        kind,
        site.webhook_secret.text(),
        &|name| headers.get(name)?.to_str().ok(),
        &body,
    );
    let ignored = |why: &str| (Reception::Ignored, format!("ignored: {why}"));
    let Hook { repository, hint } = match read {
        Ok(Some(hook)) => hook,
        Ok(None) => return ignored("it is about no pull request"),
        Err(it @ Refusal::Unsigned) => return (Reception::Unsigned, it.to_string()),
        Err(it @ Refusal::Malformed) => return (Reception::Malformed, it.to_string()),
    };
    let Some(repository) = RepositoryName::new(kind, &repository) else {
        return (Reception::Malformed, "it names no repository".to_owned());
    };
    if !site.node.config.guards(&repository) {
        return ignored("no [[repository]] entry matches");
    }
    if matches!(&hint, Hint::Check { name, .. } if is_own_status(name)) {
        return ignored("it is bumpgate's own status");
    }
    // A delivery's id is not signed, so a replay could have a new one. Its body it cannot change.
    let key = format!("{repository} {}", hex::encode(digest(&SHA256, &body)));
    let errand = Errand {
        repository,
        hint: Some(hint),
    };
    match site
        .node
        .queue
        .push(Lane::Errands, &errand, Some(&key))
        .await
    {
        Ok(()) => (Reception::Stored, "stored".to_owned()),
        Err(error) => {
            warn!(error = error.to_string(), "cannot store a webhook");
            (
                Reception::NotStored,
                "not stored; the reconciler will find it".to_owned(),
            )
        }
    }
}
