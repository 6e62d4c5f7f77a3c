//! Puts each `review` to a person, once.

use bumpgate_core::{Effect, Finding, Report, Rule};
use bumpgate_host::git::CommitId;

/// Whoever is at the terminal.
pub trait Person {
    /// Whether they accept the report's `review` of a tree with these branches.
    fn accepts(&self, branches: &[&str], report: &Report) -> bool;
}

pub(crate) struct Reviews<'a> {
    person: Option<&'a dyn Person>,
    answers: Vec<Answer>,
}

struct Answer {
    /// The commits that made the tree in question.
    commits: Vec<CommitId>,
    holds: Vec<(Rule, String)>,
    is_accepted: bool,
}

impl<'a> Reviews<'a> {
    pub(crate) fn new(person: Option<&'a dyn Person>) -> Self {
        let answers = Vec::new();
        Self { person, answers }
    }

    /// A finding is put again unless it was answered for these branches, or accepted for some
    /// of them: two branches can earn the same words by different changes.
    pub(crate) fn accept(&mut self, branches: &[(&str, &CommitId)], report: &Report) -> bool {
        let is_hold = |it: &&Finding| it.effect > Effect::Note;
        let holds = report.assessment.findings.iter().filter(is_hold);
        let holds: Vec<_> = holds.map(|it| (it.rule, it.message.clone())).collect();
        // With a key twice, the person and the package manager may not read the same file.
        let is_unreadable = holds.iter().any(|it| it.0 == Rule::DuplicateKey);
        let Some(person) = self.person.filter(|_| !is_unreadable) else {
            return false;
        };
        let (names, commits): (Vec<_>, Vec<_>) =
            branches.iter().map(|it| (it.0, it.1.clone())).unzip();
        let was = |is_accepted, hold| {
            self.answers.iter().any(|answer| {
                answer.is_accepted == is_accepted
                    && answer.holds.contains(hold)
                    && answer.commits.iter().all(|it| commits.contains(it))
            })
        };
        if holds.iter().all(|hold| was(true, hold)) {
            return true;
        }
        if holds.iter().all(|hold| was(true, hold) || was(false, hold)) {
            return false;
        }
        let is_accepted = person.accepts(&names, report);
        self.answers.push(Answer {
            commits,
            holds,
            is_accepted,
        });
        is_accepted
    }
}

#[cfg(test)]
mod tests {
    use bumpgate_core::{Assessment, Revisions};

    use super::*;

    struct Agreeable;

    impl Person for Agreeable {
        fn accepts(&self, _: &[&str], _: &Report) -> bool {
            true
        }
    }

    #[test]
    fn nobody_can_accept_a_duplicate_key() {
        let is_accepted = [Rule::Downgrade, Rule::DuplicateKey].map(|rule| {
            let mut assessment = Assessment::default();
            assessment.find(Finding::new(rule, Effect::Review, "", ""));
            let [target, base, head] = Default::default();
            let report = Report::of_revisions(Revisions { target, base, head }, assessment);
            Reviews::new(Some(&Agreeable)).accept(&[], &report)
        });
        assert_eq!(is_accepted, [true, false]);
    }
}
