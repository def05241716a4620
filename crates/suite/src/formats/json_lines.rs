//! `format = "jsonl"`: a list, with a JSON value on each line that is not blank.

use super::{Contents, Items};
use crate::Problem;
use crate::exact::Tape;
use crate::limits::MAX_VALUES;
use crate::odd::Marking;

pub(super) fn read(text: &str) -> Result<Contents, Problem> {
    let (mut items, mut marking) = (Items::default(), Marking::of_fixture());
    for (json, line) in text.lines().zip(1..).filter(|(json, _)| !json.trim().is_empty()) {
        match Tape::parse_leniently(json, MAX_VALUES, &mut marking) {
            Ok(tape) => items.push(tape.root().to_value(), line)?,
            Err(error) => items.lost.push(Problem::from(error).on_line(line)),
        }
        if items.is_hopeless() {
            break;
        }
    }
    let mut contents = items.into_contents(text);
    contents.document.has_repeats = marking.repeats > 0;
    Ok(contents)
}
