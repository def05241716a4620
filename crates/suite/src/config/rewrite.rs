//! The entries of `rewrite`: changes to the fields of a complete case.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use regex::{Captures, NoExpand, Regex};

use super::completion::{Effect, FileState};
use super::written::{self, Reading};
use crate::exact::{Map, Value};
use crate::fates::{Added, Claim, Source, Traced, is_blank};
use crate::limits::{BYTES_PER_VALUE, MAX_REPEAT_BYTES};
use crate::template::CaseLocation;
use crate::{ErrorCode, Filter, Held, Pointer, Problem, odd};

/// One change, with the fields and the cases that it is made to.
#[derive(Debug)]
pub struct Rewrite {
    at: Vec<Pointer>,
    pub(super) when: Option<Filter>,
    change: Change,
}

/// What a rewrite does to each of its fields.
#[derive(Debug)]
enum Change {
    /// Each match in the text becomes this literal text.
    Replace(Regex, String),
    /// A list of strings and `{repeat, times}` parts becomes one string.
    Join,
    /// Text becomes the list of its pieces between matches. A match at its end starts no piece.
    Split(Regex),
    /// Each `\uXXXX`, at any depth, becomes its character.
    Unescape,
    /// Text that spells a number, `true`, `false` or `null` becomes that value.
    ParseLiteral,
    /// Text becomes the JSON value in it. If it holds no value or several, the field is removed,
    /// and the list of the values goes to this other field if one is given.
    ParseJson(Option<Pointer>),
    /// Text becomes the list of the JSON values in it.
    ParseJsonValues,
}

impl Rewrite {
    /// Checks one entry of `rewrite`, and works out which change it asks for.
    pub(super) fn lower(written: &written::Rewrite) -> Result<Self, &'static str> {
        let change = match (&written.replace, &written.with, &written.split, written.reading) {
            (Some(pattern), Some(with), None, None) => {
                Change::Replace(pattern.0.clone(), with.clone())
            }
            (None, None, Some(separator), None) => Change::Split(separator.0.clone()),
            (None, None, None, Some(reading)) => match reading {
                Reading::Joined => Change::Join,
                Reading::Unescaped => Change::Unescape,
                Reading::Literal => Change::ParseLiteral,
                Reading::Json => Change::ParseJson(written.otherwise.clone()),
                Reading::JsonValues => Change::ParseJsonValues,
            },
            _ => return Err("a `rewrite` has `replace` and `with`, or `split`, or `as`"),
        };

        if written.at.is_empty() || written.at.contains(&Pointer::default()) {
            return Err("`at` lists the fields to rewrite");
        }
        let may_have_otherwise = written.reading == Some(Reading::Json) && written.at.len() == 1;
        if written.otherwise.is_some() && !may_have_otherwise {
            return Err("`otherwise` needs `as = \"json\"`, and one field in `at`");
        }
        Ok(Self { at: written.at.clone(), when: written.when.clone(), change })
    }

    /// What this rewrite means for the schema of `field`. Returns `None` if it leaves the field
    /// alone.
    pub(super) fn effect_on(&self, field: &Pointer) -> Option<Effect<'_>> {
        let gives_text = matches!(self.change, Change::Replace(..) | Change::Join);
        if gives_text && self.when.is_none() && self.at.contains(field) {
            return Some(Effect::Text);
        }
        let otherwise = match &self.change {
            Change::ParseJson(otherwise) => otherwise.as_ref(),
            _ => None,
        };
        let mut changed = self.at.iter().chain(otherwise);
        changed.any(|pointer| pointer.overlaps(field)).then_some(Effect::Unknown)
    }

    /// Changes `case`. Returns each pointer in `at` whose field was removed, with the source of the
    /// removed value, so that the caller can account for that value.
    pub(crate) fn apply(
        &self,
        case: &mut Traced,
        location: CaseLocation<'_>,
        state: &mut FileState<'_>,
    ) -> Result<Vec<(&Pointer, Source)>, Problem> {
        let mut removed = Vec::new();
        if self.when.as_ref().is_some_and(|filter| !filter.matches(case)) {
            return Ok(removed);
        }
        for pointer in &self.at {
            let mut lost = Vec::new();
            for field in case.expand(pointer).iter() {
                let applied = self.change.apply(case, field, location, state);
                lost.extend(applied.map_err(|problem| problem.within(field))?);
            }
            if !lost.is_empty() {
                removed.push((pointer, Source::Joined(lost)));
            }
        }
        Ok(removed)
    }
}

