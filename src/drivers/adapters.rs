//! Runs a suite against an adapter.
//!
//! One thread reads files and deals their cases out to the workers, each of which has its own
//! adapter process. The calling thread puts the verdicts back in the suite's order.

mod adapter;
mod session;
mod worker;

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::{SyncSender, sync_channel};

pub use super::selection::{Census, Criterion, Selection, Shard};
pub use adapter::Adapter;
use conformkit_suite::cases::Case;
use conformkit_suite::{Result, Suite, levels};
use worker::{Done, Job, Shared, Worker};

use crate::dialects::Procedures;
use crate::judge::Verdict;
use crate::ledger::baseline::{Baseline, Judged};
use crate::process::is_interrupted;
use crate::report::Tally;
use crate::types::report;
use crate::{ErrorCode, Outcome, Problem, Problems};

/// Files are read this far ahead before anything runs, so that in all but huge suites a broken
/// file is reported first. The rest is read as the run goes, which keeps memory flat.
const CASES_READ_FIRST: usize = 20_000;
const PROBES: usize = 8;
/// The requests that a case with a judge of its own may number.
const REQUESTS_PER_PROCEDURE: usize = 1000;

/// Is told of a run as it goes.
pub trait Observer {
    /// The run starts. The number of selected cases is not known for a huge suite.
    fn begin(&mut self, _cases: Option<usize>) {}

    /// One case is judged. Cases come in the suite's order.
    fn case(&mut self, case: &Case, judged: Judged);
}

/// One run.
pub struct Run<'a> {
    /// The suite.
    pub suite: &'a Suite,
    /// Its cases to run.
    pub selection: &'a Selection,
    /// The implementation.
    pub adapter: &'a Adapter,
    /// How many adapter processes run at once.
    pub workers: usize,
}

/// What a run came to.
pub struct Finished {
    /// The report, without its cases, which the [`Observer`] was given.
    pub report: report::Root,
    /// The counts behind the summary.
    pub tally: Tally,
    /// What fails the run besides its cases.
    pub problems: Problems,
    /// What is worth knowing, and fails nothing.
    pub warnings: Vec<Problem>,
    /// The end of the stderr of an adapter that served many cases, some of which failed.
    pub stderr: String,
    /// What an update did to the baseline.
    pub update: Option<String>,
}

impl Finished {
    /// The exit status: 0 only if every selected case was judged and held.
    pub fn exit_status(&self) -> u8 {
        self.problems.exit_status().max(
            Outcome::ALL
                .iter()
                .any(|outcome| outcome.is_red() && self.tally.total.of(*outcome) > 0)
                .into(),
        )
    }
}

/// Numbers the selected cases and deals them out in turn.
struct Dealer {
    workers: Vec<SyncSender<Vec<Job>>>,
    results: SyncSender<Vec<Done>>,
    block_size: usize,
    dealt_blocks: usize,
    index: usize,
    seq: u64,
}

impl Dealer {
    fn deal(&mut self, cases: impl IntoIterator<Item = Case>) {
        let (mut block, mut skipped) = (Vec::new(), Vec::new());
        for case in cases {
            let requests = if case.table.config.judge.is_some() {
                REQUESTS_PER_PROCEDURE
            } else {
                case.steps.len() * case.runs_per_step()
            };
            let job = Job { index: self.index, seq: self.seq, case };
            (self.index, self.seq) = (self.index + 1, self.seq + requests as u64);
            if job.case.is_skipped {
                skipped.push((job, Verdict::Skipped))
            } else {
                block.push(job)
            }
            if block.len() == self.block_size {
                self.hand_over(std::mem::take(&mut block));
            }
        }
        self.hand_over(block);
        let _ = self.results.send(skipped);
    }

    fn hand_over(&mut self, block: Vec<Job>) {
        if !block.is_empty() {
            // A worker that has gone has stopped the run.
            let _ = self.workers[self.dealt_blocks % self.workers.len()].send(block);
            self.dealt_blocks += 1;
        }
    }
}

