//! Turns a `[[fixtures]]` table, as it is written, into a [`Kind`]. This is called lowering.
//!
//! Lowering fills in defaults, and refuses each key that would have no effect. A key that was
//! silently ignored could leave unchecked something that the suite's author meant to check.

mod completion;
mod derivation;
mod judging;
mod sending;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::Arc;

use super::origin::Origin;
use super::tables::KeyLines;
use super::written::{self, Fixtures, Persistence, Role, Written};
use super::{
    Check, DEFAULT_TIER, Files, FilteredField, Format, Kind, Layout, Naming, SchemaPath, TierRule,
    Use, is_label, uses,
};
use crate::fates::Claim;
use crate::patterns::{Exclusions, Patterns};
use crate::{Pointer, Problem};

/// Lowers one `table` of `config`. `keys` has the lines of the table's keys, for errors.
pub(super) fn lower_table(
    table: &Fixtures,
    keys: &KeyLines,
    config: &Written,
    origin: &Origin<'_>,
) -> Result<Kind, Problem> {
    require_files_and_kind(table, keys)?;
    refuse_persistence_without_command(table, keys)?;
    let format = Format::lower(table, keys, origin)?;
    refuse_ineffective_layout_keys(table, keys)?;

    let judging = judging::lower(table, &format, keys, origin)?;
    let sending = sending::lower(table, &format, &judging, config.guessed, keys)?;
    let checks = judging.comparisons();
    let uses = uses::in_table(table, checks, keys)?;

    let mut kind = Kind {
        name: table.kind.clone(),
        files: lower_files(table, keys)?,
        layout: lower_layout(table, &format, checks, &uses, lower_schema(table, keys)?),
        completion: completion::lower(table, &sending, keys)?,
        naming: lower_naming(table, &format, checks, &config.tiers),
        skip: table.skip.clone(),
        format,
        sending,
        judging,
        unchecked: table.unchecked.clone(),
        filtered: Vec::new(),
        nested_fields: Vec::new(),
        line: keys.table_line(),
        uses,
    };

    // These follow from the rest of the kind. They are worked out once here, not for each case.
    kind.filtered = filtered_fields(&kind);
    kind.nested_fields = nested_fields(&kind);

    refuse_unused_additions(&kind, table, keys)?;
    Ok(kind)
}

fn require_files_and_kind(table: &Fixtures, keys: &KeyLines) -> Result<(), Problem> {
    if table.files.is_empty() {
        return Err(keys.mistake("files", "`files` is missing"));
    }
    // The kind of an envelope follows from its schema.
    if table.kind.is_none() && !table.envelope {
        return Err(keys.mistake("kind", "`kind` is missing"));
    }
    Ok(())
}

/// Refuses `persistent` unless the table has a command that the key would keep running.
fn refuse_persistence_without_command(table: &Fixtures, keys: &KeyLines) -> Result<(), Problem> {
    let has_loader = !table.loader.is_empty();
    let has_judge = matches!(table.judge, Some(written::Judge::Command(_)));
    let has_effect = match table.persistent {
        Some(Persistence::Only(Role::Loader)) => has_loader,
        Some(Persistence::Only(Role::Judge)) => has_judge,
        _ => has_loader || has_judge,
    };
    if has_effect { Ok(()) } else { keys.refuse(&["persistent"], "without such a command") }
}

/// Refuses `inherit` and `flat` where the cases are laid out so that these keys cannot work.
fn refuse_ineffective_layout_keys(table: &Fixtures, keys: &KeyLines) -> Result<(), Problem> {
    // A path is plain if it has no filter, and has no segments if it is `$`.
    let plain_path = table.cases.plain();
    if plain_path.is_some_and(|segments| segments.is_empty()) {
        keys.refuse(&["inherit"], "without `cases`, as no object is then around a case")?;
    }

    if table.positions.is_empty() {
        keys.refuse(&["flat"], "without `positions`")?;
    } else if table.flat && (table.comments.is_on() || plain_path.is_none()) {
        return Err(keys.mistake("flat", "`flat` takes every item, so no `comments` and no filter"));
    }
    Ok(())
}

fn lower_files(table: &Fixtures, keys: &KeyLines) -> Result<Files, Problem> {
    let patterns =
        Patterns::new(&table.files).map_err(|problem| problem.on_line(keys.line_of("files")))?;
    let exclude = Exclusions::new(&table.exclude)
        .map_err(|problem| problem.on_line(keys.line_of("exclude")))?;

    Ok(Files {
        fixed_folders: patterns.fixed_folders(),
        patterns,
        exclude,
        list: table.list.clone(),
        may_be_absent: table.if_present,
    })
}

fn lower_schema(table: &Fixtures, keys: &KeyLines) -> Result<Option<SchemaPath>, Problem> {
    let Some(written) = &table.schema else { return Ok(None) };
    let path = SchemaPath::lower(written, table.kind.as_ref());
    path.map(Some).map_err(|mistake| keys.mistake("schema", mistake))
}

