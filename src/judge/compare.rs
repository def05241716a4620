//! The rules for comparing a wanted value with an answer.

use std::borrow::Cow;
use std::collections::HashSet;

use conformkit_suite::Pointer;
use conformkit_suite::config::{Check, Compare, Source};
use conformkit_suite::exact::escape_token;

use super::Difference;
use crate::{Number, Value};

/// Whether `got` satisfies `want` under the rule and options of `check`.
pub fn holds(check: &Check, want: &Value, got: &Value) -> bool {
    let [want, got] = [want, got].map(|value| without(&check.ignore, value));
    Comparison { check, found: None }.compare(check.compare, &want, &got, None)
}

/// Where `got` falls short of `want`. It is empty exactly when [`holds`] is true; `None` is an
/// answer that is missing, which nothing is satisfied by.
pub fn differences(check: &Check, want: &Value, got: Option<&Value>) -> Vec<Difference> {
    let mut comparison = Comparison { check, found: Some(Vec::new()) };
    match got {
        Some(got) => comparison.compare(
            check.compare,
            &without(&check.ignore, want),
            &without(&check.ignore, got),
            None,
        ),
        None => comparison.differ(None, "", Some(want), None),
    };
    comparison.found.unwrap_or_default()
}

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
            if !all_hold && self.found.is_none() {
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
                Compare::Set | Compare::Includes | Compare::Prefix,
                Value::Array(want),
                Value::Array(got),
            ) => {
                let [want, got] = [want, got].map(|items| self.projected(items));
                return match rule {
                    Compare::Prefix => {
                        self.in_order(self.check.items, &want, &got, want.len(), trail)
                    }
                    _ => self.unordered(&want, &got, rule == Compare::Set, trail),
                };
            }
            (Compare::Set | Compare::Includes, ..) => (false, "a list with"),
            (Compare::Prefix, ..) => {
                (texts(want, got).is_some_and(|(want, got)| got.starts_with(want)), "starting with")
            }
            (Compare::Substring, ..) => {
                (texts(want, got).is_some_and(|(want, got)| got.contains(want)), "containing")
            }
            (Compare::Pattern, ..) => (
                texts(want, got).is_some_and(|(want, got)| {
                    regex::Regex::new(want).is_ok_and(|pattern| pattern.is_match(got))
                }),
                "matching",
            ),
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
        want: &[Value],
        got: &[Value],
        is_set: bool,
        trail: Option<&Trail<'_>>,
    ) -> bool {
        // Equal items are found by hash, so long lists cost no more than their length.
        let [wanted, gotten] =
            [want, got].map(|items| items.iter().map(Value::canonical).collect::<HashSet<_>>());
        let check = self.check;
        let equal_fits = !matches!(check.items, Compare::Pattern);
        let only_equal_fits = check.items == Compare::Exact && check.tolerance.is_none();
        let fits = |want: &Value, got: &Value| {
            Comparison { check, found: None }.compare(check.items, want, got, None)
        };
        let is_among = |item: &Value, texts: &HashSet<String>, search: &dyn Fn() -> bool| {
            equal_fits && texts.contains(&item.canonical()) || !only_equal_fits && search()
        };
        let missing = want
            .iter()
            .filter(|item| !is_among(item, &gotten, &|| got.iter().any(|other| fits(item, other))));
        let surplus = got.iter().filter(|item| {
            is_set && !is_among(item, &wanted, &|| want.iter().any(|other| fits(other, item)))
        });
        let faults =
            missing.map(|item| (Some(item), None)).chain(surplus.map(|item| (None, Some(item))));
        self.every(faults, |this, (want, got)| this.differ(trail, "an item", want, got))
    }

    /// With one pointer in `by`, an object stands for that part, and other items for themselves.
    fn projected<'a>(&self, items: &'a [Value]) -> Cow<'a, [Value]> {
        let project = |item: &Value| match (self.check.by.as_slice(), item) {
            ([only], Value::Object(_)) => only.get(item).unwrap_or(item).clone(),
            (parts, Value::Object(_)) => Value::object(
                parts
                    .iter()
                    .filter_map(|part| Some((part.tokens().join("/"), part.get(item)?.clone()))),
            ),
            _ => item.clone(),
        };
        if self.check.by.is_empty() { items.into() } else { items.iter().map(project).collect() }
    }

    fn is_close(&self, want: &Number, got: &Number) -> bool {
        let tolerance = || self.check.tolerance.and_then(Number::from_f64);
        want == got || tolerance().is_some_and(|tolerance| want.is_within(&tolerance, got))
    }
}

fn texts<'a>(want: &'a Value, got: &'a Value) -> Option<(&'a str, &'a str)> {
    want.as_str().zip(got.as_str())
}
