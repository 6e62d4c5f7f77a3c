//! What a red check went without, where its output says so.

use regex::regex;

use crate::comparison::Comparison;
use crate::record::Attempt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lack {
    Network,
    Browser,
}

impl Lack {
    pub(crate) fn of(attempt: &Attempt) -> Option<Self> {
        let details = attempt.results.failures.iter().map(|it| &it.detail);
        let mut texts = std::iter::once(&attempt.excerpt).chain(details);
        texts.find_map(|it| Self::told_by(it))
    }

    /// A refused connection is left out: that is a service which nothing started.
    fn told_by(text: &str) -> Option<Self> {
        let browser = regex!(r"(?i)browser_?type\.launch\w*: Executable doesn't exist");
        let network = regex!(
            r"\b(EAI_AGAIN|ENOTFOUND|ENETUNREACH)\b|(?i)failure in name resolution|network is unreachable|could not resolve host"
        );
        let browser = browser.is_match(text).then_some(Self::Browser);
        browser.or(network.is_match(text).then_some(Self::Network))
    }
}

/// Names the cause where the sides cannot be compared. It never excuses a red check.
pub(crate) fn explain(
    comparison: Comparison<'_>,
    head: Option<Lack>,
    base: Option<Lack>,
) -> Comparison<'_> {
    let no_browser = (
        "it needs a browser that is not installed for this release of Playwright",
        "install it with that release, as `npx playwright install` does on the update's branch, and run again",
    );
    let (reason, next_step) = match (&comparison, head, base) {
        // Each release of Playwright wants a build of its own, so that is not the update's fault.
        (Comparison::Unknown(..), Some(Lack::Browser), _)
        | (Comparison::Regression(_), Some(Lack::Browser), None) => no_browser,
        (Comparison::Unknown(..), Some(Lack::Network), Some(Lack::Network)) => (
            "it fails on both sides, where it tries the network, which checks do not have",
            "under [checks] in bumpgate.toml, declare a command that needs none, or give this one `network = true`",
        ),
        _ => return comparison,
    };
    Comparison::Unknown(reason.to_owned(), next_step.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_missing_browser_takes_the_blame_from_an_update() {
        let browser = Lack::told_by("Error: browserType.launch: Executable doesn't exist at /a");
        let network = Lack::told_by("Error: getaddrinfo EAI_AGAIN a.example");
        assert_eq!(Lack::told_by("connect ECONNREFUSED 127.0.0.1:5432"), None);
        let broken = || Comparison::Regression(Vec::new());
        let says = |comparison, word| matches!(comparison, Comparison::Unknown(it, _) if it.contains(word));
        assert!(says(explain(broken(), browser, None), "browser"));
        assert_eq!(explain(broken(), browser, browser), broken());
        assert_eq!(explain(broken(), network, None), broken());
        let unknown = Comparison::Unknown(String::new(), String::new());
        assert!(says(explain(unknown, network, network), "network"));
    }
}
