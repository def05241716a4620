//! The command line: parses the arguments, and hands them to the file of their command.
//!
//! Each command is a struct of arguments, whose `execute` returns the exit status. The doc comments
//! on those structs and their fields are the text of `--help`.

mod ask;
mod catalogue;
mod check;
mod explain;
mod explore;
mod generate;
mod implementation;
mod infer;
mod init;
mod languages;
mod list;
mod location;
mod outputs;
mod pack;
mod preset;
mod report;
mod run;
mod scaffold;
mod schema;
mod show;
mod summary;
mod supervisor;
mod terminal;
mod test_crate;
mod types;
mod verify;
mod views;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use conformkit_suite::{Result, process};

/// Typed fixtures, generated tests and a runner for language-neutral conformance suites.
///
/// A green run means every case was found, was judged, and held.
#[derive(Parser)]
#[command(version, after_help = EXIT_STATUS)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXIT_STATUS: &str = "\
Exit status:
  0  all held
  1  the implementation fell short, or a claim or generated file does not match
  2  the call, config or adapter command is unusable, or nothing was selected
  3  the suite itself is broken";

/// The headings under which the help lists the commands.
const GROUPS: [(&str, &[&str]); 4] = [
    ("To test an implementation", &["init", "run", "list", "show", "report", "explain"]),
    ("To generate types and tests", &["generate", "types", "infer"]),
    ("To maintain a suite", &["check", "ask", "explore", "catalogue", "pack", "verify"]),
    ("For reference", &["preset", "schema", "completions", "help"]),
];

/// The parser of the arguments. Clap cannot group commands, so their list in the help is made here.
fn argument_parser() -> clap::Command {
    // Only a command that has been built has the subcommand `help`.
    let mut built = Cli::command();
    built.build();
    let header = built.get_styles().get_header();
    let literal = built.get_styles().get_literal();

    let mut groups = String::new();
    for (title, names) in GROUPS {
        groups += &format!("{header}{title}:{header:#}\n");
        for command in names.iter().filter_map(|name| built.find_subcommand(name)) {
            let name = command.get_name();
            let about = command.get_about().cloned().unwrap_or_default();
            groups += &format!("  {literal}{name:12}{literal:#} {about}\n");
        }
        groups += "\n";
    }

    let start = "{about-with-newline}\n{usage-heading} {usage}\n\n";
    Cli::command().help_template(format!(
        "{start}{groups}{header}Options:{header:#}\n{{options}}{{after-help}}"
    ))
}

#[derive(Subcommand)]
enum Command {
    Init(init::Init),
    Infer(infer::Infer),
    Generate(generate::Generate),
    Types(types::Types),
    Check(check::Check),
    List(list::List),
    Show(show::Show),
    Run(run::Run),
    Ask(ask::Ask),
    Explore(explore::Explore),
    Catalogue(catalogue::Catalogue),
    Report(report::Report),
    Pack(pack::Pack),
    Verify(verify::Verify),
    Explain(explain::Explain),
    Preset(preset::Preset),
    Schema(schema::Schema),
    /// Print a script that completes this command in a shell
    #[command(
        after_help = "Examples:\n  conformkit completions bash > ~/.local/share/bash-completion/completions/conformkit"
    )]
    Completions {
        shell: clap_complete::Shell,
    },
}

fn execute(command: Command) -> Result<u8> {
    match command {
        Command::Init(command) => command.execute(),
        Command::Infer(command) => command.execute(),
        Command::Generate(command) => command.execute(),
        Command::Types(command) => command.execute(),
        Command::Check(command) => command.execute(),
        Command::List(command) => command.execute(),
        Command::Show(command) => command.execute(),
        Command::Run(command) => command.execute(),
        Command::Ask(command) => command.execute(),
        Command::Explore(command) => command.execute(),
        Command::Catalogue(command) => command.execute(),
        Command::Report(command) => command.execute(),
        Command::Pack(command) => command.execute(),
        Command::Verify(command) => command.execute(),
        Command::Explain(command) => command.execute(),
        Command::Preset(command) => command.execute(),
        Command::Schema(command) => command.execute(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "conformkit", &mut script);
            terminal::emit(|out| out.write_all(&script))?;
            Ok(0)
        }
    }
}

/// Runs the command that the arguments name.
pub fn main() -> ExitCode {
    let matches = argument_parser().get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());

    process::set_supervisor(supervisor::start);
    let status = execute(cli.command).unwrap_or_else(|problems| {
        terminal::complain(&problems);
        problems.exit_status()
    });
    supervisor::end_strays();

    ExitCode::from(if process::is_signalled() { supervisor::INTERRUPTED } else { status })
}

#[test]
fn each_command_is_in_one_group() {
    let mut built = Cli::command();
    built.build();
    let mut declared: Vec<&str> = built.get_subcommands().map(clap::Command::get_name).collect();
    let mut grouped = GROUPS.map(|(_, names)| names).concat();
    declared.sort_unstable();
    grouped.sort_unstable();
    assert_eq!(declared, grouped);
}
