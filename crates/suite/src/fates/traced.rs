//! A case that is being read: its fields, each with where it comes from.

use std::ops::Deref;

use super::{Claim, Fates, Source, child_of, is_empty_container, is_empty_element};
use crate::exact::Value;
use crate::fields::Copies;
use crate::{Fields, Held, Pointer, Problem};

/// The fields of a case. They change only through this type, so each keeps its source.
pub(crate) struct Traced {
    fields: Fields,
    /// One for each field, in the same order.
    sources: Vec<Source>,
}

impl Deref for Traced {
    type Target = Fields;

    fn deref(&self) -> &Fields {
        &self.fields
    }
}

impl Traced {
    /// The members of an object, or the items of a list.
    pub(crate) fn of(value: Value, source: &Source, fates: &mut Fates) -> Result<Self, Problem> {
        if is_empty_container(&value) {
            fates.claim(source, Claim::Cases);
        }
        let sources = fates.children(&value, source);
        Ok(Self { fields: Fields::of(value)?, sources })
    }

    /// What `pointer` names, with its source.
    pub(crate) fn locate(&self, pointer: &Pointer, fates: &mut Fates) -> Option<(&Value, Source)> {
        self.locate_tokens(pointer.tokens(), fates)
    }

    fn locate_tokens(&self, tokens: &[String], fates: &mut Fates) -> Option<(&Value, Source)> {
        let (name, rest) = tokens.split_first()?;
        let (value, source) = self.traced_field(name)?;
        fates.locate(value, source, rest)
    }

    /// The field called `name`, with its source.
    pub(crate) fn traced_field(&self, name: &str) -> Option<(&Value, &Source)> {
        let found = self.traced_fields().find(|(known, ..)| *known == name);
        found.map(|(_, value, source)| (value, source))
    }

    /// Each field with its name and its source.
    pub(crate) fn traced_fields(&self) -> impl Iterator<Item = (&str, &Value, &Source)> {
        self.fields.iter().zip(&self.sources).map(|((name, value), source)| (name, value, source))
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|(known, _)| known == name)
    }

    /// Records a use of all that `pointer` stands for. The empty one stands for the whole case.
    pub(crate) fn claim(&self, pointer: &Pointer, claim: Claim, fates: &mut Fates) {
        if pointer.tokens().is_empty() {
            self.sources.iter().for_each(|source| fates.claim(source, claim));
        }
        for part in self.each(pointer).iter() {
            if let Some((_, source)) = self.locate(part, fates) {
                fates.claim(&source, claim);
            }
        }
    }

    /// Claims each empty list or object in which `pointer` looks for something.
    pub(crate) fn claim_blanks_on_the_way(&self, pointer: &Pointer, fates: &mut Fates) {
        for depth in 1..pointer.tokens().len() {
            let around = Pointer::of(&pointer.tokens()[..depth]);
            for part in self.each(&around).iter() {
                if let Some((value, source)) = self.locate(part, fates)
                    && (is_empty_container(value) || is_empty_element(value))
                {
                    fates.claim(&source, Claim::Blank);
                }
            }
        }
    }

    /// Gives the first items of a case that is written as a list these `names`.
    pub(crate) fn name_items(&mut self, names: &[String]) {
        self.fields.name_items(names);
    }

    /// Adds a field that it does not have yet.
    pub(crate) fn push(&mut self, name: &str, held: Held, source: Source) {
        self.fields.push(name.to_owned(), held);
        self.sources.push(source);
    }

    /// The field called `name`, for changing it together with its source.
    pub(crate) fn field_mut(&mut self, name: &str) -> Option<(&mut Held, &mut Source)> {
        let position = self.position(name)?;
        Some((self.fields.held_mut(name)?, &mut self.sources[position]))
    }

    /// Puts `new` where `pointer` says, making objects on the way.
    pub(crate) fn set(&mut self, pointer: &Pointer, new: Held, source: Source, fates: &mut Fates) {
        let Some((name, rest)) = pointer.tokens().split_first() else { return };
        self.claim_blanks_on_the_way(pointer, fates);
        self.fields.set(pointer, new);
        if self.sources.len() < self.fields.iter().count() {
            self.sources.push(Source::Config);
        }
        if let Some((held, of_field)) = self.field_mut(name) {
            *source_mut(held, of_field, rest, fates) = source;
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
                if let Some((held, of_field)) = self.field_mut(name)
                    && let Some(parent @ Value::Object(_)) = crate::pointer::follow(held, between)
                    && let Some((position, _)) = child_of(parent, last)
                {
                    let of_parent = source_mut(held, of_field, between, fates);
                    children_mut(parent, of_parent, fates).remove(position);
                }
            }
        }
        self.fields.remove(pointer);
    }

    /// What `pointer` names. If `may_move`, null is left in its place, which saves a copy.
    pub(crate) fn take(
        &mut self,
        pointer: &Pointer,
        may_move: bool,
        copies: &mut Copies,
    ) -> Result<Option<Held>, Problem> {
        self.fields.take(pointer, may_move, copies)
    }

    /// Takes out the fields whose names are `wanted`, and records that use of them.
    pub(crate) fn extract(
        &mut self,
        wanted: impl Fn(&str) -> bool,
        claim: Claim,
        fates: &mut Fates,
    ) -> Fields {
        let chosen: Vec<bool> = self.fields.iter().map(|(name, _)| wanted(name)).collect();
        let mut is_chosen = chosen.iter().copied();
        for source in self.sources.extract_if(.., |_| is_chosen.next() == Some(true)) {
            fates.claim(&source, claim);
        }
        self.fields.extract(&chosen)
    }
}

/// The source of the part of `value` that `tokens` lead to. That part must be there.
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

/// Gives each child of `value` a source of its own, so that one of them can change.
pub(crate) fn children_mut<'s>(
    value: &Value,
    source: &'s mut Source,
    fates: &Fates,
) -> &'s mut Vec<Source> {
    match source {
        Source::Children(children) => {
            let count = value.as_array().map(<[Value]>::len);
            let count = count.or(value.as_object().map(|members| members.len()));
            children.resize(count.unwrap_or(0), Source::Config);
            children
        }
        other => {
            *other = Source::Children(fates.children(value, other));
            children_mut(value, other, fates)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Document;

    #[test]
    fn a_member_keeps_its_source_when_those_beside_it_change() {
        let document = Document::parse(r#"{"a": {"b": 1, "c": 2}, "d": 3}"#, false).unwrap();
        let fates = &mut Fates::new(&document);
        let mut case = Traced::of(document.value.clone(), &Source::ROOT, fates).unwrap();
        let pointer = |text: &str| text.parse::<Pointer>().unwrap();

        case.remove(&pointer("/a/b"), fates);
        case.set(&pointer("/a/e/f"), Held::Own(4.into()), Source::Config, fates);
        case.claim(&pointer("/a"), Claim::Input, fates);

        fates.settle();
        assert_eq!(fates.settled_within(0).collect::<Vec<_>>(), [false, true, false]);
    }
}
