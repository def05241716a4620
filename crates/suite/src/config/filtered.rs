//! The fields that filters read. A filter claims a value only if it compares that very value.

use super::is_label;
use crate::exact::Value;
use crate::fates::{Claim, Fates, Source, is_blank};
use crate::jsonpath::Test;
use crate::{Filter, Pointer, spelling};

/// One field, and all that filters ask of it.
#[derive(Clone, Debug)]
pub(crate) struct FilteredField {
    pub field: Pointer,
    /// Each test, with the claim of the filter that makes it.
    tests: Vec<(Claim, Test)>,
}

impl FilteredField {
    /// Adds to `all` the fields that `filter` reads.
    pub(crate) fn gather(all: &mut Vec<Self>, filter: &Filter, claim: Claim) {
        for mention in &filter.mentions {
            let test = (claim, mention.test.clone());
            match all.iter_mut().find(|known| known.field == mention.field) {
                Some(known) => known.tests.push(test),
                None => all.push(Self { field: mention.field.clone(), tests: vec![test] }),
            }
        }
    }

    /// Forgets what the filters with this `claim` ask.
    pub(super) fn forget(&mut self, claim: Claim) {
        self.tests.retain(|(own, _)| *own != claim);
    }

    /// Whether no filter reads it but the one with this `claim`.
    pub(crate) fn is_only_read_by(&self, claim: Claim) -> bool {
        self.tests.iter().all(|(own, _)| *own == claim)
    }

    fn is_read_by(&self, claim: Claim) -> bool {
        self.tests.iter().any(|(own, _)| *own == claim)
    }

    /// Records what the filters make of `value`, which is this field of some case.
    pub(crate) fn claim(
        &self,
        value: &Value,
        source: &Source,
        is_skipped: bool,
        fates: &mut Fates,
    ) {
        let is_spelt_out = self.spells_out(value);
        let comparing = self.tests.iter().find(|(claim, test)| {
            // `fails = "@.error != 'none'"` takes any error code alike.
            let takes_any_code = *claim == Claim::Fails && matches!(test, Test::OtherThan(_));
            test.exhausts(value) && (!takes_any_code || is_spelt_out || is_a_verdict(value))
        });
        if self.is_slip_for_a_literal(value) {
            fates.claim(source, Claim::Doubted);
        } else if let Some((claim, _)) = comparing {
            let is_moot = is_skipped && !matches!(claim, Claim::Skip | Claim::Cases);
            fates.claim(source, if is_moot { Claim::Skipped } else { *claim });
            if is_spelt_out {
                fates.claim(source, Claim::SpeltOut);
            }
        } else if is_skipped && self.is_read_by(Claim::Skip) && !says_no(value) {
            fates.claim(source, Claim::Skipped);
        } else if self.is_read_by(Claim::Fails) && !self.is_a_name() {
            // It may be an error code, which nothing has compared yet.
            fates.claim(source, Claim::Doubted);
        }
    }

    /// Whether `value` is a flag, is empty, or is one of the literals in the filters.
    fn spells_out(&self, value: &Value) -> bool {
        let says_more = matches!(value, Value::String(_) | Value::Number(_)) && !is_blank(value);
        !says_more || self.tests.iter().any(|(_, test)| test.literal() == Some(value))
    }

    /// A verdict may well be told from the name of a case or of its file.
    fn is_a_name(&self) -> bool {
        matches!(self.field.tokens(), [name] if name == "path" || is_label(name))
    }

    /// `"Error"` beside a comparison with `'error'` says more than that it is something else, and
    /// so does `"true"` beside one with `true`.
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

/// Whether `value` says that a case fails, and not how.
fn is_a_verdict(value: &Value) -> bool {
    const VERDICTS: &str =
        "invalid error fail fails failed failure reject rejected bad true false yes no";
    VERDICTS.split(' ').any(|verdict| value.to_text().eq_ignore_ascii_case(verdict))
}

/// Whether a person would read `value` as "do not".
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
