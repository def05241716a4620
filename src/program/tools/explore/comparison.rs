//! Decides whether two answers are the same to a suite, which has no expected answer for them.
//!
//! The suite's own checks say what matters in an answer: which parts, with what tolerance, in which
//! order. Each check is turned into a rule that compares one answer with another.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use conformkit_harness::dialects;
use conformkit_harness::judge::{Procedure, holds, in_any_order};
use conformkit_suite::Pointer;
use conformkit_suite::cases::{Case, Expect, Want};
use conformkit_suite::config::{Check, Compare, Source};

use super::disagreement::{Outcome, OutcomeClass};
use crate::{Answer, Hello, Reply, Value};

/// How the answers of one kind are compared.
#[derive(Default)]
pub(super) struct Comparison {
    /// The rules, grouped by the part of a reply that they look at.
    rules_by_part: BTreeMap<String, Vec<Rule>>,
    /// The kind's judge, which compares outputs in place of the rules.
    judge: Option<&'static dyn Procedure>,
    /// Whether some case states no expectation, so that its whole answer is recorded.
    has_recorded_case: bool,
    /// Whether some case wants only a part of a text or a list, which leaves the rest free.
    pub has_partial_checks: bool,
    /// Whether such a partial check is made of an output.
    has_partial_output_checks: bool,
    /// The id of a case that accepts the same answer in several orders.
    pub case_allowing_any_order: Option<String>,
}

impl Comparison {
    /// Derives the comparison from the checks that the `cases` of one kind make.
    pub(super) fn of(cases: &[Case]) -> Self {
        let mut comparison = Self::default();
        for case in cases {
            comparison.learn_case(case);
        }
        comparison
    }

    fn learn_case(&mut self, case: &Case) {
        if self.judge.is_none() && case.kind.judge().is_some() {
            self.judge = dialects::procedure(&case.kind).ok();
        }
        self.has_recorded_case |= case.states_nothing();

        for step in &case.steps {
            for want in &step.wants {
                if let [first, second, ..] = want.alternatives()
                    && in_any_order(first) == in_any_order(second)
                {
                    self.case_allowing_any_order.get_or_insert_with(|| case.id.clone());
                }
                self.learn_want(want, step.expect);
            }
        }
    }

    fn learn_want(&mut self, want: &Want, expect: Expect) {
        let check = &want.check;
        // Every implementation words its errors in its own way.
        if check.from == Source::Error && check.got.tokens() == ["message"] {
            return;
        }
        if is_partial(check.compare) || is_partial(check.items) {
            self.has_partial_checks = true;
            self.has_partial_output_checks |= check.from == Source::Output;
            return;
        }

        let rule = self.rule_for(check);
        rule.applies_to_outputs |= expect != Expect::Reject;
        rule.applies_to_errors |= matches!(expect, Expect::Reject | Expect::Either);
        if let Some(names) = &mut rule.wanted_names {
            collect_member_names(&want.value, names);
        }
    }

    /// The rule that is made from `check`, which is added if it is new.
    fn rule_for(&mut self, check: &Arc<Check>) -> &mut Rule {
        let part = format!("{:?} {}", check.from, check.got);
        let rules = self.rules_by_part.entry(part).or_default();

        // Checks cannot be compared directly, and several tables may have the same one.
        let is_same = |rule: &Rule| {
            Arc::ptr_eq(&rule.original, check)
                || format!("{:?}", rule.original) == format!("{check:?}")
        };
        let index = rules.iter().position(is_same).unwrap_or(rules.len());
        if index == rules.len() {
            rules.push(Rule::of(check));
        }
        &mut rules[index]
    }

    fn compares_whole_replies(&self) -> bool {
        self.has_recorded_case && self.rules_by_part.is_empty()
    }

