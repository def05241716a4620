//! The steps that complete a case as written. Each says here what it does to a case, and what
//! that means for the case's schema.

use std::collections::HashMap;
use std::sync::Arc;

use regex::Regex;

use crate::exact::{Map, Value};
use crate::fields::Copies;
use crate::limits::MAX_REPEAT_BYTES;
use crate::pointer::follow;
use crate::{ErrorCode, Fields, Held, Pointer, Problem};

/// One step.
#[derive(Debug)]
pub enum Completion {
    /// A case that lacks this field takes it from the case before. `null` cancels it.
    Carry(String),
    /// A case that lacks this field takes it from the nearest enclosing object that has it.
    Inherit(String),
    /// Like `Inherit`, and objects are merged at every depth with those of all enclosing objects.
    Merge(String),
    /// A case takes the fields that it lacks from the object here in its file.
    FileDefaults(Pointer),
    /// A case that lacks this field has this value.
    Default(String, Arc<Value>),
    /// This field is changed.
    Rewrite(Pointer, Change),
}

/// A change to a field.
#[derive(Clone, Debug)]
pub enum Change {
    /// Each match in the text becomes this literal text.
    Replace(Regex, String),
    /// A list of strings and `{repeat, times}` parts becomes one string.
    Join,
    /// Text becomes the JSON value in it. Text with no value, or with several, is removed.
    ParseJson,
}

