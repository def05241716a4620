//! How many inputs may wait for their answers while more are generated.
//!
//! A backlog keeps the other adapters busy while one of them is slow on some input. Its limit
//! depends only on the answers so far, and never on timing, so a random seed always gives the same
//! inputs.

use super::implementations::Answered;
use crate::Value;

/// How many inputs are sent together.
pub(super) const BATCH_SIZE: usize = 250;
/// The generator cannot learn from an input that is still unanswered. So the backlog stays this
/// many times smaller than the number of answers.
const ANSWERS_PER_WAITING_INPUT: usize = 6;
/// A longer backlog would keep no adapter busier.
const MAX_INPUTS: usize = 8000;
/// The limit on waiting inputs and their answers, as JSON. In memory they take several times as much.
const MAX_BYTES: usize = 8 << 20;
/// Only one trial in this many is measured, as measuring all would cost more than a backlog gains.
const MEASURE_EVERY: usize = 25;

/// Derives the limit from the number and the size of the trials that have been answered.
#[derive(Default)]
pub(super) struct BacklogLimit {
    answered: usize,
    /// The estimated size of all those trials with their answers.
    total_bytes: usize,
}

impl BacklogLimit {
    pub(super) fn record(&mut self, answered: &Answered) {
        if self.answered.is_multiple_of(MEASURE_EVERY) {
            self.total_bytes += size_as_json(answered) * MEASURE_EVERY;
        }
        self.answered += 1;
    }

    /// How many inputs may be unanswered while the next batch is generated.
    pub(super) fn max_inputs(&self) -> usize {
        let bytes_per_trial = 1 + self.total_bytes / self.answered.max(1);
        let limit_by_memory = MAX_BYTES / bytes_per_trial;
        let limit_by_learning = self.answered / ANSWERS_PER_WAITING_INPUT;
        limit_by_learning.min(limit_by_memory).clamp(BATCH_SIZE, MAX_INPUTS)
    }
}

fn size_as_json(answered: &Answered) -> usize {
    let mut bytes = answered.trial.input.to_string().len();
    for reply in answered.outcomes.iter().flatten() {
        bytes += Value::Object(reply.clone().into_members()).to_string().len();
    }
    bytes
}
