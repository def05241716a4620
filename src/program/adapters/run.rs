//! Runs a suite against an adapter.
//!
//! One thread scans the suite, and another deals the selected cases out to the workers. The calling
//! thread takes the verdicts in the suite's order, and enters them in the ledger.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use conformkit_harness::ledger::{Baseline, Circumstances, Conclusion, Judged, Ledger, tiers};
use conformkit_schemas::ValidatedSuite;
use conformkit_suite::Result;
use conformkit_suite::cases::Case;
use conformkit_suite::process;

use super::adapter::Adapter;
use super::job::{FinishedJob, Purpose};
use super::scheduler::{self, Capacity};
use super::shared_state::SharedState;
use super::worker::Worker;
use crate::program::report::{non_empty, problem_line, suite_facts};
use crate::program::selection::{Selected, Selection};
use crate::types::report;
use crate::{ErrorCode, Problem, Problems};

/// This many cases are read before anything runs, so that in all but huge suites a mistake in the
/// selection is reported first. The rest is read as the run goes, which keeps memory flat.
const MAX_CASES_READ_FIRST: usize = 20_000;
/// Reading ahead also stops once the cases take this many bytes.
const MAX_WEIGHT_READ_FIRST: usize = 256 << 20;

/// Each worker gets about this many blocks of cases, so that the slow parts of a suite are shared.
const BLOCKS_PER_WORKER: usize = 64;
const MAX_BLOCK_SIZE: usize = 256;
/// How many batches of results may wait for the ledger.
const WAITING_RESULT_BATCHES: usize = 64;

/// Follows a run while it goes on.
pub trait Observer {
    /// Is called before the first case, with the number of selected cases unless the suite is huge.
    fn begin(&mut self, _cases: Option<usize>) {}

    /// Is called for each judged case, in the suite's order. `duration` is the time since the
    /// adapter process was done with its previous case.
    fn case(&mut self, case: &Case, judged: Judged, duration: Duration);
}

/// The settings of one run of a suite against an adapter.
pub struct Run<'a> {
    pub suite: &'a ValidatedSuite,
    /// Which of the suite's cases to run.
    pub selection: &'a Selection,
    pub adapter: &'a Adapter,
    /// The implementation's known failures and pinned answers.
    pub baseline: &'a Baseline,
    /// How many adapter processes run at once.
    pub workers: usize,
    /// Whether the run stops at its first failing case, in the suite's order.
    pub fails_fast: bool,
}

/// The result of a run.
pub struct Finished {
    /// The counts, problems and exit status that the ledger arrived at.
    pub conclusion: Conclusion,
    /// The report, without the cases, which went to the [`Observer`]. It does not describe the suite
    /// if the selection allows unread files, and it has no tiers if files were indeed left unread.
    pub report: report::Root,
    /// How many of the suite's files were read, if some were left unread on purpose.
    pub only_files: Option<usize>,
    /// The end of the stderr of a process that served many cases, some of which failed.
    pub stderr: String,
}

/// The selected cases, as the scan delivers them.
struct CaseSupply {
    /// The cases that were read before the run began.
    first: Vec<Case>,
    /// Brings the other cases, a file at a time.
    rest: Receiver<Vec<Case>>,
    /// Whether the scan has ended, so that `first` is all there is.
    is_complete: bool,
}

impl CaseSupply {
    /// Reads from `files` until the scan ends or a limit on reading ahead is reached.
    fn read_ahead(files: Receiver<Vec<Case>>) -> Self {
        let mut first = Vec::new();
        let mut weight = 0;
        while first.len() < MAX_CASES_READ_FIRST && weight < MAX_WEIGHT_READ_FIRST {
            let Ok(cases) = files.recv() else {
                return Self { first, rest: files, is_complete: true };
            };
            weight += cases.iter().map(|case| case.weight).sum::<usize>();
            first.extend(cases);
        }
        Self { first, rest: files, is_complete: false }
    }
}

