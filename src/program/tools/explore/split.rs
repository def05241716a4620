//! How the implementations divide over one input.

use std::cmp::Ordering;

use super::maker::gist;
use super::space::Space;
use crate::program::adapters::Adapter;
use crate::{Answer, ErrorCode, Reply, Value};
use conformkit_harness::judge::{Failure, in_any_order};

/// What one implementation made of one input. A failure may also be that it declines.
pub type Outcome = Result<Reply, Failure>;

/// An outcome without its particulars.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Sort {
    Output,
    Error,
    Declined,
    /// With the gist of how.
    Crash(String),
    Hang,
    /// Its runs or chunkings of the input differ.
    Inconsistent,
}

/// Inputs with equal splits may have one cause.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Split {
    /// For each implementation, the sort of its outcome, and the first implementation that agrees with it.
    pub sides: Vec<(Sort, usize)>,
    /// Whether the outputs differ only in the order of some lists.
    pub is_about_order: bool,
    /// Roughly how each output differs from the first. One cause may show in several manners.
    pub manner: Vec<Option<Manner>>,
}

impl Sort {
    pub(super) fn of(outcome: &Outcome) -> Self {
        match outcome {
            Ok(Reply { answer: Answer::Output(_), .. }) => Self::Output,
            Ok(_) => Self::Error,
            Err(failure) => match failure.code {
                ErrorCode::Unsupported => Self::Declined,
                ErrorCode::TimedOut => Self::Hang,
                ErrorCode::RunsDisagree => Self::Inconsistent,
                _ => Self::Crash(gist(&failure.message)),
            },
        }
    }

    pub(super) fn is_fault(&self) -> bool {
        matches!(self, Self::Crash(_) | Self::Hang | Self::Inconsistent)
    }
}

/// At the first place where two outputs differ: their types, which is larger or longer, and whether just by one.
type Manner = ([&'static str; 2], Option<Ordering>, bool);

fn manner(one: &Value, other: &Value) -> Option<Manner> {
    let types = [one.type_name(), other.type_name()];
    let [size, other_size] = [one, other].map(|value| match value {
        Value::Number(number) => number.as_f64(),
        Value::String(text) => text.len() as f64,
        _ => value.child_values().count() as f64,
    });
    if one == other {
        return None;
    } else if types[0] != types[1] {
        return Some((types, None, false));
    }
    let mut shared = one
        .children()
        .filter(|_| size == other_size)
        .filter_map(|(name, child)| Some((child, other.get(&name)?)));
    let is_by_one = one.as_number().is_some() && (size - other_size).abs() <= 1.0;
    shared.find_map(|(one, other)| manner(one, other)).or(Some((
        types,
        size.partial_cmp(&other_size),
        is_by_one,
    )))
}

/// Whether two outcomes of an input that was made from this seed are the same to the suite.
pub(super) fn agree(
    space: &Space,
    seed: usize,
    outcomes: [&Outcome; 2],
    adapters: [&Adapter; 2],
) -> bool {
    let [one, other] = outcomes.map(Sort::of);
    match outcomes {
        [Ok(left), Ok(right)] if one == other => space.agreement.holds_between(
            [left, right],
            adapters.map(Adapter::hello),
            &space.seeds[seed].case,
        ),
        _ => one.is_fault() && other.is_fault() || one == other,
    }
}

impl Split {
    /// `None` if there is nothing to report: those that answer agree, and none has a fault.
    pub(super) fn of(
        space: &Space,
        seed: usize,
        outcomes: &[Outcome],
        adapters: &[Adapter],
    ) -> Option<Self> {
        let agrees = |one: usize, other: usize| {
            agree(
                space,
                seed,
                [&outcomes[one], &outcomes[other]],
                [&adapters[one], &adapters[other]],
            )
        };
        let side = |own: usize| {
            (Sort::of(&outcomes[own]), (0..own).find(|other| agrees(*other, own)).unwrap_or(own))
        };
        let sides = Vec::from_iter((0..outcomes.len()).map(side));
        let mut answering = sides.iter().filter(|(sort, _)| *sort != Sort::Declined);
        let (first, leader) = answering.next()?;
        if !(first.is_fault() || answering.any(|(_, other)| other != leader)) {
            return None;
        }
        let orderless = |outcome: &Outcome| match outcome {
            Ok(Reply { answer: Answer::Output(output), .. }) => Some(in_any_order(output)),
            _ => None,
        };
        let first = orderless(&outcomes[0]);
        let is_about_order =
            first.is_some() && outcomes[1..].iter().all(|it| orderless(it) == first);
        let outputs = outcomes.iter().filter_map(|outcome| match outcome {
            Ok(Reply { answer: Answer::Output(output), .. }) => Some(output),
            _ => None,
        });
        let manner =
            outputs.clone().map(|output| manner(outputs.clone().next()?, output)).collect();
        Some(Self { sides, is_about_order, manner })
    }

    /// The implementations that agree, if there are at least three that answer and those are more than half.
    pub(super) fn majority(&self) -> Option<Vec<usize>> {
        let answering =
            || (0..self.sides.len()).filter(|index| self.sides[*index].0 != Sort::Declined);
        let sides = answering()
            .map(|leader| Vec::from_iter(answering().filter(|it| self.sides[*it].1 == leader)));
        sides
            .max_by_key(Vec::len)
            .filter(|side| answering().count() >= 3 && 2 * side.len() > answering().count())
    }

    pub(super) fn has_hang(&self) -> bool {
        self.sides.iter().any(|(sort, _)| *sort == Sort::Hang)
    }
}
