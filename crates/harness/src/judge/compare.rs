//! The rules for comparing a wanted value with an answer.
//!
//! One walk over the two values serves two purposes. [`holds`] stops at the first difference and
//! builds no text, so a passing case is cheap. [`differences`] goes on, and describes each.

#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;

use conformkit_suite::config::{Check, Compare, Numbers, Source};
use conformkit_suite::exact::escape_token;
use conformkit_suite::fates::is_scalar;
use regex::{Regex, RegexBuilder};

use super::candidates::{Candidates, ItemRule};
use super::diff::{Difference, MAX_COUNTED};
use super::html;
use super::pairing::Pairing;
use super::preparation::prepared;
use crate::{Map, Number, Value};

/// Whether `got` satisfies `want` under the rule and options of `check`.
pub fn holds(check: &Check, want: &Value, got: &Value) -> bool {
    let mut comparison = Comparison { check, patterns: &Patterns::default(), differences: None };
    comparison.compare_roots(&prepared(check, want), &prepared(check, got))
}

/// Lists where `got` falls short of `want`. The list is empty exactly when [`holds`] is true.
/// A `got` of `None` stands for a missing answer, which satisfies no want.
pub fn differences(check: &Check, want: &Value, got: Option<&Value>) -> Vec<Difference> {
    let patterns = &Patterns::default();
    let mut comparison = Comparison { check, patterns, differences: Some(Vec::new()) };
    match got {
        Some(got) => comparison.compare_roots(&prepared(check, want), &prepared(check, got)),
        None => comparison.mismatch(None, "", Some(want), None),
    };
    comparison.differences.unwrap_or_default()
}

/// The regular expressions met so far, so that each is compiled once for a whole list. An invalid
/// one is `None`.
type Patterns = RefCell<HashMap<String, Option<Regex>>>;

/// Where two nested values are, as a linked list on the stack that leads back to the root. A path
/// is turned into text only if the values differ. The roots themselves have the path `None`.
struct Path<'a> {
    parent: Option<&'a Path<'a>>,
    token: Token<'a>,
}

enum Token<'a> {
    Name(&'a str),
    Index(usize),
}

/// Writes `path` as a JSON Pointer.
fn pointer_to(path: Option<&Path<'_>>) -> String {
    let Some(path) = path else { return String::new() };
    let parent = pointer_to(path.parent);
    match path.token {
        Token::Name(name) => format!("{parent}/{}", escape_token(name)),
        Token::Index(index) => format!("{parent}/{index}"),
    }
}

/// One walk over a wanted value and an answer. Each `compare` method returns whether its part of
/// the answer is satisfactory.
struct Comparison<'a> {
    check: &'a Check,
    patterns: &'a Patterns,
    /// The differences so far, or `None` if only the verdict is needed.
    differences: Option<Vec<Difference>>,
}

