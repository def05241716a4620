//! Makes sure that no adapter, loader or judge outlives the command that started it.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use conformkit_suite::process::{self, platform::Strays};

/// The exit status of a program that was interrupted.
pub const INTERRUPTED: u8 = 130;
/// How long an interrupted run gets to end its adapters and write its report.
const TIME_TO_STOP: Duration = Duration::from_millis(700);

/// Dropping the value in here ends every process that is left.
static STRAYS: Mutex<Option<Strays>> = Mutex::new(None);

/// Makes Ctrl-C end the command in good order. This is called before the first process starts.
pub fn start() {
    *STRAYS.lock().unwrap_or_else(PoisonError::into_inner) = Some(Strays::adopt());
    let _ = ctrlc::set_handler(|| {
        process::interrupt();
        // The command usually ends by itself now. But one long comparison, or the reading of one
        // large file, does not check for an interrupt, and is cut off after a while.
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
