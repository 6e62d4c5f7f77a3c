//! The runs of a fake forge's CI, and what they leave to download.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;

use super::model::{Flavour, Model};
use crate::http::{Request, Response};

pub(super) const HANDOVER_FILE: &str = "bumpgate-handover.json";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    Pull,
    /// The same as `Pull` on GitLab.
    Review,
    Queue,
    Schedule,
    /// A person started it.
    Manual,
    Push,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Running,
    Succeeded,
    Failed,
    Skipped,
}

#[derive(Clone, Debug)]
pub struct NewRun {
    pub trigger: Trigger,
    pub commit: String,
    pub phase: Phase,
    /// The workflow's path on GitHub, or the job's name on GitLab. `None` is bumpgate's own.
    pub source: Option<String>,
    /// `None` is the newest pull request that has had the commit as its head.
    pub pull: Option<u64>,
    /// For a run that no pull request caused.
    pub branch: String,
    /// On GitHub, the run has one check run, with this name.
    pub job: Option<String>,
    pub handover: Option<Vec<u8>>,
}

impl NewRun {
    /// bumpgate's own, which succeeded and left nothing.
    pub fn new(trigger: Trigger, commit: &str) -> Self {
        Self {
            trigger,
            commit: commit.to_owned(),
            phase: Phase::Succeeded,
            source: None,
            pull: None,
            branch: "main".to_owned(),
            job: None,
            handover: None,
        }
    }
}

pub(super) fn download(model: &Model, request: &Request) -> Response {
    let run = model
        .runs
        .iter()
        .find(|it| request.path.starts_with(&format!("/{}?", it.id)));
    let bytes = run.unwrap().facts.handover.clone().unwrap();
    if model.flavour == Flavour::Gitlab {
        return Response::ok(bytes);
    }
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file(HANDOVER_FILE, SimpleFileOptions::default())
        .unwrap();
    zip.write_all(&bytes).unwrap();
    Response::ok(zip.finish().unwrap().into_inner())
}
