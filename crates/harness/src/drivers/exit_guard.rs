//! Keeps an implementation from ending the test process unnoticed.
//!
//! If an implementation called `process::exit(0)`, Cargo would report success for tests that never
//! ran. So such an exit is turned into an abort. If it aborts, as on a stack overflow, nothing would
//! say in which case. So the running case's id is printed first.

use std::cell::RefCell;
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};

use conformkit_suite::visible;

use crate::ErrorCode;

/// The id of the case that a thread is conducting. It is empty between cases.
struct RunningCase(RefCell<String>);

thread_local! {
    static RUNNING: RunningCase = const { RunningCase(RefCell::new(String::new())) };
}

/// `process::exit` drops the thread-locals of the thread that calls it. So if this is dropped in the
/// middle of a case, the implementation has called `exit`.
impl Drop for RunningCase {
    fn drop(&mut self) {
        let id = self.0.get_mut();
        if !id.is_empty() {
            abort_because(&format!("the implementation ended the process in {id}"));
        }
    }
}

/// Does `work`, which conducts the case with this `id`. If this thread ends the process meanwhile,
/// the case is named and the process fails.
pub(super) fn during_case<T>(id: &str, work: impl FnOnce() -> T) -> T {
    #[cfg(unix)]
    handlers::install();

    RUNNING.with(|running| running.0.borrow_mut().push_str(&visible(id)));
    let result = work();
    RUNNING.with(|running| running.0.borrow_mut().clear());
    result
}

/// How many [`ExitGuard`]s are alive.
static GUARDS: AtomicUsize = AtomicUsize::new(0);

/// While a guard lives, an exit from any thread becomes an abort. This covers the threads that an
/// implementation starts itself, which have no running case. It has an effect only on Unix.
pub(super) struct ExitGuard;

impl ExitGuard {
    pub(super) fn new() -> Self {
        #[cfg(unix)]
        handlers::install();

        GUARDS.fetch_add(1, Ordering::SeqCst);
        Self
    }
}

impl Drop for ExitGuard {
    fn drop(&mut self) {
        GUARDS.fetch_sub(1, Ordering::SeqCst);
    }
}

fn abort_because(message: &str) -> ! {
    let _ = writeln!(std::io::stderr(), "{}", ErrorCode::AdapterCrashed.because(message));
    std::process::abort();
}

/// The handlers that the C library calls as the process ends.
#[cfg(unix)]
#[allow(unsafe_code)]
mod handlers {
    use super::{ErrorCode, GUARDS, Ordering, RUNNING, abort_because};

    pub(super) fn install() {
        static ONCE: std::sync::Once = std::sync::Once::new();
        let handler = on_abort as extern "C" fn(libc::c_int);
        // SAFETY: the handler only reads this thread's own text, and calls `write`, `signal` and
        // `raise`, which a signal handler may. Once it returns, the process ends.
        ONCE.call_once(|| unsafe {
            libc::signal(libc::SIGABRT, handler as libc::sighandler_t);
            libc::atexit(on_exit);
        });
    }

    extern "C" fn on_exit() {
        if GUARDS.load(Ordering::SeqCst) > 0 {
            abort_because("a thread of the implementation ended the process");
        }
    }

    /// Names the running case. A stack overflow, a failed allocation and a panic that cannot unwind
    /// all end in `SIGABRT`, which is delivered to the thread that caused it.
    extern "C" fn on_abort(signal: libc::c_int) {
        let _ = RUNNING.try_with(|running| {
            let Some(id) = running.0.try_borrow().ok().filter(|id| !id.is_empty()) else { return };
            // A signal handler must not allocate, so the message is written in pieces.
            let code = ErrorCode::AdapterCrashed.code();
            for text in
                ["\nerror[", code, "] the implementation aborted the process in ", &id, "\n"]
            {
                // SAFETY: the pointer and the length are those of a live string.
                unsafe { libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len()) };
            }
        });

        // SAFETY: the default is always a valid action, and the signal waits until this returns.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
}
