//! The time that a search may take, when `--time` limits it.

use std::time::{Duration, Instant};

use super::implementations::Implementations;

/// Generating inputs stops after this share of the time, to leave the rest for shrinking.
const GENERATING_SHARE: f64 = 0.8;
/// Inputs that have been sent are waited for even when the time is up. So the work in flight is
/// kept to this share of the time.
const IN_FLIGHT_SHARE: f64 = 0.04;

/// A running clock with an optional limit. Without a limit, there is always time left.
pub(super) struct TimeBudget {
    started: Instant,
    limit: Option<Duration>,
}

impl TimeBudget {
    pub(super) fn start(limit: Option<Duration>) -> Self {
        Self { started: Instant::now(), limit }
    }

    pub(super) fn has_time_left(&self) -> bool {
        self.has_used_less_than(1.0)
    }

    pub(super) fn has_time_to_generate(&self) -> bool {
        self.has_used_less_than(GENERATING_SHARE)
    }

    fn has_used_less_than(&self, share: f64) -> bool {
        self.limit.is_none_or(|limit| self.started.elapsed() < limit.mul_f64(share))
    }

    /// How many trials `implementations` may have unanswered without overrunning the limit by much.
    pub(super) fn max_in_flight(&self, implementations: &Implementations<'_>) -> usize {
        match self.limit {
            Some(limit) => implementations.capacity_in(limit.mul_f64(IN_FLIGHT_SHARE)),
            None => usize::MAX,
        }
    }
}
