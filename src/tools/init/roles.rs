//! Tells what each field of a case is for, from its name and from which cases have it.

use std::collections::BTreeSet;

use conformkit_suite::config::is_blank;

use super::words::{
    self, EXPECTATION, FAILURE, MAYBE_ANSWER, MAYBE_INPUT, PERMISSION, SKIPPING, SUBJECT, SUCCESS,
    TAG,
};
use crate::{Map, Value};

/// A field with no more values than this is a setting, and not data.
const FEW_VALUES: usize = 4;

/// The fields of some cases, in the order in which they are written.
pub type Columns<'a, 'v> = Map<&'a str, Column<'v>>;
pub type Roles<'a> = Map<&'a str, Role>;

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

    pub fn is_flag(&self) -> bool {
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

fn is_among(value: &Value, words: &[&str]) -> bool {
    !matches!(value, Value::Array(_) | Value::Object(_))
        && words.contains(&value.to_text().to_lowercase().as_str())
}

/// Whether `value`, in a field that says that a case fails, says that it does not.
pub fn says_nothing(value: &Value) -> bool {
    is_blank(value) || is_among(value, &["false", "no", "0"])
}

/// Whether it says that the case fails, and no more.
pub fn says_only_yes(value: &Value) -> bool {
    is_among(value, &["true", "yes"])
}

/// The role of each of the `columns`, and the fields that are taken for input though their names do
/// not say so. With `all_fail`, every case must be rejected.
pub fn of<'a>(columns: &Columns<'a, '_>, all_fail: bool) -> (Roles<'a>, Vec<&'a str>) {
    let mut roles: Roles<'a> = columns.keys().map(|name| (*name, by_name(name, columns))).collect();
    let count = columns.first().map_or(0, |(_, column)| column.values.len());
    let wanted = with(Role::Wanted, &roles, columns);
    let wants_something = |case: usize| wanted.iter().any(|(_, it)| it.values[case].is_some());
    if let Some(code) = columns.get("code").filter(|_| !wanted.is_empty())
        && (0..count).all(|case| code.values[case].is_none() || !wants_something(case))
    {
        roles["code"] = Role::Failure;
    }
    let unnamed = with(Role::Unsure, &roles, columns);
    let says_it_fails = |case: usize, (name, column): (&&str, &Column<'_>)| match roles[name] {
        Role::Failure => column.is_set_in(case),
        Role::Success => column.values[case] == Some(&false.into()),
        _ => false,
    };
    let fails = Vec::from_iter(
        (0..count).map(|case| all_fail || columns.iter().any(|it| says_it_fails(case, it))),
    );
    if fails.contains(&true) && fails.contains(&false) {
        let is_only_for_accepted =
            |it: &Column<'_>| it.among(&fails, true).into_iter().flatten().all(is_blank);
        let answers = Vec::from_iter(wanted.iter().filter(|(_, it)| is_only_for_accepted(it)));
        for (name, column) in columns {
            let has_other_answer = answers.iter().any(|(other, _)| other != name);
            roles[name] = by_verdicts(name, roles[name], column, &fails, has_other_answer);
        }
    }
    if with(Role::Wanted, &roles, columns).is_empty() {
        // With nothing else to compare, whether the input is valid is the answer.
        roles
            .values_mut()
            .filter(|role| **role == Role::Success)
            .for_each(|role| *role = Role::Wanted);
    }
    by_elimination(&mut roles, columns);
    let inferred =
        unnamed.iter().map(|(name, _)| *name).filter(|name| roles[name] == Role::Input).collect();
    (roles, inferred)
}

fn with<'a, 'c, 'v>(
    role: Role,
    roles: &Roles<'a>,
    columns: &'c Columns<'a, 'v>,
) -> Vec<(&'a str, &'c Column<'v>)> {
    columns.iter().filter(|(name, _)| roles[*name] == role).map(|(name, it)| (*name, it)).collect()
}