impl Run<'_> {
    /// Runs the cases. An error means that none was run.
    pub fn execute(&self, mut baseline: Baseline, observer: &mut dyn Observer) -> Result<Finished> {
        let procedures = Procedures::of(self.suite)?;
        let mut census = Census::new(self.suite, self.selection);
        census.sought = baseline.listed_ids();
        let (mut first, mut files) = (Vec::new(), self.suite.files.iter());
        while first.len() < CASES_READ_FIRST
            && let Some(file) = files.next()
        {
            first.extend(census.take(file, &procedures));
        }
        let is_all_read = files.len() == 0;
        if is_all_read {
            census.conclude()?;
        }
        observer.begin(is_all_read.then_some(first.len()));
        let shared = Shared {
            adapter: self.adapter,
            procedures: &procedures,
            probes: probes(&first),
            has_answered: AtomicBool::new(false),
            unusable: Default::default(),
            problems: Default::default(),
            stderr: Default::default(),
        };
        let mut tally = Tally::default();
        std::thread::scope(|scope| {
            let (results, finished) = sync_channel(64);
            let workers = self.workers.clamp(1, first.len().max(1));
            let block_size = (first.len() / workers / 64).clamp(1, 256);
            let queues = (0..workers).map(|_| {
                // With room for all that was read first, a slow worker holds up no other.
                let (queue, jobs) = sync_channel(first.len() / block_size / workers + 2);
                let worker = (&shared, results.clone());
                scope.spawn(move || Worker::new(worker.0, Some(worker.1)).work(&jobs));
                queue
            });
            let mut dealer = Dealer {
                workers: queues.collect(),
                results,
                block_size,
                dealt_blocks: 0,
                index: 0,
                seq: 1,
            };
            let (census, shared, procedures) = (&mut census, &shared, &procedures);
            scope.spawn(move || {
                dealer.deal(first);
                files
                    .take_while(|_| !shared.is_stopped())
                    .for_each(|file| dealer.deal(census.take(file, procedures)));
            });
            in_order(finished.into_iter().flatten(), |(job, verdict)| {
                let judged = baseline.classify(&job.case.id, verdict);
                tally.add_case(&job.case, &judged);
                observer.case(&job.case, judged);
            });
        });
        self.conclude(&census, shared, tally, baseline)
    }

    fn conclude(
        &self,
        census: &Census<'_>,
        shared: Shared<'_>,
        tally: Tally,
        mut baseline: Baseline,
    ) -> Result<Finished> {
        let mut problems = Problems(Vec::from_iter(shared.unusable.into_inner().flatten()));
        problems.0.extend(is_interrupted().then(|| {
            ErrorCode::Interrupted.because(format!("stopped after {} cases", tally.total.all()))
        }));
        let version = if problems.0.is_empty() { problems.absorb(census.conclude()) } else { None };
        let is_partial = version.is_none();
        let version =
            version.or(self.suite.stated_version().map(str::to_owned)).unwrap_or_default();
        let (hello, is_pinning) = (self.adapter.hello(), baseline.exists());
        let mut update = None;
        if !is_partial {
            problems.0.extend(shared.problems.into_inner().unwrap_or_default());
            if let Some(declared) = &hello.operations {
                problems.0.extend(levels::compare_operations(
                    &self.suite.root,
                    &self.suite.levels,
                    declared,
                ));
            }
            baseline.listed_ids().difference(&census.sought).for_each(|id| baseline.note_case(id));
            update = problems.absorb(baseline.finish()).flatten();
        }
        let unpinned = if is_pinning { 0 } else { tally.total.of(Outcome::Recorded) };
        let mut warnings = Vec::from_iter(self.adapter.log_warning());
        // One shard may get nothing but the skipped cases of a run that judges others.
        let may_be_idle =
            is_partial || self.selection.shard.is_some() && census.has_selected_a_live_case;
        if !may_be_idle && tally.total.of(Outcome::Skipped) + unpinned == tally.total.all() {
            problems.0.push(
                ErrorCode::NothingJudged.because("no selected case was compared with anything"),
            );
        } else if unpinned > 0 {
            warnings.push(ErrorCode::AnswerNotPinned.because(format!("{unpinned} cases have nothing to compare, and there is no baseline to hold their answers to")));
        }
        if let Some(targeted) =
            hello.suite_version.as_ref().filter(|targeted| **targeted != version && !is_partial)
        {
            warnings.push(ErrorCode::OtherSuiteVersion.because(format!(
                "the implementation targets version {targeted}, and the suite is {version}"
            )));
        }
        if !self.suite.levels.is_empty() && hello.operations.is_none() && !is_partial {
            warnings.push(ErrorCode::OperationsMismatch.because("the implementation declares no operations, so they were not compared with the levels"));
        }
        warnings.extend(self.suite.planned_files());
        let report = report::Root {
            report_format: Some(Default::default()),
            implementation: Some(report::Implementation {
                name: self.adapter.name(),
                version: hello.version.clone(),
            }),
            suite: Some(crate::report::suite_facts(self.suite, census, version)?),
            partial: Some(is_partial),
            selection: self.selection.describe(),
            shard: self.selection.shard.map(|shard| report::Shard {
                index: shard.index as u64,
                count: shard.count as u64,
                selected: census.selected as u64,
            }),
            seconds: None,
            summary: tally.summary(),
            tiers: Some(tally.standings(crate::report::tiers_of(self.suite, census), is_partial)),
            problems: Some(problems.0.iter().map(crate::report::problem_line).collect()),
            cases: Vec::new(),
        };
        Ok(Finished {
            report,
            tally,
            problems,
            warnings,
            stderr: shared.stderr.into_inner().unwrap_or_default(),
            update,
        })
    }
}

/// Cases spread evenly over `cases`, and whether those are all of them.
fn probes(cases: &[Case]) -> (Vec<Job>, bool) {
    let live: Vec<&Case> = cases.iter().filter(|case| !case.is_skipped).collect();
    let count = live.len().min(PROBES);
    let spread = (0..count).map(|number| live[number * (live.len() - 1) / (count - 1).max(1)]);
    (
        spread.map(|case| Job { index: 0, seq: 1, case: case.clone() }).collect(),
        live.len() <= PROBES,
    )
}

/// Hands `results` on by their index. After a stop, those behind a gap come last.
fn in_order(results: impl Iterator<Item = Done>, mut take: impl FnMut(Done)) {
    let (mut waiting, mut next) = (VecDeque::<Option<Done>>::new(), 0);
    for done in results {
        let slot = done.0.index - next;
        if slot >= waiting.len() {
            waiting.resize_with(slot + 1, || None);
        }
        waiting[slot] = Some(done);
        while let Some(done) = waiting.pop_front_if(|slot| slot.is_some()).flatten() {
            next += 1;
            take(done);
        }
    }
    waiting.into_iter().flatten().for_each(take);
}
