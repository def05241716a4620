//! `format = "jsonl"`: a list, with a JSON value on each line that is not blank.

use super::{Contents, ListBuilder};
use crate::Problem;
use crate::exact::Tape;
use crate::limits::MAX_VALUES;
use crate::odd::Marking;

/// Parses `text`. A line that is not JSON is reported as lost, and the others are still read.
pub(super) fn read(text: &str) -> Result<Contents, Problem> {
    let mut list = ListBuilder::default();
    // A fixture may repeat a key on purpose, to send it as input. Such keys are marked, not
    // refused.
    let mut marking = Marking::of_fixture();
    for (line, json) in (1..).zip(text.lines()) {
        if json.trim().is_empty() {
            continue;
        }
        match Tape::parse_leniently(json, MAX_VALUES, &mut marking) {
            Ok(tape) => list.push(tape.root().to_value(), line)?,
            Err(error) => list.lost.push(Problem::from(error).on_line(line)),
        }
        if list.has_lost_too_many() {
            break;
        }
    }

    let mut contents = list.into_contents(text);
    contents.document.has_repeats = marking.repeats > 0;
    Ok(contents)
}