/// What a step means for the schema of one field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect<'a> {
    /// The field may be absent, even if each case as written must have it.
    MayBeCancelled,
    /// It may also be what the schema says of it in an enclosing object.
    FromEnclosing,
    /// It is put together from several values, and no schema describes the result.
    Merged,
    /// It may also be what the schema says of it in the object here.
    FromFileDefaults(&'a Pointer),
    /// It is always there, and may be this value.
    Defaulted(&'a Value),
    /// It is a string.
    Text,
    /// It may be anything, or absent.
    Unknown,
}

/// What completing the cases of one file keeps from one case to the next.
#[derive(Default)]
pub(crate) struct Surroundings {
    carried: HashMap<String, Held>,
    /// The values that cases have taken from the document, by their address in it.
    shared: HashMap<*const Value, Arc<Value>>,
    repeated_bytes: usize,
    pub copies: Copies,
}

impl Surroundings {
    fn share(&mut self, value: &Value) -> Held {
        let shared = self.shared.entry(value).or_insert_with(|| Arc::new(value.clone()));
        Held::Shared(Arc::clone(shared))
    }

    fn offer(&mut self, case: &mut Fields, name: &str, value: &Value) {
        if case.field(name).is_none() {
            case.push(name.to_owned(), self.share(value));
        }
    }
}

impl Completion {
    /// What it means for the schema of `field`, if anything.
    pub fn effect_on(&self, field: &Pointer) -> Option<Effect<'_>> {
        let is_named = |name: &str| field.field() == Some(name);
        match self {
            Self::Carry(name) => is_named(name).then_some(Effect::MayBeCancelled),
            Self::Inherit(name) => is_named(name).then_some(Effect::FromEnclosing),
            Self::Merge(name) => is_named(name).then_some(Effect::Merged),
            Self::FileDefaults(pointer) => Some(Effect::FromFileDefaults(pointer)),
            Self::Default(name, value) => {
                (field.tokens() == [name.as_str()]).then_some(Effect::Defaulted(value))
            }
            Self::Rewrite(at, Change::Replace(..) | Change::Join) if at == field => {
                Some(Effect::Text)
            }
            Self::Rewrite(at, _) => at.overlaps(field).then_some(Effect::Unknown),
        }
    }

    /// The field that it passes down from enclosing objects, if it does.
    pub(crate) fn inherited(&self) -> Option<&str> {
        if let Self::Inherit(name) | Self::Merge(name) = self { Some(name) } else { None }
    }

    /// Adds to `case`, which is at `place` in `document`, what this step gives it.
    pub(crate) fn fill(
        &self,
        case: &mut Fields,
        place: &Pointer,
        document: &Value,
        around: &mut Surroundings,
    ) -> Result<(), Problem> {
        let tokens = place.tokens();
        let enclosing = |name| {
            (0..tokens.len())
                .rev()
                .filter_map(move |depth| follow(document, &tokens[..depth])?.as_object()?.get(name))
        };
        match self {
            Self::Carry(name) => match case.held_mut(name) {
                Some(own) if **own == Value::Null => {
                    case.remove(&Pointer::of([name]));
                    around.carried.remove(name);
                }
                Some(own) => drop(around.carried.insert(name.clone(), own.share())),
                None => {
                    if let Some(carried) = around.carried.get(name) {
                        case.push(name.clone(), carried.clone());
                    }
                }
            },
            Self::Inherit(name) => {
                if let Some(nearest) = enclosing(name).next() {
                    around.offer(case, name, nearest);
                }
            }
            Self::Merge(name) => {
                for outer in enclosing(name) {
                    match (case.held_mut(name), outer) {
                        (None, _) => around.offer(case, name, outer),
                        (Some(own), Value::Object(members)) => {
                            around.copies.count_shared(own)?;
                            around.copies.count(outer)?;
                            merge(own.to_mut(), members);
                        }
                        (Some(_), _) => {}
                    }
                }
            }
            Self::FileDefaults(pointer) => {
                for (name, value) in
                    pointer.get(document).and_then(Value::as_object).into_iter().flatten()
                {
                    around.offer(case, name, value);
                }
            }
            Self::Default(name, value) => {
                if case.field(name).is_none() {
                    case.push(name.clone(), Held::Shared(Arc::clone(value)));
                }
            }
            Self::Rewrite(..) => {}
        }
        Ok(())
    }

    /// Changes the field of `case` that this step rewrites. Returns the field if it was removed.
    pub(crate) fn rewrite(
        &self,
        case: &mut Fields,
        around: &mut Surroundings,
    ) -> Result<Option<&Pointer>, Problem> {
        let Self::Rewrite(at, change) = self else { return Ok(None) };
        let Some(old) = case.get(at) else { return Ok(None) };
        if matches!((change, old), (Change::Replace(pattern, _), Value::String(text)) if !pattern.is_match(text))
        {
            return Ok(None);
        }
        let new = change.applied(old, around).map_err(|problem| problem.within(at))?;
        let Some(field) = at.field().and_then(|name| case.held_mut(name)) else { return Ok(None) };
        around.copies.count_shared(field)?;
        let Some(new) = new else {
            case.remove(at);
            return Ok(Some(at));
        };
        if let Some(old) = Pointer::of(&at.tokens()[1..]).get_mut(field.to_mut()) {
            *old = new;
        }
        Ok(None)
    }
}

impl Change {
    fn applied(&self, field: &Value, around: &mut Surroundings) -> Result<Option<Value>, Problem> {
        let text = || {
            field.as_str().ok_or_else(|| {
                ErrorCode::MalformedCase
                    .because(format!("expected text to rewrite, found {}", field.type_name()))
            })
        };
        match self {
            Self::Join => joined(field, &mut around.repeated_bytes).map(|text| Some(text.into())),
            Self::Replace(pattern, with) => {
                Ok(Some(pattern.replace_all(text()?, regex::NoExpand(with)).into_owned().into()))
            }
            Self::ParseJson => {
                let values: Result<Vec<Value>, _> =
                    serde_json::Deserializer::from_str(text()?).into_iter().collect();
                let mut values = values.map_err(|error| {
                    ErrorCode::MalformedCase.because(format!("the text is not JSON: {error}"))
                })?;
                Ok(values.pop().filter(|_| values.is_empty()))
            }
        }
    }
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

fn merge(own: &mut Value, outer: &Map) {
    let Value::Object(own) = own else { return };
    for (name, value) in outer {
        match (own.get_mut(name), value) {
            (Some(own), Value::Object(outer)) => merge(own, outer),
            (Some(_), _) => {}
            (None, _) => drop(own.insert(name.clone(), value.clone())),
        }
    }
}
