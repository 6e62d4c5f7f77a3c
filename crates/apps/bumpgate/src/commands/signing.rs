//! The option of each command that signs a record.

use std::path::PathBuf;

use crate::context::Context;

#[derive(clap::Args)]
pub(crate) struct Key {
    /// The SSH key to sign with [default: one that the policy lists, from your agent or ~/.ssh]
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
}

impl Key {
    pub(super) fn file(&self, context: &Context) -> Option<PathBuf> {
        self.key.as_ref().map(|it| context.path(it))
    }
}
