//! Makes a document of a value whose objects say, in a member `$line`, where they begin in the
//! file. Loaders and the Gherkin format use this, so that messages point into the original file.

use crate::Document;
use crate::exact::{Number, Value};

/// The member by which an object says on which line of the file it begins.
pub(super) const LINE: &str = "$line";

/// A document of `value`, without its [`LINE`] members. Fails if one of those is no line number.
pub(super) fn with_stated_lines(mut value: Value) -> Result<Document, String> {
    let mut lines = Vec::new();
    take_lines(&mut value, 1, &mut lines)?;
    Ok(Document::with_lines(value, lines))
}

/// Appends the line of `value`, and of each value in it, to `lines`. A value that states no line
/// has that of its container, which is `line`.
fn take_lines(value: &mut Value, mut line: u32, lines: &mut Vec<u32>) -> Result<(), String> {
    if let Value::Object(members) = value
        && let Some(stated) = members.shift_remove(LINE)
    {
        let number = stated.as_number().and_then(Number::as_integer).filter(|line| *line > 0);
        line = number.ok_or_else(|| format!("gave {stated} for `{LINE}`, which counts from 1"))?;
    }

    lines.push(line);
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(|item| take_lines(item, line, lines)),
        Value::Object(members) => {
            members.values_mut().try_for_each(|member| take_lines(member, line, lines))
        }
        _ => Ok(()),
    }
}
