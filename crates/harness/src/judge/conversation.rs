//! Conducting a case: putting its requests to an implementation, and judging the replies.

use conformkit_suite::Fields;
use conformkit_suite::cases::Case;

use super::{Failure, Verdict, judge, judge_cut_short};
use crate::{Hello, Problem, Reply, Value};

/// The implementation under test, in this process or behind an adapter.
pub trait Conversation {
    /// Sends one input, and waits for the reply. A failure is a crash, a time-out or a broken protocol.
    fn ask(&mut self, input: &Fields) -> Result<Reply, Failure>;

    /// What the implementation has said about itself so far.
    fn hello(&self) -> &Hello;
}

/// A way to conduct and judge cases. Most kinds use [`ByChecks`]. A kind with a `judge` has a
/// procedure in `dialects`.
pub trait Procedure: Sync {
    /// Returns a function that says whether two outputs for one input mean the same, for comparing
    /// implementations with each other. Returns `None` if only a case's expectation could tell.
    fn output_agreement(&self) -> Option<fn(&Value, &Value) -> bool> {
        None
    }

    /// Fails if `case` could never be judged, which is the suite's fault.
    fn validate(&self, _case: &Case) -> Result<(), Problem> {
        Ok(())
    }

    /// Sends the requests of `case` to `implementation`, and judges the replies.
    fn conduct(
        &self,
        case: &Case,
        implementation: &mut dyn Conversation,
    ) -> Result<Verdict, Failure>;
}

/// The procedure of a kind with no `judge`: every run is sent, and the checks decide.
pub struct ByChecks;

impl Procedure for ByChecks {
    fn conduct(
        &self,
        case: &Case,
        implementation: &mut dyn Conversation,
    ) -> Result<Verdict, Failure> {
        let mut replies = Vec::new();
        for run in case.runs() {
            match implementation.ask(&run.input) {
                Ok(reply) => replies.push(reply),
                Err(crash) => {
                    return Err(judge_cut_short(case, &replies, crash, implementation.hello()));
                }
            }
        }
        Ok(judge(case, &replies, implementation.hello()))
    }
}
