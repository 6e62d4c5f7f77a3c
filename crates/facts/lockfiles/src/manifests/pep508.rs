use bumpgate_core::{Ecosystem, PackageId};

/// One Python requirement, such as `spam[fast]>=1.4; os_name == "posix"`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pep508<'a> {
    pub id: PackageId,
    /// Without spaces or brackets. Empty with a URL, or when any version will do.
    pub specifier: String,
    pub url: Option<&'a str>,
    pub marker: Option<&'a str>,
}

impl<'a> Pep508<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let text = text.trim();
        let rest =
            text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "._-".contains(c));
        let name = &text[..text.len() - rest.len()];
        if !name.starts_with(|c: char| c.is_ascii_alphanumeric()) {
            return None;
        }
        let rest = match rest.trim_start().strip_prefix('[') {
            Some(extras) => extras.split_once(']')?.1.trim_start(),
            None => rest.trim_start(),
        };
        let url = rest.strip_prefix('@');
        // A semicolon can be part of a URL, so there it takes a space to start a marker.
        let (wanted, marker) = match url {
            Some(url) => url
                .split_once(" ;")
                .or(url.split_once("; "))
                .unwrap_or((url, "")),
            None => rest.split_once(';').unwrap_or((rest, "")),
        };
        let specifier = match url {
            Some(_) => String::new(),
            None => wanted.replace([' ', '\t', '(', ')'], ""),
        };
        let mut clauses = wanted.split([',', '(', ')']).map(str::trim);
        (url.is_some() || clauses.all(|it| it.is_empty() || is_clause(it))).then(|| Self {
            id: PackageId::new(Ecosystem::Pypi, name),
            specifier,
            url: url.map(|_| wanted.trim()),
            marker: Some(marker.trim()).filter(|it| !it.is_empty()),
        })
    }

    /// The version, when the specifier allows only one.
    pub fn exact_version(&self) -> Option<&str> {
        let mut pins = self
            .specifier
            .split(',')
            .filter_map(|it| it.strip_prefix("=="));
        let pin = pins.find(|it| !it.ends_with('*') && !it.is_empty())?;
        Some(pin.trim_start_matches('='))
    }

    /// The specifier, or the URL that stands in its place.
    pub fn range(&self) -> &str {
        self.url.unwrap_or(&self.specifier)
    }
}

/// An operator and one word. Old, loose versions such as `>=1.0.*` are still met in the wild.
fn is_clause(clause: &str) -> bool {
    let operators = ["===", "==", "~=", "!=", "<=", ">=", "<", ">"];
    let version = operators.iter().find_map(|it| clause.strip_prefix(it));
    version
        .map(str::trim)
        .is_some_and(|it| !it.is_empty() && !it.contains([' ', '=', '<', '>']))
}
