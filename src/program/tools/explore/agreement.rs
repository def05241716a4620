//! Whether two replies are the same to a suite, though it has no expected answer for them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use conformkit_suite::cases::{Case, Expect};
use conformkit_suite::config::{Check, Compare, Source};

use crate::{Answer, Hello, Reply, Value};
use conformkit_harness::dialects;
use conformkit_harness::judge::{Procedure, holds, in_any_order};

/// A check that some case makes, turned into one that two answers can be held to.
struct Rule {
    check: Check,
    /// If an answer may have more members than are wanted: the names that any case wants.
    wanted_names: Option<BTreeSet<String>>,
    is_for_outputs: bool,
    is_for_errors: bool,
}

/// The rules of one kind.
#[derive(Default)]
pub(super) struct Agreement {
    /// For each part of a reply, the checks that are made of it. The most lenient one decides.
    rules: BTreeMap<String, Vec<(Arc<Check>, Rule)>>,
    /// What compares outputs in place of checks.
    judge: Option<&'static dyn Procedure>,
    /// Whether some case pins its whole answer.
    is_recorded: bool,
    /// Whether some case wants only a part of a text or a list, which leaves the rest free.
    pub has_partial_checks: bool,
    /// Whether some such check is of the output.
    has_partial_output_checks: bool,
    /// The id of a case that allows the same answer in several orders.
    pub case_with_orders: Option<String>,
}

fn is_partial(rule: Compare) -> bool {
    matches!(rule, Compare::Includes | Compare::Prefix | Compare::Substring | Compare::Pattern)
}

fn add_names(value: &Value, names: &mut BTreeSet<String>) {
    names.extend(value.as_object().into_iter().flatten().map(|(name, _)| name.clone()));
    value.child_values().for_each(|child| add_names(child, names));
}

fn with_only(value: &Value, names: &BTreeSet<String>) -> Value {
    match value {
        Value::Array(items) => items.iter().map(|item| with_only(item, names)).collect(),
        Value::Object(members) => {
            let kept = members.iter().filter(|(name, _)| names.contains(*name));
            Value::object(kept.map(|(name, member)| (name, with_only(member, names))))
        }
        other => other.clone(),
    }
}

impl Rule {
    fn of(check: &Check) -> Self {
        let is_subset = |rule: Compare| matches!(rule, Compare::Subset | Compare::TopSubset);
        let even = |rule: Compare| if is_subset(rule) { Compare::Exact } else { rule };
        let mut own =
            Check { compare: even(check.compare), items: even(check.items), ..check.clone() };
        if check.from == Source::Error && check.got.tokens().is_empty() {
            own.ignore.push(conformkit_suite::Pointer::of(["message"]));
        }
        let wanted_names = (is_subset(check.compare) || is_subset(check.items)).then(BTreeSet::new);
        Self { check: own, wanted_names, is_for_outputs: false, is_for_errors: false }
    }

    fn holds_between(&self, replies: [&Reply; 2]) -> bool {
        let diagnostics = replies.map(|reply| match self.check.from {
            Source::Diagnostics => Value::Array(reply.diagnostics.clone()),
            _ => Value::Null,
        });
        let parts = [0, 1].map(|side| match (self.check.from, &replies[side].answer) {
            (Source::Diagnostics, _) => self.check.got.get(&diagnostics[side]),
            (Source::Output, Answer::Output(value)) | (Source::Error, Answer::Error(value)) => {
                self.check.got.get(value)
            }
            _ => None,
        });
        match (parts, &self.wanted_names) {
            ([Some(one), Some(other)], Some(names)) => {
                holds(&self.check, &with_only(one, names), &with_only(other, names))
            }
            ([Some(one), Some(other)], None) => {
                holds(&self.check, one, other)
                    || one == other && one.to_string() == other.to_string()
            }
            ([one, other], _) => one.is_none() && other.is_none(),
        }
    }
}

impl Agreement {
    /// Takes in the checks that `case` makes.
    pub(super) fn learn(&mut self, case: &Case) {
        self.judge = self.judge.or(case.kind.judge().and(dialects::procedure(&case.kind).ok()));
        self.is_recorded |= case.states_nothing();
        for step in &case.steps {
            for want in &step.wants {
                let check = &want.check;
                if let [first, second, ..] = want.alternatives()
                    && in_any_order(first) == in_any_order(second)
                {
                    self.case_with_orders.get_or_insert_with(|| case.id.clone());
                }
                if check.from == Source::Error && check.got.tokens() == ["message"] {
                    continue;
                } else if is_partial(check.compare) || is_partial(check.items) {
                    self.has_partial_checks = true;
                    self.has_partial_output_checks |= check.from == Source::Output;
                    continue;
                }
                let rules =
                    self.rules.entry(format!("{:?} {}", check.from, check.got)).or_default();
                let is_same = |known: &Arc<Check>| {
                    Arc::ptr_eq(known, check) || format!("{known:?}") == format!("{check:?}")
                };
                let index =
                    rules.iter().position(|(known, _)| is_same(known)).unwrap_or_else(|| {
                        rules.push((Arc::clone(check), Rule::of(check)));
                        rules.len() - 1
                    });
                let rule = &mut rules[index].1;
                rule.is_for_outputs |= step.expect != Expect::Reject;
                rule.is_for_errors |= matches!(step.expect, Expect::Reject | Expect::Either);
                rule.wanted_names.iter_mut().for_each(|names| add_names(&want.value, names));
            }
        }
    }

    /// Whether outputs matter to the kind, and yet any two of them would agree.
    pub(super) fn compares_no_output(&self) -> bool {
        let mut rules = self.rules.values().flatten();
        self.has_partial_output_checks
            && self.judge.is_none()
            && !(self.is_recorded && self.rules.is_empty())
            && !rules.any(|(check, rule)| check.from == Source::Output && rule.is_for_outputs)
    }

    /// Whether two outputs, or two errors, agree. The input was made from `seed`.
    pub(super) fn holds_between(
        &self,
        replies: [&Reply; 2],
        hellos: [&Hello; 2],
        seed: &Case,
    ) -> bool {
        let is_output = matches!(replies[0].answer, Answer::Output(_));
        if let (Some(judge), Answer::Output(one), Answer::Output(other)) =
            (self.judge, &replies[0].answer, &replies[1].answer)
        {
            return judge.output_agreement().is_some_and(|agree| agree(one, other));
        } else if self.is_recorded && self.rules.is_empty() {
            return replies[0].essence() == replies[1].essence();
        }
        let is_declared = |feature: &String| {
            hellos.iter().all(|it| it.features.iter().flatten().any(|own| own == feature))
        };
        let binds = |rule: &Rule| {
            (if is_output { rule.is_for_outputs } else { rule.is_for_errors })
                && rule.check.requires.as_ref().is_none_or(is_declared)
        };
        let is_the_seeds = |check: &Arc<Check>| {
            seed.steps[0].wants.iter().any(|want| Arc::ptr_eq(&want.check, check))
        };
        self.rules.values().all(|rules| {
            let has_own = rules.iter().any(|(check, _)| is_the_seeds(check));
            let mut binding = rules
                .iter()
                .filter(|(check, rule)| binds(rule) && (!has_own || is_the_seeds(check)))
                .peekable();
            binding.peek().is_none() || binding.any(|(_, rule)| rule.holds_between(replies))
        })
    }
}
