//! The rules for comparing a wanted value with an answer.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;

use conformkit_suite::Pointer;
use conformkit_suite::config::{Check, Compare, Numbers, Source};
use conformkit_suite::exact::escape_token;
use regex::{Regex, RegexBuilder};

use super::diff::{Difference, MAX_COUNTED};
use super::matching::Candidates;
use super::pairing::Pairing;
use crate::{Number, Value};

/// Whether `got` satisfies `want` under the rule and options of `check`.
pub fn holds(check: &Check, want: &Value, got: &Value) -> bool {
    let ([want, got], patterns) = (prepared(check, want, got), &Patterns::default());
    Comparison { check, patterns, found: None }.compare(check.compare, &want, &got, None)
}

/// Where `got` falls short of `want`. It is empty exactly when [`holds`] is true; `None` is an
/// answer that is missing, which nothing is satisfied by.
pub fn differences(check: &Check, want: &Value, got: Option<&Value>) -> Vec<Difference> {
    let patterns = &Patterns::default();
    let mut comparison = Comparison { check, patterns, found: Some(Vec::new()) };
    match got.map(|got| prepared(check, want, got)) {
        Some([want, got]) => comparison.compare(check.compare, &want, &got, None),
        None => comparison.differ(None, "", Some(want), None),
    };
    comparison.found.unwrap_or_default()
}

/// The two values without what `check` ignores.
fn prepared<'a>(check: &Check, want: &'a Value, got: &'a Value) -> [Cow<'a, Value>; 2] {
    let [mut want, mut got] = [want, got].map(|value| without(&check.ignore, value));
    // In lower case, a pattern's `\D` would mean something else.
    if check.ignore_case && ![check.compare, check.items].contains(&Compare::Pattern) {
        lower_case(want.to_mut());
        lower_case(got.to_mut());
    }
    [want, got]
}

fn lower_case(value: &mut Value) {
    match value {
        // A final sigma is the same letter as any other.
        Value::String(text) => *text = text.to_lowercase().replace('ς', "σ"),
        Value::Array(items) => items.iter_mut().for_each(lower_case),
        Value::Object(members) => members.values_mut().for_each(lower_case),
        _ => {}
    }
}

/// Each regular expression that has been met, so that it is compiled once for a whole list.
type Patterns = RefCell<HashMap<String, Option<Regex>>>;

fn without<'a>(ignored: &[Pointer], value: &'a Value) -> Cow<'a, Value> {
    fn remove(value: &mut Value, tokens: &[String]) {
        match (value, tokens) {
            (Value::Object(members), [last]) => {
                members.retain(|name, _| name != last && last != "*")
            }
            (Value::Object(members), [first, rest @ ..]) if first == "*" => {
                members.values_mut().for_each(|member| remove(member, rest))
            }
            (Value::Array(items), [first, rest @ ..]) if first == "*" => {
                items.iter_mut().for_each(|item| remove(item, rest))
            }
            (value, [first, rest @ ..]) => {
                if let Some(child) = value.get_mut(first) {
                    remove(child, rest);
                }
            }
            (value, []) => *value = Value::Null,
        }
    }
    let mut value = Cow::Borrowed(value);
    ignored.iter().for_each(|pointer| remove(value.to_mut(), pointer.tokens()));
    value
}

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
        let candidates = Candidates::new(want, got, items, check.tolerance);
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
        let fits = |wanted: usize, given: usize| {
            item_fits(check, items, patterns, &want[wanted], &got[given])
        };
        let mut pairing = Pairing::of_equals(want, got, fits);
        if items != Compare::Exact || check.tolerance.is_some() {
            pairing.enlarge(&Candidates::new(want, got, items, check.tolerance), fits);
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
            Numbers::Value => false,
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

#[test]
fn lists_in_any_order_compare_as_if_every_pair_were_tried() {
    fn item(random: &mut fastrand::Rng, depth: usize) -> Value {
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
    fn can_be_paired(want: &[Value], got: &[Value], fits: &dyn Fn(&Value, &Value) -> bool) -> bool {
        let [first, rest @ ..] = want else { return got.is_empty() };
        (0..got.len()).any(|at| {
            fits(first, &got[at])
                && can_be_paired(rest, &[&got[..at], &got[at + 1..]].concat(), fits)
        })
    }
    let (random, mut held) = (&mut fastrand::Rng::with_seed(7), 0);
    for _ in 0..20_000 {
        let items = [Compare::Exact, Compare::Subset, Compare::TopSubset][random.usize(0..3)];
        let tolerance = [None, Some(0.1)][random.usize(0..2)];
        let numbers = [Numbers::Value, Numbers::Strict][random.usize(0..2)];
        let (options, depth) =
            (Check { tolerance, numbers, ..Check::default() }, random.usize(0..3));
        let [want, got] =
            [(); 2].map(|()| Vec::from_iter((0..random.usize(1..4)).map(|_| item(random, depth))));
        let of_items = Check { compare: items, ..options.clone() };
        let fits = |want: &Value, got: &Value| holds(&of_items, want, got);
        let is_multiset = can_be_paired(&want, &got, &fits);
        let includes = want.iter().all(|wanted| got.iter().any(|given| fits(wanted, given)));
        let is_set =
            includes && got.iter().all(|given| want.iter().any(|wanted| fits(wanted, given)));
        let [want, got] = [&want, &got].map(|items| Value::Array(items.clone()));
        for (compare, expected) in [
            (Compare::Includes, includes),
            (Compare::Set, is_set),
            (Compare::Multiset, is_multiset),
        ] {
            let check = Check { compare, items, ..options.clone() };
            assert_eq!(holds(&check, &want, &got), expected, "{check:?} {want} {got}");
        }
        held += usize::from(is_set);
    }
    assert!(held > 100);
}
