use std::time::Duration;

use bumpgate_host::git::CommitId;
use bumpgate_pulls::{Notice, Passage};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::Section;
use crate::job::{Ending, Outcome};

const NOW: Timestamp = Timestamp::UNIX_EPOCH;

fn pull(head: u8, is_from_fork: bool) -> Pull {
    Pull {
        number: 7,
        state: PullState::Open,
        is_draft: false,
        title: "Bump".to_owned(),
        body: String::new(),
        author: "anyone".to_owned(),
        base: "main".to_owned(),
        branch: "bump".to_owned(),
        is_from_fork,
        head: CommitId::parse(&format!("{head:02x}").repeat(20)).unwrap(),
        url: String::new(),
    }
}

fn said(commands: &[&str]) -> Said {
    let comments = (1..).zip(commands).map(|(id, body)| Comment {
        id,
        body: (*body).to_owned(),
    });
    Said {
        commands: comments.collect(),
        approvers: Vec::new(),
    }
}

fn first(pull: &Pull, said: &Said) -> Run {
    Run::first(&"gitea:acme/app".parse().unwrap(), pull, said, NOW)
}

fn ended(mut run: Run, ending: Ending) -> Run {
    assert!(run.end(&Outcome::new(ending, "why"), NOW).is_none());
    run
}

fn is_admitted(run: &Run) -> bool {
    run.task.proposal().unwrap().is_admitted
}

#[test]
fn a_command_admits_only_the_head_that_it_was_written_on() {
    let (seen, pushed) = (pull(0xaa, true), pull(0xbb, true));
    let mut waiting = ended(first(&seen, &said(&[])), Ending::Unadmitted);
    let asked = said(&["/bumpgate please"]);
    assert!(is_admitted(
        &waiting.clone().follow(&seen, Some(&asked), NOW).unwrap()
    ));

    assert!(waiting.follow(&pushed, None, NOW).is_none());
    let next = waiting.follow(&pushed, Some(&asked), NOW).unwrap();
    assert!(!is_admitted(&next));
    let mut next = ended(next, Ending::Unadmitted);
    for other in [
        "/bumpgate aaaaaaaaaaaa",
        "/bumpgate bbbbbbb",
        "/bumpgate on `aaaaaaaaaaaa`.",
    ] {
        assert!(
            next.follow(&pushed, Some(&said(&["/bumpgate", other])), NOW)
                .is_none()
        );
    }
    assert!(is_admitted(&first(
        &pushed,
        &said(&["/bumpgate bbbbbbbbbbbb"])
    )));
}

#[test]
fn a_new_head_supersedes_the_running_job_and_says_so() {
    let mut run = first(&pull(0xaa, false), &said(&[]));
    run.notice = None;
    run.start("worker", NOW);
    run.start("another", NOW);
    assert_eq!(run.worker.as_deref(), Some("worker"));
    run.follow(&pull(0xbb, false), None, NOW).unwrap();
    let notice = Notice::Abandoned("no verdict: superseded by bbbbbbbb".to_owned());
    assert_eq!((run.state, run.notice), (State::Superseded, Some(notice)));
}

#[test]
fn a_second_death_names_both_runs_and_waits_for_a_person() {
    let mut run = Run {
        id: 4,
        ..first(&pull(1, false), &said(&[]))
    };
    let mut relaunch = run.die("its worker fell silent", NOW).unwrap();
    assert!(matches!(run.notice, Some(Notice::Died(_))));
    let mut rejudged = relaunch.again("a new advisory", NOW);
    rejudged.id = 9;
    assert!(rejudged.die("again", NOW).is_none());
    assert!(rejudged.summary.contains("runs 4 and 9"));
    assert!(matches!(
        rejudged.notice,
        Some(Notice::Halted { is_fault: true, .. })
    ));
    assert_eq!(rejudged.section(), Section::Person);
}

#[test]
fn a_wait_with_no_end_goes_to_a_person_at_last() {
    let (mut run, mut now) = (first(&pull(1, false), &said(&[])), NOW);
    while run.section() != Section::Person {
        run.notice = None;
        run.offer(Duration::ZERO, now);
        run.start("worker", now);
        run.end(
            &Outcome::new(Ending::Parked { until: None }, "e2e has not ended"),
            now,
        );
        now = run.due_at.unwrap_or(now);
    }
    assert_eq!(now.as_second() / 3600, 24);

    let (mut run, later) = (
        ended(run.retry(NOW), Ending::Ready),
        Passage::Later("ci".to_owned()),
    );
    run.pass_through(&later, now);
    assert_eq!(run.state, State::Ready);
    run.pass_through(&later, now + Duration::from_hours(2));
    assert_eq!(run.state, State::Waiting);
}

#[derive(Clone, Debug)]
enum Happening {
    Push,
    Look,
    Start,
    End(Ending),
    Cancel,
    Retry,
}

fn happenings() -> impl Strategy<Value = Vec<Happening>> {
    let endings = [
        Ending::Done,
        Ending::Ready,
        Ending::Waiting,
        Ending::Parked { until: None },
        Ending::Unadmitted,
        Ending::Halted,
        Ending::Outdated,
        Ending::Died,
    ];
    let mut all = vec![
        Happening::Push,
        Happening::Look,
        Happening::Cancel,
        Happening::Retry,
    ];
    all.extend(std::iter::repeat_n(Happening::Start, 6).chain(endings.map(Happening::End)));
    prop::collection::vec(prop::sample::select(all), 0..40)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(12), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn whatever_happens_the_last_head_has_a_run_that_moves_or_is_shown(all in happenings()) {
        let (mut head, silence) = (0, said(&[]));
        let mut run = first(&pull(head, false), &silence);
        for happening in all.into_iter().chain([Happening::Look]) {
            let successor = match happening {
                Happening::Push => { head += 1; None }
                Happening::Look => run.follow(&pull(head, false), Some(&silence), NOW),
                Happening::Start => { run.notice = None; run.start("worker", NOW); None }
                Happening::End(it) if run.state == State::Running => run.end(&Outcome::new(it, "why"), NOW),
                Happening::Cancel if run.can_be_cancelled() => { run.cancel(NOW); None }
                Happening::Retry if run.can_be_retried() => Some(run.retry(NOW)),
                _ => None,
            };
            prop_assert_eq!(run.is_current, successor.is_none());
            run = successor.unwrap_or(run);
        }
        prop_assert!(run.task.proposal().unwrap().is_at(&pull(head, false)));
        let settled = run.clone();
        prop_assert!(run.follow(&pull(head, false), Some(&silence), NOW).is_none() && run == settled);
        run.notice = None;
        let is_covered = match run.state {
            State::Queued | State::Parked => { run.offer(Duration::ZERO, NOW + Duration::from_hours(2)); run.offers > 0 }
            State::Ready => run.due_at.is_some(),
            State::Running | State::Done => true,
            _ => run.section() == Section::Person,
        };
        prop_assert!(is_covered, "{run:?}");
    }
}
