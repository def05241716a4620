//! Conducts cases on another thread, so that one which hangs can be left behind.

use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use conformkit_suite::cases::Case;

use super::location::Cases;
use crate::drivers::in_process::{Driver, InProcess};
use crate::drivers::last_words::Waiting;
use crate::judge::{Failure, Verdict};
use crate::{ErrorCode, Hello, Problem};

const TIMEOUT_VARIABLE: &str = "CONFORMKIT_TIMEOUT";
/// Twice that of `conformkit run`, as tests are seldom optimised.
const USUAL_SECONDS: f64 = 60.0;
/// What the main thread of a program usually has.
const STACK_BYTES: usize = 8 << 20;

enum Message {
    Verdict(Verdict),
    /// What the implementation says about itself, before its first verdict.
    Hello(Box<Hello>),
    /// It has been dropped, without a panic.
    Done,
}

fn timeout() -> Result<Duration, Problem> {
    let text = std::env::var(TIMEOUT_VARIABLE).unwrap_or_default();
    let seconds = if text.is_empty() { Some(USUAL_SECONDS) } else { text.parse().ok() };
    match seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()) {
        Some(Duration::ZERO) => Ok(Duration::MAX),
        Some(timeout) => Ok(timeout),
        None => Err(ErrorCode::UnusableCall.because(format!(
            "{TIMEOUT_VARIABLE} is {text:?}; set it to seconds, or to 0 for no limit"
        ))),
    }
}

/// Hands `enter` the verdict on each of the `chosen` cases in turn. Returns what the implementation
/// says about itself, if it was asked anything.
pub(super) fn conduct(
    cases: &Arc<Cases>,
    chosen: Range<usize>,
    make_driver: fn() -> Box<dyn Driver>,
    mut enter: impl FnMut(&Case, Verdict),
) -> Result<Option<Hello>, Problem> {
    let (timeout, mut hello, _waiting) = (timeout()?, None, Waiting::start());
    let mut messages = start(cases, chosen.clone(), make_driver)?;
    for position in chosen.clone() {
        let verdict = loop {
            match messages.recv_timeout(timeout) {
                Ok(Message::Hello(said)) => hello = Some(*said),
                Ok(Message::Verdict(verdict)) => break verdict,
                other => {
                    messages = start(cases, position + 1..chosen.end, make_driver)?;
                    break silence(
                        matches!(other, Err(RecvTimeoutError::Timeout)).then_some(timeout),
                    )
                    .into();
                }
            }
        };
        enter(&cases.all[position], verdict);
    }
    match messages.recv_timeout(timeout) {
        Ok(Message::Done) => Ok(hello),
        _ => {
            Err(ErrorCode::Panicked
                .because("the implementation panicked or hung as it was dropped"))
        }
    }
}

/// The failure of a case that got no verdict, in the time that was `waited` or at all.
fn silence(waited: Option<Duration>) -> Failure {
    match waited {
        Some(time) => Failure::new(ErrorCode::TimedOut, format!("no answer in {time:?}")),
        None => Failure::new(ErrorCode::Panicked, "the implementation's thread ended"),
    }
}

fn start(
    cases: &Arc<Cases>,
    chosen: Range<usize>,
    mut make_driver: fn() -> Box<dyn Driver>,
) -> Result<Receiver<Message>, Problem> {
    let (cases, (sender, messages)) = (Arc::clone(cases), channel());
    let work = move || {
        let (mut implementation, mut has_said_hello) = (InProcess::new(&mut make_driver), false);
        for case in &cases.all[chosen] {
            let verdict = implementation.conduct(case);
            if let Some(hello) = implementation.hello().filter(|_| !has_said_hello) {
                has_said_hello = sender.send(Message::Hello(hello.clone().into())).is_ok();
            }
            if sender.send(Message::Verdict(verdict)).is_err() {
                return;
            }
        }
        drop(implementation);
        let _ = sender.send(Message::Done);
    };
    let asked_for = std::env::var("RUST_MIN_STACK").ok().and_then(|bytes| bytes.parse().ok());
    let thread = std::thread::Builder::new()
        .name(std::thread::current().name().unwrap_or("conformkit").to_owned())
        .stack_size(asked_for.unwrap_or(0).max(STACK_BYTES));
    match thread.spawn(work) {
        Ok(_) => Ok(messages),
        Err(error) => {
            Err(ErrorCode::LimitExceeded.because(format!("no thread can be started: {error}")))
        }
    }
}
