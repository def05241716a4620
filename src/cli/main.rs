//! The `conformkit` program.

mod adapter;
mod ask;
mod generate;
mod guess;
mod init;
mod list;
mod location;
mod maintain;
mod results;
mod run;
mod summary;
mod terminal;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, CommandFactory, Parser, Subcommand};
use conformkit::suite::{Description, Result};

/// Cases are made on one thread and freed on another, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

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

#[derive(Subcommand)]
enum Command {
    Init(init::Init),
    Generate(generate::Generate),
    Types(generate::Types),
    Check(maintain::Check),
    List(list::List),
    Run(run::Run),
    Ask(ask::Ask),
    Report(results::Report),
    Pack(maintain::Pack),
    Verify(results::Verify),
    Explain(maintain::Explain),
    Preset(list::Preset),
    Schema(maintain::Schema),
    /// Print a script that completes this command in a shell
    #[command(
        after_help = "Examples:\n  conformkit completions bash > ~/.local/share/bash-completion/completions/conformkit"
    )]
    Completions {
        shell: clap_complete::Shell,
    },
}

/// What describes the suite, if not its own conformkit.toml or the envelope format.
#[derive(Args, Clone, Debug, Default)]
struct DescriptionArgs {
    /// Describe the suite by this config; paths in it still start at the suite
    #[arg(long, value_name = "FILE", conflicts_with = "preset")]
    config: Option<PathBuf>,
    /// Describe the suite by a built-in config
    #[arg(long, value_name = "NAME")]
    preset: Option<String>,
}

impl DescriptionArgs {
    fn description(&self) -> Description {
        let config = self.config.clone().map(Description::File);
        config.or(self.preset.clone().map(Description::Preset)).unwrap_or_default()
    }
}

fn execute(command: Command) -> Result<u8> {
    match command {
        Command::Init(command) => command.execute(),
        Command::Generate(command) => command.execute(),
        Command::Types(command) => command.execute(),
        Command::Check(command) => command.execute(),
        Command::List(command) => command.execute(),
        Command::Run(command) => command.execute(),
        Command::Ask(command) => command.execute(),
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

fn main() -> ExitCode {
    ExitCode::from(execute(Cli::parse().command).unwrap_or_else(|problems| {
        terminal::complain(&problems);
        problems.exit_status()
    }))
}
