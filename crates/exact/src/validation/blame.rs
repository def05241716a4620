//! Bounds the cost of saying why a document is invalid.
//!
//! The validator explains every branch of a union, so under recursive unions it would explain the
//! innermost value exponentially often. Once one value has been blamed too often, containers seem
//! empty to it, which ends its work; and that value is taken for the fault.

use std::cell::{Cell, RefCell};

use super::super::{Error, Json};

const MAX_ERRORS_OF_ONE_VALUE: u32 = 5_000;

thread_local! {
    static COUNTS: RefCell<foldhash::HashMap<usize, u32>> = RefCell::default();
    /// The address of the value that was blamed too often, or 0.
    static CULPRIT: Cell<usize> = const { Cell::new(0) };
}

/// Counts one more error about `json`.
pub(super) fn blame(json: Json<'_>) {
    let count = COUNTS.with_borrow_mut(|counts| {
        let count = counts.entry(json.address()).or_default();
        *count += 1;
        *count
    });
    if count > MAX_ERRORS_OF_ONE_VALUE && !is_given_up() {
        CULPRIT.set(json.address());
    }
}

#[inline]
pub(super) fn is_given_up() -> bool {
    CULPRIT.get() != 0
}

/// What `explain` says of the invalid `document`, or else an error at the value that held it up.
pub(super) fn within_bounds<T>(
    document: Json<'_>,
    explain: impl FnOnce() -> T,
) -> Result<T, Error> {
    let explained = explain();
    COUNTS.take();
    match CULPRIT.take() {
        0 => Ok(explained),
        culprit => Err(error_at(document, culprit)),
    }
}

fn error_at(json: Json<'_>, culprit: usize) -> Error {
    let holds_it =
        |child: Json<'_>| (child.address()..child.0.as_ptr_range().end.addr()).contains(&culprit);
    if let Some((name, member)) =
        json.object().into_iter().flatten().find(|(_, member)| holds_it(*member))
    {
        return error_at(member, culprit).within(name);
    }
    match json.array().into_iter().flatten().enumerate().find(|(_, item)| holds_it(*item)) {
        Some((index, item)) => error_at(item, culprit).within(index),
        None => {
            Error::new("this, or a value around it, is none of the variants that the schema allows")
        }
    }
}
