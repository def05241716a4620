//! What the fields of a case expect, and the expectations that could never be judged.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Expect, Want, wanted};
use crate::config::{Check, Checks, Kind, Probe, Source, Use};
use crate::exact::Value;
use crate::fates::{Claim, Fates, Traced, is_blank};
use crate::fields::Copies;
use crate::{ErrorCode, Fields, Filter, Held, Pointer, Problem};

/// Roughly what the copy of a check costs in memory.
const CHECK_BYTES: usize = 1024;

/// What is wanted of the answer to one step.
pub(super) struct Expectation<'a> {
    pub expect: Expect,
    /// Whether a filter says so, which is an assertion even with nothing to compare.
    pub is_stated: bool,
    /// Whether an answer may be an error.
    may_be_rejected: bool,
    /// The checks that are made.
    applying: Vec<&'a Arc<Check>>,
}

impl<'a> Expectation<'a> {
    pub(super) fn of(checks: &'a Checks, case: &Fields) -> Self {
        let holds = |filter: &Option<Filter>| filter.as_ref().is_some_and(|own| own.matches(case));
        let fails = holds(&checks.fails);
        let may_fail = !fails && holds(&checks.may_fail);
        let accepts = !fails && holds(&checks.accepts);

        // In a format with a place for every field, a blank error says only that there is none.
        let wants_no_error = |check: &Check| {
            !fails && check.from == Source::Error && case.get(&check.want).is_some_and(is_blank)
        };
        let applying: Vec<&Arc<Check>> = (checks.checks.iter())
            .filter(|check| check.applies_to(case) || wants_no_items(check, case))
            .filter(|check| !wants_no_error(check))
            .collect();

        let (expect, is_stated) = if fails {
            (Expect::Reject, true)
        } else if may_fail && accepts && checks.record.is_none() {
            (Expect::Either, true)
        } else if may_fail {
            (if applying.is_empty() { Expect::Unstated } else { Expect::Either }, false)
        } else if accepts {
            (Expect::Accept, true)
        } else if applying.iter().any(|check| check.requires.is_none()) {
            (Expect::Accept, false)
        } else {
            (Expect::Unstated, false)
        };
        Self { expect, is_stated, may_be_rejected: fails || may_fail, applying }
    }

    /// A case that must be rejected has no output to compare.
    fn is_moot(&self, check: &Check) -> bool {
        self.expect == Expect::Reject && check.from == Source::Output
    }

    /// Records what each of the `checks` makes of its field in `case`.
    pub(super) fn claim(
        &self,
        checks: &Checks,
        case: &Traced,
        is_skipped: bool,
        fates: &mut Fates,
    ) {
        for check in &checks.checks {
            let applies = self.applying.iter().any(|other| Arc::ptr_eq(other, check));
            if check.want.tokens().is_empty() && applies && !self.is_moot(check) {
                let claim = if is_skipped { Claim::Skipped } else { Claim::Check };
                case.claim(&check.want, claim, fates);
            }
            for field in case.each(&check.want).iter() {
                let Some((value, source)) = case.locate(field, fates) else { continue };
                let claim = if is_skipped {
                    Claim::Skipped
                } else if applies && !self.is_moot(check) {
                    wanted::claim(check, value, &source, fates);
                    continue;
                } else if is_blank(value) {
                    Claim::Blank
                } else if applies {
                    Claim::Moot
                } else if check.is_meant_for(case) {
                    Claim::Otherwise
                } else {
                    Claim::Doubted
                };
                fates.claim(&source, claim);
            }
        }
    }

    /// Says so if a rewrite has `removed` something that an answer would have been compared with.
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

