//! Parses TOML within the limits on its size, and gives each error its line.

use std::ops::Range;

use super::migration;
use super::written::Written;
use crate::limits::MAX_TEXT_BYTES;
use crate::{ErrorCode, Problem, files, toml_size};

/// Reads TOML as `T`. An error is reported under `code`, with its line.
pub fn parse_toml<T: serde::de::DeserializeOwned>(
    text: &str,
    code: ErrorCode,
) -> Result<T, Problem> {
    if text.len() > MAX_TEXT_BYTES {
        let limit = MAX_TEXT_BYTES >> 20;
        return Err(code.because(format!("the file is larger than the limit of {limit} MiB")));
    }
    toml_size::refuse_too_much(text).map_err(|reason| code.because(reason))?;

    toml_edit::de::from_str(text).map_err(|error| {
        let message = error.message().replace("expected f64", "expected a number");
        code.because(message).on_line(line_at(text, error.span()))
    })
}

/// Reads a config, and explains the commonest mistakes better than the parser does.
pub(super) fn parse_config(text: &str) -> Result<Written, Problem> {
    parse_toml(text, ErrorCode::UnusableConfig).map_err(|problem| {
        let faulty_line = problem.line.and_then(|line| text.lines().nth(line as usize - 1));
        let message = explain(problem.message, faulty_line.unwrap_or_default());
        Problem { message, ..problem }
    })
}

/// Rewords the parser's `message` about a `line` of the config.
fn explain(message: String, line: &str) -> String {
    // A top-level key that is added at the end of the file falls into the last table.
    let is_unknown_key = message.starts_with("unknown field") && !line.starts_with('[');
    if is_unknown_key && parse_toml::<Written>(line, ErrorCode::UnusableConfig).is_ok() {
        "this key is not one of a table; move it above the first `[`".to_owned()
    } else if line.trim() == "[fixtures]" {
        "write `[[fixtures]]`, with two brackets".to_owned()
    } else {
        migration::without_old_keys(message)
    }
}

/// The line of `text` on which `span` starts, or 1 if there is no span.
pub(super) fn line_at(text: &str, span: Option<Range<usize>>) -> u32 {
    files::line_at(text, span.map_or(0, |span| span.start))
}
