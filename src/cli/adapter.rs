//! The options that say how to reach an implementation.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use crate::drivers::adapters::{Adapter, Messages};
use crate::process::{self, platform::Strays};
use clap::Args;
use conformkit_suite::config::Interface;
use conformkit_suite::scan::Suite;
use conformkit_suite::{Result, files};

/// The exit status of a program that was interrupted.
pub const INTERRUPTED: u8 = 130;
/// How long an interrupted run gets to end its adapters and write its report.
const TIME_TO_STOP: Duration = Duration::from_millis(700);
const USUAL_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_WORKERS: usize = 256;

#[derive(Args, Clone, Debug)]
pub struct AdapterArgs {
    /// Start a process for each case
    #[arg(long, help_heading = "Adapter")]
    one_shot: bool,
    /// Speak JSON lines, even if the suite has an interface of its own
    #[arg(long, visible_alias = "lines", help_heading = "Adapter")]
    persistent: bool,
    /// How many adapter processes run at once [default: one per core]
    #[arg(short, long, value_name = "N", help_heading = "Adapter")]
    jobs: Option<NonZeroUsize>,
    /// How long one answer may take [default: 30, and 5 for `explore`]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Adapter")]
    timeout: Option<Duration>,
    /// A table, in TOML or JSON, of text that the message of each named rejection must contain
    #[arg(long, value_name = "FILE", help_heading = "Adapter")]
    pub errors: Option<PathBuf>,
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=1e8).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| "give a number of seconds, such as 2.5".to_owned())
}

impl AdapterArgs {
    /// With this time-out, unless one is given.
    pub fn with_usual_timeout(&self, timeout: Duration) -> Self {
        Self { timeout: self.timeout.or(Some(timeout)), ..self.clone() }
    }

    /// Like [`Self::adapters`], for one.
    pub fn adapter(&self, command: &str, suite: Option<&Suite>) -> Result<(Adapter, Strays)> {
        let (mut adapters, strays) = self.adapters(&[command.to_owned()], suite)?;
        Ok((adapters.remove(0), strays))
    }

    /// The adapters for `suite`; and a guard, after which nothing that they started is left. From
    /// here on, Ctrl-C ends the run in good order.
    pub fn adapters(
        &self,
        commands: &[String],
        suite: Option<&Suite>,
    ) -> Result<(Vec<Adapter>, Strays)> {
        let mut adapters = Vec::new();
        for command in commands {
            let mut adapter = Adapter::new(command, self.timeout.unwrap_or(USUAL_TIMEOUT))?;
            if let Some(suite) = suite {
                adapter.suite_folder = Some(files::real_path(&suite.root));
                adapter.interface =
                    if self.persistent { Interface::Lines } else { suite.config.interface };
            }
            adapter.is_one_shot = self.one_shot;
            adapter.messages = self.errors.as_deref().map(Messages::read).transpose()?;
            adapters.push(adapter);
        }
        let strays = Strays::adopt();
        let at_the_latest = strays.clone();
        let _ = ctrlc::set_handler(move || {
            process::interrupt();
            // One long comparison, or one large file, does not stop to look at that.
            std::thread::sleep(TIME_TO_STOP);
            drop(at_the_latest.clone());
            std::process::exit(INTERRUPTED.into());
        });
        Ok((adapters, strays))
    }

    pub fn workers(&self) -> usize {
        self.jobs
            .or(std::thread::available_parallelism().ok())
            .map_or(1, NonZeroUsize::get)
            .min(MAX_WORKERS)
    }

    /// The arguments that reach the adapter in the same way.
    pub fn to_words(&self) -> Vec<String> {
        let flags = [("--one-shot", self.one_shot), ("--persistent", self.persistent)];
        let timeout = self.timeout.map(|timeout| timeout.as_secs_f64());
        let flags =
            flags.into_iter().filter(|(_, is_given)| *is_given).map(|(flag, _)| flag.to_owned());
        let errors = self.errors.as_ref().map(|file| format!("--errors={}", file.display()));
        flags.chain(timeout.map(|seconds| format!("--timeout={seconds}"))).chain(errors).collect()
    }
}
