//! Everything that a table names in its files. A name that selects nothing in any case is a slip
//! in the config or in the fixtures, and either way something is not checked that was meant to be.

use super::lowering::KeyLines;
use super::written::Fixtures;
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
    /// The query with this index in `aside` finds something.
    Aside(usize),
    /// An object among the items of the `want` has the `part`.
    By { want: Pointer, part: Pointer },
    /// The `want` has the `member`. As it may be in answers alone, only a slip for it counts
    /// against it.
    Ignored { want: Pointer, member: Pointer },
}

/// How far a name has been seen to select something. Sightings add up to the highest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sighting {
    #[default]
    NotYet,
    /// It selected nothing where it should have.
    Missed,
    Found,
}

impl Probe {
    /// Whether it is a mistake if `sighting` is all that a whole suite gives.
    pub(crate) fn is_idle(&self, sighting: Sighting) -> bool {
        match self {
            Self::By { .. } | Self::Ignored { .. } => sighting == Sighting::Missed,
            _ => sighting != Sighting::Found,
        }
    }

    /// The pointer by which `optional` excuses it.
    fn pointer(&self) -> Option<&Pointer> {
        match self {
            Self::Field(pointer)
            | Self::FileDefaults(pointer)
            | Self::By { part: pointer, .. }
            | Self::Ignored { member: pointer, .. } => Some(pointer),
            Self::Hole(hole) => hole.pointer.as_ref(),
            Self::Cases | Self::Aside(_) => None,
        }
    }
}

/// The names in `table`, but for those that it calls optional.
pub(super) fn of(table: &Fixtures, keys: &KeyLines) -> Result<Vec<Use>, Problem> {
    let mut uses = Vec::new();
    let mut add = |key: &'static str, text: String, probe: Probe| {
        let table_key = if matches!(key, "want" | "by" | "ignore") { "check" } else { key };
        uses.push(Use { key, text, line: keys.line_of(table_key), probe });
    };
    add("cases", table.cases.as_str().to_owned(), Probe::Cases);
    for (index, query) in table.aside.iter().enumerate() {
        add("aside", query.as_str().to_owned(), Probe::Aside(index));
    }
    if let Some(pointer) = &table.defaults_from {
        add("defaults_from", pointer.to_string(), Probe::FileDefaults(pointer.clone()));
    }
    for (key, names) in [
        ("carry", &table.carry),
        ("inherit", &table.inherit),
        ("merge", &table.merge),
        ("stack", &table.stack),
    ] {
        for name in names {
            add(key, name.clone(), Probe::Field(Pointer::of([name])));
        }
    }
    for (key, template) in [("id", &table.id), ("tier", &table.tier)] {
        for hole in template.iter().flat_map(|template| template.holes()) {
            add(key, hole.to_string(), Probe::Hole(hole.clone()));
        }
    }
    for (key, field) in fields(table) {
        add(key, field.to_string(), Probe::Field(field.clone()));
    }
    for check in &table.check {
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
        if optional.tokens().is_empty() || !uses.iter().any(|used| excuses(optional, used)) {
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

/// Each pointer into a case, with its key.
fn fields(table: &Fixtures) -> Vec<(&'static str, &Pointer)> {
    let lists = [
        ("input", table.input.as_slice()),
        ("steps", table.steps.as_slice()),
        ("judged", &table.judged),
        ("unchecked", &table.unchecked),
        ("tags", &table.tags),
        ("rules", table.rules.as_slice()),
        ("operation", table.operation.as_slice()),
    ];
    let filters = [
        ("fails", &table.fails),
        ("accepts", &table.accepts),
        ("may_fail", &table.may_fail),
        ("skip", &table.skip),
    ];
    let mut fields = Vec::from_iter(table.check.iter().map(|check| ("want", &check.want)));
    for (key, list) in lists {
        fields.extend(list.iter().map(|field| (key, field)));
    }
    for (key, filter) in filters {
        fields.extend(filter.iter().flat_map(|filter| filter.fields()).map(|field| (key, field)));
    }
    fields.extend(table.rewrite.iter().flat_map(|rewrite| &rewrite.at).map(|at| ("rewrite", at)));
    fields
}
