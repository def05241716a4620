//! The entries of `rewrite`: changes to the fields of a complete case.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use regex::{Captures, NoExpand, Regex};

use super::completion::{Effect, FileState};
use super::written::{self, Reading};
use crate::exact::{Map, Value};
use crate::fates::{Added, Source, Traced};
use crate::limits::MAX_REPEAT_BYTES;
use crate::template::CaseLocation;
use crate::{ErrorCode, Filter, Held, Pointer, Problem, odd};

/// One change, with the fields and the cases that it is made to.
#[derive(Debug)]
pub struct Rewrite {
    at: Vec<Pointer>,
    pub(super) when: Option<Filter>,
    change: Change,
}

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
    /// Text that is a number, `true`, `false` or `null` becomes that.
    ParseLiteral,
    /// Text becomes the JSON value in it. Text with no value, or with several, is removed, and
    /// the list of them goes to this field if there is one.
    ParseJson(Option<Pointer>),
    /// Text becomes the list of the JSON values in it.
    ParseJsonValues,
}

impl Rewrite {
    pub(super) fn of(written: &written::Rewrite) -> Result<Self, &'static str> {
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
        } else if written.otherwise.is_some()
            && (written.reading != Some(Reading::Json) || written.at.len() > 1)
        {
            return Err("`otherwise` needs `as = \"json\"`, and one field in `at`");
        }
        Ok(Self { at: written.at.clone(), when: written.when.clone(), change })
    }

    /// What it means for the schema of `field`, if anything.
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
        changed.any(|other| other.overlaps(field)).then_some(Effect::Unknown)
    }

    /// Changes `case`. Each field that this removes is returned, with the source of what it held.
    pub(crate) fn apply(
        &self,
        case: &mut Traced,
        at: CaseLocation<'_>,
        around: &mut FileState<'_>,
    ) -> Result<Vec<(&Pointer, Source)>, Problem> {
        let mut removed = Vec::new();
        if self.when.as_ref().is_some_and(|filter| !filter.matches(case)) {
            return Ok(removed);
        }
        for pointer in &self.at {
            let mut lost = Vec::new();
            for field in case.each(pointer).iter() {
                let applied = self.change.apply(case, field, at, around);
                lost.extend(applied.map_err(|problem| problem.within(field))?);
            }
            removed.extend((!lost.is_empty()).then_some((pointer, Source::Joined(lost))));
        }
        Ok(removed)
    }
}

impl Change {
    /// Changes the `field` of `case`. If what it held is lost, the source of that is returned.
    fn apply(
        &self,
        case: &mut Traced,
        field: &Pointer,
        at: CaseLocation<'_>,
        around: &mut FileState<'_>,
    ) -> Result<Option<Source>, Problem> {
        let Some((old, old_source)) = case.locate(field, around.fates) else { return Ok(None) };
        let text = || {
            old.as_str().ok_or_else(|| {
                ErrorCode::MalformedCase
                    .because(format!("expected text to rewrite, found {}", old.type_name()))
            })
        };
        let (place, new) = match self {
            Self::Join => (Some(field), joined(old, &mut around.repeated_bytes)?.into()),
            Self::Replace(pattern, with) => match pattern.replace_all(text()?, NoExpand(with)) {
                Cow::Borrowed(_) => return Ok(None),
                Cow::Owned(new) => (Some(field), new.into()),
            },
            Self::Split(separator) => {
                let mut pieces: Vec<&str> = separator.split(text()?).collect();
                pieces.pop_if(|last| last.is_empty());
                around.copies.count_bytes(64 * pieces.len())?;
                (Some(field), pieces.into_iter().collect())
            }
            Self::Unescape => {
                around.copies.count(old)?;
                (Some(field), unescaped(old)?)
            }
            Self::ParseJsonValues => (Some(field), Value::Array(json_values(text()?)?)),
            Self::ParseLiteral => {
                match old.as_str().filter(|text| text.trim() == *text).map(str::parse) {
                    Some(Ok(literal @ (Value::Null | Value::Bool(_) | Value::Number(_)))) => {
                        (Some(field), literal)
                    }
                    _ => return Ok(None),
                }
            }
            Self::ParseJson(otherwise) => match <[Value; 1]>::try_from(json_values(text()?)?) {
                Ok([only]) => (Some(field), only),
                Err(all) => (otherwise.as_ref(), Value::Array(all)),
            },
        };
        if let Some((around_it, _)) = field.field().and_then(|name| case.field_mut(name)) {
            around.copies.count_shared(around_it)?;
        }
        if place != Some(field) {
            case.remove(field, around.fates);
        }
        let Some(place) = place else { return Ok(Some(old_source)) };
        // To undo escapes keeps the shape, so each part still comes from where it did.
        if new.child_values().next().is_none() || matches!(self, Self::Unescape) {
            case.set(place, Held::Own(new), old_source, around.fates);
            return Ok(None);
        }
        // The text now has parts, each of which needs a use.
        let value = Arc::new(new);
        let source = around.fates.add(Added {
            value: Arc::clone(&value),
            made_from: Some(old_source),
            field: place.clone(),
            case: at.number,
        });
        case.set(place, Held::Shared(value), source, around.fates);
        Ok(None)
    }
}

fn json_values(text: &str) -> Result<Vec<Value>, Problem> {
    // Nearly always it is one value, which is quicker to read alone.
    if let Ok(value) = text.parse() {
        return Ok(vec![value]);
    }
    let values: Result<_, _> = serde_json::Deserializer::from_str(text).into_iter().collect();
    values
        .map_err(|error| ErrorCode::MalformedCase.because(format!("the text is not JSON: {error}")))
}

fn joined(field: &Value, repeated_bytes: &mut usize) -> Result<String, Problem> {
    let mut text = String::new();
    for part in field.one_or_many() {
        if let Some(literal) = part.as_str() {
            text.push_str(literal);
            continue;
        }
        let piece = part.get("repeat").and_then(Value::as_str);
        let times = part
            .get("times")
            .and_then(Value::as_number)
            .filter(|times| times.is_integer() && times.as_f64() >= 0.0);
        let (Some(piece), Some(times), Some(2)) = (piece, times, part.as_object().map(Map::len))
        else {
            return Err(ErrorCode::MalformedCase
                .because("a part is a string, or `{repeat, times}` with a string and a count"));
        };
        let times = times.as_integer().unwrap_or(usize::MAX);
        *repeated_bytes = repeated_bytes.saturating_add(piece.len().saturating_mul(times));
        if *repeated_bytes > MAX_REPEAT_BYTES {
            let message = format!(
                "`repeat` expands the file past the limit of {} MiB",
                MAX_REPEAT_BYTES >> 20
            );
            return Err(ErrorCode::LimitExceeded.because(message));
        }
        text.push_str(&piece.repeat(times));
    }
    Ok(text)
}

/// `value` with each `\uXXXX` in its strings and in the names of its members undone.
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
        other => Ok(other.clone()),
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
