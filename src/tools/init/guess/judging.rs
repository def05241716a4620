//! The filters and checks of a guessed table.

use std::collections::BTreeSet;

use super::cases::pointer;
use crate::tools::init::roles::{Column, Role, says_nothing, says_only_yes};
use crate::tools::init::survey::{CaseList, step_to};
use crate::tools::init::table::{Table, inline, list, quoted};
use crate::tools::init::words;
use crate::{Map, Value};

/// So many different sentences in one field describe errors, and are not their codes.
const MANY_SENTENCES: usize = 10;

pub(super) fn add(
    columns: &Map<&str, Column<'_>>,
    roles: &Map<&str, Role>,
    cases: &CaseList,
    table: &mut Table,
) {
    let with = |role: Role| columns.iter().filter(move |(name, _)| roles.get(*name) == Some(&role));
    let set_in = |role: Role| Vec::from_iter(with(role).map(|(name, column)| is_set(name, column)));
    let (mut fails, mut accepts) = (set_in(Role::Failure), Vec::new());
    for (name, _) in with(Role::Success) {
        fails.push(format!("@{} == false", step_to(name)));
        accepts.push(format!("@{} == true", step_to(name)));
    }
    let wanted = Vec::from_iter(with(Role::Wanted));
    match cases.is_accepted {
        Some(false) => fails.insert(0, "@".to_owned()),
        Some(true) if wanted.is_empty() => accepts.push("@".to_owned()),
        _ => {}
    }
    let mut checks = Vec::new();
    if let [(name, column)] = wanted[..] {
        let mut check = vec![("want", quoted(&pointer(name)))];
        let (flags, others): (Vec<&Value>, Vec<&Value>) =
            column.present().partition(|it| matches!(it, Value::Bool(_)));
        let is_text = |value: &&Value| value.one_or_many().iter().all(|it| it.as_str().is_some());
        if !flags.is_empty()
            && !flags.contains(&&true.into())
            && !others.is_empty()
            && others.iter().all(is_text)
        {
            table
                .notes
                .push(format!("A case whose `{name}` is false is taken to be one that must fail."));
            fails.push(format!("@{} == false", step_to(name)));
        }
        if lists_alternatives(&others) {
            table.notes.push(format!(
                "A list in `{name}` is taken for alternatives, as they differ only in order."
            ));
            check.push(("any_of", "true".to_owned()));
        }
        checks.push(check);
    } else if !wanted.is_empty() {
        checks.push(vec![("want", list(wanted.iter().map(|(name, _)| pointer(name))))]);
    }
    if let Some(check) = checks.first_mut()
        && wanted.iter().flat_map(|(_, column)| column.present()).any(has_whole_float)
    {
        table.notes.push(
            "Some answers have numbers such as 1.0 or -0, so their spelling counts.".to_owned(),
        );
        check.push(("numbers", quoted("strict")));
    }
    let mut taken = BTreeSet::new();
    checks.extend(
        with(Role::Failure)
            .filter_map(|(name, column)| error_check(name, column, &mut taken, table)),
    );
    for (key, filters) in [
        ("skip", set_in(Role::Skip)),
        ("fails", fails),
        ("accepts", accepts),
        ("may_fail", set_in(Role::MayFail)),
    ] {
        if !filters.is_empty() {
            table.set(key, quoted(&filters.join(" || ")));
        }
    }
    table.set_rows("check", checks.iter().map(|check| inline(check)).collect());
}

/// The filter for the cases in which the field says yes.
fn is_set(name: &str, column: &Column<'_>) -> String {
    let field = format!("@{}", step_to(name));
    if column.is_flag() {
        return format!("{field} == true");
    }
    let noes =
        BTreeSet::from_iter(column.present().filter(|it| says_nothing(it)).map(Value::canonical));
    let tests = noes.iter().map(|no| format!(" && {field} != {no}"));
    format!("{field}{}", String::from_iter(tests))
}

/// The check of what a field that says that a case fails says beyond that. `taken` has the members
/// of an error that other such fields are compared with.
fn error_check(
    name: &str,
    column: &Column<'_>,
    taken: &mut BTreeSet<&str>,
    table: &mut Table,
) -> Option<Vec<(&'static str, String)>> {
    let is_detail = |value: &&Value| !says_nothing(value) && !says_only_yes(value);
    let details = Vec::from_iter(column.present().filter(is_detail));
    details.first()?;
    let mut check = vec![("want", quoted(&pointer(name))), ("from", quoted("error"))];
    let texts = BTreeSet::from_iter(details.iter().filter_map(|value| value.as_str()));
    let sentences = texts.iter().filter(|text| text.trim().contains(' ')).count();
    let is_prose = sentences * 2 > texts.len() || words::suggests(name, &["message", "msg"]);
    let member = if is_prose { "/message" } else { "/code" };
    if details.iter().all(|value| value.as_object().is_some()) {
        check.push(("compare", quoted("subset")));
    } else {
        check.push((
            "got",
            quoted(&if taken.insert(member) { member.to_owned() } else { pointer(name) }),
        ));
    }
    if details.len() < column.present().count() {
        check.push((
            "when",
            quoted(&format!("{} && @{} != true", is_set(name, column), step_to(name))),
        ));
    }
    if is_prose && sentences >= MANY_SENTENCES && sentences * 2 > details.len() {
        table.notes.push(format!(
            "`{name}` seems only to describe errors, so it is not compared unless an adapter has the feature `error_wording`."
        ));
        check.push(("requires", quoted("error_wording")));
    }
    Some(check)
}

/// Whether most values are strings, and each of the others lists one string in several orders.
fn lists_alternatives(values: &[&Value]) -> bool {
    let letters = |item: &Value| {
        let mut letters = Vec::from_iter(item.as_str()?.chars());
        letters.sort_unstable();
        Some(letters)
    };
    let lists = Vec::from_iter(values.iter().filter_map(|value| value.as_array()));
    let has_one_text = |items: &&[Value]| {
        let all = BTreeSet::from_iter(items.iter().map(letters));
        all.len() == 1 && !all.contains(&None)
    };
    lists.iter().any(|items| items.iter().any(|item| *item != items[0]))
        && lists.len() * 2 < values.len()
        && lists.iter().all(has_one_text)
}

fn has_whole_float(value: &Value) -> bool {
    match value.as_number() {
        Some(number) => {
            let written = number.to_string();
            written == "-0"
                || number.is_integer() && written.contains('.') && !written.contains(['e', 'E'])
        }
        None => value.child_values().any(has_whole_float),
    }
}
