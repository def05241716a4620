//! Lowers the keys that add to a case or change it, into a list of steps.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::derivation::with_sources;
use crate::config::shorthand::Inheritance;
use crate::config::tables::KeyLines;
use crate::config::written::Fixtures;
use crate::config::{Completion, Include, Rewrite, Sending};
use crate::{Pointer, Problem};

/// Lists the steps that complete a case, in the order in which they are applied.
///
/// The first step that gives a case a missing field wins. So the nearest source comes first: the
/// case before, then the enclosing objects, the file's defaults, and last the config's defaults.
pub(super) fn lower(
    table: &Fixtures,
    sending: &Sending,
    keys: &KeyLines,
) -> Result<Vec<Completion>, Problem> {
    let mut steps = Vec::new();
    steps.extend(position_step(table, keys)?);
    steps.extend(table.carry.iter().cloned().map(Completion::Carry));
    steps.extend(inheritance_steps(table));
    steps.extend(default_steps(table, keys)?);
    steps.extend(derivation_steps(table));

    for include in &table.include {
        steps.push(include_step(include, sending, keys)?);
    }
    for entry in &table.rewrite {
        let rewrite = Rewrite::lower(entry).map_err(|mistake| keys.mistake("rewrite", mistake))?;
        steps.push(Completion::Rewrite(Box::new(rewrite)));
    }
    Ok(steps)
}

fn position_step(table: &Fixtures, keys: &KeyLines) -> Result<Option<Completion>, Problem> {
    if table.positions.is_empty() {
        return Ok(None);
    }
    let distinct_names: BTreeSet<&String> = table.positions.iter().collect();
    if distinct_names.len() < table.positions.len() {
        return Err(keys.mistake("positions", "`positions` has one name twice"));
    }
    Ok(Some(Completion::Positions { names: table.positions.clone(), is_flat: table.flat }))
}

fn inheritance_steps(table: &Fixtures) -> impl Iterator<Item = Completion> {
    table.inherit.0.iter().cloned().map(|(name, inheritance)| match inheritance {
        Inheritance::Nearest => Completion::Inherit(name),
        Inheritance::Merged => Completion::Merge(name),
        Inheritance::Stacked => Completion::Stack(name),
    })
}

fn default_steps(table: &Fixtures, keys: &KeyLines) -> Result<Vec<Completion>, Problem> {
    if table.defaults.tables.len() > 1 {
        return Err(keys.mistake("defaults", "`defaults` has one table at most"));
    }

    let mut steps = Vec::new();
    if let Some(pointer) = &table.defaults.pointer {
        steps.push(Completion::FileDefaults(pointer.clone()));
    }
    for (name, value) in table.defaults.tables.iter().flatten() {
        steps.push(Completion::Default(name.clone(), Arc::new(value.clone())));
    }
    Ok(steps)
}

/// Orders the entries of `derive` so that each field comes after the fields that it is made from.
fn derivation_steps(table: &Fixtures) -> impl Iterator<Item = Completion> {
    let mut derived: Vec<_> = table.derive.clone().into_iter().collect();
    // A field has all the sources of each field that it is made from, and at least one more.
    derived.sort_by_cached_key(|(name, _)| with_sources(table, &Pointer::of([name])).len());
    derived.into_iter().map(|(name, template)| Completion::Derive(name, template))
}

fn include_step(
    include: &Include,
    sending: &Sending,
    keys: &KeyLines,
) -> Result<Completion, Problem> {
    if include.at.tokens().is_empty() || include.at.wildcards() > 0 {
        return Err(keys.mistake("include", "`at` names one field, with no `*`"));
    }
    let is_input = sending.listed().iter().any(|sent| include.at.is_within(sent));
    Ok(Completion::Include(Include { is_input, ..include.clone() }))
}
