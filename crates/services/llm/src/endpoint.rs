use std::str::FromStr;

use bumpgate_host::http::Addresses;
use bumpgate_host::{Network, is_loopback};
use url::Url;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    OpenAi,
    Anthropic,
}

impl Protocol {
    /// What a model is asked through. The key may open much else, such as files and billing.
    pub(crate) fn routes(self) -> &'static [&'static str] {
        match self {
            Self::OpenAi => &["chat/completions", "responses", "responses/compact"],
            Self::Anthropic => &["messages", "messages/count_tokens"],
        }
    }
}

impl FromStr for Protocol {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "openai" => Ok(Self::OpenAi),
            "anthropic" => Ok(Self::Anthropic),
            _ => Err("the protocols are openai and anthropic"),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum EndpointError {
    #[error("the model's endpoint is not an http or https address")]
    NotAnAddress,
    #[error("the address of the model's endpoint holds a login")]
    HoldsLogin,
    #[error("the model's key would go to {0} unencrypted")]
    Unencrypted(String),
    #[error("the model's key holds a space or a character that a header cannot")]
    MalformedKey,
    #[error("{0} does not allow a connection to the model at {1}")]
    Forbidden(Network, String),
}

/// It has no `Debug`, which could print the key.
pub struct Endpoint {
    base: Url,
    pub(crate) protocol: Protocol,
    key: Option<String>,
    pub(crate) network: Network,
    pub(crate) addresses: Addresses,
}

impl Endpoint {
    /// `address` is what comes before a route. With no path, that is `/v1`.
    pub fn new(
        address: &str,
        protocol: Protocol,
        key: Option<&str>,
        network: Network,
    ) -> Result<Self, EndpointError> {
        let base = Url::parse(address).ok();
        let base = base.filter(|it| matches!(it.scheme(), "http" | "https"));
        let base = base.ok_or(EndpointError::NotAnAddress)?;
        let key = key.map(str::trim).filter(|it| !it.is_empty());
        let origin = base.origin().ascii_serialization();
        if !base.username().is_empty() || base.password().is_some() {
            Err(EndpointError::HoldsLogin)
        } else if !network.allows_service(&base) {
            Err(EndpointError::Forbidden(network, origin))
        } else if key.is_some() && base.scheme() == "http" && !is_loopback(&base) {
            Err(EndpointError::Unencrypted(origin))
        } else if key.is_some_and(|it| !it.bytes().all(|it| it.is_ascii_graphic())) {
            Err(EndpointError::MalformedKey)
        } else {
            Ok(Self {
                base,
                protocol,
                key: key.map(str::to_owned),
                network,
                addresses: Addresses::Any,
            })
        }
    }

    pub fn only_to(self, addresses: Addresses) -> Self {
        Self { addresses, ..self }
    }

    pub(crate) fn url(&self, route: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&match self.base.path().trim_end_matches('/') {
            "" => format!("/v1/{route}"),
            path => format!("{path}/{route}"),
        });
        url
    }

    pub(crate) fn key_header(&self) -> Option<(String, String)> {
        let key = self.key.as_ref()?;
        Some(match self.protocol {
            Protocol::OpenAi => ("authorization".to_owned(), format!("Bearer {key}")),
            Protocol::Anthropic => ("x-api-key".to_owned(), key.clone()),
        })
    }

    /// A service may quote the key that it refuses.
    pub(crate) fn without_key(&self, text: &str) -> String {
        let key = self.key.as_ref();
        key.map_or_else(|| text.to_owned(), |it| text.replace(it, "[the key]"))
    }
}
