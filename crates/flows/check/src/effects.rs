//! `[[effect]]`: what a team wants a rule, or an update of a package, to do to the verdict.

use std::borrow::Cow;

use bumpgate_core::{
    Assessment, Change, Ecosystem, Effect, Finding, Location, PackageId, PackageName, Rule,
};
use globset::{Glob, GlobMatcher};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Table")]
#[schemars(with = "Table")]
pub(crate) enum Adjustment {
    Findings {
        rules: Rules,
        packages: Option<Packages>,
        effect: Effect,
    },
    Updates {
        packages: Packages,
        effect: Effect,
        reason: Option<String>,
    },
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend(
    "if" = { "not": { "required": ["rule"] } },
    "then" = { "required": ["package"], "properties": { "effect": { "not": { "const": "note" } } } },
))]
struct Table {
    /// A rule's id, or a family such as `release/*`. With no rule, every change of `package` is held.
    rule: Option<Rules>,
    /// Applies it only to these packages, such as `npm:@our-team/*`, in which `*` is any text.
    package: Option<Packages>,
    /// What the finding then does to the verdict.
    effect: Wanted,
    /// Why the package is held, which its finding quotes.
    reason: Option<String>,
}

/// Not `wait`, which would have no date to end on.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Wanted {
    Note,
    Review,
    Block,
}

impl TryFrom<Table> for Adjustment {
    type Error = String;

    fn try_from(table: Table) -> Result<Self, String> {
        let effect = match table.effect {
            Wanted::Note => Effect::Note,
            Wanted::Review => Effect::Review,
            Wanted::Block => Effect::Block,
        };
        match (table.rule, table.package) {
            (Some(rules), _) if effect == Effect::Note && rules.0.iter().all(guards_the_gate) => {
                Err("the effect of a `policy` or `repair` rule can only be raised".to_owned())
            }
            (Some(rules), packages) => Ok(Self::Findings {
                rules,
                packages,
                effect,
            }),
            (None, Some(packages)) if effect > Effect::Note => Ok(Self::Updates {
                packages,
                effect,
                reason: table.reason,
            }),
            _ => Err("name the `rule` that this applies to, such as \"release/*\"".to_owned()),
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Rules(Vec<Rule>);

impl TryFrom<String> for Rules {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let Some(start) = text.strip_suffix('*') else {
            return Ok(Self(vec![Rule::try_from(text)?]));
        };
        let mut rules = Rule::ALL.to_vec();
        rules.retain(|rule| rule.id().starts_with(start));
        if rules.is_empty() {
            return Err(format!("no rule starts with `{start}`"));
        }
        Ok(Self(rules))
    }
}

impl JsonSchema for Rules {
    fn schema_name() -> Cow<'static, str> {
        "Rules".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let family = json_schema!({ "title": "family", "type": "string", "pattern": "[*]$" });
        json_schema!({ "anyOf": [generator.subschema_for::<Rule>(), family] })
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "PackageId")]
pub(crate) struct Packages(Ecosystem, GlobMatcher);

impl TryFrom<String> for Packages {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let PackageId { ecosystem, name } = PackageId::try_from(text)?;
        let glob = Glob::new(PackageName::as_str(&name)).map_err(|error| error.to_string())?;
        Ok(Self(ecosystem, glob.compile_matcher()))
    }
}

impl Packages {
    fn contains(&self, package: &PackageId) -> bool {
        package.ecosystem == self.0 && self.1.is_match(package.name.as_str())
    }
}

/// These keep an update, or a patch, from judging itself.
#[expect(clippy::trivially_copy_pass_by_ref, reason = "it filters references")]
fn guards_the_gate(rule: &Rule) -> bool {
    ["policy/", "repair/"]
        .iter()
        .any(|family| rule.id().starts_with(family))
}

/// The last entry that matches a finding decides. A block stays one: lifting it takes a waiver,
/// which has a reason and an end.
pub(crate) fn adjust(adjustments: &[Adjustment], assessment: &mut Assessment) {
    for finding in &mut assessment.findings {
        let wanted = adjustments.iter().rev().find_map(|it| it.wants(finding));
        let is_fixed = finding.effect == Effect::Block
            || finding.rule == Rule::CiPending
            || guards_the_gate(&finding.rule);
        match wanted {
            Some(effect) if effect > finding.effect || (effect < finding.effect && !is_fixed) => {
                let remark = format!(" (the policy makes this a {})", effect.as_str());
                finding.message.push_str(&remark);
                finding.effect = effect;
            }
            _ => {}
        }
    }
}

/// A finding for each change to a package that the policy holds whatever else is found.
pub(crate) fn held(adjustments: &[Adjustment], changes: &[Change]) -> Assessment {
    let finding = |change: &Change| {
        let mut holds = adjustments.iter().rev().filter_map(|it| match it {
            Adjustment::Updates {
                packages,
                effect,
                reason,
            } => Some((packages, *effect, reason)),
            Adjustment::Findings { .. } => None,
        });
        let (_, effect, reason) = holds.find(|it| it.0.contains(&change.package))?;
        let reason = reason.as_ref().map(|it| format!(": {it}"));
        let message = format!(
            "the policy holds every change of {}{}",
            change.package.name,
            reason.unwrap_or_default()
        );
        let next_step = "decide on it yourself, or change its [[effect]] in bumpgate.toml";
        let finding = Finding::new(Rule::HeldPackage, effect, message, next_step);
        let place = Location::new(change.file.clone(), change.line);
        Some(finding.about(change.to_ref()).at(place))
    };
    Assessment {
        findings: changes.iter().filter_map(finding).collect(),
        coverage: Vec::new(),
    }
}

impl Adjustment {
    fn wants(&self, finding: &Finding) -> Option<Effect> {
        let Self::Findings {
            rules,
            packages,
            effect,
        } = self
        else {
            return None;
        };
        let package = finding.package.as_ref();
        let is_about = |packages: &Packages| package.is_some_and(|it| packages.contains(&it.id));
        (rules.0.contains(&finding.rule) && packages.as_ref().is_none_or(is_about))
            .then_some(*effect)
    }
}
