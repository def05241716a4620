//! An implementation of the suite in `conformance`. Its API has the suite's own types.

use duration_types::ErrorCode;
use duration_types::common::Duration;

const MAX_HOURS: u64 = 9999;

/// Reads a text such as `1h30m`, `2h` or `90m`.
pub fn parse(text: &str) -> Result<Duration, ErrorCode> {
    let (hours, rest) = part(text, 'h')?;
    let (minutes, rest) = part(rest, 'm')?;
    if text.is_empty() || !rest.is_empty() {
        return Err(ErrorCode::Malformed);
    }
    add(&[Duration::new(hours, minutes)])
}

/// The sum of `terms`, with every 60 minutes carried into an hour.
pub fn add(terms: &[Duration]) -> Result<Duration, ErrorCode> {
    let in_minutes = |term: &Duration| term.hours.saturating_mul(60).saturating_add(term.minutes);
    let minutes = terms.iter().map(in_minutes).fold(0, u64::saturating_add);

    let sum = Duration::new(minutes / 60, minutes % 60);
    if sum.hours > MAX_HOURS { Err(ErrorCode::TooLong) } else { Ok(sum) }
}

/// The number before `unit`, or 0 if `text` has no such unit, and the text that is left.
fn part(text: &str, unit: char) -> Result<(u64, &str), ErrorCode> {
    match text.split_once(unit) {
        Some((digits, rest)) => Ok((digits.parse().or(Err(ErrorCode::Malformed))?, rest)),
        None => Ok((0, text)),
    }
}
