//! Lowers the keys that say how answers are judged.

use std::sync::Arc;

use super::derivation::revealing_input;
use crate::Problem;
use crate::config::origin::Origin;
use crate::config::tables::KeyLines;
use crate::config::written::{self, CHECK_KEYS, Fixtures, Recording, Role};
use crate::config::{Check, Checks, Format, Judge, Judging, Record};

/// Picks one of the three ways to judge: the assertions of a scenario, a judge, or checks.
pub(super) fn lower(
    table: &Fixtures,
    format: &Format,
    keys: &KeyLines,
    origin: &Origin<'_>,
) -> Result<Judging, Problem> {
    if !matches!(table.judge, Some(written::Judge::BuiltIn(_))) {
        keys.refuse(&["judge_options"], "without a built-in `judge`")?;
    }

    if format.properties().has_scenarios {
        return Ok(Judging::Assertions(table.assertions.clone()));
    }

    if let Some(judge) = &table.judge {
        let ignored = [&CHECK_KEYS[..], &["runs", "chunks"]].concat();
        keys.refuse(&ignored, "with a `judge`, which conducts the whole case")?;
        let judge = lower_judge(judge, table, keys, origin)?;
        return Ok(Judging::Judge(judge, table.judged.clone()));
    }

    keys.refuse(&["judged"], "without a `judge`")?;
    Ok(Judging::Checks(Box::new(Checks {
        checks: lower_checks(table, keys)?,
        fails: table.fails.clone(),
        accepts: table.accepts.clone(),
        may_fail: table.may_fail.clone(),
        record: match table.record {
            None | Some(Recording::Flag(false)) => None,
            Some(Recording::Flag(true)) => Some(Record::Answer),
            Some(Recording::Of(record)) => Some(record),
        },
        steps: table.steps.clone(),
    })))
}

fn lower_judge(
    judge: &written::Judge,
    table: &Fixtures,
    keys: &KeyLines,
    origin: &Origin<'_>,
) -> Result<Judge, Problem> {
    match judge {
        written::Judge::BuiltIn(name) => {
            Ok(Judge::BuiltIn(name.clone(), table.judge_options.clone()))
        }
        written::Judge::Command(words) => match origin.helper(table, Role::Judge, words) {
            Some(command) => Ok(Judge::Command(command)),
            None => Err(keys.mistake("judge", "`judge` is an empty command")),
        },
    }
}

/// Makes one check for each field that an entry of `check` names.
fn lower_checks(table: &Fixtures, keys: &KeyLines) -> Result<Vec<Arc<Check>>, Problem> {
    let wants_input = |check: &Check| revealing_input(table, &table.input, &check.want).is_some();

    let mut checks = Vec::new();
    for entry in &table.check {
        let per_field = entry.for_each_field().map_err(|mistake| keys.mistake("check", mistake))?;
        if entry.echo && !per_field.iter().any(wants_input) {
            let message = format!("`echo` would be ignored, as {} is not input", per_field[0].want);
            return Err(keys.mistake("check", message));
        }

        for mut check in per_field {
            // An entry may name several fields, of which only those that are input are echoed.
            check.echo = entry.echo && wants_input(&check);
            checks.push(Arc::new(check));
        }
    }
    Ok(checks)
}
