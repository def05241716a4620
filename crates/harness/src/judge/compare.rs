//! The rules for comparing a wanted value with an answer.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;

use conformkit_suite::config::{Check, Compare, Numbers, Source};
use conformkit_suite::exact::escape_token;
use conformkit_suite::fates::is_scalar;
use regex::{Regex, RegexBuilder};

use super::diff::{Difference, MAX_COUNTED};
use super::html;
use super::matching::{Candidates, Reading};
use super::pairing::Pairing;
use super::preparation::prepared;
use crate::{Number, Value};

/// Whether `got` satisfies `want` under the rule and options of `check`.
pub fn holds(check: &Check, want: &Value, got: &Value) -> bool {
    let mut comparison = Comparison { check, patterns: &Patterns::default(), found: None };
    comparison.whole(&prepared(check, want), &prepared(check, got))
}

/// Where `got` falls short of `want`. It is empty exactly when [`holds`] is true; `None` is an
/// answer that is missing, which nothing is satisfied by.
pub fn differences(check: &Check, want: &Value, got: Option<&Value>) -> Vec<Difference> {
    let patterns = &Patterns::default();
    let mut comparison = Comparison { check, patterns, found: Some(Vec::new()) };
    match got.map(|got| prepared(check, got)) {
        Some(got) => comparison.whole(&prepared(check, want), &got),
        None => comparison.differ(None, "", Some(want), None),
    };
    comparison.found.unwrap_or_default()
}

/// Each regular expression that has been met, so that it is compiled once for a whole list.
type Patterns = RefCell<HashMap<String, Option<Regex>>>;

/// The way to the values being compared. It becomes text only if they differ.
struct Trail<'a> {
    parent: Option<&'a Trail<'a>>,
    token: Token<'a>,
}

enum Token<'a> {
    Name(&'a str),
    Position(usize),
}

struct Comparison<'a> {
    check: &'a Check,
    patterns: &'a Patterns,
    /// `None` when only the verdict is needed.
    found: Option<Vec<Difference>>,
}

