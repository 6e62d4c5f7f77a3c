use std::fmt;

use base64::Engine;
use url::Url;

#[derive(Clone, PartialEq, Eq)]
pub enum Credential {
    Basic {
        user: String,
        password: String,
    },
    Bearer(String),
    /// The whole value of the header, as Cargo sends its token.
    Verbatim(String),
}

impl Credential {
    /// The user and password of `https://user:password@host/`.
    pub fn in_url(url: &Url) -> Option<Self> {
        let decode = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy();
        (!url.username().is_empty() || url.password().is_some()).then(|| Self::Basic {
            user: decode(url.username()).into(),
            password: decode(url.password().unwrap_or_default()).into(),
        })
    }

    pub(crate) fn header(&self) -> String {
        match self {
            Self::Basic { user, password } => {
                let pair = format!("{user}:{password}");
                format!("Basic {}", base64::prelude::BASE64_STANDARD.encode(pair))
            }
            Self::Bearer(token) => format!("Bearer {token}"),
            Self::Verbatim(value) => value.clone(),
        }
    }
}

impl fmt::Debug for Credential {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Credential(hidden)")
    }
}

pub(super) fn strip_credential(url: &mut Url) {
    // These fail only for an address that cannot hold a credential.
    let _ = (url.set_password(None), url.set_username(""));
}
