//! Decides whether a filter, such as `fails = "@.error"`, counts as a use of the values it reads.
//!
//! A filter claims a value only if it compares that very value. `@.error` only asks whether there
//! is an error, so an error code in that field stays unused, and is reported unless a check
//! compares it.

use super::is_label;
use crate::exact::Value;
use crate::fates::{Claim, Fates, Source, is_blank};
use crate::jsonpath::Test;
use crate::{Filter, Pointer, spelling};

/// One field of a case, and every test that filters make of it.
#[derive(Clone, Debug)]
pub(crate) struct FilteredField {
    pub field: Pointer,
    /// Each test, with the claim of the filter that makes it.
    tests: Vec<(Claim, Test)>,
}

impl FilteredField {
    /// Adds the tests that `filter` makes to `fields`, which has one entry for each field.
    pub(crate) fn gather(fields: &mut Vec<Self>, filter: &Filter, claim: Claim) {
        for mention in &filter.mentions {
            let test = (claim, mention.test.clone());
            match fields.iter_mut().find(|known| known.field == mention.field) {
                Some(known) => known.tests.push(test),
                None => fields.push(Self { field: mention.field.clone(), tests: vec![test] }),
            }
        }
    }

    /// Drops the tests of the filters that have this `claim`.
    pub(super) fn forget(&mut self, claim: Claim) {
        self.tests.retain(|(test_claim, _)| *test_claim != claim);
    }

    /// Whether every filter that reads this field has this `claim`.
    pub(crate) fn is_only_read_by(&self, claim: Claim) -> bool {
        self.tests.iter().all(|(test_claim, _)| *test_claim == claim)
    }

    fn is_read_by(&self, claim: Claim) -> bool {
        self.tests.iter().any(|(test_claim, _)| *test_claim == claim)
    }

    /// Records what the filters make of `value`, which is this field of some case. `is_skipped`
    /// says whether that case is skipped.
    pub(crate) fn claim(
        &self,
        value: &Value,
        source: &Source,
        is_skipped: bool,
        fates: &mut Fates,
    ) {
        if self.is_slip_for_a_literal(value) {
            fates.claim(source, Claim::Doubted);
            return;
        }

        let is_spelt_out = self.spells_out(value);
        if let Some(claim) = self.claim_of_comparison(value, is_spelt_out) {
            // In a skipped case, only the filters that find and skip cases have had any effect.
            let is_moot = is_skipped && !matches!(claim, Claim::Skip | Claim::Cases);
            fates.claim(source, if is_moot { Claim::Skipped } else { claim });
            if is_spelt_out {
                fates.claim(source, Claim::SpeltOut);
            }
        } else if is_skipped && self.is_read_by(Claim::Skip) && !says_no(value) {
            // The value is the reason for skipping the case.
            fates.claim(source, Claim::Skipped);
        } else if self.is_read_by(Claim::Fails) && !self.is_a_name() {
            // The value may be an error code, which nothing has compared yet.
            fates.claim(source, Claim::Doubted);
        }
    }

    /// The claim of the first filter that takes account of everything in `value`, if any does.
    fn claim_of_comparison(&self, value: &Value, is_spelt_out: bool) -> Option<Claim> {
        let compares_value = |(claim, test): &&(Claim, Test)| {
            // `fails = "@.error != 'none'"` treats all error codes alike, and so compares none.
            let takes_any_code = *claim == Claim::Fails && matches!(test, Test::OtherThan(_));
            test.exhausts(value) && (!takes_any_code || is_spelt_out || is_a_verdict(value))
        };
        self.tests.iter().find(compares_value).map(|(claim, _)| *claim)
    }

    /// Whether `value` can hold nothing that the filters miss. Text or a number can, unless it is
    /// empty or is one of the literals in the filters.
    fn spells_out(&self, value: &Value) -> bool {
        let may_be_a_code =
            matches!(value, Value::String(_) | Value::Number(_)) && !is_blank(value);
        !may_be_a_code || self.tests.iter().any(|(_, test)| test.literal() == Some(value))
    }

    /// Whether this field is the name of a case or of its file. A filter may tell from a name that
    /// the case must fail, and the name is then no error code.
    fn is_a_name(&self) -> bool {
        matches!(self.field.tokens(), [name] if name == "path" || is_label(name))
    }

    /// Whether `value` nearly equals a literal in the filters, as `"Error"` does `'error'`, and
    /// `"true"` does `true`. Its author probably meant the filter to match it.
    fn is_slip_for_a_literal(&self, value: &Value) -> bool {
        let literals = || self.tests.iter().filter_map(|(_, test)| test.literal());
        let is_near = |literal: &Value| match (value, literal) {
            (Value::String(text), Value::String(meant)) => spelling::is_slip(text, meant),
            (Value::String(text), other) | (other, Value::String(text)) => *text == other.to_text(),
            _ => false,
        };
        literals().all(|literal| literal != value) && literals().any(is_near)
    }
}

/// Whether `value` only says whether a case fails, and not with which error.
fn is_a_verdict(value: &Value) -> bool {
    const VERDICTS: &[&str] = &[
        "invalid", "error", "fail", "fails", "failed", "failure", "reject", "rejected", "bad",
        "true", "false", "yes", "no",
    ];
    let text = value.to_text();
    VERDICTS.iter().any(|verdict| text.eq_ignore_ascii_case(verdict))
}

/// Whether a person would read `value` as "no", as in `"skip": "false"`.
fn says_no(value: &Value) -> bool {
    let text = value.to_text();
    ["", "0", "false", "no", "[]", "{}"].iter().any(|no| text.eq_ignore_ascii_case(no))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Document;
    use crate::fates::Fate;

    /// The fate of `value` under `fails = filter`, if it is also a part of the id.
    fn fate(filter: &str, value: &str) -> Fate {
        let document = Document::parse(value, false).unwrap();
        let mut fates = Fates::new(&document);
        let mut fields = Vec::new();
        FilteredField::gather(&mut fields, &filter.parse().unwrap(), Claim::Fails);
        fields[0].claim(&document.value, &Source::ROOT, false, &mut fates);
        fates.claim(&Source::ROOT, Claim::Id);
        fates.claims_on(0).fate().0
    }

    #[test]
    fn a_filter_claims_what_it_compares() {
        assert_eq!(fate("@.a == 'Invalid'", r#""Digits""#), Fate::Steers);
        assert_eq!(fate("@.a == true", "false"), Fate::Steers);
        assert_eq!(fate("@.a != 'valid'", r#""invalid""#), Fate::Steers);
        assert_eq!(fate("@.a[*]", "[]"), Fate::Steers);
        assert_eq!(fate("match(@.name, 'bad.*')", r#""bad one""#), Fate::Label);
    }

    #[test]
    fn a_code_or_a_slip_is_left_unused() {
        for (filter, value) in [
            ("@.a == 'Invalid'", r#""invalid""#),
            ("@.a == true", r#""true""#),
            ("@.a", r#""E1""#),
            ("@.a", "[]"),
            ("@.a != 'none'", r#""E1""#),
            ("match(@.a, '.+')", r#""E1""#),
            ("@.a[?@ != '']", r#"["E1"]"#),
        ] {
            assert_eq!(fate(filter, value), Fate::Unused, "{filter} {value}");
        }
    }
}
