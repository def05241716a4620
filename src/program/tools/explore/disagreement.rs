//! How the implementations divide over one input.

use std::cmp::Ordering;

use conformkit_harness::judge::{Failure, in_any_order};

use super::answer_shape::message_gist;
use crate::{Answer, ErrorCode, Reply, Value};

/// With fewer answers than this, no side is called the majority.
const MIN_ANSWERS_FOR_MAJORITY: usize = 3;

/// What one implementation made of one input. Declining the input counts as a failure here.
pub type Outcome = Result<Reply, Failure>;

/// An outcome without its details.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum OutcomeClass {
    Output,
    Error,
    Declined,
    /// A crash, with the gist of its message.
    Crash(String),
    Hang,
    /// The implementation's answers differ between the runs or chunkings of the one input.
    Inconsistent,
}

impl OutcomeClass {
    pub(super) fn of(outcome: &Outcome) -> Self {
        match outcome {
            Ok(Reply { answer: Answer::Output(_), .. }) => Self::Output,
            Ok(_) => Self::Error,
            Err(failure) => match failure.code {
                ErrorCode::Unsupported => Self::Declined,
                ErrorCode::TimedOut => Self::Hang,
                ErrorCode::RunsDisagree => Self::Inconsistent,
                _ => Self::Crash(message_gist(&failure.message)),
            },
        }
    }

    /// Whether the outcome is a bug whatever the other implementations answer.
    pub(super) fn is_fault(&self) -> bool {
        matches!(self, Self::Crash(_) | Self::Hang | Self::Inconsistent)
    }
}

/// Where one implementation stands in a disagreement.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Stance {
    class: OutcomeClass,
    /// The index of the first implementation that agrees with this one, which may be itself.
    side: usize,
}

impl Stance {
    fn has_answered(&self) -> bool {
        self.class != OutcomeClass::Declined
    }
}

/// How the implementations divide over an input, without the input or the answers themselves.
/// Inputs with equal disagreements may have one cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Disagreement {
    /// The stance of each implementation.
    pub stances: Vec<Stance>,
    /// Whether the outputs differ only in the order of some lists.
    pub is_only_about_order: bool,
    /// For each output, how it differs from the first output.
    differences: Vec<Option<Difference>>,
}

impl Disagreement {
    /// The disagreement among `outcomes`. `None` if there is nothing to report: the
    /// implementations that answer agree, and none has a fault.
    ///
    /// `agree` says whether the outcomes at two indexes agree. A fault must agree only with
    /// another fault.
    pub(super) fn among(
        outcomes: &[Outcome],
        agree: impl Fn(usize, usize) -> bool,
    ) -> Option<Self> {
        let stance_at = |index: usize| Stance {
            class: OutcomeClass::of(&outcomes[index]),
            side: (0..index).find(|earlier| agree(*earlier, index)).unwrap_or(index),
        };
        let stances: Vec<Stance> = (0..outcomes.len()).map(stance_at).collect();

        let mut answering = stances.iter().filter(|stance| stance.has_answered());
        let first = answering.next()?;
        if !first.class.is_fault() && answering.all(|stance| stance.side == first.side) {
            return None;
        }

        let outputs: Vec<&Value> = outcomes.iter().filter_map(output_of).collect();
        let answer_count = stances.iter().filter(|stance| stance.has_answered()).count();
        let is_only_about_order = outputs.len() == answer_count && are_equal_in_any_order(&outputs);
        let differences =
            outputs.iter().map(|output| Difference::between(outputs[0], output)).collect();
        Some(Self { stances, is_only_about_order, differences })
    }

    /// The indexes of the implementations on the largest side, if it has more than half the answers.
    pub(super) fn majority(&self) -> Option<Vec<usize>> {
        let answering: Vec<usize> =
            (0..self.stances.len()).filter(|index| self.stances[*index].has_answered()).collect();
        if answering.len() < MIN_ANSWERS_FOR_MAJORITY {
            return None;
        }

        let members_of = |side: &usize| -> Vec<usize> {
            answering.iter().copied().filter(|index| self.stances[*index].side == *side).collect()
        };
        answering.iter().map(members_of).find(|members| 2 * members.len() > answering.len())
    }

    pub(super) fn has_hang(&self) -> bool {
        self.stances.iter().any(|stance| stance.class == OutcomeClass::Hang)
    }
}

fn output_of(outcome: &Outcome) -> Option<&Value> {
    match outcome {
        Ok(Reply { answer: Answer::Output(output), .. }) => Some(output),
        _ => None,
    }
}

