//! How to reach an implementation, as the options and the config say.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::program::adapters::{Adapter, Messages};
use clap::Args;
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::config::{Description, Implementation, Interface};

use conformkit_suite::{ErrorCode, Problem, Result, files, visible};

pub const USUAL_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_WORKERS: usize = 256;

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

pub fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=1e8).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| "give a number of seconds above 0, such as 2.5".to_owned())
}

pub fn count(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "give a whole number above 0")
}

/// An implementation that a command is about: one that the config names, or a command that was given.
pub struct Subject {
    /// The value of `--impl` that stands for it.
    pub asked: String,
    /// Its command and, if it has one, its name.
    pub label: String,
    pub adapter: Adapter,
    /// That which the config gives it.
    pub baseline: Option<PathBuf>,
    pub errors: Option<PathBuf>,
}

/// The implementations that a config names.
#[derive(Default)]
pub struct Configured {
    file: PathBuf,
    by_name: BTreeMap<String, Implementation>,
}

impl Configured {
    /// Those in the config in or for `source`. A config that comes in a ZIP may not run commands.
    pub fn read(source: &Path, description: &Description) -> Result<Self> {
        if !source.is_dir() && !matches!(description, Description::File(_)) {
            return Ok(Self::default());
        }
        Ok(Self { file: description.file(source), by_name: description.implementations(source)? })
    }

    fn names(&self) -> Vec<String> {
        self.by_name.keys().cloned().collect()
    }

    /// The entry that `asked` names, or `None` for a command. A word that is neither is a slip.
    fn entry(&self, asked: &str) -> Result<Option<&Implementation>> {
        let (entry, folders) =
            (self.by_name.get(asked), std::env::var_os("PATH").unwrap_or_default());
        let program = format!("{asked}{}", std::env::consts::EXE_SUFFIX);
        let is_a_program = || std::env::split_paths(&folders).any(|it| it.join(&program).is_file());
        if entry.is_none()
            && !self.by_name.is_empty()
            && Implementation::is_name(asked)
            && !is_a_program()
        {
            let message = format!(
                "`{asked}` is no program, and the implementations in the config are: {}",
                self.names().join(", ")
            );
            return Err(ErrorCode::UnusableAdapter.because(message).into());
        }
        Ok(entry)
    }

    /// What was `asked` for or, if that is nothing, all of them.
    pub fn or_all(&self, asked: &[String]) -> Result<Vec<String>> {
        let asked = if asked.is_empty() { self.names() } else { asked.to_vec() };
        if asked.is_empty() {
            let message = "there is no implementation to run; pass --impl 'COMMAND', or give the config a line such as\n\
                           implementations.mine.command = \"python3 adapter.py\"";
            return Err(ErrorCode::UnusableCall.because(message).into());
        }
        Ok(asked)
    }
}

impl AdapterArgs {
    /// The implementation that `asked` names or starts. Options that are given override the config,
    /// and that overrides the `usual_timeout`.
    pub fn subject(
        &self,
        asked: &str,
        configured: &Configured,
        suite: Option<&ValidatedSuite>,
        usual_timeout: Duration,
    ) -> Result<Subject> {
        let entry = configured.entry(asked)?;
        let folder = entry.and(configured.file.parent()).unwrap_or(Path::new(""));
        let given = Implementation { command: asked.to_owned(), ..Implementation::default() };
        let own = entry.unwrap_or(&given);
        let in_config = |problem: Problem| match entry {
            Some(_) => problem
                .within(format_args!("implementations.{}", visible(asked)))
                .in_file(&configured.file),
            None => problem,
        };
        let timeout = own.timeout.map(|it| seconds(&it.to_string())).transpose();
        let timeout = timeout.map_err(|advice| {
            in_config(ErrorCode::UnusableConfig.because(format!("`timeout`: {advice}")))
        })?;
        let start =
            if entry.is_some() { files::real_path(&folder.join(".")) } else { PathBuf::new() };
        let timeout = self.timeout.or(timeout).unwrap_or(usual_timeout);
        let mut adapter = Adapter::new(&own.command, &start, timeout).map_err(in_config)?;
        adapter.configured_name = entry.map(|_| asked.to_owned());
        if let Some(suite) = suite {
            adapter.suite_folder = Some(files::real_path(&suite.root));
            adapter.interface = if self.persistent || own.persistent {
                Interface::Lines
            } else {
                suite.config.interface
            };
        }
        adapter.is_one_shot = self.one_shot || own.one_shot;
        let [baseline, errors] =
            [&own.baseline, &own.errors].map(|path| Some(folder.join(path.as_ref()?)));
        let errors = self.errors.clone().or(errors);
        adapter.messages = errors.as_deref().map(Messages::read).transpose()?;
        let label =
            visible(&entry.map_or(asked.to_owned(), |it| format!("{asked}: {}", it.command)));
        Ok(Subject { asked: asked.to_owned(), label, adapter, baseline, errors })
    }

    pub fn has_timeout(&self) -> bool {
        self.timeout.is_some()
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

/// Two copies of one implementation have one name, so each gets its position too.
pub fn distinct_names(names: &[String]) -> Vec<String> {
    let is_shared = |name: &String| names.iter().filter(|other| *other == name).count() > 1;
    let distinct = |(number, name): (usize, &String)| {
        if is_shared(name) { format!("{name} #{number}") } else { name.clone() }
    };
    (1..).zip(names).map(distinct).collect()
}