    /// Whether outputs matter to the kind, and yet any two of them would agree.
    pub(super) fn compares_no_output(&self) -> bool {
        let mut rules = self.rules_by_part.values().flatten();
        let has_output_rule =
            rules.any(|rule| rule.check.from == Source::Output && rule.applies_to_outputs);
        self.has_partial_output_checks
            && self.judge.is_none()
            && !self.compares_whole_replies()
            && !has_output_rule
    }

    /// Whether the `outcomes` of two implementations, which sent these `hellos`, agree. Any two
    /// faults do. `seed` is the case that the input was made from.
    pub(super) fn outcomes_agree(
        &self,
        outcomes: [&Outcome; 2],
        hellos: [&Hello; 2],
        seed: &Case,
    ) -> bool {
        let left_class = OutcomeClass::of(outcomes[0]);
        let right_class = OutcomeClass::of(outcomes[1]);
        if left_class != right_class {
            return left_class.is_fault() && right_class.is_fault();
        }
        match outcomes {
            [Ok(left), Ok(right)] => self.replies_agree([left, right], hellos, seed),
            _ => true,
        }
    }

    /// Whether two outputs, or two errors, agree.
    fn replies_agree(&self, replies: [&Reply; 2], hellos: [&Hello; 2], seed: &Case) -> bool {
        let [left, right] = replies;
        if let Some(judge) = self.judge
            && let Answer::Output(left_output) = &left.answer
            && let Answer::Output(right_output) = &right.answer
        {
            return judge.output_agreement().is_some_and(|agree| agree(left_output, right_output));
        }
        if self.compares_whole_replies() {
            return left.essence() == right.essence();
        }
        self.rules_by_part.values().all(|rules| part_agrees(rules, replies, hellos, seed))
    }
}

/// Whether two replies agree in the part that `rules` look at. If the `seed` itself checks that
/// part, only its rules count. Of the rules that count, the most lenient decides.
fn part_agrees(rules: &[Rule], replies: [&Reply; 2], hellos: [&Hello; 2], seed: &Case) -> bool {
    let seed_checks_the_part = rules.iter().any(|rule| rule.is_checked_by(seed));
    let mut deciding = rules
        .iter()
        .filter(|rule| rule.applies_to(&replies[0].answer, hellos))
        .filter(|rule| !seed_checks_the_part || rule.is_checked_by(seed))
        .peekable();
    deciding.peek().is_none() || deciding.any(|rule| rule.holds_between(replies))
}

/// A check that some case makes, turned into a comparison of two replies.
struct Rule {
    /// The check as the cases have it.
    original: Arc<Check>,
    /// The same check, made symmetric.
    check: Check,
    /// For a subset check, the names of all members that any case wants. Only those are compared.
    wanted_names: Option<BTreeSet<String>>,
    applies_to_outputs: bool,
    applies_to_errors: bool,
}

impl Rule {
    fn of(original: &Arc<Check>) -> Self {
        let symmetric = |compare| if is_subset(compare) { Compare::Exact } else { compare };
        let mut check = Check::clone(original);
        check.compare = symmetric(check.compare);
        check.items = symmetric(check.items);

        let is_of_whole_error = check.from == Source::Error && check.got.tokens().is_empty();
        if is_of_whole_error {
            check.ignore.push(Pointer::of(["message"]));
        }

        let was_subset = is_subset(original.compare) || is_subset(original.items);
        Self {
            original: Arc::clone(original),
            check,
            wanted_names: was_subset.then(BTreeSet::new),
            applies_to_outputs: false,
            applies_to_errors: false,
        }
    }

    fn is_checked_by(&self, seed: &Case) -> bool {
        seed.steps[0].wants.iter().any(|want| Arc::ptr_eq(&want.check, &self.original))
    }

    /// Whether the rule binds answers of this sort, from implementations that sent these `hellos`.
    fn applies_to(&self, answer: &Answer, hellos: [&Hello; 2]) -> bool {
        let applies_to_answer = match answer {
            Answer::Output(_) => self.applies_to_outputs,
            _ => self.applies_to_errors,
        };
        let both_declare = |required: &String| {
            hellos.iter().all(|hello| hello.features.iter().flatten().any(|name| name == required))
        };
        applies_to_answer && self.check.requires.as_ref().is_none_or(both_declare)
    }

