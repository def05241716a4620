//! The filters and checks of a drafted table.

use std::collections::BTreeSet;

use conformkit_suite::fates::is_blank;
use conformkit_suite::step_to;

use super::roles::{Column, Columns, Role, says_no, says_only_yes, with_role};
use super::table::{Table, inline, list, pointer, quoted};
use crate::Value;

/// Adds to `table` the keys that say how its cases are judged. `is_accepted` is the verdict on all
/// of them, if the name of their list gives one.
pub(super) fn add(columns: &Columns<'_>, is_accepted: Option<bool>, table: &mut Table) {
    let wanted: Vec<String> =
        with_role(columns, Role::Wanted).map(|(name, _)| pointer(name)).collect();
    add_filters(columns, is_accepted, !wanted.is_empty(), table);

    let mut checks = match wanted.as_slice() {
        [] => Vec::new(),
        [only] => vec![inline(&[("want", quoted(only))])],
        several => vec![inline(&[("want", list(several))])],
    };
    checks.extend(
        with_role(columns, Role::Failure).filter_map(|(name, column)| error_check(name, column)),
    );
    table.set_rows("check", checks);
}

/// Adds the filters that pick the cases that are skipped, must fail, must be accepted or may fail.
fn add_filters(
    columns: &Columns<'_>,
    is_accepted: Option<bool>,
    has_answer: bool,
    table: &mut Table,
) {
    let where_set =
        |role: Role| with_role(columns, role).map(|(name, column)| is_set(name, column)).collect();

    let mut fails: Vec<String> = where_set(Role::Failure);
    let mut accepts = Vec::new();
    for (name, _) in with_role(columns, Role::Success) {
        fails.push(format!("@{} == false", step_to(name)));
        accepts.push(format!("@{} == true", step_to(name)));
    }
    match is_accepted {
        Some(false) => fails.insert(0, "@".to_owned()),
        Some(true) if !has_answer => accepts.push("@".to_owned()),
        _ => {}
    }

    if !has_answer && fails.is_empty() && accepts.is_empty() {
        let note = "Unsure what these cases expect: give them a `check`, or `accepts = \"@\"` or `fails = \"@\"`.";
        table.notes.push(note.to_owned());
    }

    let filters = [
        ("skip", where_set(Role::Skip)),
        ("fails", fails),
        ("accepts", accepts),
        ("may_fail", where_set(Role::MayFail)),
    ];
    for (key, alternatives) in filters.iter().filter(|(_, alternatives)| !alternatives.is_empty()) {
        table.set(key, quoted(&alternatives.join(" || ")));
    }
}

/// The filter for the cases in which the field says yes.
fn is_set(name: &str, column: &Column<'_>) -> String {
    let field = format!("@{}", step_to(name));
    if column.is_flag() {
        return format!("{field} == true");
    }

    let noes: BTreeSet<String> =
        column.present().filter(|value| says_no(value)).map(Value::canonical).collect();
    let tests: String = noes.iter().map(|no| format!(" && {field} != {no}")).collect();
    format!("{field}{tests}")
}

/// The check for a field that marks failing cases, if the field also describes their errors.
fn error_check(name: &str, column: &Column<'_>) -> Option<String> {
    let is_flag = |value: &Value| says_no(value) || says_only_yes(value);
    let details: Vec<&Value> = column.present().filter(|value| !is_flag(value)).collect();

    let mut check = vec![("want", quoted(&pointer(name))), ("from", quoted("error"))];
    if details.first()?.as_object().is_some() {
        check.push(("compare", quoted("subset")));
    } else {
        // Texts with spaces are taken for messages, and single words for codes.
        let sentences = details.iter().filter(|value| value.to_text().trim().contains(' ')).count();
        let got = if sentences * 2 > details.len() { "/message" } else { "/code" };
        check.push(("got", quoted(got)));
    }

    // A case in which the field is only a flag has nothing to compare the error with.
    if column.present().any(|value| is_flag(value) && !is_blank(value)) {
        let has_details = format!("{} && @{} != true", is_set(name, column), step_to(name));
        check.push(("when", quoted(&has_details)));
    }
    Some(inline(&check))
}
