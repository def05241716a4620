//! What the workers of one adapter find out together, above all whether the adapter works at all.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use conformkit_harness::judge::Failure;
use conformkit_suite::cases::Case;
use conformkit_suite::config::Interface;
use conformkit_suite::counted;
use conformkit_suite::process::is_interrupted;

use super::adapter::Adapter;
use super::job::{Job, Purpose};
use super::worker::Worker;
use crate::{ErrorCode, Problem};

/// An adapter is given up on when it answers none of this many cases.
const MAX_PROBES: usize = 8;

/// The state that all workers of a run or a pool share.
pub(super) struct SharedState<'a> {
    pub adapter: &'a Adapter,
    pub purpose: Purpose,
    /// Whether each request has to wait for the reply before it, so that none can be sent ahead.
    pub takes_turns: bool,
    /// Whether the adapter has been seen to hold back its replies until its stdin ends.
    pub never_flushes: AtomicBool,
    /// Whether any process of the adapter has answered any request.
    pub has_answered: AtomicBool,
    /// Cases from all over the selection, to try on an adapter that has answered nothing.
    probes: Vec<Job>,
    /// Whether the selection has no cases besides the probes.
    is_every_case_a_probe: bool,
    /// Is set after the first fault: to the reason if the adapter is unusable, and else to `None`.
    unusable: OnceLock<Option<Problem>>,
}

/// Picks up to [`MAX_PROBES`] of `cases` at even distances, from the first to the last.
fn pick_probes(cases: &[&Case]) -> Vec<Job> {
    let count = cases.len().min(MAX_PROBES);
    let gaps = count.saturating_sub(1).max(1);
    let picked = (0..count).map(|number| cases[number * (cases.len() - 1) / gaps]);
    picked.map(|case| Job::new(0, 1, case.clone())).collect()
}

impl<'a> SharedState<'a> {
    /// The probes are picked from `cases`.
    pub(super) fn new(adapter: &'a Adapter, purpose: Purpose, cases: &[Case]) -> Self {
        let unskipped: Vec<&Case> = cases.iter().filter(|case| !case.is_skipped).collect();
        Self {
            adapter,
            purpose,
            takes_turns: adapter.interface != Interface::Lines
                || purpose == Purpose::Verdicts { has_judge: true },
            never_flushes: AtomicBool::new(false),
            has_answered: AtomicBool::new(false),
            probes: pick_probes(&unskipped),
            is_every_case_a_probe: unskipped.len() <= MAX_PROBES,
            unusable: OnceLock::new(),
        }
    }

    /// Whether the workers are to stop, after an interrupt or because the adapter is unusable.
    pub(super) fn is_stopped(&self) -> bool {
        is_interrupted() || self.why_unusable().is_some()
    }

    /// The reason, if the adapter has been found not to work at all.
    pub(super) fn why_unusable(&self) -> Option<&Problem> {
        self.unusable.get()?.as_ref()
    }

    /// Decides, after the first crash or hang, whether it is worth going on with the adapter.
    /// Other workers that get here meanwhile wait for the decision.
    pub(super) fn check_usable(&self, failure: &Failure) {
        self.unusable.get_or_init(|| {
            let reason = self.reason_to_give_up(failure)?;
            let stderr: String =
                failure.stderr.lines().map(|line| format!("\nstderr | {line}")).collect();
            Some(ErrorCode::UnusableAdapter.because(format!("{reason}{stderr}")))
        });
    }

    /// An adapter that has never answered is tried on the probes before it is given up on, as the
    /// first cases of the suite could be just the ones that it dies on.
    fn reason_to_give_up(&self, failure: &Failure) -> Option<String> {
        if self.has_answered.load(Ordering::Relaxed) {
            return None;
        }
        if failure.code == ErrorCode::UnusableAdapter {
            return Some(failure.message.clone());
        }
        // Probes would clutter a trace. And with so few cases, they would only repeat each hang.
        let is_crash = failure.code == ErrorCode::AdapterCrashed;
        if self.adapter.is_traced() || (self.is_every_case_a_probe && !is_crash) {
            return None;
        }

        self.run_probes();
        if self.has_answered.load(Ordering::Relaxed) || is_interrupted() {
            return None;
        }
        // If there is only one case, a crash on that case says little about the adapter.
        if self.probes.len() == 1 && self.survives_empty_input() {
            return None;
        }

        Some(format!(
            "the adapter answered nothing, tried on {}: [{}] {}",
            counted(self.probes.len(), "case"),
            failure.code,
            failure.message
        ))
    }

    /// Runs all probes at once, each in a process of its own. Any reply sets `has_answered`.
    fn run_probes(&self) {
        std::thread::scope(|scope| {
            for job in &self.probes {
                scope.spawn(|| Worker::probe(self, job.clone()));
            }
        });
    }

    /// Whether the adapter starts, and does not fail when it is given no request at all.
    fn survives_empty_input(&self) -> bool {
        let Ok(mut process) = self.adapter.spawn() else { return false };
        process.close_input();
        let status = process.status_by(Instant::now() + self.adapter.timeout);
        status.is_none_or(|status| status.success())
    }
}
