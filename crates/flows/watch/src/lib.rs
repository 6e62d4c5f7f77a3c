//! A digest of the feeds and advisories that concern a project's dependencies.
//!
//! [`collect`] reads `feed`s and lockfiles, and adds what is new to each category's queue.
//! [`digest`] turns a queue into a message, stores that, and only then sends it. Both change the
//! `state` in whole transactions, so either can be killed at any point, or run twice at once.

mod collect;
mod digest;
mod error;
mod feed;
mod health;
mod item;
mod project;
mod state;

use std::path::{Path, PathBuf};

use bumpgate_core::Progress;
use bumpgate_host::grants::Reach;
use bumpgate_host::{Home, Network};
pub use bumpgate_watchlist::opml;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

pub use crate::collect::{Collected, Intake, collect};
pub use crate::digest::{Delivery, Digested, Issue, Outcome, digest};
pub use crate::error::Error;
pub use crate::health::{FeedHealth, FeedState};

/// Where the state is kept on a remote, unless another ref is named.
pub const STATE_REF: &str = "refs/bumpgate/watch";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StateLocation {
    Directory(PathBuf),
    /// A ref of the repository's usual remote, by its whole name.
    Ref(String),
}

/// What both commands work with.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    /// `bumpgate.toml` is read from the top of the working tree that holds this, or else from here.
    pub directory: &'a Path,
    pub state: &'a StateLocation,
    pub network: Network,
    pub reach: &'a Reach,
    pub now: Timestamp,
    pub progress: &'a dyn Progress,
}

#[derive(Clone, Copy)]
pub struct CollectOptions<'a> {
    pub setting: Setting<'a>,
    /// Holds the index of advisories.
    pub home: &'a Home,
    pub allow_private_feeds: bool,
}

#[derive(Clone, Copy)]
pub struct DigestOptions<'a> {
    pub setting: Setting<'a>,
    /// None stands for all.
    pub categories: &'a [String],
    /// Of the dates in the message.
    pub time_zone: &'a TimeZone,
    pub dry_run: bool,
    pub no_model: bool,
}

const fn days(count: u16) -> SignedDuration {
    SignedDuration::from_hours(24 * count as i64)
}
