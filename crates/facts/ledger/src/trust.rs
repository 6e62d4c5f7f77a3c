//! The `[proof]` section of the policy: whose records count.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroU16;

use jiff::SignedDuration;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::PublicKey;

const DEFAULT_APPROVAL_DAYS: u16 = 7;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Risk {
    High,
    Critical,
}

impl Risk {
    /// Each from another person.
    pub fn approvals(self) -> usize {
        match self {
            Self::High => 1,
            Self::Critical => 2,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::High => "high",
            Self::Critical => "critical",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Prover,
    Approver,
    /// Either of the two.
    Reviewer,
}

impl Role {
    /// The policy's word for them.
    pub fn plural(self) -> &'static str {
        match self {
            Self::Prover => "provers",
            Self::Approver => "approvers",
            Self::Reviewer => "provers or approvers",
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(try_from = "Section")]
pub struct Trust(Section);

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Section {
    /// The keys that may sign proofs, each under any name. A key is the line of its `.pub` file.
    provers: BTreeMap<String, Keys>,
    /// The keys that may approve, each under the email address on its owner's commits. It needs
    /// `provers`, and no key may be listed twice.
    #[schemars(with = "BTreeMap<String, Keys>", extend("propertyNames" = { "pattern": "^[^ <]*@[^ <]*$" }))]
    approvers: BTreeMap<Address, Keys>,
    /// Lets the only approver approve their own commits.
    solo: bool,
    /// How many days an approval lasts.
    #[schemars(extend("default" = DEFAULT_APPROVAL_DAYS))]
    approval_days: Option<NonZeroU16>,
}

impl TryFrom<Section> for Trust {
    type Error = String;

    fn try_from(section: Section) -> Result<Self, String> {
        if section.provers.is_empty() && !section.approvers.is_empty() {
            return Err("[proof.approvers] needs [proof.provers] beside it".to_owned());
        }
        if section.solo && section.approvers.len() > 1 {
            return Err("`solo` is for a project with one approver".to_owned());
        }
        let trust = Self(section);
        let all: Vec<_> = trust.keys(Role::Reviewer).collect();
        for (index, (name, key)) in all.iter().enumerate() {
            if let Some((other, _)) = all[..index].iter().find(|it| it.1.is(key)) {
                return Err(format!(
                    "one key is listed for `{other}` and again for `{name}`: a key has one \
                     owner, and either proves or approves"
                ));
            }
        }
        Ok(trust)
    }
}

impl Trust {
    /// Each with its owner's name.
    pub fn keys(&self, role: Role) -> impl Iterator<Item = (&str, &PublicKey)> {
        let provers = self.0.provers.iter().map(|(name, keys)| (&**name, keys));
        let approvers = self.0.approvers.iter().map(|(name, keys)| (&*name.0, keys));
        let provers = provers.filter(move |_| role != Role::Approver);
        let all = provers.chain(approvers.filter(move |_| role != Role::Prover));
        all.flat_map(|(name, keys)| keys.0.iter().map(move |key| (name, key)))
    }

    /// Where it lists none, this clone's own unsigned records stand in for theirs.
    pub fn lists(&self, role: Role) -> bool {
        self.keys(role).next().is_some()
    }

    pub fn owner(&self, key: &PublicKey, role: Role) -> Option<&str> {
        Some(self.keys(role).find(|it| it.1 == key)?.0)
    }

    /// Whether an approval must come from someone other than the author.
    pub fn needs_second_person(&self) -> bool {
        self.lists(Role::Approver) && !self.0.solo
    }

    pub fn approval_lifetime(&self) -> SignedDuration {
        let days = self.0.approval_days;
        let days = days.map_or(DEFAULT_APPROVAL_DAYS, NonZeroU16::get);
        SignedDuration::from_hours(24 * i64::from(days))
    }
}

/// In lower case.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct Address(String);

impl TryFrom<String> for Address {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.contains('@') && !text.contains([' ', '<']) {
            Ok(Self(text.to_lowercase()))
        } else {
            Err(format!(
                "`{text}` is not an email address: name an approver as their commits do"
            ))
        }
    }
}

/// Never empty.
#[derive(Clone, Debug)]
struct Keys(Vec<PublicKey>);

impl JsonSchema for Keys {
    fn schema_name() -> Cow<'static, str> {
        "Keys".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let key = json_schema!({ "title": "key", "type": "string", "pattern": r"\S\s+AAAA" });
        json_schema!({ "anyOf": [key, { "type": "array", "items": key, "minItems": 1 }] })
    }
}

/// By hand, because an untagged enum would hide what is wrong with a key.
impl<'de> Deserialize<'de> for Keys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OneOrMore;

        impl<'de> Visitor<'de> for OneOrMore {
            type Value = Keys;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("the line of a `.pub` file, or a list of one or more")
            }

            fn visit_str<E: de::Error>(self, line: &str) -> Result<Keys, E> {
                Ok(Keys(vec![line.parse().map_err(E::custom)?]))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut lines: A) -> Result<Keys, A::Error> {
                let mut keys = Vec::new();
                while let Some(Keys(more)) = lines.next_element()? {
                    keys.extend(more);
                }
                if keys.is_empty() {
                    return Err(de::Error::invalid_length(0, &self));
                }
                Ok(Keys(keys))
            }
        }

        deserializer.deserialize_any(OneOrMore)
    }
}
