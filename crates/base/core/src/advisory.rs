#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    Low,
    Medium,
    High,
    Critical,
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::Critical => "critical",
        }
    }
}

/// What a finding says of its advisory. Records that are aliases of each other share one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AdvisorySummary {
    pub id: String,
    pub aliases: Vec<String>,
    /// `None` when no record scores it.
    pub severity: Option<Severity>,
    /// The lowest version above the affected one that is free of it.
    pub fixed: Option<String>,
}
