//! Keeps track of which names in a table of the config have matched something in the suite. A name
//! that never does is probably misspelt, and the scan reports it at the end.

use crate::config::{Kind, Probe, Usage, Use};
use crate::exact::Value;
use crate::template::CaseLocation;
use crate::{EACH, Fields, Pointer, spelling};

/// Whether each name in one table has matched so far, in the order of that table's `uses`.
#[derive(Clone, Debug)]
pub(crate) struct UsageTally(Vec<Usage>);

impl UsageTally {
    pub(crate) fn new(kind: &Kind) -> Self {
        Self(vec![Usage::NotYet; kind.uses.len()])
    }

    /// Adds the tally of another file for the same table.
    pub(crate) fn add(&mut self, file_tally: &Self) {
        for (total, in_file) in self.0.iter_mut().zip(&file_tally.0) {
            *total = (*total).max(*in_file);
        }
    }

    /// Each name in the table `kind`, with whether it has matched.
    pub(crate) fn entries<'a>(&'a self, kind: &'a Kind) -> impl Iterator<Item = (&'a Use, Usage)> {
        kind.uses.iter().zip(self.0.iter().copied())
    }

    /// Records that the names which `probe` looks for have matched.
    pub(super) fn mark_found(&mut self, kind: &Kind, probe: &Probe) {
        for (name, usage) in kind.uses.iter().zip(&mut self.0) {
            if name.probe == *probe {
                *usage = Usage::Found;
            }
        }
    }

    /// Counts every name as matched. A case that could not be completed might have had any of them.
    pub(super) fn assume_all_found(&mut self) {
        self.0.fill(Usage::Found);
    }

    /// Looks in one case for each name that has not matched yet.
    pub(super) fn search_case(&mut self, kind: &Kind, case: &Fields, location: CaseLocation<'_>) {
        for (name, usage) in kind.uses.iter().zip(&mut self.0) {
            if *usage != Usage::Found {
                *usage = (*usage).max(usage_in_case(&name.probe, case, location));
            }
        }
    }
}

/// Whether `case` has what `probe` looks for.
fn usage_in_case(probe: &Probe, case: &Fields, location: CaseLocation<'_>) -> Usage {
    let found_if = |is_found: bool| if is_found { Usage::Found } else { Usage::Missed };
    match probe {
        Probe::Field(field) => found_if(case.has(field)),
        Probe::Hole(hole) => found_if(hole.can_be_filled(case, location)),
        Probe::FileDefaults(pointer) => {
            found_if(pointer.get(&location.document.value).and_then(Value::as_object).is_some())
        }
        Probe::By { want, part } => {
            case.get(want).map_or(Usage::NotYet, |wanted| usage_in_items(wanted, part))
        }
        Probe::Ignored { want, member } => {
            case.get(want).map_or(Usage::NotYet, |wanted| usage_of_member(wanted, member.tokens()))
        }
        // These concern the document and not a case, so the `Finder` records them.
        Probe::Cases | Probe::Comments | Probe::Aside(_) | Probe::Markup(_) => Usage::NotYet,
    }
}

/// Whether an object among the items of `value` has `part`. Nested lists are searched too, since a
/// want with alternatives is a list of lists.
fn usage_in_items(value: &Value, part: &Pointer) -> Usage {
    match value {
        Value::Array(items) => {
            items.iter().map(|item| usage_in_items(item, part)).max().unwrap_or_default()
        }
        Value::Object(_) if part.get(value).is_some() => Usage::Found,
        Value::Object(_) => Usage::Missed,
        _ => Usage::NotYet,
    }
}

/// Whether `value` has the member that `tokens` lead to. The result is `Missed` only if `value` has
/// a member with nearly that name instead.
pub(super) fn usage_of_member(value: &Value, tokens: &[String]) -> Usage {
    let [token, rest @ ..] = tokens else { return Usage::Found };
    let mut usage = Usage::NotYet;
    for (name, child) in value.children() {
        if token == EACH || *token == name {
            usage = usage.max(usage_of_member(child, rest));
        } else if spelling::is_slip(token, &name) {
            usage = usage.max(Usage::Missed);
        }
    }
    usage
}
