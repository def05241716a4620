//! Builds the document of a format that is a list of items, such as lines or rows, within the
//! limits.

use super::{Contents, MAX_LOST, refuse_too_many_values};
use crate::exact::Value;
use crate::limits::MAX_COPIED_BYTES;
use crate::{Document, ErrorCode, Problem, Problems};

/// The items of a list, as they are read one by one.
#[derive(Default)]
pub(super) struct ListBuilder {
    /// Each item so far, with the line on which it begins.
    pub items: Vec<(Value, u32)>,
    /// A problem for each item that could not be read, and that the list therefore lacks.
    pub lost: Problems,
    /// How many values the items have in all.
    value_count: usize,
    /// The bytes in the names of their fields. A header gives its names to every row, so these can
    /// be far more than the file has.
    name_bytes: usize,
}

impl ListBuilder {
    /// Appends `item`, which begins on `line`. Fails if that takes the list past a limit.
    pub(super) fn push(&mut self, item: Value, line: u32) -> Result<(), Problem> {
        self.value_count += count_values(&item);
        refuse_too_many_values(self.value_count).map_err(|problem| problem.on_line(line))?;

        if let Some(members) = item.as_object() {
            self.name_bytes += members.keys().map(String::len).sum::<usize>();
        }
        if self.name_bytes > MAX_COPIED_BYTES {
            let limit = MAX_COPIED_BYTES >> 20;
            let message =
                format!("the names of the fields of all cases are past the limit of {limit} MiB");
            return Err(ErrorCode::LimitExceeded.because(message).on_line(line));
        }

        self.items.push((item, line));
        Ok(())
    }

    /// Whether so many items are lost that the rest of the file is not worth reading.
    pub(super) fn has_lost_too_many(&self) -> bool {
        self.lost.0.len() >= MAX_LOST
    }

    /// The finished list. `source` is the text that it was read from, for its digest.
    pub(super) fn into_contents(self, source: &str) -> Contents {
        Contents { lost: self.lost, ..Contents::whole(Document::of_items(self.items), source) }
    }
}

/// How many values `value` consists of, counting itself.
fn count_values(value: &Value) -> usize {
    1 + value.child_values().map(count_values).sum::<usize>()
}
