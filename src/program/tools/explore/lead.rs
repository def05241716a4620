//! How far the making of inputs may run ahead of their answers. While one adapter is slow on some input,
//! the others need work.

use super::panel::Answered;
use crate::Value;

/// The inputs that are sent together.
pub(super) const BATCH: usize = 250;
/// Inputs that are sent ahead have not learnt from the answers before them, so they are few beside those.
const ONE_IN: usize = 6;
/// More would keep no adapter busier.
const MAX_INPUTS: usize = 8000;
/// Of the inputs and their answers, as JSON. In memory they take several times as much.
const MAX_BYTES: usize = 8 << 20;
/// To weigh each would cost more than the lead gains.
const WEIGHED_ONE_IN: usize = 25;

/// What has been answered so far.
#[derive(Default)]
pub(super) struct Lead {
    answered: usize,
    /// An estimate, from a sample.
    bytes: usize,
}

impl Lead {
    pub(super) fn add(&mut self, Answered { trial, outcomes, .. }: &Answered) {
        if self.answered.is_multiple_of(WEIGHED_ONE_IN) {
            let replies =
                outcomes.iter().flatten().map(|it| Value::Object(it.clone().into_members()));
            let bytes = trial.input.to_string().len()
                + replies.map(|it| it.to_string().len()).sum::<usize>();
            self.bytes += bytes * WEIGHED_ONE_IN;
        }
        self.answered += 1;
    }

    /// How many inputs may be unanswered while the next are made.
    pub(super) fn inputs(&self) -> usize {
        let room = MAX_BYTES / (1 + self.bytes / self.answered.max(1));
        (self.answered / ONE_IN).min(room).clamp(BATCH, MAX_INPUTS)
    }
}
