//! The images that a Compose file runs.

use bumpgate_core::{Files, RepoPath};

use super::image;
use crate::syntax::yaml;
use crate::{Format, Lockfile, Problem};

pub(crate) static FORMAT: Format = Format {
    name: "compose",
    claims: |path| {
        let rest = path
            .file_name()
            .trim_start_matches("docker-")
            .strip_prefix("compose");
        let is_workflow = path.parent().file_name() == "workflows";
        yaml::is_named(path)
            && !is_workflow
            && rest.is_some_and(|it| it.starts_with(['.', '-', '_']))
    },
    may_own: |_, _| false,
    read,
};

fn read(_: &dyn Files, path: &RepoPath, text: &str) -> Result<Lockfile, Problem> {
    let mut lockfile = Lockfile::new(&FORMAT, path);
    for document in yaml::parse_all(path, text)? {
        // The first version of the format had its services at the top.
        let services = document.get("services").unwrap_or(&document);
        if !services.is_table() && !services.is_null() {
            return Err(Problem::damaged(
                path,
                services.line,
                "the services are not a map",
            ));
        }
        let mut declared = document["services"].entries();
        if let Some((name, service)) = declared.find(|it| !it.1.is_table() && !it.1.is_null()) {
            lockfile.damaged(service.line, format!("the service `{name}` is not a map"));
        }
        // With `build`, `image` only names the result.
        let pulled = services
            .entries()
            .filter(|(_, service)| service["build"].is_null());
        for image in pulled
            .map(|(_, service)| &service["image"])
            .filter(|it| !it.is_null())
        {
            let reference = image::expand(image.as_str().unwrap_or_default(), &|_| None);
            lockfile.add(image.line, image::package(&reference, image.line));
        }
    }
    Ok(lockfile)
}
