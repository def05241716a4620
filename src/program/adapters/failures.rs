//! The ways in which an adapter process can fail to answer, with the message for each.

use std::process::ExitStatus;
use std::time::{Duration, Instant};

use conformkit_harness::judge::{Failure, abridged};
use conformkit_suite::limits::MAX_REPLY_BYTES;
use conformkit_suite::process::is_interrupted;

use crate::ErrorCode;

/// How much of the stack trace of a caught crash is shown.
const MAX_TRACE_LINES: usize = 40;

pub(super) fn protocol_broken(message: impl Into<String>) -> Failure {
    Failure::new(ErrorCode::ProtocolBroken, message)
}

pub(super) fn timed_out(timeout: Duration) -> Failure {
    let message = format!(
        "no answer within {} s: the implementation hangs, or the adapter is not flushing its output",
        timeout.as_secs_f64()
    );
    Failure::new(ErrorCode::TimedOut, message)
}

pub(super) fn did_not_exit() -> Failure {
    let message = "the adapter answered, and then did not exit at the end of its input";
    Failure::new(ErrorCode::TimedOut, message)
}

/// The failure of a process whose output ended. It has no `status` if it is still running.
pub(super) fn crashed(status: Option<ExitStatus>) -> Failure {
    let message = match status {
        Some(status) => format!("the adapter ended ({status})"),
        None => "the adapter closed its stdout".to_owned(),
    };
    Failure::new(ErrorCode::AdapterCrashed, message)
}

/// The failure for a crash that the adapter caught, and sent a `description` of.
///
/// The lines after the first are a stack trace, whose paths differ between machines. They are
/// treated as stderr, which is shown and is kept out of reports.
pub(super) fn caught_crash(description: &str) -> Failure {
    let description = description.trim();
    let (headline, trace) = description.split_once('\n').unwrap_or((description, ""));

    let message = format!("the implementation crashed: {}", abridged(headline));
    let trace: Vec<String> = trace.lines().take(MAX_TRACE_LINES).map(abridged).collect();
    Failure { stderr: trace.join("\n"), ..Failure::new(ErrorCode::AdapterCrashed, message) }
}

/// Fails if an answer is not to be waited for any longer: the run was interrupted, too many bytes
/// have been received, or the `deadline` has passed. `timeout` is only for the message.
pub(super) fn check_limits(
    received_bytes: usize,
    deadline: Instant,
    timeout: Duration,
) -> Result<(), Failure> {
    if is_interrupted() {
        Err(Failure::new(ErrorCode::Interrupted, "the run was stopped"))
    } else if received_bytes > MAX_REPLY_BYTES {
        let mebibytes = MAX_REPLY_BYTES >> 20;
        let message = format!("the output for one request is past the limit of {mebibytes} MiB");
        Err(Failure::new(ErrorCode::ReplyTooLarge, message))
    } else if Instant::now() > deadline {
        Err(timed_out(timeout))
    } else {
        Ok(())
    }
}
