//! Native code cannot be read, so what counts is whether it is expected and what starts it.

use bumpgate_core::{Effect, Evidence, RepoPath, Rule};
use bumpgate_source::{Act, Timing};

use super::{Case, listed, runs_by_itself};
use crate::content::{Signal, reach};

/// An ELF, Mach-O or PE file.
pub(in crate::content) fn is_native(bytes: &[u8]) -> bool {
    match bytes {
        [0x7f, b'E', b'L', b'F', ..] | [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] => true,
        // A class file starts the same way, then gives a version of 45 or more.
        [0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, architectures, ..] => *architectures < 20,
        [b'M', b'Z', ..] => !bytes
            .iter()
            .take(64)
            .all(|it| it.is_ascii_graphic() || it.is_ascii_whitespace()),
        _ => false,
    }
}

fn is_disguised(path: &RepoPath) -> bool {
    const INNOCENT: [&str; 20] = [
        "png", "jpg", "jpeg", "gif", "ico", "svg", "txt", "md", "json", "css", "html", "map",
        "woff", "woff2", "ttf", "wav", "js", "py", "log", "pdf",
    ];
    path.extension().is_some_and(|it| INNOCENT.contains(&it))
}

pub(super) fn check(case: &Case<'_>) -> Vec<Signal> {
    let natives = case.difference.changed.iter().filter(|it| it.is_native);
    let added = |path: &str| {
        natives
            .clone()
            .any(|it| it.is_added && it.path.as_str() == path)
    };
    let opaque = |path: &RepoPath| Evidence {
        file: path.clone(),
        line: None,
        quote: None,
        label: "native code".into(),
    };
    let review = |message, evidence| {
        vec![case.signal(
            Rule::Binary,
            case.tempered(Effect::Review),
            message,
            evidence,
        )]
    };
    // Loading a native module on import is how such modules are used.
    let started = case
        .news
        .of(Act::StartsBinary)
        .filter(|it| runs_by_itself(it));
    let loaded = case
        .news
        .of(Act::LoadsBinary)
        .filter(|it| it.timing == Timing::Install && added(&it.detail));
    if let Some(fact) = started.chain(loaded).next() {
        let message = format!(
            "starts the binary `{}`{}",
            fact.detail,
            case.when(fact.timing)
        );
        return review(message, vec![case.quote(&fact.site, "starts it")]);
    }
    let proper = natives.clone().filter(|it| !reach::is_aside(&it.path));
    let paths: Vec<_> = proper.map(|it| &it.path).collect();
    if let Some(path) = paths
        .iter()
        .find(|it| is_disguised(it) && added(it.as_str()))
    {
        return review(
            format!("`{path}` is native code under another name"),
            vec![opaque(path)],
        );
    }
    if paths.is_empty() {
        return Vec::new();
    }
    let mut evidence: Vec<_> = paths.iter().map(|it| opaque(it)).collect();
    let is_first = case.releases.old.is_some_and(|old| {
        natives.clone().all(|it| it.is_added)
            && !(old.paths().iter()).any(|it| {
                old.read(it)
                    .is_ok_and(|it| it.is_some_and(|it| is_native(&it)))
            })
    });
    if !is_first {
        let message = format!("has new native code, which is not read: {}", listed(&paths));
        return vec![
            case.signal(Rule::Binary, Effect::Note, message, evidence)
                .routine(),
        ];
    }
    let message = format!("has native code for the first time: {}", listed(&paths));
    match case.news.of(Act::Process).find(|it| runs_by_itself(it)) {
        Some(fact) => {
            evidence.insert(0, case.quote(&fact.site, "starts a program"));
            review(
                format!("{message}, and starts a program{}", case.when(fact.timing)),
                evidence,
            )
        }
        None => vec![case.signal(Rule::Binary, Effect::Note, message, evidence)],
    }
}
