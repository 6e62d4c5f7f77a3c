use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Severity {
    Low,
    Medium,
    High,
    Critical,
}

impl Severity {
    pub const ALL: [Self; 4] = [Self::Low, Self::Medium, Self::High, Self::Critical];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::Critical => "critical",
        }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for Severity {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        match word.to_ascii_lowercase().as_str() {
            "low" => Ok(Self::Low),
            "medium" | "moderate" => Ok(Self::Medium),
            "high" => Ok(Self::High),
            "critical" => Ok(Self::Critical),
            _ => Err("expected low, medium, high or critical"),
        }
    }
}

/// What a finding says of its advisory. Records that are aliases of each other share one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AdvisorySummary {
    pub id: String,
    pub aliases: Vec<String>,
    /// One line of outside text. Empty when no record has any.
    pub title: String,
    /// `None` when no record scores it.
    pub severity: Option<Severity>,
    /// The CVSS score behind the severity, where a vector gave it.
    pub score: Option<f64>,
    /// The lowest version above the affected one that is free of it.
    pub fixed: Option<String>,
    /// When its first record came out, in seconds since 1970.
    pub published: Option<i64>,
    /// Why the match is uncertain, if it is.
    pub doubt: Option<String>,
    /// The functions that it names as flawed, each by its whole path. Most advisories name none.
    pub functions: Vec<String>,
    /// The release is malicious, and not just flawed.
    pub is_malware: bool,
    /// CISA lists it as exploited.
    pub known_exploited: bool,
    /// EPSS's chance, from 0 to 1, that it is exploited within 30 days.
    pub epss: Option<f64>,
}

impl AdvisorySummary {
    /// The id, then each alias.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        let ids = std::iter::once(&self.id).chain(&self.aliases);
        ids.map(String::as_str)
    }
}