impl Comparison<'_> {
    /// Notes a difference. Returns `false`, which is then the verdict.
    fn differ(
        &mut self,
        trail: Option<&Trail<'_>>,
        relation: &'static str,
        want: Option<&Value>,
        got: Option<&Value>,
    ) -> bool {
        if let Some(found) = &mut self.found {
            let tokens =
                std::iter::successors(trail, |trail| trail.parent).map(|trail| match trail.token {
                    Token::Name(name) => escape_token(name),
                    Token::Position(position) => position.to_string(),
                });
            let inner = tokens.fold(String::new(), |inner, token| format!("/{token}{inner}"));
            let source = match self.check.from {
                Source::Output => "",
                Source::Error => "error",
                Source::Diagnostics => "diagnostics",
            };
            found.push(Difference::new(
                format!("{source}{}{inner}", self.check.got),
                relation,
                want,
                got,
            ));
        }
        false
    }

    /// Like `all`, but goes on after a difference when differences are being listed.
    fn every<T>(
        &mut self,
        parts: impl Iterator<Item = T>,
        mut test: impl FnMut(&mut Self, T) -> bool,
    ) -> bool {
        let mut all_hold = true;
        for part in parts {
            all_hold &= test(self, part);
            if !all_hold && self.found.as_ref().is_none_or(|found| found.len() > MAX_COUNTED) {
                break;
            }
        }
        all_hold
    }

    /// Compares the two outermost values.
    fn whole(&mut self, want: &Value, got: &Value) -> bool {
        let check = self.check;
        let has_options_for_items = check.items != Compare::Exact || !check.by.is_empty();
        if check.compare != Compare::Exact || !has_options_for_items {
            return self.compare(check.compare, want, got, None);
        }

        // Under `exact`, a value that is no list is compared as an item would be.
        let (Value::Array(want), Value::Array(got)) = (want, got) else {
            let is_list = want.as_array().is_some() || got.as_array().is_some();
            let rule = if is_list { Compare::Exact } else { check.items };
            return self.compare(rule, &check.compared_part(want), &check.compared_part(got), None);
        };
        let want = self.projected(want);
        let got = self.projected(got);
        if check.ignore_order {
            self.one_to_one(check.items, &want, &got, None)
        } else {
            self.in_order(check.items, &want, &got, want.len().max(got.len()), None)
        }
    }

    fn compare(
        &mut self,
        rule: Compare,
        want: &Value,
        got: &Value,
        trail: Option<&Trail<'_>>,
    ) -> bool {
        let inner = if rule == Compare::Subset { rule } else { Compare::Exact };
        let (is_met, relation) = match (rule, want, got) {
            (
                Compare::Exact | Compare::Subset | Compare::TopSubset,
                Value::Object(want),
                Value::Object(got),
            ) => {
                let surplus =
                    got.keys().filter(|name| rule == Compare::Exact && !want.contains_key(*name));
                return self.every(want.keys().chain(surplus), |this, name| {
                    this.both(
                        inner,
                        want.get(name),
                        got.get(name),
                        &Trail { parent: trail, token: Token::Name(name) },
                    )
                });
            }
            (
                Compare::Exact | Compare::Subset | Compare::TopSubset,
                Value::Array(want),
                Value::Array(got),
            ) => {
                // With one item on each side there is no order, and the difference can be pointed at.
                if self.check.ignore_order && want.len().max(got.len()) > 1 {
                    return self.one_to_one(inner, want, got, trail);
                }
                return self.in_order(inner, want, got, want.len().max(got.len()), trail);
            }
            (
                Compare::Exact | Compare::Subset | Compare::TopSubset,
                Value::Number(want),
                Value::Number(got),
            ) => (self.is_close(want, got), ""),
            (Compare::Exact | Compare::Subset | Compare::TopSubset, ..) => (want == got, ""),
            (
                Compare::Set | Compare::Multiset | Compare::Includes | Compare::Prefix,
                Value::Array(want),
                Value::Array(got),
            ) => {
                // `items` and `by` are about the outermost list. In one inside it, items are exact.
                let (items, [want, got]) = match trail {
                    None => (self.check.items, [want, got].map(|items| self.projected(items))),
                    Some(_) => (Compare::Exact, [want, got].map(Cow::from)),
                };
                return match rule {
                    Compare::Prefix => self.in_order(items, &want, &got, want.len(), trail),
                    Compare::Multiset => self.one_to_one(items, &want, &got, trail),
                    _ => self.unordered(items, &want, &got, rule == Compare::Set, trail),
                };
            }
            (Compare::Set | Compare::Multiset | Compare::Includes, ..) => (false, "a list with"),
            (Compare::Length, ..) => {
                let lists = want.as_array().zip(got.as_array());
                (lists.is_some_and(|(want, got)| want.len() == got.len()), "as many items as")
            }
            (Compare::Prefix, ..) => {
                (texts(want, got).is_some_and(|(want, got)| got.starts_with(want)), "starting with")
            }
            (Compare::Substring, ..) => {
                (texts(want, got).is_some_and(|(want, got)| got.contains(want)), "containing")
            }
            (Compare::Html, Value::String(want), Value::String(got)) => {
                let [want, got] = [want, got].map(|text| Value::from(html::normalised(text)));
                return want == got || self.differ(trail, "normalised", Some(&want), Some(&got));
            }
            (Compare::Html, ..) => (false, ""),
            (Compare::Pattern, ..) => {
                (texts(want, got).is_some_and(|(want, got)| self.matches(want, got)), "matching")
            }
        };
        is_met || self.differ(trail, relation, Some(want), Some(got))
    }

    fn both(
        &mut self,
        rule: Compare,
        want: Option<&Value>,
        got: Option<&Value>,
        trail: &Trail<'_>,
    ) -> bool {
        match want.zip(got) {
            Some((want, got)) => self.compare(rule, want, got, Some(trail)),
            None => self.differ(Some(trail), "", want, got),
        }
    }

    fn in_order(
        &mut self,
        rule: Compare,
        want: &[Value],
        got: &[Value],
        count: usize,
        trail: Option<&Trail<'_>>,
    ) -> bool {
        self.every(0..count, |this, index| {
            this.both(
                rule,
                want.get(index),
                got.get(index),
                &Trail { parent: trail, token: Token::Position(index) },
            )
        })
    }

    fn unordered(
        &mut self,
        items: Compare,
        want: &[Value],
        got: &[Value],
        is_set: bool,
        trail: Option<&Trail<'_>>,
    ) -> bool {
        let Self { check, patterns, .. } = *self;
        let candidates = Candidates::new(want, got, Reading::of(check, items));
        let fits = |wanted: usize, given: usize| {
            item_fits(check, items, patterns, &want[wanted], &got[given])
        };
        let has_all = self.every(0..want.len(), |this, wanted| {
            candidates.any_for_wanted(wanted, |given| fits(wanted, given))
                || this.differ(trail, "an item", Some(&want[wanted]), None)
        });
        let has_no_more = !is_set
            || self.every(0..got.len(), |this, given| {
                candidates.any_for_got(given, |wanted| fits(wanted, given))
                    || this.differ(trail, "an item", None, Some(&got[given]))
            });
        has_all && has_no_more
    }

    fn one_to_one(
        &mut self,
        items: Compare,
        want: &[Value],
        got: &[Value],
        trail: Option<&Trail<'_>>,
    ) -> bool {
        let Self { check, patterns, .. } = *self;
        // A pair may be tried several times. With lists in lists, that would multiply at each depth.
        let tried = RefCell::new(HashMap::new());
        let fits = |wanted: usize, given: usize| {
            let compare = || item_fits(check, items, patterns, &want[wanted], &got[given]);
            match check.ignore_order && !is_scalar(&want[wanted]) {
                true => *tried.borrow_mut().entry((wanted, given)).or_insert_with(compare),
                false => compare(),
            }
        };
        let reading = Reading::of(check, items);
        let mut pairing = Pairing::of_equals(want, got, reading, fits);
        if !reading.needs_equal_items() {
            pairing.enlarge(&Candidates::new(want, got, reading), fits);
        }
        let has_all = self.every(want.iter().zip(pairing.of_wanted), |this, (item, partner)| {
            partner.is_some() || this.differ(trail, "one more item", Some(item), None)
        });
        let has_no_more = self.every(got.iter().zip(pairing.of_given), |this, (item, partner)| {
            partner.is_some() || this.differ(trail, "one more item", None, Some(item))
        });
        has_all && has_no_more
    }

    fn matches(&self, pattern: &str, text: &str) -> bool {
        let compile =
            || RegexBuilder::new(pattern).case_insensitive(self.check.ignore_case).build();
        let mut patterns = self.patterns.borrow_mut();
        let compiled = patterns.entry(pattern.to_owned()).or_insert_with(|| compile().ok());
        compiled.as_ref().is_some_and(|compiled| compiled.is_match(text))
    }

    /// What is compared of the `items` of a list.
    fn projected<'a>(&self, items: &'a [Value]) -> Cow<'a, [Value]> {
        if self.check.by.is_empty() {
            return items.into();
        }
        items.iter().map(|item| self.check.compared_part(item).into_owned()).collect()
    }

    fn is_close(&self, want: &Number, got: &Number) -> bool {
        let tolerance = || self.check.tolerance.and_then(Number::from_f64);
        let has_other_sign = || {
            let [want_is_negative, got_is_negative] =
                [want, got].map(|number| number.as_f64().is_sign_negative());
            want == got && want_is_negative != got_is_negative
        };
        let is_told_apart = match self.check.numbers {
            Numbers::Value | Numbers::Float => false,
            Numbers::Signed => has_other_sign(),
            Numbers::Strict => {
                has_other_sign() || want.is_written_as_integer() != got.is_written_as_integer()
            }
        };
        !is_told_apart
            && (want == got || tolerance().is_some_and(|tolerance| want.is_within(&tolerance, got)))
    }
}

