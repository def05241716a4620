//! Sees to it that nothing which a command starts outlives it, be that an adapter, a loader or a judge.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use conformkit_suite::process::{self, platform::Strays};

/// The exit status of a program that was interrupted.
pub const INTERRUPTED: u8 = 130;
/// How long an interrupted run gets to end its adapters and write its report.
const TIME_TO_STOP: Duration = Duration::from_millis(700);

static STRAYS: Mutex<Option<Strays>> = Mutex::new(None);

/// From here on, Ctrl-C ends the command in good order. It is called before the first process starts.
pub fn start() {
    *STRAYS.lock().unwrap_or_else(PoisonError::into_inner) = Some(Strays::adopt());
    let _ = ctrlc::set_handler(|| {
        process::interrupt();
        // One long comparison, or one large file, does not stop to look at that.
        std::thread::sleep(TIME_TO_STOP);
        end_strays();
        std::process::exit(INTERRUPTED.into());
    });
}

/// Ends every process that is left.
pub fn end_strays() {
    // The lock is held to the end, so that no other thread exits in the meantime.
    let mut strays = STRAYS.lock().unwrap_or_else(PoisonError::into_inner);
    *strays = None;
}
