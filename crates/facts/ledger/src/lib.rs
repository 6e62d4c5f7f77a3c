//! Proofs and decisions that outlive a terminal.
//!
//! A [`Record`] is an in-toto statement. An [`Envelope`] signs it, the [`Ledger`] keeps it under a
//! git ref, [`Trust`] says whether it counts, and a [`Standing`] is what the records that count
//! say about one commit.

mod admission;
mod envelope;
mod error;
mod hold;
mod ledger;
mod log;
mod merge;
mod record;
mod ssh;
mod standing;
mod trust;

pub use admission::{Entry, Filed, Void};
pub use envelope::Envelope;
pub use error::Error;
pub use hold::Hold;
pub use ledger::{Ledger, SHARED_REF, Stored, Visibility, keep_unfiled};
pub use record::{
    AdvisoryData, Approval, Body, CriterionResult, Debt, Objection, Proof, Record, Row, Settlement,
    SpecResult, Withdrawal,
};
pub use ssh::{Attendance, PublicKey, Signer};
pub use standing::Standing;
pub use trust::{Risk, Role, Trust};

/// In lower-case hex.
pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(ring::digest::digest(&ring::digest::SHA256, bytes))
}

/// The start of an id, for a person to read.
pub fn short(id: &str) -> &str {
    id.get(..8).unwrap_or(id)
}
