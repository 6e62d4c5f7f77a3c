//! Package URLs: `pkg:type/namespace/name@version?qualifiers#subpath`.

use bumpgate_core::{Ecosystem, PackageId};
use percent_encoding::percent_decode_str;

use crate::formats::maven;
use crate::{Package, Pin, Source};

/// Fails with a few words for the kind of URL that this is.
pub(super) fn package(
    purl: &str,
    stated_version: Option<&str>,
    line: u32,
) -> Result<Package, String> {
    let body = purl
        .split(['?', '#'])
        .next()
        .and_then(|it| it.strip_prefix("pkg:"));
    let (kind, rest) = body
        .and_then(|it| it.trim_start_matches('/').split_once('/'))
        .ok_or("a malformed package URL")?;
    let ecosystem = match kind.to_ascii_lowercase().as_str() {
        "docker" => Ecosystem::Oci,
        "githubactions" => Ecosystem::Github,
        kind => kind.parse().map_err(|_| format!("type {kind}"))?,
    };
    // Some tools leave the `@` of an npm scope unescaped.
    let (name, version) = rest.rsplit_once('@').filter(|it| !it.0.is_empty()).unzip();
    let decode = |text| percent_decode_str(text).decode_utf8_lossy();
    let mut name = decode(name.unwrap_or(rest));
    if ecosystem == Ecosystem::Maven {
        name = name.replacen('/', ":", 1).into();
    }
    let version = decode(version.or(stated_version).unwrap_or_default());
    let pin = match ecosystem {
        _ if matches!(&*version, "" | "NOASSERTION" | "UNKNOWN") => Pin::Unknown,
        // A bill that was made from manifests holds their ranges.
        _ if version.contains(['^', '~', '<', '>', '*', ' ']) => Pin::Range(version.into()),
        Ecosystem::Maven => maven::pin(&version),
        Ecosystem::Github | Ecosystem::Oci => Pin::of_tag(&version),
        Ecosystem::Golang => Pin::Version(version.trim_start_matches("go").to_owned()),
        _ => Pin::Version(version.into()),
    };
    Ok(Package::new(
        PackageId::new(ecosystem, &name),
        pin,
        Source::Registry { url: None },
        line,
    ))
}
