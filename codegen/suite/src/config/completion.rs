//! The steps that complete a case as written. Each says here what it does to a case, and what
//! that means for the case's schema.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use regex::{NoExpand, Regex};

use super::{Include, Included};
use crate::exact::{Map, Value};
use crate::fields::Copies;
use crate::limits::MAX_REPEAT_BYTES;
use crate::pointer::follow;
use crate::template::Whereabouts;
use crate::{ErrorCode, Fields, Held, Pointer, Problem, Template};

/// One step.
#[derive(Debug)]
pub enum Completion {
    /// The items of a case that is a list have these names.
    Positions {
        /// The names.
        names: Vec<String>,
        /// Whether the list is a stretch of a longer one, and so has no schema of its own.
        is_flat: bool,
    },
    /// A case that lacks this field takes it from the case before. `null` cancels it.
    Carry(String),
    /// A case that lacks this field takes it from the nearest enclosing object that has it.
    Inherit(String),
    /// Like `Inherit`, and objects are merged at every depth with those of all enclosing objects.
    Merge(String),
    /// The field becomes a list: what each enclosing object has of it, and last the case's own.
    Stack(String),
    /// A case takes the fields that it lacks from the object here in its file.
    FileDefaults(Pointer),
    /// A case that lacks this field has this value.
    Default(String, Arc<Value>),
    /// A case gets this field from the template.
    Derive(String, Template),
    /// A case gets a field from another file.
    Include(Include),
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
    /// Text becomes the list of its pieces between matches. A match at its end starts no piece.
    Split(Regex),
    /// Text that is a number, `true`, `false` or `null` becomes that.
    ParseLiteral,
    /// Text becomes the JSON value in it. Text with no value, or with several, is removed, and
    /// the list of them goes to this field if there is one.
    ParseJson(Option<Pointer>),
}

/// What a step means for the schema of one field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect<'a> {
    /// It is what the schema says of the item at this position.
    FromPosition(usize),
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
    /// It is what this other field is, as that is written.
    CopyOf(&'a Pointer),
    /// It is a string, and always there.
    AlwaysText,
    /// It may be anything, or absent.
    Unknown,
}

/// What completing the cases of one file keeps from one case to the next.
pub(crate) struct Surroundings {
    carried: HashMap<String, Held>,
    /// The values that cases have taken from the document, by their address in it.
    shared: HashMap<*const Value, Arc<Value>>,
    pub repeated_bytes: usize,
    pub copies: Copies,
    pub included: Included,
}