impl Run<'_> {
    /// Runs the sound cases, even those of a broken suite. An error means that no case was run.
    pub fn execute(&self, observer: &mut dyn Observer) -> Result<Finished> {
        self.adapter.with_process_started(|| self.scan_and_judge(observer))
    }

    fn scan_and_judge(&self, observer: &mut dyn Observer) -> Result<Finished> {
        let mut unknown_ids = self.baseline_ids_to_find();
        let mut ledger = Ledger::new(self.baseline);
        let scanned: OnceLock<Result<Selected, Problem>> = OnceLock::new();
        let selected = || scanned.wait().as_ref().map_err(Problem::clone);

        let stop_reason = std::thread::scope(|scope| -> Result<Option<Problem>> {
            let (sender, files) = sync_channel(1);
            scope.spawn(|| {
                scanned.get_or_init(|| self.scan(&mut unknown_ids, sender));
            });

            let cases = CaseSupply::read_ahead(files);
            if cases.is_complete {
                let selected: &Selected = selected()?;
                if cases.first.is_empty() || !selected.mistakes.is_empty() {
                    selected.problems().fail_or(())?;
                }
            }

            observer.begin(cases.is_complete.then_some(cases.first.len()));
            Ok(self.judge_all(cases, &mut ledger, observer))
        })?;

        self.conclude(ledger, selected()?, unknown_ids, stop_reason)
    }

    /// The ids in the baseline that the scan ought to meet: all but those of files left unread.
    fn baseline_ids_to_find(&self) -> HashSet<&str> {
        let files = self.selection.files_to_read(self.suite);
        if files.len() == self.suite.files.len() {
            return self.baseline.ids().collect();
        }

        let is_left_unread = |id: &str| {
            let Some(file) = self.suite.file_of_id(id) else { return false };
            files.binary_search_by_key(&&file.path, |read| &read.path).is_err()
        };
        self.baseline.ids().filter(|id| !is_left_unread(id)).collect()
    }

    /// Sends the selected cases of each file to `sender`, and removes the id of every case in the
    /// suite from `unknown_ids`.
    fn scan(
        &self,
        unknown_ids: &mut HashSet<&str>,
        sender: SyncSender<Vec<Case>>,
    ) -> Result<Selected, Problem> {
        let messages = self.adapter.messages.as_ref();
        let see = |case: &Case| {
            if let Some(messages) = messages {
                messages.mark_seen(case);
            }
            if !unknown_ids.is_empty() {
                unknown_ids.remove(case.id.as_str());
            }
        };
        let take = |mut cases: Vec<Case>| {
            if let Some(messages) = messages {
                cases.iter_mut().for_each(|case| messages.add_wants_to(case));
            }
            match sender.send(cases) {
                Ok(()) if !process::is_interrupted() => ControlFlow::Continue(()),
                _ => ControlFlow::Break(()),
            }
        };
        self.selection.scan(self.suite, see, take)
    }

    /// Puts `cases` to the adapter, and enters each verdict in `ledger`. If the run stops before the
    /// last case, it returns the reason.
    fn judge_all(
        &self,
        cases: CaseSupply,
        ledger: &mut Ledger<'_>,
        observer: &mut dyn Observer,
    ) -> Option<Problem> {
        let CaseSupply { first, rest, .. } = cases;
        let has_judge = self.suite.config.kinds.iter().any(|kind| kind.judge().is_some());
        let shared = &SharedState::new(self.adapter, Purpose::Verdicts { has_judge }, &first);

        let workers = self.workers.clamp(1, first.len().max(1));
        let block_size = (first.len() / workers / BLOCKS_PER_WORKER).clamp(1, MAX_BLOCK_SIZE);
        let capacity = Capacity {
            // The queues have room for all that was read first, so a slow worker holds up no other.
            blocks_per_worker: Some(first.len() / block_size / workers + 2),
            result_batches: WAITING_RESULT_BATCHES,
        };

        let mut has_failed_fast = false;
        std::thread::scope(|scope| {
            let (mut dealer, collector) =
                scheduler::start(shared.purpose, workers, &capacity, |channels| {
                    scope.spawn(move || Worker::serve(shared, channels));
                });
            scope.spawn(move || {
                for cases in [first].into_iter().chain(rest).take_while(|_| !shared.is_stopped()) {
                    dealer.deal(cases.into_iter(), block_size);
                }
            });

            collector.for_each(|FinishedJob { job, verdict }| {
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

        if let Some(problem) = shared.why_unusable() {
            Some(problem.clone())
        } else if has_failed_fast {
            Some(ErrorCode::StoppedAtAFailure.because("the run stopped at its first failure"))
        } else {
            None
        }
    }

    /// Closes the ledger with all that went wrong besides single cases, and makes the report.
    fn conclude(
        &self,
        ledger: Ledger<'_>,
        selected: &Selected,
        unknown_ids: HashSet<&str>,
        stop_reason: Option<Problem>,
    ) -> Result<Finished> {
        let mut stop_reasons: Problems = stop_reason.into_iter().collect();
        if process::is_signalled() {
            stop_reasons.push(ErrorCode::Interrupted.because("the run was stopped before its end"));
        }
        let misbehaviour = std::mem::take(&mut *self.adapter.misbehaviour());
        let judge_problems = self.suite.finish_judges();

        let mut circumstances = Circumstances {
            suite: self.suite,
            hello: None,
            obstacles: stop_reasons,
            faults: Problems::default(),
            unknown_ids: unknown_ids.into_iter().collect(),
            is_a_part: self.selection.shard.is_some() && selected.has_unskipped,
        };
        // Stopping breaks off the scan and kills processes, which then seem to have faults. So a
        // run that was stopped reports only why it stopped.
        if circumstances.obstacles.is_empty() {
            circumstances.hello = Some(self.adapter.hello());
            circumstances.obstacles = self.obstacles(selected, judge_problems);
            circumstances.faults = misbehaviour.faults();
        }

        let mut conclusion = ledger.close(circumstances);
        conclusion.warnings.extend(misbehaviour.warnings());
        conclusion.warnings.extend(selected.warnings.iter().cloned());
        conclusion.warnings.extend(self.version_mismatch(selected));

        let report = self.report(&conclusion, selected)?;
        Ok(Finished {
            conclusion,
            report,
            only_files: selected.only_files,
            stderr: misbehaviour.stderr,
        })
    }

    /// The problems of the suite, the selection, the judges and the `--errors` file.
    fn obstacles(
        &self,
        selected: &Selected,
        judge_problems: impl IntoIterator<Item = Problem>,
    ) -> Problems {
        let mut obstacles = selected.problems();
        obstacles.extend(judge_problems);

        // Only a full scan of a sound suite can tell that a message is for no case.
        if let Some(messages) = &self.adapter.messages
            && obstacles.is_empty()
            && selected.has_read_all_files()
        {
            obstacles.extend(messages.unmatched());
        }
        obstacles
    }

    /// A warning, if the adapter's hello names another version of the suite than the one that ran.
    fn version_mismatch(&self, selected: &Selected) -> Option<Problem> {
        let targeted = self.adapter.hello().suite_version.as_ref()?;
        let version = &selected.findings.inventory.version;
        if targeted == version || !selected.has_read_all_files() {
            return None;
        }
        Some(ErrorCode::OtherSuiteVersion.because(format!(
            "the implementation targets version {targeted}, and the suite is {version}"
        )))
    }

    /// Makes all of the report but its cases.
    fn report(&self, conclusion: &Conclusion, selected: &Selected) -> Result<report::Root> {
        let hello = self.adapter.hello();
        let mut features = hello.features.clone().unwrap_or_default();
        features.sort();
        features.dedup();

        let suite = if self.selection.may_leave_files_unread {
            None
        } else {
            Some(suite_facts(self.suite, &selected.findings)?)
        };
        let all_tiers = || tiers::of(self.suite, &selected.findings, Some(tiers::FORMAT));

        let mut report = report::Root {
            report_format: Some(tiers::FORMAT),
            implementation: Some(report::Implementation {
                name: self.adapter.name(),
                version: hello.version.clone(),
                configured: self.adapter.configured_name.is_some().then_some(true),
            }),
            features: non_empty(features),
            left_out: Some(conclusion.left_out.clone()).filter(|counts| !counts.is_empty()),
            suite,
            partial: Some(conclusion.is_partial),
            selection: self.selection.describe(),
            shard: self.selection.shard.map(|shard| report::Shard {
                index: shard.index as u64,
                count: shard.count as u64,
                selected: selected.count as u64,
            }),
            seconds: None,
            summary: conclusion.tally.summary(),
            tiers: selected.has_read_all_files().then(all_tiers),
            problems: Some(conclusion.problems.0.iter().map(problem_line).collect()),
            cases: Vec::new(),
        };
        tiers::fill_in_standings(&mut report, &conclusion.tally);
        Ok(report)
    }
}
