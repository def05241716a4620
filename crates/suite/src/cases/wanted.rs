//! Which parts of a wanted value a check compares, and whether it can compare them at all.

use super::{Want, usage};
use crate::config::{self, Check, Compare, Usage};
use crate::exact::Value;
use crate::fates::{Claim, Fates, Source};
use crate::{EACH, Pointer};

/// What is left of some pointers, below the value that is being looked at.
type Paths<'a> = Vec<&'a [String]>;

/// Records that `check` compares `wanted`, but for what `ignore` and `by` leave out.
pub(super) fn claim(check: &Check, wanted: &Value, source: &Source, fates: &mut Fates) {
    if check.ignore.is_empty() && check.by.is_empty() && check.compare != Compare::Length {
        return fates.claim(source, Claim::Check);
    }
    match wanted.as_array().filter(|_| check.any_of) {
        None => claim_alternative(check, wanted, source, fates),
        Some(alternatives) => {
            for (alternative, source) in alternatives.iter().zip(fates.children(wanted, source)) {
                claim_alternative(check, alternative, &source, fates);
            }
        }
    }
}

fn claim_alternative(check: &Check, wanted: &Value, source: &Source, fates: &mut Fates) {
    let ignored: Paths<'_> = check.ignore.iter().map(Pointer::tokens).collect();
    let kept: Paths<'_> = check.by.iter().map(Pointer::tokens).collect();
    let kept_of = |item: &Value| {
        let is_cut_down = match check.by.as_slice() {
            [] => false,
            [only] => item.as_object().is_some() && only.get(item).is_some(),
            _ => item.as_object().is_some(),
        };
        is_cut_down.then_some(&kept)
    };

    let Some(items) = wanted.as_array().filter(|items| !items.is_empty()) else {
        return claim_part(wanted, source, &ignored, kept_of(wanted), fates);
    };
    if check.compare == Compare::Length {
        return fates.claim(source, Claim::Counted);
    }
    for ((index, item), source) in items.iter().enumerate().zip(fates.children(wanted, source)) {
        let ignored = below(&ignored, &index.to_string());
        claim_part(item, &source, &ignored, kept_of(item), fates);
    }
}

/// `kept` has the only parts of `value` that are compared, if not all are.
fn claim_part(
    value: &Value,
    source: &Source,
    ignored: &Paths<'_>,
    kept: Option<&Paths<'_>>,
    fates: &mut Fates,
) {
    let ends_here = |paths: &Paths<'_>| paths.iter().any(|path| path.is_empty());
    let kept = kept.filter(|kept| !ends_here(kept));
    if ends_here(ignored) {
        fates.claim(source, Claim::Ignore);
    } else if kept.is_some_and(Vec::is_empty) {
        fates.claim(source, Claim::By);
    } else if ignored.is_empty() && kept.is_none() || value.child_values().next().is_none() {
        fates.claim(source, Claim::Check);
    } else {
        for ((token, child), source) in value.children().zip(fates.children(value, source)) {
            let kept = kept.map(|kept| below(kept, &token));
            claim_part(child, &source, &below(ignored, &token), kept.as_ref(), fates);
        }
    }
}

/// The rest of each of the `paths` that goes on to `token`.
fn below<'a>(paths: &Paths<'a>, token: &str) -> Paths<'a> {
    let split = paths.iter().filter_map(|path| path.split_first());
    split.filter(|(first, _)| *first == token || *first == EACH).map(|(_, rest)| rest).collect()
}

/// Says why no answer could satisfy `want`, not even an identical one.
pub(super) fn refuse_misshapen(want: &Want) -> Result<(), String> {
    let check = &want.check;
    let is_all_diagnostics =
        check.from == config::Source::Diagnostics && check.got.tokens().is_empty();
    for wanted in want.alternatives() {
        if is_all_diagnostics && wanted.as_array().is_none() {
            return Err("must be a list, as the diagnostics are one".to_owned());
        }
        refuse_unfit(check.compare, wanted)?;
        for item in wanted.one_or_many() {
            refuse_unfit(check.items, &check.compared_part(item))
                .map_err(|reason| format!("has an item that, for the rule in `items`, {reason}"))?;
        }
    }
    Ok(())
}

fn refuse_unfit(rule: Compare, wanted: &Value) -> Result<(), String> {
    match (rule, wanted) {
        (Compare::Exact | Compare::Subset | Compare::TopSubset, _)
        | (Compare::Set | Compare::Multiset | Compare::Length, Value::Array(_))
        | (Compare::Includes | Compare::Prefix, Value::Array(_))
        | (Compare::Prefix | Compare::Substring | Compare::Html, Value::String(_)) => Ok(()),
        (Compare::Pattern, Value::String(pattern)) => regex::Regex::new(pattern)
            .map(drop)
            .map_err(|error| format!("is not a regular expression: {error}")),
        (Compare::Substring | Compare::Pattern | Compare::Html, _) => {
            Err("must be a string".to_owned())
        }
        _ => Err("must be a list".to_owned()),
    }
}

/// `by` sets aside all other members of an item, and would set aside a misspelt one with them.
pub(super) fn refuse_misspelt_parts(want: &Want) -> Result<(), String> {
    for part in &want.check.by {
        let mut items = want.alternatives().iter().flat_map(Value::one_or_many);
        if items.any(|item| usage::at_member(item, part.tokens()) == Usage::Missed) {
            return Err(format!("has an item whose {part}, which `by` names, seems misspelt"));
        }
    }
    Ok(())
}

#[test]
fn what_a_check_leaves_out_is_aside() {
    let wanted = r#"[{"code": 1, "text": 2, "at": {"line": 3, "time": 4}}, 5]"#;
    let document = crate::Document::parse(wanted, false).unwrap();
    let pointers = |texts: &[&str]| texts.iter().map(|text| text.parse().unwrap()).collect();
    let check = Check {
        by: pointers(&["/code", "/at"]),
        ignore: pointers(&["/*/at/time"]),
        ..Check::default()
    };
    let mut fates = Fates::new(&document);
    claim(&check, &document.value, &Source::ROOT, &mut fates);
    fates.propagate();
    let keys = [2, 3, 5, 6, 7].map(|number| fates.claims_on(number).fate().1);
    assert_eq!(keys, ["check", "by", "check", "ignore", "check"]);
}
