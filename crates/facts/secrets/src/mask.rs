//! Takes secrets out of text that is about to be printed or stored.

use bumpgate_core::RepoPath;
use regex::regex;

use crate::guess::looks_random;
use crate::sightings;

const MASK: &str = "***";

/// It hides more than a search reports, since hiding a harmless login costs nothing.
pub fn mask(text: &mut String) {
    let logins = regex!(r#"://([^/\s"`]+)@"#)
        .captures_iter(text)
        .filter_map(|it| it.get(1));
    let logins = logins.filter(|it| it.as_str().contains(':') || looks_random(it.as_str()));
    let spans: Vec<_> = logins.map(|it| it.range()).collect();
    for span in spans.into_iter().rev() {
        text.replace_range(span, MASK);
    }
    // In a settings file, a value needs no quotes to count.
    let settings = RepoPath::new(".env").expect("it is relative");
    for sighting in sightings(&settings, text).into_iter().rev() {
        text.replace_range(sighting.span, MASK);
    }
}
