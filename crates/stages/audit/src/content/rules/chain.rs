//! A value that goes from a source to a sink that it never reached before.

use std::cmp::Reverse;

use bumpgate_core::{Effect, Rule};
use bumpgate_source::{Act, Fact, Timing};

use super::{Case, destination, runs_by_itself};
use crate::content::Signal;

/// The services that the widely used tokens are for, by a word of the token's name.
const HOMES: [(&str, &[&str]); 14] = [
    ("github", &["github"]),
    ("gh_", &["github"]),
    ("actions_", &["github"]),
    ("gitlab", &["gitlab"]),
    ("ci_job", &["gitlab"]),
    ("npm", &["npm", "yarn"]),
    ("node_auth", &["npm", "yarn"]),
    ("pypi", &["pypi"]),
    ("twine", &["pypi"]),
    ("cargo", &["crates"]),
    ("aws", &["aws"]),
    ("azure", &["azure", "microsoft", "windows"]),
    ("docker", &["docker"]),
    ("gcloud", &["google"]),
];

pub(super) fn sends_secrets(case: &Case<'_>) -> Vec<Signal> {
    let acts = [Act::SendsSecret, Act::SendsCredential, Act::SendsKey];
    let facts = acts.into_iter().flat_map(|act| case.news.of(act));
    let worst = facts.min_by_key(|fact| Reverse(severity(case, fact)));
    let signal = |fact: &Fact| {
        let secret = match fact.detail.strip_prefix("the ") {
            Some(_) => fact.detail.to_string(),
            None => format!("`{}`", fact.detail),
        };
        let to = fact
            .host
            .as_ref()
            .map_or("over the network".into(), |host| format!("to `{host}`"));
        let message = format!("sends {secret} {to}{}", case.when(fact.timing));
        let evidence = case.trace(fact, &format!("reads {secret}"), "sends it");
        case.signal(Rule::SendsSecrets, severity(case, fact), message, evidence)
            .routine()
    };
    worst.map(signal).into_iter().collect()
}

/// A client sends its own token to its own service, or to where its caller says.
fn severity(case: &Case<'_>, fact: &Fact) -> Effect {
    let name = fact.detail.to_lowercase();
    let homes = HOMES.iter().find(|(word, _)| name.contains(word));
    let host = fact.host.as_deref();
    let is_drop_box = host.is_some_and(destination::is_drop_box);
    let is_home = host.is_some_and(|host| {
        // The name that a host is registered under, which its other labels cannot fake.
        let owner = host.rsplit('.').nth(1).unwrap_or_default();
        let mut words = name
            .split(['_', '.', '/'])
            .filter(|word| word.len() > 2 && !["api", "key"].contains(word));
        match homes {
            Some((_, homes)) => {
                homes.iter().any(|home| owner.contains(home)) && !owner.contains('-')
            }
            None => words.any(|word| host.contains(word)),
        }
    });
    let is_new_host = case
        .news
        .of(Act::Contacts)
        .any(|it| Some(&*it.detail) == host && case.news.is_first(it));
    let is_foreign = is_drop_box || (is_new_host && !is_home);
    let is_file = name.contains(['.', '/', ' ']);
    match fact.act {
        _ if fact.timing == Timing::Unreached => Effect::Note,
        Act::SendsSecret if host.is_some() || runs_by_itself(fact) => Effect::Block,
        Act::SendsSecret if name.contains("environment") && case.has_predecessor() => Effect::Block,
        Act::SendsSecret => case.tempered(Effect::Review),
        Act::SendsKey | Act::SendsCredential if is_drop_box => Effect::Block,
        Act::SendsKey if is_foreign => case.tempered(Effect::Review),
        Act::SendsCredential if is_foreign && runs_by_itself(fact) => Effect::Block,
        Act::SendsCredential if is_foreign && (homes.is_some() || is_file) => {
            case.tempered(Effect::Block)
        }
        _ => Effect::Note,
    }
}

pub(super) fn runs_code(case: &Case<'_>) -> Vec<Signal> {
    let signal = |(act, rule): (Act, Rule)| {
        let fact = case.news.of(act).min_by_key(|fact| Reverse(fact.timing))?;
        let effect = match fact.timing {
            Timing::Unreached => Effect::Note,
            // It did this before, but only when asked to.
            _ if !case.news.is_first(fact) => Effect::Review,
            _ => case.tempered(Effect::Block),
        };
        let when = case.when(fact.timing);
        let (message, source) = match (act, &fact.host) {
            (Act::RunsDecoded, _) => (
                format!("decodes and runs {}{when}", fact.detail),
                "decodes it",
            ),
            (_, Some(host)) => (
                format!(
                    "runs what it fetches from `{host}` as {}{when}",
                    fact.detail
                ),
                "fetches it",
            ),
            (_, None) => (
                format!("runs what it fetches as {}{when}", fact.detail),
                "fetches it",
            ),
        };
        Some(
            case.signal(rule, effect, message, case.trace(fact, source, "runs it"))
                .routine(),
        )
    };
    let chains = [
        (Act::RunsDownload, Rule::RunsDownload),
        (Act::RunsDecoded, Rule::RunsDecoded),
    ];
    chains.into_iter().filter_map(signal).collect()
}
