//! What the workers of one adapter know together, such as whether it can be used at all.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use conformkit_suite::cases::Case;
use conformkit_suite::config::Interface;
use conformkit_suite::counted;

use super::adapter::Adapter;
use super::backlog::Job;
use super::worker::Worker;
use crate::{ErrorCode, Problem};
use conformkit_harness::judge::Failure;

const PROBES: usize = 8;

/// What the jobs are for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// A verdict each. If some kind `has_judge`, what is sent can depend on what was answered.
    Verdicts { has_judge: bool },
    /// Their replies. More jobs may then come only once these are answered.
    Replies,
}

/// What all workers of a run share.
pub(super) struct Shared<'a> {
    pub adapter: &'a Adapter,
    /// Whether what is sent can depend on what was answered, so that nothing can be sent ahead.
    pub takes_turns: bool,
    pub purpose: Purpose,
    /// Whether the adapter gives up its replies only when its stdin ends.
    pub never_flushes: AtomicBool,
    /// Cases from all over the selection, to try on an adapter that has answered none.
    probes: Vec<Job>,
    /// Whether the selection has no other cases.
    probes_are_all: bool,
    pub has_answered: AtomicBool,
    /// Set once it is known whether the adapter can be used at all.
    pub unusable: OnceLock<Option<Problem>>,
}

impl<'a> Shared<'a> {
    pub(super) fn new(adapter: &'a Adapter, purpose: Purpose, cases: &[Case]) -> Self {
        let live: Vec<&Case> = cases.iter().filter(|case| !case.is_skipped).collect();
        let count = live.len().min(PROBES);
        let spread = (0..count).map(|number| live[number * (live.len() - 1) / (count - 1).max(1)]);
        Self {
            adapter,
            takes_turns: adapter.interface != Interface::Lines
                || purpose == Purpose::Verdicts { has_judge: true },
            purpose,
            never_flushes: AtomicBool::new(false),
            probes: spread.map(|case| Job::new(0, 1, case.clone())).collect(),
            probes_are_all: live.len() <= PROBES,
            has_answered: AtomicBool::new(false),
            unusable: OnceLock::new(),
        }
    }

    pub(super) fn is_stopped(&self) -> bool {
        conformkit_suite::process::is_interrupted()
            || self.unusable.get().is_some_and(Option::is_some)
    }

    /// Called after a fault. An adapter that has never answered is tried on the probes, all at
    /// once: the first cases alone could be just the ones that it dies on.
    pub(super) fn doubt(&self, failure: &Failure) {
        let refuse = |reason: String| {
            let stderr: String =
                failure.stderr.lines().map(|line| format!("\nstderr | {line}")).collect();
            Some(ErrorCode::UnusableAdapter.because(format!("{reason}{stderr}")))
        };
        self.unusable.get_or_init(|| {
            if self.has_answered.load(Ordering::Relaxed) {
                return None;
            } else if failure.code == ErrorCode::UnusableAdapter {
                return refuse(failure.message.clone());
            }
            let probes = &self.probes;
            if self.adapter.is_traced()
                || self.probes_are_all && failure.code != ErrorCode::AdapterCrashed
            {
                return None;
            }
            std::thread::scope(|scope| {
                for job in probes {
                    scope.spawn(|| Worker::new(self, None).alone(job.clone()));
                }
            });
            let starts = || {
                let Ok(mut process) = self.adapter.spawn() else { return false };
                process.close_input();
                process
                    .status_by(Instant::now() + self.adapter.timeout)
                    .is_none_or(|status| status.success())
            };
            if self.has_answered.load(Ordering::Relaxed)
                || conformkit_suite::process::is_interrupted()
                || probes.len() == 1 && starts()
            {
                return None;
            }
            refuse(format!(
                "the adapter answered nothing, tried on {}: [{}] {}",
                counted(probes.len(), "case"),
                failure.code,
                failure.message
            ))
        });
    }
}
