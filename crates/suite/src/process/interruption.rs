//! The flag by which Ctrl-C, or the program itself, stops every run in this process.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Once, OnceLock};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
/// Whether the interruption came from [`stop`], and not from a signal.
static STOPPED_ON_PURPOSE: AtomicBool = AtomicBool::new(false);

static SUPERVISOR: OnceLock<fn()> = OnceLock::new();

/// Registers `start`, which is called once, before the first child process is started. It must
/// install signal handlers that call [`interrupt`].
pub fn set_supervisor(start: fn()) {
    let _ = SUPERVISOR.set(start);
}

/// Starts the supervisor if one is registered, and returns whether one is.
pub(super) fn start_supervisor() -> bool {
    static STARTED: Once = Once::new();
    let Some(start) = SUPERVISOR.get() else { return false };
    STARTED.call_once(*start);
    true
}

/// Stops every run in this process, as Ctrl-C does. The runs end their adapters and return.
pub fn interrupt() {
    INTERRUPTED.store(true, Ordering::Relaxed);
}

/// Like [`interrupt`], for a command that has itself chosen to stop. Such a command still ends with
/// its usual exit status.
pub fn stop() {
    STOPPED_ON_PURPOSE.store(true, Ordering::Relaxed);
    interrupt();
}

/// Whether this process has been interrupted from outside, and not by [`stop`].
pub fn is_signalled() -> bool {
    is_interrupted() && !STOPPED_ON_PURPOSE.load(Ordering::Relaxed)
}

/// Whether [`interrupt`] or [`stop`] has been called.
pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}
