//! Maven's repositories, after its mirrors have replaced them.

use std::path::PathBuf;

use bumpgate_host::http::Credential;
use bumpgate_host::{is_loopback, program};
use bumpgate_lockfiles::syntax::{Node, xml};
use url::Url;

use crate::settings::{SettingsFile, address};
use crate::{Archive, Client, Error, Format, Project};

pub(super) struct Repository {
    pub(super) url: Url,
    pub(super) credential: Option<Credential>,
}

/// Those of active profiles, then those of the project's POMs, then the built-in one.
pub(super) fn repositories(
    client: &Client,
    project: &Project<'_>,
) -> Result<Vec<Repository>, Error> {
    let environment = &client.environment;
    let paths = [
        environment.in_home(".m2/settings.xml"),
        maven_home().map(|it| it.join("conf/settings.xml")),
    ];
    let files = paths
        .into_iter()
        .filter_map(|it| SettingsFile::on_disk(it).transpose());
    let files = files.collect::<Result<Vec<_>, _>>()?;
    let settings = files
        .iter()
        .map(|it| it.parse(|path, text| xml::parse(path, text, "settings")));
    let settings = settings.collect::<Result<Vec<_>, _>>()?;
    let all = |list: &'static str, item| {
        settings
            .iter()
            .flat_map(move |it| xml::children(&it[list], item))
    };
    let text = |node: &Node| environment.expand(node.as_str().unwrap_or_default());

    let mut declared = Vec::new();
    let mut declare = |owner: &Node| {
        let repositories = xml::children(&owner["repositories"], "repository");
        let released =
            repositories.filter(|it| it["releases"]["enabled"].as_str() != Some("false"));
        declared.extend(released.map(|it| (text(&it["id"]), text(&it["url"]).parse::<Url>().ok())));
    };
    for profile in all("profiles", "profile") {
        let is_listed =
            all("activeProfiles", "activeProfile").any(|it| it.as_str() == profile["id"].as_str());
        if is_listed || profile["activation"]["activeByDefault"].as_str() == Some("true") {
            declare(profile);
        }
    }
    for directory in project.lockfile.parent().ancestors() {
        if let Some(pom) = SettingsFile::in_tree(project.tip, &directory.child("pom.xml"))? {
            declare(&pom.parse(|path, text| xml::parse(path, text, "project"))?);
        }
    }
    if declared.iter().all(|it| it.0 != "central") {
        declared.push(("central".to_owned(), client.built_in("maven", central)));
    }

    let mut repositories: Vec<Repository> = Vec::new();
    for (id, url) in declared {
        let exact = all("mirrors", "mirror").find(|it| text(&it["mirrorOf"]) == id);
        let mirror = exact.or_else(|| {
            all("mirrors", "mirror").find(|it| mirrors(&text(&it["mirrorOf"]), &id, url.as_ref()))
        });
        let (id, url) = match (mirror, url) {
            (Some(mirror), _) if mirror["blocked"].as_str() == Some("true") => continue,
            (Some(mirror), _) => (
                text(&mirror["id"]),
                address("settings.xml", &text(&mirror["url"]))?,
            ),
            (None, Some(url)) => (id, url),
            (None, None) => continue,
        };
        let server = all("servers", "server").find(|it| text(&it["id"]) == id);
        let login = server.map(|it| Credential::Basic {
            user: text(&it["username"]),
            password: text(&it["password"]),
        });
        if repositories.iter().all(|it| it.url != url) {
            repositories.push(Repository {
                url,
                credential: login,
            });
        }
    }
    Ok(repositories)
}

fn mirrors(patterns: &str, id: &str, url: Option<&Url>) -> bool {
    let is_external = url.is_none_or(|it| it.scheme() != "file" && !is_loopback(it));
    let patterns = || patterns.split(',').map(str::trim);
    let matches = |pattern| match pattern {
        "*" => true,
        "external:*" => is_external,
        "external:http:*" => is_external && url.is_some_and(|it| it.scheme() == "http"),
        other => other == id,
    };
    patterns().any(matches) && patterns().all(|it| it.strip_prefix('!') != Some(id))
}

fn maven_home() -> Option<PathBuf> {
    Some(
        program::find("mvn")?
            .canonicalize()
            .ok()?
            .ancestors()
            .nth(2)?
            .to_owned(),
    )
}

/// From the super POM inside Maven's own jar, which takes no JVM to read.
fn central() -> Option<String> {
    let libraries = std::fs::read_dir(maven_home()?.join("lib")).ok()?;
    let jar = libraries.flatten().find(|it| {
        it.file_name()
            .to_string_lossy()
            .starts_with("maven-model-builder")
    })?;
    let jar = Archive::unpack(&jar.path(), Format::FlatZip).ok()?;
    let text = str::from_utf8(jar.get("org/apache/maven/model/pom-4.0.0.xml")?).ok()?;
    let pom = xml::parse(&bumpgate_core::RepoPath::root(), text, "project").ok()?;
    Some(
        pom["repositories"]["repository"]["url"]
            .as_str()?
            .to_owned(),
    )
}
