//! Proposes what each field of a case is for. Without plain evidence, it proposes nothing.

use conformkit_suite::TEXT;
use conformkit_suite::config::is_label;
use conformkit_suite::fates::{is_blank, is_scalar};

use super::words::{
    self, EXPECTATION, FAILURE, INPUT, LIKELY_INPUT, NEGATION, NOTE, PERMISSION, SKIPPING,
};
use crate::{Map, Value};

/// What a field is for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Role {
    #[default]
    Undecided,
    Label,
    /// Prose that the config must set aside.
    Note,
    Tag,
    Skip,
    Input,
    Wanted,
    /// Where it is set, the case must be rejected.
    Failure,
    /// Where it is false, the case must be rejected.
    Success,
    MayFail,
}

impl Role {
    /// The role as the comments of a draft show it.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Undecided => "UNDECIDED",
            Self::Label => "label",
            Self::Note => "ignored",
            Self::Tag => "tags",
            Self::Skip => "skips the case",
            Self::Input => "sent",
            Self::Wanted => "compared",
            Self::Failure => "must fail if set",
            Self::Success => "must fail if false",
            Self::MayFail => "may fail if true",
        }
    }
}

/// The values that the cases have in one field.
#[derive(Default)]
pub struct Column<'a> {
    /// Each value, with the number of its case.
    pub values: Vec<(usize, &'a Value)>,
    /// How many cases have the field themselves, and do not inherit it.
    pub owners: usize,
    /// Whether an object that encloses some case has the field.
    pub is_inherited: bool,
    pub role: Role,
}

/// The fields of some cases, in the order in which they are written.
pub type Columns<'a> = Map<&'a str, Column<'a>>;

/// The name and column of each field that has this `role`.
pub fn with_role<'c, 'a>(
    columns: &'c Columns<'a>,
    role: Role,
) -> impl Iterator<Item = (&'a str, &'c Column<'a>)> {
    columns
        .iter()
        .filter(move |(_, column)| column.role == role)
        .map(|(name, column)| (*name, column))
}

impl<'a> Column<'a> {
    /// The values of the cases that have the field.
    pub fn present(&self) -> impl Iterator<Item = &'a Value> + Clone {
        self.values.iter().map(|(_, value)| *value)
    }

    pub fn is_flag(&self) -> bool {
        self.present().all(|value| matches!(value, Value::Bool(_) | Value::Null))
    }

    fn is_text(&self) -> bool {
        self.present().all(|value| value.as_str().is_some() || *value == Value::Null)
    }
}

/// Whether `value` means "no" in a field such as `error` or `skip`.
pub fn says_no(value: &Value) -> bool {
    is_blank(value) || is_scalar(value) && words::is_among(&value.to_text(), "false no 0")
}

/// Whether `value` means "yes" in such a field, without giving any detail.
pub fn says_only_yes(value: &Value) -> bool {
    is_scalar(value) && words::is_among(&value.to_text(), "true yes")
}

/// Guesses the role of each field, and leaves it undecided if the evidence is weak.
/// `must_be_accepted` is set if the name of the list says that all its cases are valid, or that
/// all are invalid.
pub fn propose(columns: &mut Columns<'_>, case_count: usize, must_be_accepted: Option<bool>) {
    for (name, column) in columns.iter_mut() {
        column.role = by_name(name, column);
    }
    let is_rejected = rejected_cases(columns, case_count, must_be_accepted);
    revise_by_rejections(columns, &is_rejected);
    by_elimination(columns, case_count);
    withdraw_inputs_with_attributes(columns);
}

/// For each case, whether it must be rejected.
fn rejected_cases(
    columns: &Columns<'_>,
    case_count: usize,
    must_be_accepted: Option<bool>,
) -> Vec<bool> {
    let mut is_rejected = vec![must_be_accepted == Some(false); case_count];
    for column in columns.values() {
        for &(case, value) in &column.values {
            is_rejected[case] |= match column.role {
                Role::Failure => !says_no(value),
                Role::Success => *value == false.into(),
                _ => false,
            };
        }
    }
    is_rejected
}