/// What a change makes of one field.
enum Outcome<'a> {
    Unchanged,
    Replaced(Value),
    /// The field is removed, and this other field gets the value.
    Moved(&'a Pointer, Value),
    Removed,
}

impl Change {
    /// Changes the `field` of `case`. If its value is dropped, returns the source of that value.
    fn apply(
        &self,
        case: &mut Traced,
        field: &Pointer,
        location: CaseLocation<'_>,
        state: &mut FileState<'_>,
    ) -> Result<Option<Source>, Problem> {
        let Some((old, old_source)) = case.locate(field, state.fates) else { return Ok(None) };
        let replacement = match self.outcome(old, state)? {
            Outcome::Unchanged => return Ok(None),
            Outcome::Replaced(new) => Some((field, new)),
            Outcome::Moved(target, new) => Some((target, new)),
            Outcome::Removed => None,
        };
        // An empty cell is how a table says that a case lacks the field, so nothing is lost with it.
        if replacement.is_none() && is_blank(old) {
            state.fates.claim(&old_source, Claim::Rewrite);
        }

        // To change any part of a field that cases share makes a copy of the whole field.
        if let Some((whole_field, _)) = field.field().and_then(|name| case.field_mut(name)) {
            state.copies.count_shared(whole_field)?;
        }

        let Some((target, new)) = replacement else {
            case.remove(field, state.fates);
            return Ok(Some(old_source));
        };
        if target != field {
            case.remove(field, state.fates);
        }

        // Undoing escapes keeps the shape, so each part still comes from where it did.
        let has_new_parts = new.child_values().next().is_some() && !matches!(self, Self::Unescape);
        if has_new_parts {
            // Each new part needs a use of its own, so the parts are registered with the fates.
            let value = Arc::new(new);
            let source = state.fates.add(Added {
                value: Arc::clone(&value),
                made_from: Some(old_source),
                field: target.clone(),
                case: location.number,
            });
            case.set(target, Held::Shared(value), source, state.fates);
        } else {
            case.set(target, Held::Own(new), old_source, state.fates);
        }
        Ok(None)
    }

