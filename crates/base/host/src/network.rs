use std::fmt;

use url::{Host, Url};

/// Which connections the user allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Network {
    Open,
    /// Only the configured package registries, and loopback.
    Registries,
    Offline,
}

impl Network {
    /// Whether a service that is not a package registry may be reached.
    pub fn allows_service(self, url: &Url) -> bool {
        match self {
            Self::Open => true,
            Self::Registries => is_loopback(url),
            Self::Offline => false,
        }
    }
}

/// The setting, as the user would have written it.
impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Open => "BUMPGATE_NETWORK=open",
            Self::Registries => "BUMPGATE_NETWORK=registries",
            Self::Offline => "--offline",
        })
    }
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
