//! The stored formats, as `docs/proofs.md` describes them.
//!
//! Records never expire from a log, so every release must read these. A field may be added with a
//! default; any other change takes a new predicate type.

use std::collections::BTreeMap;

use bumpgate_host::git::{Commit, CommitId};
use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::{Hold, Risk, Role};

const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";

#[derive(Clone, Debug)]
pub struct Record {
    pub commit: CommitId,
    pub tree: String,
    pub body: Body,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "predicateType", content = "predicate")]
pub enum Body {
    #[serde(rename = "urn:bumpgate:proof:v1")]
    Proof(Box<Proof>),
    #[serde(rename = "urn:bumpgate:approval:v1")]
    Approval(Approval),
    #[serde(rename = "urn:bumpgate:objection:v1")]
    Objection(Objection),
    #[serde(rename = "urn:bumpgate:withdrawal:v1")]
    Withdrawal(Withdrawal),
    #[serde(rename = "urn:bumpgate:debt:v1")]
    Debt(Debt),
    #[serde(rename = "urn:bumpgate:settlement:v1")]
    Settlement(Settlement),
}

/// What a run found, before any approval.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(clippy::struct_excessive_bools, reason = "independent facts")]
pub struct Proof {
    pub at: Timestamp,
    /// `gate`, `check`, `repair` or `land`.
    pub command: String,
    /// bumpgate's version.
    pub version: String,
    /// The target's tip.
    pub base: String,
    pub merge_base: String,
    /// The SHA-256 of the base's policy file, if it has one.
    pub policy: Option<String>,
    /// A stage was left out.
    pub partial: bool,
    pub sandboxed: bool,
    /// The change has other files than dependencies, and a check that a gate would run did not.
    #[serde(default)]
    pub unchecked_files: bool,
    /// The search for secrets covered every commit back to the first.
    #[serde(default)]
    pub searched_history: bool,
    /// The commit is a repair, and rules alone wrote what it changes.
    #[serde(default)]
    pub rule_made: bool,
    /// The last day of the waivers that it rests on.
    pub valid_until: Option<Date>,
    pub advisories: Vec<AdvisoryData>,
    pub toolchains: Vec<String>,
    /// Each command that ran, and its result.
    pub commands: Vec<Row>,
    pub verdict: String,
    pub holds: Vec<Hold>,
    /// How many notes each rule gave.
    pub notes: BTreeMap<String, usize>,
    pub coverage: Vec<Row>,
    /// How many rows `coverage` leaves out. No gap is lost, since each is among the holds.
    pub coverage_omitted: usize,
    /// Those that the change was held to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub specs: Vec<SpecResult>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SpecResult {
    pub name: String,
    /// The SHA-256 of the spec at the target's tip. The standing spec of updates has none.
    pub revision: Option<String>,
    pub criteria: Vec<CriterionResult>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CriterionResult {
    pub id: String,
    /// [`Self::MET`], `unmet` or `not_run`.
    pub result: String,
    pub detail: String,
}

impl CriterionResult {
    pub const MET: &str = "met";

    pub fn is_met(&self) -> bool {
        self.result == Self::MET
    }
}

impl Proof {
    /// Whether it was made in a way that the guard accepts.
    pub fn is_whole(&self) -> bool {
        !self.partial && self.sandboxed
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AdvisoryData {
    /// `osv-api`, or a dataset of the local index.
    pub source: String,
    pub as_of: Timestamp,
    pub records: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub check: String,
    pub subject: String,
    pub status: String,
    pub detail: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Approval {
    pub at: Timestamp,
    /// Who it says it is from. Where it is signed, the key decides.
    pub by: String,
    pub expires: Timestamp,
    /// Where the change that the approver saw begins.
    pub merge_base: String,
    /// That of the protected paths that the change touched.
    pub risk: Option<Risk>,
    /// The ids of the holds that it clears.
    pub clears: Vec<String>,
    /// The ids of objections.
    pub overrules: Vec<String>,
    pub reason: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Objection {
    pub at: Timestamp,
    pub by: String,
    pub reason: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Withdrawal {
    pub at: Timestamp,
    pub by: String,
    pub objection: String,
}

/// A push that went past the guard.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Debt {
    pub at: Timestamp,
    pub by: String,
    /// The target's tip before the push.
    pub base: String,
    pub reason: String,
}

/// Its subject has a proof and approvals. It has the debt's commit, if the target does.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settlement {
    pub at: Timestamp,
    pub by: String,
    pub debt: String,
}

impl Body {
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Proof(_) => "proof",
            Self::Approval(_) => "approval",
            Self::Objection(_) => "objection",
            Self::Withdrawal(_) => "withdrawal",
            Self::Debt(_) => "debt",
            Self::Settlement(_) => "settlement",
        }
    }

    /// Who may make it.
    pub fn role(&self) -> Role {
        match self {
            Self::Proof(_) => Role::Prover,
            Self::Objection(_) | Self::Withdrawal(_) => Role::Reviewer,
            Self::Approval(_) | Self::Debt(_) | Self::Settlement(_) => Role::Approver,
        }
    }

    pub fn at(&self) -> Timestamp {
        self.origin().0
    }

    /// When it says it was made, and by whom.
    pub(crate) fn origin(&self) -> (Timestamp, &str) {
        match self {
            Self::Proof(proof) => (proof.at, "this clone"),
            Self::Approval(Approval { at, by, .. })
            | Self::Objection(Objection { at, by, .. })
            | Self::Withdrawal(Withdrawal { at, by, .. })
            | Self::Debt(Debt { at, by, .. })
            | Self::Settlement(Settlement { at, by, .. }) => (*at, by),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Statement {
    #[serde(rename = "_type")]
    kind: String,
    subject: [Subject; 1],
    #[serde(flatten)]
    body: Body,
}

#[derive(Serialize, Deserialize)]
struct Subject {
    #[serde(default)]
    name: String,
    digest: Digest,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Digest {
    git_commit: String,
    git_tree: String,
}

impl Record {
    pub fn about(commit: &Commit, body: Body) -> Self {
        Self {
            commit: commit.id.clone(),
            tree: commit.tree.to_string(),
            body,
        }
    }

    pub(crate) fn to_statement(&self) -> Vec<u8> {
        let subject = Subject {
            name: "commit".to_owned(),
            digest: Digest {
                git_commit: self.commit.to_string(),
                git_tree: self.tree.clone(),
            },
        };
        let statement = Statement {
            kind: STATEMENT_TYPE.to_owned(),
            subject: [subject],
            body: self.body.clone(),
        };
        serde_json::to_vec(&statement).expect("every key is text")
    }

    /// Nothing vouches for the result: see [`crate::Trust::admit`].
    pub fn from_statement(bytes: &[u8]) -> Option<Self> {
        let statement: Statement = serde_json::from_slice(bytes).ok()?;
        let [Subject { digest, .. }] = statement.subject;
        let tree = CommitId::parse(&digest.git_tree)?.to_string();
        (statement.kind == STATEMENT_TYPE).then_some(Self {
            commit: CommitId::parse(&digest.git_commit)?,
            tree,
            body: statement.body,
        })
    }
}
