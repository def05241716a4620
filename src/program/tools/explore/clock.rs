//! The time that a search may take, if that is limited.

use std::time::{Duration, Instant};

use super::panel::Panel;

/// What has been sent is waited for also once the time is up, so it may take only this share of it.
const IN_FLIGHT: f64 = 0.04;

pub(super) struct Clock {
    started: Instant,
    time: Option<Duration>,
}

impl Clock {
    pub(super) fn start(time: Option<Duration>) -> Self {
        Self { started: Instant::now(), time }
    }

    /// Whether less than this `share` of the time is used up.
    pub(super) fn has_time(&self, share: f64) -> bool {
        self.time.is_none_or(|time| self.started.elapsed() < time.mul_f64(share))
    }

    /// How many trials `panel` may have unanswered, as far as the time goes.
    pub(super) fn allowance(&self, panel: &Panel<'_>) -> usize {
        self.time.map_or(usize::MAX, |time| panel.capacity_in(time.mul_f64(IN_FLIGHT)))
    }
}
