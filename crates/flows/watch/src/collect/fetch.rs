//! The requests of a collection. Their addresses come from outside, so each is bounded and guarded.

use std::io::Read;
use std::time::Duration;

use bumpgate_host::Network;
use bumpgate_host::http::{Addresses, Failure, Reply, Request, Validator};
use flate2::read::MultiGzDecoder;
use url::Url;

const MAX_MIB: u64 = 10;
const MAX_BYTES: u64 = MAX_MIB << 20;
const FEED_TIME: Duration = Duration::from_secs(30);
const LINK_TIME: Duration = Duration::from_secs(5);
const ACCEPT: &str = "application/atom+xml, application/rss+xml, application/feed+json, */*;q=0.8";
const GZIP: [u8; 2] = [0x1f, 0x8b];

#[derive(Clone, Copy)]
pub(super) struct Fetcher {
    pub(super) network: Network,
    pub(super) addresses: Addresses,
}

impl Fetcher {
    fn request(self, url: &Url, time: Duration) -> Request {
        let request = Request::service(self.network, url.clone());
        request.only_to(self.addresses).within(time)
    }

    /// `None` when it has not changed.
    pub(super) fn feed(
        self,
        url: &Url,
        validator: &Validator,
    ) -> Result<Option<Reply<Vec<u8>>>, String> {
        let request = self.request(url, FEED_TIME).accept(ACCEPT).accept_gzip();
        let mut reply = match request.unless_unchanged(validator).bytes(MAX_BYTES) {
            Ok(reply) => reply,
            Err(error) if error.is_unchanged() && *validator != Validator::default() => {
                return Ok(None);
            }
            Err(error) => return Err(explain(&error.failure)),
        };
        if reply.body.starts_with(&GZIP) {
            let packed = std::mem::take(&mut reply.body);
            let mut unpacked = MultiGzDecoder::new(&packed[..]).take(MAX_BYTES + 1);
            let read = unpacked.read_to_end(&mut reply.body);
            read.map_err(|error| format!("its gzip is damaged: {error}"))?;
            if unpacked.limit() == 0 {
                return Err(explain(&Failure::TooLarge(MAX_BYTES)));
            }
        }
        Ok(Some(reply))
    }

    /// `None` when it is not known to redirect.
    pub(super) fn destination(self, link: &Url) -> Option<Url> {
        let mut end = self.request(link, LINK_TIME).destination().ok()?;
        // As in a browser, a fragment outlives a redirect.
        if end.fragment().is_none() {
            end.set_fragment(link.fragment());
        }
        (end != *link).then_some(end)
    }
}

fn explain(failure: &Failure) -> String {
    match failure {
        Failure::NotPublic => format!("{failure}; --allow-private-feeds permits that"),
        Failure::TooLarge(_) => format!("the reply was cut off at the limit of {MAX_MIB} MiB"),
        Failure::TooSlow => format!("the reply was cut off after {} s", FEED_TIME.as_secs()),
        Failure::Unchanged => "it answered 304 to a request with no condition".to_owned(),
        _ => failure.to_string(),
    }
}
