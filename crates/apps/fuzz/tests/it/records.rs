//! What a repository or a cache stores: the policy, specs, proofs and advisories.

use std::fs;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bumpgate_advisories::{Advisories, Dataset, Services, Store};
use bumpgate_core::{MemoryFiles, PackageId, Silent};
use bumpgate_fakes::fuzz::{self, contents, quoted};
use bumpgate_fakes::osv::{Advisory, HIGH};
use bumpgate_host::{Home, Network};
use bumpgate_ledger::{Envelope, PublicKey, Record, Stored, Trust, Visibility};
use bumpgate_lockfiles::{Package, Pin, Source};
use bumpgate_spec::{Name, Spec};

/// The examples of the manual in this language.
fn examples(language: &str) -> Vec<String> {
    let pages = ["policy", "proofs", "watch", "sinks", "specs", "areas"];
    let pages = pages.iter().chain(&["render", "trackers", "pull-requests"]);
    let pages = pages.flat_map(|it| contents(&format!("../docs/{it}.md")));
    let text: String = pages.collect();
    let blocks = text.split("```").filter_map(|it| it.strip_prefix(language));
    blocks.map(|it| it.trim_start().to_owned()).collect()
}

#[test]
fn policies() {
    fuzz::run(600, examples("toml"), |input| {
        let files = MemoryFiles::new([("bumpgate.toml", input.bytes)]);
        bumpgate_check::SpecTerms::read(&files, "main").is_ok()
    });
}

#[test]
fn specs() {
    let name: Name = "a".parse().unwrap();
    let seeds = [examples("markdown"), quoted("facts/spec/src/parse.rs")];
    fuzz::run(300, seeds.concat(), |input| {
        bumpgate_spec::draft(&name, &input.text());
        Name::of_trailer(&input.text());
        Spec::parse(&name, &input.text()).is_ok()
    });
}

#[test]
fn envelopes_statements_and_keys() {
    let keys = contents("facts/ledger/tests/it/keys.json").concat();
    let trust: Trust = serde_json::from_str(&keys).unwrap();
    let log = contents("facts/ledger/tests/it/v1.jsonl").concat();
    let envelopes = log.lines().map(|it| it.as_bytes().to_vec());
    let statements = envelopes.clone();
    let statements = statements.map(|it| Envelope::parse(&it).unwrap().statement().to_vec());
    let keys = keys.split(['"', ' ']).flat_map(|it| STANDARD.decode(it));
    fuzz::run(1000, envelopes.chain(statements).chain(keys), |input| {
        let stored = Stored {
            name: String::new(),
            visibility: Visibility::Shared,
            envelope: Envelope::parse(input.bytes),
        };
        let key = format!("any {}", STANDARD.encode(input.bytes));
        trust.admit(&stored).is_ok()
            || Record::from_statement(input.bytes).is_some()
            || key.parse::<PublicKey>().is_ok()
    });
}

fn release(id: &str) -> Package {
    let id = PackageId::try_from(id.to_owned()).unwrap();
    let source = Source::Registry { url: None };
    Package::new(id, Pin::Version("1.5.0".to_owned()), source, 1)
}

#[test]
fn advisories_and_their_index() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::new(&Home::at(folder.path().join("home")));
    let releases = ["npm:a", "pypi:a"].map(release);
    let found = || {
        let advisories = Advisories::new(store.clone(), Services::from_env(Network::Offline));
        let answer = advisories.about(&releases);
        let exposure = answer.exposure(&releases[0]);
        exposure.map(|it| it.matches.len())
    };
    let record = Advisory::new("GHSA-a", "npm:a", ">=0 <1.0.0-rc.1 >=1.2.0 <=2.0.0 |3.0.0");
    let record = record.scored(HIGH).with("aliases", ["CVE-2024-1"]);
    let record = record.and("npm:a", "").with_entry("versions", ["1.5.0"]);
    let record = record.and("PyPI:a", ">=1 <2").0.to_string();
    fs::create_dir(folder.path().join("npm")).unwrap();
    let import = |name: &str, bytes: &[u8]| {
        let path = folder.path().join(name);
        fs::write(&path, bytes).unwrap();
        let is_imported = store.import(folder.path(), &Silent).is_ok();
        fs::remove_file(path).unwrap();
        is_imported
    };
    fuzz::run(150, [&*record], |input| {
        import("npm/a.json", input.bytes) && found().is_some()
    });
    let scores = "#model_version:v1,score_date:2024-05-01T00:00:00Z\n\
                  cve,epss,percentile\nCVE-2024-1,0.5,0.9\n";
    fuzz::run(50, [scores], |it| import("epss_scores.csv", it.bytes));

    assert!(import("npm/a.json", record.as_bytes()));
    let index = store.path("npm".parse::<Dataset>().unwrap());
    fuzz::run(300, [fs::read(&index).unwrap()], |input| {
        fs::write(&index, input.bytes).unwrap();
        let found = found();
        assert_ne!(found, Some(0), "a damaged index says that all is well");
        found.is_some()
    });
}
