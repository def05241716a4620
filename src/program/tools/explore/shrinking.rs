//! Shrinks the inputs of several disagreements at once, so that the adapters are asked in batches.

use conformkit_schemas::samples::{Candidate, Shrinker};
use conformkit_suite::Problem;

use super::implementations::{Answered, Implementations, Trial};
use super::input_space::InputSpace;
use super::time_budget::TimeBudget;

/// How many simpler inputs are asked together, at first. Those after the first success are wasted,
/// so the number starts low. It doubles for as long as none succeeds.
const MIN_BATCH_SIZE: usize = 2;
const MAX_BATCH_SIZE: usize = 32;
/// The shrinking of one input ends after this many candidates.
const MAX_ASKED: usize = 3000;
/// It also ends after this many hangs, as each costs two time-outs.
const MAX_HANGS: usize = 4;

/// For each of `originals`, finds the simplest input that has the same disagreement. If the time
/// runs out, the simplest so far are returned.
pub(super) fn shrink_all(
    implementations: &mut Implementations<'_>,
    spaces: &[InputSpace],
    originals: Vec<Answered>,
    budget: &TimeBudget,
) -> Result<Vec<Answered>, Problem> {
    let mut jobs: Vec<ShrinkJob> = originals.into_iter().map(ShrinkJob::new).collect();
    loop {
        let max_per_job = budget.max_in_flight(implementations).div_ceil(jobs.len().max(1));

        // A job sends again as soon as it has its answers. So while one job is waited for, the
        // adapters have the candidates of the other jobs to work on.
        for job in &mut jobs {
            job.receive_answers(implementations)?;
            if budget.has_time_left() {
                job.send_candidates(implementations, spaces, max_per_job);
            }
        }
        if implementations.unanswered() == 0 {
            return Ok(jobs.into_iter().map(|job| job.best).collect());
        }
    }
}

/// The shrinking of one input.
struct ShrinkJob {
    /// The simplest input so far that shows the disagreement.
    best: Answered,
    shrinker: Shrinker,
    /// The candidates that have been sent, and are not yet answered.
    in_flight: Vec<Candidate>,
    batch_size: usize,
    asked: usize,
    hangs: usize,
}

impl ShrinkJob {
    fn new(best: Answered) -> Self {
        Self {
            shrinker: Shrinker::new(best.trial.input.clone()),
            best,
            in_flight: Vec::new(),
            batch_size: MIN_BATCH_SIZE,
            asked: 0,
            hangs: 0,
        }
    }

    /// Sends the next candidates, at most `limit` of them. A job that is done sends none.
    fn send_candidates(
        &mut self,
        implementations: &mut Implementations<'_>,
        spaces: &[InputSpace],
        limit: usize,
    ) {
        if self.asked >= MAX_ASKED || self.hangs >= MAX_HANGS {
            return;
        }
        let count = if self.best.has_hang() { 1 } else { self.batch_size.min(limit) };
        self.batch_size = (2 * self.batch_size).min(MAX_BATCH_SIZE);

        let Trial { kind, seed, .. } = self.best.trial;
        self.in_flight = self.shrinker.candidates(count, &|input| spaces[kind].allows(seed, input));
        let trial = |candidate: &Candidate| Trial { kind, seed, input: candidate.value.clone() };
        implementations.send(self.in_flight.iter().map(trial).collect());
    }

    /// Waits for the candidates in flight, and keeps the first that has the same disagreement.
    fn receive_answers(
        &mut self,
        implementations: &mut Implementations<'_>,
    ) -> Result<(), Problem> {
        let mut first_success = None;
        for candidate in std::mem::take(&mut self.in_flight) {
            let Some(answered) = implementations.receive()? else { break };
            self.asked += 1;
            if answered.has_hang() {
                self.hangs += 1;
            }
            if first_success.is_none() && answered.disagreement == self.best.disagreement {
                first_success = Some((candidate, answered));
            }
        }

        if let Some((candidate, answered)) = first_success {
            self.shrinker.keep(candidate);
            self.best = answered;
            self.batch_size = MIN_BATCH_SIZE;
        }
        Ok(())
    }
}
