//! Words the error for an unused field of a case. The remedy is an entry in `unchecked`.

use super::{PathStep, Unused, UnusedValues, wildcard_token};
use crate::cases::Extracted;
use crate::causes::Causes;
use crate::config::{Kind, Unchecked};
use crate::document::sample;
use crate::exact::index_of;
use crate::fates::Claim;
use crate::{ErrorCode, Filter, Pointer, spelling};

impl UnusedValues<'_> {
    /// Reports that `field` is unused in `case`. All cases of a kind with that field share one
    /// error.
    pub(super) fn report_field(
        &self,
        kind: &Kind,
        case: &Extracted,
        field: &Pointer,
        unused: &Unused<'_>,
        line: u32,
        causes: &mut Causes,
    ) {
        let is_moot = self.fates.claims_on(unused.number).has(Claim::Moot);
        let cause = format!("{:?} {field} {is_moot}", kind.name);
        causes.push_with(ErrorCode::UnaccountedField, cause, Some(line), || {
            let mut lines = vec![format!(
                "the config does not account for {field}, which is {}",
                sample(unused.value)
            )];
            lines.extend(why_unused(kind, field, is_moot));
            let problem = ErrorCode::UnaccountedField.because(lines.join("\n"));

            let entry = Unchecked { at: field.clone(), when: when_unchecked(kind, field, is_moot) };
            let remedy = self.remedy(kind, "unchecked", &kind.unchecked, entry);
            (problem.of_case(&case.name), Some(remedy))
        });
    }

    /// The pointer by which the config would name the value at `path`, which is a part of `case`.
    pub(super) fn field_at(&self, kind: &Kind, case: &Extracted, path: &[PathStep<'_>]) -> Pointer {
        let span = &case.span;
        let depth_of_case = path.iter().position(|step| span.contains(&step.number)).unwrap_or(0);
        let is_whole_file = span.start == 0;
        let lacks_brackets = kind.layout.items_per_case.is_some() || span.len() == 1;

        let (field_key, inner_path) = match &path[depth_of_case..] {
            // No step leads to the root, so the first step leads to the field.
            [field, inner_path @ ..] if is_whole_file => (field.key.to_string(), inner_path),
            // The case is one or more items of a longer list, and counts from the first of those.
            [item, inner_path @ ..] if lacks_brackets => {
                let items = std::iter::successors(Some(span.start), |number| {
                    Some(self.fates.span(*number).end)
                });
                let position = items.take_while(|number| *number != item.number).count();
                (position.to_string(), inner_path)
            }
            [_case, field, inner_path @ ..] => (field.key.to_string(), inner_path),
            _ => return Pointer::default(),
        };

        let position_name = index_of(&field_key).and_then(|index| kind.position_names().get(index));
        let field_name = position_name.cloned().unwrap_or(field_key);
        let inner_tokens = inner_path.iter().map(|step| wildcard_token(step.key));
        Pointer::of(std::iter::once(field_name).chain(inner_tokens))
    }
}

/// If the config names `field`, or nearly does, explains why that has not given it a use.
/// `is_moot` says that the field is a wanted output of a case that must be rejected.
pub(super) fn why_unused(kind: &Kind, field: &Pointer, is_moot: bool) -> Option<String> {
    if is_moot {
        return Some(
            "it is never checked, as the case must be rejected; a check with `from = \"error\"` would compare it"
                .to_owned(),
        );
    }
    if let Some(when) = conditions_of_checks(kind, field).next() {
        return Some(format!("it is checked only when `{}`", when.as_str()));
    }
    for (key, filter) in kind.filters() {
        if filter.fields().any(|filtered| filtered == field) {
            return Some(format!(
                "`{key}` is `{}`, which does not compare that value",
                filter.as_str()
            ));
        }
    }

    let (name, parent) = field.tokens().split_last()?;
    let known_siblings =
        kind.fields().filter_map(|known| known.tokens().strip_prefix(parent)?.first());
    let meant = spelling::meant(name, known_siblings.map(String::as_str))?;
    Some(format!("is `{meant}` meant?"))
}

/// The `when` of each check that wants `field`, or a part of it, only under a condition.
fn conditions_of_checks<'a>(kind: &'a Kind, field: &Pointer) -> impl Iterator<Item = &'a Filter> {
    let checks = kind.comparisons().iter().filter(|check| field.overlaps(&check.want));
    checks.filter_map(|check| check.when.as_ref())
}

/// A filter for the cases in which no check compares `field`, if other cases do compare it. The
/// remedy is limited to those, so that the field stays guarded in the others.
fn when_unchecked(kind: &Kind, field: &Pointer, is_moot: bool) -> Option<Filter> {
    if is_moot && let Some(fails) = kind.checks().and_then(|checks| checks.fails.as_ref()) {
        return Some(fails.clone());
    }
    let negated: Vec<String> =
        conditions_of_checks(kind, field).map(|when| format!("!({})", when.as_str())).collect();
    // With no conditions, this is the empty text, which is no filter.
    negated.join(" && ").parse().ok()
}
