//! The fields of a case that is being read, each with the place in the file that it comes from.

use std::ops::Deref;

use super::{Claim, Fates, Source, child_of, is_empty_container, is_empty_element};
use crate::exact::Value;
use crate::fields::CopyBudget;
use crate::{Fields, Held, Pointer, Problem};

/// The fields of a case, with their sources. The fields can be read as [`Fields`], but change only
/// through this type, which keeps the sources in step.
pub(crate) struct Traced {
    fields: Fields,
    /// The source of each field, in the order of the fields.
    sources: Vec<Source>,
}

impl Deref for Traced {
    type Target = Fields;

    fn deref(&self) -> &Fields {
        &self.fields
    }
}

impl Traced {
    /// Makes fields of the members of an object, or of the items of a list.
    pub(crate) fn of(value: Value, source: &Source, fates: &mut Fates) -> Result<Self, Problem> {
        // An empty case has no field through which it could be claimed later.
        if is_empty_container(&value) {
            fates.claim(source, Claim::Cases);
        }
        let sources = fates.children(&value, source);
        Ok(Self { fields: Fields::of(value)?, sources })
    }

    /// The field, or the part of a field, that `pointer` names, with its source.
    pub(crate) fn locate(&self, pointer: &Pointer, fates: &mut Fates) -> Option<(&Value, Source)> {
        let (name, rest) = pointer.tokens().split_first()?;
        let (value, source) = self.traced_field(name)?;
        fates.locate(value, source, rest)
    }

    /// The field called `name`, with its source.
    pub(crate) fn traced_field(&self, name: &str) -> Option<(&Value, &Source)> {
        let (_, value, source) = self.traced_fields().find(|(field, ..)| *field == name)?;
        Some((value, source))
    }

    /// Each field with its name and its source.
    pub(crate) fn traced_fields(&self) -> impl Iterator<Item = (&str, &Value, &Source)> {
        self.fields.iter().zip(&self.sources).map(|((name, value), source)| (name, value, source))
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|(field, _)| field == name)
    }

    /// Records a use of every value that `pointer` stands for. A `*` stands for each item of a
    /// list, and the empty pointer for the whole case.
    pub(crate) fn claim(&self, pointer: &Pointer, claim: Claim, fates: &mut Fates) {
        if pointer.tokens().is_empty() {
            for source in &self.sources {
                fates.claim(source, claim);
            }
        }
        for part in self.expand(pointer).iter() {
            if let Some((_, source)) = self.locate(part, fates) {
                fates.claim(&source, claim);
            }
        }
    }

    /// Claims each empty list or object that `pointer` passes through. If the config reads
    /// `/options/mode`, then `"options": {}` only says that there is no mode.
    pub(crate) fn claim_blanks_on_the_way(&self, pointer: &Pointer, fates: &mut Fates) {
        for depth in 1..pointer.tokens().len() {
            let container = Pointer::of(&pointer.tokens()[..depth]);
            for part in self.expand(&container).iter() {
                if let Some((value, source)) = self.locate(part, fates)
                    && (is_empty_container(value) || is_empty_element(value))
                {
                    fates.claim(&source, Claim::Blank);
                }
            }
        }
    }

    /// Gives these `names` to the first items of a case that is written as a list.
    pub(crate) fn name_items(&mut self, names: &[String]) {
        self.fields.name_items(names);
    }

    /// Adds a field that the case does not have yet.
    pub(crate) fn push(&mut self, name: &str, held: Held, source: Source) {
        self.fields.push(name.to_owned(), held);
        self.sources.push(source);
    }

    /// The field called `name`, for changing it together with its source.
    pub(crate) fn field_mut(&mut self, name: &str) -> Option<(&mut Held, &mut Source)> {
        let position = self.position(name)?;
        Some((self.fields.held_mut(name)?, &mut self.sources[position]))
    }

    /// Puts `new`, which comes from `source`, at `pointer`. Missing objects on the way are created.
    pub(crate) fn set(&mut self, pointer: &Pointer, new: Held, source: Source, fates: &mut Fates) {
        let Some((name, rest)) = pointer.tokens().split_first() else { return };
        self.claim_blanks_on_the_way(pointer, fates);
        self.fields.set(pointer, new);

        let is_new_field = self.sources.len() < self.fields.iter().count();
        if is_new_field {
            self.sources.push(Source::Config);
        }
        if let Some((held, field_source)) = self.field_mut(name) {
            *source_mut(held, field_source, rest, fates) = source;
        }
    }

    /// Removes the field or member that `pointer` names.
    pub(crate) fn remove(&mut self, pointer: &Pointer, fates: &Fates) {
        match pointer.tokens() {
            [] => {}
            [name] => {
                if let Some(position) = self.position(name) {
                    self.sources.remove(position);
                }
            }
            [name, between @ .., last] => {
                if let Some((held, field_source)) = self.field_mut(name)
                    && let Some(parent @ Value::Object(_)) = crate::pointer::follow(held, between)
                    && let Some((position, _)) = child_of(parent, last)
                {
                    let parent_source = source_mut(held, field_source, between, fates);
                    children_mut(parent, parent_source, fates).remove(position);
                }
            }
        }
        self.fields.remove(pointer);
    }

    /// Returns the value at `pointer`. If `may_move`, it is moved out and null is left in its
    /// place, which saves a copy. The source stays, and no claim is made.
    pub(crate) fn take(
        &mut self,
        pointer: &Pointer,
        may_move: bool,
        copies: &mut CopyBudget,
    ) -> Result<Option<Held>, Problem> {
        self.fields.take(pointer, may_move, copies)
    }

    /// Removes and returns the fields whose names `is_wanted` accepts, and puts `claim` on each.
    pub(crate) fn extract(
        &mut self,
        is_wanted: impl Fn(&str) -> bool,
        claim: Claim,
        fates: &mut Fates,
    ) -> Fields {
        let chosen: Vec<bool> = self.fields.iter().map(|(name, _)| is_wanted(name)).collect();
        let mut is_chosen = chosen.iter().copied();
        for source in self.sources.extract_if(.., |_| is_chosen.next() == Some(true)) {
            fates.claim(&source, claim);
        }
        self.fields.extract(&chosen)
    }
}

/// The source of the part of `value` that `tokens` lead to, for changing it. The part must exist.
fn source_mut<'s>(
    value: &Value,
    source: &'s mut Source,
    tokens: &[String],
    fates: &Fates,
) -> &'s mut Source {
    let [token, rest @ ..] = tokens else { return source };
    let Some((position, child)) = child_of(value, token) else { return source };
    source_mut(child, &mut children_mut(value, source, fates)[position], rest, fates)
}

/// Splits the `source` of `value` into a source for each child, and returns those for changing.
/// Children that have been added to `value` since get [`Source::Config`].
pub(crate) fn children_mut<'s>(
    value: &Value,
    source: &'s mut Source,
    fates: &Fates,
) -> &'s mut Vec<Source> {
    match source {
        Source::Children(children) => {
            children.resize(child_count(value), Source::Config);
            children
        }
        whole => {
            *whole = Source::Children(fates.children(value, whole));
            children_mut(value, whole, fates)
        }
    }
}

fn child_count(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.len(),
        Value::Object(members) => members.len(),
        _ => 0,
    }
}
