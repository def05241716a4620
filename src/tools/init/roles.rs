//! Tells what each field of a case is for, from its name and from which cases have it.

use std::collections::BTreeSet;

use conformkit_suite::config::is_blank;

use super::words::{
    self, EXPECTATION, FAILURE, INPUT, MAYBE_ANSWER, MAYBE_INPUT, PERMISSION, SKIPPING, SUCCESS,
    TAG,
};
use crate::{Map, Value};

/// A field with no more values than this, over many cases, is a label and not data.
const FEW_VALUES: usize = 4;

/// What a field is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Remark,
    Tag,
    Skip,
    Input,
    Wanted,
    /// Where it is set, the case must be rejected.
    Failure,
    /// Where it is false, the case must be rejected.
    Success,
    MayFail,
    Unsure,
}

/// What the cases have in one field.
pub struct Column<'a> {
    /// For each case.
    pub values: Vec<Option<&'a Value>>,
    /// Whether it comes from an object around them.
    pub is_inherited: bool,
}

impl<'a> Column<'a> {
    pub fn present(&self) -> impl Iterator<Item = &'a Value> + Clone {
        self.values.iter().flatten().copied()
    }

    fn is_flag(&self) -> bool {
        self.present().all(|value| matches!(value, Value::Bool(_) | Value::Null))
    }

    fn is_set_in(&self, case: usize) -> bool {
        self.values[case].is_some_and(|value| !says_nothing(value))
    }

    /// Its values in the cases that must be rejected, or in the others.
    fn among(&self, fails: &[bool], failing: bool) -> Vec<Option<&'a Value>> {
        let chosen = self.values.iter().zip(fails).filter(|(_, fails)| **fails == failing);
        chosen.map(|(value, _)| *value).collect()
    }
}

/// Whether `value`, in a field that says that a case fails, says that it does not.
pub fn says_nothing(value: &Value) -> bool {
    is_blank(value) || *value == false.into() || *value == 0.into()
}

/// The role of each of the `columns`. With `all_fail`, every case must be rejected.
pub fn of<'a>(columns: &Map<&'a str, Column<'_>>, all_fail: bool) -> Map<&'a str, Role> {
    let mut roles: Map<_, _> =
        columns.iter().map(|(name, it)| (*name, by_name(name, it))).collect();
    let with = |roles: &Map<&'a str, Role>, role: Role| {
        Vec::from_iter(columns.iter().filter(|(name, _)| roles[*name] == role))
    };
    let count = columns.first().map_or(0, |(_, column)| column.values.len());
    let wanted = with(&roles, Role::Wanted);
    let wants_something = |case: usize| wanted.iter().any(|(_, it)| it.values[case].is_some());
    for (name, column) in columns {
        let is_instead_of_an_answer =
            || (0..count).all(|case| column.values[case].is_none() || !wants_something(case));
        match roles[name] {
            Role::Unsure if *name == "code" && !wanted.is_empty() && is_instead_of_an_answer() => {
                roles[name] = Role::Failure;
            }
            // With nothing else to compare, whether the input is valid is the answer.
            Role::Success if wanted.is_empty() => roles[name] = Role::Wanted,
            _ => {}
        }
    }
    let fails = Vec::from_iter((0..count).map(|case| {
        all_fail
            || columns.iter().any(|(name, column)| match roles[name] {
                Role::Failure => column.is_set_in(case),
                Role::Success => column.values[case] == Some(&false.into()),
                _ => false,
            })
    }));
    if fails.contains(&true) && fails.contains(&false) {
        for (name, column) in columns {
            let has_other_answer = || {
                let is_only_for_accepted =
                    |it: &Column<'_>| it.among(&fails, true).into_iter().flatten().all(is_blank);
                wanted.iter().any(|(other, it)| *other != name && is_only_for_accepted(it))
            };
            match by_verdicts(roles[name], column, &fails, has_other_answer) {
                Role::Input
                    if roles[name] == Role::Unsure && words::suggests(name, MAYBE_ANSWER) => {}
                role => roles[name] = role,
            }
        }
    }
    if with(&roles, Role::Input).iter().all(|(_, column)| column.is_inherited) {
        let unsure = with(&roles, Role::Unsure);
        for (name, _) in &unsure {
            if unsure.len() == 1 || words::suggests(name, MAYBE_INPUT) {
                roles[*name] = Role::Input;
            }
        }
    }
    roles
}

fn by_name(name: &str, column: &Column<'_>) -> Role {
    let suggests = |words| words::suggests(name, words);
    let all = |test: fn(&Value) -> bool| column.present().all(test);
    let is_plain =
        |value: &Value| value.one_or_many().iter().all(|it| it.children().next().is_none());
    if words::is_remark(name) && all(is_plain) {
        Role::Remark
    } else if TAG.contains(&name) && all(is_plain) {
        Role::Tag
    } else if SKIPPING.contains(&name)
        && all(|it| it.as_number().is_none() && it.as_array().is_none())
    {
        Role::Skip
    } else if suggests(FAILURE) && suggests(PERMISSION) {
        if column.is_flag() { Role::MayFail } else { Role::Unsure }
    } else if suggests(FAILURE) {
        if all(|value| value.as_array().is_none()) { Role::Failure } else { Role::Wanted }
    } else if suggests(SUCCESS) && column.is_flag() {
        Role::Success
    } else if suggests(EXPECTATION) {
        Role::Wanted
    } else if is_named_as_input(name) || column.is_inherited {
        Role::Input
    } else {
        Role::Unsure
    }
}

/// `input` and `inputText` are. `is_in_range` and `data_size` may well be answers.
pub fn is_named_as_input(name: &str) -> bool {
    match words::of(name).as_slice() {
        [only] => INPUT.contains(&only.as_str()),
        [first, second] => {
            [first, second].iter().any(|word| *word == "input")
                || second == "file" && INPUT.contains(&first.as_str())
        }
        _ => false,
    }
}

/// A case that must be rejected has all of its input, and no answer.
fn by_verdicts(
    role: Role,
    column: &Column<'_>,
    fails: &[bool],
    has_other_answer: impl Fn() -> bool,
) -> Role {
    let [rejected, accepted] = [true, false].map(|failing| column.among(fails, failing));
    let distinct = |values: &[Option<&Value>]| {
        BTreeSet::from_iter(
            values.iter().flatten().filter(|it| !is_blank(it)).map(|it| it.canonical()),
        )
    };
    let [of_rejected, of_accepted] = [&rejected, &accepted].map(|values| distinct(values));
    let is_a_label = of_rejected.len() + of_accepted.len() <= FEW_VALUES.min(fails.len() / 2);
    let tells_the_verdict = is_a_label && of_rejected.is_disjoint(&of_accepted);
    let is_in_both = !of_rejected.is_empty() && !of_accepted.is_empty() && !tells_the_verdict;
    match role {
        Role::Unsure if is_in_both => Role::Input,
        Role::Unsure
            if of_rejected.is_empty() && accepted.iter().flatten().count() * 2 > accepted.len() =>
        {
            Role::Wanted
        }
        Role::Wanted if of_accepted.is_empty() && !of_rejected.is_empty() && has_other_answer() => {
            Role::Failure
        }
        // A suite may use one file in two directions, and keep the names of the first.
        Role::Wanted
            if is_in_both
                && !rejected.contains(&None)
                && of_rejected.len() > FEW_VALUES
                && has_other_answer() =>
        {
            Role::Input
        }
        _ => role,
    }
}
