//! Which advisories affect a package: the OSV index, the OSV API and version matching.
//!
//! Records reach [`matching`] in one form whether the index or the API supplied them, so both
//! give the same answer. Nothing here knows a rule or an effect.

mod ecosystem;
mod error;
mod lookup;
mod matching;
mod osv;
mod record;
mod services;
mod store;

pub use ecosystem::{Covered, is_covered, is_published};
pub use error::Error;
pub use lookup::{Advisories, Answer, GET_INDEX};
pub use matching::{Doubt, Exposure, Match};
pub use record::Kind;
pub use services::Services;
pub use store::{Dataset, Exploits, Stamp, Store, Updated};
