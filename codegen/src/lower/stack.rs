//! Gives the generator a stack that is deep enough for its recursion.

use conformkit_suite::{ErrorCode, Result};

const STACK_BYTES: usize = 256 * 1024 * 1024;

/// Runs `work` on a thread whose stack long chains of references cannot exhaust.
pub(crate) fn with_deep_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| {
            ErrorCode::LimitExceeded.because(format!("no room for the generator's stack: {error}"))
        })?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
