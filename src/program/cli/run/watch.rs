//! `run --watch`, which runs the suite again whenever a file changes.
//!
//! Each run is a process of its own, so that nothing carries over from the last. Files are polled,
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
use crate::program::tools::archive::OpenSuite;
use conformkit_suite::process::platform::Child;
use conformkit_suite::process::{self, TICK};

/// The least time between two polls.
const SHORTEST_PAUSE: Duration = Duration::from_millis(150);
/// A pause is this many times as long as the poll before it, so a large folder does not take a core.
const PAUSE_PER_POLL: u32 = 5;

/// An adapter that writes into a watched folder would start run after run, so the watch gives up
/// after this many.
const MAX_RUNS_IN_A_ROW: usize = 5;

/// What is compared to tell whether a file has changed.
#[derive(Clone, PartialEq)]
struct Stamp {
    modified: Option<SystemTime>,
    size: u64,
}

/// The stamp of each watched file at one moment.
type Snapshot = BTreeMap<PathBuf, Stamp>;

#[derive(Default)]
struct Watched {
    /// The folders and single files that are watched.
    paths: BTreeSet<PathBuf>,
    /// The files that the run itself writes, which are left out of every snapshot.
    outputs: BTreeSet<PathBuf>,
}

impl Watched {
    /// Adds what `run` reads and writes. While its config is broken, what was known before stays.
    fn add_files_of(&mut self, run: &Run) {
        self.paths.extend(run.watch.iter().map(|path| real_path(path)));
        self.outputs.extend(["/dev/stdout", "/dev/stderr"].map(|path| real_path(Path::new(path))));
        self.outputs.extend(run.outputs().into_iter().map(|view| real_path(view.path)));

        let Ok(plan) = run.plan() else { return };
        let OpenSuite { source, suite, .. } = &plan.opened;
        let mut inputs = vec![source.clone(), suite.config.file.clone()];
        if source.is_dir() {
            inputs.push(suite.root.clone());
        }
        for subject in plan.subjects {
            inputs.extend(subject.adapter.files().chain(subject.errors));
            if run.update_baseline {
                self.outputs.extend(subject.baseline.as_deref().map(real_path));
            }
            inputs.extend(subject.baseline);
        }
        self.paths.extend(inputs.iter().map(|path| real_path(path)));
    }

    fn snapshot(&self) -> Result<Snapshot> {
        let every_file = Patterns::new(&["**/*"])?;
        let caches = Exclusions::new(&["**/__pycache__".to_owned()])?;
        let mut paths = self.paths.clone();
        for folder in self.paths.iter().filter(|path| path.is_dir()) {
            let inside = patterns::find_all(folder, &every_file, Reach::Authored, &caches)
                .map_err(|problem| problem.within("name the folders to watch with --watch=PATH"))?;
            paths.extend(inside.into_iter().map(|path| folder.join(path)));
        }

        let mut snapshot = Snapshot::new();
        for path in paths {
            if !self.outputs.contains(&path)
                && let Ok(metadata) = path.metadata()
                && metadata.is_file()
            {
                let stamp = Stamp { modified: metadata.modified().ok(), size: metadata.len() };
                snapshot.insert(path, stamp);
            }
        }
        Ok(snapshot)
    }

    /// Waits until files differ from `before` and have come to rest, as an editor writes in steps.
    fn next_changes(&self, before: &Snapshot) -> Result<BTreeSet<PathBuf>> {
        let mut last = before.clone();
        while !process::is_interrupted() {
            let started = Instant::now();
            let now = self.snapshot()?;
            if now != *before && now == last {
                break;
            }
            last = now;
            std::thread::sleep(SHORTEST_PAUSE.max(started.elapsed() * PAUSE_PER_POLL));
        }
        Ok(changes(before, &last))
    }
}

/// The files that were added, removed or written between two snapshots.
fn changes(before: &Snapshot, after: &Snapshot) -> BTreeSet<PathBuf> {
    let paths = before.keys().chain(after.keys());
    paths.filter(|path| before.get(*path) != after.get(*path)).cloned().collect()
}

/// Names the first of `paths`, and counts the others.
fn in_words(paths: &BTreeSet<PathBuf>) -> String {
    let first = paths.first().cloned().unwrap_or_default();
    let from_here = first.strip_prefix(real_path(Path::new("."))).unwrap_or(&first);
    let name = visible(&from_here.display().to_string());
    if paths.len() > 1 { format!("{name} and {} more", paths.len() - 1) } else { name }
}

/// Starts this program again with the same arguments and `--watched`, and waits until it ends.
fn run_once() -> std::io::Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["run", "--watched"]).args(std::env::args_os().skip(2));

    let mut child = Child::spawn(command, false)?;
    while child.without_group().try_wait()?.is_none() {
        if process::is_interrupted() {
            child.ask_to_end();
            child.without_group().wait()?;
        }
        std::thread::sleep(TICK);
    }
    Ok(())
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
        watched.add_files_of(run);
        let before = watched.snapshot()?;
        run_once().map_err(|error| {
            ErrorCode::UnusableCall.because(format!("a run cannot start: {error}"))
        })?;
        let after = watched.snapshot()?;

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
            let always_changed = changes_of_each.into_iter().reduce(|common, next| &common & &next);
            logs.extend(always_changed.unwrap_or_default());
            return Ok(after);
        }
    }
}

/// Runs the suite after every change, until the user interrupts.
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

    let mut watched = Watched::default();
    let mut logs = BTreeSet::new();
    while !process::is_interrupted() {
        let mut after = run_until_current(run, &mut watched, &mut logs)?;
        complain(format!("{NOTE}Waiting for a change. Ctrl-C ends it.{NOTE:#}"));

        // If this command's output goes to a watched log, that last line must not start a run.
        std::thread::sleep(SHORTEST_PAUSE);
        after.extend(watched.snapshot()?.into_iter().filter(|(path, _)| logs.contains(path)));

        let edited = watched.next_changes(&after)?;
        if !process::is_interrupted() {
            complain(format!("\n{NOTE}{} changed.{NOTE:#}", in_words(&edited)));
        }
        logs = &logs - &edited;
    }
    Ok(INTERRUPTED)
}
