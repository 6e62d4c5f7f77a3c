//! When two addresses are the same page.

use url::Url;

const TRACKING_PREFIXES: [&str; 8] = ["wt_", "utm_", "mtm_", "pk_", "mc_", "_hs", "hsa_", "at_"];
const TRACKING_NAMES: [&str; 21] = [
    "_ga",
    "_gl",
    "cmpid",
    "dclid",
    "fbclid",
    "gbraid",
    "gclid",
    "guccounter",
    "igshid",
    "mkt_tok",
    "msclkid",
    "ncid",
    "ocid",
    "ref_src",
    "smid",
    "twclid",
    "vero_id",
    "wbraid",
    "wt.mc_id",
    "xtor",
    "yclid",
];
/// Elsewhere these choose the page, as `ref` does a branch.
const ORIGIN_NAMES: [&str; 4] = ["ref", "source", "src", "from"];
const ORIGINS: [&str; 5] = ["rss", "atom", "feed", "newsletter", "twitter"];
const WALLS: [&str; 12] = [
    "404",
    "accounts",
    "auth",
    "authorize",
    "captcha",
    "consent",
    "login",
    "paywall",
    "sign-in",
    "sign_in",
    "signin",
    "subscribe",
];

/// For comparing, and never for fetching or showing. A fragment is kept, since the entries of a
/// changelog differ in nothing else.
pub(crate) fn canonical(url: &Url) -> String {
    let host = &url[url::Position::BeforeHost..url::Position::AfterPort];
    let mut query: Vec<_> = url.query().unwrap_or_default().split('&').collect();
    query.retain(|it| !it.is_empty() && !is_tracking(it));
    query.sort_unstable();
    let fragment = url.fragment().filter(|it| !is_tracking(it));
    format!(
        "{}{}?{}#{}",
        host.strip_prefix("www.").unwrap_or(host),
        url.path().trim_end_matches('/'),
        query.join("&"),
        fragment.unwrap_or_default()
    )
}

fn is_tracking(parameter: &str) -> bool {
    let parameter = parameter.to_ascii_lowercase();
    let (name, value) = parameter.split_once('=').unwrap_or_default();
    TRACKING_PREFIXES.iter().any(|it| name.starts_with(it))
        || TRACKING_NAMES.contains(&name)
        || ORIGIN_NAMES.contains(&name) && ORIGINS.iter().any(|it| value.starts_with(it))
}

/// Whether a redirect ends where many different articles would: a front page, a login, a consent form.
pub(crate) fn is_a_wall(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().split('.').take(1);
    let mut words = host.chain(url.path().split(['/', '.']));
    (url.path() == "/" && url.query().is_none()) || words.any(|it| WALLS.contains(&it))
}