impl Comparison<'_> {
    /// Notes a difference, as [`Difference::new`] describes it. Always returns `false`, so that a
    /// caller can write `is_fine || self.mismatch(..)`.
    fn mismatch(
        &mut self,
        path: Option<&Path<'_>>,
        relation: &'static str,
        want: Option<&Value>,
        got: Option<&Value>,
    ) -> bool {
        if let Some(differences) = &mut self.differences {
            let source = match self.check.from {
                Source::Output => "",
                Source::Error => "error",
                Source::Diagnostics => "diagnostics",
            };
            let place = format!("{source}{}{}", self.check.got, pointer_to(path));
            differences.push(Difference::new(place, relation, want, got));
        }
        false
    }

    /// Like [`Iterator::all`], but goes on after a mismatch while differences are being listed.
    fn all<T>(
        &mut self,
        parts: impl Iterator<Item = T>,
        mut test: impl FnMut(&mut Self, T) -> bool,
    ) -> bool {
        let mut all_hold = true;
        for part in parts {
            all_hold &= test(self, part);
            if !all_hold && !self.has_room_for_differences() {
                break;
            }
        }
        all_hold
    }

    /// One more than [`MAX_COUNTED`] is collected, so that a diff can say that there are more.
    fn has_room_for_differences(&self) -> bool {
        self.differences.as_ref().is_some_and(|differences| differences.len() <= MAX_COUNTED)
    }

    /// Compares the two outermost values. Under the rule `exact`, the options `items` and `by`
    /// apply here and nowhere deeper.
    fn compare_roots(&mut self, want: &Value, got: &Value) -> bool {
        let check = self.check;
        let has_options_for_items = check.items != Compare::Exact || !check.by.is_empty();
        if check.compare != Compare::Exact || !has_options_for_items {
            return self.compare(check.compare, want, got, None);
        }

        let (Value::Array(want), Value::Array(got)) = (want, got) else {
            // Two values that are not lists are compared as items would be. A list and a value of
            // another type simply differ.
            let is_either_a_list = want.as_array().is_some() || got.as_array().is_some();
            let rule = if is_either_a_list { Compare::Exact } else { check.items };
            return self.compare(rule, &check.compared_part(want), &check.compared_part(got), None);
        };

        let want = self.compared_parts(want);
        let got = self.compared_parts(got);
        if check.ignore_order {
            self.compare_one_to_one(check.items, &want, &got, None)
        } else {
            self.compare_in_order(check.items, &want, &got, None)
        }
    }

    /// Compares the two values at `path` by `rule`.
    fn compare(
        &mut self,
        rule: Compare,
        want: &Value,
        got: &Value,
        path: Option<&Path<'_>>,
    ) -> bool {
        // For each simple rule: whether it is met, and the words that go before `want` in a diff.
        let (is_met, relation) = match (rule, want, got) {
            (Compare::Exact | Compare::Subset | Compare::TopSubset, ..) => {
                return self.compare_structure(rule, want, got, path);
            }
            (
                Compare::Set | Compare::Multiset | Compare::Includes | Compare::Prefix,
                Value::Array(want),
                Value::Array(got),
            ) => return self.compare_lists(rule, want, got, path),
            (Compare::Set | Compare::Multiset | Compare::Includes, ..) => (false, "a list with"),
            (Compare::Html, Value::String(want), Value::String(got)) => {
                return self.compare_html(want, got, path);
            }
            (Compare::Html, ..) => (false, ""),
            (Compare::Length, ..) => (are_lists_of_one_length(want, got), "as many items as"),
            (Compare::Prefix, ..) => {
                (are_texts_and(want, got, |want, got| got.starts_with(want)), "starting with")
            }
            (Compare::Substring, ..) => {
                (are_texts_and(want, got, |want, got| got.contains(want)), "containing")
            }
            (Compare::Pattern, ..) => {
                (are_texts_and(want, got, |want, got| self.matches(want, got)), "matching")
            }
        };
        is_met || self.mismatch(path, relation, Some(want), Some(got))
    }

    /// Applies `exact`, `subset` or `top-subset`, the rules that descend into both values.
    fn compare_structure(
        &mut self,
        rule: Compare,
        want: &Value,
        got: &Value,
        path: Option<&Path<'_>>,
    ) -> bool {
        let is_equal = match (want, got) {
            (Value::Object(want), Value::Object(got)) => {
                return self.compare_objects(rule, want, got, path);
            }
            (Value::Array(want), Value::Array(got)) => {
                // With at most one item on each side there is no order to ignore, and comparing in
                // order lets the diff point into the item.
                return if self.check.ignore_order && want.len().max(got.len()) > 1 {
                    self.compare_one_to_one(rule_for_children(rule), want, got, path)
                } else {
                    self.compare_in_order(rule_for_children(rule), want, got, path)
                };
            }
            (Value::Number(want), Value::Number(got)) => self.numbers_match(want, got),
            _ => want == got,
        };
        is_equal || self.mismatch(path, "", Some(want), Some(got))
    }

    /// Compares each wanted member. Under `exact`, a member that only `got` has is a mismatch too.
    fn compare_objects(
        &mut self,
        rule: Compare,
        want: &Map,
        got: &Map,
        path: Option<&Path<'_>>,
    ) -> bool {
        let surplus = got.keys().filter(|name| rule == Compare::Exact && !want.contains_key(*name));
        self.all(want.keys().chain(surplus), |this, name| {
            let path = Path { parent: path, token: Token::Name(name) };
            this.compare_children(rule_for_children(rule), want.get(name), got.get(name), &path)
        })
    }

    /// Compares two members or items, either of which may be missing.
    fn compare_children(
        &mut self,
        rule: Compare,
        want: Option<&Value>,
        got: Option<&Value>,
        path: &Path<'_>,
    ) -> bool {
        match (want, got) {
            (Some(want), Some(got)) => self.compare(rule, want, got, Some(path)),
            _ => self.mismatch(Some(path), "", want, got),
        }
    }

    /// Applies `set`, `multiset`, `includes` or `prefix` to two lists.
    fn compare_lists(
        &mut self,
        rule: Compare,
        want: &[Value],
        got: &[Value],
        path: Option<&Path<'_>>,
    ) -> bool {
        // `items` and `by` are about the outermost list. The items of a nested list are exact.
        let is_outermost = path.is_none();
        let item_rule = if is_outermost { self.check.items } else { Compare::Exact };
        let want = if is_outermost { self.compared_parts(want) } else { want.into() };
        let got = if is_outermost { self.compared_parts(got) } else { got.into() };

        match rule {
            Compare::Prefix => {
                let start = got.get(..want.len()).unwrap_or(&got);
                self.compare_in_order(item_rule, &want, start, path)
            }
            Compare::Multiset => self.compare_one_to_one(item_rule, &want, &got, path),
            _ => self.compare_membership(item_rule, &want, &got, rule == Compare::Set, path),
        }
    }

    /// Compares the items at each index. An item that only one list has is a mismatch.
    fn compare_in_order(
        &mut self,
        item_rule: Compare,
        want: &[Value],
        got: &[Value],
        path: Option<&Path<'_>>,
    ) -> bool {
        self.all(0..want.len().max(got.len()), |this, index| {
            let path = Path { parent: path, token: Token::Index(index) };
            this.compare_children(item_rule, want.get(index), got.get(index), &path)
        })
    }

    /// Requires that some given item matches each wanted item. If `is_set`, each given item must
    /// also match some wanted item. Order and repeats do not count.
    fn compare_membership(
        &mut self,
        item_rule: Compare,
        want: &[Value],
        got: &[Value],
        is_set: bool,
        path: Option<&Path<'_>>,
    ) -> bool {
        let Self { check, patterns, .. } = *self;
        let candidates = Candidates::new(want, got, ItemRule::new(check, item_rule));
        let fits = |wanted: usize, given: usize| {
            item_fits(check, item_rule, patterns, &want[wanted], &got[given])
        };

        let has_all = self.all(0..want.len(), |this, wanted| {
            candidates.any_for_wanted(wanted, |given| fits(wanted, given))
                || this.mismatch(path, "an item", Some(&want[wanted]), None)
        });
        if !is_set {
            return has_all;
        }

        let has_no_more = self.all(0..got.len(), |this, given| {
            candidates.any_for_given(given, |wanted| fits(wanted, given))
                || this.mismatch(path, "an item", None, Some(&got[given]))
        });
        has_all && has_no_more
    }

    /// Requires that the items can be paired off, in any order, with none left on either side.
    fn compare_one_to_one(
        &mut self,
        item_rule: Compare,
        want: &[Value],
        got: &[Value],
        path: Option<&Path<'_>>,
    ) -> bool {
        let pairing = self.pair_items(item_rule, want, got);

        let has_all = self.all(want.iter().zip(pairing.of_wanted), |this, (item, partner)| {
            partner.is_some() || this.mismatch(path, "one more item", Some(item), None)
        });
        let has_no_more = self.all(got.iter().zip(pairing.of_given), |this, (item, partner)| {
            partner.is_some() || this.mismatch(path, "one more item", None, Some(item))
        });
        has_all && has_no_more
    }

    /// Pairs as many wanted items as possible with given items that satisfy them.
    fn pair_items(&self, item_rule: Compare, want: &[Value], got: &[Value]) -> Pairing {
        // Pairing may try two items several times. If the items hold unordered lists themselves,
        // those repeats would multiply at each depth, so the results are remembered.
        let results = RefCell::new(HashMap::new());
        let fits = |wanted: usize, given: usize| {
            let compare =
                || item_fits(self.check, item_rule, self.patterns, &want[wanted], &got[given]);
            if self.check.ignore_order && !is_scalar(&want[wanted]) {
                *results.borrow_mut().entry((wanted, given)).or_insert_with(compare)
            } else {
                compare()
            }
        };

        let rule = ItemRule::new(self.check, item_rule);
        let mut pairing = Pairing::of_equal_items(want, got, rule, fits);
        if !rule.needs_equal_items() {
            pairing.maximise(&Candidates::new(want, got, rule), fits);
        }
        pairing
    }

    /// The diff shows the normalised texts, since only what is left of them counts.
    fn compare_html(&mut self, want: &str, got: &str, path: Option<&Path<'_>>) -> bool {
        let want = Value::from(html::normalised(want));
        let got = Value::from(html::normalised(got));
        want == got || self.mismatch(path, "normalised", Some(&want), Some(&got))
    }

    /// Whether `pattern` matches somewhere in `text`. An invalid pattern matches nothing.
    fn matches(&self, pattern: &str, text: &str) -> bool {
        let compile =
            || RegexBuilder::new(pattern).case_insensitive(self.check.ignore_case).build().ok();
        let mut patterns = self.patterns.borrow_mut();
        let compiled = patterns.entry(pattern.to_owned()).or_insert_with(compile);
        compiled.as_ref().is_some_and(|compiled| compiled.is_match(text))
    }

    /// Reduces each of `items` to the parts that the option `by` names.
    fn compared_parts<'a>(&self, items: &'a [Value]) -> Cow<'a, [Value]> {
        if self.check.by.is_empty() {
            return items.into();
        }
        items.iter().map(|item| self.check.compared_part(item).into_owned()).collect()
    }

    /// Whether two numbers are the same under the options `numbers` and `tolerance`.
    fn numbers_match(&self, want: &Number, got: &Number) -> bool {
        let differ_in_spelling = match self.check.numbers {
            Numbers::Value | Numbers::Float => false,
            Numbers::Signed => are_opposite_zeros(want, got),
            Numbers::Strict => {
                are_opposite_zeros(want, got)
                    || want.is_written_as_integer() != got.is_written_as_integer()
            }
        };
        if differ_in_spelling {
            return false;
        }
        if want == got {
            return true;
        }

        let tolerance = self.check.tolerance.and_then(Number::from_f64);
        tolerance.is_some_and(|tolerance| want.is_within(&tolerance, got))
    }
}

