//! The filters and checks of a drafted table.

use std::collections::BTreeSet;

use conformkit_suite::step_to;

use super::roles::{Column, Columns, Role, says_no, says_only_yes};
use super::table::{Table, inline, list, pointer, quoted};
use crate::Value;

/// `is_accepted` is the verdict on all the cases, if the name of their list gives one.
pub(super) fn add(columns: &Columns<'_>, is_accepted: Option<bool>, table: &mut Table) {
    let with = |role: Role| columns.iter().filter(move |(_, column)| column.role == role);
    let where_set = |role: Role| with(role).map(|(name, column)| is_set(name, column)).collect();
    let wanted: Vec<String> = with(Role::Wanted).map(|(name, _)| pointer(name)).collect();

    let mut fails: Vec<String> = where_set(Role::Failure);
    let mut accepts = Vec::new();
    for (name, _) in with(Role::Success) {
        fails.push(format!("@{} == false", step_to(name)));
        accepts.push(format!("@{} == true", step_to(name)));
    }
    match is_accepted {
        Some(false) => fails.insert(0, "@".to_owned()),
        Some(true) if wanted.is_empty() => accepts.push("@".to_owned()),
        _ => {}
    }
    if wanted.is_empty() && fails.is_empty() && accepts.is_empty() {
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

    let mut checks = match wanted.as_slice() {
        [] => Vec::new(),
        [only] => vec![inline(&[("want", quoted(only))])],
        several => vec![inline(&[("want", list(several))])],
    };
    checks.extend(with(Role::Failure).filter_map(|(name, column)| error_check(name, column)));
    table.set_rows("check", checks);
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

/// The check of what a field says of an error, beyond that there is one.
fn error_check(name: &str, column: &Column<'_>) -> Option<String> {
    let is_flag = |value: &Value| says_no(value) || says_only_yes(value);
    let details: Vec<&Value> = column.present().filter(|value| !is_flag(value)).collect();
    let sentences = details.iter().filter(|value| value.to_text().trim().contains(' ')).count();
    let mut check = vec![("want", quoted(&pointer(name))), ("from", quoted("error"))];
    if details.first()?.as_object().is_some() {
        check.push(("compare", quoted("subset")));
    } else {
        check.push((
            "got",
            quoted(if sentences * 2 > details.len() { "/message" } else { "/code" }),
        ));
    }
    if column.present().any(|value| is_flag(value) && !conformkit_suite::fates::is_blank(value)) {
        let has_details = format!("{} && @{} != true", is_set(name, column), step_to(name));
        check.push(("when", quoted(&has_details)));
    }
    Some(inline(&check))
}
