//! `run --watch`. Each run is a process of its own, so that it starts from nothing. Files are polled,
//! which also works in containers and on network drives, where events do not arrive.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

use conformkit_suite::files::real_path;
use conformkit_suite::patterns::{self, Exclusions, Patterns, Reach};
use conformkit_suite::{Result, visible};

use super::Run;
use crate::ErrorCode;
use crate::program::cli::supervisor::INTERRUPTED;
use crate::program::cli::terminal::{NOTE, complain};
use conformkit_suite::process::platform::Child;
use conformkit_suite::process::{self, TICK};

const SHORTEST_PAUSE: Duration = Duration::from_millis(150);
/// A pause is this many times as long as the look before it, which keeps a large folder from taking a core.
const PAUSE_PER_LOOK: u32 = 5;

/// An adapter that writes into a watched folder would start run after run.
const MAX_RUNS_IN_A_ROW: usize = 5;

/// When each file was written, and its size.
type Snapshot = BTreeMap<PathBuf, (Option<SystemTime>, u64)>;

#[derive(Default)]
struct Watched {
    /// Folders, and single files.
    paths: BTreeSet<PathBuf>,
    /// What the run itself writes.
    outputs: BTreeSet<PathBuf>,
}

impl Watched {
    /// Adds what `run` reads and writes. While its config is broken, what was known before stays.
    fn learn(&mut self, run: &Run) {
        self.paths.extend(run.watch.iter().map(|path| real_path(path)));
        self.outputs.extend(["/dev/stdout", "/dev/stderr"].map(|path| real_path(Path::new(path))));
        self.outputs.extend(run.outputs().into_iter().map(|(path, ..)| real_path(path)));
        let Ok(plan) = run.plan() else { return };
        let (source, suite) = (&plan.opened.source, &plan.opened.suite);
        let mut read = vec![source.clone(), suite.config.file.clone()];
        read.extend(source.is_dir().then(|| suite.root.clone()));
        for subject in plan.subjects {
            read.extend(subject.adapter.files().chain(subject.errors));
            if run.update_baseline {
                self.outputs.extend(subject.baseline.as_deref().map(real_path));
            }
            read.extend(subject.baseline);
        }
        self.paths.extend(read.iter().map(|path| real_path(path)));
    }

    fn look(&self) -> Result<Snapshot> {
        let (all, caches) =
            (Patterns::new(&["**/*"])?, Exclusions::new(&["**/__pycache__".to_owned()])?);
        let mut files = self.paths.clone();
        for folder in self.paths.iter().filter(|path| path.is_dir()) {
            let found = patterns::find_all(folder, &all, Reach::Authored, &caches);
            let found = found
                .map_err(|problem| problem.within("name the folders to watch with --watch=PATH"))?;
            files.extend(found.into_iter().map(|path| folder.join(path)));
        }
        let stamped = |path: PathBuf| {
            let facts = path.metadata().ok().filter(|facts| facts.is_file())?;
            Some((path, (facts.modified().ok(), facts.len())))
        };
        Ok(files
            .into_iter()
            .filter(|path| !self.outputs.contains(path))
            .filter_map(stamped)
            .collect())
    }

    /// Waits until files differ from `before` and have come to rest, as an editor writes in steps.
    fn next_changes(&self, before: &Snapshot) -> Result<BTreeSet<PathBuf>> {
        let mut last = before.clone();
        while !process::is_interrupted() {
            let started = Instant::now();
            let now = self.look()?;
            if now != *before && now == last {
                break;
            }
            last = now;
            std::thread::sleep(SHORTEST_PAUSE.max(started.elapsed() * PAUSE_PER_LOOK));
        }
        Ok(changes(before, &last))
    }
}

fn changes(before: &Snapshot, after: &Snapshot) -> BTreeSet<PathBuf> {
    let paths = before.keys().chain(after.keys());
    paths.filter(|path| before.get(*path) != after.get(*path)).cloned().collect()
}

fn in_words(paths: &BTreeSet<PathBuf>) -> String {
    let (here, first) = (real_path(Path::new(".")), paths.first().cloned().unwrap_or_default());
    let name = visible(&first.strip_prefix(here).unwrap_or(&first).display().to_string());
    if paths.len() > 1 { format!("{name} and {} more", paths.len() - 1) } else { name }
}

fn run_once() -> Result<()> {
    let run = || {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["run", "--watched"]).args(std::env::args_os().skip(2));
        let mut child = Child::spawn(command, false)?;
        while child.own().try_wait()?.is_none() {
            if process::is_interrupted() {
                child.ask_to_end();
                child.own().wait()?;
            }
            std::thread::sleep(TICK);
        }
        std::io::Result::Ok(())
    };
    Ok(run()
        .map_err(|error| ErrorCode::UnusableCall.because(format!("a run cannot start: {error}")))?)
}

/// Runs again for as long as files are edited during the run, and gives their state after the last.
/// Files that change during every one of several runs are added to the `logs`, which start no run.
fn run_until_current(
    run: &Run,
    watched: &mut Watched,
    logs: &mut BTreeSet<PathBuf>,
) -> Result<Snapshot> {
    let mut changes_of_each = Vec::new();
    loop {
        watched.learn(run);
        let before = watched.look()?;
        run_once()?;
        let after = watched.look()?;
        let during = &changes(&before, &after) - logs;
        if during.is_empty() || process::is_interrupted() {
            return Ok(after);
        }
        complain(format!("\n{NOTE}{} changed during the run.{NOTE:#}", in_words(&during)));
        changes_of_each.push(during);
        if changes_of_each.len() == MAX_RUNS_IN_A_ROW {
            complain(
                "Files keep changing, and are taken for the adapter's output. If you edited one, this result is stale: save it again.",
            );
            logs.extend(
                changes_of_each.into_iter().reduce(|all, own| &all & &own).unwrap_or_default(),
            );
            return Ok(after);
        }
    }
}

/// Runs until it is interrupted.
pub fn watch(run: &Run) -> Result<u8> {
    if let Some(missing) = run.watch.iter().find(|path| !path.exists()) {
        return Err(ErrorCode::UnusableCall
            .because("there is nothing to watch")
            .in_file(missing)
            .into());
    }
    // A call that is wrong from the start is not mended by an edit.
    run.prepare()?;
    let _ = ctrlc::set_handler(process::interrupt);
    let (mut watched, mut logs) = (Watched::default(), BTreeSet::new());
    while !process::is_interrupted() {
        let mut after = run_until_current(run, &mut watched, &mut logs)?;
        complain(format!("{NOTE}Waiting for a change. Ctrl-C ends it.{NOTE:#}"));
        // A log of this command's own output has only just got that line.
        std::thread::sleep(SHORTEST_PAUSE);
        after.extend(watched.look()?.into_iter().filter(|(path, _)| logs.contains(path)));
        let edited = watched.next_changes(&after)?;
        if !process::is_interrupted() {
            complain(format!("\n{NOTE}{} changed.{NOTE:#}", in_words(&edited)));
        }
        logs = &logs - &edited;
    }
    Ok(INTERRUPTED)
}
