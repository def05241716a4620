//! Stands in for the module `validation` when the feature `validate` is off. A document is then read
//! by its shape alone, and a value that might be one of several variants is tried as each in turn.

use std::any::TypeId;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;

use super::variants::{Ambiguity, ReadVariant};
use super::{Error, Json, Result, SubschemaRef};

/// Has the methods of the real `Validators`, and holds nothing.
pub(super) struct Validators;

impl Validators {
    pub(super) const fn new(_: &'static [(&'static str, &'static str)], _: bool) -> Self {
        Self
    }

    pub(super) fn check_before_reading(&self, _: SubschemaRef, _: Json<'_>) -> Result<()> {
        Ok(())
    }

    pub(super) fn validate(&self, _: SubschemaRef, _: Json<'_>) -> Result<()> {
        Err(Error::new("this needs the feature `validate`"))
    }

    /// Reads the value as the first of its candidates whose shape it fits.
    pub(super) fn read_ambiguous(
        &self,
        ambiguity: &Ambiguity<'_>,
        read: ReadVariant<'_>,
    ) -> Result<()> {
        let address = ambiguity.json.address();
        if !CHOICES.with_borrow(|choices| choices.addresses.contains(&address)) {
            let _outermost = OuterChoices::replace_for(ambiguity.json);
            return try_each(ambiguity, read).map(drop);
        }

        let key = (address, ambiguity.union);
        if let Some(choice) = CHOICES.with_borrow(|choices| choices.made.get(&key).cloned()) {
            return read(choice?);
        }
        let choice = try_each(ambiguity, read);
        CHOICES.with_borrow_mut(|choices| choices.made.insert(key, choice.clone()));
        choice.map(drop)
    }
}

/// Returns the first variant that can be read. If none can, it fails with the error that lies
/// deepest in the value, since that variant came nearest to fitting.
fn try_each(ambiguity: &Ambiguity<'_>, read: ReadVariant<'_>) -> Result<usize> {
    let depth = |error: &Error| error.pointer.matches('/').count();
    let mut tried = Vec::new();
    let mut deepest: Option<Error> = None;
    for arm in &ambiguity.candidates {
        if tried.contains(&arm.variant) {
            continue;
        }
        tried.push(arm.variant);

        let Err(error) = read(arm.variant) else { return Ok(arm.variant) };
        if deepest.as_ref().is_none_or(|deepest| depth(&error) > depth(deepest)) {
            deepest = Some(error);
        }
    }
    Err(deepest.unwrap_or_else(|| Error::new("there is no variant to try")))
}

/// What has been found out about the unions within the outermost value that is being tried.
///
/// Each variant of that value reads its contents again. Without this record, every union in them
/// would try all its variants again too, and the time would double with each level of nesting.
#[derive(Default)]
struct Choices {
    /// The addresses of that value and its contents. A type of the user's may read from another
    /// tape meanwhile, whose addresses say nothing once it is freed.
    addresses: Range<usize>,
    /// For the address of a value and a union, the variant that fits, or why none does.
    made: HashMap<(usize, TypeId), Result<usize>>,
}

thread_local! {
    static CHOICES: RefCell<Choices> = RefCell::default();
}

/// The record that was in use before. It is put back when this is dropped, even by a panic.
struct OuterChoices(Choices);

impl OuterChoices {
    /// Starts an empty record for `json`.
    fn replace_for(json: Json<'_>) -> Self {
        let slots = json.0.as_ptr_range();
        let addresses = slots.start.addr()..slots.end.addr();
        Self(CHOICES.replace(Choices { addresses, made: HashMap::new() }))
    }
}

impl Drop for OuterChoices {
    fn drop(&mut self) {
        CHOICES.set(std::mem::take(&mut self.0));
    }
}
