//! Runs a suite against an adapter.
//!
//! The scan hands its cases to a dealer, which deals them out to the workers, each of which has its
//! own adapter process. The calling thread puts the verdicts back in the suite's order.

mod adapter;
mod backlog;
mod command_line;
mod conversation;
mod dealer;
mod messages;
mod pool;
mod session;
mod shared;
mod single_use;
mod worker;

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Duration;

pub use adapter::Adapter;
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::Result;
use conformkit_suite::cases::Case;
use conformkit_suite::scan::FixtureFile;
pub use conversation::AdapterConversation;
use dealer::{Dealer, in_order};
pub use messages::Messages;
pub use pool::Pool;
use shared::{Purpose, Shared};
use worker::Worker;

use super::selection::{Selected, Selection};
use crate::program::report::{problem_line, suite_facts};
use crate::types::report;
use crate::{ErrorCode, Problem, Problems};
use conformkit_harness::ledger::{Baseline, Circumstances, Conclusion, Judged, Ledger, tiers};
use conformkit_suite::process::{self, is_interrupted};

/// Files are read this far ahead before anything runs, so that in all but huge suites a mistake in
/// the selection is reported first. The rest is read as the run goes, which keeps memory flat.
const CASES_READ_FIRST: usize = 20_000;
/// Fewer cases are, once they take this many bytes.
const WEIGHT_READ_FIRST: usize = 256 << 20;

/// Is told of a run as it goes.
pub trait Observer {
    /// The run starts. The number of selected cases is not known for a huge suite.
    fn begin(&mut self, _cases: Option<usize>) {}

    /// One case is judged. Cases come in the suite's order. Its `duration` is the time since its
    /// process was done with the case before.
    fn case(&mut self, case: &Case, judged: Judged, duration: Duration);
}

/// One run.
pub struct Run<'a> {
    /// The suite.
    pub suite: &'a ValidatedSuite,
    /// Its cases to run.
    pub selection: &'a Selection,
    /// The implementation.
    pub adapter: &'a Adapter,
    /// What is known of it.
    pub baseline: &'a Baseline,
    /// How many adapter processes run at once.
    pub workers: usize,
    /// Whether it stops at the first case, in the suite's order, that fails it.
    pub fails_fast: bool,
}

/// What a run came to.
pub struct Finished {
    /// Its outcome.
    pub conclusion: Conclusion,
    /// The report, without its cases, which the [`Observer`] was given. For a selection that is only about
    /// cases it does not describe the suite, and it has no tiers if files were left unread.
    pub report: report::Root,
    /// How many of the suite's files were read, if some were left unread on purpose.
    pub only_files: Option<usize>,
    /// The end of the stderr of an adapter that served many cases, some of which failed.
    pub stderr: String,
}

