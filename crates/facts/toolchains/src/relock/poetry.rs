//! poetry.lock. A group of exact versions is added for one run, and the next run keeps them.

use bumpgate_core::Edit;
use regex::regex;

use super::uv::{read, resolved, table_at};
use super::{Job, format_version};
use crate::Halt;
use crate::python::Python;

pub(super) fn lock(job: &Job) -> Result<Vec<Edit>, Halt> {
    let python = Python::new(job.site, &job.side, &[])?;
    job.stage(&job.side.settings_named(&["poetry.toml"])?)?;
    // Each format is written by its own releases.
    let (releases, keep) = match format_version(&job.before) {
        Some("1.1") => (">=1.2,<1.3", Some("--no-update")),
        Some("2.0") => (">=1.3,<2", Some("--no-update")),
        _ => (">=2", None),
    };
    let path = job.beside("pyproject.toml");
    let step = python.poetry(&job.site.path(&path.parent()), releases)?;
    let step = job.confined(step.args(["lock"]).args(keep));
    let run = || resolved(job, python.fetch(step.clone())?);
    if !job.moves.is_empty() {
        let mut manifest = read(job.files(), &path);
        let keys = ["tool", "poetry", "group", "bumpgate", "dependencies"];
        let exact = job.moves.iter();
        let exact = exact.map(|it| (it.name().to_owned(), format!("=={}", it.to).into()));
        table_at(&mut manifest, &keys).extend(exact);
        let staged = [Edit::write(path, manifest.to_string())];
        job.stage(&staged)?;
        run()?;
        job.unstage(&staged)?;
    }
    run()?;
    // Bots read which release to use from the first line.
    let (header, after) = (regex!(r"\A# .*Poetry.*\n"), job.written()?);
    let own = header.find(&job.before).or(header.find(&after));
    let own = regex::NoExpand(own.map_or("", |it| it.as_str()));
    Ok(job.result(&header.replace(&after, own)))
}