fn are_equal_in_any_order(outputs: &[&Value]) -> bool {
    let Some((first, others)) = outputs.split_first() else { return false };
    let first = in_any_order(first);
    others.iter().all(|output| in_any_order(output) == first)
}

/// A rough description of the first place at which two outputs differ.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Difference {
    /// The values have these different types.
    Types(&'static str, &'static str),
    /// The values have the same type.
    Contents {
        type_name: &'static str,
        /// Whether the left value is larger or longer than the right one.
        size_order: Option<Ordering>,
        /// Whether the values are numbers that are at most 1 apart.
        is_off_by_one: bool,
    },
}

impl Difference {
    /// `None` if the values are equal.
    fn between(left: &Value, right: &Value) -> Option<Self> {
        if left == right {
            return None;
        }
        if left.type_name() != right.type_name() {
            return Some(Self::Types(left.type_name(), right.type_name()));
        }

        let left_size = size_of_value(left);
        let right_size = size_of_value(right);
        if left_size == right_size {
            for (name, left_child) in left.children() {
                if let Some(right_child) = right.get(&name)
                    && let Some(difference) = Self::between(left_child, right_child)
                {
                    return Some(difference);
                }
            }
        }
        Some(Self::Contents {
            type_name: left.type_name(),
            size_order: left_size.partial_cmp(&right_size),
            is_off_by_one: left.as_number().is_some() && (left_size - right_size).abs() <= 1.0,
        })
    }
}

/// The value of a number, or the length of anything else.
fn size_of_value(value: &Value) -> f64 {
    match value {
        Value::Number(number) => number.as_f64(),
        Value::String(text) => text.len() as f64,
        _ => value.child_values().count() as f64,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The disagreement among outcomes, each `declines`, `crashes` or an output as JSON. Outcomes
    /// agree if they are written alike.
    fn among(texts: &[&str]) -> Option<Disagreement> {
        let outcome = |text: &&str| match *text {
            "declines" => Err(Failure::new(ErrorCode::Unsupported, "")),
            "crashes" => Err(Failure::new(ErrorCode::UnusableCall, "it panicked")),
            json => Ok(Answer::Output(json.parse().unwrap()).into()),
        };
        let outcomes: Vec<Outcome> = texts.iter().map(outcome).collect();
        Disagreement::among(&outcomes, |left, right| texts[left] == texts[right])
    }

    #[test]
    fn an_implementation_that_declines_has_no_say() {
        assert_eq!(among(&["1", "declines", "1"]), None);
        assert_eq!(among(&["declines", "declines"]), None);
        assert!(among(&["declines", "1", "2"]).is_some());
        assert!(among(&["[1, 2]", "declines", "[2, 1]"]).unwrap().is_only_about_order);
    }

    #[test]
    fn a_crash_is_reported_even_if_all_crash_or_there_is_no_other_implementation() {
        assert!(among(&["crashes", "crashes"]).is_some());
        assert!(among(&["crashes"]).is_some());
        assert_eq!(among(&["1"]), None);
    }

    #[test]
    fn a_majority_is_more_than_half_of_at_least_three_answers() {
        let majority = |texts| among(texts).unwrap().majority();
        assert_eq!(majority(&["2", "1", "1"]), Some(vec![1, 2]));
        assert_eq!(majority(&["1", "declines", "2", "1"]), Some(vec![0, 3]));
        assert_eq!(majority(&["1", "1", "2", "2"]), None);
        assert_eq!(majority(&["crashes", "crashes", "declines"]), None);
    }

    #[test]
    fn a_difference_in_order_alone_is_noticed() {
        let is_only_about_order = |texts| among(texts).unwrap().is_only_about_order;
        assert!(is_only_about_order(&["[1,2]", "[2,1]"]));
        assert!(!is_only_about_order(&["[1,2]", "[2,3]"]));
        assert!(!is_only_about_order(&["[1,2]", "[2,1]", "crashes"]));
    }

    #[test]
    fn disagreements_are_equal_if_the_outputs_differ_in_the_same_way() {
        let one_too_many = among(&["1", "2"]);
        assert_eq!(among(&[r#"{"n": [0, 70]}"#, r#"{"n": [0, 71]}"#]), one_too_many);
        assert_ne!(among(&["2", "1"]), one_too_many);
        assert_ne!(among(&["1", "9"]), one_too_many);
        assert_ne!(among(&["1", r#""2""#]), one_too_many);
    }
}
