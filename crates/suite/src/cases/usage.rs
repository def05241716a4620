//! Which of the names in a table have been seen to select something.

use crate::config::{Kind, Probe, Usage, Use};
use crate::exact::Value;
use crate::template::CaseLocation;
use crate::{Fields, Pointer, spelling};

/// One usage for each of a kind's uses.
#[derive(Clone, Debug)]
pub(crate) struct UsageTally(Vec<Usage>);

impl UsageTally {
    pub(crate) fn new(kind: &Kind) -> Self {
        Self(vec![Usage::NotYet; kind.uses.len()])
    }

    /// Adds what was seen in another file.
    pub(crate) fn add(&mut self, other: &Self) {
        for (own, other) in self.0.iter_mut().zip(&other.0) {
            *own = (*own).max(*other);
        }
    }

    /// Each use of `kind`, with how far it has been seen.
    pub(crate) fn of<'a>(&'a self, kind: &'a Kind) -> impl Iterator<Item = (&'a Use, Usage)> {
        kind.uses.iter().zip(self.0.iter().copied())
    }

    /// Notes that `probe` has selected something.
    pub(crate) fn found(&mut self, kind: &Kind, probe: &Probe) {
        for (used, usage) in kind.uses.iter().zip(&mut self.0) {
            if used.probe == *probe {
                *usage = Usage::Found;
            }
        }
    }

    /// Notes that a case could not be completed, and so might have had anything.
    pub(super) fn give_up(&mut self) {
        self.0.fill(Usage::Found);
    }

    /// Looks in one case for all that has not been found yet.
    pub(super) fn look(&mut self, kind: &Kind, case: &Fields, at: CaseLocation<'_>) {
        for (used, usage) in kind.uses.iter().zip(&mut self.0) {
            if *usage != Usage::Found {
                *usage = (*usage).max(sight(&used.probe, case, at));
            }
        }
    }
}

fn sight(probe: &Probe, case: &Fields, at: CaseLocation<'_>) -> Usage {
    let found_if = |is_found: bool| if is_found { Usage::Found } else { Usage::Missed };
    match probe {
        Probe::Field(field) => found_if(case.has(field)),
        Probe::Hole(hole) => found_if(hole.can_be_filled(case, at)),
        Probe::FileDefaults(pointer) => {
            found_if(pointer.get(&at.document.value).and_then(Value::as_object).is_some())
        }
        Probe::By { want, part } => in_items(case.get(want), part),
        Probe::Ignored { want, member } => {
            case.get(want).map_or(Usage::NotYet, |wanted| at_member(wanted, member.tokens()))
        }
        Probe::Cases | Probe::Comments | Probe::Aside(_) | Probe::Markup(_) => Usage::NotYet,
    }
}

/// Alternatives are lists in a list, so lists are looked into at any depth.
fn in_items(value: Option<&Value>, part: &Pointer) -> Usage {
    match value {
        Some(Value::Array(items)) => {
            items.iter().map(|item| in_items(Some(item), part)).max().unwrap_or_default()
        }
        Some(item @ Value::Object(_)) if part.get(item).is_some() => Usage::Found,
        Some(Value::Object(_)) => Usage::Missed,
        _ => Usage::NotYet,
    }
}

/// Whether `value` has the member that `tokens` lead to, or has a slip for it instead.
pub(super) fn at_member(value: &Value, tokens: &[String]) -> Usage {
    let [token, rest @ ..] = tokens else { return Usage::Found };
    let in_child = |(name, child): (std::borrow::Cow<'_, str>, &Value)| {
        if token == "*" || *token == name {
            at_member(child, rest)
        } else if spelling::is_slip(token, &name) {
            Usage::Missed
        } else {
            Usage::NotYet
        }
    };
    value.children().map(in_child).max().unwrap_or_default()
}
