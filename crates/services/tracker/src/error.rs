use bumpgate_host::grants::Denied;
use bumpgate_host::http;

/// None holds the token. A `request` is a method and an address without its query.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the tracker's token: {0}")]
    Token(Denied),
    #[error("{address} is plain HTTP, and {reason}")]
    Unencrypted { address: String, reason: Denied },
    #[error("{host} refuses the token, or serves it as an anonymous visitor")]
    Anonymous { host: String },
    #[error("{request} was answered with {code}: {message}")]
    Rejected {
        request: String,
        code: u16,
        /// The site's own text.
        message: String,
    },
    #[error("cannot read the reply to {request}: {reason}")]
    Unreadable { request: String, reason: String },
    #[error(transparent)]
    Connection(#[from] http::Error),
}

impl Error {
    pub fn remedy(&self) -> &'static str {
        match self {
            Self::Token(_) => "provide what `tracker.jira.token` refers to",
            Self::Unencrypted { .. } => {
                "give the site's public HTTPS address in `tracker.jira.url`"
            }
            Self::Anonymous { .. } => {
                "renew the token, and see that it is that of `tracker.jira.email`"
            }
            Self::Rejected {
                code: 429 | 500.., ..
            } => "run again later",
            Self::Rejected { .. } => "correct `[tracker.jira]`, or the account's permissions",
            Self::Unreadable { .. } | Self::Connection(_) => {
                "check `tracker.jira.url`, and that the network may be used"
            }
        }
    }
}
