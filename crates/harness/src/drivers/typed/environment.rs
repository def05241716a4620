//! Reads the environment variables that steer typed tests.

use std::time::Duration;

use conformkit_suite::{CASE_VARIABLE, UPDATE_VARIABLE};

use crate::ledger::Mode;
use crate::{ErrorCode, Problem};

const TIMEOUT_VARIABLE: &str = "CONFORMKIT_TIMEOUT";
/// Twice the default of `conformkit run`, because tests are seldom built with optimisations.
const DEFAULT_TIMEOUT_SECONDS: f64 = 60.0;

/// The id of the one case to run, if the user has chosen one.
pub(super) fn chosen_case() -> Option<String> {
    std::env::var(CASE_VARIABLE).ok().filter(|id| !id.is_empty())
}

/// Whether the baseline is to be checked or updated.
pub(super) fn baseline_mode() -> Result<Mode, Problem> {
    match std::env::var(UPDATE_VARIABLE).as_deref() {
        Ok("" | "0" | "false") | Err(_) => Ok(Mode::Check),
        Ok("1" | "true") => Ok(Mode::Update),
        Ok(text) => {
            let message = format!("{UPDATE_VARIABLE} is {text:?}; set it to 1, or unset it");
            Err(ErrorCode::UnusableCall.because(message))
        }
    }
}

/// How long one case may take.
pub(super) fn timeout() -> Result<Duration, Problem> {
    let text = std::env::var(TIMEOUT_VARIABLE).unwrap_or_default();
    let seconds = if text.is_empty() { Some(DEFAULT_TIMEOUT_SECONDS) } else { text.parse().ok() };
    match seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()) {
        Some(Duration::ZERO) => Ok(Duration::MAX),
        Some(timeout) => Ok(timeout),
        None => Err(ErrorCode::UnusableCall.because(format!(
            "{TIMEOUT_VARIABLE} is {text:?}; set it to seconds, or to 0 for no limit"
        ))),
    }
}
