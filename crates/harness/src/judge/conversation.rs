//! Conducting one case: what is asked, and in which order.

use conformkit_suite::Fields;
use conformkit_suite::cases::Case;

use super::{Failure, Verdict, judge, judge_cut_short};
use crate::{Hello, Problem, Reply};

/// The implementation under test, in this process or behind an adapter.
pub trait Conversation {
    /// Puts one input to it. A failure is a crash, a time-out or a broken protocol.
    fn ask(&mut self, input: &Fields) -> Result<Reply, Failure>;

    /// What it has said about itself so far.
    fn hello(&self) -> &Hello;
}

/// A way to conduct and judge cases.
pub trait Procedure: Sync {
    /// Says whether two outputs for one input are the same to it, if it can tell without an expected one.
    fn output_agreement(&self) -> Option<fn(&crate::Value, &crate::Value) -> bool> {
        None
    }

    /// Says why `case` could never be judged, which is the suite's fault.
    fn validate(&self, _case: &Case) -> Result<(), Problem> {
        Ok(())
    }

    /// Asks what the case needs, and judges the answers.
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