fn item_fits(check: &Check, rule: Compare, patterns: &Patterns, want: &Value, got: &Value) -> bool {
    let in_a_list = Trail { parent: None, token: Token::Position(0) };
    Comparison { check, patterns, found: None }.compare(rule, want, got, Some(&in_a_list))
}

fn texts<'a>(want: &'a Value, got: &'a Value) -> Option<(&'a str, &'a str)> {
    want.as_str().zip(got.as_str())
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    fn item(random: &mut Rng, depth: usize) -> Value {
        const SCALARS: [&str; 8] = ["0", "1", "1.0", "1.1", "1.25", "1e400", "null", "\"1\""];
        let size = random.usize(0..3);
        match random.usize(0..3).min(depth) {
            0 => SCALARS[random.usize(0..SCALARS.len())].parse().unwrap(),
            1 => Value::object(
                ["a", "b"][..size].iter().map(|name| (*name, item(random, depth - 1))),
            ),
            _ => (0..size).map(|_| item(random, depth - 1)).collect(),
        }
    }

    fn list(random: &mut Rng, depth: usize) -> Vec<Value> {
        (0..random.usize(1..4)).map(|_| item(random, depth)).collect()
    }

    /// Options, and a rule for items.
    fn check(random: &mut Rng) -> Check {
        Check {
            compare: [Compare::Exact, Compare::Subset, Compare::TopSubset][random.usize(0..3)],
            tolerance: [None, Some(0.1)][random.usize(0..2)],
            numbers: [Numbers::Value, Numbers::Strict][random.usize(0..2)],
            ignore_order: random.bool(),
            ..Check::default()
        }
    }

    fn can_be_paired(want: &[Value], got: &[Value], fits: &dyn Fn(&Value, &Value) -> bool) -> bool {
        let [first, rest @ ..] = want else { return got.is_empty() };
        (0..got.len()).any(|at| {
            fits(first, &got[at])
                && can_be_paired(rest, &[&got[..at], &got[at + 1..]].concat(), fits)
        })
    }

    #[test]
    fn lists_in_any_order_compare_as_if_every_pair_were_tried() {
        let random = &mut Rng::with_seed(7);
        let mut held = 0;
        for _ in 0..20_000 {
            let of_items = check(random);
            let depth = random.usize(0..3);
            let want = list(random, depth);
            let got = list(random, depth);

            let fits = |want: &Value, got: &Value| holds(&of_items, want, got);
            let is_multiset = can_be_paired(&want, &got, &fits);
            let includes = want.iter().all(|wanted| got.iter().any(|given| fits(wanted, given)));
            let is_set =
                includes && got.iter().all(|given| want.iter().any(|wanted| fits(wanted, given)));

            let [want, got] = [want, got].map(Value::Array);
            for (compare, expected) in [
                (Compare::Includes, includes),
                (Compare::Set, is_set),
                (Compare::Multiset, is_multiset),
            ] {
                let check = Check { compare, items: of_items.compare, ..of_items.clone() };
                assert_eq!(holds(&check, &want, &got), expected, "{check:?} {want} {got}");
            }
            held += usize::from(is_set);
        }
        assert!(held > 100);
    }

    /// `value` with each list in a random order, and now and then another scalar.
    fn shuffled(value: &Value, random: &mut Rng) -> Value {
        match value {
            Value::Array(items) => {
                let mut items: Vec<Value> = items.iter().map(|own| shuffled(own, random)).collect();
                random.shuffle(&mut items);
                Value::Array(items)
            }
            Value::Object(members) => {
                Value::object(members.iter().map(|(name, own)| (name, shuffled(own, random))))
            }
            _ if random.usize(0..6) == 0 => item(random, 0),
            scalar => scalar.clone(),
        }
    }

    /// What `ignore_order` means, for values that have the same members.
    fn holds_in_some_order(in_order: &Check, want: &Value, got: &Value) -> bool {
        let fits = |want: &Value, got: &Value| holds_in_some_order(in_order, want, got);
        match (want, got) {
            (Value::Array(want), Value::Array(got)) => can_be_paired(want, got, &fits),
            (Value::Object(want), Value::Object(got)) => {
                want.len() == got.len() && want.iter().all(|(name, own)| fits(own, &got[name]))
            }
            _ => holds(in_order, want, got),
        }
    }

    #[test]
    fn order_is_ignored_at_every_depth() {
        let random = &mut Rng::with_seed(8);
        let mut held = [0, 0];
        for _ in 0..10_000 {
            let in_order = Check { compare: Compare::Exact, ignore_order: false, ..check(random) };
            let check = Check { ignore_order: true, ..in_order.clone() };
            let want = Value::Array(list(random, 3));
            let got = shuffled(&want, random);
            let expected = holds_in_some_order(&in_order, &want, &got);
            assert_eq!(holds(&check, &want, &got), expected, "{check:?} {want} {got}");
            assert_eq!(differences(&check, &want, Some(&got)).is_empty(), expected);
            held[usize::from(expected)] += 1;
        }
        assert!(held[0] > 1000 && held[1] > 1000);
    }

    #[test]
    fn deep_lists_that_differ_are_each_compared_once() {
        let nested = |leaf: usize| {
            (0..60).fold(Value::from(leaf), |inner, _| Value::Array(vec![inner, Value::Null]))
        };
        let check = Check { ignore_order: true, compare: Compare::Subset, ..Check::default() };
        assert!(!holds(&check, &nested(1), &nested(2)));
    }
}