fn lower_layout(
    table: &Fixtures,
    format: &Format,
    checks: &[Arc<Check>],
    uses: &[Use],
    schema: Option<SchemaPath>,
) -> Layout {
    let names_positions = !table.positions.is_empty();
    // With `positions` each case is itself a list, so the file as a whole cannot be one case.
    let file_is_list_of_cases = format.properties().fixes_where_cases_are
        || (names_positions && table.cases.as_str() == "$");

    Layout {
        is_envelope: table.envelope,
        schema,
        cases: if file_is_list_of_cases { built_in("$[*]") } else { table.cases.clone() },
        has_positions: names_positions || uses::names_a_position(table, checks),
        items_per_case: table.flat.then_some(table.positions.len()),
        required_items: uses::required_items(table, uses),
        has_comments: table.comments.is_on(),
        aside: table.aside.clone(),
        count: table.count.clone(),
    }
}

fn lower_naming(
    table: &Fixtures,
    format: &Format,
    checks: &[Arc<Check>],
    tiers: &[TierRule],
) -> Naming {
    let mut naming = Naming {
        id: table.id.clone(),
        repeated_names: table.repeated_names,
        tags: table.tags.clone(),
        tier: table.tier.clone(),
        usual_tier: None,
        rules: rules_field(table, checks),
        operation: table.operation.clone(),
    };

    // A scenario has its tags and its tier in fixed fields, so the config need not name them.
    if format.properties().has_scenarios {
        if naming.tags.is_empty() {
            naming.tags.push(Pointer::of(["tags"]));
        }
        naming.tier.get_or_insert_with(|| built_in("{/tier}"));
        if tiers.iter().any(|tier| tier.name == DEFAULT_TIER) {
            naming.usual_tier = Some(DEFAULT_TIER.to_owned());
        }
    }
    naming
}

/// The field that lists the rules which a case covers. By default that is `/rules`, unless the
/// table uses that field for something else. `rules = ""` says that there is no such field.
fn rules_field(table: &Fixtures, checks: &[Arc<Check>]) -> Option<Pointer> {
    if let Some(stated) = &table.rules {
        return if stated.tokens().is_empty() { None } else { Some(stated.clone()) };
    }

    let default = Pointer::of(["rules"]);
    let wants = checks.iter().map(|check| &check.want);
    let mut used_fields = table.input.iter().chain(wants).chain(&table.steps);
    if used_fields.any(|field| field.overlaps(&default)) { None } else { Some(default) }
}

/// Parses a JSONPath or a template that is written in this file.
fn built_in<T: std::str::FromStr<Err = String>>(text: &str) -> T {
    text.parse().expect("built-in paths and templates are well-formed")
}

/// The fields that the filters of `kind` read, each with the tests that are made of it.
fn filtered_fields(kind: &Kind) -> Vec<FilteredField> {
    let mut fields = Vec::new();
    for (key, filter) in kind.filters() {
        let claim = match key {
            "fails" => Claim::Fails,
            "may_fail" => Claim::MayFail,
            "accepts" => Claim::Accepts,
            "skip" => Claim::Skip,
            "when" => Claim::When,
            _ => continue,
        };
        FilteredField::gather(&mut fields, filter, claim);
    }

    // A `when` that reads an expectation must not count as a use of it. Otherwise the expectation
    // would seem to be used in the very cases for which `when` turns the check off.
    for filtered in &mut fields {
        if kind.comparisons().iter().any(|check| check.want.overlaps(&filtered.field)) {
            filtered.forget(Claim::When);
        }
    }
    fields
}

/// The pointers of `kind` that lead into a field, such as `/a/b`, sorted and without repeats.
fn nested_fields(kind: &Kind) -> Vec<Pointer> {
    let nested: BTreeSet<&Pointer> =
        kind.fields().filter(|field| field.tokens().len() > 1).collect();
    nested.into_iter().cloned().collect()
}

/// Refuses a field that `defaults` or `derive` adds and that nothing uses. Such a field is in no
/// fixture file, so the scan for unused values would never notice a typo in its name.
fn refuse_unused_additions(kind: &Kind, table: &Fixtures, keys: &KeyLines) -> Result<(), Problem> {
    let defaults = table.defaults.tables.iter().flatten().map(|(name, _)| ("defaults", name));
    let derived = table.derive.keys().map(|name| ("derive", name));

    for (key, name) in defaults.chain(derived) {
        // The empty pointer names the whole case, and so every field.
        let is_named = kind.fields().any(|field| field.field().is_none_or(|first| first == name));
        if !is_named && !kind.is_envelope_input(name) && !is_label(name) {
            let message =
                format!("`{key}` gives cases the field `{name}`, and no other key names it");
            return Err(keys.mistake(key, message));
        }
    }
    Ok(())
}
