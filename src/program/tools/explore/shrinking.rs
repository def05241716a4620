//! Shrinks several disagreements at once, so that the adapters are asked in batches.

use std::ops::RangeInclusive;

use conformkit_schemas::samples::{Candidate, Shrinker};
use conformkit_suite::Problem;

use super::clock::Clock;
use super::panel::{Answered, Panel, Trial};
use super::space::Space;

/// How many simpler inputs are asked at once, for each disagreement. Those after the first that still
/// shows it are wasted, so the number starts low, and doubles while none does.
const AT_ONCE: RangeInclusive<usize> = 2..=32;
const MAX_ASKED: usize = 3000;
/// Each input that hangs costs two time-outs.
const MAX_HANGS: usize = 4;

struct Work {
    best: Answered,
    shrinker: Shrinker,
    /// What has been sent, and is not yet answered.
    offered: Vec<Candidate>,
    at_once: usize,
    asked: usize,
    hangs: usize,
}

fn has_hang(answered: &Answered) -> bool {
    answered.split.as_ref().is_some_and(|split| split.has_hang())
}

impl Work {
    fn new(best: Answered) -> Self {
        let shrinker = Shrinker::new(best.trial.input.clone());
        Self { shrinker, best, offered: Vec::new(), at_once: *AT_ONCE.start(), asked: 0, hangs: 0 }
    }

    /// Sends its next candidates, and no more than `most`, unless it is done.
    fn offer(&mut self, panel: &mut Panel<'_>, spaces: &[Space], most: usize) {
        if self.asked >= MAX_ASKED || self.hangs >= MAX_HANGS {
            return;
        }
        let Trial { space, seed, .. } = self.best.trial;
        let count = if has_hang(&self.best) { 1 } else { self.at_once.min(most) };
        self.at_once = (2 * self.at_once).min(*AT_ONCE.end());
        self.offered = self.shrinker.candidates(count, &|input| spaces[space].allows(seed, input));
        panel.send(
            self.offered.iter().map(|it| Trial { space, seed, input: it.value.clone() }).collect(),
        );
    }

    /// Waits for the answers to those, and keeps the first candidate that still shows the split.
    fn take_answers(&mut self, panel: &mut Panel<'_>) -> Result<(), Problem> {
        let mut kept = None;
        for candidate in std::mem::take(&mut self.offered) {
            let Some(answered) = panel.receive()? else { break };
            self.asked += 1;
            self.hangs += usize::from(has_hang(&answered));
            if kept.is_none() && answered.split == self.best.split {
                kept = Some((candidate, answered));
            }
        }
        if let Some((candidate, answered)) = kept {
            self.shrinker.keep(candidate);
            (self.best, self.at_once) = (answered, *AT_ONCE.start());
        }
        Ok(())
    }
}

/// For each of `found`, the simplest input with the same split, or the simplest when the time is up.
pub(super) fn shrink_all(
    panel: &mut Panel<'_>,
    spaces: &[Space],
    found: Vec<Answered>,
    clock: &Clock,
) -> Result<Vec<Answered>, Problem> {
    let mut all = Vec::from_iter(found.into_iter().map(Work::new));
    loop {
        let share = clock.allowance(panel).div_ceil(all.len().max(1));
        // Each sends more as soon as it has its answers, so the adapters have those of the others to work on.
        for work in &mut all {
            work.take_answers(panel)?;
            if clock.has_time(1.0) {
                work.offer(panel, spaces, share);
            }
        }
        if panel.unanswered() == 0 {
            return Ok(all.into_iter().map(|work| work.best).collect());
        }
    }
}
