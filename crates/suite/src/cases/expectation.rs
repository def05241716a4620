//! Works out what one step of a case expects: whether its input is to be accepted, and which of the
//! table's checks apply. It refuses expectations that no answer could meet.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Expect, Want, wanted};
use crate::config::{Check, Checks, Kind, Probe, Source, Use};
use crate::exact::Value;
use crate::fates::{Claim, Fates, Traced, is_blank};
use crate::fields::CopyBudget;
use crate::{ErrorCode, Fields, Filter, Held, Pointer, Problem};

/// Roughly what the copy of a check costs in memory.
const CHECK_BYTES: usize = 1024;

/// What is wanted of the answer to one step.
pub(super) struct Expectation<'a> {
    pub expect: Expect,
    /// Whether the filter `fails` or `accepts` gave `expect`. The step then asserts something even
    /// if it has no value to compare.
    pub is_stated: bool,
    /// Whether an answer may be an error.
    may_be_rejected: bool,
    /// The checks that apply to this step.
    applying: Vec<&'a Arc<Check>>,
}

impl<'a> Expectation<'a> {
    /// Applies the filters and the checks of a table to the fields of a `case` or a follow-up.
    pub(super) fn new(checks: &'a Checks, case: &Fields) -> Self {
        let holds =
            |filter: &Option<Filter>| filter.as_ref().is_some_and(|filter| filter.matches(case));
        let fails = holds(&checks.fails);
        let may_fail = !fails && holds(&checks.may_fail);
        let accepts = !fails && holds(&checks.accepts);

        // In a format with a place for every field, a blank error says only that there is none.
        let wants_no_error = |check: &Check| {
            !fails && check.from == Source::Error && case.get(&check.want).is_some_and(is_blank)
        };
        let applying: Vec<&Arc<Check>> = checks
            .checks
            .iter()
            .filter(|check| check.applies_to(case) || wants_no_items(check, case))
            .filter(|check| !wants_no_error(check))
            .collect();

        let allows_either_answer = may_fail && accepts && checks.record.is_none();
        let expect = if fails {
            Expect::Reject
        } else if allows_either_answer || (may_fail && !applying.is_empty()) {
            Expect::Either
        } else if may_fail {
            Expect::Unstated
        } else if accepts || applying.iter().any(|check| check.requires.is_none()) {
            Expect::Accept
        } else {
            Expect::Unstated
        };
        let is_stated = fails || allows_either_answer || (accepts && !may_fail);
        Self { expect, is_stated, may_be_rejected: fails || may_fail, applying }
    }

    /// Whether `check` compares an output, and the step must be rejected and so will have none.
    fn is_moot(&self, check: &Check) -> bool {
        self.expect == Expect::Reject && check.from == Source::Output
    }

    /// Claims the field of `case` that each of the `checks` wants, according to whether that check
    /// will really compare it.
    pub(super) fn claim_wanted_fields(
        &self,
        checks: &Checks,
        case: &Traced,
        is_skipped: bool,
        fates: &mut Fates,
    ) {
        for check in &checks.checks {
            let applies = self.applying.iter().any(|applying| Arc::ptr_eq(applying, check));
            let is_compared = applies && !self.is_moot(check);

            let wants_whole_case = check.want.tokens().is_empty();
            if wants_whole_case && is_compared {
                let claim = if is_skipped { Claim::Skipped } else { Claim::Check };
                case.claim(&check.want, claim, fates);
            }

            for field in case.expand(&check.want).iter() {
                let Some((value, source)) = case.locate(field, fates) else { continue };
                if is_skipped {
                    fates.claim(&source, Claim::Skipped);
                } else if is_compared {
                    wanted::claim(check, value, &source, fates);
                } else if is_blank(value) {
                    fates.claim(&source, Claim::Blank);
                } else if applies {
                    fates.claim(&source, Claim::Moot);
                } else if check.is_meant_for(case) {
                    // The check is a fallback from `otherwise`, and the case has the first choice.
                    fates.claim(&source, Claim::Otherwise);
                } else {
                    fates.claim(&source, Claim::Doubted);
                }
            }
        }
    }

    /// A problem if an answer would have been compared with a field that a rewrite has `removed`.
    /// A rewrite removes text that it cannot parse.
    pub(super) fn lost_want(
        &self,
        checks: &Checks,
        case: &Fields,
        removed: &Pointer,
    ) -> Option<Problem> {
        let is_lost = checks.checks.iter().any(|check| {
            check.want.overlaps(removed) && !self.is_moot(check) && check.is_meant_for(case)
        });
        let message = "does not hold exactly one JSON value, so it cannot be compared";
        is_lost.then(|| malformed(removed, message))
    }

