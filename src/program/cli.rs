//! Arguments and printing, with one file for each command.

mod adapter;
mod ask;
mod catalogue;
mod check;
mod explain;
mod explore;
mod generate;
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
use conformkit_suite::Result;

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

/// The commands, by who uses them.
const GROUPS: [(&str, &[&str]); 4] = [
    ("To test an implementation", &["init", "run", "list", "show", "report", "explain"]),
    ("To generate types and tests", &["generate", "types", "infer"]),
    ("To maintain a suite", &["check", "ask", "explore", "catalogue", "pack", "verify"]),
    ("For reference", &["preset", "schema", "completions", "help"]),
];

/// The arguments, with a help that lists the commands in their groups.
fn arguments() -> clap::Command {
    let (mut built, mut groups) = (Cli::command(), String::new());
    built.build();
    let (header, literal) = (built.get_styles().get_header(), built.get_styles().get_literal());
    for (title, names) in GROUPS {
        groups += &format!("{header}{title}:{header:#}\n");
        for command in names.iter().filter_map(|name| built.find_subcommand(name)) {
            let (name, about) =
                (command.get_name(), command.get_about().cloned().unwrap_or_default());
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
            Ok(terminal::emit(|out| out.write_all(&script)).map(|()| 0)?)
        }
    }
}

/// Runs the command that the arguments name.
pub fn main() -> ExitCode {
    let cli =
        Cli::from_arg_matches(&arguments().get_matches()).unwrap_or_else(|error| error.exit());
    conformkit_suite::process::set_supervisor(supervisor::start);
    let status = execute(cli.command).unwrap_or_else(|problems| {
        terminal::complain(&problems);
        problems.exit_status()
    });
    supervisor::end_strays();
    ExitCode::from(if conformkit_suite::process::is_signalled() {
        supervisor::INTERRUPTED
    } else {
        status
    })
}

#[test]
fn each_command_is_in_one_group() {
    let mut built = Cli::command();
    built.build();
    let mut all = Vec::from_iter(built.get_subcommands().map(clap::Command::get_name));
    let mut grouped = GROUPS.map(|(_, names)| names).concat();
    all.sort_unstable();
    grouped.sort_unstable();
    assert_eq!(all, grouped);
}
