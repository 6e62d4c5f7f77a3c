use std::io::{BufRead, BufReader};
use std::process::Stdio;

use bumpgate_fakes::atlassian::{Atlassian, EMAIL, TOKEN};

use super::{project, spec};
use crate::team::Team;
use crate::world::{Outcome, World};

/// Each spec asks for a file of its own name.
const AGENT: &str = r#"brief=$(cat); name=$(echo "$brief" | sed -n '1s/.*`\(.*\)`/\1/p')
case $name in
  red) date +%N > not-red;;
  rude) touch rude;;
  down) exit 1;;
  asks) echo 'QUESTION: which one?';;
  promotes) sed 's/draft/ready/; s/^criteria/"criteria"/' specs/later.md > specs/own.md; touch promotes;;
  loosens) echo "checks.test = 'true'" > bumpgate.toml; touch loosens;;
  learns) case $brief in *'is not met'*) touch learns;; *) touch other;; esac;;
  *) touch $name;;
esac"#;

/// It also objects if it can see more than its brief.
const REVIEWER: &str = r#"brief=$(cat)
[ -z "$(ls)" ] && [ "$(git cat-file --batch-all-objects --batch-check | grep -c blob)" = 0 ] || echo 'OBJECTION: I see files'
case $brief in
  *'+++ b/rude'*) echo 'OBJECTION: it is rude';;
  *'+++ b/crashes'*) echo 'NO OBJECTION'; exit 9;;
  *'+++ b/approves'*) echo APPROVED;;
  *'title: Mend it'*'"result": "met"'*) echo 'NO OBJECTION';;
esac"#;

fn with_specs(names: &[&str]) -> World {
    let world = project(
        "",
        &[(
            "specs/later.md",
            &spec("", "check: test").replace("ready", "draft"),
        )],
    );
    for name in names {
        world.write(&[(
            &format!("specs/{name}.md"),
            &spec("", &format!("test: test -e {name}")),
        )]);
    }
    world
        .commit("Specify")
        .write_home(&[("agent.sh", AGENT), ("reviewer.sh", REVIEWER)]);
    world
}

const RUN: &str = "spec run --jobs 2 --format json --agent";

impl World {
    fn crew(&self, has_reviewer: bool) -> std::process::Command {
        let mut command = self.bumpgate(RUN);
        command.arg("sh ../home/agent.sh");
        command.args(
            ["--reviewer", "sh ../home/reviewer.sh"]
                .iter()
                .filter(|_| has_reviewer),
        );
        command
    }
}

/// Each spec's name, outcome and reason.
#[track_caller]
fn ends(run: &Outcome, expected: &[(&str, &str, &str)]) {
    let specs = run.json["specs"].as_array().expect(&run.stderr);
    assert_eq!(specs.len(), expected.len(), "{}", run.stdout);
    for (found, (name, outcome, reason)) in specs.iter().zip(expected) {
        let fits = found["name"] == *name && found["outcome"] == *outcome;
        assert!(
            fits && found["reason"].as_str().unwrap().contains(reason),
            "{found}"
        );
    }
}

#[test]
fn five_specs_on_two_workers_survive_a_kill_and_none_is_built_twice() {
    let mut world = with_specs(&["a", "b", "c", "red", "rude"]);
    let scratch = world.path("tmp");
    std::fs::create_dir(&scratch).unwrap();
    world.set("TMPDIR", scratch.to_str().unwrap());
    let mut killed = world.crew(true).stderr(Stdio::piped()).spawn().unwrap();
    let mut steps = Vec::new();
    for step in BufReader::new(killed.stderr.take().unwrap())
        .lines()
        .map_while(Result::ok)
    {
        if step.ends_with("red: round 1 is committed") {
            killed.kill().unwrap();
        }
        steps.push(step);
    }
    assert_eq!(killed.wait().unwrap().code(), None, "{steps:?}");
    world.sh("rm -rf \"$TMPDIR\"/*");

    // Two commands at once, so that claims are needed.
    let runs = [(); 2].map(|()| {
        world
            .crew(true)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    });
    for run in runs.map(|it| Outcome::from(it.wait_with_output().unwrap())) {
        steps.extend(run.stderr.lines().map(str::to_owned));
    }
    let last = Outcome::from(world.crew(true).output().unwrap());
    ends(
        &last,
        &[
            ("red", "blocked", "`test -e red` fails"),
            ("rude", "objected", "it is rude"),
        ],
    );
    assert!(last.code == 3 && !last.stderr.contains("building"));
    assert_eq!(
        world.spec_states(),
        [
            "a shipped",
            "b shipped",
            "c shipped",
            "later draft",
            "red ready",
            "rude ready"
        ]
    );
    steps.retain(|it| it.ends_with("is committed"));
    let count = steps.len();
    steps.sort();
    steps.dedup();
    assert!(steps.len() == count && count <= 7, "{steps:?}");
    let left = world.sh("git branch --format='%(refname)'; git status --short; ls \"$TMPDIR\"; ls");
    assert_eq!(
        left.split_whitespace().collect::<Vec<_>>().join(" "),
        "refs/heads/bumpgate/spec/red refs/heads/bumpgate/spec/rude refs/heads/main a app b bumpgate.toml c specs state"
    );
    assert_eq!(world.run("land bumpgate/spec/rude").code, 3);
    assert_eq!(
        world
            .run("approve --overrule --head bumpgate/spec/rude")
            .code,
        0
    );
    let overruled = world.crew(true).arg("rude").output().unwrap();
    ends(&overruled.into(), &[("rude", "landed", "")]);
}

