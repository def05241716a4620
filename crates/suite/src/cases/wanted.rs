//! Works out which parts of a wanted value a check compares, and whether it can compare them at
//! all.

use super::{Want, usage};
use crate::config::{self, Check, Compare, Usage};
use crate::exact::Value;
use crate::fates::{Claim, Fates, Source};
use crate::{EACH, Pointer};

/// Some pointers, each as the tokens that remain from the value that is being looked at. An empty
/// path names that value itself.
type Paths<'a> = Vec<&'a [String]>;

/// Claims `wanted` as compared by `check`. The parts that the check leaves out, through `ignore`,
/// `by` or by comparing only a length, get a claim of their own, whose fate is `Aside`.
pub(super) fn claim(check: &Check, wanted: &Value, source: &Source, fates: &mut Fates) {
    if check.ignore.is_empty() && check.by.is_empty() && check.compare != Compare::Length {
        return fates.claim(source, Claim::Check);
    }

    if check.any_of
        && let Some(alternatives) = wanted.as_array()
    {
        for (alternative, source) in alternatives.iter().zip(fates.children(wanted, source)) {
            claim_alternative(check, alternative, &source, fates);
        }
    } else {
        claim_alternative(check, wanted, source, fates);
    }
}

/// Claims one value that the answer may equal. If it is a list, `by` applies to each of its items.
fn claim_alternative(check: &Check, wanted: &Value, source: &Source, fates: &mut Fates) {
    let ignored: Paths<'_> = check.ignore.iter().map(Pointer::tokens).collect();
    let by: Paths<'_> = check.by.iter().map(Pointer::tokens).collect();
    let kept_parts = |item: &Value| is_narrowed_by(&check.by, item).then_some(&by);

    let Some(items) = wanted.as_array().filter(|items| !items.is_empty()) else {
        return claim_part(wanted, source, &ignored, kept_parts(wanted), fates);
    };
    if check.compare == Compare::Length {
        return fates.claim(source, Claim::Counted);
    }
    for ((index, item), source) in items.iter().enumerate().zip(fates.children(wanted, source)) {
        let ignored = descend(&ignored, &index.to_string());
        claim_part(item, &source, &ignored, kept_parts(item), fates);
    }
}

/// Whether only the parts of `item` that `by` names are compared. An object that lacks the one part
/// which `by` names is compared whole.
fn is_narrowed_by(by: &[Pointer], item: &Value) -> bool {
    match by {
        [] => false,
        [only] => item.as_object().is_some() && only.get(item).is_some(),
        _ => item.as_object().is_some(),
    }
}

/// Claims `value`, which is a part of a wanted value. The paths in `ignored` are not compared. If
/// `kept` is given, nothing but its paths is compared.
fn claim_part(
    value: &Value,
    source: &Source,
    ignored: &Paths<'_>,
    kept: Option<&Paths<'_>>,
    fates: &mut Fates,
) {
    let ends_here = |paths: &Paths<'_>| paths.iter().any(|path| path.is_empty());
    // If this very value is kept, so is everything in it.
    let kept = kept.filter(|kept| !ends_here(kept));
    let is_compared_whole = ignored.is_empty() && kept.is_none();

    if ends_here(ignored) {
        fates.claim(source, Claim::Ignore);
    } else if kept.is_some_and(Vec::is_empty) {
        fates.claim(source, Claim::By);
    } else if is_compared_whole || value.child_values().next().is_none() {
        fates.claim(source, Claim::Check);
    } else {
        for ((token, child), source) in value.children().zip(fates.children(value, source)) {
            let kept = kept.map(|kept| descend(kept, &token));
            claim_part(child, &source, &descend(ignored, &token), kept.as_ref(), fates);
        }
    }
}

/// The `paths` as seen from the child `token`: those that lead into it, without their first token.
fn descend<'a>(paths: &Paths<'a>, token: &str) -> Paths<'a> {
    paths
        .iter()
        .filter_map(|path| path.split_first())
        .filter(|(first, _)| *first == token || *first == EACH)
        .map(|(_, rest)| rest)
        .collect()
}

/// Fails if the value of `want` does not suit its check. The reason completes a sentence that
/// starts with the name of the field.
pub(super) fn refuse_uncomparable(want: &Want) -> Result<(), String> {
    refuse_wrong_shape(want)?;
    refuse_misspelt_parts(want)
}

/// Fails if the value has a shape for which no answer could satisfy `want`, not even an identical
/// one.
fn refuse_wrong_shape(want: &Want) -> Result<(), String> {
    let check = &want.check;
    let is_all_diagnostics =
        check.from == config::Source::Diagnostics && check.got.tokens().is_empty();
    for wanted in want.alternatives() {
        if is_all_diagnostics && wanted.as_array().is_none() {
            return Err("must be a list, as the diagnostics are one".to_owned());
        }
        refuse_wrong_type(check.compare, wanted)?;
        for item in wanted.one_or_many() {
            refuse_wrong_type(check.items, &check.compared_part(item))
                .map_err(|reason| format!("has an item that, for the rule in `items`, {reason}"))?;
        }
    }
    Ok(())
}

/// Fails if `wanted` is not of a type that `rule` can compare.
fn refuse_wrong_type(rule: Compare, wanted: &Value) -> Result<(), String> {
    let is_list = wanted.as_array().is_some();
    let is_string = wanted.as_str().is_some();
    let (fits, needed) = match rule {
        Compare::Exact | Compare::Subset | Compare::TopSubset => return Ok(()),
        Compare::Set | Compare::Multiset | Compare::Length | Compare::Includes => {
            (is_list, "a list")
        }
        Compare::Prefix => (is_list || is_string, "a string or a list"),
        Compare::Substring | Compare::Pattern | Compare::Html => (is_string, "a string"),
    };
    if !fits {
        return Err(format!("must be {needed}"));
    }

    if let (Compare::Pattern, Value::String(pattern)) = (rule, wanted) {
        regex::Regex::new(pattern)
            .map_err(|error| format!("is not a regular expression: {error}"))?;
    }
    Ok(())
}

/// Fails if an item has a member that is nearly named like a part in `by`. All members that `by`
/// does not name are ignored, so the misspelt one would silently be ignored with them.
fn refuse_misspelt_parts(want: &Want) -> Result<(), String> {
    for part in &want.check.by {
        let mut items = want.alternatives().iter().flat_map(Value::one_or_many);
        if items.any(|item| usage::usage_of_member(item, part.tokens()) == Usage::Missed) {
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
