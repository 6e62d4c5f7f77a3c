//! Upstream's words, which every rendering labels as such.

use bumpgate_core::{Account, Mention, Testimony, counted};
use serde_json::{Value, json};

pub(crate) const HEADING: &str = "Testimony";
pub(crate) const LABEL: &str = "upstream's own words, which take no part in the verdict";

/// Finding nothing is a result, and differs from not having looked at everything.
pub(crate) fn summary(testimony: &Testimony) -> String {
    let name = &testimony.package.name;
    let search = match &testimony.account {
        Account::Searched(search) => search,
        Account::NoRange { reason } => return format!("{name}: the range is unknown: {reason}"),
        Account::RateLimited => {
            return format!("{name}: not searched, since its forge is rate-limiting requests");
        }
        Account::Unavailable { reason } => return format!("{name}: not searched: {reason}"),
    };
    let commits = counted(search.commits, "commit");
    let commits = if search.truncated {
        format!("truncated to the newest {commits}")
    } else {
        commits
    };
    let terms = testimony.terms.join(", ");
    let found = match search.mentions.len() + search.more {
        0 => format!("none mentions {terms}"),
        all if search.more > 0 => format!("{} of {all} mentions of {terms}", search.mentions.len()),
        all => format!("{} of {terms}", counted(all, "mention")),
    };
    let unread = search
        .unread
        .as_ref()
        .map(|it| format!("; {it}"))
        .unwrap_or_default();
    format!(
        "{name} {}..{}: {commits}, {found}{unread}",
        search.from, search.to
    )
}

pub(crate) fn mentions(testimony: &Testimony) -> &[Mention] {
    match &testimony.account {
        Account::Searched(search) => &search.mentions,
        _ => &[],
    }
}

pub(crate) fn json(testimony: &Testimony) -> Value {
    let status = match &testimony.account {
        Account::Searched(search) if search.truncated => "truncated",
        Account::Searched(_) => "searched",
        Account::NoRange { .. } => "no_range",
        Account::RateLimited => "rate_limited",
        Account::Unavailable { .. } => "unavailable",
    };
    let mention = |it: &Mention| json!({ "kind": it.kind.as_str(), "place": it.place, "text": it.text, "link": it.link });
    json!({
        "package": { "ecosystem": testimony.package.ecosystem.as_str(), "name": testimony.package.name.as_str() },
        "status": status,
        "summary": summary(testimony),
        "terms": testimony.terms,
        "mentions": mentions(testimony).iter().map(mention).collect::<Value>(),
    })
}