    /// Works out what becomes of a field whose value is `old`.
    fn outcome(&self, old: &Value, state: &mut FileState<'_>) -> Result<Outcome<'_>, Problem> {
        Ok(match self {
            Self::Join => Outcome::Replaced(joined(old, &mut state.repeated_bytes)?.into()),
            Self::Replace(pattern, with) => {
                match pattern.replace_all(text_of(old)?, NoExpand(with)) {
                    Cow::Borrowed(_) => Outcome::Unchanged,
                    Cow::Owned(new) => Outcome::Replaced(new.into()),
                }
            }
            Self::Split(separator) => {
                let mut pieces: Vec<&str> = separator.split(text_of(old)?).collect();
                pieces.pop_if(|last| last.is_empty());
                state.copies.count_bytes(BYTES_PER_VALUE * pieces.len())?;
                Outcome::Replaced(pieces.into_iter().collect())
            }
            Self::Unescape => {
                state.copies.count(old)?;
                Outcome::Replaced(unescaped(old)?)
            }
            Self::ParseLiteral => literal_in(old).map_or(Outcome::Unchanged, Outcome::Replaced),
            Self::ParseJsonValues => Outcome::Replaced(Value::Array(json_values(text_of(old)?)?)),
            Self::ParseJson(otherwise) => {
                let mut values = json_values(text_of(old)?)?;
                if values.len() == 1 {
                    Outcome::Replaced(values.remove(0))
                } else if let Some(target) = otherwise {
                    Outcome::Moved(target, Value::Array(values))
                } else {
                    Outcome::Removed
                }
            }
        })
    }
}

fn text_of(value: &Value) -> Result<&str, Problem> {
    value.as_str().ok_or_else(|| {
        let message = format!("expected text to rewrite, found {}", value.type_name());
        ErrorCode::MalformedCase.because(message)
    })
}

/// The number, `true`, `false` or `null` that `value` spells, if it is text and has nothing else.
fn literal_in(value: &Value) -> Option<Value> {
    let text = value.as_str()?;
    if text.trim() != text {
        return None;
    }
    match text.parse() {
        Ok(literal @ (Value::Null | Value::Bool(_) | Value::Number(_))) => Some(literal),
        _ => None,
    }
}

/// Parses the JSON values that follow one another in `text`.
fn json_values(text: &str) -> Result<Vec<Value>, Problem> {
    // Nearly always it is one value, which is quicker to read alone.
    if let Ok(value) = text.parse() {
        return Ok(vec![value]);
    }
    let values: Result<_, _> = serde_json::Deserializer::from_str(text).into_iter().collect();
    values
        .map_err(|error| ErrorCode::MalformedCase.because(format!("the text is not JSON: {error}")))
}

/// Joins the strings and `{repeat, times}` parts in `field`. `repeated_bytes` is how much such
/// parts have added to the file so far.
fn joined(field: &Value, repeated_bytes: &mut usize) -> Result<String, Problem> {
    let mut text = String::new();
    for part in field.one_or_many() {
        if let Some(literal) = part.as_str() {
            text.push_str(literal);
            continue;
        }
        let Some((piece, times)) = repetition(part) else {
            let message = "a part is a string, or `{repeat, times}` with a string and a count";
            return Err(ErrorCode::MalformedCase.because(message));
        };

        *repeated_bytes = repeated_bytes.saturating_add(piece.len().saturating_mul(times));
        if *repeated_bytes > MAX_REPEAT_BYTES {
            let limit = MAX_REPEAT_BYTES >> 20;
            let message = format!("`repeat` expands the file past the limit of {limit} MiB");
            return Err(ErrorCode::LimitExceeded.because(message));
        }
        text.push_str(&piece.repeat(times));
    }
    Ok(text)
}

/// The text and the count in `part`, if it is `{repeat, times}` and has no other member.
fn repetition(part: &Value) -> Option<(&str, usize)> {
    let members = part.as_object()?;
    let piece = members.get("repeat")?.as_str()?;
    let times = members.get("times")?.as_number()?;
    if members.len() != 2 || !times.is_integer() || times.as_f64() < 0.0 {
        return None;
    }
    // A count that is too large for `usize` is left for the limit on bytes to refuse.
    Some((piece, times.as_integer().unwrap_or(usize::MAX)))
}

/// Replaces each `\uXXXX` with its character, in the strings of `value` and in the names of its
/// members.
fn unescaped(value: &Value) -> Result<Value, Problem> {
    match value {
        Value::String(text) => Ok(unescaped_text(text).into()),
        Value::Array(items) => items.iter().map(unescaped).collect(),
        Value::Object(members) => {
            let mut new = Map::default();
            for (name, member) in members {
                if new.insert(unescaped_text(name), unescaped(member)?).is_some() {
                    let message = format!("the key {name:?} would be the same as another");
                    return Err(ErrorCode::DuplicateKey.because(message));
                }
            }
            Ok(Value::Object(new))
        }
        _ => Ok(value.clone()),
    }
}

fn unescaped_text(text: &str) -> String {
    // A whole run is taken at once, as two escapes may be the halves of one character.
    static ESCAPES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:\\u[[:xdigit:]]{4})+").expect("the pattern is valid"));
    let undo = |escapes: &Captures<'_>| {
        let digits = escapes[0].split("\\u").skip(1);
        odd::from_utf16(digits.filter_map(|hex| u16::from_str_radix(hex, 16).ok()))
    };
    ESCAPES.replace_all(text, undo).into_owned()
}

#[test]
fn escapes_are_undone_at_any_depth() {
    let written: Value = r#"[{"\\u0061": "\\uD83D\\ude00 \\uD800 \\u12 \\n"}, 1]"#.parse().unwrap();
    let sent = unescaped(&written).unwrap().to_string();
    assert_eq!(odd::as_written(&sent), r#"[{"a":"😀 \ud800 \\u12 \\n"},1]"#);
    assert!(unescaped(&r#"{"a": 1, "\\u0061": 2}"#.parse().unwrap()).is_err());
}