#[test]
fn an_agent_cannot_edit_its_gate_and_a_reviewer_cannot_approve() {
    let world = with_specs(&[
        "approves", "asks", "crashes", "learns", "loosens", "promotes",
    ]);
    let refused = [
        ("loosens", "blocked", "is the policy"),
        ("promotes", "blocked", "edits a spec"),
    ];
    let asks = ("asks", "blocked", "which one?");
    let expected = [
        ("approves", "held", "printed neither"),
        asks,
        ("crashes", "held", "exit code 9"),
        ("learns", "landed", "1 criterion met"),
    ];
    ends(
        &world.crew(true).output().unwrap().into(),
        &[&expected[..], &refused].concat(),
    );
    let unreviewed = world
        .crew(false)
        .args(["crashes", "later"])
        .output()
        .unwrap();
    ends(
        &unreviewed.into(),
        &[
            ("crashes", "held", "--reviewer"),
            ("later", "skipped", "draft"),
        ],
    );
}

#[test]
fn an_outage_costs_no_round_and_a_persons_amend_is_kept() {
    let world = with_specs(&["asks", "down"]);
    let run = || Outcome::from(world.crew(false).output().unwrap());
    let down = ("down", "held", "exit code 1");
    let first = run();
    ends(&first, &[("asks", "blocked", "which one?"), down]);
    let held = &first.json["specs"][1];
    assert!(held["branch"].is_null() && held["next_step"].is_string());
    world.sh(
        "git switch -q bumpgate/spec/asks; echo mine > asks; git add asks
         git commit -q --amend --no-edit; git switch -q main",
    );
    ends(&run(), &[("asks", "landed", ""), down]);
    assert_eq!(world.sh("cat asks").trim(), "mine");
}

#[test]
fn what_a_run_lands_passes_the_guard_and_has_shipped_in_every_clone() {
    let team = Team::new();
    let specs = ["a", "b"].map(|it| spec("", &format!("test: test -e {it}, reproduction: true")));
    team.move_trunk(&format!(
        "mkdir specs; echo '{}' > specs/a.md; echo '{}' > specs/b.md",
        specs[0], specs[1]
    ));
    let jira = Atlassian::start();
    let tracker = format!(
        "[tracker.jira]\nurl = '{}'\nemail = '{EMAIL}'\ntoken = 'env:JIRA'\nproject = 'OPS'\nlabel = 'app'",
        jira.server.url("")
    );
    team.move_trunk(&format!("echo \"{tracker}\" >> bumpgate.toml"));
    let sync = || team.elsewhere(&format!("JIRA={TOKEN} bumpgate spec sync"));
    assert!(sync().ends_with("2 items written, 0 up to date\n"));
    team.sh("git switch -q main; git fetch -q");
    team.write_home(&[("agent.sh", AGENT)]);
    Outcome::from(team.crew(false).output().unwrap()).refuses(&["behind its remote"]);
    team.sh("git merge -q origin/main");
    ends(
        &team.crew(false).output().unwrap().into(),
        &[("a", "landed", ""), ("b", "landed", "")],
    );
    team.pushes("main");
    assert_eq!(
        team.elsewhere("bumpgate spec list")
            .matches("merged")
            .count(),
        2
    );
    // A sync fetches the proofs.
    assert!(sync().ends_with("2 items written, 0 up to date\n"));
    assert!(
        jira.site().issues[0]
            .description
            .to_string()
            .contains("State: shipped")
    );
    assert!(sync().ends_with("0 items written, 2 up to date\n"));
    assert_eq!(
        team.elsewhere("bumpgate spec list")
            .matches("shipped")
            .count(),
        2
    );
}
