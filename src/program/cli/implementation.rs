//! Turns `--impl`, the options on adapters and the config into an implementation that can be run.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::program::adapters::{Adapter, Messages};
use clap::Args;
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::config::{Description, Implementation, Interface};

use conformkit_suite::{ErrorCode, Problem, Result, files, visible};

/// How long one answer may take, unless an option or the config says otherwise.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_WORKERS: usize = 256;
/// The numbers of seconds that an option may give.
const SECONDS_RANGE: RangeInclusive<f64> = 0.001..=1e8;

#[derive(Args, Clone, Debug)]
pub struct AdapterArgs {
    /// Start a process for each case
    #[arg(long, help_heading = "Adapter")]
    one_shot: bool,
    /// Speak JSON lines, even if the suite has an interface of its own
    #[arg(long, visible_alias = "lines", help_heading = "Adapter")]
    persistent: bool,
    /// How many processes of an adapter may run at once [default: one per core]
    #[arg(short, long, value_name = "N", value_parser = count, help_heading = "Adapter")]
    jobs: Option<NonZeroUsize>,
    /// How long one answer may take [default: 30, and 5 for `explore`]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Adapter")]
    timeout: Option<Duration>,
    /// A table, in TOML or JSON, of text that the message of each named rejection must contain
    #[arg(long, value_name = "FILE", help_heading = "Adapter")]
    errors: Option<PathBuf>,
}

/// Parses the value of an option that is a time.
pub fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| SECONDS_RANGE.contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| "give a number of seconds above 0, such as 2.5".to_owned())
}

/// Parses the value of an option that is a number of things.
pub fn count(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "give a whole number above 0")
}

/// An implementation that a command is about: one that the config names, or a command that was given.
pub struct Subject {
    /// The value of `--impl` that stands for the implementation.
    pub argument: String,
    /// The command, after the name if the implementation has one. It is shown as a heading.
    pub label: String,
    pub adapter: Adapter,
    /// The file of the implementation's known failures.
    pub baseline: Option<PathBuf>,
    /// The file of the texts that its rejections must contain.
    pub errors: Option<PathBuf>,
}

/// The implementations that a config names.
#[derive(Default)]
pub struct ConfiguredImplementations {
    file: PathBuf,
    by_name: BTreeMap<String, Implementation>,
}

impl ConfiguredImplementations {
    /// Reads the implementations from the config of the suite at `source`. A config that comes in a
    /// ZIP gives none, as it may not run commands.
    pub fn read(source: &Path, description: &Description) -> Result<Self> {
        if !source.is_dir() && !matches!(description, Description::File(_)) {
            return Ok(Self::default());
        }
        Ok(Self { file: description.file(source), by_name: description.implementations(source)? })
    }

    fn names(&self) -> Vec<String> {
        self.by_name.keys().cloned().collect()
    }

    /// The entry that `argument` names, or `None` if it is a command. A word that is neither an entry
    /// nor a program is taken for a misspelt name.
    fn entry(&self, argument: &str) -> Result<Option<&Implementation>> {
        if let Some(entry) = self.by_name.get(argument) {
            return Ok(Some(entry));
        }
        if self.by_name.is_empty() || !Implementation::is_name(argument) || is_on_path(argument) {
            return Ok(None);
        }

        let message = format!(
            "`{argument}` is no program, and the implementations in the config are: {}",
            self.names().join(", ")
        );
        Err(ErrorCode::UnusableAdapter.because(message).into())
    }

    /// The values that were `given` for `--impl` or, if there are none, the names of all entries.
    pub fn given_or_all(&self, given: &[String]) -> Result<Vec<String>> {
        let arguments = if given.is_empty() { self.names() } else { given.to_vec() };
        if arguments.is_empty() {
            let message = "there is no implementation to run; pass --impl 'COMMAND', or give the config a line such as\n\
                           implementations.mine.command = \"python3 adapter.py\"";
            return Err(ErrorCode::UnusableCall.because(message).into());
        }
        Ok(arguments)
    }
}

/// Whether a program of this `name` is in one of the folders of `PATH`.
fn is_on_path(name: &str) -> bool {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let program = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    std::env::split_paths(&folders).any(|folder| folder.join(&program).is_file())
}

