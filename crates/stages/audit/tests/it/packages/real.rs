//! Real releases, from the registries that this machine is set up to use.

use bumpgate_audit::{AuditPolicy, Standalone};
use bumpgate_core::{Effect, MemoryFiles, PackageId, Silent, Verdict};
use bumpgate_host::{Home, Network, clock};
use bumpgate_registries::Client;

#[test]
#[ignore = "needs BUMPGATE_TEST_DATA"]
fn harmless_upgrades_pass() {
    let folder = std::env::var("BUMPGATE_TEST_DATA").unwrap();
    let list = std::fs::read_to_string(format!("{folder}/harmless-upgrades.tsv")).unwrap();
    let client = Client::new(&Home::at(env!("CARGO_TARGET_TMPDIR")), Network::Registries);
    let standalone = Standalone {
        client: &client,
        settings: &MemoryFiles::default(),
        policy: &AuditPolicy::default(),
        now: clock::now(),
        progress: &Silent,
    };
    let mut held = Vec::new();
    for line in list.lines().skip(1) {
        let [ecosystem, name, old, new, _] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let id = PackageId::try_from(format!("{}:{name}", ecosystem.replace("crates", "cargo")))
            .unwrap();
        let assessment = standalone.compare(&id, old, new).unwrap().assessment;
        assert!(
            assessment.verdict() <= Verdict::Review,
            "{id}: {assessment:#?}"
        );
        if assessment.verdict() == Verdict::Review {
            held.push(
                assessment
                    .findings
                    .into_iter()
                    .filter(|it| it.effect > Effect::Note)
                    .map(|it| it.message)
                    .collect::<Vec<_>>(),
            );
        }
    }
    println!("need review: {held:#?}");
    assert!(held.len() <= 2);
}
