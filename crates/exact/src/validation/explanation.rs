//! Turns an error of the `jsonschema` crate into one that points at the real fault.
//!
//! For a union, the crate says only that no branch accepts the value, and lists the errors of each
//! branch. A person needs the error of the branch that the value was meant to be.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind;

use super::super::{Error, Value};

/// A value whose JSON has more bytes than this is not quoted in a message.
const MAX_QUOTED_BYTES: usize = 80;

/// The place and the reason of `error`. For a union, these come from the branch that fits best.
pub fn innermost(error: &ValidationError<'_>) -> Error {
    let pointer = error.instance_path().to_string();
    if let ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context } =
        error.kind()
        && let Some(error) = explain_union(context, &pointer)
    {
        return error;
    }

    let is_small = error.instance().to_string().len() <= MAX_QUOTED_BYTES;
    let message = if is_small { error.to_string() } else { error.masked().to_string() };
    Error { pointer, ..Error::new(message) }
}

/// Explains why the value at `pointer` fits no branch of a union, given the errors of each of the
/// `branches`. Returns `None` if there is nothing more precise to say than that.
fn explain_union(branches: &[Vec<ValidationError<'_>>], pointer: &str) -> Option<Error> {
    let closest = branches.iter().min_by_key(|errors| {
        let exclusions = errors.iter().filter(|error| excludes_branch(error, pointer)).count();
        (exclusions, errors.len())
    });
    if let Some(first) = closest.and_then(|errors| errors.first())
        && !excludes_branch(first, pointer)
    {
        return Some(innermost(first));
    }

    let mut exclusions = Vec::new();
    for errors in branches {
        exclusions.push(errors.iter().find(|error| excludes_branch(error, pointer))?);
    }
    unknown_tag(&exclusions)
}

/// Whether `error` shows that the value at `pointer` was not meant to be of this branch at all: it
/// has another tag, or another JSON type.
fn excludes_branch(error: &ValidationError<'_>, pointer: &str) -> bool {
    match error.kind() {
        ValidationErrorKind::Constant { .. } | ValidationErrorKind::FalseSchema => true,
        ValidationErrorKind::Type { .. } => error.instance_path().as_str() == pointer,
        _ => false,
    }
}

/// Given the error that excludes each branch of a union, lists the allowed tags. This applies if all
/// the branches that want a constant want it in the same place. Other branches are ignored.
fn unknown_tag(exclusions: &[&ValidationError<'_>]) -> Option<Error> {
    let mut tag_errors = Vec::new();
    let mut allowed = Vec::new();
    for error in exclusions {
        if let ValidationErrorKind::Constant { expected_value } = error.kind() {
            tag_errors.push(error);
            allowed.push(expected_value.to_string());
        }
    }

    let first = tag_errors.first()?;
    let pointer = first.instance_path().to_string();
    if tag_errors.iter().any(|error| error.instance_path().as_str() != pointer) {
        return None;
    }
    let tag = Value::from(&**first.instance());
    Some(Error { pointer, ..Error::not_among(&tag, allowed.into_iter()) })
}