impl AdapterArgs {
    /// The implementation that the `argument` of `--impl` names or starts. Options that are given
    /// override the config, and the config overrides the `default_timeout`.
    pub fn subject(
        &self,
        argument: &str,
        configured: &ConfiguredImplementations,
        suite: Option<&ValidatedSuite>,
        default_timeout: Duration,
    ) -> Result<Subject> {
        let entry = configured.entry(argument)?;
        let bare = Implementation { command: argument.to_owned(), ..Implementation::default() };
        let settings = entry.unwrap_or(&bare);

        // The command and the paths of an entry start at the config's folder, and not at the current one.
        let mut folder = Path::new("");
        let mut adapter;
        let label;
        if entry.is_some() {
            folder = configured.file.parent().unwrap_or(folder);
            let start = files::real_path(&folder.join("."));
            adapter =
                self.adapter(settings, &start, suite, default_timeout).map_err(|problem| {
                    let key = format!("implementations.{}", visible(argument));
                    problem.within(key).in_file(&configured.file)
                })?;
            adapter.configured_name = Some(argument.to_owned());
            label = visible(&format!("{argument}: {}", settings.command));
        } else {
            adapter = self.adapter(settings, folder, suite, default_timeout)?;
            label = visible(argument);
        }

        let baseline = settings.baseline.as_ref().map(|path| folder.join(path));
        let configured_errors = settings.errors.as_ref().map(|path| folder.join(path));
        let errors = self.errors.clone().or(configured_errors);
        adapter.messages = errors.as_deref().map(Messages::read).transpose()?;
        Ok(Subject { argument: argument.to_owned(), label, adapter, baseline, errors })
    }

    /// Makes the adapter that starts in `folder`, from `settings` and these options.
    fn adapter(
        &self,
        settings: &Implementation,
        folder: &Path,
        suite: Option<&ValidatedSuite>,
        default_timeout: Duration,
    ) -> Result<Adapter, Problem> {
        let configured_timeout = match settings.timeout {
            Some(timeout) => seconds(&timeout.to_string()).map_err(|advice| {
                ErrorCode::UnusableConfig.because(format!("`timeout`: {advice}"))
            })?,
            None => default_timeout,
        };
        let timeout = self.timeout.unwrap_or(configured_timeout);

        let mut adapter = Adapter::new(&settings.command, folder, timeout)?;
        adapter.is_one_shot = self.one_shot || settings.one_shot;
        if let Some(suite) = suite {
            let speaks_lines = self.persistent || settings.persistent;
            adapter.interface =
                if speaks_lines { Interface::Lines } else { suite.config.interface };
            adapter.suite_folder = Some(files::real_path(&suite.root));
        }
        Ok(adapter)
    }

    pub fn has_timeout(&self) -> bool {
        self.timeout.is_some()
    }

    /// How many processes of an adapter may run at once.
    pub fn workers(&self) -> usize {
        let wanted = self.jobs.or(std::thread::available_parallelism().ok());
        wanted.map_or(1, NonZeroUsize::get).min(MAX_WORKERS)
    }

    /// The arguments with which another command reaches the adapter in the same way.
    pub fn to_words(&self) -> Vec<String> {
        let mut words = Vec::new();
        if self.one_shot {
            words.push("--one-shot".to_owned());
        }
        if self.persistent {
            words.push("--persistent".to_owned());
        }
        if let Some(timeout) = self.timeout {
            words.push(format!("--timeout={}", timeout.as_secs_f64()));
        }
        if let Some(file) = &self.errors {
            words.push(format!("--errors={}", file.display()));
        }
        words
    }
}

/// Adds its position to each name that occurs twice, as with two copies of one implementation.
pub fn distinct_names(names: &[String]) -> Vec<String> {
    let mut distinct = Vec::new();
    for (number, name) in (1..).zip(names) {
        let is_shared = names.iter().filter(|candidate| *candidate == name).count() > 1;
        distinct.push(if is_shared { format!("{name} #{number}") } else { name.clone() });
    }
    distinct
}
