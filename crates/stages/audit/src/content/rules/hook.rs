//! A hook is news when it appears or changes. What it does is for the other rules to judge.

use bumpgate_core::{Effect, Rule};
use bumpgate_source::Site;

use super::Case;
use crate::content::Signal;
use crate::content::hooks::{Code, Hook};

pub(super) fn check(case: &Case<'_>) -> Vec<Signal> {
    let old_hooks = &case.news.old_hooks;
    let is_edited = |hook: &Hook| matches!(&hook.code, Code::File(_, file) if case.difference.changed.iter().any(|it| it.path == *file));
    let is_news = |hook: &&Hook| {
        is_edited(hook)
            || !old_hooks
                .iter()
                .any(|old| old.code == hook.code && old.name == hook.name)
    };
    let mut signals: Vec<Signal> = Vec::new();
    for hook in case.hooks.iter().filter(is_news) {
        let name = &hook.name;
        let is_added = old_hooks.iter().all(|old| old.name != *name);
        let (rule, effect, message) = match &hook.code {
            Code::Unreadable(reason) => {
                let reason = reason.split(':').next().unwrap_or_default();
                (
                    Rule::Unparsed,
                    Effect::Review,
                    format!("its {name} cannot be read: {reason}"),
                )
            }
            Code::Script(..) if hook.file.as_str() == "binding.gyp" && !has_native_source(case) => {
                (
                    Rule::Hook,
                    Effect::Review,
                    "`binding.gyp` runs a command and has no native source to build".into(),
                )
            }
            _ if !case.has_predecessor() => {
                (Rule::Hook, Effect::Note, format!("has a hook: its {name}"))
            }
            _ if is_added => (
                Rule::Hook,
                Effect::Note,
                format!("gains a hook: its {name}"),
            ),
            _ => (
                Rule::Hook,
                Effect::Note,
                format!("changes a hook: its {name}"),
            ),
        };
        if signals.len() < super::MAX_EVIDENCE * 4 && signals.iter().all(|it| it.message != message)
        {
            let site = Site {
                file: hook.file.clone(),
                position: hook.position,
            };
            let signal = case.signal(
                rule,
                case.tempered(effect),
                message,
                vec![case.quote(&site, "runs by itself")],
            );
            // Build scripts and macros are edited in most releases that have them.
            signals.push(if !is_added && is_edited(hook) {
                signal.routine()
            } else {
                signal
            });
        }
    }
    signals
}

fn has_native_source(case: &Case<'_>) -> bool {
    let mut extensions = case
        .releases
        .new
        .paths()
        .iter()
        .filter_map(|it| it.extension());
    extensions.any(|it| ["c", "cc", "cpp", "cxx", "m", "mm", "rs"].contains(&it))
}
