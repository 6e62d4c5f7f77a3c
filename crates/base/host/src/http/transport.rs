//! One exchange with a server: TLS, proxies and timeouts.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use ureq::http;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use url::Url;

use super::Addresses;
use crate::is_loopback;

pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Above the 35 seconds that OSV may think about one batch.
pub(super) const SILENCE_TIMEOUT: Duration = Duration::from_mins(1);
const BODY_TIMEOUT: Duration = Duration::from_hours(1);
/// As many as work at once, so that none of them connects anew for each request.
const IDLE_CONNECTIONS: usize = 32;

/// Built on first use, so that a command that makes no request never reads the trust store.
pub(super) static CONFIG: LazyLock<ureq::config::Config> = LazyLock::new(|| {
    let roots = rustls_native_certs::load_native_certs().certs;
    let roots = roots.iter().map(|it| Certificate::from_der(it).to_owned());
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds anywhere"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::from(roots))
        .unversioned_rustls_crypto_provider(Arc::new(provider))
        .build();
    let config = ureq::Agent::config_builder()
        .tls_config(tls)
        .user_agent(concat!("bumpgate/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .max_redirects(0)
        .max_idle_connections(IDLE_CONNECTIONS)
        .max_idle_connections_per_host(IDLE_CONNECTIONS)
        .timeout_resolve(Some(CONNECT_TIMEOUT))
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_per_write(Some(SILENCE_TIMEOUT))
        .timeout_recv_body(Some(BODY_TIMEOUT));
    config.build()
});

/// What bounds one exchange.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub addresses: Addresses,
    /// How long the service may stay silent.
    pub silence: Duration,
    pub total: Option<Duration>,
}

pub(super) fn run(
    url: &Url,
    request: http::Result<http::Request<impl ureq::AsSendBody>>,
    limits: Limits,
) -> Result<http::Response<ureq::Body>, ureq::Error> {
    let request = request?;
    // A proxy's loopback is another machine's.
    let proxy = CONFIG.proxy().filter(|_| !is_loopback(url));
    let proxy = proxy.filter(|it| !it.is_no_proxy(request.uri()));
    let agent = limits.addresses.agent(request.uri(), proxy.is_some())?;
    let config = (agent.configure_request(request).proxy(proxy.cloned()))
        .timeout_per_read(Some(limits.silence))
        .timeout_global(limits.total);
    agent.run(config.build())
}
