/// Tells a waiting person what is happening. It never reaches a report.
pub trait Progress: Sync {
    fn step(&self, doing: &str);
}

pub struct Silent;

impl Progress for Silent {
    fn step(&self, _doing: &str) {}
}
