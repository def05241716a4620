//! The JSON that a loader prints, which may say on which lines of the file its parts are.

use super::Contents;
use crate::Document;
use crate::exact::{Number, Value};

/// The member by which an object says on which line of the file it begins.
pub(super) const LINE: &str = "$line";

/// The document in the `line` of a persistent loader. The line names its file, so that a stray one
/// cannot give one file the cases of another.
pub(super) fn answer(line: Vec<u8>, path: &str) -> Result<Contents, String> {
    let mut reply = contents(line)?;
    let named = reply.document.value.get("path").and_then(Value::as_str);
    let is_all = named == Some(path) && reply.document.value.child_values().count() == 2;
    let document = reply.document.member("document").filter(|_| is_all);
    reply.document = document.ok_or_else(|| {
        format!("did not print {{\"path\": {}, \"document\": ...}}", Value::from(path))
    })?;
    Ok(Contents { digest: crate::files::digest(reply.document.value.to_string()), ..reply })
}

pub(super) fn contents(printed: Vec<u8>) -> Result<Contents, String> {
    let text = String::from_utf8(printed).map_err(|_| "printed text that is not UTF-8")?;
    let Document { value, has_repeats, .. } = Document::parse_fixture(&text, false)
        .map_err(|problem| format!("did not print JSON: {}", problem.message))?;
    let mut document = with_stated_lines(value)?;
    document.has_repeats = has_repeats;
    let source = document.value.to_string();
    Ok(Contents::whole(document, source))
}

/// A document of `value`, whose objects may say in [`LINE`] where they begin.
pub(super) fn with_stated_lines(mut value: Value) -> Result<Document, String> {
    let mut lines = Vec::new();
    take_lines(&mut value, 1, &mut lines)?;
    Ok(Document::with_lines(value, lines))
}

/// Gives `lines` one for each value. An object's own line holds for all that is in it.
fn take_lines(value: &mut Value, mut line: u32, lines: &mut Vec<u32>) -> Result<(), String> {
    if let Value::Object(members) = value
        && let Some(stated) = members.shift_remove(LINE)
    {
        let number = stated.as_number().and_then(Number::as_integer).filter(|line| *line > 0);
        line = number.ok_or_else(|| format!("gave {stated} for `{LINE}`, which counts from 1"))?;
    }
    lines.push(line);
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(|it| take_lines(it, line, lines)),
        Value::Object(members) => {
            members.values_mut().try_for_each(|it| take_lines(it, line, lines))
        }
        _ => Ok(()),
    }
}
