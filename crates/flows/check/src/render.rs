//! Runs the render stage, and tells the diff which files and changes are that stage's.

use std::io;
use std::sync::LazyLock;

use bumpgate_core::{Progress, RepoPath, counted};
use bumpgate_host::sandbox::{Invocation, Sandbox};
use bumpgate_host::{Home, interrupt};
use bumpgate_lockfiles::{Format, read_text};
use bumpgate_registries::Client;
use bumpgate_render::{Render, Rendered, Settings, Survey, declared_changes, only_moves};

use crate::policy::Policy;
use crate::update::Update;
use crate::{Error, Options, Request, Stage};

/// It comes first, since only a render shows all the charts and images that move. Templates are
/// no code of a dependency's own: helm evaluates them, with no network and nothing to read.
pub(crate) fn assess(
    update: &mut Update,
    policy: &Policy,
    request: Request,
    options: Options,
    home: &Home,
    progress: &dyn Progress,
) -> Result<Rendered, Error> {
    let settings = &policy.render;
    if !options.runs(Stage::Render) {
        declare(update, settings);
        return Ok(Rendered::default());
    }
    let sandbox = LazyLock::new(|| {
        if options.verify.no_sandbox {
            Ok(Sandbox::Unconfined)
        } else {
            Sandbox::detect()
        }
    });
    let run = |invocation: &Invocation| match &*sandbox {
        Ok(sandbox) => sandbox.run(invocation),
        Err(reason) => Err(io::Error::other(format!("there is no sandbox: {reason}"))),
    };
    let tip = update.tip();
    let Some(survey) = survey(update, settings) else {
        return Ok(Rendered::default());
    };
    if let count @ 1.. = survey.affected.len() {
        progress.step(&format!("rendering {}", counted(count, "application")));
    }
    let rendered = bumpgate_render::assess(&Render {
        survey: &survey,
        settings,
        tip,
        client: &Client::new(home, request.network),
        run: &run,
    });
    interrupt::check()?;
    let files = survey.judged();
    drop(survey);
    update.diff.hand_to_render(files, rendered.changes.clone());
    Ok(rendered)
}

/// The same with no render and no network: only the charts that definitions name.
pub(crate) fn declare(update: &mut Update, settings: &Settings) {
    let found = survey(update, settings).map(|it| (it.judged(), declared_changes(&it)));
    let (files, changes) = found.unwrap_or_default();
    update.diff.hand_to_render(files, changes);
}

/// The rendered files in which a line changes that moves no chart and no image.
pub(crate) fn edited_beyond_versions(update: &Update) -> Vec<RepoPath> {
    let changes = update.diff.changes();
    let is_edited = |path: &&RepoPath| {
        let [old, new] = [&update.base, &update.head].map(|it| read_text(it, path).ok().flatten());
        old.zip(new)
            .is_none_or(|(old, new)| !only_moves(&old, &new, &changes))
    };
    let rendered = update
        .diff
        .rendered
        .iter()
        .filter(|it| Format::of(it).is_none());
    rendered.filter(is_edited).cloned().collect()
}

fn survey<'a>(update: &'a Update, settings: &'a Settings) -> Option<Survey<'a>> {
    Survey::of(
        [&update.base, &update.head],
        update.tip(),
        &update.changed,
        settings,
    )
}
