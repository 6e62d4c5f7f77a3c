//! An artifact is used when it is on the class path of tests that ran, or is a plugin that ran.

use std::path::PathBuf;

use bumpgate_core::RepoPath;
use regex::regex;

use super::{Watched, Witnesses, entries, name_of, read_text};
use crate::manager::text;
use crate::{Output, Site};

/// Each run has a local repository of its own, which holds only what its builds resolved.
pub(super) fn witnesses(site: &Site, watched: &Watched) -> Option<Witnesses> {
    let repository = site.work_area().ok()?.join("home/.m2/repository");
    let directory = repository.join(place(watched)?);
    let is_jar = |it: &PathBuf| it.extension().is_some_and(|it| it == "jar");
    directory.is_dir().then(|| Witnesses {
        code: entries(&directory).filter(is_jar).collect(),
        bystanders: Vec::new(),
    })
}

pub(super) fn took_part_in_tests(site: &Site, watched: &Watched, output: &Output) -> bool {
    let (Some(place), Some((_, artifact))) = (place(watched), watched.name().split_once(':'))
    else {
        return false;
    };
    // Since 3.9, Maven names a plugin by its prefix.
    let mut goals = regex!(r"(?m)^\[INFO\] --- ([\w.-]+):([\w.-]+):").captures_iter(&output.text);
    let is_it = |goal: regex::Captures| {
        let short = &goal[1];
        let names = [
            short.to_owned(),
            format!("maven-{short}-plugin"),
            format!("{short}-maven-plugin"),
        ];
        watched.version() == Some(&goal[2]) && names.iter().any(|it| it == artifact)
    };
    let poms = watched.files.paths().iter();
    let mut modules = poms
        .filter(|it| it.file_name() == "pom.xml" && it.below(&watched.project.directory).is_some());
    let is_on_class_path = |pom: &RepoPath| {
        let reports = site.path(&pom.parent()).join("target/surefire-reports");
        // Every report of a module has the same class path among its properties.
        let report = entries(&reports).find(|it| name_of(it).starts_with("TEST-"))?;
        let report = read_text(site, &report);
        let class_path = regex!(r#"name="surefire\.test\.class\.path" value="([^"]*)""#);
        Some(match class_path.captures(&report) {
            Some(found) => found[1].contains(&format!("/{place}/")),
            // An old Surefire does not say, but it passes on all that the module itself asks for.
            None => watched.is_installed(site) && depends_on(&text(watched.files, pom)?, artifact),
        })
    };
    goals.any(is_it) || modules.any(|pom| is_on_class_path(pom) == Some(true))
}

fn depends_on(pom: &str, artifact: &str) -> bool {
    let elsewhere = regex!(
        r"(?s)<!--.*?-->|<profiles>.*?</profiles>|<build>.*?</build>|<reporting>.*?</reporting>|<dependencyManagement>.*?</dependencyManagement>|<exclusions>.*?</exclusions>"
    );
    let own = elsewhere.replace_all(pom, "");
    let dependencies = own.split_once("<dependencies>").unwrap_or_default().1;
    let dependencies = dependencies
        .split_once("</dependencies>")
        .unwrap_or_default()
        .0;
    dependencies.contains(&format!("<artifactId>{artifact}</artifactId>"))
}

fn place(watched: &Watched) -> Option<String> {
    let (group, artifact) = watched.name().split_once(':')?;
    Some(format!(
        "{}/{artifact}/{}",
        group.replace('.', "/"),
        watched.version()?
    ))
}
