//! The parts of a case that can fail independently: each check of each step, and the verdict of a
//! step that must be rejected or has no check.
//!
//! A baseline records the failing parts by name, so that a known failure of one part does not
//! excuse a new failure of another.

use std::collections::HashMap;

use conformkit_suite::cases::{Case, Expect, Step, Want};

/// One part of a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Part {
    /// Whether the input is accepted or rejected.
    Verdict,
    /// The step's want with this index.
    Check(usize),
}

/// The parts of `step`, with only those wants for which `is_counted` holds. The verdict comes first.
pub(super) fn of_step(step: &Step, is_counted: impl Fn(&Want) -> bool) -> Vec<Part> {
    let wants = step.wants.iter().enumerate().filter(|(_, want)| is_counted(want));
    let mut parts: Vec<Part> = wants.map(|(index, _)| Part::Check(index)).collect();
    if parts.is_empty() || step.expect == Expect::Reject {
        parts.insert(0, Part::Verdict);
    }
    parts
}

/// The sorted names of the failed parts. `failed_parts` has a list for each step of `case`, in the
/// order of [`of_step`].
///
/// Where several parts have one name, the later ones get a number. Parts that held are numbered
/// too, so that a part's name does not depend on which others fail.
pub(super) fn names(case: &Case, failed_parts: &[Vec<Part>]) -> Vec<String> {
    let mut occurrences = HashMap::<String, usize>::new();
    let mut names = Vec::new();
    for (step, failed) in case.steps.iter().zip(failed_parts) {
        let mut failed = failed.iter().peekable();
        let checks = (0..step.wants.len()).map(Part::Check);
        for part in [Part::Verdict].into_iter().chain(checks) {
            let name = name_of(step, part);
            let occurrence = occurrences.entry(name.clone()).or_default();
            *occurrence += 1;

            if failed.next_if_eq(&&part).is_some() {
                names.push(if *occurrence == 1 { name } else { format!("{name} ({occurrence})") });
            }
        }
    }
    names.sort();
    names
}

/// The name of `part`, such as `/sum` or `follow-up 1: verdict`.
fn name_of(step: &Step, part: Part) -> String {
    let name = match part {
        Part::Verdict => "verdict".to_owned(),
        Part::Check(index) => name_of_check(&step.wants[index]),
    };
    if step.label.is_empty() { name } else { format!("{}: {name}", step.label) }
}

/// A check is named after the field that holds its wanted value. A check without such a field, as
/// in Gherkin, is named after the part of the answer that it looks at.
fn name_of_check(want: &Want) -> String {
    for pointer in [&want.check.want, &want.check.got] {
        if !pointer.tokens().is_empty() {
            return pointer.to_string();
        }
    }
    "answer".to_owned()
}
