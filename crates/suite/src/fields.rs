//! [`Fields`] holds the named values of one case, or of the input that is taken from a case.

mod held;
mod per_field;

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

pub(crate) use held::CopyBudget;
pub use held::Held;
pub use per_field::PerField;

use crate::exact::{Value, write_string};
use crate::pointer::{EACH, follow, follow_mut};
use crate::{ErrorCode, Pointer, Problem, odd};

/// Named values, in order: a case, or the input that is taken from it.
///
/// `{}` prints it as a compact JSON object.
#[derive(Clone, Debug, Default)]
pub struct Fields {
    fields: Vec<(String, Held)>,
    /// If the case is written as a list, how many items it has. They are its first fields, and are
    /// named 0, 1 and so on.
    item_count: Option<usize>,
}

impl Fields {
    /// Makes fields of the members of an object, or of the items of a list.
    pub fn of(value: Value) -> Result<Self, Problem> {
        match value {
            Value::Object(members) => Ok(members.into_iter().collect()),
            Value::Array(items) => {
                let item_count = Some(items.len());
                let named =
                    items.into_iter().enumerate().map(|(index, item)| (index.to_string(), item));
                Ok(Self { item_count, ..named.collect() })
            }
            scalar => {
                let message = format!("expected an object or a list, found {}", scalar.type_name());
                Err(ErrorCode::MalformedCase.because(message))
            }
        }
    }

    /// Each field with its name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.fields.iter().map(|(name, held)| (name.as_str(), &**held))
    }

    /// The items, if the case was written as a list.
    pub(crate) fn items(&self) -> Option<impl Iterator<Item = &Value>> {
        Some(self.iter().take(self.item_count?).map(|(_, item)| item))
    }

    /// Gives the first items of a case that is written as a list these `names`.
    pub(crate) fn name_items(&mut self, names: &[String]) {
        let count = self.item_count.take().unwrap_or(0);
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

    /// Whether `pointer` finds something. The empty pointer always does, as it names the whole
    /// case.
    pub fn has(&self, pointer: &Pointer) -> bool {
        pointer.tokens().is_empty()
            || self.expand(pointer).iter().any(|expanded| self.get(expanded).is_some())
    }

    /// Expands each `*` in `pointer` to the indexes of the list that is there. For a list of two,
    /// `/a/*/b` gives `/a/0/b` and `/a/1/b`. Where there is no list, a `*` is an ordinary name.
    pub(crate) fn expand<'a>(&self, pointer: &'a Pointer) -> Cow<'a, [Pointer]> {
        if pointer.wildcards() == 0 {
            return Cow::Borrowed(std::slice::from_ref(pointer));
        }

        let mut expanded = vec![Pointer::default()];
        for token in pointer.tokens() {
            for parent in std::mem::take(&mut expanded) {
                match self.get(&parent) {
                    Some(Value::Array(items)) if token == EACH => {
                        expanded
                            .extend((0..items.len()).map(|index| parent.child(index.to_string())));
                    }
                    _ => expanded.push(parent.child(token.clone())),
                }
            }
        }
        expanded.into()
    }

    /// Makes an empty list at each place on the way to `pointer` where `model` has a list.
    /// Otherwise [`Fields::set`] would make an object there, with an index for its key.
    pub(crate) fn add_lists_like(&mut self, model: &Self, pointer: &Pointer) {
        for depth in 1..pointer.tokens().len() {
            let ancestor = Pointer::of(&pointer.tokens()[..depth]);
            let is_list = |fields: &Self| matches!(fields.get(&ancestor), Some(Value::Array(_)));
            if is_list(model) && !is_list(self) {
                self.set(&ancestor, Held::Own(Value::Array(Vec::new())));
            }
        }
    }

    /// Makes every value shared, so that a clone of these fields is cheap.
    pub fn share_all(&mut self) {
        for (_, held) in &mut self.fields {
            held.share();
        }
    }

    /// Adds a field. There must be no field of that `name` yet.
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

    /// Moves some fields into a new `Fields`. `chosen` has a flag for each field, in order.
    pub(crate) fn extract(&mut self, chosen: &[bool]) -> Self {
        let mut is_chosen = chosen.iter().copied();
        let fields = self.fields.extract_if(.., |_| is_chosen.next() == Some(true)).collect();
        Self { fields, item_count: None }
    }

    /// Gets the value at `pointer` as cheaply as possible. If `may_move`, a value that no other
    /// case shares is moved out, and `null` is left in its place. CopyBudget of shared values are
    /// counted.
    pub(crate) fn take(
        &mut self,
        pointer: &Pointer,
        may_move: bool,
        copies: &mut CopyBudget,
    ) -> Result<Option<Held>, Problem> {
        let Some((name, rest)) = pointer.tokens().split_first() else {
            // The empty pointer asks for the whole case.
            self.fields.iter().try_for_each(|(_, held)| copies.count_shared(held))?;
            return Ok(Some(Held::Own(self.to_value())));
        };
        let Some(held) = self.held_mut(name) else { return Ok(None) };

        match held {
            Held::Own(value) => {
                let Some(part) = follow_mut(value, rest) else { return Ok(None) };
                Ok(Some(Held::Own(if may_move { std::mem::take(part) } else { part.clone() })))
            }
            Held::Shared(_) if rest.is_empty() => Ok(Some(held.clone())),
            Held::Shared(value) => {
                let Some(part) = follow(value, rest) else { return Ok(None) };
                copies.count(part)?;
                Ok(Some(Held::Own(part.clone())))
            }
        }
    }

    /// Copies the fields into an object, or into a list if the case was written as a list and has
    /// gained no field since.
    pub fn to_value(&self) -> Value {
        if self.item_count == Some(self.fields.len()) {
            self.iter().map(|(_, item)| item.clone()).collect()
        } else {
            Value::object(self.iter().map(|(name, value)| (name, value.clone())))
        }
    }

    /// Gives up each field with its name. Only a value that is still shared is copied.
    pub fn into_members(self) -> impl Iterator<Item = (String, Value)> {
        self.fields.into_iter().map(|(name, held)| match held {
            Held::Own(value) => (name, value),
            Held::Shared(value) => (name, Arc::unwrap_or_clone(value)),
        })
    }

    /// Appends the fields as a JSON object on one line. Repeated keys and halves of surrogate pairs
    /// come out as they were written in the fixture.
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
        Self { fields, item_count: None }
    }
}

impl fmt::Display for Fields {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write_compact(&mut text);
        formatter.write_str(&text)
    }
}
