//! A module is used when it is linked into a test that passed, or into a program that `go run` ran.

use std::collections::BTreeMap;

use bumpgate_core::RepoPath;
use regex::regex;

use super::Watched;
use crate::manager::text;
use crate::{Output, Site, Step};

/// What `go list` said of one step, for each project.
#[derive(Default)]
pub(super) struct Modules(BTreeMap<RepoPath, String>);

impl Modules {
    pub(super) fn were_linked(
        &mut self,
        site: &Site,
        watched: &Watched,
        step: &Step,
        output: &Output,
    ) -> bool {
        let directory = site.path(&watched.project.directory);
        let list = || {
            let tested = regex!(r"(?m)^ok  \t(\S+)\t[^\[\n]*$").captures_iter(&output.text);
            // Another module's tests run with that module's versions.
            let manifest = text(watched.files, &watched.project.lockfile.path)?;
            let module = regex!(r#"(?m)^module\s+"?([^\s"]+)"#).captures(&manifest)?;
            let own = tested.filter(|it| it[1].starts_with(&module[1]));
            let tested: Vec<_> = own.map(|it| it[1].to_owned()).collect();
            let command = step.words.join(" ");
            let run = regex!(r"\bgo run ([\w./-]+)").captures(&command);
            let packages = match run {
                _ if !tested.is_empty() => {
                    [vec!["-test".to_owned(), "--".to_owned()], tested].concat()
                }
                Some(run) => vec!["--".to_owned(), run[1].to_owned()],
                None => return None,
            };
            let template =
                "{{with .Module}}{{with .Replace}}{{.Path}}{{else}}{{.Path}}{{end}}{{end}}";
            let list = Step::new("go", &directory, watched.environment.clone())
                .args(["list", "-e", "-deps", "-f", template]);
            Some(site.run(list.args(packages)).ok()?.text)
        };
        let linked = self.0.entry(watched.project.directory.clone());
        let linked = linked.or_insert_with(|| list().unwrap_or_default());
        linked.lines().any(|module| module == watched.name())
    }
}
