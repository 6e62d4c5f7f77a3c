//! Maven's repository layout.

mod settings;

use bumpgate_core::RepoPath;
use bumpgate_host::http::Credential;
use bumpgate_lockfiles::Package;
use bumpgate_lockfiles::syntax::{Node, xml};
use url::Url;

use self::settings::Repository;
use crate::client::Document;
use crate::protocol::{Index, Named, Protocol};
use crate::settings::{below, same_place};
use crate::{Artifact, Client, Digest, Error, Format, History, Project, Release, Role};

struct Maven(Vec<Repository>);

pub(crate) fn configure(
    client: &Client,
    project: &Project<'_>,
) -> Result<Box<dyn Protocol>, Error> {
    Ok(Box::new(Maven(settings::repositories(client, project)?)))
}

impl Protocol for Maven {
    fn indexes(&self, _client: &Client, _name: &str) -> Result<Vec<Url>, Error> {
        if self.0.is_empty() {
            return Err(Error::settings(
                "maven",
                "no repository is configured, and Maven is not installed",
            ));
        }
        Ok(self.0.iter().map(|it| it.url.clone()).collect())
    }

    fn named_by(&self, _client: &Client, _package: &Package, address: Url) -> Named {
        Named::Unconfigured(address)
    }

    fn credential(&self, url: &Url) -> Option<Credential> {
        self.0
            .iter()
            .find(|it| same_place(&it.url, url))?
            .credential
            .clone()
    }

    fn history(&self, index: &Index<'_>, name: &str, wanted: &[&str]) -> Result<History, Error> {
        let (group, artifact) = name
            .split_once(':')
            .ok_or_else(|| Error::Unfetchable(format!("`{name}` is not GROUP:ARTIFACT")))?;
        let folder = format!("{}/{artifact}", group.replace('.', "/"));
        let mut releases = Vec::new();
        if let Some(metadata) = index.get_if_present(&format!("{folder}/maven-metadata.xml"))? {
            let metadata = parse(&metadata, "metadata")?;
            let versions = xml::children(&metadata["versioning"]["versions"], "version")
                .filter_map(Node::as_str);
            releases.extend(versions.filter(|it| !wanted.contains(it)).map(Release::new));
        }
        for version in wanted {
            releases.extend(release(
                index,
                &format!("{folder}/{version}/{artifact}-{version}"),
                version,
            )?);
        }
        Ok(History::of(releases))
    }
}

fn parse(document: &Document, root: &str) -> Result<Node<'static>, Error> {
    xml::parse(&RepoPath::root(), &document.text(), root)
        .map_err(|_| Error::malformed(&document.url, format!("it is not a <{root}> in XML")))
}

/// `stem` is the path of the release's files without their extension.
fn release(index: &Index<'_>, stem: &str, version: &str) -> Result<Option<Release>, Error> {
    let Some(pom) = index.get_if_present(&format!("{stem}.pom"))? else {
        return Ok(None);
    };
    let mut files = vec![("pom", Role::Description, Format::Pom)];
    match parse(&pom, "project")?["packaging"].as_str() {
        Some("pom") => {}
        Some("aar") => files.push(("aar", Role::Portable, Format::FlatZip)),
        Some("war") => files.push(("war", Role::Portable, Format::FlatZip)),
        _ => files.push(("jar", Role::Portable, Format::FlatZip)),
    }
    let artifact = |(extension, role, format)| {
        let path = format!("{stem}.{extension}");
        let sha1 = index.get_if_present(&format!("{path}.sha1"))?;
        let digest = sha1.and_then(|it| Digest::parse(it.text().split_whitespace().next()?));
        Ok(Artifact {
            digests: digest.into_iter().collect(),
            ..Artifact::new(below(index.url, &path), role, format)
        })
    };
    Ok(Some(Release {
        published: pom.validator.last_modified(),
        artifacts: files
            .into_iter()
            .map(artifact)
            .collect::<Result<_, Error>>()?,
        ..Release::new(version)
    }))
}
