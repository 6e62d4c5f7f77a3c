use crate::{Coverage, Effect, Finding};

/// Ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Pass,
    Wait,
    Review,
    Inconclusive,
    Block,
}

impl Verdict {
    pub fn of(findings: &[Finding], coverage: &[Coverage]) -> Self {
        let found = findings.iter().map(|finding| finding.effect.into());
        let gaps = coverage.iter().filter(|entry| entry.status.is_gap());
        let worst = found.chain(gaps.map(|_| Self::Inconclusive)).max();
        worst.unwrap_or(Self::Pass)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Wait => "wait",
            Self::Review => "review",
            Self::Inconclusive => "inconclusive",
            Self::Block => "block",
        }
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Self::Pass => 0,
            Self::Block => 1,
            Self::Review => 3,
            Self::Inconclusive => 4,
            Self::Wait => 5,
        }
    }
}

impl From<Effect> for Verdict {
    fn from(effect: Effect) -> Self {
        match effect {
            Effect::Note => Self::Pass,
            Effect::Wait => Self::Wait,
            Effect::Review => Self::Review,
            Effect::Block => Self::Block,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Rule, Status};

    fn verdict(effects: &[Effect], status: Status) -> Verdict {
        let finding = |&effect| Finding::new(Rule::Regression, effect, "", "");
        let findings: Vec<_> = effects.iter().map(finding).collect();
        let coverage = Coverage {
            check: "verify",
            subject: String::new(),
            status,
        };
        Verdict::of(&findings, &[coverage])
    }

    #[test]
    fn the_first_row_that_applies_wins() {
        use Effect::{Block, Note, Review, Wait};
        let gap = || Status::gap("", "");
        assert_eq!(verdict(&[Review, Block], gap()), Verdict::Block);
        assert_eq!(verdict(&[Review], gap()), Verdict::Inconclusive);
        assert_eq!(verdict(&[Wait, Review], Status::RAN), Verdict::Review);
        assert_eq!(verdict(&[Note, Wait], Status::RAN), Verdict::Wait);
        assert_eq!(verdict(&[Note], Status::unavailable("")), Verdict::Pass);
    }
}
