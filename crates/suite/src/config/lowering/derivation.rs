//! Follows `derive` back to the fields that a derived field is made from, so that an expectation
//! cannot reach the adapter under another name.

use crate::config::written::Fixtures;
use crate::{Pointer, Template};

/// Lists `field`, and every field that `derive` makes it from, directly or in several steps.
pub(super) fn with_sources<'a>(table: &'a Fixtures, field: &'a Pointer) -> Vec<&'a Pointer> {
    let mut sources = vec![field];
    let mut next = 0;
    while let Some(source) = sources.get(next) {
        if let Some(template) = source.field().and_then(|name| table.derive.get(name)) {
            let unseen: Vec<&Pointer> =
                template.pointers().filter(|pointer| !sources.contains(pointer)).collect();
            sources.extend(unseen);
        }
        next += 1;
    }
    sources
}

/// Finds a field that the adapter is sent, and from which it could learn the value of `secret`.
///
/// The adapter is sent the fields in `input`, and those that fill the holes in the kind's name.
pub(super) fn revealing_input<'a>(
    table: &'a Fixtures,
    input: &'a [Pointer],
    secret: &Pointer,
) -> Option<&'a Pointer> {
    let secret_sources = with_sources(table, secret);
    let is_secret = |field: &Pointer| secret_sources.iter().any(|source| source.overlaps(field));

    let in_kind_name = table.kind.iter().flat_map(Template::pointers);
    let mut sent_fields = input.iter().chain(in_kind_name);
    sent_fields.find(|sent| with_sources(table, sent).into_iter().any(is_secret))
}
