//! The interfaces in which a process answers one request: `decoder` and `bare`.

use std::time::Instant;

use conformkit_suite::config::Interface;
use conformkit_suite::{Fields, surrogates};

use super::adapter::{Adapter, crashed, keep_waiting, timed_out};
use crate::exact::FromValue;
use crate::judge::{Failure, abridged};
use crate::process::{Output, Process};
use crate::{Answer, Bytes, ErrorCode, Reply};

/// The one status by which a decoder rejects. Runtimes use others for a panic or a missing script.
const REJECTION: i32 = 1;

/// Puts `input` to `process`, which is a new one of `adapter`.
pub(super) fn ask(
    adapter: &Adapter,
    process: &mut Process,
    input: &Fields,
) -> Result<Reply, Failure> {
    let is_decoder = adapter.interface == Interface::Decoder;
    let file = input.field("base64").filter(|_| is_decoder);
    process.send(match file.and_then(|text| Bytes::from_value(text.clone()).ok()) {
        Some(bytes) => bytes.0,
        None => format!("{input}\n").into_bytes(),
    });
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
    if is_decoder && status.code() == Some(REJECTION) {
        return Ok(Reply::rejected(status));
    } else if !status.success() {
        let mut failure = crashed(Some(status));
        if is_decoder {
            failure.message += &format!("; a decoder rejects with status {REJECTION} and no other");
        }
        return Err(failure);
    }
    let garbled = |reason: &dyn std::fmt::Display| {
        let shown = abridged(&String::from_utf8_lossy(&printed));
        let message =
            format!("stdout is not one JSON value ({reason}); a log line may be in it: {shown:?}");
        Failure::new(ErrorCode::ProtocolBroken, message)
    };
    let text = str::from_utf8(&printed).map_err(|error| garbled(&error))?;
    let output = surrogates::parse_leniently(text).map_err(|error| garbled(&error))?;
    Ok(Answer::Output(output).into())
}