/// Corrects the roles that names suggested. A case that must be rejected has no answer, so a field
/// that such a case fills in is unlikely to be the answer.
fn revise_by_rejections(columns: &mut Columns<'_>, is_rejected: &[bool]) {
    let has_answer = columns.values().any(|column| column.role == Role::Wanted);
    let has_plain_input = columns.contains_key("input");
    let is_answer_elsewhere = has_answer && !has_plain_input && !is_rejected.contains(&true);

    for (name, column) in columns.iter_mut() {
        let filled = || column.values.iter().filter(|(_, value)| !is_blank(value));
        let is_in_rejected = filled().any(|&(case, _)| is_rejected[case]);
        let is_in_accepted = filled().any(|&(case, _)| !is_rejected[case]);
        let cannot_be_answer = is_in_rejected || column.owners == 0 || is_answer_elsewhere;

        column.role = match column.role {
            Role::Undecided if words::is_among(name, LIKELY_INPUT) && cannot_be_answer => {
                Role::Input
            }
            Role::Wanted if is_in_rejected && !is_in_accepted => Role::Undecided,
            // With nothing else to compare, whether the input is valid is the answer.
            Role::Success if !has_answer => Role::Wanted,
            role => role,
        };
    }
}

/// XML may keep a verdict on the element that holds the input, as in `<input invalid="true">`.
/// Sending such an element would give the answer away, so a person must decide.
fn withdraw_inputs_with_attributes(columns: &mut Columns<'_>) {
    let has_attributes =
        |element: &Value| element.get(TEXT).is_some() && element.child_values().count() > 1;
    for column in columns.values_mut().filter(|column| column.role == Role::Input) {
        if column.present().flat_map(Value::one_or_many).any(has_attributes) {
            column.role = Role::Undecided;
        }
    }
}

/// Every case has an input of its own. If none was found, and only one field is undecided and all
/// `count` cases have it, that field is the input.
fn by_elimination(columns: &mut Columns<'_>, count: usize) {
    if columns.values().any(|column| column.owners > 0 && column.role == Role::Input) {
        return;
    }

    let mut undecided =
        columns.values_mut().filter(|column| column.owners > 0 && column.role == Role::Undecided);
    if let (Some(only), None) = (undecided.next(), undecided.next())
        && only.values.len() == count
    {
        only.role = Role::Input;
    }
}

/// The role that the `name` of a field suggests, if its values fit that role.
fn by_name(name: &str, column: &Column<'_>) -> Role {
    let all = |test: fn(&Value) -> bool| column.present().all(test);
    let name_words = words::of(name);
    let is_at = |word: Option<&String>, list| word.is_some_and(|word| words::is_among(word, list));

    // `output_format` is no answer, and `normalized_input` may be one.
    let is_answer = is_at(name_words.last(), EXPECTATION)
        || is_at(name_words.first(), "expect expects expected exp want wanted");
    let is_input = words::plainly_says(name, INPUT)
        || is_at(name_words.first(), "input") && !words::decides(name);
    let is_about_failure = words::suggests(name, FAILURE);
    let verdict = words::verdict_in(name)
        .or((name.starts_with("invalid") && column.is_flag()).then_some(false));

    if is_label(name) && column.is_text() || name == "id" && column.owners > 0 && all(is_scalar) {
        Role::Label
    } else if words::is_among(name, NOTE) && column.is_text() {
        Role::Note
    } else if name == "tags" && all(|value| value.one_or_many().iter().all(is_scalar)) {
        Role::Tag
    } else if words::is_among(name, SKIPPING) && all(|value| says_no(value) || says_only_yes(value))
    {
        Role::Skip
    } else if words::suggests(name, NEGATION) {
        Role::Undecided
    } else if is_about_failure && words::suggests(name, PERMISSION) && column.is_flag() {
        Role::MayFail
    } else if verdict == Some(false) && all(|value| value.as_array().is_none()) {
        Role::Failure
    } else if verdict == Some(true) && column.is_flag() {
        Role::Success
    } else if is_input {
        Role::Input
    } else if is_answer && !is_about_failure {
        Role::Wanted
    } else {
        Role::Undecided
    }
}
