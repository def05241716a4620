//! Everything that a table names in its files. A name that selects nothing in any case is a slip
//! in the config or in the fixtures, and either way something is not checked that was meant to be.

use std::sync::Arc;

use super::Check;
use super::tables::KeyLines;
use super::written::Fixtures;
use crate::exact::index_of;
use crate::template::Hole;
use crate::{Pointer, Problem};

/// What the envelope format offers, and no suite needs all of.
const ENVELOPE_FIELDS: [&str; 4] = ["expect", "expectError", "expectedSoftFails", "tags"];

/// One name in a table.
#[derive(Debug)]
pub(crate) struct Use {
    /// The key that has it.
    pub key: &'static str,
    /// As it is written.
    pub text: String,
    pub line: u32,
    pub probe: Probe,
}

/// How to see whether a name selects anything.
#[derive(Debug, PartialEq)]
pub(crate) enum Probe {
    /// A case has this field.
    Field(Pointer),
    /// This hole of a template can be filled for a case.
    Hole(Hole),
    /// A file has an object of defaults here.
    FileDefaults(Pointer),
    /// A file has a case.
    Cases,
    /// A file has a comment among its cases.
    Comments,
    /// The query with this index in `aside` finds something.
    Aside(usize),
    /// A file has the element with this index in `markup`.
    Markup(usize),
    /// An object among the items of the `want` has the `part`.
    By { want: Pointer, part: Pointer },
    /// The `want` has the `member`. As it may be in answers alone, only a slip for it counts
    /// against it.
    Ignored { want: Pointer, member: Pointer },
}

/// How far a name has been seen to select something. UsageTally add up to the highest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Usage {
    #[default]
    NotYet,
    /// It selected nothing where it should have.
    Missed,
    Found,
}

impl Probe {
    /// Whether it is a mistake if `usage` is all that a whole suite gives.
    pub(crate) fn is_idle(&self, usage: Usage) -> bool {
        match self {
            Self::By { .. } | Self::Ignored { .. } => usage == Usage::Missed,
            _ => usage != Usage::Found,
        }
    }

    /// The pointer by which `optional` excuses it.
    fn pointer(&self) -> Option<&Pointer> {
        match self {
            Self::Field(pointer)
            | Self::FileDefaults(pointer)
            | Self::By { part: pointer, .. }
            | Self::Ignored { member: pointer, .. } => Some(pointer),
            Self::Hole(hole) => hole.pointer(),
            Self::Cases | Self::Comments | Self::Aside(_) | Self::Markup(_) => None,
        }
    }
}

/// The names in `table`, but for those that it calls optional.
pub(super) fn of(
    table: &Fixtures,
    checks: &[Arc<Check>],
    keys: &KeyLines,
) -> Result<Vec<Use>, Problem> {
    let mut uses = Vec::new();
    let mut add = |key: &'static str, text: String, probe: Probe| {
        let table_key =
            if matches!(key, "want" | "when" | "by" | "ignore") { "check" } else { key };
        uses.push(Use { key, text, line: keys.line_of(table_key), probe });
    };
    add("cases", table.cases.as_str().to_owned(), Probe::Cases);
    if table.comments.is_on() && table.pattern.is_none() {
        add("comments", "a comment among its cases".to_owned(), Probe::Comments);
    }
    for (index, query) in table.aside.iter().enumerate() {
        add("aside", query.as_str().to_owned(), Probe::Aside(index));
    }
    for (index, name) in table.markup.iter().enumerate() {
        add("markup", name.clone(), Probe::Markup(index));
    }
    if let Some(pointer) = &table.defaults.pointer {
        add("defaults", pointer.to_string(), Probe::FileDefaults(pointer.clone()));
    }
    let positions = table.positions.iter().map(|name| ("positions", name));
    let carried = table.carry.iter().map(|name| ("carry", name));
    let inherited = table.inherit.0.iter().map(|(name, _)| ("inherit", name));
    for (key, name) in positions.chain(carried).chain(inherited) {
        add(key, name.clone(), Probe::Field(Pointer::of([name])));
    }
    let naming = [("kind", &table.kind), ("id", &table.id), ("tier", &table.tier)];
    let templates = (naming.into_iter().filter_map(|(key, it)| Some((key, it.as_ref()?))))
        .chain(table.derive.values().map(|template| ("derive", template)))
        .chain(table.include.iter().map(|include| ("include", &include.file)));
    for (key, template) in templates {
        for hole in template.holes() {
            add(key, hole.to_string(), Probe::Hole(hole.clone()));
        }
    }
    for (key, field) in fields(table, checks) {
        add(key, field.to_string(), Probe::Field(field.clone()));
    }
    for check in checks {
        let want = || check.want.clone();
        for part in &check.by {
            add("by", part.to_string(), Probe::By { want: want(), part: part.clone() });
        }
        for member in &check.ignore {
            add(
                "ignore",
                member.to_string(),
                Probe::Ignored { want: want(), member: member.clone() },
            );
        }
    }
    let excuses = |optional: &Pointer, used: &Use| {
        used.probe.pointer().is_some_and(|pointer| pointer.is_within(optional))
    };
    for optional in &table.optional {
        let is_named =
            keys.is_shared("optional") || uses.iter().any(|used| excuses(optional, used));
        if optional.tokens().is_empty() || !is_named {
            let message = format!("`optional` has \"{optional}\", which no other key names");
            return Err(keys.mistake("optional", message));
        }
    }
    let mut optional = table.optional.clone();
    if table.envelope {
        optional.extend(ENVELOPE_FIELDS.map(|name| Pointer::of([name])));
    }
    uses.retain(|used| !optional.iter().any(|optional| excuses(optional, used)));
    Ok(uses)
}

