//! Keeps a request whose address came from outside away from the machine's own networks.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::LazyLock;

use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::time::Duration;
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};
use ureq::{Agent, Timeout};

use super::Failure;
use super::transport::{CONFIG, CONNECT_TIMEOUT};

/// Where a request may connect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addresses {
    Any,
    /// Those for which [`is_public`] holds.
    Public,
}

/// IANA's blocks that are not globally reachable, and multicast.
const RESERVED_V4: [(Ipv4Addr, u32); 14] = [
    (Ipv4Addr::UNSPECIFIED, 8),
    (Ipv4Addr::new(10, 0, 0, 0), 8),
    (Ipv4Addr::new(100, 64, 0, 0), 10),
    (Ipv4Addr::new(127, 0, 0, 0), 8),
    (Ipv4Addr::new(169, 254, 0, 0), 16),
    (Ipv4Addr::new(172, 16, 0, 0), 12),
    (Ipv4Addr::new(192, 0, 0, 0), 24),
    (Ipv4Addr::new(192, 0, 2, 0), 24),
    (Ipv4Addr::new(192, 88, 99, 0), 24),
    (Ipv4Addr::new(192, 168, 0, 0), 16),
    (Ipv4Addr::new(198, 18, 0, 0), 15),
    (Ipv4Addr::new(198, 51, 100, 0), 24),
    (Ipv4Addr::new(203, 0, 113, 0), 24),
    (Ipv4Addr::new(224, 0, 0, 0), 3),
];

/// Whether an address is on the internet. An IPv6 address that carries an IPv4 one is judged by that.
pub fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => (RESERVED_V4.iter())
            .all(|(block, bits)| (address.to_bits() ^ block.to_bits()).leading_zeros() < *bits),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // NAT64 and 6to4.
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            is_public(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)).into())
        }
        // Teredo and other protocols' blocks, and documentation.
        [0x2001, ..0x200 | 0xdb8, ..] | [0x3fff, ..0x1000, ..] => false,
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

/// Each has its own pool, so a guarded request never reuses a connection that nothing vetted.
static ANY: LazyLock<Agent> = LazyLock::new(|| Addresses::Any.new_agent());
static PUBLIC: LazyLock<Agent> = LazyLock::new(|| Addresses::Public.new_agent());

impl Addresses {
    fn new_agent(self) -> Agent {
        Agent::with_parts(CONFIG.clone(), DefaultConnector::default(), Guard(self))
    }

    /// A proxy resolves names itself, and is usually on a private network. So the name is vetted
    /// here beforehand, and the connection to the proxy is not.
    pub(super) fn agent(self, uri: &Uri, is_proxied: bool) -> Result<&'static Agent, ureq::Error> {
        match self {
            Self::Any => Ok(&ANY),
            Self::Public if is_proxied => {
                let timeout = NextTimeout {
                    after: Duration::Exact(CONNECT_TIMEOUT),
                    reason: Timeout::Resolve,
                    per_read: None,
                    per_write: None,
                };
                Guard(self).resolve(uri, &CONFIG, timeout)?;
                Ok(&ANY)
            }
            Self::Public => Ok(&PUBLIC),
        }
    }
}

/// The client connects to what this returns, so a name cannot change its answer after the check.
#[derive(Debug)]
struct Guard(Addresses);

impl Resolver for Guard {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let written = uri.authority().map(|it| it.as_str().parse::<SocketAddr>());
        // The default resolver starts a thread for each request, even when there is no name.
        let found = if let Some(Ok(address)) = written {
            let mut found = self.empty();
            found.push(address);
            found
        } else {
            DefaultResolver::default().resolve(uri, config, timeout)?
        };
        if self.0 == Addresses::Public && !found.iter().all(|it| is_public(it.ip())) {
            return Err(ureq::Error::Other(Box::new(Failure::NotPublic)));
        }
        Ok(found)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_internet_is_public() {
        let private = "0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.0 100.127.255.255 127.0.0.1 127.9.9.9 \
            169.254.0.1 172.16.0.0 172.31.255.255 192.0.0.8 192.168.1.1 198.19.0.1 203.0.113.5 \
            224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:10.0.0.1 64:ff9b::a00:1 \
            64:ff9b:1::1 2002:7f00:1:: 2001::1 2001:db8::1 fc00::1 fd12::1 fe80::1 fec0::1 ff02::1";
        let public = "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 \
            172.32.0.0 192.169.0.0 223.255.255.255 ::ffff:11.0.0.1 64:ff9b::b00:1 2002:b00:1:: \
            2001:200::1 2a00::1";
        for (addresses, expected) in [(private, false), (public, true)] {
            for address in addresses.split_whitespace() {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }

    #[test]
    fn behind_a_proxy_the_address_is_vetted_beforehand() {
        for address in ["http://localhost/", "http://127.0.0.1:1/"] {
            let uri = address.parse().unwrap();
            let refusal = Addresses::Public.agent(&uri, true).unwrap_err();
            assert!(matches!(refusal.into(), Failure::NotPublic), "{address}");
        }
    }
}