impl Surroundings {
    /// For a file of the suite at `root`.
    pub(crate) fn new(root: &Path) -> Self {
        Self {
            carried: HashMap::new(),
            shared: HashMap::new(),
            repeated_bytes: 0,
            copies: Copies::default(),
            included: Included::new(root),
        }
    }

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
            Self::Positions { names, is_flat: true } => {
                names.iter().any(|name| is_named(name)).then_some(Effect::Unknown)
            }
            Self::Positions { names, .. } => {
                names.iter().position(|name| is_named(name)).map(Effect::FromPosition)
            }
            Self::Derive(name, template) if template.pointers().next().is_none() => {
                is_named(name).then_some(Effect::AlwaysText)
            }
            Self::Derive(name, template) => is_named(name).then(|| match template.lone_field() {
                Some(source) => Effect::CopyOf(source),
                None if !template.is_one_hole() => Effect::Text,
                None => Effect::Unknown,
            }),
            Self::Include(include) => include.at.overlaps(field).then_some(Effect::Unknown),
            Self::Carry(name) => is_named(name).then_some(Effect::MayBeCancelled),
            Self::Inherit(name) => is_named(name).then_some(Effect::FromEnclosing),
            Self::Merge(name) | Self::Stack(name) => is_named(name).then_some(Effect::Merged),
            Self::FileDefaults(pointer) => Some(Effect::FromFileDefaults(pointer)),
            Self::Default(name, value) => {
                (field.tokens() == [name.as_str()]).then_some(Effect::Defaulted(value))
            }
            Self::Rewrite(at, Change::Replace(..) | Change::Join) if at == field => {
                Some(Effect::Text)
            }
            Self::Rewrite(_, Change::ParseJson(Some(other))) if other.overlaps(field) => {
                Some(Effect::Unknown)
            }
            Self::Rewrite(at, _) => at.overlaps(field).then_some(Effect::Unknown),
        }
    }

    /// The field that it passes down from enclosing objects, if it does.
    pub(crate) fn inherited(&self) -> Option<&str> {
        match self {
            Self::Inherit(name) | Self::Merge(name) | Self::Stack(name) => Some(name),
            _ => None,
        }
    }

    /// The template that it fills, if it has one.
    pub(crate) fn template(&self) -> Option<&Template> {
        match self {
            Self::Derive(_, template) | Self::Include(Include { file: template, .. }) => {
                Some(template)
            }
            _ => None,
        }
    }

    /// Adds to `case` what this step gives it.
    pub(crate) fn fill(
        &self,
        case: &mut Fields,
        at: Whereabouts<'_>,
        around: &mut Surroundings,
    ) -> Result<(), Problem> {
        let (tokens, document) = (at.place.tokens(), at.document);
        let enclosing = |name| {
            (0..tokens.len())
                .rev()
                .filter_map(move |depth| follow(document, &tokens[..depth])?.as_object()?.get(name))
        };
        self.template().map_or(Ok(()), |template| template.refuse_half_filled(case, at))?;
        match self {
            Self::Positions { names, .. } => case.name_items(names),
            Self::Derive(name, template) => {
                let Some(value) = template.value(case, at).map(Cow::into_owned) else {
                    return Ok(());
                };
                if case.field(name).is_some() {
                    let message = format!("`derive` would replace its own `{name}`");
                    return Err(ErrorCode::MalformedCase.because(message));
                }
                around.copies.count(&value)?;
                case.push(name.clone(), Held::Own(value));
            }
            Self::Include(include) => {
                around.included.add_to(case, include, at, &mut around.copies)?
            }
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
            Self::Stack(name) => {
                let mut layers =
                    Vec::from_iter(case.field(name).into_iter().chain(enclosing(name)));
                layers.reverse();
                layers.iter().try_for_each(|layer| around.copies.count(layer))?;
                if !layers.is_empty() {
                    let stack = layers.into_iter().cloned().collect();
                    case.set(&Pointer::of([name]), Held::Own(stack));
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
        let mut removed = None;
        for field in case.each(at).iter() {
            if !change.apply(case, field, around).map_err(|problem| problem.within(field))? {
                removed = Some(at);
            }
        }
        Ok(removed)
    }
}

impl Change {
    /// Changes the field `at` of `case`. Returns `false` if what it held is lost.
    fn apply(
        &self,
        case: &mut Fields,
        at: &Pointer,
        around: &mut Surroundings,
    ) -> Result<bool, Problem> {
        let Some(old) = case.get(at) else { return Ok(true) };
        let text = || {
            old.as_str().ok_or_else(|| {
                ErrorCode::MalformedCase
                    .because(format!("expected text to rewrite, found {}", old.type_name()))
            })
        };
        let (place, new) = match self {
            Self::Join => (Some(at), joined(old, &mut around.repeated_bytes)?.into()),
            Self::Replace(pattern, with) => match pattern.replace_all(text()?, NoExpand(with)) {
                Cow::Borrowed(_) => return Ok(true),
                Cow::Owned(new) => (Some(at), new.into()),
            },
            Self::Split(separator) => {
                let mut pieces = Vec::from_iter(separator.split(text()?));
                pieces.pop_if(|last| last.is_empty());
                around.copies.count_bytes(64 * pieces.len())?;
                (Some(at), pieces.into_iter().collect())
            }
            Self::ParseLiteral => {
                match old.as_str().filter(|it| it.trim() == *it).map(str::parse) {
                    Some(Ok(literal @ (Value::Null | Value::Bool(_) | Value::Number(_)))) => {
                        (Some(at), literal)
                    }
                    _ => return Ok(true),
                }
            }
            Self::ParseJson(otherwise) => match <[Value; 1]>::try_from(json_values(text()?)?) {
                Ok([only]) => (Some(at), only),
                Err(all) => (otherwise.as_ref(), Value::Array(all)),
            },
        };
        let mut new = Held::Own(new);
        if let Some(shared @ Held::Shared(_)) = at.field().and_then(|name| case.held_mut(name)) {
            around.copies.count_shared(shared)?;
            // It is still not what this case itself says.
            new.share();
        }
        if place != Some(at) {
            case.remove(at);
        }
        let Some(place) = place else { return Ok(false) };
        case.set(place, new);
        Ok(true)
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
