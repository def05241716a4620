//! Conducts cases on a worker thread, so that a case which hangs can be left behind.
//!
//! A thread cannot be killed. After a time-out, the worker is abandoned, and a new worker with a new
//! instance of the implementation takes the remaining cases.

use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use conformkit_suite::cases::Case;

use super::environment;
use super::tested_suite::FileCases;
use crate::drivers::exit_guard::ExitGuard;
use crate::drivers::in_process::{Driver, InProcess};
use crate::judge::{Failure, Verdict};
use crate::{ErrorCode, Hello, Problem};

/// The least stack that a worker gets. It is what the main thread of a program usually has, so an
/// implementation can recurse as deeply under test as in use.
const STACK_BYTES: usize = 8 << 20;

/// What a worker sends to the test's thread.
enum Message {
    /// What the implementation says about itself. This comes once, as soon as it is known.
    Hello(Box<Hello>),
    /// The verdict on the next case.
    Verdict(Verdict),
    /// All cases are done, and the implementation was dropped without a panic.
    Done,
}

/// Conducts the `selected` cases in order, and hands each with its verdict to `enter`. Returns what
/// the implementation says about itself, if it was asked anything.
pub(super) fn conduct(
    file: &Arc<FileCases>,
    selected: Range<usize>,
    make_driver: fn() -> Box<dyn Driver>,
    mut enter: impl FnMut(&Case, Verdict),
) -> Result<Option<Hello>, Problem> {
    let timeout = environment::timeout()?;
    let _exit_guard = ExitGuard::new();

    let mut hello = None;
    let mut messages = start_worker(file, selected.clone(), make_driver)?;
    for index in selected.clone() {
        let verdict = match next_verdict(&messages, timeout, &mut hello) {
            Ok(verdict) => verdict,
            Err(failure) => {
                messages = start_worker(file, index + 1..selected.end, make_driver)?;
                failure.into()
            }
        };
        enter(&file.cases[index], verdict);
    }

    match messages.recv_timeout(timeout) {
        Ok(Message::Done) => Ok(hello),
        _ => {
            Err(ErrorCode::Panicked
                .because("the implementation panicked or hung as it was dropped"))
        }
    }
}

/// Waits for the verdict on the next case, and stores any `hello` that comes first. Fails if the
/// worker hangs or has ended, after which it is of no more use.
fn next_verdict(
    messages: &Receiver<Message>,
    timeout: Duration,
    hello: &mut Option<Hello>,
) -> Result<Verdict, Failure> {
    loop {
        match messages.recv_timeout(timeout) {
            Ok(Message::Hello(declared)) => *hello = Some(*declared),
            Ok(Message::Verdict(verdict)) => return Ok(verdict),
            Err(RecvTimeoutError::Timeout) => {
                return Err(Failure::new(ErrorCode::TimedOut, format!("no answer in {timeout:?}")));
            }
            Ok(Message::Done) | Err(RecvTimeoutError::Disconnected) => {
                return Err(Failure::new(ErrorCode::Panicked, "the implementation's thread ended"));
            }
        }
    }
}

/// Starts a thread that conducts the `selected` cases, and returns the channel of its messages.
fn start_worker(
    file: &Arc<FileCases>,
    selected: Range<usize>,
    make_driver: fn() -> Box<dyn Driver>,
) -> Result<Receiver<Message>, Problem> {
    // With the test's name, the worker's panic messages say which test they belong to.
    let name = std::thread::current().name().unwrap_or("conformkit").to_owned();
    let requested_stack = std::env::var("RUST_MIN_STACK").ok().and_then(|bytes| bytes.parse().ok());
    let stack_size = requested_stack.unwrap_or(0).max(STACK_BYTES);

    let file = Arc::clone(file);
    let (sender, messages) = channel();
    std::thread::Builder::new()
        .name(name)
        .stack_size(stack_size)
        .spawn(move || work(&file.cases[selected], make_driver, &sender))
        .map_err(|error| {
            ErrorCode::LimitExceeded.because(format!("no thread can be started: {error}"))
        })?;
    Ok(messages)
}

/// The body of a worker. It stops early if it has been abandoned, which makes sending fail.
fn work(cases: &[Case], mut make_driver: fn() -> Box<dyn Driver>, sender: &Sender<Message>) {
    let mut implementation = InProcess::new(&mut make_driver);
    let mut has_sent_hello = false;
    for case in cases {
        let verdict = implementation.conduct(case);
        if !has_sent_hello && let Some(hello) = implementation.hello() {
            has_sent_hello = sender.send(Message::Hello(hello.clone().into())).is_ok();
        }
        if sender.send(Message::Verdict(verdict)).is_err() {
            return;
        }
    }

    drop(implementation);
    let _ = sender.send(Message::Done);
}