impl Run<'_> {
    /// Runs the sound cases, even those of a broken suite. An error means that none was run.
    pub fn execute(&self, observer: &mut dyn Observer) -> Result<Finished> {
        self.adapter.warmed_up(|| self.read_and_judge(observer))
    }

    fn read_and_judge(&self, observer: &mut dyn Observer) -> Result<Finished> {
        let files = self.selection.files_to_read(self.suite);
        let is_read = |id: &&str| {
            let is_among =
                |file: &FixtureFile| files.binary_search_by_key(&&file.path, |it| &it.path).is_ok();
            files.len() == self.suite.files.len() || self.suite.file_of_id(id).is_none_or(is_among)
        };
        let mut unknown_ids: HashSet<&str> = self.baseline.ids().filter(is_read).collect();
        let (mut ledger, scanned) = (Ledger::new(self.baseline), OnceLock::new());
        let stop = std::thread::scope(|scope| {
            let (sender, files) = sync_channel(1);
            let (unknown_ids, scanned) = (&mut unknown_ids, &scanned);
            scope.spawn(move || {
                let messages = self.adapter.messages.as_ref();
                let see = |case: &Case| {
                    if let Some(messages) = messages {
                        messages.see(case);
                    }
                    if !unknown_ids.is_empty() {
                        unknown_ids.remove(case.id.as_str());
                    }
                };
                let take = |mut cases: Vec<Case>| {
                    if let Some(messages) = messages {
                        cases.iter_mut().for_each(|case| messages.add_to(case));
                    }
                    match sender.send(cases) {
                        Ok(()) if !is_interrupted() => ControlFlow::Continue(()),
                        _ => ControlFlow::Break(()),
                    }
                };
                // This is set before `sender` goes, so it is there once `files` has ended.
                scanned.get_or_init(|| self.selection.scan(self.suite, see, take));
            });
            let (mut first, mut weight, mut is_all_read) = (Vec::<Case>::new(), 0, false);
            while !is_all_read && first.len() < CASES_READ_FIRST && weight < WEIGHT_READ_FIRST {
                match files.recv() {
                    Ok(cases) => {
                        weight += cases.iter().map(|case| case.weight).sum::<usize>();
                        first.extend(cases);
                    }
                    Err(_) => is_all_read = true,
                }
            }
            if is_all_read {
                let selected: &Selected = scanned.wait().as_ref().map_err(Clone::clone)?;
                if first.is_empty() || !selected.mistakes.is_empty() {
                    selected.problems().or(())?;
                }
            }
            observer.begin(is_all_read.then_some(first.len()));
            Ok::<_, Problems>(self.judge_all(first, files, &mut ledger, observer))
        })?;
        let selected = scanned.wait().as_ref().map_err(Clone::clone)?;
        self.conclude(ledger, selected, unknown_ids, stop)
    }

    /// Puts the `first` cases and the `rest` to the adapter. Says why, if it stops before their end.
    fn judge_all(
        &self,
        first: Vec<Case>,
        rest: Receiver<Vec<Case>>,
        ledger: &mut Ledger<'_>,
        observer: &mut dyn Observer,
    ) -> Option<Problem> {
        let has_judge = self.suite.config.kinds.iter().any(|kind| kind.judge().is_some());
        let shared = Shared::new(self.adapter, Purpose::Verdicts { has_judge }, &first);
        let mut has_failed_fast = false;
        std::thread::scope(|scope| {
            let (shared, (results, finished)) = (&shared, sync_channel(64));
            let workers = self.workers.clamp(1, first.len().max(1));
            let block_size = (first.len() / workers / 64).clamp(1, 256);
            let start_worker = |_| {
                // With room for all that was read first, a slow worker holds up no other.
                let (queue, jobs) = sync_channel(first.len() / block_size / workers + 2);
                let results = results.clone();
                scope.spawn(move || Worker::new(shared, Some(results)).work(&jobs));
                queue
            };
            let queues = (0..workers).map(start_worker).collect();
            let mut dealer = Dealer::new(queues, results, block_size);
            scope.spawn(move || {
                for cases in [first].into_iter().chain(rest).take_while(|_| !shared.is_stopped()) {
                    dealer.deal(cases);
                }
            });
            in_order(finished.into_iter().flatten(), |(job, verdict)| {
                if has_failed_fast {
                    return;
                }
                let judged = ledger.enter(&job.case, verdict);
                if self.fails_fast && judged.outcome.is_red() {
                    has_failed_fast = true;
                    process::stop();
                }
                observer.case(&job.case, judged, job.duration);
            });
        });
        let failed_fast =
            || ErrorCode::StoppedAtAFailure.because("the run stopped at its first failure");
        shared.unusable.into_inner().flatten().or(has_failed_fast.then(failed_fast))
    }

    fn conclude(
        &self,
        ledger: Ledger<'_>,
        selected: &Selected,
        unknown_ids: HashSet<&str>,
        stop: Option<Problem>,
    ) -> Result<Finished> {
        let (suite, findings, hello) = (self.suite, &selected.findings, self.adapter.hello());
        let mut stops = Problems::from_iter(stop);
        if process::is_signalled() {
            stops.push(ErrorCode::Interrupted.because("the run was stopped before its end"));
        }
        let is_stopped = !stops.is_empty();
        let misbehaviour = std::mem::take(&mut *self.adapter.misbehaviour());
        // A scan that was broken off finds faults that are not there.
        let mut obstacles = if is_stopped { stops } else { selected.problems() };
        let of_judges = suite.finish_judges();
        obstacles.extend(of_judges.into_iter().filter(|_| !is_stopped));
        if let Some(messages) = &self.adapter.messages
            && obstacles.is_empty()
            && selected.only_files.is_none()
        {
            obstacles.extend(messages.unmatched());
        }
        let mut conclusion = ledger.close(Circumstances {
            suite,
            hello: (!is_stopped).then_some(hello),
            obstacles,
            faults: if is_stopped { Problems::default() } else { misbehaviour.faults() },
            unknown_ids: unknown_ids.into_iter().collect(),
            is_a_part: self.selection.shard.is_some() && selected.has_unskipped,
        });
        conclusion.warnings.extend(misbehaviour.warnings());
        conclusion.warnings.extend(selected.warnings.iter().cloned());
        let version = &findings.inventory.version;
        if let Some(targeted) = hello
            .suite_version
            .as_ref()
            .filter(|it| *it != version && selected.only_files.is_none())
        {
            conclusion.warnings.push(ErrorCode::OtherSuiteVersion.because(format!(
                "the implementation targets version {targeted}, and the suite is {version}"
            )));
        }
        let is_all_read = selected.only_files.is_none();
        let Conclusion { tally, is_partial, problems, left_out, .. } = &conclusion;
        let mut features = hello.features.clone().unwrap_or_default();
        features.sort();
        features.dedup();
        let mut report = report::Root {
            report_format: Some(tiers::FORMAT),
            implementation: Some(report::Implementation {
                name: self.adapter.name(),
                version: hello.version.clone(),
                configured: self.adapter.configured_name.is_some().then_some(true),
            }),
            features: Some(features).filter(|all| !all.is_empty()),
            left_out: Some(left_out.clone()).filter(|all| !all.is_empty()),
            suite: (!self.selection.is_only_about_cases)
                .then(|| suite_facts(suite, findings))
                .transpose()?,
            partial: Some(*is_partial),
            selection: self.selection.describe(),
            shard: self.selection.shard.map(|shard| report::Shard {
                index: shard.index as u64,
                count: shard.count as u64,
                selected: selected.count as u64,
            }),
            seconds: None,
            summary: tally.summary(),
            tiers: is_all_read.then(|| tiers::of(suite, findings, Some(tiers::FORMAT))),
            problems: Some(problems.0.iter().map(problem_line).collect()),
            cases: Vec::new(),
        };
        tiers::fill_in_standings(&mut report, tally);
        Ok(Finished {
            conclusion,
            report,
            only_files: selected.only_files,
            stderr: misbehaviour.stderr,
        })
    }
}
