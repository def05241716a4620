//! Names the case in which an implementation ends the process that it is tested in.

use std::cell::RefCell;
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};

use conformkit_suite::visible;

use crate::ErrorCode;

/// The id of the case that this thread is conducting; empty between cases.
struct RunningCase(RefCell<String>);

thread_local! {
    static RUNNING: RunningCase = const { RunningCase(RefCell::new(String::new())) };
}

/// Does `work`, which conducts the case with this `id`.
pub(super) fn during<T>(id: &str, work: impl FnOnce() -> T) -> T {
    #[cfg(unix)]
    abort::watch();
    RUNNING.with(|running| running.0.borrow_mut().push_str(&visible(id)));
    let result = work();
    RUNNING.with(|running| running.0.borrow_mut().clear());
    result
}

/// How many tests are waiting for an implementation.
static WAITING: AtomicUsize = AtomicUsize::new(0);

/// While this lives, no thread can end the process with a status of its choice.
pub(super) struct Waiting;

impl Waiting {
    pub(super) fn start() -> Self {
        #[cfg(unix)]
        abort::watch();
        WAITING.fetch_add(1, Ordering::SeqCst);
        Self
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        WAITING.fetch_sub(1, Ordering::SeqCst);
    }
}

/// `process::exit` drops the locals of its thread. With status 0, it would pass every test.
impl Drop for RunningCase {
    fn drop(&mut self) {
        let id = self.0.get_mut();
        if !id.is_empty() {
            let message = format!("the implementation ended the process in {id}");
            let _ = writeln!(std::io::stderr(), "{}", ErrorCode::AdapterCrashed.because(message));
            std::process::abort();
        }
    }
}

/// A stack overflow, a failed allocation and a panic that cannot unwind all end in an abort, which
/// is a signal to the thread that caused it.
#[cfg(unix)]
#[allow(unsafe_code)]
mod abort {
    use super::{ErrorCode, Ordering, RUNNING, WAITING, Write};

    pub(super) fn watch() {
        static ONCE: std::sync::Once = std::sync::Once::new();
        let handler = name_the_case as extern "C" fn(libc::c_int);
        // SAFETY: the handler only reads this thread's own text, and calls `write` and `signal`,
        // which a handler may. Once it returns, `abort` goes on to end the process.
        ONCE.call_once(|| unsafe {
            libc::signal(libc::SIGABRT, handler as libc::sighandler_t);
            libc::atexit(refuse_early_exit);
        });
    }

    extern "C" fn refuse_early_exit() {
        if WAITING.load(Ordering::SeqCst) > 0 {
            let message = "a thread of the implementation ended the process";
            let _ = writeln!(std::io::stderr(), "{}", ErrorCode::AdapterCrashed.because(message));
            std::process::abort();
        }
    }

    extern "C" fn name_the_case(signal: libc::c_int) {
        let _ = RUNNING.try_with(|running| {
            let Some(id) = running.0.try_borrow().ok().filter(|id| !id.is_empty()) else { return };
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
