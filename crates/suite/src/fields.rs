//! The fields of a case. What many cases inherit is held once, and shared among them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use crate::exact::{Value, write_string};
use crate::limits::MAX_COPIED_BYTES;
use crate::pointer::{EACH, follow, follow_mut};
use crate::{ErrorCode, Pointer, Problem, odd};

/// A value that is one case's own, or that several share.
#[derive(Clone, Debug)]
pub enum Held {
    /// No other case has it.
    Own(Value),
    /// It comes from a group, a default or an earlier case.
    Shared(Arc<Value>),
}

impl Deref for Held {
    type Target = Value;

    fn deref(&self) -> &Value {
        match self {
            Self::Own(value) => value,
            Self::Shared(value) => value,
        }
    }
}

impl Held {
    /// The value, for changing it. One that is shared is copied first.
    pub(crate) fn to_mut(&mut self) -> &mut Value {
        match self {
            Self::Own(value) => value,
            Self::Shared(value) => Arc::make_mut(value),
        }
    }

    /// A handle on the same value, which is shared from now on.
    pub(crate) fn share(&mut self) -> Self {
        if let Self::Own(value) = self {
            *self = Self::Shared(Arc::new(std::mem::take(value)));
        }
        self.clone()
    }
}

/// Counts what the cases of one file copy from what they share, and refuses too much.
#[derive(Debug, Default)]
pub(crate) struct Copies(usize);

impl Copies {
    pub(crate) fn bytes(&self) -> usize {
        self.0
    }

    pub(crate) fn count_bytes(&mut self, bytes: usize) -> Result<(), Problem> {
        self.0 += bytes;
        if self.0 > MAX_COPIED_BYTES {
            return Err(ErrorCode::LimitExceeded.because(format!(
                "the cases change, merge or take apart what they share, and their copies are past the limit of {} MiB",
                MAX_COPIED_BYTES >> 20
            )));
        }
        Ok(())
    }

    pub(crate) fn count(&mut self, value: &Value) -> Result<(), Problem> {
        self.count_bytes(64 + value.as_str().map_or(0, str::len))?;
        match value {
            Value::Array(items) => items.iter().try_for_each(|item| self.count(item)),
            Value::Object(members) => members.iter().try_for_each(|(name, member)| {
                self.0 += name.len();
                self.count(member)
            }),
            _ => Ok(()),
        }
    }

    /// Counts `held` if changing it would copy it.
    pub(crate) fn count_shared(&mut self, held: &Held) -> Result<(), Problem> {
        match held {
            Held::Shared(value) if Arc::strong_count(value) > 1 => self.count(value),
            _ => Ok(()),
        }
    }
}

/// Something that is worked out from fields, and only once for a value that cases share.
pub struct PerField {
    work: fn(&Value) -> String,
    /// For each name, the value that was last shared under it, and the result for that.
    last: HashMap<String, (Arc<Value>, String)>,
}

impl PerField {
    /// For the results of `work`.
    pub fn new(work: fn(&Value) -> String) -> Self {
        Self { work, last: HashMap::new() }
    }

    /// For the digests of values, as they are written.
    pub fn digests() -> Self {
        Self::new(|value| crate::files::digest(value.to_string()))
    }

    /// The result for `held`, which is the field `name` of some case.
    pub fn of(&mut self, name: &str, held: &Held) -> String {
        let Held::Shared(value) = held else { return (self.work)(held) };
        if !self.last.get(name).is_some_and(|(last, _)| Arc::ptr_eq(last, value)) {
            self.last.insert(name.to_owned(), (Arc::clone(value), (self.work)(value)));
        }
        self.last[name].1.clone()
    }

    /// Each name in `fields`, with its result.
    pub fn of_all<'a>(&mut self, fields: &'a Fields) -> Vec<(&'a str, String)> {
        fields.fields.iter().map(|(name, held)| (name.as_str(), self.of(name, held))).collect()
    }
}