/// Only `subset` holds at every depth. Below the top, `top-subset` is `exact`.
fn rule_for_children(rule: Compare) -> Compare {
    if rule == Compare::Subset { Compare::Subset } else { Compare::Exact }
}

/// Whether the list item `got` satisfies the list item `want`. No difference is noted, since most
/// pairs that are tried are not meant to match.
fn item_fits(check: &Check, rule: Compare, patterns: &Patterns, want: &Value, got: &Value) -> bool {
    // Any path will do. It only says that these values are not the outermost ones.
    let nested = Path { parent: None, token: Token::Index(0) };
    Comparison { check, patterns, differences: None }.compare(rule, want, got, Some(&nested))
}

/// Whether one number is `0` and the other `-0`. No other equal numbers differ in sign.
fn are_opposite_zeros(want: &Number, got: &Number) -> bool {
    want == got && want.as_f64().is_sign_negative() != got.as_f64().is_sign_negative()
}

fn are_lists_of_one_length(want: &Value, got: &Value) -> bool {
    matches!((want, got), (Value::Array(want), Value::Array(got)) if want.len() == got.len())
}

/// Whether both values are strings, and `test` holds for them.
fn are_texts_and(want: &Value, got: &Value, test: impl Fn(&str, &str) -> bool) -> bool {
    matches!((want, got), (Value::String(want), Value::String(got)) if test(want, got))
}
