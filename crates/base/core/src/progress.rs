/// Tells a waiting person what is happening. It never reaches a report.
pub trait Progress: Sync {
    fn step(&self, doing: &str);
}

pub struct Silent;

impl Progress for Silent {
    fn step(&self, _doing: &str) {}
}

/// `1 test`, `2 tests`, `3 advisories`.
pub fn counted(count: usize, noun: &str) -> String {
    match (count, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) if !stem.ends_with(['a', 'e', 'o']) => format!("{count} {stem}ies"),
        _ => format!("{count} {noun}s"),
    }
}
