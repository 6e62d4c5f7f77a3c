//! Where advisories come from.

mod api;

use bumpgate_host::Network;
use bumpgate_host::http::Request;
use rayon::prelude::*;
use url::Url;

use crate::{Covered, Dataset, Error};

const CONNECTIONS: usize = 8;

/// The address of each service, as text so that a wrong one troubles only what needs it.
#[derive(Clone, Debug)]
pub struct Services {
    pub network: Network,
    pub osv_api: String,
    pub osv_export: String,
    pub kev: String,
    pub epss: String,
}

const OSV_API: &str = "BUMPGATE_OSV_API";
const OSV_EXPORT: &str = "BUMPGATE_OSV_EXPORT";
const KEV: &str = "BUMPGATE_KEV_URL";
const EPSS: &str = "BUMPGATE_EPSS_URL";

impl Services {
    pub fn from_env(network: Network) -> Self {
        let setting = |variable, default: &str| {
            let value = std::env::var(variable).ok().filter(|it| !it.is_empty());
            value.unwrap_or_else(|| default.to_owned())
        };
        Self {
            network,
            osv_api: setting(OSV_API, "https://api.osv.dev"),
            osv_export: setting(
                OSV_EXPORT,
                "https://storage.googleapis.com/osv-vulnerabilities",
            ),
            kev: setting(
                KEV,
                "https://www.cisa.gov/sites/default/files/feeds/known_exploited_vulnerabilities.json",
            ),
            epss: setting(
                EPSS,
                "https://epss.empiricalsecurity.com/epss_scores-current.csv.gz",
            ),
        }
    }

    pub(crate) fn export(&self, covered: Covered, file: &str) -> Result<Request, Error> {
        self.request(OSV_EXPORT, &self.osv_export, &[covered.osv_name(), file])
    }

    pub(crate) fn exploits(&self, dataset: Dataset) -> Result<Request, Error> {
        match dataset {
            Dataset::Kev => self.request(KEV, &self.kev, &[]),
            _ => self.request(EPSS, &self.epss, &[]),
        }
    }

    fn api(&self, path: &[&str]) -> Result<Request, Error> {
        self.request(OSV_API, &self.osv_api, path)
    }

    fn request(&self, variable: &'static str, base: &str, path: &[&str]) -> Result<Request, Error> {
        let url = Url::parse(base).ok();
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.ok_or(Error::Setting {
            variable,
            expected: "an HTTP or HTTPS address",
        })?;
        if !path.is_empty()
            && let Ok(mut segments) = url.path_segments_mut()
        {
            segments.pop_if_empty().extend(path);
        }
        Ok(Request::service(self.network, url))
    }
}

/// Makes one request for each item, a few at a time, and stops at the first failure.
pub(crate) fn concurrently<T: Sync, U: Send>(
    items: &[T],
    fetch: impl Fn(&T) -> Result<U, Error> + Sync + Send,
) -> Result<Vec<U>, Error> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(CONNECTIONS);
    let pool = pool.build().map_err(std::io::Error::other)?;
    pool.install(|| items.par_iter().with_max_len(1).map(fetch).collect())
}
