//! The interfaces in which a process answers one request: `decoder`, `encoder` and `bare`.

use std::time::Instant;

use conformkit_suite::config::Interface;
use conformkit_suite::{Fields, odd};

use super::adapter::{Adapter, crashed, keep_waiting, timed_out};
use super::session::hello_at_end;
use crate::exact::FromValue;
use crate::{Answer, Bytes, ErrorCode, Hello, Reply};
use conformkit_harness::judge::{Failure, abridged};
use conformkit_suite::process::{Output, Process};

/// The one status by which a decoder rejects. Runtimes use others for a panic or a missing script.
const REJECTION: i32 = 1;

fn stdin_for(interface: Interface, input: &Fields) -> Vec<u8> {
    let particular = match interface {
        Interface::Decoder => {
            input.field("base64").and_then(|text| Some(Bytes::from_value(text).ok()?.0))
        }
        Interface::Encoder => input
            .field("sidecar")
            .map(|it| format!("{}\n", odd::as_written(&it.to_string())).into_bytes()),
        Interface::Bare | Interface::Lines => None,
    };
    particular.unwrap_or_else(|| format!("{input}\n").into_bytes())
}

/// Whether `printed` ends with a hello. Such an adapter dies of its input, and that is no rejection.
fn is_greeting(printed: &[u8]) -> bool {
    hello_at_end(printed)
        .is_some_and(|it| Hello::from_value(&it).is_ok_and(|it| it.extra.is_empty()))
}

/// Puts `input` to `process`, which is a new one of `adapter`.
pub(super) fn ask(
    adapter: &Adapter,
    process: &mut Process,
    input: &Fields,
) -> Result<Reply, Failure> {
    process.send(stdin_for(adapter.interface, input));
    process.close_input();
    let (deadline, mut printed) = (Instant::now() + adapter.timeout, Vec::new());
    loop {
        match process.read() {
            Output::Bytes(bytes) => printed.extend(bytes),
            Output::Quiet => {}
            Output::Ended => break,
        }
        keep_waiting(printed.len(), deadline, adapter.timeout)?;
    }
    let status = process.status_by(deadline).ok_or_else(|| timed_out(adapter.timeout))?;
    let may_reject = adapter.interface != Interface::Bare;
    if !status.success() && is_greeting(&printed) {
        let message = "the adapter speaks JSON lines, and this suite has another interface; pass --persistent";
        return Err(Failure::new(ErrorCode::UnusableAdapter, message));
    } else if may_reject && status.code() == Some(REJECTION) {
        // Stderr can hold paths of the machine, so it gets into a report only if it is compared.
        let is_compared = adapter.messages.is_some();
        return Ok(Reply::rejected(if is_compared {
            process.stderr()
        } else {
            status.to_string()
        }));
    } else if !status.success() {
        let mut failure = crashed(Some(status));
        if may_reject {
            failure.message += &format!("; it rejects with status {REJECTION} and no other");
        }
        return Err(failure);
    }
    if adapter.interface == Interface::Encoder {
        let text = String::from_utf8(printed)
            .map_err(|_| Failure::new(ErrorCode::WrongAnswer, "the output is not UTF-8"))?;
        return Ok(Answer::Output(text.into()).into());
    }
    let garbled = |reason: &dyn std::fmt::Display| {
        let shown = abridged(&String::from_utf8_lossy(&printed));
        let message =
            format!("stdout is not one JSON value ({reason}); a log line may be in it: {shown:?}");
        Failure::new(ErrorCode::ProtocolBroken, message)
    };
    let text = str::from_utf8(&printed).map_err(|error| garbled(&error))?;
    let output = odd::parse_reply(text, |json| json.to_value()).map_err(|error| garbled(&error))?;
    Ok(Answer::Output(output).into())
}
