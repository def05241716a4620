//! The parts of a case that can fail apart from one another: each check of each step, and the
//! verdict of a step that must be rejected or has no check. A baseline records them by name.

use std::collections::HashMap;

use conformkit_suite::cases::{Case, Expect, Step, Want};

/// One part of a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Part {
    Verdict,
    /// The want with this index.
    Check(usize),
}

/// The parts of `step`, but for the checks that do not bind.
pub(super) fn of_step(step: &Step, binds: impl Fn(&Want) -> bool) -> Vec<Part> {
    let wants = step.wants.iter().enumerate().filter(|(_, want)| binds(want));
    let mut parts: Vec<Part> = wants.map(|(index, _)| Part::Check(index)).collect();
    if parts.is_empty() || step.expect == Expect::Reject {
        parts.insert(0, Part::Verdict);
    }
    parts
}

/// A check is named after the field with its wanted value or, if it has none, the part of the answer.
fn name_of(step: &Step, part: Part) -> String {
    let own = match part {
        Part::Verdict => "verdict".to_owned(),
        Part::Check(index) => {
            let check = &step.wants[index].check;
            let mut pointers = [&check.want, &check.got].into_iter().map(ToString::to_string);
            pointers.find(|pointer| !pointer.is_empty()).unwrap_or_else(|| "answer".to_owned())
        }
    };
    if step.label.is_empty() { own } else { format!("{}: {own}", step.label) }
}

/// The sorted names of the `failing` parts, which are given for each step. Of parts that would have
/// one name, the later ones get a number.
pub(super) fn names(case: &Case, failing: &[Vec<Part>]) -> Vec<String> {
    let mut times_seen = HashMap::<String, usize>::new();
    let mut names = Vec::new();
    for (step, failing) in case.steps.iter().zip(failing) {
        let mut failing = failing.iter().peekable();
        for part in [Part::Verdict].into_iter().chain((0..step.wants.len()).map(Part::Check)) {
            let name = name_of(step, part);
            let times = times_seen.entry(name.clone()).or_default();
            *times += 1;
            if failing.next_if_eq(&&part).is_some() {
                names.push(if *times == 1 { name } else { format!("{name} ({times})") });
            }
        }
    }
    names.sort();
    names
}