    /// Takes the wants out of `case`. Fails if no answer could satisfy one.
    pub(super) fn take_wants(
        &self,
        case: &mut Traced,
        may_move: bool,
        copies: &mut Copies,
    ) -> Result<Vec<Want>, Problem> {
        // The lists are counted before the wants are taken out of them.
        let lengths = self.lengths(case, copies)?;
        let mut wants = Vec::new();
        let mut alternatives = None;
        for check in self.at_each_item(case, copies)? {
            let Some(value) = case.take(&check.want, may_move, copies)? else { continue };
            let count = value.one_or_many().len();
            if check.any_of && (count == 0 || *alternatives.get_or_insert(count) != count) {
                let message = "must list alternatives, as many as the case's other such lists";
                return Err(malformed(&check.want, message));
            }
            if check.from == Source::Error && !self.may_be_rejected && !is_blank(&value) {
                let message = "is a wanted error, and the case must be accepted, so no answer could pass\n\
                               make `fails` or `may_fail` hold for it, or narrow the check with `when`";
                return Err(malformed(&check.want, message));
            }
            let want = Want { check, value };
            if !self.is_moot(&want.check) {
                let refused = |message| malformed(&want.check.want, message);
                wanted::refuse_misshapen(&want).map_err(refused)?;
                wanted::refuse_misspelt_parts(&want).map_err(refused)?;
            }
            wants.push(want);
        }
        wants.extend(lengths);
        Ok(wants)
    }

    /// A check with `*` in its `got` sees only the answers at the positions of its wants. These
    /// further wants fail an answer that has more items than that.
    fn lengths(&self, case: &Fields, copies: &mut Copies) -> Result<Vec<Want>, Problem> {
        let mut lengths = Vec::new();
        let mut counted = HashSet::new();
        for check in self.applying.iter().filter(|check| !self.is_moot(check)) {
            for (wanted_lists, answered_lists) in check.paired_lists() {
                for list in case.each(&wanted_lists).iter() {
                    let Some(items) = case.get(list).and_then(Value::as_array) else { continue };
                    let got = answered_lists.at_same_items(&wanted_lists, list);
                    if !counted.insert((check.from, &check.requires, got.clone())) {
                        continue;
                    }
                    copies.count_bytes(CHECK_BYTES)?;
                    let check = Arc::new(check.of_length(list.clone(), got));
                    let value = Held::Own(Value::Array(vec![Value::Null; items.len()]));
                    lengths.push(Want { check, value });
                }
            }
        }
        Ok(lengths)
    }

    /// The checks of a case: one with `*` in its `want` is made once for each item of that list.
    fn at_each_item(&self, case: &Fields, copies: &mut Copies) -> Result<Vec<Arc<Check>>, Problem> {
        let mut all = Vec::with_capacity(self.applying.len());
        for &check in &self.applying {
            for want in case.each(&check.want).iter() {
                if *want != check.want {
                    copies.count_bytes(CHECK_BYTES)?;
                    let got = check.got.at_same_items(&check.want, want);
                    all.push(Arc::new(Check { want: want.clone(), got, ..Check::clone(check) }));
                } else {
                    all.push(Arc::clone(check));
                }
            }
        }
        Ok(all)
    }
}

/// Whether `check` pairs wants with answers by position, and `case` has an empty list of them.
fn wants_no_items(check: &Check, case: &Fields) -> bool {
    let is_empty_list = |list: &Pointer| case.get(list).and_then(Value::as_array) == Some(&[]);
    let mut lists = check.paired_lists();
    lists.any(|(wanted, _)| case.each(&wanted).iter().any(is_empty_list))
        && check.is_meant_for(case)
}

fn malformed(field: &Pointer, message: impl std::fmt::Display) -> Problem {
    ErrorCode::MalformedCase.because(format!("{field} {message}"))
}

/// Any implementation would reject a case whose input was forgotten.
pub(super) fn absent_input(kind: &Kind, input: &Fields) -> Option<Problem> {
    // What a case has from its group, or from the config, does not make it a case.
    let is_shared = |field: &Pointer| {
        kind.completion
            .iter()
            .any(|step| step.shared_field().is_some_and(|name| field.field() == Some(name)))
    };
    let mut own = kind.sending.listed().iter().filter(|field| !is_shared(field));
    if own.any(|field| field.field().is_none_or(|name| input.field(name).is_some())) {
        return None;
    }
    let inputs = || kind.uses.iter().filter(|used| used.key == "input");
    let is_own = |used: &&Use| matches!(&used.probe, Probe::Field(field) if !is_shared(field));
    let is_bare = input.iter().next().is_none();
    let required = inputs().find(is_own).or(inputs().next().filter(|_| is_bare))?;
    Some(ErrorCode::MalformedCase.because(format!(
        "it must be rejected, and has no input of its own, such as {}\n\
         if that is the very fault, list the fields of `input` under `optional`",
        required.text
    )))
}
