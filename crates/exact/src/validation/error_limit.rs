//! Bounds the cost of saying why a document is invalid.
//!
//! The validator explains every branch of a union. Under recursive unions, it would therefore make
//! exponentially many errors about the innermost value, and it has no way to be interrupted. So the
//! errors about each value are counted. Once one value has too many, the tape shows the validator
//! only empty containers, which ends its work. That value, the *culprit*, is reported as the fault.

use std::cell::{Cell, RefCell};

use super::super::{Error, Json};

const MAX_ERRORS_PER_VALUE: u32 = 5_000;
/// No value has this address.
const NO_CULPRIT: usize = 0;

// The validator passes no context to the tape's methods, so this state has to be thread-local.
thread_local! {
    /// How many errors there are about each value, by its address.
    static ERROR_COUNTS: RefCell<foldhash::HashMap<usize, u32>> = RefCell::default();
    /// The address of the first value that had too many errors.
    static CULPRIT: Cell<usize> = const { Cell::new(NO_CULPRIT) };
}

/// Counts one more error about `json`.
pub(super) fn count_error(json: Json<'_>) {
    let count = ERROR_COUNTS.with_borrow_mut(|counts| {
        let count = counts.entry(json.address()).or_default();
        *count += 1;
        *count
    });
    if count > MAX_ERRORS_PER_VALUE && !is_limit_reached() {
        CULPRIT.set(json.address());
    }
}

#[inline]
pub(super) fn is_limit_reached() -> bool {
    CULPRIT.get() != NO_CULPRIT
}

/// Runs `explain`, which collects errors about the invalid `document`. If the limit was reached, its
/// result means nothing, and an error at the culprit is returned instead.
pub(super) fn with_error_limit<T>(
    document: Json<'_>,
    explain: impl FnOnce() -> T,
) -> Result<T, Error> {
    let explanation = explain();

    // Both are reset for the next document on this thread.
    ERROR_COUNTS.take();
    match CULPRIT.replace(NO_CULPRIT) {
        NO_CULPRIT => Ok(explanation),
        culprit => Err(error_at(document, culprit)),
    }
}

/// An error whose pointer leads from `json` to the value at the address `culprit`.
fn error_at(json: Json<'_>, culprit: usize) -> Error {
    // The slots of a value's contents follow its own, so they form one range of addresses.
    let contains_culprit =
        |child: Json<'_>| (child.address()..child.0.as_ptr_range().end.addr()).contains(&culprit);

    for (name, member) in json.object().into_iter().flatten() {
        if contains_culprit(member) {
            return error_at(member, culprit).within(name);
        }
    }
    for (index, item) in json.array().into_iter().flatten().enumerate() {
        if contains_culprit(item) {
            return error_at(item, culprit).within(index);
        }
    }
    Error::new("this, or a value around it, is none of the variants that the schema allows")
}
