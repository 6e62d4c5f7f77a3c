//! What holds for every command: help, formats, paths, completions and man pages.

use bumpgate::Cli;
use clap::CommandFactory;

use crate::manual::commands::all_commands;
use crate::world::World;

#[test]
fn every_command_and_option_has_help() {
    Cli::command().debug_assert();
    let all = all_commands();
    for command in &all {
        let name = command.get_bin_name().unwrap_or_default();
        assert!(command.get_about().is_some(), "{name}");
        for argument in command.get_arguments() {
            let help = argument.get_help().map(ToString::to_string);
            let has_words = help.is_some_and(|it| it.starts_with(char::is_uppercase));
            assert!(has_words, "{name}: {argument}");
        }
    }
    // A command's options are built late, and must not bring another description.
    for listed in Cli::command().get_subcommands() {
        let name = format!("bumpgate {}", listed.get_name());
        let built = all.iter().find(|it| it.get_bin_name() == Some(&name));
        assert_eq!(built.and_then(|it| it.get_about()), listed.get_about());
    }
}

#[test]
fn a_format_that_a_command_does_not_give_is_refused() {
    let read = |line: &str| {
        let words = ["bumpgate"].into_iter().chain(line.split(' '));
        Cli::read(words).map(drop).map_err(|it| it.to_string())
    };
    for line in [
        "scan --format cyclonedx",
        "--format sarif repair",
        "guard --format markdown",
        "db status --format json",
        "schema policy --format json",
    ] {
        assert_eq!(read(line), Ok(()), "{line}");
    }
    for (line, expected) in [
        ("check --format cyclonedx", "text, json, markdown, sarif"),
        ("--format markdown land bump", "gives text, json\n"),
        ("repair --brief --format sarif", "no `--format sarif`"),
        ("guard --agent-hook --format json", "gives text\n"),
        ("schema policy --format text", "gives json\n"),
        ("watch import a.opml --format json", "takes no `--format`"),
    ] {
        let error = read(line).unwrap_err();
        assert!(error.contains(expected), "{line}: {error}");
    }
    let world = World::new();
    world.run("rules --format sarif").refuses(&["text, json"]);
    let archives = world.run("audit old.tgz new.tgz --wait-days 1");
    archives.refuses(&["drop --wait-days"]);
}

#[test]
fn a_path_on_the_command_line_starts_at_the_given_directory() {
    let world = World::new();
    world.write(&[("web/a", "")]).commit("Start");
    world.run("-C web check --handover results");
    assert!(world.repository().join("web/results").exists());
    let gated = world.run("-C web gate --key absent");
    gated.refuses(&["web/absent"]);
}

#[test]
fn bash_completes_commands_options_and_values() {
    let world = World::new();
    world.write_home(&[("completions", &world.run("completions bash").stdout)]);
    let complete = |line: &str| {
        let script = r#". ~/completions; COMP_WORDS=(bumpgate "$@"); COMP_CWORD=$#
            _bumpgate bumpgate "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}"; echo "${COMPREPLY[*]}""#;
        let mut bash = world.command("bash");
        bash.args(["-c", script, "bash"]).args(line.split(' '));
        String::from_utf8(bash.output().unwrap().stdout).unwrap()
    };
    assert_eq!(complete("rep"), "repair replay\n");
    assert_eq!(complete("j"), "\n");
    assert_eq!(complete("proof show --e"), "--envelopes\n");
    assert_eq!(complete("check --only a"), "advisories audit\n");
}

#[test]
fn each_command_gets_a_man_page() {
    let world = World::new();
    assert_eq!(world.run("man share/man1").code, 0);
    let pages = all_commands().into_iter().map(|command| {
        let name = command.get_bin_name().unwrap().replace(' ', "-");
        format!("{name}.1")
    });
    let mut expected: Vec<_> = pages.collect();
    expected.sort();
    let written = world.sh("LC_ALL=C ls share/man1");
    assert_eq!(written.lines().collect::<Vec<_>>(), expected);
    let page = world.sh("cat share/man1/bumpgate-watch-digest.1");
    assert!(page.contains(r"\-\-time\-zone"), "{page}");
}
