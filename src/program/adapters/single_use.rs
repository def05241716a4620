//! The interfaces in which a process answers one request: `decoder`, `encoder` and `bare`.
//!
//! The input is all of the process's stdin, and the answer is all of its stdout.

use std::fmt::Display;
use std::process::ExitStatus;
use std::time::Instant;

use conformkit_harness::judge::{Failure, abridged};
use conformkit_suite::config::Interface;
use conformkit_suite::process::{Output, Process};
use conformkit_suite::{Fields, odd};

use super::adapter::Adapter;
use super::failures::{check_limits, crashed, protocol_broken, timed_out};
use super::session::hello_at_end;
use crate::exact::FromValue;
use crate::{Answer, Bytes, ErrorCode, Hello, Reply, Value};

/// The only exit status that rejects an input. Runtimes use others for a panic or a missing script.
const REJECTION_STATUS: i32 = 1;

/// Puts `input` to `process`, which must be a new process of `adapter`.
pub(super) fn ask(
    adapter: &Adapter,
    process: &mut Process,
    input: &Fields,
) -> Result<Reply, Failure> {
    process.send(stdin_for(adapter.interface, input));
    process.close_input();

    let deadline = Instant::now() + adapter.timeout;
    let mut stdout = Vec::new();
    loop {
        match process.read() {
            Output::Bytes(bytes) => stdout.extend(bytes),
            Output::Quiet => {}
            Output::Ended => break,
        }
        check_limits(stdout.len(), deadline, adapter.timeout)?;
    }

    let status = process.status_by(deadline).ok_or_else(|| timed_out(adapter.timeout))?;
    if !status.success() {
        return rejection_or_crash(adapter, process, status, &stdout);
    }
    Ok(Answer::Output(parse_output(adapter.interface, stdout)?).into())
}

/// A decoder gets the fixture's own bytes, and an encoder the JSON in the fixture's sidecar. In
/// every other case, the process gets the input as a line of JSON.
fn stdin_for(interface: Interface, input: &Fields) -> Vec<u8> {
    if interface == Interface::Decoder
        && let Some(base64) = input.field("base64")
        && let Ok(bytes) = Bytes::from_value(base64)
    {
        bytes.0
    } else if interface == Interface::Encoder
        && let Some(sidecar) = input.field("sidecar")
    {
        format!("{}\n", odd::as_written(&sidecar.to_string())).into_bytes()
    } else {
        format!("{input}\n").into_bytes()
    }
}

/// Tells what it means that `process` exited with a `status` other than success.
fn rejection_or_crash(
    adapter: &Adapter,
    process: &mut Process,
    status: ExitStatus,
    stdout: &[u8],
) -> Result<Reply, Failure> {
    // An adapter for JSON lines dies of input that is no request, and that is no rejection.
    if ends_with_hello(stdout) {
        let message = "the adapter speaks JSON lines, and this suite has another interface; pass --persistent";
        return Err(Failure::new(ErrorCode::UnusableAdapter, message));
    }

    let may_reject = adapter.interface != Interface::Bare;
    if may_reject && status.code() == Some(REJECTION_STATUS) {
        // Stderr can hold paths of the machine, so it gets into a report only if it is compared.
        let is_compared = adapter.messages.is_some();
        let message = if is_compared { process.stderr() } else { status.to_string() };
        return Ok(Reply::rejected(message));
    }

    let mut failure = crashed(Some(status));
    if may_reject {
        failure.message += &format!("; it rejects with status {REJECTION_STATUS} and no other");
    }
    Err(failure)
}

/// Whether `stdout` ends with a well-formed hello that has no unknown members.
fn ends_with_hello(stdout: &[u8]) -> bool {
    let Some(value) = hello_at_end(stdout) else { return false };
    Hello::from_value(&value).is_ok_and(|hello| hello.extra.is_empty())
}

/// An encoder prints text. The other interfaces print one JSON value.
fn parse_output(interface: Interface, stdout: Vec<u8>) -> Result<Value, Failure> {
    if interface == Interface::Encoder {
        let text = String::from_utf8(stdout)
            .map_err(|_| Failure::new(ErrorCode::WrongAnswer, "the output is not UTF-8"))?;
        return Ok(text.into());
    }

    let garbled = |reason: &dyn Display| {
        let shown = abridged(&String::from_utf8_lossy(&stdout));
        protocol_broken(format!(
            "stdout is not one JSON value ({reason}); a log line may be in it: {shown:?}"
        ))
    };
    let text = str::from_utf8(&stdout).map_err(|error| garbled(&error))?;
    odd::parse_reply(text, |json| json.to_value()).map_err(|error| garbled(&error))
}
