use std::collections::BTreeMap;

use bumpgate_core::Ecosystem;
use bumpgate_registries::Registries;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};
use url::Url;

/// The `[audit]` section of `bumpgate.toml`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AuditPolicy {
    /// How many days old a release must be; 0 for no waiting. Without it Dependabot's or
    /// Renovate's cooldown applies, or else 3 days.
    pub wait_days: Option<u16>,
    /// Where the audit fetches each ecosystem's releases, in place of what the package manager's
    /// settings say. An address holds no password.
    #[serde(deserialize_with = "registries")]
    #[schemars(schema_with = "registries_schema")]
    pub registries: BTreeMap<Ecosystem, Vec<Url>>,
}

fn registries_schema(_: &mut SchemaGenerator) -> Schema {
    let served = Ecosystem::ALL
        .into_iter()
        .filter(|it| Registries::exist_for(*it));
    json_schema!({
        "type": "object",
        "propertyNames": { "enum": served.map(Ecosystem::as_str).collect::<Vec<_>>() },
        "additionalProperties": {
            "type": "array",
            "items": { "title": "URL", "type": "string", "pattern": "^(https?|file):" },
        },
    })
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