    fn holds_between(&self, [left, right]: [&Reply; 2]) -> bool {
        match (self.check.from, &left.answer, &right.answer) {
            (Source::Diagnostics, ..) => self.holds_within(
                &Value::Array(left.diagnostics.clone()),
                &Value::Array(right.diagnostics.clone()),
            ),
            (Source::Output, Answer::Output(left), Answer::Output(right))
            | (Source::Error, Answer::Error(left), Answer::Error(right)) => {
                self.holds_within(left, right)
            }
            // The replies are of one sort, so neither has what the rule looks at.
            _ => true,
        }
    }

    /// Compares the parts of two outputs, errors or lists of diagnostics that the check points to.
    fn holds_within(&self, left: &Value, right: &Value) -> bool {
        let (left, right) = match (self.check.got.get(left), self.check.got.get(right)) {
            (Some(left), Some(right)) => (left, right),
            (None, None) => return true,
            _ => return false,
        };
        if let Some(names) = &self.wanted_names {
            return holds(&self.check, &with_only(left, names), &with_only(right, names));
        }
        // A check can fail even for identical values, such as a check of sets that gets no lists.
        holds(&self.check, left, right) || (left == right && left.to_string() == right.to_string())
    }
}

/// Whether a check of this sort wants only a part of a text or a list.
fn is_partial(compare: Compare) -> bool {
    match compare {
        Compare::Includes | Compare::Prefix | Compare::Substring | Compare::Pattern => true,
        Compare::Exact | Compare::Subset | Compare::TopSubset | Compare::Html => false,
        Compare::Set | Compare::Multiset | Compare::Length => false,
    }
}

/// Whether a check of this sort lets an answer have more members than are wanted.
fn is_subset(compare: Compare) -> bool {
    matches!(compare, Compare::Subset | Compare::TopSubset)
}

/// Adds the names of all members within `value`, at any depth, to `names`.
fn collect_member_names(value: &Value, names: &mut BTreeSet<String>) {
    if let Value::Object(members) = value {
        names.extend(members.keys().cloned());
    }
    for child in value.child_values() {
        collect_member_names(child, names);
    }
}

/// `value` with only the members that have these `names`, at any depth.
fn with_only(value: &Value, names: &BTreeSet<String>) -> Value {
    match value {
        Value::Array(items) => items.iter().map(|item| with_only(item, names)).collect(),
        Value::Object(members) => {
            let kept = members.iter().filter(|(name, _)| names.contains(*name));
            Value::object(kept.map(|(name, member)| (name, with_only(member, names))))
        }
        scalar => scalar.clone(),
    }
}

#[cfg(test)]
mod tests {
    use conformkit_harness::dialects::Dialects;
    use conformkit_harness::judge::Failure;
    use conformkit_schemas::ValidatedSuite;
    use conformkit_suite::config::Description;
    use conformkit_suite::scan::Scan;

    use super::*;
    use crate::ErrorCode;

    /// The cases of a suite with one kind, and the comparison that follows from them.
    struct Kind {
        cases: Vec<Case>,
        comparison: Comparison,
    }

    impl Kind {
        /// `checks` is the value of the table's `check`. A case fails if it has a `code`.
        fn new(checks: &str, cases_json: &str) -> Self {
            let folder = tempfile::tempdir().unwrap();
            let config_file = folder.path().join("conformkit.toml");
            let config = format!(
                "[[fixtures]]\nkind = 'k'\nfiles = ['a.json']\ninput = ['/a']\n\
                 fails = '@.code'\ncheck = {checks}"
            );
            std::fs::write(&config_file, config).unwrap();
            std::fs::write(folder.path().join("a.json"), cases_json).unwrap();

            let suite = ValidatedSuite::open(&folder, &Description::File(config_file)).unwrap();
            let mut cases = Vec::new();
            Scan::whole(&suite, &Dialects, |case| cases.push(case.clone())).unwrap();
            Self { comparison: Comparison::of(&cases), cases }
        }

