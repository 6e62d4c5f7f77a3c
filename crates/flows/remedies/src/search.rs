//! Tries candidates until the checks are green, going deeper where one error hid the next.

use bumpgate_check::{Checked, Error};
use bumpgate_core::{Edit, Effect, Finding, Rule};

use crate::found::merged;
use crate::plan::{Choice, Plan};
use crate::rules::{self, Workplace};
use crate::{Bench, Depth, Failure, Found, Question, Rejection, Step};

/// Each is a run of the project's checks.
const MAX_TRIALS: usize = 12;
/// How many errors may hide behind one another.
const MAX_ROUNDS: usize = 4;

struct Search<'b> {
    bench: &'b mut dyn Bench,
    /// The edits of each trial so far.
    tried: Vec<Vec<Edit>>,
    failures: Vec<Failure>,
}

struct Repair {
    steps: Vec<Step>,
    checked: Checked,
    questions: Vec<Question>,
}

enum Trial {
    Green(Box<Repair>),
    Red,
    OverBudget,
}

pub(crate) fn run(at: Workplace<'_>, bench: &mut dyn Bench) -> Result<Found, Error> {
    let mut search = Search {
        bench,
        tried: Vec::new(),
        failures: Vec::new(),
    };
    let plan = search.plan(at)?;
    let (steps, mended, questions) = match search.explore(at, &plan, &[], 1)? {
        Some(it) => (it.steps, Some(it.checked), it.questions),
        None => (search.settled_part(at, &plan)?, None, plan.questions),
    };
    Ok(Found {
        steps,
        mended,
        failures: search.failures,
        questions,
    })
}

impl Search<'_> {
    fn plan(&mut self, at: Workplace<'_>) -> Result<Plan, Error> {
        let mut plan = rules::propose(at);
        bumpgate_host::interrupt::check()?;
        self.failures.append(&mut plan.failures);
        Ok(plan)
    }

    /// `earlier` are the steps that led to `at`.
    fn explore(
        &mut self,
        at: Workplace<'_>,
        plan: &Plan,
        earlier: &[Step],
        round: usize,
    ) -> Result<Option<Repair>, Error> {
        if plan.is_hopeless {
            return Ok(None);
        }
        for picks in plan.picks(MAX_TRIALS) {
            let mut repair = match self.try_picks(at, plan, &picks, earlier, round)? {
                Trial::Green(repair) => repair,
                Trial::Red => continue,
                Trial::OverBudget => break,
            };
            repair.questions.extend(plan.questions.iter().cloned());
            for (index, choice) in plan.choices.iter().enumerate() {
                let mut rivals = Vec::new();
                for rival in choice.rivals(picks[index]) {
                    let mut other = picks.clone();
                    other[index] = rival;
                    // A guess is asked about anyway, so its rivals are not worth a run.
                    let is_open = choice.candidates[rival].basis.asks()
                        || !matches!(
                            self.try_picks(at, plan, &other, earlier, round)?,
                            Trial::Red
                        );
                    rivals.extend(is_open.then_some(rival));
                }
                repair
                    .questions
                    .extend(question(choice, picks[index], &rivals));
            }
            return Ok(Some(*repair));
        }
        Ok(None)
    }

    fn try_picks(
        &mut self,
        at: Workplace<'_>,
        plan: &Plan,
        picks: &[usize],
        earlier: &[Step],
        round: usize,
    ) -> Result<Trial, Error> {
        let own = plan.steps(picks, at.checked.head()).unwrap_or_default();
        let steps = [earlier, &own].concat();
        let edits = merged(&steps);
        if own.is_empty() || self.tried.contains(&edits) {
            return Ok(Trial::Red);
        }
        if self.tried.len() == MAX_TRIALS {
            return Ok(Trial::OverBudget);
        }
        at.progress
            .step(&format!("trying to {}", own[0].explanation));
        let trial = self.try_out(&steps, Depth::Full)?;
        self.tried.push(edits);
        let Some(checked) = trial else {
            return Ok(Trial::Red);
        };
        let obstacle = obstacle(&checked).map(|it| it.message.clone());
        let next = Workplace {
            checked: &checked,
            ..at
        };
        let looks_further = obstacle.is_some() || rules::opens_more(&own, next);
        if looks_further && round < MAX_ROUNDS {
            let plan = self.plan(next)?;
            if let Some(repair) = self.explore(next, &plan, &steps, round + 1)? {
                return Ok(Trial::Green(Box::new(repair)));
            }
        }
        let Some(reason) = obstacle else {
            let questions = Vec::new();
            return Ok(Trial::Green(Box::new(Repair {
                steps,
                checked,
                questions,
            })));
        };
        self.fail(&steps, reason);
        Ok(match self.tried.len() {
            MAX_TRIALS => Trial::OverBudget,
            _ => Trial::Red,
        })
    }

    /// `None` if the acceptance gate refuses them.
    fn try_out(&mut self, steps: &[Step], depth: Depth) -> Result<Option<Checked>, Error> {
        match self.bench.try_out(&merged(steps), depth) {
            Ok(checked) => Ok(Some(checked)),
            Err(Rejection::Failed(error)) => Err(error),
            Err(Rejection::Refused(reason)) => {
                self.fail(steps, reason);
                Ok(None)
            }
        }
    }

    fn fail(&mut self, steps: &[Step], reason: String) {
        let tried = steps.iter().map(|it| it.explanation.clone()).collect();
        self.failures.push(Failure { tried, reason });
    }

    /// The steps that need no test to choose them.
    fn settled_part(&mut self, at: Workplace<'_>, plan: &Plan) -> Result<Vec<Step>, Error> {
        let pick = |it: &Choice| it.settled().map_or(it.candidates.len(), |_| 0);
        let picks: Vec<_> = plan.choices.iter().map(pick).collect();
        let steps = plan.steps(&picks, at.checked.head()).unwrap_or_default();
        if steps.is_empty() || self.try_out(&steps, Depth::Impact)?.is_none() {
            return Ok(Vec::new());
        }
        // Whoever takes these steps tells of them.
        let explanations = || steps.iter().map(|it| &it.explanation);
        self.failures
            .retain(|it| !it.tried.iter().eq(explanations()));
        Ok(steps)
    }
}

/// What keeps a trial from being a repair. A policy may let a failing check off with a review.
fn obstacle(checked: &Checked) -> Option<&Finding> {
    let mut findings = checked.report.assessment.findings.iter();
    findings.find(|it| {
        let is_failure = matches!(
            it.rule,
            Rule::Regression | Rule::FewerTests | Rule::OutOfStep
        );
        it.effect == Effect::Block || (is_failure && it.effect > Effect::Note)
    })
}

/// What is left for a person to decide of a pick that the checks accept.
fn question(choice: &Choice, pick: usize, rivals: &[usize]) -> Option<Question> {
    let picked = choice.candidates.get(pick)?;
    let others: Vec<_> = rivals
        .iter()
        .map(|&it| &*choice.candidates[it].explanation)
        .collect();
    let chosen = format!("the repair chose to {}", picked.explanation);
    if !others.is_empty() {
        let message = format!(
            "{chosen}; nothing rules out the choice to {}",
            others.join(", or to ")
        );
        return Some(choice.question(&message, "decide which of them the code means"));
    }
    let next_step = "see that it behaves as the old one did, since green checks do not show that";
    picked
        .basis
        .asks()
        .then(|| choice.question(&chosen, next_step))
}