/// A case has some input of its own. If only one field could be that, it is.
fn by_elimination<'a>(roles: &mut Roles<'a>, columns: &Columns<'a, '_>) {
    if with(Role::Input, roles, columns).iter().any(|(_, column)| !column.is_inherited) {
        return;
    }
    let mut left = with(Role::Unsure, roles, columns);
    left.retain(|(_, column)| !column.is_inherited);
    if left.len() > 1 {
        left.retain(|(name, _)| words::suggests(name, MAYBE_INPUT));
    }
    // A new value is given, and not found.
    if left.iter().filter(|(name, _)| !words::suggests(name, &["new"])).count() == 1 {
        left.iter().for_each(|(name, _)| roles[name] = Role::Input);
    }
}

fn by_name(name: &str, columns: &Columns<'_, '_>) -> Role {
    let column = &columns[name];
    let suggests = |words| words::suggests(name, words);
    let all = |test: fn(&Value) -> bool| column.present().all(test);
    let is_plain =
        |value: &Value| value.one_or_many().iter().all(|it| it.child_values().next().is_none());
    // An `id` or a `title` after the input may have been found in it.
    let is_heading = || {
        columns
            .keys()
            .take_while(|other| **other != name)
            .all(|it| words::is_remark(it) || TAG.contains(it))
    };
    let is_reason = |value: &Value| {
        says_nothing(value)
            || says_only_yes(value)
            || value.as_str().is_some_and(|it| it.contains(' '))
    };
    if words::is_remark(name) && all(is_plain) && (!["id", "title"].contains(&name) || is_heading())
    {
        Role::Remark
    } else if TAG.contains(&name) && all(is_plain) && (name == "tags" || column.is_inherited) {
        Role::Tag
    } else if SKIPPING.contains(&name) && all(is_reason) {
        Role::Skip
    } else if suggests(FAILURE) && suggests(PERMISSION) {
        if column.is_flag() { Role::MayFail } else { Role::Unsure }
    } else if suggests(FAILURE) {
        if all(|value| value.as_array().is_none()) { Role::Failure } else { Role::Wanted }
    } else if suggests(SUCCESS) && column.is_flag() {
        Role::Success
    } else if suggests(EXPECTATION) {
        Role::Wanted
    } else if SUBJECT.contains(&name) && columns.contains_key("input") && !column.is_inherited {
        Role::Unsure
    } else if is_named_as_input(name) {
        Role::Input
    } else {
        Role::Unsure
    }
}

/// `input` and `inputText` are. `is_in_range` and `data_size` may well be answers.
pub fn is_named_as_input(name: &str) -> bool {
    match words::of(name).as_slice() {
        [only] => words::is_input(only),
        [first, second] => {
            [first, second].iter().any(|word| *word == "input")
                || second == "file" && words::is_input(first)
        }
        _ => false,
    }
}

/// What the cases that must be rejected, which have no answer, tell of a field with this `role`.
fn by_verdicts(
    name: &str,
    role: Role,
    column: &Column<'_>,
    fails: &[bool],
    has_other_answer: bool,
) -> Role {
    let [rejected, accepted] = [true, false].map(|failing| column.among(fails, failing));
    let [of_rejected, of_accepted] = [&rejected, &accepted].map(|values| {
        BTreeSet::from_iter(
            values.iter().flatten().filter(|it| !is_blank(it)).map(|it| it.canonical()),
        )
    });
    // A few words that go with both verdicts choose what is done with the input.
    let is_a_mode = (of_accepted.is_subset(&of_rejected) || of_rejected.is_subset(&of_accepted))
        && [&of_rejected, &of_accepted].iter().all(|all| (1..=FEW_VALUES).contains(&all.len()))
        && column.values.iter().all(|value| value.and_then(Value::as_str).is_some())
        && !words::suggests(name, MAYBE_ANSWER);
    let is_usual = accepted.iter().flatten().count() * 2 > accepted.len();
    match role {
        Role::Unsure if is_a_mode => Role::Input,
        Role::Unsure if of_rejected.is_empty() && is_usual => Role::Wanted,
        Role::Wanted if !has_other_answer || of_rejected.is_empty() => role,
        Role::Wanted if of_accepted.is_empty() => Role::Failure,
        // A suite may use one file in two directions, and keep the names of the first.
        Role::Wanted if !rejected.contains(&None) && of_rejected.len() > FEW_VALUES => Role::Input,
        _ => role,
    }
}