        fn agree(&self, left: Outcome, right: Outcome) -> bool {
            self.comparison.outcomes_agree([&left, &right], [Hello::silence(); 2], &self.cases[0])
        }
    }

    fn output(json: &str) -> Outcome {
        Ok(Answer::Output(json.parse().unwrap()).into())
    }

    fn error(code: &str, message: &str) -> Outcome {
        Ok(Reply::error(code, message))
    }

    #[test]
    fn outputs_are_compared_as_the_checks_compare_them() {
        let kind = Kind::new(
            "[{ want = '/n', got = '/n', tolerance = 0.1 }, \
              { want = '/set', got = '/set', compare = 'set', ignore = ['/*/at'] }]",
            r#"[{"a": 1, "n": 1, "set": []}]"#,
        );
        let agrees = |json| {
            let first = r#"{"n": 1, "set": [{"v": 1, "at": 1}, {"v": 2}], "unchecked": 1}"#;
            kind.agree(output(first), output(json))
        };
        assert!(agrees(r#"{"n": 1.05, "set": [{"v": 2, "at": 9}, {"v": 1}]}"#));
        assert!(!agrees(r#"{"n": 2, "set": [{"v": 1}, {"v": 2}]}"#));
        assert!(!agrees(r#"{"n": 1, "set": [{"v": 1}]}"#));
        assert!(!agrees(r#"{"set": [{"v": 1}, {"v": 2}]}"#));
    }

    #[test]
    fn the_code_of_an_error_counts_if_a_case_checks_it_and_the_message_never_does() {
        let checks = "[{ want = '/n' }, { want = '/code', from = 'error', got = '/code' }]";
        let with_codes = Kind::new(checks, r#"[{"a": 1, "n": 2}, {"a": 2, "code": "x"}]"#);
        assert!(with_codes.agree(error("x", "one"), error("x", "other")));
        assert!(!with_codes.agree(error("x", "one"), error("y", "one")));

        let without_codes = Kind::new(checks, r#"[{"a": 1, "n": 2}]"#);
        assert!(without_codes.agree(error("x", "one"), error("y", "other")));
    }

    #[test]
    fn outcomes_of_different_classes_agree_only_if_both_are_faults() {
        let kind = Kind::new("[{ want = '/n' }]", r#"[{"a": 1, "n": 2}]"#);
        let failure = |code| Err(Failure::new(code, ""));
        assert!(!kind.agree(output("1"), error("x", "")));
        assert!(!kind.agree(error("x", ""), failure(ErrorCode::TimedOut)));
        assert!(kind.agree(failure(ErrorCode::RunsDisagree), failure(ErrorCode::TimedOut)));
    }

    #[test]
    fn a_subset_check_compares_the_members_that_any_case_wants() {
        let kind = Kind::new(
            "[{ want = '/out', compare = 'subset' }]",
            r#"[{"a": 1, "out": {"x": 1}}, {"a": 2, "out": {"y": 1}}]"#,
        );
        assert!(kind.agree(output(r#"{"x": 1, "z": 1}"#), output(r#"{"x": 1, "z": 2}"#)));
        assert!(!kind.agree(output(r#"{"x": 1}"#), output(r#"{"x": 1, "y": 1}"#)));
    }

    #[test]
    fn a_partial_check_alone_leaves_nothing_to_compare() {
        let cases = r#"[{"a": 1, "out": "text"}]"#;
        let partial = Kind::new("[{ want = '/out', compare = 'substring' }]", cases);
        assert!(partial.agree(output(r#""one""#), output(r#""other""#)));
        assert!(partial.comparison.compares_no_output());
        assert!(!Kind::new("[{ want = '/out' }]", cases).comparison.compares_no_output());
    }
}
