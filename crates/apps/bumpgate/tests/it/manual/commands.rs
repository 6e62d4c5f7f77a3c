//! `docs/commands.md`, from the definitions that parse the command line.

use std::fmt::Write;

use bumpgate::Cli;
use clap::{Arg, Command, CommandFactory};

use super::{link, notice, row, table};

/// The program, then each command that its help lists, at any depth.
pub(crate) fn all_commands() -> Vec<Command> {
    fn family(command: &Command) -> Vec<Command> {
        let shown = command.get_subcommands().filter(|it| !it.is_hide_set());
        [command.clone()]
            .into_iter()
            .chain(shown.flat_map(family))
            .collect()
    }
    let mut program = Cli::command()
        .bin_name("bumpgate")
        .disable_help_subcommand(true);
    program.build();
    family(&program)
}

pub(super) fn page() -> String {
    let mut all = all_commands();
    let (program, commands) = all.split_first_mut().unwrap();
    let mut page = notice("the help texts in crates/apps/bumpgate/src");
    page += "# Commands\n\n`bumpgate COMMAND --help` prints the same, and `bumpgate man DIR` writes it as man pages.\n";
    page += &list(program);
    page += "\n## Every command\n";
    page += &options(program.get_arguments().filter(|it| it.is_global_set()));
    let _ = write!(
        page,
        "\nData goes to stdout, and progress to stderr. A format that a command does not give is refused.\n\
         {}\nSee also [the verdicts](check.md#verdicts) and [the variables](check.md#variables).\n",
        program.get_after_help().unwrap()
    );
    for command in commands {
        let usage = command.render_usage().to_string().replace("Usage:", "");
        let usage: Vec<_> = usage.lines().map(str::trim).collect();
        let about = command.get_long_about().or(command.get_about()).unwrap();
        let about = about.to_string().replacen("\n\n", ".\n\n", 1);
        let _ = write!(
            page,
            "\n## `{}`\n\n{}.\n\n```usage\n{}\n```\n",
            name(command),
            about.trim_end_matches('.'),
            usage.join("\n")
        );
        let is_everywhere = |it: &&Arg| {
            program
                .get_arguments()
                .any(|own| own.get_id() == it.get_id())
        };
        page += &options(command.get_arguments().filter(|it| !is_everywhere(it)));
        if command.has_subcommands() {
            page += &list(command);
        }
    }
    page
}

fn name(command: &Command) -> &str {
    let whole = command.get_bin_name().unwrap();
    whole.strip_prefix("bumpgate ").unwrap()
}

fn list(parent: &Command) -> String {
    let shown = parent.get_subcommands().filter(|it| !it.is_hide_set());
    let rows = shown.map(|it| {
        let name = link(&format!("`{}`", name(it)), name(it));
        row(&[&name, &it.get_about().unwrap().to_string()])
    });
    table(&["command", "job"], &rows.collect::<String>())
}

fn options<'a>(arguments: impl Iterator<Item = &'a Arg>) -> String {
    let mut arguments: Vec<_> = arguments.collect();
    arguments.sort_by_key(|it| (!it.is_positional(), it.get_help_heading().is_some()));
    let rows: String = arguments.into_iter().map(option).collect();
    if rows.is_empty() {
        return rows;
    }
    table(&["argument", "meaning", "default"], &rows)
}

fn option(argument: &Arg) -> String {
    let short = argument.get_long().and(argument.get_short());
    let short = short.map(|it| format!("`-{it}`, ")).unwrap_or_default();
    let help = argument.get_help().unwrap().to_string();
    // A default that is no single value is written at the end of the help.
    let (meaning, default) = help.split_once(" [default: ").unwrap_or((&help, ""));
    let (mut meaning, mut default) = (format!("{meaning}."), default.replace(']', ""));
    if argument.get_action().takes_values() {
        let values = argument.get_possible_values();
        let values: Vec<_> = values
            .iter()
            .map(|it| format!("`{}`", it.get_name()))
            .collect();
        if !values.is_empty() {
            let _ = write!(meaning, " Values: {}.", values.join(", "));
        }
        if let [value] = argument.get_default_values() {
            default = format!("`{}`", value.display());
        }
    }
    if let Some(variable) = argument.get_env() {
        let _ = write!(meaning, " Also read from `{}`.", variable.display());
    }
    row(&[&format!("{short}`{argument}`"), &meaning, &default])
}
