//! What the fields of a case expect, and the expectations that could never be judged.

use std::sync::Arc;

use super::{Expect, Want, sightings};
use crate::config::{Check, Checks, Compare, Kind, Sighting, Source, is_blank};
use crate::exact::Value;
use crate::fields::Copies;
use crate::{ErrorCode, Fields, Filter, Pointer, Problem};

/// Whether a case is to be accepted.
pub(super) struct Verdict {
    pub expect: Expect,
    /// Whether a filter says so, which is an assertion even with nothing to compare.
    pub is_stated: bool,
}

/// The checks that are made of a case.
pub(super) fn applying<'a>(checks: &'a Checks, fields: &Fields) -> Vec<&'a Arc<Check>> {
    checks.checks.iter().filter(|check| check.applies_to(fields)).collect()
}

pub(super) fn verdict(checks: &Checks, applying: &[&Arc<Check>], fields: &Fields) -> Verdict {
    let holds = |filter: &Option<Filter>| filter.as_ref().is_some_and(|it| it.matches(fields));
    let (expect, is_stated) = if holds(&checks.fails) {
        (Expect::Reject, true)
    } else if holds(&checks.may_fail) && holds(&checks.accepts) && checks.record.is_none() {
        (Expect::Either, true)
    } else if holds(&checks.may_fail) {
        (if applying.is_empty() { Expect::Unstated } else { Expect::Either }, false)
    } else if holds(&checks.accepts) {
        (Expect::Accept, true)
    } else if applying.iter().any(|check| check.requires.is_none()) {
        (Expect::Accept, false)
    } else {
        (Expect::Unstated, false)
    };
    Verdict { expect, is_stated }
}

fn malformed(field: &Pointer, message: impl std::fmt::Display) -> Problem {
    ErrorCode::MalformedCase.because(format!("{field} {message}"))
}

/// A case that must be rejected has no output to compare, so a wanted output needs another use.
/// What the case only shares with others is not its mistake.
pub(super) fn refuse_moot_wants(
    kind: &Kind,
    applying: &[&Arc<Check>],
    fields: &Fields,
) -> Result<(), Problem> {
    for check in applying.iter().filter(|check| check.from == Source::Output) {
        let is_wanted = fields.get(&check.want).is_some_and(|wanted| !is_blank(wanted));
        let is_own = check.want.field().is_some_and(|name| fields.is_own(name));
        let left_over = || kind.accounted_if_rejected.left_over(fields, false);
        if is_wanted && is_own && left_over().iter().any(|part| part.overlaps(&check.want)) {
            let message = "is never checked, as the case must be rejected\n\
                           compare it in a check with `from = \"error\"`, or list it under `unchecked`";
            return Err(malformed(&check.want, message));
        }
    }
    Ok(())
}

/// Any implementation would reject a case whose input was forgotten.
pub(super) fn refuse_absent_input(kind: &Kind, input: &Fields) -> Result<(), Problem> {
    let mut required = kind.uses.iter().filter(|used| used.key == "input");
    match (input.iter().next(), required.next()) {
        (None, Some(field)) => Err(ErrorCode::MalformedCase.because(format!(
            "it must be rejected, and has no input, such as {}\n\
             if that is the very fault, list the fields of `input` under `optional`",
            field.text
        ))),
        _ => Ok(()),
    }
}

/// Says so if a rewrite has `removed` something that an answer would have been compared with.
pub(super) fn lost_want(
    checks: &Checks,
    fields: &Fields,
    expect: Expect,
    removed: &[&Pointer],
) -> Option<Problem> {
    let is_lost = |field: &&&Pointer| {
        checks.checks.iter().any(|check| {
            let is_moot = expect == Expect::Reject && check.from == Source::Output;
            check.want.overlaps(field) && !is_moot && check.is_meant_for(fields)
        })
    };
    let field = removed.iter().find(is_lost)?;
    Some(malformed(field, "does not hold exactly one JSON value, so it cannot be compared"))
}

/// Takes the wants out of `fields`. Fails if one is not of the form that its rule needs.
pub(super) fn wants(
    applying: &[&Arc<Check>],
    fields: &mut Fields,
    may_move: bool,
    copies: &mut Copies,
) -> Result<Vec<Want>, Problem> {
    let (mut wants, mut alternatives) = (Vec::new(), None);
    for check in at_each_item(applying, fields, copies)? {
        let Some(value) = fields.take(&check.want, may_move, copies)? else { continue };
        let count = value.one_or_many().len();
        if check.any_of && (count == 0 || *alternatives.get_or_insert(count) != count) {
            let message = "must list alternatives, as many as the case's other such lists";
            return Err(malformed(&check.want, message));
        }
        let want = Want { check, value };
        (refuse_misshapen(&want).and_then(|()| refuse_misspelt_parts(&want)))
            .map_err(|message| malformed(&want.check.want, message))?;
        wants.push(want);
    }
    Ok(wants)
}

/// The checks of a case: one with `*` in its `want` is made once for each item of that list.
fn at_each_item(
    applying: &[&Arc<Check>],
    fields: &Fields,
    copies: &mut Copies,
) -> Result<Vec<Arc<Check>>, Problem> {
    const CHECK_BYTES: usize = 1024;
    let mut all = Vec::with_capacity(applying.len());
    for &check in applying {
        for want in fields.each(&check.want).iter() {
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

/// `by` leaves out all other members of an item, and would leave out a misspelt one with them.
fn refuse_misspelt_parts(want: &Want) -> Result<(), String> {
    for part in &want.check.by {
        let mut items = want.alternatives().iter().flat_map(Value::one_or_many);
        if items.any(|item| sightings::at_member(item, part.tokens()) == Sighting::Missed) {
            return Err(format!("has an item whose {part}, which `by` names, seems misspelt"));
        }
    }
    Ok(())
}

pub(super) fn refuse_misshapen(want: &Want) -> Result<(), String> {
    want.alternatives().iter().try_for_each(|wanted| match (want.check.compare, wanted) {
        (Compare::Exact | Compare::Subset | Compare::TopSubset, _)
        | (Compare::Set | Compare::Multiset | Compare::Length, Value::Array(_))
        | (Compare::Includes | Compare::Prefix, Value::Array(_))
        | (Compare::Prefix | Compare::Substring, Value::String(_)) => Ok(()),
        (Compare::Pattern, Value::String(pattern)) => regex::Regex::new(pattern)
            .map(drop)
            .map_err(|error| format!("is not a regular expression: {error}")),
        (Compare::Substring | Compare::Pattern, _) => Err("must be a string".to_owned()),
        _ => Err("must be a list".to_owned()),
    })
}
