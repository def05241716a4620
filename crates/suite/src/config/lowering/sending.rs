//! Lowers the keys that say what an adapter is sent, and refuses to send it the answer.

use std::sync::Arc;

use super::derivation::revealing_input;
use crate::config::tables::KeyLines;
use crate::config::written::Fixtures;
use crate::config::{Check, Format, Input, Judging, Sending};
use crate::{Filter, Pointer, Problem};

/// Lowers `input`, `runs` and `chunks`. `is_guessed` says that the config is a draft from `init`.
pub(super) fn lower(
    table: &Fixtures,
    format: &Format,
    judging: &Judging,
    is_guessed: bool,
    keys: &KeyLines,
) -> Result<Sending, Problem> {
    let input =
        lower_input(table, format, is_guessed).map_err(|mistake| keys.mistake("input", mistake))?;
    let sending = Sending {
        input,
        runs: table.runs.tables.clone(),
        runs_from: table.runs.pointer.clone(),
        chunks: table.chunks.clone(),
    };

    let checks = judging.comparisons();
    refuse_sent_expectations(table, &sending, checks, keys)?;
    refuse_unusable_run_list(table, &sending, checks, keys)?;
    refuse_sent_steps(table, &sending, keys)?;
    refuse_runs_that_replace_input(&sending, keys)?;
    Ok(sending)
}

fn lower_input(table: &Fixtures, format: &Format, is_guessed: bool) -> Result<Input, &'static str> {
    let properties = format.properties();
    if properties.has_scenarios {
        return Ok(Input::Actions);
    }
    if properties.is_bytes {
        if table.input.is_empty() {
            return Ok(Input::Listed(vec![Pointer::of(["base64"]), Pointer::of(["text"])]));
        }
        if revealing_input(table, &table.input, &Pointer::of(["path"])).is_some() {
            return Err("`/path` cannot be input: a file's path gives the answer away");
        }
    }

    if table.input.contains(&Pointer::default()) {
        Err("`input` names fields, not the whole case")
    } else if !table.input.is_empty() {
        Ok(Input::Listed(table.input.clone()))
    } else if table.envelope {
        Ok(Input::Rest)
    } else if is_guessed {
        // A draft may leave it to a person to say what the input is.
        Ok(Input::Listed(Vec::new()))
    } else {
        Err("`input` is missing: list the fields that the adapter sees")
    }
}

/// Refuses a check whose expectation the adapter could copy from its input, unless the check says
/// with `echo` that this is meant.
fn refuse_sent_expectations(
    table: &Fixtures,
    sending: &Sending,
    checks: &[Arc<Check>],
    keys: &KeyLines,
) -> Result<(), Problem> {
    for check in checks.iter().filter(|check| !check.echo) {
        if let Some(sent) = revealing_input(table, sending.listed(), &check.want) {
            let message = format!(
                "the adapter would get the answer: {} is wanted, and {sent} is input\n\
                 list only the other fields as input or, for a round trip, add `echo = true` to the check",
                check.want
            );
            return Err(keys.mistake("check", message));
        }
    }
    Ok(())
}

/// Checks the pointer in `runs`, which names a list whose items are sent one at a time.
fn refuse_unusable_run_list(
    table: &Fixtures,
    sending: &Sending,
    checks: &[Arc<Check>],
    keys: &KeyLines,
) -> Result<(), Problem> {
    let Some(list) = &sending.runs_from else { return Ok(()) };

    let is_input = sending.listed().iter().any(|sent| list.is_within(sent));
    if list.wildcards() > 0 || !is_input {
        let message = "a pointer in `runs` names one field of `input`, with no `*`";
        return Err(keys.mistake("runs", message));
    }

    let table_filters = [&table.fails, &table.may_fail, &table.accepts, &table.skip];
    let check_filters = checks.iter().map(|check| &check.when);
    let filters = table_filters.into_iter().chain(check_filters).flatten();
    if filters.flat_map(Filter::fields).any(|field| field.overlaps(list)) {
        let message = format!(
            "a filter reads {list}, and would see the whole list and not the item of a run"
        );
        return Err(keys.mistake("runs", message));
    }
    Ok(())
}

/// Refuses to send the field with a case's follow-up steps, which hold their own expectations.
fn refuse_sent_steps(table: &Fixtures, sending: &Sending, keys: &KeyLines) -> Result<(), Problem> {
    if let Some(steps) = &table.steps
        && let Some(sent) = revealing_input(table, sending.listed(), steps)
    {
        let message =
            format!("the adapter would get the answers of the `steps`, as {sent} is input");
        return Err(keys.mistake("steps", message));
    }
    Ok(())
}

/// Refuses a table in `runs` that has a member with the name of an input field.
fn refuse_runs_that_replace_input(sending: &Sending, keys: &KeyLines) -> Result<(), Problem> {
    for name in sending.runs.iter().flat_map(|run| run.keys()) {
        if sending.lists_field(name) {
            let message = format!("`runs` would replace the case's own `{name}`");
            return Err(keys.mistake("runs", message));
        }
    }
    Ok(())
}
