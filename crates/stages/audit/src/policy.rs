use std::collections::BTreeMap;

use bumpgate_core::Ecosystem;
use bumpgate_registries::Registries;
use serde::{Deserialize, Deserializer, de};
use url::Url;

/// The `[audit]` section of `bumpgate.toml`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AuditPolicy {
    /// How old a release must be; 0 for no waiting. Unset, a bot's cooldown applies, else 3 days.
    pub wait_days: Option<u16>,
    /// By ecosystem, where to fetch releases when the package manager's settings do not say.
    #[serde(deserialize_with = "registries")]
    pub registries: BTreeMap<Ecosystem, Vec<Url>>,
}

fn registries<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeMap<Ecosystem, Vec<Url>>, D::Error> {
    let address = |text: &String| match Url::parse(text) {
        Ok(url) if url.password().is_some() => {
            Err("a registry's password belongs in the package manager's own settings".to_owned())
        }
        Ok(url) if matches!(url.scheme(), "http" | "https" | "file") => Ok(url),
        _ => Err(format!(
            "`{text}` is not an address such as https://registry.example/"
        )),
    };
    let entry = |(name, addresses): (String, Vec<String>)| {
        let ecosystem = name.parse()?;
        if !Registries::exist_for(ecosystem) {
            return Err(format!("{ecosystem} has no package registry"));
        }
        Ok((
            ecosystem,
            addresses.iter().map(address).collect::<Result<_, _>>()?,
        ))
    };
    let table = BTreeMap::deserialize(deserializer)?;
    table
        .into_iter()
        .map(entry)
        .collect::<Result<_, _>>()
        .map_err(de::Error::custom)
}
