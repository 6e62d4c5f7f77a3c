//! Records that no command would write, as a reader meets them.

use bumpgate_core::{Effect, Finding, Rule};
use bumpgate_fakes::forge::Repo;
use bumpgate_host::git::{CommitId, Repository};
use bumpgate_host::{Home, Network, clock};
use bumpgate_ledger::{
    Approval, Body, Envelope, Hold, Ledger, Objection, Record, Standing, Stored, Trust, Visibility,
    Withdrawal,
};
use jiff::SignedDuration;
use tempfile::TempDir;

/// One commit ahead of `main`, under a policy that names no keys.
struct Change {
    root: TempDir,
    repository: Repository,
    base: String,
    head: CommitId,
}

impl Change {
    fn new() -> Self {
        let root = TempDir::new().unwrap();
        let repo = Repo(root.path().to_owned());
        repo.git(&["init", "--quiet"]);
        Self {
            base: repo.commit("Start", &[]),
            head: CommitId::parse(&repo.commit("Change", &[("notes", "")])).unwrap(),
            repository: Repository::discover(&repo.0, Network::Offline).unwrap(),
            root,
        }
    }

    fn record(&self, body: Body) -> Record {
        Record::about(&self.repository.commit(&self.head).unwrap(), body)
    }

    /// Gives how the change then stands.
    fn file(&self, body: Body) -> Standing {
        let (home, record) = (Home::at(self.root.path()), self.record(body));
        let mut ledger = Ledger::open(&self.repository, &home).unwrap();
        let envelope = Envelope::seal(&record, None).unwrap();
        ledger
            .append(Visibility::Local, &record, &envelope)
            .unwrap();
        let change = self.repository.compare(Some(&self.base), "HEAD").unwrap();
        Standing::read(&ledger, &Trust::default(), &change, clock::now()).unwrap()
    }
}

fn objection() -> Body {
    Body::Objection(Objection {
        at: clock::now(),
        by: "maker".to_owned(),
        reason: "untested".to_owned(),
    })
}

#[test]
fn an_unsigned_record_counts_only_in_its_own_clone_and_where_no_key_is_listed() {
    let envelope = Envelope::seal(&Change::new().record(objection()), None).unwrap();
    let counts = |trust: &Trust, visibility| {
        let stored = Stored {
            name: String::new(),
            visibility,
            envelope: Some(envelope.clone()),
        };
        trust.admit(&stored).is_ok()
    };
    let keyed = serde_json::from_str(include_str!("keys.json")).unwrap();
    assert!(counts(&Trust::default(), Visibility::Local));
    assert!(!counts(&Trust::default(), Visibility::Shared));
    assert!(!counts(&keyed, Visibility::Local));
}

#[test]
fn an_approval_clears_only_what_it_saw_and_no_block_or_duplicate_key() {
    let hold = |rule, effect, message| Hold::of_finding(&Finding::new(rule, effect, message, ""));
    let holds = [
        hold(Rule::Removed, Effect::Review, "seen"),
        hold(Rule::Removed, Effect::Block, "seen"),
        hold(Rule::DuplicateKey, Effect::Review, "seen"),
        hold(Rule::Removed, Effect::Review, "found later"),
    ]
    .map(Option::unwrap);
    let change = Change::new();
    let standing = change.file(Body::Approval(Approval {
        at: clock::now(),
        by: "approver".to_owned(),
        expires: clock::now() + SignedDuration::from_hours(1),
        merge_base: change.base.clone(),
        risk: None,
        clears: holds[..3].iter().map(|it| it.id.clone()).collect(),
        overrules: Vec::new(),
        reason: None,
    }));
    let is_cleared = holds.map(|it| standing.clearance(&it).is_some());
    assert_eq!(is_cleared, [true, false, false, false]);
}

#[test]
fn only_its_maker_withdraws_an_objection() {
    let change = Change::new();
    let id = change.file(objection()).objections.remove(0).id;
    let left_open = ["another", "maker"].map(|by| {
        let withdrawal = Withdrawal {
            at: clock::now(),
            by: by.to_owned(),
            objection: id.clone(),
        };
        change.file(Body::Withdrawal(withdrawal)).objections.len()
    });
    assert_eq!(left_open, [1, 0]);
}