/// The items that a case which is a list must have: those that are named, and are not optional.
pub(super) fn required_items(table: &Fixtures, uses: &[Use]) -> Vec<String> {
    let mut required = Vec::new();
    for used in uses {
        if let Probe::Field(field) = &used.probe
            && let Some(name) = field.field().map(str::to_owned)
            && (used.key == "positions" || index_of(&name).is_some() && table.positions.is_empty())
            && !required.contains(&name)
        {
            required.push(name);
        }
    }
    required
}

/// Whether `table` takes its cases for lists: it names a field by its position, or wants all of a case.
pub(super) fn names_a_position(table: &Fixtures, checks: &[Arc<Check>]) -> bool {
    let is_position = |field: &Pointer| field.field().is_none_or(|name| index_of(name).is_some());
    fields(table, checks).into_iter().any(|(_, field)| is_position(field))
}

/// Each pointer into a case, with its key.
fn fields<'a>(table: &'a Fixtures, checks: &'a [Arc<Check>]) -> Vec<(&'static str, &'a Pointer)> {
    let lists = [
        ("input", table.input.as_slice()),
        ("steps", table.steps.as_slice()),
        ("judged", &table.judged),
        ("tags", &table.tags),
        ("operation", table.operation.as_slice()),
    ];
    let filters = [
        ("fails", &table.fails),
        ("accepts", &table.accepts),
        ("may_fail", &table.may_fail),
        ("skip", &table.skip),
    ];
    let mut fields = Vec::from_iter(checks.iter().map(|check| ("want", &check.want)));
    for (key, list) in lists {
        fields.extend(list.iter().map(|field| (key, field)));
    }
    fields.extend(
        table.rules.iter().filter(|field| field.field().is_some()).map(|field| ("rules", field)),
    );
    fields.extend(table.unchecked.iter().map(|entry| ("unchecked", &entry.at)));
    let of_checks = checks.iter().map(|check| ("when", &check.when));
    let of_unchecked = table.unchecked.iter().map(|entry| ("unchecked", &entry.when));
    let of_rewrites = table.rewrite.iter().map(|rewrite| ("rewrite", &rewrite.when));
    for (key, filter) in filters.into_iter().chain(of_checks).chain(of_unchecked).chain(of_rewrites)
    {
        fields.extend(filter.iter().flat_map(|filter| filter.fields()).map(|field| (key, field)));
    }
    fields.extend(table.rewrite.iter().flat_map(|rewrite| &rewrite.at).map(|at| ("rewrite", at)));
    fields.extend(table.include.iter().map(|include| ("include", &include.at)));
    fields.extend(table.runs.pointer.iter().map(|list| ("runs", list)));
    fields
}
