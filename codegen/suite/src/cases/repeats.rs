//! A key may be repeated only inside input, where that can be the point of a case. Anywhere else,
//! one of its values would be lost.

use super::Reached;
use crate::config::{Completion, Kind};
use crate::exact::index_of;
use crate::{Document, Place, Pointer, Problem};

/// Fails at the first repeated key that is neither inside input nor set aside.
pub(crate) fn refuse_repeats_outside_input(
    document: &Document,
    reached: &[Reached<'_>],
) -> Result<(), Problem> {
    document.refuse_repeats(|way| reached.iter().any(|reached| is_allowed(reached, way)))
}

/// Whether the object at the end of `way` may have a key twice.
fn is_allowed(reached: &Reached<'_>, way: &[String]) -> bool {
    let kind = reached.kind;
    let rest_within = |place: &Place| way.strip_prefix(place.pointer.tokens());
    if reached.aside.iter().any(|place| rest_within(place).is_some()) {
        return true;
    } else if let Some(rest) = reached.cases.iter().rev().find_map(rest_within) {
        return is_input(kind, rest);
    }
    kind.completion.iter().any(|step| match step {
        Completion::FileDefaults(at) => {
            way.strip_prefix(at.tokens()).is_some_and(|rest| is_input(kind, rest))
        }
        _ => (0..way.len())
            .any(|at| step.inherited() == Some(&way[at]) && is_input(kind, &way[at..])),
    })
}

/// Whether all that `way` leads to in a case, as it is written, is sent.
fn is_input(kind: &Kind, way: &[String]) -> bool {
    let [first, rest @ ..] = way else { return false };
    let name_of_position = kind.completion.iter().find_map(|step| match step {
        Completion::Positions { names, .. } => names.get(index_of(first)?),
        _ => None,
    });
    let field = Pointer::of([name_of_position.unwrap_or(first)].into_iter().chain(rest));
    let steps = kind.checks().and_then(|checks| checks.steps.as_ref());
    if let Some(in_steps) = steps.and_then(|steps| field.tokens().strip_prefix(steps.tokens())) {
        let is_listed = in_steps.first().is_some_and(|token| index_of(token).is_some());
        return is_input(kind, &in_steps[usize::from(is_listed)..]);
    }
    let is_around = |sent: &Pointer| sent.tokens().len() <= way.len() && sent.overlaps(&field);
    kind.is_envelope_input(first) || kind.sending.listed().iter().any(is_around)
}