/// Named values, in order: a case, or the input that is taken from it.
///
/// `{}` prints it as a compact JSON object.
#[derive(Clone, Debug, Default)]
pub struct Fields {
    fields: Vec<(String, Held)>,
    /// For a case that is written as a list: how many items it has. They are named 0, 1 and so on.
    positions: Option<usize>,
}

impl Fields {
    /// The members of an object, or the items of a list.
    pub fn of(value: Value) -> Result<Self, Problem> {
        match value {
            Value::Object(members) => Ok(members.into_iter().collect()),
            Value::Array(items) => {
                let positions = Some(items.len());
                let named = items.into_iter().enumerate().map(|(at, item)| (at.to_string(), item));
                Ok(Self { positions, ..named.collect() })
            }
            other => Err(ErrorCode::MalformedCase
                .because(format!("expected an object or a list, found {}", other.type_name()))),
        }
    }

    /// Each field with its name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.fields.iter().map(|(name, held)| (name.as_str(), &**held))
    }

    /// The items, if it was written as a list.
    pub(crate) fn items(&self) -> Option<impl Iterator<Item = &Value>> {
        Some(self.iter().take(self.positions?).map(|(_, item)| item))
    }

    /// Gives the first items of a case that is written as a list these `names`.
    pub(crate) fn name_items(&mut self, names: &[String]) {
        let count = self.positions.take().unwrap_or(0);
        for ((name, _), new) in self.fields[..count].iter_mut().zip(names) {
            name.clone_from(new);
        }
    }

    /// The field called `name`.
    pub fn field(&self, name: &str) -> Option<&Value> {
        self.iter().find(|(known, _)| *known == name).map(|(_, value)| value)
    }

    pub(crate) fn held_mut(&mut self, name: &str) -> Option<&mut Held> {
        self.fields.iter_mut().find(|(known, _)| known == name).map(|(_, held)| held)
    }

    /// The field, or the part of a field, that `pointer` names.
    pub fn get(&self, pointer: &Pointer) -> Option<&Value> {
        let (name, rest) = pointer.tokens().split_first()?;
        follow(self.field(name)?, rest)
    }

    /// Whether `pointer` names something. The empty one names the whole.
    pub fn has(&self, pointer: &Pointer) -> bool {
        pointer.tokens().is_empty() || self.each(pointer).iter().any(|it| self.get(it).is_some())
    }

    /// What `pointer` stands for: itself or, where it has `*` for a list, a pointer for each item.
    pub(crate) fn each<'a>(&self, pointer: &'a Pointer) -> Cow<'a, [Pointer]> {
        if pointer.wildcards() == 0 {
            return Cow::Borrowed(std::slice::from_ref(pointer));
        }
        let mut found = vec![Pointer::default()];
        for token in pointer.tokens() {
            let step = |around: &Pointer| {
                let tokens = match self.get(around) {
                    Some(Value::Array(items)) if token == EACH => {
                        (0..items.len()).map(|index| index.to_string()).collect()
                    }
                    _ => vec![token.clone()],
                };
                let inside = |last: String| Pointer::of([around.tokens(), &[last]].concat());
                Vec::from_iter(tokens.into_iter().map(inside))
            };
            found = found.iter().flat_map(step).collect();
        }
        found.into()
    }

    /// Makes a list at each place on the way to `pointer` where `model` has one.
    pub(crate) fn add_lists_like(&mut self, model: &Self, pointer: &Pointer) {
        for depth in 1..pointer.tokens().len() {
            let around = Pointer::of(&pointer.tokens()[..depth]);
            let is_list = |fields: &Self| matches!(fields.get(&around), Some(Value::Array(_)));
            if is_list(model) && !is_list(self) {
                self.set(&around, Held::Own(Value::Array(Vec::new())));
            }
        }
    }

    /// Lets copies of it share each value.
    pub fn share_all(&mut self) {
        self.fields.iter_mut().for_each(|(_, held)| drop(held.share()));
    }

    /// Adds a field that it does not have yet.
    pub(crate) fn push(&mut self, name: String, held: Held) {
        self.fields.push((name, held));
    }

    /// Puts `new` where `pointer` says, making objects on the way.
    pub(crate) fn set(&mut self, pointer: &Pointer, new: Held) {
        let Some((name, rest)) = pointer.tokens().split_first() else { return };
        let Some(held) = self.held_mut(name) else {
            self.push(name.clone(), Held::Own(Value::Null));
            return self.set(pointer, new);
        };
        match new {
            new if rest.is_empty() => *held = new,
            Held::Own(new) => Pointer::of(rest).set(held.to_mut(), new),
            Held::Shared(new) => Pointer::of(rest).set(held.to_mut(), (*new).clone()),
        }
    }

    /// Removes what `pointer` names.
    pub(crate) fn remove(&mut self, pointer: &Pointer) {
        match pointer.tokens() {
            [] => {}
            [name] => self.fields.retain(|(known, _)| known != name),
            [name, rest @ ..] => {
                if let Some(held) = self.held_mut(name) {
                    Pointer::of(rest).remove(held.to_mut());
                }
            }
        }
    }

    /// Takes out each field for whose position `chosen` is true.
    pub(crate) fn extract(&mut self, chosen: &[bool]) -> Self {
        let mut is_chosen = chosen.iter().copied();
        let fields = self.fields.extract_if(.., |_| is_chosen.next() == Some(true)).collect();
        Self { fields, positions: None }
    }

    /// What `pointer` names. If `may_move`, null is left in its place, which saves a copy.
    pub(crate) fn take(
        &mut self,
        pointer: &Pointer,
        may_move: bool,
        copies: &mut Copies,
    ) -> Result<Option<Held>, Problem> {
        let Some((name, rest)) = pointer.tokens().split_first() else {
            self.fields.iter().try_for_each(|(_, held)| copies.count_shared(held))?;
            return Ok(Some(Held::Own(self.to_value())));
        };
        Ok(match self.held_mut(name) {
            None => None,
            Some(Held::Own(value)) => follow_mut(value, rest)
                .map(|part| Held::Own(if may_move { std::mem::take(part) } else { part.clone() })),
            Some(shared) if rest.is_empty() => Some(shared.clone()),
            Some(shared) => match follow(shared, rest) {
                Some(part) => {
                    copies.count(part)?;
                    Some(Held::Own(part.clone()))
                }
                None => None,
            },
        })
    }

    /// A copy as one value: an object, or a list if it was written as one and has gained nothing.
    pub fn to_value(&self) -> Value {
        if self.positions == Some(self.fields.len()) {
            self.iter().map(|(_, item)| item.clone()).collect()
        } else {
            Value::object(self.iter().map(|(name, value)| (name, value.clone())))
        }
    }

    /// Each field with its name. Only a value that is still shared is copied.
    pub fn into_members(self) -> impl Iterator<Item = (String, Value)> {
        self.fields.into_iter().map(|(name, held)| match held {
            Held::Own(value) => (name, value),
            Held::Shared(value) => (name, Arc::unwrap_or_clone(value)),
        })
    }

    /// Appends a compact JSON object, which holds no line break, with odd input as it was written.
    pub fn write_compact(&self, out: &mut String) {
        let start = out.len();
        out.push('{');
        for (index, (name, value)) in self.iter().enumerate() {
            if index > 0 {
                out.push(',');
            }
            write_string(name, out);
            out.push(':');
            value.write_compact(out);
        }
        out.push('}');
        if let Cow::Owned(written) = odd::as_written(&out[start..]) {
            out.replace_range(start.., &written);
        }
    }
}

impl FromIterator<(String, Value)> for Fields {
    fn from_iter<I: IntoIterator<Item = (String, Value)>>(members: I) -> Self {
        let fields = members.into_iter().map(|(name, value)| (name, Held::Own(value))).collect();
        Self { fields, positions: None }
    }
}

impl fmt::Display for Fields {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write_compact(&mut text);
        formatter.write_str(&text)
    }
}