    /// Takes the wanted values from `case`, moving them out if `may_move`. Fails if no answer could
    /// satisfy one of them.
    pub(super) fn take_wants(
        &self,
        case: &mut Traced,
        may_move: bool,
        copies: &mut CopyBudget,
    ) -> Result<Vec<Want>, Problem> {
        // The lists are measured before the wants are taken out of them.
        let length_wants = self.length_wants(case, copies)?;

        let mut wants = Vec::new();
        let mut alternative_count = None;
        for check in self.expand_wildcards(case, copies)? {
            let Some(value) = case.take(&check.want, may_move, copies)? else { continue };
            if check.any_of {
                let count = value.one_or_many().len();
                if count == 0 || *alternative_count.get_or_insert(count) != count {
                    let message = "must list alternatives, as many as the case's other such lists";
                    return Err(malformed(&check.want, message));
                }
            }
            let want = Want { check, value };
            self.refuse_unsatisfiable(&want)
                .map_err(|reason| malformed(&want.check.want, reason))?;
            wants.push(want);
        }
        wants.extend(length_wants);
        Ok(wants)
    }

    /// Fails with the reason if no answer to this step could satisfy `want`.
    fn refuse_unsatisfiable(&self, want: &Want) -> Result<(), String> {
        if want.check.from == Source::Error && !self.may_be_rejected && !is_blank(&want.value) {
            let reason = "is a wanted error, and the case must be accepted, so no answer could pass\n\
                          make `fails` or `may_fail` hold for it, or narrow the check with `when`";
            return Err(reason.to_owned());
        }
        if self.is_moot(&want.check) { Ok(()) } else { wanted::refuse_uncomparable(want) }
    }

    /// Wants for the lengths of the answer's lists. A check with `*` in its `got` looks only at the
    /// positions for which the case has a value, so without these, surplus items would pass.
    fn length_wants(&self, case: &Fields, copies: &mut CopyBudget) -> Result<Vec<Want>, Problem> {
        let mut wants = Vec::new();
        let mut measured_lists = HashSet::new();
        for check in self.applying.iter().filter(|check| !self.is_moot(check)) {
            for (wanted_lists, answered_lists) in check.paired_lists() {
                for list in case.expand(&wanted_lists).iter() {
                    let Some(items) = case.get(list).and_then(Value::as_array) else { continue };
                    let got = answered_lists.at_same_items(&wanted_lists, list);
                    if !measured_lists.insert((check.from, &check.requires, got.clone())) {
                        continue;
                    }

                    copies.count_bytes(CHECK_BYTES)?;
                    let check = Arc::new(check.of_length(list.clone(), got));
                    let value = Held::Own(Value::Array(vec![Value::Null; items.len()]));
                    wants.push(Want { check, value });
                }
            }
        }
        Ok(wants)
    }

    /// The checks that apply, where one with `*` in its `want` is replaced by a check for each item
    /// of that list in `case`.
    fn expand_wildcards(
        &self,
        case: &Fields,
        copies: &mut CopyBudget,
    ) -> Result<Vec<Arc<Check>>, Problem> {
        let mut expanded = Vec::with_capacity(self.applying.len());
        for &check in &self.applying {
            for want in case.expand(&check.want).iter() {
                if *want == check.want {
                    expanded.push(Arc::clone(check));
                } else {
                    copies.count_bytes(CHECK_BYTES)?;
                    let got = check.got.at_same_items(&check.want, want);
                    expanded.push(Arc::new(Check {
                        want: want.clone(),
                        got,
                        ..Check::clone(check)
                    }));
                }
            }
        }
        Ok(expanded)
    }
}

/// Whether `check` pairs wanted items with the answer's by position, and `case` has an empty list
/// of them. The check then still applies, as it wants the answer's list to be empty too.
fn wants_no_items(check: &Check, case: &Fields) -> bool {
    let is_empty_list = |list: &Pointer| case.get(list).and_then(Value::as_array) == Some(&[]);
    check
        .paired_lists()
        .any(|(wanted_lists, _)| case.expand(&wanted_lists).iter().any(is_empty_list))
        && check.is_meant_for(case)
}

fn malformed(field: &Pointer, message: impl std::fmt::Display) -> Problem {
    ErrorCode::MalformedCase.because(format!("{field} {message}"))
}

/// For a step that must be rejected: a problem if it has no `input` of its own. Any implementation
/// would reject a case whose input was forgotten, so it would pass and test nothing.
pub(super) fn missing_input(kind: &Kind, input: &Fields) -> Option<Problem> {
    // A field that comes from the case's group, or from the config, is not the case's own.
    let is_shared = |field: &Pointer| {
        let mut shared_names =
            kind.completion.iter().filter_map(|completion| completion.shared_field());
        shared_names.any(|name| field.field() == Some(name))
    };
    let is_present = |field: &Pointer| field.field().is_none_or(|name| input.field(name).is_some());
    if kind.sending.listed().iter().any(|field| !is_shared(field) && is_present(field)) {
        return None;
    }

    // `uses` lacks the fields that are `optional`. If all are, the case may do without input.
    let required_inputs = || kind.uses.iter().filter(|entry| entry.key == "input");
    let is_own = |entry: &&Use| matches!(&entry.probe, Probe::Field(field) if !is_shared(field));
    let has_no_input_at_all = input.iter().next().is_none();
    let example = match required_inputs().find(is_own) {
        Some(own_input) => own_input,
        None if has_no_input_at_all => required_inputs().next()?,
        None => return None,
    };
    Some(ErrorCode::MalformedCase.because(format!(
        "it must be rejected, and has no input of its own, such as {}\n\
         if that is the very fault, list the fields of `input` under `optional`",
        example.text
    )))
}
